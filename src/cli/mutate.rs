//! `mutate`: takes one step of a chain, or lists the mutations.

use anyhow::Result;
use serde_json::json;

use super::args::MutateArgs;
use super::check::print_judgements;
use super::progress::with_progress;
use super::{Exit, Out, files, text};
use crate::commands::{Env, How, Target, chain, check, models};
use crate::domain::Finding;
use crate::language;
use crate::llm::Instruction;

pub fn mutate(env: &Env, args: &MutateArgs, out: Out) -> Result<Exit> {
    let target = match &args.target {
        Some(name) if !args.list => check::target(env, name, &args.context)?,
        _ => return list_mutations(env, out),
    };
    let judged = take_step(env, &target, args.ask.as_deref())?;

    if let Some(Finding { program, .. }) = judged.first() {
        files::write_source(program, args.output.as_deref(), out)?;

        if !out.json {
            let mutation = program.origin.mutation().unwrap_or_default();
            let diff = text::source_diff(target.program(), program);
            out.text(&format!("{mutation}\n{diff}"))?;
        }
    }

    let is_stored = true;
    Ok(print_judgements(&judged, is_stored, out)?.ignoring_findings())
}

/// Mutates the target and judges the result. A model makes the change if `--ask` or another flag
/// gives it an instruction, and a built-in mutation otherwise.
fn take_step(env: &Env, target: &Target, ask: Option<&str>) -> Result<Vec<Finding>> {
    let flags = &env.settings.flags;
    let instruction = match ask {
        Some(words) => Some(Instruction::own(words)),
        None => chain::flagged_instruction(env, target.program().language())?,
    };

    let control = &env.lab.control;
    let on_reply = |reply: &str| control.report(format!("{} bytes of reply", reply.len()));
    let how = match instruction {
        Some(instruction) => How::Model(instruction, &on_reply),
        None => How::Builtin(flags.mutation.as_deref()),
    };

    with_progress(env, "mutating", || {
        chain::mutate(env, target, how, flags.seed)
    })
}

/// Lists the built-in mutations, and then the instructions for a model.
fn list_mutations(env: &Env, out: Out) -> Result<Exit> {
    let language = env.settings.only_language.unwrap_or_default();
    let instructions = models::prompts().instructions(language);

    let print = |name: &str, about: &str, adds_dead_code: bool| {
        let object = json!({ "name": name, "about": about, "dead": adds_dead_code });
        out.either(&object, || format!("{name:<22}{about}"))
    };
    for mutation in language::mutations(language) {
        print(mutation.name, mutation.about, mutation.adds_dead_code)?;
    }
    for instruction in &instructions {
        print(
            &instruction.name,
            &instruction.text,
            instruction.adds_dead_code,
        )?;
    }
    Ok(Exit::Done)
}
