//! The data set as the networks take it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::dataset::timed::TimedSet;
use super::dataset::{CoarseningRow, DataError, Dataset, DeviceRuns, MappingRow, Origin};
use super::kernels::Kernels;
use super::launched::Launched;
use super::recipe::Recipe;
use crate::advice::Assessment;
use crate::analysis::{ExtractedKernel, extract, on_deep_stack};
use crate::frontend::Source;
use crate::hardware::{DeviceKind, Platform};
use crate::launch::Launch;
use crate::model::heads::Launches;
use crate::model::{LearnedPlatform, Random};
use crate::rewrite::coarsen::Request;
use crate::rewrite::source::{CoarsenedKernel, coarsen};
use crate::system::deadline::without_deadline;

pub struct Examples {
    pub kernels: Kernels,
    pub timed: Vec<TimedSet>,
    pub mapping_platforms: Vec<Platform>,
    pub mapping: Vec<MappingExample>,
    /// Full launches without times, on which the learned factors are held near 1.
    pub anchors: Vec<Launched>,
    pub coarsening: Vec<CoarseningExample>,
}

pub struct MappingExample {
    pub launched: Launched,
    /// The same kernel written another way, which only training may see.
    pub rewritten: Option<usize>,
    pub row: MappingRow,
}

pub struct CoarseningExample {
    pub kernel: usize,
    pub platform: Platform,
    pub workload: Assessment,
    pub row: CoarseningRow,
}

impl Examples {
    pub fn new(dataset: &Dataset, recipe: &Recipe) -> Result<Examples, DataError> {
        let mut kernels = Kernels::extract(dataset);
        let rewrites = if recipe.mapping.rewrites { add_rewrites(dataset, &mut kernels) } else { BTreeMap::new() };
        let mut timed = dataset.timed.clone();
        kernels.count(&mut timed);

        let names: IndexSet<&str> = dataset.mapping.iter().map(|row| &*row.platform).collect();
        let platforms: Vec<Platform> = names.iter().map(|&name| dataset.platforms[name].clone()).collect();
        let mapping = mapping_rows(dataset, &kernels, recipe).into_par_iter().map(|row| {
            let platform = names.get_index_of(&*row.platform).unwrap_or(0);
            let launched = Launched::new(&kernels, &row.kernel, &row.on, &platforms, platform)?;
            Ok(MappingExample { launched, rewritten: rewrites.get(&row.source()).copied(), row })
        });
        let mapping = mapping.collect::<Result<Vec<_>, DataError>>()?;

        let mut anchors = Vec::new();
        for (number, (source, kernel, launch)) in dataset.launches.iter().filter(|_| !mapping.is_empty()).enumerate() {
            let runs = DeviceRuns::on_both(*source, Launch { resident: Some(number % 3 == 0), ..launch.clone() });
            anchors.push(Launched::new(&kernels, kernel, &runs, &platforms, number % platforms.len())?);
        }

        let coarsening = dataset.coarsening.par_iter().map(|row| {
            let kernel = kernels.find(row.source, Some(&row.kernel))?;
            let platform = dataset.platforms[&row.platform].clone();
            let workload = assess(&kernels.all[kernel], &row.launch, &platform);
            Ok(CoarseningExample { kernel, platform, workload, row: row.clone() })
        });
        let coarsening: Vec<_> = coarsening.collect::<Result<_, DataError>>()?;
        tracing::info!(
            "{} kernels, {} timed launches, {} mapping rows, {} coarsening rows; {} files gave no kernel",
            kernels.all.len(),
            timed.iter().map(|set| set.launches.len()).sum::<usize>(),
            mapping.len(),
            coarsening.len(),
            kernels.failures()
        );
        Ok(Examples { kernels, timed, mapping_platforms: platforms, mapping, anchors, coarsening })
    }
}

impl MappingExample {
    /// The natural logarithm of the CPU's measured time over the GPU's.
    pub fn log_speedup(&self) -> f64 {
        (self.row.seconds[0] / self.row.seconds[1]).ln()
    }

    pub fn program(&self) -> &str {
        match &self.row.origin {
            Origin::Benchmark { program, .. } | Origin::Generated { program } => program,
        }
    }

    pub fn is_generated(&self) -> bool {
        matches!(self.row.origin, Origin::Generated { .. })
    }
}

impl CoarseningExample {
    pub fn kind(&self) -> DeviceKind {
        self.platform.target().kind
    }
}

pub fn assess(kernel: &ExtractedKernel, launch: &Launch, platform: &Platform) -> Assessment {
    without_deadline(|deadline| Assessment::new(&kernel.summary, launch, platform, deadline))
}

pub fn learned(platform: &Platform) -> LearnedPlatform {
    let target = platform.target();
    LearnedPlatform {
        name: platform.name.clone(),
        cpu: platform.cpu.name.clone(),
        target: target.name.clone(),
        warp_width: if platform.gpu.is_some() { target.warp_width } else { 0 },
        driver: Some(target.driver.id.clone()),
    }
}

/// All the benchmark's rows, and a sample of the generated ones. About one generated kernel in a hundred does not compile.
fn mapping_rows(dataset: &Dataset, kernels: &Kernels, recipe: &Recipe) -> Vec<MappingRow> {
    let mut rows = Vec::new();
    let mut generated = Vec::new();
    for row in &dataset.mapping {
        match row.origin {
            Origin::Benchmark { .. } => rows.push(row.clone()),
            Origin::Generated { .. } => {
                generated.extend(kernels.find(row.source(), Some(&row.kernel)).map(|kernel| (row, kernel)))
            }
        }
    }
    for &(row, kernel) in generated.sample(&mut Random::seed_from_u64(recipe.seed), recipe.mapping.generated_rows) {
        let mut row = row.clone();
        for launch in row.on.iter_mut().flat_map(|device| &mut device.runs).map(|run| &mut run.launch) {
            let size = launch.global[0];
            launch.args = kernels.all[kernel].summary.argument_names().map(|name| (name.to_owned(), size)).collect();
        }
        rows.push(row);
    }
    rows
}

/// Adds each benchmark kernel in another form with the same meaning. Gives its index for each source.
fn add_rewrites(dataset: &Dataset, kernels: &mut Kernels) -> BTreeMap<usize, usize> {
    let rewrite = |source: usize| {
        let request = Request { factor: 1, dimension: 0, stride: None, global: Vec::new(), local: Vec::new() };
        let CoarsenedKernel { program, options } =
            on_deep_stack(|| coarsen(&dataset.sources[source], &request, &Launch::default())).ok()?.ok()?;
        let mut found =
            extract(&Source { options, kernel: Some(program.kernel), ..Source::new(program.source) }).ok()?;
        Some((source, found.kernels.pop()?))
    };
    let guessed = dataset.mapping.iter().filter(|row| row.launches == Launches::Guessed);
    let sources: BTreeSet<usize> = guessed.map(MappingRow::source).collect();
    let rewritten: Vec<_> = sources.into_par_iter().filter_map(rewrite).collect();
    rewritten.into_iter().map(|(source, kernel)| (source, kernels.add(kernel))).collect()
}
