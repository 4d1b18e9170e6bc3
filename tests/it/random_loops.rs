//! Seeded random kernels with an irregular loop, balanced and run against their originals with the trips reversed.
//!
//! No two rows race, so each kernel has one right result. In about half of them the order of the edges counts.

use kerncast::internals::model::Random;
use kerncast::rewrite::balance::{Request, Schedule};
use kerncast::{Advisor, Source};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::device::{Data, Device, Driver, FIGURE, seeds, with_driver, with_trips_reversed};

const LENGTHS: [i32; 6] = [3, 0, 11, 1, 6, 2];

const HELPERS: &str = "typedef global int *Ints; typedef ushort Count; enum { W = 3 };
typedef struct { int low, high; } Pair; typedef union { int whole; uchar bytes[4]; } Bits;
int least(int a, int b) { return a < b ? a : b; }
void put(Ints to, int value) { *to = value; }
void add_to(int *sum, int value) { *sum += value; }
int row_id(void) { return get_global_id(0); }
void add_float(volatile global float *to, float value) {
    union { uint bits; float real; } old, sum;
    do { old.bits = atomic_or((volatile global uint *)to, 0); sum.real = old.real + value; } while (atomic_cmpxchg((volatile global uint *)to, old.bits, sum.bits) != old.bits);
}";

const PARAMETERS: &str =
    "global const int *row, global const int *col, Ints y, global int *z, global float *f, Ints all, int n";

/// `T` stands for a type, `V` for a value, `C` for a condition, and `@` for the variable's name.
const DECLARATIONS: [&str; 5] = ["T @ = 3;", "T @ = i;", "T @; @ = y[8 * i] % 50;", "T @ = 100;", "T @ = 0;"];
const TYPES: [&str; 12] =
    ["int", "int", "int", "uint", "long", "ulong", "uchar", "char", "short", "Count", "bool", "float"];

/// What a trip may do to a variable. A variable mostly keeps to one line.
const UPDATES: [&[&str]; 11] = [
    &["@ += V;", "@ -= V;", "@ = V + @;", "@++;", "if (C) @ += V;", "for (int k = 0; k < 2; k++) @ += k + V;"],
    &["@ += V;", "@ += 2;", "@ = C ? @ + 1 : @;", "switch (V & 3) { case 0: @++; case 1: @ += 2; break; }"],
    &["if (V < @) @ = V;", "@ = V <= @ ? V : @;", "@ = @ < V ? @ : V;", "if (C && V < @) @ = V;", "@ = least(@, V);"],
    &["if (V > @) @ = V;", "@ = max(@, (T)V);", "if (@ < V && C) @ = V;", "{ T v = V; if (v >= @) @ = v; }"],
    &["@ |= V;", "@ = @ | (C);", "if (C) @ |= 4;"],
    &["@ &= V | 9;", "@ &= C;"],
    &["@ ^= V;"],
    &["if (C) @ = 1;", "@ = 1;"],
    &["{ @ = V; z[4 * e] = @; }", "z[4 * e + 1] = @;"],
    &["@ = @ || C;", "@ = C || @;", "if (!@ && C) @ = 1;", "if (V > 9) @ = @ || C;"],
    &["@ = @ && C;", "@ = C && @;", "if (@ && C) @ = 0;"],
];
const ORDERED_UPDATES: [&str; 16] = [
    "@ = V;",
    "@ = @ / 2 + V;",
    "@ = V - @;",
    "if (C) @ = V;",
    "if (@ < 20) @ += V;",
    "if (C || V < @) @ = V;",
    "if (V > @) @ = V + 1;",
    "if (V < @) { @ = V; y[8 * i + 1] = e; }",
    "if (V < @) @ = V; else other++;",
    "if (@++ > 2) z[4 * e] = 1;",
    "z[4 * e + 2] = @ += V;",
    "@ += 0.5f * (V % 9);",
    "@ = (uchar)(@ + V);",
    "other += @;",
    "if ((uint)V > @) @ = (uint)V;",
    "@ = !@ || C;",
];

