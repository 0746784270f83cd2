//! A cheap name for how two builds' code differs. It groups findings until a culprit is known.
//!
//! These names go into the ids of causes, so none of them may be reworded.

use std::collections::BTreeMap;

use super::{Instruction, disassemble};
use crate::domain::{Class, Judgement, Measure, Measurement};

/// The first of a fixed list of differences that holds, from the structure of the code down to its instructions.
pub fn shape(judgement: &Judgement) -> &'static str {
    let ([suspect, reference], measure) = (judgement.sides(), &judgement.measure);
    let code = |side: &Measurement| {
        side.sizes
            .as_ref()
            .map_or(0, |sizes| sizes.class(Class::Code)) as i64
    };
    if measure.function.is_none()
        && (code(suspect) - code(reference)) * 2 < judgement.gap().unwrap_or(0)
    {
        return "more data";
    }
    let (ours, theirs) = (
        Outline::of(suspect, measure),
        Outline::of(reference, measure),
    );
    let structural = [
        (ours.functions > theirs.functions, "not inlined"),
        (ours.functions < theirs.functions, "inlined"),
        (theirs.has(VECTOR) && !ours.has(VECTOR), "not vectorized"),
        (ours.has(VECTOR) && !theirs.has(VECTOR), "vectorized"),
        (ours.loops > theirs.loops, "loop kept"),
        (ours.loops < theirs.loops, "loop unrolled"),
    ];
    let growth = |sort: &&'static str| ours.bytes(sort) - theirs.bytes(sort);
    let first = structural
        .into_iter()
        .find_map(|(holds, name)| holds.then_some(name));
    first
        .or_else(|| ours.bytes.keys().copied().max_by_key(growth))
        .unwrap_or("more code")
}

const VECTOR: &str = "more vector code";

#[derive(Default)]
struct Outline {
    functions: usize,
    loops: usize,
    /// By sort of instruction.
    bytes: BTreeMap<&'static str, i64>,
}

impl Outline {
    fn of(side: &Measurement, measure: &Measure) -> Self {
        let functions = disassemble(&side.artifact, measure);
        let mut outline = Self {
            functions: functions
                .iter()
                .filter(|function| !function.symbol.name.contains(".cold"))
                .count(),
            ..Self::default()
        };
        for instruction in functions.iter().flat_map(|function| &function.instructions) {
            outline.loops += usize::from(
                instruction
                    .target
                    .is_some_and(|target| target <= instruction.offset),
            );
            *outline.bytes.entry(sort(instruction)).or_default() += instruction.bytes.len() as i64;
        }
        outline
    }

    fn bytes(&self, sort: &str) -> i64 {
        self.bytes.get(sort).copied().unwrap_or(0)
    }

    fn has(&self, sort: &str) -> bool {
        self.bytes(sort) > 0
    }
}

fn sort(instruction: &Instruction) -> &'static str {
    let (name, operands) = (
        instruction.mnemonic.as_str(),
        instruction.operands.to_lowercase(),
    );
    let mentions = |words: &[&str]| words.iter().any(|word| operands.contains(word));
    let scalar_float =
        ["ss", "sd", "2si"].iter().any(|end| name.ends_with(end)) || name.starts_with("cvt");
    let only_moves =
        ["movaps", "movapd", "xorps", "pxor"].contains(&name) && !operands.contains('[');
    if instruction.is_branch() {
        "more branches"
    } else if mentions(&[
        "xmm", "ymm", "zmm", ".16b", ".8b", ".8h", ".4h", ".4s", ".2s", ".2d",
    ]) && !scalar_float
        && !only_moves
    {
        VECTOR
    } else if ["push", "pop"].iter().any(|start| name.starts_with(start)) || mentions(&["sp"]) {
        "more stack use"
    } else if mentions(&["[", "("]) && name != "lea" && !name.starts_with("nop") {
        "more memory access"
    } else {
        "more arithmetic"
    }
}
