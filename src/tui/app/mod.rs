//! The explorer's state. It does no I/O: it asks for effects, and is updated with their results.

mod actions;
mod bisect;
mod campaign;
mod chain;
mod cluster;
mod comparisons;
mod corpus;
mod detail;
mod dialog;
mod dialog_keys;
mod flags;
mod history;
mod images;
mod inbox;
mod input;
mod inspect;
mod jobs;
mod models;
mod mouse;
mod mutate;
mod patch;
mod picker;
mod reduce;
mod report;
mod scan;
mod scroll;
mod selection;
mod stats;
mod status;
mod suite;
mod toolchains;
mod triage;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::Event;
use parking_lot::Mutex;
use ratatui::layout::Rect;

pub use chain::ChainView;
pub use detail::{Detail, Tab};
pub use dialog::{Dialog, Topic};
pub use flags::FlagsEditor;
pub use inbox::Inbox;
pub use inspect::PassesView;
pub use jobs::Slot;
pub use picker::{Item, Picker};
pub use scroll::Scroll;

use super::Left;
use super::action::Keymap;
use super::theme::Theme;
use super::work::Task;
use crate::commands::{self, Env, Target, Untrusted};
use crate::domain::{Finding, Mark, Problem};
use bisect::BisectAnswers;
use campaign::CampaignView;
use cluster::Cluster;
use images::ImageTree;
use jobs::Jobs;
use patch::LatestPatch;
use reduce::LiveReduction;
use scan::LatestScan;

/// A notice that is no error goes after this long.
const NOTICE_LASTS: Duration = Duration::from_secs(12);

pub struct App {
    pub env: Env,
    pub theme: Arc<Theme>,
    pub keymap: Keymap,
    pub focus: Pane,
    pub zoomed: bool,
    pub tab: Tab,
    pub campaign: CampaignView,
    pub cluster: Cluster,
    pub inbox: Inbox,
    pub detail: Option<Detail>,
    pub chain: Option<ChainView>,
    pub dialog: Option<Dialog>,
    pub notice: Option<Notice>,
    pub jobs: Jobs,
    pub effects: VecDeque<Effect>,
    /// Where the last frame put things, for the mouse.
    pub areas: Areas,
    /// Why there is nothing to explore.
    pub fatal: Option<Problem>,
    /// What a model has replied so far to a step that the user asked for.
    pub model_reply: Arc<Mutex<String>>,
    undo: Vec<Undo>,
    reduction: LiveReduction,
    latest_scan: LatestScan,
    latest_patch: LatestPatch,
    image_tree: Option<ImageTree>,
    bisect_answers: BisectAnswers,
    /// The keys that wait for a job to end.
    typed_ahead: VecDeque<Event>,
    last_input: Option<Instant>,
    /// Whether a late answer from the terminal is passing through as keys.
    in_terminal_answer: bool,
    /// Whether the workspace can be looked at, though no campaign can start in it.
    is_read_only: bool,
}

/// What the app asks of the event loop.
pub enum Effect {
    Run(Task),
    Copy(String),
    Edit(Box<Finding>),
    Suspend,
    Leave(Left),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::VariantArray)]
pub enum Pane {
    Generators,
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
    /// The place among the lines of the source of what each row of that pane shows.
    pub source_rows: Vec<usize>,
}

/// A message in the status line.
#[derive(Debug, Clone)]
pub struct Notice {
    pub text: String,
    pub is_error: bool,
    shown_at: Instant,
}

impl Notice {
    fn has_expired(&self) -> bool {
        !self.is_error && self.shown_at.elapsed() > NOTICE_LASTS
    }
}

enum Undo {
    /// The statuses and notes that some causes had before.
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
            campaign: CampaignView::default(),
            cluster: Cluster::default(),
            inbox: Inbox::default(),
            detail: None,
            chain: None,
            dialog: None,
            notice: None,
            jobs: Jobs::default(),
            effects: VecDeque::new(),
            areas: Areas::default(),
            fatal: None,
            model_reply: Arc::default(),
            undo: Vec::new(),
            reduction: LiveReduction::default(),
            latest_scan: LatestScan::default(),
            latest_patch: LatestPatch::default(),
            image_tree: None,
            bisect_answers: BisectAnswers::default(),
            typed_ahead: VecDeque::new(),
            last_input: None,
            in_terminal_answer: false,
        }
    }

    /// Starts the campaign. It starts paused if there is one program to look at.
    pub fn start(&mut self, target: Option<Target>) {
        match target {
            None => {
                self.launch_at_start();
                self.mention_toolchains();
            }
            Some(target) => {
                self.inbox.follows = false;
                self.open_target(target);
            }
        }
    }

    fn open_target(&mut self, target: Target) {
        let for_retry = target.clone();
        let work = move |env: &Env| commands::chain::open(env, target);

        self.attempt(
            Slot::Act,
            "judging",
            work,
            move |app, opened| match opened {
                Ok(finding) => {
                    app.show(finding);
                    app.launch_paused();
                }
                Err(error) => app.fail_to_start(&error, move |app| app.open_target(for_retry)),
            },
        );
    }

    /// Asks about commands that are not accepted. Any other error ends the explorer, if there is
    /// nothing to look at.
    fn fail_to_start(
        &mut self,
        error: &anyhow::Error,
        retry: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        if let Some(Untrusted(commands)) = error.downcast_ref() {
            return self.ask_trust(commands.clone(), retry);
        }

        let is_empty = self.detail.is_none() && self.inbox.causes.is_empty();
        if is_empty && !self.is_read_only {
            self.fatal = Some(Problem::of(error));
            self.effects.push_back(Effect::Leave(Left::Quit));
        } else {
            self.fail(error);
        }
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice {
            text: text.into(),
            is_error: false,
            shown_at: Instant::now(),
        });
    }

    /// Says why an action can't run.
    pub fn refuse(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice {
            text: text.into(),
            is_error: true,
            shown_at: Instant::now(),
        });
    }

    /// Shows an error, or asks about the commands that it says are not accepted.
    pub fn fail(&mut self, error: &anyhow::Error) {
        match error.downcast_ref() {
            Some(Untrusted(commands)) => self.ask_trust(commands.clone(), |app| {
                app.say("accepted; press the key again")
            }),
            None => self.refuse(Problem::of(error).line()),
        }
    }

    fn send_to_clipboard(&mut self, what: &str, text: String) {
        self.effects.push_back(Effect::Copy(text));
        self.say(format!("sent {what} to the terminal's clipboard"));
    }

    /// Lets time pass, and says whether that alone has changed what is on the screen.
    pub fn tick(&mut self) -> bool {
        self.follow_reduction();
        self.follow_tasks();

        let expired = self.notice.take_if(|notice| notice.has_expired());
        expired.is_some() || self.jobs.progress().is_some()
    }

    fn is_idle_for(&self, time: Duration) -> bool {
        self.last_input.is_none_or(|input| input.elapsed() > time)
    }
}
