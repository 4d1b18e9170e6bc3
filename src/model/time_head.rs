//! The learned time: a bounded factor for each part of the analytical estimate, with an interval.
//!
//! A head reads the kernel vector, the regions' vectors weighed by their work, and the features. One head serves all
//! the devices of a kind, which it knows only by their figures. A device with times of its own gets a tuned copy.

use serde::{Deserialize, Serialize};

use super::encoder::Embedding;
use super::ensemble::{Ensemble, EnsembleShape};
use super::features::Scaler;
use super::heads::mean_of_members;
use super::interval::{Doubts, Spread};
use super::parts::Parts;
use super::time_features::OnDevice;
use crate::hardware::{Copies, Device, DeviceKind};
use crate::workload::FullLaunch;

pub const KERNEL_PARTS: usize = Parts::KERNEL.end - Parts::KERNEL.start;
/// Members whose logarithms of the time deviate by this share of their reach find a kernel fully unusual.
const UNUSUAL_DEVIATION: f64 = 0.08;
const MOST_UNUSUAL: f64 = 2.0;

/// What a head is, apart from its weights.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TimeLayout {
    pub kind: DeviceKind,
    /// The name of the only device that it is for, if it was tuned to one.
    pub device: Option<String>,
    /// The architectures that it has times of, each with its driver.
    pub architectures: Vec<String>,
    /// It scales the kernel vector, the regions' vector and then the features.
    pub scaler: Scaler,
    pub ensemble: EnsembleShape,
    /// The most that a kernel changes each part's factor, as a natural logarithm.
    pub reach: f32,
    pub spread: Spread,
}

#[derive(Clone)]
pub struct TimeHead {
    pub layout: TimeLayout,
    pub ensemble: Ensemble,
}

/// Later heads come before earlier ones.
#[derive(Clone, Default)]
pub struct TimeHeads(pub Vec<TimeHead>);

/// One launch on one device, as a head reads it.
#[derive(Clone, Debug)]
pub struct TimeInput {
    pub features: Vec<f32>,
    pub region_shares: Vec<f32>,
    /// The analytical estimate.
    pub parts: Parts,
    pub doubts: Doubts,
}

/// A device's predicted time.
#[derive(Clone, Copy, Debug)]
pub struct Forecast {
    pub parts: Parts,
    pub doubts: Doubts,
    /// See [`Spread::half_width`].
    pub half_width: f64,
}

impl TimeInput {
    pub fn new(on_device: OnDevice, launch: &FullLaunch, copies: Copies) -> TimeInput {
        TimeInput {
            features: on_device.features(),
            region_shares: on_device.region_shares(),
            parts: Parts::new(on_device.time, copies),
            doubts: Doubts::of_launch(on_device.summary, launch, on_device.counts),
        }
    }

    /// Each part's share of the kernel's time.
    pub fn kernel_shares(&self) -> impl Iterator<Item = f32> {
        let kernel = self.parts.kernel().max(f64::MIN_POSITIVE);
        self.parts.0[Parts::KERNEL].iter().map(move |part| ((part / kernel) as f32).max(f32::MIN_POSITIVE))
    }
}

impl Forecast {
    /// The interval of the time without the copies.
    pub fn interval(&self) -> [f64; 2] {
        let seconds = self.parts.with_data_in_place();
        [seconds / self.half_width.exp(), seconds * self.half_width.exp()]
    }
}

impl TimeHeads {
    /// Without a head for the device's kind, the estimate stands as it is.
    pub fn forecast(&self, device: &Device, embedding: &Embedding, input: &TimeInput) -> Forecast {
        match self.for_device(device) {
            Some(head) => head.forecast(device, embedding, input),
            None => {
                let doubts = Doubts { unmeasured: 1.0, ..input.doubts };
                Forecast { parts: input.parts, doubts, half_width: Spread::default().half_width(&doubts) }
            }
        }
    }

    pub fn for_device(&self, device: &Device) -> Option<&TimeHead> {
        self.tuned_to(device).or_else(|| self.for_kind(device.kind))
    }

    pub fn tuned_to(&self, device: &Device) -> Option<&TimeHead> {
        self.0.iter().rfind(|head| head.layout.kind == device.kind && head.layout.device.as_ref() == Some(&device.name))
    }

    pub fn for_kind(&self, kind: DeviceKind) -> Option<&TimeHead> {
        self.0.iter().rfind(|head| head.layout.kind == kind && head.layout.device.is_none())
    }
}

impl TimeLayout {
    /// A CPU's head mostly learns what its drivers make of code, and that misleads under another driver.
    fn knows_driver_of(&self, device: &Device) -> bool {
        let driver = under_driver(device);
        device.kind == DeviceKind::Gpu || self.architectures.iter().any(|known| known.ends_with(&driver))
    }
}

impl TimeHead {
    /// A copy whose corrections are this share of this head's.
    pub fn trusted(&self, trust: f32) -> TimeHead {
        let layout = TimeLayout { reach: trust * self.layout.reach, ..self.layout.clone() };
        TimeHead { layout, ensemble: self.ensemble.with_offsets(|offsets| offsets * trust) }
    }

    pub fn forecast(&self, device: &Device, embedding: &Embedding, input: &TimeInput) -> Forecast {
        let layout = &self.layout;
        let of_regions = embedding.of_regions(&input.region_shares);
        let columns = embedding.vector.iter().chain(&of_regions).chain(&input.features);
        let row: Vec<f32> = layout.scaler.apply(columns).chain([1.0]).collect();
        let factors = self.ensemble.answer(&row, &[layout.reach; KERNEL_PARTS]);

        let corrected = |factors: &[f64]| input.parts.corrected(Parts::KERNEL.start, factors);
        let parts = corrected(&mean_of_members(&factors, KERNEL_PARTS));
        let mut variance = 0.0;
        for member in factors.chunks(KERNEL_PARTS) {
            let own = corrected(&mean_of_members(member, KERNEL_PARTS));
            variance +=
                (own.with_data_in_place() / parts.with_data_in_place()).ln().powi(2) / layout.ensemble.members as f64;
        }
        let doubts = Doubts {
            unusual: (variance.sqrt() / f64::from(layout.reach).max(1e-6) / UNUSUAL_DEVIATION).min(MOST_UNUSUAL),
            unmeasured: f64::from(!layout.architectures.contains(&architecture_of(device))),
            ..input.doubts
        };
        let parts = if layout.knows_driver_of(device) { parts } else { input.parts };
        Forecast { parts, doubts, half_width: layout.spread.half_width(&doubts) }
    }
}

/// A CPU under another driver is another device. A GPU's drivers share their compiler.
pub fn architecture_of(device: &Device) -> String {
    match device.kind {
        DeviceKind::Cpu => device.architecture.id.clone() + &under_driver(device),
        DeviceKind::Gpu => device.architecture.id.clone(),
    }
}

fn under_driver(device: &Device) -> String {
    format!(" under {}", device.driver.id)
}
