//! `graph`: the two graphs that the model reads.

use super::{Call, Error, Question};
use crate::analysis::{Analysis, Extraction};
use crate::frontend::Source;

/// The graphs are the same for every launch, but one that no kernel could take is still refused.
pub fn graph(call: &Call, question: &Question) -> Result<Extraction, Error> {
    let source = Source { device: question.platform.target().macros(), ..question.source.clone() };
    let mut extraction = call.compile(|compiler| compiler.extract(&source))?;
    let kernels: Vec<_> = extraction.kernels.iter().map(|kernel| &kernel.summary).collect();
    question.launch.check_is_used(&kernels)?;
    if question.project.has_file() {
        let analysis = Analysis::new(extraction.clone(), call.advisor.model());
        extraction.diagnostics.extend(question.project.check_names(&analysis)?);
    }
    call.warn(&extraction.diagnostics);
    Ok(extraction)
}
