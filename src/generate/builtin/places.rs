//! Variables, and the scalars within them that can be read and written.

use super::feature::Feature;
use super::value::{Expr, I64, INT, Scalar, Span};
use super::writer::{Role, Writer};
use super::{ELEMENTS, MOST};

#[derive(Debug, Clone, PartialEq)]
pub enum Shape {
    /// With the range that its value is always in.
    Scalar(Scalar, Span),
    Array(Box<Shape>, u32),
    /// A parameter that points to [`ELEMENTS`] elements.
    Buffer(Box<Shape>),
    /// A pointer to one.
    Pointer(Box<Shape>),
    Record(usize),
    /// Only the statement that made it knows how to use it. It holds its declaration.
    Opaque(String),
}

impl From<Scalar> for Shape {
    fn from(ty: Scalar) -> Self {
        Self::Scalar(ty, ty.span())
    }
}

#[derive(Debug, Clone)]
pub struct Record {
    /// With its keyword: `struct point`.
    pub name: String,
    pub fields: Vec<(String, Shape)>,
}

#[derive(Debug, Clone)]
pub struct Var {
    pub name: String,
    pub shape: Shape,
    pub writable: bool,
    /// Written since it was last read. What is still so at the end of its scope is put to use there.
    pub unread: bool,
}

impl Var {
    pub fn new(name: impl Into<String>, shape: Shape, writable: bool) -> Self {
        Self {
            name: name.into(),
            shape,
            writable,
            unread: false,
        }
    }
}

impl Writer {
    pub fn declare(&self, shape: &Shape, name: &str) -> String {
        match shape {
            Shape::Scalar(ty, _) => format!("{ty} {name}"),
            Shape::Array(element, length) => self.declare(element, &format!("{name}[{length}]")),
            Shape::Buffer(element) | Shape::Pointer(element) => {
                self.declare(element, &format!("*{name}"))
            }
            Shape::Record(record) => format!("{} {name}", self.records[*record].name),
            Shape::Opaque(declaration) => declaration.clone(),
        }
    }

    pub fn declare_parameter(&self, parameter: &Var, role: Role) -> String {
        let points = matches!(parameter.shape, Shape::Buffer(_) | Shape::Pointer(_));
        let restrict = if points
            && role == Role::Entry
            && self.has(Feature::Restrict)
            && !parameter.name.is_empty()
        {
            "restrict "
        } else {
            ""
        };
        let declared = self.declare(&parameter.shape, &format!("{restrict}{}", parameter.name));
        format!(
            "{}{}",
            if points && !parameter.writable {
                "const "
            } else {
                ""
            },
            declared.trim_end()
        )
    }

    /// Declares a local variable.
    pub fn local(&mut self, pool: &[&str], shape: Shape, value: impl std::fmt::Display) -> String {
        let name = self.local_name(pool);
        self.line(format!("{} = {value};", self.declare(&shape, &name)));
        self.frame.locals.push(Var {
            unread: true,
            ..Var::new(&name, shape, true)
        });
        name
    }

    pub fn parameter(&mut self, pool: &[&str], shape: Shape, writable: bool) -> Var {
        let parameter = Var::new(self.local_name(pool), shape, writable);
        self.frame.parameters.push(parameter.clone());
        parameter
    }

    pub fn scalar_parameter(&mut self, ty: Scalar) -> Var {
        let modest = self.frame.role == Role::Entry && [INT, I64].contains(&ty);
        self.parameter(
            &["a", "b", "c", "d", "e"],
            Shape::Scalar(ty, if modest { Span(-1000, 1000) } else { ty.span() }),
            false,
        )
    }

    /// The parameter `n`.
    pub fn count(&mut self) -> Expr {
        let span = Span(0, MOST.into());
        let known = self
            .frame
            .parameters
            .iter()
            .find(|parameter| parameter.name == "n")
            .cloned();
        let ty = self.pick(&[INT, INT, super::value::U32, super::value::U64]);
        let parameter =
            known.unwrap_or_else(|| self.parameter(&["n"], Shape::Scalar(ty, span), false));
        self.scalar_in(&parameter)
    }

