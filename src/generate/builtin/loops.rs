//! Loops. Only its head writes a loop's counter, so every loop ends.

use super::feature::Feature;
use super::places::{Shape, Var};
use super::value::{Expr, I64, INT, Span, U8, U32, U64};
use super::writer::Writer;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    Up,
    Down,
    While,
    DoWhile,
    Stride,
}

const FORMS: &[(Feature, Form)] = &[
    (Feature::For, Form::Up),
    (Feature::Countdown, Form::Down),
    (Feature::While, Form::While),
    (Feature::DoWhile, Form::DoWhile),
    (Feature::Stride, Form::Stride),
];

impl Writer {
    /// How many rounds: a few, a round number, or `n`.
    pub fn rounds(&mut self) -> Expr {
        if self.wants(Feature::TinyLoop, 80) || self.chance(45) {
            Expr::number(self.pick(&[2, 2, 2, 3, 4, 4]))
        } else if self.chance(60) {
            Expr::number(self.pick(&[5, 6, 7, 8, 8, 10, 12, 16, 16, 20, 32, 50, 64]))
        } else {
            self.count()
        }
    }

    /// A loop whose counter stays below `rounds`, in one of the program's forms.
    pub fn repeat(&mut self, rounds: &Expr, body: impl FnOnce(&mut Self, &Expr)) {
        let form = self
            .pick_enabled(FORMS)
            .filter(|_| self.chance(80))
            .unwrap_or(Form::Up);
        let form = if form == Form::DoWhile && rounds.span.0 == 0 {
            Form::While
        } else {
            form
        };
        let ty = if rounds.span.0 == rounds.span.1 {
            self.pick(&[INT, INT, INT, U32, U64, I64, U8])
        } else {
            rounds.ty
        };
        let i = self.local_name(&["i", "j", "k"]);
        let span = Span(0, rounds.span.1 - 1);
        let (counter, known) = (Expr::atom(&i, ty, span), self.frame.locals.len());
        self.frame
            .locals
            .push(Var::new(&i, Shape::Scalar(ty, span), false));
        let counts_in_head = !matches!(form, Form::While | Form::DoWhile);
        self.frame.loops.push(counts_in_head);
        let inside = |writer: &mut Self| {
            body(writer, &counter);
            if form == Form::While {
                // Nothing may use the counter once it has moved on.
                writer.close_scope(known + 1);
                writer.line(format!("{i}++;"));
            }
        };
        if !counts_in_head {
            self.line(format!("{ty} {i} = 0;"));
        }
        match form {
            Form::Up => {
                let test = self.pick(&["<", "<", "<", "<", "!="]);
                self.block(
                    format!("for ({ty} {i} = 0; {i} {test} {rounds}; {i}++)"),
                    inside,
                );
            }
            Form::Down if ty.is_signed() => self.block(
                format!("for ({ty} {i} = {}; {i} >= 0; {i}--)", less_one(rounds)),
                inside,
            ),
            Form::Down => self.block(format!("for ({ty} {i} = {rounds}; {i}-- > 0;)"), inside),
            Form::Stride => {
                let start = if self.chance(30) && rounds.span.0 > 8 {
                    self.count()
                } else {
                    Expr::number(self.pick(&[0, 0, 1]))
                };
                let step = self.between(2..=4);
                self.block(
                    format!("for ({ty} {i} = {start}; {i} < {rounds}; {i} += {step})"),
                    inside,
                );
            }
            Form::While => self.block(format!("while ({i} < {rounds})"), inside),
            Form::DoWhile => {
                let (inner, _) = self.captured(inside);
                self.line("do {");
                self.frame.body += &inner;
                self.line(format!("}} while (++{i} < {rounds});"));
            }
        }
        self.frame.loops.pop();
        // After the loop the counter is out of its range, so it stays only as a mark that something was declared.
        self.frame.locals.truncate(known);
        if !counts_in_head {
            self.frame
                .locals
                .push(Var::new(i, Shape::Opaque(String::new()), false));
        }
    }

    pub fn any_loop(&mut self) {
        self.prepare_variable();
        let rounds = self.rounds();
        if self.may_write_outside() && self.wants(Feature::SharedCounter, 80) {
            return self.shared_loop(&rounds);
        }
        self.repeat(&rounds, |writer, _| writer.loop_body());
    }

