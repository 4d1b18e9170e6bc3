//! Gives each candidate its predicted time, or the reason why it cannot run.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use indicatif::ProgressBar;
use rayon::prelude::*;

use super::macros::{Group, Macros, Names};
use super::{DroppedCandidate, RankedCandidate};
use crate::advice::Assessment;
use crate::analysis::{Analysis, KernelAnalysis};
use crate::app::launch::resolve;
use crate::app::{Call, Error, Question};
use crate::frontend::{CompileError, Language, Source, standard_option};
use crate::hardware::Device;
use crate::launch::Launch;
use crate::space::{Point, Points};
use crate::system::threads::map_on_own_threads;
use crate::workload::{LaunchError, Terms};

pub struct Judge<'a> {
    call: &'a Call,
    question: &'a Question,
    points: &'a Points,
    device: &'a Device,
    progress: &'a ProgressBar,
    pub macros: Macros<'a>,
    pub compilations: AtomicUsize,
    pub kernel_name: OnceLock<String>,
}

pub enum Verdict {
    Ranked(Box<RankedCandidate>),
    Dropped(DroppedCandidate),
}

/// What became of some candidates. An error ends the whole ranking.
pub type Verdicts = Vec<Result<(Point, Verdict), Error>>;

enum GroupOutcome {
    Judged(Verdicts),
    /// These names are macros or may be, so the group's candidates may not share a compilation after all.
    Split(Names),
}

