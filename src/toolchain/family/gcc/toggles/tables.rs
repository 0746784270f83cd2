//! What is known of gcc's options and passes: which are worth toggling, and what to call them.

use std::sync::LazyLock;

use regex::Regex;

use crate::toolchain::family::toggle::{SharedNames, whole_words};

/// Options that are never toggled.
pub static BARRED: LazyLock<Regex> = LazyLock::new(|| {
    whole_words(
        r"
        # Instrumentation, hardening, debugging and alignment are no optimisations.
          profile | branch-probabilities | instrument | sanitize | (a|hwa|t)san | harden
        | stack-(protector|clash|check) | ssp | zero-call | strub | trapv | traps | ^align
        | ^(limit-function|ipa-stack)-alignment | var-?track(ing)? | (non)?debug | dump
        | analyzer | verbose | opt-info | checking | ggc | lto | patchable | live-patching
        # These change the ABI, or what the program means.
        | ^short | pack-struct | struct-return | plt | exceptions | unwind | frame-pointer
        | threadsafe | rtti | enums | wrapv | math | finite | signed-zeros | signaling
        | single-precision | cx | float-store | excess | fp | data-races | semantic | keep
        | aliasing | null-pointer | lifetime | toplevel | interference | cache-line
        # Without these any code grows, which says nothing of its cause.
        | ^peephole2?$ | ^(tree-)?(ter|coalesce-vars)$ | ^combine$ | ^ira | ^lra | function-cse
        | ^dce$ | ^max-cse-(insns|path)
        # These are not for the user's target, or not finished.
        | graphite | nest-optimize | parallelize | selective | sel-sched | modulo | openacc | omp
        | oacc | prefetch(es)? | delayed-branch | gimple-fe | tracer-min-branch",
    )
});

/// The passes that optimise, without the number that gcc gives to each run of a pass. Most others
/// only lower or analyse, and disabling one of those breaks the object.
pub const PASSES: &str = "\
    tree-cunroll tree-cunrolli tree-ch tree-ch_vect tree-ldist tree-ivcanon tree-ivopts tree-sccp \
    tree-lim tree-pre tree-sink tree-dom tree-vrp tree-evrp tree-sra tree-esra tree-fre \
    tree-phiopt tree-phiprop tree-forwprop tree-reassoc tree-ifcombine tree-ifcvt tree-cselim \
    tree-threadfull tree-thread tree-ethread tree-switchconv tree-iftoswitch tree-bswap \
    tree-widening_mul tree-slsr tree-strlen tree-tailr tree-tailc tree-store-merging tree-slp \
    tree-vect tree-dse tree-unswitch tree-lsplit tree-uncprop tree-backprop tree-nrv tree-fnsplit \
    rtl-cprop rtl-hoist rtl-fwprop rtl-ce rtl-stv rtl-ree rtl-bbro rtl-jump2 rtl-cprop_hardreg \
    rtl-loop2_invariant rtl-cse_local rtl-init-regs";

/// The target's flags that only tune. The rest choose the instruction set or the ABI.
pub const TUNING: &str = "\
    push-args accumulate-outgoing-args inline-all-stringops stv vzeroupper sched-prolog \
    shorten-memrefs save-restore";

/// The name that the options and passes of each optimisation share.
pub static NAMES: LazyLock<SharedNames> = LazyLock::new(|| {
    SharedNames::new(&[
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
    ])
});

/// The usual switches of well-known optimisations.
pub const USUAL: [&str; 10] = [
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

/// Flags that switch several optimisations at once.
pub const BROAD: [&str; 8] = [
    "tree-vectorize",
    "tree-loop-optimize",
    "inline",
    "expensive-optimizations",
    "guess-branch-probability",
    "unroll-all-loops",
    "unroll-loops",
    "early-inlining",
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolchain::family::toggle::{pattern, tests::printed_by};

    #[test]
    fn a_barred_word_bars_no_option_that_only_contains_it() {
        let good = "\
            compare-elim max-completely-peel-times max-completely-peeled-insns \
            unroll-completely-grow-size guess-branch-probability max-tail-merge-comparisons \
            store-merging-allow-unaligned scev-max-expr-complexity";
        for option in good.split_whitespace() {
            assert!(!BARRED.is_match(option), "{option}");
        }

        let bad = "\
            align-loops wrapv-pointer stack-protector-all omit-frame-pointer asan-stack \
            short-enums";
        for option in bad.split_whitespace() {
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
        let questions = [
            "-O3 -Q --help=optimizers --help=target --help=params",
            "-O3 -fdump-passes",
        ];
        let printed = printed_by(&compilers, &questions);
        let names: Vec<&str> = pattern(r"(?m)^\s+(?:-[fm](?:no-)?|--param=)?([\w-]+)")
            .captures_iter(&printed)
            .filter_map(|found| Some(found.get(1)?.as_str()))
            .flat_map(|name| [name, name.trim_end_matches(char::is_numeric)])
            .collect();

        let listed = PASSES.split_whitespace().chain(TUNING.split(' '));
        for name in listed.chain(USUAL).chain(BROAD) {
            assert!(names.contains(&name), "{name}");
        }
        for name in USUAL.into_iter().chain(BROAD) {
            assert!(!BARRED.is_match(name), "{name}");
        }
        for options in NAMES.patterns() {
            let is_match = |name: &&str| options.is_match(name.trim_start_matches("rtl-"));
            assert!(names.iter().any(is_match), "{options}");
        }
    }
}
