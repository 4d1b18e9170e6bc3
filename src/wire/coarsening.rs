//! The answer of `coarsen`.

use serde::Serialize;
use utoipa::ToSchema;

use crate::app::CoarseningOrder;
use crate::rewrite::CoarsenedKernel;

#[derive(Debug, Serialize, ToSchema)]
pub struct CoarsenResponse {
    /// A whole program. The new kernel takes the same arguments as the old one.
    pub source: String,
    pub kernel: String,
    /// What to build it with. The macros and headers are in the source already.
    pub options: String,
    /// The new launch. Null where the old size was not given.
    pub global: Option<Vec<u64>>,
    pub local: Option<Vec<u64>>,
    pub factor: u64,
    pub dimension: usize,
    /// Between the merged work-items. Null for a whole new global size, or local size if that is divided too.
    pub stride: Option<u64>,
    /// Whether the local size must be divided by the factor, as the global size is.
    pub divides_local: bool,
}

impl CoarsenResponse {
    pub fn new(CoarsenedKernel { program, options }: CoarsenedKernel, order: CoarseningOrder) -> Self {
        let if_given = |sizes: Vec<u64>| (!sizes.is_empty()).then_some(sizes);
        CoarsenResponse {
            source: program.source,
            kernel: program.kernel,
            options,
            global: if_given(program.sizes.global),
            local: if_given(program.sizes.local),
            factor: order.factor,
            dimension: order.dimension,
            stride: program.sizes.stride,
            divides_local: program.sizes.keeps_groups,
        }
    }
}
