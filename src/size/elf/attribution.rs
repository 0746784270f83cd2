//! Shares a batch's object out among its programs.
//!
//! A batch is compiled with a section for each function and variable. A program owns the sections
//! of its exported symbols, and all that their relocations reach: helpers, jump tables, constants.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use object::{
    Object, ObjectSection, ObjectSymbol, Relocation, RelocationTarget, Section, SectionIndex,
    SymbolKind, elf,
};

use super::{Share, class_of, has_flag};
use crate::domain::{Class, Measure};

/// The share of each of a batch's `programs`. `owner` gives the number of a symbol's program.
pub(super) fn attribute(
    file: &object::File,
    programs: usize,
    measure: &Measure,
    owner: impl Fn(&str) -> Option<usize>,
) -> Vec<Share> {
    let mut shares = Vec::new();
    for exports in exports_by_program(file, programs, owner) {
        let pieces = reachable(file, exports.sections);
        let mut share = lay_out(file, &pieces, measure);
        if measure.counts(Class::Bss) {
            share.size = share.size.saturating_add(exports.common_bytes);
        }
        shares.push(share);
    }
    shares
}

/// A whole section, or one constant of a section that all the programs share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Piece {
    section: usize,
    /// The offset of the constant, or `None` for the whole section.
    constant: Option<u64>,
}

/// What one program exports.
#[derive(Clone, Default)]
struct Exports {
    sections: Vec<Piece>,
    /// The size of its common symbols, which have no section until they are linked.
    common_bytes: u64,
}

fn exports_by_program(
    file: &object::File,
    programs: usize,
    owner: impl Fn(&str) -> Option<usize>,
) -> Vec<Exports> {
    let mut by_program = vec![Exports::default(); programs];
    for symbol in file.symbols().filter(ObjectSymbol::is_global) {
        let program = symbol.name().ok().and_then(&owner);
        let Some(exports) = program.and_then(|number| by_program.get_mut(number)) else {
            continue;
        };

        if let Some(section) = symbol.section_index() {
            exports.sections.push(Piece {
                section: section.0,
                constant: None,
            });
        } else if symbol.is_common() {
            exports.common_bytes = exports.common_bytes.saturating_add(symbol.size());
        }
    }
    by_program
}

/// `roots`, and all that their relocations lead to.
fn reachable(file: &object::File, roots: Vec<Piece>) -> BTreeSet<Piece> {
    let mut reached = BTreeSet::new();
    let mut pending = roots;

    while let Some(piece) = pending.pop() {
        let Ok(section) = file.section_by_index(SectionIndex(piece.section)) else {
            continue;
        };

        let is_new = reached.insert(piece);
        if is_new && piece.constant.is_none() {
            for (_, relocation) in section.relocations() {
                pending.extend(target(file, &relocation));
            }
        }
    }
    reached
}

/// The piece that a relocation points into.
fn target(file: &object::File, relocation: &Relocation) -> Option<Piece> {
    let RelocationTarget::Symbol(index) = relocation.target() else {
        return None;
    };
    let symbol = file.symbol_by_index(index).ok()?;
    let section = file.section_by_index(symbol.section_index()?).ok()?;

    let offset = if symbol.kind() == SymbolKind::Section {
        relocation.addend().max(0) as u64
    } else {
        symbol.address()
    };
    let is_shared = has_flag(&section, elf::SHF_MERGE);

    Some(Piece {
        section: section.index().0,
        constant: is_shared.then_some(offset),
    })
}

/// A section that a program would have if it were compiled alone.
#[derive(PartialEq, Eq, Hash)]
struct Region {
    class: Class,
    holds_constants: bool,
}

/// Adds the pieces up as the assembler would have placed them, padding included.
fn lay_out(file: &object::File, pieces: &BTreeSet<Piece>, measure: &Measure) -> Share {
    let mut region_sizes: HashMap<Region, u64> = HashMap::new();
    let mut code_hash = DefaultHasher::new();

    for piece in pieces {
        let Ok(section) = file.section_by_index(SectionIndex(piece.section)) else {
            continue;
        };
        let Some(class) = class_of(&section) else {
            continue;
        };

        if class == Class::Code {
            section.data().unwrap_or_default().hash(&mut code_hash);
        }
        if measure.counts(class) {
            let region = Region {
                class,
                holds_constants: piece.constant.is_some(),
            };
            let size = region_sizes.entry(region).or_default();
            *size = append(*size, piece, &section);
        }
    }

    Share {
        size: region_sizes.into_values().fold(0, u64::saturating_add),
        code: code_hash.finish(),
        is_rough: pieces.len() > 1,
    }
}

/// Where a region that ends at `end` ends once a piece of `section` is added to it.
fn append(end: u64, piece: &Piece, section: &Section) -> u64 {
    if let Some(offset) = piece.constant {
        return end.saturating_add(constant_size(section, offset));
    }

    let alignment = section.align().max(1);
    let start = end.checked_next_multiple_of(alignment).unwrap_or(end);
    start.saturating_add(section.size())
}

fn constant_size(section: &Section, offset: u64) -> u64 {
    if !has_flag(section, elf::SHF_STRINGS) {
        // Constants of one width share a section, which is aligned to that width.
        return section.align();
    }

    let data = section.data().unwrap_or_default();
    let string = data.iter().skip(offset as usize);
    let length = string.take_while(|&&byte| byte != 0).count();
    // The terminating zero counts too.
    length as u64 + 1
}