    /// Its counter is static, and may go on from where the last call left it.
    fn shared_loop(&mut self, rounds: &Expr) {
        let (i, known) = (self.name(&["ticks", "progress"]), self.frame.locals.len());
        self.declarations.push(format!("static int {i};\n"));
        self.frame.locals.push(Var::new(
            &i,
            Shape::Scalar(INT, Span(0, rounds.span.1 - 1)),
            false,
        ));
        let start = if self.chance(50) {
            format!("{i} = 0")
        } else {
            String::new()
        };
        self.frame.loops.push(true);
        self.block(
            format!("for ({start}; {i} < {rounds}; {i}++)"),
            Self::loop_body,
        );
        self.frame.loops.pop();
        self.frame.locals.truncate(known);
    }

    /// A signed value that runs after a limit, alone or within another loop. Where it ends has a closed form.
    pub fn chase(&mut self) {
        self.prepare_variable();
        let (limit, start) = (self.count().cast(INT), self.between(0..=2));
        let at = self.local(
            &["reach", "front"],
            Shape::Scalar(INT, Span(0, 2 * limit.span.1 + 9)),
            start,
        );
        let own = self.frame.locals.len() - 1;
        self.frame.locals[own].writable = false;
        let step = self.between(1..=9);
        let advance = self.pick(&[
            format!("{at} += {step}"),
            format!("{at} = {limit} + {step}"),
            format!("{at} = {at} * 2 + {step}"),
            format!("{at} += {limit}"),
        ]);
        let (relation, works) = (
            if advance.ends_with(&format!("+= {limit}")) {
                "<"
            } else {
                self.pick(&["<", "<", "<="])
            },
            self.chance(30),
        );
        let run = |writer: &mut Self| {
            writer.frame.loops.push(false);
            writer.block(format!("while ({at} {relation} {limit})"), |writer| {
                writer.statements(works.into());
                writer.line(format!("{advance};"));
            });
            writer.frame.loops.pop();
        };
        if self.chance(50) {
            let rounds = self.rounds();
            self.repeat(&rounds, |writer, _| run(writer));
        } else {
            run(self);
        }
        self.frame.locals[own].unread = true;
    }

    pub fn loop_body(&mut self) {
        let exits = self.wants(Feature::LoopExit, 80);
        let early = self.chance(50);
        if exits && early {
            self.exit();
        }
        self.body();
        if exits && !early {
            self.exit();
        }
    }

    fn exit(&mut self) {
        let test = self.condition(0);
        let leave = match self.between(0..=3) {
            0 => self.return_statement(),
            1 if self.frame.loops.last() == Some(&true) => "continue;".to_owned(),
            _ => "break;".to_owned(),
        };
        self.block(format!("if ({test})"), |writer| writer.line(leave));
    }

    pub fn nested_loops(&mut self) {
        self.prepare_variable();
        let (outer, inner) = (self.rounds(), self.rounds());
        self.repeat(&outer, |writer, _| {
            writer.repeat(&inner, |writer, _| writer.loop_body())
        });
    }

    /// A loop that runs until a value gets somewhere.
    pub fn converge(&mut self) {
        self.prepare_variable();
        let ty = self.pick(&[U32, U32, U64, U8]);
        let start = if self.wants(Feature::Constants, 80) || self.chance(50) {
            self.constant_for(ty, ty.span())
        } else {
            self.read(false)
        };
        let v = self.local(&["v", "rest", "bits"], ty.into(), start);
        let (step, limit) = (self.between(1..=9), self.between(10..=200));
        let (test, advance) = match self.between(0..=4) {
            0 => (v.clone(), format!("{v} >>= {}", self.pick(&[1, 1, 4, 7]))),
            1 => (v.clone(), format!("{v} &= {v} - 1")),
            2 => (
                format!("{v} > {step}"),
                format!("{v} /= {}", self.pick(&[2, 3, 10])),
            ),
            3 => (format!("{v} < {limit}"), format!("{v} += {step}")),
            _ => (format!("{v} & {}", self.pick(&[1, 3, 7])), format!("{v}++")),
        };
        let at = self.frame.locals.len() - 1;
        self.frame.locals[at].writable = false;
        self.frame.loops.push(false);
        let works = self.chance(75);
        self.block(format!("while ({test})"), |writer| {
            writer.statements(works.into());
            writer.line(format!("{advance};"));
        });
        self.frame.loops.pop();
        self.frame.locals[at].unread = !works || self.chance(30);
    }
}

fn less_one(rounds: &Expr) -> Expr {
    if rounds.span.0 == rounds.span.1 {
        Expr::number(rounds.span.0 - 1)
    } else {
        rounds.clone().binary("-", Expr::number(1))
    }
}
