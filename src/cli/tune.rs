//! `kerncast tune`.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use super::devices::RunFlags;
use super::output::{self, Stop};
use crate::app;
use crate::render::measuring::tuning;
use crate::wire::TuneResponse;

#[derive(Args)]
pub struct Tune {
    /// A file, or - for standard input
    file: PathBuf,
    /// How many factors to time on each device, the kernel as it is included
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=6))]
    trials: u8,
    #[command(flatten)]
    flags: RunFlags,
}

impl Tune {
    pub fn run(&self) -> Result<(), Stop> {
        super::logs::start();
        output::or_json_failure(self.flags.kernel.json, self.tune())
    }

    fn tune(&self) -> Result<(), Stop> {
        let flags = &self.flags.kernel;
        let advisor = flags.advisor.advisor(1)?;
        let order = self.flags.order()?;
        let call = flags.advisor.long_call(&advisor);
        let tunings = output::with_warnings(call, |call| app::tune(call, &self.file, &order, self.trials.into()))?;
        let response = TuneResponse { kernels: tunings.iter().map(Into::into).collect() };
        if flags.json {
            output::print_json(&response)?;
        } else {
            output::print(&response.kernels.iter().map(tuning).join("\n"))?;
        }
        output::fail_if(response.kernels.iter().any(|kernel| kernel.winner.is_none()))
    }
}
