//! `kerncast serve`.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};

use super::flags::AdvisorFlags;
use super::output::{self, Stop};
use crate::app::{Error, Project};
use crate::http::{self, Settings};
use crate::system::cores;

#[derive(Args)]
pub struct Serve {
    /// The address to listen on. Port 0 takes any free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    listen: String,
    /// Require this bearer token on every route but /health and the page
    #[arg(long, env = "KERNCAST_TOKEN", hide_env_values = true, value_parser = NonEmptyStringValueParser::new())]
    token: Option<String>,
    /// Processes to compile in [default: one for each core, and at least 2]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=256))]
    workers: Option<usize>,
    /// Requests that may wait for a worker, or do other long work, before the next gets 429
    #[arg(long, value_name = "N", default_value_t = 128, value_parser = RangedU64ValueParser::<usize>::new().range(0..=4096))]
    queue: usize,
    /// The largest request body
    #[arg(long, value_name = "MIB", default_value_t = 8)]
    body_limit: u16,
    /// The longest that a client may take to send its headers, to send its body, or to read the answer
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    client_seconds: u32,
    /// The size of the cache of analyses
    #[arg(long, value_name = "MIB", default_value_t = 64)]
    cache: u32,
    /// Print the OpenAPI description and exit
    #[arg(long)]
    openapi: bool,
    #[command(flatten)]
    advisor: AdvisorFlags,
}

impl Serve {
    pub fn run(&self) -> Result<(), Stop> {
        let _logs = super::logs::start_as_json();
        if self.openapi {
            return output::print_json(&http::openapi());
        }
        let workers = self.workers.unwrap_or(cores().max(2));
        let settings = Settings {
            listen: self.listen.clone(),
            token: self.token.clone(),
            model: self.advisor.model()?,
            model_folder: self.advisor.model_folder(),
            platform: Arc::new(Project::find(Path::new("."))?.platform_to_serve(self.advisor.platform.as_deref())?),
            workers: self.advisor.workers(workers)?,
            admitted: workers + self.queue,
            body_bytes: usize::from(self.body_limit) << 20,
            client_time: Duration::from_secs(self.client_seconds.into()),
            request_time: self.advisor.time_limit(),
            cache_bytes: u64::from(self.cache) << 20,
        };
        http::serve(settings)
            .map_err(|error| Error::Unavailable(format!("cannot serve on {}: {error}", self.listen)).into())
    }
}
