//! What each language calls the parts of a launch, so that an answer uses the user's own words.

use crate::frontend::Language;

pub struct Terms {
    /// The singular. The plural adds an `s`.
    pub item: &'static str,
    pub group: &'static str,
    pub local_memory: &'static str,
    pub group_size: &'static str,
    pub sub_groups: &'static str,
    pub unsigned_int: &'static str,
    /// The warning for a launch whose last group is only partly filled.
    pub partial_group: &'static str,
}

const OPENCL: Terms = Terms {
    item: "work-item",
    group: "work-group",
    local_memory: "local memory",
    group_size: "local size",
    sub_groups: "sub-groups",
    unsigned_int: "a `uint`",
    partial_group: "the global size is not a multiple of the local size, which needs OpenCL 2.0 or later",
};
const CUDA: Terms = Terms {
    item: "thread",
    group: "block",
    local_memory: "shared memory",
    group_size: "block size",
    sub_groups: "warp operations",
    unsigned_int: "an `unsigned`",
    partial_group: "the threads do not make whole blocks, so a real launch would start a few more",
};

impl Terms {
    pub fn of(language: Language) -> &'static Terms {
        if language.is_cpp() { &CUDA } else { &OPENCL }
    }
}
