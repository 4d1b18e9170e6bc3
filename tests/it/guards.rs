//! A guard that follows from the ids is counted as it runs, whichever builtins it is made of.

use kerncast::internals::workload::Operation;

use crate::device::{Data, Device, Driver, with_driver};
use crate::support::{count, kernel, launch, relative_error};

/// So few that every work-item is tried.
const ITEMS: u64 = 60;

fn guarded(guard: &str) -> String {
    format!(
        "kernel void k(global int *o) {{
             int i = get_global_id(0), y = get_global_id(1); uint u = i; float x = (i - 20) * 0.37f;
             if ({guard}) o[y * get_global_size(0) + i] = 1; }}"
    )
}

#[track_caller]
fn counted_stores(guard: &str, global: &[u64], local: &[u64]) -> f64 {
    let counts = count(&kernel(&guarded(guard)), &launch(global, local, &[]));
    assert!(counts.assumed_branches.is_empty(), "{guard} is taken for data");
    counts.total[Operation::GlobalWriteBytes] / 4.0
}

#[test]
fn guards_made_of_builtins_are_counted_as_a_driver_runs_them() {
    let guards = [
        "all(i + (int8)(0, 1, 2, 3, 4, 5, 6, 17) < 50)",
        "any((int16)(i) == (int16)(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 7, 9))",
        "all((float8)((float4)(0), (float4)(1, 2, x, 3)).hi < 5.0f) && ((short16)(i) * (short)3).sf > 10",
        "isless(x, 3.0f) && isgreaterequal(x, 0.0f)",
        "isgreater(x, 9.0f) || islessequal(x, -5.0f) || isequal(x, 0.0f)",
        "isnotequal(x, 0.0f) && islessgreater(floor(x), 2.0f) && signbit(x - 4.0f)",
        "all(isless((float2)(x, -x), (float2)(2.0f))) && isordered(x, 1.0f)",
        "sqrt(x) <= 2.0f",
        "!(log(x) >= 1.0f) && !(acos(x / 9) < 1.5f)",
        "fmax(sqrt(x), 1.0f) < 2.0f && fmin(3.0f, log(x)) > 1.0f",
        "sinpi(i / 4.0f) == 0.0f || cospi(i / 4.0f) == 0.0f",
        "isnan(sqrt(x)) || isinf(exp(x * 8.0f))",
        "isfinite(1.0f / (i % 3)) && isnormal(x)",
        "convert_int_sat(x * 1e9f) == INT_MAX",
        "convert_uchar_sat(i * 9 - 30) % 255 == 0",
        "convert_char_sat(u * 100000000u) == 127 && convert_ulong_sat(x) < 3",
        "convert_int_rtp(x) == 1 || convert_int_rtn(x) == -3 || convert_short_sat_rte(x) > 11",
        "rotate(u, 30u) < 9",
        "rotate(u * 77u, u) % 3 == 0 && rotate((uchar)i, (uchar)5) > 40",
        "(u << 29 | u >> 3) < 5 || rotate((ulong)i, 63UL) == 20",
        "add_sat((char)i, (char)100) == 127 && sub_sat(INT_MIN + 50, i) > INT_MIN",
        "mad_sat(u, 100000000u, 7u) == UINT_MAX || hadd(i, -7) == -2 || rhadd(u, UINT_MAX) == 0x80000004",
        "mul_hi(u, 0xf0000000u) < 7 || mad_hi(-i, 1 << 30, 12) < 0",
        "bitselect(i, 0, 5) == 8 || upsample((char)(i - 9), (uchar)i) < 0",
        "sin(x) > 0.9f || cos(x) < -0.8f || tan(x) > 4.0f",
        "exp(x) < 2.5f || log(x) > 2.6f || exp10(x / 9) > 20.0f",
        "pow(x, 2.0f) < 7.0f || pown(x, 3) < -200.0f || powr(2.0f, x) > 9000.0f",
        "atan2(x, 2.0f) > 1.3f || fmod(x, 2.0f) < -1.5f || tanh(x) * cosh(x) < -500.0f",
        "rsqrt(x) > 0.6f || cbrt(x) < -1.8f || acos(x / 20) < 0.8f",
        "sign(x) + step(3.0f, x) > 1.5f && mix(1.0f, x, 0.5f) < 5.0f && rint(x) != 4.0f",
    ];
    with_driver(Driver::Pocl, || {
        let device = Device::open();
        let data = Data { buffers: vec![vec![0; ITEMS as usize]], integers: Vec::new() };
        for guard in guards {
            let stored = device.run(&device.build(&guarded(guard), ""), "k", &data, &[ITEMS], &[4]);
            let expected = stored[0].iter().sum::<i32>();
            assert!((1..ITEMS as i32).contains(&expected), "{guard} decides nothing");
            assert_eq!(counted_stores(guard, &[ITEMS], &[4]), f64::from(expected), "{guard}");
        }
    });
}

#[test]
fn a_wave_over_a_large_launch_is_sampled() {
    let expected = (0..1 << 20).filter(|i| ((i - 20) as f32 * 0.37).sin() > 0.5).count();
    assert!(relative_error(counted_stores("sin(x) > 0.5f", &[1 << 20], &[64]), expected as f64) < 0.04);
}

/// A sub-group has 32 work-items here.
#[test]
fn votes_and_broadcasts_of_ids_are_followed() {
    let check = |guard: &str, expected: u32| {
        assert_eq!(counted_stores(guard, &[1 << 20], &[128]), f64::from(expected), "{guard}");
    };
    check("sub_group_any(i < 100)", 128);
    check("sub_group_all(i < 100)", 96);
    check("work_group_any(i == 500000)", 128);
    check("work_group_all(i >= 1000 && i < 9000)", 8960 - 1024);
    check("sub_group_any(get_local_id(0) == 40)", 1 << 18);
    check("work_group_broadcast(i, 5) < 1000", 1024);
    check("sub_group_broadcast(i * 2, 31) < 200", 96);
    assert_eq!(counted_stores("sub_group_any(i * i % 1000 == 1)", &[1024], &[64]), 160.0);
    assert_eq!(counted_stores("sub_group_any(i == 20 && y == 5)", &[64, 64], &[16, 16]), 32.0);
    assert_eq!(counted_stores("work_group_broadcast(y, 0, 3) > 20", &[64, 64], &[16, 16]), 2048.0);
}
