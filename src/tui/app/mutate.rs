//! Takes a new step from the finding on the screen, by a mutation or by an edit.

use anyhow::Result;

use super::jobs::NO_LABEL;
use super::picker::Choice;
use super::{App, Effect, Slot, Undo};
use crate::commands::{Env, How, Target, chain, models};
use crate::domain::{Finding, Language, signed};
use crate::llm::Instruction;
use crate::{language, report};

/// A mutation that the user can choose.
enum Mutation {
    /// The user types an instruction for the model.
    Typed,
    Model(Instruction),
    Builtin(&'static str),
}

impl App {
    pub(super) fn mutate(&mut self) {
        if let Some(from) = self.require_finding() {
            self.mutate_builtin(from, None);
        }
    }

    fn mutate_builtin(&mut self, from: Finding, name: Option<&'static str>) {
        let target = Target::Finding(Box::new(from.clone()));
        self.take_step(from, move |env| {
            let name = name.or(env.settings.flags.mutation.as_deref());
            chain::mutate(env, &target, How::Builtin(name), None)
        });
    }

    pub(super) fn ask_mutation(&mut self) {
        let Some(from) = self.require_finding() else {
            return;
        };
        let language = from.program.language();
        let title = format!("Mutation of {}", self.shown_name());

        let work = move |env: &Env| mutation_choices(env, language);
        self.spawn(Slot::Menu, NO_LABEL, work, move |app, choices| {
            if choices.is_empty() {
                return app.refuse(format!(
                    "there are no mutations of {language} without a model"
                ));
            }
            app.pick(title, choices, |app, mutation| match mutation {
                Mutation::Typed => app.ask_instruction(from),
                Mutation::Model(instruction) => app.ask_model(from, instruction),
                Mutation::Builtin(name) => app.mutate_builtin(from, Some(name)),
            });
        });
    }

    fn ask_instruction(&mut self, from: Finding) {
        self.prompt("The change to ask for", String::new(), |app, text| {
            app.ask_model(from, Instruction::own(&text));
        });
    }

    pub(super) fn edit(&mut self) {
        if let Some(finding) = self.require_finding() {
            self.effects.push_back(Effect::Edit(Box::new(finding)));
        }
    }

    /// Takes the source as the user's editor left it.
    pub fn receive_edit(&mut self, from: Finding, source: Result<Vec<u8>>) {
        match source {
            Err(error) => self.fail(&error),
            Ok(source) if source == from.program.source() => self.say("nothing changed"),
            Ok(source) => self.take_step(from.clone(), move |env| chain::edit(env, &from, source)),
        }
    }

    fn take_step(
        &mut self,
        from: Finding,
        work: impl FnOnce(&Env) -> Result<Vec<Finding>> + Send + 'static,
    ) {
        self.spawn(Slot::Act, "compiling", work, |app, judged| {
            app.receive_step(from, judged);
        });
    }

    /// Shows a step. `judged` holds the step, and then its dead-code comparison if it has one.
    pub(super) fn receive_step(&mut self, from: Finding, judged: Vec<Finding>) {
        let mut judged = judged.into_iter();
        let Some(step) = judged.next() else { return };
        let dead_code = judged.next();

        self.say(describe_step(&from, &step, dead_code.as_ref()));
        self.undo.push(Undo::Step(Box::new(from)));
        self.show(step);
    }
}

/// The mutations that a model makes come first, if there is a model.
fn mutation_choices(env: &Env, language: Language) -> Result<Vec<Choice<Mutation>>> {
    let mut choices = Vec::new();

    if !models::models(env)?.is_empty() {
        let typed = Choice::new(Mutation::Typed, "llm-own");
        choices.push(typed.about("tell the model in your own words"));

        for instruction in models::prompts().instructions(language) {
            let choice = Choice::new(Mutation::Model(instruction.clone()), instruction.name);
            choices.push(choice.about(instruction.text));
        }
    }

    for mutation in language::mutations(language) {
        let choice = Choice::new(Mutation::Builtin(mutation.name), mutation.name);
        choices.push(choice.about(mutation.about));
    }
    Ok(choices)
}

/// Names the step's change, and says what it did to the gap.
fn describe_step(from: &Finding, step: &Finding, dead_code: Option<&Finding>) -> String {
    let change = step.program.origin.change.as_ref();
    let name = change.map(ToString::to_string).unwrap_or_default();
    let Some((before, after)) = from.judgement.gap().zip(step.judgement.gap()) else {
        return format!("{name}: {}", report::headline(step));
    };

    let mut words = format!("{name}: gap {} B → {} B", signed(before), signed(after));
    if let Some(gap) = dead_code.and_then(|finding| finding.judgement.gap()) {
        words += &format!("; the dead code adds {gap} B");
    }
    words
}
