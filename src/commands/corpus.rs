//! Seeds and training data, from a folder of source or from a workspace's chains.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail};

use super::Env;
use crate::commands;
use crate::corpus::{self, Example, Filter, Sieve};
use crate::domain::{Hint, Language, Origin, Problem, Program, Seed, Validity};
use crate::{language, process};

const TRAINING: &str = "train.jsonl";
pub(super) const LONGEST_SEED: usize = 8 * corpus::LONGEST;

#[derive(Debug, Default)]
pub struct Corpus {
    pub seeds: usize,
    pub examples: usize,
    pub dropped: BTreeMap<Filter, u64>,
}

impl Corpus {
    pub fn words(&self, output: &Path) -> String {
        let [seeds, examples] = [(self.seeds, "seed"), (self.examples, "example")]
            .map(|(count, noun)| crate::domain::counted(count as u64, noun));
        format!(
            "wrote {seeds} to {0}/seeds, and {examples} to {0}/{TRAINING}",
            output.display()
        )
    }
}

/// Whether we have written to `folder` before. A `train.jsonl` alone may be the user's own.
fn is_corpus(folder: &Path) -> bool {
    let training = folder.join(TRAINING).metadata();
    training.is_ok_and(|file| file.len() == 0 || folder.join("seeds").is_dir())
}

/// The files of a folder in any of `languages`, in the order of their paths. Of a long one it reads only the start.
pub(super) fn sources(env: &Env, folder: &Path, languages: &[Language]) -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry.hint(
            || format!("can't read {}", folder.display()),
            "check the path",
        )?;
        let suffix = entry
            .path()
            .extension()
            .and_then(|suffix| suffix.to_str())
            .unwrap_or_default();
        let Some(&language) = languages
            .iter()
            .find(|language| language.has_suffix(suffix) && entry.path().is_file())
        else {
            continue;
        };
        let mut source = Vec::new();
        let read = std::fs::File::open(entry.path())
            .and_then(|file| file.take(LONGEST_SEED as u64 + 1).read_to_end(&mut source));
        read.hint(
            || format!("can't read {}", entry.path().display()),
            "check its permissions",
        )?;
        env.lab.control.check()?;
        programs.push(Program::single(language, source, Origin::default()));
    }
    Ok(programs)
}

/// With no language named, it takes the one that most of the folder's files are in.
pub fn corpus(env: &Env, folder: &Path, output: &Path) -> Result<Corpus> {
    super::report::ensure_free(output, is_corpus(output))?;
    let mut programs = sources(env, folder, &commands::languages::languages(&env.settings))?;
    let count = |language: &Language| {
        programs
            .iter()
            .filter(|program| program.language() == *language)
            .count()
    };
    let Some(language) = commands::languages::languages(&env.settings)
        .into_iter()
        .filter(|language| count(language) > 0)
        .max_by_key(count)
    else {
        bail!(Problem::new(
            format!("{} holds no source that bloathound knows", folder.display()),
            "check the path and --language"
        ));
    };
    let (mut sieve, mut done, all) = (Sieve::default(), 0, programs.len());
    programs.retain(|program| {
        done += 1;
        env.lab.control.report(format!("{done} of {all} files"));
        !env.lab.control.is_cancelled() && program.language() == language && sieve.pass(program)
    });
    env.lab.control.check()?;
    write(
        output,
        &programs,
        &programs.iter().map(corpus::example).collect::<Vec<_>>(),
        sieve.dropped,
    )
}

/// Each step of each chain that ended in a finding, as the prompt that would ask for it and the reply.
pub fn corpus_of_chains(env: &Env, output: &Path) -> Result<Corpus> {
    super::report::ensure_free(output, is_corpus(output))?;
    let (store, prompts, mut seen) = (
        env.workspace.store()?,
        commands::models::prompts(),
        HashSet::new(),
    );
    let (mut seeds, mut examples) = (Vec::new(), Vec::new());
    for cause in store.causes()? {
        for row in store
            .findings_of(&cause.id)?
            .iter()
            .filter(|row| row.validity != Validity::Undefined)
        {
            let mut step = store.finding(&row.id)?.program;
            let before = examples.len();
            let end = Program::clone(&step);
            while let Some(parent) = step
                .origin
                .parent
                .as_ref()
                .filter(|_| !step.origin.is_reduction() && seen.insert(step.id().clone()))
            {
                let (parent, language) = (store.program(parent)?, step.language());
                let about = language::mutations(language)
                    .iter()
                    .find(|mutation| Some(mutation.name) == step.origin.mutation());
                let asked = about.map(|mutation| {
                    prompts.render(
                        language,
                        "chain",
                        &parent.text(),
                        &format!("add {}.", mutation.about),
                        Seed(0),
                    )
                });
                let prompt = asked
                    .transpose()?
                    .flatten()
                    .or_else(|| Some(step.origin.exchange.as_ref()?.prompt.clone()));
                examples.extend(prompt.map(|prompt| Example {
                    prompt,
                    completion: format!(
                        "\n```{}\n{}\n```",
                        language.suffix(),
                        step.text().trim_end()
                    ),
                }));
                step = parent;
            }
            seeds.extend((examples.len() > before).then_some(end));
            env.lab.control.check()?;
        }
    }
    write(output, &seeds, &examples, BTreeMap::new())
}

fn write(
    output: &Path,
    seeds: &[Program],
    examples: &[Example],
    dropped: BTreeMap<Filter, u64>,
) -> Result<Corpus> {
    let lines: String = examples
        .iter()
        .map(|example| format!("{}\n", serde_json::json!(example)))
        .collect();
    let files = seeds.iter().map(|seed| {
        (
            format!("seeds/{}.{}", seed.id(), seed.language().suffix()),
            seed.source(),
        )
    });
    for (name, bytes) in [(TRAINING.to_owned(), lines.as_bytes())]
        .into_iter()
        .chain(files)
    {
        process::write_within(output, &name, bytes).hint(
            || format!("can't write in {}", output.display()),
            "check the path, and for free space",
        )?;
    }
    Ok(Corpus {
        seeds: seeds.len(),
        examples: examples.len(),
        dropped,
    })
}
