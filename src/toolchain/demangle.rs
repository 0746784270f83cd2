//! Asks an outside tool for the readable names of symbols.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Lab, family};
use crate::domain::{Build, Language, Measurement};
use crate::process::Scratch;
use crate::size;

/// The symbols go on the tool's command line, which has a limit.
const MOST_SYMBOLS: usize = 500;

/// Readable names for the symbols of two objects, where that takes an outside tool. There are none
/// if the tool fails.
pub fn names(
    lab: &Lab,
    language: Language,
    sides: [&Measurement; 2],
) -> Result<BTreeMap<String, String>> {
    let Some(demangler) = demangler(lab, language, sides[0]) else {
        return Ok(BTreeMap::new());
    };

    let symbols = symbols(sides);
    let finished = lab.run(&demangler.with(&symbols), &[], &Scratch::new()?, lab.limits)?;
    let printed = String::from_utf8_lossy(&finished.stdout);
    if printed.lines().count() != symbols.len() {
        return Ok(BTreeMap::new());
    }

    let names = printed.lines().map(String::from);
    let pairs = symbols.into_iter().zip(names);
    Ok(pairs.filter(|(symbol, name)| symbol != name).collect())
}

/// The tool that the config names for the language, or else the compiler's own, if it is installed.
fn demangler(lab: &Lab, language: Language, side: &Measurement) -> Option<Build> {
    let tool = match lab.demanglers.get(&language) {
        Some(configured) => configured.clone(),
        None => family::driver(side.compiler.family).demangler(&side.build)?,
    };
    lab.is_installed(&tool).then_some(tool)
}

/// The symbols of both sides, but for local labels and names that a tool would read as options.
fn symbols(sides: [&Measurement; 2]) -> Vec<String> {
    let mut symbols: Vec<String> = sides
        .iter()
        .flat_map(|side| size::symbols(&side.artifact))
        .filter(|name| !name.starts_with(['-', '@', '.']))
        .take(MOST_SYMBOLS)
        .collect();
    symbols.sort();
    symbols.dedup();
    symbols
}
