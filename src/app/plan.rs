//! `plan`: a device and a start for each step of a pipeline or a task graph.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::launch::resolve;
use super::opencl_only::check_runnable;
use super::plan_on_machine::{run_on_machine, stored_times};
use super::platforms::{find_platform, platform_files};
use super::predict::advise;
use super::{Call, Error, Project, find_shipped_platform};
use crate::analysis::Analysis;
use crate::frontend::{CompileError, Source, rebase_options};
use crate::hardware::{Device, Platform, Product};
use crate::launch::Launch;
use crate::machine::measurements::Measurements;
use crate::machine::recording::starts_as_recording;
use crate::machine::{DeviceChoice, Machine};
use crate::plan::pipeline::{
    AnalysedPipeline, Devices, Pipeline, PipelineDevice, PipelineStep, PlanInput, StepKernel, plan_graph,
};
use crate::plan::{Comparison, PlanError};
use crate::rewrite::RewriteError;
use crate::system::files::{FileError, decode, read_data_file};

/// Where a pipeline's files and its platform come from.
pub enum PipelineFiles<'a> {
    /// They are read from the pipeline's folder, under its project. The user may have asked for another platform.
    InFolder { folder: &'a Path, platform: Option<&'a str> },
    /// Nothing is read, as a service requires.
    None { default_platform: &'a Platform },
}

/// What a pipeline is planned for.
pub enum Hardware {
    /// The devices that the pipeline lists, or else the platform's.
    AsListed,
    /// This many single cores of the platform's CPU.
    Cores(usize),
    /// This machine's devices, on which the steps are timed and the plan is then run.
    ThisMachine(DeviceChoice),
}

pub struct Planned {
    pub comparison: Comparison,
    /// Whether the times are in seconds, as a pipeline's are. A task graph has a unit of its own.
    pub is_in_seconds: bool,
    /// There is none for a task graph, and after a real run.
    pub platform: Option<Platform>,
    pub assumptions: Vec<String>,
    /// The files that the pipeline led to.
    pub inputs: Vec<PathBuf>,
}

/// Compiles each of a pipeline's programs once, and advises on each step.
struct StepReader<'a> {
    call: &'a Call,
    pipeline: &'a Pipeline,
    folder: Option<&'a Path>,
    /// The project of the pipeline's folder.
    project: Project,
    /// By a step's file, the project that is nearest to it.
    nearest_projects: BTreeMap<&'a str, Project>,
    platform: &'a Platform,
    /// The platform's devices, and any others that the pipeline lists.
    devices: Vec<&'a Device>,
    programs: BTreeMap<ProgramKey<'a>, (Arc<Source>, Arc<Analysis>)>,
    /// Whether the steps are to be run on this machine.
    is_for_running: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ProgramKey<'a> {
    file: &'a str,
    step_options: &'a str,
    /// C++ is compiled for each kernel, since the name may choose an overload or instantiate a template.
    kernel: Option<&'a str>,
}

/// Reads a pipeline or a task graph from a file, or from standard input for `-`.
pub fn read_plan_input(path: &Path) -> Result<PlanInput, Error> {
    let bytes = read_data_file(path)?;
    let text = decode(&bytes);
    if starts_as_recording(&text) {
        return Err(FileError::new(path, "a recording is planned from a file, and not from a pipe").into());
    }
    PlanInput::parse(&text).map_err(|problem| Error::BadQuestion(problem).within(path.display()))
}

pub fn plan(call: &Call, input: &PlanInput, files: PipelineFiles, hardware: Hardware) -> Result<Planned, Error> {
    call.join_queue()?;
    let graph = match input {
        PlanInput::Pipeline(pipeline) => return plan_pipeline(call, pipeline, files, hardware),
        PlanInput::Graph(graph) => graph,
    };
    let has_platform = matches!(files, PipelineFiles::InFolder { platform: Some(_), .. });
    if has_platform || !matches!(hardware, Hardware::AsListed) {
        return Err(Error::BadQuestion(
            "--run, --cores and --platform need a pipeline, and this is a task graph".into(),
        ));
    }
    let comparison = plan_graph(graph, &call.deadline)?;
    Ok(Planned { comparison, is_in_seconds: false, platform: None, assumptions: Vec::new(), inputs: Vec::new() })
}

