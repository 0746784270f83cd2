//! Arrays that are sized when the program runs, on the heap or on the stack.

use super::counted_loops::COUNTER_NAMES;
use crate::generate::builtin::model::{Expr, INT, Scalar, Type, ValueRange, Variable};
use crate::generate::builtin::writer::Writer;

impl Writer {
    /// Makes an array, fills it, and puts it to use.
    pub(super) fn dynamic_array(&mut self) {
        self.provide_local();
        let element = self.scalar_type();
        let name = self.local_name(&["work", "room"]);

        if self.chance(50) {
            self.heap_array(&name, element);
        } else {
            self.variable_length_array(&name, element);
        }
    }

    /// ```c
    /// int *work = __builtin_malloc(4 * sizeof *work);
    /// if (!work)
    ///   return;
    /// …
    /// __builtin_free(work);
    /// ```
    fn heap_array(&mut self, array: &str, element: Scalar) {
        let length = if self.chance(60) {
            Expr::number(self.pick(&[1, 2, 4, 16]))
        } else {
            self.nonzero_count()
        };

        let size = size_in_bytes(array, &length);
        self.line(format!("{element} *{array} = __builtin_malloc({size});"));
        let exit = self.return_statement();
        self.line_if(format!("!{array}"), exit);

        self.fill_and_use(array, element, &length);
        self.line(format!("__builtin_free({array});"));
    }

    /// `{ int work[n + 1]; … }`, in a block of its own, since no jump may enter the array's scope.
    fn variable_length_array(&mut self, array: &str, element: Scalar) {
        let length = self.nonzero_count();

        self.line("{");
        self.function.depth += 1;
        self.line(format!("{element} {array}[{length}];"));
        self.fill_and_use(array, element, &length);
        self.function.depth -= 1;
        self.line("}");
    }

    /// `n + 1`
    fn nonzero_count(&mut self) -> Expr {
        self.count_parameter().with_number("+", 1)
    }

    fn fill_and_use(&mut self, array: &str, element: Scalar, length: &Expr) {
        let scope_start = self.scope_start();
        if self.chance(40) {
            let size = size_in_bytes(array, length);
            self.line(format!("__builtin_memset({array}, 0, {size});"));
        } else {
            self.fill_every_element(array, element, length);
        }

        // The end of its scope puts the array to use, within the elements that it surely has.
        let ty = Type::array_of(element, length.range.min as u32);
        self.add_local(Variable::writable(array, ty).into_unread());
        self.close_scope(scope_start);
        self.add_hidden_local(array);
    }

    /// `for (int i = 0; i < n + 1; i++) work[i] = a + i;`
    ///
    /// [`Writer::counted_loop`] will not do here, since it may skip elements.
    fn fill_every_element(&mut self, array: &str, element: Scalar, length: &Expr) {
        let name = self.local_name(COUNTER_NAMES);
        let index = Expr::bounded(name, INT, ValueRange::new(0, length.range.max));
        let value = self.expression(element, 0).binary("+", &index);

        let head = format!("for (int {index} = 0; {index} < {length}; {index}++)");
        self.block(head, |writer| {
            writer.line(format!("{array}[{index}] = {value};"));
        });
    }
}

/// `(n + 1) * sizeof *work`
fn size_in_bytes(array: &str, length: &Expr) -> String {
    format!("{} * sizeof *{array}", length.as_operand())
}
