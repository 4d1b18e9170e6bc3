//! `kerncast plan`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::devices::DeviceFlags;
use super::flags::AdvisorFlags;
use super::output::{self, Stop};
use crate::app::{self, Call, Error, Hardware, PipelineFiles, Planned};
use crate::machine::recording::is_recording;
use crate::render;
use crate::system::destination::Destination;
use crate::system::files::folder_of;
use crate::wire::PlanResponse;

#[derive(Args)]
#[command(group = ArgGroup::new("about_the_run").multiple(true).requires("run").args(["device", "timeout"]))]
pub struct Plan {
    /// A pipeline in TOML, a task graph in JSON, a recording, or - for standard input
    file: PathBuf,
    /// Plan a pipeline for this many single cores of the CPU, instead of its devices
    #[arg(long, value_name = "N", conflicts_with = "run")]
    cores: Option<usize>,
    /// Plan a pipeline for this machine's OpenCL devices from measured times, and run it
    #[arg(long)]
    run: bool,
    /// Write a Gantt chart as SVG
    #[arg(long, value_name = "FILE")]
    gantt: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    advisor: AdvisorFlags,
    #[command(flatten)]
    devices: DeviceFlags,
}

impl Plan {
    pub fn run(&self) -> Result<(), Stop> {
        output::or_json_failure(self.json, self.plan())
    }

    fn plan(&self) -> Result<(), Stop> {
        output::make_way_for(self.gantt.as_ref(), self.json)?;
        let advisor = self.advisor.advisor(1)?;
        let mut inputs = self.advisor.model_files();
        inputs.push(self.file.clone());
        let gantt = self.gantt.as_ref().map(|path| Destination::new(path, &inputs)).transpose()?;

        let planned = output::with_warnings(self.advisor.long_call(&advisor), |call| self.plan_file(call))?;
        if let Some(gantt) = gantt {
            gantt.refuse_inputs(&planned.inputs)?;
            gantt.write(render::gantt::gantt(&planned))?;
        }
        if self.json {
            output::print_json(&PlanResponse::from(&planned))
        } else {
            output::print(&render::plan::plan(&planned))
        }
    }

    fn plan_file(&self, call: &Call) -> Result<Planned, Error> {
        let platform = self.advisor.platform.as_deref();
        if is_recording(&self.file) {
            return app::plan_recording(call, &self.file, platform, self.hardware());
        }
        let files = PipelineFiles::InFolder { folder: folder_of(&self.file), platform };
        app::plan(call, &app::read_plan_input(&self.file)?, files, self.hardware())
    }

    fn hardware(&self) -> Hardware {
        match self.cores {
            Some(count) => Hardware::Cores(count),
            None if self.run => Hardware::ThisMachine(self.devices.choice()),
            None => Hardware::AsListed,
        }
    }
}
