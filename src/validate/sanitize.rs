//! Runs a program under each sanitizer, and says what those runs show.

use std::mem;
use std::time::Duration;

use anyhow::Result;

use super::complaint::Complaint;
use super::host::Sanitizer;
use super::{Host, Platform, Rig};
use crate::domain::{Check, Program, Validation, Validity};
use crate::language::harness::{self, Input};
use crate::process::End;
use crate::toolchain::Lab;

/// After so many runs that pass their limits, a sanitizer's other inputs are given up.
const MOST_STOPS: usize = 2;

/// Runs the rig's inputs under each sanitizer. Each gets only those that ran clean so far.
pub fn run(lab: &Lab, host: &Host, rig: &Rig, until: Until) -> Result<Runs> {
    // A reduction runs its start and its result several times over.
    let key = (rig.program().id().clone(), rig.platform.clone());
    if let Some(earlier) = host.clean_runs.get(&key)
        && earlier.slowest < rig.patience
        && rig.inputs.iter().all(|input| earlier.clean.contains(input))
    {
        return Ok(Runs {
            clean: rig.inputs.clone(),
            ..earlier
        });
    }

    let runs = run_anew(lab, host, rig, until)?;
    if runs.validation.validity == Validity::Clean && runs.clean == rig.inputs {
        host.clean_runs.insert(key, runs.clone());
    }
    Ok(runs)
}

fn run_anew(lab: &Lab, host: &Host, rig: &Rig, until: Until) -> Result<Runs> {
    let program = rig.program();
    let suits_program =
        |sanitizer: &&Sanitizer| !sanitizer.is_msan() || harness::suits_msan(program.language());
    let sanitizers: Vec<&Sanitizer> = host.sanitizers(lab)?.iter().filter(suits_program).collect();

    // With cores to spare, all are linked at once. Otherwise each is linked only if it is needed.
    if lab.cores() > 1 {
        lab.map(&sanitizers, |sanitizer| rig.sanitized(lab, sanitizer))?;
    }

    let mut seen = Seen {
        clean: rig.inputs.clone(),
        ..Seen::default()
    };
    for sanitizer in sanitizers {
        if seen.clean.is_empty() {
            break;
        }
        match rig.sanitized(lab, sanitizer)? {
            Ok(binary) => {
                seen.checks.extend(sanitizer.checks);
                seen.run_clean_inputs(lab, rig, &Platform::Native, &binary, until)?;
            }
            Err(error) => {
                seen.obstacle = Some(format!("it does not link: {error}"));
                break;
            }
        }
    }

    // What is defined here may overflow where `long` and pointers are narrower.
    if rig.platform.emulator().is_some() && !seen.clean.is_empty() {
        match rig.trapping(lab)? {
            Ok(binary) => seen.run_clean_inputs(lab, rig, &rig.platform, &binary, until)?,
            Err(error) => {
                seen.clean.clear();
                seen.obstacle = Some(format!("it does not link for its target: {error}"));
            }
        }
    }

    let inputs = if program.origin.is_real() && rig.driver_source().is_some() {
        Inputs::MadeUp
    } else {
        Inputs::Meant
    };
    Ok(Runs {
        validation: seen.validation(program, inputs),
        clean: seen.clean,
        complaints: seen.complaints,
        slowest: seen.slowest,
    })
}

/// What came of running a program under the sanitizers.
#[derive(Clone)]
pub struct Runs {
    pub validation: Validation,
    /// The inputs that ran to their end under every sanitizer.
    pub clean: Vec<Input>,
    /// What the sanitizers said of the others.
    pub complaints: Vec<Complaint>,
    /// The CPU time of the longest clean run.
    pub slowest: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    End,
    /// The first input that is not clean ends the work, with none counted as clean.
    Fault,
}

/// Whether a program is to blame for failing on its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Inputs {
    /// It was written for such inputs, or has a `main` of its own.
    Meant,
    /// It is real code, and the driver knows nothing of what that asks of its callers.
    MadeUp,
}

/// What the runs have shown so far.
#[derive(Default)]
struct Seen {
    checks: Vec<Check>,
    clean: Vec<Input>,
    complaints: Vec<Complaint>,
    /// The latest thing that went wrong with no complaint from a sanitizer.
    obstacle: Option<String>,
    slowest: Duration,
}

