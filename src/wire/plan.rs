//! The answer of `plan`. Times are exact, so that the schedule can be checked.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::prediction::PlatformName;
use super::{Count, rounded};
use crate::app::Planned;
use crate::plan::{Alternative, Comparison, Problem, Stream, StreamComparison};

#[derive(Debug, Serialize, ToSchema)]
pub struct PlanResponse {
    /// In seconds for a pipeline, and in its own unit for a task graph.
    pub makespan: f64,
    /// Present after a real run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured: Option<f64>,
    /// No schedule is shorter.
    pub lower_bound: f64,
    pub tasks: Vec<PlannedTask>,
    pub transfers: Vec<PlannedTransfer>,
    pub alternatives: Vec<PlanAlternative>,
    /// For a pipeline that repeats.
    pub stream: Option<Streams>,
    /// Null for a task graph, and after a real run.
    pub platform: Option<PlatformName>,
    pub assumptions: Vec<String>,
    /// The steps that some device cannot run, each with the reason.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct PlannedTask {
    pub name: String,
    pub device: String,
    pub start: f64,
    pub finish: f64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct PlannedTransfer {
    pub data: String,
    pub bytes: Count,
    /// `host`, or a device.
    pub from: String,
    pub to: String,
    pub start: f64,
    pub finish: f64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct PlanAlternative {
    pub name: String,
    pub makespan: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured: Option<f64>,
}

/// With each stage kept on one device.
#[derive(Debug, Serialize, ToSchema)]
pub struct Streams {
    pub balanced: StreamSplit,
    /// Split by each kernel's instructions times its work-items.
    pub naive: StreamSplit,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct StreamSplit {
    /// By stage.
    pub devices: BTreeMap<String, String>,
    /// The seconds from one repeat to the next, once the pipeline is full.
    pub period: f64,
    /// Over the best device alone.
    pub speedup: f64,
}

impl From<&Planned> for PlanResponse {
    fn from(planned: &Planned) -> Self {
        let Comparison { problem, plan, others, stream, warnings } = &planned.comparison;
        let tasks = problem.tasks.iter().zip(&plan.schedule.slots).map(|(task, slot)| PlannedTask {
            name: task.name.clone(),
            device: problem.devices[slot.device].name.clone(),
            start: slot.start,
            finish: slot.finish,
        });
        let transfers = plan.schedule.transfers.iter().map(|copy| PlannedTransfer {
            data: problem.data[copy.data].name.clone(),
            bytes: Count(problem.data[copy.data].bytes),
            from: problem.memory_name(copy.from).into(),
            to: problem.memory_name(copy.to).into(),
            start: copy.start,
            finish: copy.finish,
        });
        PlanResponse {
            makespan: plan.schedule.makespan,
            measured: plan.measured,
            lower_bound: problem.lower_bound(),
            tasks: tasks.collect(),
            transfers: transfers.collect(),
            alternatives: others.iter().map(Into::into).collect(),
            stream: stream.as_ref().map(|compared| Streams {
                balanced: StreamSplit::new(problem, compared, &compared.balanced),
                naive: StreamSplit::new(problem, compared, &compared.naive),
            }),
            platform: planned.platform.as_ref().map(Into::into),
            assumptions: planned.assumptions.clone(),
            warnings: warnings.clone(),
        }
    }
}

impl From<&Alternative> for PlanAlternative {
    fn from(Alternative { name, schedule, measured }: &Alternative) -> Self {
        PlanAlternative { name: name.clone(), makespan: schedule.makespan, measured: *measured }
    }
}

impl StreamSplit {
    fn new(problem: &Problem, compared: &StreamComparison, stream: &Stream) -> StreamSplit {
        let device_names = stream.devices.iter().map(|&device| problem.devices[device].name.clone());
        StreamSplit {
            devices: compared.stages.iter().cloned().zip(device_names).collect(),
            period: rounded(stream.period),
            speedup: rounded(compared.one_device / stream.period),
        }
    }
}
