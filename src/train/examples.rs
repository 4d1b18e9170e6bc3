//! The data set as the networks take it, through the same analysis that serves.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use indicatif::ProgressBar;
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::progress_bar;
use super::recipe::Recipe;
use crate::advice::Assessment;
use crate::analysis::{ExtractedKernel, extract, on_deep_stack};
use crate::frontend::Source;
use crate::hardware::Platform;
use crate::launch::Launch;
use crate::model::heads::MappingInput;
use crate::model::{LearnedPlatform, Random};
use crate::rewrite::coarsen::Request;
use crate::rewrite::source::{CoarsenedKernel, coarsen};
use crate::system::deadline::without_deadline;
use crate::train::dataset::{CoarseningRow, DataError, Dataset, MappingRow, Origin};

pub struct Examples {
    pub kernels: Vec<ExtractedKernel>,
    /// The kernels in groups: those of a group are one text, built with different options.
    pub builds: Vec<Vec<usize>>,
    pub mapping_platforms: Vec<Platform>,
    pub mapping: Vec<MappingExample>,
    /// Full launches without times, on which the learned factors are held near 1.
    pub anchors: Vec<Launched>,
    pub coarsening_platforms: Vec<Platform>,
    pub coarsening: Vec<CoarseningExample>,
}

/// A kernel, a launch and a platform.
pub struct Launched {
    pub kernel: usize,
    pub platform: usize,
    pub input: MappingInput,
}

pub struct MappingExample {
    pub launched: Launched,
    /// The same kernel written another way, which only training may see.
    pub rewritten: Option<usize>,
    pub row: MappingRow,
}

pub struct CoarseningExample {
    pub kernel: usize,
    pub platform: usize,
    pub workload: Assessment,
    pub row: CoarseningRow,
}

impl Examples {
    pub fn new(dataset: &Dataset, recipe: &Recipe) -> Result<Examples, DataError> {
        let progress = progress_bar("analysing", dataset.sources.len());
        let Kernels { mut kernels, index, builds, failures } = Kernels::extract(dataset, &progress);
        let rewrites = if recipe.mapping.rewrites { add_rewrites(dataset, &mut kernels) } else { BTreeMap::new() };
        progress.finish_and_clear();
        let find = |source: usize, kernel: &str| {
            let problem = || failures.get(&source).cloned().unwrap_or_else(|| format!("there is no kernel `{kernel}`"));
            index
                .get(&(source, kernel.to_owned()))
                .copied()
                .ok_or_else(|| DataError::bad(&dataset.sources[source].name, problem()))
        };
        let (mapping_names, mapping_platforms) = platforms(dataset, dataset.mapping.iter().map(|row| &*row.platform));
        let launched = |kernel: usize, launch: &Launch, platform: usize| {
            let summary = &kernels[kernel].summary;
            let workload = assess(&kernels[kernel], launch, &mapping_platforms[platform]);
            Launched { kernel, platform, input: workload.mapping_input(summary) }
        };

        // About one generated kernel in a hundred does not compile. No benchmark row may be dropped.
        let (generated, mut rows): (Vec<&MappingRow>, Vec<_>) =
            dataset.mapping.iter().partition(|row| matches!(row.origin, Origin::Generated));
        let generated: Vec<&MappingRow> =
            generated.into_iter().filter(|row| find(row.source, &row.kernel).is_ok()).collect();
        rows.extend(generated.sample(&mut Random::seed_from_u64(recipe.seed), recipe.mapping.generated_rows));
        let mapping = rows.into_par_iter().map(|row| {
            let (kernel, mut row) = (find(row.source, &row.kernel)?, row.clone());
            if let (Origin::Generated, Some(&size)) = (&row.origin, row.launch.global.first()) {
                row.launch.args =
                    kernels[kernel].summary.argument_names().map(|name| (name.to_owned(), size)).collect();
            }
            Ok(MappingExample {
                rewritten: rewrites.get(&row.source).copied(),
                launched: launched(kernel, &row.launch, mapping_names.get_index_of(&*row.platform).unwrap_or(0)),
                row,
            })
        });
        let mapping = mapping.collect::<Result<Vec<_>, DataError>>()?;

        let anchors = dataset.launches.iter().filter(|_| !mapping.is_empty()).enumerate().map(
            |(number, (source, kernel, launch))| {
                let (platform, resident) = (number % mapping_platforms.len().max(1), number % 3 == 0);
                Ok(launched(find(*source, kernel)?, &Launch { resident: Some(resident), ..launch.clone() }, platform))
            },
        );
        let anchors = anchors.collect::<Result<_, DataError>>()?;

        let (coarsening_names, coarsening_platforms) =
            platforms(dataset, dataset.coarsening.iter().map(|row| &*row.platform));
        let coarsening = dataset.coarsening.iter().map(|row| {
            let (kernel, platform) =
                (find(row.source, &row.kernel)?, coarsening_names.get_index_of(&*row.platform).unwrap_or(0));
            let workload = assess(&kernels[kernel], &row.launch, &coarsening_platforms[platform]);
            Ok(CoarseningExample { kernel, platform, workload, row: row.clone() })
        });
        let coarsening: Vec<_> = coarsening.collect::<Result<_, DataError>>()?;
        tracing::info!(
            "{} kernels, {} mapping rows, {} coarsening rows; {} files without labels gave no kernel",
            kernels.len(),
            mapping.len(),
            coarsening.len(),
            failures.len()
        );
        Ok(Examples { kernels, builds, mapping_platforms, mapping, anchors, coarsening_platforms, coarsening })
    }
}