    /// A parameter that points to many of `element`, other than `except`.
    pub fn buffer(&mut self, element: Shape, writable: bool, except: &str) -> Var {
        let shape = Shape::Buffer(Box::new(element));
        let fits = |parameter: &&Var| {
            parameter.shape == shape && parameter.writable >= writable && parameter.name != except
        };
        let known: Vec<Var> = self.frame.parameters.iter().filter(fits).cloned().collect();
        let pool: &[&str] = if writable {
            &["dst", "out", "buf"]
        } else {
            &["src", "in", "data"]
        };
        self.pick_any(&known)
            .unwrap_or_else(|| self.parameter(pool, shape, writable))
    }

    pub fn global(&mut self, shape: Shape) -> Var {
        let var = Var::new(
            self.name(&[
                "state", "total", "level", "config", "cursor", "history", "status", "pending",
                "cache", "slots",
            ]),
            shape,
            true,
        );
        let is_static = self.wants(Feature::Statics, 70);
        let storage = if is_static {
            "static "
        } else {
            self.pick(&["extern ", ""])
        };
        let start = if is_static && self.chance(50) {
            format!(" = {}", self.initialiser(&var.shape, true))
        } else {
            String::new()
        };
        self.declarations.push(format!(
            "{storage}{}{start};\n",
            self.declare(&var.shape, &var.name)
        ));
        self.globals.push(var.clone());
        var
    }

    pub fn may_write_outside(&self) -> bool {
        self.frame.role != Role::Pure
    }

    /// The variables that may be read here, or written.
    pub fn visible(&self, to_write: bool) -> Vec<Var> {
        let globals = self
            .globals
            .iter()
            .filter(|_| !to_write || self.may_write_outside());
        let all = self
            .frame
            .locals
            .iter()
            .chain(&self.frame.parameters)
            .chain(globals);
        all.filter(|var| (var.writable || !to_write) && !matches!(var.shape, Shape::Opaque(_)))
            .cloned()
            .collect()
    }

    pub fn set_unread(&mut self, name: &str, unread: bool) {
        self.frame
            .locals
            .iter_mut()
            .filter(|var| var.name == name)
            .for_each(|var| var.unread = unread);
    }

    /// A scalar to read: a float if `float`, and otherwise an integer.
    pub fn read(&mut self, float: bool) -> Expr {
        let vars = self.visible(false);
        let unread: Vec<Var> = vars.iter().filter(|var| var.unread).cloned().collect();
        let reuse = [0, 55, 75, 88, 95].get(vars.len()).copied().unwrap_or(99);
        for _ in 0..4 {
            let from = if self.chance(50) && !unread.is_empty() {
                &unread
            } else {
                &vars
            };
            let Some(var) = self.pick_any(from).filter(|_| self.chance(reuse)) else {
                break;
            };
            let value = self.scalar_in(&var);
            if value.ty.is_float() == float {
                self.set_unread(&var.name, false);
                return value;
            }
        }
        let ty = if float {
            self.pick(&[Scalar::Float, Scalar::Float, Scalar::Double])
        } else {
            self.integer()
        };
        let var = self.new_input(ty);
        Some(self.scalar_in(&var))
            .filter(|value| value.ty.is_float() == float)
            .unwrap_or_else(|| {
                let var = self.scalar_parameter(ty);
                self.scalar_in(&var)
            })
    }

    fn new_input(&mut self, ty: Scalar) -> Var {
        if self.frame.role == Role::Entry && self.wants(Feature::Closed, 90) {
            let shape = if self.wants(Feature::Structs, 40) {
                self.record_shape()
            } else {
                ty.into()
            };
            self.closed_input(shape)
        } else if self.wants(Feature::Structs, 50) {
            let record = self.record_shape();
            let shape = if self.wants(Feature::ByValue, 70) {
                record
            } else {
                Shape::Pointer(Box::new(record))
            };
            self.parameter(&["s", "t", "u"], shape, false)
        } else if self.wants(Feature::Globals, 50) || self.wants(Feature::Statics, 40) {
            self.global(ty.into())
        } else if self.wants(Feature::Pointers, 50)
            || (!self.frame.loops.is_empty() && self.chance(50))
        {
            self.buffer(ty.into(), false, "")
        } else {
            self.scalar_parameter(ty)
        }
    }

