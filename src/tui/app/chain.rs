//! The chain of the finding on the screen: reading it, moving through it, and comparing its steps.

use std::sync::Arc;

use super::{App, Scroll, Slot};
use crate::commands::{Chain, ChainStep, Env, chain};
use crate::domain::{Finding, Program, ProgramId};
use crate::tui::action::Action;

pub struct ChainView {
    pub chain: Chain,
    pub scroll: Scroll,
    /// The step that others are compared with.
    base: Option<ProgramId>,
}

impl ChainView {
    pub fn base(&self) -> Option<&ChainStep> {
        let index = self.chain.position(self.base.as_ref()?)?;
        self.chain.steps.get(index)
    }

    pub fn selected(&self) -> Option<&ChainStep> {
        self.chain.steps.get(self.scroll.cursor)
    }

    pub fn contains(&self, program: &ProgramId) -> bool {
        self.chain.position(program).is_some()
    }

    fn row_of(&self, finding: &Finding) -> Option<usize> {
        self.chain.steps.iter().position(|step| {
            let judged = step.judged.as_ref();
            judged.is_some_and(|judged| judged.id() == finding.id())
        })
    }
}

impl App {
    /// The program to compare a finding with, if the user has chosen one in the finding's chain.
    pub(super) fn base_for(&self, finding: &Finding) -> Option<Arc<Program>> {
        let view = self.chain.as_ref()?;
        let base = view.base()?;

        // A step that has just been taken is not in the chain yet, but its parent is.
        let parent = finding.program.origin.parent.as_ref();
        let is_in_chain = view.contains(finding.program.id())
            || parent.is_some_and(|parent| view.contains(parent));
        is_in_chain.then(|| Arc::clone(&base.program))
    }

    pub(super) fn load_chain(&mut self) {
        let Some(detail) = &self.detail else { return };
        let finding = detail.finding.clone();

        // Moving within the tree must not reshape it.
        if let Some(view) = &mut self.chain
            && let Some(row) = view.row_of(&finding)
            && is_measured(&view.chain)
        {
            view.scroll.cursor = row;
            return;
        }

        let to_read = finding.clone();
        let work = move |env: &Env| chain::chain(&env.workspace, &to_read);
        self.spawn(Slot::Chain, "reading", work, move |app, chain| {
            app.receive_chain(chain.clone());
            if !is_measured(&chain) {
                app.measure_chain(chain, finding);
            }
        });
    }

    /// Compiles the steps that have no sizes yet, and reads the chain again.
    fn measure_chain(&mut self, unmeasured: Chain, finding: Finding) {
        let work = move |env: &Env| {
            chain::measure_chain(env, &unmeasured, &finding)?;
            chain::chain(&env.workspace, &finding)
        };
        self.spawn(Slot::Chain, "compiling", work, Self::receive_chain);
    }

    fn receive_chain(&mut self, chain: Chain) {
        let Some(row) = self.shown_program().and_then(|id| chain.position(id)) else {
            return;
        };

        let mut view = ChainView {
            chain,
            scroll: Scroll::default(),
            base: None,
        };
        if let Some(earlier) = self.chain.take() {
            view.scroll = earlier.scroll;
            view.base = earlier.base.filter(|base| view.contains(base));
        }

        view.scroll.cursor = row;
        self.chain = Some(view);
    }

    /// Left goes to the parent, and right to the last child.
    pub(super) fn move_in_chain(&mut self, action: Action) {
        let Some(view) = &self.chain else { return };
        let steps = &view.chain.steps;
        let cursor = view.scroll.cursor;

        let target = match action {
            Action::Left => view.selected().and_then(|step| step.parent),
            Action::Right => steps.iter().rposition(|step| step.parent == Some(cursor)),
            _ => Some(view.scroll.target(action, steps.len())),
        };
        if let Some(row) = target {
            self.go_to_step(row);
        }
    }

    pub(super) fn go_to_step(&mut self, row: usize) {
        let Some(view) = &mut self.chain else { return };
        let Some(step) = view.chain.steps.get(row) else {
            return;
        };
        let Some(finding) = step.judged.clone() else {
            return self.refuse("that step has not been compiled alone yet");
        };

        view.scroll.cursor = row;
        self.show(finding);
    }

    pub(super) fn go_to_parent(&mut self) {
        let Some(finding) = self.require_finding() else {
            return;
        };
        if finding.program.origin.parent.is_none() {
            return self.refuse("this is the start of its chain");
        }

        let work = move |env: &Env| chain::parent_step(env, &finding);
        self.spawn(Slot::Act, "compiling", work, Self::show);
    }

    /// Makes the step on the screen the one that others are compared with, or undoes that.
    pub(super) fn set_base(&mut self) {
        let shown = self.shown_program().cloned();
        let view = match (&mut self.chain, &shown) {
            (Some(view), Some(program)) if view.contains(program) => view,
            _ => return self.refuse("open the Chain tab to compare its steps"),
        };

        if view.base == shown {
            view.base = None;
            self.say("each step is compared with its parent again");
        } else {
            view.base = shown;
            self.say("now move to another step to compare it with this one");
        }
    }
}

fn is_measured(chain: &Chain) -> bool {
    chain.steps.iter().all(|step| step.judged.is_some())
}
