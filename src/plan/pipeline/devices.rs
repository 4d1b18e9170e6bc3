//! The devices that a pipeline is placed on.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::file::{PipelineDevice, PipelineStep};
use crate::hardware::{Collectives, Copies, Device, DeviceKind, Link, Platform, PlatformError, Product, names};
use crate::plan::dataflow::DeviceMemory;
use crate::plan::task_graph::Names;
use crate::plan::{self, DeviceId, HOST, PlanError, PlanningError, Problem};

/// A [`DeviceId`] is an index into these.
#[derive(Clone)]
pub struct Devices(pub Vec<Target>);

#[derive(Clone)]
pub struct Target {
    pub name: String,
    /// The name that it shares with those that were defined together with it.
    pub group: String,
    pub kind: DeviceKind,
    pub profile: Device,
    /// A device without a link works in the host's memory.
    pub link: Option<Link>,
    /// It is a CPU, or a part of one, whose buffers are those of every other such device with the same link.
    pub shares_buffers: bool,
}

impl Devices {
    /// Where none is listed, the devices are the platform's.
    pub fn new(
        listed: &[PipelineDevice],
        steps: &[PipelineStep],
        platform: &Platform,
    ) -> Result<Devices, PlanningError> {
        let by_kind = |device: &Device| PipelineDevice { name: <&str>::from(device.kind).into(), ..Default::default() };
        let defaults = platform.devices().map(by_kind).collect_vec();
        let mut targets = Vec::new();
        for entry in if listed.is_empty() { &defaults } else { listed } {
            let profile = profile_of(entry, platform)?;
            let count = entry.count.unwrap_or(1);
            let link = match &entry.link {
                Some(name) => profile
                    .link_named(name)
                    .map_err(|problem| PlanError(format!("the device `{}`: {problem}", entry.name)))?,
                None => profile.link.clone(),
            };
            Problem::check_size(0, 0, targets.len().saturating_add(count))?;
            targets.extend((1..=count).map(|number| Target {
                name: if entry.count.is_some() { format!("{}{number}", entry.name) } else { entry.name.clone() },
                group: entry.name.clone(),
                kind: profile.kind,
                link: link.clone(),
                shares_buffers: profile.kind == DeviceKind::Cpu,
                profile: profile.clone(),
            }));
        }
        Names::new("device", targets.iter().map(|target| &target.name))?;
        let mut devices = Devices(targets);
        devices.settle_cpu_links(steps);
        Ok(devices)
    }

    /// A CPU's driver copies only where the program hands it copies. The user's own code works in the host's memory.
    fn settle_cpu_links(&mut self, steps: &[PipelineStep]) {
        let gpus = self.0.iter().filter(|target| target.kind == DeviceKind::Gpu);
        let of_gpus = gpus.filter_map(|target| target.link.clone()).collect_vec();
        let own_code = steps.iter().filter(|step| step.kernel.is_none());
        let with_own_code: BTreeSet<&String> = own_code.flat_map(|step| step.seconds.keys()).collect();
        for cpu in self.0.iter_mut().filter(|target| target.kind == DeviceKind::Cpu) {
            let runs_own_code = with_own_code.contains(&cpu.name) || with_own_code.contains(&cpu.group);
            cpu.link = cpu.link.as_ref().filter(|_| !runs_own_code).map(|link| link.beside(&of_gpus));
        }
    }

    /// Gives the platform's own devices the links that `predict` does. `factors` are for its CPU and its GPU.
    pub(super) fn correct_links(&mut self, platform: &Platform, factors: [Copies; 2]) {
        for (device, factors) in platform.devices().zip(factors) {
            let is_own = |link: &Link| device.link.as_ref().is_some_and(|own| own.to_device == link.to_device);
            for target in self.0.iter_mut().filter(|target| target.profile == *device) {
                target.link = target.link.take().map(|link| if is_own(&link) { link.slowed(factors) } else { link });
            }
        }
    }

    /// Finds one device, or all of a group. `user` is whatever names it, for the message.
    pub fn named(&self, name: &str, user: &str) -> Result<Vec<DeviceId>, PlanError> {
        let matching = self.0.iter().positions(|target| target.name == name || target.group == name).collect_vec();
        if matching.is_empty() {
            let known = self.0.iter().map(|target| &target.name).join(", ");
            return Err(PlanError(format!("the device `{name}` of {user} is unreachable: the devices are {known}")));
        }
        Ok(matching)
    }

    pub fn of_kind(&self, kind: DeviceKind) -> Vec<DeviceId> {
        self.0.iter().positions(|target| target.kind == kind).collect()
    }

    /// The devices as the planner takes them, and each memory after the host's.
    pub fn for_plan(&self) -> (Vec<plan::Device>, Vec<DeviceMemory>) {
        let mut devices: Vec<plan::Device> = Vec::new();
        let mut memories = Vec::new();
        for target in &self.0 {
            let earlier = self.0.iter().zip(&devices).find(|(earlier, _)| target.has_buffers_of(earlier));
            let memory = match (&target.link, earlier) {
                (None, _) => HOST,
                (Some(_), Some((_, device))) => device.memory,
                (Some(link), None) => {
                    memories.push(DeviceMemory { link: link.clone(), capacity: target.capacity() });
                    memories.len()
                }
            };
            devices.push(plan::Device { name: target.name.clone(), memory });
        }
        (devices, memories)
    }

    /// What was measured of the platform's links holds only where each link here is one of them.
    pub fn collectives_of(&self, platform: &Platform) -> Option<Collectives> {
        let mut linked = self.0.iter().filter(|target| target.link.is_some());
        let is_own = |target: &Target| platform.devices().any(|device| device.link == target.link);
        platform.collectives.clone().filter(|_| linked.all(is_own))
    }
}

impl Target {
    /// The size of its memory, where that is known.
    pub fn capacity(&self) -> Option<u64> {
        self.profile.memory.bytes
    }

    fn has_buffers_of(&self, other: &Target) -> bool {
        self.shares_buffers && other.shares_buffers && self.link == other.link && self.capacity() == other.capacity()
    }
}

impl PipelineDevice {
    /// The shipped product that it names, unless it is the platform's `cpu` or `gpu`.
    pub fn product(&self) -> Result<Option<&'static Product>, PlatformError> {
        match self.profile.as_ref().unwrap_or(&self.name).as_str() {
            "cpu" | "gpu" => Ok(None),
            name => Ok(Some(names::find(name)?)),
        }
    }
}

fn profile_of(entry: &PipelineDevice, platform: &Platform) -> Result<Device, PlanningError> {
    let name = &entry.name;
    let no_gpu = || PlanError(format!("the device `{name}` is unreachable: {} has no GPU", platform.name));
    let whole = match entry.product()? {
        Some(product) => product.device(),
        None if entry.profile.as_ref().unwrap_or(name) == "cpu" => platform.cpu.clone(),
        None => platform.gpu.clone().ok_or_else(no_gpu)?,
    };
    let most = whole.compute_units;
    if name == "host" || entry.cores.is_some_and(|cores| !(1..=most).contains(&cores)) {
        let problem = format!("the device `{name}` needs a name other than `host`, and from 1 to {most} cores");
        return Err(PlanError(problem).into());
    }
    Ok(match entry.cores {
        Some(cores) => whole.part(cores),
        None => whole,
    })
}
