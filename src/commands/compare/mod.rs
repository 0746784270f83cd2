//! Shows both sides of a change to a compiler, on the same programs.

mod closer_look;
mod inputs;
mod sizes;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::{Env, Purpose, check, comparisons};
use crate::domain::{Comparison, Finding, Kind, Outcome, Problem, Program, Threshold, Unit};
use crate::report::compare::{Group, Mover, Source, Summary, Trouble};
use crate::suite::{Failure, KeptSizes, Made, Project};
use inputs::Input;

pub struct Request {
    /// It has one reference.
    pub comparison: Comparison,
    pub paths: Vec<PathBuf>,
    /// Flags for every unit of those paths.
    pub flags: Vec<String>,
    /// How many programs each generator writes.
    pub programs: Option<u64>,
    /// Whether the suspect compiles all again, even if it seems unchanged.
    pub is_fresh: bool,
}

/// The one pair of builds that the flags or the config name.
pub fn named_builds(env: &Env) -> Result<Comparison> {
    match &comparisons::named(env, Purpose::OneFile)?[..] {
        [only] => checked(env, only),
        _ => bail!(needs_two_builds()),
    }
}

pub fn typed_builds(env: &Env, suspect: &str, reference: &str) -> Result<Comparison> {
    let typed = comparisons::typed_comparison(
        env,
        suspect,
        &[reference.to_owned()],
        None,
        Purpose::OneFile,
    )?;
    checked(env, &typed)
}

fn checked(env: &Env, comparison: &Comparison) -> Result<Comparison> {
    if comparison.references.len() != 1 || comparison.kind == Kind::DeadCode {
        bail!(needs_two_builds());
    }

    let language = env.settings.only_language.unwrap_or(comparison.language);
    let comparison = Comparison {
        language,
        ..comparison.with_threshold(Threshold::ANY_GROWTH)
    };
    comparisons::try_out(env, std::slice::from_ref(&comparison))?;
    Ok(comparison)
}

fn needs_two_builds() -> Problem {
    Problem::new(
        "`compare` needs one suspect and one reference",
        "name the build with your change as --suspect, and the one without it as --reference",
    )
}

/// `on_group` hears of each generator and each project as soon as it is measured.
pub fn compare(
    env: &Env,
    request: &Request,
    mut on_group: impl FnMut(&Group) -> Result<()>,
) -> Result<Summary> {
    let comparison = &request.comparison;
    let mut run = Run {
        env,
        comparison,
        summary: Summary::new(comparison.suspect.clone(), comparison.references[0].clone()),
        programs_that_moved: Vec::new(),
    };
    run.summary.were_run = env.settings.triage();

    let inputs = inputs::gather(env, request)?;
    let for_suspect = if request.is_fresh {
        Arc::new(env.suite.afresh())
    } else {
        Arc::clone(&env.suite)
    };
    let sides = [
        (&*for_suspect, &comparison.suspect),
        (&*env.suite, &comparison.references[0]),
    ];

    sizes::of_each(&env.lab, &inputs, sides, |input, made| {
        run.count_compiles(&made);
        let group = match input {
            Input::Programs {
                name,
                is_generated,
                programs,
            } => {
                let group = Group {
                    name: name.clone(),
                    is_generated: *is_generated,
                    ..Group::default()
                };
                run.add_programs(group, programs, made)?
            }
            Input::Project(project) => run.add_project(project, made)?,
        };

        if group.larger + group.smaller + group.unchanged + group.left_out > 0 {
            on_group(&group)?;
            run.summary.groups.push(group);
        }
        Ok(())
    })?;

    let total = run.summary.total();
    if total.larger + total.smaller + total.unchanged == 0 && run.summary.troubles.is_empty() {
        let reason = run
            .summary
            .first_left_out
            .as_deref()
            .unwrap_or("there is no code in the builds' language");
        bail!(Problem::new(
            format!("nothing could be compared: {reason}"),
            "check the builds, and pass what the files need after `--`, such as `-- -Iinclude -DX`"
        ));
    }

    if env.settings.triage() {
        run.add_examples()?;
    }
    Ok(run.summary)
}

