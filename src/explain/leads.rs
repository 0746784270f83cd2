//! The toggles that a finding itself points to, which are tried before all others.

use super::candidates::{Candidates, SidedToggle};
use crate::domain::{CulpritName, Judgement, Side};
use crate::toolchain::family::{Sort, Toggle};
use crate::toolchain::options::{self, Flag};
use crate::toolchain::{Levels, option_name};

/// The options that only one of two builds has.
pub struct Differences(Vec<Difference>);

struct Difference {
    flag: Flag,
    lacked_by: Side,
}

impl Differences {
    pub fn of(judgement: &Judgement) -> Self {
        let [suspect, reference] = judgement
            .sides()
            .map(|side| options::parse(side.build.bare().argv()));

        let mut differences = lacked_by(Side::Suspect, &suspect, &reference);
        differences.extend(lacked_by(Side::Reference, &reference, &suspect));
        Self(differences)
    }

    /// Those of the compiler's own toggles that set one of these options.
    pub fn listed_toggles<'t>(&self, candidates: &Candidates<'t>) -> Vec<SidedToggle<'t>> {
        if self.0.is_empty() {
            return Vec::new();
        }

        let options: Vec<String> = self.0.iter().map(Difference::option).collect();
        candidates.matching(|toggle| options.contains(&option_of(toggle)))
    }

    /// Each option as a toggle for the side that lacks it.
    pub fn as_toggles(&self, listed: &[SidedToggle]) -> Vec<(Side, Toggle)> {
        self.0
            .iter()
            .map(|difference| (difference.lacked_by, difference.as_toggle(listed)))
            .collect()
    }
}

impl Difference {
    fn option(&self) -> String {
        option_name(&self.flag.to_string())
    }

    /// The toggle takes the name of a listed toggle of the same option, if there is one.
    fn as_toggle(&self, listed: &[SidedToggle]) -> Toggle {
        let option = self.option();
        let namesake = listed
            .iter()
            .find(|sided| option_of(sided.toggle) == option);
        let name = match namesake {
            Some(sided) => sided.toggle.name.clone(),
            None => CulpritName::One(option),
        };

        Toggle {
            name,
            flags: self.flag.words().collect(),
            is_off: false,
            sort: Sort::Flag,
        }
    }
}

/// The options among the other side's words that `side` does not have among its own.
fn lacked_by(side: Side, own: &[Flag], other: &[Flag]) -> Vec<Difference> {
    other
        .iter()
        .filter(|flag| flag.word.starts_with('-') && !own.contains(flag))
        .map(|flag| Difference {
            flag: flag.clone(),
            lacked_by: side,
        })
        .collect()
}

fn option_of(toggle: &Toggle) -> String {
    option_name(&toggle.flags.join(" "))
}

/// Whether a toggle switches this optimisation on or off, and does not just tune it.
pub fn is_switch_of(optimisation: &str, toggle: &Toggle) -> bool {
    let is_switch = !matches!(toggle.sort, Sort::Lowered | Sort::Raised | Sort::Broad);
    is_switch && toggle.name.parts() == [optimisation]
}
