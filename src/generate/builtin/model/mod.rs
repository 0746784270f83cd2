//! C's types, variables and expressions. Nothing here is random, or knows the program under way.

mod expr;
mod operator;
mod range;
mod scalar;
mod types;

pub use expr::Expr;
pub use range::ValueRange;
pub use scalar::{DOUBLE, FLOAT, I8, I16, I64, INT, Scalar, U8, U16, U32, U64};
pub use types::{Access, Field, StructDefinition, Type, Variable, member};
