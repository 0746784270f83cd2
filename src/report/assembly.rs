//! Aligns the instructions of the two builds side by side.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::names;
use crate::domain::{Judgement, Measurement, Symbol};
use crate::size::{self, Function, Instruction, Lines};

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
    /// The line of the source that it comes from, if that is known.
    pub line: Option<usize>,
}

/// The two builds side by side, with the function that grew most first.
pub fn assembly(judgement: &Judgement) -> Vec<AssemblyRow> {
    assembly_with_lines(judgement, &Default::default())
}

/// The same, given the line tables of the reference and of the suspect.
pub fn assembly_with_lines(judgement: &Judgement, lines: &[Lines; 2]) -> Vec<AssemblyRow> {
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
        rows.extend(align(judgement, &pair, lines, deadline));
    }
    rows
}

/// The bytes of code that each line has in the reference and in the suspect.
pub fn bytes_by_line(rows: &[AssemblyRow]) -> BTreeMap<usize, [u64; 2]> {
    let mut bytes: BTreeMap<usize, [u64; 2]> = BTreeMap::new();

    for row in rows {
        let AssemblyRow::Code(cells) = row else {
            continue;
        };
        for (side, cell) in cells.iter().enumerate() {
            if let Some(cell) = cell
                && let Some(line) = cell.line
            {
                bytes.entry(line).or_default()[side] += cell.bytes.len() as u64;
            }
        }
    }
    bytes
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
fn align(
    judgement: &Judgement,
    pair: &Pair,
    lines: &[Lines; 2],
    deadline: Instant,
) -> Vec<AssemblyRow> {
    let old = mnemonics(pair.reference);
    let new = mnemonics(pair.suspect);
    let changes =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));

    let mut rows = Vec::new();
    for change in changes {
        let left = &pair.reference[change.old_range()];
        let right = &pair.suspect[change.new_range()];
        let cell = |instruction: &Instruction, lines: &Lines| Cell {
            line: lines.at(pair.symbol, instruction.offset),
            offset: instruction.offset,
            bytes: instruction.bytes.clone(),
            text: names::instruction_text(judgement, instruction),
            differs: change.tag() != DiffTag::Equal,
        };

        for index in 0..left.len().max(right.len()) {
            let cells = [
                left.get(index).map(|one| cell(one, &lines[0])),
                right.get(index).map(|one| cell(one, &lines[1])),
            ];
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
