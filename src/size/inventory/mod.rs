//! Says who owns each byte of an image, an object or an archive, in ELF, wasm or Mach-O.

mod sources;

use std::collections::HashMap;
use std::sync::Arc;

use object::read::archive::ArchiveFile;
use object::{BinaryFormat, FileKind, Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind};

use super::machine::symbol_name;
use super::{Function, Unmeasurable, elf, mach_o, wasm};
use crate::domain::{Class, Measure, Sizes, function_of};
use sources::Sources;

/// Every byte that is loaded, each in one piece.
#[derive(Debug, Clone, Default)]
pub struct Inventory {
    /// Such as `ELF`. An archive has that of its members, and an empty one has none.
    pub format: Option<&'static str>,
    pub pieces: Vec<Piece>,
}

#[derive(Debug, Clone)]
pub struct Piece {
    pub section: Arc<str>,
    pub class: Class,
    /// `None` for what no symbol owns, such as padding and most strings.
    pub symbol: Option<String>,
    /// Its source file by the debug information, or else the member of its archive.
    pub source: Option<Arc<str>>,
    pub bytes: u64,
}

/// Why a file has no inventory.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Unreadable {
    #[error("it holds LTO bitcode, and no machine code")]
    Bitcode,
    #[error("it is {0}")]
    Foreign(&'static str),
    #[error("it is cut short or damaged")]
    Damaged,
    #[error("its member {0} can't be read: {1}")]
    Member(String, Box<Unreadable>),
}

impl Inventory {
    pub fn of(bytes: &[u8]) -> Result<Self, Unreadable> {
        let mut inventory = Self::default();

        for (member, bytes) in members(bytes)? {
            let added = inventory.add_file(bytes, member.as_deref());
            added.map_err(|why| match member {
                Some(name) => Unreadable::Member(name, Box::new(why)),
                None => why,
            })?;
        }
        Ok(inventory)
    }

    pub fn judged(&self, measure: &Measure) -> u64 {
        let counted = self
            .pieces
            .iter()
            .filter(|piece| measure.counts(piece.class));
        counted.fold(0, |sum, piece| sum.saturating_add(piece.bytes))
    }

    /// Its sections and its functions.
    fn sizes(&self) -> Sizes {
        let mut sizes = Sizes::default();

        for piece in &self.pieces {
            sizes.add_section(piece.section.to_string(), piece.class, piece.bytes);
            if let Some(symbol) = piece
                .symbol
                .as_deref()
                .filter(|_| piece.class == Class::Code)
            {
                *sizes.functions.entry(symbol.into()).or_default() += piece.bytes;
            }
        }
        sizes
    }

    fn add_file(&mut self, bytes: &[u8], member: Option<&str>) -> Result<(), Unreadable> {
        let file = parse(bytes)?;
        self.format = Some(match file.format() {
            BinaryFormat::Elf => "ELF",
            BinaryFormat::Wasm => "wasm",
            _ => "Mach-O",
        });

        // In an object, the debug information has yet to be told its addresses.
        let is_linked = file.kind() != ObjectKind::Relocatable;
        let sources = if is_linked {
            Sources::read(&file)
        } else {
            Sources::default()
        };
        let member: Option<Arc<str>> = member.map(Arc::from);
        let mut symbols = symbols_by_section(&file);

        for section in file.sections() {
            let Some(class) = class_of(&file, &section) else {
                continue;
            };
            let end_in_file = section
                .file_range()
                .map(|(start, length)| start.saturating_add(length));
            if end_in_file.is_some_and(|end| end > bytes.len() as u64) {
                return Err(Unreadable::Damaged);
            }

            let name = section_name(&section);
            let mut unowned = own_bytes(&file, &section);
            let mut add = |symbol, source, bytes| {
                if bytes > 0 {
                    self.pieces.push(Piece {
                        section: Arc::clone(&name),
                        class,
                        symbol,
                        source,
                        bytes,
                    });
                }
            };

            for (symbol, address, bytes) in share_out(
                &section,
                symbols.remove(&section.index().0).unwrap_or_default(),
            ) {
                // In wasm, code and data each count their addresses from 0.
                let has_own_addresses = file.format() == BinaryFormat::Wasm && class != Class::Code;
                let source = sources
                    .at(address)
                    .filter(|_| !has_own_addresses)
                    .or(member.as_ref());

                unowned = unowned.saturating_sub(bytes);
                add(Some(symbol), source.cloned(), bytes);
            }
            add(None, member.clone(), unowned);
        }

        for symbol in file.symbols().filter(ObjectSymbol::is_common) {
            self.pieces.push(Piece {
                section: elf::COMMON.into(),
                class: Class::Bss,
                symbol: Some(symbol_name(&file, &symbol)),
                source: member.clone(),
                bytes: symbol.size(),
            });
        }
        Ok(())
    }
}

