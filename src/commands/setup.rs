//! `doctor` and `init`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::Env;
use crate::commands;
use crate::config::{self, Flags};
use crate::domain::{Check, Hint, Language, Problem, counted};
use crate::process::Scratch;
use crate::store::{self};
use crate::toolchain::macros;
use crate::toolchain::{family, label};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Health {
    Ok,
    Note,
    Missing,
}

/// One line of `doctor`.
#[derive(Debug, Clone, Serialize)]
pub struct Checkup {
    pub topic: &'static str,
    pub health: Health,
    pub text: String,
}

/// What is installed and what is missing. It creates nothing.
pub fn doctor(env: &Env) -> Result<Vec<Checkup>> {
    let mut lines = Vec::new();
    let mut say = |topic, health, text: String| {
        lines.push(Checkup {
            topic,
            health,
            text,
        })
    };
    for language in Language::BUILT_IN {
        let installed = env.machine.installed(&env.lab, language)?;
        if installed.is_empty() {
            say(
                "compiler",
                Health::Note,
                format!("none for {language} is on PATH"),
            );
        }
        for one in installed {
            if let Err(error) =
                family::driver(one.compiler.family).check_coverage(&env.lab, &one.build())
            {
                say("compiler", Health::Note, Problem::of(&error).line());
            }
            let (compiler, target) = (&one.compiler, one.compiler.target.as_deref().unwrap_or("?"));
            say(
                "compiler",
                Health::Ok,
                format!(
                    "{}: {} {} for {target}, {}",
                    one.name,
                    compiler.family,
                    compiler.version(),
                    one.levels.join(" ").trim()
                ),
            );
        }
    }
    let comparisons = commands::comparisons::campaign_comparisons(env);
    env.lab.control.check()?;
    match comparisons {
        Err(error) => say("comparison", Health::Missing, Problem::of(&error).line()),
        Ok((comparisons, problems)) => {
            problems
                .iter()
                .for_each(|problem| say("language", Health::Missing, problem.line()));
            for comparison in comparisons {
                let threshold = comparison.threshold;
                say(
                    "comparison",
                    Health::Ok,
                    format!(
                        "{}: {}, from {} B and {}%",
                        comparison.kind,
                        label::comparison(&comparison),
                        threshold.bytes,
                        threshold.percent
                    ),
                );
                for reference in comparison
                    .references
                    .iter()
                    .filter(|_| comparison.kind != crate::domain::Kind::Pipeline)
                {
                    macros::unfairness(&env.lab, [&comparison.suspect, reference])?
                        .into_iter()
                        .for_each(|warning| say("comparison", Health::Note, warning.to_string()));
                }
            }
        }
    }
    match commands::campaign::generators(env) {
        Err(error) => say("generator", Health::Missing, Problem::of(&error).line()),
        Ok(pool) => {
            for generator in pool {
                let id = &generator.traits().id;
                match generator.readiness().first_state().lack() {
                    Some(what) => say("generator", Health::Note, format!("{id} needs {what}")),
                    None => say("generator", Health::Ok, id.to_string()),
                }
            }
        }
    }
    let checks: Vec<String> = env
        .machine
        .host(&env.lab, Language::default())?
        .sanitizers(&env.lab)?
        .iter()
        .map(|one| format!("{} by {}", Check::join(one.checks, " and "), one.compiler))
        .collect();
    match checks.is_empty() {
        true => say(
            "sanitizers",
            Health::Missing,
            "none links; install libasan, or clang's compiler-rt, to have findings validated"
                .to_owned(),
        ),
        false => say("sanitizers", Health::Ok, checks.join(", ")),
    }
    match crate::process::has_sandbox() {
        true => say("sandbox", Health::Ok, "Landlock and seccomp".to_owned()),
        false => say(
            "sandbox",
            Health::Missing,
            "this kernel has no Landlock or seccomp, so only `builtin` programs are run".to_owned(),
        ),
    }
    let (dir, path) = (env.workspace.dir().display(), &env.settings.path);
    say(
        "config",
        Health::Ok,
        if path.exists() {
            path.display().to_string()
        } else {
            "none; `bloathound init` writes one".to_owned()
        },
    );
    match env
        .workspace
        .open()
        .and_then(|store| store.map(|store| store.cause_count()).transpose())
    {
        Ok(Some(causes)) => say(
            "workspace",
            Health::Ok,
            format!(
                "{dir}: {}{}",
                counted(causes, "cause"),
                if store::is_running(env.workspace.dir()) {
                    ", with a campaign running"
                } else {
                    ""
                }
            ),
        ),
        Ok(None) => say("workspace", Health::Ok, format!("{dir}: not made yet")),
        Err(error) => say("workspace", Health::Missing, Problem::of(&error).line()),
    }
    if store::is_on_network(if env.workspace.dir().exists() {
        env.workspace.dir()
    } else {
        ".".as_ref()
    }) {
        say(
            "workspace",
            Health::Note,
            format!("{dir} is on a network file system, where locks don't hold between machines"),
        );
    }
    if let Err(error) = Scratch::new() {
        say("temporary", Health::Missing, Problem::of(&error).line());
    }
    if let Some(problem) = Scratch::bar_to_running() {
        say("temporary", Health::Missing, problem.line());
    }
    let limits = env.lab.limits;
    say(
        "limits",
        Health::Ok,
        format!(
            "{}; a compile gets {} s of CPU time and {} MB",
            counted(env.settings.jobs() as u64, "worker"),
            limits.cpu.as_secs_f64(),
            limits.memory >> 20
        ),
    );
    Ok(lines)
}

/// Writes a commented config, and never over one that is there.
pub fn init(flags: &Flags) -> Result<PathBuf> {
    let path = flags
        .config
        .clone()
        .unwrap_or_else(|| config::DEFAULT_FILE.into());
    let written = std::fs::File::create_new(&path)
        .and_then(|mut file| file.write_all(config::SAMPLE.as_bytes()));
    written.hint(
        || format!("can't write {}", path.display()),
        "`bloathound init --print` prints it instead",
    )?;
    Ok(path)
}
