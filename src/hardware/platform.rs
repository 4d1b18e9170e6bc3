//! A CPU, and the GPU beside it if there is one.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::collective::Collectives;
use super::device::{Device, DeviceKind};
use super::profile::{FORMAT_VERSION, check_version};

pub const DEFAULT_PLATFORM: &str = "gtx970";
const MEASURED_CPU: &str = "core-i7-3820";

/// The platforms with public measurements, and their GPUs.
pub const MEASURED_PLATFORMS: [(&str, &str); 5] = [
    ("gtx970", "gtx-970"),
    ("tahiti", "radeon-hd-7970"),
    ("cypress", "radeon-hd-5900"),
    ("fermi", "gtx-480"),
    ("kepler", "tesla-k20c"),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Platform {
    pub name: String,
    pub cpu: Device,
    pub gpu: Option<Device>,
    /// Copies to and from several of the machine's devices at once.
    pub collectives: Option<Collectives>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PlatformError {
    #[error(
        "unknown platform `{0}`; give one of {measured}, or CPU+GPU from the devices {devices}",
        measured = MEASURED_PLATFORMS.iter().map(|(name, _)| name).join(", "),
        devices = Device::shipped_ids().join(", "),
    )]
    Unknown(String),
    #[error("bad platform: {0}")]
    Invalid(String),
}

/// Each device is the id of a shipped profile, or a profile of its own.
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
    /// A measured platform, a pair such as `ryzen-7-3700x+a100`, or one device beside the default platform's other.
    pub fn named(name: &str) -> Result<Platform, PlatformError> {
        let id = MEASURED_PLATFORMS.iter().find(|(measured, _)| *measured == name).map_or(name, |(_, gpu)| gpu);
        // A plus sign in a query string arrives as a space.
        let devices =
            id.split(['+', ' ']).map(|id| Device::shipped(id).ok_or_else(|| PlatformError::Unknown(name.into())));
        Platform::of(name.replace(' ', "+"), devices.try_collect()?)
    }

    /// Reads a platform file, or a device profile to stand beside the default platform's other device.
    pub fn from_toml(text: &str) -> Result<Platform, PlatformError> {
        let invalid = |error: toml::de::Error| PlatformError::Invalid(error.to_string().trim_end().into());
        if Device::is_profile(&toml::from_str(text).map_err(invalid)?) {
            let device: Device = toml::from_str(text).map_err(invalid)?;
            return Platform::of(device.name.clone(), vec![device]);
        }
        let file: PlatformFile = toml::from_str(text).map_err(invalid)?;
        check_version(file.version.into()).map_err(PlatformError::Invalid)?;
        let device = |entry: toml::Value| match entry {
            toml::Value::String(id) => Device::shipped(&id).ok_or(PlatformError::Unknown(id)),
            profile => profile.try_into().map_err(invalid),
        };
        let (cpu, gpu) = (device(file.cpu)?, file.gpu.map(device).transpose()?);
        let has_gpu = gpu.is_some();
        let platform = Platform::of(file.name, [cpu].into_iter().chain(gpu).collect())?;
        Ok(Platform { gpu: platform.gpu.filter(|_| has_gpu), collectives: file.collectives, ..platform })
    }

    /// The platform as a file that [`Platform::from_toml`] reads.
    pub fn to_toml(&self) -> String {
        format!("version = {FORMAT_VERSION}\n{}", toml::to_string(self).expect("a platform is plain data"))
    }

    /// The device that coarsening is for: the GPU, or else the CPU.
    pub fn target(&self) -> &Device {
        self.gpu.as_ref().unwrap_or(&self.cpu)
    }

    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        [&self.cpu].into_iter().chain(&self.gpu)
    }

    /// This platform with one of its devices replaced by a shipped one, or with a GPU added.
    pub fn with(self, id: &str) -> Result<Platform, PlatformError> {
        let (device, name) =
            (Device::shipped(id).ok_or_else(|| PlatformError::Unknown(id.into()))?, format!("{}+{id}", self.name));
        Ok(match device.kind {
            DeviceKind::Cpu => Platform { name, cpu: device, collectives: None, ..self },
            DeviceKind::Gpu => Platform { name, gpu: Some(device), collectives: None, ..self },
        })
    }

    fn of(name: String, mut devices: Vec<Device>) -> Result<Platform, PlatformError> {
        // What the model has learned is found by a device's name, and text from a web page has other kinds of space.
        let name = name.replace(char::is_whitespace, " ");
        for device in &mut devices {
            device.name = device.name.replace(char::is_whitespace, " ");
        }
        devices.iter().try_for_each(Device::check)?;
        let pick = |kind, default| match devices.iter().filter(|device| device.kind == kind).at_most_one() {
            Ok(device) => Ok(device.cloned().or_else(|| Device::shipped(default)).expect("the defaults are shipped")),
            Err(_) => Err(PlatformError::Invalid(format!("`{name}` must pair one CPU with one GPU"))),
        };
        let (cpu, gpu) = (pick(DeviceKind::Cpu, MEASURED_CPU)?, pick(DeviceKind::Gpu, MEASURED_PLATFORMS[0].1)?);
        Ok(Platform { name, cpu, gpu: Some(gpu), collectives: None })
    }
}

impl Default for Platform {
    fn default() -> Self {
        Platform::named(DEFAULT_PLATFORM).expect("the default platform is shipped")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_cpu_pairs_with_any_gpu() {
        let platform = Platform::named("a100+ryzen-7-3700x").unwrap();
        assert!(platform.cpu.name.contains("3700X") && platform.target().name.contains("A100"));
        assert!(Platform::named("a100+v100").unwrap_err().to_string().contains("one CPU with one GPU"));
        assert!(Platform::named("h9000").unwrap_err().to_string().contains("tahiti"));
    }

    #[test]
    fn a_bad_figure_is_named() {
        let text = Platform::default().to_toml().replacen("compute_units = 4", "compute_units = 0", 1);
        assert!(Platform::from_toml(&text).unwrap_err().to_string().contains("`compute_units`"));
    }
}