/// Stores one of those that moved most as a finding, so that it can be worked on like any other.
pub fn open(env: &Env, comparison: &Comparison, mover: &Mover) -> Result<Finding> {
    let finding = closer_look::as_finding(env, comparison, mover)?;
    check::refuse_if_rejected(&finding)?;

    closer_look::save(env, &finding, mover.growth() > 0)?;
    Ok(finding)
}

struct Run<'a> {
    env: &'a Env,
    comparison: &'a Comparison,
    summary: Summary,
    /// They make quicker examples than real functions do.
    programs_that_moved: Vec<Mover>,
}

impl Run<'_> {
    fn count_compiles(&mut self, pairs: &[[Made; 2]]) {
        for pair in pairs {
            for (count, made) in self.summary.compiles.iter_mut().zip(pair) {
                *count += u64::from(made.as_ref().map_or(true, |sizes| sizes.is_new));
            }
        }
    }

    fn add_programs(
        &mut self,
        mut group: Group,
        programs: &[(String, Arc<Program>)],
        made: Vec<[Made; 2]>,
    ) -> Result<Group> {
        let Env { lab, settings, .. } = self.env;
        let mut changed = Vec::new();

        for ((name, program), made) in programs.iter().zip(made) {
            let as_finding = || closer_look::judged(self.env, self.comparison, program).map(Some);
            let Some([suspect, reference]) = sizes_or_trouble(
                self.env,
                &mut self.summary,
                &mut group,
                name,
                made,
                as_finding,
            )?
            else {
                continue;
            };

            let mover = Mover {
                name: name.clone(),
                group: group.name.clone(),
                source: Source::Program(Arc::clone(program)),
                suspect: suspect.judged(&settings.measure()),
                reference: reference.judged(&settings.measure()),
            };
            group.count(mover.suspect, mover.reference);

            if mover.growth() != 0 || suspect.code_hash != reference.code_hash {
                changed.push((name, program));
            }
            if mover.growth() != 0 {
                self.programs_that_moved.push(mover.clone());
            }
            self.summary.add_mover(mover);
        }

        if settings.triage() {
            lab.control
                .report(format!("running the programs of {}", group.name));
            let programs: Vec<&Arc<Program>> =
                changed.iter().map(|(_, program)| *program).collect();

            for (place, finding) in closer_look::wrong_code(self.env, self.comparison, &programs)? {
                self.add_wrong_code(&group, changed[place].0, finding)?;
            }
        }
        Ok(group)
    }

    fn add_project(&mut self, project: &Project, made: Vec<[Made; 2]>) -> Result<Group> {
        let Env { lab, settings, .. } = self.env;

        let mut group = Group {
            name: project.name.clone(),
            ..Group::default()
        };
        for failure in &project.failures {
            self.summary
                .leave_out(&mut group, &failure.file, &failure.reason);
        }

        let units = project.units_for(&lab.identify(&self.summary.suspect)?);
        for (unit, made) in units.into_iter().zip(made) {
            let as_finding = || {
                let whole = closer_look::whole_unit(self.env, self.comparison, unit)?;
                whole
                    .map(|(program, fitted)| closer_look::judged(self.env, &fitted, &program))
                    .transpose()
            };
            let Some([suspect, reference]) = sizes_or_trouble(
                self.env,
                &mut self.summary,
                &mut group,
                &unit.file,
                made,
                as_finding,
            )?
            else {
                continue;
            };

            group.count(
                suspect.judged(&settings.measure()),
                reference.judged(&settings.measure()),
            );
            self.add_functions(project, unit, &suspect, &reference);

            // No file of a library runs by itself, but the user's own may.
            if project.is_own
                && settings.triage()
                && suspect.code_hash != reference.code_hash
                && let Some(finding) = closer_look::wrong_unit(self.env, self.comparison, unit)?
            {
                self.add_wrong_code(&group, &unit.file, finding)?;
            }
        }
        Ok(group)
    }

    /// A function that only one build has was inlined by the other, and has nothing to be set against.
    fn add_functions(
        &mut self,
        project: &Project,
        unit: &Unit,
        suspect: &KeptSizes,
        reference: &KeptSizes,
    ) {
        let unit = Arc::new(unit.clone());

        for (name, &bytes) in &suspect.functions {
            if let Some(&before) = reference.functions.get(name) {
                self.summary.add_mover(Mover {
                    name: name.clone(),
                    group: project.name.clone(),
                    source: Source::Unit(Arc::clone(&unit)),
                    suspect: bytes,
                    reference: before,
                });
            }
        }
    }

    fn add_wrong_code(&mut self, group: &Group, name: &str, finding: Finding) -> Result<()> {
        check::save(self.env, &[], std::slice::from_ref(&finding))?;

        self.summary.troubles.push(Trouble {
            group: group.name.clone(),
            name: name.to_owned(),
            what: "the builds give different output".to_owned(),
            is_new: true,
            finding: Some(Box::new(finding)),
        });
        Ok(())
    }

    fn add_examples(&mut self) -> Result<()> {
        // The greatest change for each byte of source is the quickest to reduce.
        let promise = |mover: &Mover| match &mover.source {
            Source::Program(program) => mover.growth().abs() as f64 / program.source().len() as f64,
            Source::Unit(_) => 0.0,
        };
        self.programs_that_moved
            .sort_by(|a, b| promise(b).total_cmp(&promise(a)));

        let mut examples = Vec::new();
        for (sign, top) in [(1, &self.summary.growers), (-1, &self.summary.shrinkers)] {
            let mut real: Vec<&Mover> = top
                .iter()
                .filter(|one| matches!(one.source, Source::Unit(_)))
                .collect();
            // The text is meant to be published, and the user has not named their configured projects for that.
            let own_projects = self.env.suite.own_projects();
            real.retain(|one| {
                self.env.settings.flags.share
                    || own_projects.iter().all(|own| own.name != one.group)
            });
            real.sort_by_key(|one| one.reference);

            let programs = self
                .programs_that_moved
                .iter()
                .filter(|one| one.growth().signum() == sign);
            let movers: Vec<&Mover> = programs.take(2).chain(real).collect();
            examples.extend(closer_look::example(self.env, self.comparison, &movers)?);
        }
        self.summary.examples = examples;
        Ok(())
    }
}

