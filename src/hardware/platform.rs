//! A CPU, and the GPU beside it if there is one.

use serde::{Deserialize, Serialize};

use super::catalogue::Product;
use super::collective::Collectives;
use super::device::{Device, DeviceKind};
use super::names::{self, NameError};
use super::pairing::Part;
use super::profile::{FORMAT_VERSION, check_version};

/// A current desktop, for where the user's own machine is not known.
const DEFAULT_CPU: &str = "ryzen-7-5800x";
const DEFAULT_GPU: &str = "rtx-3080";
pub(super) const MEASURED_CPU: &str = "core-i7-3820";

/// The platforms with public measurements, and their GPUs.
pub const MEASURED_PLATFORMS: [(&str, &str); 5] = [
    ("gtx970", "gtx-970"),
    ("tahiti", "radeon-hd-7970"),
    ("cypress", "radeon-hd-5900"),
    ("fermi", "gtx-480"),
    ("kepler", "tesla-k20c"),
];

/// Integrated GPUs, each with a CPU that it is built into. They share one memory, so no other CPU compares fairly.
const BUILT_INTO: [(&str, &str); 15] = [
    ("radeon-vega-8", "ryzen-7-5700g"),
    ("radeon-610m", "ryzen-7-7700x"),
    ("radeon-680m", "ryzen-7-6800h"),
    ("radeon-780m", "ryzen-7-7840u"),
    ("radeon-890m", "ryzen-ai-9-hx-370"),
    ("radeon-8060s", "ryzen-ai-max-395"),
    ("hd-530", "core-i7-6700k"),
    ("hd-630", "core-i7-7700k"),
    ("uhd-620", "core-i7-8550u"),
    ("uhd-630", "core-i7-8700k"),
    ("uhd-750", "core-i7-11700k"),
    ("uhd-770", "core-i7-12700k"),
    ("iris-xe", "core-i7-1165g7"),
    ("arc-meteor-lake", "core-ultra-7-155h"),
    ("arc-140v", "core-ultra-7-258v"),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Platform {
    pub name: String,
    pub cpu: Device,
    pub gpu: Option<Device>,
    /// Copies to and from several of the machine's devices at once.
    pub collectives: Option<Collectives>,
    /// Where nothing named a platform: what this one is, and why it was taken.
    #[serde(skip)]
    pub chosen_as: Option<String>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PlatformError {
    #[error(transparent)]
    Name(#[from] NameError),
    #[error("bad platform: {0}")]
    Invalid(String),
}

/// Each device is the name of a shipped product, or a profile of its own.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PlatformFile {
    version: u32,
    name: String,
    cpu: toml::Value,
    gpu: Option<toml::Value>,
    collectives: Option<Collectives>,
}

impl Platform {
    /// Reads a platform file, or a device's profile to stand beside a shipped device of the other kind.
    pub fn from_toml(text: &str) -> Result<Platform, PlatformError> {
        Part::from_toml(text).map(Part::into_platform)
    }

    /// The platform as a file that [`Platform::from_toml`] reads.
    pub fn to_toml(&self) -> String {
        format!("version = {FORMAT_VERSION}\n{}", toml::to_string(self).expect("a platform is plain data"))
    }

    /// The device that coarsening is for: the GPU, or else the CPU.
    pub fn target(&self) -> &Device {
        self.gpu.as_ref().unwrap_or(&self.cpu)
    }

    /// The device that the user has in mind: the CPU if the platform was named by that alone, and else the target.
    pub(crate) fn named_device(&self) -> &Device {
        let is_cpu = |product: &Product| product.device().kind == DeviceKind::Cpu;
        let is_named_by_cpu = self.name == self.cpu.name || Product::with_id(&self.name).is_some_and(is_cpu);
        if is_named_by_cpu { &self.cpu } else { self.target() }
    }

    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        [&self.cpu].into_iter().chain(&self.gpu)
    }

    /// Both ids are in the catalogue.
    pub(crate) fn of_shipped(name: &str, cpu: &str, gpu: &str) -> Platform {
        let [cpu, gpu] = [cpu, gpu].map(shipped);
        Platform { name: name.into(), cpu, gpu: Some(gpu), collectives: None, chosen_as: None }
    }

    pub(super) fn from_platform_file(text: &str) -> Result<Platform, PlatformError> {
        let file: PlatformFile = toml::from_str(text)?;
        check_version(file.version.into()).map_err(PlatformError::Invalid)?;
        let name = plain_spaces(&file.name);
        let device = |entry: toml::Value, kind: DeviceKind| {
            let device = match entry {
                toml::Value::String(product) => names::find_of_kind(&product, kind)?.device(),
                profile => profile.try_into::<Device>()?.tidied()?,
            };
            let wrong_kind = || PlatformError::Invalid(format!("`{name}` must pair one CPU with one GPU"));
            if device.kind == kind { Ok(device) } else { Err(wrong_kind()) }
        };
        let cpu = device(file.cpu, DeviceKind::Cpu)?;
        let gpu = file.gpu.map(|gpu| device(gpu, DeviceKind::Gpu)).transpose()?;
        Ok(Platform { name, cpu, gpu, collectives: file.collectives, chosen_as: None })
    }

    /// One device, beside the one that goes with it.
    pub(super) fn around(name: String, device: Device) -> Platform {
        let other = shipped(partner_of(&device));
        let (cpu, gpu) = if device.kind == DeviceKind::Cpu { (device, other) } else { (other, device) };
        Platform { name, cpu, gpu: Some(gpu), collectives: None, chosen_as: None }
    }

    /// What was measured of the links does not hold for another device.
    pub(super) fn with_device(self, device: Device) -> Platform {
        match device.kind {
            DeviceKind::Cpu => Platform { cpu: device, collectives: None, chosen_as: None, ..self },
            DeviceKind::Gpu => Platform { gpu: Some(device), collectives: None, chosen_as: None, ..self },
        }
    }
}

impl Default for Platform {
    /// A current desktop. It is the same on every machine.
    fn default() -> Self {
        Platform::of_shipped(&format!("{DEFAULT_CPU}+{DEFAULT_GPU}"), DEFAULT_CPU, DEFAULT_GPU)
    }
}

impl Device {
    /// What the model has learned is found by a device's name, and text from a web page has other kinds of space.
    pub(super) fn tidied(self) -> Result<Device, PlatformError> {
        let device = Device { name: plain_spaces(&self.name), ..self };
        device.check()?;
        Ok(device)
    }
}

impl From<toml::de::Error> for PlatformError {
    fn from(error: toml::de::Error) -> Self {
        PlatformError::Invalid(error.to_string().trim_end().into())
    }
}

/// The id of the device that it was measured with, or of the other half of its chip, or else of the default's.
fn partner_of(device: &Device) -> &'static str {
    let is_product = |id: &str| Product::with_id(id).is_some_and(|product| product.name == device.name);
    let (measured, default) = match device.kind {
        DeviceKind::Cpu => (is_product(MEASURED_CPU).then_some(MEASURED_PLATFORMS[0].1), DEFAULT_GPU),
        DeviceKind::Gpu => {
            (MEASURED_PLATFORMS.iter().any(|(_, gpu)| is_product(gpu)).then_some(MEASURED_CPU), DEFAULT_CPU)
        }
    };
    // Drivers print one name for both halves of such a chip.
    let listed = Product::all().iter().find(|product| product.name == device.name);
    let shares_a_name = |other: &&Product| {
        other.kind() != device.kind
            && (other.other_names.contains(&device.name)
                || listed.is_some_and(|listed| listed.other_names.contains(&other.name)))
    };
    let other_half = Product::all().iter().find(shares_a_name).map(|product| product.id.as_str());
    let built_into = BUILT_INTO.iter().find(|(gpu, _)| is_product(gpu)).map(|&(_, cpu)| cpu);
    measured.or(other_half).or(built_into).unwrap_or(default)
}

fn shipped(id: &str) -> Device {
    Device::shipped(id).expect("the id is from the catalogue")
}

fn plain_spaces(name: &str) -> String {
    name.replace(char::is_whitespace, " ")
}
