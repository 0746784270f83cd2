//! Expressions that are true or false.

use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{Expr, INT, ValueRange};
use crate::generate::builtin::writer::Writer;

pub const RELATIONS: &[&str] = &["<", ">", "<=", ">=", "==", "!="];

impl Writer {
    pub fn condition(&mut self, depth: u32) -> Expr {
        if self.wants(Feature::Logic, 55) && depth > 0 {
            return self.logical_condition(depth - 1);
        }
        if self.wants(Feature::Floats, 30) {
            return self.float_comparison();
        }

        let subject = if self.chance(25) {
            self.integer_expression(depth)
        } else {
            self.read_integer()
        };
        if self.wants(Feature::Membership, 70) {
            return self.membership_test(&subject);
        }

        match self.between(0..=9) {
            0 => subject.unary("!"),
            1 => subject.with_number("!=", 0),
            2 => self.bit_test(&subject),
            _ => self.integer_comparison(&subject),
        }
    }

    /// `a < 3 && b != 0`
    fn logical_condition(&mut self, depth: u32) -> Expr {
        let left = self.condition(depth);
        let right = self.condition(0);
        left.binary(self.pick(&["&&", "||"]), &right)
    }

    /// `a >= 0.5f`
    fn float_comparison(&mut self) -> Expr {
        let left = self.read_float();
        let right = self.constant(left.ty);
        left.binary(self.pick(&["<", ">", ">=", "=="]), &right)
    }

    /// `a <= 9`, or `a == b`.
    fn integer_comparison(&mut self, left: &Expr) -> Expr {
        let right = if self.chance(60) {
            self.constant_within(left.ty, left.range)
        } else {
            self.right_operand(left, 0)
        };
        left.binary(self.pick(RELATIONS), &right)
    }

    /// `(a & 4) != 0`
    fn bit_test(&mut self, subject: &Expr) -> Expr {
        let mask = 1 << self.between(0..=7);
        let relation = self.pick(&["!=", "=="]);
        subject.with_number("&", mask).with_number(relation, 0)
    }

    /// `a >= 49 && a <= 57`, or `(a == 9 || a == 10 || a == 13)`.
    fn membership_test(&mut self, subject: &Expr) -> Expr {
        // Most of these start a class of ASCII characters.
        let base: u32 = self.pick(&[0, 1, 9, 32, 48, 65, 97]);

        if self.chance(40) {
            let lower_bound = subject.with_number(">=", base + 1);
            let upper_bound = subject.with_number("<=", base + self.between(3..=25));
            return lower_bound.binary("&&", &upper_bound);
        }

        let mut member = base;
        let mut tests = vec![subject.with_number("==", member).to_string()];
        for _ in 0..self.between(1..=4) {
            member += self.between(1..=7);
            tests.push(subject.with_number("==", member).to_string());
        }

        let any_of = format!("({})", tests.join(" || "));
        Expr::bounded(any_of, INT, ValueRange::BOOLEAN)
    }
}
