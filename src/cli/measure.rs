//! `kerncast measure` and `kerncast adapt`.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};

use super::devices::RunFlags;
use super::output::{self, Stop};
use crate::app::{self, AdaptOrder, Advisor, MeasureOrder, Milestone, installed};
use crate::machine::REPEAT_SECONDS;
use crate::machine::recording::is_recording;
use crate::render::{hardware, measuring};
use crate::wire::MeasureResponse;

const REPEAT_MILLISECONDS: i64 = (REPEAT_SECONDS * 1e3) as i64;

#[derive(Args)]
pub struct Measure {
    /// Your own files or folders of kernels
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The file to add the rows to. Rows that it has are not measured again
    #[arg(long, value_name = "FILE", default_value = "measurements.jsonl")]
    out: PathBuf,
    /// Time the project's corpus too. It is the default when no path is given
    #[arg(long)]
    corpus: bool,
    /// Time only the kernels as they are
    #[arg(long)]
    no_coarsening: bool,
    /// Stop repeating a timing after about this long, even if its median is not stable yet
    #[arg(long, value_name = "MILLISECONDS", default_value_t = REPEAT_MILLISECONDS, value_parser = 1..=60_000)]
    repeat_for: i64,
    #[command(flatten)]
    flags: RunFlags,
}

#[derive(Args)]
#[command(group(ArgGroup::new("own_times").args(["paths", "measurements"]).multiple(true)))]
pub struct Adapt {
    /// Your own files or folders of kernels, or recordings of your programs
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Time only the kernels that you name. With none, learn from --measurements as it is
    #[arg(long, requires = "own_times")]
    no_corpus: bool,
    /// Calibrate roughly
    #[arg(long)]
    quick: bool,
    /// The file to keep the timings in, and to resume from [default: measurements.jsonl in the settings folder]
    #[arg(long, value_name = "FILE")]
    measurements: Option<PathBuf>,
    /// Write the adapted model here, and install nothing
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    flags: RunFlags,
}

/// Prints each milestone as it comes.
struct Narrator<'a> {
    measurements: &'a Path,
    as_json: bool,
    has_seen_bad_file: bool,
}

impl Measure {
    pub fn run(&self) -> Result<(), Stop> {
        let flags = &self.flags.kernel;
        let advisor = flags.advisor.advisor(1)?;
        let order = MeasureOrder {
            paths: self.paths.clone(),
            with_corpus: self.corpus || self.paths.is_empty(),
            with_factors: !self.no_coarsening,
            repeat_seconds: self.repeat_for as f64 / 1e3,
            run: self.flags.order()?,
            out: self.out.clone(),
        };
        let platform = order.run.reading.platform_here()?;
        let mut narrator = Narrator { measurements: &self.out, as_json: flags.json, has_seen_bad_file: false };
        app::measure(&flags.advisor.long_call(&advisor), &order, &platform, &mut |milestone| narrator.tell(milestone))?;
        output::fail_if(narrator.has_seen_bad_file)
    }
}

impl Adapt {
    pub fn run(&self) -> Result<(), Stop> {
        let flags = &self.flags.kernel;
        let workers = flags.advisor.workers(1)?;
        // The installed model is no starting point, since it has seen these kernels.
        let advisor = Advisor::new(installed::load_model(flags.advisor.model.as_deref())?).with_workers(workers);
        let (recordings, paths) = self.paths.iter().cloned().partition(|path| is_recording(path));
        let measuring = MeasureOrder {
            paths,
            with_corpus: !self.no_corpus,
            with_factors: true,
            repeat_seconds: REPEAT_SECONDS,
            run: self.flags.order()?,
            out: self.measurements.clone().unwrap_or_else(|| installed::folder().join("measurements.jsonl")),
        };
        let order = AdaptOrder {
            measuring,
            recordings,
            quick: self.quick,
            out: self.out.clone(),
            base: flags.advisor.model.clone(),
        };
        let mut narrator =
            Narrator { measurements: &order.measuring.out, as_json: flags.json, has_seen_bad_file: false };
        let outcome =
            app::adapt(&flags.advisor.long_call(&advisor), &order, &mut |milestone| narrator.tell(milestone))?;
        output::print(&measuring::adapted_model(&outcome))?;
        output::fail_if(narrator.has_seen_bad_file)
    }
}

impl Narrator<'_> {
    fn tell(&mut self, milestone: Milestone) {
        // The work goes on even if nobody reads this, since its result is a file.
        let _ = match milestone {
            Milestone::BadFile(path, error) => {
                self.has_seen_bad_file = true;
                return output::report_for(path, error);
            }
            Milestone::Warning(warning) => return output::report_diagnostics([&warning.into()]),
            Milestone::Calibrated(platform) => output::print(&format!("{}\n", hardware::calibration(platform))),
            Milestone::Measured(tally) if self.as_json => output::print_json(&MeasureResponse::from(tally)),
            Milestone::Measured(tally) => output::print(&measuring::tally(self.measurements, tally)),
            Milestone::Adapted(adaptation) => output::print(&measuring::adaptation(adaptation)),
        };
    }
}
