//! Says what is installed and what is missing, topic by topic.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::commands::{Env, Workspace, comparisons, coverage, generators};
use crate::config::Settings;
use crate::domain::{Check, Comparison, Kind, Language, Problem, counted};
use crate::process::{self, Scratch};
use crate::store;
use crate::toolchain::{Installed, Lab, family, label, macros};
use crate::validate::frama_c;

/// Checks every topic. Nothing is created.
pub fn doctor(env: &Env) -> Result<Vec<Checkup>> {
    let mut lines = check_compilers(env)?;
    lines.extend(check_comparisons(env)?);
    lines.extend(check_generators(env));
    lines.extend(check_guide(env));
    lines.push(check_sanitizers(env)?);
    lines.push(check_sandbox());
    lines.push(check_config(&env.settings));
    lines.push(check_workspace(&env.workspace));
    lines.extend(check_file_system(&env.workspace));
    lines.extend(check_temporary_folder());
    lines.push(check_limits(&env.settings, &env.lab));
    Ok(lines)
}

/// One line of `doctor`.
#[derive(Debug, Clone, Serialize)]
pub struct Checkup {
    pub topic: &'static str,
    pub health: Health,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Health {
    Ok,
    Note,
    Missing,
}

impl Checkup {
    fn new(topic: &'static str, health: Health, text: impl Into<String>) -> Self {
        Self {
            topic,
            health,
            text: text.into(),
        }
    }

    fn ok(topic: &'static str, text: impl Into<String>) -> Self {
        Self::new(topic, Health::Ok, text)
    }

    fn note(topic: &'static str, text: impl Into<String>) -> Self {
        Self::new(topic, Health::Note, text)
    }

    fn missing(topic: &'static str, text: impl Into<String>) -> Self {
        Self::new(topic, Health::Missing, text)
    }

