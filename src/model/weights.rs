//! Where a network's parameters come from, and how they leave it.
//!
//! burn's own initialisers share one generator between threads, which would make folds that train
//! side by side unrepeatable.

use burn::backend::Flex;
use burn::backend::tensor::FloatTensor;
use burn::module::{Module, ModuleVisitor, Param};
use burn::tensor::{Device, Int, Tensor, TensorData};
use rand::{RngExt, SeedableRng};

use super::Random;

/// A network takes its parameters in the order of its fields, which is the order that [`values`] gives.
pub enum Weights<'a> {
    Fresh(Random),
    /// `None` once more were taken than there are.
    Stored(Option<&'a [f32]>),
}

impl Weights<'_> {
    pub fn fresh(seed: u64) -> Self {
        Weights::Fresh(Random::seed_from_u64(seed))
    }

    /// When fresh, each value is `centre`, give or take `spread`.
    pub fn take<const D: usize>(&mut self, shape: [usize; D], centre: f32, spread: f32) -> Param<Tensor<D>> {
        let count = shape.iter().fold(1_usize, |count, &side| count.saturating_mul(side));
        Param::from_tensor(match self {
            Weights::Fresh(random) => {
                tensor((0..count).map(|_| centre + spread * (2.0 * random.random::<f32>() - 1.0)).collect(), shape)
            }
            Weights::Stored(stored) => {
                let taken = stored.and_then(|stored| stored.split_at_checked(count));
                *stored = taken.map(|(_, rest)| rest);
                taken.map_or_else(|| tensor(vec![0.0], [1; D]), |(taken, _)| tensor(taken.to_vec(), shape))
            }
        })
    }

    /// A matrix, or a stack of them, scaled to keep the variance of what it multiplies.
    pub fn matrix<const D: usize>(&mut self, shape: [usize; D], gain: f32) -> Param<Tensor<D>> {
        self.take(shape, 0.0, gain * (3.0 / shape[D - 2] as f32).sqrt())
    }

    /// Whether exactly the stored values were taken.
    pub fn is_used_up(&self) -> bool {
        matches!(self, Weights::Stored(Some([])))
    }
}

pub fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D]) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), &Device::flex())
}

pub fn indices(places: Vec<usize>) -> Tensor<1, Int> {
    let shape = [places.len()];
    let places: Vec<i32> = places.into_iter().map(|place| place as i32).collect();
    Tensor::from_data(TensorData::new(places, shape), &Device::flex())
}

pub fn to_vec<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("every tensor here holds f32")
}

/// Its values are in order, and are not copied if they already were.
pub fn in_memory<const D: usize>(tensor: Tensor<D>) -> FloatTensor<Flex> {
    contiguous(tensor.try_into_primitive::<Flex>().expect("only training keeps gradients"))
}

pub fn contiguous(tensor: FloatTensor<Flex>) -> FloatTensor<Flex> {
    if tensor.as_slice::<f32>().is_some() { tensor } else { tensor.to_contiguous() }
}

pub fn values(module: &impl Module) -> Vec<f32> {
    struct Collector(Vec<f32>);
    impl ModuleVisitor for Collector {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            self.0.extend(to_vec(param.val()));
        }
    }
    let mut collector = Collector(Vec::new());
    module.visit(&mut collector);
    collector.0
}
