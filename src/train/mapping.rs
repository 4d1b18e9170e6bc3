//! Fits a mapping head to times that were measured on both devices of a platform.
//!
//! A second ensemble is fitted beside it, with each member kept from a share of the programs. Its
//! answers for those are answers on unseen programs, which set the intervals and the confidence.

use std::collections::BTreeMap;

use burn::tensor::Tensor;
use burn::tensor::activation::log_sigmoid;
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Basis;
use super::examples::{MappingExample, learned};
use super::fit::{Fitted, Row, Task, stretched};
use super::recipe::{HeadSettings, MappingSettings};
use crate::hardware::DeviceKind;
use crate::model::Random;
use crate::model::comparison::{Calibration, Evidence, distance};
use crate::model::features::MAPPING;
use crate::model::heads::{Launches, MappingHead, MappingInput, TERMS};
use crate::model::interval::{Miss, Spread};
use crate::model::parts::Parts;
use crate::model::weights::{tensor, to_vec};

/// Log-odds for each unit of log speed-up, in the loss.
const TRAINING_SHARPNESS: f32 = 4.0;
/// A near tie still counts this much, beside a log speed-up of up to `MAX_STAKE`.
const LEAST_STAKE: f32 = 0.25;
const MAX_STAKE: f32 = 1.5;

/// An example with the times that the time network gives it.
pub struct MappingRow<'a> {
    pub example: &'a MappingExample,
    pub input: MappingInput,
}

pub struct Validation {
    pub loss: f64,
    /// Of single members on the programs that they were kept from.
    pub accuracy: f64,
}

/// What a member that did not see a row's program says of it.
struct Unseen<'a> {
    row: &'a MappingRow<'a>,
    log_factors: Vec<f64>,
    distance: f64,
    weight: f64,
}

pub fn rows<'a>(basis: Basis<'a>, launches: Launches) -> Vec<MappingRow<'a>> {
    let Basis { examples, network, .. } = basis;
    let with_input = |example: &'a MappingExample| MappingRow {
        example,
        input: example.launched.input(network, &examples.mapping_platforms),
    };
    examples.mapping.par_iter().filter(|example| example.row.launches == launches).map(with_input).collect()
}

/// The rows of single launches, with the kernels' times that the head of the true launches gives them.
pub fn single_rows<'a>(basis: Basis<'a>, of_true: &MappingHead) -> Vec<MappingRow<'a>> {
    let mut rows = rows(basis, Launches::Single);
    for MappingRow { example, input } in &mut rows {
        let launched = &example.launched;
        let (corrected, _) = of_true.compare(basis.network.vector(launched.kernel), input, launched.platform);
        *input = input.with_kernels_of(corrected);
    }
    rows
}

/// The rows' launches are all of one kind. There is no head without rows.
pub fn fit(basis: Basis, rows: &[&MappingRow], seed: u64) -> Option<(MappingHead, Validation)> {
    let launches = rows.first()?.example.row.launches;
    let mut fitted = fit_ensemble(basis, basis.recipe.mapping.head_for(launches), rows, &vec![None; rows.len()], seed);
    let seen = rows.iter().filter(|row| !row.example.is_generated()).map(|row| row.example.launched.kernel);
    let seen = seen.unique().collect_vec();
    let rare = seen.iter().flat_map(|&kernel| basis.examples.kernels.all[kernel].summary.rare_features());
    fitted.head.layout.rare_features = rare.unique().map(String::from).collect();

    let unseen = unseen(basis, rows, seed);
    let spread = Spread::fit(Spread::default(), &unseen.iter().flat_map(Unseen::misses).collect_vec());
    let judged = |unseen: &Unseen| (unseen.evidence(&spread), unseen.faster(), unseen.weight);
    let answers = unseen.iter().map(judged).collect_vec();
    let right = answers.iter().filter(|(evidence, faster, _)| evidence.after.faster() == *faster).count();
    let head = MappingHead {
        head: fitted.head,
        launches,
        spread,
        calibration: Calibration::fit(&answers),
        seen: seen.into_iter().flat_map(|kernel| basis.network.vector(kernel)).copied().collect(),
    };
    Some((head, Validation { loss: fitted.loss, accuracy: right as f64 / answers.len() as f64 }))
}

