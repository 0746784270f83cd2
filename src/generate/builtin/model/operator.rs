//! What each of C's binary operators gives, and where its operands need brackets.

use super::{Expr, INT, Scalar, ValueRange};

/// What a binary operation gives.
pub struct Outcome {
    pub ty: Scalar,
    /// This is `None` if the operation may be undefined, as a signed overflow is.
    pub range: Option<ValueRange>,
}

/// Works out the type and the range of `left operator right`.
pub fn outcome(left: &Expr, operator: &str, right: &Expr) -> Outcome {
    if matches!(
        operator,
        "<" | "<=" | ">" | ">=" | "==" | "!=" | "&&" | "||"
    ) {
        return Outcome {
            ty: INT,
            range: Some(ValueRange::BOOLEAN),
        };
    }

    // A shift does not bring its operands to a common type.
    let (ty, right_range) = if matches!(operator, "<<" | ">>") {
        (left.ty.promoted(), right.range)
    } else {
        let ty = left.ty.common_with(right.ty);
        (ty, right.range.converted_to(ty))
    };

    let range = range_in(ty, left.range.converted_to(ty), operator, right_range);
    Outcome { ty, range }
}

/// The range of an operation that is done in `ty`, unless it may be undefined.
fn range_in(ty: Scalar, left: ValueRange, operator: &str, right: ValueRange) -> Option<ValueRange> {
    if ty.is_float() {
        return Some(ty.range());
    }

    let exact = match operator {
        "+" => left.plus(right),
        "-" => left.minus(right),
        "*" => left.times(right),
        "/" => left.divided_by(right),
        "%" => left.remainder(right),
        "<<" if left.may_be_negative() => return None,
        "<<" => left.shifted_left(right),
        ">>" => left.shifted_right(right),
        "&" => left.bitwise_and(right),
        _ => left.bitwise(right),
    };

    let may_overflow = ty.is_signed() && !exact.fits(ty);
    (!may_overflow).then(|| exact.converted_to(ty))
}

/// How tightly an expression binds, from the loosest to the tightest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Ternary,
    Logic,
    Comparison,
    Bitwise,
    Sum,
    Product,
    Prefix,
    Atom,
}

/// How tightly an operator binds, and how tightly each operand must bind to go without brackets.
pub struct Bracketing {
    pub result: Precedence,
    pub left: Precedence,
    pub right: Precedence,
}

/// People write more brackets than C needs, above all around bitwise operators, and so does this.
pub fn bracketing(operator: &str) -> Bracketing {
    use Precedence::{Bitwise, Comparison, Logic, Prefix, Product, Sum};

    let (result, left, right) = match operator {
        "*" | "/" | "%" => (Product, Product, Prefix),
        "+" | "-" => (Sum, Sum, Product),
        "&" | "|" | "^" | "<<" | ">>" => (Bitwise, Product, Prefix),
        "&&" | "||" => (Logic, Comparison, Comparison),
        _ => (Comparison, Sum, Sum),
    };
    Bracketing {
        result,
        left,
        right,
    }
}
