//! Loops with a counter. Only the loop's own step writes the counter, so every loop ends.

use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{
    Expr, INT, Type, U8, UINT, UWIDE, ValueRange, Variable, WIDE,
};
use crate::generate::builtin::writer::{Continue, Writer};

pub(super) const COUNTER_NAMES: &[&str] = &["i", "j", "k"];

#[derive(Debug, Clone, Copy, PartialEq)]
enum LoopForm {
    CountUp,
    CountDown,
    While,
    DoWhile,
    Strided,
}

const LOOP_FORMS: &[(Feature, LoopForm)] = &[
    (Feature::For, LoopForm::CountUp),
    (Feature::Countdown, LoopForm::CountDown),
    (Feature::While, LoopForm::While),
    (Feature::DoWhile, LoopForm::DoWhile),
    (Feature::Stride, LoopForm::Strided),
];

impl Writer {
    /// A loop in one of the program's forms. `body` gets the counter, which is below `trip_count`.
    pub(super) fn counted_loop(&mut self, trip_count: &Expr, body: impl FnOnce(&mut Self, &Expr)) {
        let form = self.loop_form(trip_count);
        let counter = self.new_counter(trip_count);
        let body = |writer: &mut Self| body(writer, &counter);

        let clauses = match form {
            LoopForm::While => return self.counted_while(&counter, trip_count, body),
            LoopForm::DoWhile => return self.counted_do_while(&counter, trip_count, body),
            LoopForm::CountUp => self.count_up_clauses(&counter, trip_count),
            LoopForm::CountDown => count_down_clauses(&counter, trip_count),
            LoopForm::Strided => self.strided_clauses(&counter, trip_count),
        };
        self.for_loop(&clauses, counter_variable(&counter), body);
    }

    /// How often a loop runs: a few times, a round number of times, or `n` times.
    pub fn trip_count(&mut self) -> Expr {
        if self.wants(Feature::TinyLoop, 80) || self.chance(45) {
            Expr::number(self.pick(&[2, 2, 2, 3, 4, 4]))
        } else if self.chance(60) {
            Expr::number(self.pick(&[5, 6, 7, 8, 8, 10, 12, 16, 16, 20, 32, 50, 64]))
        } else {
            self.count_parameter()
        }
    }

    fn loop_form(&mut self, trip_count: &Expr) -> LoopForm {
        let may_run_zero_times = trip_count.range.min == 0;
        match self.maybe_pick_enabled(LOOP_FORMS, 80) {
            Some(LoopForm::DoWhile) if may_run_zero_times => LoopForm::While,
            Some(form) => form,
            None => LoopForm::CountUp,
        }
    }

    /// Chooses a counter's name and type. The loop declares it.
    fn new_counter(&mut self, trip_count: &Expr) -> Expr {
        let ty = if trip_count.range.is_constant() {
            self.pick(&[INT, INT, INT, UINT, UWIDE, WIDE, U8])
        } else {
            trip_count.ty
        };
        let name = self.local_name(COUNTER_NAMES);
        Expr::bounded(name, ty, ValueRange::below(trip_count.range.max))
    }

    /// `int i = 0; i < n; i++`
    fn count_up_clauses(&mut self, counter: &Expr, trip_count: &Expr) -> String {
        let ty = counter.ty;
        let relation = self.pick(&["<", "<", "<", "<", "!="]);
        format!("{ty} {counter} = 0; {counter} {relation} {trip_count}; {counter}++")
    }

    /// `int i = 1; i < 16; i += 2`
    fn strided_clauses(&mut self, counter: &Expr, trip_count: &Expr) -> String {
        let ty = counter.ty;
        let start = if self.chance(30) && trip_count.range.min > 8 {
            self.count_parameter()
        } else {
            Expr::number(self.pick(&[0, 0, 1]))
        };
        let stride = self.between(2..=4);
        format!("{ty} {counter} = {start}; {counter} < {trip_count}; {counter} += {stride}")
    }

    /// `int i = 0; while (i < n) { …; i++; }`
    fn counted_while(&mut self, counter: &Expr, trip_count: &Expr, body: impl FnOnce(&mut Self)) {
        self.with_outer_counter(counter, |writer| {
            writer.block(format!("while ({counter} < {trip_count})"), |writer| {
                let scope_start = writer.scope_start();
                body(writer);
                // The scope ends before the step, since nothing may use the counter after that.
                writer.close_scope(scope_start);
                writer.line(format!("{counter}++;"));
            });
        });
    }

