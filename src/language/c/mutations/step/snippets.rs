//! The small random expressions and statements that mutations are built from.

use super::Step;
use crate::language::c::types::{Declared, Type};

/// Globals whose names start with this were made by a mutation. They hold nothing that the old
/// code depends on, so new code can write to them.
pub const ACCUMULATOR_STEM: &str = "acc_m";

/// New code uses only so many of the variables in scope, the innermost first.
const MAX_VARIABLES: usize = 8;

impl Step<'_> {
    /// Lets the code that is made from now on read this counter of a new loop.
    pub fn enter_loop(&mut self, counter: &str) {
        self.loop_counters.push(counter.to_owned());
    }

    /// An `unsigned` expression that reads one variable, such as `(unsigned)a`.
    pub fn value(&mut self) -> String {
        if let Some(counter) = super::choose(&mut self.rng, &self.loop_counters)
            && self.one_in(2)
        {
            return counter;
        }

        let values: Vec<String> = self
            .variables
            .iter()
            .filter(|variable| variable.is_initialised && !variable.declared.is_volatile)
            .filter_map(|variable| read_as_unsigned(&variable.declared))
            .take(MAX_VARIABLES)
            .collect();
        self.choose(&values).unwrap_or_else(|| self.outside_input())
    }

    /// An `unsigned` expression with an operator, in brackets, such as `((unsigned)a * 3u)`.
    pub fn term(&mut self) -> String {
        let value = self.value();
        let other = self.value();
        let constant = self.number(2..14);

        match self.number(0..8) {
            0 => format!("({value} * {constant}u)"),
            1 => format!("({value} >> {constant})"),
            2 => format!("({value} / {constant}u)"),
            3 => format!("({value} & {}u)", (1 << constant) - 1),
            4 => format!("({value} < {constant}u ? {other} : {constant}u)"),
            5 if value != other => format!("({value} ^ {other})"),
            _ => format!("({value} + {constant}u)"),
        }
    }

    /// A test of a value against a constant, such as `(unsigned)a < 7u`.
    pub fn condition(&mut self) -> String {
        let value = self.value();
        let constant = self.number(1..40);
        let operator = self.one_of(["<", ">", "==", "!=", "&"]);
        format!("{value} {operator} {constant}u")
    }

    /// A statement with a side effect, such as `acc_m1 ^= ((unsigned)a >> 2);`.
    pub fn effect(&mut self) -> String {
        let term = self.term();
        self.accumulate(&term)
    }

    /// A statement that folds `value` into the accumulator, so that the compiler must compute it.
    pub fn accumulate(&mut self, value: &str) -> String {
        let accumulator = self.accumulator();
        let operator = self.one_of(["+", "+", "^", "|", "-"]);
        format!("{accumulator} {operator}= {value};")
    }

    /// The name of a global that new code can write to. It is the same throughout a step.
    pub fn accumulator(&mut self) -> String {
        if let Some(name) = &self.accumulator {
            return name.clone();
        }
        let name = self.choose_accumulator();
        self.accumulator = Some(name.clone());
        name
    }

    /// The names of integer variables in scope that are not `const`.
    pub fn writable_integers(&self) -> Vec<String> {
        self.writable_names(|declared| declared.ty == Type::Integer)
            .take(MAX_VARIABLES)
            .collect()
    }

    /// Mostly takes an accumulator that an earlier step made, and otherwise declares one.
    fn choose_accumulator(&mut self) -> String {
        let existing: Vec<String> = self
            .writable_names(|declared| declared.name.starts_with(ACCUMULATOR_STEM))
            .collect();
        if let Some(name) = self.choose(&existing)
            && !self.one_in(5)
        {
            return name;
        }

        let name = self.fresh_name(ACCUMULATOR_STEM);
        self.declare(format!("unsigned {name};"));
        name
    }

    fn writable_names(&self, fits: fn(&Declared) -> bool) -> impl Iterator<Item = String> {
        self.variables
            .iter()
            .map(|variable| &variable.declared)
            .filter(move |declared| fits(declared) && !declared.is_const)
            .map(|declared| declared.name.clone())
    }

    /// The name of an `extern` global, for a site that has no variable to read.
    fn outside_input(&mut self) -> String {
        if let Some(name) = &self.outside_input {
            return name.clone();
        }
        let name = self.fresh_name("input");
        self.declare(format!("extern unsigned {name};"));
        self.outside_input = Some(name.clone());
        name
    }
}

fn read_as_unsigned(variable: &Declared) -> Option<String> {
    let name = &variable.name;
    match variable.ty {
        Type::Integer | Type::Bool | Type::Enum => Some(format!("(unsigned){name}")),
        // A cast of a float is undefined if the value does not fit.
        Type::Float => Some(format!("({name} > 0 ? 1u : 2u)")),
        _ => None,
    }
}
