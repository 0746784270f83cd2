//! The files that a Go program built with `-cover` writes. `internal/coverage` in Go's source describes them.

use crate::toolchain::coverage::Unit;

#[derive(Debug, Default)]
pub struct Layout {
    /// By package and function, its first unit.
    first: Vec<Vec<Unit>>,
    /// By unit.
    pub statements: Vec<u32>,
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn at(bytes: &[u8], offset: u64) -> Option<Reader<'_>> {
        bytes.get(usize::try_from(offset).ok()?..).map(Reader)
    }

    fn fixed(&mut self, length: usize) -> Option<u64> {
        Some(
            self.0
                .split_off(..length)?
                .iter()
                .rev()
                .fold(0, |number, &byte| number << 8 | u64::from(byte)),
        )
    }

    fn varying(&mut self) -> Option<u32> {
        leb128::read::unsigned(&mut self.0).ok()?.try_into().ok()
    }
}

impl Layout {
    pub fn read(file: &[u8]) -> Option<Self> {
        let packages = Reader::at(file.strip_prefix(b"\0cvm\x01")?, 11)?.fixed(8)?;
        let (mut layout, mut offsets) = (Self::default(), Reader::at(file, 56)?);
        for _ in 0..packages {
            let package = Reader::at(file, offsets.fixed(8)?)?.0;
            let (mut functions, mut first) = (Reader::at(package, 40)?, Vec::new());
            for _ in 0..functions.fixed(4)? {
                let mut function = Reader::at(package, functions.fixed(4)?)?;
                first.push(layout.statements.len().try_into().ok()?);
                // After the count of its units come its name and its file, and then each unit's two ends and its statements.
                let [units, _, _] = [(); 3].map(|()| function.varying());
                for _ in 0..units? {
                    layout
                        .statements
                        .push([(); 5].map(|()| function.varying())[4]?);
                }
            }
            layout.first.push(first);
        }
        Some(layout)
    }

    /// The units that a counter file shows to have run.
    pub fn reached(&self, file: &[u8]) -> Option<Vec<Unit>> {
        let mut segment = Reader::at(file.strip_prefix(b"\0cwm\x01")?, 27)?;
        let (functions, tables) = (segment.fixed(8)?, segment.fixed(4)? + segment.fixed(4)?);
        let (mut counters, mut units) = (
            Reader::at(file, (48 + tables).next_multiple_of(4))?,
            Vec::new(),
        );
        for _ in 0..functions {
            let [count, package, function] = [(); 3].map(|()| counters.varying());
            let first = *self.first.get(package? as usize)?.get(function? as usize)?;
            for unit in first
                ..first
                    .checked_add(count?)
                    .filter(|&end| end as usize <= self.statements.len())?
            {
                units.extend((counters.varying()? > 0).then_some(unit));
            }
        }
        Some(units)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn no_file_leads_outside_the_layout(bytes in proptest::collection::vec(prop_oneof![8 => Just(0), 3 => 0..4u8, 1 => any::<u8>()], 0..200)) {
            let fallback = Layout { first: vec![vec![0, 2]], statements: vec![1; 3] };
            let layout = Layout::read(&[b"\0cvm\x01", &bytes[..]].concat()).unwrap_or(fallback);
            let units = layout.reached(&[b"\0cwm\x01", &bytes[..]].concat()).unwrap_or_default();
            prop_assert!(units.iter().all(|&unit| (unit as usize) < layout.statements.len()));
        }
    }
}
