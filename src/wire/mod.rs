//! The JSON that users depend on, shared by the command line and the HTTP service.
//!
//! This is data only. Each answer is copied from the result of a use case, and nothing is decided here.

mod balance;
mod check;
mod clusters;
mod coarsening;
mod explanation;
mod failure;
mod findings;
mod graph;
mod kernels;
mod measuring;
mod plan;
mod platforms;
mod prediction;
mod ranking;
mod report;
mod request;
mod time;

pub use self::balance::BalanceResponse;
pub use self::check::{CheckResponse, CheckedFinding, CheckedKernel};
pub use self::clusters::HottestBlock;
pub use self::coarsening::CoarsenResponse;
pub use self::explanation::{Access, BreakEven, ExplainResponse, KernelExplanation, LargestLaunch};
pub use self::failure::{Code, Diagnostic, Failure};
pub use self::findings::{Finding, Resources};
pub use self::graph::{GraphResponse, ViewName};
pub use self::kernels::KernelsResponse;
pub use self::measuring::{MeasureResponse, TuneResponse, TunedKernel};
pub use self::plan::PlanResponse;
pub use self::platforms::PlatformsResponse;
pub use self::prediction::{
    FilePrediction, Item, KernelPrediction, Loop, Mapping, Place, PlatformName, PredictResponse, Results,
};
pub use self::ranking::{DroppedCandidate, RankRequest, RankResponse, TunedSpace, TunedSpaceResponse};
pub use self::report::{
    KernelForecast, NeedlessCopies, ProgramFinding, ProgramForecast, ReportResponse, SmallLaunches,
};
pub use self::request::{Batch, KernelRequest, SourceText, Sweep};
pub use self::time::*;

/// A count. It is written as an integer unless it is too large for one.
#[derive(Clone, Copy, Debug, utoipa::ToSchema)]
#[schema(value_type = f64)]
pub struct Count(pub f64);

impl serde::Serialize for Count {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A mean, such as a trip count, keeps its fraction while that matters.
        let rounded = if self.0 < 1e4 { (self.0 * 1e3).round() / 1e3 } else { self.0.round() };
        if rounded.fract() == 0.0 && rounded < i64::MAX as f64 {
            serializer.serialize_i64(rounded as i64)
        } else {
            serializer.serialize_f64(rounded)
        }
    }
}

/// To four significant digits, which is more than any estimate here can claim.
fn rounded(value: f64) -> f64 {
    let exponent = if value.is_normal() { 3 - value.abs().log10().floor() as i32 } else { return 0.0 };
    let scale = 10_f64.powi(exponent.abs().min(300));
    if exponent < 0 { (value / scale).round() * scale } else { (value * scale).round() / scale }
}

/// JSON has no infinity.
fn rounded_if_finite(value: f64) -> Option<f64> {
    value.is_finite().then(|| rounded(value))
}
