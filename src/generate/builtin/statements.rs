//! Chooses statements, and sees to it that what they compute is used.

use super::feature::Feature;
use super::places::{Shape, Var};
use super::value::Expr;
use super::writer::{Role, Writer};

type Form = fn(&mut Writer);

/// They hold other statements.
const COMPOUND: &[(Feature, Form)] = &[
    (Feature::If, Writer::branch),
    (Feature::Ladder, Writer::ladder),
    (Feature::Switch, Writer::switch),
    (Feature::Goto, Writer::jump),
    (Feature::For, Writer::any_loop),
    (Feature::TinyLoop, Writer::any_loop),
    (Feature::Countdown, Writer::any_loop),
    (Feature::While, Writer::any_loop),
    (Feature::DoWhile, Writer::any_loop),
    (Feature::Stride, Writer::any_loop),
    (Feature::LoopExit, Writer::any_loop),
    (Feature::NestedLoops, Writer::nested_loops),
    (Feature::Converge, Writer::converge),
    (Feature::Chase, Writer::chase),
    (Feature::SharedCounter, Writer::any_loop),
    (Feature::Twins, Writer::twins),
    (Feature::StateMachine, Writer::state_machine),
    (Feature::Flags, Writer::flag),
    (Feature::Lists, Writer::list),
    (Feature::Assumptions, Writer::assume),
];

/// They write nothing outside their function.
const PURE: &[(Feature, Form)] = &[
    (Feature::EarlyReturn, Writer::early_return),
    (Feature::ValueSwitch, Writer::value_switch),
    (Feature::LocalArray, Writer::local_array),
    (Feature::StructInit, Writer::local_record),
    (Feature::Unions, Writer::pun),
    (Feature::Aliases, Writer::alias),
    (Feature::Reduce, Writer::reduce),
    (Feature::Search, Writer::search),
    (Feature::Checksum, Writer::checksum),
    (Feature::Overflow, Writer::checked_arithmetic),
    (Feature::Qualifiers, Writer::qualified),
    (Feature::Dispatch, Writer::dispatch),
];

const EFFECTS: &[(Feature, Form)] = &[
    (Feature::StructCopy, Writer::copy_record),
    (Feature::BitFields, Writer::set_fields),
    (Feature::Structs, Writer::set_fields),
    (Feature::Volatile, Writer::touch_register),
    (Feature::Vectors, Writer::vectors),
    (Feature::Calls, Writer::call_outside),
    (Feature::ByValue, Writer::call_outside),
    (Feature::Strings, Writer::strings),
    (Feature::Callbacks, Writer::callback),
    (Feature::Procedures, Writer::call_procedure),
    (Feature::Walk, Writer::walk),
    (Feature::Fill, Writer::fill),
    (Feature::Copy, Writer::copy),
    (Feature::Elementwise, Writer::elementwise),
    (Feature::Unrolled, Writer::unrolled),
    (Feature::Serialise, Writer::serialise),
    (Feature::Swap, Writer::swap),
    (Feature::Matrix, Writer::matrix),
    (Feature::Checks, Writer::check),
    (Feature::Escapes, Writer::escape),
    (Feature::Atomics, Writer::atomics),
    (Feature::DynamicArrays, Writer::dynamic_array),
    (Feature::Library, Writer::library),
];

impl Writer {
    pub fn statements(&mut self, count: u32) {
        (0..count).for_each(|_| self.statement());
    }

    /// The inside of a branch or a loop.
    pub fn body(&mut self) {
        let count = self.pick(&[1, 1, 1, 2]);
        self.statements(count);
    }

    fn statement(&mut self) {
        let mut forms = PURE.to_vec();
        forms.extend(COMPOUND.iter().filter(|_| self.frame.depth < 2));
        forms.extend(EFFECTS.iter().filter(|_| self.may_write_outside()));
        let special = [96, 25, 10].get(self.frame.depth).copied().unwrap_or(0);
        // A check holds a statement at its own depth, so depth alone would not end the nesting.
        let special = if self.frame.names.len() > 16 {
            0
        } else {
            special
        };
        let special = if self.frame.role == Role::Entry {
            special
        } else {
            special * 2 / 3
        };
        match self.pick_enabled(&forms).filter(|_| self.chance(special)) {
            Some(form) => form(self),
            None if self.frame.depth == 0 && self.chance(40) => drop(self.variable()),
            None => self.assignment(),
        }
    }