impl<'a> Judge<'a> {
    pub fn new(
        call: &'a Call,
        question: &'a Question,
        points: &'a Points,
        device: &'a Device,
        progress: &'a ProgressBar,
    ) -> Judge<'a> {
        let macros = Macros::new(&question.source, points);
        let compilations = AtomicUsize::new(0);
        Judge { call, question, points, device, progress, macros, compilations, kernel_name: OnceLock::new() }
    }

    pub fn judge(&self, round: Vec<Point>) -> Verdicts {
        let mut verdicts = Vec::new();
        let mut groups = self.macros.group(round, &self.macros.names());
        while !groups.is_empty() {
            // After an error, the remaining groups are passed over.
            let failure = OnceLock::new();
            let outcomes = map_on_own_threads(&groups, |group| match failure.get() {
                Some(_) => None,
                None => self.judge_group(group).map_err(|error| failure.set(error)).ok(),
            });
            for (group, outcome) in std::mem::take(&mut groups).into_iter().zip(outcomes) {
                match outcome {
                    Some(GroupOutcome::Judged(judged)) => verdicts.extend(judged),
                    Some(GroupOutcome::Split(macros)) => groups.extend(self.macros.group(group.points, &macros)),
                    None => {}
                }
            }
            if let Some(error) = failure.into_inner() {
                verdicts.push(Err(error));
                break;
            }
        }
        verdicts
    }

    fn judge_group(&self, group: &Group) -> Result<GroupOutcome, Error> {
        let with_new_names = || Some(&self.macros.names() | &group.macros).filter(|all| *all != group.macros);
        if let Some(macros) = with_new_names() {
            return Ok(GroupOutcome::Split(macros));
        }
        let options = self.macros.options(&group.macros, &group.points[0]);
        let compiled = self.compile(&options)?;
        let possible = self.macros.possible_names();
        if compiled.is_err() && !possible.is_subset(&group.macros) {
            // A header may need one of the other names. If it compiles with all of them, that shows which.
            let with_all = self.compile(&self.macros.options(&possible, &group.points[0]))?;
            let needed = with_new_names().filter(|_| with_all.is_ok());
            return Ok(GroupOutcome::Split(needed.unwrap_or(possible)));
        }
        if let Some(macros) = with_new_names() {
            return Ok(GroupOutcome::Split(macros));
        }

        let kernel = match &compiled {
            Ok(analysis) => Ok(self.kernel_of(analysis)?),
            Err(error) => Err(error),
        };
        let judge_one = |point: &Point| {
            let verdict = match kernel {
                Ok(kernel) => self.judge_launch(kernel, point, &options)?,
                Err(error) => self.dropped(point, "build", error.clone().into()),
            };
            self.progress.inc(1);
            Ok((point.clone(), verdict))
        };
        let verdicts = match &group.points[..] {
            [point] => vec![judge_one(point)],
            points => points.par_iter().map(judge_one).collect(),
        };
        Ok(GroupOutcome::Judged(verdicts))
    }

    /// The inner error is one that other values could take away.
    fn compile(&self, options: &str) -> Result<Result<Arc<Analysis>, CompileError>, Error> {
        let source = with_options(&self.question.source, options);
        self.compilations.fetch_add(1, Ordering::Relaxed);
        // With the device's macros from the start, a source that tests them is compiled only once too.
        let mut outcome = self.call.analyze_once(&Source { device: self.device.macros(), ..source.clone() });
        if matches!(outcome, Err(Error::Compile(CompileError::Source(_)))) && source.may_name_device_macros() {
            outcome = self.call.analyze_on(&source, &[self.device]);
        }
        match outcome {
            Ok(analysis) => {
                self.macros.read_headers(&analysis.headers);
                self.macros.read_warnings(&analysis.diagnostics);
                Ok(Ok(analysis))
            }
            Err(Error::Compile(error @ (CompileError::Source(_) | CompileError::Limit(_)))) => Ok(Err(error)),
            Err(error) => Err(error),
        }
    }

    fn kernel_of<'b>(&self, analysis: &'b Analysis) -> Result<&'b KernelAnalysis, Error> {
        let kernel = analysis.only_kernel()?;
        if self.kernel_name.set(kernel.name.clone()).is_ok() {
            self.call.warn(&self.question.project.check_names(analysis)?);
        }
        Ok(kernel)
    }

    fn judge_launch(&self, kernel: &KernelAnalysis, point: &Point, options: &str) -> Result<Verdict, Error> {
        let deadline = &self.call.deadline;
        deadline.check()?;
        let launch = match self.launch(kernel, point) {
            Ok(launch) => launch,
            Err(error) => return Ok(self.dropped(point, "launch", error.into())),
        };
        let setting = self.call.setting(kernel, &self.question.platform);
        let workload = Assessment::new(&kernel.summary, &launch, setting.platform, deadline)?;
        let workload = workload.on_each_device(setting, deadline)?;
        if let Some(obstacle) = workload.ruled_out.on(self.device.kind) {
            let error = impossible(obstacle.reason(kernel.summary.language));
            return Ok(self.dropped(point, obstacle.into(), error.into()));
        }
        let time = setting.times(&workload).on(self.device.kind).expect("a device that is not ruled out has a time");
        let Launch { global, local, .. } = workload.launch.to_launch(&kernel.summary);
        let known_buffers = workload.counts.buffers.iter().filter(|buffer| !buffer.assumed);
        Ok(Verdict::Ranked(Box::new(RankedCandidate {
            values: self.points.values(point),
            options: options.into(),
            assumptions: workload.assumptions(&kernel.summary, &launch),
            is_size_assumed: !launch.has_extent(),
            reached_bytes: known_buffers.map(|buffer| buffer.bytes).sum(),
            launch: Launch { global, local, ..launch },
            time,
        })))
    }

    fn launch(&self, kernel: &KernelAnalysis, point: &Point) -> Result<Launch, LaunchError> {
        let Question { launch: shared, project, source, .. } = self.question;
        let mut asked = self.points.launch(point, shared).map_err(impossible)?;
        for (parameter, value) in kernel.summary.parameters.iter().zip(self.points.arguments(point)) {
            if let Some(value) = value.filter(|_| kernel.summary.has_argument(&parameter.name)) {
                asked.args.insert(parameter.name.clone(), value);
            }
        }
        // With other values of the macros, the loop or the branch at a line may not be there.
        let without_lines = Launch { trips: Default::default(), shares: Default::default(), ..asked.clone() };
        without_lines.check_is_used(&[&kernel.summary])?;
        let launch = resolve(kernel, &asked, None, project)?;

        let language = kernel.summary.language;
        let has_partial_group = launch.global.iter().zip(&launch.local).any(|(all, one)| !all.is_multiple_of(*one));
        if has_partial_group && language == Language::OpenCl && !allows_partial_groups(source) {
            let problem = Terms::of(language).partial_group;
            return Err(impossible(format!("{problem}; if the kernel has a guard, use `round_up(SIZE, GROUP)`")));
        }
        Ok(launch)
    }

    fn dropped(&self, point: &Point, cause: &'static str, error: Error) -> Verdict {
        Verdict::Dropped(DroppedCandidate { values: self.points.values(point), cause, error })
    }
}

/// The later of two definitions holds, so a candidate's come last.
pub fn with_options(source: &Source, options: &str) -> Source {
    Source { options: format!("{} {options}", source.options), ..source.clone() }
}

fn impossible(problem: String) -> LaunchError {
    LaunchError::new("launch", problem)
}

/// A driver builds for OpenCL C 1.2 unless it is told otherwise, and that needs whole groups.
fn allows_partial_groups(source: &Source) -> bool {
    standard_option(&source.options).is_ok_and(|option| option.ends_with("2.0") || option.ends_with("3.0"))
}
