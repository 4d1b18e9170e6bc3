//! `kerncast rank`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::flags::KernelFlags;
use super::output::{self, Stop};
use super::space::SpaceFlags;
use crate::app::{self, RankOrder};
use crate::hardware::DeviceKind;
use crate::render::ranking::ranking;
use crate::system::cores;
use crate::system::progress::progress_bar;
use crate::wire::RankResponse;

#[derive(Args)]
#[command(mut_group("space", |group| group.required(true)))]
pub struct Rank {
    /// A file, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    space: SpaceFlags,
    /// The device to rank for [default: the GPU, unless --platform names only a CPU]
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(["cpu", "gpu"]).map(device_kind))]
    on: Option<DeviceKind>,
    /// List only so many of the fastest candidates [default: 10, and all with --json]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    #[command(flatten)]
    flags: KernelFlags,
}

const SHOWN_CANDIDATES: usize = 10;

impl Rank {
    pub fn run(&self) -> Result<(), Stop> {
        output::or_json_failure(self.flags.json, self.rank())
    }

    fn rank(&self) -> Result<(), Stop> {
        let advisor = self.flags.advisor.advisor(cores())?;
        let question = self.flags.reading()?.open(&self.file)?;
        let order = RankOrder { device: self.on, ..self.space.order(self.flags.formulas()?)? };
        let ranked = output::with_warnings(self.flags.advisor.long_call(&advisor), |call| {
            let progress = progress_bar("ranking", 0);
            let ranked = app::rank(call, &question, &order, &progress);
            progress.finish_and_clear();
            ranked
        })?;

        let mut response = RankResponse::from(&ranked);
        let top = self.top.map(|top| top as usize);
        if self.flags.json {
            response.candidates.truncate(top.unwrap_or(usize::MAX));
            return output::print_json(&response);
        }
        output::print(&ranking(&response, top.unwrap_or(SHOWN_CANDIDATES)))
    }
}

fn device_kind(name: String) -> DeviceKind {
    if name.eq_ignore_ascii_case("cpu") { DeviceKind::Cpu } else { DeviceKind::Gpu }
}
