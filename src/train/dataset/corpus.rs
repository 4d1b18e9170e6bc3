//! The project's own kernels, with launches for each. `datasets/corpus/README.md` gives the format.

use std::collections::BTreeMap;
use std::path::Path;

use include_dir::{Dir, include_dir};
use serde::Deserialize;

use crate::frontend::Source;
use crate::launch::Launch;
use crate::system::files::{FileError, embedded_texts, read_text_file};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/datasets/corpus");

/// One file of kernels.
pub struct Family {
    pub source: Source,
    pub kernels: Vec<CorpusKernel>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CorpusKernel {
    pub name: String,
    #[serde(default)]
    pub control: Control,
    #[serde(default)]
    pub scalar: bool,
    #[serde(default)]
    pub fill: BTreeMap<String, String>,
    #[serde(default)]
    pub checks: Vec<CorpusLaunch>,
    pub launches: Vec<CorpusLaunch>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Control {
    Static,
    #[default]
    Data,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct CorpusLaunch {
    #[serde(flatten, deserialize_with = "Launch::from_remaining_keys")]
    pub given: Launch,
    pub buffers: BTreeMap<String, u64>,
    pub images: BTreeMap<String, [u64; 2]>,
    /// Derived from the source, for kernels that a simulator counts only in part.
    pub flops: Option<f64>,
    pub global_read_bytes: Option<f64>,
    pub global_write_bytes: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    kernel: Vec<CorpusKernel>,
}

/// Reads a user's own manifest, in the corpus's format.
pub fn read_manifest(path: &Path) -> Result<Vec<CorpusKernel>, FileError> {
    let manifest: Manifest = toml::from_str(&read_text_file(path)?).map_err(|error| FileError::new(path, error))?;
    Ok(manifest.kernel)
}

pub fn families() -> Vec<Family> {
    let mut families = Vec::new();
    for (name, text) in embedded_texts(&FILES).filter(|(name, _)| name.ends_with(".cl")) {
        let manifest = FILES.get_file(Path::new(name).with_extension("toml")).expect("each file has a manifest");
        let manifest: Manifest = toml::from_slice(manifest.contents()).expect("a test reads every manifest");
        families.push(Family { source: Source { name: name.into(), ..Source::new(text) }, kernels: manifest.kernel });
    }
    families
}

impl CorpusLaunch {
    /// The launch, with the sides of its images among its arguments.
    pub fn launch(&self) -> Launch {
        let mut launch = self.given.clone();
        for (image, [width, height]) in &self.images {
            launch.args.insert(format!("{image}.width"), *width);
            launch.args.insert(format!("{image}.height"), *height);
        }
        launch
    }
}
