//! A cache file of Kernel Tuner: the time of each configuration that it tried.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::system::files::{FileError, decode, read_data_file};

/// No launch takes a day, so a longer time is a mark for a failure.
const LONGEST_MILLISECONDS: f64 = 1e8;

#[derive(Deserialize)]
pub struct TunerCache {
    #[serde(default)]
    pub device_name: String,
    pub kernel_name: String,
    pub tune_params_keys: Vec<String>,
    /// By the macros' values, with commas between them.
    pub cache: IndexMap<String, CacheEntry>,
}

#[derive(Deserialize)]
pub struct CacheEntry {
    time: CachedTime,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a time, or a known kind of failure")]
enum CachedTime {
    Milliseconds(f64),
    Failed(TuningFailure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum TuningFailure {
    #[serde(rename = "CompilationFailedConfig", alias = "InvalidConfig")]
    Build,
    #[serde(rename = "RuntimeFailedConfig")]
    Run,
}

impl TunerCache {
    pub fn read(path: &Path) -> Result<TunerCache, FileError> {
        let bytes = read_data_file(path)?;
        let text = decode(&bytes);
        // Kernel Tuner writes a comma after each entry, and closes the file only when it finishes.
        let closed = text.trim_end().strip_suffix(',').map(|open| format!("{open}}}}}"));
        serde_json::from_str(closed.as_deref().unwrap_or(&text))
            .map_err(|error| FileError::new(path, format!("it is no cache file of Kernel Tuner: {error}")))
    }
}

impl CacheEntry {
    pub fn seconds(&self) -> Result<f64, TuningFailure> {
        match self.time {
            CachedTime::Milliseconds(milliseconds @ f64::MIN_POSITIVE..LONGEST_MILLISECONDS) => Ok(milliseconds / 1e3),
            CachedTime::Milliseconds(_) => Err(TuningFailure::Run),
            CachedTime::Failed(failure) => Err(failure),
        }
    }
}
