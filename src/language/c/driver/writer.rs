//! The text of a driver while it is being written.

use crate::language::c::Source;
use crate::language::c::types::Types;

/// Records within records multiply the places that a driver must fill. Past so many, it gives up.
const MAX_PLACES: usize = 20_000;

/// Writes one program's part of a driver. `functions.rs` and `values.rs` have more of its methods.
pub struct Writer<'a> {
    pub source: &'a Source<'a>,
    pub types: &'a Types<'a>,
    text: String,
    program_number: usize,
    names_made: usize,
    places_visited: usize,
}

impl<'a> Writer<'a> {
    pub fn new(source: &'a Source<'a>, types: &'a Types<'a>, program_number: usize) -> Self {
        Self {
            source,
            types,
            text: String::new(),
            program_number,
            names_made: 0,
            places_visited: 0,
        }
    }

    /// The text, unless the writer gave up.
    pub fn finish(self) -> Option<String> {
        (!self.has_given_up()).then_some(self.text)
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text.push('\n');
    }

    pub fn fresh_name(&mut self) -> String {
        self.names_made += 1;
        format!("bh_{}_{}", self.program_number, self.names_made)
    }

    /// Writes a loop over `count` elements of `array`, unless `write_body` writes nothing for one.
    pub fn for_each_element(
        &mut self,
        array: &str,
        count: &str,
        write_body: impl FnOnce(&mut Self, &str),
    ) {
        let index = self.fresh_name();
        let loop_start = self.text.len();
        // The index is declared in a block around the loop, as C89 has no declaration in a `for`.
        self.line(format!(
            "{{ unsigned {index}; for ({index} = 0; {index} < {count}; {index}++) {{"
        ));

        let body_start = self.text.len();
        write_body(self, &format!("{array}[{index}]"));

        if self.text.len() == body_start {
            self.text.truncate(loop_start);
        } else {
            self.line("} }");
        }
    }

    /// Counts one more variable, field or element toward the limit.
    pub fn count_place(&mut self) {
        self.places_visited += 1;
    }

    pub fn has_given_up(&self) -> bool {
        self.places_visited > MAX_PLACES
    }
}
