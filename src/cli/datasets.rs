//! `kerncast datasets`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use itertools::Itertools;

use super::output::{self, Stop};
use crate::app::{self, FetchOutcome};
use crate::render::table::Table;
use crate::system::files::cache_folder;
use crate::train::dataset::fetch::{DEFAULT_BASE_URL, FileState, NOTICE};

#[derive(Args)]
pub struct DataFlag {
    /// The folder of the public data [default: kerncast/data in your cache folder]
    #[arg(long, env = "KERNCAST_DATA", value_name = "DIR", global = true)]
    data: Option<PathBuf>,
}

#[derive(Args)]
pub struct Datasets {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    data: DataFlag,
    /// A CSV of file, address and sha256 to use instead of the built-in list
    #[arg(long, value_name = "FILE", global = true)]
    manifest: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Action {
    /// Say which files are there (the default)
    List,
    /// Download the files that are missing, and check their hashes
    Fetch {
        /// A mirror to download from
        #[arg(long, value_name = "URL", default_value = DEFAULT_BASE_URL)]
        base_url: String,
        /// Replace files that differ from the published ones
        #[arg(long)]
        replace: bool,
    },
}

impl DataFlag {
    pub fn folder(&self) -> PathBuf {
        self.data.clone().unwrap_or_else(|| cache_folder().join("data"))
    }
}

impl Datasets {
    pub fn run(&self) -> Result<(), Stop> {
        match &self.action {
            Some(Action::Fetch { base_url, replace }) => self.fetch(base_url, *replace),
            Some(Action::List) | None => self.list(),
        }
    }

    fn list(&self) -> Result<(), Stop> {
        let folder = self.data.folder();
        let mut table = Table::new([&format!("File in {}", folder.display()), "State"]);
        let files = app::list_datasets(&folder, self.manifest.as_deref())?;
        for group in files.chunk_by(|(file, _), (next, _)| file.listed_name() == next.listed_name()) {
            let states = group.iter().map(|(_, state)| *state).collect_vec();
            table.row([group[0].0.listed_name().to_owned(), describe(&states)]);
        }
        output::print(&format!("{table}\n{NOTICE}\n"))
    }

    fn fetch(&self, base_url: &str, replace: bool) -> Result<(), Stop> {
        output::print(&format!("{NOTICE}\n\n"))?;
        let mut has_failed = false;
        app::fetch_datasets(&self.data.folder(), self.manifest.as_deref(), base_url, replace, &mut |path, outcome| {
            let state = match outcome {
                FetchOutcome::Present => "present",
                FetchOutcome::Kept => "differs from the published file, and is kept; --replace fetches it",
                FetchOutcome::Fetched => "fetched",
                FetchOutcome::Failed(error) => {
                    has_failed = true;
                    return output::report(&error);
                }
            };
            // The downloads go on even if nobody reads this.
            let _ = output::print(&format!("{}: {state}\n", path.display()));
        })?;
        output::fail_if(has_failed)
    }
}

/// The state of one file, or how many of a folder's files are in each.
fn describe(states: &[FileState]) -> String {
    if let [only] = states {
        return <&str>::from(only).into();
    }
    let count = |wanted: &FileState| states.iter().filter(|state| *state == wanted).count();
    states.iter().unique().map(|state| format!("{} {}", count(state), <&str>::from(state))).join(", ")
}
