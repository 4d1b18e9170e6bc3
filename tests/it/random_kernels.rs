//! Seeded random kernels without data races, coarsened and run against their originals.

use kerncast::internals::model::Random;
use kerncast::rewrite::coarsen::Request;
use kerncast::{Advisor, Source};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::device::{Data, Device, Driver, FIGURE, seeds, with_driver};

const GLOBAL: [u64; 2] = [8, 4];
const LOCAL: [u64; 2] = [4, 2];

const TYPES: &str = "
typedef uint Word; typedef global Word *Words; typedef Word Row[2]; enum { STEP = 3 };
typedef struct { Word x; uchar tag; Row v; } Pair;
typedef union { Word whole; uchar bytes[4]; ushort2 halves; } Bits;";

/// A kernel gets those that it names, with those that they name.
const HELPERS: [(&str, &str); 11] = [
    ("twice_where", "uint twice_where(uint salt) { if (salt % 2) return where(3); return where(salt) + get_global_size(1); }"),
    ("where", "uint where(uint salt) { return get_global_id(0) * salt + get_local_id(1) + get_local_size(0); }"),
    ("add_to", "void add_to(uint *sum, uint amount) { *sum += amount; }"),
    ("put", "void put(Words to, uint value) { *to ^= value; }"),
    ("turned", "Pair turned(Pair p) { p.v[p.x % 2] += p.tag++; return p; }"),
    ("count", "uint count(Words total, uint amount) { atomic_add(total, amount); return amount + 1; }"),
    ("pass_pair", "Pair pass_pair(Pair p, uint *seen, local uint *tile) {
        uint slot = get_local_id(1) * 4 + get_local_id(0); p.x = pass_on(p.x, tile, slot); *seen += 1; if (p.x % 2) return p; p.tag++; return p; }"),
    ("sum_up", "uint sum_up(uint value, local uint *tile, uint slot, uint rounds) {
        for (uint k = 0; ; k++) { if (k == rounds) return value; value += pass_on(value, tile, slot); } }"),
    ("pass_on", "uint pass_on(uint value, local uint *tile, uint slot) {
        tile[slot] = value; barrier(CLK_LOCAL_MEM_FENCE); uint next = tile[(slot + 1) % 8]; barrier(CLK_LOCAL_MEM_FENCE); return next; }"),
    ("wait_then", "uint wait_then(uint value) { barrier(CLK_LOCAL_MEM_FENCE); return value++ + get_local_size(0); }"),
    ("pick", "__attribute__((overloadable)) uint pick(uint k) { return k + get_global_id(0); }
        __attribute__((overloadable)) uint pick(float k) { return (uint)k; }"),
];

const VARIABLES: [&str; 14] = [
    "a",
    "b",
    "c",
    "u",
    "w",
    "n",
    "own[1]",
    "pair.y",
    "record.x",
    "record.v[0]",
    "bits.whole",
    "bits.bytes[1]",
    "small",
    "mine[1]",
];

struct Writer {
    random: Random,
    names: usize,
    /// Whether the kernel may use barriers. It then returns early only as a whole group.
    has_barriers: bool,
}

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    may_jump: bool,
    /// All the work-items of a group get here together.
    together: bool,
}

