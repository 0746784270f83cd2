//! What people write again and again over arrays, and compilers try to recognise.

use super::feature::Feature;
use super::places::{Shape, Var};
use super::value::{Expr, INT, Scalar, Span, U8, U16, U32, U64};
use super::writer::Writer;

fn element(buffer: &str, ty: Scalar, index: impl std::fmt::Display) -> Expr {
    Expr::any(format!("{buffer}[{index}]"), ty)
}

impl Writer {
    fn output(&mut self, ty: Scalar) -> String {
        match self.wants(Feature::Globals, 50) {
            true => {
                self.global(Shape::Array(Box::new(ty.into()), super::ELEMENTS))
                    .name
            }
            false => self.buffer(ty.into(), true, "").name,
        }
    }

    /// Like [`Writer::input`] for a loop of `rounds`, but it may be an array whose values the compiler can see.
    fn known_input(&mut self, ty: Scalar, rounds: &Expr, except: &str) -> String {
        let is_known = [Feature::Constants, Feature::LocalArray, Feature::Tables]
            .into_iter()
            .any(|feature| self.wants(feature, 75));
        if !is_known || rounds.span.1 > 16 {
            return self.input(ty, except);
        }
        let (shape, constant) = (
            Shape::Array(Box::new(ty.into()), rounds.span.1 as u32),
            self.chance(60),
        );
        let values = self.initialiser(&shape, constant);
        let name = self.local(&["taps", "keys"], shape, values);
        self.set_unread(&name, false);
        name
    }

    fn input(&mut self, ty: Scalar, except: &str) -> String {
        self.buffer(ty.into(), false, except).name
    }

    /// Most often `ty` itself. It is a float only if `ty` is.
    fn source_type(&mut self, ty: Scalar) -> Scalar {
        if self.chance(70) { ty } else { self.integer() }
    }

    pub fn fill(&mut self) {
        let (ty, rounds) = (self.scalar(), self.rounds());
        let to = self.output(ty);
        let value = match self.between(0..=5) {
            0 => {
                return self.line(format!(
                    "__builtin_memset({to}, 0, {rounds} * sizeof *{to});"
                ));
            }
            1 => Some(Expr::number(0)),
            2 => Some(self.constant_for(ty, ty.span())),
            3 => Some(self.value(ty, 0)),
            _ => None,
        };
        self.repeat(&rounds, |writer, i| {
            let ramp = |writer: &mut Self| {
                if writer.chance(50) {
                    i.clone()
                } else {
                    i.clone()
                        .binary(writer.pick(&["*", "+", "^"]), writer.constant())
                }
            };
            let value = value.unwrap_or_else(|| ramp(writer));
            writer.line(format!("{to}[{i}] = {value};"));
        });
    }

    pub fn copy(&mut self) {
        let (ty, rounds) = (self.scalar(), self.rounds());
        let (to, from_type) = (self.output(ty), self.source_type(ty));
        let way = self.between(0..=5);
        let from = match way {
            0 => to.clone(),
            3 => self.input(from_type, &to),
            _ => self.known_input(from_type, &rounds, &to),
        };
        if way == 1 && from_type == ty {
            // A helper's two pointers may be the same.
            let function = if self.frame.role == super::writer::Role::Entry {
                "memcpy"
            } else {
                "memmove"
            };
            return self.line(format!(
                "__builtin_{function}({to}, {from}, {rounds} * sizeof *{to});"
            ));
        }
        self.repeat(&rounds, |writer, i| match way {
            0 => writer.line(format!("{to}[{i}] = {from}[{i} + 1];")),
            2 => writer.line(format!("{to}[{i}] = {from}[{} - {i}];", rounds.span.1 - 1)),
            3 => writer.line(format!("{to}[{i}] = {from}[2 * {i}];")),
            _ => writer.line(format!("{to}[{i}] = {from}[{i}];")),
        });
    }