impl MappingExample {
    /// The natural logarithm of the CPU's measured time over the GPU's.
    pub fn log_speedup(&self) -> f64 {
        (self.row.cpu_seconds / self.row.gpu_seconds).ln()
    }

    pub fn program(&self) -> Option<&str> {
        match &self.row.origin {
            Origin::Benchmark { program, .. } | Origin::Measured { program } => Some(program),
            Origin::Generated => None,
        }
    }
}

pub fn assess(kernel: &ExtractedKernel, launch: &Launch, platform: &Platform) -> Assessment {
    without_deadline(|deadline| Assessment::new(&kernel.summary, launch, platform, deadline))
}

/// Adds each benchmark kernel in another form with the same meaning. Gives its index for each source.
fn add_rewrites(dataset: &Dataset, kernels: &mut Vec<ExtractedKernel>) -> BTreeMap<usize, usize> {
    let benchmarks = dataset.mapping.iter().filter(|row| matches!(row.origin, Origin::Benchmark { .. }));
    let rewrite = |source: usize| {
        let request = Request { factor: 1, dimension: 0, stride: None, global: Vec::new(), local: Vec::new() };
        let CoarsenedKernel { program, options } =
            on_deep_stack(|| coarsen(&dataset.sources[source], &request, &Launch::default())).ok()?.ok()?;
        Some((
            source,
            extract(&Source { options, kernel: Some(program.kernel), ..Source::new(program.source) })
                .ok()?
                .kernels
                .pop()?,
        ))
    };
    let rewritten: Vec<_> =
        benchmarks.map(|row| row.source).collect::<BTreeSet<_>>().into_par_iter().filter_map(rewrite).collect();
    rewritten.into_iter().map(|(source, kernel)| (source, (kernels.len(), kernels.push(kernel)).0)).collect()
}

pub fn learned(platforms: &[Platform]) -> Vec<LearnedPlatform> {
    let learned = |platform: &Platform| LearnedPlatform {
        name: platform.name.clone(),
        cpu: platform.cpu.name.clone(),
        target: platform.target().name.clone(),
        warp_width: if platform.gpu.is_some() { platform.target().warp_width } else { 0 },
    };
    platforms.iter().map(learned).collect()
}

fn platforms<'a>(dataset: &Dataset, names: impl Iterator<Item = &'a str>) -> (IndexSet<&'a str>, Vec<Platform>) {
    let names: IndexSet<&str> = names.collect();
    let platforms = names.iter().map(|&name| dataset.platforms[name].clone()).collect();
    (names, platforms)
}

#[derive(Default)]
struct Kernels {
    kernels: Vec<ExtractedKernel>,
    /// By source and name.
    index: BTreeMap<(usize, String), usize>,
    builds: Vec<Vec<usize>>,
    failures: BTreeMap<usize, String>,
}

impl Kernels {
    fn extract(dataset: &Dataset, progress: &ProgressBar) -> Kernels {
        let sources: Vec<_> = dataset.sources.iter().collect();
        let extractions: Vec<_> =
            sources.par_iter().map(|source| extract(source)).inspect(|_| progress.inc(1)).collect();
        let (mut all, mut builds) = (Kernels::default(), indexmap::IndexMap::<(&str, String), Vec<usize>>::new());
        for (source, extraction) in extractions.into_iter().enumerate() {
            for kernel in extraction.map_or_else(
                |error| {
                    all.failures.insert(source, error.to_string());
                    Vec::new()
                },
                |found| found.kernels,
            ) {
                all.index.insert((source, kernel.name.clone()), all.kernels.len());
                builds.entry((&sources[source].text, kernel.name.clone())).or_default().push(all.kernels.len());
                all.kernels.push(kernel);
            }
        }
        Kernels { builds: builds.into_values().collect(), ..all }
    }
}
