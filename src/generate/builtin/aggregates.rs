//! Arrays, structs, unions, vectors and pointers. Every object is wholly initialised where it is declared.

use super::feature::Feature;
use super::places::{Record, Shape, Var, field};
use super::value::{Expr, I16, INT, Scalar, Span, U8, U16, U32, U64};
use super::writer::Writer;

const FIELDS: [&str; 8] = ["id", "len", "lo", "hi", "tag", "flags", "pos", "gain"];

impl Writer {
    pub fn record_shape(&mut self) -> Shape {
        if self.records.is_empty() || (self.records.len() < 2 && self.chance(12)) {
            if self.wants(Feature::Nested, 50) {
                self.new_record();
            }
            self.new_record();
        }
        Shape::Record(self.records.len() - 1)
    }

    fn new_record(&mut self) {
        let (uniform, packed) = (
            self.chance(45).then(|| self.scalar()),
            self.wants(Feature::Packed, 80),
        );
        let uniform = if self.wants(Feature::Tuples, 70) {
            Some(self.pick(&[Scalar::Float, Scalar::Float, Scalar::Double, U32, U16, U8]))
        } else {
            uniform
        };
        let mut record = Record {
            name: format!(
                "struct {}",
                self.name(&["item", "entry", "packet", "sample", "range", "header"])
            ),
            fields: Vec::new(),
        };
        let mut text = String::new();
        for name in &FIELDS[..self.pick(&[1, 2, 2, 3, 3, 4, 4, 5, 6, 8])] {
            let ty = uniform.unwrap_or_else(|| self.scalar());
            let (shape, declared) = if self.wants(Feature::BitFields, 75) {
                let (bits, signed) = (
                    self.pick(&[1, 1, 2, 3, 4, 5, 7, 8, 12, 16]),
                    self.chance(15),
                );
                // A bit-field this narrow is promoted to `int`, whatever it is declared as.
                (
                    Shape::Scalar(INT, Span::of_bits(bits, signed)),
                    format!(
                        "{} {name} : {bits}",
                        if signed { "signed" } else { "unsigned" }
                    ),
                )
            } else {
                let shape = match self.records.len().checked_sub(1) {
                    // Nothing within a packed struct may have its address taken, as indexing would.
                    _ if packed => ty.into(),
                    Some(inner) if inner == 0 && self.wants(Feature::Nested, 35) => {
                        Shape::Record(inner)
                    }
                    _ if self.wants(Feature::Nested, 35) || self.chance(8) => {
                        Shape::Array(Box::new(ty.into()), self.pick(&[2, 3, 4, 6, 8, 12, 16]))
                    }
                    _ => ty.into(),
                };
                (shape.clone(), self.declare(&shape, name))
            };
            text += &format!(" {declared};");
            record.fields.push(((*name).to_owned(), shape));
        }
        self.types.push(format!(
            "{} {{{text} }}{};\n",
            record.name,
            if packed {
                " __attribute__((packed))"
            } else {
                ""
            }
        ));
        self.records.push(record);
    }

    pub fn initialiser(&mut self, shape: &Shape, constant: bool) -> String {
        let parts: Vec<String> = match shape {
            Shape::Scalar(ty, span) if constant || self.chance(30) => {
                return self.constant_for(*ty, *span).to_string();
            }
            Shape::Scalar(ty, _) => {
                let depth = self.pick(&[0, 0, 1]);
                return self.value(*ty, depth).to_string();
            }
            Shape::Array(element, length) => {
                let given = if constant && *length <= 16 && self.chance(70) {
                    *length
                } else {
                    self.between(1..=(*length).min(4))
                };
                (0..given)
                    .map(|_| self.initialiser(element, constant))
                    .collect()
            }
            Shape::Record(record) => {
                let (fields, designated) = (self.records[*record].fields.clone(), self.chance(40));
                let kept: Vec<_> = fields
                    .iter()
                    .filter(|_| !designated || self.chance(55))
                    .collect();
                let part = |(name, shape): &(String, Shape)| {
                    format!(
                        "{}{}",
                        if designated {
                            format!(".{name} = ")
                        } else {
                            String::new()
                        },
                        self.initialiser(shape, constant)
                    )
                };
                kept.into_iter().map(part).collect()
            }
            _ => Vec::new(),
        };
        format!(
            "{{{}}}",
            if parts.is_empty() {
                "0".to_owned()
            } else {
                parts.join(", ")
            }
        )
    }