/// The sections and the functions of a file, for a reader that has no way of its own to them.
pub(super) fn sizes(bytes: &[u8]) -> Result<Sizes, Unmeasurable> {
    let inventory = Inventory::of(bytes).map_err(|_| Unmeasurable::Unknown)?;
    Ok(inventory.sizes())
}

/// The code of some symbols, with that of their clones.
pub fn listings(bytes: &[u8], symbols: &[String]) -> Vec<Function> {
    let mut names = symbols.iter().map(|symbol| function_of(symbol).to_owned());
    let Some(first) = names.next() else {
        return Vec::new();
    };
    let measure = Measure::default().narrowed(first, names.collect());

    let files = members(bytes).unwrap_or_default().into_iter();
    files
        .flat_map(|(_, bytes)| super::disassemble(&super::artifact(bytes), &measure))
        .collect()
}

/// A member of an archive, with its name.
type Member<'a> = (Option<String>, &'a [u8]);

/// Any file that is no archive is its own one member, and has no name.
fn members(bytes: &[u8]) -> Result<Vec<Member<'_>>, Unreadable> {
    if !matches!(FileKind::parse(bytes), Ok(FileKind::Archive)) && bytes != b"!<arch>\n" {
        return Ok(vec![(None, bytes)]);
    }

    let archive = ArchiveFile::parse(bytes).map_err(|_| Unreadable::Damaged)?;
    if archive.is_thin() {
        return Err(Unreadable::Foreign(
            "a thin archive, which only names its members",
        ));
    }

    let mut members = Vec::new();
    for member in archive.members() {
        let member = member.map_err(|_| Unreadable::Damaged)?;
        let name = String::from_utf8_lossy(member.name()).into_owned();
        let content = member.data(bytes).map_err(|_| Unreadable::Damaged)?;

        members.push((Some(name), content));
    }
    Ok(members)
}

fn parse(bytes: &[u8]) -> Result<object::File<'_>, Unreadable> {
    if let Ok(file) = object::File::parse(bytes) {
        let is_only_bitcode = file.kind() == ObjectKind::Relocatable
            && file.symbol_by_name("__gnu_lto_slim").is_some();
        return if is_only_bitcode {
            Err(Unreadable::Bitcode)
        } else {
            Ok(file)
        };
    }

    Err(match (bytes, Unmeasurable::of(bytes)) {
        ([], _) => Unreadable::Foreign("empty"),
        ([0xca, 0xfe, 0xba, 0xbe, ..], _) => {
            Unreadable::Foreign("a universal binary, of which `lipo -thin` takes one part")
        }
        (
            [0x7f, b'E', b'L', b'F', ..]
            | [0, b'a', b's', b'm', ..]
            | [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..],
            _,
        ) => Unreadable::Damaged,
        (_, Unmeasurable::Bitcode) => Unreadable::Bitcode,
        (_, Unmeasurable::OtherFormat(name)) => Unreadable::Foreign(name),
        (_, Unmeasurable::Unknown) => Unreadable::Foreign("no image, object or archive"),
    })
}

