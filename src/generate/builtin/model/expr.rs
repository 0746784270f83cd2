//! Typed expressions that know the range of their value.
//!
//! This is what keeps undefined behaviour out: a signed operation is written only where its range
//! is known to fit, and is done in the unsigned type otherwise.

use std::fmt;

use super::operator::{self, Precedence};
use super::{INT, Scalar, UINT, UWIDE, ValueRange, WIDE};

/// The text of a C expression, with what is known of its value.
#[derive(Debug, Clone, PartialEq)]
pub struct Expr {
    text: String,
    precedence: Precedence,
    pub ty: Scalar,
    pub range: ValueRange,
}

impl Expr {
    /// A name, a call or an element, which may have any value of its type.
    pub fn atom(text: impl Into<String>, ty: Scalar) -> Self {
        Self::bounded(text, ty, ty.range())
    }

    /// A name, a call or an element whose value is known to be in `range`.
    pub fn bounded(text: impl Into<String>, ty: Scalar, range: ValueRange) -> Self {
        let text = text.into();
        let precedence = if text.starts_with(['*', '-']) {
            Precedence::Prefix
        } else {
            Precedence::Atom
        };

        Self {
            text,
            precedence,
            ty,
            range,
        }
    }

    /// `array[index]`
    pub fn element(array: &str, index: impl fmt::Display, ty: Scalar) -> Self {
        Self::atom(format!("{array}[{index}]"), ty)
    }

    /// An integer literal of the first type that holds it: `7`, `1000`, `0xffffffffu`. Of a value that
    /// no type holds, only the upper half is taken.
    pub fn number(value: impl Into<i128>) -> Self {
        let mut value: i128 = value.into();
        while value > UWIDE.range().max {
            value >>= UWIDE.bits();
        }

        // A minus sign is no part of a literal, so the digits alone decide its type.
        let range = ValueRange::exactly(value);
        let ty = if value < 0 {
            if range.negated().fits(INT) { INT } else { WIDE }
        } else {
            let mut types = [INT, UINT, WIDE].into_iter();
            types.find(|&ty| range.fits(ty)).unwrap_or(UWIDE)
        };
        let suffix = ty.literal_suffix();

        let looks_like_a_mask = value >= 255 && value % 10 != 0;
        let text = if looks_like_a_mask {
            format!("{value:#x}{suffix}")
        } else {
            format!("{value}{suffix}")
        };
        Self::bounded(text, ty, range)
    }

    /// `(ty)self`. A float must not be cast to an integer type, since it may not fit.
    pub fn cast(&self, ty: Scalar) -> Self {
        if ty == self.ty {
            return self.clone();
        }

        Self {
            text: format!("({ty}){}", self.as_operand()),
            precedence: Precedence::Prefix,
            ty,
            range: self.range.converted_to(ty),
        }
    }

    /// A cast to the unsigned type of the same width.
    pub fn to_unsigned(&self) -> Self {
        self.cast(self.ty.unsigned())
    }

    /// `-self`, `~self` or `!self`, done in the unsigned type if it could overflow.
    pub fn unary(&self, operator: &str) -> Self {
        let (ty, range) = match operator {
            "!" => (INT, ValueRange::BOOLEAN),
            "~" => (self.ty.promoted(), self.range.complemented()),
            _ => (self.ty.promoted(), self.range.negated()),
        };

        let may_overflow = ty.is_signed() && !range.fits(ty);
        if may_overflow {
            return self.cast(ty.unsigned()).unary(operator);
        }

        Self {
            text: format!("{operator}{}", self.bracketed_below(Precedence::Atom)),
            precedence: Precedence::Prefix,
            ty,
            range: range.converted_to(ty),
        }
    }

    /// `self operator right`, done in the unsigned type if it could overflow.
    ///
    /// The caller must see to it that a divisor is positive, and that a shift is by less than the
    /// width.
    pub fn binary(&self, operator: &str, right: &Self) -> Self {
        let outcome = operator::outcome(self, operator, right);
        let Some(range) = outcome.range else {
            return self.cast(outcome.ty.unsigned()).binary(operator, right);
        };

        let bracketing = operator::bracketing(operator);
        let left = self.bracketed_below(bracketing.left);
        let right = right.bracketed_below(bracketing.right);
        Self {
            text: format!("{left} {operator} {right}"),
            precedence: bracketing.result,
            ty: outcome.ty,
            range,
        }
    }

