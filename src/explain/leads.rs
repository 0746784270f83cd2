//! The toggles that a finding itself points to, which are tried before all others.

use super::search::Sided;
use crate::domain::{CulpritName, Family, Judgement, Parting, Side};
use crate::toolchain::Levels;
use crate::toolchain::family::{self, Sort, Toggle};
use crate::toolchain::option_name;
use crate::toolchain::options::{self, Flag};

/// The options that only one of two builds has, each with the side that lacks it.
pub struct Differences(Vec<(Side, Flag)>);

impl Differences {
    pub fn of(judgement: &Judgement) -> Self {
        let [ours, theirs] = judgement
            .sides()
            .map(|side| options::parse(side.build.bare().argv()));
        let lacking = |side: Side, own: &[Flag], other: &[Flag]| -> Vec<(Side, Flag)> {
            let is_lacking = |flag: &&Flag| flag.word.starts_with('-') && !own.contains(flag);
            other
                .iter()
                .filter(is_lacking)
                .map(|flag| (side, flag.clone()))
                .collect()
        };
        Self(
            [
                lacking(Side::Suspect, &ours, &theirs),
                lacking(Side::Reference, &theirs, &ours),
            ]
            .concat(),
        )
    }

    /// Those of the compiler's own toggles that set one of these options.
    pub fn among<'t>(&self, listed: &[Sided<'t>]) -> Vec<Sided<'t>> {
        let options: Vec<String> = self
            .0
            .iter()
            .map(|(_, flag)| option_name(&flag.to_string()))
            .collect();
        if options.is_empty() {
            return Vec::new();
        }
        listed
            .iter()
            .copied()
            .filter(|(_, toggle)| options.contains(&option_name(&toggle.flags.join(" "))))
            .collect()
    }

    /// Each option as a toggle for the side that lacks it. It takes the name of a listed toggle of the same option.
    pub fn as_toggles(&self, listed: &[Sided]) -> Vec<(Side, Toggle)> {
        let toggle = |(side, flag): &(Side, Flag)| {
            let option = option_name(&flag.to_string());
            let same = listed
                .iter()
                .find(|(_, toggle)| option_name(&toggle.flags.join(" ")) == option);
            let name = same.map_or(CulpritName::One(option), |(_, toggle)| toggle.name.clone());
            (
                *side,
                Toggle {
                    name,
                    flags: flag.words().collect(),
                    is_off: false,
                    sort: Sort::Flag,
                },
            )
        };
        self.0.iter().map(toggle).collect()
    }
}

/// The switches of the pass where two builds part.
pub fn of_pass<'t>(family: Family, parting: &Parting, listed: &[Sided<'t>]) -> Vec<Sided<'t>> {
    let is_switch =
        |toggle: &Toggle| !matches!(toggle.sort, Sort::Lowered | Sort::Raised | Sort::Broad);
    listed
        .iter()
        .copied()
        .filter(|(_, toggle)| {
            is_switch(toggle) && family::driver(family).is_pass_of(&parting.pass, &toggle.name)
        })
        .collect()
}
