//! Turns the text of builds, typed or in the config, into comparisons.

use std::path::Path;

use anyhow::{Result, bail};

use super::Purpose;
use crate::commands::{Env, languages};
use crate::config::{ComparisonEntry, Settings};
use crate::domain::{Build, Comparison, Compiler, Kind, Problem};
use crate::toolchain::{self, Lab};

/// What can follow `-O`.
const LEVELS: [&str; 8] = ["s", "z", "g", "0", "1", "2", "3", "fast"];

/// The comparison of `--suspect` and `--reference`, if they are given.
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

/// A comparison that the user has just typed. Typing its builds accepts them.
pub fn typed_comparison(
    env: &Env,
    suspect: &str,
    references: &[String],
    kind: Option<Kind>,
    purpose: Purpose,
) -> Result<Comparison> {
    let references = references
        .iter()
        .map(|text| typed_build(&env.lab, text))
        .collect::<Result<_>>()?;

    let draft = Draft {
        suspect: typed_build(&env.lab, suspect)?,
        references,
        kind,
        entry: None,
    };
    complete(&env.settings, &env.lab, draft, purpose)
}

pub(super) fn configured_comparisons(
    settings: &Settings,
    lab: &Lab,
    purpose: Purpose,
) -> Result<Vec<Comparison>> {
    let build = |text: &String| configured_build(settings, lab, text);

    let mut drafts = Vec::new();
    for entry in &settings.file.comparison {
        drafts.push(Draft {
            suspect: build(&entry.suspect)?,
            references: entry.reference.0.iter().map(build).collect::<Result<_>>()?,
            kind: entry.kind.map(|name| name.0),
            entry: Some(entry),
        });
    }

    // Completing a draft runs its compilers, so the user is asked about all of them at once first.
    let builds = drafts.iter().flat_map(Draft::builds);
    lab.trust.check(builds.map(Build::words))?;

    drafts
        .into_iter()
        .map(|draft| complete(settings, lab, draft, purpose))
        .collect()
}

/// A command that the user has just typed, which accepts it.
pub(in crate::commands) fn typed_build(lab: &Lab, text: &str) -> Result<Build> {
    let build = toolchain::anchor(Build::parse(text)?, Path::new("."));
    lab.trust.note_typed(build.words());
    Ok(build)
}

/// A command in the config. Its paths start from the config's folder, and naming the config with
/// `--config` accepts it.
pub(in crate::commands) fn configured_build(
    settings: &Settings,
    lab: &Lab,
    text: &str,
) -> Result<Build> {
    let build = toolchain::anchor(Build::parse(text)?, settings.base());
    if settings.flags.config.is_some() {
        lab.trust.note_typed(build.words());
    }
    Ok(build)
}

/// A comparison as the user has given it, before its compilers are asked what they are.
struct Draft<'a> {
    suspect: Build,
    references: Vec<Build>,
    kind: Option<Kind>,
    /// Its entry, if it comes from the config.
    entry: Option<&'a ComparisonEntry>,
}

impl Draft<'_> {
    fn builds(&self) -> impl Iterator<Item = &Build> {
        self.references.iter().chain([&self.suspect])
    }

    /// The references to compare with. For dead code that is the suspect itself.
    fn checked_references(&self) -> Result<Vec<Build>> {
        let suspect = &self.suspect;

        if self.kind == Some(Kind::DeadCode) {
            if self.references.iter().any(|reference| reference != suspect) {
                bail!(Problem::new(
                    "a dead-code comparison has one build on both sides",
                    "leave the reference out"
                ));
            }
            return Ok(vec![suspect.clone()]);
        }

        if self.references.is_empty() {
            bail!(Problem::new(
                format!("`{suspect}` has no reference"),
                "name a build to compare it with, such as --reference 'gcc -O2'"
            ));
        }
        Ok(self.references.clone())
    }
}

/// Checks a draft, and works out what it leaves open: its kind, language and threshold.
fn complete(settings: &Settings, lab: &Lab, draft: Draft, purpose: Purpose) -> Result<Comparison> {
    for build in draft.builds() {
        refuse_mistyped_level(build.words())?;
    }

    let compiler = lab.identify(&draft.suspect)?;
    let references = draft.checked_references()?;
    let inferred_kind = infer_kind(lab, &compiler, &references)?;
    let kind = draft.kind.unwrap_or(inferred_kind);

    let language = match draft.entry.and_then(|entry| entry.language.as_deref()) {
        Some(name) => settings.language(name)?,
        None => languages::of_build(settings, lab, &draft.suspect)?,
    };

    Ok(Comparison {
        kind,
        suspect: draft.suspect,
        references,
        threshold: settings.threshold(purpose.threshold(kind), draft.entry),
        language,
    })
}

/// The reference that is least like the suspect decides the kind.
fn infer_kind(lab: &Lab, suspect: &Compiler, references: &[Build]) -> Result<Kind> {
    let mut kinds = Vec::new();
    for reference in references {
        kinds.push(Kind::infer(suspect, &lab.identify(reference)?));
    }

    if kinds.contains(&Kind::Cross) {
        Ok(Kind::Cross)
    } else if kinds.contains(&Kind::Version) {
        Ok(Kind::Version)
    } else {
        Ok(Kind::Pipeline)
    }
}

/// A compiler reads `-os` as the name of its output, and then does not optimise.
pub(in crate::commands) fn refuse_mistyped_level(words: &[String]) -> Result<()> {
    for word in words {
        if let Some(level) = word.strip_prefix("-o").map(str::to_lowercase)
            && LEVELS.contains(&level.as_str())
        {
            bail!(Problem::new(
                format!("`{word}` names an output file, and is no level"),
                format!("write -O{level}, with a capital O")
            ));
        }
    }
    Ok(())
}
