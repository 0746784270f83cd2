//! Whether a program is free of undefined behaviour, and how that is known.

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Validation {
    pub validity: Validity,
    /// The checks that really ran.
    pub checks: Vec<Check>,
    /// The sanitizer's words, or why nothing could be run.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Validity {
    #[default]
    Unchecked,
    Clean,
    Undefined,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Check {
    /// The compiler's warnings of what is undefined whatever the input.
    Warnings,
    Asan,
    Ubsan,
    Msan,
    /// Frama-C's analysis of a whole program.
    FramaC,
    /// The two builds' programs were run, and their outputs compared.
    Outputs,
    /// The program keeps to the part of its language that has no undefined behaviour.
    SafeSubset,
}

impl Check {
    /// The names of some checks, with `separator` between them.
    pub fn join(checks: &[Self], separator: &str) -> String {
        let names: Vec<String> = checks.iter().map(Self::to_string).collect();
        names.join(separator)
    }
}
