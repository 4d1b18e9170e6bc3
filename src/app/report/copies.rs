//! What a recording's copies take on a device.

use crate::hardware::{Device, Direction, Link, LinkKind};
use crate::machine::recording::{Action, How, Movement, RecordedCopy, Recording};

#[derive(Default)]
pub struct CopyCosts {
    pub to_device: CopyCost,
    pub from_device: CopyCost,
    /// Copies between buffers, and fills.
    pub within_device: CopyCost,
}

#[derive(Clone, Copy, Default)]
pub struct CopyCost {
    pub count: f64,
    pub bytes: f64,
    pub seconds: f64,
}

impl CopyCosts {
    /// `command_seconds` has the time of one of each command.
    pub(super) fn new(recording: &Recording, command_seconds: &[f64]) -> CopyCosts {
        let mut costs = CopyCosts::default();
        for (command, &seconds) in recording.commands.iter().zip(command_seconds) {
            let Action::Copy(copy) = &command.action else { continue };
            let cost = match copy.movement() {
                Some(Movement::Across(Direction::ToDevice)) => &mut costs.to_device,
                Some(Movement::Across(Direction::FromDevice)) => &mut costs.from_device,
                Some(Movement::WithinDevice) => &mut costs.within_device,
                None => continue,
            };
            let count = command.count as f64;
            cost.count += count;
            cost.bytes += count * copy.bytes() as f64;
            cost.seconds += count * seconds;
        }
        costs
    }

    pub fn seconds(&self) -> f64 {
        self.to_device.seconds + self.from_device.seconds + self.within_device.seconds
    }
}

/// Only a device with a memory of its own moves what is mapped. Every device moves what is read or written.
pub(in crate::app) fn copy_seconds(copy: &RecordedCopy, device: &Device) -> f64 {
    let bytes = copy.bytes() as f64;
    match (copy.movement(), &device.link) {
        (Some(Movement::WithinDevice), _) => {
            let passes = if copy.how == How::Fill { 1.0 } else { 2.0 };
            device.launch_seconds + passes * bytes / device.memory.bandwidth
        }
        (Some(Movement::Across(direction)), Some(link)) => {
            let kind = match copy.how {
                _ if link.kind == LinkKind::Bus => LinkKind::Bus,
                How::Map | How::Unmap | How::CreateInPlace => LinkKind::Shared,
                _ => LinkKind::Copy,
            };
            Link { kind, ..link.clone() }.seconds(direction, 1.0, bytes)
        }
        _ => 0.0,
    }
}
