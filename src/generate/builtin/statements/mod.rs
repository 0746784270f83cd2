//! Chooses statements. Each module here writes one family of them.

mod algebra;
mod array_loops;
mod assignments;
mod branches;
mod checks;
mod counted_loops;
mod dynamic_arrays;
mod elementwise;
mod external_calls;
mod helper_calls;
mod pointers;
mod qualifiers;
mod reductions;
mod serialisation;
mod strings;
mod structs;
mod switches;
mod variadic;
mod vectors;
mod while_loops;

use super::feature::Feature;
use super::writer::Writer;

/// A method that writes one kind of statement, or a few statements that belong together.
type Form = fn(&mut Writer);

/// The statements that write nothing outside their function.
const PURE: &[(Feature, Form)] = &[
    (Feature::EarlyReturn, Writer::early_return),
    (Feature::ValueSwitch, Writer::value_switch),
    (Feature::LocalArray, Writer::local_array),
    (Feature::StructInit, Writer::local_struct),
    (Feature::Unions, Writer::type_pun),
    (Feature::Aliases, Writer::aliasing_store),
    (Feature::Reduce, Writer::reduction),
    (Feature::Search, Writer::linear_search),
    (Feature::Checksum, Writer::checksum),
    (Feature::Overflow, Writer::checked_arithmetic),
    (Feature::Qualifiers, Writer::qualified_local),
    (Feature::Dispatch, Writer::table_dispatch),
    (Feature::Algebra, Writer::integer_formulas),
    (Feature::Algebra, Writer::integer_formulas),
    (Feature::FloatAlgebra, Writer::float_formulas),
    (Feature::Variadic, Writer::variadic_call),
];

/// The statements that hold other statements.
const COMPOUND: &[(Feature, Form)] = &[
    (Feature::If, Writer::if_statement),
    (Feature::Ladder, Writer::else_if_ladder),
    (Feature::Switch, Writer::switch),
    (Feature::Goto, Writer::forward_goto),
    (Feature::For, Writer::any_loop),
    (Feature::TinyLoop, Writer::any_loop),
    (Feature::Countdown, Writer::any_loop),
    (Feature::While, Writer::any_loop),
    (Feature::DoWhile, Writer::any_loop),
    (Feature::Stride, Writer::any_loop),
    (Feature::LoopExit, Writer::any_loop),
    (Feature::NestedLoops, Writer::nested_loops),
    (Feature::Converge, Writer::converging_loop),
    (Feature::Chase, Writer::loop_to_limit),
    (Feature::SharedCounter, Writer::any_loop),
    (Feature::Twins, Writer::similar_arms),
    (Feature::StateMachine, Writer::state_machine),
    (Feature::Flags, Writer::flag_tests),
    (Feature::Lists, Writer::list_traversal),
    (Feature::Assumptions, Writer::loop_with_assumption),
];

/// The statements that have side effects.
const IMPURE: &[(Feature, Form)] = &[
    (Feature::StructCopy, Writer::copy_struct),
    (Feature::BitFields, Writer::set_fields),
    (Feature::Structs, Writer::set_fields),
    (Feature::Volatile, Writer::volatile_accesses),
    (Feature::Vectors, Writer::vector_stores),
    (Feature::Calls, Writer::external_calls),
    (Feature::ByValue, Writer::external_calls),
    (Feature::Strings, Writer::string_literal_use),
    (Feature::Callbacks, Writer::callback_calls),
    (Feature::Procedures, Writer::procedure_calls),
    (Feature::Walk, Writer::pointer_loop),
    (Feature::Fill, Writer::fill_array),
    (Feature::Copy, Writer::copy_array),
    (Feature::Elementwise, Writer::elementwise_loop),
    (Feature::Unrolled, Writer::elementwise_unrolled),
    (Feature::Serialise, Writer::serialise),
    (Feature::Swap, Writer::swap_elements),
    (Feature::Matrix, Writer::matrix_loops),
    (Feature::Checks, Writer::check),
    (Feature::Escapes, Writer::escaping_local),
    (Feature::Atomics, Writer::atomic_operations),
    (Feature::DynamicArrays, Writer::dynamic_array),
    (Feature::Library, Writer::string_functions),
    (Feature::Formats, Writer::formatted_string),
];

/// No compound statement starts within this many blocks or more.
const MAX_NESTING: usize = 2;
/// A function with more names than this gets only plain statements. Depth alone would not end the
/// recursion, since a check holds a statement at its own depth.
const MAX_NAMES: usize = 16;

impl Writer {
    pub fn statements(&mut self, count: u32) {
        for _ in 0..count {
            self.statement();
        }
    }

    /// The inside of a branch or a loop.
    fn block_body(&mut self) {
        let count = self.pick(&[1, 1, 1, 2]);
        self.statements(count);
    }

    fn statement(&mut self) {
        let mut forms = PURE.to_vec();
        if self.function.depth < MAX_NESTING {
            forms.extend(COMPOUND);
        }
        if self.may_have_side_effects() {
            forms.extend(IMPURE);
        }

        if let Some(form) = self.maybe_pick_enabled(&forms, self.feature_percent()) {
            form(self);
        } else if self.function.depth == 0 && self.chance(40) {
            self.scalar_declaration();
        } else {
            self.assignment();
        }
    }

    /// The chance that a statement here is a feature's, and not a plain declaration or assignment.
    fn feature_percent(&self) -> u32 {
        if self.function.names.len() > MAX_NAMES {
            return 0;
        }

        let percent = match self.function.depth {
            0 => 96,
            1 => 25,
            2 => 10,
            _ => 0,
        };
        if self.is_in_entry_function() {
            percent
        } else {
            percent * 2 / 3
        }
    }
}
