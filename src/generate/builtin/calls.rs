//! Calls: to helpers of the program's own, and to functions outside it.

use super::feature::Feature;
use super::places::{Shape, Var};
use super::value::{Expr, INT, Span, U32};
use super::writer::{Callee, Role, Writer};

const OUTSIDE: &[&str] = &[
    "emit", "notify", "send_out", "record", "consume", "publish", "trace",
];
const WORDS: &[&str] = &[
    "ok",
    "on",
    "yes",
    "error",
    "ready",
    "timeout",
    "not found",
    "bad request",
    "out of range value",
];

impl Writer {
    /// A helper in this role, written now if there is none yet. Helpers don't call helpers, which bounds the running time.
    fn helper(&mut self, role: Role) -> Option<Callee> {
        if self.frame.role != Role::Entry {
            return None;
        }
        let known: Vec<Callee> = self
            .helpers
            .iter()
            .filter(|helper| helper.role == role)
            .cloned()
            .collect();
        self.pick_any(&known).or_else(|| {
            let (pool, statements): (&[&str], u32) = match role {
                Role::Pure => (
                    &["mix", "scale", "weigh", "pick", "fold"],
                    self.pick(&[0, 0, 1, 1]),
                ),
                _ => (
                    &["store", "reset", "advance", "flush_out"],
                    self.pick(&[1, 1, 2]),
                ),
            };
            let name = self.name(pool);
            let helper = self.function(&name, role, statements);
            self.helpers.push(helper.clone());
            Some(helper)
        })
    }

    fn call(&mut self, callee: &Callee) -> String {
        let arguments: Vec<String> = callee
            .parameters
            .iter()
            .map(|parameter| self.argument(parameter))
            .collect();
        format!("{}({})", callee.name, arguments.join(", "))
    }

    fn argument(&mut self, parameter: &Var) -> String {
        match &parameter.shape {
            Shape::Scalar(..) if parameter.name == "n" => self.rounds().to_string(),
            Shape::Scalar(ty, span) if self.chance(40) || self.wants(Feature::Closed, 70) => {
                self.constant_for(*ty, *span).to_string()
            }
            Shape::Scalar(ty, _) => self.value(*ty, 0).to_string(),
            Shape::Record(_) => self.record_value(&parameter.shape),
            Shape::Buffer(element) => {
                self.buffer((**element).clone(), parameter.writable, "")
                    .name
            }
            // The caller takes the same kind of parameter, and passes it on.
            shape => {
                let same = |own: &&Var| own.shape == *shape && own.writable >= parameter.writable;
                if let Some(own) = self.frame.parameters.iter().find(same) {
                    return own.name.clone();
                }
                let name = self.local_name(&[&parameter.name]);
                let shape = match shape {
                    Shape::Opaque(declared) => Shape::Opaque(
                        declared.replace(&format!("*{}", parameter.name), &format!("*{name}")),
                    ),
                    other => other.clone(),
                };
                self.frame
                    .parameters
                    .push(Var::new(&name, shape, parameter.writable));
                name
            }
        }
    }

    pub fn helper_value(&mut self, depth: u32) -> Expr {
        let Some(Callee {
            result: Some(shape),
            ..
        }) = self.helper(Role::Pure)
        else {
            return self.whole(depth);
        };
        let one = |writer: &mut Self| {
            let call = writer
                .helper(Role::Pure)
                .map(|helper| writer.call(&helper))
                .unwrap_or_default();
            let value = writer.scalar_in(&Var::new(call, shape.clone(), false));
            if value.ty.is_float() {
                value.binary(">", Expr::number(1))
            } else {
                value
            }
        };
        let first = one(self);
        if self.chance(50) {
            first.binary(self.pick(&["+", "^", "-"]), one(self))
        } else {
            first
        }
    }

    pub fn call_procedure(&mut self) {
        let Some(helper) = self.helper(Role::Procedure) else {
            return self.assignment();
        };
        for _ in 0..self.pick(&[1, 2, 2, 3]) {
            let call = self.call(&helper);
            self.line(format!("{call};"));
        }
    }

    pub fn recursive_value(&mut self, _: u32) -> Expr {
        let (name, base) = (
            self.name(&["series", "descend", "unwind_sum"]),
            self.between(0..=3),
        );
        let (operator, step) = (
            self.pick(&["+", "*", "^"]),
            self.pick(&["n - 1", "n - 1", "n / 2"]),
        );
        let carries = self.chance(40);
        self.functions.push(match carries {
            true => format!("static unsigned {name}(unsigned n, unsigned acc) {{\n  return n == 0 ? acc : {name}({step}, acc {operator} n);\n}}\n"),
            false => format!("static unsigned {name}(unsigned n) {{\n  return n == 0 ? {base} : n {operator} {name}({step});\n}}\n"),
        });
        let rounds = self.rounds();
        Expr::any(
            format!("{name}({rounds}{})", if carries { ", 1" } else { "" }),
            U32,
        )
    }

