//! Which comparisons to make: the flags', the config's, the workspace's, or those of the installed compilers.

use std::path::Path;

use anyhow::{Result, bail};

use super::Env;
use crate::commands;
use crate::config::Settings;
use crate::config::{ComparisonEntry, Preset};
use crate::domain::{Build, Comparison, Kind, Language, Problem, Threshold};
use crate::language;
use crate::store::{Choice, Key, Store};
use crate::toolchain::Levels;
use crate::toolchain::{self, family};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Campaign,
    /// A command on one file reports any growth.
    OneFile,
}

impl Purpose {
    fn threshold(self, kind: Kind) -> Threshold {
        if self == Self::Campaign {
            Threshold::for_campaign(kind)
        } else {
            Threshold::ANY_GROWTH
        }
    }
}

fn no_compiler(language: Language) -> Problem {
    let name = language::title(language);
    let compiler = family::compilers_for(language).join(" or ");

    Problem::new(
        format!("found no {name} compiler on PATH"),
        format!("install {compiler}, or name a compiler with --suspect and --reference"),
    )
}

/// A compiler reads `-os` as the name of its output, and then does not optimise.
pub(super) fn refuse_mistyped_level(words: &[String]) -> Result<()> {
    let levels = ["s", "z", "g", "0", "1", "2", "3", "fast"];
    let mistyped = |word: &String| {
        word.strip_prefix("-o")
            .map(str::to_lowercase)
            .filter(|rest| levels.contains(&&**rest))
    };
    if let Some((word, level)) = words.iter().find_map(|word| Some((word, mistyped(word)?))) {
        bail!(Problem::new(
            format!("`{word}` names an output file, and is no level"),
            format!("write -O{level}, with a capital O")
        ));
    }
    Ok(())
}

/// Those that the user has named, by flags, in the config or in the workspace.
pub(super) fn named_comparisons(env: &Env, purpose: Purpose) -> Result<Vec<Comparison>> {
    let (flags, file) = (&env.settings.flags, &env.settings.file);
    if flags.preset == Some(Preset::Paper)
        && flags.references.is_empty()
        && file.comparison.is_empty()
    {
        return Ok(vec![papers_comparison(env)?]);
    }
    if let Some(typed) = flagged_comparison(env, purpose)? {
        return Ok(vec![typed]);
    }
    let configured = configured_comparisons(env, purpose)?;
    let choice = env
        .workspace
        .open()?
        .map(|store| store.get(Key::CHOICE))
        .transpose()?
        .flatten();
    let Some(choice) =
        choice.filter(|choice| choice.over == configured && !choice.comparisons.is_empty())
    else {
        return Ok(configured);
    };
    env.lab.trust.check(
        choice
            .comparisons
            .iter()
            .flat_map(Comparison::builds)
            .map(Build::words),
    )?;
    Ok(rethreshold(
        &env.settings,
        choice.comparisons,
        |comparison| {
            if purpose == Purpose::Campaign {
                comparison.threshold
            } else {
                Threshold::ANY_GROWTH
            }
        },
    ))
}

/// Those for one language. They are all trusted.
pub fn comparisons(env: &Env, language: Language, purpose: Purpose) -> Result<Vec<Comparison>> {
    let mut comparisons = named_comparisons(env, purpose)?;
    // gcc and clang know C from C++ by the suffix, and a flag is for whatever file comes with it.
    let has_own = comparisons.iter().any(|one| one.language == language);
    let will_do = |one: &Comparison| {
        !has_own
            && (env.settings.flags.suspect.is_some()
                || (language::is_like_c(one.language)
                    && language::is_like_c(language)
                    && !env.settings.file.comparison.is_empty()))
    };
    comparisons.retain(|one| one.language == language || will_do(one));
    if comparisons.is_empty() {
        comparisons = discovered_comparisons(env, language, purpose)?;
    }
    if comparisons.is_empty() {
        bail!(no_compiler(language));
    }
    of_the_kind(
        &env.settings,
        comparisons
            .into_iter()
            .map(|one| Comparison { language, ..one })
            .collect(),
    )
}

