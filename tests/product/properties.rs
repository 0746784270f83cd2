//! Seeded property tests. Those of the reducer, `merge`, the explorer and the parsers stand beside their code.

use bloathound::domain::{Language, Origin, Program, Seed};
use bloathound::generate::builtin;
use bloathound::language::{self, batch, c::Source};
use bloathound::mutate;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn any_language() -> impl Strategy<Value = Language> {
    prop_oneof![
        Just(Language::C),
        proptest::sample::select(&Language::BUILT_IN[..])
    ]
}

fn parses(program: &Program) -> bool {
    Source::of(program).is_some_and(|source| !source.root().has_error())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_seed_gives_one_program_that_parses_and_joins_a_batch(seed: u64, language in any_language()) {
        let program = builtin::program_in(language, Seed(seed));
        prop_assert_eq!(&program, &builtin::program_in(language, Seed(seed)));
        prop_assert!(parses(&program) && language::defines_function(&program), "{}", program.text());
        prop_assert_eq!(batch::member(&program, 0).is_some(), batch::can_join(language));
    }

    #[test]
    fn any_chain_parses_grows_and_keeps_its_functions(seed: u64, language in any_language(), steps in 1..5_u64) {
        let mut program = builtin::program_in(language, Seed(seed));
        for step in 0..steps {
            let (child, _) = mutate::any(&program, Seed(seed).nth(step), |_| 1.0).unwrap();
            // Swift's grammar lacks the functions with no body that a step declares.
prop_assert!(parses(&child) || language == Language::Swift, "{}", child.text());
            prop_assert!(language::complexity(&child) >= language::complexity(&program));
            prop_assert!(language::functions(&child).is_superset(&language::functions(&program)));
            prop_assert_eq!(child.origin.parent.as_ref(), Some(program.id()));
            program = child;
        }
    }

    #[test]
    fn a_damaged_source_is_mutated_or_left_and_every_patch_fits_it(seed: u64, language in any_language(), at in 0.0..1.0_f64, cut in 0..12_usize, junk: Vec<u8>) {
        let mut source = builtin::program_in(language, Seed(seed)).source().to_vec();
        let at = (source.len() as f64 * at) as usize;
        source.splice(at..(at + cut).min(source.len()), junk.into_iter().take(4));
        let program = Program::single(language, source, Origin::default());
        prop_assert!(mutate::any(&program, Seed(seed), |_| 1.0).is_none_or(|(child, _)| child.id() != program.id()));
        for pass in language::reductions(&program) {
            for patch in pass(language, program.source()) {
                prop_assert!(patch.ranges().all(|range| range.start <= range.end && range.end <= program.source().len()));
                patch.apply(program.source());
            }
        }
    }
}