    /// `int i = 0; do { … } while (++i < 8);`
    fn counted_do_while(
        &mut self,
        counter: &Expr,
        trip_count: &Expr,
        body: impl FnOnce(&mut Self),
    ) {
        self.with_outer_counter(counter, |writer| {
            let scope = writer.capture_scope(body);
            writer.line("do {");
            writer.append(&scope.text);
            writer.line(format!("}} while (++{counter} < {trip_count});"));
        });
    }

    /// Declares a counter, and then has `write_loop` write the loop that uses it.
    fn with_outer_counter(&mut self, counter: &Expr, write_loop: impl FnOnce(&mut Self)) {
        self.line(format!("{} {counter} = 0;", counter.ty));
        self.with_local(counter_variable(counter), |writer| {
            writer.in_loop(Continue::Forbidden, write_loop);
        });

        // The counter is still declared after the loop, but is out of its range there.
        self.add_hidden_local(&counter.to_string());
    }

    /// A loop around random statements.
    pub(super) fn any_loop(&mut self) {
        self.provide_local();
        let trip_count = self.trip_count();

        if self.may_have_side_effects() && self.wants(Feature::SharedCounter, 80) {
            self.static_counter_loop(&trip_count);
        } else {
            self.counted_loop(&trip_count, |writer, _| writer.loop_body());
        }
    }

    pub(super) fn nested_loops(&mut self) {
        self.provide_local();
        let outer_count = self.trip_count();
        let inner_count = self.trip_count();

        self.counted_loop(&outer_count, |writer, _| {
            writer.counted_loop(&inner_count, |writer, _| writer.loop_body());
        });
    }

    /// `for (; ticks < 8; ticks++)`, whose counter may go on from where the last call left it.
    fn static_counter_loop(&mut self, trip_count: &Expr) {
        let counter = self.global_name(&["ticks", "progress"]);
        self.declare_at_file_scope(format!("static int {counter};"));

        let reset = if self.chance(50) {
            format!("{counter} = 0")
        } else {
            String::new()
        };
        let clauses = format!("{reset}; {counter} < {trip_count}; {counter}++");

        let ty = Type::Scalar(INT, ValueRange::below(trip_count.range.max));
        self.for_loop(&clauses, Variable::read_only(counter, ty), Self::loop_body);
    }

    /// Tells the compiler what the intended inputs promise, and then loops `n` times.
    ///
    /// `if ((unsigned)n > 64) __builtin_unreachable();`
    pub(super) fn loop_with_assumption(&mut self) {
        let count = self.count_parameter();
        let is_too_large = count.to_unsigned().with_number(">", count.range.max);
        self.line_if(is_too_large, "__builtin_unreachable();");

        self.provide_local();
        self.counted_loop(&count, |writer, _| writer.block_body());
    }

    /// Random statements, perhaps with a way out of the loop before or after them.
    pub(super) fn loop_body(&mut self) {
        let has_exit = self.wants(Feature::LoopExit, 80);
        let exit_comes_first = self.chance(50);

        if has_exit && exit_comes_first {
            self.loop_exit();
        }
        self.block_body();
        if has_exit && !exit_comes_first {
            self.loop_exit();
        }
    }

    /// `if (a < 3) break;`
    fn loop_exit(&mut self) {
        let test = self.condition(0);
        let may_continue = self.function.loops.last() == Some(&Continue::Allowed);
        let exit = match self.between(0..=3) {
            0 => self.return_statement(),
            1 if may_continue => "continue;".to_owned(),
            _ => "break;".to_owned(),
        };
        self.line_if(test, exit);
    }
}

/// `int i = n - 1; i >= 0; i--`, or `unsigned i = n; i-- > 0;`.
fn count_down_clauses(counter: &Expr, trip_count: &Expr) -> String {
    let ty = counter.ty;
    if !ty.is_signed() {
        return format!("{ty} {counter} = {trip_count}; {counter}-- > 0;");
    }

    let last = if trip_count.range.is_constant() {
        Expr::number(trip_count.range.min - 1)
    } else {
        trip_count.with_number("-", 1)
    };
    format!("{ty} {counter} = {last}; {counter} >= 0; {counter}--")
}

/// A counter as the loop's body sees it.
fn counter_variable(counter: &Expr) -> Variable {
    Variable::read_only(counter.to_string(), Type::Scalar(counter.ty, counter.range))
}
