//! `kerncast balance`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args};
use strum::VariantNames;

use super::flags::KernelFlags;
use super::output::{self, Stop};
use crate::app::{self, BalanceQuestion, Balancing, Reading};
use crate::balance::{Evidence, Preferences, Sizes};
use crate::render::balance::comparison;
use crate::render::schedule_chart::schedule_chart;
use crate::rewrite::balance::Schedule;
use crate::system::destination::Destination;
use crate::wire::BalanceResponse;

/// Without a kernel, these would be ignored.
const KERNEL_ONLY_FLAGS: [&str; 17] = [
    "language",
    "kernel",
    "options",
    "defines",
    "includes",
    "prelude",
    "global",
    "local",
    "grid",
    "block",
    "shared_bytes",
    "arg",
    "data_bytes",
    "resident",
    "no_resident",
    "trips",
    "share",
];

#[derive(Args)]
#[command(group = ArgGroup::new("about_the_kernel").multiple(true).requires("file").args(KERNEL_ONLY_FLAGS))]
pub struct Balance {
    /// A kernel to rewrite, or - for standard input
    #[arg(required_unless_present_any = ["matrix", "sizes"])]
    file: Option<PathBuf>,
    /// Recommend from a matrix's sizes alone, by a rule that was fitted to measured times
    #[arg(long, value_name = "ROWS,COLUMNS,ENTRIES", conflicts_with = "matrix")]
    sizes: Option<Sizes>,
    /// The lanes of a warp [default: the platform's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    warp: Option<u32>,
    /// Rewrite for this schedule [default: the recommended one]
    #[arg(long, requires = "file", value_parser = PossibleValuesParser::new(Schedule::VARIANTS).try_map(|name| name.parse::<Schedule>()))]
    schedule: Option<Schedule>,
    /// It is rounded up to whole warps [default: the best of 64, 128 and 256]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024))]
    group_size: Option<u32>,
    /// Write the rewritten program here, instead of printing it
    #[arg(long, value_name = "FILE", requires = "file")]
    out: Option<PathBuf>,
    /// Write the comparison as SVG
    #[arg(long, value_name = "FILE", requires = "matrix")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    flags: KernelFlags,
}

impl Balance {
    pub fn run(&self) -> Result<(), Stop> {
        output::or_json_failure(self.flags.json, self.balance())
    }

    fn balance(&self) -> Result<(), Stop> {
        output::make_way_for(self.out.as_ref(), self.flags.json)?;
        output::make_way_for(self.plot.as_ref(), self.flags.json)?;
        let advisor = self.flags.advisor.advisor(1)?;
        let inputs = self.inputs(&self.flags.reading_with(None)?);
        let out = self.out.as_ref().map(|path| Destination::new(path, &inputs)).transpose()?;
        let plot = self.plot.as_ref().map(|path| Destination::new(path, &inputs)).transpose()?;
        if let (Some(out), Some(plot)) = (&out, &plot) {
            out.refuse_sharing(plot)?;
        }

        let question = self.question()?;
        let balancing =
            output::with_warnings(self.flags.advisor.long_call(&advisor), |call| app::balance(call, question))?;
        for destination in out.iter().chain(&plot) {
            destination.refuse_inputs(&balancing.headers)?;
        }
        if let Some(plot) = &plot {
            plot.write(schedule_chart(&balancing.choice))?;
        }
        if let (Some(out), Ok(Some(rewritten))) = (&out, &balancing.rewritten) {
            out.write(&rewritten.kernel.program.source)?;
        }
        self.print(balancing)
    }

    fn inputs(&self, reading: &Reading) -> Vec<PathBuf> {
        let mut inputs = reading.inputs(self.file.as_deref().unwrap_or(Path::new(".")));
        inputs.extend(self.flags.matrix.clone());
        inputs.extend(self.flags.advisor.model_files());
        inputs
    }

    fn question(&self) -> Result<BalanceQuestion, Stop> {
        let matrix = self.flags.read_matrix()?;
        let reading = self.flags.reading_with(matrix.as_ref().filter(|_| self.file.is_some()))?;
        let kernel = self.file.as_ref().map(|file| reading.open(file)).transpose()?;
        let platform = match &kernel {
            Some(question) => question.platform.clone(),
            None => Arc::new(reading.platform_here()?),
        };
        let evidence = matrix.map(Evidence::Matrix).or(self.sizes.map(Evidence::Sizes)).unwrap_or_default();
        let preferences = Preferences { warp: self.warp, group_size: self.group_size, schedule: self.schedule };
        Ok(BalanceQuestion { kernel, platform, evidence, preferences })
    }

    /// In words, the comparison is still shown when the rewrite is refused.
    fn print(&self, balancing: Balancing) -> Result<(), Stop> {
        let response = BalanceResponse::from(&balancing);
        if self.flags.json {
            balancing.rewritten?;
            return output::print_json(&response);
        }
        output::print(&comparison(&response, &balancing.evidence, self.out.as_deref()))?;
        match balancing.rewritten? {
            Some(rewritten) if self.out.is_none() => {
                output::print_raw(&format!("\n{}", rewritten.kernel.program.source))
            }
            _ => Ok(()),
        }
    }
}
