use std::collections::HashMap;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use crate::domain::{Judgement, Symbol};
use crate::size::{self, Function, Instruction};

/// Past this, what is left of a huge object is aligned roughly.
const PATIENCE: Duration = Duration::from_millis(500);

/// The reference on the left, and the suspect on the right.
#[derive(Debug, Clone, PartialEq)]
pub enum AssemblyRow {
    /// A function's name, and the bytes that it has in each.
    Function(String, [Option<u64>; 2]),
    Code([Option<Cell>; 2]),
}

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
    let sides = [&judgement.reference, &judgement.suspect];
    let listings = sides.map(|side| size::assembly(side, &judgement.measure));
    let mut pairs: Vec<(&Symbol, [Option<&Function>; 2])> = Vec::new();
    let mut places: HashMap<&Symbol, usize> = HashMap::new();
    for side in [1, 0] {
        for function in &listings[side] {
            let at = *places.entry(&function.symbol).or_insert(pairs.len());
            pairs.resize(pairs.len().max(at + 1), (&function.symbol, [None, None]));
            pairs[at].1[side] = Some(function);
        }
    }
    let bytes =
        |symbol: &Symbol| sides.map(|side| side.sizes.as_ref()?.functions.get(symbol).copied());
    pairs.sort_by_key(|(symbol, _)| {
        bytes(symbol)[0].unwrap_or(0) as i64 - bytes(symbol)[1].unwrap_or(0) as i64
    });

    let (mut rows, deadline) = (Vec::new(), Instant::now() + PATIENCE);
    for (symbol, pair) in pairs {
        rows.push(AssemblyRow::Function(
            super::readable_function(judgement, symbol),
            bytes(symbol),
        ));
        let code = pair.map(|function| function.map_or(&[][..], |function| &function.instructions));
        // Registers and offsets change for no reason, so the two are aligned by mnemonic.
        let [old, new] = code.map(|code| {
            code.iter()
                .map(|instruction| instruction.mnemonic.as_str())
                .collect::<Vec<_>>()
        });
        for change in
            similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline))
        {
            let (tag, left, right) = change.as_tag_tuple();
            let cell = |instruction: &Instruction| Cell {
                offset: instruction.offset,
                bytes: instruction.bytes.clone(),
                text: super::instruction_text(judgement, instruction),
                differs: tag != DiffTag::Equal,
            };
            let (left, right) = (&code[0][left], &code[1][right]);
            rows.extend(
                (0..left.len().max(right.len()))
                    .map(|at| AssemblyRow::Code([left.get(at).map(cell), right.get(at).map(cell)])),
            );
        }
    }
    rows
}
