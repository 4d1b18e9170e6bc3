//! The one rule that fills in what a launch leaves out, for training and serving alike.
//!
//! Everything missing follows from one number, the problem size. `docs/workload.md` states the rule.

use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};

use super::check::padded;
use super::code::Address;
use super::counts::Counts;
use super::operations::Operation;
use super::slice::Inputs;
use super::summary::{Argument, Role, Summary};
use super::terms::Terms;
use crate::launch::{Launch, RowShape, Scalar};
use crate::system::deadline::{Deadline, Stopped, without_deadline};

/// The trip count of a loop that nothing is known about.
pub const ASSUMED_TRIPS: u64 = 16;
/// That of a window of 7 by 7.
const ASSUMED_RADIUS: u64 = 3;
/// A guess that needs more data than this, in all and for each work-item, has taken a short side for a long one.
const ABSURD_BYTES: f64 = (16_u64 << 30) as f64;
const ABSURD_ITEM_BYTES: f64 = 1024.0;
const LARGE_BYTES: f64 = (256 << 20) as f64;
/// How much data a launch touches when the caller says nothing of its size.
const DEFAULT_BYTES: f64 = (16 << 20) as f64;
/// Some seconds of a CPU's time. A guessed launch stays below it, however little data that takes.
const MOST_INSTRUCTIONS: f64 = 2e11;
/// By dimensions: a size so small that its square does not overflow a kernel's `int`.
const FIRST_SCALES: [u64; 3] = [1024, 256, 64];
const DEFAULT_GROUPS: [[u64; 3]; 3] = [[256, 1, 1], [16, 16, 1], [16, 4, 4]];
/// Where a group of the usual shape would have to shrink by more than this to divide a launch, it takes another shape.
const MOST_SHRINKING: u64 = 4;

/// A launch with nothing left out.
#[derive(Clone, Debug, PartialEq)]
pub struct FullLaunch {
    pub dimensions: usize,
    pub global: [u64; 3],
    pub local: [u64; 3],
    /// The local memory that the launch adds to each group, if it says so and the kernel takes any.
    pub shared_bytes: Option<u64>,
    /// That of the device. A kernel that requires a width ignores it.
    pub sub_group_width: u64,
    /// Whether the sizes were worked out from the size of the data, and so may not be the real ones.
    pub is_inferred: bool,
    pub given: Given,
    pub(super) arguments: Vec<Scalar>,
    pub(super) trips: BTreeMap<u32, f64>,
    pub(super) shares: BTreeMap<u32, f64>,
    pub(super) rows: Option<RowShape>,
    /// What was filled in: a bit for each argument, and whether any size was.
    pub(super) assumed: Inputs,
}

/// The sizes that the user gave or the source fixes. Only these can rule a device out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Given {
    /// The global size, or an argument that bounds the ids of each dimension.
    pub global: bool,
    pub local: bool,
    pub data_bytes: Option<u64>,
}

impl FullLaunch {
    /// `launch` has been checked against the kernel.
    pub fn new(summary: &Summary, launch: &Launch) -> Self {
        without_deadline(|deadline| FullLaunch::within(summary, launch, deadline))
    }

    /// The same under a deadline, since finding the problem size for `data_bytes` takes several counts.
    pub fn within(summary: &Summary, launch: &Launch, deadline: &Deadline) -> Result<Self, Stopped> {
        if !launch.grid.is_empty() || !launch.block.is_empty() {
            return FullLaunch::within(summary, &launch.clone().without_grid(summary), deadline);
        }
        let sizes = summary.arguments.iter().filter(|argument| matches!(argument.role, Role::Size(_)));
        let given =
            sizes.filter_map(|argument| launch.args.get(&argument.name)).map(Scalar::to_float).fold(0.0, f64::max);
        let given = launch.rows.filter(|_| given < 1.0).map_or(given, |shape| shape.rows.max(1) as f64);
        let scale = match launch.data_bytes {
            _ if given >= 1.0 && (launch.global.is_empty() || launch.data_bytes.is_none()) => given as u64,
            Some(bytes) => solve_scale(summary, launch, summary.default_scale, bytes as f64, deadline),
            None => match launch.global.first() {
                Some(&side) => plausible_scale(summary, launch, side, deadline),
                None => summary.default_scale,
            },
        };
        deadline.check()?;
        Ok(FullLaunch::at_scale(summary, launch, scale))
    }

