//! `switch` statements.

use crate::generate::builtin::model::{Expr, INT};
use crate::generate::builtin::writer::Writer;

impl Writer {
    /// A switch with a random statement in each case.
    pub(super) fn switch(&mut self) {
        self.provide_local();
        let subject = self.switch_subject();
        let mut labels: Vec<String> = self
            .case_labels()
            .iter()
            .map(|value| format!("case {value}:"))
            .collect();
        if self.chance(50) {
            labels.push("default:".to_owned());
        }

        self.line(format!("switch ({subject}) {{"));
        for (position, label) in labels.iter().enumerate() {
            let is_last = position + 1 == labels.len();
            let shares_next_case = !is_last && self.chance(15);
            if shares_next_case {
                self.line(label);
            } else {
                self.switch_case(label);
            }
        }
        self.line("}");
    }

    /// `case 1: x = a; break;`
    fn switch_case(&mut self, label: &str) {
        let ending = if self.chance(12) {
            "  /* fall through */"
        } else {
            "  break;"
        };
        let scope = self.capture_scope(|writer| writer.statements(1));

        let opening = if scope.has_declarations { " {" } else { "" };
        self.line(format!("{label}{opening}"));
        self.append(&scope.text);
        self.line(ending);
        if scope.has_declarations {
            self.line("}");
        }
    }

    /// A switch that only picks a value, which a compiler may turn into a table or a formula.
    ///
    /// `switch (a) { case 0: code = 2; break; case 1: code = 5; break; }`
    pub(super) fn value_switch(&mut self) {
        let subject = self.switch_subject();
        let ty = self.scalar_type();
        let default = self.constant(ty);
        let result = self.declare_local(&["code", "kind", "cost"], ty, default);

        let is_linear = self.chance(25);
        let slope = self.between(1..=9);
        let two_values = [self.constant(ty), self.constant(ty)];
        let has_only_two_values = self.chance(30);

        self.line(format!("switch ({subject}) {{"));
        for (position, label) in (0u32..).zip(self.case_labels()) {
            let value = if is_linear {
                Expr::number(position * slope + 2)
            } else if has_only_two_values {
                self.pick(&two_values)
            } else {
                self.constant(ty)
            };
            self.line(format!("case {label}: {result} = {value}; break;"));
        }
        self.line("}");
    }

    /// A loop around a switch whose cases choose the next case.
    pub(super) fn state_machine(&mut self) {
        self.provide_local();
        let state_count = self.between(2..=4);
        let trip_count = self.trip_count();
        let state = self.declare_local(&["stage", "lexer"], INT, 0);

        self.counted_loop(&trip_count, |writer, _| {
            writer.line(format!("switch ({state}) {{"));
            for number in 0..state_count {
                writer.line(format!("case {number}: {{"));
                writer.indented(|writer| writer.state_transition(&state, state_count));
                writer.line("}");
            }
            writer.line("}");
        });
    }

    /// `stage = a < 3 ? 1 : 2; break;`
    fn state_transition(&mut self, state: &str, state_count: u32) {
        if self.chance(50) {
            self.assignment();
        }

        let if_true = Expr::number(self.between(0..=state_count - 1));
        let if_false = Expr::number(self.between(0..=state_count - 1));
        let next_state = if if_true == if_false {
            if_true
        } else {
            self.condition(0).select(&if_true, &if_false)
        };

        self.assign(state, next_state);
        self.line("break;");
    }

    /// Four or six rising numbers, which are dense, have holes, or are far apart.
    pub(super) fn case_labels(&mut self) -> Vec<u32> {
        let mut label = self.pick(&[0, 0, 1, 10, 48]);
        let max_gap = self.pick(&[1, 1, 1, 3, 9]);
        let is_evenly_spaced = self.chance(50);

        let count = match max_gap {
            3 if is_evenly_spaced => 4,
            3 => 6,
            _ if is_evenly_spaced => 6,
            _ => 4,
        };

        let mut labels = Vec::new();
        for _ in 0..count {
            labels.push(label);
            label += if is_evenly_spaced {
                max_gap
            } else {
                self.between(1..=max_gap)
            };
        }
        labels
    }

    /// `a`, or `a & 7`.
    fn switch_subject(&mut self) -> Expr {
        let value = self.read_integer();
        if self.chance(25) {
            value.reduced_below(self.pick(&[4, 8, 5]))
        } else {
            value
        }
    }
}
