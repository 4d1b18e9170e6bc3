//! The slice's operators on values that are linear on a box.

use super::affine::{Affine, Split, Variables};
use crate::frontend::ir::BinaryOp;

#[derive(Clone, Copy, Debug)]
pub enum Value {
    Integer(Affine),
    /// A float, or a condition's share.
    Float(f64),
}

impl Value {
    pub fn integer(constant: impl Into<i128>) -> Value {
        Value::Integer(Affine::constant(constant.into()))
    }

    pub fn truth(holds: bool) -> Value {
        Value::Float(f64::from(holds))
    }

    pub fn affine(self) -> Affine {
        match self {
            Value::Integer(affine) => affine,
            Value::Float(float) => Affine::constant((float as i64).into()),
        }
    }
}

impl Variables {
    pub fn float(&self, value: Value) -> Result<f64, Split> {
        match value {
            Value::Integer(affine) => Ok(self.constant(&affine)? as f64),
            Value::Float(float) => Ok(float),
        }
    }

    pub fn binary(&self, op: BinaryOp, a: Value, b: Value) -> Result<Value, Split> {
        use BinaryOp::*;
        Ok(Value::Float(match op {
            FAdd => self.float(a)? + self.float(b)?,
            FSub => self.float(a)? - self.float(b)?,
            FMul => self.float(a)? * self.float(b)?,
            FDiv => self.float(a)? / self.float(b)?,
            _ => return Ok(Value::Integer(self.integer_binary(op, &a.affine(), &b.affine())?)),
        }))
    }

    pub fn compare(&self, a: Value, b: Value, for_equality: bool) -> Result<bool, Split> {
        if let (Value::Integer(a), Value::Integer(b)) = (&a, &b) {
            let difference = a.plus(b, -1);
            return if for_equality { self.is_zero(&difference) } else { self.is_negative(&difference) };
        }
        let a = self.float(a)?;
        let b = self.float(b)?;
        Ok(if for_equality { a == b } else { a < b })
    }

    /// The value of the low `bits` bits.
    pub fn read(&self, value: &Affine, bits: u8, signed: bool) -> Result<Affine, Split> {
        let bias = if signed { 1 << (bits - 1) } else { 0 };
        Ok(self.divide(&value.offset(bias), 1 << bits)?.1.offset(-bias))
    }

    pub fn multiply(&self, a: &Affine, b: &Affine) -> Result<Affine, Split> {
        match (a.as_constant(), b.as_constant()) {
            (_, Some(factor)) => Ok(a.times(factor as i64).wrapped()),
            (Some(factor), _) => Ok(b.times(factor as i64).wrapped()),
            _ => Err(self.pin(a.variables().chain(b.variables()))),
        }
    }

    fn integer_binary(&self, op: BinaryOp, a: &Affine, b: &Affine) -> Result<Affine, Split> {
        use BinaryOp::*;
        let shift = || Ok(self.constant(b)? & 63);
        Ok(match op {
            Add => a.plus(b, 1).wrapped(),
            Sub => a.plus(b, -1).wrapped(),
            Mul => self.multiply(a, b)?,
            Shl => a.times(1 << shift()?).wrapped(),
            LShr | AShr => self.divide(a, 1 << shift()?)?.0,
            SDiv | UDiv => self.divide_toward_zero(a, b)?.0,
            SRem | URem => self.divide_toward_zero(a, b)?.1,
            And => self.and(a, b)?,
            Or => a.plus(b, 1).plus(&self.and(a, b)?, -1).wrapped(),
            _ => a.plus(b, 1).plus(&self.and(a, b)?, -2).wrapped(),
        })
    }

    fn divide_toward_zero(&self, dividend: &Affine, divisor: &Affine) -> Result<(Affine, Affine), Split> {
        let divisor = self.constant(divisor)?;
        if divisor == 0 {
            return Ok(Default::default());
        }
        let sign = if self.is_negative(dividend)? { -1 } else { 1 };
        let (quotient, remainder) = self.divide(&dividend.times(sign), divisor.abs())?;
        Ok((quotient.times(sign * divisor.signum() as i64), remainder.times(sign)))
    }

    /// Each run of ones in a mask is the difference of two remainders.
    fn and(&self, a: &Affine, b: &Affine) -> Result<Affine, Split> {
        let (value, mut mask) = match (a.as_constant(), b.as_constant()) {
            (Some(a), Some(b)) => return Ok(Affine::constant(a & b)),
            (_, Some(mask)) => (a, mask as u64),
            (Some(mask), _) => (b, mask as u64),
            _ => return Err(self.pin(a.variables().chain(b.variables()))),
        };
        let low_bits = |count: u32| Ok(if count == 64 { *value } else { self.divide(value, 1 << count)?.1 });
        let mut masked = Affine::default();
        while mask != 0 {
            let start = mask.trailing_zeros();
            let end = start + (mask >> start).trailing_ones();
            masked = masked.plus(&low_bits(end)?, 1).plus(&low_bits(start)?, -1);
            mask &= u64::MAX.checked_shl(end).unwrap_or(0);
        }
        Ok(masked.wrapped())
    }
}
