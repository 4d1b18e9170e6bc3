//! The answer of `platforms`.

use serde::Serialize;
use utoipa::ToSchema;

use super::prediction::PlatformName;
use crate::app::KnownHardware;
use crate::hardware::Product;

#[derive(Debug, Serialize, ToSchema)]
pub struct PlatformsResponse {
    pub default: String,
    /// Empty under a filter.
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
    pub architecture: &'static str,
    pub compute_units: u32,
    /// Peak, in single precision.
    pub flops_per_second: f64,
    pub bytes_per_second: f64,
    /// Null where it depends on the host.
    pub memory_bytes: Option<u64>,
}

impl From<KnownHardware> for PlatformsResponse {
    fn from(KnownHardware { default, platforms, products }: KnownHardware) -> Self {
        let platforms = platforms.into_iter().map(|known| {
            let mapping = known.has_learned_mapping.then_some("mapping");
            let coarsening = known.has_learned_coarsening.then_some("coarsening");
            MeasuredPlatform {
                names: (&known.platform).into(),
                measured: mapping.into_iter().chain(coarsening).collect(),
            }
        });
        let devices = products.into_iter().map(DeviceSummary::from).collect();
        PlatformsResponse { default: default.name, platforms: platforms.collect(), devices }
    }
}

impl From<&'static Product> for DeviceSummary {
    fn from(product: &'static Product) -> Self {
        let device = product.device();
        DeviceSummary {
            id: &product.id,
            name: device.name,
            kind: device.kind.into(),
            architecture: &product.architecture,
            compute_units: device.compute_units,
            flops_per_second: device.rates.single,
            bytes_per_second: device.memory.bandwidth,
            memory_bytes: device.memory.bytes,
        }
    }
}
