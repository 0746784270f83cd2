//! Loops that run until a value gets somewhere. Only the loop's own step writes that value.

use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{Expr, INT, Type, U8, UINT, UWIDE, ValueRange};
use crate::generate::builtin::writer::{Continue, Writer};

/// The largest constant that a step adds.
const MAX_INCREMENT: u32 = 9;

/// `while (test) { …; step; }`
struct WhileLoop {
    test: String,
    step: String,
    /// Whether a random statement comes before the step.
    has_work: bool,
}

/// How a value moves toward its limit.
#[derive(Clone, Copy, PartialEq)]
enum Advance {
    AddConstant,
    JumpPastLimit,
    Double,
    AddLimit,
}

impl Writer {
    /// `unsigned v = a; while (v) v >>= 1;`
    pub(super) fn converging_loop(&mut self) {
        self.provide_local();
        let ty = self.pick(&[UINT, UINT, UWIDE, U8]);
        let start = if self.wants(Feature::Constants, 80) || self.chance(50) {
            self.constant(ty)
        } else {
            self.read_integer()
        };
        let value = self.declare_local(&["v", "rest", "bits"], ty, start);
        self.make_read_only(&value);

        let plan = self.plan_convergence(&value);
        self.while_loop(&plan);

        // A loop that does no other work is there only for the value that it leaves.
        if !plan.has_work || self.chance(30) {
            self.mark_unread(&value);
        } else {
            self.mark_read(&value);
        }
    }

    fn plan_convergence(&mut self, value: &str) -> WhileLoop {
        let small = self.between(1..=MAX_INCREMENT);
        let large = self.between(10..=200);

        let (test, step) = match self.between(0..=4) {
            0 => {
                let amount = self.pick(&[1, 1, 4, 7]);
                (value.to_owned(), format!("{value} >>= {amount}"))
            }
            1 => (value.to_owned(), format!("{value} &= {value} - 1")),
            2 => {
                let divisor = self.pick(&[2, 3, 10]);
                (
                    format!("{value} > {small}"),
                    format!("{value} /= {divisor}"),
                )
            }
            3 => (format!("{value} < {large}"), format!("{value} += {small}")),
            _ => {
                let mask = self.pick(&[1, 3, 7]);
                (format!("{value} & {mask}"), format!("{value}++"))
            }
        };

        WhileLoop {
            test,
            step,
            has_work: self.chance(75),
        }
    }

    /// `int reach = 0; while (reach < n) reach += 3;`, alone or within another loop.
    ///
    /// The final value has a closed form, which a compiler may put in the loop's place.
    pub(super) fn loop_to_limit(&mut self) {
        self.provide_local();
        let limit = self.count_parameter().cast(INT);
        let start = self.between(0..=2);

        // The furthest that it gets is by doubling from the limit.
        let range = ValueRange::new(0, 2 * limit.range.max + i128::from(MAX_INCREMENT));
        let value = self.declare_local(&["reach", "front"], Type::Scalar(INT, range), start);
        self.make_read_only(&value);

        let plan = self.plan_advance(&value, &limit);
        if self.chance(50) {
            let trip_count = self.trip_count();
            self.counted_loop(&trip_count, |writer, _| writer.while_loop(&plan));
        } else {
            self.while_loop(&plan);
        }
        self.mark_unread(&value);
    }

    fn plan_advance(&mut self, value: &str, limit: &Expr) -> WhileLoop {
        use Advance::{AddConstant, AddLimit, Double, JumpPastLimit};

        let increment = self.between(1..=MAX_INCREMENT);
        let advance = self.pick(&[AddConstant, JumpPastLimit, Double, AddLimit]);
        let step = match advance {
            AddConstant => format!("{value} += {increment}"),
            JumpPastLimit => format!("{value} = {limit} + {increment}"),
            Double => format!("{value} = {value} * 2 + {increment}"),
            AddLimit => format!("{value} += {limit}"),
        };

        // With `<=`, a loop that adds the limit would never end where the limit is zero.
        let relation = if advance == AddLimit {
            "<"
        } else {
            self.pick(&["<", "<", "<="])
        };

        WhileLoop {
            test: format!("{value} {relation} {limit}"),
            step,
            has_work: self.chance(30),
        }
    }

    fn while_loop(&mut self, plan: &WhileLoop) {
        self.in_loop(Continue::Forbidden, |writer| {
            writer.block(format!("while ({})", plan.test), |writer| {
                if plan.has_work {
                    writer.statements(1);
                }
                writer.line(format!("{};", plan.step));
            });
        });
    }
}
