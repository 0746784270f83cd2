//! Chooses which patches are screened together.

use crate::language::Patch;

/// A window is picked from among the first patches only: this many for each place in it.
const LOOKAHEAD: usize = 8;

/// Takes the next window of at most `width` patches out of `patches`, which has the largest first.
///
/// A patch that overlaps a larger one in the window is wasted if that one passes, so it had better wait. But in a batch
/// a candidate costs little and a round much, so three quarters of a wide window may go to such patches all the same.
pub(super) fn take_window(patches: &mut Vec<Patch>, width: usize) -> Vec<Patch> {
    let mut overlaps_left = width / 4 * 3;
    let mut window: Vec<Patch> = Vec::new();
    let mut waiting = Vec::new();

    let considered = patches.len().min(LOOKAHEAD * width);
    for patch in patches.drain(..considered) {
        if window.len() == width {
            waiting.push(patch);
        } else if !window.iter().any(|larger| larger.overlaps(&patch)) {
            window.push(patch);
        } else if overlaps_left > 0 {
            overlaps_left -= 1;
            window.push(patch);
        } else {
            waiting.push(patch);
        }
    }

    // The patches that must wait go back to the front, in their order.
    patches.splice(0..0, waiting);
    window
}
