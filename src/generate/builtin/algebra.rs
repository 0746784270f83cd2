//! Expressions and branches that repeat their parts, which is what simplifiers look for.

use super::value::{Expr, INT, U32, U64};
use super::writer::{Role, Writer};

const ARITHMETIC: &[&str] = &["+", "-", "*", "&", "|", "^"];
const RELATIONS: &[&str] = &["<", ">", "<=", ">=", "==", "!="];

/// An operator with a constant, which is defined on any integer.
pub struct Step(&'static str, i128);

impl Step {
    pub fn of(&self, value: Expr) -> Expr {
        value.binary(self.0, Expr::number(self.1))
    }
}

impl Writer {
    pub fn step(&mut self) -> Step {
        let operator = self.pick(&["+", "-", "*", "*", "&", "|", "^", "<<", ">>", "/", "%"]);
        self.step_by(operator)
    }

    /// Compilers have rules of their own for a constant at the top or the middle of the other operand's range.
    pub fn edge_step(&mut self, value: Expr) -> Expr {
        let top = value.span.1.max(2);
        Step(
            self.pick(&["%", "%", "/", "&", "-", "+"]),
            self.pick(&[top, top, top - 1, top / 2 + 1]),
        )
        .of(value)
    }

    fn step_by(&mut self, operator: &'static str) -> Step {
        match operator {
            shift @ ("<<" | ">>") => Step(shift, self.pick(&[1, 2, 3, 4, 7, 8, 16, 24, 31])),
            operator => Step(
                operator,
                self.pick(&[1, 2, 2, 3, 4, 4, 5, 7, 8, 10, 16, 255, 256]),
            ),
        }
    }

    pub fn identity(&mut self, _: u32) -> Expr {
        let a = self.read(false);
        let b = match self.frame.role == Role::Entry && self.chance(50) {
            true => {
                let twin = self.scalar_parameter(a.ty);
                self.scalar_in(&twin)
            }
            false => self.operand(0, &a).cast(a.ty.promoted()),
        };
        let (one, other) = (self.step(), self.step());
        let [first, second, third] = [(); 3].map(|()| self.pick(ARITHMETIC));
        let relation = self.pick(RELATIONS);
        let value = match self.between(0..=9) {
            0 => a
                .clone()
                .binary(first, b.clone())
                .binary(second, a.binary(third, b)),
            1 => a.clone().binary(first, b.unary("~")).binary(second, a),
            2 => one
                .of(a)
                .binary(if self.chance(50) { relation } else { first }, one.of(b)),
            3 | 4 => {
                let (a, b) = (one.of(a), one.of(b));
                a.clone().binary(relation, b.clone()).choose(a, b)
            }
            5 => other.of(one.of(a.clone())).binary(first, a),
            6 => a
                .clone()
                .binary(relation, b)
                .choose(one.of(a.clone()), other.of(a)),
            7 => a
                .clone()
                .binary(relation, b.clone())
                .cast(U32)
                .unary("-")
                .binary(first, a.binary(second, b)),
            8 => one
                .of(a.clone())
                .binary(relation, b.clone())
                .binary(self.pick(&["&&", "||", "&", "|"]), a.binary("<", b)),
            _ => a
                .cast(U32)
                .cast(U64)
                .binary(first, b.cast(U32))
                .binary(">>", Expr::number(self.pick(&[1, 31, 32]))),
        };
        // The same operator again invites a compiler to fold the two constants.
        match self.between(0..=3) {
            0 | 1 => self.step_by(one.0).of(value),
            2 if self.chance(25) => self.edge_step(value),
            2 => self.step().of(value),
            _ => value,
        }
    }

    /// Two arms that differ in little, so that their code could be shared.
    pub fn twins(&mut self) {
        self.prepare_variable();
        let (test, target) = (self.condition(0), self.target());
        let (shared, differs_first) = (self.value(target.ty, 1), self.chance(50));
        let (common, _) = self.captured(|writer| writer.statements(1));
        for head in [format!("if ({test}) {{"), "} else {".to_owned()] {
            self.line(head);
            let (own, _) = self.captured(|writer| {
                let value = shared
                    .clone()
                    .binary(writer.pick(&["+", "*", "-"]), writer.constant());
                writer.line(format!("{target} = {value};"));
            });
            // A label can't be written twice.
            let common = if common.contains(":;") && self.frame.body.contains(&common) {
                ""
            } else {
                &common
            };
            self.frame.body += &if differs_first {
                own + common
            } else {
                format!("{common}{own}")
            };
        }
        self.line("}");
    }

    /// A loop around a switch whose cases choose the next case.
    pub fn state_machine(&mut self) {
        self.prepare_variable();
        let (states, rounds) = (self.between(2..=4), self.rounds());
        let state = self.local(&["stage", "lexer"], INT.into(), 0);
        self.repeat(&rounds, |writer, _| {
            writer.line(format!("switch ({state}) {{"));
            for number in 0..states {
                writer.line(format!("case {number}: {{"));
                let (inner, _) = writer.captured(|writer| {
                    if writer.chance(50) {
                        writer.assignment();
                    }
                    let [next, other] =
                        [(); 2].map(|()| Expr::number(writer.between(0..=states - 1).into()));
                    let next = if next == other {
                        next
                    } else {
                        writer.condition(0).choose(next, other)
                    };
                    writer.line(format!("{state} = {next};"));
                    writer.line("break;");
                });
                writer.frame.body += &inner;
                writer.line("}");
            }
            writer.line("}");
        });
    }
}
