//! Plans, and the simpler placements that they are shown beside.

use itertools::Itertools;

use super::{AnalysedPipeline, Devices, MeasuredTimes};
use crate::plan::dataflow::Dataflow;
use crate::plan::task_graph::TaskGraph;
use crate::plan::{Alternative, Comparison, DeviceId, PlanningError, StreamComparison};
use crate::system::deadline::Deadline;
use crate::workload::Operation;

pub fn plan_graph(graph: &TaskGraph, deadline: &Deadline) -> Result<Comparison, PlanningError> {
    let problem = graph.problem()?;
    let nodes = &graph.network.nodes;
    let fastest = nodes.iter().position_min_by(|a, b| b.speed.total_cmp(&a.speed)).unwrap_or(0);
    let all_on_fastest = Alternative::new(format!("all on {}", nodes[fastest].name), problem.all_on(fastest));
    Ok(Comparison::new(problem, vec![all_on_fastest], None, deadline)?)
}

impl AnalysedPipeline<'_> {
    pub fn plan(
        &self,
        devices: &Devices,
        measured: &MeasuredTimes,
        deadline: &Deadline,
    ) -> Result<Comparison, PlanningError> {
        let devices = &self.with_learned_links(devices);
        let dataflow = self.dataflow(devices, measured)?;
        let problem = dataflow.unroll(self.pipeline.repeats())?.problem;
        let is_used = |&device: &DeviceId| dataflow.steps.iter().any(|step| step.seconds[device].is_finite());
        let one_of_each_group =
            (0..devices.0.len()).filter(is_used).unique_by(|&device| &devices.0[device].group).collect_vec();

        let mut others = Vec::new();
        for &device in &one_of_each_group {
            others.push(Alternative::new(format!("all on {}", devices.0[device].name), problem.all_on(device)));
        }
        others.push(Alternative::new("each kernel alone", problem.each_alone()));
        let mut streams = None;
        if self.pipeline.repeats() > 1 {
            let compared = self.compare_streams(&dataflow, &one_of_each_group, deadline)?;
            others.push(Alternative::new("balanced stream", compared.balanced.schedule(&problem)));
            others.push(Alternative::new("naive stream", compared.naive.schedule(&problem)));
            streams = Some(compared);
        }
        Ok(Comparison { warnings: dataflow.ruled_out, ..Comparison::new(problem, others, streams, deadline)? })
    }

    /// The step with the most data decides the correction, since its copies count most.
    fn with_learned_links(&self, devices: &Devices) -> Devices {
        let mut devices = devices.clone();
        let kernels = self.steps.iter().filter_map(|step| step.kernel.as_ref());
        let largest = kernels.max_by_key(|kernel| kernel.advice.workload.estimate.data_bytes as u64);
        if let Some(factors) = largest.and_then(|kernel| kernel.copy_factors(self.platform)) {
            devices.correct_links(self.platform, factors);
        }
        devices
    }

    fn compare_streams(
        &self,
        dataflow: &Dataflow,
        single_devices: &[DeviceId],
        deadline: &Deadline,
    ) -> Result<StreamComparison, PlanningError> {
        let mut placements = single_devices.iter().map(|&device| vec![device; self.steps.len()]).collect_vec();
        placements.push(self.naive_placement(dataflow, deadline)?);
        let (balanced, mut streams) = dataflow.streams(&placements, deadline)?;
        let naive = streams.pop().expect("the naive placement was the last");
        let one_device = streams.iter().map(|stream| stream.period).fold(f64::INFINITY, f64::min);
        let stages = self.steps.iter().map(|step| step.name.clone()).collect();
        Ok(StreamComparison { stages, balanced, naive, one_device })
    }

    /// The naive rule counts each instruction of a kernel once for each work-item, whatever its loops.
    /// It is told how fast each device is over the whole pipeline.
    fn naive_placement(&self, dataflow: &Dataflow, deadline: &Deadline) -> Result<Vec<DeviceId>, PlanningError> {
        let mut instructions = Vec::new();
        for step in &self.steps {
            deadline.check()?;
            let counts =
                step.kernel.as_ref().map(|kernel| kernel.summary().count_naively(&kernel.advice.workload.launch));
            instructions.push(counts.map_or(0.0, |counts| counts.total[Operation::Instruction]));
        }
        let mut slowness = vec![1e-30; dataflow.devices.len()];
        for step in dataflow.steps.iter().filter(|step| step.seconds.iter().all(|seconds| seconds.is_finite())) {
            for (sum, seconds) in slowness.iter_mut().zip(&step.seconds) {
                *sum += seconds;
            }
        }
        Ok(dataflow.balanced(|stage, device| instructions[stage] * slowness[device]))
    }
}
