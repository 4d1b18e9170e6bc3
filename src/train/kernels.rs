//! The kernels of a data set, through the same analysis that serves.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::dataset::timed::{TimedLaunch, TimedSet};
use super::dataset::{DataError, Dataset};
use crate::analysis::{ExtractedKernel, extract};
use crate::hardware::DeviceKind;
use crate::system::progress::progress_bar;
use crate::workload::{Counts, FullLaunch, WARP_ITEMS};

#[derive(Default)]
pub struct Kernels {
    pub all: Vec<Arc<ExtractedKernel>>,
    /// The kernels in groups: those of a group are one text, built with different options.
    pub builds: Vec<Vec<usize>>,
    by_source: Vec<SourceKernels>,
}

struct SourceKernels {
    file: String,
    /// The index of each kernel by its name, or why there are none.
    kernels: Result<BTreeMap<String, usize>, String>,
}

/// What one launch does.
pub struct Work {
    /// An index into [`Kernels::all`], and that kernel.
    pub index: usize,
    pub kernel: Arc<ExtractedKernel>,
    pub launch: FullLaunch,
    pub counts: Counts,
}

impl Kernels {
    pub fn extract(dataset: &Dataset) -> Kernels {
        let progress = progress_bar("analysing", dataset.sources.len());
        let sources = dataset.sources.iter().collect_vec();
        let extractions: Vec<_> = sources.par_iter().copied().map(extract).inspect(|_| progress.inc(1)).collect();
        progress.finish_and_clear();

        let mut kernels = Kernels::default();
        let mut builds = IndexMap::<(&str, String), Vec<usize>>::new();
        for (source, extraction) in sources.into_iter().zip(extractions) {
            let mut add = |kernel: ExtractedKernel| {
                let name = kernel.name.clone();
                let index = kernels.add(kernel);
                builds.entry((&source.text, name.clone())).or_default().push(index);
                (name, index)
            };
            let found = extraction.map(|extraction| extraction.kernels.into_iter().map(&mut add).collect());
            let found = found.map_err(|error| error.to_string());
            kernels.by_source.push(SourceKernels { file: source.name.clone(), kernels: found });
        }
        kernels.builds = builds.into_values().collect();
        kernels
    }

    /// Gives its index.
    pub fn add(&mut self, kernel: ExtractedKernel) -> usize {
        self.all.push(Arc::new(kernel));
        self.all.len() - 1
    }

    /// Without a name, the source has one kernel.
    pub fn find(&self, source: usize, kernel: Option<&str>) -> Result<usize, DataError> {
        let SourceKernels { file, kernels } = &self.by_source[source];
        let kernels = kernels.as_ref().map_err(|problem| DataError::bad(file, problem))?;
        let found = kernel.map_or_else(|| kernels.values().next(), |name| kernels.get(name));
        found
            .copied()
            .ok_or_else(|| DataError::bad(file, format!("there is no kernel `{}`", kernel.unwrap_or_default())))
    }

    pub fn failures(&self) -> usize {
        self.by_source.iter().filter(|source| source.kernels.is_err()).count()
    }

    /// Gives each launch its work. Devices that ran one launch share its counts.
    pub fn count(&self, sets: &mut [TimedSet]) {
        let mut alike = HashMap::<_, Vec<&mut TimedLaunch>>::new();
        for timed in sets.iter_mut().flat_map(|set| &mut set.launches) {
            let Ok(kernel) = self.find(timed.source, timed.kernel.as_deref()) else { continue };
            // A CPU is counted with the warps of the GPU beside it.
            let is_gpu = timed.device.kind == DeviceKind::Gpu;
            let warp_width = if is_gpu { timed.device.warp_width.into() } else { WARP_ITEMS };
            alike.entry((kernel, warp_width, format!("{:?}", timed.launch))).or_default().push(timed);
        }
        alike.into_par_iter().for_each(|((index, warp_width, _), launches)| {
            let kernel = self.all[index].clone();
            let launch = FullLaunch::new(&kernel.summary, &launches[0].launch).with_sub_group_width(warp_width);
            let work = Arc::new(Work { index, counts: kernel.summary.count(&launch), kernel, launch });
            for timed in launches {
                timed.work = Some(work.clone());
            }
        });
    }
}
