//! A recording with its programs analysed. The report, the plan and the measurements all start from this.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::launch::resolve;
use super::{Call, Error, Project};
use crate::analysis::{Analysis, KernelAnalysis};
use crate::frontend::Source;
use crate::hardware::{Device, Obstacle};
use crate::launch::Launch;
use crate::machine::recording::{Action, RecordedLaunch, Recording};
use crate::system::files::FileError;
use crate::system::threads::map_on_own_threads;
use crate::workload::{Decided, FullLaunch, Summary};

const NO_SOURCE: &str = "the program came from a binary or from SPIR-V, and has no source; if the binary is from a cache, \
    empty that cache or turn it off, and record again";
const NO_LAUNCH: &str = "it holds no launch. Either the program ran no OpenCL kernel, or its loader has no layers: \
    then record with --preload, or put a loader that has them first in LD_LIBRARY_PATH";

pub struct AnalysedRecording {
    pub path: PathBuf,
    pub recording: Recording,
    /// In the order of their first launches.
    pub kernels: Vec<RecordedKernel>,
    /// For each command that is a launch, its place among the kernels.
    kernel_of_command: HashMap<usize, usize>,
}

/// One name in one program.
pub struct RecordedKernel {
    pub name: String,
    /// Its different launches, as places among the recording's commands.
    pub commands: Vec<usize>,
    /// The error says why it cannot be analysed.
    pub code: Result<KernelCode, String>,
    /// The trips and shares over all its summarised launches. They stand in for a launch that was not summarised.
    usual: Decided,
}

#[derive(Clone)]
pub struct KernelCode {
    pub source: Arc<Source>,
    pub analysis: Arc<Analysis>,
    /// The kernel's place in the analysis.
    pub index: usize,
}

impl AnalysedRecording {
    /// Compiles each program that was launched, for these devices. One that fails does so alone.
    pub(super) fn read(call: &Call, path: &Path, devices: &[&Device]) -> Result<AnalysedRecording, Error> {
        let recording = Recording::read(path)?;
        let mut by_program = IndexMap::<Option<usize>, IndexMap<&str, Vec<usize>>>::new();
        for (index, _, launch) in recording.launches() {
            by_program.entry(launch.program).or_default().entry(&launch.kernel).or_default().push(index);
        }
        if by_program.is_empty() {
            let damaged = recording.damage.as_ref().map(|damage| format!("{damage}, and no launch comes before it"));
            return Err(FileError::new(path, damaged.unwrap_or(NO_LAUNCH.into())).into());
        }

        let programs = by_program.iter().zip(1..).collect_vec();
        let analysed = map_on_own_threads(&programs, |&((&program, launched), number)| {
            let name = format!("program-{number}.cl");
            let mut sources = program.map(|program| recording.programs[program].sources(&name)).unwrap_or_default();
            let has_offset =
                launched.values().flatten().any(|&command| recorded_launch(&recording, command).has_offset());
            for source in &mut sources {
                source.has_global_offset = has_offset;
            }
            let codes = find_kernels(call, sources, &launched.keys().copied().collect_vec(), devices);
            let kernel = |((name, commands), code): ((&&str, &Vec<usize>), _)| {
                RecordedKernel::new(&recording, name, commands.clone(), code)
            };
            launched.iter().zip(codes).map(kernel).collect_vec()
        });
        call.deadline.check()?;
        let kernels = analysed.into_iter().flatten().sorted_by_key(|kernel| kernel.commands[0]).collect_vec();
        let mut kernel_of_command = HashMap::new();
        for (place, kernel) in kernels.iter().enumerate() {
            kernel_of_command.extend(kernel.commands.iter().map(|&command| (command, place)));
        }
        Ok(AnalysedRecording { path: path.into(), recording, kernels, kernel_of_command })
    }

    /// The place among the kernels of a command that is a launch.
    pub fn kernel_of(&self, command: usize) -> Option<usize> {
        self.kernel_of_command.get(&command).copied()
    }

    /// What was read, where that is not the whole file.
    pub fn damage(&self) -> Option<String> {
        let damage = self.recording.damage.as_ref()?;
        Some(format!("{} is read up to where {damage}", self.path.display()))
    }
}

impl RecordedKernel {
    fn new(recording: &Recording, name: &str, commands: Vec<usize>, code: Result<KernelCode, String>) -> Self {
        let mut kernel = RecordedKernel { name: name.into(), commands, code, usual: Decided::default() };
        if let Ok(code) = &kernel.code {
            let launches = kernel.commands.iter().map(|&command| recorded_launch(recording, command));
            kernel.usual = mean_of(launches.flat_map(|launch| decisions(launch, code.kernel())).collect());
        }
        kernel
    }

    /// One of its commands as a resolved launch, with the trips and shares of its data if those were recorded.
    pub(super) fn launch(&self, recording: &Recording, command: usize) -> Result<Launch, String> {
        let kernel = self.code.as_ref()?.kernel();
        let recorded = recorded_launch(recording, command);
        let Decided { trips, shares } = mean_of(decisions(recorded, kernel));
        let usual = Launch { trips: self.usual.trips.clone(), shares: self.usual.shares.clone(), ..Launch::default() };
        let launch = Launch { trips, shares, ..recorded.to_launch(&kernel.summary) }.or(&usual);
        resolve(kernel, &launch, None, &Project::default()).map_err(|error| error.to_string())
    }

