//! A source that tests a device's macros is another program on each device.

use std::sync::Arc;

use super::{Analysis, KernelAnalysis};
use crate::frontend::{CompileError, DeviceMacros, Diagnostic, NamedMacros, Severity, Source};
use crate::hardware::{Device, Platform};
use crate::model::encoder::Embedding;
use crate::workload::Summary;

/// What a kernel's analysis holds for, and what the kernel is elsewhere. Most sources name no device macro.
#[derive(Clone, Debug, Default)]
pub struct PerDevice {
    /// The device that the analysis was made for.
    device: DeviceMacros,
    macros: NamedMacros,
    others: Vec<(DeviceMacros, Build)>,
    /// This is kept for a library's caller, who may name a platform only later.
    pub source: Option<Arc<Source>>,
}

/// A kernel as one device's compiler sees it.
#[derive(Clone, Debug)]
pub enum Build {
    /// The kernel's own analysis holds.
    Same,
    Different(Arc<Variant>),
    /// The source leaves the kernel out, or stops with `#error`.
    Excluded,
    /// It does not compile, perhaps only because kerncast lacks a vendor's feature.
    Failed(String),
    /// The source was not analysed for such a device.
    Unknown,
}

#[derive(Debug)]
pub struct Variant {
    pub summary: Summary,
    pub embedding: Embedding,
    /// For each file that the summary's positions refer to, its index in the analysis.
    pub files: Vec<u32>,
}

/// The outcome of analysing a source for one device.
pub struct DeviceAnalysis {
    pub device: DeviceMacros,
    pub outcome: Result<Arc<Analysis>, CompileError>,
}

impl PerDevice {
    pub(super) fn new(macros: &NamedMacros) -> PerDevice {
        PerDevice { macros: macros.clone(), ..PerDevice::default() }
    }
}

impl KernelAnalysis {
    pub(crate) fn build_on(&self, device: &Device) -> &Build {
        let PerDevice { macros, others, .. } = &self.per_device;
        if macros.values.is_empty() {
            return &Build::Same;
        }
        let device = device.macros();
        match others.iter().find(|(other, _)| *other == device) {
            Some((_, build)) => build,
            None if device.agrees_with(macros) => &Build::Same,
            None => &Build::Unknown,
        }
    }

    /// Whether this is the analysis that would be made for the platform.
    pub(crate) fn serves(&self, platform: &Platform) -> bool {
        let is_known = |device| !matches!(self.build_on(device), Build::Unknown);
        platform.devices().all(is_known) && !matches!(self.build_on(platform.target()), Build::Different(_))
    }

    /// The source that gives this kernel alone, as it was analysed.
    pub(crate) fn source_in(&self, source: &Source) -> Source {
        Source { device: self.per_device.device.clone(), ..source.for_kernel(&self.name) }
    }
}

impl Analysis {
    /// Keeps the source where another device might need it analysed again.
    pub(crate) fn keeping(mut self, source: &Source) -> Analysis {
        if !self.device_macros.values.is_empty() {
            let source = Arc::new(source.clone());
            for kernel in &mut self.kernels {
                kernel.per_device.source = Some(source.clone());
            }
        }
        self
    }

    /// Takes the kernels of the first device for which the source compiles, each with what it is on the others.
    pub(crate) fn join(analyses: &[DeviceAnalysis]) -> Result<Analysis, CompileError> {
        let first = analyses.iter().find(|analysis| analysis.outcome.is_ok()).unwrap_or(&analyses[0]);
        let mut joined = Analysis::clone(first.outcome.as_ref().map_err(Clone::clone)?);
        for kernel in &mut joined.kernels {
            kernel.per_device.device = first.device.clone();
        }
        for other in
            analyses.iter().filter(|other| !other.device.agrees_with(&joined.device_macros)).collect::<Vec<_>>()
        {
            match &other.outcome {
                Ok(analysis) => joined.add_variants(&other.device, analysis),
                Err(error) => joined.add_failure(&other.device, error),
            }
        }
        Ok(joined)
    }

    fn add_variants(&mut self, device: &DeviceMacros, other: &Analysis) {
        let files: Vec<u32> = other.files.iter().map(|name| index_or_add(&mut self.files, name)).collect();
        for header in &other.headers {
            index_or_add(&mut self.headers, header);
        }
        for kernel in &mut self.kernels {
            let build = match other.kernels.iter().find(|twin| twin.name == kernel.name) {
                Some(twin) => Build::Different(Arc::new(Variant {
                    summary: twin.summary.clone(),
                    embedding: twin.embedding.clone(),
                    files: files.clone(),
                })),
                None => Build::Excluded,
            };
            kernel.per_device.others.push((device.clone(), build));
        }
        for extra in other.kernels.iter().filter(|extra| self.kernels.iter().all(|kernel| kernel.name != extra.name)) {
            self.diagnostics.push(Diagnostic {
                file: other.files[extra.position.file as usize].clone(),
                line: extra.position.line,
                column: extra.position.column,
                severity: Severity::Warning,
                message: format!("`{0}` exists on only some of the devices; ask for it by name", extra.name),
                excerpt: None,
                is_from_clang: false,
            });
        }
    }

    fn add_failure(&mut self, device: &DeviceMacros, error: &CompileError) {
        let has_no_kernel = matches!(error, CompileError::NoKernel | CompileError::UnknownKernel { .. });
        let is_excluded = has_no_kernel || error.diagnostics().iter().any(is_error_directive);
        let build = if is_excluded { Build::Excluded } else { Build::Failed(error.to_string()) };
        for kernel in &mut self.kernels {
            kernel.per_device.others.push((device.clone(), build.clone()));
        }
    }
}

fn index_or_add(names: &mut Vec<String>, name: &str) -> u32 {
    if !names.iter().any(|known| known == name) {
        names.push(name.into());
    }
    names.iter().position(|known| known == name).unwrap_or_default() as u32
}

fn is_error_directive(diagnostic: &Diagnostic) -> bool {
    let directive = diagnostic.excerpt.as_deref().and_then(|line| line.trim_start().strip_prefix('#'));
    directive.is_some_and(|directive| directive.trim_start().starts_with("error"))
}
