//! `kerncast report`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use itertools::Itertools;

use super::flags::AdvisorFlags;
use super::output::{self, Stop};
use super::several_platforms::Platforms;
use crate::hardware::DeviceKind;
use crate::system::cores;
use crate::system::destination::Destination;
use crate::wire::ReportResponse;
use crate::{app, render};

#[derive(Args)]
#[command(mut_arg("platform", Platforms::repeatable))]
pub struct Report {
    /// What `kerncast record` wrote, or - for standard input
    file: PathBuf,
    /// The device of each platform that runs the program [default: its GPU, unless it is named after its CPU]
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(["cpu", "gpu"]).map(device_kind))]
    on: Option<DeviceKind>,
    /// Write one page with a timeline and charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the programs into this folder, with a kerncast.toml of their launches
    #[arg(long, value_name = "DIR")]
    extract: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    platforms: Platforms,
    #[command(flatten)]
    advisor: AdvisorFlags,
}

impl Report {
    pub fn run(&self) -> Result<(), Stop> {
        output::or_json_failure(self.json, self.report())
    }

    fn report(&self) -> Result<(), Stop> {
        output::make_way_for(self.html.as_ref(), self.json)?;
        let advisor = self.advisor.advisor(cores())?;
        let mut inputs = self.advisor.model_files();
        inputs.push(self.file.clone());
        inputs.extend(app::report_settings_files(&self.platforms.0));
        let page = self.html.as_ref().map(|path| Destination::new(path, &inputs)).transpose()?;

        let report = app::report(&self.advisor.long_call(&advisor), &self.file, &self.platforms.0, self.on)?;
        if let Some(folder) = &self.extract {
            app::extract(&report, folder)?;
        }
        if let Some(page) = page {
            page.write(render::report::html::page(&report))?;
        }
        let response = ReportResponse::from(&report);
        if self.json {
            return output::print_json(&response);
        }
        for warning in response.platforms.iter().flat_map(|forecast| &forecast.warnings).unique() {
            output::warn(warning);
        }
        output::print(&render::report::report(&response))
    }
}

fn device_kind(name: String) -> DeviceKind {
    if name.eq_ignore_ascii_case("cpu") { DeviceKind::Cpu } else { DeviceKind::Gpu }
}
