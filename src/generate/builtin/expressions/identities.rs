//! Expressions that repeat their parts, which is what a compiler's simplifier looks for.

use super::RELATIONS;
use crate::generate::builtin::model::{Expr, UINT, UWIDE};
use crate::generate::builtin::writer::Writer;

const ARITHMETIC: &[&str] = &["+", "-", "*", "&", "|", "^"];

/// An operator with a constant on its right, such as `* 3`. It is defined on any integer.
pub struct ConstantOperation {
    operator: &'static str,
    constant: i128,
}

impl ConstantOperation {
    pub fn apply(&self, value: &Expr) -> Expr {
        value.with_number(self.operator, self.constant)
    }
}

/// The pieces that an identity is put together from. Each pattern uses some of them.
struct Parts {
    left: Expr,
    right: Expr,
    operation: ConstantOperation,
    other_operation: ConstantOperation,
    operators: [&'static str; 3],
    relation: &'static str,
}

impl Writer {
    pub(super) fn identity(&mut self, _depth: u32) -> Expr {
        let parts = self.identity_parts();
        let value = self.identity_pattern(&parts);

        match self.between(0..=3) {
            // The same operator again invites a compiler to fold the two constants.
            0 | 1 => self.operation_with(parts.operation.operator).apply(&value),
            2 if self.chance(25) => self.boundary_operation(&value).apply(&value),
            2 => self.constant_operation().apply(&value),
            _ => value,
        }
    }

    fn identity_parts(&mut self) -> Parts {
        let left = self.read_integer();
        let right = if self.is_in_entry_function() && self.chance(50) {
            let parameter = self.new_scalar_parameter(left.ty);
            self.scalar_in(&parameter)
        } else {
            self.right_operand(&left, 0).cast(left.ty.promoted())
        };

        Parts {
            left,
            right,
            operation: self.constant_operation(),
            other_operation: self.constant_operation(),
            operators: std::array::from_fn(|_| self.pick(ARITHMETIC)),
            relation: self.pick(RELATIONS),
        }
    }

    /// A table of patterns. In the examples, `a` is the left part and `b` is the right.
    fn identity_pattern(&mut self, parts: &Parts) -> Expr {
        let Parts { left, right, .. } = parts;
        let [first, second, third] = parts.operators;
        let relation = parts.relation;
        let changed_left = parts.operation.apply(left);
        let changed_right = parts.operation.apply(right);

        match self.between(0..=9) {
            // `(a | b) - (a & b)`
            0 => left
                .binary(first, right)
                .binary(second, &left.binary(third, right)),
            // `(a & ~b) ^ a`
            1 => left.binary(first, &right.unary("~")).binary(second, left),
            // `a * 4 < b * 4`, or `a * 4 + b * 4`.
            2 => {
                let operator = if self.chance(50) { relation } else { first };
                changed_left.binary(operator, &changed_right)
            }
            // `a + 1 < b + 1 ? a + 1 : b + 1`
            3 | 4 => changed_left.select_by(relation, &changed_right),
            // `a / 8 * 8 - a`
            5 => parts
                .other_operation
                .apply(&changed_left)
                .binary(first, left),
            // `a < b ? a + 1 : a * 2`
            6 => left
                .binary(relation, right)
                .select(&changed_left, &parts.other_operation.apply(left)),
            // `-((unsigned)(a < b)) & (a ^ b)`
            7 => {
                let mask = left.binary(relation, right).cast(UINT).unary("-");
                mask.binary(first, &left.binary(second, right))
            }
            // `a + 1 <= b && a < b`
            8 => {
                let connective = self.pick(&["&&", "||", "&", "|"]);
                let test = changed_left.binary(relation, right);
                test.binary(connective, &left.binary("<", right))
            }
            // `(unsigned long long)a * b >> 32`
            _ => {
                let wide = left.cast(UINT).cast(UWIDE).binary(first, &right.cast(UINT));
                wide.with_number(">>", self.pick(&[1, 31, 32]))
            }
        }
    }

    pub fn constant_operation(&mut self) -> ConstantOperation {
        let operator = self.pick(&["+", "-", "*", "*", "&", "|", "^", "<<", ">>", "/", "%"]);
        self.operation_with(operator)
    }

    fn operation_with(&mut self, operator: &'static str) -> ConstantOperation {
        let constant = match operator {
            "<<" | ">>" => self.pick(&[1, 2, 3, 4, 7, 8, 16, 24, 31]),
            _ => self.pick(&[1, 2, 2, 3, 4, 4, 5, 7, 8, 10, 16, 255, 256]),
        };
        ConstantOperation { operator, constant }
    }

    /// An operation whose constant is at the top or the middle of the range of `value`, such as
    /// `% 255` for a byte. Compilers have special rules for those.
    pub fn boundary_operation(&mut self, value: &Expr) -> ConstantOperation {
        let top = value.range.max.max(2);
        ConstantOperation {
            operator: self.pick(&["%", "%", "/", "&", "-", "+"]),
            constant: self.pick(&[top, top, top - 1, top / 2 + 1]),
        }
    }
}
