//! The explorer: a key becomes an action, the action updates the app, and the app is drawn.

mod action;
mod app;
mod editor;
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
use tokio::sync::mpsc::{self, UnboundedReceiver};
use tokio::time::MissedTickBehavior;

pub use terminal::restore as restore_terminal;

use crate::commands::{Env, Target};
use crate::process;
use action::Keymap;
use app::{App, Effect};
use theme::Theme;
use work::{Update, Workers};

/// How often a spinner turns, and a signal is noticed.
const TICK: Duration = Duration::from_millis(100);

/// How the user left the explorer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Left {
    Quit,
    Interrupted,
}

pub fn run(env: Env, target: Option<Target>) -> Result<Left> {
    // What is wrong from the start is best said on the plain terminal.
    let keymap = Keymap::new(&env.settings.keys())?;
    env.workspace.exists()?;
    let theme = Theme::load(env.settings.theme())?;

    let mut app = App::new(env.clone(), theme, keymap);
    app.start(target);

    let (sender, mut updates) = mpsc::unbounded_channel();
    let mut workers = Workers::start(&env, sender);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    let left = runtime.block_on(event_loop(&mut app, &mut workers, &mut updates));
    drop(runtime);

    terminal::restore();
    drop(updates);
    workers.stop(&env.lab.control);

    match app.fatal {
        Some(problem) => Err(problem.into()),
        None => left,
    }
}

/// Carries out the app's effects, draws it, and waits for what comes next, until the user leaves.
async fn event_loop(
    app: &mut App,
    workers: &mut Workers,
    updates: &mut UnboundedReceiver<Update>,
) -> Result<Left> {
    let mouse = app.env.settings.file.mouse;
    let mut screen = terminal::take(mouse)?;
    let mut events = EventStream::new();
    let mut ticks = tokio::time::interval(TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    let mut needs_drawing = true;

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
                    needs_drawing = true;
                }
                Effect::Edit(from) => {
                    // The editor must be the only reader of the keyboard.
                    drop(events);
                    terminal::restore();
                    let source = editor::edit(&from.program);
                    screen = terminal::take(mouse)?;
                    events = EventStream::new();
                    app.receive_edit(*from, source);
                }
            }
        }

        if needs_drawing {
            screen.draw(|frame| view::draw(frame, app))?;
        }

        needs_drawing = tokio::select! {
            biased;
            _ = ticks.tick() => {
                if process::interrupted() {
                    return Ok(Left::Interrupted);
                }
                app.tick()
            }
            event = events.next() => match event {
                Some(Ok(event)) => app.handle(&event),
                Some(Err(_)) | None => return Ok(Left::Interrupted),
            },
            Some(update) = updates.recv() => {
                update(app);
                while let Ok(update) = updates.try_recv() {
                    update(app);
                }
                true
            }
        };
    }
}
