//! The answer of `/kernels`.

use serde::Serialize;
use utoipa::ToSchema;

use super::failure::Diagnostic;
use super::prediction::Place;
use crate::analysis::Analysis;
use crate::frontend::Language;

#[derive(Debug, Serialize, ToSchema)]
pub struct KernelsResponse {
    pub kernels: Vec<ListedKernel>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ListedKernel {
    /// A request can give this as its `kernel`.
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    /// `cuda` or `hip`. It is absent for OpenCL.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub language: Option<Language>,
}

impl From<&Analysis> for KernelsResponse {
    fn from(analysis: &Analysis) -> Self {
        let kernels = analysis.kernels.iter().map(|kernel| ListedKernel {
            name: kernel.name.clone(),
            place: Place::new(&analysis.files, kernel.position),
            language: Some(kernel.summary.language).filter(|language| language.is_cpp()),
        });
        let diagnostics = analysis.diagnostics.iter().map(Diagnostic::from).collect();
        KernelsResponse { kernels: kernels.collect(), diagnostics }
    }
}
