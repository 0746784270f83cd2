//! How far a toggle must move a size to count as closing a gap.

use crate::domain::Side;

/// A toggle must move a size by at least so many bytes. On a gap of 2 bytes, an unrelated flag can
/// save one.
const LEAST_MOVE: u64 = 2;

/// Whether a side's size with a toggle is what a culprit would give. `sizes` are those of the
/// suspect and the reference without it.
pub fn closes(side: Side, sizes: (u64, u64), toggled: u64) -> bool {
    let (suspect, reference) = sizes;
    match side {
        Side::Suspect => wins_back(suspect, reference, toggled),
        Side::Reference => toggled == suspect || adds_half(suspect, reference, toggled),
    }
}

/// Whether the toggled suspect is smaller by at least half the gap.
pub fn wins_back(suspect: u64, reference: u64, toggled: u64) -> bool {
    let won = suspect.saturating_sub(toggled);
    covers_half(won, suspect.saturating_sub(reference))
}

/// Whether the toggled reference is larger by at least half the gap.
pub fn adds_half(suspect: u64, reference: u64, toggled: u64) -> bool {
    let added = toggled.saturating_sub(reference);
    covers_half(added, suspect.saturating_sub(reference))
}

/// Whether a side's size with a whole group of toggles suggests that one of them closes the gap.
/// One toggle of a group can add more than another wins, so on the suspect growth counts too.
pub(super) fn may_hide_closer(side: Side, sizes: (u64, u64), toggled: u64) -> bool {
    let (suspect, _) = sizes;
    match side {
        Side::Suspect => toggled + LEAST_MOVE <= suspect || toggled > suspect,
        Side::Reference => closes(side, sizes, toggled),
    }
}

fn covers_half(moved: u64, gap: u64) -> bool {
    moved >= LEAST_MOVE && moved * 2 >= gap
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_suspect_must_lose_half_the_gap() {
        for (toggled, expected) in [
            (30, true),
            (50, true),
            (51, false),
            (60, false),
            (80, false),
        ] {
            assert_eq!(wins_back(60, 40, toggled), expected, "{toggled}");
            assert_eq!(closes(Side::Suspect, (60, 40), toggled), expected);
        }
    }

    #[test]
    fn the_reference_must_gain_half_the_gap() {
        for (toggled, expected) in [(30, false), (49, false), (50, true), (90, true)] {
            assert_eq!(adds_half(60, 40, toggled), expected, "{toggled}");
            assert_eq!(closes(Side::Reference, (60, 40), toggled), expected);
        }
    }

    #[test]
    fn one_byte_counts_only_where_the_reference_gets_the_size_of_the_suspect() {
        assert!(!wins_back(22, 20, 21));
        assert!(!adds_half(22, 20, 21));
        assert!(!closes(Side::Suspect, (21, 20), 20));
        assert!(closes(Side::Reference, (21, 20), 21));
    }

    #[test]
    fn a_group_that_moves_the_suspect_either_way_is_worth_splitting() {
        for (toggled, expected) in [(58, true), (59, false), (60, false), (61, true)] {
            let is_worth_it = may_hide_closer(Side::Suspect, (60, 40), toggled);
            assert_eq!(is_worth_it, expected, "{toggled}");
        }
        assert!(!may_hide_closer(Side::Reference, (60, 40), 45));
    }
}
