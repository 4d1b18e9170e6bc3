//! Tunes a model's heads to one machine, and says whether that helps on kernels that it did not see.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::dataset::{DataError, Dataset, LastFold};
use super::evaluate::in_parallel;
use super::examples::{CoarseningExample, Examples};
use super::time::{Network, TimeAnswer, TimeExample, tune_head};
use super::{Basis, Recipe, coarsening};
use crate::advice::Coarsening;
use crate::hardware::{Device, DeviceKind, Platform};
use crate::machine::measurements::Measurements;
use crate::model::heads::CoarseningHead;
use crate::model::{FACTORS, Model};

const FOLDS: usize = 10;
const LEAST_KERNELS: usize = 3;

pub struct Adaptation {
    pub model: Model,
    /// For each device that has times.
    pub times: Vec<TimeScores>,
    /// For each device that has times at several factors.
    pub coarsening: Vec<CoarseningScores>,
    /// There are none unless both devices of the platform ran the same launches.
    pub mapping: Option<MappingScores>,
}

/// The median error of the kernel's time on held-out launches: before adapting, and after.
pub struct TimeScores {
    pub device: String,
    pub launches: usize,
    pub errors: [f64; 2],
}

/// The geometric mean speed-up on held-out launches, for each way to choose a factor.
pub struct CoarseningScores {
    pub device: String,
    pub launches: usize,
    pub before: f64,
    pub after: f64,
    pub best_constant_factor: u32,
    pub best_constant: f64,
    pub two_trials: f64,
    pub one_and_two: f64,
    pub perfect: f64,
}

/// How well the device is chosen on held-out launches with resident data: before adapting, and after.
pub struct MappingScores {
    pub launches: usize,
    pub accuracies: [f64; 2],
    pub slowdowns: [f64; 2],
}

/// One held-out launch on one device, from enqueueing to finishing.
struct Judged {
    /// The same on each device that ran it.
    launch: String,
    measured: f64,
    /// Before adapting, and after.
    predicted: [f64; 2],
}

impl Adaptation {
    /// The time of the choices over that of perfect ones, in geometric mean: before, and after.
    pub fn slowdowns(&self) -> [f64; 2] {
        let mut slowdowns = self.mapping.as_ref().map_or([1.0; 2], |mapping| mapping.slowdowns);
        for CoarseningScores { before, after, perfect, .. } in &self.coarsening {
            let share = 1.0 / self.coarsening.len() as f64;
            slowdowns[0] *= (perfect / before).powf(share);
            slowdowns[1] *= (perfect / after).powf(share);
        }
        slowdowns
    }

    /// An error of the times counts as much as a slowdown of the same share.
    pub fn is_better(&self) -> bool {
        let loss = |when: usize| {
            let mean_error = self.times.iter().map(|scores| scores.errors[when]).sum::<f64>() / self.times.len() as f64;
            self.slowdowns()[when] * (1.0 + mean_error)
        };
        loss(1) < loss(0)
    }
}

pub fn adapt(base: &Model, measurements: &Measurements, platform: &Platform) -> Result<Adaptation, DataError> {
    let recipe = Recipe::read(None)?;
    let mut dataset = Dataset::default();
    dataset.add_measurements(measurements, platform.devices(), LastFold::Fitted)?;
    let examples = Examples::new(&dataset, &recipe)?;
    let network = Network::new(base.vocabulary.clone(), base.encoder.clone(), base.time.clone(), &examples.kernels);
    let basis = Basis { recipe: &recipe, examples: &examples, network: &network };
    let timed = TimeExample::of_sets(&examples.timed);

    let mut adaptation = Adaptation { model: base.clone(), times: Vec::new(), coarsening: Vec::new(), mapping: None };
    let mut judged = Vec::new();
    for device in platform.devices() {
        let own = timed.iter().filter(|example| example.device.name == device.name).collect_vec();
        let has_enough = own.iter().map(|example| &example.timed.program).unique().count() >= LEAST_KERNELS;
        let Some(tuned) = has_enough.then(|| tune_head(&network, &own, &recipe.time, recipe.seed)).flatten() else {
            continue;
        };
        let launches = tuned.answers.iter().map(|answer| Judged::new(answer, &network)).collect_vec();
        adaptation.times.push(TimeScores::new(device, &launches));
        adaptation.model.time.0.push(tuned.head);
        judged.push(launches);
        if let Some((mut head, scores)) = adapt_coarsening(basis, base, device) {
            head.head.layout.platforms[0].name.clone_from(&platform.name);
            adaptation.model.coarsening.push(head);
            adaptation.coarsening.push(scores);
        }
    }
    match &judged[..] {
        [] => {
            let problem =
                format!("adapting needs times of at least {LEAST_KERNELS} kernels on a device of {}", platform.name);
            return Err(DataError::bad("the measurements", problem));
        }
        [on_cpu, on_gpu] => adaptation.mapping = MappingScores::new(on_cpu, on_gpu),
        _ => {}
    }

    let [before, after] = adaptation.slowdowns();
    let provenance = &mut adaptation.model.provenance;
    provenance.name = format!("{} adapted to {}", base.name(), platform.name);
    provenance.metrics.insert("adaptation.slowdown_before".into(), before);
    provenance.metrics.insert("adaptation.slowdown_after".into(), after);
    Ok(adaptation)
}

