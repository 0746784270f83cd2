//! Gathers what `compare` compiles.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::Request;
use crate::commands::{Env, check, generators, languages, suite};
use crate::domain::{Author, Comparison, Problem, Program, Seed};
use crate::generate::{self, Assignment, Steering, builtin};
use crate::language;
use crate::suite::{OwnProject, Project};
use crate::toolchain::macros;

/// How many programs each generator writes, unless the user says.
const PROGRAMS: u64 = 300;

/// What the user's own paths are called in the table of projects.
const GIVEN: &str = "the given code";

/// Some programs that get one row of the table.
pub(super) enum Input {
    /// Each has the name that a list gives it.
    Programs {
        name: String,
        is_generated: bool,
        programs: Vec<(String, Arc<Program>)>,
    },
    Project(Arc<Project>),
}

impl Input {
    pub fn name(&self) -> &str {
        match self {
            Self::Programs { name, .. } => name,
            Self::Project(project) => &project.name,
        }
    }
}

/// The given code or, if there is none, the generated programs and then the suite.
pub(super) fn gather(env: &Env, request: &Request) -> Result<Vec<Input>> {
    if !request.paths.is_empty() {
        return given(env, request);
    }

    let mut names = env.settings.flags.generators.clone();
    let asks_for_suite = names.extract_if(.., |name| name == Author::SUITE).count() > 0;
    let has_no_choice = names.is_empty() && !asks_for_suite;
    if has_no_choice {
        names.push(builtin::NAME.to_owned());
    }

    let mut inputs = generated(
        env,
        &request.comparison,
        &names,
        request.programs.unwrap_or(PROGRAMS),
    )?;
    if has_no_choice || asks_for_suite {
        env.suite.look_again();
        let projects = env.suite.projects();
        if asks_for_suite && projects.is_empty() {
            bail!(suite::none_at_hand());
        }
        inputs.extend(projects.into_iter().map(Input::Project));
    }
    Ok(inputs)
}

/// C and C++ are read as `scan` reads them, and a file in any other language as `check` does.
fn given(env: &Env, request: &Request) -> Result<Vec<Input>> {
    let stands_alone = |path: &&PathBuf| {
        let language = languages::of_file(path, &env.settings.languages());
        path.is_file() && language.is_some_and(|language| !language::SCANNED.contains(&language))
    };
    let (files, paths): (Vec<&PathBuf>, Vec<&PathBuf>) =
        request.paths.iter().partition(stands_alone);
    let mut inputs = Vec::new();

    if !files.is_empty() {
        let load = |path: &PathBuf| {
            Ok((
                path.display().to_string(),
                check::load(env, path, &request.flags)?,
            ))
        };
        let programs = files.into_iter().map(load).collect::<Result<_>>()?;
        inputs.push(Input::Programs {
            name: "the given files".to_owned(),
            is_generated: false,
            programs,
        });
    }
    if !paths.is_empty() {
        let project = OwnProject {
            name: GIVEN.to_owned(),
            licence: None,
            paths: paths.into_iter().cloned().collect(),
            flags: request.flags.clone(),
        };
        inputs.push(Input::Project(Arc::new(project.open()?)));
    }
    Ok(inputs)
}

/// The seeds depend only on `--seed`, so that the same command gives the same programs.
fn generated(
    env: &Env,
    comparison: &Comparison,
    names: &[String],
    count: u64,
) -> Result<Vec<Input>> {
    if names.is_empty() || count == 0 {
        return Ok(Vec::new());
    }

    let seed = env.settings.flags.seed.unwrap_or(Seed(0));
    let seeds: Vec<Seed> = (0..count).map(|index| seed.nth(index)).collect();
    let assignment = Assignment {
        seeds: &seeds,
        language: comparison.language,
        int_width: macros::int_width(&env.lab, &comparison.suspect)?,
        steering: &Steering::new(false),
        lab: &env.lab,
        host: &*env.machine.host(&env.lab, comparison.language)?,
    };

    let mut inputs = Vec::new();
    for generator in generators::named(env, names)? {
        let id = &generator.traits().id;
        env.lab.control.report(format!("{id} writes its programs"));

        let state = generator.readiness().first_state();
        let lack = state.lack();
        if lack.is_some()
            || generate::asks_a_model(&id.name)
            || !generator.traits().has_work_for(comparison)
        {
            let reason = lack.map_or(
                format!("it writes no {} from a seed", comparison.language),
                |what| format!("it needs {what}"),
            );
            bail!(Problem::new(
                format!("`compare` can't use {id}: {reason}"),
                "choose another with --generator, or name some files"
            ));
        }

        let candidates = generator.generate(&assignment)?.candidates.into_iter();
        let programs = candidates
            .enumerate()
            .map(|(number, one)| (format!("program {}", number + 1), one.program));
        inputs.push(Input::Programs {
            name: id.to_string(),
            is_generated: true,
            programs: programs.collect(),
        });
    }
    Ok(inputs)
}
