//! A model on disk: `manifest.json` says what it is, and `weights.bin` holds its numbers as
//! little-endian `f32`: the token vectors, the encoder, and then the heads.

mod layout;
mod version1;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::layout::Layout;
use super::Model;
use super::features::{schema, time_schema};
use crate::system::destination::{DRAFT_PREFIX, Destination, check_folder_writable, direct_path, is_standard_output};
use crate::system::files::{FileError, sha256};

const FORMAT_VERSION: u32 = 2;
const MANIFEST: &str = "manifest.json";
const WEIGHTS: &str = "weights.bin";
/// The new manifest waits under this name while the weights are replaced.
const NEXT_MANIFEST: &str = ".kerncast-next-manifest.json";

/// How a model came to be.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Provenance {
    pub name: String,
    /// The recipe's text.
    pub recipe: String,
    /// The SHA-256 of each file that it was trained on.
    pub data: BTreeMap<String, String>,
    pub metrics: BTreeMap<String, f64>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum BundleError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("the model bundle {} is refused: {problem}", path.display())]
    Refused { path: PathBuf, problem: String },
    #[error("{} holds files that are not part of a model bundle, so it is left alone; give another folder", .0.display())]
    Occupied(PathBuf),
}

#[derive(Serialize, Deserialize)]
struct Manifest<Layout> {
    format_version: u32,
    /// Of the weights and of the layout, so that damage to either shows.
    sha256: String,
    provenance: Provenance,
    schema: Vec<String>,
    layout: Layout,
}

impl Model {
    pub fn load(folder: &Path) -> Result<Model, BundleError> {
        let read = |name| fs::read(folder.join(name)).map_err(|error| FileError::new(folder.join(name), error));
        let manifest = read(MANIFEST)?;
        let weights = read(WEIGHTS)?;
        let problem = match Model::from_bytes(&manifest, &weights) {
            Ok(model) => return Ok(model),
            Err(problem) => problem,
        };
        // The weights may be those of a save that was cut short, or that has ended since the manifest was read.
        for name in [NEXT_MANIFEST, MANIFEST] {
            if let Ok(manifest) = read(name)
                && let Ok(model) = Model::from_bytes(&manifest, &weights)
            {
                return Ok(model);
            }
        }
        Err(BundleError::Refused { path: folder.into(), problem })
    }

    /// Whether the folder holds a bundle from before models had learned times.
    pub(crate) fn predates_learned_times(folder: &Path) -> bool {
        fs::read(folder.join(MANIFEST)).is_ok_and(|manifest| format_version(&manifest) == Ok(1))
    }

    /// Refuses a folder that [`Model::save`] would, so that a long training need not end that way.
    pub fn check_destination(folder: &Path) -> Result<(), BundleError> {
        if is_standard_output(folder) {
            return Err(FileError::new(folder, "a model is a folder, so it cannot go to standard output").into());
        }
        let folder = &direct_path(folder);
        let file_error = |error| FileError::new(folder, error);
        match fs::read_dir(folder) {
            Ok(entries) => {
                let names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
                if !is_empty_or_a_bundle(folder, names.collect()) {
                    return Err(BundleError::Occupied(folder.into()));
                }
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(file_error(error).into()),
        }
        check_folder_writable(folder).map_err(file_error)?;
        for name in [MANIFEST, WEIGHTS] {
            Destination::new(folder.join(name), &[])?;
        }
        Ok(())
    }

    /// The folder itself stays, since it may be a mount point or someone's current folder. Wherever this is
    /// interrupted, [`Model::load`] finds the old model or the new one: replacing the weights switches between them.
    pub fn save(&self, folder: &Path) -> Result<(), BundleError> {
        Model::check_destination(folder)?;
        let folder = &direct_path(folder);
        let (manifest, weights) = self.to_bytes();
        for (name, bytes) in [(NEXT_MANIFEST, &manifest), (WEIGHTS, &weights), (MANIFEST, &manifest)] {
            Destination::new(folder.join(name), &[])?.write(bytes)?;
        }
        let next_manifest = folder.join(NEXT_MANIFEST);
        fs::remove_file(&next_manifest).map_err(|error| FileError::new(&next_manifest, error).into())
    }

    fn to_bytes(&self) -> (Vec<u8>, Vec<u8>) {
        let (layout, numbers) = Layout::of_model(self);
        let weights: Vec<u8> = numbers.into_iter().flat_map(f32::to_le_bytes).collect();
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            sha256: digest(&layout, &weights),
            provenance: self.provenance.clone(),
            schema: [schema(), time_schema()].concat(),
            layout,
        };
        (serde_json::to_vec_pretty(&manifest).expect("a manifest is plain data"), weights)
    }

    pub(super) fn from_bytes(manifest: &[u8], weights: &[u8]) -> Result<Model, String> {
        let numbers: Vec<f32> = weights.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        let format_version = format_version(manifest)?;
        match format_version {
            1 => {
                let stored = Manifest::<version1::Layout>::read(manifest, weights, &schema())?;
                let (layout, numbers) = stored.layout.migrate(&numbers)?;
                layout.into_model(&numbers, stored.provenance, short_version(&stored.sha256))
            }
            FORMAT_VERSION => {
                let stored = Manifest::<Layout>::read(manifest, weights, &[schema(), time_schema()].concat())?;
                stored.layout.into_model(&numbers, stored.provenance, short_version(&stored.sha256))
            }
            _ => Err(format!("it has format version {format_version}, and this kerncast reads 1 and {FORMAT_VERSION}")),
        }
    }
}

