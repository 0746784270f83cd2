//! Statements that call the program's own functions.

use crate::generate::builtin::model::{Expr, UINT};
use crate::generate::builtin::writer::{Role, Writer};

impl Writer {
    /// One to three calls of the helper that has side effects: `store(dst, 3);`
    pub(super) fn procedure_calls(&mut self) {
        let Some(procedure) = self.helper(Role::Procedure) else {
            self.assignment();
            return;
        };

        for _ in 0..self.pick(&[1, 2, 2, 3]) {
            let call = self.call(&procedure);
            self.line(format!("{call};"));
        }
    }

    /// `val = handlers[i](val);`, once or in a loop over the table.
    pub(super) fn table_dispatch(&mut self) {
        let table = self.global_name(&["handlers", "ops"]);
        let length = self.pick(&[2, 2, 3, 4]);
        self.define_dispatch_table(&table, length);

        let start = self.integer_expression(0);
        let value = self.declare_local(&["val", "flow"], UINT, start);
        let call_through_table = |writer: &mut Self| {
            let index = writer.index_below(length);
            writer.line(format!("{value} = {table}[{index}]({value});"));
        };

        if self.chance(60) {
            self.counted_loop(&Expr::number(length), |writer, _| {
                call_through_table(writer)
            });
        } else {
            call_through_table(self);
        }
        self.mark_unread(&value);
    }

    /// `static unsigned (*const handlers[])(unsigned) = {op_a, op_b};`
    fn define_dispatch_table(&mut self, table: &str, length: u32) {
        let entries: Vec<String> = (0..length).map(|_| self.define_table_entry()).collect();
        let entries = entries.join(", ");
        let constness = self.pick(&["const ", "const ", ""]);

        // The table goes among the functions, since it must come after those that it names.
        self.source.functions.push(format!(
            "static unsigned (*{constness}{table}[])(unsigned) = {{{entries}}};\n"
        ));
    }

    /// Defines `static unsigned op_a(unsigned v) { return v * 3; }`, and returns its name.
    fn define_table_entry(&mut self) -> String {
        let name = self.global_name(&["op_a", "op_b", "op_c", "op_d"]);
        let result = self.constant_operation().apply(&Expr::atom("v", UINT));
        self.define_unsigned_function(&name, "unsigned v", result);
        name
    }
}
