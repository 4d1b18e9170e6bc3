//! `kerncast explain`.

use std::path::PathBuf;

use clap::Args;

use super::flags::KernelFlags;
use super::output::{self, Stop};
use crate::app::{self, ClusterOrder, DEFAULT_MOVE_LATENCY};
use crate::render::explanation::explanation;
use crate::system::files::read_text_file;
use crate::wire::ExplainResponse;

#[derive(Args)]
pub struct Explain {
    /// A file, or - for standard input
    file: PathBuf,
    /// Also split the operations of the hottest block over this many clusters
    #[arg(long, value_name = "N")]
    clusters: Option<usize>,
    /// The cycles that a value takes from one cluster to another
    #[arg(long, value_name = "CYCLES", requires = "clusters", default_value_t = DEFAULT_MOVE_LATENCY)]
    move_latency: u32,
    #[command(flatten)]
    flags: KernelFlags,
}

impl Explain {
    pub fn run(&self) -> Result<(), Stop> {
        output::or_json_failure(self.flags.json, self.explain())
    }

    fn explain(&self) -> Result<(), Stop> {
        let advisor = self.flags.advisor.advisor(1)?;
        let question = self.flags.reading()?.open(&self.file)?;
        let clusters = self.clusters.map(|clusters| ClusterOrder { clusters, move_latency: self.move_latency });
        let response = ExplainResponse::from(&app::explain(&self.flags.advisor.call(&advisor), &question, clusters)?);
        if self.flags.json {
            return output::print_json(&response);
        }
        output::report_diagnostics(&response.diagnostics);
        let text_of = |header: Option<&str>| match header {
            Some(header) => read_text_file(header.as_ref()).unwrap_or_default(),
            None => question.source.text.clone(),
        };
        output::print(&explanation(&self.file, &response, &text_of))
    }
}
