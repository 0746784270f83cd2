//! Calls with a varying number of arguments: of the program's own function, and of `snprintf`.

use crate::generate::builtin::model::{INT, UINT};
use crate::generate::builtin::writer::Writer;

/// The conversions for an `int`, and those for an `unsigned`.
const SIGNED_CONVERSIONS: &[&str] = &["%d", "%d", "%3d", "%+d", "%.2d"];
const UNSIGNED_CONVERSIONS: &[&str] = &["%u", "%x", "%02x", "%o", "%8u"];

impl Writer {
    /// Defines a function that folds its arguments, and calls it: `unsigned x = gather(2, a, b);`
    pub(super) fn variadic_call(&mut self) {
        // A name of one word, since `va_arg` must parse as a call does.
        let word = self.global_name(&["word_t", "arg_t"]);
        self.source
            .types
            .push(format!("typedef unsigned {word};\n"));

        let name = self.global_name(&["gather", "combine_all"]);
        let operator = self.pick(&["+", "^", "|", "*"]);
        let take = format!("acc {operator}= __builtin_va_arg(args, {word});");
        let taking = match self.between(0..=2) {
            0 => format!("  {take}"),
            1 => format!("  if (n > 1)\n    {take}"),
            _ => format!("  while (n-- > 0)\n    {take}"),
        };
        self.source.functions.push(format!(
            "static unsigned {name}(int n, ...) {{\n  __builtin_va_list args;\n  unsigned acc = 1;\n  \
             __builtin_va_start(args, n);\n{taking}\n  __builtin_va_end(args);\n  return acc;\n}}\n"
        ));

        let count = self.between(1..=4);
        let arguments: Vec<String> = (0..count)
            .map(|_| format!("(unsigned){}", self.integer_expression(0).as_operand()))
            .collect();
        self.declare_scalar(UINT, format!("{name}({count}, {})", arguments.join(", ")));
    }

    /// `char digits[16]; int printed = __builtin_snprintf(digits, 16, "%02x:%s", a & 255u, "ok");`
    pub(super) fn formatted_string(&mut self) {
        let mut format = String::from(self.pick(&["", "", "id ", "#"]));
        let mut arguments = String::new();

        for _ in 0..self.between(1..=2) {
            let value = self.integer_expression(1).as_operand();
            let (conversion, argument) = match self.between(0..=4) {
                0 => (
                    "%s",
                    format!("{value} ? \"on\" : \"{}\"", self.pick(&["on", "off", ""])),
                ),
                1 => ("%c", format!("(int)({value} & 15) + 'a'")),
                2 => (self.pick(SIGNED_CONVERSIONS), format!("(int){value}")),
                _ => (
                    self.pick(UNSIGNED_CONVERSIONS),
                    format!("(unsigned){value}"),
                ),
            };
            format += conversion;
            arguments += &format!(", {argument}");
        }

        let buffer = self.local_name(&["digits", "note"]);
        let size = self.pick(&[4, 16, 32]);
        self.line(format!("char {buffer}[{size}];"));
        self.add_hidden_local(&buffer);

        let call = format!("__builtin_snprintf({buffer}, {size}, \"{format}\"{arguments})");
        self.declare_local(&["printed", "wanted"], INT, call);
        if self.chance(50) {
            self.declare_scalar(UINT, format!("__builtin_strlen({buffer})"));
        }
    }
}
