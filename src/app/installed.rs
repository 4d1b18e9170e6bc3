//! The platform and the model that replace the shipped defaults on this machine.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Error;
use crate::hardware::Platform;
use crate::model::Model;
use crate::system::destination::Destination;

/// What `--platform` calls the installed platform, whatever its own name.
pub const NAME: &str = "local";

pub fn folder() -> PathBuf {
    dirs::config_dir().unwrap_or_else(|| PathBuf::from(".config")).join("kerncast")
}

/// The file need not exist.
pub fn platform_path() -> PathBuf {
    folder().join("platform.toml")
}

/// The bundle that the user asked for, or else the installed one. With neither, the shipped model answers.
pub fn model_folder(asked: Option<&Path>) -> Option<PathBuf> {
    let installed = || Some(model_path()).filter(|path| path.join("manifest.json").exists());
    asked.map(PathBuf::from).or_else(|| installed().filter(|path| !Model::predates_learned_times(path)))
}

/// Says why an installed model is passed over, if it is. Its corrections were learned for another estimate.
pub fn outdated_model_warning() -> Option<String> {
    let path = model_path();
    Model::predates_learned_times(&path).then(|| {
        format!(
            "the model in {} is from kerncast 0.1 and has no learned times, so the shipped one answers; \
             run `kerncast adapt` again or remove that folder, or name it with --model to use it anyway",
            path.display()
        )
    })
}

pub fn load_model(folder: Option<&Path>) -> Result<Arc<Model>, Error> {
    match folder {
        Some(folder) => Ok(Arc::new(Model::load(folder)?)),
        None => Ok(Model::shipped()),
    }
}

/// Refuses now what [`install`] would refuse after a long measurement.
pub(super) fn check_writable(with_model: bool) -> Result<(), Error> {
    Destination::new(platform_path(), &[])?;
    if with_model {
        Model::check_destination(&model_path())?;
    }
    Ok(())
}

/// The model goes first, since it still answers for every platform that it did before.
pub(super) fn install(platform: &Platform, model: Option<&Model>) -> Result<(), Error> {
    if let Some(model) = model {
        model.save(&model_path())?;
    }
    Ok(Destination::new(platform_path(), &[])?.write(platform.to_toml())?)
}

pub(super) fn model_path() -> PathBuf {
    folder().join("model")
}
