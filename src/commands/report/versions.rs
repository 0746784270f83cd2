//! Tries a finding on each installed version of the compiler that it blames.

use std::sync::Arc;

use anyhow::Result;

use crate::commands::Env;
use crate::domain::{
    Build, Comparison, Finding, Judgement, Kind, Measurement, Outcome, Program, Threshold, Verdict,
};
use crate::judge::{Judge, Subject};
use crate::process::Cancelled;
use crate::report::filing::{self, Version};
use crate::toolchain::{Installed, Lab, Levels, launcher};
use crate::validate::{self, Host};

/// The rows of a report's table of versions, the oldest first.
pub(super) fn try_installed(
    env: &Env,
    finding: &Finding,
    parent: Option<&Program>,
) -> Result<Vec<Version>> {
    let judgement = &finding.judgement;
    let language = finding.program.language();

    // What a patch does to one version says nothing of the others.
    let is_about_a_patch = judgement.comparison.kind == Kind::Version
        && judgement.suspect.compiler == judgement.reference.compiler;
    if is_about_a_patch {
        return Ok(Vec::new());
    }

    let blamed_compiler = &blamed(judgement).compiler;
    let mut installed = env.machine.installed(&env.lab, language)?;
    installed.retain(|version| version.compiler.is_same_line(blamed_compiler));
    installed.reverse();

    let host = env.machine.host(&env.lab, language)?;
    let rows = env.lab.map(&installed, |version| {
        let now = judge_with(&env.lab, &host, finding, parent, version)?;
        Ok(row(judgement, &now, version))
    });

    match rows {
        Ok(rows) => Ok(rows.into_iter().flatten().collect()),
        Err(error) if error.is::<Cancelled>() => Err(error),
        // A reference that has since been removed costs the report only this table.
        Err(_) => Ok(Vec::new()),
    }
}

/// The side that crashed or hung, or else the suspect.
fn blamed(judgement: &Judgement) -> &Measurement {
    judgement.failed().unwrap_or(&judgement.suspect)
}

/// Judges a finding again, with `version` in the place of the blamed compiler.
fn judge_with(
    lab: &Lab,
    host: &Host,
    finding: &Finding,
    parent: Option<&Program>,
    version: &Installed,
) -> Result<Judgement> {
    let before = &finding.judgement;
    let program = &finding.program;

    let swap_compiler = |build: &Build| {
        if launcher::compiler_of(build) == launcher::compiler_of(&blamed(before).build) {
            launcher::with_compiler(build, &version.name)
        } else {
            build.clone()
        }
    };
    let comparison = Comparison {
        suspect: swap_compiler(&before.suspect.build),
        references: vec![swap_compiler(&before.reference.build)],
        threshold: Threshold {
            bytes: filing::least_gap(before),
            percent: 0.0,
        },
        ..before.comparison.clone()
    };

    let subject = Subject { program, parent };
    let judgement = Judge::new(&before.measure).judge(lab, subject, &comparison)?;
    let mut now = Finding::new(Arc::clone(program), judgement);
    if before.verdict == Verdict::WrongCode {
        validate::validate(lab, host, std::slice::from_mut(&mut now))?;
    }
    Ok(now.judgement)
}

/// What one version does, as `now` has it. `None` if that says nothing about the finding.
fn row(before: &Judgement, now: &Judgement, version: &Installed) -> Option<Version> {
    let blamed_before = blamed(before);
    let blamed_now = if *blamed_before == before.suspect {
        &now.suspect
    } else {
        &now.reference
    };

    let level = blamed_before.build.level_flag().unwrap_or_default();
    let lacks_level = blamed_now.outcome == Outcome::Rejected && !version.levels.contains(&&*level);
    if lacks_level {
        return None;
    }

    let words = if matches!(before.verdict, Verdict::Crash | Verdict::Hang) {
        blamed_now.outcome.to_string()
    } else {
        let (suspect, reference) = now.sizes()?;
        if before.verdict != Verdict::WrongCode {
            format!("{suspect} bytes against {reference}")
        } else if now.verdict == Verdict::WrongCode {
            "different output".to_owned()
        } else {
            "the same output".to_owned()
        }
    };

    Some(Version {
        compiler: version.compiler.clone(),
        is_bad: now.verdict == before.verdict,
        words,
    })
}
