//! Stepping through a chain: mutating, editing, going back, branching and comparing.

use std::sync::Arc;

use anyhow::Result;

use super::{App, Effect, Scroll, Slot, Undo};
use crate::commands;
use crate::commands::{Chain, ChainStep, Env, How, Target};
use crate::domain::{Finding, Program, ProgramId, signed};
use crate::llm::Instruction;
use crate::tui::action::Action;
use crate::{language, report};

pub struct ChainView {
    pub chain: Chain,
    pub scroll: Scroll,
    /// The step that others are compared with.
    base: Option<ProgramId>,
}

impl ChainView {
    pub fn base(&self) -> Option<&ChainStep> {
        self.chain
            .steps
            .get(self.chain.position(self.base.as_ref()?)?)
    }

    pub fn base_for(&self, finding: &Finding) -> Option<Arc<Program>> {
        let program = &finding.program;
        let belongs = [Some(program.id()), program.origin.parent.as_ref()]
            .into_iter()
            .flatten()
            .any(|id| self.chain.position(id).is_some());
        self.base()
            .filter(|_| belongs)
            .map(|step| Arc::clone(&step.program))
    }
}

impl App {
    pub(super) fn load_chain(&mut self) {
        let Some(finding) = self.detail.as_ref().map(|detail| detail.finding.clone()) else {
            return;
        };
        if let Some(view) = &mut self.chain {
            // Moving within the tree must not reshape it.
            let is_same = |step: &ChainStep| {
                step.judged
                    .as_ref()
                    .is_some_and(|judged| judged.id() == finding.id())
            };
            if let Some(at) = view
                .chain
                .steps
                .iter()
                .position(is_same)
                .filter(|_| view.chain.steps.iter().all(|step| step.judged.is_some()))
            {
                view.scroll.cursor = at;
                return;
            }
        }
        let like = finding.clone();
        self.spawn(
            Slot::Chain,
            "reading",
            move |env| commands::chain::chain(&env.workspace, &like),
            move |app, chain| {
                app.receive_chain(chain.clone());
                if chain.steps.iter().any(|step| step.judged.is_none()) {
                    let work = move |env: &Env| {
                        commands::chain::measure_chain(env, &chain, &finding)
                            .and_then(|()| commands::chain::chain(&env.workspace, &finding))
                    };
                    app.spawn(Slot::Chain, "compiling", work, Self::receive_chain);
                }
            },
        );
    }

    fn receive_chain(&mut self, chain: Chain) {
        let Some(at) = self
            .detail
            .as_ref()
            .and_then(|detail| chain.position(detail.finding.program.id()))
        else {
            return;
        };
        let (mut scroll, base) = self
            .chain
            .take()
            .map(|old| (old.scroll, old.base))
            .unwrap_or_default();
        scroll.cursor = at;
        self.chain = Some(ChainView {
            base: base.filter(|base| chain.position(base).is_some()),
            chain,
            scroll,
        });
    }

    pub(super) fn travel_chain(&mut self, action: Action) {
        let Some(view) = &self.chain else { return };
        let (steps, at) = (&view.chain.steps, view.scroll.cursor);
        let target = match action {
            Action::Left => steps.get(at).and_then(|step| step.parent),
            Action::Right => steps.iter().rposition(|step| step.parent == Some(at)),
            _ => Some(view.scroll.target(action, steps.len())),
        };
        target
            .into_iter()
            .for_each(|target| self.go_to_step(target));
    }

    pub(super) fn go_to_step(&mut self, at: usize) {
        let Some(view) = self
            .chain
            .as_mut()
            .filter(|view| at < view.chain.steps.len())
        else {
            return;
        };
        let Some(finding) = view.chain.steps[at].judged.clone() else {
            return self.refuse("that step has not been compiled alone yet");
        };
        view.scroll.cursor = at;
        self.show(finding);
    }

    pub(super) fn go_to_parent(&mut self) {
        let Some(finding) = self.subject() else {
            return;
        };
        if finding.program.origin.parent.is_none() {
            return self.refuse("this is the start of its chain");
        }
        self.spawn(
            Slot::Act,
            "compiling",
            move |env| commands::chain::parent_step(env, &finding),
            Self::show,
        );
    }

