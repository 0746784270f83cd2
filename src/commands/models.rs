//! The models that the user has named, and the steps that they take by hand.

use anyhow::{Result, bail};

use super::{Env, Recipient};
use crate::commands;
use crate::config::{ModelEntry, assets};
use crate::domain::{Problem, Program, Request, Seed};
use crate::llm::{self, Base, Fault, Instruction, Model, Prompts, Question};
use crate::mutate::model;
use crate::process::{self, Cancelled, Secret};
use crate::store::Key;

/// A model as something to accept: a config could send any variable to any address.
pub(super) fn words(entry: &ModelEntry) -> Vec<String> {
    [
        "ask",
        &entry.name,
        "at",
        &entry.url,
        "with-key",
        &entry.key_env,
    ]
    .map(String::from)
    .to_vec()
}

fn model(entry: &ModelEntry) -> Result<Model> {
    if entry.name.is_empty() || entry.url.is_empty() {
        bail!(Problem::new(
            "a model needs both a name and an address",
            "give --llm-model with --llm-url, or `name` and `url` in [[model]]"
        ));
    }
    Ok(Model {
        name: entry.name.clone(),
        url: Base::parse(&entry.url)?,
        key: Secret::from_env(&entry.key_env),
        key_variable: entry.key_env.clone(),
        reply_tokens: entry.reply_tokens.get().into(),
        temperature: entry.temperature,
        patience: entry.timeout.0,
        in_flight: entry.in_flight.get().into(),
        tokens: entry.token_budget,
        refused_fields: Default::default(),
    })
}

/// It has no key, so it is sent none.
fn ollama(name: &str) -> ModelEntry {
    ModelEntry {
        name: name.to_owned(),
        url: llm::OLLAMA.to_owned(),
        key_env: "OLLAMA_HAS_NO_KEY".to_owned(),
        ..ModelEntry::default()
    }
}

fn as_error(fault: Fault) -> anyhow::Error {
    match fault {
        Fault::Cancelled => Cancelled.into(),
        Fault::Lasting(problem) | Fault::NoCompletions(problem) | Fault::NoAnswer(problem, _) => {
            problem.into()
        }
        fault => Problem::new(
            fault.to_string(),
            "check that the server is up, and try again",
        )
        .into(),
    }
}

pub fn prompts() -> Prompts {
    Prompts::new(assets::prompts())
}

/// The flags' one, or else the config's, or else the one that was chosen in the explorer.
pub(super) fn named_models(env: &Env) -> Result<Vec<ModelEntry>> {
    let (flags, configured) = (&env.settings.flags, &env.settings.file.model);
    if flags.config.is_some() {
        for entry in configured {
            env.lab.trust.note_typed(&words(entry));
        }
    }
    if flags.llm_url.is_none() && flags.llm_model.is_none() {
        let chosen = env
            .workspace
            .open()?
            .filter(|_| configured.is_empty())
            .map(|store| store.get(Key::OLLAMA))
            .transpose()?;
        return Ok(configured
            .iter()
            .cloned()
            .chain(chosen.flatten().map(|name| ollama(&name)))
            .collect());
    }
    let like = configured
        .iter()
        .find(|entry| Some(&entry.name) == flags.llm_model.as_ref())
        .or(configured.first());
    let like = like.cloned().unwrap_or_default();
    let mut entry = ModelEntry {
        name: flags.llm_model.clone().unwrap_or_else(|| like.name.clone()),
        ..like.clone()
    };
    if let Some(url) = flags.llm_url.clone().filter(|url| *url != like.url) {
        // A key that the config has for one server is not for another.
        (entry.url, entry.key_env) = (url, ModelEntry::default().key_env);
    } else if !like.url.is_empty() {
        env.lab.trust.check([&words(&like)[..]])?;
    }
    env.lab.trust.note_typed(&words(&entry));
    Ok(vec![entry])
}

pub fn models(env: &Env) -> Result<Vec<Model>> {
    let entries = named_models(env)?;
    if let Some((_, twice)) = entries
        .iter()
        .enumerate()
        .find(|(at, entry)| entries[..*at].iter().any(|other| other.name == entry.name))
    {
        bail!(Problem::new(
            format!("two of [[model]] are named `{}`", twice.name),
            "keep one"
        ));
    }
    let models = entries.iter().map(model).collect::<Result<_>>()?;
    env.lab.trust.check(
        entries
            .iter()
            .map(words)
            .collect::<Vec<_>>()
            .iter()
            .map(Vec::as_slice),
    )?;
    Ok(models)
}

/// The models of a local Ollama. The user must have agreed to its being asked.
pub fn ollama_models(env: &Env) -> Result<Vec<String>> {
    let names = model(&ollama("any"))?
        .siblings(&env.lab.control)
        .map_err(as_error)?;
    if names.is_empty() {
        bail!(Problem::new(
            "Ollama has no model",
            "run `ollama pull llama3.1:8b`"
        ));
    }
    Ok(names)
}

/// Makes one of them the workspace's model.
pub fn use_ollama(env: &Env, name: &str) -> Result<()> {
    env.lab.trust.accept(&[words(&ollama(name))])?;
    env.workspace.store()?.write(|writer| {
        writer
            .set(Key::OLLAMA, &name.to_owned())
            .and_then(|()| writer.request(&Request::Enrol))
    })
}

/// The first model's mutation of `parent`. `on_text` hears of the reply as it comes.
pub(super) fn ask_model(
    env: &Env,
    parent: &Program,
    instruction: &Instruction,
    seed: Seed,
    on_text: &dyn Fn(&str),
) -> Result<Program> {
    let Some(asked) = models(env)?.into_iter().next() else {
        bail!(Problem::new(
            "no model has been named",
            "give --llm-url and --llm-model, or a [[model]] in the config"
        ));
    };
    if !process::has_sandbox() && !env.lab.may_go_unconfined {
        bail!(Problem::new(
            "this kernel has no sandbox to compile a model's code in",
            "see `unsandboxed` in the config"
        ));
    }
    commands::share::ensure_shared(env, parent, Recipient::Model)?;
    let prompt = prompts()
        .render(
            parent.language(),
            "chain",
            &parent.text(),
            &instruction.text,
            seed,
        )?
        .unwrap_or_default();
    env.lab
        .control
        .report(format!("waiting for {}", asked.name));
    let exchange = asked
        .ask(
            &Question {
                prompt,
                is_start: false,
                grammar: None,
                seed,
            },
            &env.lab.control,
            on_text,
        )
        .map_err(as_error)?;
    let mut child = model::step(parent, &asked.name, &instruction.name, exchange);
    // What the user asks for in their own words need not make the program more complex.
    let is_own = *instruction == Instruction::own(&instruction.text);
    let objection = if child.id() == parent.id() {
        Some("the reply changes nothing".to_owned())
    } else {
        model::objection(parent, &child).filter(|_| !is_own)
    };
    if let Some(objection) = objection {
        bail!(Problem::new(objection, "try again, or with a larger model"));
    }

    model::check_dead_code(
        &env.lab,
        &*env.machine.host(&env.lab, parent.language())?,
        instruction,
        parent,
        &mut child,
    )?;
    Ok(child)
}
