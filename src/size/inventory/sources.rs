//! Tells from DWARF which source file each address of a linked image belongs to.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use gimli::{Dwarf, EndianSlice, Operation, RunTimeEndian, Unit};
use object::{Object, ObjectSection};

type Slice<'a> = EndianSlice<'a, RunTimeEndian>;

/// For the start of each stretch of addresses, its end and its file.
#[derive(Default)]
pub(super) struct Sources(BTreeMap<u64, (u64, Arc<str>)>);

impl Sources {
    /// What can't be read is left out, and then belongs to no file.
    pub fn read(file: &object::File) -> Self {
        let endian = if file.is_little_endian() {
            RunTimeEndian::Little
        } else {
            RunTimeEndian::Big
        };
        let load = |id: gimli::SectionId| -> gimli::Result<Cow<[u8]>> {
            let section = file.section_by_name(id.name());
            Ok(section
                .and_then(|section| section.uncompressed_data().ok())
                .unwrap_or_default())
        };

        let mut sources = Self::default();
        let Ok(sections) = gimli::DwarfSections::load(load) else {
            return sources;
        };
        let dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, endian));

        let mut headers = dwarf.units();
        while let Ok(Some(header)) = headers.next() {
            let _ = dwarf
                .unit(header)
                .and_then(|unit| sources.add_unit(&dwarf, &unit));
        }
        sources
    }

    pub fn at(&self, address: u64) -> Option<&Arc<str>> {
        let (_, (end, name)) = self.0.range(..=address).next_back()?;
        (address < *end).then_some(name)
    }

    fn add_unit(&mut self, dwarf: &Dwarf<Slice>, unit: &Unit<Slice>) -> gimli::Result<()> {
        let Some(name) = unit.name else {
            return Ok(());
        };
        let name: Arc<str> = name.to_string_lossy().into();

        // A linker leaves what it has dropped at address 0.
        let mut ranges = dwarf.unit_ranges(unit)?;
        while let Some(range) = ranges.next()? {
            if range.begin > 1 {
                self.0.insert(range.begin, (range.end, Arc::clone(&name)));
            }
        }

        // Only code is in a unit's ranges.
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()? {
            let location = entry
                .attr_value(gimli::DW_AT_location)
                .filter(|_| entry.tag() == gimli::DW_TAG_variable);
            let Some(expression) = location.and_then(|value| value.exprloc_value()) else {
                continue;
            };

            let address = match expression.operations(unit.encoding()).next()? {
                Some(Operation::Address { address }) => address,
                Some(Operation::AddressIndex { index }) => dwarf.address(unit, index)?,
                _ => continue,
            };
            self.0
                .entry(address)
                .or_insert((address.saturating_add(1), Arc::clone(&name)));
        }
        Ok(())
    }
}