    pub(super) fn at_scale(summary: &Summary, launch: &Launch, scale: u64) -> Self {
        let dimensions = match launch.global.len() {
            0 => summary.dimensions.max(launch.local.len()).max(1),
            given => given,
        };
        let given = |argument: &Argument| launch.args.get(&argument.name);
        let guarded = |dimension: usize| {
            let guards = summary.arguments.iter().filter(|argument| argument.role == Role::Size(Some(dimension as u8)));
            guards.filter_map(given).map(|size| size.to_float() as u64).max()
        };
        let extents: [u64; 3] = std::array::from_fn(|dimension| {
            let unknown = if dimension < summary.dimensions { guarded(dimension).unwrap_or(scale) } else { 1 };
            let unknown = unknown.clamp(1, 1 << (48 / dimensions));
            if launch.global.is_empty() { unknown } else { padded(&launch.global)[dimension] }
        });
        let local = local_size(summary, launch, dimensions, extents);
        let rounded = std::array::from_fn(|dimension| extents[dimension].next_multiple_of(local[dimension]));
        let local_is_known = !launch.local.is_empty() || summary.required_group.is_some();
        // A grid without a block became a global size by way of a guessed block.
        let global_is_known = !launch.global.is_empty() && (local_is_known || !summary.language.is_cpp())
            || (0..summary.dimensions).all(|dimension| guarded(dimension).is_some());
        let mut assumed = Inputs { sizes: launch.global.is_empty() || !local_is_known, ..Inputs::default() };
        let arguments = summary.arguments.iter().enumerate().map(|(index, argument)| {
            given(argument).unwrap_or_else(|| {
                assumed.arguments |= Inputs::argument_bit(index);
                let value = match argument.role {
                    Role::Size(Some(dimension)) if usize::from(dimension) < dimensions => {
                        extents[usize::from(dimension)]
                    }
                    Role::Size(_) => scale,
                    Role::Count => ASSUMED_TRIPS,
                    Role::Radius => ASSUMED_RADIUS,
                    Role::One | Role::Unused => 1,
                };
                i128::from(value).min(*argument.range().end()).into()
            })
        });
        let irregular = summary.loops.iter().filter(|found| found.is_irregular);
        let over_rows = irregular.filter_map(|found| Some((found.position.line, launch.rows?.mean)));
        FullLaunch {
            dimensions,
            global: if launch.global.is_empty() { rounded } else { extents },
            local,
            shared_bytes: launch.shared_bytes.filter(|_| summary.takes_shared_bytes()),
            sub_group_width: super::WARP_ITEMS,
            is_inferred: launch.global.is_empty() && launch.data_bytes.is_some(),
            given: Given { global: global_is_known, local: local_is_known, data_bytes: launch.data_bytes },
            arguments: arguments.collect(),
            trips: over_rows.chain(launch.trips.clone()).collect(),
            rows: launch.rows,
            shares: launch.shares.clone(),
            assumed,
        }
    }

    /// The same launch on a device whose sub-groups have this many work-items.
    pub fn with_sub_group_width(&self, sub_group_width: u64) -> Self {
        FullLaunch { sub_group_width, ..self.clone() }
    }

    /// Shrinks a guessed group until it has at most this many work-items, in all and along each dimension.
    pub fn fit_guessed_group(&mut self, most_items: u64, most_sides: [u64; 3]) {
        while !self.given.local {
            let too_long = (0..3).find(|&dimension| self.local[dimension] > most_sides[dimension].max(1));
            let is_too_large = self.local.iter().product::<u64>() > most_items.max(1);
            let longest = self.local.iter().position_max().filter(|_| is_too_large);
            let Some(dimension) = too_long.or(longest) else { return };
            let mut smaller = (1..=self.local[dimension] / 2).rev();
            self.local[dimension] = smaller.find(|&side| self.global[dimension].is_multiple_of(side)).unwrap_or(1);
        }
    }

