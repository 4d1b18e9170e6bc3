//! Kernels whose counts must be sampled, against brute force at sizes 5% apart.

use kerncast::internals::workload::Operation;

use crate::support::{count, kernel, launch, relative_error, say};

const SIZES: i32 = 5;

/// A work-item of a launch that has `n` of them along each of its dimensions.
#[derive(Clone, Copy)]
struct Item {
    x: i64,
    y: i64,
    z: i64,
    n: i64,
}

/// `stores` gives the stores of one work-item, and `most_error` is how far their count may be off at any size.
/// The counter must know of any error: the true one stays within twice the one that it tells.
#[track_caller]
fn check(name: &str, global: &[u64], most_error: f64, body: &str, stores: impl Fn(Item) -> i64) {
    let kernel = kernel(&format!(
        "#define STORE out[0] = 1
         kernel void k(global volatile int *out, int n) {{
             int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), h = n / 2; {body} }}"
    ));
    let mut worst: f64 = 0.0;
    let mut worst_told: f64 = 0.0;
    for step in 0..SIZES {
        let n = (global[0] as f64 * 1.05_f64.powi(step)) as i64;
        let side = |dimension: usize| if dimension < global.len() { n } else { 1 };
        let items = itertools::iproduct!(0..side(2), 0..side(1), 0..n);
        let expected: i64 = items.map(|(z, y, x)| stores(Item { x, y, z, n })).sum();
        let counts = count(&kernel, &launch(&vec![n as u64; global.len()], &[], &[("n", n as f64)]));
        let counted = counts.total[Operation::GlobalWriteBytes] / 4.0;
        let error = relative_error(counted, expected as f64);
        let told = counts.uncertainty.map_or(0.0, |uncertainty| uncertainty.error);
        let is_warned_of = counts.uncertainty.is_some_and(|uncertainty| uncertainty.is_large());
        let case = format!("{name} at {n}: {counted} against {expected}, told {told}");
        assert!(expected > 0 && error <= most_error, "{case}");
        assert!(relative_error(expected as f64, counted) <= 2.0 * told + 0.002, "{case}");
        assert!(error <= 0.1 || is_warned_of, "{case}");
        worst = worst.max(error);
        worst_told = worst_told.max(told);
    }
    say(&format!("sampled counts, {name}: off by up to {:.2}%, told up to {:.2}%", 100.0 * worst, 100.0 * worst_told));
}

impl Item {
    /// Its coordinates from the middle of the launch.
    fn centred(self) -> (i64, i64, i64) {
        (self.x - self.n / 2, self.y - self.n / 2, self.z - self.n / 2)
    }

    fn squared_radius(self) -> i64 {
        let (x, y, _) = self.centred();
        x * x + y * y
    }
}

#[test]
fn masks_of_any_size_are_found() {
    let plane = [1500, 1500];
    let check_ring = |name, inner: i64, outer: i64| {
        let body = format!("int d = (x - h) * (x - h) + (y - h) * (y - h); if (d >= {inner} && d < {outer}) STORE;");
        check(name, &plane, 0.02, &body, |item| (inner..outer).contains(&item.squared_radius()).into());
    };
    check_ring("tiny circle", 0, 9);
    check_ring("small circle", 0, 2500);
    check_ring("large circle", 0, 490_000);
    check_ring("small annulus", 400, 625);
    check_ring("thin annulus", 360_000, 362_404);

    let body = "if (distance((float2)(x, y), (float2)(100.5f, 1200.5f)) < 12) STORE;";
    check("circle of floats", &plane, 0.02, body, |Item { x, y, .. }| {
        ((x as f64 - 100.5).hypot(y as f64 - 1200.5) < 12.0).into()
    });
    let body = "x -= h; y -= h; if (x * x + x * y + y * y < 900) STORE;";
    check("tilted ellipse", &plane, 0.03, body, |item| {
        let (x, y, _) = item.centred();
        (x * x + x * y + y * y < 900).into()
    });
    let body = "int i = x % 1000 - 500, j = x / 1000 - 500; if (i * i + j * j < 400) STORE;";
    check("circle in a flat launch", &[1_000_000], 0.03, body, |Item { x, .. }| {
        ((x % 1000 - 500).pow(2) + (x / 1000 - 500).pow(2) < 400).into()
    });
    let body = "int trips = (x - h) * (x - h) + (y - h) * (y - h) < 400 ? 100000 : 1; while (trips--) STORE;";
    check("circle of long loops", &plane, 0.02, body, |item| if item.squared_radius() < 400 { 100_000 } else { 1 });
    for (name, limit) in [("small sphere", 64), ("large sphere", 4900)] {
        let body = format!("x -= h; y -= h; z -= h; if (x * x + y * y + z * z < {limit}) STORE;");
        check(name, &[150; 3], 0.02, &body, |item| (item.squared_radius() + item.centred().2.pow(2) < limit).into());
    }
}

