//! `explain`: the advice, with where the time goes and the size at which it changes.

use rayon::prelude::*;

use super::{Call, Error, Prediction, Question, predict};
use crate::advice::{Advice, Explanation};
use crate::analysis::KernelAnalysis;
use crate::frontend::Source;
use crate::plan::{Clustering, Operation};
use crate::workload::HotBlock;

pub const DEFAULT_MOVE_LATENCY: u32 = 1;

/// How to split the operations of each kernel's hottest block.
#[derive(Clone, Copy)]
pub struct ClusterOrder {
    pub clusters: usize,
    /// The cycles that a value takes from one cluster to another.
    pub move_latency: u32,
}

pub struct Explained {
    pub prediction: Prediction,
    /// There is an explanation for each kernel of the prediction.
    pub explanations: Vec<Explanation>,
    /// There is a block for each kernel if clusters were asked for, and else none.
    pub blocks: Vec<ClusteredBlock>,
}

pub struct ClusteredBlock {
    pub order: ClusterOrder,
    pub block: HotBlock,
    pub clustering: Clustering,
}

pub fn explain(call: &Call, question: &Question, clusters: Option<ClusterOrder>) -> Result<Explained, Error> {
    call.join_queue()?;
    let prediction = predict(call, question)?;
    let kernels = (0..prediction.advice.len()).into_par_iter();
    let explanations = kernels.map(|kernel| explain_kernel(call, &prediction, kernel)).collect::<Result<_, _>>()?;
    let mut blocks = Vec::new();
    if let Some(order) = clusters {
        for (kernel, advice) in prediction.kernels() {
            blocks.push(cluster(call, &question.source, kernel, advice, order)?);
        }
    }
    Ok(Explained { prediction, explanations, blocks })
}

/// Explains the kernel with this index in a prediction that has been made already.
pub fn explain_kernel(call: &Call, prediction: &Prediction, kernel: usize) -> Result<Explanation, Error> {
    let setting = call.setting(&prediction.analysis.kernels[kernel], &prediction.platform);
    Ok(Explanation::new(setting, &prediction.advice[kernel], &call.deadline)?)
}

fn cluster(
    call: &Call,
    source: &Source,
    kernel: &KernelAnalysis,
    advice: &Advice,
    order: ClusterOrder,
) -> Result<ClusteredBlock, Error> {
    let block = call.compile(|compiler| compiler.hot_block(&kernel.source_in(source), advice.launch(kernel)))?;
    let operations = block.operations.iter().map(|operation| Operation {
        latency: operation.latency,
        operands: operation.operands.clone(),
        follows: operation.follows.clone(),
    });
    let operations: Vec<_> = operations.collect();
    let clustering = Clustering::new(&operations, order.clusters, order.move_latency, &call.deadline)?;
    Ok(ClusteredBlock { order, block, clustering })
}
