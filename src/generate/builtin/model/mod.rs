//! C's types, variables and expressions. Nothing here is random, or knows the program under way.

mod expr;
mod operator;
mod range;
mod scalar;
mod types;

pub use expr::Expr;
pub use range::ValueRange;
pub use scalar::{
    DOUBLE, FLOAT, I8, I16, INT, Scalar, U8, U16, UINT, UWIDE, WIDE, has_narrow_int, with_int_width,
};
pub use types::{Access, Field, StructDefinition, Type, Variable, member};
