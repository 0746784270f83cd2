//! Expressions. None has a side effect, so their order of evaluation never matters.

use super::feature::Feature;
use super::places::{Shape, Var};
use super::value::{Expr, I8, I16, INT, Scalar, Span, U8, U16, U32, U64};
use super::writer::Writer;

type Form = fn(&mut Writer, u32) -> Expr;

const FORMS: &[(Feature, Form)] = &[
    (Feature::Division, Writer::division),
    (Feature::Shifts, Writer::shift),
    (Feature::Ternary, Writer::ternary),
    (Feature::Logic, Writer::condition),
    (Feature::Casts, Writer::conversion),
    (Feature::MinMax, Writer::min_max),
    (Feature::Rotate, Writer::rotate),
    (Feature::ByteSwap, Writer::byte_swap),
    (Feature::Saturate, Writer::saturate),
    (Feature::Builtins, Writer::builtin),
    (Feature::Tables, Writer::lookup),
    (Feature::Helpers, Writer::helper_value),
    (Feature::Helpers, Writer::helper_value),
    (Feature::Recursion, Writer::recursive_value),
    (Feature::Identities, Writer::identity),
    (Feature::Identities, Writer::identity),
];

impl Writer {
    /// Something that may be assigned to a `ty`.
    pub fn value(&mut self, ty: Scalar, depth: u32) -> Expr {
        if ty.is_float() {
            self.real(ty, depth)
        } else {
            self.whole(depth)
        }
    }

    pub fn depth(&mut self) -> u32 {
        self.pick(&[0, 1, 1, 1, 2])
    }

    /// An integer that is not a bare constant, unless the program is all about constants.
    pub fn whole(&mut self, depth: u32) -> Expr {
        if depth == 0 {
            return if self.wants(Feature::Constants, 45) {
                self.constant()
            } else {
                self.read(false)
            };
        }
        if let Some(form) = self.pick_enabled(FORMS).filter(|_| self.chance(60)) {
            return form(self, depth - 1);
        }
        let (left, operator) = (
            self.whole(depth - 1),
            self.pick(&["+", "+", "+", "-", "*", "*", "&", "|", "^"]),
        );
        let left = if self.chance(6) {
            left.unary(self.pick(&["-", "~"]))
        } else {
            left
        };
        let right = self.operand(depth - 1, &left);
        left.binary(operator, right)
    }

    /// The second operand of an operator: never the first again.
    pub fn operand(&mut self, depth: u32, first: &Expr) -> Expr {
        let other = self.chance(55).then(|| self.whole(depth));
        other
            .filter(|other| other != first)
            .unwrap_or_else(|| self.constant())
    }

    pub fn constant(&mut self) -> Expr {
        let big = [
            0xff,
            0x100,
            0xffff,
            0x8000,
            1000,
            1_000_000,
            0x7fff_ffff,
            0x8000_0000,
            0xff00_ff00,
            0x0101_0101,
            0x9e37_79b9,
            0xffff_ffff,
            1 << 32,
            0x0100_0000_01b3,
            1 << 63,
        ];
        Expr::number(match self.between(0..=9) {
            _ if self.wants(Feature::BigNumbers, 65) => self.pick(&big),
            0..=4 => self.between(1..=9).into(),
            5..=7 => self.pick(&[1, 2, 4, 8, 10, 15, 16, 31, 32, 64, 100, 127, 128, 255]),
            8 => self.between(10..=300).into(),
            _ => -i128::from(self.between(1..=4)),
        })
    }

    /// A constant that a `ty` holds as it is.
    pub fn constant_for(&mut self, ty: Scalar, span: Span) -> Expr {
        if ty.is_float() {
            let digits = self.pick(&[
                "0.5", "2.0", "1.0", "0.25", "3.0", "1.5", "10.0", "0.1", "255.0",
            ]);
            return Expr::any(
                format!("{digits}{}", if ty == Scalar::Float { "f" } else { "" }),
                ty,
            );
        }
        Some(self.constant())
            .filter(|constant| constant.span.within(span))
            .unwrap_or(Expr::number(span.1.min(1)))
    }