    /// A scalar to write.
    pub fn target(&mut self) -> Expr {
        let vars = self.visible(true);
        let stays = !self.may_write_outside() || self.chance(80);
        match self.pick_any(&vars).filter(|_| stays) {
            Some(var) => {
                self.set_unread(&var.name, true);
                self.scalar_in(&var)
            }
            None => {
                let ty = self.scalar();
                self.new_output(ty)
            }
        }
    }

    /// Somewhere to write that outlives this block, if there can be such a place.
    pub fn new_output(&mut self, ty: Scalar) -> Expr {
        let var = if !self.may_write_outside() {
            let name = self.local(&["tmp", "aux"], ty.into(), 0);
            Var::new(name, ty.into(), true)
        } else if self.wants(Feature::Structs, 60) {
            let shape = Shape::Pointer(Box::new(self.record_shape()));
            self.parameter(&["p", "q", "r"], shape, true)
        } else if self.wants(Feature::Globals, 70) || self.wants(Feature::Statics, 50) {
            let length = self.pick(&[4, 8, 16, 64]);
            let shape = if self.chance(35) {
                Shape::Array(Box::new(ty.into()), length)
            } else {
                ty.into()
            };
            self.global(shape)
        } else {
            self.buffer(ty.into(), true, "")
        };
        self.scalar_in(&var)
    }

    pub fn scalar_in(&mut self, var: &Var) -> Expr {
        self.descend(var.name.clone(), &var.shape)
    }

    fn descend(&mut self, path: String, shape: &Shape) -> Expr {
        let (path, shape) = match shape {
            Shape::Scalar(ty, span) => return Expr::atom(path, *ty, *span),
            Shape::Opaque(_) => return Expr::number(0),
            Shape::Array(element, length) => (
                format!("{path}[{}]", self.index(*length)),
                (**element).clone(),
            ),
            Shape::Buffer(element) => (
                format!("{path}[{}]", self.index(ELEMENTS)),
                (**element).clone(),
            ),
            Shape::Pointer(pointee) => (format!("*{path}"), (**pointee).clone()),
            Shape::Record(record) => {
                let (name, shape) = self.pick(&self.records[*record].fields.clone());
                (field(&path, &name), shape)
            }
        };
        self.descend(path, &shape)
    }

    /// An index below `length`: a loop's counter where one fits.
    pub fn index(&mut self, length: u32) -> Expr {
        let room = Span(0, i128::from(length) - 1);
        let plain = self
            .visible(false)
            .into_iter()
            .filter_map(|var| match var.shape {
                Shape::Scalar(ty, span) if !ty.is_float() => Some(Expr::atom(var.name, ty, span)),
                _ => None,
            });
        let (counters, others): (Vec<Expr>, Vec<Expr>) =
            plain.partition(|value| value.span.within(room) && value.span.1 <= 200);
        if let Some(counter) = self.pick_any(&counters).filter(|_| self.chance(88)) {
            let (operator, by) = self.pick(&[("+", 1), ("*", 2), ("+", 4), ("/", 2), ("*", 3)]);
            let moved = counter.clone().binary(operator, Expr::number(by));
            return if self.chance(20) && moved.span.within(room) {
                moved
            } else {
                counter
            };
        }
        match self
            .pick_any(&others)
            .filter(|_| self.chance(30) && length > 1)
        {
            Some(value) => value.below(length.min(64)),
            None => Expr::number(self.between(0..=length.min(4) - 1).into()),
        }
    }
}

/// `s.x`, or `p->x` for `*p`.
pub fn field(path: &str, name: &str) -> String {
    path.strip_prefix('*').map_or_else(
        || format!("{path}.{name}"),
        |pointer| format!("{pointer}->{name}"),
    )
}