    fn any_initialiser(&mut self, shape: &Shape) -> String {
        let constant = self.chance(35);
        if self.chance(30) {
            "{0}".to_owned()
        } else {
            self.initialiser(shape, constant)
        }
    }

    /// An expression for a whole struct.
    pub fn record_value(&mut self, shape: &Shape) -> String {
        if let Some(tuple) = self
            .wants(Feature::Tuples, 70)
            .then(|| self.tuple(shape))
            .flatten()
        {
            return tuple;
        }
        let known = self.records_of(shape, false);
        match self.pick_any(&known).filter(|_| self.chance(70)) {
            Some(path) => {
                self.set_unread(&path, false);
                path
            }
            None => format!(
                "({}){}",
                self.declare(shape, "").trim_end(),
                self.any_initialiser(shape)
            ),
        }
    }

    /// A struct of scalars, made field by field from one or two others, in their order or shuffled.
    fn tuple(&mut self, shape: &Shape) -> Option<String> {
        let &Shape::Record(record) = shape else {
            return None;
        };
        let scalar = |(name, shape): &(String, Shape)| match shape {
            Shape::Scalar(ty, span) => Some((name.clone(), *ty, *span)),
            _ => None,
        };
        let fields: Vec<_> = self.records[record]
            .fields
            .iter()
            .map(scalar)
            .collect::<Option<_>>()?;
        let (operator, is_pair) = (self.pick(&["+", "+", "-", "*"]), self.chance(60));
        let turn = if fields.iter().all(|field| field.1 == fields[0].1) {
            self.pick(&[0, 0, 0, 1])
        } else {
            0
        };
        let mut given: Vec<String> = self
            .frame
            .parameters
            .iter()
            .filter(|one| one.shape == *shape)
            .map(|one| one.name.clone())
            .collect();
        while given.len() <= usize::from(is_pair) {
            given.push(self.parameter(&["s", "t", "u"], shape.clone(), false).name);
        }
        let of = |path: &str, at: usize| {
            let (name, ty, span) = &fields[at % fields.len()];
            Expr::atom(field(path, name), *ty, *span)
        };
        let part = |at| {
            of(&given[0], at + turn)
                .binary(
                    operator,
                    if is_pair {
                        of(&given[1], at)
                    } else {
                        Expr::number(2)
                    },
                )
                .to_string()
        };
        Some(format!(
            "({}){{{}}}",
            self.records[record].name,
            (0..fields.len()).map(part).collect::<Vec<_>>().join(", ")
        ))
    }

    /// The structs of this shape that can be named here.
    fn records_of(&mut self, shape: &Shape, to_write: bool) -> Vec<String> {
        let vars = self.visible(to_write);
        let path = |var: Var| match &var.shape {
            Shape::Pointer(pointee) if **pointee == *shape => Some(format!("*{}", var.name)),
            Shape::Buffer(element) if **element == *shape => {
                Some(format!("{}[{}]", var.name, self.index(super::ELEMENTS)))
            }
            own => (own == shape).then_some(var.name),
        };
        vars.into_iter().filter_map(path).collect()
    }

    fn record_target(&mut self, shape: &Shape) -> String {
        let known = self.records_of(shape, true);
        let path = self
            .pick_any(&known)
            .unwrap_or_else(|| match self.between(0..=3) {
                _ if self.wants(Feature::Globals, 60) => self.global(shape.clone()).name,
                0 => format!(
                    "{}[{}]",
                    self.buffer(shape.clone(), true, "").name,
                    self.index(super::ELEMENTS)
                ),
                _ => format!(
                    "*{}",
                    self.parameter(
                        &["p", "q", "r"],
                        Shape::Pointer(Box::new(shape.clone())),
                        true
                    )
                    .name
                ),
            });
        self.set_unread(&path, true);
        path
    }

