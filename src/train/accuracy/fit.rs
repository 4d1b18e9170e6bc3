//! Finds the time model's constants by a search along one at a time, within their bounds.
//!
//! One table is fitted to all the GPUs, and those without measurements take it. Each measured architecture then
//! adjusts the few constants that belong to its memory system, and pays for moving away from the shared ones.
//! Each driver of a CPU has a table of its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use crate::hardware::{Architecture, Constant, Constants, CpuFitted, Device, DeviceKind, Fitted};
use crate::system::progress::progress_bar;
use crate::train::dataset::timed::{Family, TimedLaunch, TimedSet};

const BASE: &str = Architecture::BASE_GPU;
const OWN_CONSTANTS: [&str; 7] =
    ["group_cycles", "loading", "first_level_speed", "cache_speed", "memory_speed", "cache_share", "atomic_bytes"];
/// The factors by which a constant is moved, from coarse to fine.
const STEPS: [f64; 12] = [2.0, 1.5, 1.5, 1.3, 1.3, 1.2, 1.2, 1.1, 1.1, 1.1, 1.05, 1.03];
/// An error of the logarithm counts in full up to this, and ever less beyond, since most large ones come from data.
const TYPICAL_ERROR: f64 = 0.3;
/// What the square of a logarithm's distance from its start adds to the loss.
const OWN_PENALTY: f64 = 0.03;
const SHARED_PENALTY: f64 = 0.001;
const DRIVER_PENALTY: f64 = 0.002;
/// The weight of all the launches of each family together.
const WEIGHTS: [(Family, f64); 4] = [
    (Family::Programs, 1.0),
    (Family::TuningSpace { is_steady: true }, 0.5),
    (Family::Generated, 1.0),
    (Family::Users, 1.0),
];

/// The constants of one architecture or driver.
pub struct FittedTable {
    /// Its file in `hardware`, without the ending.
    pub file: String,
    pub constants: Vec<(&'static str, f64)>,
}

#[derive(Clone, Copy)]
struct Example<'a> {
    timed: &'a TimedLaunch,
    weight: f64,
}

/// Gives the sets' devices the new constants too.
pub fn fit(sets: &mut [TimedSet]) -> Vec<FittedTable> {
    let mut tables = Vec::new();
    let gpus = fit_gpus(&examples(sets, DeviceKind::Gpu), &mut tables);
    let drivers = fit_drivers(&examples(sets, DeviceKind::Cpu), &mut tables);
    for timed in sets.iter_mut().flat_map(|set| &mut set.launches) {
        let device = &timed.device;
        let refitted = match device.kind {
            DeviceKind::Cpu => drivers.get(&device.driver.id).map(|fitted| fitted.applied_to(device)),
            DeviceKind::Gpu => {
                gpus.get(&device.architecture.id).or(gpus.get(BASE)).map(|fitted| fitted.applied_to(device))
            }
        };
        timed.device = refitted.map_or_else(|| device.clone(), Arc::new);
    }
    tables
}

/// The fitted constants of each architecture.
fn fit_gpus(examples: &[Example], tables: &mut Vec<FittedTable>) -> BTreeMap<String, Fitted> {
    let mut found = BTreeMap::new();
    if examples.is_empty() {
        return found;
    }
    let shared = search(examples, Fitted::default(), Fitted::ALL, SHARED_PENALTY);
    tables.push(FittedTable::new(format!("architectures/{BASE}"), shared, Fitted::ALL));
    found.insert(BASE.into(), shared);

    let own = Fitted::ALL.iter().filter(|constant| OWN_CONSTANTS.contains(&constant.name)).copied().collect_vec();
    for (id, examples) in grouped(examples, |device| &device.architecture.id) {
        let fitted = search(&examples, shared, &own, OWN_PENALTY);
        tables.push(FittedTable::new(format!("architectures/{id}"), fitted, &own));
        found.insert(id, fitted);
    }
    found
}

