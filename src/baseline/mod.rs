//! A committed record of each kernel's predicted time and findings, and what has changed since.

mod compare;
mod file;

pub use self::compare::{Cause, Change, Comparison, Pairing, Status};
pub use self::file::{Baseline, Entry, Predictor, RecordedFinding, hash};
