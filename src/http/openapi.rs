//! Types that only describe the routes, in the OpenAPI document.

#![expect(dead_code, reason = "these types are described, and never made")]

use utoipa::{IntoParams, IntoResponses, ToSchema};

use crate::plan::pipeline::Pipeline;
use crate::plan::task_graph::TaskGraph;
use crate::wire::Failure;

#[derive(IntoResponses)]
pub enum Failures {
    /// The request is malformed, or has an unknown field, option or platform.
    #[response(status = 400)]
    Malformed(Failure),
    /// The token is missing or wrong.
    #[response(status = 401)]
    Unauthorized(Failure),
    /// The body arrived too slowly.
    #[response(status = 408)]
    Timeout(Failure),
    /// The request is too large.
    #[response(status = 413)]
    TooLarge(Failure),
    /// The source does not compile, the launch is impossible, or the answer exceeds a limit.
    #[response(status = 422)]
    Unprocessable(Failure),
    /// The queue is full. `Retry-After` says when to try again.
    #[response(status = 429)]
    Busy(Failure),
    /// No worker could be kept running.
    #[response(status = 503)]
    Unavailable(Failure),
}

/// These go with a body that is the source itself, and not with a JSON one.
#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SourceParameters {
    #[param(pattern = "^(opencl|cuda|hip)$")]
    language: Option<String>,
    kernel: Option<String>,
    options: Option<String>,
    platform: Option<String>,
    /// `X[,Y[,Z]]`
    global: Option<String>,
    /// `X[,Y[,Z]]`
    local: Option<String>,
    /// `X[,Y[,Z]]`
    grid: Option<String>,
    /// `X[,Y[,Z]]`
    block: Option<String>,
    shared_bytes: Option<u64>,
    /// `NAME=VALUE[,NAME=VALUE]`
    arg: Option<String>,
    data_bytes: Option<u64>,
    resident: Option<bool>,
}

/// These go with any body.
#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct BalanceParameters {
    /// `ROWS,COLUMNS,ENTRIES`, to recommend from a matrix's sizes alone.
    sizes: Option<String>,
    #[param(minimum = 1, maximum = 1024)]
    warp: Option<u32>,
    #[param(minimum = 1, maximum = 1024)]
    group_size: Option<u32>,
    /// Rewrite for this schedule, whatever is recommended.
    #[param(pattern = "^(item-per-row|warp-per-row|two-stage-binary|two-stage-interpolation)$")]
    schedule: Option<String>,
    /// With `svg`, the answer is a chart of the schedules. That needs a matrix.
    #[param(pattern = "^(json|svg)$")]
    format: Option<String>,
}

#[derive(serde::Deserialize, ToSchema)]
#[serde(untagged)]
pub enum PlanRequest {
    Pipeline(Box<Pipeline>),
    Graph(TaskGraph),
}
