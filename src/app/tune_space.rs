//! `tune --vary`: ranks a space, and times only its most promising candidates.

use std::path::Path;

use super::opencl_only::check_runnable;
use super::rank::{RankOrder, RankedCandidate, Ranking, rank};
use super::runnables::RunnableProgram;
use super::tune::platform_with;
use super::{Call, Error, Question, RunOrder};
use crate::machine::probe::Timing;
use crate::machine::{Machine, Measurer, Runnable};
use crate::system::progress::progress_bar;

/// The trials on one of this machine's devices.
pub struct SpaceTuning {
    pub device: String,
    pub ranking: Ranking,
    /// They are in the order of the ranking.
    pub trials: Vec<CandidateTrial>,
}

pub struct CandidateTrial {
    /// An index into the ranking's candidates.
    pub place: usize,
    /// Whether the others' outputs were compared with this one's.
    pub is_reference: bool,
    /// The time, or why there is none.
    pub timing: Result<Timing, String>,
}

struct Tuner<'a> {
    call: &'a Call,
    order: &'a RunOrder,
    measurer: Measurer<'a>,
}

/// `trials` is how many of the best ranked candidates to time on each device. The reference may come on top.
pub fn tune_space(
    call: &Call,
    path: &Path,
    order: &RunOrder,
    rank_order: &RankOrder,
    trials: usize,
) -> Result<Vec<SpaceTuning>, Error> {
    let question = order.reading.open(path)?;
    check_runnable(&question.source.name, question.source.language())?;
    if rank_order.space.launch.shared_bytes.is_some() {
        return Err(RunOrder::refuse_shared_bytes());
    }
    let machine = Machine::open(&order.devices)?;
    let coarsen = |source: &_, request: &_| call.advisor.coarsen(source, request);
    let mut tuner = Tuner { call, order, measurer: Measurer::new(machine, &coarsen) };

    let mut tunings = Vec::new();
    for (device, info) in tuner.measurer.machine.devices.clone().into_iter().enumerate() {
        let platform = platform_with(std::slice::from_ref(&info), &question.platform, order.reading.platform.is_some());
        let question = Question { platform, ..question.clone() };
        let progress = progress_bar("ranking", 0);
        let ranking = rank(call, &question, &RankOrder { device: Some(info.kind), ..rank_order.clone() }, &progress);
        progress.finish_and_clear();
        let ranking = ranking?;
        let trials = tuner.time_the_best(&question, &ranking, device, trials)?;
        tunings.push(SpaceTuning { device: info.name, ranking, trials });
    }
    Ok(tunings)
}

impl SpaceTuning {
    /// There is none where no trial ran.
    pub fn winner(&self) -> Option<&CandidateTrial> {
        let timed = self.trials.iter().filter_map(|trial| Some((trial, trial.timing.as_ref().ok()?.kernel)));
        timed.min_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(trial, _)| trial)
    }
}

impl Tuner<'_> {
    /// The candidate that was listed first is the reference, or else the first that runs.
    /// One that fails makes room for the next, until as many have failed as were wanted.
    fn time_the_best(
        &mut self,
        question: &Question,
        ranking: &Ranking,
        device: usize,
        wanted: usize,
    ) -> Result<Vec<CandidateTrial>, Error> {
        let progress = progress_bar("timing", wanted.min(ranking.candidates.len()));
        let mut reference = None;
        let mut try_out = |place: usize| -> Result<CandidateTrial, Error> {
            let runnable = self.runnable(question, &ranking.candidates[place], device)?;
            let timing = match &runnable {
                Ok(runnable) => self.measurer.time_beside(device, runnable, reference.as_ref())?,
                Err(problem) => Err(problem.clone()),
            };
            let is_reference = reference.is_none() && timing.is_ok();
            if is_reference {
                reference = runnable.ok();
            }
            Ok(CandidateTrial { place, is_reference, timing })
        };

        let mut first_listed = Some(try_out(ranking.first_listed)?);
        let mut trials: Vec<CandidateTrial> = Vec::new();
        let mut timed = 0;
        while timed < wanted && trials.len() - timed < wanted.max(2) && trials.len() < ranking.candidates.len() {
            let place = trials.len();
            let trial = first_listed.take_if(|trial| trial.place == place).map_or_else(|| try_out(place), Ok)?;
            timed += usize::from(trial.timing.is_ok());
            progress.set_position(timed as u64);
            trials.push(trial);
        }
        progress.finish_and_clear();
        trials.extend(first_listed);
        Ok(trials)
    }

    /// The inner error is the candidate's alone.
    fn runnable(
        &mut self,
        question: &Question,
        candidate: &RankedCandidate,
        device: usize,
    ) -> Result<Result<Runnable, String>, Error> {
        let source = candidate.source(&question.source);
        let program = match RunnableProgram::new(self.call, &source, &mut self.measurer.machine) {
            Err(Error::Compile(error)) => return Ok(Err(error.to_string())),
            program => program?,
        };
        self.order.check_is_used(&program.kernels().map(|(_, kernel)| &kernel.summary).collect::<Vec<_>>())?;
        let question = Question { launch: candidate.launch.clone(), ..question.clone() };
        let runnables = program.each_kernel(&question, &self.order.setup)?;
        let own = runnables.into_iter().find(|runnable| runnable.build.devices.contains(&device));
        Ok(own.ok_or_else(|| "it does not compile for this device".into()))
    }
}
