//! Scans a project by its linked image.
//!
//! Each build makes the image with the project's own build system. The files that this compiles are
//! then scanned as any are, and their findings say which causes the image's growth is owed to.

mod advice;
mod reproduce;
mod split;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use parking_lot::Mutex;

use super::remedies::{Effect, Effects};
use super::toolchains::{self, UnitComparisons};
use super::triage::{DEFAULT_TIME, LONGEST_TIME};
use super::{Listener, Scan, Scanned, conclude, judging, open_cache};
use crate::commands::Env;
use crate::domain::{Build, Comparison, Finding, Kind, Language, Problem, Threshold, Unit};
use crate::language;
use crate::process::Limits;
use crate::report::diff::Difference;
use crate::report::scan::{Summary, Total};
use crate::scan::reproducer::without_lto;
use crate::scan::{Built, Project, Tuning, Units, is_manifest};
use crate::toolchain::options::is_lto;
use crate::toolchain::{label, toggles};
use advice::Search;
use reproduce::Reproduction;
use split::{Evidence, FileFacts};

/// Most of an image is in long functions, whose growth is seldom the share that a campaign asks for.
const LEAST_PERCENT: f64 = 2.0;

/// How the user builds an image.
#[derive(Debug, Clone, Default)]
pub struct Recipe {
    pub make: Option<String>,
    pub image: Option<PathBuf>,
    /// A command that must succeed before flags are advised.
    pub test: Option<String>,
}

/// The project to build, unless the scan is one of single files.
pub(super) fn project_of(env: &Env, scan: &Scan) -> Result<Option<Project>> {
    let Recipe { make, image, test } = &scan.recipe;
    let workspace = env.workspace.dir();

    let project = match (&scan.paths[..], make, image) {
        ([manifest], None, _) if is_manifest(manifest) => {
            Project::of_manifest(&env.lab, manifest, image.as_deref(), workspace)?
        }
        ([folder], Some(make), Some(image)) => {
            Project::with_command(folder, make, image, workspace)?
        }
        (_, None, None) if test.is_none() => return Ok(None),
        _ => bail!(Problem::new(
            "an image needs one folder with both --make and --image, or one Cargo.toml",
            "write it like `scan . --make 'make CC={cc}' --image build/app.elf`"
        )),
    };

    if let Some(test) = test {
        project.refuse_own_path(test)?;
    }
    Ok(Some(project))
}

pub(super) fn scan_image(
    env: &Env,
    scan: &Scan,
    project: &Project,
    listener: Listener,
) -> Result<Summary> {
    let is_crate = scan.recipe.make.is_none();
    let language = if is_crate {
        language::OF_CRATES
    } else {
        Language::default()
    };
    let comparisons = toolchains::for_project(env, language)?;

    let images = Images::build(env, project, &comparisons)?;
    let suspects = distinct(comparisons.iter().map(|comparison| &comparison.suspect));
    if let Some(test) = &scan.recipe.test {
        for suspect in &suspects {
            project.test(&env.lab, images.of(suspect), test)??;
        }
    }

    // Half of the time goes to the flags, if there are any to try. The rest goes to the causes.
    let time = scan.time.unwrap_or(DEFAULT_TIME).min(LONGEST_TIME);
    let has_flags_to_try =
        env.settings.triage() && !toggles::list(&env.lab, suspects[0])?.is_empty();
    let for_causes = if has_flags_to_try { time / 2 } else { time };
    let start = Instant::now();

    let (mut summary, of_files) =
        find_causes(env, scan, &comparisons, &images, for_causes, listener)?;

    if env.settings.triage() {
        let time_left = time.saturating_sub(start.elapsed()).max(time / 2);
        for suspect in &suspects {
            let search = Search {
                env,
                project,
                suspect,
                test: scan.recipe.test.as_deref(),
                time: time_left / suspects.len() as u32,
            };
            let advice = search.run(images.of(suspect), &summary.causes, &of_files)?;
            summary.advice.extend(advice);
        }
    }
    Ok(summary)
}

