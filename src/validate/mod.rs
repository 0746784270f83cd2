//! Whether a program is free of undefined behaviour, and whether its builds agree on what it does.
//!
//! A [`Host`] is this machine, and a [`Platform`] is where on it a build's code runs. A [`Rig`] is one
//! program made ready to run there, and a [`Standard`] is how clean the smaller forms of a program must stay.

mod complaint;
mod dead;
mod differential;
mod emulator;
mod excuse;
pub mod frama_c;
mod host;
mod joint;
mod opinion;
mod platform;
mod rig;
mod sanitize;
mod standard;
mod warning;

use std::sync::Arc;

use anyhow::Result;

pub use dead::adds_only_dead_code;
pub use differential::differs;
pub use emulator::Emulator;
pub use host::Host;
pub use joint::disagreeing;
pub use opinion::{Opinion, opinion};
pub use platform::Platform;
pub use rig::{Behaviour, Coverage, Rig};
pub use standard::Standard;

use crate::domain::{Check, Finding, Judgement, Outcome, Program, Validation, Validity, Verdict};
use crate::language;
use crate::toolchain::Lab;
use sanitize::{Runs, Until};
use warning::Warning;

/// Validates findings of one program. Where a finding's two builds differ on inputs that ran clean,
/// its verdict becomes `wrong-code`.
pub fn validate(lab: &Lab, host: &Host, findings: &mut [Finding]) -> Result<()> {
    let Some(first) = findings.first() else {
        return Ok(());
    };
    let program = Arc::clone(&first.program);

    if !language::is_like_c(program.language()) {
        for finding in findings {
            finding.validation = without_sanitizers(lab, host, &program, finding)?;
        }
        return Ok(());
    }

    let mut validator = Validator {
        lab,
        host,
        program: &program,
        sanitized: Vec::new(),
    };
    for finding in findings {
        finding.validation = validator.validate(finding)?;
    }
    Ok(())
}

/// Whether triage has yet to look at it.
pub fn is_pending(finding: &Finding) -> bool {
    finding.validation == Validation::default() && finding.judgement.verdict != Verdict::None
}

/// Validates the findings of one program, which it runs under the sanitizers once for each platform.
struct Validator<'a> {
    lab: &'a Lab,
    host: &'a Host,
    program: &'a Program,
    /// The runs for each platform that a finding has needed. The error says why there is nothing to run.
    sanitized: Vec<(Platform, Result<Sanitized<'a>, String>)>,
}

struct Sanitized<'a> {
    rig: Rig<'a>,
    runs: Runs,
}

impl<'a> Validator<'a> {
    fn validate(&mut self, finding: &mut Finding) -> Result<Validation> {
        let lab = self.lab;
        let sides = finding.judgement.sides();
        let Some(working) = sides.iter().find(|side| side.outcome == Outcome::Compiled) else {
            return Ok(unchecked("neither build compiles it"));
        };
        let warning = Warning::from_compiling(lab, &working.build, self.program)?;

        let sanitized = match Platform::of(lab, self.host, self.program, &finding.judgement)? {
            Ok(platform) => self.sanitized(platform)?,
            Err(obstacle) => Err(obstacle),
        };
        let mut validation = match &sanitized {
            Ok(sanitized) => sanitized.runs.validation.clone(),
            Err(reason) => unchecked(reason),
        };
        validation.checks.insert(0, Check::Warnings);

        let judgement = &finding.judgement;
        if let Some(warning) = warning {
            warning.apply_to(&mut validation);
        } else if let Ok(Sanitized { rig, runs }) = sanitized
            && validation.validity == Validity::Clean
            && both_compile_it(judgement)
        {
            differential::compare(lab, rig, &runs.clean, finding, &mut validation)?;
        }
        Ok(validation)
    }

    /// The inner error says why there is nothing to run.
    fn sanitized(&mut self, platform: Platform) -> Result<Result<&Sanitized<'a>, String>> {
        let known = self
            .sanitized
            .iter()
            .position(|(other, _)| *other == platform);
        let place = known.unwrap_or(self.sanitized.len());
        if known.is_none() {
            let sanitized = self.sanitize(&platform)?;
            self.sanitized.push((platform, sanitized));
        }

        let (_, kept) = &self.sanitized[place];
        Ok(kept.as_ref().map_err(String::clone))
    }

    fn sanitize(&self, platform: &Platform) -> Result<Result<Sanitized<'a>, String>> {
        let rig = match Rig::new(self.lab, self.host, platform, self.program)? {
            Ok(rig) => rig,
            Err(reason) => return Ok(Err(reason)),
        };

        let runs = sanitize::run(self.lab, self.host, &rig, Until::End)?;
        Ok(Ok(Sanitized { rig, runs }))
    }
}

/// Validates a program by its source. If it is safe and can be run, its two builds are compared too.
fn without_sanitizers(
    lab: &Lab,
    host: &Host,
    program: &Program,
    finding: &mut Finding,
) -> Result<Validation> {
    let mut validation = by_source_alone(program);

    let judgement = &finding.judgement;
    if validation.validity == Validity::Clean
        && both_compile_it(judgement)
        && let Ok(rig) = Rig::for_builds_of(lab, host, program, judgement)?
    {
        let inputs = rig.ending_inputs(lab, &judgement.reference)?;
        if !inputs.is_empty() {
            differential::compare(lab, &rig, &inputs, finding, &mut validation)?;
        }
    }
    Ok(validation)
}

/// Only then are there two builds of one program to run.
fn both_compile_it(judgement: &Judgement) -> bool {
    judgement.against.is_none() && judgement.sizes().is_some()
}

/// Safe Rust, Swift and Go have no undefined behaviour to look for.
fn by_source_alone(program: &Program) -> Validation {
    if !language::is_safe(program.language()) {
        return unchecked(&format!("there is no check for {}", program.language()));
    }
    if let Some(risk) = language::risk(program) {
        return unchecked(risk);
    }

    Validation {
        validity: Validity::Clean,
        checks: vec![Check::SafeSubset],
        reason: None,
    }
}

fn unchecked(reason: &str) -> Validation {
    Validation {
        validity: Validity::Unchecked,
        checks: Vec::new(),
        reason: Some(reason.to_owned()),
    }
}
