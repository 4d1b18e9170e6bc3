//! What the analysis makes of a kernel as a driver compiles it, and of its memory as warps see it.

use kerncast::Launch;
use kerncast::advisor::Device;
use kerncast::internals::hardware::{Conditions, DeviceTime, OccupancyLimit, Resources};
use kerncast::internals::workload::{Direction, FullLaunch, Memory, Unit};

use crate::support::{MATMUL, count, kernel, launch};

const HEAD: &str = "kernel void k(global const float *a, global float *b, int n) {
    local float tile[4096];
    int i = get_global_id(0), l = get_local_id(0);
    float sum = 0;";

fn source(body: &str) -> String {
    format!("{HEAD}\n{body}\nb[i] = sum; }}")
}

fn usual_launch() -> Launch {
    launch(&[1 << 22], &[256], &[("n", 64.0)])
}

/// The instructions of one kind that a work-item runs.
fn instructions(body: &str, unit: Unit) -> f64 {
    let kernel = kernel(&source(body));
    let counts = count(&kernel, &usual_launch());
    let regions = kernel.summary.code.regions.iter().zip(&counts.regions);
    regions.map(|(code, count)| f64::from(code.mix[unit]) * count.executions).sum::<f64>() / counts.items
}

/// The loads that a work-item makes from memory of one kind.
fn loads(body: &str, is_wanted: fn(Memory) -> bool) -> f64 {
    let kernel = kernel(&source(body));
    let counts = count(&kernel, &usual_launch());
    let code = &kernel.summary.code;
    let loads = code.requests.iter().filter(|request| request.direction == Direction::Load);
    let each = loads.map(|request| (&code.addresses[request.address], request.instructions));
    let wanted = each.filter(|(address, _)| is_wanted(address.memory));
    let all: f64 = wanted.map(|(address, instructions)| counts.regions[address.region].executions * instructions).sum();
    (all / counts.items).round()
}

fn local_loads(body: &str) -> f64 {
    let filled = format!("tile[l] = a[i]; barrier(CLK_LOCAL_MEM_FENCE);\n{body}");
    loads(&filled, |memory| matches!(memory, Memory::Local(_)))
}

fn time_of(text: &str, launch: &Launch, gpu: &str, conditions: Conditions) -> DeviceTime {
    let device = Device::shipped(gpu).unwrap();
    let summary = kernel(text).summary;
    let full = FullLaunch::new(&summary, launch).with_sub_group_width(device.warp_width.into());
    DeviceTime::under(conditions, &device, &summary, &summary.count(&full))
}

fn time(body: &str) -> DeviceTime {
    time_of(&source(body), &usual_launch(), "rtx-3080", Conditions::default())
}

fn resources(body: &str) -> Resources {
    time(body).resources.unwrap()
}

#[test]
fn an_unrolled_loop_has_no_control_and_a_forbidden_one_has_it_all() {
    let control = |pragma: &str| {
        let body = format!("{pragma}\nfor (int j = 0; j < 64; j++) sum = sum * a[i] + 1;");
        instructions(&body, Unit::Uniform) + instructions(&body, Unit::Branch)
    };
    assert_eq!(control("#pragma unroll"), 0.0);
    assert_eq!(control(""), 0.0);
    assert!(control("#pragma unroll 1") >= 128.0);
    assert!((32.0..64.0).contains(&control("#pragma unroll 4")));
}

#[test]
fn a_private_array_is_in_registers_only_where_unrolling_fixes_its_indices() {
    let filled = "float own[8]; for (int j = 0; j < 8; j++) own[j] = a[i + j];";
    assert_eq!(
        resources(&format!("{filled} for (int j = 0; j < 8; j++) sum += own[j] * own[7 - j];")).spilled_bytes,
        0
    );
    assert_eq!(resources(&format!("{filled} sum = own[n & 7];")).spilled_bytes, 32);
}

#[test]
fn unrolled_loads_of_one_address_are_made_once() {
    let window = "for (int j = 0; j < 4; j++) for (int m = 0; m < 3; m++) sum += tile[l + j + m] * (j + 7 * m + 2);";
    assert_eq!(local_loads(window), 6.0);
}

#[test]
fn neighbouring_loads_are_joined_only_where_they_are_known_to_be_aligned() {
    assert_eq!(local_loads("for (int j = 0; j < 8; j++) sum += tile[8 * l + j];"), 2.0);
    assert_eq!(local_loads("for (int j = 0; j < 8; j++) sum += tile[9 * l + j];"), 8.0);
    assert_eq!(loads("for (int j = 0; j < 8; j++) sum += a[8 * i + j];", Memory::is_global), 8.0);
    assert_eq!(loads("float8 v = ((global const float8 *)a)[i]; sum = dot(v.lo, v.hi);", Memory::is_global), 2.0);
}

