//! Cuts a function of real code out of its file.

use std::sync::Arc;

use anyhow::Result;

use crate::domain::{Change, Finding, Threshold, Verdict};
use crate::explain::Trial;
use crate::judge::Judge;
use crate::language;
use crate::toolchain::Lab;
use crate::validate::Host;

/// A finding that is judged by one function, as a program of only that function and what it needs. It keeps its
/// culprit and half its gap. Where it can, it is judged as a whole object, so that no bytes merely move into the function.
pub fn isolate(lab: &Lab, host: &Host, finding: &Finding) -> Result<Option<Finding>> {
    let (program, judgement) = (&finding.program, &finding.judgement);
    let Some(function) = judgement
        .measure
        .function
        .clone()
        .filter(|_| judgement.verdict == Verdict::Size)
    else {
        return Ok(None);
    };
    let name = crate::size::demangle(&function)
        .split('(')
        .next()
        .unwrap_or_default()
        .to_owned();
    let cuts = language::focus(program, &[name]);
    let cuts: Vec<_> = cuts
        .iter()
        .map(|cut| {
            Arc::new(program.child(
                cut.apply(program.source()),
                Change::Reduction("focus".to_owned()),
            ))
        })
        .collect();
    // The tables that it reads are the same on both sides, and would only dilute a share.
    let comparison = judgement.comparison.with_threshold(Threshold {
        percent: 0.0,
        ..judgement.comparison.threshold
    });
    let mut judge = Judge::new(&judgement.measure);
    for measure in [judgement.measure.whole(), judgement.measure.clone()] {
        judge.set_measure(measure);
        for cut in &cuts {
            let mut alone = Finding::new(
                Arc::clone(cut),
                judge.judge(lab, (&**cut).into(), &comparison)?,
            );
            if alone.judgement.verdict != Verdict::Size
                || alone.judgement.gap().map(|gap| gap * 2) < judgement.gap()
            {
                continue;
            }
            let Some(known) = finding.closer() else {
                return Ok(Some(alone));
            };
            let kept = Trial::new(lab, host, &alone, None).weigh_known(known)?;
            if let Some(closer) = kept {
                alone.explanation = Some(closer.into());
                return Ok(Some(alone));
            }
        }
    }
    Ok(None)
}
