//! Lists Swift's possible culprits: the passes on its own intermediate language, SIL, and LLVM's options.

use anyhow::Result;

use crate::domain::Compiler;
use crate::toolchain::family::toggle::is_listed;
use crate::toolchain::family::{Ask, Sort, Toggle, capture, clang};

const NAME_PASSES: [&str; 2] = ["-Xllvm", "-sil-print-pass-name"];

/// The usual ways to switch well-known optimisations on, each after its culprit's name.
const USUAL_ON: [(&str, &str); 2] = [
    ("sil-inline", "-sil-aggressive-inline"),
    ("sil-inline", "-sil-inline-generics"),
];

/// The passes that tidy up after the others or bring in the library's code, so that disabling one
/// bloats any program.
const ESSENTIAL: &str = "\
    sil-combine simplify-cfg simplification dce cse sroa early-sroa mem2reg lower-aggregate-instrs \
    sil-deadfuncelim late-deadfuncelim performance-linker";

/// The passes that only an optimised build runs, but that are no optimisation.
const BARRED: &str = "serialize-sil cmo non-transparent-func-ownership-model-eliminator assembly-vision-remark-generator";

pub fn toggles(compiler: &Compiler, ask: &Ask) -> Result<Vec<Toggle>> {
    let mut toggles = clang::toggles_of_llvm(compiler, ask, |option| {
        vec!["-Xllvm".to_owned(), option.to_owned()]
    })?;

    // Swift can't be given batches and takes half a second to start, so most of LLVM's thousands of
    // options are left out. So are Swift's own among them, most of which only serve to debug it.
    let is_swifts_own = |flag: &String| {
        flag.split('-')
            .any(|word| word == "sil" || word.starts_with("swift"))
    };
    toggles.retain(|toggle| {
        let is_likely = toggle.sort.is_usual()
            || (toggle.is_off && clang::is_well_known(&toggle.name.to_string()));
        is_likely && !toggle.flags.iter().any(is_swifts_own)
    });

    for (name, option) in USUAL_ON {
        toggles.push(Toggle::new(
            name,
            &format!("-Xllvm {option}"),
            false,
            Sort::Usual,
        ));
    }

    let optimised = ask(&NAME_PASSES)?;
    let unoptimised = ask(&[&NAME_PASSES[..], &["-Onone"]].concat())?;
    toggles.extend(pass_toggles(&optimised, &unoptimised));
    Ok(toggles)
}

/// Disables each pass that runs only in an optimised build. The others check or lower the program.
fn pass_toggles(optimised: &str, unoptimised: &str) -> Vec<Toggle> {
    let needed = passes_in(unoptimised);

    let mut toggles = Vec::new();
    for pass in passes_in(optimised) {
        if !needed.contains(&pass) && !is_listed(pass, BARRED) {
            let sort = if is_listed(pass, ESSENTIAL) {
                Sort::Essential
            } else {
                Sort::Pass
            };
            toggles.push(Toggle::new(
                &culprit_name(pass),
                &format!("-Xllvm -sil-disable-pass={pass}"),
                true,
                sort,
            ));
        }
    }
    toggles
}

/// Reads lines such as `Run #9, stage Mid, pass 3: LoopUnroll (loop-unroll), Function: f`.
fn passes_in(printed: &str) -> Vec<&str> {
    let mut passes = Vec::new();

    for pass in printed
        .lines()
        .filter_map(|line| capture!(r", pass \d+: \w+ \(([\w-]+)\)", line))
    {
        if !passes.contains(&pass) {
            passes.push(pass);
        }
    }
    passes
}

/// LLVM has passes of the same names. The early and the late run of one pass are one optimisation.
fn culprit_name(pass: &str) -> String {
    let prefixes = ["sil-", "early-", "late-", "high-level-"];
    let plain = prefixes.iter().find_map(|prefix| pass.strip_prefix(prefix));
    format!("sil-{}", plain.unwrap_or(pass))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pass_that_optimises_is_disabled() {
        let unoptimised =
            "  Run module pass #0, stage SILGen Passes, pass 0: DefiniteInit (definite-init)\n";
        let optimised = format!(
            "{unoptimised}  Run #7, stage High, pass 3: EarlyPerfInliner (early-inline), Function: $s1m1f\n\
             Run #8, stage High, pass 3: EarlyPerfInliner (early-inline), Function: $s1m1g\n"
        );

        let expected = Toggle::new(
            "sil-inline",
            "-Xllvm -sil-disable-pass=early-inline",
            true,
            Sort::Pass,
        );
        assert_eq!(pass_toggles(&optimised, unoptimised), [expected]);
    }
}
