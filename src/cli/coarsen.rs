//! `kerncast coarsen`.

use std::path::PathBuf;

use clap::Args;

use super::flags::KernelFlags;
use super::output::{self, Stop};
use crate::app::{self, CoarseningOrder};
use crate::wire::CoarsenResponse;

#[derive(Args)]
pub struct Coarsen {
    /// A file, or - for standard input
    file: PathBuf,
    /// How many work-items to merge into one
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=64))]
    factor: u64,
    #[arg(long, value_name = "D", default_value_t = 0, value_parser = clap::value_parser!(u64).range(0..=2))]
    dimension: u64,
    /// The distance between the merged work-items [default: one that keeps accesses coalesced]
    #[arg(long, value_name = "S", value_parser = clap::value_parser!(u64).range(1..))]
    stride: Option<u64>,
    #[command(flatten)]
    flags: KernelFlags,
}

impl Coarsen {
    pub fn run(&self) -> Result<(), Stop> {
        output::or_json_failure(self.flags.json, self.coarsen())
    }

    fn coarsen(&self) -> Result<(), Stop> {
        let advisor = self.flags.advisor.advisor(1)?;
        let question = self.flags.reading()?.open(&self.file)?;
        let order = CoarseningOrder { factor: self.factor, dimension: self.dimension as usize, stride: self.stride };
        let call = self.flags.advisor.call(&advisor);
        let coarsened = output::with_warnings(call, |call| app::coarsen(call, &question, order))?;
        let response = CoarsenResponse::new(coarsened, order);
        if self.flags.json {
            return output::print_json(&response);
        }
        output::print_raw(&response.source)
    }
}
