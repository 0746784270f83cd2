//! Chooses the toggles that share a command line at the start of a round.

use std::collections::HashSet;

use super::candidates::SidedToggle;
use crate::toolchain::family::Toggle;

/// How many toggles one compile tries at most.
const LARGEST_GROUP: usize = 48;

/// A group that moves a size must be split, so it takes no more toggles once their chances of
/// that add up to this.
const MOST_CHANCE: f64 = 0.25;

/// Groups toggles of one sort. `chance` says how likely each is to move a size.
///
/// Those that are `failing` are taken out only after grouping, so that the other groups are those
/// of an earlier search.
pub fn first_groups<'t>(
    toggles: &[SidedToggle<'t>],
    failing: &HashSet<Vec<String>>,
    chance: impl Fn(&Toggle) -> f64,
) -> Vec<Vec<SidedToggle<'t>>> {
    let mut rated: Vec<(SidedToggle, f64)> = toggles
        .iter()
        .map(|&sided| (sided, chance(sided.toggle)))
        .collect();
    rated.sort_by(|(a, a_chance), (b, b_chance)| {
        let by_sort = a.toggle.sort.cmp(&b.toggle.sort);
        by_sort.then(a_chance.total_cmp(b_chance))
    });

    let mut groups: Vec<Vec<SidedToggle>> = Vec::new();
    let mut chance_of_last = 0.0;
    for (sided, own_chance) in rated {
        // A toggle that has never moved a size stays among its like, whose group is seldom split.
        let is_first_lively = own_chance > 0.0 && chance_of_last == 0.0;
        let has_room = |group: &&mut Vec<SidedToggle>| {
            group[0].toggle.sort == sided.toggle.sort
                && group.len() < LARGEST_GROUP
                && chance_of_last + own_chance <= MOST_CHANCE
                && !is_first_lively
        };

        if let Some(last) = groups.last_mut().filter(has_room) {
            last.push(sided);
            chance_of_last += own_chance;
        } else {
            groups.push(vec![sided]);
            chance_of_last = own_chance;
        }
    }

    for group in &mut groups {
        group.retain(|sided| !failing.contains(&sided.toggle.flags));
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Side;
    use crate::toolchain::family::Sort;

    /// The groups of flags that are named by their places, and have these chances.
    fn groups(chances: &[f64], failing: &[usize]) -> Vec<Vec<usize>> {
        let toggle = |place: usize| Toggle {
            name: "any".into(),
            flags: vec![place.to_string()],
            is_off: true,
            sort: Sort::Flag,
        };
        let place_of = |toggle: &Toggle| toggle.flags[0].parse::<usize>().unwrap();

        let toggles: Vec<Toggle> = (0..chances.len()).map(toggle).collect();
        let side = Side::Suspect;
        let sided = Vec::from_iter(toggles.iter().map(|toggle| SidedToggle { side, toggle }));
        let failing = failing.iter().map(|&place| toggle(place).flags).collect();

        let groups = first_groups(&sided, &failing, |toggle| chances[place_of(toggle)]);
        let places =
            |group: Vec<SidedToggle>| group.iter().map(|one| place_of(one.toggle)).collect();
        groups.into_iter().map(places).collect()
    }

    #[test]
    fn with_nothing_known_the_groups_are_large_and_a_failing_toggle_moves_no_other() {
        let expected = [Vec::from_iter(1..48), vec![48, 49]];
        assert_eq!(groups(&[0.0; 50], &[0]), expected);
    }

    #[test]
    fn the_livelier_a_toggle_is_the_fewer_share_its_group() {
        let chances = [0.9, 0.0, 0.1, 0.0, 0.1, 0.2, 0.0];
        let expected = [vec![1, 3, 6], vec![2, 4], vec![5], vec![0]];
        assert_eq!(groups(&chances, &[]), expected);
    }
}