    pub fn reduce(&mut self) {
        let (ty, rounds, way) = (self.scalar(), self.rounds(), self.between(0..=5));
        let from = self.known_input(ty, &rounds, "");
        // 64 narrow values, or products of bytes, can't overflow an `int`.
        let sum_type = if ty.is_float() || way == 0 {
            ty
        } else if ty.bits() <= 8 || (ty.bits() == 16 && way != 1) {
            INT
        } else {
            ty.promoted().unsigned()
        };
        let sum = self.local(
            &["acc", "sum", "best"],
            sum_type.into(),
            if way == 0 {
                format!("{from}[0]")
            } else {
                "0".to_owned()
            },
        );
        let other = if way == 1 {
            self.input(ty, &from)
        } else {
            String::new()
        };
        self.repeat(&rounds, |writer, i| {
            let item = element(&from, ty, i);
            match way {
                0 => {
                    let test = format!("if ({item} {} {sum})", writer.pick(&["<", ">"]));
                    writer.block(test, |writer| writer.line(format!("{sum} = {item};")));
                }
                1 => writer.line(format!(
                    "{sum} += {};",
                    item.binary("*", element(&other, ty, i))
                )),
                2 => {
                    let test = item.binary(
                        writer.pick(&["==", ">", "!="]),
                        writer.constant_for(ty, ty.span()),
                    );
                    writer.block(format!("if ({test})"), |writer| {
                        writer.line(format!("{sum}++;"))
                    });
                }
                3 if !ty.is_float() => {
                    let operator = writer.pick(&["^", "|"]);
                    writer.line(format!("{sum} {operator}= {item};"));
                }
                _ => writer.line(format!("{sum} += {item};")),
            }
        });
    }

    pub fn search(&mut self) {
        let (ty, rounds) = (self.integer(), self.rounds());
        let from = self.known_input(ty, &rounds, "");
        let other = self.chance(35).then(|| self.input(ty, &from));
        let key = self.operand(0, &Expr::number(0));
        let found = self.local(&["found", "at"], INT.into(), -1);
        let (operator, stops) = (self.pick(&["==", "==", "!=", ">"]), self.chance(80));
        self.repeat(&rounds, |writer, i| {
            let test = element(&from, ty, i)
                .binary(operator, other.map_or(key, |other| element(&other, ty, i)));
            writer.block(format!("if ({test})"), |writer| {
                writer.line(format!("{found} = {i};"));
                if stops {
                    writer.line("break;");
                }
            });
        });
    }

    pub fn checksum(&mut self) {
        let (ty, rounds) = (self.pick(&[U32, U32, U16, U8, U64]), self.rounds());
        let start = self.operand(0, &Expr::number(0));
        let hash = Expr::any(self.local(&["hash", "crc"], ty.into(), start), ty);
        let from = self.chance(65).then(|| self.known_input(U8, &rounds, ""));
        self.repeat(&rounds, |writer, i| {
            let item = from.map_or_else(|| i.clone(), |from| element(&from, U8, i));
            let shifted = |operator, by| hash.clone().binary(operator, Expr::number(by));
            let next = match writer.between(0..=3) {
                0 => shifted("*", writer.pick(&[31, 33, 10, 65599])).binary("+", item),
                1 => hash
                    .clone()
                    .binary("^", item)
                    .binary("*", Expr::number(0x0100_0193)),
                2 => shifted("&", 1).choose(
                    shifted(">>", 1).binary("^", Expr::number(0x8c)),
                    shifted(">>", 1),
                ),
                _ => shifted("<<", writer.pick(&[1, 4, 8])).binary("|", item),
            };
            writer.line(format!("{hash} = {next};"));
        });
    }

    /// The same operation on each element: the text for one, given its index.
    fn lane(&mut self) -> impl Fn(&Expr) -> String + use<> {
        let ty = self.scalar();
        let (to, from_type) = (self.output(ty), self.source_type(ty));
        let (from, from_type) = if self.chance(30) {
            (to.clone(), ty)
        } else {
            (self.input(from_type, &to), from_type)
        };
        let (other, fixed) = (
            self.chance(40).then(|| self.input(from_type, &from)),
            self.constant_for(from_type, from_type.span()),
        );
        let fixed = if self.chance(35) {
            self.value(from_type, 0)
        } else {
            fixed
        };
        let operators: &[&str] = if from_type.is_float() {
            &["+", "*", "-", "<", "="]
        } else {
            &["+", "+", "-", "*", "^", "&", "|", "<", ">", "="]
        };
        let operator = self.pick(operators);
        move |index| {
            let (a, b) = (
                element(&from, from_type, index),
                other
                    .as_ref()
                    .map_or_else(|| fixed.clone(), |other| element(other, from_type, index)),
            );
            let value = match operator {
                "=" => b,
                "<" | ">" => a.clone().binary(operator, b.clone()).choose(a, b),
                _ => a.binary(operator, b),
            };
            format!("{to}[{index}] = {value};")
        }
    }

    pub fn elementwise(&mut self) {
        let (lane, rounds) = (self.lane(), self.rounds());
        self.repeat(&rounds, |writer, i| writer.line(lane(i)));
    }

    pub fn unrolled(&mut self) {
        let lane = self.lane();
        (0..self.pick(&[2, 3, 4, 4, 6, 8])).for_each(|index| self.line(lane(&Expr::number(index))));
    }

