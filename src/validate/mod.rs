//! Whether a program is free of undefined behaviour, and whether its builds agree on what it does.

mod dead;
mod differential;
mod host;
mod rig;
mod standard;

use std::time::Duration;

use anyhow::Result;

pub use dead::adds_only_dead_code;
pub use differential::{differs, disagreeing};
pub use host::Host;
pub use rig::{Behaviour, Rig};
pub use standard::Standard;

use crate::domain::{Check, Finding, Judgement, Outcome, Program, Validation, Validity, Verdict};
use crate::toolchain::macros;

use crate::language::harness;
use crate::process::{End, Finished};
use crate::toolchain::Lab;

/// Warnings of what is undefined whatever the input.
const DAMNING: [&str; 3] = ["[-Wuninitialized]", "[-Wsequence-point]", "[-Wunsequenced]"];
/// They are named, since a project's own `-Wno-uninitialized` would outlast `-Wall`.
const ASKING: [&str; 3] = ["-Wall", "-Wuninitialized", "-Wsequence-point"];
const SANITIZER_WORDS: [&str; 3] = [
    "runtime error: ",
    "ERROR: AddressSanitizer: ",
    "WARNING: MemorySanitizer: ",
];

/// Validates findings of one program. Where a finding's two builds differ on inputs that ran clean, its verdict becomes `wrong-code`.
pub fn validate(lab: &Lab, host: &Host, findings: &mut [Finding]) -> Result<()> {
    let Some(program) = findings.first().map(|finding| finding.program.clone()) else {
        return Ok(());
    };
    if !harness::can_run(program.language()) {
        findings
            .iter_mut()
            .for_each(|finding| finding.validation = by_its_words(&program));
        return Ok(());
    }
    let mut ran: Option<Result<(Rig, Runs), String>> = None;
    for finding in findings {
        let judgement = &finding.judgement;
        let Some(working) = judgement
            .sides()
            .into_iter()
            .find(|side| side.outcome == Outcome::Compiled)
        else {
            finding.validation = Validation {
                reason: Some("neither build compiles it".to_owned()),
                ..Validation::default()
            };
            continue;
        };
        let warned = lab.compile(&working.build.with(&ASKING), &program)?.output;
        let warning = warned.lines().find(|line| {
            line.contains("warning: ") && DAMNING.iter().any(|flag| line.ends_with(flag))
        });
        let mut validation = Validation {
            validity: Validity::Unchecked,
            checks: vec![Check::Warnings],
            reason: obstacle(lab, host, &program, judgement)?,
        };
        if validation.reason.is_none() {
            if ran.is_none() {
                ran = Some(match Rig::new(lab, host, &program)? {
                    Ok(rig) => {
                        let runs = sanitize(lab, host, &rig, Until::End)?;
                        Ok((rig, runs))
                    }
                    Err(reason) => Err(reason),
                });
            }
            match &ran {
                Some(Ok((rig, runs))) => {
                    validation = Validation {
                        checks: [validation.checks, runs.validation.checks.clone()].concat(),
                        ..runs.validation.clone()
                    };
                    if warning.is_none()
                        && validation.validity == Validity::Clean
                        && judgement.against.is_none()
                        && judgement.sizes().is_some()
                    {
                        differential::compare(lab, rig, &runs.clean, finding, &mut validation)?;
                    }
                }
                Some(Err(reason)) => validation.reason = Some(reason.clone()),
                None => {}
            }
        }
        // Where a run was clean, the warning may be about a path that few inputs take. No sanitizer sees an unsequenced write.
        let is_refuted = |warning: &&str| {
            validation.validity == Validity::Clean
                && warning.ends_with(DAMNING[0])
                && validation.checks.contains(&Check::Msan)
        };
        if let Some(warning) = warning
            .filter(|warning| validation.validity != Validity::Undefined && !is_refuted(warning))
        {
            (validation.validity, validation.reason) =
                (Validity::Undefined, Some(warning.to_owned()));
        }
        finding.validation = validation;
    }
    Ok(())
}

/// Why the code of a judgement's builds can't be run here, if it can't.
pub fn obstacle(
    lab: &Lab,
    host: &Host,
    program: &Program,
    judgement: &Judgement,
) -> Result<Option<String>> {
    let compiled = || {
        judgement
            .sides()
            .into_iter()
            .filter(|side| side.outcome == Outcome::Compiled)
    };
    if let Some(obstacle) = compiled()
        .next()
        .and_then(|side| host.obstacle(program, &side.compiler))
    {
        return Ok(Some(obstacle));
    }

    for side in compiled() {
        let missing = macros::missing_extensions(lab, &side.build.with_context(program.context()))?;
        if !missing.is_empty() {
            let missing = missing.join(", ");
            return Ok(Some(format!(
                "it was not run, as `{}` may use instructions that this CPU lacks: {missing}",
                side.build
            )));
        }
    }
    Ok(None)
}

/// Safe Rust, Swift and Go have no undefined behaviour to look for.
fn by_its_words(program: &Program) -> Validation {
    let unknown = (!crate::language::is_safe(program.language()))
        .then(|| format!("there is no check for {}", program.language()));
    match unknown.or_else(|| crate::language::risk(program).map(String::from)) {
        None => Validation {
            validity: Validity::Clean,
            checks: vec![Check::SafeSubset],
            reason: None,
        },
        reason => Validation {
            reason,
            ..Validation::default()
        },
    }
}

