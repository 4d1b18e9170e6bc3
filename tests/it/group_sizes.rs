//! The advised group is legal, gains what it says, and is about the best of all that the estimate knows.

use itertools::{Itertools, iproduct};
use kerncast::{Advisor, DeviceKind, Launch, Platform, Source};

use crate::findings::{Reviewed, review, review_all};
use crate::support::{MATMUL, SAXPY, launch, relative_error};

const STENCIL: &str = "kernel void k(global const float *a, global float *b, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), i = (z * n + y) * n + x;
    b[i] = a[i] + a[i + 1] + a[i + n] + a[i + n * n];
}";

fn reviewed(text: &str, launch: Launch, platform: &str) -> Reviewed {
    review_all(&Source::new(text), &Launch { resident: Some(true), ..launch }, platform).remove(0)
}

/// Compares the advice from a group of one with every group whose sides are powers of two.
#[track_caller]
fn check_is_best(text: &str, global: &[u64], n: f64, platform: &str) {
    let advisor = Advisor::default();
    let hardware = Platform::named(platform).unwrap();
    let analysis = advisor.analyze(&Source::new(text)).unwrap();
    let seconds = |local: &[u64]| {
        let advice = advisor.advise(&analysis, &launch(global, local, &[("n", n)]), &hardware).unwrap().remove(0);
        advice.mapping.can_run_on(hardware.target().kind).then(|| advice.workload.estimate.target().total())
    };
    let alone = vec![1; global.len()];
    let advised = reviewed(text, launch(global, &alone, &[("n", n)]), platform).review.work_group;
    assert!(global.iter().zip(&advised.size).all(|(global, side)| global.is_multiple_of(*side)), "{advised:?}");
    let own = seconds(&advised.size).expect("the advised group can run");
    assert!(relative_error(seconds(&alone).unwrap() / own, advised.speedup) < 0.01, "{advised:?}");

    let sides = |size: &u64| (0..=10).map(|power| 1 << power).filter(|&side| size.is_multiple_of(side)).collect_vec();
    let groups = global.iter().map(sides).multi_cartesian_product();
    let usual = groups.filter(|group| (32..=1024).contains(&group.iter().product::<u64>()));
    let best = usual.filter_map(|group| seconds(&group)).fold(f64::MAX, f64::min);
    // In three dimensions, the search tries few of the shapes.
    let slack = if global.len() < 3 { 1.1 } else { 1.25 };
    assert!(own <= slack * best, "on {platform}, {advised:?} takes {own} s and the best {best} s");
}

#[test]
fn the_advised_group_is_about_the_best_in_every_dimension() {
    for platform in ["rtx-3080", "radeon-mi250x"] {
        check_is_best(SAXPY, &[1 << 24], 16777216.0, platform);
        check_is_best(SAXPY, &[3_000_000], 3e6, platform);
        check_is_best(MATMUL, &[1024, 1024], 1024.0, platform);
        check_is_best(STENCIL, &[256, 256, 256], 256.0, platform);
    }
}

#[test]
fn a_good_group_is_kept() {
    for (local, platform) in iproduct!([128, 256], ["rtx-3080", "h100", "radeon-pro-w7800"]) {
        let group = reviewed(SAXPY, launch(&[1 << 22], &[local], &[]), platform).review.work_group;
        assert_eq!((group.size, group.speedup), (vec![local], 1.0), "{platform}");
    }
}

#[test]
fn a_kernel_that_depends_on_its_group_keeps_it() {
    let is_fixed = |body: &str| {
        let text = format!("// kerncast: global=1048576 local=4\nkernel void k(global int *a) {{ {body} }}");
        let group = review(&text).review.work_group;
        assert_eq!(group.is_fixed, group.size == [4], "{body}");
        group.is_fixed
    };
    assert!(!is_fixed("a[get_global_id(0)] = get_global_size(0);"));
    assert!(is_fixed("a[get_global_id(0)] = get_local_id(0);"));
    assert!(is_fixed("a[get_global_id(0)] = get_num_groups(0);"));
    assert!(is_fixed("a[get_global_id(0)] = 1; barrier(CLK_GLOBAL_MEM_FENCE); a[get_global_id(0) ^ 1]++;"));
    assert!(is_fixed("local int last; last = a[get_global_id(0)]; a[get_global_id(0)] = atomic_inc(&last);"));
}

#[test]
fn a_cuda_kernel_gets_a_block_within_its_bounds_and_the_grid_for_it() {
    let text = "// kerncast: grid=262144 block=4 n=16777216 resident
    __global__ void __launch_bounds__(128) k(float *a, int n) {
        for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) a[i] *= 2;
    }";
    let review = review(text).review;
    assert_eq!(review.work_group.size, [128]);
    assert_eq!(review.findings[0].fix, "launch with a block size of 128 and a grid of 8192");
}

#[test]
fn a_prime_global_size_is_to_be_rounded_up() {
    let review = reviewed(SAXPY, launch(&[1_000_003], &[1], &[]), "rtx-3080").review;
    assert_eq!(review.work_group.size, [1]);
    assert!(review.findings[0].fix.starts_with("round the global size up to 1000192"), "{:?}", review.findings);
}

#[test]
fn a_prime_global_size_is_to_be_rounded_up_on_a_cpu_too() {
    let text = "kernel void k(global float *a) { a[get_global_id(0)] *= 2; }";
    let findings = reviewed(text, launch(&[1000003], &[1], &[]), "core-i7-6700k").review.findings;
    assert!(findings[0].fix.starts_with("round the global size up to 1000192"), "{findings:?}");
}

#[test]
fn a_cpu_gets_a_wide_group_unless_one_is_given() {
    let text = "kernel void k(global float *a) {
        int i = get_global_id(1) * 1024 + get_global_id(0);
        a[i] = sin(a[i]);
    }";
    let advised = |local: &[u64]| {
        let review = reviewed(text, launch(&[1024, 1024], local, &[]), "core-i7-6700k").review;
        assert_eq!(review.device, DeviceKind::Cpu);
        review.work_group.size
    };
    assert_eq!(advised(&[]), [64, 4]);
    assert_eq!(advised(&[16, 16]), [16, 16]);
}

#[test]
fn a_group_that_lies_across_the_rows_is_blamed_for_that() {
    let across = reviewed(STENCIL, launch(&[256, 256, 256], &[1, 64, 1], &[("n", 256.0)]), "rtx-3080");
    let message = &across.review.findings[0].message;
    assert_eq!(message, "with a local size of 1,64,1, the work-items that run together use memory far apart");
}

#[test]
fn an_assumed_group_is_no_finding() {
    assert_eq!(reviewed(SAXPY, launch(&[1_000_003], &[], &[]), "rtx-3080").places(), [""; 0]);
}
