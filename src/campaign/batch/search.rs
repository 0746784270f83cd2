//! Screens a batch's programs, and confirms the hits that are worth it.

use std::sync::Arc;

use anyhow::Result;

use super::classify::{self, classify};
use super::{Batch, outputs, passes};
use crate::campaign::task::{Briefing, Found, FoundSoFar, Report, UNBATCHED};
use crate::domain::{Comparison, Culprit, Finding, Kind, Outcome, Stage, Tally, Validity, Verdict};
use crate::explain::{self, Care, Effort, Trial};
use crate::generate::{Candidate, Feedback};
use crate::judge::screen::Screen;
use crate::judge::{Judge, Subject};
use crate::toolchain::Lab;
use crate::validate;

/// With steering, a culprit that has this many findings gets only much shorter ones.
const PLENTY: u32 = 2;

/// A program's number is its place among the candidates, and in the screen.
pub struct Search<'a> {
    batch: &'a Batch<'a>,
    comparisons: Vec<Comparison>,
    candidates: &'a [Candidate],
    /// The number of each step of dead code, with the number that its parent has in the screen.
    dead_steps: Vec<(usize, usize)>,
    screen: Screen<'a>,
    /// One for each program, so that no build compiles it alone twice.
    judges: Vec<Judge>,
    findings: Vec<Vec<Finding>>,
    /// What has been reported of this batch's programs.
    counted: Tally,
    /// How many of the screen's own measurements the judges have been given.
    handed_over: usize,
}

impl<'a> Search<'a> {
    pub fn new(batch: &'a Batch<'a>, candidates: &'a [Candidate]) -> Self {
        let mut programs: Vec<_> = candidates
            .iter()
            .map(|candidate| &*candidate.program)
            .collect();
        let mut dead_steps = Vec::new();
        for (number, candidate) in candidates.iter().enumerate() {
            if let Some(parent) = candidate.live_parent() {
                dead_steps.push((number, programs.len()));
                programs.push(parent);
            }
        }

        let measure = &batch.plan.measure;
        Self {
            batch,
            comparisons: batch.task.comparisons(),
            candidates,
            dead_steps,
            screen: Screen::new(programs, measure),
            judges: candidates.iter().map(|_| Judge::new(measure)).collect(),
            findings: vec![Vec::new(); candidates.len()],
            counted: Tally::default(),
            handed_over: 0,
        }
    }

    pub fn compare(&mut self, briefing: &Briefing) -> Result<()> {
        let batch = self.batch;
        let mut hits = batch.timed(Stage::Screen, |lab| self.screen_hits(lab, briefing))?;
        hits.sort_by_key(|&(number, _)| self.length(number));
        let hit_count = hits.len();

        let mut room = briefing.room;
        let mut undated = Vec::new();
        let mut confirmed: Vec<Option<&Culprit>> = Vec::new();
        for (number, culprit) in hits {
            let like_it = confirmed
                .iter()
                .filter(|&&earlier| earlier == culprit)
                .count() as u32;
            if batch.plan.policy.steering && self.is_dull(briefing, number, culprit, like_it, room)
            {
                if let Some(culprit) = culprit {
                    batch.outbox.report(Report::Skipped {
                        comparison: briefing.comparison.id(),
                        culprit: culprit.clone(),
                    });
                }
                continue;
            }

            let Some(found) = batch.timed(Stage::Confirm, |lab| {
                let found = self.confirm(lab, briefing, number, culprit);
                self.charge(lab, &briefing.comparison);
                found
            })?
            else {
                continue;
            };
            if found.finding.explanation.is_none() {
                room = room.saturating_sub(1);
            }
            confirmed.push(culprit);

            let found = Found {
                hidden: briefing.hidden.as_ref().map(|hidden| hidden.name.clone()),
                tried: Arc::clone(&briefing.known),
                ..found
            };
            if batch.is_to_be_dated(&found)? {
                undated.push(found);
            } else {
                batch.outbox.found(found)?;
            }
        }
        batch.date_and_send(undated)?;

        tracing::debug!(comparison = %briefing.comparison.id(), hits = hit_count, confirmed = confirmed.len(), "screened");
        Ok(())
    }

