//! C's arithmetic types, and its rules for converting between them.

use std::cell::Cell;
use std::fmt;

use super::ValueRange;
use crate::domain::IntWidth;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Signed(Rank),
    Unsigned(Rank),
    Float,
    Double,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Byte,
    Short,
    Int,
    /// Twice as wide as `int`.
    Wide,
}

pub const I8: Scalar = Scalar::Signed(Rank::Byte);
pub const I16: Scalar = Scalar::Signed(Rank::Short);
pub const INT: Scalar = Scalar::Signed(Rank::Int);
pub const WIDE: Scalar = Scalar::Signed(Rank::Wide);
pub const U8: Scalar = Scalar::Unsigned(Rank::Byte);
pub const U16: Scalar = Scalar::Unsigned(Rank::Short);
pub const UINT: Scalar = Scalar::Unsigned(Rank::Int);
pub const UWIDE: Scalar = Scalar::Unsigned(Rank::Wide);
pub const FLOAT: Scalar = Scalar::Float;
pub const DOUBLE: Scalar = Scalar::Double;

thread_local! {
    /// Every range, literal and promotion depends on this. It is kept here and not passed around, so
    /// that no construct can work with the wrong one.
    static INT_WIDTH: Cell<IntWidth> = const { Cell::new(IntWidth::Bits32) };
}

/// Runs `write` with all types as they are on a target whose `int` has this width.
pub fn with_int_width<T>(width: IntWidth, write: impl FnOnce() -> T) -> T {
    let before = INT_WIDTH.replace(width);
    let written = write();
    INT_WIDTH.set(before);
    written
}

pub fn has_narrow_int() -> bool {
    INT_WIDTH.get() == IntWidth::Bits16
}

impl Scalar {
    pub fn bits(self) -> u32 {
        let int_bits = if has_narrow_int() { 16 } else { 32 };

        match self {
            Self::Signed(rank) | Self::Unsigned(rank) => match rank {
                Rank::Byte => 8,
                Rank::Short => 16,
                Rank::Int => int_bits,
                Rank::Wide => 2 * int_bits,
            },
            Self::Float => 32,
            Self::Double => 64,
        }
    }

    /// The unsigned type that is half as wide as `int`.
    pub fn half_of_int() -> Self {
        if has_narrow_int() { U8 } else { U16 }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    /// Whether this is a signed integer type, whose overflow is undefined.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Signed(_))
    }

    /// The unsigned integer type of the same width.
    pub fn unsigned(self) -> Self {
        match self {
            Self::Signed(rank) | Self::Unsigned(rank) => Self::Unsigned(rank),
            Self::Float => UINT,
            Self::Double => UWIDE,
        }
    }

    /// All the values of this type.
    pub fn range(self) -> ValueRange {
        if self.is_signed() {
            ValueRange::signed(self.bits())
        } else {
            ValueRange::unsigned(self.bits())
        }
    }

    /// This type after C's integer promotions.
    pub fn promoted(self) -> Self {
        match self {
            U16 if has_narrow_int() => UINT,
            I8 | U8 | I16 | U16 => INT,
            _ => self,
        }
    }

    /// The type to which C's usual arithmetic conversions bring two operands.
    pub fn common_with(self, other: Self) -> Self {
        // A float wins over an integer, then the wider type wins, and then the unsigned one.
        let rank = |ty: &Self| (ty.is_float(), ty.bits(), !ty.is_signed());
        std::cmp::max_by_key(self.promoted(), other.promoted(), rank)
    }

    /// What follows the digits of an integer literal of this type.
    pub fn literal_suffix(self) -> &'static str {
        match (self, has_narrow_int()) {
            (UINT, _) => "u",
            (WIDE, true) => "l",
            (WIDE, false) => "ll",
            (UWIDE, true) => "ul",
            (UWIDE, false) => "ull",
            _ => "",
        }
    }
}

impl fmt::Display for Scalar {
    /// Plain `char` differs between targets, and so does `long` unless `int` is narrow. Where it is,
    /// `short` is written as `int`, so that it is promoted in the same way on this machine.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match (*self, has_narrow_int()) {
            (I8, _) => "signed char",
            (U8, _) => "unsigned char",
            (I16, false) => "short",
            (U16, false) => "unsigned short",
            (INT | I16, _) => "int",
            (UINT | U16, _) => "unsigned",
            (WIDE, false) => "long long",
            (UWIDE, false) => "unsigned long long",
            (WIDE, true) => "long",
            (UWIDE, true) => "unsigned long",
            (FLOAT, _) => "float",
            (DOUBLE, _) => "double",
        })
    }
}
