//! `accuracy`: the time model against measured times.

use std::path::Path;

use super::Error;
use crate::train::accuracy::{self, FittedTable, Foresight, Scores, Selection, Use};

pub struct Accuracy {
    pub scores: Vec<Scores>,
    pub foresight: Vec<Foresight>,
    /// There are none unless the constants were fitted anew. The scores are then those with the new constants.
    pub fitted: Vec<FittedTable>,
}

/// `data` is the folder of the public data.
pub fn accuracy(data: &Path, selection: &Selection) -> Result<Accuracy, Error> {
    let mut sets = accuracy::read(data, selection)?;
    let fitted = if selection.is_for_fitting { accuracy::fit(&mut sets) } else { Vec::new() };
    let scores = sets.iter().filter(|set| matches!(set.usage, Use::Scored | Use::Both)).map(Scores::new).collect();
    Ok(Accuracy { scores, foresight: Foresight::by_outcome(&sets), fitted })
}
