//! `rank`: orders the configurations of one kernel by their predicted times.

mod judge;
mod macros;

use std::collections::BTreeMap;
use std::sync::Arc;

use indicatif::ProgressBar;
use itertools::Itertools;
use ordered_float::OrderedFloat;

use self::judge::{Judge, Verdict};
use super::{Call, Error, Question};
use crate::advice::PredictedTime;
use crate::frontend::Source;
use crate::hardware::{Device, DeviceKind, Platform};
use crate::launch::Launch;
use crate::model::Model;
use crate::space::{Point, Points, Search, Space, SpaceError, Values};
use crate::system::deadline::Stopped;

/// By default, a space with more candidates than this is sampled.
pub const DEFAULT_BUDGET: usize = 2000;
pub const MAX_BUDGET: usize = 200_000;
/// Padding and partial results make candidates differ in their data, but by less than this factor.
const UNEQUAL_REACH: f64 = 1.75;

/// What to rank, and how much work that may take.
#[derive(Clone, Debug)]
pub struct RankOrder {
    pub space: Space,
    /// The most candidates to predict. A larger space is sampled.
    pub budget: usize,
    /// Without it, the platform's GPU is meant, unless it has none or was named by its CPU alone.
    pub device: Option<DeviceKind>,
}

pub struct Ranking {
    pub model: Arc<Model>,
    pub platform: Arc<Platform>,
    pub device: DeviceKind,
    pub kernel: String,
    /// The fastest comes first. There is at least one.
    pub candidates: Vec<RankedCandidate>,
    /// Of `candidates`, the index of the one whose values were listed first.
    pub first_listed: usize,
    pub dropped: Vec<DroppedCandidate>,
    /// How many candidates meet the conditions. There is no count where they are too many to list.
    pub size: Option<usize>,
    pub compilations: usize,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct RankedCandidate {
    pub values: Values,
    /// The build options that define its macros.
    pub options: String,
    /// It has a global and a local size, even where those were assumed.
    pub launch: Launch,
    pub time: PredictedTime,
    pub assumptions: Vec<String>,
    is_size_assumed: bool,
    /// Of the buffers that data does not index.
    reached_bytes: f64,
}

#[derive(Clone, Debug)]
pub struct DroppedCandidate {
    pub values: Values,
    /// `build`, `launch`, or the device's limit that it exceeds, such as `local_memory`.
    pub cause: &'static str,
    pub error: Error,
}

/// The verdicts so far. Equal times keep the order in which the values were listed.
#[derive(Default)]
struct Standings {
    ranked: BTreeMap<(OrderedFloat<f64>, Point), RankedCandidate>,
    dropped: BTreeMap<Point, DroppedCandidate>,
}

impl From<Space> for RankOrder {
    fn from(space: Space) -> RankOrder {
        RankOrder { space, budget: DEFAULT_BUDGET, device: None }
    }
}

/// If the time runs out, the candidates that were reached are ranked.
pub fn rank(call: &Call, question: &Question, order: &RankOrder, progress: &ProgressBar) -> Result<Ranking, Error> {
    if !(1..=MAX_BUDGET).contains(&order.budget) {
        return Err(Error::BadQuestion(format!("the budget must be from 1 to {MAX_BUDGET} candidates")));
    }
    call.join_queue()?;
    let device = device_to_rank_for(&question.platform, order.device)?;
    let points = Points::new(&order.space).map_err(Error::BadQuestion)?;
    let mut search = Search::new(&points, order.budget, &call.deadline)?;
    progress.set_length(search.length() as u64);

    let judge = Judge::new(call, question, &points, device, progress);
    let mut standings = Standings::default();
    let mut warnings = Vec::new();
    match standings.fill(&mut search, &judge, call) {
        Err(Error::Stopped(late @ Stopped::OutOfTime(_))) if !standings.ranked.is_empty() => {
            warnings.push(format!("not all candidates were reached, because {late}"));
        }
        outcome => outcome?,
    }
    let Some(first_listed) = standings.first_listed() else { return Err(standings.why_none_is_left()) };

    warnings.extend(judge.macros.without_effect());
    warnings.extend(standings.unequal_work());
    Ok(Ranking {
        model: call.advisor.model.clone(),
        platform: question.platform.clone(),
        device: device.kind,
        kernel: judge.kernel_name.into_inner().unwrap_or_default(),
        candidates: standings.ranked.into_values().collect(),
        first_listed,
        dropped: standings.dropped.into_values().collect(),
        size: search.size,
        compilations: judge.compilations.into_inner(),
        warnings,
    })
}

impl Ranking {
    /// Whether some candidates were neither ranked nor dropped.
    pub fn is_sampled(&self) -> bool {
        self.size != Some(self.candidates.len() + self.dropped.len())
    }
}

impl RankedCandidate {
    /// The source with this candidate's macros.
    pub fn source(&self, source: &Source) -> Source {
        judge::with_options(source, &self.options)
    }
}

impl DroppedCandidate {
    pub fn reason(&self) -> String {
        match &self.error {
            Error::Launch(error) => error.problem.clone(),
            other => other.to_string(),
        }
    }
}

impl Standings {
    fn fill(&mut self, search: &mut Search, judge: &Judge, call: &Call) -> Result<(), Error> {
        loop {
            let round = search.next_round(self.ranked.keys().map(|(_, point)| point), &call.deadline)?;
            if round.is_empty() {
                return Ok(());
            }
            let mut failure = None;
            for verdict in judge.judge(round) {
                match verdict {
                    Ok((point, verdict)) => self.add(point, verdict),
                    Err(error) => failure = failure.or(Some(error)),
                }
            }
            if let Some(error) = failure {
                return Err(error);
            }
        }
    }