impl Judged {
    fn new(TimeAnswer { example, forecast }: &TimeAnswer, network: &Network) -> Judged {
        let before = network.forecast(&example.device, example.kernel, &example.input);
        Judged {
            launch: format!("{} {:?}", example.timed.program, example.timed.launch),
            measured: forecast.parts.launch() + example.timed.seconds,
            predicted: [before.parts.total(), forecast.parts.total()],
        }
    }
}

impl TimeScores {
    fn new(device: &Device, launches: &[Judged]) -> TimeScores {
        let median_error = |when: usize| {
            let errors = launches.iter().map(|launch| (launch.predicted[when] / launch.measured - 1.0).abs());
            errors.sorted_by(f64::total_cmp).nth(launches.len() / 2).unwrap_or(f64::NAN)
        };
        TimeScores { device: device.name.clone(), launches: launches.len(), errors: [0, 1].map(median_error) }
    }
}

impl MappingScores {
    fn new(on_cpu: &[Judged], on_gpu: &[Judged]) -> Option<MappingScores> {
        let on_gpu: BTreeMap<&str, &Judged> = on_gpu.iter().map(|judged| (&*judged.launch, judged)).collect();
        let pairs = on_cpu.iter().filter_map(|cpu| Some((cpu, *on_gpu.get(&*cpu.launch)?))).collect_vec();
        // The logarithm of the chosen device's time over the faster one's.
        let losses = |when: usize| {
            pairs.iter().map(move |(cpu, gpu)| {
                let chosen = match DeviceKind::faster((cpu.predicted[when] / gpu.predicted[when]).ln()) {
                    DeviceKind::Cpu => cpu,
                    DeviceKind::Gpu => gpu,
                };
                (chosen.measured / cpu.measured.min(gpu.measured)).ln()
            })
        };
        let count = pairs.len() as f64;
        (!pairs.is_empty()).then(|| MappingScores {
            launches: pairs.len(),
            accuracies: [0, 1].map(|when| losses(when).filter(|&loss| loss == 0.0).count() as f64 / count),
            slowdowns: [0, 1].map(|when| (losses(when).sum::<f64>() / count).exp()),
        })
    }
}

/// There is no head unless enough kernels have times at several factors on the device.
fn adapt_coarsening(basis: Basis, base: &Model, device: &Device) -> Option<(CoarseningHead, CoarseningScores)> {
    let examples =
        basis.examples.coarsening.iter().filter(|example| example.platform.name == device.name).collect_vec();
    let kernels = examples.iter().map(|example| &example.row.name).unique();
    let fold_of: BTreeMap<&String, usize> = kernels.zip((0..FOLDS).cycle()).collect();
    if fold_of.len() < LEAST_KERNELS {
        return None;
    }
    let before = base.coarsening_for(device);
    let fit = |examples: &[&CoarseningExample]| {
        let start = before.map(|(head, index)| (&head.head, index));
        coarsening::fit(basis, examples, start, basis.recipe.seed).map(|(head, _)| head)
    };
    let split = |fold| examples.iter().copied().partition(|example| fold_of[&example.row.name] != fold);
    let folds: Vec<(Vec<_>, Vec<_>)> = (0..FOLDS.min(fold_of.len())).map(split).collect();
    let answers = in_parallel(&folds, |training, held_out| {
        let after = fit(training);
        let answer = |example: &&CoarseningExample| {
            let advise = |head| Coarsening::new(head, basis.candidate(example.kernel), &example.workload, device);
            let after = advise(after.as_ref().map(|head| (head, 0)));
            JudgedFactors { speedups: example.row.speedups, before: advise(before), after }
        };
        held_out.iter().map(answer).collect()
    });
    Some((fit(&examples)?, CoarseningScores::new(device, &answers)))
}

/// One held-out launch: its measured speed-ups, and the advice before adapting and after.
struct JudgedFactors {
    speedups: [f64; FACTORS.len()],
    before: Coarsening,
    after: Coarsening,
}

impl CoarseningScores {
    fn new(device: &Device, answers: &[JudgedFactors]) -> CoarseningScores {
        // The geometric mean of the best speed-up among the factors that are tried.
        let score = |tried: &dyn Fn(&JudgedFactors) -> Vec<u32>| {
            let best = |answer: &JudgedFactors| {
                tried(answer).iter().map(|factor| answer.speedups[factor.ilog2() as usize]).fold(0.0, f64::max)
            };
            (answers.iter().map(|answer| best(answer).ln()).sum::<f64>() / answers.len() as f64).exp()
        };
        let always = |factor: u32| score(&|_| vec![factor]);
        let constant = FACTORS.into_iter().max_by(|&a, &b| always(a).total_cmp(&always(b))).unwrap_or(1);
        CoarseningScores {
            device: device.name.clone(),
            launches: answers.len(),
            before: score(&|answer| vec![answer.before.factor]),
            after: score(&|answer| vec![answer.after.factor]),
            best_constant_factor: constant,
            best_constant: always(constant),
            two_trials: score(&|answer| answer.after.shortlist(2)),
            one_and_two: score(&|_| vec![1, 2]),
            perfect: score(&|_| FACTORS.into()),
        }
    }
}