    /// The programs that may be findings, each with the known culprit that seems to explain it.
    fn screen_hits<'k>(
        &mut self,
        lab: &Lab,
        briefing: &'k Briefing,
    ) -> Result<Vec<(usize, Option<&'k Culprit>)>> {
        let comparison = &briefing.comparison;
        let screened = match &briefing.hidden {
            Some(culprit) => classify::with_toggle(comparison, culprit),
            None => comparison.clone(),
        };
        let mut pairs = match comparison.kind {
            Kind::DeadCode => self.dead_steps.clone(),
            _ => (0..self.candidates.len())
                .map(|number| (number, number))
                .collect(),
        };

        let hits = self.screen.hits(lab, &screened, &pairs)?;
        self.recount();
        pairs.retain(|(number, _)| {
            hits.contains(number) && self.candidates[*number].objection.is_none()
        });
        let classified = classify(
            lab,
            &mut self.screen,
            (comparison, &screened),
            &pairs,
            &briefing.known,
        );

        self.charge(lab, comparison);
        classified
    }

    /// A comparison pays for all that `lab` has run with fewer turns.
    fn charge(&self, lab: &Lab, comparison: &Comparison) {
        self.batch.outbox.report(Report::Charged {
            comparison: comparison.id(),
            cpu: lab.control.cpu().as_secs_f64(),
        });
    }

    /// Whether confirming a hit would tell the user nothing. This batch has confirmed `like_it`
    /// hits of the same culprit, and triage has `room` for more hits with none.
    fn is_dull(
        &self,
        briefing: &Briefing,
        number: usize,
        culprit: Option<&Culprit>,
        like_it: u32,
        room: usize,
    ) -> bool {
        let Some(culprit) = culprit else {
            // A crash is never dull, and neither is a program that was costly to screen.
            let is_batched = self.candidates.len() as u64 > UNBATCHED;
            return room == 0 && is_batched && self.screen.compiled(number, &self.comparisons);
        };

        let so_far = briefing
            .found
            .get(&culprit.name)
            .copied()
            .unwrap_or_default();
        has_plenty(so_far, like_it, self.length(number))
    }

    /// Judges one hit alone. `None` if it is no new finding after all.
    fn confirm(
        &mut self,
        lab: &Lab,
        briefing: &Briefing,
        number: usize,
        culprit: Option<&Culprit>,
    ) -> Result<Option<Found>> {
        self.hand_over_measurements();
        let candidate = &self.candidates[number];
        let subject = Subject {
            program: &candidate.program,
            parent: candidate.live_parent(),
        };
        let judgement = self.judges[number].judge(lab, subject, &briefing.comparison)?;

        let mut finding = Finding::new(Arc::clone(&candidate.program), judgement);
        if !finding.is_found()
            || self.is_repeated_failure(number, &finding)
            || self.is_undefined(lab, &mut finding)?
        {
            return Ok(None);
        }

        let is_quickly_explained = culprit.is_some() || finding.judgement.failed().is_some();
        if self.batch.plan.policy.triage && is_quickly_explained {
            let known: Vec<Culprit> = culprit.into_iter().cloned().collect();
            let trial = Trial::new(lab, self.batch.host, &finding, subject.parent);
            let explanation = explain::explain(&trial, &known, Effort::Known, Care::Routine)?;

            // If the known culprit does not hold alone, the finding waits for the whole search.
            let is_settled = explanation.searched || explanation.culprit().is_some();
            finding.explanation = is_settled.then_some(explanation);
        }

        if briefing.is_of_one_pass {
            if !passes::does_plain_harm(lab, self.batch.host, &finding)? {
                return Ok(None);
            }
            // Its reference is a trusted build with a toggle that the compiler lists.
            if lab
                .trust
                .note_typed(finding.judgement.reference.build.words())
            {
                lab.trust.keep_typed();
            }
        }

        self.findings[number].push(finding.clone());
        self.found(lab, finding, number).map(Some)
    }

    /// A crash shows in every comparison that has its compiler, and is one finding.
    fn is_repeated_failure(&self, number: usize, finding: &Finding) -> bool {
        let failure = |finding: &Finding| {
            let failed = finding.judgement.failed()?;
            Some((failed.compiler.clone(), finding.judgement.signature.clone()))
        };

        let own = failure(finding);
        finding.judgement.verdict != Verdict::Size
            && self.findings[number]
                .iter()
                .any(|earlier| failure(earlier) == own)
    }

    /// Validates a hit at once if its generator's programs are often undefined, or if it began with a model's.
    fn is_undefined(&self, lab: &Lab, finding: &mut Finding) -> Result<bool> {
        let is_doubtful =
            self.batch.generator.traits().is_doubtful || finding.program.origin.model.is_some();
        if !is_doubtful || finding.judgement.verdict != Verdict::Size {
            return Ok(false);
        }

        validate::validate(lab, self.batch.host, std::slice::from_mut(finding))?;
        let is_undefined = finding.validation.validity == Validity::Undefined;
        if is_undefined {
            let reason = finding.validation.reason.as_deref().unwrap_or_default();
            self.batch
                .complain(format!("a hit was undefined: {reason}"));
        }
        Ok(is_undefined)
    }

    /// Runs the programs under the two sides of one comparison, to find wrong code.
    pub fn run_programs(&mut self, lab: &Lab) -> Result<()> {
        let Some(pair) = outputs::pair(&self.comparisons, &self.batch.task.seeds) else {
            return Ok(());
        };

        self.hand_over_measurements();
        for (number, finding) in outputs::wrong_code(
            lab,
            self.batch.host,
            &pair,
            self.candidates,
            &mut self.judges,
        )? {
            let found = self.found(lab, finding, number)?;
            if self.batch.is_to_be_dated(&found)? {
                self.batch.date_and_send(vec![found])?;
            } else {
                self.batch.outbox.found(found)?;
            }
        }
        Ok(())
    }

    /// The programs that every build has taken.
    pub fn compiled(&self) -> Vec<&'a Candidate> {
        let numbered = self.candidates.iter().enumerate();
        let compiled =
            numbered.filter(|(number, _)| self.screen.compiled(*number, &self.comparisons));
        compiled.map(|(_, candidate)| candidate).collect()
    }

    /// Tells the generator and the scheduler what became of each program.
    pub fn give_feedback(&mut self) {
        self.recount();

        for (number, candidate) in self.candidates.iter().enumerate() {
            let compiled = self.screen.compiled(number, &self.comparisons);
            let findings = &self.findings[number];
            self.batch.generator.hear(&Feedback::Screened {
                candidate,
                compiled,
                findings,
            });

            // So costly a program must not be used only once.
            if compiled && self.batch.generator.traits().is_costly {
                let program = &candidate.program;
                self.batch
                    .outbox
                    .tell_generators(&Feedback::Offered { program, findings });
            }
        }
        let tags = self
            .candidates
            .iter()
            .map(|candidate| candidate.tags.clone());
        self.batch.outbox.report(Report::Tried(tags.collect()));

        // That a build with a toggle refuses a program is not the generator's fault.
        let is_plain = |build| {
            self.comparisons
                .iter()
                .flat_map(Comparison::builds)
                .any(|own| own == build)
        };
        for (_, compile) in self.screen.measured() {
            if compile.outcome == Outcome::Rejected && is_plain(&compile.build) {
                let message = compile.message.as_deref().unwrap_or_default();
                self.batch.complain(format!("{}: {message}", compile.build));
            }
        }
    }

    /// The programs count from the first comparison on, but a later build may still refuse some.
    fn recount(&mut self) {
        let now = Tally {
            programs: self.candidates.len() as u64,
            compiled: self.compiled().len() as u64,
            ..Tally::default()
        };

        let before = std::mem::replace(&mut self.counted, now);
        self.batch.outbox.report(Report::Recounted {
            generator: self.batch.task.generator.clone(),
            before,
            now,
        });
    }

    /// What the screen has had to compile alone need not be compiled again.
    fn hand_over_measurements(&mut self) {
        let measured = self.screen.measured();

        for (number, measurement) in &measured[self.handed_over..] {
            // The parents of dead code are in the screen too, and have no judge.
            if let Some(judge) = self.judges.get_mut(*number) {
                judge.remember(self.candidates[*number].program.id(), measurement);
            }
        }
        self.handed_over = measured.len();
    }

    fn found(&self, lab: &Lab, finding: Finding, number: usize) -> Result<Found> {
        let task = self.batch.task;
        let candidate = &self.candidates[number];
        let finding = outputs::with_relaxations(lab, self.batch.host, finding, candidate)?;

        Ok(Found::new(
            finding,
            candidate.clone(),
            Some(task.generator.clone()),
            task.pins.clone(),
        ))
    }

    fn length(&self, number: usize) -> usize {
        self.candidates[number].program.source().len()
    }
}

/// Whether a culprit needs no finding of this `length`, beside those that it has and those that
/// are `coming`. Hits are taken shortest first, so one that is coming is no longer than this.
fn has_plenty(so_far: FoundSoFar, coming: u32, length: usize) -> bool {
    let is_much_shorter = so_far
        .shortest
        .is_some_and(|shortest| length * 3 < shortest * 2);
    let would_be_the_best = coming == 0 && is_much_shorter;

    so_far.findings + coming >= PLENTY && !would_be_the_best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_culprit_with_plenty_of_findings_takes_only_a_much_shorter_one() {
        let has = |findings| FoundSoFar {
            findings,
            shortest: Some(300),
        };

        assert!(!has_plenty(has(PLENTY - 1), 0, 300));
        assert!(has_plenty(has(PLENTY - 1), 1, 300));
        assert!(has_plenty(has(PLENTY), 0, 200));
        assert!(!has_plenty(has(PLENTY), 0, 199));
        assert!(has_plenty(has(PLENTY), 1, 199));
    }
}