    pub fn launches(&self, recording: &Recording) -> u64 {
        self.commands.iter().map(|&command| recording.commands[command].count).fold(0, u64::saturating_add)
    }

    /// The time of all its launches on the device that ran them. One that was never timed is taken to be as the others.
    pub fn measured_seconds(&self, recording: &Recording) -> Option<f64> {
        let commands = self.commands.iter().map(|&command| &recording.commands[command]);
        let timed = commands.filter_map(|command| Some((command.measured_seconds()?, command.count as f64)));
        weighted_mean(timed).map(|mean| mean * self.launches(recording) as f64)
    }
}

impl KernelCode {
    pub fn kernel(&self) -> &KernelAnalysis {
        &self.analysis.kernels[self.index]
    }

    pub fn summary(&self) -> &Summary {
        &self.kernel().summary
    }
}

/// Programs ask the device how large a group and its local memory may be, and a CPU's driver allows more than any GPU.
/// This is the launch with both left to the driver, where that may get past the obstacle.
pub(super) fn with_usual_group(launch: &Launch, obstacle: Obstacle, summary: &Summary) -> Option<Launch> {
    let is_too_large = match obstacle {
        Obstacle::GroupSize(_) | Obstacle::GroupSide(..) | Obstacle::UndeclaredGroupSize(_) => true,
        Obstacle::LocalMemory(_) => launch.shared_bytes.is_some(),
        _ => false,
    };
    let may_change = is_too_large && summary.required_group.is_none();
    may_change.then(|| Launch { local: Vec::new(), shared_bytes: None, ..launch.clone() })
}

/// `command` is one of a kernel's.
pub(super) fn recorded_launch(recording: &Recording, command: usize) -> &RecordedLaunch {
    match &recording.commands[command].action {
        Action::Launch(launch) => launch,
        Action::Copy(_) => unreachable!("a kernel's commands are launches"),
    }
}

/// Takes each kernel from the first source that compiles and has it.
fn find_kernels(
    call: &Call,
    sources: Vec<Source>,
    names: &[&str],
    devices: &[&Device],
) -> Vec<Result<KernelCode, String>> {
    let mut codes = vec![None; names.len()];
    let mut problem = sources.is_empty().then(|| NO_SOURCE.to_owned());
    for source in sources.into_iter().map(Arc::new) {
        if codes.iter().all(Option::is_some) {
            break;
        }
        match call.analyze_on(&source, devices) {
            Ok(analysis) => {
                for (code, name) in codes.iter_mut().zip(names).filter(|(code, _)| code.is_none()) {
                    let index = analysis.kernels.iter().position(|kernel| kernel.name == *name);
                    *code = index.map(|index| KernelCode { source: source.clone(), analysis: analysis.clone(), index });
                }
            }
            Err(error) => _ = problem.get_or_insert(error.to_string()),
        }
    }
    let problem = problem.unwrap_or_else(|| "the source has no such kernel for this device".into());
    codes.into_iter().map(|code| code.ok_or_else(|| problem.clone())).collect()
}

/// What each summarised run of a launch decides, with the number of launches that it stands for.
fn decisions(recorded: &RecordedLaunch, kernel: &KernelAnalysis) -> Vec<(Decided, f64)> {
    let summary = &kernel.summary;
    if recorded.samples.is_empty() {
        return Vec::new();
    }
    let Ok(launch) = resolve(kernel, &recorded.to_launch(summary), None, &Project::default()) else {
        return Vec::new();
    };
    let launch = FullLaunch::new(summary, &launch);
    // The buffers of one run come in the order of the arguments.
    let runs = recorded.samples.chunk_by(|earlier, later| earlier.argument < later.argument);
    runs.map(|run| {
        let contents = run.iter().map(|sample| (sample.argument, &sample.widths[..])).collect();
        (summary.decided_by(&contents, &launch), run[0].weight as f64)
    })
    .collect()
}

fn mean_of(decisions: Vec<(Decided, f64)>) -> Decided {
    let mean = |figures: fn(&Decided) -> &BTreeMap<u32, f64>| {
        let lines = decisions.iter().flat_map(|(decided, _)| figures(decided).keys()).unique();
        let of_line =
            |line| decisions.iter().filter_map(move |(run, weight)| Some((*figures(run).get(line)?, *weight)));
        lines.filter_map(|line| Some((*line, weighted_mean(of_line(line))?))).collect()
    };
    Decided { trips: mean(|decided| &decided.trips), shares: mean(|decided| &decided.shares) }
}

/// Of pairs of a value and its weight.
fn weighted_mean(pairs: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let mut sum = 0.0;
    let mut weights = 0.0;
    for (value, weight) in pairs {
        sum += value * weight;
        weights += weight;
    }
    (weights > 0.0).then(|| sum / weights)
}
