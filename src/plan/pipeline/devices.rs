//! The devices that a pipeline is placed on.

use itertools::Itertools;

use super::file::PipelineDevice;
use crate::hardware::{Device, DeviceKind, Link, Platform, PlatformError};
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
    /// A device whose times are all measured needs no profile.
    pub profile: Option<Device>,
    /// A device without a link works in the host's memory.
    pub link: Option<Link>,
}

impl Devices {
    /// Where none is listed, the devices are the platform's.
    pub fn new(listed: &[PipelineDevice], platform: &Platform) -> Result<Devices, PlanningError> {
        let by_kind = |device: &Device| PipelineDevice { name: <&str>::from(device.kind).into(), ..Default::default() };
        let defaults = platform.devices().map(by_kind).collect_vec();
        let mut targets = Vec::new();
        for entry in if listed.is_empty() { &defaults } else { listed } {
            let profile = profile_of(entry, platform)?;
            let count = entry.count.unwrap_or(1);
            Problem::check_size(0, 0, targets.len().saturating_add(count))?;
            targets.extend((1..=count).map(|number| Target {
                name: if entry.count.is_some() { format!("{}{number}", entry.name) } else { entry.name.clone() },
                group: entry.name.clone(),
                kind: profile.kind,
                link: profile.link.clone().filter(|_| profile.kind == DeviceKind::Gpu),
                profile: Some(profile.clone()),
            }));
        }
        Names::new("device", targets.iter().map(|target| &target.name))?;
        Ok(Devices(targets))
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

    /// The devices as the planner takes them, and the link of each memory after the host's.
    pub fn for_plan(&self) -> (Vec<plan::Device>, Vec<Link>) {
        let mut devices = Vec::new();
        let mut links = Vec::new();
        for target in &self.0 {
            links.extend(target.link.clone());
            let memory = if target.link.is_some() { links.len() } else { HOST };
            devices.push(plan::Device { name: target.name.clone(), memory });
        }
        (devices, links)
    }
}

fn profile_of(entry: &PipelineDevice, platform: &Platform) -> Result<Device, PlanningError> {
    let name = &entry.name;
    let no_gpu = || PlanError(format!("the device `{name}` is unreachable: {} has no GPU", platform.name));
    let whole = match entry.profile.as_ref().unwrap_or(name).as_str() {
        "cpu" => platform.cpu.clone(),
        "gpu" => platform.gpu.clone().ok_or_else(no_gpu)?,
        id => Device::shipped(id).ok_or_else(|| PlatformError::Unknown(id.into()))?,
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