impl Unseen<'_> {
    fn evidence(&self, spread: &Spread) -> Evidence {
        self.row.input.evidence(&self.log_factors, self.distance, self.row.example.row.launches, spread)
    }

    fn faster(&self) -> DeviceKind {
        DeviceKind::faster(self.row.example.log_speedup())
    }

    fn misses(&self) -> [Miss; 2] {
        let forecasts = self.evidence(&Spread::default()).after.forecasts;
        [0, 1].map(|device| Miss {
            doubts: forecasts[device].doubts,
            error: (forecasts[device].parts.total() / self.row.example.row.seconds[device]).ln(),
            weight: self.weight,
        })
    }
}

fn unseen<'a>(basis: Basis, rows: &[&'a MappingRow], seed: u64) -> Vec<Unseen<'a>> {
    let settings = &basis.recipe.mapping;
    if settings.calibration_folds == 1 {
        return Vec::new();
    }
    let launches = rows[0].example.row.launches;
    let inner = HeadSettings { members: settings.calibration_folds, ..settings.head_for(launches).clone() };
    let kept_from = kept_from(rows, inner.members, seed);
    let outputs = to_vec(fit_ensemble(basis, &inner, rows, &kept_from, seed).outputs.narrow(1, 0, rows.len()));
    let outputs = outputs.chunks(TERMS).collect_vec();

    let kernel_of = |index: usize| rows[index].example.launched.kernel;
    let seen = (0..rows.len()).filter(|&index| !rows[index].example.is_generated());
    let seen = seen.unique_by(|&index| kernel_of(index)).collect_vec();
    let mut unseen = Vec::new();
    for (index, weight) in row_weights(rows, settings).into_iter().enumerate() {
        let Some(member) = kept_from[index] else { continue };
        let others = seen.iter().filter(|&&other| kept_from[other] != Some(member));
        let others = others.map(|&other| basis.network.vector(kernel_of(other)));
        let vector = basis.network.vector(kernel_of(index));
        unseen.push(Unseen {
            row: rows[index],
            log_factors: outputs[member * rows.len() + index].iter().map(|&factor| factor.into()).collect(),
            distance: if launches == Launches::Single { 0.0 } else { distance(vector, others) },
            weight: weight.into(),
        });
    }
    unseen
}

