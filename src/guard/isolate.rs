//! Cuts a function of real code out of its file.

use std::sync::Arc;

use anyhow::Result;

use crate::domain::{Change, Finding, Program, Threshold, Verdict};
use crate::explain::Trial;
use crate::judge::{Judge, Subject};
use crate::toolchain::Lab;
use crate::validate::Host;
use crate::{language, size};

/// A finding that is judged by one function, as a program of only that function and what it needs.
/// It keeps its culprit and half its gap. Where it can, it is judged as a whole object, so that no
/// bytes merely move into the function.
pub fn isolate(lab: &Lab, host: &Host, finding: &Finding) -> Result<Option<Finding>> {
    let judgement = &finding.judgement;
    let Some(symbol) = &judgement.measure.function else {
        return Ok(None);
    };
    if judgement.verdict != Verdict::Size {
        return Ok(None);
    }
    let cuts = cuts_around(&finding.program, symbol);

    // The tables that the function reads are the same on both sides, and would only dilute a share.
    let comparison = judgement.comparison.with_threshold(Threshold {
        percent: 0.0,
        ..judgement.comparison.threshold
    });

    let mut judge = Judge::new(&judgement.measure);
    for measure in [judgement.measure.whole(), judgement.measure.clone()] {
        judge.set_measure(measure);

        for cut in &cuts {
            let judged = judge.judge(lab, Subject::from(cut.as_ref()), &comparison)?;
            let isolated = Finding::new(Arc::clone(cut), judged);
            if let Some(isolated) = if_same_gap(lab, host, isolated, finding)? {
                return Ok(Some(isolated));
            }
        }
    }
    Ok(None)
}

/// The forms of `program` that have little but the function of `symbol`.
fn cuts_around(program: &Program, symbol: &str) -> Vec<Arc<Program>> {
    let signature = size::demangle(symbol);
    let name = signature.split('(').next().unwrap_or_default();

    let mut cuts = Vec::new();
    for patch in language::focus(program, &[name.to_owned()]) {
        let change = Change::Reduction("focus".to_owned());
        let mut cut = program.child(patch.apply(program.source()), change);

        if let Some(function) = &mut cut.origin.cut_from {
            Arc::make_mut(function).name = symbol.to_owned();
        }
        cuts.push(Arc::new(cut));
    }
    cuts
}

/// `isolated`, if it has half the gap of `original`, and its culprit too if that is known.
fn if_same_gap(
    lab: &Lab,
    host: &Host,
    mut isolated: Finding,
    original: &Finding,
) -> Result<Option<Finding>> {
    let doubled_gap = isolated.judgement.gap().map(|gap| gap * 2);
    if isolated.judgement.verdict != Verdict::Size || doubled_gap < original.judgement.gap() {
        return Ok(None);
    }

    if let Some(known) = original.closer() {
        let Some(closer) = Trial::new(lab, host, &isolated, None).weigh_known(known)? else {
            return Ok(None);
        };
        isolated.explanation = Some(closer.into());
    }
    Ok(Some(isolated))
}
