//! The reasons for which two builds may give different output with neither of them wrong.

use anyhow::Result;

use super::rig::died_of_illegal_instruction;
use super::{Behaviour, Rig};
use crate::domain::{Build, Judgement, Measurement, Program};
use crate::language::harness::{self, Input};
use crate::toolchain::{Lab, family};
use crate::{language, size};

/// A build with a flag that starts like one of these does not promise the same results as one
/// without. A driver in Rust catches panics, which code that is built to abort does not expect.
const LOOSE_FLAGS: [&str; 8] = [
    "-Cpanic=abort",
    "panic=abort",
    "-Ofast",
    "-ffast-math",
    "-funsafe-math",
    "-ffinite-math",
    "-mfpmath",
    "-fassociative-math",
];

/// A flag that starts like one of these changes what a program means.
const CHANGING_MEANING: [&str; 5] = ["-D", "-U", "-std=", "-fshort-", "-fpack-struct"];

/// Two builds of one program whose runs differ.
pub struct Disagreement<'a> {
    pub program: &'a Program,
    pub judgement: &'a Judgement,
    pub suspect_runs: Vec<Behaviour>,
    pub reference_runs: Vec<Behaviour>,
}

#[derive(Debug, Clone, PartialEq, Eq, strum::Display)]
pub enum Excuse {
    /// The language leaves the output open, for the reason given.
    #[strum(to_string = "{0}")]
    LeftOpen(&'static str),
    #[strum(to_string = "one of them has an instruction that this CPU lacks")]
    MissingInstruction,
    #[strum(
        to_string = "it defines a function of the C library, which the compiler may call by itself \
         unless it is given -ffreestanding"
    )]
    LibraryFunction,
    #[strum(to_string = "the builds' flags give it different meanings")]
    DifferentMeanings,
    #[strum(to_string = "its output varies from run to run")]
    Varies,
    /// They agree when both have these flags.
    #[strum(to_string = "they agree with `{0}`")]
    AgreeWhenStrict(String),
}

impl Disagreement<'_> {
    /// The first excuse that holds. `inputs` are those that the runs had.
    pub fn excuse(&self, lab: &Lab, rig: &Rig, inputs: &[Input]) -> Result<Option<Excuse>> {
        if let Some(excuse) = self.excuse_without_running() {
            return Ok(Some(excuse));
        }

        for (side, runs) in self.sides() {
            let again = rig.behaviour(lab, side, inputs)?;
            if again.as_deref() != Some(runs) {
                return Ok(Some(Excuse::Varies));
            }
        }

        let strict_flags = |side: &Measurement| family::profile(side.compiler.family).strict_flags;
        let run_strictly = |side: &Measurement| {
            let strict = lab.compile(&side.build.with(strict_flags(side)), self.program)?;
            rig.behaviour(lab, &strict, inputs)
        };
        let [suspect, reference] = self.judgement.sides();
        let agree = run_strictly(suspect)? == run_strictly(reference)?;
        Ok(agree.then(|| Excuse::AgreeWhenStrict(strict_flags(suspect).join(" "))))
    }

    fn excuse_without_running(&self) -> Option<Excuse> {
        if let Some(reason) = language::leaves_open(self.program) {
            return Some(Excuse::LeftOpen(reason));
        }
        for (side, runs) in self.sides() {
            if needs_another_cpu(side, runs) {
                return Some(Excuse::MissingInstruction);
            }
        }

        // C reserves the names of its library. gcc turns the loop of a home-made `strlen` into a
        // call of `strlen`, and is within its rights.
        let [suspect, reference] = self.judgement.sides().map(|side| &side.build);
        let is_hosted = self.is_hosted(suspect) || self.is_hosted(reference);
        if is_hosted && harness::defines_library_function(self.program) {
            return Some(Excuse::LibraryFunction);
        }

        let is_loose = has_loose_flag(suspect) || has_loose_flag(reference);
        if is_loose || flags_of_meaning(suspect) != flags_of_meaning(reference) {
            return Some(Excuse::DifferentMeanings);
        }
        None
    }

    fn sides(&self) -> [(&Measurement, &[Behaviour]); 2] {
        [
            (&self.judgement.suspect, &self.suspect_runs),
            (&self.judgement.reference, &self.reference_runs),
        ]
    }

    /// Whether the compiler may take the C library to be there.
    fn is_hosted(&self, build: &Build) -> bool {
        let mut words = build.words().iter().chain(self.program.context());
        !words.any(|word| word == "-ffreestanding" || word == "-fno-builtin")
    }
}

