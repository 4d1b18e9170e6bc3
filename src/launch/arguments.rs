//! The values of a kernel's scalar arguments.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::openapi::schema::{ObjectBuilder, SchemaType, Type};
use utoipa::openapi::{RefOr, Schema};

/// Whole numbers up to this size, which is 2^64, are kept as integers.
const LARGEST_WHOLE: f64 = u64::MAX as f64;

/// The value of one scalar argument. A whole number is exact, up to 2^64.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar(Number);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Number {
    Whole(i128),
    Other(f64),
}

/// Scalar arguments by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Arguments(BTreeMap<String, Scalar>);

impl Scalar {
    pub fn to_float(self) -> f64 {
        match self.0 {
            Number::Whole(whole) => whole as f64,
            Number::Other(float) => float,
        }
    }

    /// There is none for a number with a fraction.
    pub fn to_integer(self) -> Option<i128> {
        match self.0 {
            Number::Whole(whole) => Some(whole),
            Number::Other(_) => None,
        }
    }

    /// Whether it was typed like `1.000`, which is one for a float and may be a thousand for an integer.
    pub(crate) fn may_be_thousands(self) -> bool {
        matches!(self.0, Number::Other(float) if float.fract() == 0.0 && float.abs() < 1000.0)
    }

    pub fn truncated(self) -> i128 {
        self.to_integer().unwrap_or_else(|| self.to_float() as i128)
    }
}

impl From<f64> for Scalar {
    fn from(float: f64) -> Scalar {
        let is_whole = float.fract() == 0.0 && float.abs() <= LARGEST_WHOLE;
        Scalar(if is_whole { Number::Whole(float as i128) } else { Number::Other(float) })
    }
}

impl From<i128> for Scalar {
    fn from(whole: i128) -> Scalar {
        let fits = whole.unsigned_abs() <= LARGEST_WHOLE as u128;
        Scalar(if fits { Number::Whole(whole) } else { Number::Other(whole as f64) })
    }
}

macro_rules! scalar_from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Scalar {
            fn from(whole: $integer) -> Scalar {
                Scalar(Number::Whole(whole as i128))
            }
        }
    )*};
}
scalar_from_integers!(i32, u32, i64, u64, usize);

impl FromStr for Scalar {
    type Err = String;

    /// Reads a number as OpenCL C spells it, such as `0x10`, `2.5f` or `8u`. Underscores may group its digits.
    fn from_str(text: &str) -> Result<Scalar, String> {
        let not_a_number = || format!("`{text}` is not a number");
        let plain = text.trim().replace('_', "").to_lowercase();
        let (sign, unsigned) = plain.strip_prefix('-').map_or((1, plain.as_str()), |digits| (-1, digits));
        if let Some(digits) = unsigned.strip_prefix("0x") {
            let magnitude = u64::from_str_radix(digits.trim_end_matches(['u', 'l']), 16).map_err(|_| not_a_number())?;
            return Ok(Scalar::from(sign * i128::from(magnitude)));
        }
        let digits = plain.trim_end_matches(['f', 'u', 'l']);
        if let Ok(whole) = digits.parse::<i128>() {
            return Ok(whole.into());
        }
        match digits.parse::<f64>() {
            Ok(float) if plain.ends_with(".000") && (1.0..1000.0).contains(&float.abs()) => {
                Ok(Scalar(Number::Other(float)))
            }
            Ok(float) if float.is_finite() => Ok(float.into()),
            _ => Err(not_a_number()),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Number::Whole(whole) => whole.fmt(formatter),
            Number::Other(float) => float.fmt(formatter),
        }
    }
}

impl Serialize for Scalar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return self.0.serialize(serializer);
        }
        let whole = self.to_integer();
        if let Some(unsigned) = whole.and_then(|whole| u64::try_from(whole).ok()) {
            return serializer.serialize_u64(unsigned);
        }
        match whole.and_then(|whole| i64::try_from(whole).ok()) {
            Some(signed) => serializer.serialize_i64(signed),
            None => serializer.serialize_f64(self.to_float()),
        }
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Scalar, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(ScalarVisitor)
        } else {
            Number::deserialize(deserializer).map(Scalar)
        }
    }
}

struct ScalarVisitor;

impl Visitor<'_> for ScalarVisitor {
    type Value = Scalar;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a number")
    }

    fn visit_i64<E>(self, whole: i64) -> Result<Scalar, E> {
        Ok(whole.into())
    }

    fn visit_u64<E>(self, whole: u64) -> Result<Scalar, E> {
        Ok(whole.into())
    }

    fn visit_f64<E>(self, float: f64) -> Result<Scalar, E> {
        Ok(float.into())
    }

    /// JavaScript's numbers cannot hold every 64-bit integer, so a string may.
    fn visit_str<E: de::Error>(self, text: &str) -> Result<Scalar, E> {
        text.parse().map_err(E::custom)
    }
}

impl utoipa::PartialSchema for Scalar {
    fn schema() -> RefOr<Schema> {
        ObjectBuilder::new().schema_type(SchemaType::from_iter([Type::Number, Type::String])).into()
    }
}

impl utoipa::ToSchema for Scalar {}

impl Arguments {
    pub fn get(&self, name: &str) -> Option<Scalar> {
        self.0.get(name).copied()
    }

    /// Gives the value that the argument had before.
    pub fn insert(&mut self, name: String, value: impl Into<Scalar>) -> Option<Scalar> {
        self.0.insert(name, value.into())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Scalar)> {
        self.0.iter().map(|(name, &value)| (name.as_str(), value))
    }

    pub(crate) fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.0.retain(|name, _| is_kept(name));
    }

    pub(super) fn add_missing(&mut self, defaults: &Arguments) {
        super::add_missing(&mut self.0, &defaults.0);
    }
}

impl<Value: Into<Scalar>> FromIterator<(String, Value)> for Arguments {
    fn from_iter<Pairs: IntoIterator<Item = (String, Value)>>(pairs: Pairs) -> Arguments {
        Arguments(pairs.into_iter().map(|(name, value)| (name, value.into())).collect())
    }
}

impl<Value: Into<Scalar>, const N: usize> From<[(String, Value); N]> for Arguments {
    fn from(pairs: [(String, Value); N]) -> Arguments {
        pairs.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_number_is_exact_in_every_notation() {
        let largest = Scalar::from(u64::MAX);
        for text in ["18446744073709551615", "0xFFFF_FFFF_FFFF_FFFFul", "18446744073709551615UL"] {
            assert_eq!(text.parse(), Ok(largest));
            assert_eq!(serde_json::from_value::<Scalar>(text.into()).unwrap(), largest);
        }
        for scalar in [largest, Scalar::from(i64::MIN), Scalar::from((1_u64 << 53) + 1), Scalar::from(-2.5)] {
            assert_eq!(serde_json::from_str::<Scalar>(&serde_json::to_string(&scalar).unwrap()).unwrap(), scalar);
            assert_eq!(postcard::from_bytes::<Scalar>(&postcard::to_stdvec(&scalar).unwrap()).unwrap(), scalar);
            assert_eq!(scalar.to_string().parse(), Ok(scalar));
        }
        assert_eq!("1e3".parse(), Ok(Scalar::from(1000)));
        assert_eq!("-0x10".parse(), Ok(Scalar::from(-16)));
    }
}
