//! Facts that a compiler could prove, each guarding a call: `if (x > 255) fault();`
//!
//! A build that misses the fact keeps the call. The program is defined whether or not the fact
//! holds.

use crate::generate::builtin::expressions::RELATIONS;
use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{Access, Expr, I8, I16, Type, U8, U16};
use crate::generate::builtin::writer::{Role, Writer};

/// The names of a local whose value is checked later.
pub(super) const WATCHED_NAMES: &[&str] = &["live", "mark"];

const CHECKS: &[fn(&mut Writer)] = &[
    Writer::check_range,
    Writer::check_range,
    Writer::check_implication,
    Writer::check_unchanged,
    Writer::check_after_statement,
    Writer::check_arguments,
];

impl Writer {
    pub(super) fn check(&mut self) {
        let write_check = self.pick(CHECKS);
        write_check(self);
    }

    /// `if (test) fault();`
    pub(super) fn fail_if(&mut self, test: &Expr) {
        let handler = self.failure_handler_name();
        self.line_if(test, format!("{handler}();"));
    }

    /// Declares `void fault(void);` on first use.
    fn failure_handler_name(&mut self) -> String {
        if let Some(name) = &self.failure_handler {
            return name.clone();
        }

        let name = self.global_name(&["fault", "bug", "oops"]);
        let attribute = self.pick(&["", "", "", "__attribute__((cold)) "]);
        self.declare_at_file_scope(format!("{attribute}void {name}(void);"));
        self.failure_handler = Some(name.clone());
        name
    }

    /// Tests a value against a bound of its range, or against a constant.
    ///
    /// `int x = a & 15; if (x > 15) fault();`
    fn check_range(&mut self) {
        let depth = self.pick(&[1, 2, 2]);
        let mut value = self.integer_expression(depth);
        if self.chance(35) {
            value = value.cast(self.integer_type());
        }
        let Expr { ty, range, .. } = value;

        let name = self.declare_scalar(ty, &value);
        self.mark_read(&name);
        let variable = Expr::bounded(name, ty, range);

        let test = match self.between(0..=2) {
            0 if range.max < ty.range().max => variable.with_number(">", range.max),
            1 if range.min > ty.range().min => variable.with_number("<", range.min),
            _ => variable.binary("==", &self.constant(ty)),
        };
        self.fail_if(&test);
    }

    /// Makes one test within another on the same values: `if (a < b) if (a + 1 > b) fault();`
    fn check_implication(&mut self) {
        let left = self.read_integer();
        let right = self.right_operand(&left, 0);
        let outer = self.varied_comparison(&left, &right, 30);
        let inner = self.varied_comparison(&left, &right, 70);

        if self.chance(50) {
            self.fail_if(&outer.binary("&&", &inner));
            return;
        }
        self.block(format!("if ({outer})"), |writer| {
            writer.fail_if(&inner);
            if writer.chance(40) {
                writer.statements(1);
            }
        });
    }

    /// Compares `left`, which has this chance of an operation on it, with `right` or a constant.
    fn varied_comparison(&mut self, left: &Expr, right: &Expr, operation_percent: u32) -> Expr {
        let left = if self.chance(operation_percent) {
            self.constant_operation().apply(left)
        } else {
            left.clone()
        };
        let right = if self.chance(70) {
            right.clone()
        } else {
            self.integer_constant()
        };
        left.binary(self.pick(RELATIONS), &right)
    }

    /// Tests that a value outlasts a statement: `int live = 3; emit(a); if (live != 3) fault();`
    fn check_unchanged(&mut self) {
        let ty = self.integer_type();
        let value = self.constant(ty);
        let watched = if self.chance(50) {
            Expr::atom(self.declare_local(WATCHED_NAMES, ty, &value), ty)
        } else {
            let output = self.new_output(ty);
            self.assign(&output, &value);
            output
        };

        if self.chance(50) {
            self.external_calls();
        } else {
            self.statements(1);
        }

        self.mark_read(&watched.to_string());
        self.fail_if(&watched.binary("!=", &value));
    }

    /// Tests whatever a random statement has left behind.
    fn check_after_statement(&mut self) {
        self.scalar_declaration();
        self.statements(1);
        let test = self.condition(0);
        self.fail_if(&test);
    }

    /// Defines a helper that tests its parameter, and calls it with constants: `verify(3);`
    fn check_arguments(&mut self) {
        // Helpers do not call helpers.
        if !self.is_in_entry_function() {
            self.check_range();
            return;
        }

        let name = self.global_name(&["verify", "require"]);
        let integer_type = self.integer_type();
        let takes_struct = self.wants(Feature::Structs, 70) || self.chance(25);
        let ty = if takes_struct {
            self.struct_type()
        } else {
            integer_type.into()
        };
        self.define_function(&name, Role::Procedure, None, |writer| {
            writer.check_parameter(ty.clone());
        });

        for _ in 0..self.between(2..=3) {
            let mut argument = self.constant_initialiser(&ty);
            if takes_struct {
                argument = self.compound_literal(&ty, &argument);
            }
            self.line(format!("{name}({argument});"));
        }
    }

    /// The body of that helper: `if ((unsigned char)a % 0xff == 3) fault();`
    fn check_parameter(&mut self, ty: Type) {
        let parameter = self.new_parameter(&["a"], ty, Access::Read);
        let mut value = self.scalar_in(&parameter).into_integer(1);

        for _ in 0..self.between(1..=3) {
            value = match self.between(0..=4) {
                0 => value.cast(self.integer_type()),
                1 | 2 => {
                    let narrowed = value.cast(self.pick(&[U8, I8, U16, I16]));
                    self.boundary_operation(&narrowed).apply(&narrowed)
                }
                _ => self.constant_operation().apply(&value),
            };
        }

        let relation = self.pick(&["==", "==", ">", "<"]);
        let test = value.binary(relation, &self.integer_constant());
        self.fail_if(&test);
    }
}
