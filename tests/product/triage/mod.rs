//! Triage: whether a finding is valid, what its culprit is, and which cause it joins.

mod causes;
mod culprits;
mod trials;
mod validation;

/// The bytes of a file in `tests/cases`.
pub fn case(file: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/cases/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
