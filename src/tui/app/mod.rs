//! The explorer's state. It does no I/O: it asks for effects, and is updated with their results.

mod chain;
mod cluster;
mod comparisons;
mod detail;
mod dialog;
mod inbox;
mod input;
mod jobs;
mod models;
mod pool;
mod reduce;
mod scan;
mod scroll;
mod triage;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ratatui::layout::Rect;

pub use chain::ChainView;
pub use detail::{Detail, Tab};
pub use dialog::{Dialog, Picker};
pub use inbox::Inbox;
pub use jobs::Slot;
pub use pool::Pool;
pub use scroll::Scroll;

use super::Left;
use super::action::Keymap;
use super::theme::Theme;
use super::work::Task;
use crate::commands;
use crate::commands::{Env, Target, Untrusted};
use crate::domain::Mark;
use crate::domain::{Finding, Problem};

const NOTICE_LASTS: Duration = Duration::from_secs(12);

pub struct App {
    pub env: Env,
    pub theme: Arc<Theme>,
    pub keymap: Keymap,
    pub focus: Pane,
    pub zoomed: bool,
    pub tab: Tab,
    pub pool: Pool,
    pub cluster: cluster::Cluster,
    pub inbox: Inbox,
    pub detail: Option<Detail>,
    pub chain: Option<ChainView>,
    pub dialog: Option<Dialog>,
    pub notice: Option<Notice>,
    pub jobs: jobs::Jobs,
    pub effects: VecDeque<Effect>,
    /// Where the last frame put things, for the mouse.
    pub areas: Areas,
    /// Why there is nothing to explore.
    pub fatal: Option<Problem>,
    /// What a model has replied so far to a step that the user asked for.
    pub reply: Arc<parking_lot::Mutex<String>>,
    undo: Vec<Undo>,
    reducing: reduce::Reducing,
    scanned: scan::Scanned,
    typed_ahead: VecDeque<crossterm::event::Event>,
    last_input: Option<Instant>,
    /// Whether a late answer from the terminal is passing through as keys.
    in_reply: bool,
    /// Whether the workspace can be looked at, though no campaign can start in it.
    is_read_only: bool,
}

pub enum Effect {
    Run(Task),
    Copy(String),
    Edit(Box<Finding>),
    Suspend,
    Leave(Left),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::VariantArray)]
pub enum Pane {
    Pool,
    Inbox,
    Source,
    Tabs,
}

#[derive(Debug, Default)]
pub struct Areas {
    pub panes: Vec<(Pane, Rect)>,
    pub tabs: Vec<(Tab, Rect)>,
    /// The rows of each list that can be clicked.
    pub rows: Vec<(Pane, Rect)>,
}

#[derive(Debug, Clone)]
pub struct Notice {
    pub text: String,
    pub is_error: bool,
    at: Instant,
}

enum Undo {
    Marks(Vec<Mark>),
    /// The finding that a step was taken from.
    Step(Box<Finding>),
}

impl App {
    pub fn new(env: Env, theme: Theme, keymap: Keymap) -> Self {
        Self {
            is_read_only: env.workspace.is_read_only(),
            env,
            theme: Arc::new(theme),
            keymap,
            focus: Pane::Inbox,
            zoomed: false,
            tab: Tab::Sections,
            pool: Pool::default(),
            cluster: Default::default(),
            scanned: Default::default(),
            inbox: Inbox::default(),
            detail: None,
            chain: None,
            dialog: None,
            notice: None,
            jobs: jobs::Jobs::default(),
            effects: VecDeque::new(),
            areas: Areas::default(),
            fatal: None,
            reply: Arc::default(),
            undo: Vec::new(),
            reducing: reduce::Reducing::default(),
            typed_ahead: VecDeque::new(),
            last_input: None,
            in_reply: false,
        }
    }

    /// Starts the campaign: paused, if there is one program to look at.
    pub fn start(&mut self, target: Option<Target>) {
        match target {
            None => self.launch_at_start(),
            Some(target) => {
                self.inbox.follows = false;
                self.open_target(target);
            }
        }
    }

    fn open_target(&mut self, target: Target) {
        let again = target.clone();
        self.attempt(
            Slot::Act,
            "judging",
            move |env| commands::chain::open(env, target),
            move |app, opened| match opened {
                Ok(finding) => {
                    app.show(finding);
                    app.launch(true);
                }
                Err(error) => app.fail_to_start(&error, move |app| app.open_target(again)),
            },
        );
    }

    /// Asks about commands that are not accepted. For any other error, leaves with it if there is nothing to look at.
    fn fail_to_start(
        &mut self,
        error: &anyhow::Error,
        retry: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        match error.downcast_ref::<Untrusted>() {
            Some(Untrusted(commands)) => self.ask_trust(commands.clone(), retry),
            None if self.detail.is_none() && self.inbox.causes.is_empty() && !self.is_read_only => {
                self.fatal = Some(Problem::of(error));
                self.effects.push_back(Effect::Leave(Left::Quit));
            }
            None => self.fail(error),
        }
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice {
            text: text.into(),
            is_error: false,
            at: Instant::now(),
        });
    }

    /// Says why an action can't run.
    pub fn refuse(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice {
            text: text.into(),
            is_error: true,
            at: Instant::now(),
        });
    }

    pub fn fail(&mut self, error: &anyhow::Error) {
        match error.downcast_ref::<Untrusted>() {
            Some(Untrusted(commands)) => self.ask_trust(commands.clone(), |app| {
                app.say("accepted; press the key again")
            }),
            None => self.refuse(Problem::of(error).line()),
        }
    }

    /// Whether time alone has changed what is on the screen.
    pub fn tick(&mut self) -> bool {
        self.follow_reduction();
        self.follow_tasks();
        let expired = self
            .notice
            .take_if(|notice| !notice.is_error && notice.at.elapsed() > NOTICE_LASTS)
            .is_some();
        expired || self.jobs.progress().is_some()
    }

    fn idle_for(&self, time: Duration) -> bool {
        self.last_input.is_none_or(|at| at.elapsed() > time)
    }
}
