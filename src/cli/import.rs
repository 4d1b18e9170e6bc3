//! `kerncast import`.

use std::path::PathBuf;

use clap::Args;

use super::flags::KernelFlags;
use super::output::{self, Stop};
use crate::app::{self, ImportOrder, MAX_BUDGET};
use crate::render::measuring;
use crate::system::cores;
use crate::system::progress::progress_bar;
use crate::wire::MeasureResponse;

#[derive(Args)]
pub struct Import {
    /// A cache file of Kernel Tuner
    #[arg(value_name = "CACHE")]
    tuner_cache: PathBuf,
    /// The source that was tuned
    file: PathBuf,
    /// The most configurations to take, drawn at random
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..=MAX_BUDGET as u64))]
    sample: u64,
    /// The file to add the rows to
    #[arg(long, value_name = "FILE", default_value = "measurements.jsonl")]
    out: PathBuf,
    #[command(flatten)]
    flags: KernelFlags,
}

impl Import {
    pub fn run(&self) -> Result<(), Stop> {
        output::or_json_failure(self.flags.json, self.import())
    }

    fn import(&self) -> Result<(), Stop> {
        let advisor = self.flags.advisor.advisor(cores())?;
        let order = ImportOrder {
            cache: self.tuner_cache.clone(),
            file: self.file.clone(),
            reading: self.flags.reading()?,
            launch: self.flags.formulas()?,
            sample: self.sample as usize,
            out: self.out.clone(),
        };
        let tally = output::with_warnings(self.flags.advisor.long_call(&advisor), |call| {
            let progress = progress_bar("importing", 0);
            let tally = app::import(call, order, &progress);
            progress.finish_and_clear();
            tally
        })?;
        if self.flags.json {
            return output::print_json(&MeasureResponse::from(tally));
        }
        output::print(&measuring::tally(&self.out, tally))
    }
}
