//! clang's possible culprits, from the lists that LLVM prints of its own options and passes.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::toolchain::family::Ask;
use crate::toolchain::family::toggle::{Sort, Toggle, lists, pattern, shared_name, whole_words};

static BARRED: LazyLock<Regex> = LazyLock::new(|| {
    whole_words(
        r"
        # Instrumentation, hardening, debugging and alignment are no optimisations.
          (a|df|hwa|m|n|t|ty|rt|ub)san | sanitizer | \w*prof | \w*profil(e|es|ing) | pgo | instrument(ation)? | icp | xray | gcov | coverage
        | alloc-token | runtime-counter | hardening | slh | x86-lvi | seses | protect | safe-?stack | cfi | hardware-loop-guard | trap
        | ^align | stackrealign | align-(rvc|branch) | (for|loop)-alignment | pad
        | print(ing)? | view\w* | dump | dot | \w*debug\w* | dbg | dwarf(64)? | verify | stats | time-passes | track-memory
        | (branch|liveness|run)-tracking | remarks? | stress | verbose | bisect | checking | ^check | allow-check | implicit-null-checks
        | imp-null | no-type-check | crash | emit | annotat(e|ions) | lowertypetests | trace(back)? | ^help | (object|stackmap)-version
        | m?warn(ings?)?
        # These change the ABI, or what the program means, or assume what may be false.
        | (ext)?abi | (ld)?tls | emulated | unsafe | assume | ignore-(tti|xcoff|missing) | fp | fma | math | force-attr | tbaa | noalias | aa
        | delinearization-checks | (thin)?lto | import | \w*devirt\w* | internalize | patchpoint | ^eh | (bb)?sections | mergefunc | ipra
        # Another instruction selector or register allocator changes all code, which says nothing of the cause.
        | g?isel | ^gi | (ml)?regalloc | ^greedy | topological | ^join | ^disable-(cgp|peephole|machine-dce|copyprop|sched-hazard)$
        | combiner-disabled | ^enable-(new|npm|ml)\w* | ml-advisor | inliner-interactive | ^(start|stop)
        # These are for other languages and tools.
        | polly | openmp | omp | objc | coro(utine)? | matrix | attributor | sbvec | sandbox | pipeliner | spp | rs4gc | irce | bitcode
        | codegen-data",
    )
});

/// Options of the back ends, by the first word of their targets' names.
static TARGET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^|-)(x86|aarch64|arm|thumb|t2|riscv|amdgpu|amdgcn|r600|hexagon|hvx|ppc|mips|nvptx|nvvm|loongarch|bpf|wasm|sparc|systemz|lanai|msp430|avr|xcore|m68k|sve|mve|spv|spirv|ve)(?:-|$)",
    )
});

/// Most passes only lower or analyse. These optimise.
const PASSES: &str = "globalopt ipsccp sccp deadargelim argpromotion function-attrs inline gvn licm indvars loop-rotate \
    loop-idiom loop-deletion loop-unroll loop-unroll-full loop-vectorize loop-sink loop-load-elim loop-instsimplify \
    loop-simplifycfg simple-loop-unswitch slp-vectorizer vector-combine memcpyopt dse jump-threading \
    correlated-propagation constraint-elimination aggressive-instcombine reassociate tailcallelim mldst-motion bdce adce \
    float2int div-rem-pairs speculative-execution callsite-splitting consthoist mergeicmps expand-memcmp early-cse \
    infer-alignment move-auto-init constmerge libcalls-shrinkwrap partially-inline-libcalls select-optimize type-promotion \
    hardware-loops tailduplication early-tailduplication branch-folder block-placement machine-cse machine-sink \
    postra-machine-sink machine-scheduler machine-latecleanup machinelicm early-machinelicm shrink-wrap early-ifcvt \
    if-converter machine-outliner";

/// These tidy up after the others, so disabling one bloats any code.
const ESSENTIAL: &str = "instcombine instsimplify simplifycfg sroa globaldce codegenprepare interleaved-access opt-phis \
    dead-mi-elimination peephole-opt machine-cp lrshrink stack-coloring stack-slot-coloring break-false-deps postmisched";

/// Each pass of a back end that can be skipped at all optimises, but for its instruction selector.
fn is_optimising(pass: &str) -> bool {
    lists(PASSES, pass) || (TARGET.is_match(pass) && !pass.ends_with("isel"))
}

