//! The explorer: a key becomes an action, the action updates the app, and the app is drawn.

mod action;
mod app;
mod highlight;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod view;
mod work;

use std::time::Duration;

use anyhow::Result;
use crossterm::event::EventStream;
use futures_util::StreamExt;

pub use terminal::restore as restore_terminal;

use crate::commands::{Env, Target};
use crate::domain::{Hint, Program};
use crate::process::{self, Scratch};

use app::{App, Effect};
use work::Workers;

/// How often a spinner turns, and a signal is noticed.
const TICK: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Left {
    Quit,
    Interrupted,
}

pub fn run(env: Env, target: Option<Target>) -> Result<Left> {
    // What is wrong from the start is best said on the plain terminal.
    let keymap = action::Keymap::new(&env.settings.keys())?;
    env.workspace.exists()?;
    let mut app = App::new(
        env.clone(),
        theme::Theme::load(env.settings.theme())?,
        keymap,
    );
    app.start(target);

    let (sender, mut updates) = tokio::sync::mpsc::unbounded_channel();
    let mut workers = Workers::start(&env, sender);
    let mouse = env.settings.file.mouse;
    let left = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?
        .block_on(async {
            let (mut screen, mut events) = (terminal::take(mouse)?, EventStream::new());
            let (mut ticks, mut changed) = (tokio::time::interval(TICK), true);
            ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Skip);
            loop {
                while let Some(effect) = app.effects.pop_front() {
                    match effect {
                        Effect::Run(task) => workers.run(task),
                        Effect::Copy(text) => terminal::copy(&text)?,
                        Effect::Leave(left) => return Ok(left),
                        Effect::Suspend => {
                            terminal::restore();
                            process::suspend()?;
                            screen = terminal::take(mouse)?;
                            changed = true;
                        }
                        Effect::Edit(from) => {
                            // The editor must be the only reader of the keyboard.
                            drop(events);
                            terminal::restore();
                            let edited = edit(&from.program);
                            (screen, events) = (terminal::take(mouse)?, EventStream::new());
                            app.edited(*from, edited);
                        }
                    }
                }
                if changed {
                    screen.draw(|frame| view::draw(frame, &mut app))?;
                }
                changed = tokio::select! {
                    biased;
                    _ = ticks.tick() => match process::interrupted() {
                        true => return Ok(Left::Interrupted),
                        false => app.tick(),
                    },
                    event = events.next() => match event {
                        Some(Ok(event)) => app.handle(&event),
                        _ => return Ok(Left::Interrupted),
                    },
                    Some(update) = updates.recv() => {
                        update(&mut app);
                        while let Ok(update) = updates.try_recv() {
                            update(&mut app);
                        }
                        true
                    }
                };
            }
        });
    terminal::restore();
    drop(updates);
    workers.stop(&env.lab.control);
    app.fatal.map_or(left, |problem| Err(problem.into()))
}

/// The main file as the user's editor left it.
fn edit(program: &Program) -> Result<Vec<u8>> {
    let editor = ["VISUAL", "EDITOR"]
        .iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
        .unwrap_or_else(|| "vi".to_owned());
    let scratch = Scratch::holding(program)?;
    let path = scratch.path().join(&program.main().name);
    let succeeded = process::run_interactive(&editor, &path)?;
    let source = std::fs::read(&path).hint(
        || "can't read the edited file".to_owned(),
        "save it under the same name",
    )?;
    // Some editors report failure after a good save, so only an unchanged file makes it an error.
    if !succeeded && source == program.source() {
        anyhow::bail!(crate::domain::Problem::new(
            format!("the editor `{editor}` failed"),
            "set $EDITOR"
        ));
    }
    Ok(source)
}
