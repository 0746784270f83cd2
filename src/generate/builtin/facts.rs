//! Facts that a compiler could prove, each guarding a call. A build that misses the fact keeps the call.

use super::feature::Feature;
use super::places::{Shape, Var};
use super::value::{Expr, I8, I16, INT, U8, U16};
use super::writer::{Role, Writer};

impl Writer {
    /// `if (test) fail();`, which is defined whether or not the test ever holds.
    fn fail_if(&mut self, test: &Expr) {
        let name = self.alarm.clone().unwrap_or_else(|| {
            let (name, hint) = (
                self.name(&["fault", "bug", "oops"]),
                self.pick(&["", "", "", "__attribute__((cold)) "]),
            );
            self.declarations
                .push(format!("{hint}void {name}(void);\n"));
            name
        });
        self.block(format!("if ({test})"), |writer| {
            writer.line(format!("{name}();"))
        });
        self.alarm = Some(name);
    }

    pub fn check(&mut self) {
        let forms: [fn(&mut Self); 6] = [
            Self::check_range,
            Self::check_range,
            Self::check_implied,
            Self::check_kept,
            Self::check_result,
            Self::check_arguments,
        ];
        self.pick(&forms)(self);
    }

    /// A value against the edge of its range, or against one of the few values within it.
    fn check_range(&mut self) {
        let depth = self.pick(&[1, 2, 2]);
        let value = self.whole(depth);
        let ty = if self.chance(35) {
            self.integer()
        } else {
            value.ty
        };
        let value = value.cast(ty);
        let named = Expr::atom(
            self.local(&["x", "y", "z", "w"], ty.into(), &value),
            ty,
            value.span,
        );
        self.set_unread(&named.to_string(), false);
        let test = match self.between(0..=2) {
            0 if value.span.1 < ty.span().1 => named.binary(">", Expr::number(value.span.1)),
            1 if value.span.0 > ty.span().0 => named.binary("<", Expr::number(value.span.0)),
            _ => named.binary("==", self.constant_for(ty, ty.span())),
        };
        self.fail_if(&test);
    }

    /// One test within another on the same values.
    fn check_implied(&mut self) {
        let a = self.read(false);
        let b = self.operand(0, &a);
        let relation = |writer: &mut Self, moves: u32| {
            let left = match writer.chance(moves) {
                true => writer.step().of(a.clone()),
                false => a.clone(),
            };
            let right = if writer.chance(70) {
                b.clone()
            } else {
                writer.constant()
            };
            left.binary(writer.pick(&["<", ">", "<=", ">=", "==", "!="]), right)
        };
        let (outer, inner) = (relation(self, 30), relation(self, 70));
        match self.chance(50) {
            true => self.fail_if(&outer.binary("&&", inner)),
            false => self.block(format!("if ({outer})"), |writer| {
                writer.fail_if(&inner);
                let more = writer.chance(40);
                writer.statements(more.into());
            }),
        }
    }

    /// A place keeps its value across a statement.
    fn check_kept(&mut self) {
        let ty = self.integer();
        let known = self.constant_for(ty, ty.span());
        let place = match self.chance(50) {
            true => Expr::any(self.local(&["live", "mark"], ty.into(), &known), ty),
            false => {
                let place = self.new_output(ty);
                self.line(format!("{place} = {known};"));
                place
            }
        };
        if self.chance(50) {
            self.call_outside()
        } else {
            self.statements(1)
        }
        self.set_unread(&place.to_string(), false);
        self.fail_if(&place.binary("!=", known));
    }

