//! Seeded property tests of generating, mutating and patching programs, and of typed values. Those of
//! the reducer, `merge`, the explorer and the other parsers stand beside their code.

use bloathound::domain::{Allowance, Language, Origin, Program, Seed};
use bloathound::generate::builtin;
use bloathound::language::{self, batch, c::Source};
use bloathound::mutate;
use bloathound::toolchain::managed::Spec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// How many bytes of junk go into a damaged source at most.
const MOST_JUNK: usize = 4;

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// It gives C more than half of the time.
fn any_language() -> impl Strategy<Value = Language> {
    let mut written = Language::BUILT_IN.to_vec();
    written.retain(|&language| language != Language::LlvmIr);

    prop_oneof![Just(Language::C), select(written)]
}

fn parses(program: &Program) -> bool {
    Source::of(program).is_some_and(|source| !source.root().has_error())
}

/// Puts junk in place of `cut` bytes. `place` says where, as a fraction of the source's length.
fn damaged(program: &Program, place: f64, cut: usize, junk: Vec<u8>) -> Program {
    let mut source = program.source().to_vec();
    let start = (source.len() as f64 * place) as usize;
    let end = (start + cut).min(source.len());

    source.splice(start..end, junk.into_iter().take(MOST_JUNK));
    Program::single(program.language(), source, Origin::default())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_seed_gives_one_program_that_parses_and_joins_a_batch(
        seed: u64,
        language in any_language(),
    ) {
        let program = builtin::program_in(language, Seed(seed));

        prop_assert_eq!(&program, &builtin::program_in(language, Seed(seed)));
        prop_assert!(parses(&program), "{}", program.text());
        prop_assert!(language::defines_function(&program), "{}", program.text());
        prop_assert_eq!(batch::member(&program, 0).is_some(), batch::can_join(language));
    }

    #[test]
    fn a_release_is_refused_or_is_read_back_from_how_it_is_shown(
        typed in r" ?(gcc|G\+\+|clang|rust|é)?[@-]?(latest|[0-9]{1,11}|\.|\.\.|\+|é){0,5}",
    ) {
        if let Ok(spec) = typed.parse::<Spec>() {
            let shown = spec.to_string();
            prop_assert_eq!(shown.parse::<Spec>().unwrap().to_string(), shown);
        }
    }

    #[test]
    fn an_allowance_needs_a_digit(typed in r"([0-9]{1,22}|[-+.% eKİß]|0x|inf|nan){0,4}") {
        let has_digit = typed.contains(|letter: char| letter.is_ascii_digit());
        prop_assert!(typed.parse::<Allowance>().is_err() || has_digit);
    }

    #[test]
    fn any_chain_parses_grows_and_keeps_its_functions(
        seed: u64,
        language in any_language(),
        steps in 1..5_u64,
    ) {
        let mut parent = builtin::program_in(language, Seed(seed));

        for step in 0..steps {
            let (child, _) = mutate::any(&parent, Seed(seed).nth(step), |_| 1.0).unwrap();

            // Swift's grammar lacks the functions with no body that a step declares.
            prop_assert!(parses(&child) || language == Language::Swift, "{}", child.text());
            prop_assert!(language::complexity(&child) >= language::complexity(&parent));
            prop_assert!(language::functions(&child).is_superset(&language::functions(&parent)));
            prop_assert_eq!(child.origin.parent.as_ref(), Some(parent.id()));
            parent = child;
        }
    }

    #[test]
    fn a_damaged_source_is_mutated_or_left_and_every_patch_fits_it(
        seed: u64,
        language in any_language(),
        place in 0.0..1.0_f64,
        cut in 0..12_usize,
        junk: Vec<u8>,
    ) {
        let program = damaged(&builtin::program_in(language, Seed(seed)), place, cut, junk);
        let source = program.source();

        if let Some((child, _)) = mutate::any(&program, Seed(seed), |_| 1.0) {
            prop_assert_ne!(child.id(), program.id());
        }

        for pass in language::reductions(&program) {
            for patch in pass(language, source) {
                for range in patch.ranges() {
                    prop_assert!(range.start <= range.end);
                    prop_assert!(range.end <= source.len());
                }
                patch.apply(source);
            }
        }
    }
}
