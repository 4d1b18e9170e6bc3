//! What is known of a source before any launch: its graphs, its work summaries and its kernel vectors.

mod clues;
mod extract;
mod launch_comments;
mod per_device;
mod precisions;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::clues::{Clues, DoubleLiteral, Edit, FindingCode, is_allowance};
pub use self::extract::{ExtractedKernel, Extraction, STACK_BYTES, extract, hot_block, on_deep_stack};
use self::per_device::PerDevice;
pub use self::per_device::{Build, DeviceAnalysis, Variant};
use crate::frontend::{Diagnostic, NamedMacros, Position};
use crate::launch::Launch;
use crate::model::Model;
use crate::model::encoder::Embedding;
use crate::rewrite::coarsen::Coarsenable;
use crate::rewrite::{Refusal, RewriteError, RewriteKind};
use crate::workload::Summary;

/// What is known of a source before any launch. It belongs to the model that made it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Analysis {
    /// The names that each [`Position::file`] refers to.
    pub files: Vec<String>,
    /// Every header that was read.
    pub headers: Vec<String>,
    /// The compiler's warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// The device macros that the source names. Where there is none, the analysis holds for every device.
    pub device_macros: NamedMacros,
    pub kernels: Vec<KernelAnalysis>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelAnalysis {
    pub name: String,
    pub position: Position,
    /// The positions of its first token and its last.
    pub span: [Position; 2],
    /// What its launch comments say.
    pub noted: Option<Launch>,
    pub summary: Summary,
    /// Whether it can be coarsened along the first dimension, and along the second.
    pub coarsenable: [Option<Coarsenable>; 2],
    pub(crate) clues: Clues,
    /// What the network makes of its two graphs.
    pub embedding: Embedding,
    #[serde(skip)]
    pub(crate) per_device: PerDevice,
}

impl Analysis {
    /// Runs the network over each kernel's graphs.
    pub(crate) fn new(extraction: Extraction, model: &Model) -> Analysis {
        let Extraction { files, headers, diagnostics, device_macros, kernels } = extraction;
        let kernels =
            kernels.into_par_iter().map(|kernel| KernelAnalysis::new(kernel, &device_macros, model)).collect();
        Analysis { files, headers, diagnostics, device_macros, kernels }
    }

    pub(crate) fn summaries(&self) -> Vec<&Summary> {
        self.kernels.iter().map(|kernel| &kernel.summary).collect()
    }

    pub(crate) fn kernel_names(&self) -> Vec<String> {
        self.kernels.iter().map(|kernel| kernel.name.clone()).collect()
    }

    /// The kernel to rewrite, where there must be no choice.
    pub(crate) fn only_kernel(&self) -> Result<&KernelAnalysis, RewriteError> {
        match &self.kernels[..] {
            [kernel] => Ok(kernel),
            _ => Err(RewriteError::SeveralKernels(self.kernel_names())),
        }
    }

    /// The one kernel that has an irregular loop.
    pub fn irregular_kernel(&self) -> Result<&KernelAnalysis, RewriteError> {
        let irregular: Vec<_> =
            self.kernels.iter().filter(|kernel| kernel.summary.irregular_loop().is_some()).collect();
        match irregular[..] {
            [kernel] => Ok(kernel),
            [] => {
                let position = self.kernels.first().map(|kernel| kernel.position).unwrap_or_default();
                let reason = "no loop has a length that each work-item reads from memory".into();
                Err(RewriteError::refused(RewriteKind::Balance, &self.files, Refusal { position, reason }))
            }
            _ => Err(RewriteError::SeveralKernels(irregular.iter().map(|kernel| kernel.name.clone()).collect())),
        }
    }
}

impl KernelAnalysis {
    fn new(kernel: ExtractedKernel, macros: &NamedMacros, model: &Model) -> KernelAnalysis {
        let embedding = model.embed(kernel.graphs());
        let ExtractedKernel { name, position, span, noted, summary, coarsenable, clues, .. } = kernel;
        KernelAnalysis {
            name,
            position,
            span,
            noted,
            summary,
            coarsenable,
            clues,
            embedding,
            per_device: PerDevice::new(macros),
        }
    }
}
