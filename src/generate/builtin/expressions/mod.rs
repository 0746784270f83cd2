//! Chooses expressions. None has a side effect, so their order of evaluation never matters.
//!
//! A `depth` is how many more levels of operators an expression may have.

mod aggregates;
mod calls;
mod conditions;
mod constants;
mod identities;
mod idioms;
mod operators;

pub use conditions::RELATIONS;

use super::feature::Feature;
use super::model::{Expr, Scalar};
use super::writer::Writer;

/// A method that writes one kind of integer expression, given the depth of its operands.
type Form = fn(&mut Writer, u32) -> Expr;

/// The expressions that each feature adds. A form that is listed twice is twice as likely.
const FORMS: &[(Feature, Form)] = &[
    (Feature::Division, Writer::division),
    (Feature::Shifts, Writer::shift),
    (Feature::Ternary, Writer::ternary),
    (Feature::Logic, Writer::condition),
    (Feature::Casts, Writer::conversion),
    (Feature::MinMax, Writer::min_max),
    (Feature::Rotate, Writer::rotate),
    (Feature::ByteSwap, Writer::byte_swap),
    (Feature::Saturate, Writer::saturate),
    (Feature::Builtins, Writer::bit_builtin),
    (Feature::Tables, Writer::table_lookup),
    (Feature::Helpers, Writer::helper_calls),
    (Feature::Helpers, Writer::helper_calls),
    (Feature::Recursion, Writer::recursive_call),
    (Feature::Identities, Writer::identity),
    (Feature::Identities, Writer::identity),
];

impl Writer {
    /// An expression that may be assigned to a `ty`.
    pub fn expression(&mut self, ty: Scalar, depth: u32) -> Expr {
        if ty.is_float() {
            self.float_expression(ty, depth)
        } else {
            self.integer_expression(depth)
        }
    }

    /// A depth for the expression of an ordinary statement.
    pub fn expression_depth(&mut self) -> u32 {
        self.pick(&[0, 1, 1, 1, 2])
    }

    /// An integer expression. It is a bare constant only in a program with [`Feature::Constants`].
    pub fn integer_expression(&mut self, depth: u32) -> Expr {
        if depth == 0 {
            return if self.wants(Feature::Constants, 45) {
                self.integer_constant()
            } else {
                self.read_integer()
            };
        }

        match self.maybe_pick_enabled(FORMS, 60) {
            Some(form) => form(self, depth - 1),
            None => self.arithmetic(depth - 1),
        }
    }

    /// An integer to go on the right of an operator. It avoids a repeat of `left`, as in `a - a`.
    pub fn right_operand(&mut self, left: &Expr, depth: u32) -> Expr {
        if self.chance(55) {
            let right = self.integer_expression(depth);
            if right != *left {
                return right;
            }
        }
        self.integer_constant()
    }

    /// `a + b`, or now and then `~a + b`.
    fn arithmetic(&mut self, depth: u32) -> Expr {
        let mut left = self.integer_expression(depth);
        let operator = self.pick(&["+", "+", "+", "-", "*", "*", "&", "|", "^"]);
        if self.chance(6) {
            left = left.unary(self.pick(&["-", "~"]));
        }

        let right = self.right_operand(&left, depth);
        left.binary(operator, &right)
    }

    fn float_expression(&mut self, ty: Scalar, depth: u32) -> Expr {
        if depth == 0 {
            return if self.chance(15) {
                self.read_integer().cast(ty)
            } else {
                self.read_float()
            };
        }

        let left = self.float_expression(ty, depth - 1);
        let right = if self.chance(40) {
            self.constant(ty)
        } else {
            self.float_expression(ty, depth - 1)
        };

        let may_select = self.has(Feature::MinMax) || self.has(Feature::Ternary);
        match self.between(0..=9) {
            // `a / 3.0f`
            0 => left.binary("/", &self.constant(ty)),
            // `-a + b`
            1 => left.unary("-").binary("+", &right),
            // `a < b ? a : b`
            2 | 3 if may_select => left.select_by(self.pick(&["<", ">"]), &right),
            // `a * b`
            _ => left.binary(self.pick(&["+", "*", "*", "-"]), &right),
        }
    }
}
