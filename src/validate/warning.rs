//! A compiler's warnings of what is undefined whatever the input.

use anyhow::Result;

use crate::domain::{Build, Check, Program, Validation, Validity};
use crate::toolchain::Lab;

/// The flags that ask for these warnings. The last two are named, since a project's own
/// `-Wno-uninitialized` would outlast `-Wall`.
const FLAGS: [&str; 3] = ["-Wall", "-Wuninitialized", "-Wsequence-point"];

/// How the line of each such warning ends.
const ENDINGS: [(&str, Sort); 3] = [
    ("[-Wuninitialized]", Sort::Uninitialised),
    ("[-Wsequence-point]", Sort::Unsequenced),
    ("[-Wunsequenced]", Sort::Unsequenced),
];

pub struct Warning {
    line: String,
    sort: Sort,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Uninitialised,
    Unsequenced,
}

impl Warning {
    /// The first such warning that `build` gives, if it is asked for them.
    pub fn from_compiling(lab: &Lab, build: &Build, program: &Program) -> Result<Option<Self>> {
        let messages = lab.compile(&build.with(&FLAGS), program)?.output;
        Ok(messages.lines().find_map(Self::read))
    }

    fn read(line: &str) -> Option<Self> {
        if !line.contains("warning: ") {
            return None;
        }

        let &(_, sort) = ENDINGS.iter().find(|(ending, _)| line.ends_with(ending))?;
        Some(Self {
            line: line.to_owned(),
            sort,
        })
    }

    /// Makes a validation undefined, unless it is so already or its runs refute the warning.
    pub fn apply_to(self, validation: &mut Validation) {
        // Where MSan saw a clean run, the warning may be about a path that few inputs take. No
        // sanitizer sees an unsequenced write.
        let is_refuted = self.sort == Sort::Uninitialised
            && validation.validity == Validity::Clean
            && validation.checks.contains(&Check::Msan);

        if validation.validity != Validity::Undefined && !is_refuted {
            validation.validity = Validity::Undefined;
            validation.reason = Some(self.line);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Check::{Asan, Msan};
    use crate::domain::Validity::{Clean, Unchecked, Undefined};

    const UNINITIALISED: &str = "f.c:1:9: warning: 'x' is used uninitialized [-Wuninitialized]";
    const UNSEQUENCED: &str = "f.c:1:9: warning: multiple modifications to 'x' [-Wunsequenced]";

    #[test]
    fn other_warnings_are_ignored() {
        for line in [
            "f.c:1:9: warning: 'x' may be used uninitialized [-Wmaybe-uninitialized]",
            "    1 | // [-Wuninitialized]",
        ] {
            assert!(Warning::read(line).is_none(), "{line}");
        }
    }

    #[test]
    fn only_a_clean_run_under_msan_refutes_a_warning() {
        for (line, validity, check, expected) in [
            (UNINITIALISED, Clean, Msan, Clean),
            (UNINITIALISED, Clean, Asan, Undefined),
            (UNINITIALISED, Unchecked, Msan, Undefined),
            (UNSEQUENCED, Clean, Msan, Undefined),
        ] {
            let mut validation = Validation {
                validity,
                checks: vec![check],
                reason: None,
            };

            Warning::read(line).unwrap().apply_to(&mut validation);

            assert_eq!(validation.validity, expected, "{line}, {validity}, {check}");
        }
    }
}