    fn add(&mut self, point: Point, verdict: Verdict) {
        match verdict {
            Verdict::Ranked(candidate) => {
                self.ranked.insert((OrderedFloat(candidate.time.seconds), point), *candidate);
            }
            Verdict::Dropped(candidate) => {
                self.dropped.insert(point, candidate);
            }
        }
    }

    /// A warning where the candidates do not solve the same problem, so that the smallest would come first.
    fn unequal_work(&self) -> Option<String> {
        let assumed = self.ranked.values().filter(|candidate| candidate.is_size_assumed);
        if !assumed.map(|candidate| &candidate.launch.global).all_equal() {
            return Some(
                "the assumed global size differs between candidates; give it, so that they do the same work".into(),
            );
        }
        let by_reach = self.ranked.values().minmax_by_key(|candidate| OrderedFloat(candidate.reached_bytes));
        let (least, most) = by_reach.into_option()?;
        let ratio = most.reached_bytes / least.reached_bytes;
        (ratio.is_finite() && ratio >= UNEQUAL_REACH).then(|| {
            format!(
                "{} goes through {ratio:.1} times as much data as {}; if they should do the same work, write the launch in their names",
                most.values, least.values
            )
        })
    }

    fn first_listed(&self) -> Option<usize> {
        let points = self.ranked.keys().map(|(_, point)| point);
        points.enumerate().min_by_key(|&(_, point)| point).map(|(place, _)| place)
    }

    fn why_none_is_left(self) -> Error {
        let Some(DroppedCandidate { values, error, .. }) = self.dropped.into_values().next() else {
            return Error::BadQuestion("no candidate was found that meets all conditions".into());
        };
        let macros =
            if matches!(error, Error::Compile(_)) { ", and each name that the source has is a macro" } else { "" };
        error.within(format!("no candidate can run; the first has {values}{macros}"))
    }
}

impl From<SpaceError> for Error {
    fn from(error: SpaceError) -> Error {
        match error {
            SpaceError::Malformed(problem) => Error::BadQuestion(problem),
            SpaceError::Stopped(stopped) => stopped.into(),
        }
    }
}

fn device_to_rank_for(platform: &Platform, asked: Option<DeviceKind>) -> Result<&Device, Error> {
    match asked {
        Some(DeviceKind::Gpu) => {
            platform.gpu.as_ref().ok_or_else(|| Error::BadQuestion(format!("{} has no GPU", platform.name)))
        }
        Some(DeviceKind::Cpu) => Ok(&platform.cpu),
        None => Ok(platform.named_device()),
    }
}
