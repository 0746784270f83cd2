//! Interval arithmetic: the values that an operation can give, from the values of its operands.

use super::Scalar;

/// The lowest and the highest value that an integer may have. It means nothing for a float.
///
/// The arithmetic here is exact. Whether a result fits its type is for the caller to ask.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ValueRange {
    pub min: i128,
    pub max: i128,
}

impl ValueRange {
    pub const BOOLEAN: Self = Self::new(0, 1);

    pub const fn new(min: i128, max: i128) -> Self {
        Self { min, max }
    }

    pub fn exactly(value: i128) -> Self {
        Self::new(value, value)
    }

    /// From zero up to `limit`, which is left out.
    pub fn below(limit: impl Into<i128>) -> Self {
        Self::new(0, limit.into() - 1)
    }

    pub fn signed(bits: u32) -> Self {
        let half = 1 << (bits - 1);
        Self::new(-half, half - 1)
    }

    pub fn unsigned(bits: u32) -> Self {
        Self::below(1i128 << bits)
    }

    pub fn is_constant(self) -> bool {
        self.min == self.max
    }

    pub fn may_be_negative(self) -> bool {
        self.min < 0
    }

    pub fn is_within(self, other: Self) -> bool {
        self.min >= other.min && self.max <= other.max
    }

    pub fn fits(self, ty: Scalar) -> bool {
        self.is_within(ty.range())
    }

    /// The range after a conversion to `ty`. A value that does not fit may wrap to anything.
    pub fn converted_to(self, ty: Scalar) -> Self {
        if self.fits(ty) { self } else { ty.range() }
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    pub fn negated(self) -> Self {
        Self::new(-self.max, -self.min)
    }

    pub fn complemented(self) -> Self {
        Self::new(!self.max, !self.min)
    }

    pub fn plus(self, other: Self) -> Self {
        Self::new(self.min + other.min, self.max + other.max)
    }

    pub fn minus(self, other: Self) -> Self {
        self.plus(other.negated())
    }

    pub fn times(self, other: Self) -> Self {
        let product = |left: i128, right: i128| Self::exactly(left.saturating_mul(right));

        product(self.min, other.min)
            .union(product(self.min, other.max))
            .union(product(self.max, other.min))
            .union(product(self.max, other.max))
    }

    /// The range of `/`, for a divisor that is positive.
    pub fn divided_by(self, divisor: Self) -> Self {
        let smallest = divisor.min.max(1);
        Self::new(self.min.min(0) / smallest, self.max.max(0) / smallest)
    }

    /// The range of `%`, for a divisor that is positive.
    pub fn remainder(self, divisor: Self) -> Self {
        let largest = divisor.max - 1;
        let min = if self.may_be_negative() { -largest } else { 0 };
        Self::new(min, largest)
    }

    pub fn shifted_left(self, amount: Self) -> Self {
        self.times(Self::new(1 << amount.min, 1 << amount.max))
    }

    pub fn shifted_right(self, amount: Self) -> Self {
        Self::new(self.min.min(0) >> amount.min, self.max.max(0) >> amount.min)
    }

    /// The range of `&`. An operand that is never negative is a mask, and bounds the result.
    pub fn bitwise_and(self, other: Self) -> Self {
        let smallest_mask = [self, other]
            .into_iter()
            .filter(|operand| !operand.may_be_negative())
            .map(|operand| operand.max)
            .min();

        match smallest_mask {
            Some(mask) => Self::new(0, mask),
            None => self.bitwise(other),
        }
    }

    /// The range of any of `&`, `|` and `^`: all values with as many bits as the wider operand.
    pub fn bitwise(self, other: Self) -> Self {
        let both = self.union(other);
        let magnitude = both.max.max(-both.min - 1);
        let limit = (magnitude as u128 + 1).next_power_of_two() as i128;

        let min = if both.may_be_negative() { -limit } else { 0 };
        Self::new(min, limit - 1)
    }
}
