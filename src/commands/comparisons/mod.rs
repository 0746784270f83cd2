//! Decides which comparisons to make.
//!
//! The flags come first, then the workspace's choice or the config, and last the compilers that are
//! installed.

mod paper;
mod parse;

use anyhow::{Result, bail};

use super::{Env, Untrusted, languages, seeds, toolchains};
use crate::config::{Preset, Settings};
use crate::domain::{Build, Comparison, Kind, Language, Problem, Target, Threshold};
use crate::language;
use crate::process::Cancelled;
use crate::store::{Choice, Key, Store};
use crate::toolchain::{self, Installed, Lab, Suspects, family};

pub(super) use parse::{configured_build, refuse_mistyped_level, typed_build};
pub use parse::{flagged_comparison, typed_comparison};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Campaign,
    /// A command on one file reports any growth.
    OneFile,
}

impl Purpose {
    fn threshold(self, kind: Kind) -> Threshold {
        match self {
            Self::Campaign => Threshold::for_campaign(kind),
            Self::OneFile => Threshold::ANY_GROWTH,
        }
    }

    fn suspects(self) -> Suspects {
        match self {
            Self::Campaign => Suspects::Newest,
            Self::OneFile => Suspects::All,
        }
    }
}

/// The comparisons for one language. They are all trusted.
pub(super) fn for_language(
    env: &Env,
    language: Language,
    purpose: Purpose,
) -> Result<Vec<Comparison>> {
    let mut comparisons = named(env, purpose)?;

    let is_in_language = |comparison: &Comparison| comparison.language == language;
    if comparisons.iter().any(is_in_language) {
        comparisons.retain(is_in_language);
    } else {
        comparisons.retain(|comparison| also_suits(&env.settings, comparison, language));
    }

    if comparisons.is_empty() {
        comparisons = discovered(env, language, purpose)?;
    }
    if comparisons.is_empty() {
        bail!(nothing_to_compare(&env.settings.flags.targets, language));
    }

    for comparison in &mut comparisons {
        comparison.language = language;
    }
    of_flagged_kind(&env.settings, comparisons)
}

/// Whether a comparison that was named for another language will do for this one.
fn also_suits(settings: &Settings, comparison: &Comparison, language: Language) -> bool {
    // A flag is meant for whatever file comes with it.
    let is_flagged = settings.flags.suspect.is_some();
    let is_configured = !settings.file.comparison.is_empty();
    // gcc and clang tell C from C++ by the file's suffix.
    let shares_compilers =
        language::is_like_c(comparison.language) && language::is_like_c(language);

    is_flagged || (is_configured && shares_compilers)
}

/// The comparisons of a campaign, which have been tried out.
pub(super) struct CampaignComparisons {
    pub comparisons: Vec<Comparison>,
    /// What is wrong with each language that is left out.
    pub problems: Vec<Problem>,
}

/// With no comparison named, a campaign takes each language that has a compiler. A fault in one
/// language, such as one of the config's, leaves only that language out.
pub(super) fn for_campaign(env: &Env) -> Result<CampaignComparisons> {
    let mut problems = Vec::new();
    for entry in env.settings.language_entries() {
        if let Err(error) = entry {
            problems.push(Problem::of(&error));
        }
    }

    let mut comparisons = match env.settings.only_language {
        Some(language) => for_language(env, language, Purpose::Campaign)?,
        None => named(env, Purpose::Campaign)?,
    };
    try_out(env, &comparisons)?;

    if comparisons.is_empty() {
        let languages = hunted_languages(&env.settings, &env.settings.flags.targets);
        let discover = |&language: &Language| Ok(discovered_for_campaign(env, language));

        for result in env.lab.map(&languages, discover)? {
            match result {
                Ok(discovered) => comparisons.extend(discovered),
                Err(error) if error.is::<Untrusted>() || error.is::<Cancelled>() => {
                    return Err(error);
                }
                Err(error) => problems.push(Problem::of(&error)),
            }
        }
    }

    if comparisons.is_empty() {
        let problem = problems.pop();
        bail!(problem.unwrap_or_else(|| nothing_to_compare(
            &env.settings.flags.targets,
            Language::default()
        )));
    }
    Ok(CampaignComparisons {
        comparisons: of_flagged_kind(&env.settings, comparisons)?,
        problems,
    })
}

fn hunted_languages(settings: &Settings, targets: &[Target]) -> Vec<Language> {
    if let Some(language) = settings.only_language {
        return vec![language];
    }

    let mut languages = languages::in_use(settings);
    languages.retain(|&language| language::is_hunted_by_default(language));
    if !targets.is_empty() {
        languages.retain(|&language| !language::needs_headers(language));
    }
    languages
}

/// What a campaign would compare now, unless the user has named its comparisons.
pub(super) fn rediscovered(env: &Env) -> Result<Option<Vec<Comparison>>> {
    if !named(env, Purpose::Campaign)?.is_empty() {
        return Ok(None);
    }
    Ok(Some(for_campaign(env)?.comparisons))
}

/// Fails unless the language's builds work and its seeds can be read.
fn discovered_for_campaign(env: &Env, language: Language) -> Result<Vec<Comparison>> {
    let comparisons = discovered(env, language, Purpose::Campaign)?;
    try_out(env, &comparisons)?;
    seeds::of_language(&env.settings, &env.lab, language)?;
    Ok(comparisons)
}

