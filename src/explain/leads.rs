//! The toggles that a finding itself points to, which are tried before all others.

use super::search::Sided;
use crate::domain::{Judgement, Parting, Side};
use crate::toolchain::family::{self, Sort, Toggle};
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
            let name = same.map_or(option, |(_, toggle)| toggle.name.clone());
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

/// `tree-ch` for `-fno-tree-ch`, and `gvn-hoist` for `-mllvm -enable-gvn-hoist=false`.
fn option_name(flags: &str) -> String {
    let wrappers = ["-mllvm ", "-Xclang ", "--param=", "-Cllvm-args=", "-Wl,"];
    let option = match wrappers
        .iter()
        .find_map(|wrapper| flags.strip_prefix(wrapper))
    {
        Some(inner) => inner,
        None => match ["-f", "-m", "-C"]
            .iter()
            .find_map(|letter| flags.strip_prefix(letter))
        {
            Some(option) => option,
            None => return flags.to_owned(),
        },
    };
    let option = option.trim_start_matches('-');
    let option = ["no-", "enable-", "disable-"]
        .iter()
        .find_map(|word| option.strip_prefix(word))
        .unwrap_or(option);
    // `-opt-disable` is named by its value, which is a pass.
    let option = option.strip_prefix("opt-disable=").unwrap_or(option);
    option.split(['=', ' ']).next().unwrap_or(option).to_owned()
}

/// The switches of the pass where two builds part.
pub fn of_pass<'t>(parting: &Parting, listed: &[Sided<'t>]) -> Vec<Sided<'t>> {
    let is_switch =
        |toggle: &Toggle| !matches!(toggle.sort, Sort::Lowered | Sort::Raised | Sort::Broad);
    listed
        .iter()
        .copied()
        .filter(|(_, toggle)| is_switch(toggle) && family::is_pass_of(&parting.pass, &toggle.name))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_has_one_name_whichever_way_it_is_set() {
        let cases = [
            ("-fno-tree-ch", "tree-ch"),
            ("-mllvm -enable-gvn-hoist=false", "gvn-hoist"),
            ("-mllvm -machine-sink-split", "machine-sink-split"),
            ("--param=max-unroll-times=4", "max-unroll-times"),
            ("-DNDEBUG", "-DNDEBUG"),
            ("-mno-push-args", "push-args"),
            ("-mllvm -opt-disable=licm", "licm"),
        ];
        for (flags, name) in cases {
            assert_eq!(option_name(flags), name);
        }
    }
}