    fn real(&mut self, ty: Scalar, depth: u32) -> Expr {
        if depth == 0 {
            return if self.chance(15) {
                self.read(false).cast(ty)
            } else {
                self.read(true)
            };
        }
        let left = self.real(ty, depth - 1);
        let right = if self.chance(40) {
            self.constant_for(ty, ty.span())
        } else {
            self.real(ty, depth - 1)
        };
        match self.between(0..=9) {
            0 => left.binary("/", self.constant_for(ty, ty.span())),
            1 => left.unary("-").binary("+", right),
            2 | 3 if self.has(Feature::MinMax) || self.has(Feature::Ternary) => left
                .clone()
                .binary(self.pick(&["<", ">"]), right.clone())
                .choose(left, right),
            _ => left.binary(self.pick(&["+", "*", "*", "-"]), right),
        }
    }

    pub fn condition(&mut self, depth: u32) -> Expr {
        if self.wants(Feature::Logic, 55) && depth > 0 {
            let (left, right) = (self.condition(depth - 1), self.condition(0));
            return left.binary(self.pick(&["&&", "||"]), right);
        }
        if self.wants(Feature::Floats, 30) {
            let left = self.read(true);
            let right = self.constant_for(left.ty, left.span);
            return left.binary(self.pick(&["<", ">", ">=", "=="]), right);
        }
        let left = if self.chance(25) {
            self.whole(depth)
        } else {
            self.read(false)
        };
        if self.wants(Feature::Membership, 70) {
            return self.membership(left);
        }
        match self.between(0..=9) {
            0 => left.unary("!"),
            1 => left.binary("!=", Expr::number(0)),
            2 => left
                .binary("&", Expr::number(1 << self.between(0..=7)))
                .binary(self.pick(&["!=", "=="]), Expr::number(0)),
            _ => {
                let right = if self.chance(60) {
                    self.constant_for(left.ty, left.span)
                } else {
                    self.operand(0, &left)
                };
                left.binary(self.pick(&["<", ">", "<=", ">=", "==", "!="]), right)
            }
        }
    }

    /// Whether a value is in a range, or is one of a few.
    fn membership(&mut self, value: Expr) -> Expr {
        let mut at = i128::from(self.pick(&[0, 1, 9, 32, 48, 65, 97u32]));
        let test = |operator, number| value.clone().binary(operator, Expr::number(number));
        if self.chance(40) {
            return test(">=", at + 1)
                .binary("&&", test("<=", at + i128::from(self.between(3..=25))));
        }
        let mut tests = vec![test("==", at).to_string()];
        for _ in 0..self.between(1..=4) {
            at += i128::from(self.between(1..=7));
            tests.push(test("==", at).to_string());
        }
        Expr::atom(format!("({})", tests.join(" || ")), INT, Span(0, 1))
    }

    fn division(&mut self, depth: u32) -> Expr {
        let left = self.whole(depth);
        let divisor = match self.chance(80) {
            true => Expr::number(self.pick(&[2, 3, 4, 5, 7, 8, 10, 16, 60, 100, 255, 1000])),
            false => self.read(false).cast(U16).binary("+", Expr::number(1)),
        };
        left.binary(self.pick(&["/", "%"]), divisor)
    }

    fn shift(&mut self, depth: u32) -> Expr {
        let left = self.whole(depth);
        let width = left.ty.promoted().bits();
        let by = if self.chance(75) {
            Expr::number(self.between(1..=left.ty.bits() - 1).into())
        } else {
            self.read(false).below(width)
        };
        let shifted = left.binary(self.pick(&["<<", ">>", ">>"]), by);
        if self.chance(35) {
            shifted.binary("&", Expr::number((1 << self.between(1..=8)) - 1))
        } else {
            shifted
        }
    }

    fn ternary(&mut self, depth: u32) -> Expr {
        let test = self.condition(depth);
        let yes = if self.chance(35) {
            self.constant()
        } else {
            self.whole(depth)
        };
        let no = self.operand(depth, &yes);
        test.choose(yes, no)
    }

    fn conversion(&mut self, depth: u32) -> Expr {
        if self.wants(Feature::Floats, 50) {
            let real = self.read(true);
            let fits = real
                .clone()
                .binary(">", Expr::number(0))
                .binary("&&", real.clone().binary("<", Expr::number(255)));
            return fits.choose(
                Expr::atom(format!("(int){}", real.tight()), INT, Span(0, 255)),
                Expr::number(0),
            );
        }
        self.whole(depth)
            .cast(self.pick(&[U8, I8, I16, U16, U32, INT, U64, super::value::I64]))
    }

