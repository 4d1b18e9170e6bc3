//! Which schedule to recommend, from as much as is known of the data.

use super::schedules::group_within;
use super::{Costed, EdgeCost, Matrix, Model, SizeRule, Sizes};
use crate::hardware::{Device, DeviceKind};
use crate::rewrite::balance::{Request, Schedule};
use crate::system::deadline::{Deadline, Stopped};

/// The group size where no matrix shows a better one.
const DEFAULT_GROUP_SIZE: u32 = 128;

/// What is known of the data that the loop runs over.
#[derive(Clone, Default)]
pub enum Evidence {
    #[default]
    Nothing,
    Sizes(Sizes),
    Matrix(Matrix),
}

/// What the user has decided already.
#[derive(Clone, Copy, Default)]
pub struct Preferences {
    pub warp: Option<u32>,
    pub group_size: Option<u32>,
    pub schedule: Option<Schedule>,
}

pub struct Choice {
    pub warp: u32,
    /// Each schedule at its best group size. There are none without a matrix.
    pub compared: Vec<Costed>,
    pub recommended: Request,
    /// What to rewrite for: the recommended schedule, unless the user prefers another.
    pub chosen: Request,
    pub assumptions: Vec<String>,
}

impl Choice {
    /// `edge` is what one trip costs in the user's kernel, if there is one.
    pub fn new(
        evidence: &Evidence,
        edge: Option<EdgeCost>,
        device: &Device,
        preferences: Preferences,
        deadline: &Deadline,
    ) -> Result<Choice, Stopped> {
        let warp = preferences.warp.unwrap_or(device.warp_width);
        let mut compared = Vec::new();
        let mut assumptions = Vec::new();
        let mut entries = None;
        let best = match evidence {
            Evidence::Matrix(matrix) => {
                assumptions.clone_from(&matrix.notes);
                if edge.is_none() {
                    assumptions.push("each edge costs what it does in a sparse matrix times a vector".into());
                }
                let model = Model { matrix, device, warp, edge: edge.unwrap_or_default() };
                compared = model.compare_within(preferences.group_size, deadline)?;
                Model::recommend(&compared).request.schedule
            }
            Evidence::Sizes(sizes) => {
                entries = Some(sizes.entries as u64);
                // The rule was fitted on a GPU. On a CPU no lane waits for another, so balancing only costs.
                if device.kind == DeviceKind::Cpu { Schedule::ItemPerRow } else { SizeRule::shipped().choose(*sizes) }
            }
            Evidence::Nothing => {
                assumptions.push("the rows differ much in length; give --matrix to find out".into());
                Schedule::TwoStageBinary
            }
        };
        let request_for = |schedule| match compared.iter().find(|costed| costed.request.schedule == schedule) {
            Some(costed) => costed.request,
            None => {
                let usual = group_within(DEFAULT_GROUP_SIZE, warp, device);
                let group_size = preferences.group_size.unwrap_or(usual).next_multiple_of(warp);
                Request::new(schedule, warp, group_size, entries)
            }
        };
        let recommended = request_for(best);
        let chosen = request_for(preferences.schedule.unwrap_or(best));
        Ok(Choice { warp, compared, recommended, chosen, assumptions })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hardware::Platform;

    #[test]
    fn sizes_that_suggest_a_rewrite_for_a_gpu_suggest_none_for_a_cpu() {
        let evidence = Evidence::Sizes("1000000,1000000,200000000".parse().unwrap());
        let platform = Platform::default();
        let recommended = |device| {
            Choice::new(&evidence, None, device, Preferences::default(), &Deadline::NONE).unwrap().recommended.schedule
        };
        assert_ne!(recommended(platform.target()), Schedule::ItemPerRow);
        assert_eq!(recommended(&platform.cpu), Schedule::ItemPerRow);
    }

    #[test]
    fn no_schedule_is_costed_past_the_deadline() {
        let deadline = Deadline::after(std::time::Duration::MAX);
        deadline.cancel();
        let evidence = Evidence::Matrix(Matrix::parse("1\n2\n").unwrap());
        let choice = Choice::new(&evidence, None, Platform::default().target(), Preferences::default(), &deadline);
        assert_eq!(choice.err(), Some(Stopped::Cancelled));
    }
}