    /// The same launch for another form of the kernel, with the same parts of it guessed.
    pub fn for_variant(&self, own: &Summary, variant: &Summary, deadline: &Deadline) -> Result<Self, Stopped> {
        let mut launch = FullLaunch::within(variant, &self.to_launch(own).narrowed_to(variant), deadline)?;
        launch.given = Given { local: self.given.local || variant.required_group.is_some(), ..self.given };
        for (index, argument) in variant.arguments.iter().enumerate() {
            let twin = own.arguments.iter().position(|twin| twin.name == argument.name);
            if twin.is_some_and(|twin| self.assumed.arguments & Inputs::argument_bit(twin) != 0) {
                launch.assumed.arguments |= Inputs::argument_bit(index);
            }
        }
        Ok(launch)
    }

    /// The name of a problem size that would not fit its type in the launch [scaled](FullLaunch::scaled) by `factor`.
    pub fn overflowing_argument<'a>(&self, summary: &'a Summary, factor: f64) -> Option<&'a str> {
        let mut sizes = summary.arguments.iter().zip(&self.arguments);
        let overflowing = sizes.find(|(argument, value)| {
            matches!(argument.role, Role::Size(_)) && value.to_float() * factor > *argument.range().end() as f64
        });
        overflowing.map(|(argument, _)| argument.name.as_str())
    }

    /// The same launch with its problem sizes times `factor`, in every dimension.
    pub fn scaled(&self, summary: &Summary, factor: f64) -> Self {
        let mut scaled = self.clone();
        scaled.given.data_bytes = None;
        let grow = |size: f64| (size * factor).round().max(1.0);
        for dimension in (0..self.dimensions).filter(|&dimension| self.global[dimension] > 1) {
            let size = (grow(self.global[dimension] as f64) as u64).min(1 << (54 / self.dimensions));
            scaled.global[dimension] = size.next_multiple_of(self.local[dimension]);
        }
        for (value, argument) in scaled.arguments.iter_mut().zip(&summary.arguments) {
            if matches!(argument.role, Role::Size(_)) {
                *value = (grow(value.to_float()) as i128).min(*argument.range().end()).into();
            }
        }
        scaled
    }

    /// The number of work-groups in each dimension.
    pub fn grid(&self) -> [u64; 3] {
        std::array::from_fn(|dimension| self.global[dimension].div_ceil(self.local[dimension]))
    }

    /// The value of a scalar argument, if it was given or the counts depend on it.
    pub fn argument(&self, summary: &Summary, name: &str) -> Option<Scalar> {
        let index = summary.arguments.iter().position(|argument| argument.name == name)?;
        let is_unknown =
            summary.arguments[index].role == Role::Unused && self.assumed.arguments & Inputs::argument_bit(index) != 0;
        (!is_unknown).then_some(self.arguments[index])
    }

    /// The same launch with everything spelled out, and the data neither sized nor resident.
    pub fn to_launch(&self, summary: &Summary) -> Launch {
        let args = summary
            .argument_names()
            .filter_map(|name| Some((name.to_owned(), self.argument(summary, name)?)))
            .collect();
        let [global, local] = [self.global, self.local].map(|sizes| sizes[..self.dimensions].to_vec());
        let trips = self.trips.clone();
        let shares = self.shares.clone();
        Launch { global, local, shared_bytes: self.shared_bytes, args, trips, shares, ..Launch::default() }
    }

    /// The arguments that the counts depend on, with their values.
    pub fn used_arguments<'a>(&'a self, summary: &'a Summary) -> impl Iterator<Item = (&'a str, Scalar)> {
        let all = summary.arguments.iter().zip(&self.arguments);
        all.filter(|(argument, _)| argument.role != Role::Unused)
            .map(|(argument, &value)| (argument.name.as_str(), value))
    }

    /// The arguments that were filled in and that an address depends on, with their values.
    pub fn assumed_arguments_in<'a>(
        &'a self,
        summary: &'a Summary,
        address: &Address,
    ) -> impl Iterator<Item = (&'a str, Scalar)> + use<'a> {
        let assumed = summary.slice.inputs(address.offset).arguments & self.assumed.arguments;
        let all = summary.arguments.iter().zip(&self.arguments).enumerate();
        all.filter(move |(index, _)| assumed & Inputs::argument_bit(*index) != 0)
            .map(|(_, (argument, &value))| (argument.name.as_str(), value))
    }

    /// Whether an argument was filled in that says how much work there is, and that the sizes do not give away.
    pub fn has_guessed_size_argument(&self, summary: &Summary) -> bool {
        let sets_work = |argument: &Argument| matches!(argument.role, Role::Size(None) | Role::Count | Role::Radius);
        let mut guessed = summary.arguments.iter().positions(sets_work);
        guessed.any(|index| self.assumed.arguments & Inputs::argument_bit(index) != 0)
    }

    /// In words, what was filled in for `launch` and what the counts had to guess.
    pub fn assumptions(&self, summary: &Summary, launch: &Launch, counts: &Counts) -> Vec<String> {
        let mut assumptions = Vec::new();
        let sizes = |sizes: &[u64; 3]| sizes[..self.dimensions].iter().join(",");
        if launch.global.is_empty() && summary.language.is_cpp() {
            assumptions.push(format!("grid size {}", sizes(&self.grid())));
        } else if launch.global.is_empty() {
            assumptions.push(format!("global size {}", sizes(&self.global)));
        }
        if launch.local.len() != self.dimensions && summary.required_group.is_none() {
            assumptions.push(format!("{} {}", Terms::of(summary.language).group_size, sizes(&self.local)));
        }
        let has_unsized_arrays = summary.local_arrays.iter().any(|array| array.bytes == 0);
        if has_unsized_arrays && launch.shared_bytes.is_none() {
            let arrays = if summary.language.is_cpp() { "`extern __shared__` arrays" } else { "`__local` arguments" };
            assumptions.push(format!("the {arrays} fit, whatever their size; `shared_bytes` gives it"));
        }
        let missing = self.used_arguments(summary).filter(|(name, _)| launch.args.get(name).is_none());
        assumptions.extend(missing.map(|(name, value)| format!("argument {name} = {value}")));
        let guessed =
            counts.loops.iter().filter(|found| (found.depends_on_data || found.is_endless) && found.entries > 0.0);
        for found in guessed.filter(|found| !self.trips.contains_key(&found.position.line)).unique_by(|l| l.position) {
            let (line, trips) = (found.position.line, found.trips.round());
            let why = if found.is_endless { "has no end that can be found" } else { "depends on data" };
            assumptions.push(format!("the loop at line {line} {why}: {trips} trips"));
        }
        for branch in counts.assumed_branches.iter().unique_by(|branch| branch.position.line) {
            let share = branch.share.map_or("half".into(), |share| format!("{:.1}%", 100.0 * share));
            let line = branch.position.line;
            assumptions
                .push(format!("the branch at line {line} depends on data: {share} go to line {}", branch.enters_line));
        }
        if counts.is_extrapolated {
            assumptions.push("a value that a loop updates keeps its last step after some thousand trips".into());
        }
        assumptions
    }
}

