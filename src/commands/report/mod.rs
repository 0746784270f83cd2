//! Writes reports into folders. Nothing is sent anywhere.

mod facts;
mod reproduction;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::output::{WRITE_HINT, ensure_free};
use super::witnesses::{self, Net};
use super::{Env, Recipient, Untrusted, Workspace, reduce, share};
use crate::domain::{Cause, Finding, Hint, Problem, Validity};
use crate::process;
use crate::report::filing::{self, Filing};

pub use facts::{Extent, filing};

const INDEX: &str = "index.md";
const EXECUTABLE: u32 = 0o755;

pub struct Report {
    pub filing: Filing,
    pub folder: PathBuf,
    /// Why the report is not as good as it could be.
    pub warning: Option<String>,
}

/// Reports one finding. It is reduced first, unless that has been done or triage is off.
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
    if let Some(folder) = folder {
        ensure_free(folder, holds_our_report)?;
    }

    let mut finding = finding.clone();
    let mut stopped = None;
    if !finding.is_reduced && env.settings.triage() {
        match reduce::reduce(env, &finding, None, on_step) {
            Ok(reduction) => {
                finding = reduction.best;
                stopped = reduction.stopped;
            }
            Err(error) if error.is::<Untrusted>() => return Err(error),
            Err(error) => stopped = Some(error),
        }
    }
    if env.settings.triage() && witnesses::can_be_sought(env, &finding) {
        match witnesses::seek(env, &finding, Net::Measured) {
            Ok(sought) => finding = sought,
            Err(error) => stopped = stopped.or(Some(error)),
        }
    }
    env.lab.control.check()?;

    let folder = match folder {
        Some(named) => named.to_owned(),
        None => default_folder(&env.workspace).join(finding.cause().short()),
    };
    let extent = if env.settings.triage() {
        Extent::Whole
    } else {
        Extent::AsItStands
    };
    let filing = facts::filing(env, finding, extent)?;
    write_report(&filing, &folder)?;

    Ok(Report {
        filing,
        folder,
        warning: stopped.map(|error| format!("{error:#}")),
    })
}

/// Reports each open cause as it stands, and writes an index of them. Gives the index's path, the
/// number of reports, and how many of those are not reduced.
pub fn report_all(env: &Env, folder: Option<&Path>) -> Result<(PathBuf, usize, usize)> {
    let store = env.workspace.store()?;
    let folder = match folder {
        Some(named) => {
            ensure_free(named, holds_our_index)?;
            named.to_owned()
        }
        None => default_folder(&env.workspace),
    };

    let mut causes = store.causes()?;
    causes.retain(|cause| cause.status.is_active() && cause.validity != Validity::Undefined);
    let count = causes.len();
    let unreduced = causes.iter().filter(|cause| !cause.is_reduced).count();

    // An empty index comes first, so that the folder is known as ours if this is interrupted.
    write_index(&[], &folder)?;

    let mut entries = Vec::new();
    for (done, cause) in causes.into_iter().enumerate() {
        env.lab.control.report(format!("{done} of {count}"));

        let filing = facts::filing(env, store.finding(&cause.best)?, Extent::AsItStands)?;
        let name = cause.id.short().to_owned();
        write_report(&filing, &folder.join(&name))?;
        entries.push((cause, filing.title(), name));
    }

    write_index(&entries, &folder)?;
    Ok((folder.join(INDEX), count, unreduced))
}

/// A link that shows both builds side by side in Compiler Explorer.
pub fn link(env: &Env, finding: Finding) -> Result<String> {
    share::ensure_shared(env, &finding.program, Recipient::Link)?;

    match facts::filing(env, finding, Extent::Links)?.compiler_explorer() {
        Some(link) => Ok(link),
        None => bail!(Problem::new(
            "a link needs a release of gcc or clang that Compiler Explorer has for this target, \
             and a short program with no headers",
            "if it is long, reduce it first",
        )),
    }
}

fn default_folder(workspace: &Workspace) -> PathBuf {
    workspace.dir().join("reports")
}

fn holds_our_report(folder: &Path) -> bool {
    has_sign(&folder.join(filing::SCRIPT), filing::SCRIPT_SIGN)
}

fn holds_our_index(folder: &Path) -> bool {
    has_sign(&folder.join(INDEX), filing::INDEX_SIGN)
}

/// A file's name does not show that we wrote it, since users have an `index.md` or a `repro.sh` of
/// their own. So we look for words that we put in it.
fn has_sign(file: &Path, sign: &str) -> bool {
    std::fs::read_to_string(file).is_ok_and(|text| text.contains(sign))
}

fn write_report(filing: &Filing, folder: &Path) -> Result<()> {
    let what = || format!("can't write the report in {}", folder.display());

    for file in filing.files() {
        process::write_within(folder, &file.name, &file.bytes).hint(what, WRITE_HINT)?;
    }

    let script = folder.join(filing::SCRIPT);
    std::fs::set_permissions(script, Permissions::from_mode(EXECUTABLE)).hint(what, WRITE_HINT)
}

/// Each entry is a cause, the title of its report, and the name of that report's folder.
fn write_index(entries: &[(Cause, String, String)], folder: &Path) -> Result<()> {
    let path = folder.join(INDEX);
    let what = || format!("can't write {}", path.display());

    std::fs::create_dir_all(folder).hint(what, WRITE_HINT)?;
    std::fs::write(&path, filing::index(entries)).hint(what, WRITE_HINT)
}
