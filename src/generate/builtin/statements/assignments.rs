//! Statements that give a scalar a value: declarations, assignments and updates.

use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{Access, Expr, Scalar, Type, Variable};
use crate::generate::builtin::writer::Writer;

impl Writer {
    /// `x = a + 1;`, or an update such as `x += a + 1;`.
    pub(super) fn assignment(&mut self) {
        let target = self.target();
        let depth = self.expression_depth();
        let value = if self.chance(12) {
            self.constant_within(target.ty, target.range)
        } else {
            self.expression(target.ty, depth)
        };

        // In a loop, a plain store to anything but an element would keep only the last iteration.
        let is_element = target.to_string().contains('[');
        let is_overwritten = self.is_in_loop() && !is_element;
        let update_percent = if is_overwritten { 90 } else { 35 };

        if value == target || self.chance(update_percent) {
            self.update(&target, value);
        } else {
            self.assign(target, value);
        }
    }

    /// `x += a;`, or `x = (unsigned)x + a;` where that could overflow.
    pub(super) fn update(&mut self, target: &Expr, value: Expr) {
        let (operator, value) = if target.ty.is_float() {
            (self.pick(&["+", "+", "-", "*"]), value)
        } else {
            let operator = self.pick(&["+", "+", "+", "-", "^", "^", "|", "&", "*"]);
            (operator, value.into_integer(0))
        };

        if target.is_defined_with(operator, &value) {
            self.line(format!("{target} {operator}= {value};"));
        } else {
            self.assign(target, target.binary(operator, &value));
        }
    }

    /// Writes `int x = a + 1;`, and returns the new variable.
    pub(super) fn scalar_declaration(&mut self) -> Expr {
        let ty = self.scalar_type();
        let depth = self.expression_depth();
        let value = if self.chance(35) {
            self.constant(ty)
        } else {
            self.expression(ty, depth)
        };
        Expr::atom(self.declare_scalar(ty, value), ty)
    }

    /// Declares a local for the coming statements to work on, unless there is one. A function that
    /// returns nothing mostly goes without.
    pub(super) fn provide_local(&mut self) {
        let locals = &self.function.locals;
        if locals.iter().any(|local| local.allows(Access::Write)) {
            return;
        }

        if self.function.result.is_some() || self.chance(25) {
            self.scalar_declaration();
        }
    }

    /// With this chance a constant for a `ty`, and otherwise an integer with no operators.
    pub(super) fn constant_or_integer(&mut self, ty: Scalar, constant_percent: u32) -> Expr {
        if self.chance(constant_percent) {
            self.constant(ty)
        } else {
            self.integer_expression(0)
        }
    }

    /// Uses a variable whose scope has ended, so that the compiler cannot drop the work on it.
    pub fn keep_alive(&mut self, variable: &Variable) {
        if self.may_have_side_effects() {
            let is_aggregate = !matches!(variable.ty, Type::Scalar(..));
            if self.wants(Feature::Calls, 70) || (is_aggregate && self.chance(60)) {
                self.pass_to_external(variable);
                return;
            }
        }

        let value = self.scalar_in(variable);
        let is_nested = self.function.depth > 0;
        if is_nested || !self.may_have_side_effects() {
            let target = self.target();
            self.update(&target, value);
            return;
        }

        let output = self.new_output(value.ty);
        let may_not_fit = value.ty.is_float() && !output.ty.is_float();
        if may_not_fit {
            self.update(&output, value);
        } else {
            self.assign(output, value);
        }
    }

    /// ```c
    /// int wide = 0;
    /// if (__builtin_add_overflow(a, b, &wide))
    ///   wide = 0x7fffffff;
    /// ```
    pub(super) fn checked_arithmetic(&mut self) {
        let ty = self.integer_type();
        let operation = self.pick(&["add", "add", "sub", "mul"]);
        let left = self.read_integer();
        let right = self.right_operand(&left, 0);
        let result = self.declare_local(&["wide", "safe"], ty, 0);

        let overflows = format!("__builtin_{operation}_overflow({left}, {right}, &{result})");
        let on_overflow = if self.chance(50) {
            self.return_statement()
        } else {
            format!("{result} = {};", Expr::number(ty.range().max))
        };
        self.line_if(overflows, on_overflow);
        self.mark_unread(&result);
    }
}
