//! Load balancing: the trips of one irregular loop are dealt out among all the work-items.
//!
//! The kernel is cut at the loop. What comes before it runs once for each row, and saves what the rest
//! needs. The trips then run in a launch of their own, and what follows the loop runs last. That is one
//! of the orders in which the original could have run, so long as its trips do not depend on each other.
//!
//! `plan` has `trip` show that on the IR, and `state` decide what is saved. `emit` prints the plan.

mod cut;
mod elements;
mod emit;
mod labelled;
mod later;
mod parts;
mod plan;
pub(super) mod reshaping;
mod row;
mod state;
mod template;
mod trip;
mod values;

use serde::{Deserialize, Serialize};

pub(super) use self::emit::{Order, Rewritten, balance};

/// So many probes interpolate. If the row is not found by then, the data is skewed, and the rest bisect.
pub const INTERPOLATIONS: u32 = 4;
/// A row that spans many groups joins their sums one after another, so there are never very many.
const MAX_GROUPS: u64 = 4096;
const LEAST_TRIPS_EACH: u64 = 4;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Schedule {
    ItemPerRow,
    WarpPerRow,
    TwoStageBinary,
    TwoStageInterpolation,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Request {
    pub schedule: Schedule,
    pub warp: u32,
    /// The work-items of a group, which are a multiple of the warp.
    pub group_size: u32,
    /// How many groups share the edges, in two stages. Any number gives the same result.
    pub groups: u32,
}

/// The new program. Each of its kernels takes the original's arguments, and then `saved`, `offsets` and `rows`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Balanced {
    pub source: String,
    pub request: Request,
    /// The kernels' names and sizes, in the order to launch them.
    pub kernels: Vec<(String, Extent)>,
    /// The size of one element of `saved`.
    pub row_bytes: u64,
    /// Whether the trips make a sum, a minimum, a maximum or a flag.
    pub reduces: bool,
}

/// The global size of a launch. The local size is always the group size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Extent {
    Groups(u32),
    /// So many work-items for each row, rounded up to whole groups.
    EachRow(u32),
}

impl Request {
    pub fn new(schedule: Schedule, warp: u32, group_size: u32, edges: Option<u64>) -> Request {
        let groups = edges
            .map_or(MAX_GROUPS, |edges| edges.div_ceil(LEAST_TRIPS_EACH * u64::from(group_size)).clamp(1, MAX_GROUPS));
        Request { schedule, warp, group_size, groups: groups as u32 }
    }

    /// The edges that each group takes: whole rounds of its work-items.
    pub fn share(&self, edges: u64) -> u64 {
        edges.div_ceil(self.groups.into()).next_multiple_of(self.group_size.into())
    }
}

impl Balanced {
    pub fn global(&self, extent: Extent, rows: u64) -> u64 {
        let group = u64::from(self.request.group_size);
        match extent {
            Extent::Groups(groups) => u64::from(groups) * group,
            Extent::EachRow(items) => (rows.max(1) * u64::from(items)).next_multiple_of(group),
        }
    }

    /// The sizes of `saved` and of `offsets`, for up to this many rows.
    pub fn scratch_bytes(&self, rows: u64) -> [u64; 2] {
        [
            (rows + u64::from(self.request.groups)) * self.row_bytes,
            4 * (rows + rows / u64::from(self.request.group_size) + 2),
        ]
    }
}
