//! A cheap name for how two builds' code differs. It groups findings until a culprit is known.
//!
//! These names go into the ids of causes, so none of them may be reworded.

use std::collections::BTreeMap;

use super::{Instruction, disassemble};
use crate::domain::{Class, Judgement, Measure, Measurement};

/// The vector registers of x86, and the lane layouts of AArch64.
const VECTOR_OPERANDS: [&str; 10] = [
    "xmm", "ymm", "zmm", ".16b", ".8b", ".8h", ".4h", ".4s", ".2s", ".2d",
];

/// How the mnemonics end of x86's instructions that work on one float in a vector register.
const SCALAR_FLOAT_ENDINGS: [&str; 3] = ["ss", "sd", "2si"];

/// Scalar code uses these too, to copy or clear a register.
const REGISTER_MOVES: [&str; 4] = ["movaps", "movapd", "xorps", "pxor"];

/// Names the first difference that holds, from the structure of the code down to its instructions.
pub fn shape(judgement: &Judgement) -> &'static str {
    if is_mostly_data(judgement) {
        return "more data";
    }

    let suspect = Outline::of(&judgement.suspect, &judgement.measure);
    let reference = Outline::of(&judgement.reference, &judgement.measure);

    if suspect.functions > reference.functions {
        "not inlined"
    } else if suspect.functions < reference.functions {
        "inlined"
    } else if reference.has_vectors() && !suspect.has_vectors() {
        "not vectorized"
    } else if suspect.has_vectors() && !reference.has_vectors() {
        "vectorized"
    } else if suspect.loops > reference.loops {
        "loop kept"
    } else if suspect.loops < reference.loops {
        "loop unrolled"
    } else {
        most_grown(&suspect, &reference).map_or("more code", Sort::shape)
    }
}

/// Whether code accounts for less than half of the gap.
fn is_mostly_data(judgement: &Judgement) -> bool {
    let code_bytes = |side: &Measurement| match &side.sizes {
        Some(sizes) => sizes.class(Class::Code) as i64,
        None => 0,
    };
    let code_gap = code_bytes(&judgement.suspect) - code_bytes(&judgement.reference);
    let measures_whole_object = judgement.measure.function.is_none();

    measures_whole_object && code_gap * 2 < judgement.gap().unwrap_or(0)
}

/// Of the sorts of instruction that the suspect has, the one that has grown by the most bytes.
fn most_grown(suspect: &Outline, reference: &Outline) -> Option<Sort> {
    let growth = |sort: Sort| suspect.bytes_of(sort) - reference.bytes_of(sort);

    let sorts = suspect.bytes.keys().copied();
    sorts.max_by_key(|&sort| (growth(sort), sort))
}

/// What one side's code consists of.
#[derive(Default)]
struct Outline {
    functions: usize,
    loops: usize,
    bytes: BTreeMap<Sort, i64>,
}

impl Outline {
    fn of(side: &Measurement, measure: &Measure) -> Self {
        let mut outline = Self::default();
        for function in disassemble(&side.artifact, measure) {
            // The cold part of a function has a symbol of its own, but is no new function.
            if !function.symbol.name.contains(".cold") {
                outline.functions += 1;
            }
            for instruction in &function.instructions {
                outline.add(instruction);
            }
        }
        outline
    }

    fn add(&mut self, instruction: &Instruction) {
        let branches_back = instruction
            .target
            .is_some_and(|target| target <= instruction.offset);
        if branches_back {
            self.loops += 1;
        }

        *self.bytes.entry(Sort::of(instruction)).or_default() += instruction.bytes.len() as i64;
    }

    fn bytes_of(&self, sort: Sort) -> i64 {
        self.bytes.get(&sort).copied().unwrap_or(0)
    }

    fn has_vectors(&self) -> bool {
        self.bytes_of(Sort::Vector) > 0
    }
}

/// A sort of instruction. Of two sorts that have grown equally, the later one names the shape, so
/// stored ids depend on this order too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sort {
    Arithmetic,
    Branch,
    Memory,
    Stack,
    Vector,
}

impl Sort {
    fn of(instruction: &Instruction) -> Self {
        let mnemonic = instruction.mnemonic.as_str();
        let operands = instruction.operands.to_lowercase();

        if instruction.is_branch() {
            Self::Branch
        } else if is_vector(mnemonic, &operands) {
            Self::Vector
        } else if uses_stack(mnemonic, &operands) {
            Self::Stack
        } else if accesses_memory(mnemonic, &operands) {
            Self::Memory
        } else {
            Self::Arithmetic
        }
    }

    /// The shape of a finding in which this sort has grown the most.
    fn shape(self) -> &'static str {
        match self {
            Self::Arithmetic => "more arithmetic",
            Self::Branch => "more branches",
            Self::Memory => "more memory access",
            Self::Stack => "more stack use",
            Self::Vector => "more vector code",
        }
    }
}

fn is_vector(mnemonic: &str, operands: &str) -> bool {
    let has_vector_operand = VECTOR_OPERANDS.iter().any(|sign| operands.contains(sign));
    let has_scalar_ending = SCALAR_FLOAT_ENDINGS
        .iter()
        .any(|end| mnemonic.ends_with(end));
    let is_conversion = mnemonic.starts_with("cvt");
    let only_moves_registers = REGISTER_MOVES.contains(&mnemonic) && !operands.contains('[');

    has_vector_operand && !has_scalar_ending && !is_conversion && !only_moves_registers
}

fn uses_stack(mnemonic: &str, operands: &str) -> bool {
    mnemonic.starts_with("push") || mnemonic.starts_with("pop") || operands.contains("sp")
}

fn accesses_memory(mnemonic: &str, operands: &str) -> bool {
    // `lea` and a long `nop` have an address, but never use it.
    operands.contains(['[', '(']) && mnemonic != "lea" && !mnemonic.starts_with("nop")
}
