//! The baseline's file.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::hardware::DeviceKind;
use crate::system::files::sha256;

const FORMAT_VERSION: u32 = 1;
/// So many digits of a hash are enough to tell a change.
const HASH_DIGITS: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    #[serde(flatten)]
    pub predictor: Predictor,
    pub kernels: Vec<Entry>,
}

/// All that a prediction depends on, apart from the kernel and its launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Predictor {
    /// A name that `--platform` takes.
    pub platform: String,
    /// A hash of the devices' figures.
    pub profiles: String,
    pub model: String,
    /// The version of kerncast, which stands for that of its estimate.
    pub kerncast: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// It is relative to the baseline's folder.
    pub file: String,
    pub name: String,
    /// The names of its parameters, by which it is known after it has been renamed.
    #[serde(default)]
    pub parameters: String,
    /// A hash of the file, its headers, its options and the launch.
    pub inputs: String,
    /// What was given of the launch, as in a launch comment.
    pub launch: String,
    /// The sizes and arguments that the time is for, with those that were assumed.
    pub full_launch: String,
    pub device: DeviceKind,
    /// There is no time where the device cannot run the launch.
    pub seconds: Option<f64>,
    pub findings: Vec<RecordedFinding>,
}

/// It has no line, since any edit above it would change that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedFinding {
    pub code: String,
    pub message: String,
}

impl Baseline {
    pub fn new(predictor: Predictor, kernels: Vec<Entry>) -> Baseline {
        Baseline { version: FORMAT_VERSION, predictor, kernels }
    }

    pub fn parse(text: &str) -> Result<Baseline, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let unreadable = |error| format!("this is no baseline of `kerncast check`: {error}");
        let Versioned { version } = serde_json::from_str(text).map_err(unreadable)?;
        if version != FORMAT_VERSION {
            return Err(format!(
                "the baseline has version {version}, and this kerncast reads version {FORMAT_VERSION}"
            ));
        }
        let baseline: Baseline = serde_json::from_str(text).map_err(unreadable)?;
        match baseline.kernels.iter().find(|entry| entry.seconds.is_some_and(|seconds| seconds <= 0.0)) {
            Some(entry) => Err(format!("the time of `{}` must be above zero", entry.name)),
            None => Ok(baseline),
        }
    }

    /// The kernels are sorted and the times rounded, so that the file changes little in version control.
    pub fn to_text(&self) -> String {
        let mut tidy = self.clone();
        tidy.kernels.sort_by(|a, b| (&a.file, &a.name).cmp(&(&b.file, &b.name)));
        for seconds in tidy.kernels.iter_mut().filter_map(|entry| entry.seconds.as_mut()) {
            *seconds = format!("{seconds:.3e}").parse().unwrap_or(*seconds);
        }
        serde_json::to_string_pretty(&tidy).expect("a baseline is plain data") + "\n"
    }
}

impl Predictor {
    /// In words, how this differs from the `earlier` one.
    pub fn difference_from(&self, earlier: &Predictor) -> Option<String> {
        if self.kerncast != earlier.kerncast {
            Some(format!("the baseline is from kerncast {}, and this is {}", earlier.kerncast, self.kerncast))
        } else if self.model != earlier.model {
            Some(format!("the baseline is from the model {}, and this is {}", earlier.model, self.model))
        } else if self.profiles == earlier.profiles {
            None
        } else if self.platform == earlier.platform {
            Some(format!("the figures of {} have changed since the baseline", self.platform))
        } else {
            Some(format!("the baseline is for {}, and this is {}", earlier.platform, self.platform))
        }
    }
}

pub fn hash(parts: impl IntoIterator<Item = String>) -> String {
    sha256(&[parts.into_iter().join("\0").as_bytes()])[..HASH_DIGITS].into()
}
