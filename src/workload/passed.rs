//! From the bytes that a host passed for each parameter to the values of a launch.

use half::f16;

use super::code::Direction;
use super::summary::{Argument, Role, Summary};
use super::trace::Memory;
use crate::frontend::ir::{Parameter, Space};
use crate::launch::{Launch, Scalar};

/// The names of the arguments that hold a launch's global offset, for a source that has one.
pub const GLOBAL_OFFSETS: [&str; 3] = ["get_global_offset(0)", "get_global_offset(1)", "get_global_offset(2)"];

/// What a host gave for one parameter.
#[derive(Clone, Copy)]
pub enum Passed<'a> {
    /// A number, a vector or a structure, with the lowest byte first. A buffer has none.
    Bytes(&'a [u8]),
    Local(u64),
    /// Its width, height and depth.
    Image([u64; 3]),
}

impl Summary {
    /// A launch with no sizes. A value that is missing, or is no finite number, is left out.
    pub fn launch_with<'a>(&self, passed: impl IntoIterator<Item = Passed<'a>>) -> Launch {
        let mut launch = Launch::default();
        for (parameter, passed) in self.parameters.iter().zip(passed) {
            if let (Passed::Local(bytes), Some(Space::Local)) = (passed, parameter.ty.space()) {
                launch.shared_bytes = Some(launch.shared_bytes.unwrap_or(0).saturating_add(bytes));
            }
            for argument in &self.arguments {
                if let Some(value) = argument.value_in(parameter, passed) {
                    launch.args.insert(argument.name.clone(), value);
                }
            }
        }
        launch
    }

    /// Launches that are equal after this have the same counts.
    pub fn without_unused_arguments(&self, mut launch: Launch) -> Launch {
        let is_used = |name: &str| self.arguments.iter().any(|known| known.name == name && known.role != Role::Unused);
        launch.args.retain(is_used);
        launch
    }

    /// Whether the kernel may change the buffer of this parameter. Through a pointer that is not followed, it may change any.
    pub fn may_write(&self, parameter: usize) -> bool {
        let writes_unknown = self.code.requests.iter().any(|request| {
            request.direction != Direction::Load && self.code.addresses[request.address].memory == Memory::Global(None)
        });
        let mut writes = self.accesses.iter().filter(|access| access.write_bytes > 0);
        writes_unknown
            || !self.uncounted_calls.is_empty()
            || writes.any(|access| self.parameter_of(access.buffer).is_none_or(|written| written == parameter))
    }

    /// The place among the parameters of one of the buffers.
    pub fn parameter_of(&self, buffer: usize) -> Option<usize> {
        let name = self.buffers.get(buffer)?.as_ref()?;
        self.parameters.iter().position(|parameter| parameter.name == *name)
    }
}

impl Argument {
    /// There is none unless this is the parameter, or a part of it.
    fn value_in(&self, parameter: &Parameter, passed: Passed) -> Option<Scalar> {
        let part = self.name.strip_prefix(&parameter.name)?;
        match passed {
            Passed::Bytes(bytes) => {
                let width = self.bits.div_ceil(8) as usize;
                self.decode(bytes.get(offset_of(part, width)?..)?.get(..width)?)
            }
            Passed::Image(sides) => {
                let side = [".width", ".height", ".depth"].iter().position(|side| *side == part)?;
                Some(sides[side].into())
            }
            Passed::Local(_) => None,
        }
    }

    fn decode(&self, bytes: &[u8]) -> Option<Scalar> {
        let mut word = [0; 8];
        word.get_mut(..bytes.len())?.copy_from_slice(bytes);
        let word = u64::from_le_bytes(word);
        if self.is_float {
            return Some(float_from_bits(word, bytes.len())).filter(|float| float.is_finite()).map(Scalar::from);
        }
        let spare_bits = 64 - self.bits.clamp(1, 64);
        Some(if self.unsigned { word.into() } else { ((word as i64) << spare_bits >> spare_bits).into() })
    }
}

/// Where a part such as `.y`, `.sa` or `@16` starts, in bytes.
fn offset_of(part: &str, lane_bytes: usize) -> Option<usize> {
    if let Some(offset) = part.strip_prefix('@') {
        return offset.parse().ok();
    }
    let lane = match part.strip_prefix(".s") {
        Some(digit) => usize::from_str_radix(digit, 16).ok()?,
        None if part.is_empty() => 0,
        None => [".x", ".y", ".z", ".w"].iter().position(|lane| *lane == part)?,
    };
    Some(lane * lane_bytes)
}

pub(super) fn float_from_bits(bits: u64, bytes: usize) -> f64 {
    match bytes {
        2 => f16::from_bits(bits as u16).into(),
        4 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}
