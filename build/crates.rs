//! Finds the Rust crates that the binary holds, and the files with their notices.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::variable;

/// A file holds a notice if its path has one of these in it.
const NOTICE_NAMES: [&str; 5] = ["licen", "copying", "copyright", "notice", "acknowledg"];

pub struct Crate {
    /// Its name and version, as in `serde 1.0.230`.
    pub title: String,
    /// An SPDX expression, as in `MIT OR Apache-2.0`.
    pub licence: String,
    pub authors: Vec<String>,
    pub source: String,
    pub folder: PathBuf,
}

/// `cargo metadata` would download the crates of the tests and of unused features. `cargo tree` needs only the build's.
pub fn linked_crates() -> Result<Vec<Crate>, String> {
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none", "--color=never"]);
    cargo.arg("--target").arg(variable("TARGET"));
    let output = cargo.output().map_err(|error| format!("cargo does not start: {error}"))?;
    if !output.status.success() {
        return Err(format!("`cargo tree` failed: {}", String::from_utf8_lossy(&output.stderr)));
    }
    let tree = String::from_utf8_lossy(&output.stdout);
    // The first line is kerncast, and a crate that has been listed before is marked.
    let lines: BTreeSet<&str> = tree.lines().skip(1).map(|line| line.trim_end_matches(" (*)")).collect();
    lines.into_iter().map(|line| Crate::find(line).ok_or(format!("the sources of {line} are not found"))).collect()
}

impl Crate {
    /// The line reads as in `serde v1.0.230`.
    fn find(line: &str) -> Option<Crate> {
        let (name, version) = line.split_once(" v")?;
        let sources = sources_folder()?;
        // `cargo vendor` leaves the version out where it can.
        let folders = [sources.join(format!("{name}-{version}")), sources.join(name)];
        let folder = folders.into_iter().find(|folder| folder.is_dir())?;
        let manifest: toml::Table = fs::read_to_string(folder.join("Cargo.toml")).ok()?.parse().ok()?;
        let package = manifest.get("package")?;
        let licence = package.get("license").and_then(toml::Value::as_str).unwrap_or("its own");
        let authors = package.get("authors").and_then(toml::Value::as_array).into_iter().flatten();
        Some(Crate {
            title: format!("{name} {version}"),
            licence: licence.to_owned(),
            authors: authors.filter_map(toml::Value::as_str).map(String::from).collect(),
            source: format!("https://crates.io/crates/{name}/{version}"),
            folder,
        })
    }

    /// Their paths start at the crate's folder. Those further down belong to code that the crate bundles in turn.
    pub fn notice_files(&self) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(&self.folder).sort_by_file_name().into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        let paths = files.filter_map(|file| Some(file.path().strip_prefix(&self.folder).ok()?.to_owned()));
        paths.filter(|path| holds_a_notice(path)).collect()
    }
}

fn holds_a_notice(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    NOTICE_NAMES.iter().any(|name| path.contains(name)) && !path.ends_with(".rs")
}

/// Cargo unpacks all crates side by side, and tree-sitter tells us where its own `include` folder is.
fn sources_folder() -> Option<PathBuf> {
    let includes = PathBuf::from(env::var_os("DEP_TREE_SITTER_INCLUDE")?);
    includes.ancestors().nth(2).map(Path::to_owned)
}
