//! Amounts of machine instructions, by the unit that runs them.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};
use strum::EnumCount;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumCount, strum::EnumIter)]
pub enum Unit {
    /// A multiply-add is one instruction, at any precision.
    Single,
    Double,
    Half,
    /// Integer additions, logic, shifts, comparisons and selections.
    Integer,
    Multiply,
    /// Reciprocals, roots and the hardware's approximations.
    Special,
    Conversion,
    /// Between a float and a double. A device without doubles reads them as floats, and so has none of these.
    Widening,
    Shuffle,
    Branch,
    /// Integer work and branches that are the same in all lanes, which some devices do once for the warp.
    Uniform,
    Barrier,
}

/// An amount for each [`Unit`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mix([f32; Unit::COUNT]);

impl Mix {
    pub fn of(amounts: &[(Unit, f32)]) -> Mix {
        let mut mix = Mix::default();
        for &(unit, amount) in amounts {
            mix[unit] += amount;
        }
        mix
    }

    pub fn add_scaled(&mut self, other: &Mix, times: f32) {
        for (sum, amount) in self.0.iter_mut().zip(&other.0) {
            *sum += amount * times;
        }
    }

    pub fn total(&self) -> f32 {
        self.0.iter().sum()
    }
}

impl Index<Unit> for Mix {
    type Output = f32;

    fn index(&self, unit: Unit) -> &f32 {
        &self.0[unit as usize]
    }
}

impl IndexMut<Unit> for Mix {
    fn index_mut(&mut self, unit: Unit) -> &mut f32 {
        &mut self.0[unit as usize]
    }
}