/// What a trip may do to memory. Each row has `y[8 * i]` and `f[2 * i]` on, and each edge `z[4 * e]` on.
const STORES: [&str; 25] = [
    "for (int k = 2; k < 4; k++) y[8 * i + k] += V + k;",
    "z[4 * e] = V;",
    "z[4 * e + 1] += V;",
    "put(z + 4 * e + 2, V);",
    "for (int k = 0; k < 4; k++) z[4 * e + k] ^= k + V;",
    "vstore2((int2)(V, i), 2 * e, z);",
    "((global Pair *)z)[2 * e].high = V;",
    "y[8 * i + 2] += V;",
    "if (C) mine[3] -= V;",
    "y[8 * i + 4] = max(y[8 * i + 4], (int)V);",
    "mine[5] |= V;",
    "((global Pair *)y)[4 * i + 3].low ^= V;",
    "if (C) y[8 * i + 7] = i;",
    "atomic_add(y + 8 * i + 1, V);",
    "atomic_max(all + 1, V);",
    "atomic_inc(all + 4 + (col[e] & 3));",
    "add_float(f + 2 * i, V % 8);",
    "f[2 * i + 1] += V % 8;",
    "add_to(&other, V);",
    "if (C) continue;",
    "{ Bits bits = {V}; bits.bytes[e & 3]++; z[4 * e + 3] = bits.whole; }",
    "{ enum { W = 5 }; int both[2] = {W, V}; z[4 * e + 3] = both[e & 1]; }",
    "lanes.y += V;",
    "lanes += (int2)(V, 1);",
    "if (atomic_inc(z + 4 * e) & 1) other++;",
];
const ORDERED_STORES: [&str; 22] = [
    "y[8 * i] = V;",
    "mine[e & 3] = V;",
    "y[8 * i + (col[e] & 3)] += V;",
    "if (e > row[i]) z[4 * e] = before[4 * e - 4] + 1;",
    "if (e > row[i]) z[4 * e - 1] = V;",
    "for (int k = 0; k < 5; k++) if (k < 4 || e + 1 < row[i + 1]) z[4 * e + k] = e;",
    "z[4 * row[i] + (int)((e - row[i]) * 0.5f)] = e;",
    "z[4 * e] = atomic_inc(mine + 1);",
    "atomic_xchg(mine + 1, V);",
    "if (mine[1] < 40) atomic_add(mine + 1, V & 31);",
    "atomic_max(mine + 1, V);",
    "atomic_cmpxchg(mine, *mine & ~1, e);",
    "z[4 * e] = y[8 * i + 2];",
    "put(mine + 2, V);",
    "z[4 * e + 1] = (int)f[2 * i];",
    "if (C) break;",
    "pair.low = pair.high + V, pair.high = e;",
    "{ table[e & 1] += V; z[4 * e] = table[0]; }",
    "lanes.x = lanes.y + V;",
    "lanes = lanes.yx + 1;",
    "*cursor++ = V;",
    "if (C) e += e + 1 < row[i + 1];",
];

const VALUES: [&str; 12] = [
    "col[e]",
    "col[e]",
    "(col[e] * W - 90)",
    "(col[e] * 9)",
    "(e - row[i])",
    "(uchar)col[e]",
    "(char)(col[e] * 7)",
    "(own[e - row[i]] + pair.high)",
    "(col[e] % 7 + row_id())",
    "((uint)col[e] * 40000000u)",
    "(col[e] * 50000000L)",
    "(col[e] + n)",
];
const CONDITIONS: [&str; 5] =
    ["col[e] % 3 == 0", "col[e] > 40", "e & 1", "i != 2 && col[e] < 70", "(seen = col[e]) % 2"];

/// `#` stands for the body.
const LOOPS: [&str; 8] = [
    "for (int e = row[i]; e + 1 < row[get_group_id(0) * get_local_size(0) + get_local_id(0) + 1]; e++) {\n#}",
    "for (int e = row[i]; e < row[i + 1]; e++) {\n#}",
    "for (int e = row[i]; e < row[i + 1]; e++) {\n#}",
    "int e, last = row[i + 1] - 1; _Pragma(\"unroll 2\")\nfor (e = row[i]; last >= e; e += 1) {\n#} other += e;",
    "\nfor (int e = row[i], twice = 0; e != row[i + 1]; ++e, twice += 2) { other += twice;\n#}",
    "int next = row[i];\nwhile (next < row[i + 1]) { int e = next++;\n#}",
    "if (i != 3) { enum { W = 2 }; int n = 5;\nfor (int e = row[i]; e < row[i + 1]; e++) {\n#} other += n; } else other = W;",
    "if (row[i] == 3) return 1;\nfor (long at = 0; at < row[i + 1] - row[i]; at++) { int e = row[i] + at;\n#}",
];

struct Writer(Random);

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.0).unwrap()
    }

    fn fill(&mut self, pattern: &str, name: &str, ty: &str) -> String {
        // A float takes only small whole numbers, whose sums are exact in any order.
        let value = self.pick(if ty == "float" { &VALUES[..9] } else { &VALUES });
        let pattern = pattern.replace('C', self.pick(&CONDITIONS)).replace('V', value);
        pattern.replace('T', if ty == "bool" && pattern.contains("max") { "int" } else { ty }).replace('@', name)
    }

    /// The declarations, the statements of a trip, and what stores the variables after the loop.
    fn pieces(&mut self, is_ordered: bool) -> [String; 3] {
        let mut before = String::new();
        let mut trip = Vec::new();
        let mut after = String::new();
        for name in ["a", "b"].into_iter().take(self.0.random_range(0..3)) {
            let line = self.0.random_range(0..UPDATES.len());
            let ty = match self.pick(&TYPES) {
                "float" if (4..7).contains(&line) => "uint",
                "bool" if line == 3 => "short",
                ty => ty,
            };
            let declaration = self.pick(&DECLARATIONS);
            before += &self.fill(declaration, name, ty);
            for _ in 0..self.0.random_range(1..3) {
                let is_foreign = is_ordered && ty != "float" && ty != "bool" && self.0.random_ratio(1, 5);
                let line = if is_foreign { self.0.random_range(0..UPDATES.len()) } else { line };
                let is_odd = is_ordered && self.0.random_ratio(1, 4);
                let update = self.pick(if is_odd { &ORDERED_UPDATES } else { UPDATES[line] });
                trip.push(self.fill(update, name, ty));
            }
            after += &format!("other = other * 3 + (int)(long){name} + (int)((long){name} >> 32);");
        }
        for _ in 0..self.0.random_range(1..3) {
            let is_odd = is_ordered && self.0.random_ratio(1, 3);
            let store = self.pick(if is_odd { &ORDERED_STORES } else { &STORES });
            let place = self.0.random_range(0..=trip.len());
            let statement = self.fill(store, "", "float");
            trip.insert(place, statement);
        }
        [before, trip.join("\n"), after]
    }
}

