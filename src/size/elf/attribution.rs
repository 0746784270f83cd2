//! Shares a batch's object out among its programs.
//!
//! A batch is compiled with a section for each function and variable. A program owns the sections
//! of its exported symbols, and all that their relocations reach: helpers, jump tables, constants.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, elf};

use super::{Share, class_of, has_flag};
use crate::domain::{Class, Measure};

/// A whole section, or one constant of a section that all the programs share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Piece {
    section: usize,
    constant: Option<u64>,
}

/// `owner` tells the program, below `programs`, that a symbol belongs to.
pub(super) fn attribute(
    file: &object::File,
    programs: usize,
    measure: &Measure,
    owner: impl Fn(&str) -> Option<usize>,
) -> Vec<Share> {
    let mut roots = vec![Vec::new(); programs];
    let mut common = vec![0_u64; programs];
    for symbol in file.symbols().filter(ObjectSymbol::is_global) {
        let Some(program) = symbol
            .name()
            .ok()
            .and_then(&owner)
            .filter(|&program| program < programs)
        else {
            continue;
        };
        if let Some(section) = symbol.section_index() {
            roots[program].push(Piece {
                section: section.0,
                constant: None,
            });
        } else if symbol.is_common() && measure.counts(Class::Bss) {
            common[program] = common[program].saturating_add(symbol.size());
        }
    }

    let share = |(roots, common): (Vec<Piece>, u64)| {
        let placed = lay_out(file, &reach(file, roots), measure);
        Share {
            size: placed.size.saturating_add(common),
            ..placed
        }
    };
    roots.into_iter().zip(common).map(share).collect()
}

fn reach(file: &object::File, mut open: Vec<Piece>) -> BTreeSet<Piece> {
    let mut reached = BTreeSet::new();
    while let Some(piece) = open.pop() {
        let Ok(section) = file.section_by_index(SectionIndex(piece.section)) else {
            continue;
        };
        if reached.insert(piece) && piece.constant.is_none() {
            open.extend(
                section
                    .relocations()
                    .filter_map(|(_, relocation)| target(file, &relocation)),
            );
        }
    }
    reached
}

fn target(file: &object::File, relocation: &object::Relocation) -> Option<Piece> {
    let RelocationTarget::Symbol(index) = relocation.target() else {
        return None;
    };
    let symbol = file.symbol_by_index(index).ok()?;
    let section = file.section_by_index(symbol.section_index()?).ok()?;
    let by_section = symbol.kind() == object::SymbolKind::Section;
    let offset = if by_section {
        relocation.addend().max(0) as u64
    } else {
        symbol.address()
    };
    Some(Piece {
        section: section.index().0,
        constant: has_flag(&section, elf::SHF_MERGE).then_some(offset),
    })
}

/// Adds the pieces up as the assembler would have placed them, padding included.
fn lay_out(file: &object::File, pieces: &BTreeSet<Piece>, measure: &Measure) -> Share {
    let mut ends: HashMap<(Class, bool), u64> = HashMap::new();
    let mut code = DefaultHasher::new();
    for piece in pieces {
        let Ok(section) = file.section_by_index(SectionIndex(piece.section)) else {
            continue;
        };
        let Some(class) = class_of(&section) else {
            continue;
        };
        let data = section.data().unwrap_or_default();
        let bytes = match piece.constant {
            None => section.size(),
            Some(at) if has_flag(&section, elf::SHF_STRINGS) => {
                data.iter()
                    .skip(at as usize)
                    .take_while(|&&byte| byte != 0)
                    .count() as u64
                    + 1
            }
            // Constants of one width share a section, which is aligned to that width.
            Some(_) => section.align(),
        };
        if class == Class::Code {
            data.hash(&mut code);
        }
        let end = ends.entry((class, piece.constant.is_some())).or_default();
        let align = if piece.constant.is_some() {
            1
        } else {
            section.align().max(1)
        };
        *end = end
            .checked_next_multiple_of(align)
            .unwrap_or(*end)
            .saturating_add(bytes);
    }
    let judged = ends.iter().filter(|((class, _), _)| measure.counts(*class));
    Share {
        size: judged.fold(0, |sum, (_, end)| sum.saturating_add(*end)),
        code: code.finish(),
        is_rough: pieces.len() > 1,
    }
}