    pub fn local_record(&mut self) {
        let shape = self.record_shape();
        let value = self.any_initialiser(&shape);
        self.local(&["rec", "cur", "next"], shape, value);
    }

    pub fn local_array(&mut self) {
        let (ty, length) = (self.scalar(), self.pick(&[2, 2, 3, 4, 4, 5, 8, 12, 16, 32]));
        let shape = Shape::Array(Box::new(ty.into()), length);
        let computed = self.chance(40);
        let value = if computed {
            "{0}".to_owned()
        } else {
            self.any_initialiser(&shape)
        };
        let name = self.local(&["arr", "vals", "part"], shape, value);
        if computed {
            self.repeat(&Expr::number(length.into()), |writer, i| {
                let value = writer.value(ty, 1);
                writer.line(format!("{name}[{i}] = {value};"));
            });
            self.set_unread(&name, true);
        }
    }

    pub fn copy_record(&mut self) {
        let shape = self.record_shape();
        let from = match self.between(0..=3) {
            0 => self.parameter(&["s", "t", "u"], shape.clone(), false).name,
            1 => format!(
                "*{}",
                self.parameter(
                    &["s", "t", "u"],
                    Shape::Pointer(Box::new(shape.clone())),
                    false
                )
                .name
            ),
            _ => self.record_value(&shape),
        };
        let from = if self.chance(30) {
            let copy = Var::new(
                self.local(&["rec", "cur", "next"], shape.clone(), from),
                shape.clone(),
                true,
            );
            let target = self.scalar_in(&copy);
            let value = self.value(target.ty, 0);
            self.accumulate(&target, value);
            copy.name
        } else {
            from
        };
        let mut to = self.record_target(&shape);
        if to == from {
            to = format!(
                "*{}",
                self.parameter(&["p", "q", "r"], Shape::Pointer(Box::new(shape)), true)
                    .name
            );
        }
        self.set_unread(&from, false);
        self.line(format!("{to} = {from};"));
    }

    /// Field after field: set, copied from another struct, or combined with it.
    pub fn set_fields(&mut self) {
        let shape = self.record_shape();
        let Shape::Record(record) = shape else { return };
        let (to, way) = (self.record_target(&shape), self.between(0..=4));
        let from = (way >= 3).then(|| {
            let by_value = self.wants(Feature::ByValue, 70);
            let other = self.parameter(
                &["s", "t", "u"],
                if by_value {
                    shape.clone()
                } else {
                    Shape::Pointer(Box::new(shape.clone()))
                },
                false,
            );
            if by_value {
                other.name
            } else {
                format!("*{}", other.name)
            }
        });
        let operator = self.pick(&["+", "+", "-", "*"]);
        let mut written = false;
        for (name, shape) in self.records[record].fields.clone() {
            let Shape::Scalar(ty, span) = shape else {
                continue;
            };
            if written && self.chance(15) {
                continue;
            }
            let at = |path: &str| Expr::atom(field(path, &name), ty, span);
            let value = match (&from, way) {
                (Some(from), 3) => at(from),
                (Some(from), _) => at(&to).binary(operator, at(from)),
                (None, 0) => Expr::number(0),
                (None, _) if way == 1 || self.chance(40) => self.constant_for(ty, span),
                (None, _) => self.value(ty, 0),
            };
            self.line(format!("{} = {value};", at(&to)));
            written = true;
        }
        if !written {
            self.assignment();
        }
    }

    /// Writes one member of a union and reads another. The members are of one size, and every pattern of bits is a value of each.
    pub fn pun(&mut self) {
        let (whole, part) = self.pick(&[
            (U32, U8),
            (U32, U16),
            (U64, U32),
            (U64, U8),
            (U64, U16),
            (U16, U8),
        ]);
        let count = whole.bits() / part.bits();
        let (name, value) = (self.local_name(&["pun", "word"]), self.whole(0));
        self.line(format!(
            "union {{ {whole} all; {part} part[{count}]; }} {name} = {{{value}}};"
        ));
        let parts = Var::new(
            format!("{name}.part"),
            Shape::Array(Box::new(part.into()), count),
            true,
        );
        for _ in 0..self.between(0..=2) {
            let (target, value) = (self.scalar_in(&parts), self.whole(0));
            self.line(format!("{target} = {value};"));
        }
        self.frame.locals.push(Var {
            unread: true,
            ..parts
        });
        self.frame.locals.push(Var {
            unread: true,
            ..Var::new(format!("{name}.all"), whole.into(), true)
        });
    }