#[test]
fn triangles_diagonals_and_bands_are_found() {
    let plane = [1500, 1500];
    check("triangle", &plane, 0.002, "if (x < y) STORE;", |item| (item.x < item.y).into());
    check("corner", &plane, 0.002, "if (x + y < 20) STORE;", |item| (item.x + item.y < 20).into());
    check("diagonal", &plane, 0.002, "if (x == y) STORE;", |item| (item.x == item.y).into());
    check("steep line", &plane, 0.03, "if (3 * x == 7 * y + 1) STORE;", |item| (3 * item.x == 7 * item.y + 1).into());
    check("band", &plane, 0.01, "if (abs(x - y) < 3) STORE;", |item| (item.x.abs_diff(item.y) < 3).into());
    check("hyperbola", &plane, 0.02, "if (x * y < 2000) STORE;", |item| (item.x * item.y < 2000).into());
    check("parabola", &plane, 0.02, "if (y == x * x) STORE;", |item| (item.y == item.x * item.x).into());
    check("divisors", &plane, 0.05, "if (x * y == 5040) STORE;", |item| (item.x * item.y == 5040).into());
    let body = "for (int j = 0; j < x; j++) for (int k = 0; k < j; k++) STORE;";
    check("pyramid", &[3000], 0.01, body, |item| item.x * (item.x - 1) / 2);
}

#[test]
fn rare_remainders_are_counted_or_doubted() {
    let line = [1_000_000];
    check("one in 10007", &line, 0.02, "if (x * 79 % 10007 == 5) STORE;", |item| (item.x * 79 % 10007 == 5).into());
    let body = "if ((long)x * x % 64 == 17) STORE;";
    check("squares by 64", &line, 0.05, body, |item| (item.x * item.x % 64 == 17).into());
    let body = "if ((long)x * x % 1009 == 1) STORE;";
    check("squares by 1009", &line, 0.25, body, |item| (item.x * item.x % 1009 == 1).into());
    let body = "if (x % 2 && x % 3 && x % 5 && x % 7 && x % 11 && x % 13 && x % 17 && x % 19) STORE;";
    check("wheel", &line, 0.04, body, |item| [2, 3, 5, 7, 11, 13, 17, 19].iter().all(|p| item.x % p != 0).into());
    let hash = |x: i64| (x as u32).wrapping_mul(2_654_435_761) ^ x as u32 >> 3;
    for (name, modulus, most_error) in [("common hash", 10, 0.04), ("rare hash", 100_003, f64::MAX)] {
        let body = format!("if ((x * 2654435761u ^ (uint)x >> 3) % {modulus} == 7) STORE;");
        check(name, &line, most_error, &body, |item| (hash(item.x) % modulus == 7).into());
    }
    check("bits in common", &[700, 700], 0.1, "if ((x & y) == 0) STORE;", |item| (item.x & item.y == 0).into());
}

#[test]
fn loops_that_end_anywhere_are_replayed() {
    let body = "for (int d = 2; d * d <= x; d++) { STORE; if (x % d == 0) break; }";
    check("trial division", &[300_000], 0.08, body, |Item { x, .. }| {
        (2..=x.isqrt()).find(|divisor| x % divisor == 0).unwrap_or(x.isqrt().max(1)) - 1
    });
    let body = "for (long v = x + 1; v != 1; v = v & 1 ? 3 * v + 1 : v / 2) STORE;";
    check("Collatz", &[100_000], 0.04, body, |item| {
        let next = |&value: &i64| (value != 1).then(|| if value & 1 == 1 { 3 * value + 1 } else { value / 2 });
        std::iter::successors(Some(item.x + 1), next).count() as i64 - 1
    });
    let body = "while (y != 0) { STORE; int rest = x % y; x = y; y = rest; }";
    check("Euclid", &[700, 700], 0.03, body, |item| {
        std::iter::successors(Some((item.x, item.y)), |&(a, b)| (b != 0).then(|| (b, a % b))).count() as i64 - 1
    });
    let line = [1_000_000];
    check("set bits", &line, 0.03, "for (; x; x &= x - 1) STORE;", |item| item.x.count_ones().into());
    check("bit length", &line, 0.03, "for (; x; x >>= 1) if (x & 1) STORE;", |item| item.x.count_ones().into());
    check("square root", &line, 0.01, "for (int j = 1; j * j <= x; j++) STORE;", |item| item.x.isqrt());
    check("harmonic", &line, 0.02, "for (int j = 0; j < n / (x + 1); j++) STORE;", |item| item.n / (item.x + 1));
    let body = "uint s = n; do { STORE; s = s * 1664525 + 1013904223; } while (s >> 18 != 5);";
    check("one long search", &[64], 0.0, body, |item| {
        let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
        std::iter::successors(Some(item.n as u32), next).skip(1).position(|state| state >> 18 == 5).unwrap() as i64 + 1
    });
}
