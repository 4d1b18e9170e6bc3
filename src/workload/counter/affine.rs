//! Integers that are linear in the variables of a box, and how to split a box where they stop being so.

/// The most variables that a box has at once. Past that, a variable is sampled.
pub const MAX_VARIABLES: usize = 10;

/// How many values each variable takes, from 0. A variable that is not in use takes none.
pub type Extents = [u64; MAX_VARIABLES];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Affine {
    pub constant: i128,
    /// A bit for each variable whose coefficient is not zero.
    used: u16,
    coefficients: [i64; MAX_VARIABLES],
}

/// How to divide a box so that an expression becomes linear, or a condition constant, on each part.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    pub variable: usize,
    pub kind: SplitKind,
}

#[derive(Clone, Copy, Debug)]
pub enum SplitKind {
    /// Into the values below the first number, those below the second, and the rest.
    Cut(u64, u64),
    /// Into a quotient and a remainder by this period.
    Factor(u64),
    /// Into single values, or a sample of them.
    Pin,
}

/// The variables of a box. Those of an outer loop have a lower depth, and ids the lowest.
#[derive(Clone, Copy, Default)]
pub struct Variables {
    pub extents: Extents,
    pub depths: [u32; MAX_VARIABLES],
}

impl Affine {
    pub fn constant(constant: i128) -> Self {
        Affine { constant, ..Affine::default() }
    }

    pub fn as_constant(&self) -> Option<i128> {
        (self.used == 0).then_some(self.constant)
    }

    pub fn coefficient(&self, variable: usize) -> i64 {
        self.coefficients[variable]
    }

    pub fn set_coefficient(&mut self, variable: usize, coefficient: i64) {
        self.coefficients[variable] = coefficient;
        self.used = self.used & !(1 << variable) | u16::from(coefficient != 0) << variable;
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> + use<> {
        let mut left = self.used;
        std::iter::from_fn(move || {
            let variable = (left != 0).then(|| left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some(variable)
        })
    }

    /// `self + other * factor`, with the constant exact.
    pub fn plus(mut self, other: &Affine, factor: i64) -> Self {
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor.into()));
        for variable in other.variables() {
            let sum = self.coefficients[variable].wrapping_add(other.coefficients[variable].wrapping_mul(factor));
            self.set_coefficient(variable, sum);
        }
        self
    }

    pub fn times(&self, factor: i64) -> Self {
        Affine::default().plus(self, factor)
    }

    pub fn offset(mut self, by: i128) -> Self {
        self.constant = self.constant.wrapping_add(by);
        self
    }

    /// The same value modulo 2^64, with a constant that cannot grow without bound.
    pub fn wrapped(mut self) -> Self {
        self.constant = (self.constant as i64).into();
        self
    }

    /// The least and the greatest value on the box.
    pub fn range(&self, extents: &Extents) -> (i128, i128) {
        self.variables().fold((self.constant, self.constant), |(low, high), variable| {
            let reach = i128::from(self.coefficients[variable]) * i128::from(extents[variable].saturating_sub(1));
            (low + reach.min(0), high + reach.max(0))
        })
    }
}

impl Variables {
    pub fn constant(&self, value: &Affine) -> Result<i128, Split> {
        value.as_constant().ok_or_else(|| self.pin(value.variables()))
    }

    /// Pins the outermost of these variables, which leaves the inner ones to be solved exactly.
    pub fn pin(&self, among: impl Iterator<Item = usize>) -> Split {
        let variable = among.min_by_key(|&variable| (self.depths[variable], self.extents[variable]));
        Split { variable: variable.unwrap_or(0), kind: SplitKind::Pin }
    }

    pub fn is_negative(&self, value: &Affine) -> Result<bool, Split> {
        let (low, high) = value.range(&self.extents);
        if high < 0 || low >= 0 {
            return Ok(high < 0);
        }
        let variable =
            value.variables().max_by_key(|&variable| value.coefficient(variable).unsigned_abs()).unwrap_or(0);
        let coefficient = i128::from(value.coefficient(variable));
        let extent = i128::from(self.extents[variable]);
        // Mirrored, so that the value rises with the variable. Only where the sign changes matters.
        let (low, high) = if coefficient > 0 { (low, high) } else { (-high - 1, -low - 1) };
        let slope = coefficient.abs();
        let first_not_negative = |at_zero: i128| (-at_zero + slope - 1).div_euclid(slope).clamp(0, extent) as u64;
        let undecided = (first_not_negative(high - slope * (extent - 1)), first_not_negative(low));
        Err(match undecided {
            (0, end) if i128::from(end) == extent && extent <= 4 => Split { variable, kind: SplitKind::Pin },
            (0, end) if i128::from(end) == extent => self.pin(value.variables()),
            (start, end) => Split { variable, kind: SplitKind::Cut(start, end) },
        })
    }

    pub fn is_zero(&self, value: &Affine) -> Result<bool, Split> {
        Ok(!self.is_negative(value)? && self.is_negative(&value.offset(-1))?)
    }

    /// The quotient, rounded down, and the remainder by a positive divisor.
    pub fn divide(&self, value: &Affine, divisor: i128) -> Result<(Affine, Affine), Split> {
        let (low, high) = value.range(&self.extents);
        if low >= 0 && high < divisor {
            return Ok((Affine::default(), *value));
        }
        let mut quotient = Affine::default();
        let mut rest = *value;
        if let Ok(divisor) = i64::try_from(divisor) {
            for variable in value.variables().filter(|&variable| value.coefficient(variable) % divisor == 0) {
                quotient.set_coefficient(variable, value.coefficient(variable) / divisor);
                rest.set_coefficient(variable, 0);
            }
        }
        let (low, high) = rest.range(&self.extents);
        let least = floor_divide(low, divisor);
        let rest = rest.offset(-least * divisor);
        if high - least * divisor < divisor {
            return Ok((quotient.offset(least), rest));
        }
        let size = |variable: usize| u128::from(rest.coefficient(variable).unsigned_abs());
        let widest =
            rest.variables().max_by_key(|&variable| size(variable) * u128::from(self.extents[variable])).unwrap_or(0);
        let period = divisor as u128 / greatest_common_divisor(divisor as u128, size(widest));
        if period < u128::from(self.extents[widest]) {
            return Err(Split { variable: widest, kind: SplitKind::Factor(period as u64) });
        }
        let few_quotients = floor_divide(high, divisor) - least <= 8;
        let cut = few_quotients.then(|| self.is_negative(&rest.offset(-divisor)).err()).flatten();
        Err(cut.unwrap_or(Split { variable: widest, kind: SplitKind::Pin }))
    }
}

fn floor_divide(value: i128, divisor: i128) -> i128 {
    match (i64::try_from(value), i64::try_from(divisor)) {
        _ if divisor.count_ones() == 1 => value >> divisor.trailing_zeros(),
        (Ok(value), Ok(divisor)) => value.div_euclid(divisor).into(),
        _ => value.div_euclid(divisor),
    }
}

fn greatest_common_divisor(mut a: u128, mut b: u128) -> u128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
