//! Asks a compiler about a source: what it is with its macros expanded, and which warnings it has.

mod flatten;
mod headers_hint;
mod preprocess;
mod strict;
mod system_headers;

pub use flatten::flatten;
pub use headers_hint::missing_headers_hint;
pub use preprocess::{Form, preprocess};
pub use strict::strict;

use super::Lab;
use crate::process::Limits;

/// The preprocessor may take this many times the CPU time of a compile.
const PREPROCESSOR_TIME_FACTOR: u32 = 3;

fn preprocessor_limits(lab: &Lab) -> Limits {
    Limits {
        cpu: lab.limits.cpu * PREPROCESSOR_TIME_FACTOR,
        ..lab.limits
    }
}
