//! Makes a program smaller for as long as it passes a test. It knows nothing of what the test is for.
//!
//! Passes propose patches, and the largest are tried first, many at a time. Those that pass the test's screen
//! are merged. Since the full test costs far more, it is run only now and then. When it fails, the patch that
//! broke it is found by halving, and the work goes on from just before that one.
//!
//! This file decides which passes run and in what order, and `reducer` applies one pass.

pub mod external;
mod failures;
mod reducer;
mod window;

use anyhow::Result;

use crate::domain::Program;
use crate::language::{self, Pass};
use failures::FailedAt;
use reducer::{PassEnd, Reducer};

/// Returns the smallest form of `start` that was confirmed to pass `test`. `start` itself must pass.
pub fn reduce(start: &Program, test: &dyn Test, hints: &Hints) -> Result<Program> {
    let flattened = first_that_passes(&hints.flattened, test)?;
    let mut reducer = Reducer::new(flattened.unwrap_or(start).clone(), test, hints.enough);
    reducer.run_pass(&|program| language::focus(program, &hints.functions))?;

    let mut has_retried = false;
    loop {
        // A patch that failed the screen may pass once the rest of the program has changed.
        reducer.forget_failures(FailedAt::Screen);
        let before = reducer.current().id().clone();
        run_reductions(&mut reducer)?;
        if *reducer.current().id() != before {
            continue;
        }

        // So may a patch that failed the full test. That costs more, so it gets one more try, when all else is done.
        if !has_retried && reducer.has_failures(FailedAt::FullTest) {
            has_retried = true;
            reducer.forget_failures(FailedAt::FullTest);
            run_reductions(&mut reducer)?;

            let is_confirmed = reducer.confirm_or_roll_back()?;
            if !is_confirmed || *reducer.current().id() != before {
                continue;
            }
        }

        run_passes(&mut reducer, language::polish(start.language()))?;
        if reducer.confirm_or_roll_back()? {
            return Ok(reducer.into_current());
        }
    }
}

/// What must stay true of a program while it shrinks.
pub trait Test: Sync {
    /// How many candidates like this program are best screened at once.
    fn width(&self, program: &Program) -> usize;

    /// Makes a quick guess, for each candidate, at whether it would pass.
    fn screen(&self, candidates: &[&Program]) -> Result<Vec<bool>>;

    /// The full test. A candidate that passes is smaller than, or a tidier form of, each that passed before.
    fn confirm(&self, candidate: &Program) -> Result<Confirmation>;
}

/// What came of the full test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Confirmation {
    Passed,
    Failed,
    /// It failed, and from now on the screen looks for such failures too.
    FailedAndScreenLearnt,
}

/// What the caller knows that may help.
#[derive(Debug, Default)]
pub struct Hints {
    /// Forms of the same program with its headers inlined and its macros expanded. The first that passes is taken.
    pub flattened: Vec<Program>,
    /// The functions that most likely matter, the likeliest first.
    pub functions: Vec<String>,
    /// The reduction stops once the source has no more bytes than this.
    pub enough: usize,
}

fn first_that_passes<'a>(programs: &'a [Program], test: &dyn Test) -> Result<Option<&'a Program>> {
    for program in programs {
        if test.screen(&[program])? == [true] && test.confirm(program)? == Confirmation::Passed {
            return Ok(Some(program));
        }
    }
    Ok(None)
}

/// Runs every pass that suits the program as it is now.
fn run_reductions(reducer: &mut Reducer) -> Result<()> {
    let passes = language::reductions(reducer.current());
    run_passes(reducer, &passes)
}

