//! The optimised LLVM module as plain data, so that nothing beyond the front end holds an LLVM handle.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Language;
use super::source::Position;
use crate::builtins::{Builtin, Class};

pub struct Module {
    /// The language of the source. The IR is the same for all, so this is only for the words of an answer.
    pub language: Language,
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    /// Whether divisions and square roots of floats are rounded correctly, which takes longer.
    pub has_exact_division: bool,
    /// Whether the global ids may start above zero.
    pub has_global_offset: bool,
}

/// A variable outside any function, or a `__local` array.
pub struct Global {
    /// As the source spells it, for an array in local memory. It is empty for any other.
    pub name: String,
    pub space: Space,
    pub bytes: u64,
    /// The lengths of an array, from the outside in.
    pub sides: Vec<u64>,
    pub alignment: u64,
    /// The other globals whose addresses it starts with.
    pub points_to: Vec<usize>,
    /// The name of a number in constant memory that the host sets, like an argument.
    pub setting: Option<String>,
}

impl Global {
    /// Whether it starts with the address of an array in local memory, as a table of buffers does.
    pub fn holds_shared_pointers(&self, globals: &[Global]) -> bool {
        self.points_to.iter().any(|&target| globals[target].space == Space::Local)
    }
}

pub struct Function {
    pub name: String,
    pub is_kernel: bool,
    pub parameters: Vec<Parameter>,
    /// The first block is the entry.
    pub blocks: Vec<Block>,
    pub instructions: Vec<Instruction>,
    /// From `reqd_work_group_size`.
    pub required_group: Option<[u64; 3]>,
    /// From `__launch_bounds__`.
    pub most_group_items: Option<u64>,
    /// From `intel_reqd_sub_group_size`.
    pub required_sub_group: Option<u64>,
    /// For each alloca, the size of its variable.
    pub variable_bytes: rustc_hash::FxHashMap<usize, u64>,
    /// For each phi and alloca, a name that starts with its variable's. Only a numbered compilation keeps them.
    pub value_names: rustc_hash::FxHashMap<usize, String>,
    /// Each lane of the constants that a [`Value`] has no room for.
    pub wide_constants: Vec<Vec<Value>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    /// Both are known for kernels only. The type is as OpenCL spells it, with no `typedef` in the way.
    pub name: String,
    pub type_name: String,
    pub ty: Type,
    pub is_unsigned: bool,
    /// It is a pointer through which alone its memory is reached.
    pub is_restricted: bool,
    /// The numbers and pointers in a C++ structure that is passed by value.
    pub fields: Vec<Field>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Field {
    /// In bytes.
    pub offset: u64,
    pub ty: Type,
}

pub struct Block {
    pub instructions: Range<usize>,
    /// For a branch: true, then false. For a switch: the default, then each case.
    pub successors: Vec<usize>,
    /// Where the loop that this block closes starts in the source.
    pub loop_start: Option<Position>,
    /// What the source asks for that loop.
    pub unroll: Unroll,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unroll {
    #[default]
    Unstated,
    Never,
    Whole,
    By(u64),
}

pub struct Instruction {
    pub op: Op,
    pub ty: Type,
    pub operands: Vec<Operand>,
    pub position: Position,
    /// Only that of a load or a store can be other than plain.
    pub ordering: Ordering,
    /// Where the source computes it as an `int`, which must not wrap: how many times its value that `int` is.
    /// That is above 1 where LLVM has folded a division into a product.
    pub int_multiple: Option<u32>,
    /// The address of a load, a store or a copy is a multiple of this. It is 0 for anything else.
    pub alignment: u32,
    /// It is an addition that the language does not let overflow.
    pub cannot_wrap: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    Plain,
    Volatile,
    Atomic,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub value: Value,
    pub ty: Type,
    /// For a constant of more than four lanes, its place among [`Function::wide_constants`].
    pub wide: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Instruction(usize),
    Parameter(usize),
    Global(usize),
    /// The first lanes of a constant, sign-extended. A scalar fills all four.
    Integer([i64; 4]),
    /// The first lanes of a constant. A scalar fills all four.
    Float([f64; 4]),
    Undefined,
}

#[derive(Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Op {
    Binary(BinaryOp),
    Negate,
    Compare(Comparison),
    Cast(Cast),
    Select,
    /// The block that each operand comes from.
    Phi(Vec<usize>),
    Alloca,
    /// Operand: the pointer.
    Load,
    /// Operands: the value, then the pointer.
    Store,
    /// The first operand, plus `offset`, plus each further operand times its step.
    Address {
        offset: i64,
        steps: Vec<Step>,
    },
    Call(usize),
    /// A call of a function that the program does not define: a builtin, an intrinsic, or one that is unknown.
    Builtin {
        /// The graphs' token for it, which is `external` for a name that the user chose.
        name: String,
        /// Whether its first parameter is.
        unsigned: bool,
        callee: Callee,
    },
    Extract,
    Insert,
    /// For each lane, the lane of the joined operands that it takes.
    Shuffle(Vec<i32>),
    Branch,
    /// Operands: the value, then each case.
    Switch,
    Return,
    Other,
}

#[derive(Debug)]
pub struct Callee {
    /// Its name for a message. That of inline assembly is empty.
    pub spelling: String,
    /// What it does, unless that is unknown.
    pub builtin: Option<&'static Builtin>,
    /// The size of what its first parameter points to, where the symbol says so.
    pub pointee_bytes: Option<u64>,
    /// The text of inline assembly.
    pub assembly: Option<String>,
}

impl Callee {
    pub fn new(spelling: &str, builtin: Option<&'static Builtin>) -> Callee {
        Callee { spelling: spelling.into(), builtin, pointee_bytes: None, assembly: None }
    }
}

/// One variable index of an address.
#[derive(Debug)]
pub struct Step {
    pub bytes: i64,
    /// The length of the array that it indexes, where the type says so.
    pub length: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    SDiv,
    UDiv,
    SRem,
    URem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    FAdd,
    FSub,
    FMul,
    FDiv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub relation: Relation,
    pub unsigned: bool,
    /// Its result where an operand is not a number.
    pub holds_for_nan: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// A test for NaN.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Cast {
    Truncate,
    ZeroExtend,
    SignExtend,
    SignedToFloat,
    UnsignedToFloat,
    FloatToInteger,
    FloatToFloat,
    /// The same bits: a bit cast, an address space cast, a pointer as an integer, or `freeze`.
    Reinterpret,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    pub kind: Kind,
    /// Of one lane.
    pub bits: u32,
    pub lanes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    Void,
    Integer,
    Float,
    Pointer(Space),
    Image,
    /// Structures, arrays, samplers and events.
    Other,
    Pipe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

impl Space {
    /// SPIR's number for an address space.
    pub(super) fn with_number(number: u32) -> Space {
        let spaces = [Space::Private, Space::Global, Space::Constant, Space::Local];
        spaces.get(number as usize).copied().unwrap_or(Space::Generic)
    }

