//! String literals, and the string functions that compilers know.

use crate::generate::builtin::model::{INT, U8, UINT};
use crate::generate::builtin::writer::Writer;

const MESSAGES: &[&str] = &[
    "ok",
    "on",
    "yes",
    "error",
    "ready",
    "timeout",
    "not found",
    "bad request",
    "out of range value",
];

/// Any two of these fit together in the smallest of [`BUFFER_SIZES`].
const WORDS: &[&str] = &["", "a", "ok", "yes", "ready", "timeout", "bad request"];
const BUFFER_SIZES: &[u32] = &[24, 32, 64];

const LENGTH_NAMES: &[&str] = &["size", "width"];

impl Writer {
    /// Passes a literal on, copies it, compares with it, or measures it.
    pub(super) fn string_literal_use(&mut self) {
        let message = self.pick(MESSAGES);
        let alternative = self.pick(MESSAGES);

        match self.between(0..=4) {
            0 => {
                let test = self.condition(0);
                self.pass_string(&format!("{test} ? \"{message}\" : \"{alternative}\""));
            }
            1 => self.pass_local_copy(message),
            2 => self.compare_with_literal(message),
            3 => self.measure_literal(message),
            _ => self.pass_string(&format!("\"{message}\"")),
        }
    }

    /// `char text[6] = "ready"; emit(text);`
    fn pass_local_copy(&mut self, message: &str) {
        let name = self.local_name(&["text", "label"]);
        let size = message.len() + self.pick(&[1, 1, 4, 20]);
        self.line(format!("char {name}[{size}] = \"{message}\";"));
        self.add_hidden_local(&name);
        self.pass_string(&name);
    }

    /// `int same = __builtin_memcmp(src, "ready", 5) == 0;`
    fn compare_with_literal(&mut self, message: &str) {
        let bytes = self.input_buffer(U8, None);
        let length = message.len();
        let is_same = format!("__builtin_memcmp({bytes}, \"{message}\", {length}) == 0");
        self.declare_local(&["same", "match"], INT, is_same);
    }

    /// `int size = 0; while ("ready"[size]) size++;`
    fn measure_literal(&mut self, message: &str) {
        let length = self.declare_local(LENGTH_NAMES, INT, 0);
        self.block(format!("while (\"{message}\"[{length}])"), |writer| {
            writer.line(format!("{length}++;"));
        });
    }

    /// Builds a string in a local buffer, and then examines it or passes it on.
    pub(super) fn string_functions(&mut self) {
        let string = self.build_string();
        let word = self.pick(WORDS);

        let result = match self.between(0..=4) {
            0 => format!("__builtin_strcmp({string}, \"{word}\") == 0"),
            1 => {
                let length = self.between(1..=4);
                format!("__builtin_strncmp({string}, \"{word}\", {length}) != 0")
            }
            2 => format!("__builtin_strchr({string}, 'a') != 0"),
            3 => return self.pass_string(&string),
            _ => format!("__builtin_strlen({string})"),
        };
        self.declare_local(LENGTH_NAMES, UINT, result);
    }

    /// Writes `char line[24]; __builtin_strcpy(line, "ok");`, and returns the buffer's name.
    fn build_string(&mut self) -> String {
        let buffer = self.local_name(&["line", "path"]);
        let word = self.pick(WORDS);
        let size = self.pick(BUFFER_SIZES);
        self.line(format!("char {buffer}[{size}];"));
        self.add_hidden_local(&buffer);

        let start = if self.chance(30) {
            let test = self.condition(0);
            let alternative = self.pick(WORDS);
            format!("{test} ? \"{word}\" : \"{alternative}\"")
        } else {
            format!("\"{word}\"")
        };
        self.line(format!("__builtin_strcpy({buffer}, {start});"));

        if self.chance(50) {
            let suffix = self.pick(WORDS);
            self.line(format!("__builtin_strcat({buffer}, \"{suffix}\");"));
        }
        buffer
    }
}
