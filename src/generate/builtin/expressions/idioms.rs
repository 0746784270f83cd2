//! Expressions that people spell out by hand, and that compilers try to turn into one instruction.

use crate::generate::builtin::model::Expr;
use crate::generate::builtin::writer::Writer;

/// The lowest and the highest value to which a result is clamped.
const CLAMP_BOUNDS: &[(i128, i128)] = &[(0, 255), (-128, 127), (-32768, 32767), (0, 100), (1, 15)];

impl Writer {
    /// A minimum, a maximum, an absolute value, a distance or a three-way comparison.
    pub(super) fn min_max(&mut self, _depth: u32) -> Expr {
        let left = self.read_integer();
        let right = self.right_operand(&left, 0);

        match self.between(0..=4) {
            // `a < 0 ? -a : a`
            0 if left.range.may_be_negative() => {
                let is_negative = left.with_number("<", 0);
                is_negative.select(&left.unary("-"), &left)
            }
            // `a > b ? a - b : b - a`
            1 => {
                let is_greater = left.binary(">", &right);
                is_greater.select(&left.binary("-", &right), &right.binary("-", &left))
            }
            // `(a > b) - (a < b)`
            2 => {
                let is_greater = left.binary(">", &right);
                is_greater.binary("-", &left.binary("<", &right))
            }
            // `a < b ? a : b`
            _ => left.select_by(self.pick(&["<", ">"]), &right),
        }
    }

    /// `(a << 5) | (a >> 27)`, or `(a << (b & 31)) | (a >> (-b & 31))`.
    pub(super) fn rotate(&mut self, _depth: u32) -> Expr {
        let value = self.read_integer().to_unsigned();
        let width = value.ty.bits();

        let (left_amount, right_amount) = if self.chance(65) {
            let amount = self.between(1..=width - 1);
            (Expr::number(amount), Expr::number(width - amount))
        } else {
            let amount = self.read_integer().to_unsigned();
            let negated = amount.unary("-");
            (amount.reduced_below(width), negated.reduced_below(width))
        };

        let high = value.binary("<<", &left_amount);
        let low = value.binary(">>", &right_amount);
        high.binary("|", &low).cast(value.ty)
    }

    /// `((a >> 8) & 0xff) | ((a << 8) & 0xff00)`, or another swap by shifts and masks.
    pub(super) fn byte_swap(&mut self, _depth: u32) -> Expr {
        let value = self.read_integer().to_unsigned();
        let moved = |shift: &str, amount: u32, mask: u32| {
            value.with_number(shift, amount).with_number("&", mask)
        };

        match self.between(0..=2) {
            // Swap the two low bytes.
            0 => moved(">>", 8, 0xff).binary("|", &moved("<<", 8, 0xff00)),
            // Swap the halves of each byte.
            1 => moved(">>", 4, 0x0f0f_0f0f).binary("|", &moved("<<", 4, 0xf0f0_f0f0)),
            // Reverse four bytes.
            _ => {
                let low = moved(">>", 24, 0xff).binary("|", &moved(">>", 8, 0xff00));
                let high = moved("<<", 8, 0xff_0000).binary("|", &moved("<<", 24, 0xff00_0000));
                low.binary("|", &high)
            }
        }
    }

    /// A difference or a sum that stops at a bound, or a value that is clamped between two.
    pub(super) fn saturate(&mut self, _depth: u32) -> Expr {
        let left = self.read_integer();
        let right = self.right_operand(&left, 0);
        let (min, max) = self.pick(CLAMP_BOUNDS);
        let min = Expr::number(min);
        let max = Expr::number(max);

        match self.between(0..=2) {
            // `a > b ? a - b : 0`
            0 => {
                let difference = left.binary("-", &right);
                left.binary(">", &right)
                    .select(&difference, &Expr::number(0))
            }
            // `a + b > 100 ? 100 : a + b`
            1 => {
                let sum = left.binary("+", &right);
                sum.binary(">", &max).select(&max, &sum)
            }
            // `a < 0 ? 0 : (a > 100 ? 100 : a)`
            _ => {
                let capped = left.binary(">", &max).select(&max, &left);
                left.binary("<", &min).select(&min, &capped)
            }
        }
    }
}
