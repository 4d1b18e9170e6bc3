//! From files, manifests and the corpus to kernels that are ready to run on this machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::builds::{AnalysedBuild, builds};
use super::launch::resolve;
use super::opencl_only::check_runnable;
use super::question::kernel_files;
use super::{Call, Error, Project, Question, Reading};
use crate::analysis::KernelAnalysis;
use crate::frontend::Source;
use crate::launch::Launch;
use crate::machine::probe::Setup;
use crate::machine::{Build, DeviceChoice, Machine, Runnable};
use crate::system::files::FileError;
use crate::train::dataset::corpus::{CorpusKernel, families, read_manifest};
use crate::workload::Summary;

/// How to read kernels, what their buffers hold, and where to run them.
pub struct RunOrder {
    pub reading: Reading,
    /// Each kernel takes the buffers that it has.
    pub setup: Setup,
    pub devices: DeviceChoice,
}

/// A source as the machine's devices compile it. There is at least one build.
pub(super) struct RunnableProgram(Vec<AnalysedBuild>);

/// The kernels of several files. A bad file is left out.
#[derive(Default)]
pub(super) struct Gathered {
    pub runnables: Vec<Runnable>,
    /// Every header that was read.
    pub headers: Vec<PathBuf>,
    pub bad_files: Vec<(PathBuf, Error)>,
}

impl RunOrder {
    /// A file with a manifest beside it has the manifest's launches, unless the flags give a global size or a grid.
    pub(super) fn gather(&self, call: &Call, paths: &[PathBuf], machine: &mut Machine) -> Result<Gathered, Error> {
        let mut gathered = Gathered::default();
        for file in kernel_files(paths).into_iter().filter(|file| !file.is_cpp_in_folder()) {
            match self.runnables_of(call, &file.path, machine, &mut gathered.headers) {
                Ok(runnables) => gathered.runnables.extend(runnables),
                Err(error) if file.may_be_skipped_for(&error) => {}
                Err(error) => gathered.bad_files.push((file.path, error)),
            }
        }
        if !gathered.runnables.is_empty() {
            self.check_is_used(
                &gathered.runnables.iter().map(|runnable| &runnable.kernel.summary).collect::<Vec<_>>(),
            )?;
        }
        Ok(gathered)
    }

    /// Refuses a CUDA or HIP file that is named, and folders that hold nothing else.
    pub(super) fn check_languages(&self, paths: &[PathBuf]) -> Result<(), Error> {
        let files = kernel_files(paths);
        let has_only_cpp = files.iter().all(|file| file.is_cpp_in_folder());
        for file in files.iter().filter(|file| has_only_cpp || !file.is_from_folder) {
            // A pipe can be read only once, and a file that cannot be read is reported in its turn.
            if file.path.is_file()
                && let Ok(Question { source, .. }) = self.reading.open(&file.path)
            {
                check_runnable(&source.name, source.language())?;
            }
        }
        Ok(())
    }

    /// Checks that every argument and buffer that the user named belongs to one of the kernels.
    pub(super) fn check_is_used(&self, kernels: &[&Summary]) -> Result<(), Error> {
        self.reading.launch.check_is_used(kernels)?;
        if self.reading.launch.shared_bytes.is_some() {
            return Err(RunOrder::refuse_shared_bytes());
        }
        let mut names = self.setup.buffers.keys().chain(self.setup.fill.keys());
        match names.find(|name| !kernels.iter().any(|kernel| kernel.has_buffer(name))) {
            Some(unknown) => Err(Error::BadQuestion(format!("no kernel has a buffer `{unknown}`"))),
            None => Ok(()),
        }
    }

    pub(super) fn refuse_shared_bytes() -> Error {
        Error::BadQuestion("a run takes no --shared-bytes; give each `__local` argument its size with --buffer".into())
    }