#[test]
fn more_live_values_take_more_registers_and_then_spill() {
    let with_sums = |count: u32| {
        resources(&format!(
            "float own[{count}] = {{0}};
            for (int m = 0; m < n; m++) {{
                #pragma unroll
                for (int j = 0; j < {count}; j++) own[j] = own[j] * a[m] + j;
            }}
            #pragma unroll
            for (int j = 0; j < {count}; j++) sum += own[j];"
        ))
    };
    let [few, many, too_many] = [4, 120, 400].map(with_sums);
    assert!(few.registers < 40 && few.occupancy == 1.0, "{few:?}");
    assert!((125..160).contains(&many.registers) && many.spilled_bytes == 0, "{many:?}");
    assert_eq!((many.limit, many.resident_groups), (OccupancyLimit::Registers, 1));
    assert!(too_many.registers == 255 && too_many.spilled_bytes > 4 * 145, "{too_many:?}");
}

#[test]
fn local_memory_limits_the_resident_groups() {
    let text = "kernel void k(global float *b) { local float tile[10240]; int l = get_local_id(0);
        tile[l * 40] = l; barrier(CLK_LOCAL_MEM_FENCE); b[get_global_id(0)] = tile[l]; }";
    let found = time_of(text, &launch(&[1 << 20], &[256], &[]), "rtx-3080", Conditions::default()).resources.unwrap();
    assert_eq!((found.limit, found.resident_groups, found.local_bytes), (OccupancyLimit::LocalMemory, 2, 40960));
}

#[test]
fn uniform_data_plus_an_id_is_coalesced() {
    let plain = time("sum = a[i];").kernel();
    let shifted = time("sum = a[i + 32 * as_int(a[0])];").kernel();
    assert!((shifted / plain - 1.0).abs() < 0.15, "{shifted} against {plain}");
}

#[test]
fn a_stencil_reads_its_neighbours_from_the_caches() {
    let on_image = |value: &str| {
        let text = format!(
            "kernel void k(global const float *a, global float *b, int n) {{
                int i = (get_global_id(1) + 1) * n + get_global_id(0); b[i] = {value}; }}"
        );
        time_of(&text, &launch(&[8192, 8192], &[32, 8], &[("n", 8192.0)]), "rtx-3080", Conditions::default()).kernel()
    };
    let ratio = on_image("a[i] + a[i - 1] + a[i + 1] + a[i - n] + a[i + n]") / on_image("a[i]");
    assert!((1.0..1.3).contains(&ratio), "{ratio}");
}

#[test]
fn independent_chains_hide_each_other_in_a_lone_warp() {
    let alone =
        |body: &str| time_of(&source(body), &launch(&[32], &[32], &[("n", 1e6)]), "a100", Conditions::default());
    let one = alone("for (int j = 0; j < n; j++) sum = sum * sum + 1;").kernel();
    let two =
        alone("float x = i; for (int j = 0; j < n; j++) { sum = sum * sum + 1; x = x * x + 2; } sum += x;").kernel();
    assert!((1.0..1.3).contains(&(two / one)), "{two} against {one}");
}

#[test]
fn one_group_past_a_full_wave_takes_a_good_part_of_another() {
    let text = source("for (int j = 0; j < n; j++) sum = sum * sum + i;");
    let on_groups = |groups: u64| {
        time_of(&text, &launch(&[groups * 1024], &[1024], &[("n", 1e5)]), "rtx-3080", Conditions::default()).kernel()
    };
    assert!((on_groups(68) / on_groups(1) - 1.0).abs() < 0.01);
    assert!((on_groups(69) / on_groups(68) - 2.0).abs() < 0.01);
}

#[test]
fn a_base_clock_slows_arithmetic_and_cold_caches_slow_small_data() {
    let ratio = |body: &str, conditions| {
        let on = |conditions| time_of(&source(body), &launch(&[1 << 20], &[256], &[("n", 4096.0)]), "a100", conditions);
        on(conditions).kernel() / on(Conditions::default()).kernel()
    };
    let base_clock = Conditions { has_base_clock: true, ..Conditions::default() };
    let clocks = 1410.0 / 1095.0;
    assert!((ratio("for (int j = 0; j < n; j++) sum = sum * sum + i;", base_clock) / clocks - 1.0).abs() < 0.03);
    assert!(ratio("sum = a[i];", Conditions { has_cold_caches: true, ..Conditions::default() }) > 1.1);
}

#[test]
fn a_matrix_product_never_gets_faster_as_it_grows() {
    for device in ["rtx-3080", "radeon-pro-w7800", "ryzen-7-5800x", "core-i7-6700k"] {
        let seconds = (4..15).map(|power| {
            let side = 1 << power;
            time_of(MATMUL, &launch(&[side, side], &[16, 16], &[("n", side as f64)]), device, Conditions::default())
                .kernel()
        });
        assert!(seconds.is_sorted(), "{device}");
    }
}
