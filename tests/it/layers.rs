//! Dependencies point one way, and each library stays in its module.

/// Each module may use only those before it.
const ORDER: &[&str] = &[
    "builtins", "units", "chart", "storage", "table", "progress", "ipc", "frontend", "workload", "graph", "rewrite",
    "hardware", "plan", "balance", "model", "probe", "advisor", "dataset", "train", "wire", "phrases", "machine",
    "project", "pipeline", "lsp", "http", "cli",
];
const CONFINED: [(&str, &[&str]); 5] = [
    ("inkwell", &["frontend"]),
    ("tree_sitter", &["frontend"]),
    ("burn", &["model", "train"]),
    ("opencl3", &["probe"]),
    ("axum", &["http"]),
];

#[test]
fn modules_keep_to_their_layers() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for entry in walkdir::WalkDir::new(&root)
        .into_iter()
        .flatten()
        .filter(|entry| entry.path().extension().is_some_and(|end| end == "rs"))
    {
        let name = entry.path().strip_prefix(&root).unwrap().to_str().unwrap();
        let (module, text) = (name.split(['/', '.']).next().unwrap(), std::fs::read_to_string(entry.path()).unwrap());
        if matches!(module, "lib" | "main") {
            continue;
        }
        let layer =
            ORDER.iter().position(|&known| known == module).unwrap_or_else(|| panic!("`{module}` has no layer"));
        for later in &ORDER[layer + 1..] {
            assert!(!text.contains(&format!("crate::{later}")), "{name} uses {later}");
        }
        for (library, homes) in CONFINED {
            assert!(homes.contains(&module) || !text.contains(&format!("{library}::")), "{name} uses {library}");
        }
    }
}
