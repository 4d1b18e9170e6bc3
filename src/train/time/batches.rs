//! Draws kernels by their weights, each with some of its launches. Encoding a kernel costs far more than a launch does.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::seq::IndexedRandom;

use super::examples::TimeExample;
use crate::model::Random;

const MOST_LAUNCHES_OF_KERNEL: usize = 10;

/// The examples of one head.
pub struct Pool<'a> {
    pub examples: Vec<&'a TimeExample<'a>>,
    /// For each example, the number of its machine.
    pub machines: Vec<usize>,
    /// For each kernel, its examples.
    by_kernel: Vec<Vec<usize>>,
    /// For each configuration of a tuning space, all those of its space.
    siblings: IndexMap<usize, Vec<usize>>,
    draw: WeightedIndex<f64>,
}

/// The same kernel may come twice.
pub struct Batch {
    pub kernels: Vec<usize>,
    pub rows: Vec<BatchRow>,
    /// Rows that are variants of each other.
    pub pairs: Vec<[usize; 2]>,
}

pub struct BatchRow {
    /// Indices into the pool's examples and into the batch's kernels.
    pub example: usize,
    pub kernel: usize,
    /// The weights of a batch sum to 1.
    pub weight: f32,
}

impl<'a> Pool<'a> {
    /// There is none without an example that has weight.
    pub fn new(examples: Vec<&'a TimeExample<'a>>, weights: &[f64]) -> Option<Pool<'a>> {
        let mut by_kernel = IndexMap::<usize, Vec<usize>>::new();
        for (index, example) in examples.iter().enumerate() {
            by_kernel.entry(example.kernel).or_default().push(index);
        }
        let by_kernel = by_kernel.into_values().collect_vec();
        let weight_of = |own: &Vec<usize>| own.iter().map(|&index| weights[index]).sum::<f64>();
        let draw = WeightedIndex::new(by_kernel.iter().map(weight_of)).ok()?;

        let set_of = |kernel: usize| examples[by_kernel[kernel][0]].set;
        let configurations = (0..by_kernel.len()).filter(|&kernel| set_of(kernel).is_tuning_space()).collect_vec();
        let of_same_space = |kernel: usize| {
            configurations.iter().copied().filter(|&other| set_of(other).name == set_of(kernel).name).collect()
        };
        let siblings = configurations.iter().map(|&kernel| (kernel, of_same_space(kernel))).collect();

        let mut names = IndexSet::new();
        let machines = examples.iter().map(|example| names.insert_full(example.machine()).0).collect();
        Some(Pool { examples, machines, by_kernel, siblings, draw })
    }

    pub fn kernels(&self) -> usize {
        self.by_kernel.len()
    }

    pub fn machine_count(&self) -> usize {
        self.machines.iter().max().map_or(0, |last| last + 1)
    }

    pub fn batch(&self, size: usize, random: &mut Random) -> Batch {
        let mut batch = Batch { kernels: Vec::new(), rows: Vec::new(), pairs: Vec::new() };
        for _ in 0..size {
            let drawn = self.draw.sample(random);
            // A configuration comes with another of its space, so that the two can be put in order.
            let sibling = self.siblings.get(&drawn).and_then(|siblings| siblings.choose(random));
            let together = [drawn].into_iter().chain(sibling.copied()).collect_vec();
            for &kernel in &together {
                let launches = self.by_kernel[kernel].sample(random, MOST_LAUNCHES_OF_KERNEL).collect_vec();
                let weight = 1.0 / (launches.len() * together.len() * size) as f32;
                let place = batch.kernels.len();
                batch.kernels.push(self.examples[self.by_kernel[kernel][0]].kernel);
                batch.rows.extend(launches.into_iter().map(|&example| BatchRow { example, kernel: place, weight }));
            }
        }
        let variants = |row: usize| self.examples[batch.rows[row].example].variants();
        let in_order = (0..batch.rows.len()).sorted_by_key(|&row| variants(row));
        batch.pairs = in_order.tuple_windows().filter(|&(a, b)| variants(a) == variants(b)).map(Into::into).collect();
        batch
    }
}
