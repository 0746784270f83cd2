//! What is known of LLVM's options and passes: which are worth toggling, and what to call them.

use std::sync::LazyLock;

use regex::Regex;

use crate::toolchain::family::toggle::{SharedNames, pattern, whole_words};

/// The usual ways to switch well-known optimisations on, each after its culprit's name.
///
/// They are written out because LLVM's lists give no value that tells a size level from another:
/// the level is an attribute of each function.
pub const USUAL_ON: [(&str, &str); 8] = [
    ("loop-unroll", "-mllvm -unroll-threshold=300"),
    ("loop-rotate", "-mllvm -enable-loop-header-duplication"),
    (
        "loop-rotate",
        "-mllvm -enable-loop-header-duplication-at-minsize",
    ),
    ("inline", "-mllvm -inline-threshold=500"),
    ("slp-vectorize", "-fslp-vectorize"),
    ("loop-vectorize", "-fvectorize"),
    ("loop-unroll", "-funroll-loops"),
    (
        "loop-unroll",
        "-funroll-loops -mllvm -unroll-optsize-threshold=300",
    ),
];

/// The usual ways to switch them off.
pub const USUAL_OFF: [(&str, &str); 8] = [
    ("loop-unroll", "-fno-unroll-loops"),
    ("loop-rotate", "-mllvm -rotation-max-header-size=0"),
    ("inline", "-fno-inline-functions"),
    ("slp-vectorize", "-fno-slp-vectorize"),
    ("loop-vectorize", "-fno-vectorize"),
    ("jump-tables", "-fno-jump-tables"),
    ("sibling-calls", "-fno-optimize-sibling-calls"),
    ("loop-idiom", "-mllvm -disable-loop-idiom-all"),
];

/// Options that are never toggled.
pub static BARRED: LazyLock<Regex> = LazyLock::new(|| {
    whole_words(
        r"
        # Instrumentation, hardening, debugging and alignment are no optimisations.
          (a|df|hwa|m|n|t|ty|rt|ub)san | sanitizer | \w*prof | \w*profil(e|es|ing) | pgo
        | instrument(ation)? | icp | xray | gcov | coverage | alloc-token | runtime-counter
        | hardening | slh | x86-lvi | seses | protect | safe-?stack | cfi | hardware-loop-guard
        | trap | ^align | stackrealign | align-(rvc|branch) | (for|loop)-alignment | pad
        | print(ing)? | view\w* | dump | dot | \w*debug\w* | dbg | dwarf(64)? | verify | stats
        | time-passes | track-memory | (branch|liveness|run)-tracking | remarks? | stress
        | verbose | bisect | checking | ^check | allow-check | implicit-null-checks | imp-null
        | no-type-check | crash | emit | annotat(e|ions) | lowertypetests | trace(back)? | ^help
        | (object|stackmap)-version | m?warn(ings?)?
        # These change the ABI, or what the program means, or assume what may be false.
        | (ext)?abi | (ld)?tls | emulated | unsafe | assume | ignore-(tti|xcoff|missing) | fp
        | fma | math | force-attr | tbaa | noalias | aa | delinearization-checks | (thin)?lto
        | import | \w*devirt\w* | internalize | patchpoint | ^eh | (bb)?sections | mergefunc
        | ipra
        # Another instruction selector or register allocator changes all code, which says nothing
        # of the cause.
        | g?isel | ^gi | (ml)?regalloc | ^greedy | topological | ^join
        | ^disable-(cgp|peephole|machine-dce|copyprop|sched-hazard)$ | combiner-disabled
        | ^enable-(new|npm|ml)\w* | ml-advisor | inliner-interactive | ^(start|stop)
        # Other values of these only make clang hang, crash or refuse to start.
        | ^misched-limit | infinite-loop-threshold | new-hint-value | lsr-complexity-limit
        # These are for other languages and tools.
        | polly | openmp | omp | objc | coro(utine)? | matrix | attributor | sbvec | sandbox
        | pipeliner | spp | rs4gc | irce | bitcode | codegen-data",
    )
});

