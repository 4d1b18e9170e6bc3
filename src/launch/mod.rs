//! The one schema of a launch. Flags, requests, comments, `kerncast.toml`, manifests and pipelines all give this.

mod arguments;
mod grid;
mod notation;

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::ToSchema;

pub use self::arguments::{Arguments, Scalar};
pub use self::grid::trimmed;
pub use self::notation::{parse_argument, parse_count, parse_line_value, parse_sizes, parse_switch};

/// How a kernel is launched. Whatever is left out is filled in, and listed among the assumptions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    /// The global size, in one to three dimensions.
    #[serde(default, with = "nullable")]
    #[schema(value_type = Option<Vec<u64>>)]
    pub global: Vec<u64>,
    /// The size of a work-group.
    #[serde(default, with = "nullable")]
    #[schema(value_type = Option<Vec<u64>>)]
    pub local: Vec<u64>,
    /// The number of blocks, in one to three dimensions. The global size is then the grid times the block.
    #[serde(default, with = "nullable")]
    #[schema(value_type = Option<Vec<u64>>)]
    pub grid: Vec<u64>,
    /// The size of a block of threads. This is CUDA's spelling of `local`, in which a dimension that is left out is 1.
    #[serde(default, with = "nullable")]
    #[schema(value_type = Option<Vec<u64>>)]
    pub block: Vec<u64>,
    /// The shared or local memory that the launch adds to each block, for `extern __shared__` or `__local` arguments.
    pub shared_bytes: Option<u64>,
    /// Scalar arguments by name. A string such as `"0xffffffffffffffff"` may stand for a number.
    #[serde(default, with = "nullable")]
    #[schema(value_type = Option<BTreeMap<String, Scalar>>)]
    pub args: Arguments,
    /// The size of what is copied in and out.
    pub data_bytes: Option<u64>,
    /// Whether the data already lies on whichever device runs the kernel. It does not, unless something says so.
    pub resident: Option<bool>,
    /// By line: the mean trip count of a loop that depends on data.
    #[serde(default, with = "nullable")]
    #[schema(value_type = Option<BTreeMap<String, f64>>)]
    pub trips: BTreeMap<u32, f64>,
    /// By line: the share, from 0 to 1, of a branch that depends on data.
    #[serde(default, with = "nullable")]
    #[schema(value_type = Option<BTreeMap<String, f64>>)]
    pub shares: BTreeMap<u32, f64>,
    /// The matrix or graph that the irregular loops run over.
    #[serde(skip)]
    pub rows: Option<RowShape>,
}

/// What a matrix or a graph means for an irregular loop, with one work-item for each row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RowShape {
    pub rows: u64,
    pub mean: f64,
    pub longest: f64,
    pub utilisation: f64,
}

impl Launch {
    const KEYS: [&str; 10] =
        ["global", "local", "grid", "block", "shared_bytes", "args", "data_bytes", "resident", "trips", "shares"];

    pub fn is_resident(&self) -> bool {
        self.resident == Some(true)
    }

    /// This launch, with whatever it leaves out taken from `defaults`.
    pub fn or(mut self, defaults: &Launch) -> Launch {
        if self.group().is_empty() {
            // A local size belongs to a global size of its own dimensions.
            if self.global.is_empty() || self.global.len() == defaults.local.len() {
                self.local.clone_from(&defaults.local);
            }
            if self.global.is_empty() || self.global.len() >= trimmed(&defaults.block).len() {
                self.block.clone_from(&defaults.block);
            }
        }
        // A data size belongs to the global size that it was given with, if there was one.
        if !self.has_extent() || !defaults.has_extent() || self.has_extent_of(defaults) {
            self.data_bytes = self.data_bytes.or(defaults.data_bytes);
        }
        if !self.has_extent() {
            self.global.clone_from(&defaults.global);
            self.grid.clone_from(&defaults.grid);
        }
        self.shared_bytes = self.shared_bytes.or(defaults.shared_bytes);
        self.args.add_missing(&defaults.args);
        add_missing(&mut self.trips, &defaults.trips);
        add_missing(&mut self.shares, &defaults.shares);
        self.resident = self.resident.or(defaults.resident);
        self.rows = self.rows.or(defaults.rows);
        self
    }

    /// For `#[serde(flatten)]`: reads a launch from the keys that the table around it has no use for.
    pub(crate) fn from_remaining_keys<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Launch, D::Error> {
        let remaining = serde_json::Map::deserialize(deserializer)?;
        if let Some(unknown) = remaining.keys().find(|key| !Launch::KEYS.contains(&key.as_str())) {
            return Err(D::Error::custom(format!("unknown field `{unknown}`")));
        }
        serde_path_to_error::deserialize(serde_json::Value::Object(remaining)).map_err(D::Error::custom)
    }
}

fn add_missing<Key: Ord + Clone, Value: Copy>(given: &mut BTreeMap<Key, Value>, defaults: &BTreeMap<Key, Value>) {
    for (key, &value) in defaults {
        given.entry(key.clone()).or_insert(value);
    }
}

/// Clients write `null` for a field that they leave out.
mod nullable {
    use super::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_some(value)
    }

    pub fn deserialize<'de, T: Deserialize<'de> + Default, D: Deserializer<'de>>(input: D) -> Result<T, D::Error> {
        Ok(Option::deserialize(input)?.unwrap_or_default())
    }
}
