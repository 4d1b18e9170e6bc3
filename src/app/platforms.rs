//! Finding a platform by its name, choosing the default one, and listing the known hardware.

use std::path::{Path, PathBuf};

use super::this_machine::{Recognised, this_machine};
use super::{Error, Project, installed};
use crate::hardware::names::{self, NameError};
use crate::hardware::{Architecture, MEASURED_PLATFORMS, Part, Platform, PlatformError, Product};
use crate::model::Model;
use crate::system::files::{FileError, read_text_file};

pub struct KnownHardware {
    pub default: Platform,
    /// The default platform comes first. A filter leaves them all out.
    pub platforms: Vec<KnownPlatform>,
    pub products: Vec<&'static Product>,
}

pub struct KnownPlatform {
    pub platform: Platform,
    pub has_learned_mapping: bool,
    pub has_learned_coarsening: bool,
}

/// With a `filter`, only the devices that have each of its words in a name, in their architecture or as their kind.
pub fn known_hardware(model: &Model, default: &Platform, filter: Option<&str>) -> KnownHardware {
    if let Some(filter) = filter {
        return KnownHardware {
            default: default.clone(),
            platforms: Vec::new(),
            products: names::products_matching(filter),
        };
    }
    let others = MEASURED_PLATFORMS.iter().filter(|(name, _)| *name != default.name);
    let all = [default.clone()].into_iter().chain(others.filter_map(|(name, _)| Platform::named(name).ok()));
    let platforms = all.map(|platform| KnownPlatform {
        has_learned_mapping: model.has_learned_mapping(&platform),
        has_learned_coarsening: model.has_learned_coarsening(&platform),
        platform,
    });
    KnownHardware {
        default: default.clone(),
        platforms: platforms.collect(),
        products: Product::all().iter().collect(),
    }
}

/// A device or a platform as a file to edit, or an architecture's table. What is shipped keeps its sources.
/// There is none for a name such as `rtx`, which is no platform but a filter that finds some devices.
pub fn platform_text(name: &str) -> Result<Option<String>, Error> {
    if let Some(text) = Product::with_id(name).map(Product::profile_text).or_else(|| Architecture::shipped_text(name)) {
        return Ok(Some(text));
    }
    let platform = match Project::default().platform(Some(name)) {
        Err(Error::Platform(PlatformError::Name(_))) if !names::products_matching(name).is_empty() => return Ok(None),
        outcome => outcome?,
    };
    // A platform that was found by one device's name is called by that device's id.
    let product = names::find(name).ok().filter(|product| product.id == platform.name);
    Ok(Some(product.map_or_else(|| platform.to_toml(), Product::profile_text)))
}

/// The platform of the command line and the editor, where nothing names one and none is installed.
pub(super) fn own_platform() -> Platform {
    match this_machine() {
        Ok(machine) => Platform { chosen_as: Some("this machine".into()), ..platform_of(machine) },
        Err(cause) => Platform { chosen_as: Some(format!("a typical desktop, since {cause}")), ..Platform::default() },
    }
}

/// Finds a platform without reading any file, as a service must. `default` may be named too, and may get another device.
pub fn find_shipped_platform(name: &str, default: &Platform) -> Result<Platform, Error> {
    // A plus sign in a query string arrives as a space.
    let is_default = |text: &str| text.replace('+', " ") == default.name.replace('+', " ");
    if is_default(name) {
        return Ok(default.clone());
    }
    Platform::named_among(name, |text| Ok(is_default(text).then(|| Part::Platform(default.clone()))))
}

/// Finds shipped hardware, this machine, or a file in `folder`. Any of them may stand on either side of a plus sign.
pub(super) fn find_platform(name: &str, folder: &Path) -> Result<Platform, Error> {
    let outcome = Platform::named_among(name, |text| own_part(text, folder));
    if let Err(Error::Platform(PlatformError::Name(NameError::Unknown { name: unknown, .. }))) = &outcome
        && looks_like_a_path(unknown)
    {
        // Reading it tells why it is no file.
        read_part(&folder.join(unknown))?;
    }
    outcome
}

/// The files that [`find_platform`] may read for this name.
pub(super) fn platform_files(name: &str, folder: &Path) -> Vec<PathBuf> {
    let asked = std::cell::RefCell::new(Vec::new());
    // The search itself tells which stretches of the name it tries as files.
    let _ = Platform::named_among(name, |text| {
        asked.borrow_mut().push(folder.join(text));
        own_part(text, folder)
    });
    asked.into_inner()
}

fn own_part(name: &str, folder: &Path) -> Result<Option<Part>, Error> {
    if name == installed::NAME && installed::platform_path().exists() {
        return read_part(&installed::platform_path()).map(Some);
    }
    let path = folder.join(name);
    if path.is_file() {
        return read_part(&path).map(Some);
    }
    if name != installed::NAME {
        return Ok(None);
    }
    let machine = this_machine().map_err(|cause| {
        PlatformError::Invalid(format!(
            "`{name}` is not installed, and {cause}. `kerncast calibrate --install` measures it"
        ))
    })?;
    Ok(Some(Part::Platform(platform_of(machine))))
}

fn platform_of(Recognised { cpu, gpu, cores }: Recognised) -> Platform {
    let whole = Platform::of_shipped(&format!("{}+{}", cpu.id, gpu.id), &cpu.id, &gpu.id);
    match cores.filter(|&cores| cores < cpu.compute_units) {
        Some(cores) => Platform { cpu: whole.cpu.part(cores), ..whole },
        None => whole,
    }
}

/// A driver's name may have a slash or a point too, but it has spaces beside them.
fn looks_like_a_path(name: &str) -> bool {
    name.ends_with(".toml") || name.starts_with(['/', '.']) || name.contains(['/', '.']) && !name.contains(' ')
}

fn read_part(path: &Path) -> Result<Part, Error> {
    Ok(Part::from_toml(&read_text_file(path)?).map_err(|error| FileError::new(path, error))?)
}
