//! Chains: taking a step by mutation or by hand, and reading a chain back.

use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::Workspace;
use super::{Env, Target};
use crate::commands;
use crate::domain::{
    Author, Change, Comparison, Finding, Kind, Problem, Program, ProgramId, Seed, Threshold,
};
use crate::judge::{Judge, Subject};
use crate::language::{self, Mutation};
use crate::llm::Instruction;
use crate::mutate::{self, MutationChoice};
use crate::store::Keep;

/// Judges a step that is not dead code in a chain of dead code: its sizes are shown, and are no finding.
const NEVER: Threshold = Threshold {
    bytes: u32::MAX as u64,
    percent: 0.0,
};

/// A tree of programs, each step before those that branch from it.
#[derive(Debug, Clone, Default)]
pub struct Chain {
    pub steps: Vec<ChainStep>,
}

#[derive(Debug, Clone)]
pub struct ChainStep {
    pub program: Arc<Program>,
    /// Its place in `steps`.
    pub parent: Option<usize>,
    /// Under the chain's comparison, if it has been.
    pub judged: Option<Finding>,
}

impl Chain {
    pub fn position(&self, program: &ProgramId) -> Option<usize> {
        self.steps
            .iter()
            .position(|step| step.program.id() == program)
    }

    /// From the root to `step`.
    pub fn path(&self, step: usize) -> Vec<usize> {
        let mut path: Vec<usize> =
            std::iter::successors(Some(step), |&at| self.steps.get(at)?.parent).collect();
        path.reverse();
        path
    }
}

