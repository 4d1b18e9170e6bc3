//! The answer of `balance`.

use serde::Serialize;
use utoipa::ToSchema;

use super::prediction::PlatformName;
use super::{Count, rounded};
use crate::app::{Balancing, RewrittenKernel};
use crate::balance::{Costed, Evidence, Matrix};
use crate::rewrite::BalancedKernel;
use crate::rewrite::balance::{Request, Schedule};

#[derive(Debug, Serialize, ToSchema)]
pub struct BalanceResponse {
    pub platform: PlatformName,
    pub warp: u32,
    /// Null where no matrix was given. There are then no `schedules`.
    pub matrix: Option<MatrixSummary>,
    pub schedules: Vec<ScheduleCost>,
    pub recommended: Recommended,
    /// Null where no kernel was given, or it is best kept.
    pub rewritten: Option<Rewritten>,
    pub assumptions: Vec<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct MatrixSummary {
    pub rows: usize,
    pub columns: u64,
    pub entries: u64,
    pub longest_row: u32,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ScheduleCost {
    #[schema(value_type = String)]
    pub name: Schedule,
    pub group_size: u32,
    pub utilisation: f64,
    pub search_reads: Count,
    /// This time is an estimate.
    pub seconds: f64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Recommended {
    #[schema(value_type = String)]
    pub name: Schedule,
    pub group_size: u32,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Rewritten {
    pub source: String,
    pub options: String,
    #[schema(value_type = String)]
    pub schedule: Schedule,
    /// The old global size, which the sizes below are for. It is each kernel's last argument.
    pub rows: u64,
    /// The sizes of the two buffers that follow the old arguments.
    pub scratch_bytes: [u64; 2],
    pub launches: Vec<BalancedLaunch>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct BalancedLaunch {
    pub kernel: String,
    pub global: [u64; 1],
    pub local: [u32; 1],
}

impl From<&Balancing> for BalanceResponse {
    fn from(Balancing { platform, evidence, choice, rewritten, .. }: &Balancing) -> Self {
        BalanceResponse {
            platform: platform.as_ref().into(),
            warp: choice.warp,
            matrix: match evidence {
                Evidence::Matrix(matrix) => Some(matrix.into()),
                Evidence::Sizes(_) | Evidence::Nothing => None,
            },
            schedules: choice.compared.iter().map(Into::into).collect(),
            recommended: choice.recommended.into(),
            rewritten: rewritten.iter().flatten().next().map(Into::into),
            assumptions: choice.assumptions.clone(),
        }
    }
}

impl From<&Matrix> for MatrixSummary {
    fn from(matrix: &Matrix) -> Self {
        MatrixSummary {
            rows: matrix.rows(),
            columns: matrix.columns,
            entries: matrix.edges(),
            longest_row: matrix.longest(),
        }
    }
}

impl From<&Costed> for ScheduleCost {
    fn from(&Costed { request, utilisation, search_reads, seconds }: &Costed) -> Self {
        ScheduleCost {
            name: request.schedule,
            group_size: request.group_size,
            utilisation,
            search_reads: Count(search_reads.round()),
            seconds: rounded(seconds),
        }
    }
}

impl From<Request> for Recommended {
    fn from(request: Request) -> Self {
        Recommended { name: request.schedule, group_size: request.group_size }
    }
}

impl From<&RewrittenKernel> for Rewritten {
    fn from(&RewrittenKernel { kernel: BalancedKernel { ref program, ref options }, rows }: &RewrittenKernel) -> Self {
        let launches = program.kernels.iter().map(|(kernel, extent)| BalancedLaunch {
            kernel: kernel.clone(),
            global: [program.global(*extent, rows)],
            local: [program.request.group_size],
        });
        Rewritten {
            source: program.source.clone(),
            options: options.clone(),
            schedule: program.request.schedule,
            rows,
            scratch_bytes: program.scratch_bytes(rows),
            launches: launches.collect(),
        }
    }
}
