//! What makes a launch impossible for a kernel, or shows that it was not meant as it would be read.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::summary::{Argument, Summary};
use super::terms::Terms;
use crate::frontend::Language;
use crate::frontend::ir::{Kind, Space};
use crate::launch::{Launch, Scalar, trimmed};

/// The most work-items in one launch.
pub const MAX_ITEMS: u64 = 1 << 56;
const MAX_GROUP_ITEMS: u64 = 1 << 16;
pub const MAX_TRIPS: u64 = 1 << 48;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("impossible launch: {problem}")]
pub struct LaunchError {
    /// The part of the launch to change, by its name in a query string.
    pub(crate) setting: String,
    pub(crate) problem: String,
}

impl LaunchError {
    pub(crate) fn new(setting: &str, problem: impl Into<String>) -> LaunchError {
        LaunchError { setting: setting.into(), problem: problem.into() }
    }
}

impl Launch {
    /// This launch, with only the arguments, trips, shares and matrix that the kernel has a use for.
    pub(crate) fn narrowed_to(&self, kernel: &Summary) -> Launch {
        let mut narrowed = self.clone();
        narrowed.args.retain(|name| kernel.has_argument(name));
        narrowed.trips.retain(|&line, _| kernel.has_loop_at(line));
        narrowed.shares.retain(|&line, _| kernel.has_branch_at(line));
        narrowed.rows.take_if(|_| kernel.irregular_loop().is_none());
        narrowed
    }

    /// Checks a launch that is meant for this kernel alone.
    pub fn check(&self, name: &str, kernel: &Summary) -> Result<(), LaunchError> {
        self.check_is_used(&[kernel])?;
        self.clone().without_grid(kernel).check_fits(name, kernel)
    }

    /// Checks that every part of the launch means something to at least one of the kernels that it is for.
    pub(crate) fn check_is_used(&self, kernels: &[&Summary]) -> Result<(), LaunchError> {
        let language = kernels.first().map(|kernel| kernel.language).unwrap_or_default();
        self.check_sizes(language)?;
        self.check_thousands(kernels, language)?;
        for name in self.args.names() {
            if !kernels.iter().any(|kernel| kernel.has_argument(name)) {
                return refuse("arg", why_no_argument(name, kernels));
            }
        }
        if self.rows.is_some() && kernels.iter().all(|kernel| kernel.irregular_loop().is_none()) {
            let item = Terms::of(language).item;
            return refuse(
                "matrix",
                format!("a matrix is given, but no loop has a length that each {item} reads from memory"),
            );
        }
        for &line in self.trips.keys() {
            if !kernels.iter().any(|kernel| kernel.has_loop_at(line)) {
                return refuse(
                    "trips",
                    format!("trips are given for line {line}, but no loop that depends on data starts there"),
                );
            }
        }
        for &line in self.shares.keys() {
            if !kernels.iter().any(|kernel| kernel.has_branch_at(line)) {
                return refuse(
                    "shares",
                    format!("a share is given for line {line}, but no branch on data stands there"),
                );
            }
        }
        Ok(())
    }

    /// Checks the sizes and the values against the kernel. The launch has no grid and no block.
    pub(crate) fn check_fits(&self, name: &str, kernel: &Summary) -> Result<(), LaunchError> {
        self.check_sizes(kernel.language)?;
        if let Some(required) = kernel.required_group
            && !self.local.is_empty()
            && required != padded(&self.local)
        {
            let group_size = Terms::of(kernel.language).group_size;
            return refuse(
                group_setting(kernel.language),
                format!("`{name}` requires the {group_size} {}", required.iter().join(",")),
            );
        }
        if let Some(most) = kernel.most_group_items.filter(|&most| self.local.iter().product::<u64>() > most) {
            return refuse(
                "block",
                format!("the `__launch_bounds__` of `{name}` allow at most {most} threads in a block"),
            );
        }
        for argument in &kernel.arguments {
            if let Some(value) = self.args.get(&argument.name) {
                check_value(argument, value)?;
            }
        }
        for (line, trips) in &self.trips {
            if !(0.0..=MAX_TRIPS as f64).contains(trips) {
                return refuse("trips", format!("the trips for line {line} must be from 0 to 2^48, not {trips}"));
            }
        }
        for (line, share) in &self.shares {
            if !(0.0..=1.0).contains(share) {
                return refuse("shares", format!("the share for line {line} must be from 0 to 1, not {share}"));
            }
        }
        Ok(())
    }

    pub(crate) fn check_sizes(&self, language: Language) -> Result<(), LaunchError> {
        let Terms { item, group_size, .. } = Terms::of(language);
        if !self.global.is_empty() && !self.grid.is_empty() {
            return refuse(
                "global",
                "give either `grid` or `global`, since the global size is the grid times the block",
            );
        }
        if !self.local.is_empty() && !self.block.is_empty() && trimmed(&self.local) != trimmed(&self.block) {
            return refuse("local", "`block` and `local` are two names for one size, and are given different values");
        }
        check_size("global", "global size", &self.global, MAX_ITEMS, item, language)?;
        check_size(group_setting(language), group_size, &self.local, MAX_GROUP_ITEMS, item, language)?;
        check_size("grid", "grid size", &self.grid, MAX_ITEMS, "block", language)?;
        check_size("block", "block size", &self.block, MAX_GROUP_ITEMS, item, language)?;
        let has_both_sizes = !self.global.is_empty() && !self.local.is_empty();
        if has_both_sizes && self.global.len() != self.local.len() && !language.is_cpp() {
            return refuse(
                "local",
                format!(
                    "mismatched dimensions: the global size has {} and the local size has {}",
                    self.global.len(),
                    self.local.len()
                ),
            );
        }
        if let Some(dimension) = self.global.iter().zip(&self.local).position(|(global, local)| local > global) {
            return refuse(
                group_setting(language),
                format!("the {group_size} is larger than the global size in dimension {dimension}"),
            );
        }
        Ok(())
    }