impl Seen {
    /// Runs one binary on the inputs that are clean so far, and keeps those that stay clean.
    fn run_clean_inputs(
        &mut self,
        lab: &Lab,
        rig: &Rig,
        platform: &Platform,
        binary: &str,
        until: Until,
    ) -> Result<()> {
        let mut stops = 0;

        for input in mem::take(&mut self.clean) {
            let finished = rig.run(lab, platform, binary, &input)?;
            let complaint = match platform {
                Platform::Native => Complaint::of(&finished),
                Platform::Emulated(_) => Complaint::of_trap(finished.end),
            };

            if let Some(complaint) = complaint {
                self.complaints.push(complaint);
            } else {
                match finished.end {
                    End::Exited(_) => {
                        self.slowest = self.slowest.max(finished.cpu);
                        self.clean.push(input);
                    }
                    End::Signalled(_) => self.obstacle = Some("it aborts".to_owned()),
                    End::Stopped(_) => {
                        stops += 1;
                        self.obstacle = Some("it does not end within its limits".to_owned());
                    }
                }
            }

            let has_gone_wrong = self.obstacle.is_some() || !self.complaints.is_empty();
            if until == Until::Fault && has_gone_wrong {
                self.clean.clear();
                break;
            }
            if stops == MOST_STOPS {
                break;
            }
        }
        Ok(())
    }

    /// One clean input makes a program clean. It is undefined only if the sanitizers complain of
    /// every input, and for a reason that is the program's own fault.
    fn validation(&self, program: &Program, inputs: Inputs) -> Validation {
        let conclude = |validity, reason: Option<String>| Validation {
            validity,
            checks: self.checks.clone(),
            reason,
        };
        let unchecked = |reason: &str| conclude(Validity::Unchecked, Some(reason.to_owned()));

        if self.checks.is_empty() {
            let obstacle = self.obstacle.as_deref();
            return unchecked(obstacle.unwrap_or("no sanitizer runtime is installed"));
        }
        if !self.clean.is_empty() {
            return conclude(Validity::Clean, None);
        }
        if let Some(obstacle) = &self.obstacle {
            return unchecked(obstacle);
        }

        let is_at_fixed_address = |complaint: &Complaint| complaint.is_at_fixed_address(program);
        if self.complaints.iter().all(is_at_fixed_address) {
            return unchecked(
                "it uses a fixed address, such as a register's, that this machine lacks",
            );
        }

        let first = self.complaints.first();
        match inputs {
            Inputs::Meant => conclude(Validity::Undefined, first.map(Complaint::to_string)),
            Inputs::MadeUp => {
                let reason = first.map(|words| format!("no made-up input suits it: {words}"));
                conclude(Validity::Unchecked, reason)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Validity::{Clean, Unchecked, Undefined};
    use crate::domain::{Language, Origin};
    use crate::validate::complaint::tests::{overflow, segv_at};

    const REGISTER: u64 = 0x4002_1000;

    /// Runs under ASan, of which none was clean.
    fn failing(complaints: Vec<Complaint>) -> Seen {
        Seen {
            checks: vec![Check::Asan],
            complaints,
            ..Seen::default()
        }
    }

    fn check(seen: &Seen, inputs: Inputs, validity: Validity, reason: &str) {
        let source = format!("int f(int x) {{ return x + *(int *){REGISTER:#x}; }}");
        let program = Program::single(Language::C, source, Origin::default());

        let validation = seen.validation(&program, inputs);

        assert_eq!(validation.validity, validity);
        assert_eq!(validation.checks, seen.checks);
        let given = validation.reason.unwrap_or_default();
        assert!(given.contains(reason), "{given}");
    }

    #[test]
    fn nothing_is_clean_without_a_sanitizer() {
        let seen = Seen {
            clean: vec![Input::new()],
            ..Seen::default()
        };
        check(&seen, Inputs::Meant, Unchecked, "no sanitizer");
    }

    #[test]
    fn one_clean_input_is_enough() {
        let seen = Seen {
            clean: vec![Input::new()],
            ..failing(vec![overflow()])
        };
        check(&seen, Inputs::Meant, Clean, "");
    }

    #[test]
    fn a_complaint_of_every_input_is_undefined_unless_they_are_made_up() {
        let seen = failing(vec![overflow(), segv_at(0)]);

        check(&seen, Inputs::Meant, Undefined, "integer overflow");
        check(&seen, Inputs::MadeUp, Unchecked, "no made-up input");
    }

    #[test]
    fn a_run_that_fails_with_no_complaint_leaves_the_question_open() {
        let seen = Seen {
            obstacle: Some("it aborts".to_owned()),
            ..failing(vec![overflow()])
        };
        check(&seen, Inputs::Meant, Unchecked, "it aborts");
    }

    #[test]
    fn a_missing_register_is_no_fault_unless_there_is_another() {
        let at_register = failing(vec![segv_at(REGISTER)]);
        let with_another = failing(vec![segv_at(REGISTER), overflow()]);

        check(&at_register, Inputs::Meant, Unchecked, "fixed address");
        check(&with_another, Inputs::Meant, Undefined, "");
    }
}
