//! The learned part: word2vec, a relational GCN over both graphs, the time heads and the decision heads.

mod bundle;
pub mod comparison;
pub mod encoder;
pub mod ensemble;
pub mod features;
pub mod heads;
pub mod interval;
mod lanes;
pub mod learning_rate;
mod messages;
pub mod parts;
mod rows;
pub mod time_features;
pub mod time_head;
pub mod topology;
pub mod weights;
pub mod word2vec;

use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

pub use self::bundle::{BundleError, Provenance};
use self::encoder::{Embedding, Encoder};
use self::heads::{CoarseningHead, Launches, MappingHead};
use self::time_head::TimeHeads;
use self::word2vec::Vocabulary;
use crate::graph::Graph;
use crate::hardware::{Device, DeviceKind, Platform};

/// Gives the same numbers for a seed on every machine.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

pub const FACTORS: [u32; 6] = [1, 2, 4, 8, 16, 32];
/// The speed-up over factor 1, for each of [`FACTORS`].
pub type Speedups = [f64; FACTORS.len()];
const COMMON_WARP_WIDTH: u32 = 32;

/// A trained model. On disk it is a bundle: a folder with a manifest and the weights.
#[derive(Clone)]
pub struct Model {
    pub(crate) vocabulary: Arc<Vocabulary>,
    pub(crate) encoder: Encoder,
    /// Adapting to a machine adds its heads after those from `train`.
    pub(crate) time: TimeHeads,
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
    /// The id of the target's driver, where that is known.
    pub driver: Option<String>,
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

    /// Whether the choice of device rests on measurements of both of the platform's devices.
    pub fn has_learned_mapping(&self, platform: &Platform) -> bool {
        self.is_tuned_to(platform) || self.mapping_for(platform, Launches::Guessed).is_some()
    }

    pub fn has_learned_coarsening(&self, platform: &Platform) -> bool {
        let target = platform.target();
        self.coarsening_for(target).is_some_and(|(head, index)| head.head.layout.platforms[index].target == target.name)
    }

    /// Whether the platform has two devices, and each has a time head of its own.
    pub(crate) fn is_tuned_to(&self, platform: &Platform) -> bool {
        platform.gpu.is_some() && platform.devices().all(|device| self.time.tuned_to(device).is_some())
    }

    /// The newest head that has seen this hardware, and the hardware's index in it. A device that has been tuned to
    /// since is no longer what such a head corrects.
    pub(crate) fn mapping_for(&self, platform: &Platform, launches: Launches) -> Option<(&MappingHead, usize)> {
        if platform.devices().any(|device| self.time.tuned_to(device).is_some()) {
            return None;
        }
        let gpu = platform.gpu.as_ref()?;
        let is_same = |known: &LearnedPlatform| known.cpu == platform.cpu.name && known.target == gpu.name;
        let mut heads = self.mapping.iter().rev().filter(|head| head.launches == launches);
        heads.find_map(|head| Some((head, head.head.layout.platforms.iter().position(is_same)?)))
    }

    /// The same for coarsening. An unknown GPU takes the last of the first head with its warp width, or with the most
    /// common one. An unknown CPU takes one under the same driver. Neither kind stands in for the other.
    pub(crate) fn coarsening_for(&self, device: &Device) -> Option<(&CoarseningHead, usize)> {
        let find = |heads: &mut dyn Iterator<Item = usize>, fits: &dyn Fn(&LearnedPlatform) -> bool| {
            let place_in = |head: usize| self.coarsening[head].head.layout.platforms.iter().rposition(fits);
            heads.filter_map(|head| Some((&self.coarsening[head], place_in(head)?))).next()
        };
        let heads = || 0..self.coarsening.len();
        let same = find(&mut heads().rev(), &|known| known.target == device.name);
        same.or_else(|| match device.kind {
            DeviceKind::Cpu => find(&mut heads(), &|known| known.driver.as_ref() == Some(&device.driver.id)),
            DeviceKind::Gpu => find(&mut heads(), &|known| known.warp_width == device.warp_width)
                .or_else(|| find(&mut heads(), &|known| known.warp_width == COMMON_WARP_WIDTH)),
        })
    }

    /// What the encoder makes of an AST graph and an IR graph.
    pub fn embed(&self, graphs: [&Graph; 2]) -> Embedding {
        self.encoder.embed(&self.vocabulary, graphs)
    }
}
