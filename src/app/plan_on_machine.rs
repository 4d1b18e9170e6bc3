//! Real times for `plan`: those in measurement files, and a run of the whole pipeline on this machine.

use std::collections::HashMap;

use itertools::Itertools;

use super::builds::own_text;
use super::{Call, Error};
use crate::frontend::{OwnText, Source};
use crate::machine::Machine;
use crate::machine::calibration::{measure_link_roughly, reported_profile};
use crate::machine::measurements::{Measurements, Program};
use crate::machine::probe::{Argument, Run, Script, ScriptStep, ScriptTask, Setup, Turns, Variant};
use crate::plan::dataflow::Unrolled;
use crate::plan::pipeline::{AnalysedPipeline, AnalysedStep, Devices, MeasuredTimes, StepOnDevice, Target};
use crate::plan::{Comparison, PlanError, Schedule};

const REPEAT_SECONDS: f64 = 0.5;

/// The times that `stored` has for the very launches of the pipeline's steps.
pub fn stored_times(
    call: &Call,
    analysed: &AnalysedPipeline,
    devices: &Devices,
    stored: &Measurements,
) -> Result<MeasuredTimes, Error> {
    let unchanged_rows = stored.rows.iter().filter(|row| row.factor == 1);
    let rows_by_kernel = unchanged_rows.into_group_map_by(|row| row.case.kernel.as_str());
    let mut times = MeasuredTimes::new();
    let mut program_ids = HashMap::new();
    for (step, analysed_step) in analysed.steps.iter().enumerate() {
        let Some(kernel) = &analysed_step.kernel else { continue };
        // Only OpenCL is ever measured, so a row with the same name is another kernel's.
        if kernel.summary().language.is_cpp() {
            continue;
        }
        let Some(rows) = rows_by_kernel.get(kernel.name()) else { continue };
        let launch = kernel.advice.workload.launch.to_launch(kernel.summary());
        // A part of a device has another name, so the whole one's times do not stand for it.
        let rows_by_device =
            rows.iter().filter(|row| row.case.is_launched_as(&launch)).into_group_map_by(|row| row.device.as_str());
        for (device, target) in devices.0.iter().enumerate() {
            let profile = &target.profile;
            let Some(rows) = rows_by_device.get(profile.name.as_str()) else { continue };
            let source = Source { device: profile.macros(), ..Source::clone(&kernel.source) };
            if !program_ids.contains_key(&source) {
                let flattened = call.compile(|compiler| compiler.flatten(&source))?;
                program_ids.insert(source.clone(), Program::new("", flattened.text, flattened.options).id);
            }
            let of_program = rows.iter().filter(|row| row.case.source == program_ids[&source]);
            if let Some(timing) = of_program.filter_map(|row| row.timing()).next_back() {
                times.insert(StepOnDevice { step, device }, timing.launched);
            }
        }
    }
    Ok(times)
}

/// Times each step and each link, plans with those times, and then runs the plan and its alternatives.
pub fn run_on_machine(call: &Call, analysed: &AnalysedPipeline, mut machine: Machine) -> Result<Comparison, Error> {
    let steps: Vec<ScriptStep> = analysed.steps.iter().map(|step| script_step(call, analysed, step)).try_collect()?;
    let devices = measure_links(&mut machine)?;
    let times = measure_steps(&mut machine, analysed, &devices, &steps)?;
    let mut comparison = analysed.plan(&devices, &times, &call.deadline)?;

    let unrolled = analysed.dataflow(&devices, &times)?.unroll(analysed.pipeline.repeats())?;
    let script = script(&machine, steps, unrolled);
    let schedules = comparison.all_mut().map(|alternative| turns(&alternative.schedule)).collect();
    let measured = machine.probe.perform(script, schedules)?;
    for (alternative, seconds) in comparison.all_mut().zip(measured) {
        alternative.measured = Some(seconds);
    }
    Ok(comparison)
}

