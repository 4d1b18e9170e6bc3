//! `tune`: times each kernel of a file on each device, at the most promising factors.

use std::path::Path;

use super::opencl_only::check_runnable;
use super::predict::advise;
use super::runnables::RunnableProgram;
use super::{Call, Error, Question, RunOrder};
use crate::advice::Advice;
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
