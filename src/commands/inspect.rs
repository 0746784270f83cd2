//! Looks closer at one finding: at its passes, at the bytes of its lines, and at other flags.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::{Env, check, comparisons, triage};
use crate::domain::{Build, Comparison, Finding, Kind, Measurement, Problem, Program, Threshold};
use crate::judge::{Judge, Subject};
use crate::report::{self, AssemblyRow, PassRow};
use crate::toolchain::passes::{self, Hidden};
use crate::toolchain::{Lab, launcher};
use crate::{language, size};

/// The passes of both builds, side by side. Fails only if neither shows them.
pub fn passes(env: &Env, finding: &Finding) -> Result<Vec<PassRow>> {
    let [reference, suspect] = on_both_sides(env, finding, passes::trace)?;
    if let (Err(_), Err(why)) = (&reference, &suspect) {
        bail!(hidden("its passes", &finding.judgement.suspect, *why));
    }

    let traces = [reference.unwrap_or_default(), suspect.unwrap_or_default()];
    Ok(report::pass_rows(finding, traces.each_ref()))
}

/// The assembly of both builds, with the line of the finding's source that each instruction comes from.
pub fn assembly_with_lines(env: &Env, finding: &Finding) -> Result<Vec<AssemblyRow>> {
    let judgement = &finding.judgement;
    let read = |lab: &Lab, made: &Measurement, program: &Program| {
        let artifact = passes::with_lines(lab, made, program)?;
        let artifact = artifact.map_err(|why| hidden("a line table", made, why))?;

        let mut lines = size::lines(&artifact, &program.main().name);
        if program.id() != finding.program.id() {
            let kept = language::lines_kept(program, &finding.program);
            lines.renumber(|line| Some(kept.get(&line.checked_sub(1)?)? + 1));
        }
        Ok(lines)
    };

    let lines = on_both_sides(env, finding, read)?;
    Ok(report::assembly_with_lines(judgement, &lines))
}

/// Asks the reference, and then the suspect, each about the program that it compiles.
fn on_both_sides<T>(
    env: &Env,
    finding: &Finding,
    ask: impl Fn(&Lab, &Measurement, &Program) -> Result<T>,
) -> Result<[T; 2]> {
    let parent = triage::trusted_parent(&env.workspace, &env.lab, finding)?;
    let judgement = &finding.judgement;

    Ok([
        ask(
            &env.lab,
            &judgement.reference,
            parent.as_ref().unwrap_or(&finding.program),
        )?,
        ask(&env.lab, &judgement.suspect, &finding.program)?,
    ])
}

fn hidden(what: &str, made: &Measurement, why: Hidden) -> Problem {
    let hint = match why {
        Hidden::NotShown => "gcc, clang and rustc show that",
        Hidden::TooLarge => "reduce it first",
        Hidden::Failed | Hidden::OtherCode => {
            "`bloathound rerun` shows whether the finding still holds"
        }
    };
    Problem::new(format!("`{}` can't show {what}: {why}", made.build), hint)
}

/// A build's words up to its compiler, and then its flags, each as one line.
pub fn compiler_and_flags(build: &Build) -> [String; 2] {
    let words = build.words();
    let (compiler, flags) = words.split_at((launcher::compiler_place(build) + 1).min(words.len()));

    [Build::quote(compiler), Build::quote(flags)]
}

/// Judges a finding's program with other flags for the suspect and the reference, while the user is
/// still typing them. Nothing is stored.
pub fn try_flags(env: &Env, finding: &Finding, flags: &[String; 2]) -> Result<Finding> {
    judge_with(env, finding, flags, |old, line| {
        let words = Build::parse(line)?.words().to_vec();

        // Half of a path can name a file that the compiler would write over.
        if words
            .iter()
            .any(|word| word.contains('/') && !old.words().contains(word))
        {
            bail!("a path is tried only on Enter");
        }
        Ok(old.derive(words))
    })
}

/// The same once they are whole. The result is stored.
pub fn keep_flags(env: &Env, finding: &Finding, flags: &[String; 2]) -> Result<Finding> {
    let typed = |_: &Build, line: &str| comparisons::typed_build(&env.lab, line);
    let judged = judge_with(env, finding, flags, typed)?;

    check::refuse_if_rejected(&judged)?;
    check::save(env, &[], std::slice::from_ref(&judged))?;
    Ok(judged)
}

fn judge_with(
    env: &Env,
    finding: &Finding,
    flags: &[String; 2],
    new_build: impl Fn(&Build, &str) -> Result<Build>,
) -> Result<Finding> {
    // The compilers are the finding's own, and typing their flags does not accept them.
    let parent = triage::trusted_parent(&env.workspace, &env.lab, finding)?;
    let judgement = &finding.judgement;

    let with_flags = |old: &Measurement, flags: &str| {
        let [compiler, _] = compiler_and_flags(&old.build);
        new_build(&old.build, &format!("{compiler} {flags}"))
    };
    let suspect = with_flags(&judgement.suspect, &flags[0])?;
    let reference = with_flags(&judgement.reference, &flags[1])?;

    let kind = match judgement.comparison.kind {
        Kind::DeadCode => Kind::DeadCode,
        _ => Kind::infer(&env.lab.identify(&suspect)?, &env.lab.identify(&reference)?),
    };
    let comparison = Comparison {
        language: judgement.comparison.language,
        ..Comparison::new(kind, suspect, vec![reference]).with_threshold(Threshold::ANY_GROWTH)
    };

    let subject = Subject {
        program: &finding.program,
        parent: parent.as_deref(),
    };
    let judged = Judge::for_reading(&judgement.measure).judge(&env.lab, subject, &comparison)?;
    Ok(Finding::new(Arc::clone(&finding.program), judged))
}
