//! The shipped model's final advice on cases that any developer could call.

use itertools::iproduct;
use kerncast::{Advice, Advisor, DeviceKind, Launch, Platform, Source};

use crate::support::{MATMUL, launch};

/// Two with measurements of both devices, one with times of its GPU, and one with none.
const PLATFORMS: [&str; 4] = ["gtx970", "tahiti", "ryzen-7-3700x+a100", "core-i7-6700k+radeon-pro-w7800"];

fn advise(text: &str, launch: &Launch, platform: &str) -> Advice {
    let advisor = Advisor::default();
    advisor
        .advise(&advisor.analyze(&Source::new(text)).unwrap(), launch, &Platform::named(platform).unwrap())
        .unwrap()
        .remove(0)
}

#[track_caller]
fn check(text: &str, launch: &Launch, expected: DeviceKind) {
    for (platform, resident) in iproduct!(PLATFORMS, [false, true]) {
        let mapping = advise(text, &Launch { resident: Some(resident), ..launch.clone() }, platform).mapping;
        assert_eq!(mapping.device, expected, "{platform}, resident {resident}: {mapping:?}");
    }
}

#[test]
fn heavy_parallel_work_goes_to_the_gpu() {
    check(MATMUL, &launch(&[4096, 4096], &[16, 16], &[("n", 4096.0)]), DeviceKind::Gpu);
    let bodies = "kernel void step(global const float4 *at, global float4 *speed, int n) {
        float4 own = at[get_global_id(0)], pull = 0;
        for (int j = 0; j < n; j++) { float4 d = at[j] - own; float r = rsqrt(dot(d, d) + 0.01f); pull += d * (r * r * r); }
        speed[get_global_id(0)] += pull; }";
    check(bodies, &launch(&[65536], &[256], &[("n", 65536.0)]), DeviceKind::Gpu);
}

#[test]
fn a_serial_loop_goes_to_the_cpu() {
    for body in ["sum = sum * 0.5f + 1.0f;", "sum += y[i];", "y[i] = sum = sum + y[i];", "sum = sin(sum) + i;"] {
        let text = format!(
            "kernel void k(global float *y, int n) {{ float sum = y[0]; for (int i = 0; i < n; i++) {body} y[0] = sum; }}"
        );
        for trips in [1e5, 1e7] {
            check(&text, &launch(&[1], &[1], &[("n", trips)]), DeviceKind::Cpu);
        }
    }
}

#[test]
fn a_vector_add_is_not_worth_its_copies_on_gtx970() {
    for guard in ["", "if (i < n)"] {
        let text = format!(
            "kernel void add(global const float *a, global const float *b, global float *c, int n) {{
                 int i = get_global_id(0); {guard} c[i] = a[i] + b[i]; }}"
        );
        // 64 MB in each buffer, and in all three together.
        for items in [1 << 24, 5_592_320] {
            let launch = launch(&[items], &[256], &[("n", items as f64)]);
            assert_eq!(advise(&text, &launch, "gtx970").mapping.device, DeviceKind::Cpu);
            assert_eq!(
                advise(&text, &Launch { resident: Some(true), ..launch }, "gtx970").mapping.device,
                DeviceKind::Gpu
            );
        }
    }
}

#[test]
fn more_arithmetic_never_sends_a_large_launch_back_to_the_cpu() {
    let kernel = |work: String| {
        format!("kernel void k(global float *y) {{ float v = y[get_global_id(0)]; {work} y[get_global_id(0)] = v; }}")
    };
    let unrolled = |step: &str, times: usize| kernel(step.repeat(times));
    let looped = |step: &str, times: usize| kernel(format!("for (int j = 0; j < {times}; j++) {step}"));
    let advisor = Advisor::default();
    for (write, step) in
        iproduct!([&unrolled as &dyn Fn(&str, usize) -> String, &looped], ["v = v * v + 0.5f;", "v = exp(v) / 3;"])
    {
        let analyses =
            [1, 2, 4, 8, 16, 64, 256, 1024].map(|times| advisor.analyze(&Source::new(write(step, times))).unwrap());
        for (platform, resident, items) in iproduct!(PLATFORMS, [false, true], [1 << 20, 1 << 22, 1 << 24, 1 << 26]) {
            let launch = Launch { resident: Some(resident), ..launch(&[items], &[256], &[]) };
            let hardware = Platform::named(platform).unwrap();
            let speedups = analyses
                .each_ref()
                .map(|analysis| advisor.advise(analysis, &launch, &hardware).unwrap()[0].mapping.gpu_speedup);
            let on_gpu = speedups.map(|speedup| speedup > 1.0);
            assert!(
                on_gpu.is_sorted() && on_gpu[7],
                "{platform}, {items}, resident {resident}, {}: {speedups:?}",
                write(step, 2)
            );
        }
    }
}

#[test]
fn a_launch_too_small_to_fill_the_device_is_not_coarsened() {
    assert_eq!(advise(MATMUL, &launch(&[32, 32], &[], &[]), "fermi").coarsening.factor, 1);
    assert!(advise(MATMUL, &launch(&[4096, 4096], &[], &[]), "fermi").coarsening.factor > 1);
}

#[test]
fn a_guessed_launch_stays_within_the_planes_that_it_stores_to() {
    let items = |second: &str| {
        let source =
            format!("kernel void k(global float *a) {{ int i = get_global_id(0); a[i] = 1; a[{second}] = 2; }}");
        advise(&source, &Launch { data_bytes: Some(1 << 26), ..Launch::default() }, "gtx970").workload.counts.items
    };
    assert_eq!(items("3 * 4096 + i"), 12288.0);
    assert!(items("i + 1") > 1e6);
}
