//! Finding a platform by its name, and listing the known hardware.

use std::path::{Path, PathBuf};

use super::{Error, Project, installed};
use crate::hardware::{Architecture, Device, MEASURED_PLATFORMS, Platform, PlatformError, Product};
use crate::model::Model;
use crate::system::files::{FileError, read_text_file};

pub struct KnownHardware {
    /// The default platform comes first.
    pub platforms: Vec<KnownPlatform>,
    /// Each shipped device, with its id.
    pub devices: Vec<(&'static str, Device)>,
}

pub struct KnownPlatform {
    pub platform: Platform,
    pub has_learned_mapping: bool,
    pub has_learned_coarsening: bool,
}

pub fn known_hardware(model: &Model, default: &Platform) -> KnownHardware {
    let others = MEASURED_PLATFORMS.iter().filter(|(name, _)| *name != default.name);
    let all = [default.clone()].into_iter().chain(others.filter_map(|(name, _)| Platform::named(name).ok()));
    let platforms = all.map(|platform| KnownPlatform {
        has_learned_mapping: model.has_learned_mapping(&platform),
        has_learned_coarsening: model.has_learned_coarsening(&platform),
        platform,
    });
    let devices = Device::shipped_ids().filter_map(|id| Some((id, Device::shipped(id)?)));
    KnownHardware { platforms: platforms.collect(), devices: devices.collect() }
}

/// A device or a platform as a file to edit, or an architecture's table. What is shipped keeps its sources.
pub fn platform_text(name: &str) -> Result<String, Error> {
    match Product::with_id(name).map(Product::profile_text).or_else(|| Architecture::shipped_text(name)) {
        Some(text) => Ok(text),
        None => Ok(Project::default().platform(Some(name))?.to_toml()),
    }
}

/// Finds a platform without reading any file, as a service must. `default` may be named too, and may get another device.
pub fn find_shipped_platform(name: &str, default: &Platform) -> Result<Platform, Error> {
    let Some(after_default) = name.strip_prefix(&default.name) else { return Ok(Platform::named(name)?) };
    // A plus sign in a query string arrives as a space.
    match after_default.strip_prefix(['+', ' ']) {
        Some(device) => Ok(default.clone().with(device)?),
        None if after_default.is_empty() => Ok(default.clone()),
        None => Ok(Platform::named(name)?),
    }
}

/// Finds a shipped platform, the installed one, or a file in `folder`. The last two may have `+DEVICE` after them.
pub(super) fn find_platform(name: &str, folder: &Path) -> Result<Platform, Error> {
    let not_shipped = match Platform::named(name) {
        Ok(platform) => return Ok(platform),
        Err(error) => error,
    };
    if name == installed::NAME && installed::platform_path().exists() {
        return read_platform(&installed::platform_path());
    }
    let path = folder.join(name);
    if path.is_file() {
        return read_platform(&path);
    }
    if let PlatformError::Unknown(_) = not_shipped
        && let Some((base, device)) = name.rsplit_once('+')
    {
        return Ok(find_platform(base, folder)?.with(device)?);
    }
    let looks_like_a_path = name.contains(['/', '.']);
    if looks_like_a_path { read_platform(&path) } else { Err(not_shipped.into()) }
}

/// The files that [`find_platform`] may read for this name.
pub(super) fn platform_files(name: &str, folder: &Path) -> Vec<PathBuf> {
    let ends = name.match_indices('+').map(|(end, _)| end).chain([name.len()]);
    ends.map(|end| folder.join(&name[..end])).collect()
}

fn read_platform(path: &Path) -> Result<Platform, Error> {
    Ok(Platform::from_toml(&read_text_file(path)?).map_err(|error| FileError::new(path, error))?)
}
