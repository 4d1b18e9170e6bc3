//! `kerncast graph`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::flags::KernelFlags;
use super::output::{self, Stop};
use crate::app::{self, Error};
use crate::launch::Launch;
use crate::wire::{GraphResponse, ViewName};

#[derive(Args)]
pub struct Graph {
    /// A file, or - for standard input
    file: PathBuf,
    /// Which of the two graphs
    #[arg(long, value_enum, default_value_t)]
    view: ViewName,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    flags: KernelFlags,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    #[default]
    Json,
    Dot,
}

impl Graph {
    pub fn run(&self) -> Result<(), Stop> {
        output::or_json_failure(self.flags.json, self.print())
    }

    fn print(&self) -> Result<(), Stop> {
        if self.flags.json && self.format == Format::Dot {
            return Err(Error::BadQuestion("--json and --format dot ask for different output".into()).into());
        }
        let advisor = self.flags.advisor.advisor(1)?;
        let question = self.flags.reading()?.open(&self.file)?;
        let extraction = output::with_warnings(self.flags.advisor.call(&advisor), |call| app::graph(call, &question))?;
        if question.launch != Launch::default() {
            output::warn("the graphs are the same for every launch, so the one that you gave is not used");
        }
        if self.format == Format::Json {
            return output::print_json(&GraphResponse::new(&extraction, self.view));
        }
        let graphs = extraction.kernels.iter().map(|kernel| kernel.graph(self.view.into()).to_dot(&kernel.name));
        output::print(&graphs.collect::<String>())
    }
}