/// The fitted constants of each driver.
fn fit_drivers(examples: &[Example], tables: &mut Vec<FittedTable>) -> BTreeMap<String, CpuFitted> {
    let mut found = BTreeMap::new();
    for (id, examples) in grouped(examples, |device| &device.driver.id) {
        let fitted = search(&examples, CpuFitted::default(), CpuFitted::ALL, DRIVER_PENALTY);
        tables.push(FittedTable::new(format!("drivers/{id}"), fitted, CpuFitted::ALL));
        found.insert(id, fitted);
    }
    found
}

fn grouped<'a>(examples: &[Example<'a>], key: fn(&Device) -> &String) -> BTreeMap<String, Vec<Example<'a>>> {
    let mut groups = BTreeMap::<String, Vec<Example>>::new();
    for &example in examples {
        groups.entry(key(&example.timed.device).clone()).or_default().push(example);
    }
    groups
}

impl FittedTable {
    fn new<Table: Constants>(file: String, mut fitted: Table, constants: &[Constant<Table>]) -> FittedTable {
        let constants = constants.iter().map(|constant| (constant.name, *(constant.value)(&mut fitted))).collect();
        FittedTable { file, constants }
    }
}

fn examples(sets: &[TimedSet], kind: DeviceKind) -> Vec<Example<'_>> {
    let mut examples = Vec::new();
    for (family, total) in WEIGHTS {
        let fitted = sets.iter().filter(|set| set.is_fitted() && set.family == family);
        let launches = fitted
            .flat_map(|set| &set.launches)
            .filter(|timed| timed.work.is_some() && timed.device.kind == kind)
            .collect_vec();
        let sizes = launches.iter().map(|timed| &timed.program).counts();
        // A program with many kernels says more than one with few, but not in proportion.
        let weight = |timed: &TimedLaunch| 1.0 / (sizes[&timed.program] as f64).sqrt();
        let sum: f64 = launches.iter().map(|timed| weight(timed)).sum();
        examples.extend(launches.iter().map(|&timed| Example { timed, weight: total * weight(timed) / sum }));
    }
    examples
}

fn search<Table: Constants>(examples: &[Example], start: Table, constants: &[Constant<Table>], penalty: f64) -> Table {
    let loss = |mut fitted: Table| {
        let distance =
            |constant: &Constant<Table>| (*(constant.value)(&mut fitted) / *(constant.value)(&mut { start })).ln();
        let distances: f64 = constants.iter().map(distance).map(|distance| distance * distance).sum();
        mean_error(examples, fitted) + penalty * distances
    };
    let progress = progress_bar("fitting", STEPS.len() * constants.len());
    let mut best = start;
    let mut least = loss(best);
    for (step, constant) in STEPS.into_iter().cartesian_product(constants) {
        for factor in [step, 1.0 / step] {
            let before = least;
            loop {
                let mut tried = best;
                let value = (constant.value)(&mut tried);
                *value = (*value * factor).clamp(constant.least, constant.most);
                let tried_loss = if tried == best { least } else { loss(tried) };
                if tried_loss >= least {
                    break;
                }
                best = tried;
                least = tried_loss;
            }
            if least < before {
                break;
            }
        }
        progress.inc(1);
    }
    progress.finish_and_clear();
    best
}

fn mean_error(examples: &[Example], fitted: impl Constants) -> f64 {
    let devices = examples.iter().map(|example| &example.timed.device).unique_by(|device| &device.name);
    let devices: BTreeMap<&str, Device> = devices.map(|device| (&*device.name, fitted.applied_to(device))).collect();
    let errors = examples.par_iter().map(|Example { timed, weight }| {
        let predicted = timed.estimate_on(&devices[&*timed.device.name]).map_or(timed.seconds, |time| time.kernel());
        weight * ((predicted / timed.seconds).ln().abs() / TYPICAL_ERROR).ln_1p()
    });
    // Adding in order gives the same constants with any number of threads.
    let errors: Vec<f64> = errors.collect();
    errors.iter().sum::<f64>() / examples.iter().map(|example| example.weight).sum::<f64>()
}