/// Those of a campaign, tried out. With none named, they are of each language that has a compiler, and what is
/// wrong with one of the config's leaves only that out.
pub fn campaign_comparisons(env: &Env) -> Result<(Vec<Comparison>, Vec<Problem>)> {
    let mut problems: Vec<Problem> = env
        .settings
        .language_entries()
        .filter_map(Result::err)
        .map(|error| Problem::of(&error))
        .collect();
    let mut comparisons = match env.settings.only_language {
        Some(only) => comparisons(env, only, Purpose::Campaign)?,
        None => named_comparisons(env, Purpose::Campaign)?,
    };
    try_out(env, &comparisons)?;
    if comparisons.is_empty() {
        let of = |&language: &Language| {
            Ok(
                discovered_comparisons(env, language, Purpose::Campaign).and_then(|own| {
                    try_out(env, &own)?;
                    commands::languages::seeds(env, language).map(|_| own)
                }),
            )
        };
        for own in env
            .lab
            .map(&commands::languages::languages(&env.settings), of)?
        {
            match own {
                Err(error)
                    if !error.is::<super::Untrusted>()
                        && !error.is::<crate::process::Cancelled>() =>
                {
                    problems.push(Problem::of(&error))
                }
                own => comparisons.extend(own?),
            }
        }
    }
    if comparisons.is_empty() {
        bail!(
            problems
                .pop()
                .unwrap_or_else(|| no_compiler(Language::default()))
        );
    }
    Ok((of_the_kind(&env.settings, comparisons)?, problems))
}

fn of_the_kind(settings: &Settings, mut comparisons: Vec<Comparison>) -> Result<Vec<Comparison>> {
    let Some(kind) = settings.flags.kind else {
        return Ok(comparisons);
    };
    comparisons.retain(|comparison| comparison.kind == kind);
    if comparisons.is_empty() {
        bail!(Problem::new(
            format!("there is no `{kind}` comparison to make"),
            "name the builds with --suspect and --reference"
        ));
    }
    Ok(comparisons)
}

/// One gcc, linking at -Os against its five other levels. A program need have no `main`.
fn papers_comparison(env: &Env) -> Result<Comparison> {
    let newest = || {
        anyhow::Ok(
            env.machine
                .installed(&env.lab, Language::default())?
                .into_iter()
                .find(|one| one.compiler.is_native() && one.compiler.family == family::gcc::FAMILY),
        )
    };
    let gcc = match &env.settings.flags.suspect {
        Some(named) => Build::parse(named)?.bare().to_string(),
        None => {
            newest()?
                .ok_or_else(|| {
                    Problem::new(
                        "the preset needs a gcc",
                        "install one, or name it with --suspect",
                    )
                })?
                .name
        }
    };
    let at = |level: &str| {
        format!("{gcc} {level} -w {{src}} -o {{image}} -no-pie -Wl,--unresolved-symbols=ignore-all")
    };
    typed_comparison(
        env,
        &at("-Os"),
        &["-O0", "-O1", "-O2", "-O3", "-Ofast"].map(at),
        None,
        Purpose::Campaign,
    )
}

fn rethreshold(
    settings: &Settings,
    comparisons: Vec<Comparison>,
    default: impl Fn(&Comparison) -> Threshold,
) -> Vec<Comparison> {
    comparisons
        .iter()
        .map(|comparison| comparison.with_threshold(settings.threshold(default(comparison), None)))
        .collect()
}

fn discovered_comparisons(
    env: &Env,
    language: Language,
    purpose: Purpose,
) -> Result<Vec<Comparison>> {
    let mut comparisons =
        toolchain::default_comparisons(&env.machine.installed(&env.lab, language)?, language);
    comparisons.extend(commands::languages::comparison_for(env, language)?);
    Ok(rethreshold(&env.settings, comparisons, |comparison| {
        purpose.threshold(comparison.kind)
    }))
}

pub fn flagged_comparison(env: &Env, purpose: Purpose) -> Result<Option<Comparison>> {
    let flags = &env.settings.flags;
    match &flags.suspect {
        Some(suspect) => {
            typed_comparison(env, suspect, &flags.references, flags.kind, purpose).map(Some)
        }
        None if flags.references.is_empty() => Ok(None),
        None => bail!(Problem::new(
            "--reference has no suspect to go with it",
            "add --suspect, such as --suspect 'gcc -Os'"
        )),
    }
}

/// A comparison that the user has just typed, which accepts it.
pub fn typed_comparison(
    env: &Env,
    suspect: &str,
    references: &[String],
    kind: Option<Kind>,
    purpose: Purpose,
) -> Result<Comparison> {
    let build = |text: &str| {
        let build = toolchain::anchor(Build::parse(text)?, Path::new("."));
        env.lab.trust.note_typed(build.words());
        anyhow::Ok(build)
    };
    let references = references
        .iter()
        .map(|text| build(text))
        .collect::<Result<_>>()?;
    comparison(env, build(suspect)?, references, kind, purpose, None)
}

