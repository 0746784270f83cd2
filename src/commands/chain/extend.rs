//! Adds a step to a chain, by a mutation or by the user's own edit.

use std::sync::Arc;

use anyhow::{Result, bail};
use rand::seq::IteratorRandom;

use super::comparison_for_step;
use crate::commands::{Env, Target, check, models};
use crate::domain::{
    Author, Change, Comparison, Finding, Kind, Language, Problem, Program, Seed, Threshold,
};
use crate::generate;
use crate::judge::{Judge, Subject};
use crate::language::{self, LARGEST_SOURCE, Mutation};
use crate::llm::Instruction;
use crate::mutate::{self, MutationChoice};

/// How a step is to be taken.
pub enum How<'a> {
    /// By the built-in mutation of this name, or by any.
    Builtin(Option<&'a str>),
    /// By a model. The function is given the reply as it comes.
    Model(Instruction, &'a dyn Fn(&str)),
}

/// Mutates the target, and judges and stores the result.
pub fn mutate(env: &Env, target: &Target, how: How, seed: Option<Seed>) -> Result<Vec<Finding>> {
    let parent = target.program();
    let kind = match target {
        Target::Program(_) => env.settings.flags.kind,
        Target::Finding(finding) => Some(finding.judgement.comparison.kind),
    };
    let needs_dead_code = kind == Some(Kind::DeadCode);

    let seed = seed.unwrap_or_else(|| Seed(rand::random()).nth(0));
    let weight = |mutation: &Mutation| f64::from(!needs_dead_code || mutation.adds_dead_code);
    let mut child = match how {
        How::Builtin(name) => mutate::step(parent, name, seed, weight)?,
        How::Model(instruction, on_text) => {
            models::ask_model(env, parent, &instruction, seed, on_text)?
        }
    };
    child.origin.author = Author::User;

    if let Target::Finding(from) = target
        && !env.overrides_stored()
    {
        return add_step(env, from, child);
    }

    let adds_dead_code = language::is_dead_step(&child);
    if needs_dead_code && !adds_dead_code {
        bail!(Problem::new(
            "a dead-code comparison needs a mutation that adds dead code",
            "choose one whose name starts with `dead-`"
        ));
    }
    let judged = check::check(env, &Arc::new(child), adds_dead_code.then_some(parent))?;
    check::save(env, &[parent], &judged)?;
    Ok(judged)
}

/// Judges and stores what the user made of a program in their editor.
pub fn edit(env: &Env, from: &Finding, source: Vec<u8>) -> Result<Vec<Finding>> {
    if source.len() > LARGEST_SOURCE {
        let megabytes = LARGEST_SOURCE >> 20;
        bail!(Problem::new(
            format!("the edited source is past the limit of {megabytes} MB"),
            "make it smaller"
        ));
    }

    let mut child = from.program.child(source, Change::Edit);
    child.origin.author = Author::User;
    add_step(env, from, child)
}

/// The instruction for a model that the flags call for, if they call for one.
pub fn flagged_instruction(env: &Env, language: Language) -> Result<Option<Instruction>> {
    let flags = &env.settings.flags;
    let mut instructions = models::prompts().instructions(language);
    let names_a_model = flags
        .generators
        .iter()
        .any(|name| generate::asks_a_model(name));

    match flags.mutation.as_deref().map(MutationChoice::parse) {
        Some(MutationChoice::OfModel(name)) => {
            instructions.retain(|instruction| instruction.name == name);
        }
        None if names_a_model => {}
        _ => return Ok(None),
    }

    let seed = flags.seed.unwrap_or_else(|| Seed(rand::random()));
    let drawn = instructions.into_iter().choose(&mut seed.rng());
    Ok(Some(drawn.ok_or_else(Instruction::unknown)?))
}

/// Judges and stores a child of `from`. Gives it under its chain's comparison and then, if it adds
/// dead code that left a trace, that finding too.
fn add_step(env: &Env, from: &Finding, child: Program) -> Result<Vec<Finding>> {
    let child = Arc::new(child);
    let of_chain = &from.judgement.comparison;

    let mut comparisons = vec![comparison_for_step(of_chain, &child)];
    if of_chain.kind != Kind::DeadCode && language::is_dead_step(&child) {
        let threshold = env.settings.threshold(Threshold::ANY_GROWTH, None);
        comparisons.push(Comparison::dead_code(of_chain.suspect.clone(), threshold));
    }

    let mut judge = Judge::for_reading(&from.judgement.measure);
    if env.lab.identify(&of_chain.suspect)? == from.judgement.suspect.compiler {
        judge.remember(from.program.id(), &from.judgement.suspect);
    }
    let subject = Subject {
        program: &child,
        parent: Some(&from.program),
    };

    let mut judged = Vec::new();
    for judgement in judge.judge_all(&env.lab, subject, &comparisons)? {
        let finding = Finding::new(Arc::clone(&child), judgement);
        if finding.is_found() || finding.judgement.comparison.same_builds(of_chain) {
            judged.push(finding);
        }
    }
    check::save(env, &[&from.program], &judged)?;
    Ok(judged)
}