fn fit_ensemble(
    basis: Basis,
    head: &HeadSettings,
    rows: &[&MappingRow],
    kept_from: &[Option<usize>],
    seed: u64,
) -> Fitted {
    let settings = &basis.recipe.mapping;
    let count = rows.len();
    let launches = rows[0].example.row.launches;
    let anchors = if launches == Launches::Single { &[] } else { &basis.examples.anchors[..] };
    let launched = rows.iter().map(|row| (&row.example.launched, row.example.rewritten));
    let launched = launched.chain(anchors.iter().map(|anchor| (anchor, None)));
    let task_rows = launched.map(|(launched, rewritten)| Row {
        vector: basis.network.vector(launched.kernel),
        other_vector: basis.network.vector(rewritten.unwrap_or(launched.kernel)),
        features: &launched.features,
        platform: launched.platform,
    });
    let is_learned = (0..TERMS).map(|term| f32::from(launches.corrects(term % Parts::COUNT))).collect_vec();
    let reach = stretched(&head.reach, Parts::COUNT).repeat(2);
    let task = Task {
        settings: head,
        features: MAPPING,
        platforms: basis.examples.mapping_platforms.iter().map(learned).collect(),
        reach: reach.iter().zip(&is_learned).map(|(reach, is_learned)| reach * is_learned).collect(),
        rows: task_rows.collect(),
        start: None,
    };

    let weights = row_weights(rows, settings);
    let mut by_member = Vec::new();
    for member in 0..head.members {
        let weight_in_member = |(weight, &kept)| if kept == Some(member) { 0.0 } else { weight / head.members as f32 };
        by_member.extend(weights.iter().zip(kept_from).map(weight_in_member));
    }
    let weights_by_member = tensor(by_member, [head.members, count, 1]);
    let column = |width: usize, of: &dyn Fn(&MappingRow) -> Vec<f32>| {
        tensor(rows.iter().flat_map(|row| of(row)).collect(), [1, count, width])
    };
    // Each device's parts are shares of its measured time, so the logarithm of their sum is the error.
    let parts = column(TERMS, &|row| {
        let of_devices = row.input.shared.forecasts.iter().zip(row.example.row.seconds);
        of_devices.flat_map(|(forecast, seconds)| forecast.parts.0.map(|part| (part / seconds) as f32)).collect()
    });
    let measured_speedups = column(1, &|row| vec![row.example.log_speedup() as f32]);
    let winners = column(1, &|row| vec![row.example.log_speedup().signum() as f32 * TRAINING_SHARPNESS]);
    // A costly mistake weighs more than a near tie.
    let stakes = column(1, &|row| vec![LEAST_STAKE + (row.example.log_speedup().abs() as f32).min(MAX_STAKE)]);
    let time_weight = if launches == Launches::Guessed { settings.time_weight } else { settings.known_time_weight };
    // An offset that gets no gradient stays at zero.
    let is_learned = tensor(is_learned, [1, 1, TERMS]);

    let ties = ties(launches);

    let mut fitted = task.fit(seed, |factors, own| {
        let factors = (factors.narrow(1, 0, count).matmul(ties.clone()) * is_learned.clone()).exp();
        let errors = sum_by_device(factors * parts.clone()).log();
        let speedups = measured_speedups.clone() + errors.clone().matmul(tensor(vec![1.0, -1.0], [1, 2, 1]));
        let of_choice = -log_sigmoid(speedups * winners.clone()) * stakes.clone();
        // A time can hold costs that no estimate knows of, so a large error counts by its logarithm.
        let of_times = (errors.square() * 4.0).log1p().sum_dim(2) / 4.0 * time_weight;
        let loss = ((of_choice + of_times) * weights_by_member.clone()).sum();
        if anchors.is_empty() {
            loss
        } else {
            loss + own.narrow(1, count, anchors.len()).square().mean() * settings.anchor_weight
        }
    });
    fitted.head.ensemble = fitted.head.ensemble.with_outputs_mixed(ties.clone());
    fitted.outputs = fitted.outputs.matmul(ties);
    fitted
}

/// Says which output each term takes. For a known launch, all parts of a kernel's time take the first one's.
/// With a factor each, a mended kernel could be priced above its faulty twin, since mending moves time between the parts.
fn ties(launches: Launches) -> Tensor<3> {
    let output_of = |term: usize| {
        let part = term % Parts::COUNT;
        let is_tied = launches == Launches::True && Parts::KERNEL.contains(&part);
        if is_tied { term - part + Parts::KERNEL.start } else { term }
    };
    let cells = itertools::iproduct!(0..TERMS, 0..TERMS).map(|(output, term)| f32::from(output_of(term) == output));
    tensor(cells.collect(), [1, TERMS, TERMS])
}

fn sum_by_device(terms: Tensor<3>) -> Tensor<3> {
    let devices = (0..TERMS).flat_map(|term| [f32::from(term < Parts::COUNT), f32::from(term >= Parts::COUNT)]);
    terms.matmul(tensor(devices.collect(), [1, TERMS, 2]))
}

/// For each row, the member that does not see it.
fn kept_from(rows: &[&MappingRow], members: usize, seed: u64) -> Vec<Option<usize>> {
    let mut programs: Vec<&str> = rows.iter().map(|row| row.example.program()).unique().collect();
    programs.shuffle(&mut Random::seed_from_u64(seed));
    // The largest programs go to different members.
    let sizes = rows.iter().map(|row| row.example.program()).counts();
    programs.sort_by_key(|program| std::cmp::Reverse(sizes[program].ilog2()));
    let member: BTreeMap<&str, usize> = programs.into_iter().zip((0..members).cycle()).collect();
    rows.iter().map(|row| Some(member[row.example.program()])).collect()
}

/// They sum to 1.
fn row_weights(rows: &[&MappingRow], settings: &MappingSettings) -> Vec<f32> {
    let sizes = rows.iter().map(|row| row.example.program()).counts();
    let own = |row: &&MappingRow| (sizes[row.example.program()] as f32).powf(-settings.program_balance);
    let total: f32 = rows.iter().map(own).sum();
    rows.iter().map(|row| own(row) / total).collect()
}
