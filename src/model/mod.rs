//! The learned part: word2vec, a relational GCN over both graphs, and the decision heads.

mod bundle;
pub mod confidence;
pub mod encoder;
pub mod ensemble;
pub mod features;
pub mod heads;
mod lanes;
pub mod learning_rate;
mod messages;
pub mod topology;
pub mod weights;
pub mod word2vec;

use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

pub use self::bundle::{BundleError, Provenance};
use self::encoder::Encoder;
use self::heads::{CoarseningHead, MappingHead};
use self::word2vec::Vocabulary;
use crate::graph::Graph;
use crate::hardware::Platform;

/// Gives the same numbers for a seed on every machine.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

pub const FACTORS: [u32; 6] = [1, 2, 4, 8, 16, 32];

/// A trained model. On disk it is a bundle: a folder with a manifest and the weights.
#[derive(Clone)]
pub struct Model {
    pub(crate) vocabulary: Arc<Vocabulary>,
    pub(crate) encoder: Encoder,
    /// The first head of each kind comes from `train`. Adapting to a machine adds one after it.
    pub(crate) mapping: Vec<MappingHead>,
    pub(crate) coarsening: Vec<CoarseningHead>,
    pub(crate) provenance: Provenance,
    /// Differs whenever the weights do. Empty until the model is saved or loaded.
    pub(crate) version: String,
}

/// Hardware that a head has seen measurements from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LearnedPlatform {
    pub name: String,
    pub cpu: String,
    /// The GPU, or the CPU where there was none.
    pub target: String,
    /// The GPU's, or else zero.
    pub warp_width: u32,
}

impl Model {
    /// The model inside the binary.
    pub fn shipped() -> Arc<Model> {
        static SHIPPED: LazyLock<Arc<Model>> = LazyLock::new(|| {
            let (manifest, weights) = (
                include_bytes!("../../models/default/manifest.json"),
                include_bytes!("../../models/default/weights.bin"),
            );
            Arc::new(Model::from_bytes(manifest, weights).expect("a test reads the shipped bundle"))
        });
        SHIPPED.clone()
    }

    /// The first matrix product of a process reads the processor's caches from `/sys`, which takes
    /// milliseconds. This does that on another thread, while the first source compiles.
    pub fn warm_up() {
        rayon::spawn(|| {
            let square = weights::tensor(vec![0.0; 128 * 128], [128, 128]);
            drop(square.clone().matmul(square));
        });
    }

    pub fn name(&self) -> &str {
        &self.provenance.name
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn has_learned_mapping(&self, platform: &Platform) -> bool {
        self.mapping_for(platform).is_some()
    }

    pub fn has_learned_coarsening(&self, platform: &Platform) -> bool {
        let (head, index) = self.coarsening_for(platform);
        head.head.layout.platforms[index].target == platform.target().name
    }

    /// The newest head that has seen this hardware, and the hardware's index in it.
    pub(crate) fn mapping_for(&self, platform: &Platform) -> Option<(&MappingHead, usize)> {
        let is_same = |known: &LearnedPlatform| {
            known.cpu == platform.cpu.name && platform.gpu.as_ref().is_some_and(|gpu| known.target == gpu.name)
        };
        self.mapping.iter().rev().find_map(|head| Some((head, head.head.layout.platforms.iter().position(is_same)?)))
    }

    /// The same for coarsening, where the first head's last GPU with this warp width stands in for an unknown device.
    pub(crate) fn coarsening_for(&self, platform: &Platform) -> (&CoarseningHead, usize) {
        let (target, first) = (platform.target(), &self.coarsening[0]);
        let (known, mut heads) = (&first.head.layout.platforms, self.coarsening.iter().rev());
        let same = heads.find_map(|head| {
            Some((head, head.head.layout.platforms.iter().position(|known| known.target == target.name)?))
        });
        let similar = known
            .iter()
            .rposition(|known| known.warp_width == target.warp_width)
            .or(known.iter().rposition(|known| known.warp_width == 32));
        same.unwrap_or((first, similar.unwrap_or(0)))
    }

    /// The kernel vector of an AST graph and an IR graph.
    pub fn embed(&self, graphs: [&Graph; 2]) -> Vec<f32> {
        self.encoder.embed(&self.vocabulary, graphs)
    }
}
