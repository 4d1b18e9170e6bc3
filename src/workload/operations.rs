//! The kinds of work that are counted.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};
use strum::EnumCount;

/// Arithmetic counts once for each vector lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumCount, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Operation {
    /// Integer arithmetic, comparisons, selections and conversions.
    Integer,
    IntegerDivision,
    /// Flops by precision: a division is one, and a fused multiply-add two.
    Half,
    Single,
    Double,
    /// The fused multiply-adds among the flops.
    Fused,
    /// The divisions among the flops.
    Division,
    DoubleDivision,
    /// Math builtins that take an instruction or two, such as `fabs` and `floor`.
    SimpleMath,
    /// Those that hardware approximates directly: `native_*`, `half_*`, `sqrt` and `rsqrt`.
    NativeMath,
    /// The others, such as `exp` and `pow`.
    Math,
    DoubleMath,
    /// The instructions of the math calls where a library computes them, as it does the native ones on a CPU.
    LibraryInstructions,
    /// The same if a call on a vector took as long as one on a single value.
    LibrarySteps,
    /// Those among the library's instructions that belong to functions which are short enough to be inlined.
    InlinedInstructions,
    /// Those that belong to powers.
    PowerInstructions,
    /// Conversions of a float to an integer that round otherwise than toward zero. They are among the integer work.
    Rounding,
    Branch,
    Barrier,
    Atomic,
    ImageAccess,
    /// Instructions of any kind, whatever their vector width.
    Instruction,
    /// Those among them that give a vector.
    VectorInstruction,
    /// Images count as global memory, at 16 bytes a pixel.
    GlobalReadBytes,
    GlobalWriteBytes,
    ConstantReadBytes,
    LocalReadBytes,
    LocalWriteBytes,
    PrivateBytes,
}

/// An amount of each [`Operation`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally([f64; Operation::COUNT]);

impl Tally {
    pub fn add_scaled(&mut self, other: &Tally, times: f64) {
        for (sum, amount) in self.0.iter_mut().zip(&other.0) {
            *sum += amount * times;
        }
    }

    pub fn sum(&self, operations: &[Operation]) -> f64 {
        operations.iter().map(|&operation| self[operation]).sum()
    }

    pub fn flops(&self) -> f64 {
        self.sum(&[Operation::Half, Operation::Single, Operation::Double])
    }

    pub fn math_calls(&self) -> f64 {
        self.sum(&[Operation::SimpleMath, Operation::NativeMath, Operation::Math, Operation::DoubleMath])
    }

    pub fn global_bytes(&self) -> f64 {
        self.sum(&[Operation::GlobalReadBytes, Operation::GlobalWriteBytes])
    }

    pub fn local_bytes(&self) -> f64 {
        self.sum(&[Operation::LocalReadBytes, Operation::LocalWriteBytes])
    }
}

impl Index<Operation> for Tally {
    type Output = f64;

    fn index(&self, operation: Operation) -> &f64 {
        &self.0[operation as usize]
    }
}

impl IndexMut<Operation> for Tally {
    fn index_mut(&mut self, operation: Operation) -> &mut f64 {
        &mut self.0[operation as usize]
    }
}
