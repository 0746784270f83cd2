//! Validating and explaining by hand.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::{Hound, Target, refuse_if_rejected};
use crate::domain::{Culprit, Explanation, Finding, Language, Problem, Program, Verdict, locked};
use crate::explain::{self, Effort, Trial};
use crate::judge::{Judge, Subject};
use crate::store::Store;
use crate::validate::{self, Host};

impl Hound {
    pub fn host(&self, language: Language) -> Result<Arc<Host>> {
        let known = || locked(&self.hosts);
        if let Some(host) = known().get(&language) {
            return Ok(Arc::clone(host));
        }
        let is_trusted = if self.lab.may_go_unconfined {
            |_: &_| true
        } else {
            crate::generate::builtin::wrote
        };
        let host = Arc::new(Host::new(&self.installed(language)?, language).trusting(is_trusted));
        Ok(Arc::clone(known().entry(language).or_insert(host)))
    }

    /// Checks and runs the program of `findings`, which may turn one into wrong code.
    pub fn validate(&self, findings: &mut [Finding]) -> Result<()> {
        let Some(language) = findings.first().map(|finding| finding.program.language()) else {
            return Ok(());
        };
        self.ensure_trusted(findings.iter().flat_map(Finding::commands))?;
        validate::validate(&self.lab, &*self.host(language)?, findings)
    }

    /// A finding of real code as wrong code, if running it shows that. Nothing else is taken from the run, since a fault in
    /// another function of the file says nothing of this one.
    pub(super) fn as_wrong_code(&self, real: &Finding) -> Result<Option<Finding>> {
        /// Building a longer file under the sanitizers takes seconds, and it seldom links by itself.
        const LONGEST: usize = 64 << 10;
        if real.judgement.verdict != Verdict::Size || real.program.source().len() > LONGEST {
            return Ok(None);
        }

        let mut run = real.clone();
        self.validate(std::slice::from_mut(&mut run))?;
        Ok((run.judgement.verdict == Verdict::WrongCode).then_some(run))
    }

    /// Finds the culprit of each of the target's findings. What is learnt of a stored one is stored, with its validity.
    pub fn explain(&self, target: &Target) -> Result<Vec<Finding>> {
        let mut findings = match target {
            Target::Program(program) => self.check(program, None)?,
            Target::Finding(finding) if self.overrides_stored() => {
                self.check(&finding.program, None)?
            }
            Target::Finding(finding) => {
                return self.explain_stored(finding).map(|finding| vec![finding]);
            }
        };
        // Wrong code shows only when it is run, and has no culprit to look for.
        self.lab.control.report("running it");
        self.validate(&mut findings)?;

        let mut known = self.known_culprits()?;
        for finding in findings.iter_mut().filter(|finding| finding.is_found()) {
            self.find_culprit(finding, None, &known)?;
            known.extend(finding.culprit().cloned());
        }
        Ok(findings)
    }

    /// The program that a finding's reference compiles, if that is another. All that either would run must be trusted.
    pub(super) fn parent_of(&self, finding: &Finding) -> Result<Option<Arc<Program>>> {
        let parent = finding
            .judgement
            .against
            .as_ref()
            .map(|id| self.store()?.program(id))
            .transpose()?;
        self.ensure_trusted(
            finding
                .commands()
                .chain(parent.iter().map(|parent| parent.context())),
        )?;
        Ok(parent)
    }

    fn explain_stored(&self, stored: &Finding) -> Result<Finding> {
        refuse_if_rejected(stored)?;
        if !stored.is_found() {
            bail!(Problem::new(
                "this step has the verdict none, so there is nothing to explain",
                "choose one whose suspect is larger"
            ));
        }
        let parent = self.parent_of(stored)?;
        let hound = Self {
            lab: self.lab.measuring(stored.judgement.measure.clone()),
            ..self.clone()
        };
        let now = Judge::default().judge(
            &hound.lab,
            Subject {
                program: &stored.program,
                parent: parent.as_deref(),
            },
            &stored.judgement.comparison,
        )?;
        let mut finding = stored.clone();
        if stored.judgement.sizes() != now.sizes() {
            let fresh = Finding::new(Arc::clone(&stored.program), now);
            let host = hound.host(stored.program.language())?;
            let Some(side) =
                Trial::new(&hound.lab, &host, &fresh, parent.as_deref()).unsteady_side()?
            else {
                bail!(Problem::new(
                    "the compilers no longer give this finding's figures",
                    "`bloathound rerun` shows what they give now"
                ));
            };
            finding.explanation = Some(Explanation::of_unsteady(side));
        } else {
            if validate::is_pending(&finding) {
                hound.lab.control.report("running it");
                hound.validate(std::slice::from_mut(&mut finding))?;
            }
            hound.find_culprit(&mut finding, parent.as_deref(), &self.known_culprits()?)?;
        }
        if !self.is_read_only() {
            self.save(&[], std::slice::from_ref(&finding))?;
        }
        Ok(finding)
    }

    fn find_culprit(
        &self,
        finding: &mut Finding,
        parent: Option<&Program>,
        known: &[Culprit],
    ) -> Result<()> {
        let host = self.host(finding.program.language())?;
        let mut explanation = explain::explain(
            &Trial::new(&self.lab, &host, finding, parent),
            known,
            Effort::Search,
        )?;
        if explanation.unsteady.is_none() {
            explanation.parting = explain::parting(&self.lab, finding, explanation.culprit())?;
        }
        finding.explanation = Some(explanation);
        Ok(())
    }

    pub(super) fn known_culprits(&self) -> Result<Vec<Culprit>> {
        let known = Store::open(self.dir())?
            .map(|store| store.culprits())
            .transpose()?;
        Ok(known
            .unwrap_or_default()
            .into_iter()
            .map(|(_, culprit)| culprit)
            .collect())
    }
}