/// The passes go from coarse to fine. Where the work of coarser ones is undone they run again first,
/// since a fine pass would spend most of its time on code that is about to go.
fn run_passes(reducer: &mut Reducer, passes: &[Pass]) -> Result<()> {
    let mut next = 0;
    while let Some(pass) = passes.get(next) {
        next = match reducer.run_pass(&|program| pass(program.language(), program.source()))? {
            PassEnd::Done => next + 1,
            PassEnd::EarlierWorkUndone => 0,
        };
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::Relaxed;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::domain::{Language, Origin, Seed};

    /// A test that wants some words in the source. Its screen looks only for the first few.
    struct HasWords<'a> {
        words: &'a [&'a str],
        screened: AtomicUsize,
        /// Whether its screen looks for all of them once the full test has failed.
        learns: bool,
        failures: AtomicUsize,
    }

    fn has_all(program: &Program, words: &[&str]) -> bool {
        words.iter().all(|word| program.text().contains(word))
    }

    impl Test for HasWords<'_> {
        fn width(&self, _: &Program) -> usize {
            16
        }

        fn screen(&self, candidates: &[&Program]) -> Result<Vec<bool>> {
            let words = &self.words[..self.screened.load(Relaxed)];
            let guesses = candidates.iter().map(|program| has_all(program, words));
            Ok(guesses.collect())
        }

        fn confirm(&self, candidate: &Program) -> Result<Confirmation> {
            if has_all(candidate, self.words) {
                return Ok(Confirmation::Passed);
            }
            self.failures.fetch_add(1, Relaxed);
            if !self.learns {
                return Ok(Confirmation::Failed);
            }

            self.screened.store(self.words.len(), Relaxed);
            Ok(Confirmation::FailedAndScreenLearnt)
        }
    }

    /// The result, and how often the full test failed on the way.
    fn run(source: &str, words: &[&str], screened: usize, learns: bool) -> (String, usize) {
        let start = Program::single(Language::C, source, Origin::default());
        let test = HasWords {
            words,
            screened: screened.into(),
            learns,
            failures: 0.into(),
        };

        let reduced = reduce(&start, &test, &Hints::default()).unwrap();
        (reduced.text().into_owned(), test.failures.into_inner())
    }

    fn check(source: &str, words: &[&str], screened: usize) -> String {
        run(source, words, screened, false).0
    }

    const SOURCE: &str = "typedef long word; /* why */ static word twice(word v) { return v * 77; }\n\
        int other(void) { return 3; }\n\
        word work(word x, int spare) { if (spare) { x++; return twice(x) + 55; } return 1; }";
    const REDUCED: &str = "void f(void) {\n  77 + 55;\n}\n";

    #[test]
    fn what_only_the_full_test_wants_is_kept() {
        assert_eq!(check(SOURCE, &["77", "+ 55"], 1), REDUCED);
    }

    #[test]
    fn a_screen_that_learns_finds_the_patch_to_blame_without_the_full_test() {
        let (reduced, failures) = run(SOURCE, &["77", "+ 55"], 1, true);

        assert_eq!((reduced.as_str(), failures), (REDUCED, 1));
    }

    #[test]
    fn a_block_within_an_expression_is_unwrapped() {
        let source = "int f(int x) { ({ x += 55; }); return 1 + ({ int y = x; x * 77; }); }";
        assert_eq!(
            check(source, &["55;", "return", "77"], 3),
            "int f(void) {\n  55;\n  return 77;\n}\n"
        );
    }

    #[test]
    fn a_condition_stays_for_its_effect() {
        let source = "int get(int a); void f(void) { if (get(77)) return; }";
        assert_eq!(
            check(source, &["(77)", "int"], 2),
            "void f(int a);\nvoid g(void) {\n  f(77);\n}\n"
        );
    }

    #[test]
    fn a_call_outlasts_the_variable_that_it_sets() {
        let source = "int get(int a); void f(void) { int unused = get(77); }";
        assert_eq!(
            check(source, &["(77)", "int"], 2),
            "void f(int a);\nvoid g(void) {\n  f(77);\n}\n"
        );
    }

    /// Whether one patch of some pass turns `before` into `after`.
    fn is_proposed(before: &str, after: &str) -> bool {
        let program = Program::single(Language::C, before, Origin::default());
        let passes = language::reductions(&program);

        let mut patches = passes
            .iter()
            .flat_map(|pass| pass(Language::C, program.source()));
        patches.any(|patch| patch.apply(program.source()) == after.as_bytes())
    }

    #[test]
    fn what_no_programmer_would_leave_is_tidied() {
        let cases = [
            ("int a; g(); a = n; g(a);", "int a = n; g(); g(a);"),
            ("int *a = {0}; a = &n; g(a);", "int *a = &n; g(a);"),
            ("switch (n) { default: g(); }", "g();"),
            ("g(3 + 4);", "g(7);"),
        ];

        for (before, after) in cases {
            let [before, after] = [before, after].map(|body| format!("void f(int n) {{ {body} }}"));
            assert!(is_proposed(&before, &after), "{before}");
        }
    }

    #[test]
    fn a_parameter_gets_no_length_that_its_function_oversteps() {
        let source = "void f(char out[64]) { out[55] = 0; }";
        assert_eq!(
            check(source, &["[55]", "char"], 2),
            "void f(char *a) {\n  a[55];\n}\n"
        );
    }

    #[test]
    fn an_array_keeps_its_length() {
        let source = "int a[4]; void f(int n) { a[n] = 7; }";

        assert!(is_proposed(source, &source.replace('7', "1")));
        assert!(!is_proposed(source, &source.replace('4', "1")));
    }

    #[test]
    fn a_typedef_of_a_pointer_is_spelt_out() {
        let source = "typedef struct Memory *Handle; void f(Handle h) { h[55]; }";
        assert_eq!(
            check(source, &["[55]", "*"], 2),
            "void f(int *a) {\n  a[55];\n}\n"
        );
    }

    #[test]
    fn a_pointer_to_a_function_loses_its_parameters() {
        let source = "void f(int (*call)(char, long)) { 55 + call; }";
        assert_eq!(
            check(source, &["55 + call", "*"], 2).matches('(').count(),
            1
        );
    }

    #[test]
    fn the_habits_of_system_headers_go() {
        let source =
            "void (put)(char *__text, int __flags); void f(void) { put(\"a\" \"b\", 55); }";
        assert_eq!(
            check(source, &["\", 55)", "char *"], 2),
            "void f(char *a, int b);\nvoid g(void) {\n  f(\"\", 55);\n}\n"
        );
    }

    #[test]
    fn what_does_not_parse_falls_back_to_lines_and_tokens() {
        let source = "one @ two\nthree @@ four ] five\nsix\n";
        assert_eq!(check(source, &["four"], 1).trim(), "four");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 24,
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_program_even_a_cut_one_ends_small_and_passing(
            seed: u64,
            share_kept in 0.5..1.5_f64,
            screened in 0..2_usize,
        ) {
            let program = crate::generate::builtin::program(Seed(seed));
            let whole = program.text().replacen(") {", ") { 4242;", 1);
            let length = (whole.len() as f64 * share_kept) as usize;
            let source = &whole[..length.min(whole.len())];
            prop_assume!(source.contains("4242"));

            let reduced = check(source, &["4242"], screened);
            prop_assert!(reduced.contains("4242"), "{reduced}");
            prop_assert!(language::tokens(reduced.as_bytes()).len() < 16, "{reduced}");
        }
    }
}
