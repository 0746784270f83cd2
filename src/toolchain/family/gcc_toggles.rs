//! gcc's possible culprits, from the lists that it prints of its own flags, parameters and passes.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::Ask;
use super::toggle::{Sort, Toggle, pattern, shared_name};

static BARRED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        # Instrumentation, hardening, debugging and alignment are no optimisations.
          prof | branch-prob | instrument | sanit | [aht]san | harden | stack-(protect|clash|check) | ssp | zero-call | strub | trap | align
        | var-?track | debug | dump | analyzer | verbose | opt-info | checking | ggc | lto | patchable | live-patch
        # These change the ABI, or what the program means.
        | short- | pack-struct | struct-return | plt | exception | unwind | frame-pointer | threadsafe | rtti | enums | wrapv | math | finite | signed-zeros
        | signaling | single-prec | cx- | float-store | excess | fp- | data-races | semantic | keep- | aliasing | null-pointer | lifetime | toplevel
        # Without these any code grows, which says nothing of its cause.
        | ^peephole2?$ | ^(tree-)?(ter|coalesce-vars)$ | ^combine$ | ^ira- | ^lra- | function-cse | ^dce$ | ^max-cse-(insns|path)
        # These are not for the user's target, or not finished.
        | graphite | nest-opt | parallel | selective | sel-sched | modulo | openacc | omp | oacc | prefetch | delayed-branch",
    )
});

/// Most passes only lower or analyse, and disabling one breaks the object. These optimise.
static PASS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(tree-(cunrolli?|ch|ch_vect|ldist|ivcanon|ivopts|sccp|lim|pre|sink|dom|e?vrp|e?sra|fre|phiopt|phiprop|forwprop|reassoc|ifcombine|ifcvt|cselim|",
        r"threadfull|thread|ethread|switchconv|iftoswitch|bswap|widening_mul|slsr|strlen|tailr|tailc|store-merging|slp|vect|dse|unswitch|lsplit|uncprop|backprop|nrv|fnsplit)",
        r"|rtl-(cprop|hoist|rtl_pre|fwprop|ce|stv|ree|bbro|jump2|cprop_hardreg|loop2_invariant|cse_local|init-regs))\d*$"
    ))
});

/// Of the target's flags, those that only tune. The rest choose the instruction set or the ABI.
static TUNING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(push-args|accumulate-outgoing-args|inline-all-stringops|stv|vzeroupper|sched-prolog|shorten-memrefs|save-restore)$",
    )
});

static NAMES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let names = [
        (r"slp", "slp-vectorize"),
        (r"^(tree-)?(loop-)?vect|^vect-", "loop-vectorize"),
        (r"cunroll|peel", "complete-unroll"),
        (r"^(tree-)?ch(_vect)?$|loop-header", "loop-header-copy"),
        (r"ldist|loop-distribut", "loop-distribute"),
        (r"partial-inl|fnsplit", "partial-inlining"),
        (r"^(early-)?inlin|-inlin(e|ing)-|^large-(function|stack)", "inline"),
        (r"^ipa-cp", "ipa-cp"),
        (r"^(tree-)?e?sra", "sra"),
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
        (r"^rtl_pre$|^gcse$|^cprop$|^hoist$", "gcse"),
    ];
    names.map(|(options, name)| (pattern(options), name)).to_vec()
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
    let name = |option: &str| shared_name(&NAMES, option).trim_start_matches("tree-").to_owned();
    let mut toggles = Vec::new();
    let listed = ask(&["-Q", "--help=optimizers", "--help=target", "--help=params"])?;
    for found in pattern(r"(?m)^  -([fm])([\w-]+)\s+\[(en|dis)abled\]").captures_iter(&listed) {
        let (letter, option, is_on) = (&found[1], &found[2], &found[3] == "en");
        let (option, is_on) = option.strip_prefix("no-").map_or((option, is_on), |option| (option, !is_on));
        if if letter == "m" { TUNING.is_match(option) } else { !BARRED.is_match(option) } {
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
        let number = |group: usize| found.get(group).and_then(|digits| digits.as_str().parse::<u64>().ok());
        let (least, most, now) = (number(2).unwrap_or(0), number(3).unwrap_or(i32::MAX as u64), number(4).unwrap_or(0));
        for (value, sort) in [(least, Sort::Lowered), ((now.saturating_mul(8) + 16).min(most), Sort::Raised)]
            .into_iter()
            .filter(|(value, _)| *value != now)
        {
            let is_off = sort == Sort::Lowered && found[1].contains("max-");
            let sort = if is_off && &found[1] == "max-completely-peel-times" { Sort::Usual } else { sort };
            toggles.push(Toggle::new(&name(&found[1]), &format!("--param={}={value}", &found[1]), is_off, sort));
        }
    }
    for found in pattern(r"(?m)^\s+(\S+)\s+:  ON")
        .captures_iter(&ask(&["-fdump-passes"])?)
        .filter(|found| PASS.is_match(&found[1]))
    {
        let pass = found[1].split_once('-').map_or("", |(_, pass)| pass).trim_end_matches(char::is_numeric);
        toggles.push(Toggle::new(&name(pass), &format!("-fdisable-{}", &found[1]), true, Sort::Pass));
    }
    Ok(toggles)
}
