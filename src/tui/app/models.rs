//! Models in the explorer: their steps, the offer of a local Ollama, and the question that comes
//! before the user's source leaves the machine.

use std::sync::Arc;

use super::picker::Choice;
use super::{App, Slot};
use crate::commands::{Env, How, Recipient, Target, Unshared, chain, models};
use crate::domain::Finding;
use crate::llm::{self, Instruction};

impl App {
    /// Asks a model for a step, and shows its reply as that comes in.
    pub(super) fn ask_model(&mut self, from: Finding, instruction: Instruction) {
        self.model_reply = Arc::default();
        let reply = Arc::clone(&self.model_reply);
        let target = Target::Finding(Box::new(from.clone()));
        let for_retry = instruction.clone();

        let work = move |env: &Env| {
            let on_text = |text: &str| text.clone_into(&mut reply.lock());
            chain::mutate(env, &target, How::Model(instruction, &on_text), None)
        };
        self.attempt(Slot::Act, "mutating:", work, |app, judged| {
            let reply = std::mem::take(&mut app.model_reply).lock().clone();
            match judged {
                Ok(judged) => app.receive_step(from, judged),
                Err(error) => {
                    app.fail_or_ask_to_share(&error, move |app| app.ask_model(from, for_retry));
                    app.show_failed_reply(&reply);
                }
            }
        });
    }

    fn show_failed_reply(&mut self, reply: &str) {
        if !reply.is_empty() {
            let lines = reply.lines().map(String::from).collect();
            self.page("The reply, which is no step", lines);
        }
    }

    /// Shows an error or, if only the user's permission is lacking, asks for that and goes on.
    pub(super) fn fail_or_ask_to_share(
        &mut self,
        error: &anyhow::Error,
        retry: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        let Some(&Unshared(recipient)) = error.downcast_ref() else {
            return self.fail(error);
        };

        let title = if recipient == Recipient::Model {
            "Send your source?"
        } else {
            "Put your source in a link?"
        };
        let lines = vec![format!("This is your own source. It would go {recipient}.")];
        self.confirm(title, lines, move |app| {
            app.env.permissions.allow(recipient);
            retry(app);
        });
    }

    /// No connection is opened before the user says yes.
    pub(super) fn offer_ollama(&mut self) {
        let lines = vec![
            format!("bloathound would connect to {}.", llm::OLLAMA),
            "For another server, start with --llm-url and --llm-model.".to_owned(),
        ];
        self.confirm("Use a local Ollama?", lines, |app| {
            app.spawn(
                Slot::Act,
                "asking Ollama",
                models::ollama_models,
                Self::ask_which_model,
            );
        });
    }

    fn ask_which_model(&mut self, names: Vec<String>) {
        let choices = names.iter().map(|name| Choice::new(name.clone(), name));
        self.pick("Model", choices, Self::use_ollama);
    }

    fn use_ollama(&mut self, name: String) {
        let message = format!("{name} joins the pool");
        let work = move |env: &Env| models::use_ollama(env, &name);
        self.write(work, |app, ()| app.say(message));
    }
}