fn random_kernel(seed: u64) -> String {
    let mut writer = Writer(Random::seed_from_u64(seed));
    let [before, trip, after] = writer.pieces(seed.is_multiple_of(2));
    let the_loop = writer.pick(&LOOPS).replace('#', &trip);
    let work = format!(
        "int other = 0, seen, table[2] = {{0, 0}}; int2 lanes = 1; Pair pair = {{i, col[i]}};
        Ints mine = y + 8 * i, before = z, cursor = z + 4 * row[i]; global const int *own = col + row[i];
        {before}\n{the_loop}\n{after}
        other += lanes.x + 5 * lanes.y + pair.low;"
    );
    let call = match seed % 7 {
        0 => "int first = i + 1, sum = 2 * work(row, col, y, z, f, all, n, i) + first; all[8 + i] = sum;",
        1 => "n += col[i]; if (work(row, col + row[0], y, z, f, all, n++, i) % 2) all[8 + i] = n;",
        2 => "all[8 + i] += middle(row, col, y, z, f, all, n);",
        _ => {
            let work = work.replace("return 1;", "return;");
            return format!(
                "{HELPERS}\nkernel void k({PARAMETERS}) {{ int i = get_global_id(0); if (i >= n) return;\n{work}\nall[8 + i] = other; }}"
            );
        }
    };
    format!(
        "{HELPERS}\nint work({PARAMETERS}, int i) {{\n{work}\nreturn other; }}
        int middle({PARAMETERS}) {{ int bias = col[row_id()]; return bias + work(row, col, y, z, f, all, n, row_id()); }}
        kernel void k({PARAMETERS}) {{ int i = get_global_id(0); if (i >= n) return; {call} }}"
    )
}

fn data(seed: u64) -> Data {
    let mut random = Random::seed_from_u64(seed);
    let mut row = vec![0];
    for length in LENGTHS {
        row.push(row[row.len() - 1] + length);
    }
    let edges = row[LENGTHS.len()] as usize;
    let mut values = |count: usize| (0..count).map(|_| random.random_range(0..100)).collect::<Vec<i32>>();
    let buffers =
        vec![row, values(edges), values(8 * LENGTHS.len()), values(4 * edges), vec![0; 2 * LENGTHS.len()], vec![0; 16]];
    Data { buffers, integers: vec![LENGTHS.len() as i32] }
}

/// Says whether the kernel was accepted.
fn check(device: &Device, seed: u64) -> bool {
    let source = Source::new(random_kernel(seed));
    // The one loop that starts a line is the irregular one.
    let is_loop =
        |line: &str| ["for (int e", "for (e", "for (long", "while (next"].iter().any(|start| line.starts_with(start));
    let line = source.text.lines().position(is_loop).unwrap() as u32 + 1;
    let position = kerncast::advisor::Position { file: 0, line, column: 1 };
    let schedule = [Schedule::WarpPerRow, Schedule::TwoStageBinary, Schedule::TwoStageInterpolation][seed as usize % 3];
    let request = Request { schedule, warp: 2, group_size: 4, groups: 3 };
    let balanced = match Advisor::default().balance(&source, position, request) {
        Ok(balanced) => balanced.program,
        Err(refusal) => {
            let refusal = refusal.to_string();
            let is_fault = refusal.contains("compile") || refusal.contains("cannot be examined");
            assert!(!is_fault, "seed {seed}: {refusal}\n{}", source.text);
            return false;
        }
    };
    let program = device.build(&with_trips_reversed(&balanced), "-cl-opt-disable");
    let rows = LENGTHS.len() as u64 + 2;
    let expected = device.run(&device.build(&source.text, "-cl-opt-disable"), "k", &data(seed), &[rows], &[4]);
    let found = device.run_balanced(&program, &balanced, &data(seed), rows);
    assert!(found == expected, "seed {seed}\n{found:?}\n{expected:?}\n{}\n{}", source.text, balanced.source);
    true
}

#[test]
fn random_loops_keep_their_results_in_another_order_or_are_refused() {
    with_driver(Driver::Oclgrind, || {
        let device = Device::open();
        let seeds = seeds(200);
        let count = seeds.clone().count();
        let accepted = seeds.filter(|&seed| check(&device, seed)).count();
        println!("{FIGURE}balancing accepted {accepted} of {count} random kernels");
        assert!(count < 100 || 3 * accepted > count);
    });
}
