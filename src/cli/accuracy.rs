//! `kerncast accuracy`.

use std::path::PathBuf;

use clap::Args;

use super::datasets::DataFlag;
use super::output::{self, Stop};
use crate::app::{self, AccuracyOrder};
use crate::render::accuracy::{accuracy_chart, fitted_tables, foresight_table, largest_misses, scores_table};
use crate::system::destination::Destination;

#[derive(Args)]
pub struct Accuracy {
    #[command(flatten)]
    data: DataFlag,
    /// Score this file of `kerncast measure`, in place of the project's own times on a CPU
    #[arg(long, value_name = "FILE")]
    measurements: Vec<PathBuf>,
    /// Leave out HeCBench and the tuning spaces
    #[arg(long)]
    no_public_data: bool,
    /// Score the last fold of each data set too, on which no constant is fitted
    #[arg(long)]
    held_out: bool,
    /// How many configurations of each tuning space to score
    #[arg(long, value_name = "N", default_value_t = 300, value_parser = clap::value_parser!(u32).range(2..))]
    sample: u32,
    /// List this many of the largest misses in each set
    #[arg(long, value_name = "N", default_value_t = 0)]
    misses: usize,
    /// Write predicted against measured times as an SVG chart
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Fit the constants of the architectures and the drivers first, and print them
    #[arg(long)]
    fit: bool,
}

impl Accuracy {
    pub fn run(&self) -> Result<(), Stop> {
        output::make_way_for(self.plot.as_ref(), false)?;
        let plot = self.plot.as_ref().map(|path| Destination::new(path, &self.measurements)).transpose()?;
        let order = AccuracyOrder {
            has_held_out: self.held_out,
            sample: self.sample as usize,
            is_for_fitting: self.fit,
            measurements: self.measurements.clone(),
            has_gpu_times: !self.no_public_data,
            has_cpu_times: self.measurements.is_empty(),
        };
        let accuracy = app::accuracy(&self.data.folder(), &order)?;
        output::print(&scores_table(&accuracy.scores))?;
        if !accuracy.foresight.is_empty() {
            output::print(&format!("\n{}", foresight_table(&accuracy.foresight)))?;
        }
        for set in accuracy.scores.iter().filter(|_| self.misses > 0) {
            output::print(&format!("\n{}", largest_misses(set, self.misses)))?;
        }
        output::print(&fitted_tables(&accuracy.fitted))?;
        if let Some(plot) = plot {
            plot.write(accuracy_chart(&accuracy.scores))?;
        }
        Ok(())
    }
}
