//! Tells whether a finding shows what its compiler means to do.

use super::{Levels, family};
use crate::domain::{
    Circumstances, Explanation, Finding, History, Intention, Intentions, Judgement, LevelPair,
};

/// The choices that the drivers know their families to make on purpose.
pub fn shipped() -> impl Iterator<Item = Intention> {
    family::profiles().flat_map(|profile| {
        profile.intended.iter().map(|choice| Intention {
            family: Some(profile.family.name.to_owned()),
            culprit: choice.culprit.to_owned(),
            levels: choice.levels.iter().map(ToString::to_string).collect(),
            reason: choice.reason.to_owned(),
            source: Some(choice.source.to_owned()),
            is_shipped: true,
        })
    })
}

pub fn find<'a>(intentions: &'a Intentions, finding: &Finding) -> Option<&'a Intention> {
    intentions.find(&Circumstances {
        key: &finding.key(),
        role: (finding.explanation.as_ref()).and_then(Explanation::role_of_blamed),
        levels: &levels(&finding.judgement),
        is_regression: (finding.history.as_ref()).is_some_and(History::is_sure_regression),
    })
}

pub fn levels(judgement: &Judgement) -> LevelPair {
    let [suspect, reference] = judgement.sides();
    let is_one_family = suspect.compiler.family == reference.compiler.family;

    LevelPair {
        suspect: suspect.build.level(),
        reference: is_one_family.then(|| reference.build.level()),
    }
}
