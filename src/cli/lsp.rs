//! `kerncast lsp`.

use clap::Args;

use super::flags::AdvisorFlags;
use super::output::{self, Stop};
use crate::system::cores;

#[derive(Args)]
pub struct Lsp {
    /// Some editors add this. It is the only way to talk to the server
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    advisor: AdvisorFlags,
}

impl Lsp {
    pub fn run(&self) -> Result<(), Stop> {
        let advisor = self.advisor.advisor(cores().clamp(2, 4))?;
        let was_shut_down = crate::lsp::serve(advisor, self.advisor.platform.clone(), self.advisor.time_limit());
        output::fail_if(!was_shut_down)
    }
}
