//! Reads a chain back from the workspace, and judges the steps of it that were only screened.

mod extend;

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::{Env, Target, Workspace, check};
use crate::domain::{Comparison, Finding, Kind, Program, ProgramId, Threshold};
use crate::judge::{Judge, Subject};
use crate::language;
use crate::store::{Keep, Link, Store};
use crate::toolchain::Lab;

pub use extend::{How, edit, flagged_instruction, mutate};

/// In a chain of dead code, a step of another sort is judged by this threshold. Its sizes are
/// shown, but it is never a finding.
const UNREACHABLE: Threshold = Threshold {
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
    /// The parent's place in the chain's `steps`.
    pub parent: Option<usize>,
    /// The step under the chain's comparison, if it has been judged.
    pub judged: Option<Finding>,
}

impl Chain {
    pub fn position(&self, program: &ProgramId) -> Option<usize> {
        self.steps
            .iter()
            .position(|step| step.program.id() == program)
    }

    /// The places of the steps from the root to `step`.
    pub fn path(&self, step: usize) -> Vec<usize> {
        let parent_of = |&place: &usize| self.steps.get(place)?.parent;

        let mut path: Vec<usize> = std::iter::successors(Some(step), parent_of).collect();
        path.reverse();
        path
    }
}

/// The tree that a finding is in. Nothing is compiled.
pub fn chain(workspace: &Workspace, finding: &Finding) -> Result<Chain> {
    let store = workspace.store()?;
    let links = store.tree(finding.program.id())?;

    let mut steps = Vec::new();
    // Each link that is still to be visited waits here with its parent's place in `steps`.
    let mut unvisited = Vec::new();
    if !links.is_empty() {
        unvisited.push((0, None));
    }

    while let Some((link, parent)) = unvisited.pop() {
        let place = steps.len();
        steps.push(read_step(&store, &links[link].id, parent, finding)?);

        for child in children_newest_first(&links, link) {
            unvisited.push((child, Some(place)));
        }
    }
    Ok(Chain { steps })
}

/// One step of the chain that `finding` is in.
fn read_step(
    store: &Store,
    id: &ProgramId,
    parent: Option<usize>,
    finding: &Finding,
) -> Result<ChainStep> {
    let judged = if id == finding.program.id() {
        Some(finding.clone())
    } else {
        stored_like(store, id, finding)?
    };
    let program = match &judged {
        Some(judged) => Arc::clone(&judged.program),
        None => store.program(id)?,
    };

    Ok(ChainStep {
        program,
        parent,
        judged,
    })
}

fn children_newest_first(links: &[Link], parent: usize) -> Vec<usize> {
    let parent_id = &links[parent].id;

    let mut children: Vec<usize> = (parent + 1..links.len())
        .filter(|&child| links[child].origin.parent.as_ref() == Some(parent_id))
        .collect();
    children.sort_by_key(|&child| Reverse(links[child].serial));
    children
}

/// What is stored of a program under the same builds as `like`.
fn stored_like(store: &Store, program: &ProgramId, like: &Finding) -> Result<Option<Finding>> {
    let comparison = &like.judgement.comparison;
    let judged = store.judged(program)?;

    Ok(judged
        .into_iter()
        .find(|other| other.judgement.comparison.same_builds(comparison)))
}

/// Stores a file or a program as the start of a chain, under each comparison that has a gap. Gives
/// the one that shows most.
pub fn open(env: &Env, target: Target) -> Result<Finding> {
    let program = match target {
        Target::Finding(finding) => return Ok(*finding),
        Target::Program(program) => program,
    };

    let mut judged = check::check(env, &program, None)?;
    let best = check::most_telling(judged.clone())?;

    judged.retain(|finding| finding.is_found() || *finding == best);
    check::save(env, &[], &judged)?;
    Ok(best)
}

/// Judges the steps that a campaign only screened, under the comparison of `finding`.
pub fn measure_chain(env: &Env, chain: &Chain, finding: &Finding) -> Result<()> {
    let mut judge = Judge::for_reading(&finding.judgement.measure);
    let count = chain.steps.len();

    for (place, step) in chain.steps.iter().enumerate() {
        if step.judged.is_some() {
            continue;
        }
        env.lab.control.report(format!("step {place} of {count}"));

        let parent = step.parent.map(|parent| &*chain.steps[parent].program);
        let judged = judge_step(&env.lab, &mut judge, &step.program, parent, finding)?;
        save_step(&env.workspace, &judged)?;
    }
    Ok(())
}

/// The step before `finding`, under the same comparison.
pub fn parent_step(env: &Env, finding: &Finding) -> Result<Finding> {
    let store = env.workspace.store()?;
    let parent = stored_parent(&store, &finding.program)?;
    let parent = parent.context("this is the start of its chain")?;

    if let Some(known) = stored_like(&store, parent.id(), finding)? {
        return Ok(known);
    }

    let judged = judge_stored_step(&env.lab, &store, &parent, finding)?;
    save_step(&env.workspace, &judged)?;
    Ok(judged)
}

fn stored_parent(store: &Store, program: &Program) -> Result<Option<Arc<Program>>> {
    let parent = program.origin.parent.as_ref();
    parent.map(|id| store.program(id)).transpose()
}

/// Stores a finding as a mere step, so that looking at a chain adds nothing to the inbox.
fn save_step(workspace: &Workspace, step: &Finding) -> Result<()> {
    let store = workspace.store()?;
    store.write(|writer| writer.put_finding(step, Keep::AsStep).map(drop))
}

/// Like [`judge_step`], for a single step whose parent is in the store.
pub(super) fn judge_stored_step(
    lab: &Lab,
    store: &Store,
    step: &Arc<Program>,
    like: &Finding,
) -> Result<Finding> {
    let parent = stored_parent(store, step)?;
    let mut judge = Judge::for_reading(&like.judgement.measure);
    judge_step(lab, &mut judge, step, parent.as_deref(), like)
}

/// Judges a step as `like`, another step of its chain, was judged.
fn judge_step(
    lab: &Lab,
    judge: &mut Judge,
    step: &Arc<Program>,
    parent: Option<&Program>,
    like: &Finding,
) -> Result<Finding> {
    let subject = Subject {
        program: step,
        parent: parent.or(Some(step)),
    };
    let comparison = comparison_for_step(&like.judgement.comparison, step);

    let judgement = judge.judge(lab, subject, &comparison)?;
    Ok(Finding::new(Arc::clone(step), judgement))
}

/// A chain's comparison, with the threshold that suits one of its steps.
fn comparison_for_step(comparison: &Comparison, step: &Program) -> Comparison {
    if comparison.kind != Kind::DeadCode {
        comparison.clone()
    } else if !language::is_dead_step(step) {
        comparison.with_threshold(UNREACHABLE)
    } else if comparison.threshold == UNREACHABLE {
        comparison.with_threshold(Threshold::ANY_GROWTH)
    } else {
        comparison.clone()
    }
}
