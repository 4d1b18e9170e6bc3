//! Tunes a copy of a time head to one device. The encoder and the other heads stay as they are.

use itertools::Itertools;
use rayon::prelude::*;

use super::Network;
use super::batches::Pool;
use super::calibration::TimeAnswer;
use super::descent::{Descent, Learner};
use super::examples::{TimeExample, weights};
use crate::model::interval::{Doubts, Spread};
use crate::model::time_head::{Forecast, TimeHead, TimeLayout, architecture_of};
use crate::train::recipe::TimeSettings;

/// Of the recipe's learning rate. A device that is much like the measured ones gains most from small steps, and
/// cross-validation tells whether this one is.
const RATE_SHARES: [f64; 3] = [0.05, 0.25, 1.0];

pub struct TunedHead<'a> {
    pub head: TimeHead,
    /// For each example, the answer of a head that was tuned without its kernel.
    pub answers: Vec<TimeAnswer<'a>>,
}

/// `examples` are all of one device. There is no head without any.
pub fn tune_head<'a>(
    network: &Network,
    examples: &[&TimeExample<'a>],
    settings: &TimeSettings,
    seed: u64,
) -> Option<TunedHead<'a>> {
    let at_share = |share: f64| TimeSettings { adapting_rate: share * settings.adapting_rate, ..settings.clone() };
    let trials =
        RATE_SHARES.map(at_share).map(|settings| (cross_validate(network, examples, &settings, seed), settings));
    let (mut answers, settings) = trials.into_iter().min_by(|a, b| total_error(&a.0).total_cmp(&total_error(&b.0)))?;
    let mut head = fit(network, examples, &settings, seed)?;

    let misses = answers.iter().map(|answer| answer.example.miss(&answer.forecast, 1.0)).collect_vec();
    let kernels = examples.iter().map(|example| &example.timed.program).unique().count() as f64;
    head.layout.spread = Spread::fit(head.layout.spread, &misses).held_near(&head.layout.spread, kernels);
    for Forecast { doubts, half_width, .. } in answers.iter_mut().map(|answer| &mut answer.forecast) {
        *half_width = head.layout.spread.half_width(&Doubts { unmeasured: 0.0, ..*doubts });
    }
    Some(TunedHead { head, answers })
}

fn cross_validate<'a>(
    network: &Network,
    examples: &[&TimeExample<'a>],
    settings: &TimeSettings,
    seed: u64,
) -> Vec<TimeAnswer<'a>> {
    let folds = examples.iter().map(|example| example.timed.fold).unique().collect_vec();
    let answer_fold = |&fold: &u8| {
        let (asked, training): (Vec<&TimeExample>, _) = examples.iter().partition(|example| example.timed.fold == fold);
        let tuned = fit(network, &training, settings, seed);
        let answer = |example: &TimeExample<'a>| {
            let TimeExample { device, kernel, input, .. } = example;
            let of_head = |head: &TimeHead| head.forecast(device, &network.embeddings[*kernel], input);
            let forecast = tuned.as_ref().map_or_else(|| network.forecast(device, *kernel, input), of_head);
            TimeAnswer { example: example.clone(), forecast }
        };
        asked.into_iter().map(answer).collect_vec()
    };
    folds.par_iter().flat_map_iter(answer_fold).collect()
}

fn total_error(answers: &[TimeAnswer]) -> f64 {
    answers.iter().map(|answer| answer.example.miss(&answer.forecast, 1.0).error.abs()).sum()
}

fn fit(network: &Network, examples: &[&TimeExample], settings: &TimeSettings, seed: u64) -> Option<TimeHead> {
    let device = &examples.first()?.device;
    let pool = Pool::new(examples.to_vec(), &weights(examples, &settings.weights))?;
    let shared = network.heads.for_kind(device.kind);
    let mut learner = match shared {
        Some(head) => {
            let layout = TimeLayout { architectures: vec![architecture_of(device)], ..head.layout.clone() };
            let copy = TimeHead { layout, ..head.clone() };
            Learner::from_head(moved_to_median(&copy, network, examples), pool)
        }
        None => Learner::fresh(pool, network, settings, seed),
    };
    // A decay would make a copy forget what it knows. Its small steps hold it near that.
    let of_copy = TimeSettings { weight_decay: 0.0, learning_rate: settings.adapting_rate, ..settings.clone() };
    let settings = if shared.is_some() { &of_copy } else { settings };
    Descent::new(settings, seed).of_head(&mut learner, network, settings.adapting_steps);
    learner.layout.device = Some(device.name.clone());
    Some(learner.into_head())
}

/// A few small steps could not make up for a device that is slower or faster throughout.
fn moved_to_median(head: &TimeHead, network: &Network, examples: &[&TimeExample]) -> TimeHead {
    let shortfall = |example: &&TimeExample| {
        let forecast = head.forecast(&example.device, &network.embeddings[example.kernel], &example.input);
        (example.timed.seconds / forecast.parts.kernel()).ln()
    };
    let median = examples.iter().map(shortfall).sorted_by(f64::total_cmp).nth(examples.len() / 2).unwrap_or(0.0);
    TimeHead { layout: head.layout.clone(), ensemble: head.ensemble.with_offsets(|offsets| offsets + median as f32) }
}
