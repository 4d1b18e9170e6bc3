//! How close predicted times are to measured ones.

use itertools::Itertools;

use crate::train::dataset::timed::{TimedLaunch, TimedSet, Use};
use crate::train::dataset::tuning_spaces::TuningFailure;

/// A user who trusts the order tries this many of the first.
const TRIED: usize = 10;

/// The launches of one set, predicted and measured.
pub struct Scores {
    pub name: String,
    pub is_tuning_space: bool,
    pub launches: Vec<Compared>,
    /// Launches without a prediction, since their source does not compile. Each counts as the worst of errors.
    pub unanswered: usize,
}

/// One launch's predicted and measured seconds.
pub struct Compared {
    pub name: String,
    pub device: String,
    pub predicted: f64,
    pub measured: f64,
    /// The estimate alone has none.
    pub interval: Option<[f64; 2]>,
}

/// How many of some configurations are said to be unable to run.
pub struct Foresight {
    /// There is none for those that ran.
    pub failure: Option<TuningFailure>,
    pub ruled_out: usize,
    pub count: usize,
}

impl Foresight {
    /// Over all tuning spaces, for each outcome that any configuration had.
    pub fn by_outcome(sets: &[TimedSet]) -> Vec<Foresight> {
        let outcomes = [None, Some(TuningFailure::Build), Some(TuningFailure::Run)].map(|failure| {
            let usage = failure.map_or(Use::Scored, Use::Failed);
            let launches =
                sets.iter().filter(|set| set.is_tuning_space() && set.usage == usage).flat_map(|set| &set.launches);
            Foresight {
                failure,
                ruled_out: launches.clone().filter(|timed| timed.is_ruled_out()).count(),
                count: launches.count(),
            }
        });
        outcomes.into_iter().filter(|outcome| outcome.count > 0).collect()
    }
}

impl Compared {
    pub fn new(timed: &TimedLaunch, predicted: f64) -> Compared {
        let TimedLaunch { name, device, seconds, .. } = timed;
        Compared { name: name.clone(), device: device.name.clone(), predicted, measured: *seconds, interval: None }
    }

    /// How many times too long or too short the prediction is.
    pub fn factor(&self) -> f64 {
        (self.predicted / self.measured).max(self.measured / self.predicted)
    }
}

impl Scores {
    pub fn new(set: &TimedSet) -> Scores {
        let compare = |timed: &TimedLaunch| Some(Compared::new(timed, timed.estimate_on(&timed.device)?.kernel()));
        let launches = set.launches.iter().filter_map(compare).collect_vec();
        let unanswered = set.launches.len() - launches.len();
        Scores { name: set.name.clone(), is_tuning_space: set.is_tuning_space(), launches, unanswered }
    }

    pub fn count(&self) -> usize {
        self.launches.len() + self.unanswered
    }

    /// The median of |predicted / measured − 1|.
    pub fn median_error(&self) -> f64 {
        let errors = self.launches.iter().map(|launch| (launch.predicted / launch.measured - 1.0).abs());
        errors.sorted_by(f64::total_cmp).nth(self.count() / 2).unwrap_or(f64::INFINITY)
    }

    pub fn share_within(&self, factor: f64) -> f64 {
        self.launches.iter().filter(|launch| launch.factor() <= factor).count() as f64 / self.count() as f64
    }

    /// The share of the measured times that lie in their intervals.
    pub fn coverage(&self) -> f64 {
        let holds =
            |launch: &&Compared| launch.interval.is_some_and(|[low, high]| (low..=high).contains(&launch.measured));
        self.launches.iter().filter(holds).count() as f64 / self.count() as f64
    }

    /// Spearman's.
    pub fn rank_correlation(&self) -> f64 {
        let predicted = centred_ranks(&self.launches.iter().map(|launch| launch.predicted).collect_vec());
        let measured = centred_ranks(&self.launches.iter().map(|launch| launch.measured).collect_vec());
        let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        product(&predicted, &measured) / (product(&predicted, &predicted) * product(&measured, &measured)).sqrt()
    }

    /// The best time over that of the launch that is predicted fastest, and over the best of the first ten.
    pub fn picks(&self) -> [f64; 2] {
        let in_order = self.launches.iter().sorted_by(|a, b| a.predicted.total_cmp(&b.predicted)).collect_vec();
        let best_of = |count: usize| in_order.iter().take(count).map(|launch| launch.measured).fold(f64::MAX, f64::min);
        [1, TRIED].map(|count| best_of(in_order.len()) / best_of(count))
    }
}

/// Equal values share the mean of their ranks.
fn centred_ranks(values: &[f64]) -> Vec<f64> {
    let sorted = values.iter().copied().sorted_by(f64::total_cmp).collect_vec();
    let rank = |value: &f64| {
        let ends = sorted.partition_point(|other| other < value) + sorted.partition_point(|other| other <= value);
        (ends as f64 - values.len() as f64) / 2.0
    };
    values.iter().map(rank).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scores(times: &[(f64, f64)], unanswered: usize) -> Scores {
        let compared = |&(predicted, measured)| Compared {
            name: String::new(),
            device: String::new(),
            predicted,
            measured,
            interval: None,
        };
        Scores {
            name: String::new(),
            is_tuning_space: true,
            launches: times.iter().map(compared).collect(),
            unanswered,
        }
    }

    #[test]
    fn a_launch_without_an_answer_counts_against_the_scores() {
        let times = [(1.0, 1.0), (1.5, 1.0), (3.0, 1.0)];
        assert_eq!([0, 1].map(|unanswered| scores(&times, unanswered).median_error()), [0.5, 2.0]);
        assert_eq!(scores(&times, 1).share_within(2.0), 0.5);
    }

    #[test]
    fn the_order_is_scored_by_ranks_and_by_the_first_picks() {
        let swapped = scores(&[(1.0, 2.0), (2.0, 1.0), (3.0, 3.0)], 0);
        assert_eq!(swapped.rank_correlation(), 0.5);
        assert_eq!(swapped.picks(), [0.5, 1.0]);
    }
}
