//! The configurations that a kernel may be built and launched in, and which of them to look at.

mod expression;
mod formulas;
mod points;
mod search;
mod values;

pub use self::formulas::{LaunchFormulas, split_formulas};
pub use self::points::{Point, Points, SpaceError};
pub use self::search::Search;
pub use self::values::{Parameter, Value, Values};
use crate::launch::{Launch, Scalar};

/// The candidates are all combinations of the parameters' values that meet the conditions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Space {
    /// Each is a macro where the source has its name.
    pub parameters: Vec<Parameter>,
    /// Expressions in the names, such as `X * Y <= 1024`.
    pub conditions: Vec<String>,
    /// The parts of the launch that depend on the names.
    pub launch: LaunchFormulas,
    /// The candidates one by one, in place of `parameters`.
    pub listed: Vec<ListedCandidate>,
}

/// A candidate that the caller has worked out.
#[derive(Clone, Debug, Default, PartialEq, serde::Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ListedCandidate {
    pub values: Values,
    /// What this leaves out comes from the launch that all candidates share.
    #[serde(default)]
    pub launch: Launch,
    /// The kernel's arguments by position, for a caller that does not know their names. One that is no number is null.
    #[serde(default)]
    pub arguments: Vec<Option<Scalar>>,
}
