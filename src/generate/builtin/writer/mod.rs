//! The state of the program being written.
//!
//! Parameters, globals and types are made when they are first wanted, so a program has nothing in
//! it that it does not use.

mod blocks;
mod functions;
mod names;
mod places;
mod random;
mod types;
mod variables;

use std::collections::HashSet;

use rand::rngs::ChaCha8Rng;

pub use functions::{Continue, Function, Role, Signature};

use super::feature::{self, Feature};
use super::model::{StructDefinition, Variable, with_int_width};
use crate::domain::{IntWidth, Seed};

/// Writes the C source that a seed gives.
pub fn write_program(seed: Seed, width: IntWidth) -> String {
    with_int_width(width, || write(seed))
}

fn write(seed: Seed) -> String {
    let mut writer = Writer::new(seed);
    writer.entry_function();

    // A helper with two callers is no longer inlined as a matter of course.
    if !writer.helpers.is_empty() && writer.chance(35) {
        writer.entry_function();
    }

    writer.into_source()
}

/// A program under way.
///
/// Nearly every method draws random numbers, so the order of calls decides what a seed gives.
pub struct Writer {
    rng: ChaCha8Rng,
    features: Vec<Feature>,
    /// The names that are taken at file scope.
    global_names: HashSet<String>,

    /// The text of the file so far.
    pub source: Source,
    /// The function whose body is being written.
    pub function: Function,

    pub structs: Vec<StructDefinition>,
    pub globals: Vec<Variable>,
    /// The functions that the program defines for its entry functions to call.
    pub helpers: Vec<Signature>,
    /// The functions that the program declares, but does not define.
    pub externals: Vec<Signature>,
    /// The name of the external function that a failed check calls, once it is declared.
    pub failure_handler: Option<String>,
}

/// The sections of the file, in their order. Each item ends with a newline.
#[derive(Default)]
pub struct Source {
    pub types: Vec<String>,
    pub declarations: Vec<String>,
    pub functions: Vec<String>,
}

impl Writer {
    fn new(seed: Seed) -> Self {
        let mut rng = seed.rng();
        let features = feature::draw(&mut rng);

        Self {
            rng,
            features,
            global_names: HashSet::new(),
            source: Source::default(),
            function: Function::default(),
            structs: Vec::new(),
            globals: Vec::new(),
            helpers: Vec::new(),
            externals: Vec::new(),
            failure_handler: None,
        }
    }

    /// Joins the types, the declarations and each function, with blank lines between them.
    fn into_source(self) -> String {
        let source = self.source;

        let mut paragraphs = vec![source.types.concat(), source.declarations.concat()];
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        paragraphs.extend(source.functions);
        paragraphs.join("\n")
    }
}
