//! Wrong code: two builds that give different output on inputs that ran clean.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Host, Rig};
use crate::domain::{
    Artifact, Build, Check, Finding, Measurement, Note, Program, Validation, Verdict,
};
use crate::language::{
    self,
    harness::{self, Joint},
};
use crate::process::{End, Scratch};
use crate::size;
use crate::toolchain::Lab;

/// With these, two correct builds agree where C lets them differ, and where no sanitizer sees what is undefined.
const STRICT: [&str; 2] = ["-ffp-contract=off", "-fno-strict-aliasing"];
/// A build with one of these does not promise the same results as one without.
const LOOSE: [&str; 6] = [
    "-Ofast",
    "-ffast-math",
    "-funsafe-math",
    "-ffinite-math",
    "-mfpmath",
    "-fassociative-math",
];

pub(super) fn compare(
    lab: &Lab,
    rig: &Rig,
    clean: &[Vec<String>],
    finding: &mut Finding,
    validation: &mut Validation,
) -> Result<()> {
    let (program, judgement) = (&finding.program, &mut finding.judgement);
    let run = |artifact: &Artifact| rig.behaviour(lab, artifact, clean);
    let (Some(ours), Some(theirs)) = (
        run(&judgement.suspect.artifact)?,
        run(&judgement.reference.artifact)?,
    ) else {
        return Ok(());
    };
    validation.checks.push(Check::Outputs);
    if ours == theirs {
        return Ok(());
    }
    let meaning = |build: &Build| -> Vec<String> {
        let changes = |word: &&String| {
            ["-D", "-U", "-std=", "-fshort-", "-fpack-struct"]
                .iter()
                .any(|start| word.starts_with(start))
                || word.ends_with("signed-char")
        };
        build.argv().iter().filter(changes).cloned().collect()
    };
    let is_loose = |build: &Build| {
        build
            .argv()
            .iter()
            .any(|word| LOOSE.iter().any(|start| word.starts_with(start)))
    };
    let [suspect, reference] = judgement.sides().map(|side| side.build.clone());
    let strictly = |build: &Build| run(&lab.compile(&build.with(&STRICT), program)?.artifact);
    let excuse = match language::leaves_open(program) {
        Some(what) => Some(what),
        None if is_illegal(&ours, &judgement.suspect)
            || is_illegal(&theirs, &judgement.reference) =>
        {
            Some("one of them has an instruction that this CPU lacks")
        }
        None if defines_library_function(program, [&suspect, &reference]) => Some(
            "it defines a function of the C library, which the compiler may call by itself unless it is given -ffreestanding",
        ),
        None if is_loose(&suspect)
            || is_loose(&reference)
            || meaning(&suspect) != meaning(&reference) =>
        {
            Some("the builds' flags give it different meanings")
        }
        None if run(&judgement.suspect.artifact)?.as_ref() != Some(&ours)
            || run(&judgement.reference.artifact)?.as_ref() != Some(&theirs) =>
        {
            Some("its output varies from run to run")
        }
        None if strictly(&suspect)? == strictly(&reference)? => {
            Some("they agree without floating-point contraction and strict aliasing")
        }
        None => None,
    };
    if let Some(excuse) = excuse {
        judgement.notes.push(Note::Remark(format!(
            "the builds give different output, but {excuse}"
        )));
        return Ok(());
    }
    let shown = |(end, output): &super::Behaviour| match end {
        End::Exited(0) => {
            format!(
                "prints {:?}",
                String::from_utf8_lossy(output)
                    .trim()
                    .chars()
                    .take(60)
                    .collect::<String>()
            )
        }
        End::Exited(code) => format!("exits with {code}"),
        End::Signalled(signal) => format!("dies of signal {signal}"),
        End::Stopped(_) => "does not end".to_owned(),
    };
    let first = ours
        .iter()
        .zip(&theirs)
        .find(|(ours, theirs)| ours != theirs);
    if let Some((ours, theirs)) = first {
        judgement.notes.push(Note::Behaviour {
            text: format!(
                "`{suspect}` {}, and `{reference}` {}",
                shown(ours),
                shown(theirs)
            ),
            is_illegal: [ours, theirs]
                .iter()
                .any(|(end, _)| *end == End::Signalled(libc::SIGILL)),
        });
    }
    (judgement.verdict, judgement.signature, finding.explanation) =
        (Verdict::WrongCode, "different output".to_owned(), None);
    Ok(())
}