fn plan_pipeline(call: &Call, pipeline: &Pipeline, files: PipelineFiles, hardware: Hardware) -> Result<Planned, Error> {
    pipeline.check()?;
    let measurement_files = files.measurement_files(pipeline)?;
    let project = files.folder().map(Project::find).transpose()?.unwrap_or_default();
    let platform = files.platform(pipeline, &project)?;
    let mut inputs = files.settings_files(pipeline, &project);
    inputs.extend_from_slice(&measurement_files);

    let products = pipeline.devices.iter().filter_map(|listed| listed.product().ok()?);
    let shipped: Vec<Device> = products.map(Product::device).collect();
    let mut reader = StepReader {
        call,
        pipeline,
        folder: files.folder(),
        project,
        nearest_projects: BTreeMap::new(),
        platform: &platform,
        devices: [platform.target(), &platform.cpu].into_iter().chain(&shipped).collect(),
        programs: BTreeMap::new(),
        is_for_running: matches!(hardware, Hardware::ThisMachine(_)),
    };
    let analysed = AnalysedPipeline::new(pipeline, &platform, reader.kernels()?)?;
    inputs.extend(reader.files_read());
    let mut assumptions = analysed.assumptions();

    if let Hardware::ThisMachine(choice) = &hardware {
        let comparison = run_on_machine(call, &analysed, Machine::open(choice)?)?;
        return Ok(Planned { comparison, is_in_seconds: true, platform: None, assumptions, inputs });
    }
    let devices = hardware.devices(pipeline, &platform)?;
    let measured = stored_times(call, &analysed, &devices, &Measurements::read(&measurement_files)?)?;
    if !measurement_files.is_empty() {
        let possible = analysed.steps.len() * devices.0.len();
        assumptions.insert(
            0,
            format!("the measurements hold {} of the {possible} times of a step on a device", measured.len()),
        );
    }
    let comparison = analysed.plan(&devices, &measured, &call.deadline)?;
    Ok(Planned { comparison, is_in_seconds: true, platform: Some(platform), assumptions, inputs })
}

impl Hardware {
    /// The devices to plan for, where they are not this machine's.
    pub(super) fn devices(&self, pipeline: &Pipeline, platform: &Platform) -> Result<Devices, Error> {
        let &Hardware::Cores(count) = self else {
            return Ok(Devices::new(&pipeline.devices, &pipeline.steps, platform)?);
        };
        let cores = PipelineDevice { name: "cpu".into(), count: Some(count), cores: Some(1), ..Default::default() };
        Ok(Devices::new(&[cores], &pipeline.steps, platform)?)
    }
}

impl<'a> PipelineFiles<'a> {
    fn folder(&self) -> Option<&'a Path> {
        match self {
            PipelineFiles::InFolder { folder, .. } => Some(folder),
            PipelineFiles::None { .. } => None,
        }
    }

    fn platform(&self, pipeline: &Pipeline, project: &Project) -> Result<Platform, Error> {
        match (self, &pipeline.platform) {
            (PipelineFiles::InFolder { folder, platform: None }, Some(name)) => find_platform(name, folder),
            (PipelineFiles::InFolder { platform: asked, .. }, _) => project.platform(*asked),
            (PipelineFiles::None { default_platform }, Some(name)) => find_shipped_platform(name, default_platform),
            (PipelineFiles::None { default_platform }, None) => Ok(Platform::clone(default_platform)),
        }
    }

    fn measurement_files(&self, pipeline: &Pipeline) -> Result<Vec<PathBuf>, Error> {
        match self.folder() {
            Some(folder) => Ok(pipeline.measurements.iter().map(|file| folder.join(file)).collect()),
            None if pipeline.measurements.is_empty() => Ok(Vec::new()),
            None => Err(Error::BadQuestion("the service reads no `measurements`; give each step its `seconds`".into())),
        }
    }

    fn settings_files(&self, pipeline: &Pipeline, project: &Project) -> Vec<PathBuf> {
        let PipelineFiles::InFolder { folder, platform } = self else { return Vec::new() };
        let of_pipeline = pipeline.platform.iter().flat_map(|name| platform_files(name, folder));
        project.settings_files(folder, *platform).into_iter().chain(of_pipeline).collect()
    }
}

