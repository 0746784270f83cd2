//! The JSON that scripts depend on. A field may be added, but never renamed or removed.
//!
//! Every field of a domain type is spelt out here, so those types can change and the JSON stays.

mod campaign;
mod compare;
mod diff;
mod finding;
mod scan;
mod words;

use serde_json::{Value, json};

pub use campaign::{campaign, coverage, task};
pub use compare::{compare_summary, compared_group};
pub use diff::difference;
pub use finding::{cause, chain_step, commit, finding, history, side};
pub use scan::scan_summary;
pub use words::Word;

use crate::domain::Problem;

pub fn problem(problem: &Problem) -> Value {
    json!({ "message": problem.message, "hint": problem.hint })
}