struct Runs {
    validation: Validation,
    /// The inputs that ran to their end under every sanitizer.
    clean: Vec<Vec<String>>,
    /// What the sanitizers said of the others.
    complaints: Vec<String>,
    /// The CPU time of the longest of those runs.
    slowest: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Until {
    End,
    /// The first input that is not clean ends the work, with none counted as clean.
    Fault,
}

fn sanitize(lab: &Lab, host: &Host, rig: &Rig, until: Until) -> Result<Runs> {
    let (mut clean, mut checks) = (rig.inputs.clone(), Vec::new());
    let (mut undefined, mut obstacle, mut slowest) = (Vec::new(), None, Duration::ZERO);
    // MSan takes what an uninstrumented C++ library writes as uninitialised.
    let fitting: Vec<_> = host
        .sanitizers(lab)?
        .iter()
        .filter(|one| one.checks != [Check::Msan] || harness::suits_msan(rig.program().language()))
        .collect();
    for (sanitizer, linked) in fitting
        .iter()
        .zip(lab.map(&fitting, |sanitizer| rig.sanitized(lab, sanitizer))?)
    {
        if clean.is_empty() {
            break;
        }
        let binary = match linked {
            Ok(binary) => binary,
            Err(error) => {
                obstacle = Some(format!("it does not link: {error}"));
                break;
            }
        };
        checks.extend(sanitizer.checks);
        let mut stops = 0;
        for input in std::mem::take(&mut clean) {
            let finished = rig.run(lab, &binary, &input)?;
            match (complaint(&finished), finished.end) {
                (Some(words), _) => undefined.push(words),
                (None, End::Exited(_)) => {
                    slowest = slowest.max(finished.cpu);
                    clean.push(input);
                }
                (None, End::Signalled(_)) => obstacle = Some("it aborts".to_owned()),
                (None, End::Stopped(_)) => {
                    (stops, obstacle) = (
                        stops + 1,
                        Some("it does not end within its limits".to_owned()),
                    )
                }
            }
            if until == Until::Fault && (obstacle.is_some() || !undefined.is_empty()) {
                clean.clear();
                break;
            }
            if stops == 2 {
                break;
            }
        }
    }
    let (validity, reason) = match () {
        () if checks.is_empty() => (
            Validity::Unchecked,
            obstacle.or(Some("no sanitizer runtime is installed".to_owned())),
        ),
        () if !clean.is_empty() => (Validity::Clean, None),
        () if obstacle.is_none()
            && undefined
                .iter()
                .all(|words| is_at_register(rig.program(), words)) =>
        {
            (
                Validity::Unchecked,
                Some(
                    "it uses a fixed address, such as a register's, that this machine lacks"
                        .to_owned(),
                ),
            )
        }
        // The driver knows nothing of what a real function asks of its callers.
        () if obstacle.is_none()
            && rig.program().origin.is_real()
            && rig.driver_source().is_some() =>
        {
            (
                Validity::Unchecked,
                undefined
                    .first()
                    .map(|words| format!("no made-up input suits it: {words}")),
            )
        }
        () if obstacle.is_none() => (Validity::Undefined, undefined.first().cloned()),
        () => (Validity::Unchecked, obstacle),
    };
    Ok(Runs {
        validation: Validation {
            validity,
            checks,
            reason,
        },
        clean,
        complaints: undefined,
        slowest,
    })
}

/// The address that a sanitizer says could not be read or written.
fn faulting_address(complaint: &str) -> Option<u64> {
    let (_, rest) = complaint.split_once("SEGV on unknown address 0x")?;
    u64::from_str_radix(rest.split(' ').next()?, 16).ok()
}

fn is_at_register(program: &Program, complaint: &str) -> bool {
    // For an address from here up, such as the 0xE000E000 of a Cortex-M, it is ASan's check of its shadow that faults.
    const SHADOW: u64 = 0x7fff_8000;
    let Some(address) = faulting_address(complaint) else {
        return false;
    };
    let shadowed = address
        .checked_sub(SHADOW)
        .and_then(|offset| offset.checked_mul(8))
        .map(|start| start | 7);
    [address]
        .into_iter()
        .chain(shadowed)
        .any(|address| harness::is_fixed_address(program, address))
}

/// The sanitizer's words, without the addresses.
fn complaint(finished: &Finished) -> Option<String> {
    let errors = String::from_utf8_lossy(&finished.stderr);
    let line = errors.lines().find(|line| {
        !finished.succeeded() && SANITIZER_WORDS.iter().any(|words| line.contains(words))
    })?;
    let words = line
        .rsplit("==")
        .next()
        .unwrap_or(line)
        .trim_start_matches("./");
    Some(
        words
            .split(" on address")
            .next()
            .unwrap_or(words)
            .chars()
            .take(300)
            .collect(),
    )
}

/// Whether triage has yet to look at it.
pub fn is_pending(finding: &Finding) -> bool {
    finding.validation == Validation::default() && finding.judgement.verdict != Verdict::None
}
