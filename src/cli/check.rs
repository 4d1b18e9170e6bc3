//! `kerncast check`.

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;

use super::flags::KernelFlags;
use super::output::{self, Stop};
use crate::app::{self, CheckOrder, Error};
use crate::render::check::{as_markdown, for_terminal, recorded};
use crate::render::sarif::sarif;
use crate::system::cores;
use crate::system::destination::{Destination, is_standard_output};
use crate::system::files::FileError;
use crate::wire::CheckResponse;

#[derive(Args)]
pub struct Check {
    /// Files, or folders to search for .cl, .cu and .hip files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The file with the times and findings to compare with
    #[arg(long, value_name = "FILE")]
    baseline: PathBuf,
    /// Record the kernels as they are now in the baseline
    #[arg(long)]
    update: bool,
    /// How much slower a kernel may become
    #[arg(long, value_name = "PERCENT", default_value = "10", value_parser = parse_percent)]
    threshold: f64,
    /// Write the findings and the slowdowns for code scanning, in SARIF 2.1.0
    #[arg(long, value_name = "FILE", conflicts_with = "update")]
    sarif: Option<PathBuf>,
    /// Write a short table for a pull request
    #[arg(long, value_name = "FILE", conflicts_with = "update")]
    markdown: Option<PathBuf>,
    #[command(flatten)]
    flags: KernelFlags,
}

impl Check {
    pub fn run(&self) -> Result<(), Stop> {
        output::or_json_failure(self.flags.json, if self.update { self.record() } else { self.compare() })
    }

    fn record(&self) -> Result<(), Stop> {
        if is_standard_output(&self.baseline) {
            return Err(Error::BadQuestion("the baseline must be a file".into()).into());
        }
        let destination = Destination::new(&self.baseline, &self.inputs())?;
        let checked = self.check()?;
        checked.record(&destination)?;
        let response = CheckResponse::from(&checked);
        if self.flags.json {
            return output::print_json(&response);
        }
        output::print(&recorded(&self.baseline, &response))
    }

    fn compare(&self) -> Result<(), Stop> {
        let inputs = [self.inputs(), vec![self.baseline.clone()]].concat();
        let destination = |path: &Option<PathBuf>| -> Result<Option<Destination>, Stop> {
            output::make_way_for(path.as_ref(), self.flags.json)?;
            Ok(path.as_ref().map(|path| Destination::new(path, &inputs)).transpose()?)
        };
        let sarif_file = destination(&self.sarif)?;
        let markdown_file = destination(&self.markdown)?;
        if let (Some(one), Some(other)) = (&sarif_file, &markdown_file) {
            one.refuse_sharing(other)?;
        }

        let checked = self.check()?;
        let response = CheckResponse::from(&checked);
        for file in sarif_file.iter().chain(&markdown_file) {
            file.refuse_inputs(&checked.inputs)?;
        }
        if let Some(file) = sarif_file {
            let root = Path::new(".").canonicalize().map_err(|error| FileError::new(".", error))?;
            file.write(format!("{:#}\n", sarif(&response, &root)))?;
        }
        if let Some(file) = markdown_file {
            file.write(as_markdown(&response))?;
        }
        let printed =
            if self.flags.json { output::print_json(&response) } else { output::print(&for_terminal(&response)) };
        // A reader that stops early, such as `head`, must not turn a failure into a success.
        output::fail_if(!response.passed).and(printed)
    }

    fn check(&self) -> Result<app::Check, Error> {
        let advisor = self.flags.advisor.advisor(cores())?;
        let order = CheckOrder {
            paths: self.paths.clone(),
            reading: self.flags.reading()?,
            baseline: self.baseline.clone(),
            update: self.update,
            threshold: self.threshold,
            time_limit: self.flags.advisor.time_limit(),
        };
        let checked = app::check(&advisor, &order)?;
        for (path, error) in &checked.failures {
            output::report_for(path, error);
        }
        Ok(checked)
    }

    /// Those that are known before any file is read.
    fn inputs(&self) -> Vec<PathBuf> {
        self.paths.iter().chain(&self.flags.matrix).cloned().chain(self.flags.advisor.model_files()).collect_vec()
    }
}

/// Gives a share, such as 0.1 for `10` or `10%`.
fn parse_percent(text: &str) -> Result<f64, String> {
    let percent =
        text.trim_end_matches('%').parse::<f64>().ok().filter(|percent| (0.0..f64::INFINITY).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or_else(|| format!("`{text}` is no percentage from 0 up"))
}