    fn min_max(&mut self, _: u32) -> Expr {
        let a = self.read(false);
        let b = self.operand(0, &a);
        match self.between(0..=4) {
            0 if a.span.0 < 0 => a
                .clone()
                .binary("<", Expr::number(0))
                .choose(a.clone().unary("-"), a),
            1 => a
                .clone()
                .binary(">", b.clone())
                .choose(a.clone().binary("-", b.clone()), b.binary("-", a)),
            2 => a
                .clone()
                .binary(">", b.clone())
                .binary("-", a.binary("<", b)),
            _ => a
                .clone()
                .binary(self.pick(&["<", ">"]), b.clone())
                .choose(a, b),
        }
    }

    fn unsigned_value(&mut self) -> Expr {
        let value = self.read(false);
        value.clone().cast(value.ty.unsigned())
    }

    fn rotate(&mut self, _: u32) -> Expr {
        let value = self.unsigned_value();
        let width = value.ty.bits();
        let (left, right) = if self.chance(65) {
            let by = self.between(1..=width - 1);
            (Expr::number(by.into()), Expr::number((width - by).into()))
        } else {
            let by = self.unsigned_value();
            (by.clone().below(width), by.unary("-").below(width))
        };
        value
            .clone()
            .binary("<<", left)
            .binary("|", value.clone().binary(">>", right))
            .cast(value.ty)
    }

    fn byte_swap(&mut self, _: u32) -> Expr {
        let value = self.unsigned_value();
        let part = |operator, by, mask| {
            value
                .clone()
                .binary(operator, Expr::number(by))
                .binary("&", Expr::number(mask))
        };
        match self.between(0..=2) {
            0 => part(">>", 8, 0xff).binary("|", part("<<", 8, 0xff00)),
            1 => part(">>", 4, 0x0f0f_0f0f).binary("|", part("<<", 4, 0xf0f0_f0f0)),
            _ => part(">>", 24, 0xff)
                .binary("|", part(">>", 8, 0xff00))
                .binary(
                    "|",
                    part("<<", 8, 0xff_0000).binary("|", part("<<", 24, 0xff00_0000)),
                ),
        }
    }

    fn saturate(&mut self, _: u32) -> Expr {
        let a = self.read(false);
        let b = self.operand(0, &a);
        let (low, high) = self.pick(&[(0, 255), (-128, 127), (-32768, 32767), (0, 100), (1, 15)]);
        let (low, high) = (Expr::number(low), Expr::number(high));
        match self.between(0..=2) {
            0 => a
                .clone()
                .binary(">", b.clone())
                .choose(a.binary("-", b), Expr::number(0)),
            1 => a
                .clone()
                .binary("+", b.clone())
                .binary(">", high.clone())
                .choose(high, a.binary("+", b)),
            _ => a
                .clone()
                .binary("<", low.clone())
                .choose(low, a.clone().binary(">", high.clone()).choose(high, a)),
        }
    }

    fn builtin(&mut self, depth: u32) -> Expr {
        let value = self.whole(depth).cast(U32);
        let call =
            |name: &str, ty, span| Expr::atom(format!("__builtin_{name}({value})"), ty, span);
        match self.pick(&[
            "popcount", "parity", "ffs", "clz", "ctz", "bswap32", "bswap16",
        ]) {
            "bswap32" => call("bswap32", U32, U32.span()),
            "bswap16" => call("bswap16", U16, U16.span()),
            name @ ("clz" | "ctz") => value
                .clone()
                .choose(call(name, INT, Span(0, 31)), Expr::number(32)),
            name => call(name, INT, Span(0, 32)),
        }
    }

    fn lookup(&mut self, _: u32) -> Expr {
        let known: Vec<Var> = self
            .globals
            .iter()
            .filter(|var| !var.writable)
            .cloned()
            .collect();
        let table = self.pick_any(&known).unwrap_or_else(|| {
            let shape = Shape::Array(
                Box::new(self.integer().into()),
                self.pick(&[2, 3, 4, 4, 6, 8, 16]),
            );
            let table = Var::new(
                self.name(&["table", "weights", "lut", "limits"]),
                shape,
                false,
            );
            let values = self.initialiser(&table.shape, true);
            self.declarations.push(format!(
                "static const {} = {values};\n",
                self.declare(&table.shape, &table.name)
            ));
            self.globals.push(table.clone());
            table
        });
        self.scalar_in(&table)
    }
}
