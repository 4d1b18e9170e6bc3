//! The view of `explain` that splits a kernel's hottest block over clusters.

use serde::Serialize;
use utoipa::ToSchema;

use super::Count;
use super::prediction::Place;
use crate::app::ClusteredBlock;
use crate::plan::Clustering;

/// Lengths are in cycles. Each cluster starts one operation a cycle.
#[derive(Debug, Serialize, ToSchema)]
pub struct HottestBlock {
    pub executions: Count,
    pub clusters: usize,
    pub move_latency: u32,
    /// After refining against the schedule itself. `operations` are placed as in this one.
    pub length: f64,
    pub rhop_length: f64,
    /// Of the bottom-up greedy assignment.
    pub greedy_length: f64,
    pub one_cluster_length: f64,
    pub moves: usize,
    pub operations: Vec<ClusteredOperation>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ClusteredOperation {
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub latency: u32,
    /// Indices into this list.
    pub operands: Vec<usize>,
    pub cluster: usize,
    pub cycle: u64,
}

impl HottestBlock {
    /// `files` holds the names that the block's positions refer to.
    pub(super) fn new(ClusteredBlock { order, block, clustering }: &ClusteredBlock, files: &[String]) -> Self {
        let Clustering { refined, rhop, greedy, one_cluster } = clustering;
        let operations = block.operations.iter().zip(&refined.slots).map(|(operation, slot)| ClusteredOperation {
            name: operation.name.clone(),
            place: Place::new(files, operation.position),
            latency: operation.latency,
            operands: operation.operands.clone(),
            cluster: slot.device,
            cycle: slot.start as u64,
        });
        HottestBlock {
            executions: Count(block.executions),
            clusters: order.clusters,
            move_latency: order.move_latency,
            length: refined.makespan,
            rhop_length: rhop.makespan,
            greedy_length: greedy.makespan,
            one_cluster_length: one_cluster.makespan,
            moves: refined.transfers.len(),
            operations: operations.collect(),
        }
    }
}