    /// [`Expr::binary`] with a literal on the right: `a >> 8`. A shift is brought below the width.
    pub fn with_number(&self, operator: &str, number: impl Into<i128>) -> Self {
        let mut number: i128 = number.into();
        let width = i128::from(self.ty.promoted().bits());
        if matches!(operator, "<<" | ">>") && number >= width {
            number /= 2;
        }

        self.binary(operator, &Self::number(number))
    }

    /// Whether `self operator right` is defined as it stands, with no cast.
    pub fn is_defined_with(&self, operator: &str, right: &Self) -> bool {
        operator::outcome(self, operator, right).range.is_some()
    }

    /// `self ? if_true : if_false`
    pub fn select(&self, if_true: &Self, if_false: &Self) -> Self {
        let ty = if_true.ty.common_with(if_false.ty);
        let true_range = if_true.range.converted_to(ty);
        let false_range = if_false.range.converted_to(ty);

        let test = self.bracketed_below(Precedence::Logic);
        let if_true = if_true.bracketed_below(Precedence::Logic);
        let if_false = if_false.bracketed_below(Precedence::Logic);
        Self {
            text: format!("{test} ? {if_true} : {if_false}"),
            precedence: Precedence::Ternary,
            ty,
            range: true_range.union(false_range),
        }
    }

    /// `self relation other ? self : other`, which is a minimum for `<` and a maximum for `>`.
    pub fn select_by(&self, relation: &str, other: &Self) -> Self {
        self.binary(relation, other).select(self, other)
    }

    /// This value brought into `0..limit`: `a & 7`, `a % 5` or `(unsigned)a % 5`.
    pub fn reduced_below(&self, limit: u32) -> Self {
        if self.range.is_within(ValueRange::below(limit)) {
            self.clone()
        } else if limit.is_power_of_two() {
            self.with_number("&", limit - 1)
        } else if self.range.may_be_negative() {
            self.to_unsigned().with_number("%", limit)
        } else {
            self.with_number("%", limit)
        }
    }

    /// An integer as it is, and a float as `self > threshold`, since a cast might not fit.
    pub fn into_integer(self, threshold: i128) -> Self {
        if self.ty.is_float() {
            self.with_number(">", threshold)
        } else {
            self
        }
    }

    /// The text, with the brackets that it needs to stand beside any operator.
    pub fn as_operand(&self) -> String {
        self.bracketed_below(Precedence::Prefix)
    }

    /// The text, in brackets if it binds less tightly than `needed`.
    fn bracketed_below(&self, needed: Precedence) -> String {
        if self.precedence < needed {
            format!("({})", self.text)
        } else {
            self.text.clone()
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{I8, I16, U8, U16};
    use super::*;

    #[test]
    fn signed_arithmetic_stays_signed_only_where_it_fits() {
        let cases = [
            (I16, "*", I16, "a * b"),
            (U16, "*", U16, "(unsigned)a * b"),
            (INT, "+", U8, "(unsigned)a + b"),
            (INT, "+", UINT, "a + b"),
            (UINT, "-", WIDE, "(unsigned long long)a - b"),
            (INT, "^", INT, "a ^ b"),
        ];
        for (left, operator, right, expected) in cases {
            let result = Expr::atom("a", left).binary(operator, &Expr::atom("b", right));
            assert_eq!(result.to_string(), expected);
        }

        let byte = Expr::atom("a", I8);
        assert_eq!(byte.with_number("<<", 1).to_string(), "(unsigned)a << 1");

        let int = Expr::atom("a", INT);
        assert_eq!(int.unary("-").to_string(), "-((unsigned)a)");
        assert_eq!(int.reduced_below(5).to_string(), "(unsigned)a % 5");
    }
}