impl Writer {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.random).unwrap()
    }

    /// An expression of type `uint` that changes nothing.
    fn value(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        match self.random.random_range(0..if depth == 0 { 4 } else { 13 }) {
            0 | 1 => format!("(uint){}", self.pick(&VARIABLES)),
            2 => self
                .pick(&["x", "y", "slot", "m", "(uint)get_group_id(0)", "(uint)get_num_groups(1)", "(uint)STEP"])
                .into(),
            3 => self
                .pick(&["1u", "2u", "7u", "(uint)wide", "(uint)real", "(uint)sizeof(a)", "*pointer", "in[m]"])
                .into(),
            4 | 5 => format!("in[{} % 64]", self.value(inner)),
            6 => format!("{}({})", self.pick(&["where", "twice_where", "pick"]), self.value(inner)),
            7 => format!("({} ? {} : {})", self.test(), self.value(inner), self.value(inner)),
            8 => format!("((global const uint2 *)in)[{} % 32].y", self.value(inner)),
            9 => format!("as_uint((uchar4)((uchar){}, 1, small, 2))", self.value(inner)),
            _ => format!("({} {} {})", self.value(inner), self.pick(&["+", "*", "^", "-"]), self.value(inner)),
        }
    }

    fn test(&mut self) -> String {
        format!("{} % {} {}", self.value(0), self.random.random_range(2..20), self.pick(&["== 0", "!= 1", "< 9"]))
    }

    /// It may have side effects.
    fn condition(&mut self) -> String {
        match self.random.random_range(0..9) {
            0 => format!("{}++ % 3", self.pick(&VARIABLES)),
            1 => format!("{} && ({} += 2) % 5", self.test(), self.pick(&VARIABLES)),
            2 => format!("{} ^= 1, {}", self.pick(&VARIABLES), self.test()),
            3 => format!("count(total, {}) % 2 || {}", self.value(0), self.test()),
            _ => self.test(),
        }
    }

    fn block(&mut self, place: Place) -> String {
        let inner = Place { depth: place.depth.saturating_sub(1), ..place };
        (0..self.random.random_range(1..4)).map(|_| self.statement(inner) + "\n").collect()
    }

    fn statement(&mut self, place: Place) -> String {
        self.names += 1;
        let name = format!("t{}", self.names);
        match self.random.random_range(0..10) {
            0..4 if place.depth > 0 => self.compound(place, &name),
            4 if place.together && self.has_barriers => self.exchange(place, &name),
            4 | 5 if place.may_jump => format!("if ({}) {};", self.condition(), self.pick(&["break", "continue"])),
            4 if !self.has_barriers => {
                let leave = self.pick(&["return;", "return put(mine, a);", "{ mine[0] = a + u; return; }"]);
                format!("if ({}) {leave}", self.condition())
            }
            _ => self.simple(&name),
        }
    }

    fn simple(&mut self, name: &str) -> String {
        let target = self.pick(&VARIABLES);
        let value = self.value(2);
        match self.random.random_range(0..26) {
            0 => format!("add_to({}, {value});", self.pick(&["&c", "own", "record.v + 1", "pointer"])),
            1 => format!("{}(total, {});", self.pick(&["atomic_add", "count"]), self.value(0)),
            2 => "atomic_xor(total + 1, m + 1), atomic_add(total, m);".into(),
            3 => format!("{{ uint {name} = {value}, *p = &{name}; {{ uint a = 2; b += *p * a; }} }}"),
            4 => format!("pointer = {} ? &c : own + 1;", self.test()),
            5 => "record = turned(record);".into(),
            6 => format!(
                "{{ union {{ uint2 v; uint s[2]; }} {name}; vstore2((uint2)({value}, m), 0, {name}.s); b += {name}.v.x; }}"
            ),
            7 => format!("{{ enum {{ STEP = 5 }}; typedef ushort Word; Word {name} = {value}; w += {name} * STEP; }}"),
            8 => format!("{{ Row both = {{m, 2}}; Word *{name} = both; {name}[m % 2] += {value}; a ^= {name}[1]; }}"),
            9 => format!("wide = wide * 3 + {value}, real = {} % 64 * 0.5f;", self.value(0)),
            10 => format!("{target} = ({{ __typeof__(b) {name} = {value}; {name} * {name}; }});"),
            11 => format!("{{ float {name}; u += (uint)(4 * fract(real, &{name})); w += (uint){name}; }}"),
            12 => format!("put(mine + {} % 4, {value});", self.value(0)),
            13 => format!(
                "{{ struct {{ uint first; Row rest; }} {name} = {{.rest = {{{value}}}}}, other = {name}; c += other.rest[0]; }}"
            ),
            14 => format!("{{ uint {name} = u++; w += {name} + {}; }}", self.value(0)),
            15 => format!("own[{} % 2] = pick(real);", self.value(0)),
            16 => format!("bits.halves.{} = {value};", self.pick(&["x", "y"])),
            17 => format!("pair += (uint2)({value});"),
            18 => "u = u * 3 + m, w ^= in[u % 64];".into(),
            _ => format!("{target} {} {value};", self.pick(&["=", "+=", "^="])),
        }
    }

    fn compound(&mut self, place: Place, name: &str) -> String {
        let apart = Place { together: false, ..place };
        let in_loop = Place { may_jump: true, ..apart };
        // A work-item that left a loop early would miss a barrier in it.
        let in_step = Place { may_jump: !(place.together && self.has_barriers), ..place };
        let hint = self.pick(&["", "", "_Pragma(\"unroll 2\") ", "__attribute__((opencl_unroll_hint(2))) "]);
        match self.random.random_range(0..9) {
            0 | 1 => format!("if ({}) {{\n{}}}", self.condition(), self.block(apart)),
            2 => format!(
                "if ({}) {{\n{}}} else if ({}) {} else {{\n{}}}",
                self.condition(),
                self.block(apart),
                self.condition(),
                self.simple(name),
                self.block(apart)
            ),
            3 => format!(
                "if (m % {}) {{\n{}}} else {}",
                self.random.random_range(2..9),
                self.block(place),
                self.simple(name)
            ),
            4 | 5 => format!(
                "{hint}for (uint {name} = 0, {name}_at = {}; {name} < 2; {name}++, {name}_at += 2) {{\nu += in[{name}]; b += {name}_at;\n{}}}",
                self.value(0),
                self.block(in_step)
            ),
            6 => {
                format!("{hint}for (uint {name} = {} % 3; {name}-- > 0;) {{\n{}}}", self.value(1), self.block(in_loop))
            }
            7 => format!(
                "{{ uint {name} = {} % 2; do {{\n{}}} while ({name}-- > 0); }}",
                self.value(0),
                self.block(in_loop)
            ),
            _ => format!(
                "switch ({} % 3) {{ case 0: {{ {} }} case 1: b++; break; default: {{ {} }} }}",
                self.value(0),
                self.block(apart),
                self.block(apart)
            ),
        }
    }

    /// A statement with a barrier.
    fn exchange(&mut self, place: Place, name: &str) -> String {
        let target = self.pick(&["a", "b", "u", "own[1]", "pair.y"]);
        let value = self.value(1);
        let barrier = "barrier(CLK_LOCAL_MEM_FENCE);";
        match self.random.random_range(0..9) {
            0 => format!("{target} = pass_on(pass_on({value}, tile, slot), tile, slot) + m;"),
            1 => format!("{{ uint {name} = sum_up({value}, tile, slot, m % 3); {target} += {name}; }}"),
            2 => "record = pass_pair(record, &c, tile);".into(),
            3 => format!("{target} += wait_then({});", self.pick(&["m", "w++", "x"])),
            4 => format!("if (pass_on({value}, tile, slot) % 2) {}", self.simple(name)),
            5 => format!(
                "{{ mine[3] = 0; uint {name} = x; while ({}) {{ {barrier} {} }} }}",
                self.pick(&["mine[3]++ < 2", "count(total, mine[3]++) < 3", "(put(mine + 2, 5), mine[3]++ < 1)"]),
                self.pick(&["a += u;", "u++;"])
            ),
            6 if place.depth == 0 => "if (get_group_id(0) + get_group_id(1) == m % 5) return;".into(),
            _ => format!("{{ tile[slot] = {value}; {barrier} b += tile[3] + tile[7 - slot]; {barrier} }}"),
        }
    }
}