/// Paths in a config start from its folder.
pub(super) fn configured_build(env: &Env, text: &str) -> Result<Build> {
    let build = toolchain::anchor(Build::parse(text)?, env.settings.base());
    if env.settings.flags.config.is_some() {
        env.lab.trust.note_typed(build.words());
    }
    Ok(build)
}

fn configured_comparisons(env: &Env, purpose: Purpose) -> Result<Vec<Comparison>> {
    let entries = &env.settings.file.comparison;
    let builds = |entry: &ComparisonEntry| {
        std::iter::once(&entry.suspect)
            .chain(&entry.reference.0)
            .map(|text| configured_build(env, text))
            .collect()
    };
    let builds: Vec<Vec<Build>> = entries.iter().map(builds).collect::<Result<_>>()?;
    // Even asking a compiler for its version runs it.
    env.lab
        .trust
        .check(builds.iter().flatten().map(Build::words))?;
    let one = |(entry, mut builds): (&ComparisonEntry, Vec<Build>)| {
        comparison(
            env,
            builds.remove(0),
            builds,
            entry.kind.map(|name| name.0),
            purpose,
            Some(entry),
        )
    };
    entries.iter().zip(builds).map(one).collect()
}

fn comparison(
    env: &Env,
    suspect: Build,
    mut references: Vec<Build>,
    kind: Option<Kind>,
    purpose: Purpose,
    entry: Option<&ComparisonEntry>,
) -> Result<Comparison> {
    for build in references.iter().chain([&suspect]) {
        refuse_mistyped_level(build.words())?;
    }
    let compiler = env.lab.identify(&suspect)?;
    if kind == Some(Kind::DeadCode) {
        if references.iter().any(|reference| *reference != suspect) {
            bail!(Problem::new(
                "a dead-code comparison has one build on both sides",
                "leave the reference out"
            ));
        }
        references = vec![suspect.clone()];
    } else if references.is_empty() {
        bail!(Problem::new(
            format!("`{suspect}` has no reference"),
            "name a build to compare it with, such as --reference 'gcc -O2'"
        ));
    }
    let inferred: Vec<Kind> = references
        .iter()
        .map(|reference| Ok(Kind::infer(&compiler, &env.lab.identify(reference)?)))
        .collect::<Result<_>>()?;
    // The farthest reference decides.
    let kind = kind
        .or_else(|| {
            [Kind::Cross, Kind::Version]
                .into_iter()
                .find(|kind| inferred.contains(kind))
        })
        .unwrap_or(Kind::Pipeline);
    let named = entry
        .and_then(|entry| entry.language.as_deref())
        .map(|name| env.settings.language(name))
        .transpose()?;
    let language = named.map_or_else(|| commands::languages::language_of(env, &suspect), Ok)?;
    Ok(Comparison {
        kind,
        suspect,
        references,
        threshold: env.settings.threshold(purpose.threshold(kind), entry),
        language,
    })
}

/// Fails if one of the builds refuses even the simplest program.
pub fn try_out(env: &Env, comparisons: &[Comparison]) -> Result<()> {
    let mut builds: Vec<(&Build, Language)> = comparisons
        .iter()
        .flat_map(|one| one.builds().map(|build| (build, one.language)))
        .collect();
    // An installed compiler at a level that it was seen to accept needs no trial.
    builds.retain(|(build, _)| !env.machine.has_found(build));
    builds.sort_by_key(|(build, _)| build.words());
    builds.dedup();
    env.lab
        .map(&builds, |(build, language)| {
            toolchain::try_out(&env.lab, build, *language)
        })
        .map(drop)
}

/// Makes `comparisons` the workspace's, until a flag or a changed config says otherwise.
pub(super) fn choose(
    env: &Env,
    store: &Store,
    comparisons: &[Comparison],
    over_config: bool,
) -> Result<()> {
    let over = if over_config {
        configured_comparisons(env, Purpose::Campaign).unwrap_or_default()
    } else {
        Vec::new()
    };
    env.lab.trust.keep_typed();
    store.write(|writer| {
        writer.set(
            Key::CHOICE,
            &Choice {
                comparisons: comparisons.to_vec(),
                over,
            },
        )
    })
}
