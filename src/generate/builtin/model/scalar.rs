//! C's arithmetic types, and its rules for converting between them. `int` is taken to have 32 bits.

use std::fmt;

use super::ValueRange;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Signed { bits: u32 },
    Unsigned { bits: u32 },
    Float,
    Double,
}

pub const I8: Scalar = Scalar::Signed { bits: 8 };
pub const I16: Scalar = Scalar::Signed { bits: 16 };
pub const INT: Scalar = Scalar::Signed { bits: 32 };
pub const I64: Scalar = Scalar::Signed { bits: 64 };
pub const U8: Scalar = Scalar::Unsigned { bits: 8 };
pub const U16: Scalar = Scalar::Unsigned { bits: 16 };
pub const U32: Scalar = Scalar::Unsigned { bits: 32 };
pub const U64: Scalar = Scalar::Unsigned { bits: 64 };
pub const FLOAT: Scalar = Scalar::Float;
pub const DOUBLE: Scalar = Scalar::Double;

impl Scalar {
    pub fn bits(self) -> u32 {
        match self {
            Self::Signed { bits } | Self::Unsigned { bits } => bits,
            Self::Float => 32,
            Self::Double => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    /// Whether this is a signed integer type, whose overflow is undefined.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Signed { .. })
    }

    /// The unsigned integer type of the same width.
    pub fn unsigned(self) -> Self {
        Self::Unsigned { bits: self.bits() }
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
        if self.bits() < INT.bits() { INT } else { self }
    }

    /// The type to which C's usual arithmetic conversions bring two operands.
    pub fn common_with(self, other: Self) -> Self {
        // A float wins over an integer, then the wider type wins, and then the unsigned one.
        let rank = |ty: &Self| (ty.is_float(), ty.bits(), !ty.is_signed());
        std::cmp::max_by_key(self.promoted(), other.promoted(), rank)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Plain `char` and `long` differ between targets, so they are never written.
        formatter.write_str(match *self {
            I8 => "signed char",
            I16 => "short",
            I64 => "long long",
            Self::Signed { .. } => "int",
            U8 => "unsigned char",
            U16 => "unsigned short",
            U64 => "unsigned long long",
            Self::Unsigned { .. } => "unsigned",
            Self::Float => "float",
            Self::Double => "double",
        })
    }
}
