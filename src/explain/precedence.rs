//! The fixed rule that picks the culprit among the toggles that close a gap.

use std::cmp::Reverse;

use anyhow::Result;

use super::Trial;
use crate::domain::{Closer, CulpritName, Kind, Side, Strength};
use crate::toolchain::family::{Sort, Toggle};

/// The place of one closer. The least comes first, and an earlier field outweighs all later ones.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Precedence {
    strength: Strength,
    /// Whether the toggled build's code differs from the reference's.
    is_inexact: bool,
    /// Whether it switches off what both builds do to open the way for other passes, such as
    /// rotating a loop. The gap then closes because a later pass no longer gets its chance, and
    /// that one is the culprit.
    is_opener: bool,
    sort: Sort,
    gap_left: u64,
    name: CulpritName,
    flags: Vec<String>,
}

impl Precedence {
    pub fn of(trial: &Trial, toggle: &Toggle, closer: &Closer) -> Result<Self> {
        let culprit = &closer.culprit;
        let (suspect, reference) = trial.sizes();
        let gap_left = match culprit.side {
            Side::Suspect => closer.size.saturating_sub(reference),
            Side::Reference => closer.size.abs_diff(suspect),
        };

        let is_inexact = !trial.is_exact(culprit)?;
        let disables_enabler =
            culprit.side == Side::Suspect && toggle.sort == Sort::Enabling && toggle.is_off;
        let is_opener = is_inexact
            && disables_enabler
            && trial.finding.judgement.comparison.kind == Kind::Pipeline
            && !trial.is_inert(Side::Reference, &culprit.flags)?;

        Ok(Self {
            strength: closer.strength,
            is_inexact,
            is_opener,
            sort: toggle.sort,
            gap_left,
            name: culprit.name.clone(),
            flags: culprit.flags.clone(),
        })
    }

    pub fn is_opener(&self) -> bool {
        self.is_opener
    }

    /// Whether the toggle gives one side the other's very code.
    pub fn gives_exact_code(&self) -> bool {
        self.strength == Strength::SameCode || !self.is_inexact
    }
}

/// Where each pass of a chain needs the one before, switching off any of them gives the same size.
/// The last of them is the one that spends the bytes, so it moves to the front of `ranked`.
///
/// `pipeline` is the suspect's toggles, whose passes are in the order in which they run.
pub fn put_last_pass_first(ranked: &mut [Closer], pipeline: &[Toggle]) {
    let Some(best) = ranked.first() else {
        return;
    };
    let ties_with_best =
        |closer: &Closer| closer.strength == best.strength && closer.size == best.size;
    let place_in_pipeline = |closer: &Closer| {
        pipeline
            .iter()
            .position(|toggle| toggle.sort == Sort::Pass && toggle.name == closer.culprit.name)
    };

    let last_pass = (0..ranked.len())
        .filter(|&rank| ties_with_best(&ranked[rank]))
        .max_by_key(|&rank| (place_in_pipeline(&ranked[rank]), Reverse(rank)));
    if let Some(rank) = last_pass {
        ranked[..=rank].rotate_right(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples;

    #[test]
    fn each_rule_outweighs_all_later_ones() {
        let best = Precedence {
            strength: Strength::WinsBack,
            is_inexact: false,
            is_opener: false,
            sort: Sort::Usual,
            gap_left: 0,
            name: "a".into(),
            flags: vec!["-fa".to_owned()],
        };
        let flaws: [fn(&mut Precedence); 7] = [
            |closer| closer.strength = Strength::SameCode,
            |closer| closer.is_inexact = true,
            |closer| closer.is_opener = true,
            |closer| closer.sort = Sort::Flag,
            |closer| closer.gap_left = 1,
            |closer| closer.name = "b".into(),
            |closer| closer.flags = vec!["-fb".to_owned()],
        ];

        for (index, flaw) in flaws.iter().enumerate() {
            let mut with_this_flaw = best.clone();
            flaw(&mut with_this_flaw);
            let mut with_all_later_flaws = best.clone();
            for later in &flaws[index + 1..] {
                later(&mut with_all_later_flaws);
            }

            assert!(with_all_later_flaws < with_this_flaw, "{with_this_flaw:?}");
        }
    }

    /// Checks the order of closers, each a name and a size, where the passes are `a`, `b` and `c`.
    fn check_order(ranked: &[(&str, u64)], expected: &[&str]) {
        let pipeline = ["a", "b", "c"].map(|name| Toggle {
            name: name.into(),
            flags: Vec::new(),
            is_off: true,
            sort: Sort::Pass,
        });
        let closer = |&(name, size): &(&str, u64)| Closer {
            culprit: samples::culprit(name),
            strength: Strength::WinsBack,
            size,
        };
        let mut ranked: Vec<Closer> = ranked.iter().map(closer).collect();

        put_last_pass_first(&mut ranked, &pipeline);

        let names = ranked.iter().map(|closer| closer.culprit.name.to_string());
        assert_eq!(names.collect::<Vec<_>>(), expected);
    }

    #[test]
    fn the_last_pass_among_those_of_the_best_size_comes_first() {
        check_order(&[("a", 40), ("flag", 40), ("c", 40)], &["c", "a", "flag"]);
        check_order(&[("a", 40), ("b", 40), ("c", 44)], &["b", "a", "c"]);
        check_order(&[("flag", 40), ("other", 40)], &["flag", "other"]);
        check_order(&[], &[]);
    }
}
