//! The value, size and contents of each argument of a kernel, from its launch and its footprints.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::job::{Argument, Element, Fill};
use crate::frontend::ir::{Kind, Parameter, Space};
use crate::launch::Scalar;
use crate::workload::{Counts, Footprint, FullLaunch, Summary};

/// Footprints are read at a few points, so a buffer gets this much to spare.
const SPARE_SHARE: f64 = 1.125;
const SPARE_BYTES: u64 = 4096;
/// Integers that may serve as indices stay below this unless a rule says otherwise.
const DEFAULT_INTEGERS: u64 = 256;
/// A pixel of a made-up image is four floats.
const PIXEL_BYTES: u64 = 16;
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
        let maker = ArgumentMaker { setup: self, summary, launch, counts };
        summary.parameters.iter().map(|parameter| maker.argument(parameter)).collect()
    }
}

struct ArgumentMaker<'a> {
    setup: &'a Setup,
    summary: &'a Summary,
    launch: &'a FullLaunch,
    counts: &'a Counts,
}

impl ArgumentMaker<'_> {
    fn argument(&self, parameter: &Parameter) -> Result<Argument, String> {
        let Parameter { name, type_name, .. } = parameter;
        let (element, lanes) = element_of(type_name);
        let given_bytes = self.setup.buffers.get(name).copied();
        match parameter.ty.kind {
            Kind::Integer | Kind::Float => Ok(Argument::Value(self.scalar_bytes(parameter, element))),
            Kind::Pointer(Space::Local) => {
                let by_group = 4 * self.counts.group_items as u64 * element.bytes() as u64 * lanes;
                Ok(Argument::Local(given_bytes.unwrap_or(by_group.min(MAX_DEFAULT_LOCAL_BYTES))))
            }
            Kind::Pointer(Space::Global | Space::Constant) => {
                let bytes = given_bytes.unwrap_or_else(|| self.ample_bytes(name, lanes));
                self.memory(name, bytes, element, None)
            }
            Kind::Image if type_name == "image2d_t" => {
                let width = self.image_side(&format!("{name}.width"), 0);
                let height = self.image_side(&format!("{name}.height"), 1);
                self.memory(name, PIXEL_BYTES * width * height, Element::Float, Some([width, height]))
            }
            Kind::Pipe => Err(format!("`{name}` is a pipe, so the kernel cannot run without the one at its other end")),
            _ if type_name == "sampler_t" => Ok(Argument::Sampler),
            _ => Err(format!("the argument `{name}` is a {type_name}, which cannot be made up")),
        }
    }

    fn value(&self, name: &str) -> Option<Scalar> {
        self.launch.argument(self.summary, name)
    }

    fn footprint(&self, name: &str) -> Footprint {
        let index = self.summary.buffers.iter().position(|buffer| buffer.as_deref() == Some(name));
        index.map(|index| self.counts.buffers[index]).unwrap_or_default()
    }

    /// A size that holds all that the launch may reach in a buffer.
    fn ample_bytes(&self, name: &str, lanes: u64) -> u64 {
        let footprint = self.footprint(name);
        let indexed = if footprint.assumed { (DEFAULT_INTEGERS * lanes * 64) as f64 } else { 0.0 };
        let bytes = ((footprint.end.max(footprint.bytes) + indexed) * SPARE_SHARE) as u64;
        bytes.next_multiple_of(128).saturating_add(SPARE_BYTES)
    }

    /// An image is as large as the launch, unless an argument says otherwise.
    fn image_side(&self, argument: &str, dimension: usize) -> u64 {
        self.value(argument).map_or(self.launch.global[dimension], |size| size.truncated() as u64)
    }

    fn memory(&self, name: &str, bytes: u64, element: Element, image: Option<[u64; 2]>) -> Result<Argument, String> {
        let fill = self.fill(name)?;
        let bytes = match (&fill, self.setup.buffers.get(name)) {
            (Fill::File(_), Some(&given_bytes)) => given_bytes,
            (Fill::File(path), None) => path.metadata().map_err(|error| format!("{}: {error}", path.display()))?.len(),
            _ => bytes,
        };
        let Footprint { end, assumed, read, written, .. } = self.footprint(name);
        if (bytes as f64) < end && !assumed && image.is_none() {
            return Err(format!("the buffer `{name}` has {bytes} bytes, and the launch reaches {end}"));
        }
        Ok(Argument::Memory { name: name.into(), bytes: bytes.max(1), element, fill, read, written, image })
    }

    fn fill(&self, buffer: &str) -> Result<Fill, String> {
        let Some(rule) = self.setup.fill.get(buffer) else { return Ok(Fill::Random(DEFAULT_INTEGERS)) };
        let number = |text: &str| text.parse().ok().or(self.value(text).map(|value| value.truncated() as u64));
        let fill = match rule.split_once(':') {
            Some(("index", below)) => number(below).map(Fill::Random),
            Some(("offsets", end)) => number(end).map(Fill::Offsets),
            Some(("file", path)) => Some(Fill::File(path.into())),
            _ => (rule == "zero").then_some(Fill::Zero),
        };
        fill.ok_or_else(|| {
            format!(
                "`{rule}` is no way to fill `{buffer}`: give zero, index:N, offsets:N or file:PATH, where N is a \
                     number or an argument"
            )
        })
    }

    fn scalar_bytes(&self, parameter: &Parameter, element: Element) -> Vec<u8> {
        let mut bytes = Vec::new();
        for lane in 0..parameter.ty.lanes.next_power_of_two() {
            let suffix = if parameter.ty.lanes == 1 { "" } else { [".x", ".y", ".z", ".w"][lane.min(3) as usize] };
            let value = self.value(&format!("{}{suffix}", parameter.name)).unwrap_or(Scalar::from(1));
            let bits = match element {
                Element::Double => value.to_float().to_bits(),
                Element::Float => (value.to_float() as f32).to_bits().into(),
                Element::Half => half::f16::from_f64(value.to_float()).to_bits().into(),
                Element::Integer(_) => value.truncated() as u64,
            };
            bytes.extend(&bits.to_le_bytes()[..element.bytes()]);
        }
        bytes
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
