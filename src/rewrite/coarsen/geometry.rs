//! Which work-items are merged, and the launch that goes with that.
//!
//! Work-item `i` takes over the original ones `i / stride * stride * factor + i % stride + copy * stride`.
//! With a stride of a warp or more, neighbouring work-items still touch neighbouring addresses.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Coarsenable;
use crate::workload::WARP_ITEMS;

const MAX_FACTOR: u64 = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub factor: u64,
    pub dimension: usize,
    /// The distance between the merged work-items.
    pub stride: Option<u64>,
    /// The original launch, where it is known.
    pub global: Vec<u64>,
    pub local: Vec<u64>,
}

/// The new launch. Sizes that are not known are empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sizes {
    pub global: Vec<u64>,
    pub local: Vec<u64>,
    /// Without one, the merged work-items are a whole new global or local size apart, which suits any launch.
    pub stride: Option<u64>,
    pub keeps_groups: bool,
}

impl Request {
    pub(crate) fn check_ranges(&self) -> Result<(), String> {
        if !(1..=MAX_FACTOR).contains(&self.factor) || self.stride == Some(0) || self.dimension > 2 {
            return Err(format!(
                "the factor must be from 1 to {MAX_FACTOR}, the dimension from 0 to 2, and the stride above 0"
            ));
        }
        Ok(())
    }

    /// The sizes with the one in the dimension divided by the factor.
    fn divided(&self, name: &str, sizes: &[u64]) -> Result<Vec<u64>, String> {
        let mut sizes = sizes.to_vec();
        if let Some(size) = sizes.get_mut(self.dimension) {
            if !size.is_multiple_of(self.factor) {
                return Err(format!("the {name} size {size} is not a multiple of the factor {}", self.factor));
            }
            *size /= self.factor;
        }
        Ok(sizes)
    }
}

impl Coarsenable {
    /// The new launch, or why there is none.
    pub fn sizes(self, request: &Request) -> Result<Sizes, String> {
        request.check_ranges()?;
        let dimension = request.dimension;
        if [&request.global, &request.local].iter().any(|sizes| !sizes.is_empty() && dimension >= sizes.len()) {
            return Err(format!("the launch has no dimension {dimension}"));
        }
        let global = request.divided("global", &request.global)?;
        let mut local = request.local.clone();
        if self.keeps_groups {
            if request.global.iter().zip(&request.local).any(|(global, local)| !global.is_multiple_of(*local)) {
                return Err("the kernel knows its work-group, and the last one is not whole".into());
            }
            local = request.divided("local", &request.local)?;
        } else if let (Some(size), Some(new_global)) = (local.get_mut(dimension), global.get(dimension)) {
            *size = (1..=*size).rev().find(|size| new_global.is_multiple_of(*size)).unwrap_or(1);
        }

        let (span_name, span) = if self.keeps_groups { ("local", &local) } else { ("global", &global) };
        let stride = match (request.stride, span.get(dimension)) {
            (Some(stride), Some(span)) if !span.is_multiple_of(stride) => {
                return Err(format!("the new {span_name} size {span} is not a multiple of the stride {stride}"));
            }
            (Some(stride), _) => Some(stride),
            // Rows are not coalesced anyway, and neighbouring ones share the most.
            (None, _) if dimension > 0 => Some(1),
            (None, Some(span)) if !self.keeps_groups && span.is_multiple_of(WARP_ITEMS) => Some(WARP_ITEMS),
            (None, _) => None,
        };
        Ok(Sizes { global, local, stride, keeps_groups: self.keeps_groups })
    }

    /// The new launch of a kernel that may have a `reqd_work_group_size`, which is then its local size.
    pub(super) fn sizes_with(self, request: &Request, required: Option<[u64; 3]>) -> Result<Sizes, String> {
        let Some(required) = required else { return self.sizes(request) };
        if request.local.iter().zip(required).any(|(&given, required)| given != required) {
            return Err(format!("the kernel requires the local size {}", required.iter().join(",")));
        }
        let used = required.iter().rposition(|&size| size > 1).unwrap_or(0).max(request.dimension) + 1;
        let dimensions = [&request.local, &request.global].into_iter().map(Vec::len).find(|&length| length > 0);
        let local = required.into_iter().take(dimensions.unwrap_or(used)).collect();
        self.sizes(&Request { local, ..request.clone() })
    }
}

impl Sizes {
    /// The original id of merged work-item `copy`, within the group if groups are kept and else within the launch.
    pub(super) fn original_id(&self, request: &Request) -> String {
        let Request { factor, dimension, .. } = *request;
        let (scope, id) = if self.keeps_groups {
            ("local", format!("get_local_id({dimension})"))
        } else {
            ("global", format!("(get_global_id({dimension}) - get_global_offset({dimension}))"))
        };
        match self.stride {
            None => format!("{id} + copy * get_{scope}_size({dimension})"),
            Some(1) => format!("{id} * {factor} + copy"),
            Some(stride) => {
                format!("{id} / {stride} * {} + {id} % {stride} + copy * {stride}", stride.saturating_mul(factor))
            }
        }
    }

    /// What the host must do, in sentences: the new launch as far as it is known, and the rule for any launch.
    pub(crate) fn instructions(&self, request: &Request) -> Vec<String> {
        let Request { factor, dimension, .. } = *request;
        let mut lines = Vec::new();
        let known =
            [("global", &self.global), ("local", &self.local)].into_iter().filter(|(_, sizes)| !sizes.is_empty());
        let known = known.map(|(name, sizes)| format!("{name} size {}", sizes.iter().join(","))).join(", ");
        if !known.is_empty() {
            lines.push(format!("The new launch: {known}."));
        }
        let multiple = self.stride.unwrap_or(1).saturating_mul(factor);
        if self.keeps_groups {
            lines.push(format!("Divide both the global and the local size in dimension {dimension} by {factor}."));
            lines.push(format!(
                "The old local size must be a multiple of {multiple} there and divide the old global size. Always pass a local size."
            ));
        } else {
            lines.push(format!(
                "Divide the global size in dimension {dimension} by {factor}. The old one must be a multiple of {multiple}."
            ));
            lines.push("Any local size that divides the new global size is right, and so is none.".into());
        }
        lines
    }
}
