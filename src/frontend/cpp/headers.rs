//! The headers that stand in for a toolkit and a C++ library. They are in `include/`.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};

use crate::system::files::embedded_texts;

/// Each of our files is in this folder under its own name.
pub const FOLDER: &str = "/<cuda>";
/// Programs find them here, under the names that they include.
pub const SEARCH_FOLDER: &str = "/<cuda>/include";
/// Some are here instead, since a program's own copy should be found first. `aliases.txt` puts `?` before those.
pub const FALLBACK_FOLDER: &str = "/<cuda>/fallback";
pub const PRELUDE: &str = "/<cuda>/prelude.h";
/// What host code commonly uses, for the pass that looks for launches.
pub const HOST: &str = "/<cuda>/host.h";

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/frontend/cpp/include");

/// The path below [`FOLDER`] of each file, and its text with a NUL after it.
static FILES: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let mut files = Vec::new();
    for (name, text) in embedded_texts(&EMBEDDED) {
        if name != "aliases.txt" {
            files.push((format!("/{name}"), format!("{text}\0")));
            continue;
        }
        for (own, aliases) in text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(':'))
        {
            let redirection = format!("#include \"{FOLDER}/{own}\"\n\0");
            for alias in aliases.split_whitespace() {
                let path = alias
                    .strip_prefix('?')
                    .map_or_else(|| format!("/include/{alias}"), |name| format!("/fallback/{name}"));
                files.push((path, redirection.clone()));
            }
        }
    }
    // The longest pattern that fits a name is the one that is meant.
    files.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
    files
});

/// A number for the file at a path below [`FOLDER`], and its text, which a NUL follows.
pub fn open(path: &str) -> Option<(usize, &'static str)> {
    let exact = FILES.iter().position(|(known, _)| known == path);
    let index = exact.or_else(|| FILES.iter().position(|(pattern, _)| fits(pattern, path)))?;
    Some((index, FILES[index].1.trim_end_matches('\0')))
}

/// A name without an ending may be a folder, and no folder may be taken for a file.
fn fits(pattern: &str, path: &str) -> bool {
    let Some(rest) = pattern.strip_suffix('*').and_then(|start| path.strip_prefix(start)) else { return false };
    rest.contains('.') || pattern.ends_with("/std/*") && !rest.is_empty()
}
