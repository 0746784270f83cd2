//! Writes seeds and training data, from a folder of source or from a workspace's chains.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::output::{WRITE_HINT, ensure_free};
use super::{Env, languages, models, seeds};
use crate::corpus::{self, Example, Filter, Sieve};
use crate::domain::{Hint, Language, Problem, Program, ProgramId, Seed, Validity, counted};
use crate::llm::Prompts;
use crate::store::Store;
use crate::{language, process};

const TRAINING: &str = "train.jsonl";
const SEEDS: &str = "seeds";

/// How much has been written.
#[derive(Debug, Default)]
pub struct Corpus {
    pub seeds: usize,
    pub examples: usize,
    /// How many files each filter has left out.
    pub dropped: BTreeMap<Filter, u64>,
}

impl Corpus {
    pub fn words(&self, output: &Path) -> String {
        let seeds = counted(self.seeds as u64, "seed");
        let examples = counted(self.examples as u64, "example");
        let output = output.display();

        format!("wrote {seeds} to {output}/{SEEDS}, and {examples} to {output}/{TRAINING}")
    }
}

/// Makes a corpus of a folder's files. With no language named, it takes the one that most are in.
pub fn corpus(env: &Env, folder: &Path, output: &Path) -> Result<Corpus> {
    ensure_free(output, is_corpus)?;

    let languages = languages::in_use(&env.settings);
    let programs = seeds::read_folder(&env.lab, folder, &languages)?;
    let Some(language) = commonest_language(&languages, &programs) else {
        bail!(Problem::new(
            format!("{} holds no source that bloathound knows", folder.display()),
            "check the path and --language"
        ));
    };

    let control = &env.lab.control;
    let count = programs.len();
    let mut sieve = Sieve::default();
    let mut seeds = Vec::new();
    for (place, program) in programs.into_iter().enumerate() {
        control.report(format!("{} of {count} files", place + 1));
        control.check()?;
        if program.language() == language && sieve.pass(&program) {
            seeds.push(program);
        }
    }
    control.check()?;

    let examples: Vec<Example> = seeds.iter().map(corpus::example).collect();
    Ok(Corpus {
        dropped: sieve.dropped,
        ..write(output, &seeds, &examples)?
    })
}

fn commonest_language(languages: &[Language], programs: &[Program]) -> Option<Language> {
    let count = |language: &Language| {
        programs
            .iter()
            .filter(|program| program.language() == *language)
            .count()
    };

    languages
        .iter()
        .copied()
        .filter(|language| count(language) > 0)
        .max_by_key(count)
}

/// Makes a corpus of the chains that ended in a finding. Each of their steps is an example: the
/// prompt that would ask for it, and the reply.
pub fn corpus_of_chains(env: &Env, output: &Path) -> Result<Corpus> {
    ensure_free(output, is_corpus)?;

    let store = env.workspace.store()?;
    let prompts = models::prompts();
    let mut seen = HashSet::new();
    let mut seeds = Vec::new();
    let mut examples = Vec::new();

    for cause in store.causes()? {
        for row in store.findings_of(&cause.id)? {
            if row.validity == Validity::Undefined {
                continue;
            }

            let end = store.finding(&row.id)?.program;
            let new_examples = examples_of_chain(&store, &prompts, &end, &mut seen)?;
            if !new_examples.is_empty() {
                seeds.push(Program::clone(&end));
            }
            examples.extend(new_examples);
            env.lab.control.check()?;
        }
    }
    write(output, &seeds, &examples)
}

/// Walks back from the end of a chain, until its root, a reduction or a step that has been seen.
fn examples_of_chain(
    store: &Store,
    prompts: &Prompts,
    end: &Arc<Program>,
    seen: &mut HashSet<ProgramId>,
) -> Result<Vec<Example>> {
    let mut examples = Vec::new();
    let mut step = Arc::clone(end);

    while let Some(parent) = &step.origin.parent {
        if step.origin.is_reduction() || !seen.insert(step.id().clone()) {
            break;
        }

        let parent = store.program(parent)?;
        if let Some(prompt) = prompt_for(prompts, &parent, &step)? {
            let suffix = step.language().suffix();
            let completion = format!("\n```{suffix}\n{}\n```", step.text().trim_end());
            examples.push(Example { prompt, completion });
        }
        step = parent;
    }
    Ok(examples)
}

/// The prompt that would ask for a built-in mutation, or else the one that a model was given.
fn prompt_for(prompts: &Prompts, parent: &Program, step: &Program) -> Result<Option<String>> {
    let language = step.language();
    let built_in = language::mutations(language)
        .iter()
        .find(|mutation| Some(mutation.name) == step.origin.mutation());

    if let Some(mutation) = built_in {
        let instruction = format!("add {}.", mutation.about);
        let prompt = prompts.render("chain", parent, &instruction, Seed(0))?;
        if prompt.is_some() {
            return Ok(prompt);
        }
    }

    let exchange = step.origin.exchange.as_ref();
    Ok(exchange.map(|exchange| exchange.prompt.clone()))
}

/// Whether we have written to `folder` before. A `train.jsonl` alone may be the user's own.
fn is_corpus(folder: &Path) -> bool {
    let training = folder.join(TRAINING).metadata();
    training.is_ok_and(|file| file.len() == 0 || folder.join(SEEDS).is_dir())
}

fn write(output: &Path, seeds: &[Program], examples: &[Example]) -> Result<Corpus> {
    let what = || format!("can't write in {}", output.display());

    let lines: String = examples
        .iter()
        .map(|example| format!("{}\n", serde_json::json!(example)))
        .collect();
    process::write_within(output, TRAINING, lines.as_bytes()).hint(what, WRITE_HINT)?;

    for seed in seeds {
        let name = format!("{SEEDS}/{}.{}", seed.id(), seed.language().suffix());
        process::write_within(output, &name, seed.source()).hint(what, WRITE_HINT)?;
    }

    Ok(Corpus {
        seeds: seeds.len(),
        examples: examples.len(),
        dropped: BTreeMap::new(),
    })
}