    /// NVPTX's number for an address space.
    pub(super) fn with_ptx_number(number: u32) -> Space {
        match number {
            1 => Space::Global,
            3 => Space::Local,
            4 => Space::Constant,
            5 => Space::Private,
            _ => Space::Generic,
        }
    }
}

impl Type {
    pub fn bytes(self) -> u64 {
        u64::from(self.bits.div_ceil(8)) * u64::from(self.lanes)
    }

    pub fn space(self) -> Option<Space> {
        match self.kind {
            Kind::Pointer(space) => Some(space),
            _ => None,
        }
    }
}

impl Function {
    pub fn instructions_of(&self, block: usize) -> &[Instruction] {
        &self.instructions[self.blocks[block].instructions.clone()]
    }

    /// The branch, switch or return that ends a block.
    pub fn terminator(&self, block: usize) -> &Instruction {
        &self.instructions[self.blocks[block].instructions.end - 1]
    }

    /// The block of each instruction.
    pub fn block_of_each(&self) -> Vec<usize> {
        let blocks = self.blocks.iter().enumerate();
        blocks.flat_map(|(index, block)| block.instructions.clone().map(move |_| index)).collect()
    }
}

impl Instruction {
    pub fn calls_atomic(&self) -> bool {
        self.builtin().is_some_and(|builtin| builtin.class == Class::Atomic)
    }

    /// The known builtin that it calls.
    pub fn builtin(&self) -> Option<&'static Builtin> {
        match &self.op {
            Op::Builtin { callee, .. } => callee.builtin,
            _ => None,
        }
    }
}

impl Operand {
    pub fn integer(&self) -> Option<i64> {
        match self.value {
            Value::Integer(lanes) => Some(lanes[0]),
            _ => None,
        }
    }
}

impl Module {
    /// `kernel` and the functions that it calls, directly or not, in the order of their first call.
    pub fn reached_from(&self, kernel: usize) -> Vec<usize> {
        let mut reached = indexmap::IndexSet::from([kernel]);
        let mut next = 0;
        while let Some(&function) = reached.get_index(next) {
            reached.extend(self.functions[function].instructions.iter().filter_map(
                |instruction| match instruction.op {
                    Op::Call(callee) => Some(callee),
                    _ => None,
                },
            ));
            next += 1;
        }
        reached.into_iter().collect()
    }
}
