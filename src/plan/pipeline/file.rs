//! A pipeline as its file gives it. `docs/plan.md` describes each key.

use std::collections::BTreeMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde::Deserialize;
use utoipa::openapi::{Object, RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use crate::launch::{Launch, Scalar};
use crate::plan::task_graph::{TaskGraph, quote_python_numbers};
use crate::plan::{PlanError, Problem};
use crate::system::json::check_unique_keys;

/// Whatever `plan` reads.
pub enum PlanInput {
    Pipeline(Box<Pipeline>),
    Graph(TaskGraph),
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Pipeline {
    pub platform: Option<String>,
    pub repeat: Option<usize>,
    /// The file of the steps that name none.
    pub file: Option<String>,
    #[serde(default)]
    pub options: String,
    /// The text of files, by their names.
    #[serde(default)]
    pub sources: BTreeMap<String, String>,
    #[serde(default)]
    #[schema(ignore)]
    pub measurements: Vec<PathBuf>,
    #[serde(default)]
    pub devices: Vec<PipelineDevice>,
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, PipelineBuffer>)]
    pub buffers: IndexMap<String, PipelineBuffer>,
    pub steps: Vec<PipelineStep>,
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PipelineDevice {
    pub name: String,
    /// `cpu`, `gpu` or the name of a shipped device. Without this, the name says which.
    pub profile: Option<String>,
    /// There are this many such devices, numbered from 1.
    pub count: Option<usize>,
    /// Only this many of its compute units are used.
    pub cores: Option<u32>,
    /// Replaces its profile's link. With `none`, a CPU works in the host's memory.
    pub link: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PipelineBuffer {
    pub bytes: Option<f64>,
    /// `host`, or a device.
    pub start: Option<String>,
    pub end: Option<End>,
    #[serde(default)]
    pub streamed: bool,
    /// How to fill the buffer for a real run.
    pub fill: Option<String>,
    /// In a recording, the step whose results the host had read before it filled this buffer.
    #[serde(skip)]
    pub reply_to: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum End {
    Host,
    Anywhere,
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct PipelineStep {
    pub name: Option<String>,
    pub kernel: Option<String>,
    pub file: Option<String>,
    pub options: String,
    /// The launch less its arguments, which may name buffers here.
    #[serde(flatten, deserialize_with = "Launch::from_remaining_keys")]
    #[schema(schema_with = step_launch_schema)]
    pub launch: Launch,
    pub args: BTreeMap<String, StepArgument>,
    /// The step runs on this device, or on one of this group.
    pub device: Option<String>,
    pub after: Vec<String>,
    /// Measured times, by device.
    pub seconds: BTreeMap<String, f64>,
    /// The buffers that a step reads and writes beyond what its kernel shows.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

#[derive(Clone, Debug, serde::Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a number, or the name of a buffer")]
pub enum StepArgument {
    /// The name of a buffer. For a scalar parameter, it is a number in quotes.
    Text(String),
    Scalar(Scalar),
}

impl PlanInput {
    /// Reads a pipeline in TOML or JSON, or a task graph.
    pub fn parse(text: &str) -> Result<PlanInput, String> {
        #[derive(Deserialize)]
        struct Keys {
            task_graph: Option<serde::de::IgnoredAny>,
        }
        if !text.trim_start().starts_with('{') {
            return toml::from_str(text).map(PlanInput::Pipeline).map_err(|error| error.to_string().trim_end().into());
        }
        let as_graph = quote_python_numbers(text);
        let keys: Keys = from_json(&as_graph)?;
        if keys.task_graph.is_some() {
            from_json(&as_graph).map(PlanInput::Graph)
        } else {
            check_unique_keys(text.as_bytes()).map_err(|error| error.to_string())?;
            from_json(text).map(PlanInput::Pipeline)
        }
    }
}

impl Pipeline {
    pub fn repeats(&self) -> usize {
        self.repeat.unwrap_or(1)
    }

    /// Checks what needs no compiler.
    pub fn check(&self) -> Result<(), PlanError> {
        Problem::check_size(self.steps.len().saturating_mul(self.repeats()), 0, 1)?;
        if self.steps.is_empty() || self.repeats() == 0 {
            return Err(PlanError("a pipeline needs a step, and a `repeat` above zero".into()));
        }
        for (step, name) in self.steps.iter().zip(self.step_names()) {
            step.check().map_err(|problem| PlanError(format!("step `{name}` {problem}")))?;
        }
        Ok(())
    }

    /// A step without a name is called after its kernel, with a number from the kernel's second such step on.
    pub fn step_names(&self) -> Vec<String> {
        let mut unnamed_uses = BTreeMap::<&str, u32>::new();
        let mut names = Vec::new();
        for (step, number) in self.steps.iter().zip(1..) {
            names.push(match (&step.name, &step.kernel) {
                (Some(name), _) => name.clone(),
                (None, Some(kernel)) => {
                    let uses = unnamed_uses.entry(kernel).or_default();
                    *uses += 1;
                    if *uses == 1 { kernel.clone() } else { format!("{kernel}.{uses}") }
                }
                (None, None) => format!("step{number}"),
            });
        }
        names
    }
}

impl PipelineStep {
    fn check(&self) -> Result<(), &'static str> {
        if self.launch.resident.is_some() || self.launch.data_bytes.is_some() {
            return Err("takes no `resident` and no `data_bytes`, since the plan decides what is copied");
        }
        let has_launch = self.launch != Launch::default() || !self.args.is_empty();
        let has_source = self.file.is_some() || !self.options.is_empty();
        if self.kernel.is_none() && (has_launch || has_source) {
            return Err("has a launch, a file or options, but no `kernel`");
        }
        Ok(())
    }
}

/// The keys of a launch that a step may have, among keys of its own.
fn step_launch_schema() -> Object {
    let RefOr::T(Schema::Object(launch)) = Launch::schema() else { unreachable!("a launch is an object") };
    let mut step = Object::new();
    step.properties = launch.properties;
    step.properties.retain(|key, _| !matches!(key.as_str(), "args" | "resident" | "data_bytes"));
    step
}

fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}
