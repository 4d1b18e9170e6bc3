//! `plan` for a recording: its ordered commands become the steps of a pipeline, joined by the buffers that they share.

use std::collections::HashMap;
use std::path::Path;

use super::predict::advise;
use super::recorded::{AnalysedRecording, KernelCode, with_usual_group};
use super::report::copy_seconds;
use super::{Call, Error, Hardware, Planned, Project};
use crate::advice::Advice;
use crate::hardware::{DeviceKind, Direction, Platform};
use crate::launch::Launch;
use crate::machine::recording::{Action, Memory, Movement, Process, RecordedCopy, RecordedLaunch};
use crate::plan::pipeline::{
    AnalysedPipeline, Devices, End, MeasuredTimes, Pipeline, PipelineBuffer, PipelineStep, StepArgument, StepKernel,
};
use crate::system::files::folder_of;

/// Turns commands into steps, one after another.
struct Converter<'a> {
    call: &'a Call,
    recorded: &'a AnalysedRecording,
    platform: &'a Platform,
    devices: &'a Devices,
    pipeline: Pipeline,
    kernels: Vec<Option<StepKernel>>,
    /// By command.
    advice: HashMap<usize, Advice>,
    /// By the recording's number for a buffer.
    buffers: HashMap<u32, Contents>,
    /// The last step whose result the host has fetched. What the host sends later may be made from it.
    last_fetched: Option<String>,
    /// How many steps have each name.
    names: HashMap<String, u32>,
    assumptions: Vec<String>,
}

/// What a buffer holds between two times that the host has a hand in it. Each is a buffer of its own in the pipeline.
#[derive(Default)]
struct Contents {
    /// In the pipeline, once a step has used it.
    name: Option<String>,
    /// The steps that whatever uses it waits for.
    after: Vec<String>,
    /// The one of those whose results the host may have made it from.
    reply_to: Option<String>,
    last_writer: Option<String>,
    is_fetched: bool,
}

pub fn plan_recording(call: &Call, path: &Path, platform: Option<&str>, hardware: Hardware) -> Result<Planned, Error> {
    if matches!(hardware, Hardware::ThisMachine(_)) {
        return Err(Error::BadQuestion("--run needs a pipeline, since a recording holds no data to run on".into()));
    }
    let project = Project::find(folder_of(path))?;
    let inputs = project.settings_files(folder_of(path), platform).into_iter().collect();
    let platform = project.platform(platform)?;
    let recorded = AnalysedRecording::read(call, path, &[platform.target(), &platform.cpu])?;
    let devices = hardware.devices(&Pipeline::default(), &platform)?;

    let mut converter = Converter {
        call,
        recorded: &recorded,
        platform: &platform,
        devices: &devices,
        pipeline: Pipeline::default(),
        kernels: Vec::new(),
        advice: HashMap::new(),
        buffers: HashMap::new(),
        last_fetched: None,
        names: HashMap::new(),
        assumptions: recorded.damage().into_iter().collect(),
    };
    let process = converter.choose_process();
    for &command in &process.order {
        match &recorded.recording.commands[command].action {
            Action::Launch(launch) => converter.launch(command, launch)?,
            Action::Copy(copy) => converter.copy(copy),
        }
    }

    let Converter { pipeline, kernels, assumptions, .. } = converter;
    if kernels.iter().all(Option::is_none) {
        return Err(Error::NoKernel(format!("the recording has no launch to plan: {}", assumptions.join("; "))));
    }
    let analysed = AnalysedPipeline::new(&pipeline, &platform, kernels)?;
    let comparison = analysed.plan(&devices, &MeasuredTimes::new(), &call.deadline)?;
    Ok(Planned { comparison, is_in_seconds: true, platform: Some(platform), assumptions, inputs })
}

