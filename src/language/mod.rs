//! All that is particular to a programming language.

pub mod batch;
pub mod c;
mod context;
mod cpp;
mod dialect;
mod facts;
mod flaws;
mod go;
mod grafts;
pub mod harness;
mod load;
mod mutation;
mod outline;
mod patch;
pub mod phrases;
mod prune;
mod reduction;
mod rust;
mod swift;
mod syntax;
mod text;

pub use c::cut::{Joiner, without_directives};
pub use c::slot::Slot;
pub use c::unused::differ_only_in_unused;
pub use context::is_plain_context;
pub use dialect::sample;
use dialect::{Dialect, dialect};
pub use facts::{
    OF_CRATES, SCANNED, blames_sample, compiles_fast, has_internal_import, how_to_export, imports,
    is_hunted_by_default, is_like_c, is_safe, library_flags, needs_headers, of_compiler_name,
    settle_standard, title,
};
pub use flaws::{Flaws, leaves_open, risk};
pub use load::{LARGEST_SOURCE, load};
pub use mutation::{Mutation, is_dead_step, mutations};
pub use outline::{
    answered, defines_function, definition, function_to_rewrite, functions, openings, repaired,
    slot,
};
pub use patch::{Pass, Patch};
pub use reduction::{
    after_expansion, can_cut_functions, complexity, cut_functions, focus, plainer, polish,
    reductions,
};
pub use rust::one_file;
pub use text::{closed, lines_kept, runs_of_tokens, tokens};