    pub(super) fn set_base(&mut self) {
        let here = self
            .detail
            .as_ref()
            .map(|detail| detail.finding.program.id().clone());
        let Some((view, here)) = self
            .chain
            .as_mut()
            .zip(here)
            .filter(|(view, here)| view.chain.position(here).is_some())
        else {
            return self.refuse("open the Chain tab to compare its steps");
        };
        view.base = Some(here).filter(|here| view.base.as_ref() != Some(here));
        let words = if view.base.is_some() {
            "now move to another step to compare it with this one"
        } else {
            "each step is compared with its parent again"
        };
        self.say(words);
    }

    pub(super) fn mutate(&mut self) {
        self.subject()
            .into_iter()
            .for_each(|from| self.mutate_from(from, None));
    }

    fn mutate_from(&mut self, from: Finding, name: Option<&'static str>) {
        let target = Target::Finding(Box::new(from.clone()));
        self.step(from, move |env| {
            commands::chain::mutate(
                env,
                &target,
                How::Builtin(name.or(env.settings.flags.mutation.as_deref())),
                None,
            )
        });
    }

    pub(super) fn ask_mutation(&mut self) {
        let Some(finding) = self.subject() else {
            return;
        };
        let (language, catalogue) = (
            finding.program.language(),
            language::mutations(finding.program.language()),
        );
        let name = self.subjects_name();
        let read = move |env: &Env| {
            Ok(if commands::models::models(env)?.is_empty() {
                None
            } else {
                Some(commands::models::prompts().instructions(language))
            })
        };
        self.spawn(Slot::Menu, "", read, move |app, instructions| {
            let asked = instructions
                .iter()
                .flatten()
                .map(|one| (one.name.clone(), one.text.clone()));
            let own = instructions.as_ref().map(|_| {
                (
                    "llm-own".to_owned(),
                    "tell the model in your own words".to_owned(),
                )
            });
            let built_in = catalogue
                .iter()
                .map(|mutation| (mutation.name.to_owned(), mutation.about.to_owned()));
            let items: Vec<_> = own.into_iter().chain(asked).chain(built_in).collect();
            if items.is_empty() {
                return app.refuse(format!(
                    "there are no mutations of {language} without a model"
                ));
            }
            let first_built_in = items.len() - catalogue.len();
            app.pick(
                format!("Mutation of {name}"),
                items,
                0,
                move |app, picked| match picked.checked_sub(first_built_in) {
                    Some(at) => app.mutate_from(finding, Some(catalogue[at].name)),
                    None => match picked
                        .checked_sub(1)
                        .and_then(|at| instructions?.into_iter().nth(at))
                    {
                        Some(instruction) => app.ask_model(finding, instruction),
                        None => app.prompt("The change to ask for", String::new(), |app, text| {
                            app.ask_model(finding, Instruction::own(&text))
                        }),
                    },
                },
            );
        });
    }

    pub(super) fn edit(&mut self) {
        if let Some(finding) = self.subject() {
            self.effects.push_back(Effect::Edit(Box::new(finding)));
        }
    }

    pub fn edited(&mut self, from: Finding, source: Result<Vec<u8>>) {
        match source {
            Err(error) => self.fail(&error),
            Ok(source) if source == from.program.source() => self.say("nothing changed"),
            Ok(source) => self.step(from.clone(), move |env| {
                commands::chain::edit(env, &from, source)
            }),
        }
    }

    /// Takes a step, and shows it.
    fn step(
        &mut self,
        from: Finding,
        take: impl FnOnce(&Env) -> Result<Vec<Finding>> + Send + 'static,
    ) {
        self.spawn(Slot::Act, "compiling", take, |app, judged| {
            app.stepped(from, judged)
        });
    }

    pub(super) fn stepped(&mut self, from: Finding, judged: Vec<Finding>) {
        let Some(step) = judged.first().cloned() else {
            return;
        };
        let (name, gaps) = (
            step.program
                .origin
                .change
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default(),
            [&from, &step].map(|one| one.judgement.gap().map(signed)),
        );
        let trace = judged
            .get(1)
            .and_then(|dead| dead.judgement.gap())
            .map(|gap| format!("; the dead code adds {gap} B"))
            .unwrap_or_default();
        match gaps {
            [Some(before), Some(after)] => {
                self.say(format!("{name}: gap {before} B → {after} B{trace}"))
            }
            _ => self.say(format!("{name}: {}", report::headline(&step))),
        }
        self.undo.push(Undo::Step(Box::new(from)));
        self.show(step);
    }
}
