//! Lays a finding out for reading, as rows of text that the explorer colours and the command line
//! prints.

mod assembly;
pub mod compare;
pub mod diff;
mod document;
mod excerpt;
pub mod filing;
mod headline;
mod history;
mod names;
mod passes;
pub mod plain;
mod remarks;
pub mod scan;
mod sizes;
pub mod stats;
mod transcript;
pub mod witnesses;

pub use assembly::{AssemblyRow, Cell, assembly, assembly_with_lines, bytes_by_line};
pub use excerpt::{excerpt, lines_of_interest};
pub use headline::{gap_words, headline, provenance, side_names, step_name};
pub use history::{ReleaseRow, history_remarks, release_rows};
pub use names::{function, judged_functions};
pub use passes::{PassRow, pass_rows};
pub use remarks::remarks;
pub use sizes::{RowKind, SizeRow, size_rows};
pub use transcript::{parting, transcript};
