//! `kerncast tune`.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use super::devices::RunFlags;
use super::output::{self, Stop};
use super::space::SpaceFlags;
use crate::app::{self, Error};
use crate::model::FACTORS;
use crate::render::measuring::tuning;
use crate::render::ranking::tuned_space;
use crate::space::LaunchFormulas;
use crate::system::cores;
use crate::wire::{TuneResponse, TunedSpaceResponse};

const FACTOR_TRIALS: u16 = 2;
const CANDIDATE_TRIALS: u16 = 5;

#[derive(Args)]
pub struct Tune {
    /// A file, or - for standard input
    file: PathBuf,
    /// How many factors to time on each device, the kernel as it is included, or how many candidates [default: 2 factors, or 5 candidates]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    trials: Option<u16>,
    #[command(flatten)]
    space: SpaceFlags,
    #[command(flatten)]
    flags: RunFlags,
}

impl Tune {
    pub fn run(&self) -> Result<(), Stop> {
        let outcome = if self.space.is_given() { self.tune_space() } else { self.tune_factors() };
        output::or_json_failure(self.flags.kernel.json, outcome)
    }

    fn tune_factors(&self) -> Result<(), Stop> {
        let flags = &self.flags.kernel;
        if flags.formulas()? != LaunchFormulas::default() {
            return Err(Error::BadQuestion("without --vary, the launch takes only numbers".into()).into());
        }
        let trials = usize::from(self.trials.unwrap_or(FACTOR_TRIALS));
        if trials > FACTORS.len() {
            return Err(Error::BadQuestion(format!("--trials: there are only {} factors", FACTORS.len())).into());
        }
        let advisor = flags.advisor.advisor(1)?;
        let order = self.flags.order()?;
        let call = flags.advisor.long_call(&advisor);
        let tunings = output::with_warnings(call, |call| app::tune(call, &self.file, &order, trials))?;
        let response = TuneResponse { kernels: tunings.iter().map(Into::into).collect() };
        if flags.json {
            output::print_json(&response)?;
        } else {
            output::print(&response.kernels.iter().map(tuning).join("\n"))?;
        }
        output::fail_if(response.kernels.iter().any(|kernel| kernel.winner.is_none()))
    }

    fn tune_space(&self) -> Result<(), Stop> {
        let flags = &self.flags.kernel;
        let advisor = flags.advisor.advisor(cores())?;
        let order = self.flags.order()?;
        let rank_order = self.space.order(flags.formulas()?)?;
        let trials = usize::from(self.trials.unwrap_or(CANDIDATE_TRIALS));
        let call = flags.advisor.long_call(&advisor);
        let tunings =
            output::with_warnings(call, |call| app::tune_space(call, &self.file, &order, &rank_order, trials))?;
        let response = TunedSpaceResponse { devices: tunings.iter().map(Into::into).collect() };
        if flags.json {
            output::print_json(&response)?;
        } else {
            output::print(&response.devices.iter().map(tuned_space).join("\n"))?;
        }
        output::fail_if(response.devices.iter().any(|device| device.winner.is_none()))
    }
}
