//! `graph`: the two graphs that the model reads.

use super::{Call, Error, Question};
use crate::analysis::Extraction;

/// The graphs are the same for every launch, but one that no kernel could take is still refused.
pub fn graph(call: &Call, question: &Question) -> Result<Extraction, Error> {
    let extraction = call.compile(|compiler| compiler.extract(&question.source))?;
    let kernels: Vec<_> = extraction.kernels.iter().map(|kernel| &kernel.summary).collect();
    question.launch.check_is_used(&kernels)?;
    Ok(extraction)
}
