//! From a name such as `ryzen-7-3700x+a100` to a platform.

use itertools::Itertools;

use super::catalogue::Product;
use super::device::Device;
use super::names;
use super::platform::{MEASURED_CPU, MEASURED_PLATFORMS, Platform, PlatformError};

/// A name with more pieces than this is not searched for the place where one device ends and the next starts.
const MAX_PIECES: usize = 24;

/// What stands on one side of a plus sign.
#[expect(clippy::large_enum_variant, reason = "a name has two of them, for a moment")]
pub enum Part {
    /// A device, after what it is called in the platform's name.
    Device(String, Device),
    Platform(Platform),
}

impl Platform {
    /// A measured platform, a CPU and a GPU joined by `+`, or one device. A device goes by its id, by the name that its
    /// driver prints, or by a part of either.
    pub fn named(name: &str) -> Result<Platform, PlatformError> {
        Platform::named_among(name, |_| Ok(None))
    }

    /// Like [`Platform::named`], where `find_other` knows more names, such as those of files. It is asked after the
    /// ids and before the search.
    pub(crate) fn named_among<E: From<PlatformError>>(
        name: &str,
        find_other: impl Fn(&str) -> Result<Option<Part>, E>,
    ) -> Result<Platform, E> {
        // A plus sign in a query string arrives as a space.
        if let Some(parts) = name.splitn(MAX_PIECES, ['+', ' ']).map(Part::with_id).collect() {
            return Ok(join(name, parts)?);
        }
        let find = |text: &str| -> Result<Option<Part>, E> {
            let text = text.trim();
            if let Some(part) = Part::with_id(text) {
                return Ok(Some(part));
            }
            Ok(find_other(text)?
                .or_else(|| names::candidates(text).into_iter().exactly_one().ok().map(Part::of_product)))
        };
        let mut unknown = name;
        if name.contains('+') {
            match split(name, '+', find)? {
                Ok(parts) => return Ok(join(name, parts)?),
                Err(piece) => unknown = piece,
            }
        } else {
            let find_specific = |text: &str| {
                let is_enough = text == name || Part::with_id(text).is_some() || names::is_specific(text);
                if is_enough { find(text) } else { find_other(text) }
            };
            // Spaces stand within names too, so what does not make a platform is one name that is not known.
            if let Some(platform) = split(name, ' ', find_specific)?.ok().and_then(|parts| join(name, parts).ok()) {
                return Ok(platform);
            }
        }
        Err(PlatformError::Name(names::why_not_found(unknown.trim())).into())
    }

    /// This platform with one of its devices replaced by a shipped one, or with a GPU added.
    pub fn with(self, name: &str) -> Result<Platform, PlatformError> {
        join(name, vec![Part::Platform(self), Part::of_product(names::find(name)?)])
    }
}

impl Part {
    /// Reads a platform file, or a device's profile.
    pub fn from_toml(text: &str) -> Result<Part, PlatformError> {
        if !Device::is_profile(&toml::from_str(text)?) {
            return Platform::from_platform_file(text).map(Part::Platform);
        }
        let device = toml::from_str::<Device>(text)?.tidied()?;
        Ok(Part::Device(device.name.clone(), device))
    }

    pub(super) fn into_platform(self) -> Platform {
        match self {
            Part::Device(name, device) => Platform::around(name, device),
            Part::Platform(platform) => platform,
        }
    }

    fn with_id(id: &str) -> Option<Part> {
        match MEASURED_PLATFORMS.iter().find(|(name, _)| name.eq_ignore_ascii_case(id)) {
            Some((name, gpu)) => Some(Part::Platform(Platform::of_shipped(name, MEASURED_CPU, gpu))),
            None => Product::with_id(id).map(Part::of_product),
        }
    }

    fn of_product(product: &Product) -> Part {
        Part::Device(product.id.clone(), product.device())
    }

    fn name(&self) -> &str {
        match self {
            Part::Device(name, _) => name,
            Part::Platform(platform) => &platform.name,
        }
    }
}

/// Cuts a name into the longest stretches that `find` knows, since a separator may also stand within a name.
/// The inner error is the first piece that belongs to none.
fn split<E>(
    name: &str,
    separator: char,
    find: impl Fn(&str) -> Result<Option<Part>, E>,
) -> Result<Result<Vec<Part>, &str>, E> {
    let cuts = name.match_indices(separator).map(|(place, _)| place).take(MAX_PIECES);
    let ends = cuts.chain([name.len()]).collect_vec();
    let mut parts = Vec::new();
    let mut start = 0;
    'parts: while start <= name.len() {
        let later_ends = &ends[ends.partition_point(|&end| end < start)..];
        for &end in later_ends.iter().rev() {
            if let Some(part) = find(&name[start..end])? {
                parts.push(part);
                start = end + 1;
                continue 'parts;
            }
        }
        return Ok(Err(&name[start..later_ends[0]]));
    }
    Ok(Ok(parts))
}

/// A device replaces a platform's own of that kind. Of two platforms, the first gives the CPU and the second the GPU.
fn join(asked: &str, parts: Vec<Part>) -> Result<Platform, PlatformError> {
    let name = parts.iter().map(Part::name).join("+");
    let mut parts = parts.into_iter();
    let mut joined = parts.next().expect("every name has a first piece");
    for next in parts {
        joined = Part::Platform(match (joined, next) {
            (Part::Device(_, first), Part::Device(_, second)) if first.kind == second.kind => {
                return Err(PlatformError::Invalid(format!("`{asked}` must pair one CPU with one GPU")));
            }
            (Part::Device(_, device), Part::Platform(platform)) => platform.with_device(device),
            (first, Part::Device(_, device)) => first.into_platform().with_device(device),
            (Part::Platform(first), Part::Platform(second)) => first.with_device(second.target().clone()),
        });
    }
    Ok(Platform { name, ..joined.into_platform() })
}
