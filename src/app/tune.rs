//! `tune`: times each kernel of a file on each device, at the most promising factors.

use std::path::Path;

use super::predict::advise;
use super::runnables::RunnableProgram;
use super::{Call, Error, RunOrder};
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
    let program = RunnableProgram::new(call, &question.source)?;
    order.check_is_used(&program.analysis.summaries())?;
    question.project.check_names(&program.analysis)?;
    let runnables = program.each_kernel(&question, &order.setup)?;

    let coarsen = |source: &_, request: &_| call.advisor.coarsen(source, request);
    let mut measurer = Measurer::new(Machine::open(&order.devices)?, &coarsen);
    let mut tunings = Vec::new();
    for runnable in runnables {
        let advice = advise(call, &runnable.kernel, runnable.asked.clone(), &question.platform, &question.project)?;
        let trials = measurer.tune(&runnable, &advice.coarsening.shortlist(trials))?;
        tunings.push(Tuning { runnable, platform: question.platform.name.clone(), advice, trials });
    }
    Ok(tunings)
}
