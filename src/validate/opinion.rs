//! Asks other compilers which of two builds that disagree is the wrong one.

use anyhow::Result;

use super::{Behaviour, Rig};
use crate::domain::{Build, Family, Judgement, Side};
use crate::language::harness::Input;
use crate::toolchain::{Installed, Lab};

/// A compiler folds some arithmetic even at -O0, and less of it where signed numbers wrap. That changes
/// nothing in a program that is well defined.
const PLAIN_BUILDS: [&[&str]; 2] = [&["-O0"], &["-O0", "-fwrapv"]];

/// What builds with no optimisation make of a program.
#[derive(Debug, Clone, Default)]
pub struct Opinion {
    pub votes: Vec<Vote>,
    /// `None` if the votes don't tell.
    pub wrong: Option<Side>,
}

#[derive(Debug, Clone)]
pub struct Vote {
    pub build: Build,
    family: Family,
    /// The side that behaves as this build does, if one does.
    pub agrees_with: Option<Side>,
}

/// Asks the newest native compiler of each family among `installed`, which has the newest first.
pub fn opinion(
    lab: &Lab,
    installed: &[Installed],
    rig: &Rig,
    inputs: &[Input],
    judgement: &Judgement,
) -> Result<Opinion> {
    let mut sides: Vec<(Side, Option<Vec<Behaviour>>)> = Vec::new();
    for side in [Side::Suspect, Side::Reference] {
        sides.push((
            side,
            rig.behaviour(lab, &judgement.side(side).artifact, inputs)?,
        ));
    }

    let mut compilers: Vec<&Installed> = installed
        .iter()
        .filter(|one| one.compiler.is_native())
        .collect();
    compilers.dedup_by_key(|one| one.compiler.family);

    let mut votes = Vec::new();
    for compiler in compilers {
        for flags in PLAIN_BUILDS {
            let build = compiler.build().with(flags);
            let made = lab.compile(&build, rig.program())?;
            if made.sizes.is_none() {
                continue;
            }

            let behaviour = rig.behaviour(lab, &made.artifact, inputs)?;
            let alike = sides
                .iter()
                .find(|(_, own)| own.is_some() && *own == behaviour);
            votes.push(Vote {
                build,
                family: compiler.compiler.family,
                agrees_with: alike.map(|(side, _)| *side),
            });
        }
    }

    let families = judgement.sides().map(|side| side.compiler.family);
    Ok(Opinion {
        wrong: wrong_side(&votes, families),
        votes,
    })
}

/// The compilers of one family share their faults, so a vote for a side of another family counts
/// first. The votes that count must agree.
fn wrong_side(votes: &[Vote], [suspect, reference]: [Family; 2]) -> Option<Side> {
    let family_of = |side| {
        if side == Side::Suspect {
            suspect
        } else {
            reference
        }
    };
    let cast = || {
        votes
            .iter()
            .filter_map(|vote| Some((vote.agrees_with?, vote.family)))
    };

    let is_independent = |&(side, family): &(Side, Family)| family != family_of(side);
    let mut counted: Vec<Side> = cast()
        .filter(is_independent)
        .map(|(side, _)| side)
        .collect();
    if counted.is_empty() && suspect == reference {
        counted = cast().map(|(side, _)| side).collect();
    }

    counted.dedup();
    match counted[..] {
        [right] => Some(right.other()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrong(votes: &[(&str, Side)], sides: [&str; 2]) -> Option<Side> {
        let vote = |&(family, side): &(&str, Side)| Vote {
            build: Build::parse(family).unwrap(),
            family: Family::unknown(family),
            agrees_with: Some(side),
        };
        wrong_side(
            &Vec::from_iter(votes.iter().map(vote)),
            sides.map(Family::unknown),
        )
    }

    #[test]
    fn a_family_that_sides_with_itself_settles_nothing() {
        let loyal = [("a", Side::Suspect), ("b", Side::Reference)];
        assert_eq!(wrong(&loyal, ["a", "b"]), None);

        let one_defects = [
            ("a", Side::Suspect),
            ("a", Side::Reference),
            ("b", Side::Reference),
        ];
        assert_eq!(wrong(&one_defects, ["a", "b"]), Some(Side::Suspect));
    }

    #[test]
    fn between_two_builds_of_one_family_another_family_decides() {
        let split = [("a", Side::Reference), ("b", Side::Suspect)];

        assert_eq!(wrong(&split, ["a", "a"]), Some(Side::Reference));
        assert_eq!(wrong(&split[..1], ["a", "a"]), Some(Side::Suspect));
    }
}