    /// Refuses a size such as `65,536` for kernels that read no id in a second dimension.
    fn check_thousands(&self, kernels: &[&Summary], language: Language) -> Result<(), LaunchError> {
        let read_dimensions = kernels.iter().map(|kernel| kernel.dimensions).max().unwrap_or(0).max(1);
        let (setting, sizes) = if self.grid.is_empty() { ("global", &self.global) } else { ("grid", &self.grid) };
        let Some((&first, later)) = sizes.split_first() else { return Ok(()) };
        let looks_grouped = first < 1000 && later.iter().all(|size| (100..1000).contains(size));
        // A local size of the same dimensions shows that they are meant.
        if sizes.len() > read_dimensions && looks_grouped && self.group().len() < sizes.len() {
            let in_full = if self.group().is_empty() { "too" } else { "in as many dimensions" };
            return refuse(
                setting,
                format!(
                    "the {setting} size {} has {} dimensions, and the kernel reads ids in only {read_dimensions}; \
                 if that is meant, give the {} {in_full} or the one size {}; if commas part its thousands, write {}",
                    sizes.iter().join(","),
                    sizes.len(),
                    Terms::of(language).group_size,
                    sizes.iter().product::<u64>(),
                    sizes.iter().join("")
                ),
            );
        }
        Ok(())
    }
}

impl Argument {
    /// The values that an integer argument can hold.
    pub fn range(&self) -> RangeInclusive<i128> {
        let bits = self.bits.clamp(1, 64);
        if self.unsigned { 0..=(1 << bits) - 1 } else { -(1 << (bits - 1))..=(1 << (bits - 1)) - 1 }
    }
}

/// Sizes in all three dimensions.
pub fn padded(sizes: &[u64]) -> [u64; 3] {
    std::array::from_fn(|dimension| sizes.get(dimension).copied().unwrap_or(1))
}

/// What a language calls the size of a work-group.
fn group_setting(language: Language) -> &'static str {
    if language.is_cpp() { "block" } else { "local" }
}

/// `name` is the setting in words, and `unit` is what the sizes count.
fn check_size(
    setting: &str,
    name: &str,
    sizes: &[u64],
    most_items: u64,
    unit: &str,
    language: Language,
) -> Result<(), LaunchError> {
    if sizes.len() > 3 {
        return refuse(setting, format!("the {name} has {} dimensions, and {language} has at most 3", sizes.len()));
    }
    if let Some(dimension) = sizes.iter().position(|&size| size == 0) {
        return refuse(setting, format!("the {name} is zero in dimension {dimension}"));
    }
    let items = sizes.iter().copied().fold(1, u64::saturating_mul);
    if items > most_items {
        return refuse(setting, format!("the {name} has more than 2^{} {unit}s", most_items.ilog2()));
    }
    Ok(())
}

fn check_value(argument: &Argument, value: Scalar) -> Result<(), LaunchError> {
    let fits = if argument.is_float {
        value.to_float().is_finite()
    } else {
        // The IR does not say whether a field has a sign.
        let is_field = argument.name.contains('@');
        let most = if is_field { (1 << argument.bits.min(64)) - 1 } else { *argument.range().end() };
        value.to_integer().is_some_and(|whole| (*argument.range().start()..=most).contains(&whole))
    };
    if fits {
        return Ok(());
    }
    if value.may_be_thousands() {
        let name = &argument.name;
        return refuse(
            "arg",
            format!(
                "`{name}` is an integer, and {value}.000 may have a point between its thousands; write it with digits alone"
            ),
        );
    }
    let kind = match (argument.is_float, argument.unsigned) {
        (true, _) => "float",
        (false, true) => "unsigned integer",
        (false, false) => "integer",
    };
    refuse("arg", format!("`{}` is a {}-bit {kind}, which cannot hold {value}", argument.name, argument.bits))
}

/// Says what to give instead of a name that no kernel takes a number for.
fn why_no_argument(name: &str, kernels: &[&Summary]) -> String {
    let scalars = kernels.iter().flat_map(|kernel| kernel.argument_names()).unique().collect_vec();
    let is_part = |scalar: &&&str| scalar.strip_prefix(name).is_some_and(|rest| rest.starts_with(['.', '@']));
    let parts = scalars.iter().filter(is_part).join(", ");
    if !parts.is_empty() {
        return format!("`{name}` is not one number; give its parts, which are {parts}");
    }
    let parameter = kernels.iter().flat_map(|kernel| &kernel.parameters).find(|parameter| parameter.name == name);
    match parameter.map(|parameter| parameter.ty.kind) {
        Some(Kind::Pointer(Space::Global | Space::Constant | Space::Local)) => format!(
            "`{name}` is a buffer, and only a scalar argument takes a value; the size of what is copied is \
             --data-bytes, and that of a buffer to run on is --buffer"
        ),
        Some(_) => format!("`{name}` is not a scalar argument, and no count depends on it"),
        None if scalars.is_empty() => format!("unknown argument `{name}`; there are no scalar arguments"),
        None => format!("unknown argument `{name}`; the scalar arguments are {}", scalars.join(", ")),
    }
}

fn refuse(setting: &str, problem: impl Into<String>) -> Result<(), LaunchError> {
    Err(LaunchError::new(setting, problem))
}
