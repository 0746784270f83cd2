//! Lists and fetches the suite's projects.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::Env;
use crate::config::{self, ProjectEntry, Settings};
use crate::domain::{Finding, Language, Problem, Unit, counted};
use crate::language;
use crate::process::Cancelled;
use crate::registry::Registry;
use crate::suite::{self, Entry, OwnProject, Project, Suite};
use crate::toolchain;

/// A project, as a list shows it.
#[derive(Debug, Clone)]
pub struct Listed {
    /// Its name with its version.
    pub name: String,
    /// What `suite fetch` calls it. It is `None` for one of the user's own.
    pub short_name: Option<&'static str>,
    pub kind: &'static str,
    pub language: Option<Language>,
    pub licence: Option<String>,
    pub state: State,
}

#[derive(Debug, Clone, PartialEq)]
pub enum State {
    NotFetched,
    AtHand {
        files: usize,
    },
    /// It can't be fetched, or can't be read, for this reason.
    Failed(String),
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NotFetched => f.write_str("not fetched"),
            Self::AtHand { files } => f.write_str(&counted(*files as u64, "file")),
            Self::Failed(why) => write!(f, "failed: {why}"),
        }
    }
}

pub(super) fn of_settings(settings: &Settings) -> Result<Suite> {
    let mut own: Vec<OwnProject> = Vec::new();

    for entry in &settings.file.project {
        let project = own_project(settings, entry)?;
        let mut taken = own
            .iter()
            .map(|one| one.name.clone())
            .chain(suite::entries().iter().map(Entry::title));

        if project.name.is_empty() || taken.any(|name| name == project.name) {
            bail!(Problem::new(
                format!("a [[project]] can't be named `{}`", entry.name),
                "give it a name of its own"
            ));
        }
        own.push(project);
    }
    Ok(Suite::new(config::cache_folder().join("suite"), own))
}

/// A config can be a stranger's, so its flags must be ones that can't run or write anything.
fn own_project(settings: &Settings, entry: &ProjectEntry) -> Result<OwnProject> {
    let flags = match &entry.flags.0[..] {
        [line] => shlex::split(line),
        words => Some(words.to_vec()),
    };
    let Some(flags) = flags.filter(|flags| language::is_plain_context(flags)) else {
        bail!(Problem::new(
            format!(
                "the `flags` of the [[project]] {} may only be -I, -isystem, -D, -U and -std",
                entry.name
            ),
            "put any others into a compile_commands.json, and name that"
        ));
    };

    Ok(OwnProject {
        name: entry.name.trim().to_owned(),
        licence: entry.licence.clone(),
        paths: vec![settings.base().join(toolchain::with_home(&entry.path))],
        flags: toolchain::anchor_arguments(&flags, settings.base()),
    })
}

/// The user's own projects, and then all that can be fetched. No connection is opened.
pub fn list(env: &Env) -> Vec<Listed> {
    env.suite.look_again();

    let as_listed = |own: &OwnProject| Listed {
        name: own.name.clone(),
        short_name: None,
        kind: "your own",
        language: None,
        licence: own.licence.clone(),
        state: state_of(env, &own.name),
    };

    let own = env.suite.own_projects().iter().map(as_listed);
    own.chain(suite::entries().iter().map(|entry| listed(env, entry)))
        .collect()
}

fn listed(env: &Env, entry: &'static Entry) -> Listed {
    Listed {
        name: entry.title(),
        short_name: Some(&entry.name),
        kind: &entry.kind,
        language: Some(entry.language()),
        licence: Some(entry.licence.clone()),
        state: state_of(env, &entry.title()),
    }
}

fn state_of(env: &Env, name: &str) -> State {
    match env.suite.project(name) {
        Ok(Some(project)) => State::AtHand {
            files: project.units.len(),
        },
        Ok(None) => State::NotFetched,
        Err(error) => State::Failed(Problem::of(&error).line()),
    }
}

/// Fetches the projects of these names, or all if none is named. One that fails does not stop the others.
pub fn fetch(
    env: &Env,
    names: &[String],
    mut tell: impl FnMut(Listed) -> Result<()>,
) -> Result<()> {
    let wanted = entries_named(names)?;
    let mut registry = None;

    for (done, &entry) in wanted.iter().enumerate() {
        env.lab
            .control
            .report(format!("{}, {done} of {}", entry.name, wanted.len()));

        let fetched = if env.suite.is_fetched(entry) {
            Ok(())
        } else {
            let registry = match &mut registry {
                Some(registry) => registry,
                unconnected => unconnected.insert(Registry::connect(&env.lab.control)?),
            };
            env.suite.fetch(registry, entry)
        };

        match fetched {
            Ok(()) => tell(listed(env, entry))?,
            Err(error) if error.is::<Cancelled>() => return Err(error),
            Err(error) => tell(Listed {
                state: State::Failed(Problem::of(&error).line()),
                ..listed(env, entry)
            })?,
        }
    }
    Ok(())
}

fn entries_named(names: &[String]) -> Result<Vec<&'static Entry>> {
    if names.is_empty() {
        return Ok(suite::entries().iter().collect());
    }

    let named = |name: &String| {
        let is_it = |entry: &&Entry| {
            [entry.name.clone(), entry.title()].contains(&name.trim().to_lowercase())
        };
        let unknown = || {
            Problem::new(
                format!("the suite has no project `{name}`"),
                "`bloathound suite list` shows them",
            )
        };
        Ok(suite::entries().iter().find(is_it).ok_or_else(unknown)?)
    };
    names.iter().map(named).collect()
}

/// The error of a command that needs the suite, and has none.
pub(super) fn none_at_hand() -> Problem {
    Problem::new(
        "no project of the suite is at hand",
        "`bloathound suite fetch` gets them",
    )
}

/// The units of every project at hand that `scan` can read, and how many others there are.
pub(super) fn units_to_scan(env: &Env) -> Result<(Vec<Unit>, u64)> {
    let projects = env.suite.projects();
    if projects.is_empty() {
        bail!(none_at_hand());
    }

    let all = projects
        .iter()
        .flat_map(|project| project.units.iter().cloned());
    let (units, others): (Vec<Unit>, Vec<Unit>) =
        all.partition(|unit| language::SCANNED.contains(&unit.language));
    Ok((units, others.len() as u64))
}

/// Credits the findings of a scanned unit to its project, if that is one of the suite's.
pub(super) fn credit(env: &Env, unit: &Unit, findings: &mut [Finding]) {
    let owner = |project: Arc<Project>| {
        let own = project.units.iter().find(|own| own.path() == unit.path())?;
        Some(Arc::new(project.function(own, None)))
    };

    if !findings.is_empty()
        && let Some(file) = env.suite.projects().into_iter().find_map(owner)
    {
        for finding in findings {
            Arc::make_mut(&mut finding.program).origin.cut_from = Some(Arc::clone(&file));
        }
    }
}
