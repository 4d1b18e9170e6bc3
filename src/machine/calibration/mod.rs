//! A platform from this machine's devices, or from a log of clpeak.

mod benchmarks;
mod clpeak;
mod collective;
mod first_profile;
mod fit;
mod micro;
mod recognition;

use indicatif::ProgressBar;
use itertools::iproduct;

use self::benchmarks::{Benchmarks, STEPS};
use self::collective::{CollectivePoint, fit_collective};
use self::first_profile::FirstProfile;
pub use self::first_profile::reported_profile;
use super::Machine;
use super::probe::{Collective, Probe, ProbeError};
use crate::hardware::{
    CollectiveModel, Collectives, Device, DeviceKind, Link, LinkKind, Platform, PlatformError, Segment,
};

const KINDS: [DeviceKind; 2] = [DeviceKind::Cpu, DeviceKind::Gpu];
const SMALL_COPY_BYTES: u64 = 1 << 10;
const LARGE_COPY_BYTES: u64 = 16 << 20;

/// Profiles the machine's main CPU and GPU, and the copies to several of its devices at once.
pub fn calibrate(
    machine: &mut Machine,
    name: &str,
    quick: bool,
    progress: &ProgressBar,
) -> Result<Platform, ProbeError> {
    let reported: Vec<Device> = machine.devices.iter().map(reported_profile).collect();
    let profiled: Vec<usize> = KINDS.into_iter().filter_map(|kind| main_device(&reported, kind)).collect();
    progress.set_length(STEPS * profiled.len() as u64);
    let mut profiles = Vec::new();
    for device in profiled {
        profiles.push(Benchmarks::new(&mut machine.probe, &machine.devices[device], quick, progress).run()?);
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
    // The caller copies even to a device that shares the memory, so every byte counts.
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
        let seconds = machine.probe.copy(&indices[..count], direction, bytes)?;
        points.push(CollectivePoint { devices: count, bytes: bytes as f64, seconds });
    }
    Ok(fit_collective(&points))
}

/// The first device of its kind. A card comes before a GPU that is built into the CPU.
fn main_device(devices: &[Device], kind: DeviceKind) -> Option<usize> {
    let is_built_in = |device: &Device| device.link.as_ref().is_some_and(|link| link.kind == LinkKind::Shared);
    let of_kind = devices.iter().enumerate().filter(|(_, device)| device.kind == kind);
    of_kind.min_by_key(|(_, device)| is_built_in(device)).map(|(index, _)| index)
}

/// A GPU without a CPU stands beside this machine's, as the catalogue has it.
fn platform_of(name: &str, devices: &[Device]) -> Platform {
    let [cpu, gpu] = KINDS.map(|kind| main_device(devices, kind).map(|index| devices[index].clone()));
    let mut cpu = cpu.unwrap_or_else(|| {
        let host = FirstProfile::of_host().device;
        tracing::warn!("there is no CPU among the devices, so typical figures for this one, {}, stand in", host.name);
        host
    });
    // Measurements find a device by its name, and Apple gives both parts of a chip the same.
    if gpu.as_ref().is_some_and(|gpu| gpu.name == cpu.name) {
        cpu.name += " CPU";
    }
    Platform { name: name.into(), cpu, gpu, collectives: None, chosen_as: None }
}
