//! Turns the symbols of a judgement into the names that its source uses.

use crate::domain::{Judgement, Symbol};
use crate::size::{self, Instruction};

/// The one function that is judged, unless the whole object is.
pub fn function(judgement: &Judgement) -> Option<String> {
    let symbol = judgement.measure.function.as_deref()?;
    Some(readable(judgement, symbol))
}

/// The judged function with those that are judged together with it, such as `f and 2 others`.
pub fn judged_functions(judgement: &Judgement) -> Option<String> {
    let first = function(judgement)?;

    Some(match &judgement.measure.together_with[..] {
        [] => first,
        [other] => format!("{first} and {}", readable(judgement, other)),
        others => format!("{first} and {} others", others.len()),
    })
}

/// The words ` in f` to follow a size, or nothing if the whole object is judged.
pub(super) fn in_function(judgement: &Judgement) -> String {
    match judged_functions(judgement) {
        Some(names) => format!(" in {names}"),
        None => String::new(),
    }
}

/// A symbol as its source spells it.
pub(super) fn readable(judgement: &Judgement, symbol: &str) -> String {
    match judgement.names.get(symbol) {
        Some(name) => name.clone(),
        None => size::demangle(symbol),
    }
}

/// A function as its source spells it, with its file if another function has the same name.
pub(super) fn readable_function(judgement: &Judgement, symbol: &Symbol) -> String {
    symbol.scoped(&readable(judgement, &symbol.name))
}

/// An instruction, with the symbol that it names made readable.
pub(super) fn instruction_text(judgement: &Judgement, instruction: &Instruction) -> String {
    if let Some(symbol) = &instruction.relocation
        && let Some(name) = judgement.names.get(symbol)
    {
        return instruction.text().replace(symbol, name);
    }
    instruction.text()
}