    fn declare_outside(&mut self, shapes: Vec<Shape>, result: Option<Shape>) -> Callee {
        let same = |known: &&Callee| {
            known.result == result
                && known
                    .parameters
                    .iter()
                    .map(|parameter| &parameter.shape)
                    .eq(&shapes)
        };
        if let Some(known) = self.outside.iter().find(same) {
            return known.clone();
        }
        let parameters = shapes
            .into_iter()
            .map(|shape| Var::new("", shape, true))
            .collect();
        let callee = Callee {
            name: self.name(OUTSIDE),
            role: Role::Procedure,
            parameters,
            result,
        };
        self.declarations
            .push(format!("{};\n", self.prototype(&callee)));
        self.outside.push(callee.clone());
        callee
    }

    pub fn call_outside(&mut self) {
        let by_value = |callee: &&Callee| {
            callee
                .parameters
                .iter()
                .all(|parameter| matches!(parameter.shape, Shape::Scalar(..) | Shape::Record(_)))
        };
        let known: Vec<Callee> = self.outside.iter().filter(by_value).cloned().collect();
        let callee = self
            .pick_any(&known)
            .filter(|_| self.chance(75))
            .unwrap_or_else(|| {
                let shape = |writer: &mut Self| {
                    if writer.wants(Feature::ByValue, 55) {
                        writer.record_shape()
                    } else {
                        writer.scalar().into()
                    }
                };
                let shapes = (0..self.pick(&[0, 1, 1, 1, 2, 2, 3, 7]))
                    .map(|_| shape(self))
                    .collect();
                let result = self.chance(35).then(|| shape(self));
                self.declare_outside(shapes, result)
            });
        for _ in 0..self.pick(&[1, 1, 1, 2, 3]) {
            let call = self.call(&callee);
            match callee.result.clone() {
                Some(result) => drop(self.local(&["res", "ret", "reply"], result, call)),
                None => self.line(format!("{call};")),
            }
        }
    }

    /// Passes a variable to an outside function, so that the work on it can't be dropped.
    pub fn hand_over(&mut self, var: &Var) {
        let (shape, argument) = match &var.shape {
            Shape::Array(element, _) => (Shape::Pointer(element.clone()), var.name.clone()),
            Shape::Record(_) if !self.wants(Feature::ByValue, 80) && self.chance(70) => (
                Shape::Pointer(Box::new(var.shape.clone())),
                format!("&{}", var.name),
            ),
            shape => (shape.clone(), var.name.clone()),
        };
        let callee = self.declare_outside(vec![shape], None);
        self.line(format!("{}({argument});", callee.name));
    }

    pub fn strings(&mut self) {
        let (word, other) = (self.pick(WORDS), self.pick(WORDS));
        let argument = match self.between(0..=4) {
            0 => format!("{} ? \"{word}\" : \"{other}\"", self.condition(0)),
            1 => {
                let (name, room) = (
                    self.local_name(&["text", "label"]),
                    word.len() + self.pick(&[1, 1, 4, 20]),
                );
                self.line(format!("char {name}[{room}] = \"{word}\";"));
                self.frame
                    .locals
                    .push(Var::new(&name, Shape::Opaque(String::new()), false));
                name
            }
            2 => {
                let source = self.buffer(super::value::U8.into(), false, "").name;
                let same = format!(
                    "__builtin_memcmp({source}, \"{word}\", {}) == 0",
                    word.len()
                );
                return drop(self.local(&["same", "match"], INT.into(), same));
            }
            3 => {
                let length = self.local(&["size", "width"], INT.into(), 0);
                return self.block(format!("while (\"{word}\"[{length}])"), |writer| {
                    writer.line(format!("{length}++;"))
                });
            }
            _ => format!("\"{word}\""),
        };
        self.hand_over_text(&argument);
    }

    pub fn hand_over_text(&mut self, text: &str) {
        let callee = self.declare_outside(vec![Shape::Opaque("const char *".to_owned())], None);
        self.line(format!("{}({text});", callee.name));
    }

    pub fn callback(&mut self) {
        let (ty, name) = (self.integer(), self.local_name(&["hook", "visit"]));
        self.frame.parameters.push(Var::new(
            &name,
            Shape::Opaque(format!("void (*{name})({ty})")),
            false,
        ));
        for _ in 0..self.between(1..=2) {
            let call = format!("{name}({});", self.whole(1));
            match self.between(0..=2) {
                0 => self.block(format!("if ({name})"), |writer| writer.line(call)),
                _ => self.line(call),
            }
        }
    }

    pub fn checked_arithmetic(&mut self) {
        let (ty, operation) = (self.integer(), self.pick(&["add", "add", "sub", "mul"]));
        let a = self.read(false);
        let b = self.operand(0, &a);
        let name = self.local(&["wide", "safe"], ty.into(), 0);
        let fallback = if self.chance(50) {
            self.return_statement()
        } else {
            format!("{name} = {};", Expr::number(ty.span().1))
        };
        let overflows = Expr::atom(
            format!("__builtin_{operation}_overflow({a}, {b}, &{name})"),
            INT,
            Span(0, 1),
        );
        self.block(format!("if ({overflows})"), |writer| writer.line(fallback));
        self.set_unread(&name, true);
    }
}
