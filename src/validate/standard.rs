//! How clean one program is, as a standard that smaller forms of it must meet.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::complaint::{self, Complaint, Fault};
use super::host::Sanitizer;
use super::sanitize::{self, Runs, Until};
use super::{Host, Platform, Rig, joint};
use crate::domain::{Judgement, Program, Validation, Validity, Verdict};
use crate::language;
use crate::language::harness::{self, Input, Joint};
use crate::toolchain::Lab;

/// A candidate's run may take so many times as long as the start's slowest.
const MOST_SLOWDOWN: u32 = 4;

/// It may always take this long.
const LEAST_PATIENCE: Duration = Duration::from_millis(150);

/// What the sanitizers saw of the start of a reduction. No candidate may do worse.
#[derive(Debug, Clone)]
pub struct Standard {
    validation: Validation,
    /// The inputs that must run clean. A program with a `main` has just one, which is empty.
    clean: Vec<Input>,
    /// A run that takes longer has gained a loop that the start did not have.
    patience: Duration,
    /// If the start is clean on only some inputs, how many statements those never reach. A
    /// candidate with more may be clean only because what is undefined in it does not run.
    unreached: Option<usize>,
    /// If the start is clean on no input, the faults that it has here. Code for a microcontroller
    /// has one when it reads a register at its address. A candidate may keep these, and gain no
    /// other.
    faults: BTreeSet<Fault>,
    /// Where the builds' code runs. If it can't be run, the source is run as this machine's. What is
    /// undefined here most often is there too, so that can refuse a candidate, but not vouch for one.
    platform: Option<Platform>,
}

impl Standard {
    /// Runs the start under the sanitizers.
    pub fn of(lab: &Lab, host: &Host, program: &Program, judgement: &Judgement) -> Result<Self> {
        let platform = host.platform(
            lab,
            &judgement.suspect.build.with_context(program.context()),
        )?;
        let mut standard = Self::on(lab, host, platform.ok(), program)?;

        // A safe program is run only for wrong code, and then on the inputs that gave it that verdict.
        if language::is_safe(program.language())
            && judgement.verdict == Verdict::WrongCode
            && let Ok(rig) = Rig::for_builds_of(lab, host, program, judgement)?
        {
            standard.clean = rig.ending_inputs(lab, &judgement.reference)?;
        }
        Ok(standard)
    }

    /// The same for a source that is meant for no build in particular.
    pub fn of_source(lab: &Lab, host: &Host, program: &Program) -> Result<Self> {
        Self::on(lab, host, Some(Platform::Native), program)
    }

    fn on(lab: &Lab, host: &Host, platform: Option<Platform>, program: &Program) -> Result<Self> {
        if let Some(reason) = obstacle_to_sanitizers(host, program) {
            return Ok(Self::never_run(reason, platform));
        }
        let rig = match Rig::new(
            lab,
            host,
            platform.as_ref().unwrap_or(&Platform::Native),
            program,
        )? {
            Ok(rig) => rig,
            Err(reason) => return Ok(Self::never_run(reason, platform)),
        };

        let runs = sanitize::run(lab, host, &rig, Until::End)?;
        let mut standard = Self {
            platform,
            ..Self::of_runs(runs)
        };

        let clean = &standard.clean;
        let is_partly_clean = !clean.is_empty() && *clean != preferring_modest(&rig.inputs);
        if is_partly_clean && let Some(coverage) = rig.coverage(lab, clean)? {
            standard.unreached = Some(coverage.unreached.len());
        }
        Ok(standard)
    }

    fn of_runs(runs: Runs) -> Self {
        let faults = if runs.clean.is_empty() {
            runs.complaints.iter().map(Complaint::fault).collect()
        } else {
            BTreeSet::new()
        };

        Self {
            validation: runs.validation,
            clean: preferring_modest(&runs.clean),
            patience: (runs.slowest * MOST_SLOWDOWN).max(LEAST_PATIENCE),
            unreached: None,
            faults,
            platform: None,
        }
    }

    fn never_run(reason: String, platform: Option<Platform>) -> Self {
        Self {
            validation: Validation {
                reason: Some(reason),
                ..Validation::default()
            },
            clean: Vec::new(),
            patience: LEAST_PATIENCE,
            unreached: None,
            faults: BTreeSet::new(),
            platform,
        }
    }

    pub fn is_clean(&self) -> bool {
        self.validation.validity == Validity::Clean
    }

