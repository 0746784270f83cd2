//! Asks other compilers which of two builds that disagree is the wrong one.

use anyhow::Result;

use super::{Behaviour, Rig};
use crate::domain::{Build, Compiler, Family, Judgement, Side};
use crate::language::harness::Input;
use crate::toolchain::{Installed, Lab, Levels, family};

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
    /// Whether it compiles the source as it is written. Some compilers fold arithmetic even at -O0.
    pub is_literal: bool,
    /// The side that behaves as this build does, if one does.
    pub agrees_with: Option<Side>,
}

/// Asks the newest native compiler of each family among `installed`, which has the newest first.
/// For another CPU, it asks the two sides' own compilers.
pub fn opinion(
    lab: &Lab,
    installed: &[Installed],
    rig: &Rig,
    inputs: &[Input],
    judgement: &Judgement,
) -> Result<Opinion> {
    let mut sides: Vec<(Side, Option<Vec<Behaviour>>)> = Vec::new();
    for side in [Side::Suspect, Side::Reference] {
        sides.push((side, rig.behaviour(lab, judgement.side(side), inputs)?));
    }

    let mut compilers: Vec<(Build, &Compiler)> = Vec::new();
    if rig.platform.emulator().is_some() {
        compilers.extend(
            judgement
                .sides()
                .map(|side| (side.build.bare(), &side.compiler)),
        );
    } else {
        let native = installed.iter().filter(|one| one.compiler.is_native());
        compilers.extend(native.map(|one| (one.build(), &one.compiler)));
    }

    // A side that is not optimised either can't be its own witness.
    let is_a_side = |compiler: &Compiler| {
        let mut sides = judgement.sides().into_iter();
        sides.any(|side| side.compiler == *compiler && side.build.level() == "O0")
    };
    compilers.retain(|(_, compiler)| !is_a_side(compiler));
    compilers.dedup_by_key(|(_, compiler)| compiler.family);

    let mut votes = Vec::new();
    for (build, compiler) in compilers {
        let build = build.with(family::profile(compiler.family).unoptimised_flags);
        let made = lab.compile(&build, rig.program())?;
        if made.sizes.is_none() {
            continue;
        }

        let behaviour = rig.behaviour(lab, &made, inputs)?;
        let alike = sides
            .iter()
            .find(|(_, own)| own.is_some() && *own == behaviour);
        votes.push(Vote {
            build,
            family: compiler.family,
            is_literal: family::profile(compiler.family).has_exact_sanitizers,
            agrees_with: alike.map(|(side, _)| *side),
        });
    }

    let families = judgement.sides().map(|side| side.compiler.family);
    Ok(Opinion {
        wrong: wrong_side(&votes, families),
        votes,
    })
}

/// The compilers of one family share their faults, so a vote for a side of another family counts
/// first, and then one of a compiler that folds nothing. The votes that count must agree.
fn wrong_side(votes: &[Vote], [suspect, reference]: [Family; 2]) -> Option<Side> {
    let family_of = |side| {
        if side == Side::Suspect {
            suspect
        } else {
            reference
        }
    };
    let is_independent = |vote: &Vote| {
        vote.agrees_with
            .is_some_and(|side| vote.family != family_of(side))
    };
    let is_literal = |vote: &Vote| vote.is_literal;
    let is_within_one_family = |_: &Vote| suspect == reference;

    let ranks: [&dyn Fn(&Vote) -> bool; 3] = [&is_independent, &is_literal, &is_within_one_family];
    for counts in ranks {
        let counted = votes.iter().filter(|vote| counts(vote));
        let mut sides: Vec<Side> = counted.filter_map(|vote| vote.agrees_with).collect();

        sides.dedup();
        match sides[..] {
            [] => {}
            [right] => return Some(right.other()),
            _ => return None,
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrong(votes: &[(&str, Side)], sides: [&str; 2]) -> Option<Side> {
        let vote = |&(family, side): &(&str, Side)| Vote {
            build: Build::parse(family).unwrap(),
            family: Family::unknown(family),
            is_literal: family == "literal",
            agrees_with: Some(side),
        };
        wrong_side(
            &Vec::from_iter(votes.iter().map(vote)),
            sides.map(Family::unknown),
        )
    }

    #[test]
    fn a_family_that_sides_with_itself_counts_only_if_it_folds_nothing() {
        let loyal = [("a", Side::Suspect), ("b", Side::Reference)];
        assert_eq!(wrong(&loyal, ["a", "b"]), None);

        let one_defects = [("a", Side::Reference), ("b", Side::Reference)];
        assert_eq!(wrong(&one_defects, ["a", "b"]), Some(Side::Suspect));

        let one_folds_nothing = [("a", Side::Suspect), ("literal", Side::Reference)];
        assert_eq!(
            wrong(&one_folds_nothing, ["a", "literal"]),
            Some(Side::Suspect)
        );
    }

    #[test]
    fn between_two_builds_of_one_family_another_family_decides() {
        let split = [("a", Side::Reference), ("b", Side::Suspect)];

        assert_eq!(wrong(&split, ["a", "a"]), Some(Side::Reference));
        assert_eq!(wrong(&split[..1], ["a", "a"]), Some(Side::Suspect));
    }
}
