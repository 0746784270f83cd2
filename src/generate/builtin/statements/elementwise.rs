//! The same operation on each element of an array, which a compiler may vectorise.

use crate::generate::builtin::model::{Expr, Scalar};
use crate::generate::builtin::writer::Writer;

impl Writer {
    /// `for (…) dst[i] = src[i] + in[i];`
    pub(super) fn elementwise_loop(&mut self) {
        let operation = self.elementwise_operation();
        let count = self.trip_count();
        self.counted_loop(&count, |writer, index| {
            writer.line(operation.statement_at(index));
        });
    }

    /// `dst[0] = src[0] + 1; dst[1] = src[1] + 1;`
    pub(super) fn elementwise_unrolled(&mut self) {
        let operation = self.elementwise_operation();
        let count = self.pick(&[2, 3, 4, 4, 6, 8]);
        for index in 0..count {
            self.line(operation.statement_at(&Expr::number(index)));
        }
    }

    fn elementwise_operation(&mut self) -> ElementwiseOperation {
        let destination_type = self.scalar_type();
        let destination = self.output_array(destination_type);

        let input_type = self.source_type(destination_type);
        let is_in_place = self.chance(30);
        let (source, source_type) = if is_in_place {
            (destination.clone(), destination_type)
        } else {
            (
                self.input_buffer(input_type, Some(&destination)),
                input_type,
            )
        };

        let right = self.elementwise_right_operand(&source, source_type);
        let combination = if source_type.is_float() {
            self.pick(FLOAT_COMBINATIONS)
        } else {
            self.pick(INTEGER_COMBINATIONS)
        };

        ElementwiseOperation {
            destination,
            source,
            source_type,
            combination,
            right,
        }
    }

    fn elementwise_right_operand(&mut self, source: &str, ty: Scalar) -> RightOperand {
        let array = self.chance(40).then(|| self.input_buffer(ty, Some(source)));
        let mut value = self.constant(ty);
        if self.chance(35) {
            value = self.expression(ty, 0);
        }

        match array {
            Some(array) => RightOperand::ElementOf(array),
            None => RightOperand::Fixed(value),
        }
    }
}

/// What is done to each element: `dst[i] = src[i] + in[i];`
struct ElementwiseOperation {
    destination: String,
    source: String,
    source_type: Scalar,
    combination: Combination,
    right: RightOperand,
}

#[derive(Clone, Copy)]
enum Combination {
    /// `src[i] + right`
    Arithmetic(&'static str),
    /// `src[i] < right ? src[i] : right`
    SelectBy(&'static str),
    /// `right`
    RightAlone,
}

const FLOAT_COMBINATIONS: &[Combination] = &[
    Combination::Arithmetic("+"),
    Combination::Arithmetic("*"),
    Combination::Arithmetic("-"),
    Combination::SelectBy("<"),
    Combination::RightAlone,
];

const INTEGER_COMBINATIONS: &[Combination] = &[
    Combination::Arithmetic("+"),
    Combination::Arithmetic("+"),
    Combination::Arithmetic("-"),
    Combination::Arithmetic("*"),
    Combination::Arithmetic("^"),
    Combination::Arithmetic("&"),
    Combination::Arithmetic("|"),
    Combination::SelectBy("<"),
    Combination::SelectBy(">"),
    Combination::RightAlone,
];

enum RightOperand {
    /// The element with the same index in this array.
    ElementOf(String),
    /// The same value for every element.
    Fixed(Expr),
}

impl ElementwiseOperation {
    fn statement_at(&self, index: &Expr) -> String {
        let left = Expr::element(&self.source, index, self.source_type);
        let right = match &self.right {
            RightOperand::ElementOf(array) => Expr::element(array, index, self.source_type),
            RightOperand::Fixed(value) => value.clone(),
        };

        let value = match self.combination {
            Combination::Arithmetic(operator) => left.binary(operator, &right),
            Combination::SelectBy(relation) => left.select_by(relation, &right),
            Combination::RightAlone => right,
        };
        format!("{}[{index}] = {value};", self.destination)
    }
}