    fn runnables_of(
        &self,
        call: &Call,
        path: &Path,
        machine: &mut Machine,
        headers: &mut Vec<PathBuf>,
    ) -> Result<Vec<Runnable>, Error> {
        let question = self.reading.open(path)?;
        let program = RunnableProgram::new(call, &question.source, machine)?;
        headers.extend(program.0.iter().flat_map(|built| &built.analysis.headers).map(PathBuf::from));
        program.check_settings(call, &question.project)?;
        let manifest_path = path.with_extension("toml");
        let has_manifest = manifest_path.is_file() && !manifest_path.ends_with(super::FILE_NAME);
        if !has_manifest || question.launch.has_extent() {
            return program.each_kernel(&question, &self.setup);
        }
        let mut manifest = read_manifest(&manifest_path)?;
        manifest.retain(|listed| self.reading.kernel.as_ref().is_none_or(|wanted| *wanted == listed.name));
        let known = program.kernels().map(|(_, kernel)| kernel.name.clone()).unique().collect_vec();
        if let Some(unknown) = manifest.iter().find(|listed| !known.contains(&listed.name)) {
            let problem = format!("there is no kernel `{}`; the kernels are {}", unknown.name, known.join(", "));
            return Err(FileError::new(&manifest_path, problem).into());
        }
        program.as_listed(&manifest, &question.launch, &self.setup, &question.project)
    }
}

/// Every launch of every kernel of the project's corpus.
pub(super) fn corpus(call: &Call, machine: &mut Machine) -> Result<Vec<Runnable>, Error> {
    let mut runnables = Vec::new();
    for family in families() {
        let program = RunnableProgram::new(call, &family.source, machine)?;
        runnables.extend(program.as_listed(
            &family.kernels,
            &Launch::default(),
            &Setup::default(),
            &Project::default(),
        )?);
    }
    Ok(runnables)
}

impl RunnableProgram {
    pub fn new(call: &Call, source: &Source, machine: &mut Machine) -> Result<RunnableProgram, Error> {
        check_runnable(&source.name, source.language())?;
        builds(call, source, machine).map(RunnableProgram)
    }

    /// A kernel comes once for each build that has it.
    pub fn kernels(&self) -> impl Iterator<Item = (&Arc<Build>, &KernelAnalysis)> {
        self.0.iter().flat_map(|built| built.analysis.kernels.iter().map(|kernel| (&built.build, kernel)))
    }

    pub fn check_settings(&self, call: &Call, project: &Project) -> Result<(), Error> {
        call.check_settings(project, &self.0[0].analysis)
    }

    /// Each kernel once, with the launch that the question and its project give.
    pub fn each_kernel(&self, question: &Question, setup: &Setup) -> Result<Vec<Runnable>, Error> {
        let mut runnables = Vec::new();
        for (build, kernel) in self.kernels() {
            let launch = resolve(kernel, &question.launch, None, &question.project)?;
            runnables.push(Runnable::new(build, kernel, launch, setup_for(kernel, Setup::default(), setup)));
        }
        Ok(runnables)
    }

    /// Each launch that a manifest lists. The middle one of a kernel is timed at every factor.
    fn as_listed(
        &self,
        manifest: &[CorpusKernel],
        asked: &Launch,
        setup: &Setup,
        project: &Project,
    ) -> Result<Vec<Runnable>, Error> {
        let mut runnables = Vec::new();
        for (build, kernel) in self.kernels() {
            for listed in manifest.iter().filter(|listed| listed.name == kernel.name) {
                for (index, entry) in listed.launches.iter().enumerate() {
                    let launch = resolve(kernel, asked, Some(&entry.launch()), project)?;
                    let listed_setup = Setup { buffers: entry.buffers.clone(), fill: listed.fill.clone() };
                    let mut runnable = Runnable::new(build, kernel, launch, setup_for(kernel, listed_setup, setup));
                    runnable.at_every_factor = index == listed.launches.len() / 2;
                    runnables.push(runnable);
                }
            }
        }
        Ok(runnables)
    }
}

/// What the user asked for the kernel's buffers takes the place of what a manifest lists.
fn setup_for(kernel: &KernelAnalysis, mut listed: Setup, asked: &Setup) -> Setup {
    let has_buffer = |name: &String| kernel.summary.has_buffer(name);
    listed.buffers.extend(asked.buffers.clone().into_iter().filter(|(name, _)| has_buffer(name)));
    listed.fill.extend(asked.fill.clone().into_iter().filter(|(name, _)| has_buffer(name)));
    listed
}
