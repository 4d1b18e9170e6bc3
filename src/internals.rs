//! The private modules, for this project's own tests and benchmarks. Nothing here is part of the API.

macro_rules! open_modules {
    ($($module:ident),*) => {$(
        pub mod $module {
            pub use crate::$module::*;
        }
    )*};
}

open_modules!(
    advice, analysis, app, builtins, frontend, graph, hardware, launch, machine, model, plan, system, train, wire,
    workload
);