/// The types and the helpers, and then the kernel.
fn random_kernel(seed: u64) -> (String, String) {
    let mut writer = Writer { random: Random::seed_from_u64(seed), names: 0, has_barriers: seed.is_multiple_of(2) };
    let place = Place { depth: 3, may_jump: false, together: true };
    let [first, second] = [(); 2].map(|()| writer.block(place));
    let (memory, slot) = match seed % 4 {
        1 => ("", "x % 8"),
        _ => ("local uint tile[8];", "get_local_id(1) * 4 + get_local_id(0)"),
    };
    let kernel = format!(
        "kernel void k(Words out, global const uint *in, global uint *total, uint n, const uint m) {{
            {memory}
            const uint x = get_global_id(0), y = get_global_id(1), slot = {slot};
            Words mine = out + 4 * (y * get_global_size(0) + x);
            uint a = x, b = 1, c = y, u = 2, w = 5, own[2] = {{1, 2}}, spare = 0, *pointer = &spare;
            uint2 pair = (uint2)(3, 4); Pair record = {{1, 2, {{3, 4}}}}; Bits bits = {{77}};
            uchar small = 250; ulong wide = 1; float real = 1.5f;
            {first}
            enum {{ LENGTH = 2 }}; constant uint table[LENGTH] = {{5, 6}};
            {second}
            mine[0] += a + 3 * b + 5 * c + 7 * u + 11 * n + 13 * w + own[0] + 17 * own[1] + pair.y + table[a % 2] + spare;
            mine[2] += record.x + record.tag + 3 * record.v[0] + 5 * record.v[1] + bits.whole + small + (uint)wide + (uint)real;
        }}"
    );
    let mut helpers = String::new();
    for (name, helper) in HELPERS {
        if kernel.contains(name) || helpers.contains(name) {
            helpers = format!("{helper}\n{helpers}");
        }
    }
    (format!("{TYPES}\n{helpers}"), kernel)
}