/// Both sides' sizes. If a build has given none, that is counted, and noted unless both have failed alike.
fn sizes_or_trouble(
    env: &Env,
    summary: &mut Summary,
    group: &mut Group,
    name: &str,
    made: [Made; 2],
    as_finding: impl FnOnce() -> Result<Option<Finding>>,
) -> Result<Option<[KeptSizes; 2]>> {
    let is_refusal = |failure: &Failure| failure.outcome == Outcome::Rejected;
    let (failure, is_new) = match made {
        [Ok(suspect), Ok(reference)] => return Ok(Some([suspect, reference])),
        [Err(failure), Ok(_)] => (failure, true),
        [Ok(_), Err(failure)] => (failure, false),
        [Err(suspect), Err(reference)] if is_refusal(&reference) && !is_refusal(&suspect) => {
            (suspect, true)
        }
        [Err(failure), Err(_)] => {
            summary.leave_out(group, name, &failure.message);
            return Ok(None);
        }
    };
    summary.leave_out(group, name, &failure.message);

    let finding = if is_new && !is_refusal(&failure) {
        as_finding()?.filter(Finding::is_found)
    } else {
        None
    };
    if let Some(finding) = &finding {
        check::save(env, &[], std::slice::from_ref(finding))?;
    }

    let side = if is_new { "suspect" } else { "reference" };
    let verb = match failure.outcome {
        Outcome::Crashed => "crashes",
        Outcome::TimedOut => "hangs",
        Outcome::Rejected | Outcome::Compiled => "rejects it",
    };
    summary.troubles.push(Trouble {
        group: group.name.clone(),
        name: name.to_owned(),
        what: format!("the {side} {verb}: {}", failure.message),
        is_new,
        finding: finding.map(Box::new),
    });
    Ok(None)
}