    fn failed(topic: &'static str, error: &anyhow::Error) -> Self {
        Self::missing(topic, Problem::of(error).line())
    }
}

fn check_compilers(env: &Env) -> Result<Vec<Checkup>> {
    let mut lines = Vec::new();

    for language in Language::BUILT_IN {
        let compilers = env.machine.installed(&env.lab, language)?;
        if compilers.is_empty() {
            let text = format!("none for {language} is on PATH");
            lines.push(Checkup::note("compiler", text));
        }

        for installed in compilers {
            let driver = family::driver(installed.compiler.family);
            if let Err(error) = driver.check_coverage(&env.lab, &installed.build()) {
                lines.push(Checkup::note("compiler", Problem::of(&error).line()));
            }
            lines.push(Checkup::ok("compiler", describe_compiler(&installed)));
        }
    }
    Ok(lines)
}

fn describe_compiler(installed: &Installed) -> String {
    let name = &installed.name;
    let family = installed.compiler.family;
    let version = installed.compiler.version();
    let target = installed.compiler.target.as_deref().unwrap_or("?");
    let levels = installed.levels.join(" ");

    format!("{name}: {family} {version} for {target}, {}", levels.trim())
}

fn check_comparisons(env: &Env) -> Result<Vec<Checkup>> {
    let chosen = comparisons::for_campaign(env);
    env.lab.control.check()?;
    let chosen = match chosen {
        Ok(chosen) => chosen,
        Err(error) => return Ok(vec![Checkup::failed("comparison", &error)]),
    };

    let mut lines = Vec::new();
    for problem in &chosen.problems {
        lines.push(Checkup::missing("language", problem.line()));
    }
    for comparison in &chosen.comparisons {
        lines.push(Checkup::ok("comparison", describe_comparison(comparison)));
        lines.extend(check_fairness(&env.lab, comparison)?);
    }
    Ok(lines)
}

fn describe_comparison(comparison: &Comparison) -> String {
    let kind = comparison.kind;
    let builds = label::comparison(comparison);
    let bytes = comparison.threshold.bytes;
    let percent = comparison.threshold.percent;

    format!("{kind}: {builds}, from {bytes} B and {percent}%")
}

/// Warns where two compilers differ in their defaults.
fn check_fairness(lab: &Lab, comparison: &Comparison) -> Result<Vec<Checkup>> {
    let mut lines = Vec::new();
    if comparison.kind == Kind::Pipeline {
        return Ok(lines);
    }

    for reference in &comparison.references {
        for warning in macros::unfairness(lab, [&comparison.suspect, reference])? {
            lines.push(Checkup::note("comparison", warning.to_string()));
        }
    }
    Ok(lines)
}

fn check_generators(env: &Env) -> Vec<Checkup> {
    let generators = match generators::create(env) {
        Ok(generators) => generators,
        Err(error) => return vec![Checkup::failed("generator", &error)],
    };

    let mut lines = Vec::new();
    for generator in generators {
        let id = &generator.traits().id;
        lines.push(match generator.readiness().first_state().lack() {
            Some(what) => Checkup::note("generator", format!("{id} needs {what}")),
            None => Checkup::ok("generator", id.to_string()),
        });
    }
    lines
}

fn check_guide(env: &Env) -> Option<Checkup> {
    Some(match coverage::guide(env).transpose()? {
        Ok(guide) => Checkup::ok(
            "guide",
            format!("it has {}", counted(guide.total()?, "line")),
        ),
        Err(error) => Checkup::failed("guide", &error),
    })
}

fn check_sanitizers(env: &Env) -> Result<Checkup> {
    let host = env.machine.host(&env.lab, Language::default())?;

    let mut working = Vec::new();
    for sanitizer in host.sanitizers(&env.lab)? {
        let checks = Check::join(sanitizer.checks, " and ");
        working.push(format!("{checks} by {}", sanitizer.compiler));
    }

    if working.is_empty() {
        let text =
            "none links; install libasan, or clang's compiler-rt, to have findings validated";
        return Ok(Checkup::missing("sanitizers", text));
    }
    if frama_c::is_installed() {
        working.push(format!(
            "and {} before a verdict of wrong code",
            frama_c::PROGRAM
        ));
    }
    Ok(Checkup::ok("sanitizers", working.join(", ")))
}

fn check_sandbox() -> Checkup {
    if process::has_sandbox() {
        Checkup::ok("sandbox", "Landlock and seccomp")
    } else {
        let text = "this kernel has no Landlock or seccomp, so only `builtin` programs are run";
        Checkup::missing("sandbox", text)
    }
}

fn check_config(settings: &Settings) -> Checkup {
    if settings.path.exists() {
        Checkup::ok("config", settings.path.display().to_string())
    } else {
        Checkup::ok("config", "none; `bloathound init` writes one")
    }
}

fn check_workspace(workspace: &Workspace) -> Checkup {
    match describe_workspace(workspace) {
        Ok(text) => Checkup::ok("workspace", text),
        Err(error) => Checkup::failed("workspace", &error),
    }
}

fn describe_workspace(workspace: &Workspace) -> Result<String> {
    let dir = workspace.dir().display();
    let causes = match workspace.open()? {
        Some(store) => counted(store.cause_count()?, "cause"),
        None => return Ok(format!("{dir}: not made yet")),
    };

    if workspace.is_running() {
        Ok(format!("{dir}: {causes}, with a campaign running"))
    } else {
        Ok(format!("{dir}: {causes}"))
    }
}

fn check_file_system(workspace: &Workspace) -> Option<Checkup> {
    let dir = workspace.dir();
    let existing = if dir.exists() { dir } else { Path::new(".") };
    if !store::is_on_network(existing) {
        return None;
    }

    let dir = dir.display();
    let text =
        format!("{dir} is on a network file system, where locks don't hold between machines");
    Some(Checkup::note("workspace", text))
}

fn check_temporary_folder() -> Vec<Checkup> {
    let mut lines = Vec::new();

    if let Err(error) = Scratch::new() {
        lines.push(Checkup::failed("temporary", &error));
    }
    if let Some(problem) = Scratch::bar_to_running() {
        lines.push(Checkup::missing("temporary", problem.line()));
    }
    lines
}

fn check_limits(settings: &Settings, lab: &Lab) -> Checkup {
    let workers = counted(settings.jobs() as u64, "worker");
    let seconds = lab.limits.cpu.as_secs_f64();
    let megabytes = lab.limits.memory >> 20;

    let text = format!("{workers}; a compile gets {seconds} s of CPU time and {megabytes} MB");
    Checkup::ok("limits", text)
}