/// The devices are named `cpu1`, `gpu1` and so on.
fn measure_links(machine: &mut Machine) -> Result<Devices, Error> {
    let mut targets: Vec<Target> = Vec::new();
    for info in &machine.devices {
        let group = <&str>::from(info.kind).to_owned();
        let number = 1 + targets.iter().filter(|earlier| earlier.kind == info.kind).count();
        let link = measure_link_roughly(&mut machine.probe, info.index)?;
        targets.push(Target {
            name: format!("{group}{number}"),
            group,
            kind: info.kind,
            profile: reported_profile(info),
            // The run gives each device buffers of its own.
            shares_buffers: false,
            link: Some(link),
        });
    }
    Ok(Devices(targets))
}

fn measure_steps(
    machine: &mut Machine,
    analysed: &AnalysedPipeline,
    devices: &Devices,
    steps: &[ScriptStep],
) -> Result<MeasuredTimes, Error> {
    let mut times = MeasuredTimes::new();
    for (device, info) in machine.devices.iter().enumerate() {
        for (step, scripted) in steps.iter().enumerate() {
            if !analysed.can_run(step, &devices.0[device]) {
                continue;
            }
            let run = Run {
                device: info.index,
                variant: scripted.variant.clone(),
                reference: None,
                in_any_order: false,
                arguments: scripted.arguments.clone(),
                seed: 1,
                most_seconds: REPEAT_SECONDS,
            };
            let place = format!("step `{}` on {}", analysed.steps[step].name, info.name);
            let timing = machine.probe.run(&run).map_err(|error| Error::from(error).within(place))?;
            times.insert(StepOnDevice { step, device }, timing.launched);
        }
    }
    Ok(times)
}

fn script_step(call: &Call, analysed: &AnalysedPipeline, step: &AnalysedStep) -> Result<ScriptStep, Error> {
    let refuse = |problem: &str| PlanError(format!("step `{}` cannot be run: {problem}", step.name));
    let kernel = step.kernel.as_ref().ok_or_else(|| refuse("it is no kernel"))?;
    let mut setup = Setup::default();
    for binding in &kernel.bindings {
        setup.buffers.insert(binding.parameter.clone(), analysed.bytes[binding.in_pipeline] as u64);
        if let Some(rule) = &analysed.pipeline.buffers[binding.in_pipeline].fill {
            setup.fill.insert(binding.parameter.clone(), rule.clone());
        }
    }
    let workload = &kernel.advice.workload;
    let arguments =
        setup.arguments(kernel.summary(), &workload.launch, &workload.counts).map_err(|problem| refuse(&problem))?;
    let index_of_use = |argument: &Argument| {
        let Argument::Memory { name, .. } = argument else { return None };
        let binding = kernel.bindings.iter().find(|binding| binding.parameter == *name)?;
        step.uses.iter().position(|used| used.buffer == binding.in_pipeline)
    };
    let uses = arguments.iter().map(index_of_use).collect();

    let OwnText { text, options } = own_text(call, &kernel.source, &kernel.analysis)?;
    let launch = workload.launch.to_launch(kernel.summary());
    let variant =
        Variant { source: text, options, kernel: kernel.name().into(), global: launch.global, local: launch.local };
    Ok(ScriptStep { variant, uses, arguments })
}

fn script(machine: &Machine, steps: Vec<ScriptStep>, Unrolled { problem, versions }: Unrolled) -> Script {
    let mut tasks = Vec::new();
    for (task, versions) in problem.tasks.iter().zip(versions) {
        let after = task.needs.iter().filter_map(|need| need.task).collect();
        tasks.push(ScriptTask { step: tasks.len() % steps.len(), after, versions });
    }
    let results = problem.data.iter().positions(|data| data.destination.is_some()).collect();
    Script { devices: machine.devices.iter().map(|info| info.index).collect(), steps, tasks, results }
}

/// Each task with its device, in the order that they start.
fn turns(schedule: &Schedule) -> Turns {
    let by_start = schedule.slots.iter().enumerate().sorted_by(|(_, a), (_, b)| a.start.total_cmp(&b.start));
    by_start.map(|(task, slot)| (task, slot.device)).collect()
}
