//! Times and intervals for programs that the time network did not see.

use itertools::Itertools;
use serde::Serialize;

use super::Split;
use crate::hardware::DeviceKind;
use crate::model::time_features::TIME;
use crate::train::Trainer;
use crate::train::accuracy::{Compared, Scores};
use crate::train::dataset::DataError;
use crate::train::dataset::timed::{HELD_OUT_FOLD, TimedSet};
use crate::train::time::{HeadCalibration, LeftOut, TimeAnswer, TimeTrainer};

pub struct TimeEvaluation {
    /// For each set: the scores of the estimate alone, and those of the model with each seed.
    pub sets: Vec<(Scores, Vec<Scores>)>,
    pub predictions: Vec<TimePrediction>,
}

/// Serialises as a row of `models/evaluation/time.csv.gz`. The times are the kernel's own, in seconds.
#[derive(Clone, Debug, Serialize)]
pub struct TimePrediction {
    pub split: Split,
    pub seed: u64,
    pub set: String,
    pub name: String,
    pub device: String,
    pub seconds: f32,
    pub low: f32,
    pub high: f32,
}

impl Trainer {
    /// The held-out fold is answered for too, if it was read.
    pub fn evaluate_time(&self, split: Split, seeds: &[u64]) -> Result<TimeEvaluation, DataError> {
        let trainer = TimeTrainer::new(self);
        if trainer.program_folds().len() < 2 {
            return Err(DataError::bad("the data", "the time splits need timed launches of several programs"));
        }
        let by_seed = seeds.iter().map(|&seed| self.answers(&trainer, split, seed)).collect_vec();
        let mut evaluation = TimeEvaluation { sets: Vec::new(), predictions: Vec::new() };
        for set in self.examples.timed.iter().filter(|set| set.is_scored()) {
            let is_asked =
                |answer: &&TimeAnswer| std::ptr::eq(answer.example.set, set) && answer.example.timed.is_long_enough();
            let of_seeds = by_seed.iter().map(|answers| answers.iter().filter(is_asked).collect_vec()).collect_vec();
            if of_seeds[0].is_empty() {
                continue;
            }
            let estimated = scores(set, split, &of_seeds[0], estimate);
            let learned = of_seeds.iter().map(|answers| scores(set, split, answers, prediction)).collect_vec();
            for (&seed, scores) in seeds.iter().zip(&learned) {
                let row = |compared| TimePrediction::new((split, seed), set, compared);
                evaluation.predictions.extend(scores.launches.iter().map(row));
            }
            evaluation.sets.push((estimated, learned));
        }
        Ok(evaluation)
    }

    /// The features and the measured time of each launch that is fitted on or scored, for other learners. The first
    /// row is the header.
    pub fn time_features(&self) -> Vec<Vec<String>> {
        let header = ["set", "use", "program", "fold", "kind", "name", "device", "estimated", "measured"];
        let mut rows = vec![header.into_iter().chain(TIME.iter().map(|(name, _)| *name)).map(String::from).collect()];
        for example in &TimeTrainer::new(self).examples {
            let timed = example.timed;
            let is_scored = example.set.is_scored() && timed.is_long_enough();
            let uses = [example.set.is_fitted().then_some("fitted"), is_scored.then_some("scored")];
            let mut row = vec![
                example.set.name.clone(),
                uses.into_iter().flatten().join(" "),
                timed.program.clone(),
                timed.fold.to_string(),
                <&str>::from(timed.device.kind).into(),
                timed.name.clone(),
                timed.device.name.clone(),
                example.input.parts.kernel().to_string(),
                timed.seconds.to_string(),
            ];
            row.extend(example.input.features.iter().map(f32::to_string));
            rows.push(row);
        }
        rows
    }

    /// A fold is calibrated by the errors in the other folds.
    fn answers<'a>(&'a self, trainer: &TimeTrainer<'a>, split: Split, seed: u64) -> Vec<TimeAnswer<'a>> {
        let has_held_out = self.examples.timed.iter().any(|set| !set.is_fitted() && set.has_fold(HELD_OUT_FOLD));
        let mut folds = trainer.program_folds();
        let last = LeftOut::Programs { fold: HELD_OUT_FOLD };
        if split == Split::Device {
            folds.extend(trainer.architecture_folds(0..HELD_OUT_FOLD));
            folds.extend(trainer.architecture_folds([HELD_OUT_FOLD].into_iter()).into_iter().filter(|_| has_held_out));
        } else if has_held_out && !folds.contains(&last) {
            folds.push(last);
        }
        let by_fold = trainer.answers(&folds, seed);

        let mut answers = Vec::new();
        for (left_out, own) in folds.iter().zip(&by_fold) {
            if matches!(left_out, LeftOut::Architecture { .. }) != (split == Split::Device) {
                continue;
            }
            let others = || by_fold.iter().flatten().filter(|other| other.example.timed.fold != left_out.fold());
            for kind in [DeviceKind::Cpu, DeviceKind::Gpu] {
                let calibration = HeadCalibration::fit(others(), kind, &self.recipe.time.weights);
                let of_kind = own.iter().filter(|answer| answer.example.device.kind == kind);
                answers.extend(of_kind.map(|answer| calibration.of_answer(answer)));
            }
        }
        answers
    }
}

impl TimePrediction {
    fn new((split, seed): (Split, u64), set: &TimedSet, compared: &Compared) -> TimePrediction {
        let rounded = |seconds: f64| format!("{seconds:.3e}").parse().unwrap_or(f32::NAN);
        let [low, high] = compared.interval.unwrap_or([compared.predicted; 2]).map(rounded);
        let Compared { name, device, .. } = compared;
        let seconds = rounded(compared.predicted);
        TimePrediction {
            split,
            seed,
            set: set.name.clone(),
            name: name.clone(),
            device: device.clone(),
            seconds,
            low,
            high,
        }
    }
}

fn scores(set: &TimedSet, split: Split, answers: &[&TimeAnswer], compare: fn(&TimeAnswer) -> Compared) -> Scores {
    let unanswered = set.launches.iter().filter(|timed| timed.work.is_none() && timed.is_long_enough()).count();
    let asked = set.launches.iter().filter(|timed| timed.work.is_some() && timed.is_long_enough()).count();
    Scores {
        name: set.name.clone(),
        is_tuning_space: set.is_tuning_space(),
        launches: answers.iter().map(|answer| compare(answer)).collect(),
        // This split asks for a part of the set, which has its share of the sources that do not compile.
        unanswered: if split == Split::Device { unanswered * answers.len() / asked } else { unanswered },
    }
}

fn estimate(answer: &TimeAnswer) -> Compared {
    Compared::new(answer.example.timed, answer.example.input.parts.kernel())
}

fn prediction(TimeAnswer { example, forecast }: &TimeAnswer) -> Compared {
    let interval = forecast.interval().map(|seconds| seconds - forecast.parts.launch());
    Compared { interval: Some(interval), ..Compared::new(example.timed, forecast.parts.kernel()) }
}
