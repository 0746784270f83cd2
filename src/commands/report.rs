//! Writing reports. Nothing is sent anywhere.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::Workspace;
use super::{Env, Recipient};
use crate::commands;
use crate::domain::{
    Build, Comparison, Finding, Hint, Kind, Outcome, Problem, Threshold, Validity, Verdict,
};
use crate::judge::{Judge, Subject};
use crate::process::{self, Cancelled};
use crate::report::filing::{self, Filing, Version};
use crate::toolchain::Levels;
use crate::toolchain::launcher;
use crate::validate::{self, Rig, Standard};

const INDEX: &str = "index.md";
/// How many real functions a report names.
const SIGHTINGS: u32 = 10;

pub struct Report {
    pub filing: Filing,
    pub folder: PathBuf,
    /// Why it is not as good as it could be.
    pub warning: Option<String>,
}

/// Reduces the finding first, unless that has been done or triage is off.
pub fn report(
    env: &Env,
    finding: &Finding,
    folder: Option<&Path>,
    on_step: &(dyn Fn(&Finding) + Sync),
) -> Result<Report> {
    if !finding.is_found() {
        bail!(Problem::new(
            "its verdict is none, so there is nothing to report",
            "choose a finding"
        ));
    }
    folder
        .map(|folder| {
            ensure_free(
                folder,
                has_words(&folder.join(filing::SCRIPT), filing::SCRIPT_SIGN),
            )
        })
        .transpose()?;
    let (mut finding, mut stopped) = (finding.clone(), None);
    if !finding.is_reduced && env.settings.triage() {
        match commands::reduce::reduce(env, &finding, None, on_step) {
            Ok(reduction) => (finding, stopped) = (reduction.best, reduction.stopped),
            Err(error) if error.is::<super::Untrusted>() => return Err(error),
            Err(error) => stopped = Some(error),
        }
    }
    env.lab.control.check()?;
    let folder = folder.map_or_else(
        || reports(&env.workspace).join(finding.cause().short()),
        Path::to_owned,
    );
    let filing = filing(env, finding)?;
    write(&filing, &folder)?;
    Ok(Report {
        filing,
        folder,
        warning: stopped.map(|error| format!("{error:#}")),
    })
}

/// A report of each open cause as it stands, and an index of them. Gives the index's path, their number, and how many are not reduced.
pub fn report_all(env: &Env, folder: Option<&Path>) -> Result<(PathBuf, usize, usize)> {
    let (store, top) = (
        env.workspace.store()?,
        folder.map_or_else(|| reports(&env.workspace), Path::to_owned),
    );
    folder
        .map(|folder| ensure_free(folder, has_words(&folder.join(INDEX), filing::INDEX_SIGN)))
        .transpose()?;
    let mut causes = store.causes()?;
    causes.retain(|cause| cause.status.is_active() && cause.validity != Validity::Undefined);
    let (path, count, mut reports) = (top.join(INDEX), causes.len(), Vec::new());
    let save = |reports: &[_]| {
        let written = std::fs::create_dir_all(&top)
            .and_then(|()| std::fs::write(&path, filing::index(reports)));
        written.hint(
            || format!("can't write {}", path.display()),
            "check the path, and for free space",
        )
    };
    // So that the folder is known as ours if this is interrupted.
    save(&reports)?;
    for cause in causes {
        env.lab
            .control
            .report(format!("{} of {count}", reports.len()));
        let (filing, name) = (
            filing(env, store.finding(&cause.best)?)?,
            cause.id.short().to_owned(),
        );
        write(&filing, &top.join(&name))?;
        reports.push((cause, filing::title(&filing.finding), name));
    }
    save(&reports).map(|()| {
        (
            path,
            count,
            reports
                .iter()
                .filter(|(cause, ..)| !cause.is_reduced)
                .count(),
        )
    })
}

fn reports(workspace: &Workspace) -> PathBuf {
    workspace.dir().join("reports")
}

/// All that a report says of a finding. It compiles the program with the other installed versions.
pub fn filing(env: &Env, finding: Finding) -> Result<Filing> {
    let (parent, program) = (
        commands::triage::parent_of(env, &finding)?,
        &finding.program,
    );
    let versions = versions(env, &finding, parent.as_deref())?;
    let (mut driver, mut inputs, host) = (
        None,
        Vec::new(),
        env.machine.host(&env.lab, program.language())?,
    );
    if finding.judgement.verdict == Verdict::WrongCode
        && let Ok(rig) = Rig::new(&env.lab, &host, program)?
    {
        (driver, inputs) = (
            rig.driver_source(),
            Standard::of(&env.lab, &host, program)?.inputs(&rig),
        );
    }
    let author = commands::share::lineage(&env.workspace, program)?
        .into_iter()
        .next()
        .unwrap_or_default()
        .author;
    let may_link = commands::share::ensure_shared(env, program, Recipient::Link).is_ok();
    let (mut real, mut is_generated) = (Vec::new(), false);
    if let Some(store) = env.workspace.open()?
        && let Some(cause) = store
            .cause(&finding.cause())
            .ok()
            .filter(|cause| cause.is_real)
    {
        real = store
            .real_findings(&cause.id, SIGHTINGS)?
            .into_iter()
            .map(Into::into)
            .collect();
        // A file can be built twice, as for a static and a shared library.
        real.dedup();
        is_generated = cause.is_in_both();
    }
    Ok(Filing {
        finding,
        parent,
        versions,
        driver,
        inputs,
        author,
        may_link,
        real,
        is_generated,
        limits: env.lab.limits,
    })
}

