//! Readable names for symbols, from an outside tool.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Lab, family};
use crate::domain::{Language, Measurement};
use crate::process::Scratch;
use crate::size;

/// Readable names for the symbols of these objects, where that takes an outside tool. If it fails, there are none.
pub fn names(
    lab: &Lab,
    language: Language,
    sides: [&Measurement; 2],
) -> Result<BTreeMap<String, String>> {
    let own = || family::driver(sides[0].compiler.family).demangler(&sides[0].build);
    let Some(demangler) = lab
        .demanglers
        .get(&language)
        .cloned()
        .or_else(own)
        .filter(|tool| lab.is_installed(tool))
    else {
        return Ok(Default::default());
    };
    let mut symbols: Vec<String> = sides
        .iter()
        .flat_map(|side| size::symbols(&side.artifact))
        .filter(|name| !name.starts_with(['-', '@', '.']))
        .take(500)
        .collect();
    symbols.sort();
    symbols.dedup();
    let printed = lab
        .run(&demangler.with(&symbols), &[], &Scratch::new()?, lab.limits)?
        .stdout;
    let names: Vec<String> = String::from_utf8_lossy(&printed)
        .lines()
        .map(String::from)
        .collect();
    Ok(if names.len() == symbols.len() {
        symbols
            .into_iter()
            .zip(names)
            .filter(|(symbol, name)| symbol != name)
            .collect()
    } else {
        Default::default()
    })
}
