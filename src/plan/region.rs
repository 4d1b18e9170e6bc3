//! Splits the operations of one block over clusters, which is the job that RHOP was made for.
//!
//! Each cluster starts one operation a cycle, and a result takes some more cycles to reach another cluster.

use itertools::Itertools;

use super::PlanningError;
use super::problem::{Data, Device, DeviceId, Need, Network, Origin, Problem, Task, TaskId};
use super::schedule::{Schedule, Simulator};
use crate::system::deadline::Deadline;

pub struct Operation {
    /// Cycles from its start to its result.
    pub latency: u32,
    /// Earlier operations: those whose results it takes, and those that it must merely follow.
    pub operands: Vec<usize>,
    pub follows: Vec<usize>,
}

/// Times are cycles. A schedule's length ends when its last operation has been started.
pub struct Clustering {
    pub refined: Schedule,
    pub rhop: Schedule,
    pub greedy: Schedule,
    pub one_cluster: Schedule,
}

impl Clustering {
    pub fn new(
        operations: &[Operation],
        clusters: usize,
        move_latency: u32,
        deadline: &Deadline,
    ) -> Result<Clustering, PlanningError> {
        let needs = operations.iter().map(|operation| operation.operands.len() + operation.follows.len()).sum();
        Problem::check_size(operations.len(), needs, clusters)?;
        let task = |operation: &Operation| {
            let delay = |earlier: usize| f64::from(operations[earlier].latency.max(1) - 1);
            let operands = operation.operands.iter().map(|&earlier| Need {
                task: Some(earlier),
                data: Some(earlier),
                delay: delay(earlier),
            });
            let follows = operation.follows.iter().map(|&earlier| Need { task: Some(earlier), data: None, delay: 0.0 });
            Task { name: String::new(), seconds: vec![1.0; clusters], needs: operands.chain(follows).collect() }
        };
        let results = (0..operations.len()).map(|task| Data {
            name: String::new(),
            bytes: 1.0,
            origin: Origin::Task(task),
            destination: None,
        });
        let problem = Problem::new(
            (0..clusters).map(|memory| Device { name: memory.to_string(), memory }).collect(),
            Network::Mesh(vec![vec![move_latency.into(); clusters]; clusters]),
            operations.iter().map(task).collect(),
            results.collect(),
        )?;
        let greedy = problem.placed(&bottom_up_greedy(&problem));
        let one_cluster = problem.all_on(0);
        let plan = problem.plan([&greedy, &one_cluster], deadline)?;
        Ok(Clustering { refined: plan.schedule, rhop: plan.rhop, greedy, one_cluster })
    }
}

/// Ellis's BUG (1985): depth first from the results, along the deepest operand first, each operation
/// goes to the cluster that would finish it soonest.
fn bottom_up_greedy(problem: &Problem) -> Vec<DeviceId> {
    let depths = problem.reversed().least_ranks();
    let shallow_first = |tasks: Vec<TaskId>| {
        tasks.into_iter().sorted_by(|&a, &b| depths[a].total_cmp(&depths[b])).map(|task| (task, false))
    };
    let results = (0..depths.len()).filter(|&task| problem.followers[task].is_empty());
    let mut stack = shallow_first(results.collect()).collect_vec();
    let mut is_visited = vec![false; depths.len()];
    let mut order = Vec::new();
    while let Some((task, is_ready)) = stack.pop() {
        if is_ready {
            order.push(task);
        } else if !std::mem::replace(&mut is_visited[task], true) {
            stack.push((task, true));
            stack.extend(shallow_first(problem.tasks[task].needs.iter().filter_map(|need| need.task).collect()));
        }
    }
    Simulator::new(problem).schedule(&order, |_| None).slots.iter().map(|slot| slot.device).collect()
}