static NAMES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let names = [
        (r"slp", "slp-vectorize"),
        (
            r"^(loop-)?vectoriz|^force-vector|interleave",
            "loop-vectorize",
        ),
        (r"unroll", "loop-unroll"),
        (r"rotat|header-duplication", "loop-rotate"),
        (r"^inline", "inline"),
        (r"lsr", "loop-reduce"),
        (r"machine-?licm", "machine-licm"),
        (r"licm", "licm"),
        (r"l(oop-)?idiom|^disable-lir", "loop-idiom"),
        (r"gvn-hoist", "gvn-hoist"),
        (r"gvn-sink", "gvn-sink"),
        (r"^(enable-)?gvn$|^gvn-|^enable-(load-)?pre$", "gvn"),
        (r"indvars|replexitval|lftr", "indvars"),
        (r"tail-?dup", "tail-duplicate"),
        (
            r"^simplifycfg-branch-fold|^bonus-inst",
            "simplifycfg-branch-fold",
        ),
        (r"branch-fold|tail-merge", "branch-folder"),
        (r"block-placement", "block-placement"),
        (r"jump-threading", "jump-threading"),
        (r"unswitch", "loop-unswitch"),
        (r"misched|machine-scheduler", "machine-scheduler"),
        (r"cmov-conver", "x86-cmov-conversion"),
        (r"consthoist|constant-hoisting", "consthoist"),
        (r"jump-table", "jump-tables"),
        (r"phi-node-folding", "phi-node-folding"),
        (r"^dse", "dse"),
        (r"^early-?cse", "early-cse"),
        (r"lea-opt|optimize-leas", "x86-lea-opt"),
        (r"^instcombine", "instcombine"),
        (r"machine-sink", "machine-sink"),
        (r"shrink-wrap", "shrink-wrap"),
        (r"cf-opt|call-frame-opt", "x86-call-frame-opt"),
        (r"^scalar-evolution|^scev", "scalar-evolution"),
        (
            r"^combiner-(tokenfactor|.*alias)",
            "combiner-alias-analysis",
        ),
    ];
    names
        .map(|(options, name)| (pattern(options), name))
        .to_vec()
});

/// Their lists give no value that tells a size level from another, since the level is an attribute of each function.
const USUAL: [(&str, &str, bool); 16] = [
    ("loop-unroll", "-mllvm -unroll-threshold=300", false),
    (
        "loop-rotate",
        "-mllvm -enable-loop-header-duplication",
        false,
    ),
    (
        "loop-rotate",
        "-mllvm -enable-loop-header-duplication-at-minsize",
        false,
    ),
    ("inline", "-mllvm -inline-threshold=500", false),
    ("slp-vectorize", "-fslp-vectorize", false),
    ("loop-vectorize", "-fvectorize", false),
    ("loop-unroll", "-funroll-loops", false),
    (
        "loop-unroll",
        "-funroll-loops -mllvm -unroll-optsize-threshold=300",
        false,
    ),
    ("loop-unroll", "-fno-unroll-loops", true),
    ("loop-rotate", "-mllvm -rotation-max-header-size=0", true),
    ("inline", "-fno-inline-functions", true),
    ("slp-vectorize", "-fno-slp-vectorize", true),
    ("loop-vectorize", "-fno-vectorize", true),
    ("jump-tables", "-fno-jump-tables", true),
    ("sibling-calls", "-fno-optimize-sibling-calls", true),
    ("loop-idiom", "-mllvm -disable-loop-idiom-all", true),
];

