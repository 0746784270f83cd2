//! Literals, of the kinds that people write.

use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{Expr, FLOAT, Scalar, ValueRange};
use crate::generate::builtin::writer::Writer;

const COMMON_NUMBERS: &[i128] = &[1, 2, 4, 8, 10, 15, 16, 31, 32, 64, 100, 127, 128, 255];

/// Masks, limits of types, and the multipliers of well-known hashes.
const BIG_NUMBERS: &[i128] = &[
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

/// None of these is zero, so each can be a divisor.
const FLOATS: &[&str] = &[
    "0.5", "2.0", "1.0", "0.25", "3.0", "1.5", "10.0", "0.1", "255.0",
];

impl Writer {
    /// A constant that a `ty` holds without a change of value.
    pub fn constant(&mut self, ty: Scalar) -> Expr {
        self.constant_within(ty, ty.range())
    }

    /// A constant for a `ty` whose values are limited to `range`, as a bit-field's are.
    pub fn constant_within(&mut self, ty: Scalar, range: ValueRange) -> Expr {
        if ty.is_float() {
            let digits = self.pick(FLOATS);
            let suffix = if ty == FLOAT { "f" } else { "" };
            return Expr::atom(format!("{digits}{suffix}"), ty);
        }

        let constant = self.integer_constant();
        if constant.range.is_within(range) {
            constant
        } else {
            // This is 1, except for a signed field of one bit, which holds only -1 and 0.
            Expr::number(range.max.min(1))
        }
    }

    /// An integer constant of any type.
    pub fn integer_constant(&mut self) -> Expr {
        let roll = self.between(0..=9);
        if self.wants(Feature::BigNumbers, 65) {
            return Expr::number(self.pick(BIG_NUMBERS));
        }

        match roll {
            0..=4 => Expr::number(self.between(1..=9)),
            5..=7 => Expr::number(self.pick(COMMON_NUMBERS)),
            8 => Expr::number(self.between(10..=300)),
            _ => Expr::number(-i128::from(self.between(1..=4))),
        }
    }
}
