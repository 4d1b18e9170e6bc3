//! What a buffer holds before a run, and whether two runs left the same in it.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};

use super::job::{Element, Fill};

/// Fusing or reordering float operations moves a result by about this share.
const FLOAT_TOLERANCE: f64 = 1e-3;

pub fn fill(bytes: u64, element: Element, fill: &Fill, seed: u64) -> Result<Vec<u8>, String> {
    let mut contents = match fill {
        Fill::File(path) => std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?,
        _ => Vec::new(),
    };
    contents.resize(bytes as usize, 0);
    let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(seed);
    let size = element.bytes();
    let last = (contents.len() / size).saturating_sub(1).max(1) as f64;
    for (index, slot) in contents.chunks_exact_mut(size).enumerate() {
        let bits = match (fill, element) {
            (Fill::Zero | Fill::File(_), _) => break,
            (Fill::Offsets(end), _) => {
                let jitter = if index == 0 { 0.0 } else { random.random::<f64>() };
                (((index as f64 + jitter) / last).min(1.0) * *end as f64) as u64
            }
            (Fill::Random(below), Element::Integer(_)) => random.random_range(0..(*below).max(1)),
            // The exponent of one half, with a random fraction.
            (_, Element::Half) => 0x3800 | random.random::<u64>() >> 54,
            (_, Element::Float) => 0x3f00_0000 | random.random::<u64>() >> 41,
            (_, Element::Double) => 0x3fe0 << 48 | random.random::<u64>() >> 12,
        };
        slot.copy_from_slice(&bits.to_le_bytes()[..size]);
    }
    Ok(contents)
}

/// The first element at which two buffers differ by more than rounding.
pub fn first_difference(element: Element, expected: &[u8], actual: &[u8]) -> Option<usize> {
    if expected == actual {
        return None;
    }
    let pairs = || expected.chunks_exact(element.bytes()).zip(actual.chunks_exact(element.bytes()));
    // A sum that cancels is only as exact as its terms, so small values are judged by the typical one.
    let mut log_sum = 0.0;
    let mut count = 1.0;
    for value in pairs().filter_map(|(expected, _)| element.float(expected)) {
        if value.is_finite() && value != 0.0 {
            log_sum += value.abs().ln();
            count += 1.0;
        }
    }
    let typical = (log_sum / count).exp();
    pairs().position(|(expected, actual)| match (element.float(expected), element.float(actual)) {
        _ if expected == actual => false,
        (Some(a), Some(b)) if a.is_finite() && b.is_finite() => {
            (a - b).abs() > FLOAT_TOLERANCE * a.abs().max(typical / 10.0)
        }
        (Some(a), Some(b)) => !(a.is_nan() && b.is_nan()),
        _ => true,
    })
}

pub fn is_permutation(element: Element, expected: &[u8], actual: &[u8]) -> bool {
    expected.chunks_exact(element.bytes()).sorted_unstable().eq(actual.chunks_exact(element.bytes()).sorted_unstable())
}

impl Element {
    pub fn bytes(self) -> usize {
        match self {
            Element::Half => 2,
            Element::Float => 4,
            Element::Double => 8,
            Element::Integer(bytes) => bytes.into(),
        }
    }

    fn float(self, bytes: &[u8]) -> Option<f64> {
        match self {
            Element::Float => Some(f32::from_le_bytes(bytes.try_into().ok()?).into()),
            Element::Double => Some(f64::from_le_bytes(bytes.try_into().ok()?)),
            Element::Half => Some(half::f16::from_le_bytes(bytes.try_into().ok()?).into()),
            Element::Integer(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_rise_to_their_end() {
        let offsets: Vec<u32> =
            bytemuck::pod_collect_to_vec(&fill(400, Element::Integer(4), &Fill::Offsets(1000), 1).unwrap());
        assert!(offsets.is_sorted() && (offsets[0], offsets[99]) == (0, 1000));
    }

    #[test]
    fn rounding_is_forgiven_and_nothing_else() {
        let difference = |actual: [f32; 3]| {
            first_difference(Element::Float, bytemuck::cast_slice(&[1.0, 0.0, f32::NAN]), bytemuck::cast_slice(&actual))
        };
        assert_eq!(difference([1.000_001, 1e-7, -f32::NAN]), None);
        assert_eq!(
            [difference([1.01, 0.0, f32::NAN]), difference([1.0, 0.01, f32::NAN]), difference([1.0, 0.0, 2.0])],
            [Some(0), Some(1), Some(2)]
        );
    }
}