/// Whether a run died of an illegal instruction that is no trap, such as the `ud2` that a compiler puts where it has
/// concluded that no run can get.
fn is_illegal(runs: &[super::Behaviour], side: &Measurement) -> bool {
    runs.iter()
        .any(|(end, _)| *end == End::Signalled(libc::SIGILL))
        && size::traps(&side.artifact) == 0
}

/// C reserves those names. gcc turns the loop of a home-made `strlen` into a call of `strlen`, and is within its rights.
fn defines_library_function(program: &Program, builds: [&Build; 2]) -> bool {
    let is_hosted = |build: &Build| {
        !build
            .words()
            .iter()
            .chain(program.context())
            .any(|word| word == "-ffreestanding" || word == "-fno-builtin")
    };
    builds.into_iter().any(is_hosted) && harness::defines_library_function(program)
}

/// Runs many programs to a binary under each of two builds, and gives those that may be wrong code.
pub fn disagreeing(
    lab: &Lab,
    host: &Host,
    builds: [&Build; 2],
    programs: &[&Program],
) -> Result<BTreeSet<usize>> {
    let compilers = [lab.identify(builds[0])?, lab.identify(builds[1])?];
    let can_run = |(_, program): &(usize, &Program)| {
        compilers
            .iter()
            .all(|compiler| host.obstacle(program, compiler).is_none())
    };
    let Some(Joint {
        program: joined,
        driver,
        runs,
    }) = Joint::of(programs.iter().copied().enumerate().filter(can_run))
    else {
        return Ok(BTreeSet::new());
    };

    let scratch = Scratch::holding(&joined)?;
    scratch.write(Joint::DRIVER_FILE, driver.as_bytes())?;
    if host
        .make(lab, &["-c", Joint::DRIVER_FILE, "-o", "driver.o"], &scratch)?
        .is_err()
    {
        return Ok(BTreeSet::new());
    }

    let mut printed: Vec<Vec<String>> = Vec::new();
    for build in builds {
        scratch.write(
            "all.o",
            &lab.compile(&build.with(&STRICT), &joined)?.artifact.bytes,
        )?;
        if host
            .make(
                lab,
                &["all.o", "driver.o", "-no-pie", "-lm", "-o", "all"],
                &scratch,
            )?
            .is_err()
        {
            return Ok(BTreeSet::new());
        }
        let output = host
            .run(
                lab,
                &scratch,
                "all",
                &runs.iter().map(|(_, run)| run.clone()).collect::<Vec<_>>(),
            )?
            .stdout;
        printed.push(Joint::results(&String::from_utf8_lossy(&output)));
    }
    // If a binary dies, the run that it died in is the last that can be compared.
    let compared = runs
        .iter()
        .enumerate()
        .take(printed[0].len().min(printed[1].len()) + 1);
    Ok(compared
        .filter(|(at, _)| printed[0].get(*at) != printed[1].get(*at))
        .map(|(_, (number, _))| *number)
        .collect())
}

/// Whether a program's two objects do different things, with no word on whether it is clean.
pub fn differs(lab: &Lab, host: &Host, finding: &Finding) -> Result<bool> {
    let (program, [suspect, reference]) = (&*finding.program, finding.judgement.sides());
    if finding.judgement.sizes().is_none()
        || super::obstacle(lab, host, program, &finding.judgement)?.is_some()
    {
        return Ok(false);
    }
    let Ok(rig) = Rig::new(lab, host, program)? else {
        return Ok(false);
    };
    let Some(theirs) = rig.behaviour(lab, &reference.artifact, &rig.inputs)? else {
        return Ok(false);
    };
    let ends = theirs
        .iter()
        .all(|(end, _)| !matches!(end, End::Stopped(_)));
    Ok(ends
        && rig
            .behaviour(lab, &suspect.artifact, &rig.inputs)?
            .is_some_and(|ours| ours != theirs))
}
