//! gcc's possible culprits, from the lists that it prints of its own flags, parameters and passes.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::toolchain::family::Ask;
use crate::toolchain::family::toggle::{Sort, Toggle, lists, pattern, shared_name, whole_words};

static BARRED: LazyLock<Regex> = LazyLock::new(|| {
    whole_words(
        r"
        # Instrumentation, hardening, debugging and alignment are no optimisations.
          profile | branch-probabilities | instrument | sanitize | (a|hwa|t)san | harden | stack-(protector|clash|check) | ssp | zero-call
        | strub | trapv | traps | ^align | ^(limit-function|ipa-stack)-alignment
        | var-?track(ing)? | (non)?debug | dump | analyzer | verbose | opt-info | checking | ggc | lto | patchable | live-patching
        # These change the ABI, or what the program means.
        | ^short | pack-struct | struct-return | plt | exceptions | unwind | frame-pointer | threadsafe | rtti | enums | wrapv | math | finite
        | signed-zeros | signaling | single-precision | cx | float-store | excess | fp | data-races | semantic | keep | aliasing | null-pointer
        | lifetime | toplevel
        # Without these any code grows, which says nothing of its cause.
        | ^peephole2?$ | ^(tree-)?(ter|coalesce-vars)$ | ^combine$ | ^ira | ^lra | function-cse | ^dce$ | ^max-cse-(insns|path)
        # These are not for the user's target, or not finished.
        | graphite | nest-optimize | parallelize | selective | sel-sched | modulo | openacc | omp | oacc | prefetch(es)? | delayed-branch
        | gimple-fe | tracer-min-branch",
    )
});

/// Most passes only lower or analyse, and disabling one breaks the object. These optimise. gcc numbers each run of a pass.
const PASSES: &str = "tree-cunroll tree-cunrolli tree-ch tree-ch_vect tree-ldist tree-ivcanon tree-ivopts tree-sccp tree-lim \
    tree-pre tree-sink tree-dom tree-vrp tree-evrp tree-sra tree-esra tree-fre tree-phiopt tree-phiprop tree-forwprop \
    tree-reassoc tree-ifcombine tree-ifcvt tree-cselim tree-threadfull tree-thread tree-ethread tree-switchconv \
    tree-iftoswitch tree-bswap tree-widening_mul tree-slsr tree-strlen tree-tailr tree-tailc tree-store-merging tree-slp \
    tree-vect tree-dse tree-unswitch tree-lsplit tree-uncprop tree-backprop tree-nrv tree-fnsplit rtl-cprop rtl-hoist \
    rtl-fwprop rtl-ce rtl-stv rtl-ree rtl-bbro rtl-jump2 rtl-cprop_hardreg rtl-loop2_invariant rtl-cse_local rtl-init-regs";

/// Of the target's flags, those that only tune. The rest choose the instruction set or the ABI.
const TUNING: &str = "push-args accumulate-outgoing-args inline-all-stringops stv vzeroupper sched-prolog shorten-memrefs save-restore";

fn is_optimising(pass: &str) -> bool {
    lists(PASSES, pass) || lists(PASSES, pass.trim_end_matches(char::is_numeric))
}

static NAMES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let names = [
        (r"slp", "slp-vectorize"),
        (r"^(tree-)?(loop-)?vect|^vect-", "loop-vectorize"),
        (r"cunroll|peel|unroll-completely", "complete-unroll"),
        (r"^(tree-)?ch(_vect)?$|loop-header", "loop-header-copy"),
        (r"ldist|loop-distribut", "loop-distribute"),
        (r"partial-inl|fnsplit", "partial-inlining"),
        (
            r"^(early-)?inlin|-inlin(e|ing)-|^large-(function|stack)",
            "inline",
        ),
        (r"^ipa-cp", "ipa-cp"),
        (r"^(tree-)?e?sra", "sra"),
        (r"^max-tail-merge|^tree-tail-merge", "tail-merge"),
        (r"thread", "thread-jumps"),
        (r"^(tree-)?dom(inator-opts)?$", "dominator-opts"),
        (r"sccp|scev-cprop", "scev-cprop"),
        (r"^lim$|loop-im$|^lim-", "loop-im"),
        (r"switchconv|switch-conversion", "switch-conversion"),
        (r"tail[rc]|sibling", "sibling-calls"),
        (r"^ivopts|^iv-", "ivopts"),
        (r"ivcanon", "loop-ivcanon"),
        (r"vrp$", "vrp"),
        (r"if-conversion|^ce$", "if-conversion"),
        (r"store-merging|stores-to-merge", "store-merging"),
        (r"strlen", "strlen"),
        (r"^bbro|^reorder-blocks", "reorder-blocks"),
        (r"accumulate-outgoing", "push-args"),
        (r"^sccvn|^rpo-vn", "fre"),
        (r"(^|-)dse", "dse"),
        (r"phiopt", "phiopt"),
        (r"reassoc", "reassoc"),
        (r"^(tree-)?sink", "sink"),
        (r"fwprop|forward-propagate", "forward-propagate"),
        (r"^gcse$|^cprop$|^hoist$", "gcse"),
    ];
    names
        .map(|(options, name)| (pattern(options), name))
        .to_vec()
});

