//! Finds the pass where a finding's two builds part, with the IR before and after it.

use anyhow::Result;

use crate::domain::{Culprit, Finding, Parting, Verdict};
use crate::toolchain::{Lab, toggles};

/// For clang, the IR before and after the pass where the builds part. It is always the IR of one of
/// those two builds.
pub fn parting(lab: &Lab, finding: &Finding, culprit: Option<&Culprit>) -> Result<Option<Parting>> {
    let judgement = &finding.judgement;
    if judgement.verdict != Verdict::Size {
        return Ok(None);
    }

    let is_one_program = judgement.against.is_none();
    let is_one_compiler = judgement.suspect.compiler == judgement.reference.compiler;
    if is_one_program && is_one_compiler {
        let builds = judgement.sides().map(|side| &side.build);
        let name = culprit.map(|culprit| &culprit.name);
        return toggles::parting(lab, builds, &finding.program, name);
    }

    // The IR of two releases differs from the start. The culprit then tells which pass to show:
    // the one where its own side parts from that side with the culprit toggled.
    let Some(culprit) = culprit else {
        return Ok(None);
    };
    let plain = &judgement.side(culprit.side).build;
    let toggled = plain.with(&culprit.flags);
    let parting = toggles::parting(lab, [plain, &toggled], &finding.program, None)?;
    Ok(parting.filter(|parting| parting.build == plain.text()))
}
