//! Why a candidate fails the test, and those of the reasons that its judgement shows.

use crate::domain::{Judgement, Measurement, Side, Verdict};
use crate::size;

/// Why a candidate fails the test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "it no longer parses, has a new endless loop, has changed a register's address, \
         or has lost its dead code"
    )]
    Flawed,
    #[error("it does not compile, or has a new warning of undefined or sloppy code")]
    Rejected,
    #[error("it no longer has the fault")]
    FaultGone,
    #[error("one of its objects is empty")]
    Empty,
    #[error("it has undefined behaviour that the start lacks, or no longer runs as the start does")]
    Undefined,
    #[error("its gap is no longer the culprit's")]
    OtherCulprit,
    #[error("it no longer grows in the first bad release")]
    OtherDate,
    #[error("its builds differ in another way than those of the start")]
    OtherShape,
}

/// The ways in which a candidate's judgement must be like that of the start.
pub(super) struct Likeness<'a> {
    pub start: &'a Judgement,
    /// The signature that a gap must keep, if it must keep one.
    pub shape: Option<&'a str>,
}

impl Likeness<'_> {
    pub fn refusal_of(&self, candidate: &Judgement) -> Option<Refusal> {
        if let Some(failed) = self.start.failed() {
            let same_compiler_fails = candidate
                .failed()
                .is_some_and(|side| side.compiler == failed.compiler);
            let fails_alike = same_compiler_fails && candidate.signature == self.start.signature;
            return (!fails_alike).then_some(Refusal::FaultGone);
        }

        // Wrong code shows only in a run, which comes later in the test.
        if self.start.verdict == Verdict::WrongCode {
            return None;
        }
        self.refusal_of_gap(candidate)
    }

    fn refusal_of_gap(&self, candidate: &Judgement) -> Option<Refusal> {
        if candidate.verdict != Verdict::Size {
            return Some(Refusal::FaultGone);
        }
        let sides = [Side::Suspect, Side::Reference];

        let is_empty = |side: &Measurement| side.size(&self.start.measure) == Some(0);
        let became_empty =
            |side| is_empty(candidate.side(side)) && !is_empty(self.start.side(side));
        if sides.into_iter().any(became_empty) {
            return Some(Refusal::Empty);
        }

        // A trap shows that a compiler has proved a path undefined, which may be one that no run takes.
        let traps = |side: &Measurement| size::traps(&side.artifact);
        let gained_trap = |side| {
            // Few candidates have any, and the start can be long to disassemble.
            let own = traps(candidate.side(side));
            own > 0 && own > traps(self.start.side(side))
        };
        if sides.into_iter().any(gained_trap) {
            return Some(Refusal::Undefined);
        }

        if self.shape.is_some_and(|shape| shape != candidate.signature) {
            return Some(Refusal::OtherShape);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::Refusal::{Empty, FaultGone, OtherShape, Undefined};
    use super::*;
    use crate::domain::{Kind, Language, Origin, Outcome, Program, samples};
    use crate::toolchain::Lab;

    /// A judgement of 60 bytes against `reference`.
    fn judgement(verdict: Verdict, reference: u64) -> Judgement {
        let comparison = samples::comparison(Kind::Version, "gcc-12 -Os", "gcc-11 -Os");
        Judgement {
            verdict,
            reference: samples::measurement(&comparison.references[0], reference),
            ..samples::finding(&comparison, "int x;").judgement
        }
    }

    fn crash(version: &str, title: &str) -> Judgement {
        let mut crash = judgement(Verdict::Crash, 40);
        crash.suspect.outcome = Outcome::Crashed;
        crash.suspect.compiler = samples::compiler(version);
        crash.signature = title.to_owned();
        crash
    }

    fn refusal(start: &Judgement, shape: Option<&str>, candidate: &Judgement) -> Option<Refusal> {
        let likeness = Likeness { start, shape };
        likeness.refusal_of(candidate)
    }

    #[test]
    fn a_gap_must_stay_and_no_object_may_become_empty() {
        let gap = judgement(Verdict::Size, 40);
        let no_gap = judgement(Verdict::None, 60);
        let empty = judgement(Verdict::Size, 0);

        assert_eq!(refusal(&gap, None, &judgement(Verdict::Size, 10)), None);
        assert_eq!(refusal(&gap, None, &no_gap), Some(FaultGone));
        assert_eq!(refusal(&gap, None, &crash("12", "")), Some(FaultGone));
        assert_eq!(refusal(&gap, None, &empty), Some(Empty));
        assert_eq!(refusal(&empty, None, &empty), None);
    }

    #[test]
    fn a_trap_may_stay_but_not_come() {
        let with_suspect_of = |source: &str| {
            let mut judgement = judgement(Verdict::Size, 1);
            let build = samples::comparison(Kind::Pipeline, "cc -Os", "cc -O2").suspect;
            let program = Program::single(Language::C, source, Origin::default());

            judgement.suspect = Lab::for_tests().compile(&build, &program).unwrap();
            judgement
        };
        let plain = with_suspect_of("void g(void); void f(int a) { if (a) g(); }");
        let trapping = with_suspect_of("void f(int a) { if (a) __builtin_trap(); }");

        assert_eq!(refusal(&plain, None, &trapping), Some(Undefined));
        assert_eq!(refusal(&trapping, None, &trapping), None);
        assert_eq!(refusal(&trapping, None, &plain), None);
    }

    #[test]
    fn a_shape_that_is_kept_must_stay() {
        let gap = judgement(Verdict::Size, 40);

        assert_eq!(refusal(&gap, Some(&gap.signature), &gap), None);
        assert_eq!(refusal(&gap, Some("inlined"), &gap), Some(OtherShape));
    }

    #[test]
    fn a_crash_must_keep_its_compiler_and_its_title() {
        let start = crash("12", "in fold");

        for (candidate, expected) in [
            (crash("12", "in fold"), None),
            (crash("11", "in fold"), Some(FaultGone)),
            (crash("12", "in expand"), Some(FaultGone)),
            (judgement(Verdict::Size, 40), Some(FaultGone)),
        ] {
            assert_eq!(refusal(&start, None, &candidate), expected);
        }
    }

    #[test]
    fn wrong_code_needs_no_gap() {
        let start = judgement(Verdict::WrongCode, 40);
        assert_eq!(refusal(&start, None, &judgement(Verdict::None, 60)), None);
    }
}