impl<Layout: Serialize + DeserializeOwned> Manifest<Layout> {
    fn read(manifest: &[u8], weights: &[u8], schema: &[String]) -> Result<Self, String> {
        let manifest: Self = serde_json::from_slice(manifest).map_err(damaged)?;
        check_schema(&manifest.schema, schema)?;
        if digest(&manifest.layout, weights) != manifest.sha256 {
            return Err(format!("{WEIGHTS} or the layout in {MANIFEST} is damaged: the checksum does not match"));
        }
        Ok(manifest)
    }
}

fn format_version(manifest: &[u8]) -> Result<u32, String> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u32,
    }
    let Versioned { format_version } = serde_json::from_slice(manifest).map_err(damaged)?;
    Ok(format_version)
}

fn digest(layout: &impl Serialize, weights: &[u8]) -> String {
    sha256(&[&postcard::to_stdvec(layout).expect("a layout is plain data"), weights])
}

fn short_version(digest: &str) -> String {
    digest[..12].into()
}

fn damaged(error: serde_json::Error) -> String {
    format!("{MANIFEST} is damaged: {error}")
}

fn check_schema(stored: &[String], own: &[String]) -> Result<(), String> {
    let Some(index) = (0..own.len().max(stored.len())).find(|&index| own.get(index) != stored.get(index)) else {
        return Ok(());
    };
    let name = |names: &[String]| names.get(index).map_or("nothing".into(), |name| format!("`{name}`"));
    Err(format!("its feature schema has {} where this kerncast has {}; train it again", name(stored), name(own)))
}

/// Other programs have a `manifest.json` and a `weights.bin` too, so the names alone do not tell.
fn is_empty_or_a_bundle(folder: &Path, mut names: Vec<String>) -> bool {
    #[derive(Deserialize)]
    #[expect(dead_code, reason = "only the keys' presence matters")]
    struct Signature {
        format_version: u32,
        provenance: serde::de::IgnoredAny,
    }
    // A file system's own folder lies at the top of a fresh volume.
    names.retain(|name| name != "lost+found" && !name.starts_with(DRAFT_PREFIX));
    let is_own_manifest =
        |name: &str| fs::read(folder.join(name)).is_ok_and(|bytes| serde_json::from_slice::<Signature>(&bytes).is_ok());
    names.iter().all(|name| match name.as_str() {
        MANIFEST => is_own_manifest(MANIFEST),
        WEIGHTS => is_own_manifest(MANIFEST) || is_own_manifest(NEXT_MANIFEST),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn refusal(edit: impl FnOnce(&mut String, &mut Vec<u8>)) -> String {
        let (manifest, mut weights) = Model::shipped().to_bytes();
        let mut manifest = String::from_utf8(manifest).unwrap();
        edit(&mut manifest, &mut weights);
        Model::from_bytes(manifest.as_bytes(), &weights).err().expect("it is refused")
    }

    #[test]
    fn a_saved_model_loads_unchanged_and_replaces_only_a_bundle() {
        let (folder, model) = (tempfile::tempdir().unwrap(), Model::shipped());
        let bundle = folder.path().join("new/bundle");
        for _ in 0..2 {
            model.save(&bundle).unwrap();
            assert_eq!(Model::load(&bundle).unwrap().to_bytes(), model.to_bytes());
        }
        assert_eq!(fs::read_dir(folder.path().join("new")).unwrap().count(), 1);
        fs::write(bundle.join("notes.txt"), "mine").unwrap();
        assert!(matches!(model.save(&bundle), Err(BundleError::Occupied(_))));
        assert!(bundle.join("notes.txt").exists());
    }

    #[test]
    fn another_programs_manifest_or_weights_are_left_alone() {
        for (name, text) in [(MANIFEST, r#"{"name": "my app"}"#), (WEIGHTS, "mine")] {
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join(name), text).unwrap();
            assert!(matches!(Model::shipped().save(folder.path()), Err(BundleError::Occupied(_))));
            assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), text);
        }
    }

    #[test]
    fn a_save_that_is_cut_short_leaves_the_old_model_or_the_new() {
        let folder = tempfile::tempdir().unwrap();
        let old = Model::shipped();
        old.save(folder.path()).unwrap();
        let mut new = Model::clone(&old);
        new.coarsening.push(old.coarsening[0].clone());
        let (manifest, weights) = new.to_bytes();

        fs::write(folder.path().join(NEXT_MANIFEST), manifest).unwrap();
        assert_eq!(Model::load(folder.path()).unwrap().to_bytes(), old.to_bytes());
        fs::write(folder.path().join(WEIGHTS), weights).unwrap();
        assert_eq!(Model::load(folder.path()).unwrap().to_bytes(), new.to_bytes());
    }

    #[test]
    fn refusals_name_the_cause() {
        assert!(refusal(|_, weights| weights[100] ^= 1).contains("weights.bin"));
        assert!(refusal(|manifest, _| manifest.truncate(200)).contains("manifest.json is damaged"));
        assert!(
            refusal(|manifest, _| *manifest = manifest.replace("mapping.barriers", "mapping.fences"))
                .contains("`mapping.fences`")
        );
        assert!(
            refusal(|manifest, _| *manifest = manifest.replace("\"format_version\": 2", "\"format_version\": 9"))
                .contains("version 9")
        );
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(200))]

        #[test]
        fn a_damaged_manifest_is_refused_or_gives_the_same_network(place in 0.0..1.0, byte in b'0'..=b'z') {
            let (mut manifest, weights) = Model::shipped().to_bytes();
            let place = (place * manifest.len() as f64) as usize;
            manifest[place] = byte;
            if let Ok(model) = Model::from_bytes(&manifest, &weights) {
                let saved: Manifest<Layout> = serde_json::from_slice(&model.to_bytes().0).unwrap();
                let shipped = Model::shipped();
                prop_assert!(saved.sha256.starts_with(shipped.version()));
            }
        }
    }
}
