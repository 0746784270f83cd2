//! Byte-by-byte loads and stores of a number, which a compiler may merge into one.

use crate::generate::builtin::model::{Expr, U8, U16, UINT, UWIDE};
use crate::generate::builtin::writer::Writer;

/// The names of a number that is being put together from bytes, or taken apart.
const WORD_NAMES: &[&str] = &["raw", "packed"];

impl Writer {
    /// Turns a number into bytes or bytes into a number, in either byte order.
    pub(super) fn serialise(&mut self) {
        let ty = self.pick(&[U16, UINT, UINT, UWIDE]);
        let is_big_endian = self.chance(50);
        let uses_loop = self.chance(35);

        let (direction, bytes, word) = if self.chance(50) {
            let bytes = self.output_array(U8);
            let value = self.integer_expression(0);
            let word = self.declare_local(WORD_NAMES, ty, value);
            self.mark_read(&word);
            (Direction::ToBytes, bytes, word)
        } else {
            let bytes = self.input_buffer(U8, None);
            let word = self.declare_local(WORD_NAMES, ty, 0);
            (Direction::FromBytes, bytes, word)
        };
        let serialisation = Serialisation {
            word: Expr::atom(word, ty),
            bytes,
            direction,
            is_big_endian,
        };

        let byte_count = serialisation.byte_count();
        if uses_loop {
            self.counted_loop(&Expr::number(byte_count), |writer, index| {
                writer.line(serialisation.statement_at(index));
            });
        } else {
            for index in 0..byte_count {
                self.line(serialisation.statement_at(&Expr::number(index)));
            }
        }
    }
}

/// Moves a number to or from an array of bytes.
struct Serialisation {
    word: Expr,
    bytes: String,
    direction: Direction,
    is_big_endian: bool,
}

#[derive(Clone, Copy)]
enum Direction {
    ToBytes,
    FromBytes,
}

impl Serialisation {
    fn byte_count(&self) -> u32 {
        self.word.ty.bits() / 8
    }

    /// `dst[1] = raw >> 8;`, or `raw |= (unsigned)src[1] << 8;`.
    fn statement_at(&self, index: &Expr) -> String {
        let word = &self.word;
        let byte = Expr::element(&self.bytes, index, U8);
        let offset = self.bit_offset(index);

        match self.direction {
            Direction::ToBytes => format!("{byte} = {};", word.binary(">>", &offset)),
            Direction::FromBytes => {
                format!("{word} |= {};", byte.cast(word.ty).binary("<<", &offset))
            }
        }
    }

    /// Where the byte at `index` lies within the word: `16`, `i * 8` or `24 - i * 8`.
    fn bit_offset(&self, index: &Expr) -> Expr {
        let mut offset = index.with_number("*", 8);
        if self.is_big_endian {
            let highest = Expr::number(8 * (self.byte_count() - 1));
            offset = highest.binary("-", &offset);
        }

        if offset.range.is_constant() {
            Expr::number(offset.range.min)
        } else {
            offset
        }
    }
}