/// A power of two, so that the assumed launch looks like one that a person would write.
pub(super) fn default_scale(summary: &Summary) -> u64 {
    let first_scale = FIRST_SCALES[summary.dimensions.max(1) - 1];
    let scale = solve_scale(summary, &Launch::default(), first_scale, DEFAULT_BYTES, &Deadline::NONE);
    if Some(scale) == summary.longest_array { scale } else { 1 << scale.ilog2() }
}

/// The sizes that a launch leaves out are as long as its own `side`, unless no device could hold such data.
fn plausible_scale(summary: &Summary, launch: &Launch, side: u64, deadline: &Deadline) -> u64 {
    if !summary.arguments.iter().any(|argument| argument.role == Role::Size(None)) {
        return side;
    }
    let counts = summary.count_roughly(&FullLaunch::at_scale(summary, launch, side), deadline);
    if counts.footprint() <= ABSURD_BYTES.max(ABSURD_ITEM_BYTES * counts.items) {
        return side;
    }
    solve_scale(summary, launch, ASSUMED_TRIPS, LARGE_BYTES, deadline).min(side)
}

/// The problem size at which the kernel touches `bytes`, by secant steps on a log-log scale.
fn solve_scale(summary: &Summary, launch: &Launch, start: u64, bytes: f64, deadline: &Deadline) -> u64 {
    const LEAST_GROWTH: f64 = 0.3;
    let root = 1.0 / summary.dimensions.max(1) as f64;
    // A launch has no more work-items than words of data, and no index outgrows its array.
    let most = (bytes / 4.0).max(1.0).powf(root).min(summary.longest_array.map_or(f64::MAX, |length| length as f64));
    let miss = |scale: f64| {
        let launch = FullLaunch::at_scale(summary, launch, scale.exp().round() as u64);
        let counts = summary.count_roughly(&launch, deadline);
        let too_long = (counts.total[Operation::Instruction] / MOST_INSTRUCTIONS).ln() / 2.0;
        (counts.footprint().max(1.0) / bytes.max(1.0)).ln().max(too_long)
    };
    let mut scale = (start as f64).min(most).ln();
    let mut previous: Option<(f64, f64)> = None;
    for _ in 0..5 {
        let missed = miss(scale);
        let growth = previous.map_or(1.0 / root, |(before, missed_before)| (missed - missed_before) / (scale - before));
        if growth < LEAST_GROWTH {
            // The footprint says nothing of the size. Give each work-item four words.
            return (bytes / 16.0).max(1.0).powf(root).min(most).round() as u64;
        }
        // Until the growth is known, a long step could overflow the kernel's indices.
        let step = (-missed / growth).min(if previous.is_some() { f64::MAX } else { 2.0 });
        let next = (scale + step).clamp(2.0_f64.min(most.ln()), most.ln());
        let settled = (next - scale).abs() < 0.02;
        (previous, scale) = (Some((scale, missed)), next);
        if settled {
            break;
        }
    }
    (scale.exp().round() as u64).max(1)
}

