//! The named mutations of C.
//!
//! None adds undefined behaviour. New code reads only variables that surely have a value, computes
//! in `unsigned`, and writes only to variables that a mutation made, so the old code does as it
//! did.

/// Formats lines of C, and joins them with line breaks. It comes before the modules that use it.
macro_rules! lines {
    ($($line:literal),+ $(,)?) => {
        [$(format!($line)),+].join("\n")
    };
}

mod control;
mod data;
mod dead;
mod rewrite;
mod step;
mod variables;

use super::types::Types;
use super::{Source, scope};
use crate::domain::Seed;
use crate::language::Mutation;
use Change::{AddCode, AddDeadCode, Rewrite};
use step::Step;

/// A mutation may find nothing to work on in one function, and something in the next.
const ATTEMPTS: u64 = 8;

/// How a mutation changes a program, with the function that does it.
#[derive(Clone, Copy)]
enum Change {
    /// The function gives statements to insert at the step's site.
    AddCode(fn(&mut Step) -> String),
    /// The function gives statements to insert, whose effects provably never happen.
    AddDeadCode(fn(&mut Step) -> String),
    /// The function edits code that is there, or gives `None` if it finds nothing to work on.
    Rewrite(fn(&mut Step) -> Option<()>),
}

/// Defines `CATALOGUE` from rows of a name, a description and a [`Change`].
macro_rules! catalogue {
    ($($name:literal, $about:literal => $change:expr;)*) => {
        pub const CATALOGUE: &[Mutation] = &[$(
            Mutation {
                name: $name,
                about: $about,
                adds_dead_code: matches!($change, AddDeadCode(_)),
                apply: |_, program, seed| apply($change, program.source(), seed),
            }
        ),*];
    };
}

catalogue! {
    "add-loop", "a counted for loop" => AddCode(control::counted_loop);
    "add-while", "a loop that runs until a value is used up" => AddCode(control::while_loop);
    "add-do-while", "a loop that counts down" => AddCode(control::do_while);
    "add-nested-loops", "a loop within a loop" => AddCode(control::nested_loops);
    "add-if", "a conditional" => AddCode(control::conditional);
    "add-else-if", "a ladder of conditionals" => AddCode(control::ladder);
    "add-nested-ifs", "conditionals within a conditional" => AddCode(control::nested_conditionals);
    "add-switch", "a switch" => AddCode(control::switch);
    "add-goto", "a jump over a statement" => AddCode(control::jump);
    "add-call", "a call to an outside function" => AddCode(control::call);
    "add-helper", "a static function, and calls to it" => AddCode(control::helper);
    "add-arithmetic", "a longer expression" => AddCode(data::arithmetic);
    "add-float", "floating-point arithmetic" => AddCode(data::float);
    "add-pointer", "a write through a pointer to one of two variables" => AddCode(data::pointer);
    "add-array", "a local array, filled and read" => AddCode(data::array);
    "add-global-array", "a loop over a global array" => AddCode(data::global_array);
    "add-table", "a look-up in a constant table" => AddCode(data::table);
    "add-struct", "a struct, initialised and copied" => AddCode(data::record);
    "add-struct-argument", "a struct passed by value" => AddCode(data::record_argument);
    "add-union", "a union, written whole and read in parts" => AddCode(data::union);
    "add-bit-fields", "writes to bit-fields" => AddCode(data::bit_fields);

    "complicate-condition", "a second test within a condition" => Rewrite(rewrite::complicate_condition);
    "nest-in-loop", "a statement moves into a loop that runs it once" => Rewrite(rewrite::nest_in_loop);
    "nest-in-branches", "a statement moves into both arms of a conditional" => Rewrite(rewrite::nest_in_branches);
    "mix-into-result", "another value joins what a function returns" => Rewrite(rewrite::mix_into_result);
    "change-type", "a variable gets another width" => Rewrite(variables::change_type);
    "add-volatile", "a variable becomes volatile" => Rewrite(variables::add_volatile);
    "add-const", "a variable that is never written becomes const" => Rewrite(variables::add_const);

    "dead-if", "code under a constant false condition" => AddDeadCode(dead::constant_condition);
    "dead-loop", "a loop of no rounds" => AddDeadCode(dead::empty_loop);
    "dead-jump", "code that a goto always jumps over" => AddDeadCode(dead::jumped_over);
    "dead-bits", "code under a test of bits that can't hold" => AddDeadCode(dead::impossible_bits);
    "dead-range", "code under a test for a value out of its range" => AddDeadCode(dead::impossible_range);
    "dead-contradiction", "code under two tests that exclude each other" => AddDeadCode(dead::contradiction);
    "dead-case", "a case that the switch can't reach" => AddDeadCode(dead::impossible_case);
    "dead-flag", "code under a static flag that is never set" => AddDeadCode(dead::unset_flag);
    "dead-local", "code under a test of a local whose value is known" => AddDeadCode(dead::known_local);
}

fn apply(change: Change, bytes: &[u8], seed: Seed) -> Option<Vec<u8>> {
    let source = Source::parse(bytes)?;
    let types = Types::of(&source);
    let functions = scope::functions(&source);

    (0..ATTEMPTS).find_map(|attempt| {
        let mut step = Step::new(&source, &types, &functions, seed.nth(attempt))?;
        match change {
            AddCode(write) | AddDeadCode(write) => {
                let statements = write(&mut step);
                step.insert(&statements);
            }
            Rewrite(rewrite) => rewrite(&mut step)?,
        }
        Some(step.finish())
    })
}
