//! A platform from this machine's devices, or from a log of clpeak.

mod benchmarks;
mod clpeak;
mod collective;
mod fit;
mod typical;

use indicatif::ProgressBar;
use itertools::iproduct;

use self::benchmarks::{Benchmarks, STEPS};
use self::collective::fit_collective;
pub use self::typical::reported_profile;
use self::typical::typical_device;
use super::Machine;
use super::probe::{Collective, Probe, ProbeError};
use crate::hardware::{
    CollectiveModel, Collectives, Device, DeviceKind, Link, LinkKind, Platform, PlatformError, Segment,
};

const SMALL_COPY_BYTES: u64 = 1 << 10;
const LARGE_COPY_BYTES: u64 = 16 << 20;

/// Profiles the machine's first CPU and first GPU, and the copies to several of its devices at once.
pub fn calibrate(
    machine: &mut Machine,
    name: &str,
    quick: bool,
    progress: &ProgressBar,
) -> Result<Platform, ProbeError> {
    let first_of = |kind| machine.devices.iter().find(|device| device.kind == kind);
    let profiled: Vec<_> = [DeviceKind::Cpu, DeviceKind::Gpu].into_iter().filter_map(first_of).collect();
    progress.set_length(STEPS * profiled.len() as u64);
    let mut profiles = Vec::new();
    for info in profiled {
        profiles.push(Benchmarks { probe: &mut machine.probe, info, quick, progress }.device()?);
    }
    let mut platform = platform_of(name, &profiles);
    if machine.devices.len() > 1 {
        progress.set_message("copies to several devices");
        let broadcast = measure_collective(machine, Collective::Broadcast, quick)?;
        let gather = measure_collective(machine, Collective::Gather, quick)?;
        platform.collectives = Some(Collectives { broadcast, gather });
    }
    Ok(platform)
}

/// Takes the figures from a log of clpeak, and runs nothing.
pub fn from_clpeak(name: &str, log: &str) -> Result<Platform, PlatformError> {
    Ok(platform_of(name, &clpeak::import_clpeak(log)?))
}

/// A link from one small and one large copy in each direction.
pub fn measure_link_roughly(probe: &mut Probe, device: usize) -> Result<Link, ProbeError> {
    let mut measure = |direction| {
        let small = probe.copy(&[device], direction, SMALL_COPY_BYTES)?;
        let large = probe.copy(&[device], direction, LARGE_COPY_BYTES)?;
        let bandwidth = LARGE_COPY_BYTES as f64 / (large - small).max(1e-9);
        Ok(vec![Segment { from_bytes: 0, latency_seconds: small, bandwidth }])
    };
    Ok(Link {
        kind: LinkKind::Bus,
        to_device: measure(Collective::Broadcast)?,
        from_device: measure(Collective::Gather)?,
    })
}

fn measure_collective(
    machine: &mut Machine,
    direction: Collective,
    quick: bool,
) -> Result<CollectiveModel, ProbeError> {
    let indices: Vec<usize> = machine.devices.iter().map(|device| device.index).collect();
    let powers = if quick { (8..=20).step_by(3) } else { (8..=26).step_by(1) };
    let mut points = Vec::new();
    for (count, power) in iproduct!(1..=indices.len(), powers) {
        let bytes = 1_u64 << power;
        points.push((count, bytes as f64, machine.probe.copy(&indices[..count], direction, bytes)?));
    }
    Ok(fit_collective(&points))
}

/// Takes the first device of each kind. A GPU without a CPU stands beside a typical one with this machine's cores.
fn platform_of(name: &str, devices: &[Device]) -> Platform {
    let first_of = |kind| devices.iter().find(|device| device.kind == kind).cloned();
    let cpu = first_of(DeviceKind::Cpu).unwrap_or_else(|| {
        let cores = crate::system::cores();
        tracing::warn!("there is no CPU among the devices, so a typical one with {cores} cores stands in");
        typical_device("A typical CPU", DeviceKind::Cpu, cores as u32, 0.0)
    });
    Platform { name: name.into(), cpu, gpu: first_of(DeviceKind::Gpu), collectives: None, chosen_as: None }
}
