//! clang's possible culprits, from the lists that LLVM prints of its own options and passes.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::Ask;
use super::toggle::{Sort, Toggle, pattern, shared_name};

static BARRED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        # Instrumentation, hardening, debugging and alignment are no optimisations.
          san- | ^[a-z]*san$ | sanit | prof | pgo | instr-?(prof|ument) | icp | xray | gcov | cov | harden | slh | lvi | seses | protect | safe-?stack | cfi | guard | trap | align | pad-
        | print | view | dump | dot- | debug | dbg | dwarf | verif | stats | time- | track | remark | stress | verbose | bisect | check | crash | emit | annot | test | trace | help | version | warn | diag | fault
        # These change the ABI, or what the program means, or assume what may be false.
        | abi | tls | emulated | unsafe | assume | ignore | fp- | -fp$ | fma | math | force-attr | tbaa | noalias | -aa$ | -aa- | lto | import | devirt | internalize | stack-map | patch | ^eh | sections | mergefunc | ipra
        # Another instruction selector or register allocator changes all code, which says nothing of the cause.
        | isel | ^gi- | regalloc | ^greedy- | topological | ^join- | ^disable-(cgp|peephole|machine-dce|copyprop|sched-hazard)$ | combiner-disabled | optimize-regalloc | ^enable-(new|npm|ml) | ml-advisor | ^(start|stop)-
        # These are for other languages and tools.
        | polly | openmp | ^omp | objc | coro | matrix | attributor | sbvec | sandbox | pipeliner | spp- | rs4gc | irce | bitcode | codegen-data",
    )
});

/// Options of the back ends, by the first word of their targets' names.
static TARGET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^|-)(x86|aarch64|arm|thumb|t2|riscv|amdgpu|amdgcn|r600|hexagon|hvx|ppc|mips|nvptx|nvvm|loongarch|bpf|wasm|sparc|systemz|lanai|msp430|avr|xcore|m68k|sve|mve|spv|spirv|ve)(?:-|$)",
    )
});

/// Most passes only lower, analyse or tidy, and disabling one breaks the object or bloats any code. These optimise.
static PASS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(globalopt|ipsccp|sccp|deadargelim|argpromotion|function-attrs|inline|gvn|licm|indvars|loop-(rotate|idiom|deletion|unroll|unroll-full|vectorize|reduce|sink|load-elim|instsimplify|simplifycfg)|",
        r"simple-loop-unswitch|slp-vectorizer|vector-combine|memcpyopt|dse|jump-threading|correlated-propagation|constraint-elimination|aggressive-instcombine|reassociate|tailcallelim|",
        r"mldst-motion|bdce|adce|float2int|div-rem-pairs|speculative-execution|callsite-splitting|consthoist|mergeicmps|expand-memcmp|early-cse|infer-alignment|move-auto-init|",
        r"(early-)?tailduplication|branch-folder|block-placement|machine-(cse|sink|combiner|scheduler|latecleanup)|(early-)?machinelicm|shrink-wrap|x86-(cmov-conversion|optimize-LEAs|fixup-[\w-]+|cf-opt))$"
    ))
});

static NAMES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let names = [
        (r"slp", "slp-vectorize"),
        (r"^(loop-)?vectoriz|^force-vector|interleave", "loop-vectorize"),
        (r"unroll", "loop-unroll"),
        (r"rotat|header-duplication", "loop-rotate"),
        (r"^inline", "inline"),
        (r"lsr|loop-reduce", "loop-reduce"),
        (r"machine-?licm", "machine-licm"),
        (r"licm", "licm"),
        (r"l(oop-)?idiom|^disable-lir", "loop-idiom"),
        (r"^(enable-)?gvn$|^gvn-|^enable-(load-)?pre$", "gvn"),
        (r"indvars|replexitval|lftr", "indvars"),
        (r"tail-?dup", "tail-duplicate"),
        (r"^simplifycfg-branch-fold|^bonus-inst", "simplifycfg-branch-fold"),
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
        (r"lea-opt|optimize-LEAs", "x86-lea-opt"),
        (r"^instcombine", "instcombine"),
        (r"machine-sink", "machine-sink"),
        (r"shrink-wrap", "shrink-wrap"),
        (r"cf-opt|call-frame-opt", "x86-call-frame-opt"),
        (r"^scalar-evolution|^scev", "scalar-evolution"),
        (r"^combiner-(tokenfactor|.*alias)", "combiner-alias-analysis"),
    ];
    names.map(|(options, name)| (pattern(options), name)).to_vec()
});