/// `None` for a section that is not loaded.
fn class_of(file: &object::File, section: &object::Section) -> Option<Class> {
    match file.format() {
        BinaryFormat::Elf => elf::class_of(section),
        BinaryFormat::Wasm => wasm::class_of(section),
        _ => mach_o::class_of(section),
    }
}

/// Mach-O has a `__const` in several segments.
fn section_name(section: &object::Section) -> Arc<str> {
    let name = String::from_utf8_lossy(section.name_bytes().unwrap_or_default());

    match section.segment_name() {
        Ok(Some(segment)) => format!("{segment},{name}").into(),
        _ => name.into(),
    }
}

/// A wasm module's segments of data are listed as sections too, and must not count twice.
fn own_bytes(file: &object::File, section: &object::Section) -> u64 {
    let Some((start, length)) = section
        .file_range()
        .filter(|_| section.name() == Ok(wasm::DATA))
    else {
        return section.size();
    };

    let is_within = |other: &object::Section| {
        let range = other
            .file_range()
            .filter(|_| other.index() != section.index());
        range.is_some_and(|(at, _)| (start..start + length).contains(&at))
    };
    length.saturating_sub(
        file.sections()
            .filter(is_within)
            .map(|segment| segment.size())
            .sum(),
    )
}

/// A symbol, before any overlap with others is settled.
struct Claim {
    name: String,
    address: u64,
    /// `None` if the format does not say, so that it reaches to the next.
    size: Option<u64>,
    is_weak: bool,
}

/// A stripped image may still have the symbols that it exports.
fn symbols_by_section(file: &object::File) -> HashMap<usize, Vec<Claim>> {
    let is_stripped = file.symbols().next().is_none();
    let symbols = if is_stripped {
        file.dynamic_symbols()
    } else {
        file.symbols()
    };
    let has_sizes = file.format() != BinaryFormat::MachO;

    let mut by_section: HashMap<usize, Vec<Claim>> = HashMap::new();
    for symbol in symbols {
        // The address of a thread's own variable is no place in its section.
        let owns_bytes = matches!(
            symbol.kind(),
            SymbolKind::Text | SymbolKind::Data | SymbolKind::Unknown
        );
        let is_label = !has_sizes && mach_o::is_label(&symbol);

        if let Some(section) = symbol.section_index().filter(|_| owns_bytes && !is_label) {
            let address = match symbol.kind() {
                SymbolKind::Text => elf::symbols::code_address(file, symbol.address()),
                _ => symbol.address(),
            };
            by_section.entry(section.0).or_default().push(Claim {
                name: symbol_name(file, &symbol),
                address,
                size: has_sizes.then(|| symbol.size()),
                is_weak: symbol.is_weak(),
            });
        }
    }
    by_section
}

/// The name, the address and the bytes of each symbol. A byte that several claim goes to one of them,
/// and to the same one in any build.
fn share_out(section: &object::Section, mut claims: Vec<Claim>) -> Vec<(String, u64, u64)> {
    claims.sort_by(|a, b| {
        (a.address, b.size, a.is_weak, &a.name).cmp(&(b.address, a.size, b.is_weak, &b.name))
    });

    let starts: Vec<u64> = claims.iter().map(|claim| claim.address).collect();
    let section_end = section.address().saturating_add(section.size());
    let mut taken_up_to = section.address();

    let share = |claim: Claim| {
        let next = || {
            starts
                .get(starts.partition_point(|&start| start <= claim.address))
                .copied()
        };
        let end = match claim.size {
            Some(size) => claim.address.saturating_add(size),
            None => next().unwrap_or(section_end),
        };

        let end = end.min(section_end);
        let bytes = end.saturating_sub(claim.address.max(taken_up_to));
        taken_up_to = taken_up_to.max(end);
        (claim.name, claim.address, bytes)
    };
    claims.into_iter().map(share).collect()
}
