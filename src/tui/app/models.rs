//! Models in the explorer: their steps, the offer of a local Ollama, and asking before the user's source leaves.

use std::sync::Arc;

use super::{App, Slot};
use crate::commands;
use crate::commands::{How, Recipient, Target, Unshared};
use crate::domain::Finding;
use crate::llm::{self, Instruction};

impl App {
    pub(super) fn ask_model(&mut self, from: Finding, instruction: Instruction) {
        self.reply = Arc::default();
        let (target, reply, again) = (
            Target::Finding(Box::new(from.clone())),
            Arc::clone(&self.reply),
            instruction.clone(),
        );
        let work = move |env: &crate::commands::Env| {
            let on_text = |text: &str| text.clone_into(&mut reply.lock());
            commands::chain::mutate(env, &target, How::Model(instruction, &on_text), None)
        };
        self.attempt(Slot::Act, "mutating:", work, |app, judged| {
            let reply = std::mem::take(&mut app.reply).lock().clone();
            match judged {
                Ok(judged) => app.stepped(from, judged),
                Err(error) => {
                    app.fail_or_ask(&error, move |app| app.ask_model(from, again));
                    if !reply.is_empty() {
                        app.page(
                            "The reply, which is no step",
                            reply.lines().map(String::from).collect(),
                        );
                    }
                }
            }
        });
    }

    /// Shows an error or, if only the user's word is lacking, asks for that and goes on.
    pub(super) fn fail_or_ask(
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
        self.confirm(
            title,
            vec![format!("This is your own source. It would go {recipient}.")],
            move |app| {
                app.env.permissions.allow(recipient);
                retry(app);
            },
        );
    }

    pub(super) fn ask_corpus(&mut self) {
        self.prompt(
            "A folder of source, or none for the chains that ended in findings",
            String::new(),
            |app, folder| {
                let output = app.env.workspace.dir().join("corpus");
                let work = move |env: &crate::commands::Env| {
                    let corpus = if folder.is_empty() {
                        commands::corpus::corpus_of_chains(env, &output)
                    } else {
                        commands::corpus::corpus(
                            env,
                            &crate::toolchain::with_home(&folder),
                            &output,
                        )
                    }?;
                    Ok(corpus
                        .dropped
                        .iter()
                        .map(|(filter, count)| format!("{count:>7}  dropped: {filter}"))
                        .chain([corpus.words(&output)])
                        .collect())
                };
                app.spawn(Slot::Act, "sifting", work, |app, lines| {
                    app.page("Corpus", lines)
                });
            },
        );
    }

    /// No connection is opened before the user says yes.
    pub(super) fn offer_ollama(&mut self) {
        let lines = [
            format!("bloathound would connect to {}.", llm::OLLAMA),
            "For another server, start with --llm-url and --llm-model.".to_owned(),
        ];
        self.confirm("Use a local Ollama?", lines.to_vec(), |app| {
            app.spawn(
                Slot::Act,
                "asking Ollama",
                commands::models::ollama_models,
                |app, names| {
                    app.pick(
                        "Model",
                        names
                            .iter()
                            .map(|name| (name.clone(), String::new()))
                            .collect(),
                        0,
                        move |app, picked| {
                            let name = names[picked].clone();
                            app.write(
                                move |env| commands::models::use_ollama(env, &name).map(|()| name),
                                |app, name| app.say(format!("{name} joins the pool")),
                            );
                        },
                    );
                },
            );
        });
    }
}
