//! What a caller sends.

use std::collections::BTreeMap;

use serde::Deserialize;
use utoipa::ToSchema;
use utoipa::openapi::schema::{Object, ObjectBuilder, SchemaType, Type};

use crate::frontend::Language;
use crate::launch::Launch;

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Request)]
#[schema(example = json!({ "source": "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }" }))]
pub struct KernelRequest {
    /// `/balance` takes an empty source for none, and then only compares the schedules.
    #[schema(value_type = SourceText, required)]
    pub source: Option<SourceText>,
    #[schema(schema_with = language_schema)]
    pub language: Option<Language>,
    /// Answer for this kernel only. In C++, it may be an instance such as `adam<float, float>`, or a mangled symbol.
    pub kernel: Option<String>,
    /// Build options, as given to `clBuildProgram`, nvcc or hipcc.
    pub options: Option<String>,
    /// The text of each header, by the path that includes it. No other file can be read.
    pub headers: Option<BTreeMap<String, String>>,
    /// A name from `GET /platforms`, a device by any part of the name that its driver prints, or a pair as `CPU+GPU`.
    pub platform: Option<String>,
    pub launch: Option<Launch>,
    /// Adds to `launch` from text, such as a form's. It takes the launch's query parameters, as in `{"global": "1920x1080"}`.
    pub typed_launch: Option<BTreeMap<String, String>>,
    /// What the irregular loops run over: the text of a Matrix Market file, an edge list or a list of row lengths.
    pub matrix: Option<String>,
    /// The matrix's columns `SOURCE,TARGET` or `LENGTH`, by name or by number, where its header leaves doubt.
    pub matrix_columns: Option<String>,
}

/// OpenCL C, CUDA or HIP: one string, or several that make one program as in `clCreateProgramWithSource`.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a string, or a list of strings")]
pub enum SourceText {
    One(String),
    Several(Vec<String>),
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    /// A malformed request fails alone.
    #[schema(value_type = Vec<KernelRequest>, max_items = 256)]
    pub requests: Vec<serde_json::Value>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Sweep {
    pub request: KernelRequest,
    /// What one of these leaves out comes from the request's own launch.
    pub launches: Vec<Launch>,
}

fn language_schema() -> Object {
    ObjectBuilder::new()
        .description(Some("By default, it follows from the source."))
        .schema_type(SchemaType::from_iter([Type::String, Type::Null]))
        .enum_values(Some([Some("opencl"), Some("cuda"), Some("hip"), None]))
        .build()
}