    /// A static function tests its parameter, and each call passes a constant.
    fn check_arguments(&mut self) {
        if self.frame.role != Role::Entry {
            return self.check_range();
        }
        let (name, ty) = (self.name(&["verify", "require"]), self.integer());
        let shape = if self.wants(Feature::Structs, 70) || self.chance(25) {
            self.record_shape()
        } else {
            ty.into()
        };
        self.function_of(&name, Role::Procedure, None, |writer| {
            let given = writer.parameter(&["a"], shape.clone(), false);
            let value = writer.scalar_in(&given);
            let mut value = if value.ty.is_float() {
                value.binary(">", Expr::number(1))
            } else {
                value
            };
            for _ in 0..writer.between(1..=3) {
                value = match writer.between(0..=4) {
                    0 => value.cast(writer.integer()),
                    1 | 2 => {
                        let narrow = value.cast(writer.pick(&[U8, I8, U16, I16]));
                        writer.edge_step(narrow)
                    }
                    _ => writer.step().of(value),
                };
            }
            let test = value.binary(writer.pick(&["==", "==", ">", "<"]), writer.constant());
            writer.fail_if(&test);
        });
        for _ in 0..self.between(2..=3) {
            let kind = if matches!(shape, Shape::Record(_)) {
                format!("({})", self.declare(&shape, "").trim_end())
            } else {
                String::new()
            };
            let known = self.initialiser(&shape, true);
            self.line(format!("{name}({kind}{known});"));
        }
    }

    /// Whatever a statement has left behind.
    fn check_result(&mut self) {
        self.variable();
        self.statements(1);
        let test = self.condition(0);
        self.fail_if(&test);
    }

    /// A variable's address is kept for a while in a static pointer, which otherwise points to a static variable.
    pub fn escape(&mut self) {
        let ty = self.pick(&[INT, INT, super::value::U32, I16]);
        let (home, kept) = (
            self.name(&["spare", "backup"]),
            self.name(&["current", "active"]),
        );
        let (declared, mut pointer) = match self.between(0..=2) {
            0 => (format!("*{kept}[4] = {{0, &{home}}}"), format!("{kept}[1]")),
            _ => (format!("*{kept} = &{home}"), kept),
        };
        self.declarations
            .push(format!("static {ty} {home};\nstatic {ty} {declared};\n"));
        if self.chance(60) {
            let handle = self.name(&["link", "anchor"]);
            self.declarations
                .push(format!("static {ty} **{handle} = &{pointer};\n"));
            pointer = format!("*{handle}");
        }
        self.globals.push(Var::new(&home, ty.into(), true));

        let known = self.constant_for(ty, ty.span());
        let visitor = Expr::any(self.local(&["live", "mark"], ty.into(), &known), ty);
        // No step here leaves the block, so the pointer is always put back.
        let steps = |writer: &mut Self| {
            for _ in 0..writer.between(0..=2) {
                match writer.between(0..=3) {
                    0 => writer.call_outside(),
                    1 => writer.fail_if(&visitor.clone().binary("!=", known.clone())),
                    2 => writer
                        .fail_if(&Expr::any(format!("*{pointer}"), ty).binary(">", known.clone())),
                    _ => {
                        let value = writer.value(ty, 0);
                        writer.accumulate(&Expr::any(format!("*{pointer}"), ty), value);
                    }
                }
            }
        };
        steps(self);
        self.line(format!("{pointer} = &{visitor};"));
        steps(self);
        self.line(format!("{pointer} = &{home};"));
        steps(self);
        self.set_unread(&visitor.to_string(), self.has(Feature::Calls));
    }

    /// Tells the compiler what the intended inputs promise.
    pub fn assume(&mut self) {
        let n = self.count();
        let test = n
            .clone()
            .cast(n.ty.unsigned())
            .binary(">", Expr::number(n.span.1));
        self.block(format!("if ({test})"), |writer| {
            writer.line("__builtin_unreachable();")
        });
        self.prepare_variable();
        self.repeat(&n, |writer, _| writer.body());
    }

    /// In a closed program every input is a static variable whose first value the compiler can see.
    pub fn closed_input(&mut self, shape: Shape) -> Var {
        let var = Var::new(
            self.name(&["seed", "gain_in", "mode", "quota", "phase"]),
            shape,
            true,
        );
        let start = if self.chance(75) {
            format!(" = {}", self.initialiser(&var.shape, true))
        } else {
            String::new()
        };
        self.declarations.push(format!(
            "static {}{start};\n",
            self.declare(&var.shape, &var.name)
        ));
        self.globals.push(var.clone());
        var
    }
}
