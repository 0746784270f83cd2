//! Formulas that are built at random from a few values, and from each other.
//!
//! A compiler's simplifier has thousands of rules, and nearly all need a part to come twice. No table
//! of patterns could list them.

use crate::generate::builtin::expressions::RELATIONS;
use crate::generate::builtin::model::{
    DOUBLE, Expr, FLOAT, I8, I16, INT, Scalar, U8, U16, UINT, UWIDE, ValueRange, WIDE,
};
use crate::generate::builtin::writer::Writer;

const OPERATORS: &[&str] = &["+", "-", "*", "&", "|", "^", "&", "|", "^"];
const TYPES: &[Scalar] = &[
    INT, INT, INT, UINT, UINT, UINT, WIDE, UWIDE, I8, U8, I16, U16,
];

/// A formula with more characters becomes no part of another.
const LONGEST_PART: usize = 32;

impl Writer {
    /// `int x = (a ^ b) - (~a & (a ^ b)); int y = a < b ? ~a : a ^ b;`
    pub(super) fn integer_formulas(&mut self) {
        let ty = self.pick(TYPES);
        self.formulas(ty, Self::integer_formula);
    }

    /// `float x = -(a * b); int y = __builtin_isless(a * b, __builtin_fabsf(a));`
    pub(super) fn float_formulas(&mut self) {
        let ty = self.float_type();
        self.formulas(ty, Self::float_formula);
    }

    /// Declares a local for each formula that is too long to be a part, and for the last.
    fn formulas(&mut self, ty: Scalar, combine: fn(&mut Self, &[Expr]) -> Expr) {
        let mut parts: Vec<Expr> = (0..self.between(2..=3))
            .map(|_| self.input_of(ty))
            .collect();

        for steps_left in (0..self.between(6..=24)).rev() {
            let formula = combine(self, &parts);
            let stays_a_part =
                formula.to_string().len() <= LONGEST_PART && formula.ty.is_float() == ty.is_float();

            if stays_a_part && steps_left > 0 {
                parts.push(formula);
            } else {
                self.declare_scalar(formula.ty, formula);
            }
        }
    }

    fn input_of(&mut self, ty: Scalar) -> Expr {
        if self.is_in_entry_function() && self.function.parameters.len() < 4 {
            let parameter = self.new_scalar_parameter(ty);
            self.scalar_in(&parameter)
        } else {
            self.expression(ty, 0).cast(ty)
        }
    }

    fn integer_formula(&mut self, parts: &[Expr]) -> Expr {
        let left = self.pick(parts);
        let right = self.pick(parts);
        let relation = self.pick(RELATIONS);

        match self.between(0..=15) {
            0..=3 => left.binary(self.pick(OPERATORS), &right),
            4..=5 => self.constant_operation().apply(&left),
            6 => self.boundary_operation(&left).apply(&left),
            7..=8 => left.unary(self.pick(&["~", "~", "-", "!"])),
            9 => left.cast(self.pick(TYPES)),
            10 => left.binary(relation, &right),
            11 => left.with_number(relation, self.pick(&[0, 0, 1, 4, left.range.max])),
            12 => left.select_by(relation, &right),
            13 => self.pick(parts).select(&left, &right),
            14 => left.binary(self.pick(&["&&", "||"]), &right),
            _ => {
                let amount = right.reduced_below(left.ty.promoted().bits());
                left.binary(self.pick(&["<<", ">>"]), &amount)
            }
        }
    }

    /// None of these needs the maths library, and none shows the sign of a NaN.
    fn float_formula(&mut self, parts: &[Expr]) -> Expr {
        let left = self.pick(parts);
        let right = self.pick(parts);
        let test = |call: String| {
            Expr::bounded(format!("(__builtin_{call} != 0)"), INT, ValueRange::BOOLEAN)
        };

        match self.between(0..=11) {
            0..=2 => left.binary(self.pick(&["+", "-", "*"]), &right),
            3 => left.binary(self.pick(&["+", "-", "*", "/"]), &self.constant(left.ty)),
            4 => left.unary("-"),
            5 if left.ty == FLOAT => Expr::atom(format!("__builtin_fabsf({left})"), FLOAT),
            5 => Expr::atom(format!("__builtin_fabs({left})"), DOUBLE),
            6 => left.cast(DOUBLE),
            7 => left.select_by(self.pick(RELATIONS), &right),
            8 => left.binary(self.pick(RELATIONS), &right),
            9 => left.binary(self.pick(RELATIONS), &self.constant(left.ty)),
            10 => test(format!(
                "{}({left})",
                self.pick(&["isnan", "isinf", "isfinite"])
            )),
            _ => {
                let name = self.pick(&["isless", "isgreaterequal", "islessgreater", "isunordered"]);
                test(format!("{name}({left}, {right})"))
            }
        }
    }
}