/// The comparisons that the user has named: by flags, in the config or in the workspace.
pub(super) fn named(env: &Env, purpose: Purpose) -> Result<Vec<Comparison>> {
    let settings = &env.settings;
    let names_any = !settings.flags.references.is_empty() || !settings.file.comparison.is_empty();
    if settings.flags.preset == Some(Preset::Paper) && !names_any {
        return Ok(vec![paper::comparison(env)?]);
    }
    if let Some(flagged) = flagged_comparison(env, purpose)? {
        return Ok(vec![flagged]);
    }
    if !settings.flags.targets.is_empty() {
        return Ok(Vec::new());
    }

    let configured = parse::configured_comparisons(settings, &env.lab, purpose)?;
    let choice = match env.workspace.open()? {
        Some(store) => store.get(Key::CHOICE)?.unwrap_or_default(),
        None => Choice::default(),
    };
    if choice.comparisons.is_empty() || choice.over != configured {
        return Ok(configured);
    }

    let mut chosen = choice.comparisons;
    let builds = chosen.iter().flat_map(Comparison::builds);
    env.lab.trust.check(builds.map(Build::words))?;

    for comparison in &mut chosen {
        let default = match purpose {
            Purpose::Campaign => comparison.threshold,
            Purpose::OneFile => Threshold::ANY_GROWTH,
        };
        comparison.threshold = settings.threshold(default, None);
    }
    Ok(chosen)
}

/// The comparisons that a language's compilers make when none is named.
fn discovered(env: &Env, language: Language, purpose: Purpose) -> Result<Vec<Comparison>> {
    discovered_for(env, &env.settings.flags.targets, language, purpose)
}

/// A campaign's comparisons for one target, in each language that it would hunt in.
pub fn for_target(env: &Env, target: Target) -> Result<Vec<Comparison>> {
    let mut comparisons = Vec::new();
    for language in hunted_languages(&env.settings, &[target]) {
        comparisons.extend(discovered_for(env, &[target], language, Purpose::Campaign)?);
    }

    if comparisons.is_empty() {
        bail!(nothing_to_compare(&[target], Language::default()));
    }
    Ok(comparisons)
}

/// With no target, each compiler makes code for its own.
fn discovered_for(
    env: &Env,
    targets: &[Target],
    language: Language,
    purpose: Purpose,
) -> Result<Vec<Comparison>> {
    let installed = env.machine.installed(&env.lab, language)?;
    let mut comparisons = Vec::new();

    if targets.is_empty() {
        comparisons = toolchain::default_comparisons(&installed, language, purpose.suspects());
        comparisons.extend(languages::comparison_for(
            &env.settings,
            &env.lab,
            language,
        )?);
    }
    for &target in targets {
        let aimed = toolchain::aimed_at(&env.lab, &installed, language, target)?;
        for build in aimed.iter().flat_map(Installed::builds) {
            env.lab.trust.note_typed(build.words());
        }
        comparisons.extend(toolchain::default_comparisons(
            &aimed,
            language,
            purpose.suspects(),
        ));
    }

    for comparison in &mut comparisons {
        let default = purpose.threshold(comparison.kind);
        comparison.threshold = env.settings.threshold(default, None);
    }
    Ok(comparisons)
}

/// Keeps the comparisons that `--kind` asks for, and fails if there is none.
fn of_flagged_kind(
    settings: &Settings,
    mut comparisons: Vec<Comparison>,
) -> Result<Vec<Comparison>> {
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

fn nothing_to_compare(targets: &[Target], language: Language) -> Problem {
    let Some(target) = targets.first() else {
        return no_compiler(language);
    };

    Problem::new(
        format!(
            "found no {} compiler for {target}",
            language::title(language)
        ),
        "install a cross compiler, or one that has every target: `bloathound toolchain install clang@latest`",
    )
}

pub(super) fn no_compiler(language: Language) -> Problem {
    let name = language::title(language);
    let compiler = family::compilers_for(language).join(" or ");

    let mut hint = format!("install {compiler}, or name a compiler with --suspect and --reference");
    if let Some(spec) = toolchains::newest_for(language).first() {
        hint += &format!("; `bloathound toolchain install {spec}` needs no root");
    }

    Problem::new(format!("found no {name} compiler on PATH"), hint)
}

/// Fails if one of the builds refuses even the simplest program.
pub(super) fn try_out(env: &Env, comparisons: &[Comparison]) -> Result<()> {
    let mut trials = Vec::new();
    for comparison in comparisons {
        for build in comparison.builds() {
            // An installed compiler at a level that it was seen to accept needs no trial.
            if !env.machine.has_found(build) {
                trials.push((build, comparison.language));
            }
        }
    }
    trials.sort_by_key(|(build, _)| build.words());
    trials.dedup();

    env.lab.map(&trials, |(build, language)| {
        toolchain::try_out(&env.lab, build, *language)
    })?;
    Ok(())
}

/// Which wins at the next start: a choice of comparisons, or those in the config.
#[derive(Clone, Copy)]
pub(super) enum Precedence {
    /// The choice wins, until the config's comparisons change.
    OverConfig,
    /// The choice counts only while the config names no comparison.
    UnderConfig,
}

/// Makes `comparisons` the workspace's, until a flag or a changed config says otherwise.
pub(super) fn choose(
    settings: &Settings,
    lab: &Lab,
    store: &Store,
    comparisons: &[Comparison],
    precedence: Precedence,
) -> Result<()> {
    let over = match precedence {
        Precedence::OverConfig => {
            parse::configured_comparisons(settings, lab, Purpose::Campaign).unwrap_or_default()
        }
        Precedence::UnderConfig => Vec::new(),
    };
    let choice = Choice {
        comparisons: comparisons.to_vec(),
        over,
    };

    lab.trust.keep_typed();
    store.write(|writer| writer.set(Key::CHOICE, &choice))
}