    pub fn variable(&mut self) -> Expr {
        let (ty, depth) = (self.scalar(), self.depth());
        let value = if self.chance(35) {
            self.constant_for(ty, ty.span())
        } else {
            self.value(ty, depth)
        };
        Expr::any(self.local(&["x", "y", "z", "w"], ty.into(), value), ty)
    }

    /// Makes sure that the statements to come have a local variable to work on.
    pub fn prepare_variable(&mut self) {
        let has_one = self.frame.locals.iter().any(|var| var.writable);
        if !has_one && (self.frame.result.is_some() || self.chance(25)) {
            self.variable();
        }
    }

    pub fn assignment(&mut self) {
        let (target, depth) = (self.target(), self.depth());
        let value = if self.chance(12) {
            self.constant_for(target.ty, target.span)
        } else {
            self.value(target.ty, depth)
        };
        // In a loop, a plain store to a scalar would only keep the last round.
        let repeated = !self.frame.loops.is_empty() && !target.to_string().contains('[');
        if value == target || self.chance(if repeated { 90 } else { 35 }) {
            self.accumulate(&target, value);
        } else {
            self.line(format!("{target} = {value};"));
        }
    }

    /// `target += value`, or the like.
    pub fn accumulate(&mut self, target: &Expr, value: Expr) {
        if value.ty.is_float() && !target.ty.is_float() {
            return self.accumulate(target, value.binary(">", Expr::number(0)));
        }
        let operators: &[&str] = if target.ty.is_float() {
            &["+", "+", "-", "*"]
        } else {
            &["+", "+", "+", "-", "^", "^", "|", "&", "*"]
        };
        let operator = self.pick(operators);
        match target.allows(operator, &value) {
            true => self.line(format!("{target} {operator}= {value};")),
            false => self.line(format!(
                "{target} = {};",
                target.clone().binary(operator, value)
            )),
        }
    }

    /// Ends the scope of the locals from `first` on, and puts the unread ones to use.
    pub fn close_scope(&mut self, first: usize) {
        let ending = self.frame.locals.split_off(first);
        for var in ending.iter().filter(|var| var.unread) {
            self.consume(var);
        }
        // A pure function may have had to declare a place to write.
        self.frame.locals.truncate(first);
    }

    fn consume(&mut self, var: &Var) {
        let is_scalar = matches!(var.shape, Shape::Scalar(..));
        if self.may_write_outside()
            && (self.wants(Feature::Calls, 70) || (!is_scalar && self.chance(60)))
        {
            return self.hand_over(var);
        }
        let value = self.scalar_in(var);
        let has_place = self.frame.depth > 0 || !self.may_write_outside();
        let target = if has_place {
            self.target()
        } else {
            self.new_output(value.ty)
        };
        if has_place || (value.ty.is_float() && !target.ty.is_float()) {
            self.accumulate(&target, value);
        } else {
            self.line(format!("{target} = {value};"));
        }
    }

    pub fn finish_function(&mut self) {
        let Some(Shape::Scalar(ty, _)) = self.frame.result else {
            let result = self
                .frame
                .result
                .clone()
                .map(|shape| self.record_value(&shape));
            self.close_scope(0);
            return result
                .into_iter()
                .for_each(|result| self.line(format!("return {result};")));
        };
        let mut result: Option<Expr> = None;
        for var in self.frame.locals.clone().iter().filter(|var| var.unread) {
            let part = self.scalar_in(var);
            let part = if part.ty.is_float() && !ty.is_float() {
                part.binary(">", Expr::number(0))
            } else {
                part
            };
            result = Some(
                result
                    .into_iter()
                    .fold(part, |part, sum| sum.binary("+", part)),
            );
        }
        let result = result.unwrap_or_else(|| {
            let depth = self.depth() + u32::from(self.frame.body.is_empty());
            self.value(ty, depth)
        });
        self.line(format!("return {result};"));
    }

    pub fn return_statement(&mut self) -> String {
        match self.frame.result.clone() {
            None => "return;".to_owned(),
            Some(Shape::Scalar(ty, span)) if self.chance(60) => {
                format!("return {};", self.constant_for(ty, span))
            }
            Some(Shape::Scalar(ty, _)) => format!("return {};", self.value(ty, 1)),
            Some(record) => format!("return {};", self.record_value(&record)),
        }
    }
}
