//! The names that vary, and their values.

use std::fmt;
use std::str::FromStr;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::ToSchema;

/// A name, and the values to try for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub values: Vec<Value>,
}

/// A whole number, or other text for a macro, such as `float4`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a whole number, or a string")]
#[schema(as = ParameterValue)]
pub enum Value {
    Whole(i64),
    Text(String),
}

/// One candidate's value for each name, in the order of the names.
#[derive(Clone, Debug, Default, PartialEq, ToSchema)]
#[schema(as = ParameterValues, value_type = std::collections::BTreeMap<String, Value>)]
pub struct Values(pub Vec<(String, Value)>);

impl Parameter {
    pub fn new(name: impl Into<String>, values: impl IntoIterator<Item = i64>) -> Parameter {
        Parameter { name: name.into(), values: values.into_iter().map(Value::Whole).collect() }
    }
}

impl FromStr for Parameter {
    type Err = String;

    /// Reads `NAME=A,B,C`.
    fn from_str(text: &str) -> Result<Parameter, String> {
        let (name, list) = text.split_once('=').ok_or_else(|| format!("`{text}` has no `=` and values"))?;
        let read = |value: &str| value.parse().map_or_else(|_| Value::Text(value.into()), Value::Whole);
        Ok(Parameter { name: name.trim().into(), values: list.split(',').map(str::trim).map(read).collect() })
    }
}

impl Value {
    pub fn as_whole(&self) -> Option<i64> {
        match self {
            Value::Whole(whole) => Some(*whole),
            Value::Text(_) => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Whole(whole) => whole.fmt(formatter),
            Value::Text(text) => text.fmt(formatter),
        }
    }
}

impl Values {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }
}

impl fmt::Display for Values {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().map(|(name, value)| format!("{name}={value}")).join(" ").fmt(formatter)
    }
}

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Values, D::Error> {
        Ok(Values(IndexMap::<String, Value>::deserialize(deserializer)?.into_iter().collect()))
    }
}
