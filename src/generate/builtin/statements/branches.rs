//! `if` statements and jumps.

use crate::generate::builtin::model::{Expr, INT, Type, ValueRange, Variable};
use crate::generate::builtin::writer::Writer;

/// The most tests in a chain of `else if`.
const MAX_LADDER_TESTS: usize = 4;
/// How the line of a label ends: `done:;`.
const LABEL_END: &str = ":;";

/// Whether a chain of `if` ends with an `else`.
#[derive(Clone, Copy, PartialEq)]
enum FinalElse {
    With,
    Without,
}

impl Writer {
    /// `if (a < 3) …`, with or without an `else`.
    pub(super) fn if_statement(&mut self) {
        self.provide_local();
        let test = self.branch_condition();

        if self.chance(45) {
            self.if_chain(&[test], FinalElse::With, Self::block_body);
        } else if self.chance(10) {
            let head = format!("if (__builtin_expect({test}, 0))");
            self.block(head, Self::block_body);
        } else {
            self.block(format!("if ({test})"), Self::block_body);
        }
    }

    /// `if (a == 1) { … } else if (a == 2) { … }`, whose arms often set the same variable.
    pub(super) fn else_if_ladder(&mut self) {
        self.provide_local();
        let subject = self.read_integer();
        let relation = self.pick(&["==", "==", "<"]);
        let tests: Vec<Expr> = self
            .case_labels()
            .into_iter()
            .take(MAX_LADDER_TESTS)
            .map(|label| subject.with_number(relation, label + 1))
            .collect();

        let shared_target = self.chance(60).then(|| self.target());
        let final_else = if self.chance(60) {
            FinalElse::With
        } else {
            FinalElse::Without
        };
        self.if_chain(&tests, final_else, |writer| match &shared_target {
            Some(target) => writer.ladder_assignment(target),
            None => writer.statements(1),
        });
    }

    fn ladder_assignment(&mut self, target: &Expr) {
        let value = if self.chance(60) {
            self.constant_within(target.ty, target.range)
        } else {
            self.expression(target.ty, 1)
        };
        self.assign(target, value);
    }

    /// Writes an arm for each test, with the braces joined as people write them: `} else if (…) {`.
    fn if_chain(&mut self, tests: &[Expr], final_else: FinalElse, mut arm: impl FnMut(&mut Self)) {
        for (position, test) in tests.iter().enumerate() {
            let joint = if position == 0 { "" } else { "} else " };
            self.line(format!("{joint}if ({test}) {{"));
            self.indented(&mut arm);
        }
        if final_else == FinalElse::With {
            self.line("} else {");
            self.indented(&mut arm);
        }
        self.line("}");
    }

    /// Two arms that differ in little, so that a compiler could share their code.
    ///
    /// `if (a) { emit(b); x = c + 1; } else { emit(b); x = c * 4; }`
    pub(super) fn similar_arms(&mut self) {
        self.provide_local();
        let test = self.condition(0);
        let target = self.target();
        let shared_operand = self.expression(target.ty, 1);
        let difference_comes_first = self.chance(50);
        let shared = self.capture_scope(|writer| writer.statements(1)).text;

        for head in [format!("if ({test}) {{"), "} else {".to_owned()] {
            self.line(head);
            let difference = self.capture_scope(|writer| {
                let operator = writer.pick(&["+", "*", "-"]);
                let constant = writer.integer_constant();
                writer.assign(&target, shared_operand.binary(operator, &constant));
            });

            // A function cannot have the same label twice.
            let repeats_label = shared.contains(LABEL_END) && self.function.body.contains(&shared);
            let shared = if repeats_label { "" } else { &shared };

            if difference_comes_first {
                self.append(&difference.text);
                self.append(shared);
            } else {
                self.append(shared);
                self.append(&difference.text);
            }
        }
        self.line("}");
    }

    /// A flag that one test sets and a later one reads: `_Bool ok = a < 3; ok |= !b; if (ok) …`
    pub(super) fn flag_tests(&mut self) {
        self.provide_local();
        let flag = self.local_name(&["ok", "dirty"]);
        let test = self.condition(1);
        self.line(format!("_Bool {flag} = {test};"));
        let promoted = Type::Scalar(INT, ValueRange::BOOLEAN);
        self.add_local(Variable::read_only(&flag, promoted));

        for _ in 0..self.between(1..=2) {
            if self.chance(40) {
                let operator = self.pick(&["|", "&", "^"]);
                let test = self.condition(0);
                self.line(format!("{flag} {operator}= {test};"));
            }

            let negation = self.pick(&["", "", "!"]);
            self.block(format!("if ({negation}{flag})"), Self::block_body);
        }
    }

    /// `if (a < 3) return 1;`
    pub(super) fn early_return(&mut self) {
        let test = self.branch_condition();
        let exit = self.return_statement();
        self.line_if(test, exit);

        // The return needs a statement to skip.
        if self.function.depth == 0 {
            self.statements(1);
        }
    }

    /// Jumps forward to a common exit: `if (a) goto done; x = 1; done:; y = 2;`
    pub(super) fn forward_goto(&mut self) {
        self.provide_local();
        let label = self.local_name(&["done", "skip", "fail"]);

        let scope_start = self.scope_start();
        for _ in 0..self.between(1..=2) {
            let test = self.branch_condition();
            self.line_if(test, format!("goto {label};"));
            self.assignment();
        }
        // A jump may pass over a declaration, so nothing declared here is used after the label.
        self.close_scope(scope_start);

        self.line(format!("{label}{LABEL_END}"));
        self.assignment();
    }

    fn branch_condition(&mut self) -> Expr {
        let depth = self.pick(&[0, 1, 1, 2]);
        self.condition(depth)
    }
}
