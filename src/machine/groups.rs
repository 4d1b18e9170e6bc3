//! A driver may allow a kernel smaller groups than its device has, as it does when the kernel needs many registers.

use std::borrow::Cow;

use super::probe::ProbeError;
use super::{Machine, Runnable};
use crate::launch::Launch;

impl Machine {
    /// Where kerncast chose the group, this makes it small enough for the kernel on every device, so that their
    /// times are of one launch. A group that the user or the kernel asked for stays as it is.
    pub fn fit_group<'a>(&mut self, runnable: &'a Runnable) -> Result<Cow<'a, Runnable>, ProbeError> {
        let Runnable { build, kernel, asked, case, .. } = runnable;
        if !asked.local.is_empty() || !asked.block.is_empty() || kernel.summary.required_group.is_some() {
            return Ok(Cow::Borrowed(runnable));
        }
        let variant = runnable.unchanged();
        let mut most_items = u64::MAX;
        for &device in &build.devices {
            match self.probe.most_group_items(self.devices[device].index, &variant) {
                Ok(limit) => most_items = most_items.min(limit),
                // The kernel does not build, which its timing will report.
                Err(ProbeError::Failed(_)) => {}
                Err(interrupted) => return Err(interrupted),
            }
        }
        let local = smaller_group(&case.local, most_items);
        if local == case.local {
            return Ok(Cow::Borrowed(runnable));
        }
        let Launch { global, args, .. } = case.launch();
        let launch = Launch { global, local, args, grid: Vec::new(), ..asked.clone() };
        let fitted = Runnable::new(build, kernel, launch, case.setup.clone());
        Ok(Cow::Owned(Runnable { at_every_factor: runnable.at_every_factor, ..fitted }))
    }
}

/// Each side becomes one of its own divisors, so that it still divides the global size.
fn smaller_group(sides: &[u64], most_items: u64) -> Vec<u64> {
    let mut sides = sides.to_vec();
    while sides.iter().product::<u64>() > most_items.max(1) {
        // Of equal sides this takes the last, which keeps neighbours in memory together.
        let Some(longest) = sides.iter_mut().max() else { break };
        *longest = (1..*longest).rev().find(|&divisor| longest.is_multiple_of(divisor)).unwrap_or(1);
    }
    sides
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_shrinks_to_divisors_of_its_sides() {
        assert_eq!(smaller_group(&[256], 1024), [256]);
        assert_eq!(smaller_group(&[250], 128), [125]);
        assert_eq!(smaller_group(&[16, 16], 128), [16, 8]);
        assert_eq!(smaller_group(&[16, 4, 4], 0), [1, 1, 1]);
    }
}