fn check(device: &Device, seed: u64, options: &str) {
    let (helpers, kernel) = random_kernel(seed);
    let source = Source::new(format!("{helpers}{kernel}"));
    let (factor, dimension) = [(4, 0), (2, 1), (2, 0)][seed as usize % 3];
    let stride = Some(1).filter(|_| seed.is_multiple_of(5));
    let request = Request { factor, dimension, stride, global: GLOBAL.into(), local: LOCAL.into() };
    let coarsened = Advisor::default().coarsen(&source, &request);
    let coarsened = coarsened.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{}", source.text)).program;

    let program = device.build(&(coarsened.source.clone() + &kernel.replace("void k(", "void original(")), options);
    let input = (0..64).map(|index| index * 37 % 101).collect();
    let data = Data { buffers: vec![vec![0; 128], input, vec![0; 2]], integers: vec![7, seed as i32 % 7] };
    let expected = device.run(&program, "original", &data, &GLOBAL, &LOCAL);
    let found = device.run(&program, "k", &data, &coarsened.sizes.global, &coarsened.sizes.local);
    assert!(found == expected, "seed {seed}\n{}\n{}", source.text, coarsened.source);
}

#[test]
fn random_kernels_keep_their_meaning_and_have_no_races() {
    with_driver(Driver::Oclgrind, || {
        let device = Device::open();
        // Oclgrind 21.10 miscomputes a few intricate kernels once they are optimised.
        seeds(100).for_each(|seed| check(&device, seed, "-cl-opt-disable"));
        println!("{FIGURE}coarsening accepted all of {} random kernels", seeds(100).count());
    });
}

/// PoCL 3.1 miscompiles some loops around barriers, so these have none.
#[test]
fn random_kernels_keep_their_meaning_on_pocl() {
    with_driver(Driver::Pocl, || {
        let device = Device::open();
        [1, 3, 5, 7].into_iter().for_each(|seed| check(&device, seed, ""));
    });
}