    /// Whether the start ran clean on every input that a candidate could be given.
    pub fn is_wholly_clean(&self) -> bool {
        self.is_clean() && self.unreached.is_none()
    }

    /// What was seen of the start, if that says anything of its builds' code.
    pub fn validation(&self) -> Option<&Validation> {
        self.platform.is_some().then_some(&self.validation)
    }

    /// The inputs on which a candidate must run clean.
    pub fn inputs(&self, rig: &Rig) -> Vec<Input> {
        let mut shared = self.clean.clone();
        shared.retain(|input| rig.inputs.contains(input));

        if shared.is_empty() {
            preferring_modest(&rig.inputs)
        } else {
            shared
        }
    }

    /// The candidate's validation, or `None` if it is less clean than the start.
    pub fn check(&self, lab: &Lab, host: &Host, candidate: &Program) -> Result<Option<Validation>> {
        if obstacle_to_sanitizers(host, candidate).is_some() {
            return Ok(Some(Validation::default()));
        }
        let platform = self.platform.as_ref().unwrap_or(&Platform::Native);
        let Ok(mut rig) = Rig::new(lab, host, platform, candidate)? else {
            let may_go_unchecked = !self.is_clean();
            return Ok(may_go_unchecked.then(Validation::default));
        };
        rig.inputs = self.inputs(&rig);
        rig.patience = self.patience;

        if !self.reaches_enough(lab, &rig)? {
            return Ok(None);
        }
        let until = if self.is_clean() {
            Until::Fault
        } else {
            Until::End
        };
        let runs = sanitize::run(lab, host, &rig, until)?;
        if !self.is_met_by(&runs, &rig.inputs) {
            return Ok(None);
        }

        if self.platform.is_some() {
            Ok(Some(runs.validation))
        } else {
            Ok(Some(Validation::default()))
        }
    }

    /// A quick guess at which of `candidates` would fail [`Standard::check`] under one sanitizer, by
    /// their places.
    pub fn seemingly_failing(
        &self,
        lab: &Lab,
        host: &Host,
        sanitizer: &Sanitizer,
        candidates: &[&Program],
    ) -> Result<BTreeSet<usize>> {
        if candidates.iter().all(|program| Joint::could_take(program)) {
            return joint::unclean(lab, host, sanitizer, candidates, &self.clean, self.patience);
        }

        let verdicts = lab.map(candidates, |program| {
            self.seems_to_fail(lab, host, sanitizer, program)
        })?;
        Ok((0..candidates.len())
            .filter(|&place| verdicts[place])
            .collect())
    }

