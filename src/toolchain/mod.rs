//! Compilers: finding them, asking them what they are, and running them.

mod anchor;
mod compile;
pub mod coverage;
pub mod demangle;
mod diagnostics;
mod discover;
pub mod family;
pub mod intended;
mod lab;
pub mod label;
pub mod launcher;
mod liveliness;
pub mod macros;
pub mod managed;
pub mod objdump;
pub mod options;
pub mod passes;
mod probe;
mod reach;
mod recent;
mod residents;
pub mod source;
mod spelling;
pub mod toggles;
mod trust;

pub use anchor::{anchor, anchor_arguments, with_home};
pub use compile::{OUTPUT, limits_for, try_out};
pub use diagnostics::first_error;
pub use discover::{Installed, Suspects, aimed_at, default_comparisons, discover};
pub use family::is_compiler_name;
pub use lab::{DEFAULT_LIMITS, Lab};
pub use probe::{Pins, Replaced};
pub use recent::Recent;
pub use source::Form;
pub use spelling::{Levels, option_name};
pub use trust::{Approved, Trust, Untrusted, Words};
