//! Loops that read an array and leave one value: sums, searches and checksums.

use crate::generate::builtin::model::{Expr, INT, Scalar, U8, U16, UINT, UWIDE};
use crate::generate::builtin::writer::Writer;

const FNV_PRIME: u32 = 0x0100_0193;
const CRC8_POLYNOMIAL: u32 = 0x8c;

#[derive(Clone, Copy, PartialEq)]
enum Reduction {
    /// `if (src[i] < acc) acc = src[i];`
    MinOrMax,
    /// `acc += src[i] * in[i];`
    DotProduct,
    /// `if (src[i] == 3) acc++;`
    Count,
    /// `acc ^= src[i];`, or a sum for floats.
    Bitwise,
    /// `acc += src[i];`
    Sum,
}

impl Reduction {
    /// A type in which the result cannot overflow.
    fn result_type(self, element: Scalar) -> Scalar {
        if element.is_float() || self == Self::MinOrMax {
            return element;
        }

        // A loop runs at most 64 times. An `int` holds the sum of that many values of half its
        // width, or of that many products of a quarter.
        let parts = if self == Self::DotProduct { 4 } else { 2 };
        let widest_for_int = INT.bits() / parts;
        if element.bits() <= widest_for_int {
            INT
        } else {
            element.promoted().unsigned()
        }
    }
}

impl Writer {
    /// One of the loops in [`Reduction`].
    pub(super) fn reduction(&mut self) {
        use Reduction::{Bitwise, Count, DotProduct, MinOrMax, Sum};

        let ty = self.scalar_type();
        let count = self.trip_count();
        let reduction = self.pick(&[MinOrMax, DotProduct, Count, Bitwise, Sum, Sum]);
        let array = self.input_array(ty, &count, None);

        let start = match reduction {
            MinOrMax => Expr::element(&array, 0, ty),
            _ => Expr::number(0),
        };
        let result = self.declare_local(&["acc", "sum", "best"], reduction.result_type(ty), start);
        let factors = (reduction == DotProduct).then(|| self.input_buffer(ty, Some(&array)));

        self.counted_loop(&count, |writer, index| {
            let mut term = Expr::element(&array, index, ty);
            if let Some(factors) = &factors {
                term = term.binary("*", &Expr::element(factors, index, ty));
            }
            writer.reduction_step(reduction, &result, &term);
        });
    }

    fn reduction_step(&mut self, reduction: Reduction, result: &str, term: &Expr) {
        match reduction {
            Reduction::MinOrMax => {
                let relation = self.pick(&["<", ">"]);
                let is_better = format!("{term} {relation} {result}");
                self.line_if(is_better, format!("{result} = {term};"));
            }
            Reduction::Count => {
                let relation = self.pick(&["==", ">", "!="]);
                let is_counted = term.binary(relation, &self.constant(term.ty));
                self.line_if(is_counted, format!("{result}++;"));
            }
            Reduction::Bitwise if !term.ty.is_float() => {
                let operator = self.pick(&["^", "|"]);
                self.line(format!("{result} {operator}= {term};"));
            }
            Reduction::Bitwise | Reduction::DotProduct | Reduction::Sum => {
                self.line(format!("{result} += {term};"));
            }
        }
    }

    /// `int found = -1; for (…) if (src[i] == a) { found = i; break; }`
    pub(super) fn linear_search(&mut self) {
        let ty = self.integer_type();
        let count = self.trip_count();
        let array = self.input_array(ty, &count, None);
        let other_array = self.chance(35).then(|| self.input_buffer(ty, Some(&array)));
        let key = self.constant_or_variable();
        let found = self.declare_local(&["found", "at"], INT, -1);

        let relation = self.pick(&["==", "==", "!=", ">"]);
        let stops_at_first = self.chance(80);

        self.counted_loop(&count, |writer, index| {
            let wanted = match &other_array {
                Some(other_array) => Expr::element(other_array, index, ty),
                None => key,
            };
            let is_match = Expr::element(&array, index, ty).binary(relation, &wanted);

            writer.block(format!("if ({is_match})"), |writer| {
                writer.assign(&found, index);
                if stops_at_first {
                    writer.line("break;");
                }
            });
        });
    }

    /// A hash of an array of bytes, or of the counter itself: `hash = hash * 31 + src[i];`
    pub(super) fn checksum(&mut self) {
        let ty = self.pick(&[UINT, UINT, U16, U8, UWIDE]);
        let count = self.trip_count();
        let start = self.constant_or_variable();
        let hash = Expr::atom(self.declare_local(&["hash", "crc"], ty, start), ty);
        let bytes = self.chance(65).then(|| self.input_array(U8, &count, None));

        self.counted_loop(&count, |writer, index| {
            let input = match &bytes {
                Some(bytes) => Expr::element(bytes, index, U8),
                None => index.clone(),
            };
            let next = writer.next_hash(&hash, &input);
            writer.assign(&hash, next);
        });
    }

    fn next_hash(&mut self, hash: &Expr, input: &Expr) -> Expr {
        match self.between(0..=3) {
            // `hash * 31 + src[i]`
            0 => {
                let multiplier = self.pick(&[31, 33, 10, 65599]);
                hash.with_number("*", multiplier).binary("+", input)
            }
            // `(hash ^ src[i]) * 0x1000193`
            1 => hash.binary("^", input).with_number("*", FNV_PRIME),
            // `hash & 1 ? (hash >> 1) ^ 140 : hash >> 1`
            2 => {
                let low_bit = hash.with_number("&", 1);
                let shifted = hash.with_number(">>", 1);
                low_bit.select(&shifted.with_number("^", CRC8_POLYNOMIAL), &shifted)
            }
            // `(hash << 8) | src[i]`
            _ => {
                let amount = self.pick(&[1, 4, 8]);
                hash.with_number("<<", amount).binary("|", input)
            }
        }
    }

    /// An integer with no operators, other than a literal zero.
    fn constant_or_variable(&mut self) -> Expr {
        self.right_operand(&Expr::number(0), 0)
    }
}
