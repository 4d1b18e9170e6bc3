//! The time network: the encoder and a head for each kind of device, trained together on measured times.

mod batches;
mod calibration;
mod descent;
mod examples;
mod folds;
mod tuned;

use std::sync::Arc;

use rayon::prelude::*;

pub use self::calibration::{HeadCalibration, TimeAnswer};
pub use self::examples::TimeExample;
pub use self::folds::{LeftOut, TimeTrainer};
pub use self::tuned::tune_head;
use super::kernels::Kernels;
use crate::hardware::Device;
use crate::model::encoder::{Embedding, Encoder};
use crate::model::time_head::{Forecast, TimeHeads, TimeInput};
use crate::model::word2vec::Vocabulary;

/// An encoder and its time heads, with what it makes of each kernel of the data.
#[derive(Clone)]
pub struct Network {
    pub vocabulary: Arc<Vocabulary>,
    pub encoder: Encoder,
    pub heads: TimeHeads,
    pub embeddings: Arc<Vec<Embedding>>,
}

impl Network {
    pub fn new(vocabulary: Arc<Vocabulary>, encoder: Encoder, heads: TimeHeads, kernels: &Kernels) -> Network {
        let embeddings = kernels.all.par_iter().map(|kernel| encoder.embed(&vocabulary, kernel.graphs())).collect();
        Network { vocabulary, encoder, heads, embeddings: Arc::new(embeddings) }
    }

    pub fn vector(&self, kernel: usize) -> &[f32] {
        &self.embeddings[kernel].vector
    }

    pub fn forecast(&self, device: &Device, kernel: usize, input: &TimeInput) -> Forecast {
        self.heads.forecast(device, &self.embeddings[kernel], input)
    }
}
