//! Times every feature through each interface, beside the yardstick C: one run of clang on the same
//! source, in the same loop. `cargo bench --bench speed -- [PART...]` runs the named parts, or all.

mod cuda;
#[path = "../../tests/it/editor.rs"]
mod editor;
mod features;
mod graphs;
mod growth;
mod inputs;
mod kernels;
mod load;
mod machine;
mod peers;
mod python;
mod ranking;
mod recording;
mod running;
#[path = "../../tests/it/task_graphs.rs"]
mod task_graphs;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PARTS: [(&str, fn()); 12] = [
    ("kernels", kernels::report),
    ("cuda", cuda::report),
    ("rank", ranking::report),
    ("features", features::report),
    ("growth", growth::report),
    ("plan", graphs::report_plans),
    ("balance", graphs::report_matrices),
    ("load", load::report),
    ("measure", machine::report_measuring),
    ("train", machine::report_training),
    ("record", recording::report),
    ("peers", peers::report),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let Some(unknown) = wanted.iter().find(|name| PARTS.iter().all(|(known, _)| known != name)) {
        panic!("there is no part `{unknown}`; there are {:?}", PARTS.map(|(name, _)| name));
    }
    PARTS
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|one| one == name))
        .for_each(|(_, report)| report());
}