/// Finds the back end that an option or a pass belongs to, by the first word of its target's name.
pub static BACK_END: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) (?:^|-) (
          x86 | aarch64 | arm | thumb | t2 | riscv | amdgpu | amdgcn | r600 | hexagon | hvx | ppc
        | mips | nvptx | nvvm | loongarch | bpf | wasm | sparc | systemz | lanai | msp430 | avr
        | xcore | m68k | sve | mve | spv | spirv | ve
        ) (?:-|$)",
    )
});

/// The passes that optimise. Most others only lower or analyse.
pub const PASSES: &str = "\
    globalopt ipsccp sccp deadargelim argpromotion function-attrs inline gvn licm indvars \
    loop-rotate loop-idiom loop-deletion loop-unroll loop-unroll-full loop-vectorize loop-sink \
    loop-load-elim loop-instsimplify loop-simplifycfg simple-loop-unswitch slp-vectorizer \
    vector-combine memcpyopt dse jump-threading correlated-propagation constraint-elimination \
    aggressive-instcombine reassociate tailcallelim mldst-motion bdce adce float2int \
    div-rem-pairs speculative-execution callsite-splitting consthoist mergeicmps expand-memcmp \
    early-cse infer-alignment move-auto-init constmerge libcalls-shrinkwrap \
    partially-inline-libcalls select-optimize type-promotion hardware-loops tailduplication \
    early-tailduplication branch-folder block-placement machine-cse machine-sink \
    postra-machine-sink machine-scheduler machine-latecleanup machinelicm early-machinelicm \
    shrink-wrap early-ifcvt if-converter machine-outliner";

/// The passes that tidy up after the others, so that disabling one bloats any code.
pub const ESSENTIAL: &str = "\
    instcombine instsimplify simplifycfg sroa globaldce codegenprepare interleaved-access \
    opt-phis dead-mi-elimination peephole-opt machine-cp lrshrink stack-coloring \
    stack-slot-coloring break-false-deps postmisched";

/// The name that the options and passes of each optimisation share.
pub static NAMES: LazyLock<SharedNames> = LazyLock::new(|| {
    SharedNames::new(&[
        (r"slp", "slp-vectorize"),
        (
            r"^(loop-)?vectoriz|^force-vector|interleave",
            "loop-vectorize",
        ),
        (r"unroll", "loop-unroll"),
        (r"rotat|header-duplication", "loop-rotate"),
        (r"^inline", "inline"),
        (r"lsr", "loop-reduce"),
        (r"memcmp", "expand-memcmp"),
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
        (r"br-merging", "isel"),
        (r"^scalar-evolution|^scev", "scalar-evolution"),
        (
            r"^combiner-(tokenfactor|.*alias)",
            "combiner-alias-analysis",
        ),
    ])
});

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolchain::family::toggle::tests::printed_by;

    #[test]
    fn a_barred_word_bars_no_option_that_only_contains_it() {
        let good = "\
            unroll-threshold-default inlinedefault-threshold \
            machine-sink-split-probability-threshold enable-if-conversion unroll-runtime-epilog \
            simple-loop-unswitch-guards min-bit-test-cmps misched-cyclicpath \
            vectorize-memory-check-threshold enable-dse-partial-overwrite-tracking \
            global-merge-ignore-single-use";
        for option in good.split_whitespace() {
            assert!(!BARRED.is_match(option), "{option}");
        }

        let bad = "\
            misched-limit instcombine-infinite-loop-threshold hot-new-hint-value \
            asan-stack print-after-all verify-scev align-loops vec-extabi enable-tbaa fast-isel \
            time-passes loop-flatten-assume-no-overflow enable-newgvn memprof-histogram \
            debugify-quiet lsr-complexity-limit";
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
        for (_, flags) in USUAL_ON.into_iter().chain(USUAL_OFF) {
            let options = format!("-Os {flags}");
            let accepts = |clang: &str| printed_by(&[clang], &[&options]).is_empty();
            assert!(accepts("clang-22") || accepts(&newest), "{flags}");
        }
        for options in NAMES.patterns() {
            assert!(names.iter().any(|name| options.is_match(name)), "{options}");
        }
    }
}
