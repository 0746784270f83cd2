//! Loops that write arrays, in forms that compilers try to recognise: fills, copies and swaps.

use crate::generate::builtin::BUFFER_LENGTH;
use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{Access, Expr, Scalar, Type};
use crate::generate::builtin::writer::Writer;

/// The longest local array that takes the place of an input.
const MAX_LOCAL_INPUT_LENGTH: i128 = 16;

#[derive(Clone, Copy, PartialEq)]
enum CopyKind {
    /// `dst[i] = dst[i + 1];`
    ShiftDown,
    /// `__builtin_memcpy(dst, src, n * sizeof *dst);`, if the two have one type.
    LibraryCall,
    /// `dst[i] = src[7 - i];`
    Reversed,
    /// `dst[i] = src[2 * i];`
    EveryOther,
    /// `dst[i] = src[i];`
    Plain,
}

/// What each element changes places with.
#[derive(Clone, Copy, PartialEq)]
enum SwapWith {
    /// It is the same element of another array.
    OtherArray,
    /// It is the next element, if the two are out of order, as in a bubble sort.
    Next,
    /// It is the element as far from the other end, which reverses the array.
    Opposite,
}

#[derive(Clone, Copy, PartialEq)]
enum MatrixOperation {
    Identity,
    Transpose,
    OuterProduct,
    RowSums,
}

impl Writer {
    /// `short arr[4] = {1, a};`, or an array of zeros that a loop then fills.
    pub(super) fn local_array(&mut self) {
        const NAMES: &[&str] = &["arr", "vals", "part"];

        let element = self.scalar_type();
        let length = self.pick(&[2, 2, 3, 4, 4, 5, 8, 12, 16, 32]);
        let ty = Type::array_of(element, length);

        let is_filled_by_loop = self.chance(40);
        if !is_filled_by_loop {
            let initialiser = self.local_initialiser(&ty);
            self.declare_local(NAMES, ty, initialiser);
            return;
        }

        let array = self.declare_local(NAMES, ty, "{0}");
        self.counted_loop(&Expr::number(length), |writer, index| {
            let value = writer.expression(element, 1);
            writer.line(format!("{array}[{index}] = {value};"));
        });
        self.mark_unread(&array);
    }

    /// `for (…) dst[i] = 0;`, or a call of `memset`.
    pub(super) fn fill_array(&mut self) {
        let ty = self.scalar_type();
        let count = self.trip_count();
        let array = self.output_array(ty);

        let fixed_value = match self.between(0..=5) {
            0 => {
                self.line(format!(
                    "__builtin_memset({array}, 0, {count} * sizeof *{array});"
                ));
                return;
            }
            1 => Some(Expr::number(0)),
            2 => Some(self.constant(ty)),
            3 => Some(self.expression(ty, 0)),
            _ => None,
        };

        self.counted_loop(&count, |writer, index| {
            let value = fixed_value.unwrap_or_else(|| writer.function_of_index(index));
            writer.line(format!("{array}[{index}] = {value};"));
        });
    }

    /// `i`, or `i * 3`.
    fn function_of_index(&mut self, index: &Expr) -> Expr {
        if self.chance(50) {
            return index.clone();
        }
        let operator = self.pick(&["*", "+", "^"]);
        index.binary(operator, &self.integer_constant())
    }

    /// One of the copies in [`CopyKind`].
    pub(super) fn copy_array(&mut self) {
        use CopyKind::{EveryOther, LibraryCall, Plain, Reversed, ShiftDown};

        let ty = self.scalar_type();
        let count = self.trip_count();
        let destination = self.output_array(ty);
        let source_type = self.source_type(ty);
        let kind = self.pick(&[ShiftDown, LibraryCall, Reversed, EveryOther, Plain, Plain]);

        let source = match kind {
            ShiftDown => destination.clone(),
            // A local array would be too short for this.
            EveryOther => self.input_buffer(source_type, Some(&destination)),
            _ => self.input_array(source_type, &count, Some(&destination)),
        };

        if kind == LibraryCall && source_type == ty {
            self.library_copy(&destination, &source, &count);
            return;
        }

        self.counted_loop(&count, |writer, index| {
            let source_index = match kind {
                ShiftDown => format!("{index} + 1"),
                Reversed => format!("{} - {index}", count.range.max - 1),
                EveryOther => format!("2 * {index}"),
                LibraryCall | Plain => index.to_string(),
            };
            writer.line(format!(
                "{destination}[{index}] = {source}[{source_index}];"
            ));
        });
    }

    /// `__builtin_memcpy(dst, src, n * sizeof *dst);`
    fn library_copy(&mut self, destination: &str, source: &str, count: &Expr) {
        // A helper may be passed the same pointer twice.
        let function = if self.is_in_entry_function() {
            "__builtin_memcpy"
        } else {
            "__builtin_memmove"
        };
        let size = format!("{count} * sizeof *{destination}");
        self.line(format!("{function}({destination}, {source}, {size});"));
    }

