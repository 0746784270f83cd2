//! Reads the files that a Go program writes when it is built with `-cover`. `internal/coverage` in
//! Go's source describes them.

use crate::toolchain::coverage::Unit;

/// Each file starts with a magic number, and then the low byte of its version.
const META_MAGIC: &[u8] = b"\0cvm\x01";
const COUNTERS_MAGIC: &[u8] = b"\0cwm\x01";

/// Offsets in the meta-data file.
const PACKAGE_COUNT: u64 = 16;
const PACKAGE_OFFSETS: u64 = 56;

/// Offsets in a package. The offsets of its functions follow their count, and its strings follow those.
const PATH_NUMBER: u64 = 8;
const FUNCTION_COUNT: u64 = 40;

/// Offsets in a counter file.
const SEGMENT_HEADER: u64 = 32;
const SEGMENT_TABLES: u64 = 48;

/// The counters follow the tables, at a multiple of this.
const COUNTERS_ALIGNMENT: u64 = 4;

/// How a program is divided into units.
#[derive(Debug, Default)]
pub struct Layout {
    /// The first unit of each function, by package and then by function.
    first_units: Vec<Vec<Unit>>,
    /// The number of statements in each unit.
    pub statements: Vec<u32>,
    /// The first unit of each package, with its path.
    packages: Vec<(usize, String)>,
}

impl Layout {
    /// Reads a meta-data file. `None` if it is damaged.
    pub fn read(file: &[u8]) -> Option<Self> {
        if !file.starts_with(META_MAGIC) {
            return None;
        }
        let packages = Reader::at(file, PACKAGE_COUNT)?.u64()?;
        let mut offsets = Reader::at(file, PACKAGE_OFFSETS)?;

        let mut layout = Self::default();
        for _ in 0..packages {
            let package = Reader::at(file, offsets.u64()?)?;
            layout.add_package(package.rest)?;
        }
        Some(layout)
    }

    /// The units that a counter file shows to have run. `None` if it is damaged.
    pub fn reached(&self, file: &[u8]) -> Option<Vec<Unit>> {
        if !file.starts_with(COUNTERS_MAGIC) {
            return None;
        }
        let mut header = Reader::at(file, SEGMENT_HEADER)?;
        let functions = header.u64()?;
        let string_table_size = u64::from(header.u32()?);
        let argument_table_size = u64::from(header.u32()?);

        let tables_end = SEGMENT_TABLES + string_table_size + argument_table_size;
        let mut counters = Reader::at(file, tables_end.next_multiple_of(COUNTERS_ALIGNMENT))?;

        let mut reached = Vec::new();
        for _ in 0..functions {
            let unit_count = counters.leb128()?;
            let package = counters.leb128()? as usize;
            let function = counters.leb128()? as usize;

            let first = *self.first_units.get(package)?.get(function)?;
            let end = first.checked_add(unit_count)?;
            if end as usize > self.statements.len() {
                return None;
            }

            for unit in first..end {
                if counters.leb128()? > 0 {
                    reached.push(unit);
                }
            }
        }
        Some(reached)
    }

    pub fn package_of(&self, unit: Unit) -> &str {
        let started = self
            .packages
            .partition_point(|(first, _)| *first <= unit as usize);
        self.packages[..started].last().map_or("", |(_, path)| path)
    }

    fn add_package(&mut self, package: &[u8]) -> Option<()> {
        let first_unit = self.statements.len();
        let mut table = Reader::at(package, FUNCTION_COUNT)?;
        let functions = table.u32()?;

        let mut first_units = Vec::new();
        for _ in 0..functions {
            let function = Reader::at(package, table.u32()?.into())?;
            first_units.push(self.statements.len().try_into().ok()?);
            self.add_function(function)?;
        }
        self.first_units.push(first_units);

        let path = table.string(Reader::at(package, PATH_NUMBER)?.u32()?);
        self.packages.push((first_unit, path.unwrap_or_default()));
        Some(())
    }

    fn add_function(&mut self, mut function: Reader) -> Option<()> {
        let units = function.leb128()?;
        // Its name and its file are of no interest.
        function.skip_leb128(2);

        for _ in 0..units {
            // Nor are the line and the column at each end of a unit.
            function.skip_leb128(4);
            self.statements.push(function.leb128()?);
        }
        Some(())
    }
}

/// Reads little-endian numbers one after another, and gives `None` past the end.
struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    fn at(bytes: &'a [u8], offset: u64) -> Option<Self> {
        let rest = bytes.get(usize::try_from(offset).ok()?..)?;
        Some(Self { rest })
    }

    fn bytes<const COUNT: usize>(&mut self) -> Option<[u8; COUNT]> {
        self.rest.split_off(..COUNT)?.try_into().ok()
    }

    fn u32(&mut self) -> Option<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Option<u64> {
        self.bytes().map(u64::from_le_bytes)
    }

    /// One string of the table that comes next. That has a count, and then each string after its length.
    fn string(&mut self, number: u32) -> Option<String> {
        self.leb128()?;

        let mut string: &[u8] = &[];
        for _ in 0..=number {
            let length = self.leb128()? as usize;
            string = self.rest.split_off(..length)?;
        }
        Some(String::from_utf8_lossy(string).into_owned())
    }

    fn leb128(&mut self) -> Option<u32> {
        leb128::read::unsigned(&mut self.rest).ok()?.try_into().ok()
    }

    fn skip_leb128(&mut self, count: usize) {
        for _ in 0..count {
            self.leb128();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Most of the bytes are small, so that counts and offsets often stay within the file.
    fn file_bodies() -> impl Strategy<Value = Vec<u8>> {
        let byte = prop_oneof![8 => Just(0), 3 => 0..4u8, 1 => any::<u8>()];
        proptest::collection::vec(byte, 0..200)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_file_leads_outside_the_layout(body in file_bodies()) {
            let fallback = Layout { first_units: vec![vec![0, 2]], statements: vec![1; 3], packages: Vec::new() };
            let layout = Layout::read(&[META_MAGIC, &body].concat()).unwrap_or(fallback);

            let units = layout.reached(&[COUNTERS_MAGIC, &body].concat()).unwrap_or_default();
            prop_assert!(units.iter().all(|&unit| (unit as usize) < layout.statements.len()));
        }
    }
}
