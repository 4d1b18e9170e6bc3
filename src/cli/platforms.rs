//! `kerncast platforms`.

use std::path::Path;

use clap::Args;

use super::flags::AdvisorFlags;
use super::output::{self, Stop};
use crate::app::{self, Project};
use crate::render::hardware::known_hardware;
use crate::wire::PlatformsResponse;

#[derive(Args)]
pub struct Platforms {
    /// Print this device or platform as a TOML file, which --platform takes after you edit it. A name that fits several devices lists them
    name: Option<String>,
    /// List only the devices with these words in their name, architecture or kind, such as "rtx 40" or "intel gpu"
    #[arg(long, value_name = "WORDS", conflicts_with = "name")]
    filter: Option<String>,
    /// Print JSON. A name is then a filter
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    advisor: AdvisorFlags,
}

impl Platforms {
    pub fn run(&self) -> Result<(), Stop> {
        if let Some(name) = self.name.as_ref().filter(|_| !self.json)
            && let Some(text) = app::platform_text(name)?
        {
            return output::print(&text);
        }
        let filter = self.filter.as_deref().or(self.name.as_deref());
        let default = Project::find(Path::new("."))?.platform(self.advisor.platform.as_deref())?;
        let response = PlatformsResponse::from(app::known_hardware(&*self.advisor.model()?, &default, filter));
        if self.json { output::print_json(&response) } else { output::print(&known_hardware(response)) }
    }
}
