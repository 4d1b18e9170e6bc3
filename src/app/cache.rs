//! A bounded cache of analyses.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use moka::policy::EvictionPolicy;
use sha2::{Digest, Sha256};

use super::Error;
use crate::analysis::Analysis;
use crate::frontend::Source;
use crate::model::Model;

/// In memory, an analysis takes about this many times what it does when packed, and a little more.
const UNPACKED_SIZE_RATIO: usize = 3;
const ENTRY_BYTES: usize = 1024;

pub struct AnalysisCache {
    analyses: moka::sync::Cache<Key, Arc<Analysis>>,
    hits: AtomicU64,
    misses: AtomicU64,
}

/// A hash of the model's version and of the whole source, with its options and headers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key([u8; 32]);

impl Key {
    /// A source that may read the disk has no key, since its headers can change.
    pub fn new(model: &Model, source: &Source) -> Option<Key> {
        if source.read_disk {
            return None;
        }
        let packed = postcard::to_stdvec(&(model.version(), source)).expect("a source is plain data");
        Some(Key(Sha256::digest(packed).into()))
    }
}

impl AnalysisCache {
    pub fn new(most_bytes: u64) -> Self {
        let weigh = |_: &Key, analysis: &Arc<Analysis>| {
            let packed = postcard::experimental::serialized_size(analysis).unwrap_or(usize::MAX);
            u32::try_from(packed.saturating_mul(UNPACKED_SIZE_RATIO).saturating_add(ENTRY_BYTES)).unwrap_or(u32::MAX)
        };
        let builder = moka::sync::Cache::builder().max_capacity(most_bytes).eviction_policy(EvictionPolicy::lru());
        AnalysisCache { analyses: builder.weigher(weigh).build(), hits: AtomicU64::new(0), misses: AtomicU64::new(0) }
    }

    pub fn hits(&self) -> u64 {
        self.hits.load(Ordering::Relaxed)
    }

    pub fn misses(&self) -> u64 {
        self.misses.load(Ordering::Relaxed)
    }

    pub(super) fn get(&self, key: Key) -> Option<Arc<Analysis>> {
        let analysis = self.analyses.get(&key)?;
        self.hits.fetch_add(1, Ordering::Relaxed);
        Some(analysis)
    }

    /// Callers that ask for one key at once share the first one's result, or its error.
    pub(super) fn fill(
        &self,
        key: Key,
        analyze: impl FnOnce() -> Result<Arc<Analysis>, Error>,
    ) -> Result<Arc<Analysis>, Error> {
        self.misses.fetch_add(1, Ordering::Relaxed);
        self.analyses.try_get_with(key, analyze).map_err(Arc::unwrap_or_clone)
    }
}