    /// A loop that swaps each element with another, as [`SwapWith`] says.
    pub(super) fn swap_elements(&mut self) {
        let ty = self.scalar_type();
        let count = self.trip_count();
        let swap_with = self.pick(&[SwapWith::OtherArray, SwapWith::Next, SwapWith::Opposite]);

        let array = self.output_array(ty);
        let other_array = if swap_with == SwapWith::OtherArray {
            self.buffer_except(ty, Access::Write, Some(&array)).name
        } else {
            array.clone()
        };

        self.counted_loop(&count, |writer, index| {
            let other_index = match swap_with {
                SwapWith::OtherArray => index.to_string(),
                SwapWith::Next => format!("{index} + 1"),
                SwapWith::Opposite => format!("{} - {index}", 2 * count.range.max - 1),
            };
            let first = Expr::element(&array, index, ty);
            let second = Expr::element(&other_array, other_index, ty);

            if swap_with == SwapWith::Next {
                let head = format!("if ({first} > {second})");
                writer.block(head, |writer| writer.swap(&first, &second));
            } else {
                writer.swap(&first, &second);
            }
        });
    }

    /// `int old = dst[i]; dst[i] = out[i]; out[i] = old;`
    fn swap(&mut self, first: &Expr, second: &Expr) {
        let saved = self.declare_local(&["old", "held"], first.ty, first);
        self.mark_read(&saved);
        self.assign(first, second);
        self.assign(second, saved);
    }

    /// Two loops over a small square matrix: `dst[i * 4 + j] = src[j * 4 + i];`
    pub(super) fn matrix_loops(&mut self) {
        use MatrixOperation::{Identity, OuterProduct, RowSums, Transpose};

        let ty = self.scalar_type();
        let side = Expr::number(self.pick(&[2, 2, 3, 4, 8]));
        let operation = self.pick(&[Identity, Transpose, OuterProduct, RowSums]);
        let output = self.output_array(ty);
        let input = match operation {
            Identity => String::new(),
            _ => self.input_buffer(ty, Some(&output)),
        };

        let element = |array: &str, index: &Expr| Expr::element(array, index, ty);
        let cell = |array: &str, row: &Expr, column: &Expr| {
            Expr::element(array, format!("{row} * {side} + {column}"), ty)
        };
        let write_cell = |writer: &mut Self, row: &Expr, column: &Expr| {
            let target = match operation {
                RowSums => element(&output, row),
                _ => cell(&output, row, column),
            };
            let value = match operation {
                Identity => row.binary("==", column),
                Transpose => cell(&input, column, row),
                OuterProduct => element(&input, row).binary("*", &element(&input, column)),
                RowSums => target.binary("+", &cell(&input, row, column)),
            };
            writer.assign(target, value);
        };

        self.counted_loop(&side, |writer, row| {
            writer.counted_loop(&side, |writer, column| write_cell(writer, row, column));
        });
    }

    /// The name of a global array or a parameter, with [`BUFFER_LENGTH`] elements to write.
    pub(super) fn output_array(&mut self, element: Scalar) -> String {
        if self.wants(Feature::Globals, 50) {
            self.new_global(Type::array_of(element, BUFFER_LENGTH)).name
        } else {
            self.buffer(element, Access::Write).name
        }
    }

    /// The name of a parameter, other than `excluded`, with [`BUFFER_LENGTH`] elements to read.
    pub(super) fn input_buffer(&mut self, element: Scalar, excluded: Option<&str>) -> String {
        self.buffer_except(element, Access::Read, excluded).name
    }

    /// Like [`Writer::input_buffer`], but it may be a local array of only `count` elements, whose
    /// values the compiler can see.
    pub(super) fn input_array(
        &mut self,
        element: Scalar,
        count: &Expr,
        excluded: Option<&str>,
    ) -> String {
        let wants_local = self.wants(Feature::Constants, 75)
            || self.wants(Feature::LocalArray, 75)
            || self.wants(Feature::Tables, 75);
        let length = count.range.max;
        if !wants_local || length > MAX_LOCAL_INPUT_LENGTH {
            return self.input_buffer(element, excluded);
        }

        let ty = Type::array_of(element, length as u32);
        let initialiser = self.mixed_initialiser(&ty, 60);
        let array = self.declare_local(&["taps", "keys"], ty, initialiser);
        self.mark_read(&array);
        array
    }

    /// A type whose values may be stored in a `destination`, and most often that type itself.
    /// It is a float only if `destination` is, since a float may not fit in an integer.
    pub(super) fn source_type(&mut self, destination: Scalar) -> Scalar {
        if self.chance(70) {
            destination
        } else {
            self.integer_type()
        }
    }
}
