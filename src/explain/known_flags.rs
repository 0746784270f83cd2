//! Checks the flags of a stored culprit before they reach a command line.

use anyhow::Result;

use crate::domain::{Build, Culprit, Finding, Judgement};
use crate::toolchain::options::{self, Flag};
use crate::toolchain::{Lab, toggles};

/// Whether each word of a finding's culprit is one that its compiler lists, or that its builds
/// have. A workspace can be a stranger's, so no other word may reach a command line.
pub fn has_known_flags(lab: &Lab, finding: &Finding) -> Result<bool> {
    match finding.culprit() {
        Some(culprit) => are_known_flags(lab, &finding.judgement, culprit),
        None => Ok(true),
    }
}

/// The same for any one of its closers.
pub fn are_known_flags(lab: &Lab, judgement: &Judgement, culprit: &Culprit) -> Result<bool> {
    let typed: Vec<Flag> = judgement
        .sides()
        .into_iter()
        .flat_map(|side| options::parse(side.build.argv()))
        .collect();
    let is_typed = |flag: &Flag| flag.word.starts_with('-') && typed.contains(flag);
    if options::parse(&culprit.flags).iter().all(is_typed) {
        return Ok(true);
    }

    is_listed(lab, &judgement.side(culprit.side).build, &culprit.flags)
}

/// Whether `flags` are all among the toggles of `build`'s compiler. None of those changes the ABI,
/// or what a program means.
pub fn is_listed(lab: &Lab, build: &Build, flags: &[String]) -> Result<bool> {
    let listed: Vec<Flag> = toggles::list(lab, build)?
        .iter()
        .flat_map(|toggle| options::parse(&toggle.flags))
        .collect();

    let flags = options::parse(flags);
    Ok(flags.iter().all(|flag| listed.contains(flag)))
}
