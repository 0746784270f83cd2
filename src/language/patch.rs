//! Edits to a source that a reducer can try alone, or merge with others.

use std::cmp::Reverse;
use std::ops::Range;

use crate::domain::Language;

/// Proposes patches for a source, in no order.
pub type Pass = fn(Language, &[u8]) -> Vec<Patch>;

/// A range of the source, and the text that takes its place.
pub type Edit<T> = (Range<usize>, T);

/// Edits that are made together or not at all, such as removing a parameter and its arguments.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Patch {
    /// What the patch does, in a word or two.
    pub what: &'static str,
    /// The edits are in the order of the source, and none overlaps another.
    edits: Vec<Edit<Vec<u8>>>,
}

impl Patch {
    /// The edits may come in any order. One that starts within another is dropped.
    pub fn new<T: Into<Vec<u8>>>(
        what: &'static str,
        edits: impl IntoIterator<Item = Edit<T>>,
    ) -> Self {
        let mut edits: Vec<_> = edits
            .into_iter()
            .map(|(range, text)| (range, text.into()))
            .collect();

        // Of two edits that start together, the longer comes first and so is kept.
        edits.sort_by_key(|(range, _)| (range.start, Reverse(range.end)));
        edits.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
        Self { what, edits }
    }

    /// A patch of one edit, which puts `text` in the place of `range`.
    pub fn replace(what: &'static str, range: Range<usize>, text: impl Into<Vec<u8>>) -> Self {
        Self::new(what, [(range, text)])
    }

    pub fn remove(what: &'static str, ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        Self::new(what, ranges.into_iter().map(|range| (range, "")))
    }

    /// Puts `inner` in the place of `outer`, as when `f(a + b)` becomes `a + b`.
    ///
    /// Only the text around `inner` is removed, so patches within `inner` can be merged with this.
    pub fn hoist(what: &'static str, outer: Range<usize>, inner: Range<usize>) -> Self {
        let before = outer.start..inner.start;
        let after = inner.end..outer.end;
        let around = [before, after].into_iter().filter(|part| !part.is_empty());
        Self::remove(what, around)
    }

    /// Joins patches into one. They must not overlap.
    pub fn merged<'a>(patches: impl IntoIterator<Item = &'a Self>) -> Self {
        let edits = patches.into_iter().flat_map(|patch| &patch.edits);
        Self::new("", edits.cloned())
    }

    /// The ranges of the source that the patch replaces, in order.
    pub fn ranges(&self) -> impl Iterator<Item = &Range<usize>> {
        self.edits.iter().map(|(range, _)| range)
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// How many bytes shorter the patch makes the source.
    pub fn saving(&self) -> isize {
        self.edits
            .iter()
            .map(|(range, text)| range.len() as isize - text.len() as isize)
            .sum()
    }

    /// The new text of all the edits, joined.
    pub fn written(&self) -> Vec<u8> {
        self.edits
            .iter()
            .flat_map(|(_, text)| text)
            .copied()
            .collect()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.ranges().any(|range| other.touches(range))
    }

    /// Whether any edit replaces a part of `range`.
    pub fn touches(&self, range: &Range<usize>) -> bool {
        let edits_before = self
            .edits
            .partition_point(|(edited, _)| edited.end <= range.start);
        self.edits
            .get(edits_before)
            .is_some_and(|(edited, _)| edited.start < range.end)
    }

    pub fn apply(&self, source: &[u8]) -> Vec<u8> {
        self.apply_and_map(source).0
    }

    /// Gives the new source, and a function that finds an offset of the old source in it.
    pub fn apply_and_map(&self, source: &[u8]) -> (Vec<u8>, impl Fn(usize) -> usize + use<>) {
        let mut patched = Vec::with_capacity(source.len());
        let mut kept = Vec::new();
        let mut copied_to = 0;

        for (range, text) in &self.edits {
            kept.push(KeptText::copy(source, copied_to..range.start, &mut patched));
            append(&mut patched, text);
            copied_to = range.end;
        }
        kept.push(KeptText::copy(
            source,
            copied_to..source.len(),
            &mut patched,
        ));

        let new_offset = move |offset: usize| {
            let started = kept.partition_point(|text| text.old.start <= offset);
            kept[started - 1].new_offset(offset)
        };
        (patched, new_offset)
    }
}

/// `source` with the edits made, for a caller that wants the text and has no use for a patch.
pub fn edited<T: Into<Vec<u8>>>(
    source: &[u8],
    edits: impl IntoIterator<Item = Edit<T>>,
) -> Vec<u8> {
    Patch::new("", edits).apply(source)
}

/// The text between two edits: where it was in the old source, and where it starts in the new.
struct KeptText {
    old: Range<usize>,
    new_start: usize,
}

impl KeptText {
    fn copy(source: &[u8], old: Range<usize>, patched: &mut Vec<u8>) -> Self {
        append(patched, &source[old.clone()]);
        let new_start = patched.len() - old.len();
        Self { old, new_start }
    }

    /// An offset within the edit that follows this text maps to the start of that edit.
    fn new_offset(&self, offset: usize) -> usize {
        self.new_start + offset.min(self.old.end) - self.old.start
    }
}

/// Appends `text`, with a space if two words would meet: `return(a)` must not become `returna`.
fn append(patched: &mut Vec<u8>, text: &[u8]) {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    if patched.last().is_some_and(is_word) && text.first().is_some_and(is_word) {
        patched.push(b' ');
    }
    patched.extend_from_slice(text);
}

/// The runs of a list of `count` items: the whole, its halves, and so on down to each item.
pub fn runs(count: usize) -> impl Iterator<Item = Range<usize>> {
    let longest = count.next_power_of_two();
    let lengths =
        std::iter::successors(Some(longest), |&length| (length > 1).then_some(length / 2));

    lengths.flat_map(move |length| {
        // A short last run is left to the shorter lengths, so that no run comes twice.
        (0..count)
            .step_by(length)
            .map(move |start| start..count.min(start + length))
            .filter(move |run| run.len() > length / 2)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_patches_keep_words_apart_and_offsets_true() {
        let source = b"return(a + b); tail";
        let hoist = Patch::hoist("", 6..13, 7..12);
        let inner = Patch::replace("", 11..12, "100");
        assert!(!hoist.overlaps(&inner));
        assert!(hoist.overlaps(&Patch::replace("", 0..7, "")));

        let (patched, new_offset) = Patch::merged([&inner, &hoist]).apply_and_map(source);
        assert_eq!(patched, b"return a + 100; tail");
        assert_eq!(&patched[new_offset(15)..], b"tail");
    }

    #[test]
    fn each_run_comes_once() {
        assert_eq!(runs(3).collect::<Vec<_>>(), [0..3, 0..2, 0..1, 1..2, 2..3]);
        assert_eq!(runs(0).count(), 0);
    }
}