const USUAL: [&str; 10] = [
    "tree-slp-vectorize",
    "tree-loop-vectorize",
    "tree-ch",
    "peel-loops",
    "inline-functions",
    "tree-loop-distribute-patterns",
    "ipa-cp-clone",
    "optimize-strlen",
    "tree-sra",
    "push-args",
];
const BROAD: [&str; 8] = [
    "tree-vectorize",
    "tree-loop-optimize",
    "inline",
    "expensive-optimizations",
    "guess-branch-probability",
    "unroll-all-loops",
    "unroll-loops",
    "early-inlining",
];

pub fn toggles(ask: &Ask) -> Result<Vec<Toggle>> {
    let name = |option: &str| {
        shared_name(&NAMES, option)
            .trim_start_matches("tree-")
            .to_owned()
    };
    let mut toggles = Vec::new();
    let listed = ask(&["-Q", "--help=optimizers", "--help=target", "--help=params"])?;
    for found in pattern(r"(?m)^  -([fm])([\w-]+)\s+\[(en|dis)abled\]").captures_iter(&listed) {
        let (letter, option, is_on) = (&found[1], &found[2], &found[3] == "en");
        let (option, is_on) = option
            .strip_prefix("no-")
            .map_or((option, is_on), |option| (option, !is_on));
        if if letter == "m" {
            lists(TUNING, option)
        } else {
            !BARRED.is_match(option)
        } {
            let sort = if USUAL.contains(&option) {
                Sort::Usual
            } else if BROAD.contains(&option) {
                Sort::Broad
            } else {
                Sort::Flag
            };
            toggles.push(Toggle::new(
                &name(option),
                &format!("-{letter}{}{option}", if is_on { "no-" } else { "" }),
                is_on,
                sort,
            ));
        }
    }
    for found in pattern(r"(?m)^  --param=([\w-]+)=(?:<(\d+),(\d+)>)?\s+(\d+)$")
        .captures_iter(&listed)
        .filter(|found| !BARRED.is_match(&found[1]))
    {
        let number = |group: usize| {
            found
                .get(group)
                .and_then(|digits| digits.as_str().parse::<u64>().ok())
        };
        let (least, most, now) = (
            number(2).unwrap_or(0),
            number(3).unwrap_or(i32::MAX as u64),
            number(4).unwrap_or(0),
        );
        for (value, sort) in [
            (least, Sort::Lowered),
            ((now.saturating_mul(8) + 16).min(most), Sort::Raised),
        ]
        .into_iter()
        .filter(|(value, _)| *value != now)
        {
            let is_off = sort == Sort::Lowered && found[1].contains("max-");
            let sort = if is_off && &found[1] == "max-completely-peel-times" {
                Sort::Usual
            } else {
                sort
            };
            toggles.push(Toggle::new(
                &name(&found[1]),
                &format!("--param={}={value}", &found[1]),
                is_off,
                sort,
            ));
        }
    }
    for found in pattern(r"(?m)^\s+(\S+)\s+:  ON")
        .captures_iter(&ask(&["-fdump-passes"])?)
        .filter(|found| is_optimising(&found[1]))
    {
        let pass = found[1]
            .split_once('-')
            .map_or("", |(_, pass)| pass)
            .trim_end_matches(char::is_numeric);
        toggles.push(Toggle::new(
            &name(pass),
            &format!("-fdisable-{}", &found[1]),
            true,
            Sort::Pass,
        ));
    }
    Ok(toggles)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolchain::family::toggle::tests::printed_by;

    #[test]
    fn a_barred_word_bars_no_option_that_only_contains_it() {
        let good = "compare-elim max-completely-peel-times max-completely-peeled-insns unroll-completely-grow-size \
            guess-branch-probability max-tail-merge-comparisons store-merging-allow-unaligned scev-max-expr-complexity";
        for option in good.split_whitespace() {
            assert!(!BARRED.is_match(option), "{option}");
        }
        for option in
            "align-loops wrapv-pointer stack-protector-all omit-frame-pointer asan-stack short-enums".split(' ')
        {
            assert!(BARRED.is_match(option), "{option}");
        }
    }

    #[test]
    #[ignore = "needs gcc 11 and 12, and gcc for ARM and RISC-V"]
    fn every_listed_name_is_one_that_gcc_prints() {
        let compilers = [
            "gcc-11",
            "gcc-12",
            "arm-none-eabi-gcc",
            "riscv64-unknown-elf-gcc",
        ];
        let asking = [
            "-O3 -Q --help=optimizers --help=target --help=params",
            "-O3 -fdump-passes",
        ];
        let printed = printed_by(&compilers, &asking);
        let names: Vec<&str> = pattern(r"(?m)^\s+(?:-[fm](?:no-)?|--param=)?([\w-]+)")
            .captures_iter(&printed)
            .filter_map(|found| Some(found.get(1)?.as_str()))
            .flat_map(|name| [name, name.trim_end_matches(char::is_numeric)])
            .collect();

        for name in PASSES
            .split_whitespace()
            .chain(TUNING.split(' '))
            .chain(USUAL)
            .chain(BROAD)
        {
            assert!(names.contains(&name), "{name}");
        }
        for name in USUAL.into_iter().chain(BROAD) {
            assert!(!BARRED.is_match(name), "{name}");
        }
        for (options, _) in NAMES.iter() {
            assert!(
                names
                    .iter()
                    .any(|name| options.is_match(name.trim_start_matches("rtl-"))),
                "{options}"
            );
        }
    }
}