/// Whether a run died of an illegal instruction that is no trap. A trap, such as `ud2`, is what a
/// compiler puts where it has concluded that no run can get.
fn needs_another_cpu(side: &Measurement, runs: &[Behaviour]) -> bool {
    runs.iter().any(died_of_illegal_instruction) && size::traps(&side.artifact) == 0
}

fn has_loose_flag(build: &Build) -> bool {
    let mut words = build.argv().iter();
    words.any(|word| starts_with_any(word, &LOOSE_FLAGS))
}

/// The flags of a build that change what a program means.
fn flags_of_meaning(build: &Build) -> Vec<&String> {
    build
        .argv()
        .iter()
        .filter(|word| starts_with_any(word, &CHANGING_MEANING) || word.ends_with("signed-char"))
        .collect()
}

fn starts_with_any(word: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| word.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Kind, samples};
    use crate::process::End;

    const PLAIN: &str = "int f(int x) { return x; }";

    /// The excuse for a suspect whose run has this end, where the reference's prints `1`.
    fn excuse(source: &str, builds: [&str; 2], end: End) -> Option<Excuse> {
        let comparison = samples::comparison(Kind::Pipeline, builds[0], builds[1]);
        let finding = samples::finding(&comparison, source);

        let disagreement = Disagreement {
            program: &finding.program,
            judgement: &finding.judgement,
            suspect_runs: vec![(end, Vec::new())],
            reference_runs: vec![(End::Exited(0), b"1".to_vec())],
        };
        disagreement.excuse_without_running()
    }

    #[test]
    fn only_flags_that_change_the_meaning_are_an_excuse() {
        for (builds, is_excused) in [
            (["gcc -Os", "gcc -O1"], false),
            (["gcc -Os -DN=1", "gcc -O1 -DN=1"], false),
            (["gcc -Os -DN=1", "gcc -O1 -DN=2"], true),
            (["gcc -Os", "gcc -O1 -funsigned-char"], true),
            (["gcc -Os -std=c89", "gcc -O1"], true),
            (["rustc -C panic=abort", "rustc"], true),
            (["gcc -Os -ffast-math", "gcc -O1 -ffast-math"], true),
        ] {
            let expected = is_excused.then_some(Excuse::DifferentMeanings);
            assert_eq!(
                excuse(PLAIN, builds, End::Exited(0)),
                expected,
                "{builds:?}"
            );
        }
    }

    #[test]
    fn a_program_that_asks_about_its_compiler_is_excused() {
        let source = "int f(void) { return __GNUC__; }";
        let given = excuse(source, ["gcc-12", "gcc-11"], End::Exited(0));

        assert!(matches!(given, Some(Excuse::LeftOpen(_))), "{given:?}");
    }

    #[test]
    fn a_library_function_is_an_excuse_unless_both_builds_are_freestanding() {
        let source = "unsigned long strlen(const char *s) { return 0; }";
        let against = |reference| excuse(source, ["gcc -ffreestanding", reference], End::Exited(0));

        assert_eq!(against("gcc"), Some(Excuse::LibraryFunction));
        assert_eq!(against("gcc -fno-builtin"), None);
    }

    #[test]
    fn of_all_signals_only_an_illegal_instruction_is_an_excuse() {
        let dying_of = |signal| excuse(PLAIN, ["gcc -Os", "gcc -O1"], End::Signalled(signal));

        assert_eq!(dying_of(libc::SIGILL), Some(Excuse::MissingInstruction));
        assert_eq!(dying_of(libc::SIGSEGV), None);
    }
}
