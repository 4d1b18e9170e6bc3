//! `tune`: times each kernel of a file on each device, at the most promising factors.

use std::path::Path;
use std::sync::Arc;

use super::opencl_only::check_runnable;
use super::predict::advise;
use super::runnables::RunnableProgram;
use super::{Call, Error, Question, RunOrder};
use crate::advice::Advice;
use crate::hardware::{DeviceKind, Platform};
use crate::machine::calibration::reported_profile;
use crate::machine::probe::DeviceInfo;
use crate::machine::{Machine, Measurer, Runnable, TimedTrial};

/// The trials of one kernel, beside what was predicted for it.
pub struct Tuning {
    pub runnable: Runnable,
    pub platform: String,
    pub advice: Advice,
    pub trials: Vec<TimedTrial>,
}

/// `trials` is how many factors to time on each device, the kernel as it is included.
pub fn tune(call: &Call, path: &Path, order: &RunOrder, trials: usize) -> Result<Vec<Tuning>, Error> {
    let question = order.reading.open(path)?;
    check_runnable(&question.source.name, question.source.language())?;
    let mut machine = Machine::open(&order.devices)?;
    let platform = platform_with(&machine.devices, &question.platform, order.reading.platform.is_some());
    let question = Question { platform, ..question };
    let program = RunnableProgram::new(call, &question.source, &mut machine)?;
    order.check_is_used(&program.kernels().map(|(_, kernel)| &kernel.summary).collect::<Vec<_>>())?;
    program.check_settings(call, &question.project)?;
    let runnables = program.each_kernel(&question, &order.setup)?;

    let coarsen = |source: &_, request: &_| call.advisor.coarsen(source, request);
    let mut measurer = Measurer::new(machine, &coarsen);
    let mut tunings: Vec<Tuning> = Vec::new();
    for runnable in runnables {
        let runnable = measurer.machine.fit_group(&runnable)?.into_owned();
        let advice = predicted_for(call, &question, &runnable)?;
        let trials = measurer.tune(&runnable, &advice.coarsening.shortlist(trials))?;
        match tunings.iter_mut().find(|tuning| tuning.runnable.kernel.name == runnable.kernel.name) {
            Some(on_other_devices) => on_other_devices.trials.extend(trials),
            None => tunings.push(Tuning { runnable, platform: question.platform.name.clone(), advice, trials }),
        }
    }
    Ok(tunings)
}

/// The platform to predict for beside times from `devices`. Unless the user named `usual`, it must have those devices.
/// Otherwise they are taken as their drivers describe them.
pub(super) fn platform_with(devices: &[DeviceInfo], usual: &Arc<Platform>, is_named: bool) -> Arc<Platform> {
    let has = |info: &DeviceInfo| {
        usual.devices().any(|device| device.kind == info.kind && (is_named || device.name == info.name))
    };
    if devices.iter().any(has) {
        return usual.clone();
    }
    let first_of = |kind| devices.iter().find(|info| info.kind == kind).map(reported_profile);
    let cpu = first_of(DeviceKind::Cpu).unwrap_or_else(|| usual.cpu.clone());
    let gpu = first_of(DeviceKind::Gpu);
    Arc::new(Platform { name: "this machine".into(), cpu, gpu, collectives: None, chosen_as: None })
}

/// The advice on the question's platform, whose devices may have other macros than this machine's.
fn predicted_for(call: &Call, question: &Question, runnable: &Runnable) -> Result<Advice, Error> {
    let Question { source, platform, project, .. } = question;
    let mut kernel = &runnable.kernel;
    let on_platform;
    if !kernel.serves(platform) {
        on_platform = call.analyze(&source.for_kernel(&kernel.name), platform);
        kernel = on_platform.as_ref().map_or(kernel, |analysis| &analysis.kernels[0]);
    }
    advise(call, kernel, runnable.asked.narrowed_to(&kernel.summary), platform, project)
}
