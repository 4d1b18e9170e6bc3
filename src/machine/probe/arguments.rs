//! The value, size and contents of each argument of a kernel, from its launch and its footprints.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::job::{Argument, Element, Fill};
use crate::frontend::ir::{Kind, Parameter, Space};
use crate::launch::Scalar;
use crate::workload::{Counts, FullLaunch, Summary};

/// Footprints are read at a few points, so a buffer gets this much to spare.
const SPARE_SHARE: f64 = 1.125;
const SPARE_BYTES: u64 = 4096;
/// Integers that may serve as indices stay below this unless a rule says otherwise.
const DEFAULT_INTEGERS: u64 = 256;
const MAX_DEFAULT_LOCAL_BYTES: u64 = 16 << 10;

/// What a launch does not say of the kernel's memory. Whatever is left out follows from the footprints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// The bytes of buffers, and of `__local` arguments.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub buffers: BTreeMap<String, u64>,
    /// `zero`, `index:N`, `offsets:N` or `file:PATH`, where N is a number or a scalar argument.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fill: BTreeMap<String, String>,
}

impl Setup {
    pub fn arguments(&self, summary: &Summary, launch: &FullLaunch, counts: &Counts) -> Result<Vec<Argument>, String> {
        if let Some(name) = self.buffers.keys().chain(self.fill.keys()).find(|name| !summary.has_buffer(name)) {
            return Err(format!("there is no buffer `{name}`"));
        }
        let value = |name: &str| launch.argument(summary, name);
        let argument = |parameter: &Parameter| {
            let name = &parameter.name;
            let (element, lanes) = element_of(&parameter.type_name);
            let given = self.buffers.get(name).copied();
            let footprint = summary
                .buffers
                .iter()
                .position(|buffer| buffer.as_ref() == Some(name))
                .map(|index| counts.buffers[index]);
            let footprint = footprint.unwrap_or_default();
            let memory = |bytes, element, image: Option<[u64; 2]>| {
                let fill = self.fill_of(name, &value)?;
                let bytes = match &fill {
                    Fill::File(path) => given
                        .map_or_else(|| path.metadata().map(|about| about.len()), Ok)
                        .map_err(|error| format!("{}: {error}", path.display()))?,
                    _ => bytes,
                };
                if (bytes as f64) < footprint.end && !footprint.assumed && image.is_none() {
                    return Err(format!(
                        "the buffer `{name}` has {bytes} bytes, and the launch reaches {}",
                        footprint.end
                    ));
                }
                Ok(Argument::Memory {
                    name: name.clone(),
                    bytes: bytes.max(1),
                    element,
                    fill,
                    read: footprint.read,
                    written: footprint.written,
                    image,
                })
            };
            match parameter.ty.kind {
                Kind::Integer | Kind::Float => Ok(Argument::Value(scalar_bytes(parameter, element, &value))),
                Kind::Pointer(Space::Local) => {
                    let by_group = 4 * counts.group_items as u64 * element.bytes() as u64 * lanes;
                    Ok(Argument::Local(given.unwrap_or(by_group.min(MAX_DEFAULT_LOCAL_BYTES))))
                }
                Kind::Pointer(Space::Global | Space::Constant) => {
                    let indexed = if footprint.assumed { (DEFAULT_INTEGERS * lanes * 64) as f64 } else { 0.0 };
                    let derived = ((footprint.end.max(footprint.bytes) + indexed) * SPARE_SHARE) as u64;
                    memory(given.unwrap_or(derived.next_multiple_of(128).saturating_add(SPARE_BYTES)), element, None)
                }
                Kind::Image if parameter.type_name == "image2d_t" => {
                    let side = |side, dimension: usize| {
                        value(&format!("{name}.{side}"))
                            .map_or(launch.global[dimension], |size| size.truncated() as u64)
                    };
                    let size = [side("width", 0), side("height", 1)];
                    memory(16 * size[0] * size[1], Element::Float, Some(size))
                }
                Kind::Pipe => {
                    Err(format!("`{name}` is a pipe, so the kernel cannot run without the one at its other end"))
                }
                _ if parameter.type_name == "sampler_t" => Ok(Argument::Sampler),
                _ => Err(format!("the argument `{name}` is a {}, which cannot be made up", parameter.type_name)),
            }
        };
        summary.parameters.iter().map(argument).collect()
    }

    fn fill_of(&self, buffer: &str, value: &impl Fn(&str) -> Option<Scalar>) -> Result<Fill, String> {
        let Some(rule) = self.fill.get(buffer) else { return Ok(Fill::Random(DEFAULT_INTEGERS)) };
        let number = |text: &str| text.parse().ok().or(value(text).map(|value| value.truncated() as u64));
        let fill = match rule.split_once(':') {
            Some(("index", below)) => number(below).map(Fill::Random),
            Some(("offsets", end)) => number(end).map(Fill::Offsets),
            Some(("file", path)) => Some(Fill::File(path.into())),
            _ => (rule == "zero").then_some(Fill::Zero),
        };
        fill.ok_or_else(|| format!("`{rule}` is no way to fill `{buffer}`: give zero, index:N, offsets:N or file:PATH, where N is a number or an argument"))
    }
}

/// The element and the lanes of a type such as `float4*`. A structure is taken as words of small integers.
fn element_of(type_name: &str) -> (Element, u64) {
    let name = type_name.trim_end_matches('*').split(' ').next().unwrap_or_default();
    let scalar = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let element = match scalar.trim_start_matches('u') {
        "half" => Element::Half,
        "float" => Element::Float,
        "double" => Element::Double,
        "char" => Element::Integer(1),
        "short" => Element::Integer(2),
        "long" => Element::Integer(8),
        _ => Element::Integer(4),
    };
    let of_attribute =
        type_name.split_once("ext_vector_type(").map(|(_, rest)| rest.split(')').next().unwrap_or_default());
    (element, of_attribute.unwrap_or(&name[scalar.len()..]).parse().unwrap_or(1))
}

fn scalar_bytes(parameter: &Parameter, element: Element, value: &impl Fn(&str) -> Option<Scalar>) -> Vec<u8> {
    let lane = |lane: u32| {
        let suffix = if parameter.ty.lanes == 1 { "" } else { [".x", ".y", ".z", ".w"][lane.min(3) as usize] };
        let value = value(&format!("{}{suffix}", parameter.name)).unwrap_or(Scalar::from(1));
        let bits = match element {
            Element::Double => value.to_float().to_bits(),
            Element::Float => (value.to_float() as f32).to_bits().into(),
            Element::Half => half::f16::from_f64(value.to_float()).to_bits().into(),
            Element::Integer(_) => value.truncated() as u64,
        };
        bits.to_le_bytes().into_iter().take(element.bytes())
    };
    (0..parameter.ty.lanes.next_power_of_two()).flat_map(lane).collect()
}
