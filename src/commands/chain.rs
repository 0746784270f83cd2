//! Chains: taking a step by mutation or by hand, and reading a chain back.

use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::{Hound, Target};
use crate::domain::{Comparison, Finding, Kind, Problem, Program, ProgramId, Seed, Threshold};
use crate::judge::{Judge, Subject};
use crate::language::{self, Mutation};
use crate::llm::Instruction;
use crate::mutate;
use crate::store::{Keep, Store};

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

impl Hound {
    /// Stores a file or a program as the start of a chain, under the comparison that shows most.
    pub fn open(&self, target: Target) -> Result<Finding> {
        let program = match target {
            Target::Finding(finding) => return Ok(*finding),
            Target::Program(program) => program,
        };
        let best =
            most_telling(self.check(&program, None)?).context("there is no comparison to make")?;
        refuse_if_rejected(&best)?;
        self.save(&[], std::slice::from_ref(&best))?;
        Ok(best)
    }

    /// The model's mutation that the flags call for, if they call for one.
    pub fn flagged_instruction(
        &self,
        language: crate::domain::Language,
    ) -> Result<Option<Instruction>> {
        let (flags, mut instructions) =
            (&self.settings.flags, self.prompts().instructions(language));
        let is_models = |name: &String| name.starts_with(Instruction::PREFIX);
        match &flags.mutation {
            Some(name) if is_models(name) => instructions.retain(|one| one.name == *name),
            None if flags.generators.iter().any(is_models) => {}
            _ => return Ok(None),
        }
        let drawn = rand::seq::IteratorRandom::choose(
            instructions.into_iter(),
            &mut flags.seed.unwrap_or_else(|| Seed(rand::random())).rng(),
        );
        Ok(Some(drawn.ok_or_else(|| {
            Problem::new(
                "there is no such mutation to ask a model for",
                "`bloathound mutate --list` names them",
            )
        })?))
    }

    /// Mutates the target, and judges and stores the result.
    pub fn mutate(&self, target: &Target, how: How, seed: Option<Seed>) -> Result<Vec<Finding>> {
        let (parent, kind) = match target {
            Target::Program(program) => (program, self.settings.flags.kind),
            Target::Finding(finding) => (&finding.program, Some(finding.judgement.comparison.kind)),
        };
        let allowed = |mutation: &Mutation| {
            f64::from(kind != Some(Kind::DeadCode) || mutation.adds_dead_code)
        };
        let seed = seed.unwrap_or_else(|| Seed(rand::random()).nth(0));
        let mut child = match how {
            How::Builtin(name) => mutate::step(parent, name, seed, allowed)?,
            How::Model(instruction, on_text) => {
                self.ask_model(parent, &instruction, seed, on_text)?
            }
        };
        child.origin.generator = None;
        match target {
            Target::Finding(from) if !self.overrides_stored() => self.step(from, child),
            _ => {
                let is_dead = language::is_dead_step(&child);
                if kind == Some(Kind::DeadCode) && !is_dead {
                    bail!(Problem::new(
                        "a dead-code comparison needs a mutation that adds dead code",
                        "choose one whose name starts with `dead-`"
                    ));
                }
                let judged = self.check(&Arc::new(child), is_dead.then_some(parent))?;
                self.save(&[parent], &judged)?;
                Ok(judged)
            }
        }
    }

    /// Judges and stores what the user made of a program in their editor.
    pub fn edit(&self, from: &Finding, source: Vec<u8>) -> Result<Vec<Finding>> {
        if source.len() > language::LARGEST_SOURCE {
            bail!(Problem::new(
                format!(
                    "the edited source is past the limit of {} MB",
                    language::LARGEST_SOURCE >> 20
                ),
                "make it smaller"
            ));
        }
        let mut child = from.program.child(source, "edit");
        child.origin.generator = None;
        self.step(from, child)
    }

    /// The step under its chain's comparison and then, if its dead code left a trace, that finding too.
    fn step(&self, from: &Finding, child: Program) -> Result<Vec<Finding>> {
        self.ensure_trusted(from.commands())?;
        let (child, own) = (Arc::new(child), &from.judgement.comparison);
        let lab = self.lab.measuring(from.judgement.measure.clone());
        let mut comparisons = vec![for_step(own, &child)];
        if own.kind != Kind::DeadCode && language::is_dead_step(&child) {
            comparisons.push(Comparison::dead_code(
                own.suspect.clone(),
                self.settings.threshold(Threshold::ANY_GROWTH, None),
            ));
        }
        let mut judge = Judge::default();
        if lab.identify(&own.suspect)? == from.judgement.suspect.compiler {
            judge.remember(from.program.id(), &from.judgement.suspect);
        }
        let judgements = judge.judge_all(
            &lab,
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
        judged
            .retain(|finding| finding.is_found() || finding.judgement.comparison.same_builds(own));
        self.save(&[&from.program], &judged)?;
        Ok(judged)
    }

    /// The tree that a finding is in. It compiles nothing.
    pub fn chain(&self, store: &Store, finding: &Finding) -> Result<Chain> {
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
    pub fn measure_chain(&self, chain: &Chain, finding: &Finding) -> Result<()> {
        let mut judge = Judge::default();
        for (done, step) in chain
            .steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.judged.is_none())
        {
            self.lab
                .control
                .report(format!("step {done} of {}", chain.steps.len()));
            let parent = step.parent.map(|parent| &*chain.steps[parent].program);
            self.save_step(&self.judge_step(&mut judge, &step.program, parent, finding)?)?;
        }
        Ok(())
    }

    /// The step before, under the same comparison.
    pub fn parent_step(&self, finding: &Finding) -> Result<Finding> {
        let store = self.store()?;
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
        let judged = self.judge_step(&mut Judge::default(), &parent, before.as_deref(), finding)?;
        self.save_step(&judged).map(|()| judged)
    }

    /// Looking at a chain adds nothing to the inbox.
    fn save_step(&self, step: &Finding) -> Result<()> {
        self.store()?
            .write(|writer| writer.put_finding(step, Keep::AsStep).map(drop))
    }

    /// Judges a step as `like`, another step of its chain, was judged.
    pub(super) fn judge_step(
        &self,
        judge: &mut Judge,
        step: &Arc<Program>,
        parent: Option<&Program>,
        like: &Finding,
    ) -> Result<Finding> {
        self.ensure_trusted(
            like.commands()
                .chain([step.context(), parent.unwrap_or(step).context()]),
        )?;
        let (lab, subject) = (
            self.lab.measuring(like.judgement.measure.clone()),
            Subject {
                program: step,
                parent: parent.or(Some(step)),
            },
        );
        Ok(Finding::new(
            Arc::clone(step),
            judge.judge(&lab, subject, &for_step(&like.judgement.comparison, step))?,
        ))
    }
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
