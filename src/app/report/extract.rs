//! Writes a recording's programs as files, with a `kerncast.toml` that gives each kernel its costliest launch.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use itertools::Itertools;
use toml::{Table, Value};

use super::{KernelCost, Report};
use crate::analysis::is_allowance;
use crate::app::recorded::KernelCode;
use crate::app::{Error, FILE_NAME};
use crate::frontend::{disarm_comments, map_include_folders};
use crate::launch::{Launch, Scalar};
use crate::system::destination::Destination;
use crate::system::files::FileError;
use crate::workload::GLOBAL_OFFSETS;

/// It is hidden, so that a command that searches the folder does not take a header for a program.
const HEADER_FOLDER: &str = ".headers";

/// A project names a kernel by its name alone. So programs that share a kernel's name go to different projects.
#[derive(Default)]
struct ExtractedProject {
    kernel_names: HashSet<String>,
    files: Table,
    kernels: Table,
    /// By their paths within the project.
    texts: BTreeMap<PathBuf, String>,
}

/// A file that is there with other contents is never replaced.
pub fn extract(report: &Report, folder: &Path) -> Result<(), Error> {
    let mut programs = IndexMap::<_, (&KernelCode, Vec<&KernelCost>)>::new();
    for cost in &report.forecasts[0].kernels {
        if let Ok(code) = &report.recorded.kernels[cost.kernel].code {
            programs.entry(&code.source).or_insert((code, Vec::new())).1.push(cost);
        }
    }
    if programs.is_empty() {
        return Err(Error::NoKernel("no kernel of the recording has a source to extract".into()));
    }
    let mut projects: Vec<ExtractedProject> = Vec::new();
    for (code, costs) in programs.values() {
        let place = projects.iter().position(|project| project.has_room_for(code)).unwrap_or(projects.len());
        if place == projects.len() {
            projects.push(ExtractedProject::default());
        }
        projects[place].add(report, code, costs)?;
    }

    let mut files = Vec::new();
    for (project, number) in projects.into_iter().zip(1..) {
        let own_folder = if number == 1 { folder.to_owned() } else { folder.join(format!("variants-{number}")) };
        for (path, text) in project.into_texts() {
            let path = own_folder.join(path);
            if fs::read(&path).is_ok_and(|present| present != text.as_bytes()) {
                return Err(FileError::new(path, "it exists, with other contents; extract into a new folder").into());
            }
            files.push((Destination::new(path, &[])?, text));
        }
    }
    for (destination, text) in files {
        destination.write(text)?;
    }
    Ok(())
}

impl ExtractedProject {
    fn has_room_for(&self, code: &KernelCode) -> bool {
        let is_taken = |name| self.kernel_names.contains(name);
        !self.files.contains_key(&code.source.name)
            && !code.analysis.kernels.iter().any(|kernel| is_taken(&kernel.name))
    }

    fn add(&mut self, report: &Report, code: &KernelCode, costs: &[&KernelCost]) -> Result<(), Error> {
        let source = &code.source;
        let own_headers = Path::new(HEADER_FOLDER).join(source.name.trim_end_matches(".cl"));
        self.kernel_names.extend(code.analysis.kernel_names());
        self.texts.insert(source.name.clone().into(), without_launch_comments(&source.text));
        for (path, text) in &source.headers {
            self.texts.insert(below(&own_headers, Path::new(path)), without_launch_comments(text));
        }
        let options = map_include_folders(&source.options, |folder| below(&own_headers, Path::new(folder)))?;
        self.files.insert(source.name.clone(), table([("options", options.into())]));

        for cost in costs {
            let kernel = &report.recorded.kernels[cost.kernel];
            let first_launch = || kernel.launch(&report.recorded.recording, kernel.commands[0]).ok();
            if let Some(launch) = cost.costliest.clone().or_else(first_launch) {
                self.kernels.insert(kernel.name.clone(), table([("launch", launch_table(&launch))]));
            }
        }
        Ok(())
    }

    fn into_texts(mut self) -> BTreeMap<PathBuf, String> {
        let settings = Table::from_iter([("files".into(), self.files.into()), ("kernels".into(), self.kernels.into())]);
        self.texts.insert(FILE_NAME.into(), settings.to_string());
        self.texts
    }
}

/// Such a comment would outrank the recorded launch in `kerncast.toml`.
fn without_launch_comments(text: &str) -> String {
    disarm_comments(text, |comment| !is_allowance(comment))
}

/// A path of the recorded machine as one within `folder`, which no path can lead out of.
fn below(folder: &Path, path: &Path) -> PathBuf {
    let mut inner = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => inner.push(name),
            Component::ParentDir => _ = inner.pop(),
            _ => {}
        }
    }
    folder.join(inner)
}

fn launch_table(launch: &Launch) -> Value {
    let sizes = |sizes: &[u64]| Value::Array(sizes.iter().map(|&size| number(size.into())).collect_vec());
    let by_line = |figures: &BTreeMap<u32, f64>| table(figures.iter().map(|(line, &figure)| (line, figure.into())));
    // Only a recording can give a global offset.
    let args = launch.args.iter().filter(|(name, _)| !GLOBAL_OFFSETS.contains(name));
    let mut entries = vec![
        ("global", sizes(&launch.global)),
        ("local", sizes(&launch.local)),
        ("resident", true.into()),
        ("args", table(args.map(|(name, value)| (name, number(value))))),
        ("trips", by_line(&launch.trips)),
        ("shares", by_line(&launch.shares)),
    ];
    entries.extend(launch.shared_bytes.map(|bytes| ("shared_bytes", number(bytes.into()))));
    entries.retain(|(_, value)| {
        !value.as_array().is_some_and(Vec::is_empty) && !value.as_table().is_some_and(Table::is_empty)
    });
    table(entries)
}

/// TOML's integers have a sign and 64 bits, so a larger one is written as text.
fn number(value: Scalar) -> Value {
    match value.to_integer() {
        Some(whole) => i64::try_from(whole).map_or_else(|_| whole.to_string().into(), Value::from),
        None => value.to_float().into(),
    }
}

fn table(entries: impl IntoIterator<Item = (impl ToString, Value)>) -> Value {
    Value::Table(entries.into_iter().map(|(key, value)| (key.to_string(), value)).collect())
}