/// Scans the files that the first suspect has compiled, and shares the change in each image out among
/// their causes. Also gives the flags that help only some of those files.
fn find_causes(
    env: &Env,
    scan: &Scan,
    comparisons: &[Comparison],
    images: &Images,
    time: Duration,
    listener: Listener,
) -> Result<(Summary, Vec<Tuning>)> {
    let first = images.of(&comparisons[0].suspect);
    let mut found = match first.own_crates {
        Some(_) => Units::default(),
        None => first.units(),
    };
    let of_functions: Vec<Comparison> = comparisons
        .iter()
        .map(|comparison| for_functions(env, comparison))
        .collect();
    let without_lto: Vec<Comparison> = of_functions.iter().map(without_lto).collect();
    let of_units = UnitComparisons::same_for_all(&mut found.units, &without_lto);
    let cache = open_cache(env, scan)?;

    let evidence = Mutex::new(Evidence::new(first.own_crates.clone()));
    let observe = |unit: &Unit, comparison: &Comparison, whole: &Finding| {
        let facts = FileFacts::of(whole);
        evidence.lock().add_file(unit, comparison, facts);
    };
    let mut results = judging::judge_all(env, &cache, &found.units, &of_units, listener, &observe)?;

    let start = Instant::now();
    let reproduction = Reproduction {
        images,
        units: &found.units,
        evidence: &evidence.lock().clone(),
    };
    let reproduced = reproduction.of_all(env, &of_functions, time / 3)?;

    for (comparison, reproducer) in &reproduced.reproducers {
        let finding = &reproducer.finding;
        judging::store_findings(&env.lab, &cache, std::slice::from_ref(finding))?;
        evidence.lock().add_reproducer(finding, comparison);

        // No unit is built as a reproducer is, so only a link can say what its culprit does to the project.
        let suspect = &finding.judgement.comparison.suspect;
        let owed = evidence.lock().beyond_files(finding, comparison);
        results
            .hits
            .push(judging::Hit::new(finding, &reproducer.unit, suspect, owed));
    }
    results.sort();

    let listen = |scanned: Scanned| {
        if let Scanned::Finding(finding) = scanned {
            evidence.lock().add_finding(finding);
        }
        listener(scanned)
    };
    let time_left = time.saturating_sub(start.elapsed());
    let (mut summary, effects) = conclude(env, &cache, &found, results, Some(time_left), &listen)?;

    let mut evidence = evidence.into_inner();
    evidence.has_every_unit = summary.failures.is_empty();

    summary.lacks_reproducers = reproduced.is_cut_short;

    // The images were built with it, and so were the reproducers.
    summary.left_out.retain(|flag| !is_lto(flag));

    let not_rebuilt = first.not_rebuilt().into_iter();
    summary.not_rebuilt = not_rebuilt.map(|file| file.display().to_string()).collect();

    summary.totals.clear();
    for comparison in comparisons {
        let difference = images.difference(env, comparison);
        let judged = difference.judged();

        summary.totals.push(Total {
            comparison: label::comparison(comparison),
            units: summary.units,
            suspect: judged.new,
            reference: judged.old,
            growth: judged.growth(),
        });
        let split = evidence.split(&difference, comparison, &summary.causes);
        summary.splits.push(split);
    }
    Ok((summary, tunings_of_files(&effects, first)))
}

/// The comparison with the threshold that a function must pass, unless the user has set one.
fn for_functions(env: &Env, comparison: &Comparison) -> Comparison {
    let usual = Threshold::for_campaign(Kind::Version);
    if comparison.threshold != usual {
        return comparison.clone();
    }

    let lower = Threshold {
        percent: LEAST_PERCENT,
        ..usual
    };
    comparison.with_threshold(env.settings.threshold(lower, None))
}

/// What each build has made of the project.
struct Images<'a>(Vec<(&'a Build, Built)>);

impl<'a> Images<'a> {
    fn build(env: &Env, project: &Project, comparisons: &'a [Comparison]) -> Result<Self> {
        let builds = distinct(comparisons.iter().flat_map(Comparison::builds));
        env.lab
            .control
            .report(format!("building {} images", builds.len()));

        let build =
            |&build: &&'a Build| Ok((build, project.build(&env.lab, build, &[], Limits::NONE)??));
        Ok(Self(env.lab.map(&builds, build)?))
    }

    fn of(&self, build: &Build) -> &Built {
        let found = self.0.iter().find(|(other, _)| *other == build);
        &found.expect("each build of a comparison has been built").1
    }

    /// The suspect's image against the smallest of the references'.
    fn difference(&self, env: &Env, comparison: &Comparison) -> Difference {
        let measure = env.settings.measure();
        let size = |build: &&Build| self.of(build).inventory.judged(&measure);
        let smallest = comparison
            .references
            .iter()
            .min_by_key(size)
            .unwrap_or(&comparison.suspect);

        let sides = [smallest, &comparison.suspect];
        Difference::new(
            sides.map(Build::to_string),
            sides.map(|build| self.of(build).inventory.clone()),
            measure,
        )
    }
}

fn distinct<'a>(builds: impl Iterator<Item = &'a Build>) -> Vec<&'a Build> {
    let mut distinct = Vec::new();
    for build in builds {
        if !distinct.contains(&build) {
            distinct.push(build);
        }
    }
    distinct
}

/// For each culprit that makes some files smaller and others larger, its flags for only the former.
fn tunings_of_files(effects: &Effects, built: &Built) -> Vec<Tuning> {
    let root = built.root();
    let mut tunings = Vec::new();

    for (remedy, on_units) in effects {
        let in_project = |effect: &Effect| {
            let path = effect.unit.path().canonicalize().ok()?;
            Some(
                path.strip_prefix(root.canonicalize().ok()?)
                    .ok()?
                    .to_owned(),
            )
        };
        let helped = on_units
            .iter()
            .filter(|effect| effect.growth.is_some_and(|growth| growth < 0));
        let files: Vec<PathBuf> = helped.filter_map(in_project).collect();

        let does_harm = on_units
            .iter()
            .any(|effect| effect.growth.is_none_or(|growth| growth > 0));
        if does_harm && !files.is_empty() {
            tunings.push(Tuning {
                flags: remedy.flags.clone(),
                files,
            });
        }
    }

    tunings.sort_by(|a, b| a.flags.cmp(&b.flags));
    tunings
}