/// Both builds side by side in Compiler Explorer.
pub fn link(env: &Env, finding: Finding) -> Result<String> {
    commands::share::ensure_shared(env, &finding.program, Recipient::Link)?;
    let none = || {
        Problem::new(
            "a link needs a release of gcc or clang that Compiler Explorer has for this target, and a short program with no headers",
            "if it is long, reduce it first",
        )
    };
    Ok(filing(env, finding)?.compiler_explorer().ok_or_else(none)?)
}

fn versions(
    env: &Env,
    finding: &Finding,
    parent: Option<&crate::domain::Program>,
) -> Result<Vec<Version>> {
    let (judgement, program) = (&finding.judgement, &finding.program);
    let (blamed, lab) = (judgement.failed().unwrap_or(&judgement.suspect), &env.lab);
    // What a patch does to one version says nothing of the others.
    if judgement.comparison.kind == Kind::Version
        && judgement.suspect.compiler == judgement.reference.compiler
    {
        return Ok(Vec::new());
    }
    let mut installed = env.machine.installed(&env.lab, program.language())?;
    installed.retain(|one| one.compiler.is_same_line(&blamed.compiler));
    installed.reverse();
    let host = env.machine.host(&env.lab, program.language())?;
    let version = |one: &crate::toolchain::Installed| {
        let swap = |build: &Build| {
            let is_blamed = launcher::compiler_of(build) == launcher::compiler_of(&blamed.build);
            if is_blamed {
                launcher::with_compiler(build, &one.name)
            } else {
                build.clone()
            }
        };
        let comparison = Comparison {
            suspect: swap(&judgement.suspect.build),
            references: vec![swap(&judgement.reference.build)],
            threshold: Threshold {
                bytes: filing::least_gap(judgement),
                percent: 0.0,
            },
            ..judgement.comparison.clone()
        };
        let mut now = Finding::new(
            program.clone(),
            Judge::new(&judgement.measure).judge(lab, Subject { program, parent }, &comparison)?,
        );
        if judgement.verdict == Verdict::WrongCode {
            validate::validate(lab, &host, std::slice::from_mut(&mut now))?;
        }
        let (now, own) = (now.judgement, blamed == &judgement.suspect);
        let words = match (judgement.verdict, now.sizes()) {
            (Verdict::Crash | Verdict::Hang, _) => {
                now.sides()[usize::from(!own)].outcome.to_string()
            }
            (Verdict::WrongCode, Some(_)) => if now.verdict == Verdict::WrongCode {
                "different output"
            } else {
                "the same output"
            }
            .to_owned(),
            (_, Some((ours, theirs))) => format!("{ours} bytes against {theirs}"),
            (_, None) => return Ok(None),
        };
        let has_level = now.sides()[usize::from(!own)].outcome != Outcome::Rejected
            || one
                .levels
                .contains(&&*blamed.build.level_flag().unwrap_or_default());
        Ok(has_level.then(|| Version {
            compiler: one.compiler.clone(),
            is_bad: now.verdict == judgement.verdict,
            words,
        }))
    };
    // A reference that has since been removed costs the report only this table.
    match env.lab.map(&installed, version) {
        Err(error) if !error.is::<Cancelled>() => Ok(Vec::new()),
        versions => Ok(versions?.into_iter().flatten().collect()),
    }
}

/// A folder that the user names is written to only if it is empty, or has been written to like this before.
pub(super) fn ensure_free(folder: &Path, is_ours: bool) -> Result<()> {
    if folder
        .read_dir()
        .is_ok_and(|mut entries| entries.next().is_some())
        && !is_ours
    {
        bail!(Problem::new(
            format!("{} holds other files", folder.display()),
            "name a new or an empty folder"
        ));
    }
    Ok(())
}

/// A file's name does not show that we wrote it, since users have an `index.md` or a `repro.sh` of their own.
fn has_words(file: &Path, words: &str) -> bool {
    std::fs::read_to_string(file).is_ok_and(|text| text.contains(words))
}

fn write(filing: &Filing, folder: &Path) -> Result<()> {
    let (what, hint) = (
        || format!("can't write the report in {}", folder.display()),
        "check the path, and for free space",
    );
    for file in filing.files() {
        process::write_within(folder, &file.name, &file.bytes).hint(what, hint)?;
    }
    std::fs::set_permissions(
        folder.join(filing::SCRIPT),
        std::fs::Permissions::from_mode(0o755),
    )
    .hint(what, hint)
}
