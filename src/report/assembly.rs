//! Aligns the instructions of the two builds side by side.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::names;
use crate::domain::{Judgement, Measurement, Symbol};
use crate::size::{self, Function, Instruction};

/// After this time, what is left of a huge object is only aligned roughly.
const PATIENCE: Duration = Duration::from_millis(500);

/// In each pair the reference is on the left, and the suspect on the right.
#[derive(Debug, Clone, PartialEq)]
pub enum AssemblyRow {
    /// A function's name, and the bytes that it has in each build.
    Function(String, [Option<u64>; 2]),
    Code([Option<Cell>; 2]),
}

/// One build's instruction in a row.
#[derive(Debug, Clone, PartialEq)]
pub struct Cell {
    pub offset: u64,
    pub bytes: Vec<u8>,
    pub text: String,
    /// Whether the other side has no such instruction here.
    pub differs: bool,
}

/// The two builds side by side, with the function that grew most first.
pub fn assembly(judgement: &Judgement) -> Vec<AssemblyRow> {
    let reference = size::assembly(&judgement.reference, &judgement.measure);
    let suspect = size::assembly(&judgement.suspect, &judgement.measure);

    let mut pairs = pair_up(&reference, &suspect);
    pairs.sort_by_key(|pair| {
        let [before, after] = bytes_in_each(judgement, pair.symbol);
        before.unwrap_or(0) as i64 - after.unwrap_or(0) as i64
    });

    let deadline = Instant::now() + PATIENCE;
    let mut rows = Vec::new();
    for pair in pairs {
        let name = names::readable_function(judgement, pair.symbol);
        let bytes = bytes_in_each(judgement, pair.symbol);
        rows.push(AssemblyRow::Function(name, bytes));
        rows.extend(align(judgement, &pair, deadline));
    }
    rows
}

/// One function in both builds. It has no instructions in a build that lacks it.
struct Pair<'a> {
    symbol: &'a Symbol,
    reference: &'a [Instruction],
    suspect: &'a [Instruction],
}

/// The suspect's functions in their order, and then those that only the reference has.
fn pair_up<'a>(reference: &'a [Function], suspect: &'a [Function]) -> Vec<Pair<'a>> {
    let mut pairs = Vec::new();
    let mut places: HashMap<&Symbol, usize> = HashMap::new();
    for Function { symbol, .. } in suspect.iter().chain(reference) {
        places.entry(symbol).or_insert_with(|| {
            pairs.push(Pair {
                symbol,
                reference: &[],
                suspect: &[],
            });
            pairs.len() - 1
        });
    }

    for function in suspect {
        pairs[places[&function.symbol]].suspect = &function.instructions;
    }
    for function in reference {
        pairs[places[&function.symbol]].reference = &function.instructions;
    }
    pairs
}

/// The bytes of a function in the reference and in the suspect.
fn bytes_in_each(judgement: &Judgement, symbol: &Symbol) -> [Option<u64>; 2] {
    let bytes = |side: &Measurement| side.sizes.as_ref()?.functions.get(symbol).copied();
    [bytes(&judgement.reference), bytes(&judgement.suspect)]
}

/// Registers and offsets change for no reason, so instructions are aligned by their mnemonics.
fn align(judgement: &Judgement, pair: &Pair, deadline: Instant) -> Vec<AssemblyRow> {
    let old = mnemonics(pair.reference);
    let new = mnemonics(pair.suspect);
    let changes =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));

    let mut rows = Vec::new();
    for change in changes {
        let left = &pair.reference[change.old_range()];
        let right = &pair.suspect[change.new_range()];
        let cell = |instruction: &Instruction| Cell {
            offset: instruction.offset,
            bytes: instruction.bytes.clone(),
            text: names::instruction_text(judgement, instruction),
            differs: change.tag() != DiffTag::Equal,
        };

        for index in 0..left.len().max(right.len()) {
            let cells = [left.get(index).map(cell), right.get(index).map(cell)];
            rows.push(AssemblyRow::Code(cells));
        }
    }
    rows
}

fn mnemonics(instructions: &[Instruction]) -> Vec<&str> {
    instructions
        .iter()
        .map(|instruction| instruction.mnemonic.as_str())
        .collect()
}
