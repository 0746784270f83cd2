//! Asks how to build the user's compiler, and bisects causes in it.

use super::{App, Slot};
use crate::commands::bisect::{self, Bisected, Recipe};
use crate::commands::{Env, Target};
use crate::domain::{CauseId, Finding};
use crate::toolchain::{label, with_home};

const QUESTIONS: [&str; 5] = [
    "Your checkout of the compiler, which is only read",
    "A good commit",
    "A bad commit",
    "The command that builds it, at the top of a work tree",
    "The compiler that this makes, by its path within the work tree",
];

/// What the user last typed for each question, which is offered again.
#[derive(Clone, Default)]
pub struct BisectAnswers([String; QUESTIONS.len()]);

impl BisectAnswers {
    fn recipe(&self) -> Recipe {
        let [repo, good, bad, build, compiler] = self.0.clone();
        Recipe {
            repo: with_home(&repo),
            good,
            bad,
            build,
            compiler: compiler.into(),
        }
    }
}

impl App {
    /// Bisects the ticked causes or, if there are none, this finding.
    pub(super) fn ask_bisect(&mut self, finding: Finding) {
        if self.jobs.is_busy(Slot::Bisect) {
            return self.refuse("a bisection is under way; wait for it, or cancel it");
        }
        self.ask_question(0, finding);
    }

    fn ask_question(&mut self, number: usize, finding: Finding) {
        let Some(&question) = QUESTIONS.get(number) else {
            return self.bisect(finding);
        };

        let offered = self.bisect_answers.0[number].clone();
        self.prompt(question, offered, move |app, typed| {
            let next = if typed.is_empty() { number } else { number + 1 };
            app.bisect_answers.0[number] = typed;
            app.ask_question(next, finding);
        });
    }

    fn bisect(&mut self, finding: Finding) {
        let recipe = self.bisect_answers.recipe();
        let ticked: Vec<CauseId> = self.inbox.ticked.iter().cloned().collect();

        let work = move |env: &Env| {
            let targets = if ticked.is_empty() {
                vec![Target::Finding(Box::new(finding))]
            } else {
                bisect::best_of(env, &ticked)?
            };
            bisect::bisect(env, &recipe, &targets)
        };
        self.spawn(Slot::Bisect, "bisecting:", work, Self::show_commits);
    }

    fn show_commits(&mut self, all: Vec<Bisected>) {
        let line = |one: &Bisected| {
            let cause = one.finding.cause();
            format!(
                "{}  {}  {}",
                cause.short(),
                label::row(&one.finding),
                one.words()
            )
        };
        let lines: Vec<String> = all.iter().map(line).collect();

        // Hours may have passed, and what the user is typing now must not be lost.
        if self.dialog.is_none() {
            self.page("Commits", lines);
        } else {
            self.say(lines.join("; "));
        }
        self.refresh_detail();
    }
}
