//! The one table of builtins: what each reads, writes and costs, and how it involves other work-items.
//!
//! The table has the names of OpenCL C and its extensions, clang's builtins as a source spells them, and
//! the intrinsics and runtime functions that those become in IR. A name that it lacks is unknown, and a
//! caller must not take it to be harmless.
//!
//! To add builtins, add a line to the file of their language, or add a file to [`TABLES`].

mod clang;
mod entry;
mod llvm;
mod opencl;
mod patterns;
#[cfg(test)]
mod tests;
mod vendors;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub use self::entry::{
    AtomicUpdate, Builtin, Class, Cost, Effect, Extent, FloatTest, Formula, MathFunction, PairFunction, PointerUse,
    Query, Saturation, Team, USUAL_LENGTH,
};

/// Names and what they have in common. The names are separated by spaces, and `a{b,c}` stands for `ab` and `ac`.
type Row = (&'static str, Builtin);

const TABLES: [&[Row]; 4] = [opencl::ROWS, vendors::ROWS, clang::ROWS, llvm::ROWS];

static BY_NAME: LazyLock<FxHashMap<String, &'static Builtin>> = LazyLock::new(|| {
    let mut by_name = FxHashMap::with_capacity_and_hasher(3000, Default::default());
    for (patterns, builtin) in TABLES.into_iter().flatten() {
        patterns::for_each_name(patterns, &mut |name| {
            by_name.insert(name.to_owned(), builtin);
        });
    }
    by_name
});

/// The builtin with this name. An intrinsic is named without its types, as in `llvm.usub.sat`.
pub fn find(name: &str) -> Option<&'static Builtin> {
    BY_NAME.get(name).copied()
}