impl<'a> StepReader<'a> {
    /// Gives an entry for each step.
    fn kernels(&mut self) -> Result<Vec<Option<StepKernel>>, Error> {
        let mut kernels = Vec::new();
        for (step, step_name) in self.pipeline.steps.iter().zip(self.pipeline.step_names()) {
            let kernel = step.kernel.as_ref().map(|name| self.kernel(step, name)).transpose();
            kernels.push(kernel.map_err(|error| error.within(format_args!("step `{step_name}`")))?);
        }
        Ok(kernels)
    }

    fn kernel(&mut self, step: &'a PipelineStep, name: &str) -> Result<StepKernel, Error> {
        let (source, analysis) = self.program(step)?;
        let index = match analysis.kernels.iter().position(|kernel| kernel.name == name) {
            Some(index) => index,
            None if source.kernel.is_none() => {
                return Err(CompileError::UnknownKernel { name: name.into(), known: analysis.kernel_names() }.into());
            }
            None if analysis.kernels.len() == 1 => 0,
            None => return Err(RewriteError::SeveralKernels(analysis.kernel_names()).into()),
        };
        let kernel = &analysis.kernels[index];
        let project = self.project_of(self.file_of(step)?);
        let launch = resolve(kernel, &Launch::default(), Some(&step.launch_of(kernel)?), project)?;
        let advice = advise(self.call, kernel, launch, self.platform, project)?;
        Ok(StepKernel::new(self.pipeline, step, (source, analysis), index, (self.call.advisor.model.clone(), advice))?)
    }

    fn program(&mut self, step: &'a PipelineStep) -> Result<(Arc<Source>, Arc<Analysis>), Error> {
        let file = self.file_of(step)?;
        let of_file = ProgramKey { file, step_options: &step.options, kernel: None };
        let of_kernel = ProgramKey { kernel: step.kernel.as_deref(), ..of_file };
        if let Some(known) = self.programs.get(&of_file).or(self.programs.get(&of_kernel)) {
            return Ok(known.clone());
        }
        let source = self.source(file, format!("{} {}", self.pipeline.options, step.options))?;
        if self.is_for_running {
            check_runnable(file, source.language())?;
        }
        let key = if source.language().is_cpp() { of_kernel } else { of_file };
        let source = Source { kernel: key.kernel.map(String::from), ..source };
        let analysis = self.call.analyze_on(&source, &self.devices)?;
        self.call.check_settings(self.project_of(file), &analysis)?;
        self.programs.insert(key, (Arc::new(source), analysis));
        Ok(self.programs[&key].clone())
    }

    fn file_of(&self, step: &'a PipelineStep) -> Result<&'a str, PlanError> {
        step.file.as_deref().or(self.pipeline.file.as_deref()).ok_or_else(|| PlanError("it needs a `file`".into()))
    }

    /// A file under no project, and one that the pipeline holds, have the pipeline's.
    fn project_of(&self, file: &str) -> &Project {
        self.nearest_projects.get(file).filter(|project| project.has_file()).unwrap_or(&self.project)
    }

    fn source(&mut self, file: &'a str, options: String) -> Result<Source, Error> {
        if let Some(text) = self.pipeline.sources.get(file) {
            return Ok(Source {
                name: file.into(),
                options,
                headers: self.pipeline.sources.clone(),
                ..Source::new(text)
            });
        }
        let Some(folder) = self.folder else {
            return Err(Error::BadQuestion(format!("the service reads no files; send `{file}` in `sources`")));
        };
        let path = folder.join(file);
        let source = Source::open(&path).map_err(|error| FileError::new(&path, error))?;
        self.nearest_projects.insert(file, Project::find(&path)?);
        self.project_of(file).configure(Source { options: rebase_options(&options, folder)?, ..source })
    }

    fn files_read(&self) -> Vec<PathBuf> {
        let from_disk = self.programs.values().filter(|(source, _)| source.read_disk);
        from_disk
            .flat_map(|(source, analysis)| analysis.headers.iter().chain([&source.name]))
            .map(PathBuf::from)
            .chain(self.nearest_projects.values().map(Project::file))
            .collect()
    }
}
