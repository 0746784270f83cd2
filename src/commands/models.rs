//! The models that the user has named, and the single steps that the user asks of them.

use anyhow::{Result, bail};

use super::{Env, Recipient, share};
use crate::config::{ModelEntry, Settings, assets};
use crate::domain::{Problem, Program, Request, Seed};
use crate::llm::{self, Base, Fault, Instruction, Model, Prompts, Question};
use crate::mutate::model;
use crate::process::{self, Cancelled, Secret};
use crate::store::Key;
use crate::toolchain::{Lab, Words};

/// The models that the user has named. Fails if one of them has not been accepted.
pub fn models(env: &Env) -> Result<Vec<Model>> {
    let entries = named_models(env)?;
    for (place, entry) in entries.iter().enumerate() {
        let earlier = &entries[..place];
        if earlier.iter().any(|other| other.name == entry.name) {
            bail!(Problem::new(
                format!("two of [[model]] are named `{}`", entry.name),
                "keep one"
            ));
        }
    }

    let models = entries.iter().map(model_of).collect::<Result<_>>()?;
    let commands: Vec<Words> = entries.iter().map(as_command).collect();
    env.lab.trust.check(commands.iter().map(Vec::as_slice))?;
    Ok(models)
}

pub fn prompts() -> Prompts {
    Prompts::new(assets::prompts())
}

/// The flags' model, or else the config's, or else the one that was chosen in the explorer.
pub(super) fn named_models(env: &Env) -> Result<Vec<ModelEntry>> {
    let flags = &env.settings.flags;
    let configured = &env.settings.file.model;

    if flags.config.is_some() {
        for entry in configured {
            env.lab.trust.note_typed(&as_command(entry));
        }
    }
    if flags.llm_url.is_some() || flags.llm_model.is_some() {
        return Ok(vec![flagged_model(&env.settings, &env.lab)?]);
    }

    if let Some(store) = env.workspace.open()?
        && configured.is_empty()
        && let Some(chosen) = store.get(Key::OLLAMA)?
    {
        return Ok(vec![ollama_entry(&chosen)]);
    }
    Ok(configured.clone())
}

/// What the flags leave open comes from the config's model of that name, or else from its first.
fn flagged_model(settings: &Settings, lab: &Lab) -> Result<ModelEntry> {
    let flags = &settings.flags;
    let configured = &settings.file.model;

    let namesake = configured
        .iter()
        .find(|entry| Some(&entry.name) == flags.llm_model.as_ref());
    let template = namesake.or(configured.first()).cloned().unwrap_or_default();

    let mut entry = template.clone();
    if let Some(name) = &flags.llm_model {
        entry.name.clone_from(name);
    }
    if let Some(url) = &flags.llm_url
        && *url != template.url
    {
        entry.url.clone_from(url);
        // A key that the config has for one server is not for another.
        entry.key_env = ModelEntry::default().key_env;
    } else if !template.url.is_empty() {
        lab.trust.check([as_command(&template).as_slice()])?;
    }

    lab.trust.note_typed(&as_command(&entry));
    Ok(entry)
}

/// A model must be accepted as a command is, since a config could send any variable to any address.
pub(super) fn as_command(entry: &ModelEntry) -> Words {
    let words = [
        "ask",
        &entry.name,
        "at",
        &entry.url,
        "with-key",
        &entry.key_env,
    ];
    words.map(String::from).to_vec()
}

fn model_of(entry: &ModelEntry) -> Result<Model> {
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
        needs_grammar: entry.grammar,
        patience: entry.timeout.0,
        in_flight: entry.in_flight.get().into(),
        tokens: entry.token_budget,
        refused_fields: Default::default(),
    })
}

/// The models of a local Ollama. The user must have agreed to its being asked.
pub fn ollama_models(env: &Env) -> Result<Vec<String>> {
    let server = model_of(&ollama_entry("any"))?;
    let names = server.siblings(&env.lab.control).map_err(as_error)?;

    if names.is_empty() {
        bail!(Problem::new(
            "Ollama has no model",
            "run `ollama pull llama3.1:8b`"
        ));
    }
    Ok(names)
}

/// Makes one of Ollama's models the workspace's.
pub fn use_ollama(env: &Env, name: &str) -> Result<()> {
    env.lab.trust.accept(&[as_command(&ollama_entry(name))])?;

    env.workspace.store()?.write(|writer| {
        writer.set(Key::OLLAMA, &name.to_owned())?;
        writer.request(&Request::Enrol)
    })
}

fn ollama_entry(name: &str) -> ModelEntry {
    ModelEntry {
        name: name.to_owned(),
        url: llm::OLLAMA.to_owned(),
        // Ollama needs no key, so it must not be sent the one that is meant for another server.
        key_env: "OLLAMA_HAS_NO_KEY".to_owned(),
        ..ModelEntry::default()
    }
}

/// The first model's mutation of `parent`. `on_text` is given the reply as it comes.
pub(super) fn ask_model(
    env: &Env,
    parent: &Program,
    instruction: &Instruction,
    seed: Seed,
    on_text: &dyn Fn(&str),
) -> Result<Program> {
    let lab = &env.lab;
    let language = parent.language();
    let asked = model_to_ask(env)?;
    share::ensure_shared(env, parent, Recipient::Model)?;

    let question = Question {
        prompt: prompts().step(parent, instruction, seed)?,
        is_start: false,
        grammar: None,
        seed,
    };
    lab.control.report(format!("waiting for {}", asked.name));
    let exchange = asked
        .ask(&question, &lab.control, on_text)
        .map_err(as_error)?;

    let mut child = model::step(parent, &asked.name, &instruction.name, exchange);
    if let Some(objection) = objection(parent, &child, instruction) {
        bail!(Problem::new(objection, "try again, or with a larger model"));
    }

    let host = env.machine.host(lab, language)?;
    model::check_dead_code(lab, &host, instruction, parent, &mut child)?;
    Ok(child)
}

/// The first model. Fails if there is none, or if its code could not be compiled safely.
fn model_to_ask(env: &Env) -> Result<Model> {
    let Some(first) = models(env)?.into_iter().next() else {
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
    Ok(first)
}

/// Why a model's reply is no step, if it is none.
fn objection(parent: &Program, child: &Program, instruction: &Instruction) -> Option<String> {
    if child.id() == parent.id() {
        return Some("the reply changes nothing".to_owned());
    }

    // What the user asks for in their own words need not make the program more complex.
    let is_in_own_words = *instruction == Instruction::own(&instruction.text);
    if is_in_own_words {
        return None;
    }
    model::objection(parent, child)
}

fn as_error(fault: Fault) -> anyhow::Error {
    match fault {
        Fault::Cancelled => Cancelled.into(),
        Fault::Lasting(problem) | Fault::NoCompletions(problem) | Fault::NoAnswer(problem, _) => {
            problem.into()
        }
        fault => {
            let hint = "check that the server is up, and try again";
            Problem::new(fault.to_string(), hint).into()
        }
    }
}
