//! Places a graph of tasks on devices. Only [`pipeline`] knows kernels; the rest knows times and sizes.

mod comparison;
mod copies;
pub mod dataflow;
mod error;
pub mod pipeline;
mod problem;
mod region;
mod rhop;
mod room;
mod schedule;
mod search;
mod stream;
pub mod task_graph;
mod timeline;
mod weights;

pub use self::comparison::{Alternative, Comparison, StreamComparison};
pub use self::error::PlanningError;
pub use self::problem::{Device, DeviceId, HOST, MemoryId, Network, Origin, PlanError, Problem, Task};
pub use self::region::{Clustering, Operation};
pub use self::schedule::{Schedule, Slot};
pub use self::stream::Stream;
use crate::system::deadline::{Deadline, Stopped};

pub struct Plan {
    pub schedule: Schedule,
    /// RHOP's placement, list-scheduled and not refined.
    pub rhop: Schedule,
    pub heft: Schedule,
}

impl Problem {
    /// Never longer than HEFT's schedule, RHOP's, or any of `others`.
    pub fn plan<'a>(
        &self,
        others: impl IntoIterator<Item = &'a Schedule>,
        deadline: &Deadline,
    ) -> Result<Plan, Stopped> {
        let (rhop, heft) = rayon::join(|| self.placed(&self.partition(deadline)), || self.heft());
        let shorter = |a: &&Schedule, b: &&Schedule| a.makespan.total_cmp(&b.makespan);
        let best_other = others.into_iter().fold(&heft, |best, other| std::cmp::min_by(best, other, shorter));
        let (from_rhop, from_other) =
            rayon::join(|| self.improve(&rhop, 0, deadline), || self.improve(best_other, 1, deadline));
        // A search that was cut short would give another plan on a faster machine.
        deadline.check()?;
        let schedule = std::cmp::min_by(&from_rhop, &from_other, shorter).clone();
        Ok(Plan { schedule, rhop, heft })
    }

    /// Each task on the device that runs it fastest, whatever that moves.
    pub fn each_alone(&self) -> Schedule {
        self.placed(&self.tasks.iter().map(Task::best_device).collect::<Vec<_>>())
    }

    /// All but the tasks that may not run there.
    pub fn all_on(&self, device: DeviceId) -> Schedule {
        self.placed(&vec![device; self.tasks.len()])
    }
}
