//! Edits to a source that a reducer can try alone, or merge with others.

use std::ops::Range;

/// Proposes patches for a source, in no order.
pub type Pass = fn(crate::domain::Language, &[u8]) -> Vec<Patch>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Patch {
    /// What it does, in a word or two.
    pub what: &'static str,
    /// In the order of the source. None overlaps another.
    edits: Vec<(Range<usize>, Vec<u8>)>,
}

impl Patch {
    /// An edit that lies within another is dropped.
    pub fn new<T: Into<Vec<u8>>>(
        what: &'static str,
        edits: impl IntoIterator<Item = (Range<usize>, T)>,
    ) -> Self {
        let mut edits: Vec<_> = edits
            .into_iter()
            .map(|(range, text)| (range, text.into()))
            .collect();
        edits.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        edits.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
        Self { what, edits }
    }

    pub fn remove(what: &'static str, ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        Self::new(what, ranges.into_iter().map(|range| (range, "")))
    }

    /// `inner` takes the place of `outer`. It stays where it is, so that patches within it can be merged with this.
    pub fn hoist(what: &'static str, outer: Range<usize>, inner: Range<usize>) -> Self {
        Self::remove(
            what,
            [outer.start..inner.start, inner.end..outer.end]
                .into_iter()
                .filter(|part| !part.is_empty()),
        )
    }

    pub fn ranges(&self) -> impl Iterator<Item = &Range<usize>> {
        self.edits.iter().map(|(range, _)| range)
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    pub fn saving(&self) -> isize {
        self.edits
            .iter()
            .map(|(range, text)| range.len() as isize - text.len() as isize)
            .sum()
    }

    /// All that it writes.
    pub fn written(&self) -> Vec<u8> {
        self.edits
            .iter()
            .flat_map(|(_, text)| text)
            .copied()
            .collect()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.ranges().any(|ours| {
            let next = other
                .edits
                .partition_point(|(theirs, _)| theirs.end <= ours.start);
            other
                .edits
                .get(next)
                .is_some_and(|(theirs, _)| theirs.start < ours.end)
        })
    }

    /// The patches as one. They must not overlap.
    pub fn merged<'a>(patches: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::new(
            "",
            patches
                .into_iter()
                .flat_map(|patch| patch.edits.iter().cloned()),
        )
    }

    pub fn apply(&self, source: &[u8]) -> Vec<u8> {
        self.apply_and_map(source).0
    }

    /// The new source, and where each offset of the old one is in it.
    pub fn apply_and_map(&self, source: &[u8]) -> (Vec<u8>, impl Fn(usize) -> usize + use<>) {
        let is_word = |byte: Option<&u8>| {
            byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        };
        let mut out: Vec<u8> = Vec::with_capacity(source.len());
        let mut append = |text: &[u8]| {
            // `return(a)` without its brackets must not become one word.
            if is_word(out.last()) && is_word(text.first()) {
                out.push(b' ');
            }
            out.extend_from_slice(text);
            out.len() - text.len()
        };
        let (mut copied, mut kept) = (0, Vec::new());
        for (range, text) in &self.edits {
            kept.push((copied..range.start, append(&source[copied..range.start])));
            append(text);
            copied = range.end;
        }
        kept.push((copied..source.len(), append(&source[copied..])));
        let map = move |offset: usize| {
            let (old, new) = &kept[kept.partition_point(|(old, _)| old.start <= offset) - 1];
            new + offset.min(old.end) - old.start
        };
        (out, map)
    }
}

/// Runs of a list of `count` items: the whole, its halves, and so on down to each item.
pub fn runs(count: usize) -> impl Iterator<Item = Range<usize>> {
    let lengths = std::iter::successors(Some(count.next_power_of_two()), |length| {
        Some(length / 2).filter(|&half| half > 0)
    });
    lengths.flat_map(move |length| {
        // A short last run is left to the shorter lengths, so that none comes twice.
        (0..count)
            .step_by(length)
            .map(move |at| at..count.min(at + length))
            .filter(move |run| run.len() > length / 2)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_patches_keep_words_apart_and_offsets_true() {
        let source = b"return(a + b); tail";
        let (hoist, inner) = (
            Patch::hoist("", 6..13, 7..12),
            Patch::new("", [(11..12, "100")]),
        );
        assert!(!hoist.overlaps(&inner) && hoist.overlaps(&Patch::new("", [(0..7, "")])));
        let (patched, map) = Patch::merged([&inner, &hoist]).apply_and_map(source);
        assert_eq!(patched, b"return a + 100; tail");
        assert_eq!(&patched[map(15)..], b"tail");
    }

    #[test]
    fn each_run_comes_once() {
        assert_eq!(runs(3).collect::<Vec<_>>(), [0..3, 0..2, 0..1, 1..2, 2..3]);
        assert_eq!(runs(0).count(), 0);
    }
}