/// How a step is to be taken.
pub enum How<'a> {
    /// By the built-in mutation of this name, or by any.
    Builtin(Option<&'a str>),
    /// With what is to hear of the reply as it comes.
    Model(Instruction, &'a dyn Fn(&str)),
}

/// Stores a file or a program as the start of a chain, under the comparison that shows most.
pub fn open(env: &Env, target: Target) -> Result<Finding> {
    let program = match target {
        Target::Finding(finding) => return Ok(*finding),
        Target::Program(program) => program,
    };
    let best = most_telling(commands::check::check(env, &program, None)?)
        .context("there is no comparison to make")?;
    refuse_if_rejected(&best)?;
    commands::check::save(env, &[], std::slice::from_ref(&best))?;
    Ok(best)
}

/// The model's mutation that the flags call for, if they call for one.
pub fn flagged_instruction(
    env: &Env,
    language: crate::domain::Language,
) -> Result<Option<Instruction>> {
    let (flags, mut instructions) = (
        &env.settings.flags,
        commands::models::prompts().instructions(language),
    );
    match flags.mutation.as_deref().map(MutationChoice::parse) {
        Some(MutationChoice::OfModel(name)) => instructions.retain(|one| one.name == name),
        None if flags
            .generators
            .iter()
            .any(|name| crate::generate::asks_a_model(name)) => {}
        _ => return Ok(None),
    }
    let drawn = rand::seq::IteratorRandom::choose(
        instructions.into_iter(),
        &mut flags.seed.unwrap_or_else(|| Seed(rand::random())).rng(),
    );
    Ok(Some(drawn.ok_or_else(Instruction::unknown)?))
}

/// Mutates the target, and judges and stores the result.
pub fn mutate(env: &Env, target: &Target, how: How, seed: Option<Seed>) -> Result<Vec<Finding>> {
    let (parent, kind) = match target {
        Target::Program(program) => (program, env.settings.flags.kind),
        Target::Finding(finding) => (&finding.program, Some(finding.judgement.comparison.kind)),
    };
    let allowed =
        |mutation: &Mutation| f64::from(kind != Some(Kind::DeadCode) || mutation.adds_dead_code);
    let seed = seed.unwrap_or_else(|| Seed(rand::random()).nth(0));
    let mut child = match how {
        How::Builtin(name) => mutate::step(parent, name, seed, allowed)?,
        How::Model(instruction, on_text) => {
            commands::models::ask_model(env, parent, &instruction, seed, on_text)?
        }
    };
    child.origin.author = Author::User;
    match target {
        Target::Finding(from) if !env.overrides_stored() => step(env, from, child),
        _ => {
            let is_dead = language::is_dead_step(&child);
            if kind == Some(Kind::DeadCode) && !is_dead {
                bail!(Problem::new(
                    "a dead-code comparison needs a mutation that adds dead code",
                    "choose one whose name starts with `dead-`"
                ));
            }
            let judged = commands::check::check(env, &Arc::new(child), is_dead.then_some(parent))?;
            commands::check::save(env, &[parent], &judged)?;
            Ok(judged)
        }
    }
}

/// Judges and stores what the user made of a program in their editor.
pub fn edit(env: &Env, from: &Finding, source: Vec<u8>) -> Result<Vec<Finding>> {
    if source.len() > language::LARGEST_SOURCE {
        bail!(Problem::new(
            format!(
                "the edited source is past the limit of {} MB",
                language::LARGEST_SOURCE >> 20
            ),
            "make it smaller"
        ));
    }
    let mut child = from.program.child(source, Change::Edit);
    child.origin.author = Author::User;
    step(env, from, child)
}

/// The step under its chain's comparison and then, if its dead code left a trace, that finding too.
fn step(env: &Env, from: &Finding, child: Program) -> Result<Vec<Finding>> {
    let (child, own) = (Arc::new(child), &from.judgement.comparison);
    let lab = &env.lab;
    let mut comparisons = vec![for_step(own, &child)];
    if own.kind != Kind::DeadCode && language::is_dead_step(&child) {
        comparisons.push(Comparison::dead_code(
            own.suspect.clone(),
            env.settings.threshold(Threshold::ANY_GROWTH, None),
        ));
    }
    let mut judge = Judge::for_reading(&from.judgement.measure);
    if lab.identify(&own.suspect)? == from.judgement.suspect.compiler {
        judge.remember(from.program.id(), &from.judgement.suspect);
    }
    let judgements = judge.judge_all(
        lab,
        Subject {
            program: &child,
            parent: Some(&from.program),
        },
        &comparisons,
    )?;
    let mut judged: Vec<Finding> = judgements
        .into_iter()
        .map(|judgement| Finding::new(Arc::clone(&child), judgement))
        .collect();
    judged.retain(|finding| finding.is_found() || finding.judgement.comparison.same_builds(own));
    commands::check::save(env, &[&from.program], &judged)?;
    Ok(judged)
}

/// The tree that a finding is in. It compiles nothing.
pub fn chain(workspace: &Workspace, finding: &Finding) -> Result<Chain> {
    let store = workspace.store()?;
    let links = store.tree(finding.program.id())?;
    let mut chain = Chain::default();
    let mut open: Vec<(usize, Option<usize>)> =
        links.first().map(|_| (0, None)).into_iter().collect();
    while let Some((link, parent)) = open.pop() {
        let id = &links[link].id;
        let mut judged = if id == finding.program.id() {
            vec![finding.clone()]
        } else {
            store.judged(id)?
        };
        judged.retain(|other| {
            other
                .judgement
                .comparison
                .same_builds(&finding.judgement.comparison)
        });
        let program = judged.first().map_or_else(
            || store.program(id),
            |judged| Ok(Arc::clone(&judged.program)),
        )?;
        chain.steps.push(ChainStep {
            program,
            parent,
            judged: judged.into_iter().next(),
        });
        let mut children: Vec<usize> = (link + 1..links.len())
            .filter(|&child| links[child].origin.parent.as_ref() == Some(id))
            .collect();
        children.sort_by_key(|&child| std::cmp::Reverse(links[child].serial));
        open.extend(
            children
                .into_iter()
                .map(|child| (child, Some(chain.steps.len() - 1))),
        );
    }
    Ok(chain)
}

/// Judges the steps that a campaign only screened, under the comparison of `finding`.
pub fn measure_chain(env: &Env, chain: &Chain, finding: &Finding) -> Result<()> {
    let mut judge = Judge::for_reading(&finding.judgement.measure);
    for (done, step) in chain
        .steps
        .iter()
        .enumerate()
        .filter(|(_, step)| step.judged.is_none())
    {
        env.lab
            .control
            .report(format!("step {done} of {}", chain.steps.len()));
        let parent = step.parent.map(|parent| &*chain.steps[parent].program);
        save_step(
            env,
            &judge_step(env, &mut judge, &step.program, parent, finding)?,
        )?;
    }
    Ok(())
}

/// The step before, under the same comparison.
pub fn parent_step(env: &Env, finding: &Finding) -> Result<Finding> {
    let store = env.workspace.store()?;
    let parent = store.program(
        finding
            .program
            .origin
            .parent
            .as_ref()
            .context("this is the start of its chain")?,
    )?;
    let known = store.judged(parent.id())?.into_iter().find(|other| {
        other
            .judgement
            .comparison
            .same_builds(&finding.judgement.comparison)
    });
    if let Some(known) = known {
        return Ok(known);
    }
    let before = parent
        .origin
        .parent
        .as_ref()
        .map(|id| store.program(id))
        .transpose()?;
    let judged = judge_step(
        env,
        &mut Judge::for_reading(&finding.judgement.measure),
        &parent,
        before.as_deref(),
        finding,
    )?;
    save_step(env, &judged).map(|()| judged)
}

/// Looking at a chain adds nothing to the inbox.
fn save_step(env: &Env, step: &Finding) -> Result<()> {
    env.workspace
        .store()?
        .write(|writer| writer.put_finding(step, Keep::AsStep).map(drop))
}

/// Judges a step as `like`, another step of its chain, was judged.
pub(super) fn judge_step(
    env: &Env,
    judge: &mut Judge,
    step: &Arc<Program>,
    parent: Option<&Program>,
    like: &Finding,
) -> Result<Finding> {
    let subject = Subject {
        program: step,
        parent: parent.or(Some(step)),
    };
    Ok(Finding::new(
        Arc::clone(step),
        judge.judge(
            &env.lab,
            subject,
            &for_step(&like.judgement.comparison, step),
        )?,
    ))
}

/// Of one program under several comparisons.
pub(super) fn most_telling(judged: Vec<Finding>) -> Option<Finding> {
    judged.into_iter().rev().max_by_key(|finding| {
        let judgement = &finding.judgement;
        let is_fair = judgement.comparison.kind != Kind::Cross;
        (
            std::cmp::Reverse(judgement.verdict),
            judgement.rejection().is_none(),
            is_fair,
            judgement.gap(),
        )
    })
}

fn for_step(comparison: &Comparison, step: &Program) -> Comparison {
    match comparison.kind {
        Kind::DeadCode if !language::is_dead_step(step) => comparison.with_threshold(NEVER),
        Kind::DeadCode if comparison.threshold == NEVER => {
            comparison.with_threshold(Threshold::ANY_GROWTH)
        }
        _ => comparison.clone(),
    }
}

/// The error for a program that a build only rejects.
pub fn refuse_if_rejected(finding: &Finding) -> Result<(), Problem> {
    let Some(side) = finding.judgement.rejection() else {
        return Ok(());
    };
    let message = format!(
        "`{}` gives no size for {}: {}",
        side.build,
        finding.program.main().name,
        side.message.as_deref().unwrap_or_default()
    );
    Err(Problem::new(
        message,
        side.hint.as_deref().unwrap_or(
            "correct the file, or pass what it needs after `--`, such as `-- -Iinclude -DX`",
        ),
    ))
}