    /// A pointer to one of two variables.
    pub fn alias(&mut self) {
        let first = self.variable();
        let second = match self.may_write_outside() && self.chance(50) {
            true => self.global(first.ty.into()).name,
            false => {
                let value = self.value(first.ty, 0);
                self.local(&["x", "y", "z", "w"], first.ty.into(), value)
            }
        };
        let test = self.condition(0);
        let pointer = self.local(
            &["ptr", "ref"],
            Shape::Pointer(Box::new(first.ty.into())),
            format!("{test} ? &{first} : &{second}"),
        );
        let value = self.value(first.ty, 0);
        self.accumulate(&Expr::any(format!("*{pointer}"), first.ty), value);
        self.set_unread(&pointer, false);
        self.set_unread(&first.to_string(), true);
    }

    /// A volatile is used once in a statement, since the order of two uses would be open.
    pub fn touch_register(&mut self) {
        let (ty, name) = (
            self.pick(&[U32, U32, U8, U16]),
            self.name(&["port", "ctrl", "fifo"]),
        );
        self.declarations
            .push(format!("extern volatile {ty} {name};\n"));
        for _ in 0..self.between(1..=3) {
            let value = if self.chance(50) {
                self.constant_for(ty, ty.span())
            } else {
                self.whole(0)
            };
            match self.between(0..=4) {
                0 => drop(self.local(&["got", "seen"], ty.into(), &name)),
                1 => self.line(format!("{name} |= {value};")),
                2 => self.line(format!("{name} &= ~{};", value.tight())),
                _ => self.line(format!("{name} = {value};")),
            }
        }
    }

    pub fn vectors(&mut self) {
        let (ty, bytes) = (
            self.pick(&[
                Scalar::Float,
                Scalar::Float,
                U32,
                U32,
                U16,
                U64,
                Scalar::Double,
            ]),
            self.pick(&[16, 16, 16, 32]),
        );
        let (vector, lanes) = (self.name(&["vec", "lanes"]), bytes * 8 / ty.bits());
        self.types.push(format!(
            "typedef {ty} {vector} __attribute__((vector_size({bytes})));\n"
        ));
        let v = self.local_name(&["vp", "vq"]);
        self.frame
            .parameters
            .push(Var::new(&v, Shape::Opaque(format!("{vector} *{v}")), true));
        let lane_type = if ty.is_float() {
            ty
        } else {
            self.pick(&[ty, U8, I16])
        };
        for _ in 0..self.between(1..=2) {
            let (to, from) = (self.index(8), self.index(8));
            let value = match self.between(0..=3) {
                0 => format!(
                    "{v}[{from}] {} {v}[{}]",
                    self.pick(&["+", "*", "-"]),
                    self.between(8..=9)
                ),
                1 => format!(
                    "({vector}){{{}}}",
                    vec![self.value(ty, 0).to_string(); lanes as usize].join(", ")
                ),
                2 => format!(
                    "({vector}){{{}}}",
                    (0..lanes)
                        .map(|_| format!("{v}[{from}][{}]", self.between(0..=lanes - 1)))
                        .collect::<Vec<_>>()
                        .join(", ")
                ),
                _ => {
                    let source = self.buffer(lane_type.into(), false, "").name;
                    format!(
                        "({vector}){{{}}}",
                        (0..lanes)
                            .map(|lane| format!("{source}[{lane}]"))
                            .collect::<Vec<_>>()
                            .join(", ")
                    )
                }
            };
            self.line(format!("{v}[{to}] = {value};"));
        }
    }
}
