//! Seeded random kernels without data races, coarsened and run against their originals.

use kerncast::internals::model::Random;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::coarsening::{Runtime, subject, verify};
use crate::support::launch;

const HELPERS: &str = "
uint where(uint salt) { return get_global_id(0) * salt + get_local_id(1) + get_local_size(0); }
uint twice_where(uint salt) { if (salt % 2) return where(3); return where(salt) + get_global_size(1); }
void add_to(uint *sum, uint amount) { *sum += amount; }
uint pass_on(uint value, local uint *tile, uint slot) {
    tile[slot] = value; barrier(CLK_LOCAL_MEM_FENCE); uint next = tile[(slot + 1) % 32]; barrier(CLK_LOCAL_MEM_FENCE); return next;
}";

struct Writer {
    random: Random,
    names: usize,
    /// Whether the kernel may use barriers. It then never returns early.
    has_barriers: bool,
}

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    in_loop: bool,
    /// All the work-items of a group get here together.
    together: bool,
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.random).unwrap()
    }

    fn value(&mut self, depth: usize) -> String {
        match if depth == 0 { self.random.random_range(0..3) } else { self.random.random_range(0..9) } {
            0 => self.pick(&["a", "b", "c", "u", "n", "own[1]", "pair.y"]).into(),
            1 => self.pick(&["x", "y", "slot", "(uint)get_group_id(0)", "(uint)get_num_groups(1)"]).into(),
            2 => format!("{}u", self.random.random_range(1..9)),
            3 => format!("in[{} % 64]", self.value(depth - 1)),
            4 => format!("{}({})", self.pick(&["where", "twice_where"]), self.value(depth - 1)),
            5 => format!("({} ? {} : {})", self.condition(), self.value(depth - 1), self.value(depth - 1)),
            _ => format!("({} {} {})", self.value(depth - 1), self.pick(&["+", "*", "^", "-"]), self.value(depth - 1)),
        }
    }

    fn condition(&mut self) -> String {
        format!("{} % {} {}", self.value(0), self.random.random_range(2..40), self.pick(&["== 0", "!= 1", "< 9"]))
    }

    fn block(&mut self, place: Place) -> String {
        let inner = Place { depth: place.depth.saturating_sub(1), ..place };
        (0..self.random.random_range(1..4)).map(|_| self.statement(inner) + "\n").collect()
    }

    fn statement(&mut self, place: Place) -> String {
        let (apart, target) =
            (Place { together: false, ..place }, self.pick(&["a", "b", "c", "u", "n", "own[a % 2]", "pair.y"]));
        self.names += 1;
        let name = format!("t{}", self.names);
        match self.random.random_range(0..if place.depth == 0 { 8 } else { 16 }) {
            0 => format!("add_to(&c, {});", self.value(1)),
            1 => format!("atomic_add(total, {});", self.value(1)),
            2 if place.in_loop && !place.together => {
                format!("if ({}) {};", self.condition(), self.pick(&["break", "continue"]))
            }
            3 if !self.has_barriers => format!("if ({}) {{ out[at] = a + 1; return; }}", self.condition()),
            2 | 3 if place.together && self.has_barriers => {
                format!("{target} = pass_on({}, tile, slot);", self.value(1))
            }
            4 if place.together && self.has_barriers => {
                format!(
                    "tile[slot] = {}; barrier(CLK_LOCAL_MEM_FENCE); b += tile[3] + tile[31 - slot]; barrier(CLK_LOCAL_MEM_FENCE);",
                    self.value(1)
                )
            }
            5 => format!(
                "{{ uint {name} = {}, a = 2; b += {name} * a; }}",
                self.value(2).replace("a)", "c)").replace("(a", "(c")
            ),
            8 | 9 => format!("if ({}) {{\n{}}}", self.condition(), self.block(apart)),
            10 => format!("if ({}) {{\n{}}} else {{\n{}}}", self.condition(), self.block(apart), self.block(apart)),
            11 => format!(
                "for (uint {name} = 0; {name} < 3; {name}++) {{\nu += in[{name}];\n{}}}",
                // A work-item that left the loop early would miss a barrier in it.
                self.block(Place { in_loop: !(place.together && self.has_barriers), ..place })
            ),
            12 => format!(
                "for (uint {name} = {} % 4; {name} > 0; {name}--) {{\n{}}}",
                self.value(1),
                self.block(Place { in_loop: true, ..apart })
            ),
            13 => format!(
                "{{ uint {name} = {} % 3; do {{\n{}}} while ({name}-- > 0); }}",
                self.value(0),
                self.block(Place { in_loop: true, ..apart })
            ),
            14 => format!(
                "switch ({} % 3) {{ case 0: {{ {} }} case 1: b++; break; default: {{ {} }} }}",
                self.value(0),
                self.block(apart),
                self.block(apart)
            ),
            _ => format!("{target} {} {};", self.pick(&["=", "+=", "^="]), self.value(2)),
        }
    }
}

fn random_kernel(seed: u64) -> String {
    let mut writer = Writer { random: Random::seed_from_u64(seed), names: 0, has_barriers: seed.is_multiple_of(2) };
    let body: String = (0..3).map(|_| writer.block(Place { depth: 3, in_loop: false, together: true })).collect();
    format!(
        "{HELPERS}
        kernel void k(global uint *out, global const uint *in, global uint *total, uint n) {{
            local uint tile[32];
            const uint x = get_global_id(0), y = get_global_id(1), at = y * get_global_size(0) + x, slot = get_local_id(1) * 8 + get_local_id(0);
            uint a = x, b = 1, c = y, u = 2, own[2] = {{1, 2}};
            uint2 pair = (uint2)(3, 4);
            {body}
            out[at] = a + 3 * b + 5 * c + 7 * u + 11 * n + own[0] + 13 * own[1] + pair.y;
        }}"
    )
}

#[test]
fn random_kernels_keep_their_meaning() {
    let count = if std::env::var_os("KERNCAST_EXHAUSTIVE").is_some() { 400 } else { 60 };
    (0..count).into_par_iter().for_each(|seed| {
        let (subject, trials) =
            (subject(&random_kernel(seed), &launch(&[16, 8], &[8, 4], &[("n", 7.0)])), [(4, 0), (2, 1)]);
        assert_eq!(
            verify(Runtime::OclgrindUnoptimised, &subject, &trials),
            [true; 2],
            "seed {seed}\n{}",
            subject.build.source.text
        );
        if seed % 10 == 1 {
            verify(Runtime::Pocl, &subject, &trials[..1]);
        }
    });
}