    /// The same for one candidate that can't be run with others.
    fn seems_to_fail(
        &self,
        lab: &Lab,
        host: &Host,
        sanitizer: &Sanitizer,
        candidate: &Program,
    ) -> Result<bool> {
        let Ok(mut rig) = Rig::new(lab, host, &Platform::Native, candidate)? else {
            return Ok(true);
        };
        rig.patience = self.patience;
        let Ok(binary) = rig.sanitized(lab, sanitizer)? else {
            return Ok(true);
        };

        for input in self.inputs(&rig) {
            if !complaint::ran_clean(&rig.run(lab, &Platform::Native, &binary, &input)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a candidate leaves no more statements unreached than it may.
    fn reaches_enough(&self, lab: &Lab, rig: &Rig) -> Result<bool> {
        let Some(most) = self.unreached else {
            return Ok(true);
        };

        let coverage = rig.coverage(lab, &rig.inputs)?;
        Ok(coverage.is_some_and(|coverage| coverage.unreached.len() <= most))
    }

    /// Whether a candidate's runs on `inputs` are no worse than those of the start.
    fn is_met_by(&self, runs: &Runs, inputs: &[Input]) -> bool {
        let has_no_new_fault = || {
            let mut faults = runs.complaints.iter().map(Complaint::fault);
            faults.all(|fault| self.faults.contains(&fault))
        };

        match self.validation.validity {
            Validity::Clean => {
                runs.clean == inputs && runs.validation.checks == self.validation.checks
            }
            _ if !runs.clean.is_empty() => true,
            Validity::Undefined => has_no_new_fault(),
            Validity::Unchecked => {
                // Only a start that went wrong at nothing but a fixed address must keep to that.
                // Other real code that fails on made-up inputs may fail in new ways, since each cut
                // uncovers its next such failure.
                let must_keep_fault = self.faults == BTreeSet::from([Fault::UnmappedAddress]);
                let is_undefined = runs.validation.validity == Validity::Undefined;
                !is_undefined && (!must_keep_fault || has_no_new_fault())
            }
        }
    }
}

fn obstacle_to_sanitizers(host: &Host, program: &Program) -> Option<String> {
    let language = program.language();
    let has_none =
        || (!language::is_like_c(language)).then(|| format!("{language} has no sanitizers"));

    host.obstacle(program).or_else(has_none)
}

/// The inputs that have only small values or, if there are none, all of them.
fn preferring_modest(inputs: &[Input]) -> Vec<Input> {
    let mut modest = inputs.to_vec();
    modest.retain(harness::is_modest);

    if modest.is_empty() {
        inputs.to_vec()
    } else {
        modest
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Check;
    use crate::domain::Validity::{Clean, Unchecked, Undefined};
    use crate::validate::complaint::tests::{overflow, segv_at};

    const REGISTER: u64 = 0x4002_1000;

    fn inputs() -> Vec<Input> {
        vec![vec!["a".to_owned()], vec!["b".to_owned()]]
    }

    fn failing(validity: Validity, complaint: Complaint) -> Runs {
        Runs {
            validation: Validation {
                validity,
                checks: vec![Check::Asan],
                reason: None,
            },
            clean: Vec::new(),
            complaints: vec![complaint],
            slowest: Duration::ZERO,
        }
    }

    /// Runs of which the first `count` were clean.
    fn clean(count: usize) -> Runs {
        Runs {
            clean: inputs()[..count].to_vec(),
            complaints: Vec::new(),
            ..failing(Clean, overflow())
        }
    }

    fn allows(start: Runs, candidate: Runs) -> bool {
        Standard::of_runs(start).is_met_by(&candidate, &inputs())
    }

    #[test]
    #[ignore = "needs clang, its sanitizer runtimes and Landlock"]
    fn each_sanitizer_picks_its_own_failures_out_of_one_binary() {
        use crate::domain::{Language, Origin};

        let lab = Lab::for_tests();
        let host = Host::new(
            &crate::toolchain::discover(&lab, Language::C).unwrap(),
            Language::C,
        );
        let [sound, overflowing, uninitialised] = [
            "if (*a) use();",
            "int t[2] = {0}, *p = t; if (p[2]) use();",
            "int t[2], *p = t; if (p[1]) use();",
        ]
        .map(|body| {
            let source = format!("void use(void); void f(int *a) {{ {body} }}");
            Program::single(Language::C, source, Origin::default())
        });

        let standard = Standard::of_source(&lab, &host, &sound).unwrap();
        let failing = |sanitizer, other: &Program| {
            standard
                .seemingly_failing(&lab, &host, sanitizer, &[&sound, other])
                .unwrap()
        };
        let [asan, msan] = host.sanitizers(&lab).unwrap() else {
            panic!("a sanitizer does not work here");
        };

        assert_eq!(failing(asan, &overflowing), [1].into());
        assert_eq!(failing(asan, &uninitialised), [].into());
        assert_eq!(failing(msan, &uninitialised), [1].into());
    }

    #[test]
    fn a_clean_start_needs_every_input_clean_under_the_same_checks() {
        let mut under_other_checks = clean(2);
        under_other_checks.validation.checks = vec![Check::Msan];

        assert!(allows(clean(2), clean(2)));
        assert!(!allows(clean(2), clean(1)));
        assert!(!allows(clean(2), under_other_checks));
    }

    #[test]
    fn an_undefined_start_allows_no_new_fault() {
        let start = || failing(Undefined, overflow());

        assert!(allows(start(), start()));
        assert!(allows(start(), clean(1)));
        assert!(!allows(start(), failing(Undefined, segv_at(0))));
    }

    #[test]
    fn a_start_that_fails_at_a_register_may_not_lose_its_address() {
        let failing_at = |address| failing(Unchecked, segv_at(address));

        assert!(allows(failing_at(REGISTER), failing_at(REGISTER + 4)));
        assert!(!allows(failing_at(REGISTER), failing_at(4)));
    }

    #[test]
    fn real_code_that_no_input_suits_may_fail_in_a_new_way() {
        let start = || failing(Unchecked, segv_at(0));

        assert!(allows(start(), failing(Unchecked, overflow())));
        assert!(!allows(start(), failing(Undefined, overflow())));
    }
}