/// The usual group, with its longest side halved until the kernel allows it.
pub(super) fn default_group(summary: &Summary, dimensions: usize) -> [u64; 3] {
    let mut group = DEFAULT_GROUPS[dimensions - 1];
    while summary.most_group_items.is_some_and(|most| group.iter().product::<u64>() > most) {
        *group.iter_mut().max().expect("a group has sides") /= 2;
    }
    group
}

fn local_size(summary: &Summary, launch: &Launch, dimensions: usize, extents: [u64; 3]) -> [u64; 3] {
    match (summary.required_group, launch.local.as_slice()) {
        (Some(required), _) => required,
        // One number for several dimensions is the size of the whole group.
        (None, &[items]) if dimensions > 1 && items >= 256 && items % 16 == 0 => [16, items / 16, 1],
        (None, []) if launch.global.is_empty() => {
            let usual = default_group(summary, dimensions);
            std::array::from_fn(|dimension| usual[dimension].min(extents[dimension]))
        }
        (None, []) => dividing_group(summary, dimensions, extents),
        (None, given) => padded(given),
    }
}

/// As a driver does, this chooses a group that divides the global size.
fn dividing_group(summary: &Summary, dimensions: usize, global: [u64; 3]) -> [u64; 3] {
    let items = |group: &[u64; 3]| group.iter().product::<u64>();
    let divisors = |dimension: usize, most: u64| (1..=most).filter(move |&side| global[dimension].is_multiple_of(side));
    let usual = default_group(summary, dimensions);
    let near_usual = std::array::from_fn(|dimension| divisors(dimension, usual[dimension]).next_back().unwrap_or(1));
    let is_large_enough = items(&near_usual) * MOST_SHRINKING >= items(&usual);
    // A longer side could reach past the end of a tile in local memory.
    if is_large_enough || summary.local_bytes > 0 {
        return near_usual;
    }
    let [widths, heights, depths] = [0, 1, 2].map(|dimension| divisors(dimension, items(&usual)).collect_vec());
    let shapes = iproduct!(widths, heights, depths).map(<[u64; 3]>::from);
    // The widest of equally large groups has the most neighbours in memory.
    shapes
        .filter(|shape| items(shape) <= items(&usual))
        .max_by_key(|&shape| (items(&shape), shape))
        .unwrap_or(near_usual)
}