impl<'a> Converter<'a> {
    /// Processes share no buffers, so the one with the most launches is planned.
    fn choose_process(&mut self) -> &'a Process {
        let recorded = self.recorded;
        let launches =
            |process: &&Process| process.order.iter().filter_map(|&command| recorded.kernel_of(command)).count();
        let processes = &recorded.recording.processes;
        let process = processes.iter().max_by_key(launches).expect("a launch belongs to a process");
        if processes.iter().filter(|process| launches(process) > 0).count() > 1 {
            self.assume(format!("only the process with the most launches is planned, which ran {}", process.program));
        }
        if !process.is_wholly_ordered() {
            self.assume(format!("only the first {} of {} commands are planned", process.order.len(), process.commands));
        }
        process
    }

    fn launch(&mut self, command: usize, launch: &RecordedLaunch) -> Result<(), Error> {
        let Some((code, advice)) = self.advice_for(command)? else { return Ok(()) };
        let summary = code.summary();
        let mut step = self.new_step(&launch.kernel);
        for (buffer, parameter) in summary.buffers.iter().enumerate() {
            let Some(parameter) = parameter else { continue };
            let footprint = advice.workload.counts.buffers[buffer];
            let name = match launch.memory_of(summary, buffer) {
                Some(memory) => {
                    // Programs often pass a buffer that is larger than their data.
                    let reach = if footprint.assumed { memory.bytes as f64 } else { footprint.bytes };
                    let bytes = memory.offset as f64 + reach.max(footprint.end).ceil();
                    self.use_buffer(&mut step, memory, parameter, bytes, footprint.written)
                }
                None => add_buffer(&mut self.pipeline, parameter),
            };
            step.args.insert(parameter.clone(), StepArgument::Text(name));
        }
        let KernelCode { source, analysis, index } = code.clone();
        self.kernels.push(Some(StepKernel::new(
            &self.pipeline,
            &step,
            (source, analysis),
            index,
            (self.call.advisor.model.clone(), advice),
        )?));
        self.pipeline.steps.push(step);
        Ok(())
    }

    /// There is none for a launch that cannot be analysed.
    fn advice_for(&mut self, command: usize) -> Result<Option<(&'a KernelCode, Advice)>, Error> {
        let recorded = self.recorded;
        let Some(kernel) = recorded.kernel_of(command).map(|kernel| &recorded.kernels[kernel]) else { return Ok(None) };
        if let (Ok(code), Some(advice)) = (&kernel.code, self.advice.get(&command)) {
            return Ok(Some((code, advice.clone())));
        }
        let (code, launch) = match (&kernel.code, kernel.launch(&recorded.recording, command)) {
            (Ok(code), Ok(launch)) => (code, launch),
            (_, outcome) => {
                self.assume(format!("`{}` is left out: {}", kernel.name, outcome.err().unwrap_or_default()));
                return Ok(None);
            }
        };
        let advice = self.advise(code, launch)?;
        for assumption in &advice.assumptions {
            self.assume(format!("{}: {assumption}", kernel.name));
        }
        self.advice.insert(command, advice.clone());
        Ok(Some((code, advice)))
    }

    /// A group that is too large for the GPU gives way, as in the report.
    fn advise(&mut self, code: &KernelCode, launch: Launch) -> Result<Advice, Error> {
        let advise = |launch| advise(self.call, code.kernel(), launch, self.platform, &Project::default());
        let advice = advise(launch)?;
        let has_gpu = self.devices.0.iter().any(|device| device.kind == DeviceKind::Gpu);
        let obstacle = advice.workload.ruled_out.gpu.filter(|_| has_gpu);
        let Some(usual) = obstacle.and_then(|obstacle| with_usual_group(&advice.asked, obstacle, code.summary()))
        else {
            return Ok(advice);
        };
        let advice = advise(usual)?;
        self.assume(format!("{}: a usual group, since the recorded one is too large for the GPU", code.kernel().name));
        Ok(advice)
    }

    /// The plan decides what goes between the host and a device, so only a copy within the device is a step.
    fn copy(&mut self, copy: &RecordedCopy) {
        let Some(memory) = copy.to.or(copy.from) else { return };
        if copy.creates_buffer() {
            self.buffers.remove(&memory.buffer);
        }
        match copy.movement() {
            Some(Movement::Across(Direction::ToDevice)) => {
                let earlier_writer = self.buffers.remove(&memory.buffer).and_then(|contents| contents.last_writer);
                let after = earlier_writer.into_iter().chain(self.last_fetched.clone()).collect();
                let reply_to = self.last_fetched.clone();
                self.buffers.insert(memory.buffer, Contents { after, reply_to, ..Contents::default() });
            }
            Some(Movement::Across(Direction::FromDevice)) => {
                let contents = self.buffers.entry(memory.buffer).or_default();
                if let (Some(name), Some(writer)) = (&contents.name, &contents.last_writer) {
                    self.pipeline.buffers[name].end = Some(End::Host);
                    self.last_fetched = Some(writer.clone());
                    contents.is_fetched = true;
                }
            }
            Some(Movement::WithinDevice) => self.copy_within_device(copy, memory),
            None => {}
        }
    }

    fn copy_within_device(&mut self, copy: &RecordedCopy, to: Memory) {
        let mut step = self.new_step(if copy.from.is_some() { "copy" } else { "fill" });
        if let Some(from) = copy.from {
            let name = self.use_buffer(&mut step, from, "buffer", from.end() as f64, false);
            step.reads.push(name);
        }
        let name = self.use_buffer(&mut step, to, "buffer", to.end() as f64, true);
        // A step's `writes` replace a buffer whole, unless it reads that buffer too.
        if self.pipeline.buffers[&name].bytes > Some(to.bytes as f64) {
            step.reads.push(name.clone());
        }
        step.writes.push(name);
        step.seconds =
            self.devices.0.iter().map(|device| (device.name.clone(), copy_seconds(copy, &device.profile))).collect();
        self.kernels.push(None);
        self.pipeline.steps.push(step);
    }

    fn new_step(&mut self, name: &str) -> PipelineStep {
        let uses = self.names.entry(name.into()).or_default();
        *uses += 1;
        PipelineStep { name: Some(format!("{name}#{uses}")), ..PipelineStep::default() }
    }

    /// Gives the pipeline's buffer, which is called after the `label` of its first use.
    fn use_buffer(&mut self, step: &mut PipelineStep, memory: Memory, label: &str, bytes: f64, writes: bool) -> String {
        let contents = self.buffers.entry(memory.buffer).or_default();
        // Only a buffer's last contents go to the host, so those that it has fetched must stay the last.
        if writes && contents.is_fetched {
            *contents = Contents { after: contents.last_writer.take().into_iter().collect(), ..Contents::default() };
        }
        let name = contents.name.get_or_insert_with(|| add_buffer(&mut self.pipeline, label)).clone();
        let buffer = &mut self.pipeline.buffers[&name];
        buffer.reply_to.clone_from(&contents.reply_to);
        let size = buffer.bytes.get_or_insert(0.0);
        *size = size.max(bytes);
        step.after.extend(contents.after.iter().cloned());
        if writes {
            contents.last_writer.clone_from(&step.name);
        }
        name
    }

    fn assume(&mut self, assumption: String) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }
}

fn add_buffer(pipeline: &mut Pipeline, label: &str) -> String {
    let name = format!("{label}#{}", pipeline.buffers.len() + 1);
    pipeline.buffers.insert(name.clone(), PipelineBuffer { end: Some(End::Anywhere), ..PipelineBuffer::default() });
    name
}
