//! A pipeline as its file gives it. `docs/plan.md` describes each key.

use std::collections::BTreeMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::plan::task_graph::{TaskGraph, quote_python_numbers};
use crate::wire::{Code, Failure};

/// Whatever `plan` reads.
pub enum Input {
    Pipeline(Box<Pipeline>),
    Graph(TaskGraph),
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Pipeline {
    pub platform: Option<String>,
    pub repeat: Option<usize>,
    /// For the steps that name none.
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
    /// `cpu`, `gpu` or the id of a shipped profile. Without it, the name is.
    pub profile: Option<String>,
    /// So many of them, numbered from 1.
    pub count: Option<usize>,
    /// Only so many of its compute units.
    pub cores: Option<u32>,
}

#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PipelineBuffer {
    pub bytes: Option<f64>,
    /// `host`, or a device.
    pub start: Option<String>,
    pub end: Option<End>,
    #[serde(default)]
    pub streamed: bool,
    /// For a real run.
    pub fill: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum End {
    Host,
    Anywhere,
}

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PipelineStep {
    pub name: Option<String>,
    pub kernel: Option<String>,
    pub file: Option<String>,
    pub options: String,
    pub global: Vec<u64>,
    pub local: Vec<u64>,
    pub args: BTreeMap<String, StepArgument>,
    /// Pins it.
    pub device: Option<String>,
    pub after: Vec<String>,
    /// Measured, by device.
    pub seconds: BTreeMap<String, f64>,
    /// Of a step that is no kernel.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

#[derive(Clone, Debug, serde::Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a number, or the name of a buffer")]
pub enum StepArgument {
    Scalar(f64),
    Buffer(String),
}

impl Input {
    /// A pipeline in TOML or JSON, or a task graph.
    pub fn parse(text: &str) -> Result<Input, Failure> {
        #[derive(Deserialize)]
        struct Keys {
            task_graph: Option<serde::de::IgnoredAny>,
        }
        if !text.trim_start().starts_with('{') {
            return Ok(Input::Pipeline(toml::from_str(text).map_err(malformed)?));
        }
        let as_graph = quote_python_numbers(text);
        if from_json::<Keys>(&as_graph)?.task_graph.is_some() {
            return Ok(Input::Graph(from_json(&as_graph)?));
        }
        Ok(Input::Pipeline(from_json(text)?))
    }
}

fn from_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, Failure> {
    serde_json::from_str(text).map_err(malformed)
}

fn malformed(error: impl ToString) -> Failure {
    Failure::new(Code::BadRequest, error.to_string().trim_end())
}