    /// A number to bytes or from them, in either order.
    pub fn serialise(&mut self) {
        let (ty, big, looped) = (
            self.pick(&[U16, U32, U32, U64]),
            self.chance(50),
            self.chance(35),
        );
        let bytes = i128::from(ty.bits() / 8);
        let shift = |index: &Expr| match index.span {
            Span(at, end) if at == end => Expr::number(8 * if big { bytes - 1 - at } else { at }),
            _ if big => Expr::number(8 * (bytes - 1))
                .binary("-", index.clone().binary("*", Expr::number(8))),
            _ => index.clone().binary("*", Expr::number(8)),
        };
        let line: Box<dyn Fn(&Expr) -> String> = if self.chance(50) {
            let (to, value) = (self.output(U8), self.whole(0));
            let value = self.local(&["raw", "packed"], ty.into(), value);
            self.set_unread(&value, false);
            Box::new(move |index| {
                format!(
                    "{to}[{index}] = {};",
                    Expr::any(&value, ty).binary(">>", shift(index))
                )
            })
        } else {
            let (from, value) = (
                self.input(U8, ""),
                self.local(&["raw", "packed"], ty.into(), 0),
            );
            Box::new(move |index| {
                format!(
                    "{value} |= {};",
                    element(&from, U8, index)
                        .cast(ty)
                        .binary("<<", shift(index))
                )
            })
        };
        match looped {
            true => self.repeat(&Expr::number(bytes), |writer, i| writer.line(line(i))),
            false => (0..bytes).for_each(|index| self.line(line(&Expr::number(index)))),
        }
    }

    pub fn swap(&mut self) {
        let (ty, rounds, way) = (self.scalar(), self.rounds(), self.between(0..=2));
        let to = self.output(ty);
        let other = if way == 0 {
            self.buffer(ty.into(), true, &to).name
        } else {
            to.clone()
        };
        self.repeat(&rounds, |writer, i| {
            let partner = [
                i.to_string(),
                format!("{i} + 1"),
                format!("{} - {i}", 2 * rounds.span.1 - 1),
            ];
            let (a, b) = (
                element(&to, ty, i),
                element(&other, ty, &partner[way as usize]),
            );
            let exchange = |writer: &mut Self| {
                let kept = writer.local(&["old", "held"], ty.into(), &a);
                writer.set_unread(&kept, false);
                writer.line(format!("{a} = {b};"));
                writer.line(format!("{b} = {kept};"));
            };
            if way == 1 {
                writer.block(format!("if ({a} > {b})"), exchange)
            } else {
                exchange(writer)
            }
        });
    }

    pub fn matrix(&mut self) {
        let (ty, side, way) = (
            self.scalar(),
            Expr::number(self.pick(&[2, 2, 3, 4, 8])),
            self.between(0..=3),
        );
        let to = self.output(ty);
        let from = if way == 0 {
            String::new()
        } else {
            self.input(ty, &to)
        };
        self.repeat(&side, |writer, i| {
            writer.repeat(&side, |writer, j| {
                let cell = |buffer: &str, row: &Expr, column: &Expr| {
                    element(buffer, ty, format!("{row} * {side} + {column}"))
                };
                let (target, value) = match way {
                    0 => (cell(&to, i, j), i.clone().binary("==", j.clone())),
                    1 => (cell(&to, i, j), cell(&from, j, i)),
                    2 => (
                        cell(&to, i, j),
                        element(&from, ty, i).binary("*", element(&from, ty, j)),
                    ),
                    _ => (
                        element(&to, ty, i),
                        element(&to, ty, i).binary("+", cell(&from, i, j)),
                    ),
                };
                writer.line(format!("{target} = {value};"));
            });
        });
    }

    /// A loop that moves pointers, and has no index.
    pub fn walk(&mut self) {
        let (ty, rounds) = (self.scalar(), self.rounds());
        let (to, at) = (self.output(ty), self.local_name(&["it", "jt"]));
        let test = self.pick(&["<", "!="]);
        let known = self.frame.locals.len();
        self.frame
            .locals
            .push(Var::new(&at, Shape::Pointer(Box::new(ty.into())), true));
        self.frame.loops.push(true);
        self.block(
            format!("for ({ty} *{at} = {to}; {at} {test} {to} + {rounds}; {at}++)"),
            |writer| {
                let (item, depth) = (Expr::any(format!("*{at}"), ty), writer.depth());
                let value = writer.value(ty, depth);
                if writer.chance(50) {
                    writer.accumulate(&item, value)
                } else {
                    writer.line(format!("{item} = {value};"))
                }
            },
        );
        self.frame.loops.pop();
        self.frame.locals.truncate(known);
    }
}
