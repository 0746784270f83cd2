//! Named mutations of C.
//!
//! None adds undefined behaviour. New code reads only variables that surely have a value, computes
//! in `unsigned`, and writes only to variables that a mutation made, so the old code does as it did.

mod dead;
mod grow;
mod rewrite;
mod step;

use crate::domain::Seed;
use crate::language::Mutation;
use step::Step;

/// Defines the catalogue. Each entry is a name, what it does, and a function of a [`Step`].
macro_rules! catalogue {
    ($($dead:literal $name:literal $about:literal $apply:path;)*) => {
        pub const CATALOGUE: &[Mutation] = &[$(Mutation { name: $name, about: $about, adds_dead_code: $dead, apply: |_, program, seed| apply(program.source(), seed, $apply) }),*];
    };
}

catalogue! {
    false "add-loop" "a counted for loop" grow::counted_loop;
    false "add-while" "a loop that runs until a value is used up" grow::while_loop;
    false "add-do-while" "a loop that counts down" grow::do_while;
    false "add-nested-loops" "a loop within a loop" grow::nested_loops;
    false "add-if" "a conditional" grow::conditional;
    false "add-else-if" "a ladder of conditionals" grow::ladder;
    false "add-nested-ifs" "conditionals within a conditional" grow::nested_conditionals;
    false "add-switch" "a switch" grow::switch;
    false "add-goto" "a jump over a statement" grow::jump;
    false "add-call" "a call to an outside function" grow::call;
    false "add-helper" "a static function, and calls to it" grow::helper;
    false "add-arithmetic" "a longer expression" grow::arithmetic;
    false "add-float" "floating-point arithmetic" grow::float;
    false "add-pointer" "a write through a pointer to one of two variables" grow::pointer;
    false "add-array" "a local array, filled and read" grow::array;
    false "add-global-array" "a loop over a global array" grow::global_array;
    false "add-table" "a look-up in a constant table" grow::table;
    false "add-struct" "a struct, initialised and copied" grow::record;
    false "add-struct-argument" "a struct passed by value" grow::record_argument;
    false "add-union" "a union, written whole and read in parts" grow::union;
    false "add-bit-fields" "writes to bit-fields" grow::bit_fields;
    false "complicate-condition" "a second test within a condition" rewrite::complicate_condition;
    false "nest-in-loop" "a statement moves into a loop that runs it once" rewrite::nest_in_loop;
    false "nest-in-branches" "a statement moves into both arms of a conditional" rewrite::nest_in_branches;
    false "mix-into-result" "another value joins what a function returns" rewrite::mix_into_result;
    false "change-type" "a variable gets another width" rewrite::change_type;
    false "add-volatile" "a variable becomes volatile" rewrite::add_volatile;
    false "add-const" "a variable that is never written becomes const" rewrite::add_const;
    true "dead-if" "code under a constant false condition" dead::constant_condition;
    true "dead-loop" "a loop of no rounds" dead::empty_loop;
    true "dead-jump" "code that a goto always jumps over" dead::jumped_over;
    true "dead-bits" "code under a test of bits that can't hold" dead::impossible_bits;
    true "dead-range" "code under a test for a value out of its range" dead::impossible_range;
    true "dead-contradiction" "code under two tests that exclude each other" dead::contradiction;
    true "dead-case" "a case that the switch can't reach" dead::impossible_case;
    true "dead-flag" "code under a static flag that is never set" dead::unset_flag;
    true "dead-local" "code under a test of a local whose value is known" dead::known_local;
}

fn apply(bytes: &[u8], seed: Seed, mutate: fn(&mut Step) -> Option<()>) -> Option<Vec<u8>> {
    let source = super::Source::parse(bytes)?;
    let types = super::types::Types::of(&source);
    let functions = super::scope::functions(&source);
    // A mutation may find nothing to work on in one function, and something in the next.
    (0..8).find_map(|attempt| {
        let mut step = Step::new(&source, &types, &functions, seed.nth(attempt))?;
        mutate(&mut step)?;
        Some(step.finish())
    })
}