pub fn toggles(ask: &Ask, arch: &str) -> Result<Vec<Toggle>> {
    let mut toggles: Vec<Toggle> = USUAL
        .iter()
        .map(|&(name, flags, is_off)| Toggle::new(name, flags, is_off, Sort::Usual))
        .collect();
    let name = |option: &str| {
        shared_name(&NAMES, option)
            .trim_start_matches("enable-")
            .trim_start_matches("disable-")
            .to_owned()
    };
    let is_ours = |option: &str| {
        let family = |target: &str| {
            if ["thumb", "t2", "mve"]
                .iter()
                .any(|start| target.starts_with(start))
            {
                "arm".to_owned()
            } else {
                target.replace("i386", "x86").replace("sve", "aarch64")
            }
        };
        TARGET
            .captures(option)
            .is_none_or(|found| family(arch).starts_with(&family(&found[1])))
    };
    let help = ask(&["-mllvm", "--help-list-hidden"])?;
    let switches: BTreeSet<&str> = pattern(r"(?m)^  --([\w-]+) +- ")
        .captures_iter(&help)
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect();
    let mut listed = ask(&["-mllvm", "--print-all-options"])?;
    // rustc prints no values. Each switch is then tried both ways, and each number as if it were a usual one.
    let has_values = listed.contains(" = ");
    if !has_values {
        let numbers = pattern(r"(?m)^  --([\w-]+)=<u?int> ")
            .captures_iter(&help)
            .map(|found| format!("  --{} = 50 \n", &found[1]))
            .collect::<String>();
        listed = switches
            .iter()
            .map(|option| format!("  --{option} = 0 \n  --{option} = 1 \n"))
            .collect::<String>()
            + &numbers;
    }
    for found in pattern(r"(?m)^  --([\w-]+) += (\d+) ")
        .captures_iter(&listed)
        .filter(|found| !BARRED.is_match(&found[1]) && is_ours(&found[1]))
    {
        let (option, now) = (&found[1], found[2].parse::<u32>().unwrap_or(u32::MAX));
        let mut add = |value: String, is_off, sort| {
            toggles.push(Toggle::new(
                &name(option),
                &format!("-mllvm -{option}={value}"),
                is_off,
                sort,
            ))
        };
        if switches.contains(option) {
            let says_no = option.contains("disable") || option.starts_with("no-");
            // One command can't hold both values of a switch.
            add(
                (now == 0).to_string(),
                says_no == (now == 0),
                if has_values || now == 0 {
                    Sort::Flag
                } else {
                    Sort::Pass
                },
            );
        } else if (1..100_000).contains(&now) {
            add(
                "0".to_owned(),
                option.contains("max") || option.contains("threshold"),
                Sort::Lowered,
            );
            add((now * 8).to_string(), false, Sort::Raised);
        }
    }
    if help.contains("--opt-disable=") {
        let ran = ask(&["-mllvm", "-opt-bisect-limit=-1"])?;
        // In the order in which they run.
        let passes: Vec<&str> = pattern(r"running pass \(\d+\) (\S+) on")
            .captures_iter(&ran)
            .filter_map(|found| Some(found.get(1)?.as_str()))
            .collect();
        for pass in passes
            .into_iter()
            .filter(|pass| is_optimising(pass) || lists(ESSENTIAL, pass))
        {
            let sort = if is_optimising(pass) {
                Sort::Pass
            } else {
                Sort::Essential
            };
            toggles.push(Toggle::new(
                &name(pass),
                &format!("-mllvm -opt-disable={pass}"),
                true,
                sort,
            ));
        }
    }
    Ok(toggles)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolchain::family::toggle::tests::printed_by;

    #[test]
    fn a_barred_word_bars_no_option_that_only_contains_it() {
        let good = "unroll-threshold-default inlinedefault-threshold machine-sink-split-probability-threshold \
            enable-if-conversion unroll-runtime-epilog simple-loop-unswitch-guards min-bit-test-cmps misched-cyclicpath \
            vectorize-memory-check-threshold enable-dse-partial-overwrite-tracking global-merge-ignore-single-use";
        for option in good.split_whitespace() {
            assert!(!BARRED.is_match(option), "{option}");
        }
        let bad = "asan-stack print-after-all verify-scev align-loops vec-extabi enable-tbaa fast-isel time-passes \
            loop-flatten-assume-no-overflow enable-newgvn memprof-histogram debugify-quiet";
        for option in bad.split_whitespace() {
            assert!(BARRED.is_match(option), "{option}");
        }
    }

    #[test]
    #[ignore = "needs clang 14, 19 and 22, and the path of clang 23 in TEST_CLANG_23"]
    fn every_listed_name_is_one_that_clang_prints() {
        let targets = [
            "clang-22",
            "clang-22 --target=thumbv7m-none-eabi",
            "clang-22 --target=aarch64",
        ];
        let passes = printed_by(
            &targets,
            &[
                "-O3 -mllvm -opt-bisect-limit=-1",
                "-Oz -mllvm -opt-bisect-limit=-1",
            ],
        );
        let newest = std::env::var("TEST_CLANG_23").expect("the path of clang 23");
        let help = printed_by(
            &["clang-14", "clang-19", "clang-22", &newest],
            &["-mllvm --help-list-hidden", "--help-hidden"],
        );
        let printed = passes + &help;
        let names: Vec<&str> = pattern(r"(?m)^  --?([\w-]+)|running pass \(\d+\) (\S+) on")
            .captures_iter(&printed)
            .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()))
            .collect();

        for pass in PASSES
            .split_whitespace()
            .chain(ESSENTIAL.split_whitespace())
        {
            assert!(printed.contains(&format!(") {pass} on")), "{pass}");
        }
        // LLVM takes some options that it does not list.
        for (_, flags, _) in USUAL {
            assert!(
                ["clang-22", &newest].iter().any(|clang| printed_by(
                    &[clang],
                    &[&format!("-Os {flags}")]
                )
                .is_empty()),
                "{flags}"
            );
        }
        for (options, _) in NAMES.iter() {
            assert!(names.iter().any(|name| options.is_match(name)), "{options}");
        }
    }
}