/// Their lists give no value that tells a size level from another, since the level is an attribute of each function.
const USUAL: [(&str, &str, bool); 16] = [
    ("loop-unroll", "-mllvm -unroll-threshold=300", false),
    ("loop-rotate", "-mllvm -enable-loop-header-duplication", false),
    ("loop-rotate", "-mllvm -enable-loop-header-duplication-at-minsize", false),
    ("inline", "-mllvm -inline-threshold=500", false),
    ("slp-vectorize", "-fslp-vectorize", false),
    ("loop-vectorize", "-fvectorize", false),
    ("loop-unroll", "-funroll-loops", false),
    ("loop-unroll", "-funroll-loops -mllvm -unroll-optsize-threshold=300", false),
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
    let mut toggles: Vec<Toggle> =
        USUAL.iter().map(|&(name, flags, is_off)| Toggle::new(name, flags, is_off, Sort::Usual)).collect();
    let name = |option: &str| {
        shared_name(&NAMES, option).trim_start_matches("enable-").trim_start_matches("disable-").to_owned()
    };
    let is_ours = |option: &str| {
        let family = |target: &str| {
            if ["thumb", "t2", "mve"].iter().any(|start| target.starts_with(start)) {
                "arm".to_owned()
            } else {
                target.replace("i386", "x86").replace("sve", "aarch64")
            }
        };
        TARGET.captures(option).is_none_or(|found| family(arch).starts_with(&family(&found[1])))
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
        listed = switches.iter().map(|option| format!("  --{option} = 0 \n  --{option} = 1 \n")).collect::<String>()
            + &numbers;
    }
    for found in pattern(r"(?m)^  --([\w-]+) += (\d+) ")
        .captures_iter(&listed)
        .filter(|found| !BARRED.is_match(&found[1]) && is_ours(&found[1]))
    {
        let (option, now) = (&found[1], found[2].parse::<u32>().unwrap_or(u32::MAX));
        let mut add = |value: String, is_off, sort| {
            toggles.push(Toggle::new(&name(option), &format!("-mllvm -{option}={value}"), is_off, sort))
        };
        if switches.contains(option) {
            let says_no = option.contains("disable") || option.starts_with("no-");
            // One command can't hold both values of a switch.
            add(
                (now == 0).to_string(),
                says_no == (now == 0),
                if has_values || now == 0 { Sort::Flag } else { Sort::Pass },
            );
        } else if (1..100_000).contains(&now) {
            add("0".to_owned(), option.contains("max") || option.contains("threshold"), Sort::Lowered);
            add((now * 8).to_string(), false, Sort::Raised);
        }
    }
    if help.contains("--opt-disable=") {
        let ran = ask(&["-mllvm", "-opt-bisect-limit=-1"])?;
        let passes: BTreeSet<&str> = pattern(r"running pass \(\d+\) (\S+) on")
            .captures_iter(&ran)
            .filter_map(|found| Some(found.get(1)?.as_str()))
            .collect();
        toggles.extend(
            passes
                .into_iter()
                .filter(|pass| PASS.is_match(pass))
                .map(|pass| Toggle::new(&name(pass), &format!("-mllvm -opt-disable={pass}"), true, Sort::Pass)),
        );
    }
    Ok(toggles)
}
