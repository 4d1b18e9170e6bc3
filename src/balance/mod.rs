//! Chooses how to share out the trips of an irregular loop over a given matrix or graph.

mod choice;
mod matrix;
mod schedules;
mod search;
mod sizes;

pub(crate) use self::choice::{Choice, Evidence, Preferences};
pub use self::matrix::{Matrix, MatrixColumns};
pub use self::schedules::{Costed, EdgeCost, Model, utilisation};
pub use self::sizes::{SizeRule, Sizes};
