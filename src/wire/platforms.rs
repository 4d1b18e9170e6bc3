//! The answer of `platforms`.

use serde::Serialize;
use utoipa::ToSchema;

use super::prediction::PlatformName;
use crate::app::KnownHardware;

#[derive(Debug, Serialize, ToSchema)]
pub struct PlatformsResponse {
    pub default: String,
    pub platforms: Vec<MeasuredPlatform>,
    /// Any CPU pairs with any GPU, as `CPU+GPU`.
    pub devices: Vec<DeviceSummary>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct MeasuredPlatform {
    #[serde(flatten)]
    pub names: PlatformName,
    /// The decisions that the model has learned from this platform: `mapping`, `coarsening` or both.
    pub measured: Vec<&'static str>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct DeviceSummary {
    pub id: &'static str,
    pub name: String,
    /// `cpu` or `gpu`.
    pub kind: &'static str,
    pub compute_units: u32,
    /// Peak, in single precision.
    pub flops_per_second: f64,
    pub bytes_per_second: f64,
}

impl From<KnownHardware> for PlatformsResponse {
    fn from(KnownHardware { platforms, devices }: KnownHardware) -> Self {
        let default = platforms[0].platform.name.clone();
        let platforms = platforms.into_iter().map(|known| {
            let mapping = known.has_learned_mapping.then_some("mapping");
            let coarsening = known.has_learned_coarsening.then_some("coarsening");
            MeasuredPlatform {
                names: (&known.platform).into(),
                measured: mapping.into_iter().chain(coarsening).collect(),
            }
        });
        let devices = devices.into_iter().map(|(id, device)| DeviceSummary {
            id,
            name: device.name,
            kind: device.kind.into(),
            compute_units: device.compute_units,
            flops_per_second: device.rates.single,
            bytes_per_second: device.memory.bandwidth,
        });
        PlatformsResponse { default, platforms: platforms.collect(), devices: devices.collect() }
    }
}
