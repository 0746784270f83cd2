//! The campaign, as the explorer sees and steers it. It makes no difference which process owns it.

use super::jobs::NO_LABEL;
use super::{App, Pane, Scroll, Slot};
use crate::campaign::Until;
use crate::commands::{Env, Launch, Start, campaign, steer};
use crate::domain::{CampaignStatus, GeneratorState, GeneratorStatus, Request, counted};
use crate::tui::action::Action;

#[derive(Default)]
pub struct CampaignView {
    pub status: CampaignStatus,
    /// Whether any process owns the campaign.
    pub is_running: bool,
    /// The scroll of the list of generators.
    pub scroll: Scroll,
}

impl CampaignView {
    pub fn is_searching(&self) -> bool {
        self.is_running && !self.status.paused
    }

    fn selected_generator(&self) -> Option<&GeneratorStatus> {
        self.status.generators.get(self.scroll.cursor)
    }
}

impl App {
    pub fn owns_campaign(&self) -> bool {
        self.jobs.is_busy(Slot::Campaign)
    }

    pub(super) fn launch_at_start(&mut self) {
        self.launch(Start::PausedIfSubmitted);
    }

    pub(super) fn launch_paused(&mut self) {
        self.launch(Start::Paused);
    }

    /// Runs the campaign for as long as the explorer is open, unless another process has it.
    fn launch(&mut self, start: Start) {
        let work = move |env: &Env| match campaign::launch(env, Until::default(), start)? {
            Launch::Started(campaign) => {
                let (_, ended) = campaign.finish();
                ended
            }
            Launch::Taken => Ok(()),
        };

        self.attempt(
            Slot::Campaign,
            NO_LABEL,
            work,
            move |app, ended| match ended {
                Ok(()) => app.say_attached(),
                Err(error) => app.fail_to_start(&error, move |app| app.launch(start)),
            },
        );
    }

    fn say_attached(&mut self) {
        if self.env.settings.flags.name_comparisons() {
            self.refuse(
                "attached to a running campaign, which keeps its own comparisons and not those of \
                 --suspect or --target",
            );
        } else {
            self.say("attached to a campaign that another process runs; leaving does not stop it");
        }
    }

    pub fn receive_running(&mut self, is_running: bool) {
        self.campaign.is_running = is_running;

        let has_stopped = !is_running && !self.owns_campaign();
        let shows_error = self.notice.as_ref().is_some_and(|notice| notice.is_error);
        if has_stopped && !shows_error {
            let key = self.keymap.label(Action::Pause);
            self.say(format!("the campaign has stopped; {key} runs it here"));
        }
    }

    pub fn receive_status(&mut self, status: CampaignStatus) {
        if let Some(notice) = status.notices.last() {
            let is_new = self.campaign.status.notices.last() != Some(notice);
            if is_new && self.campaign.is_running {
                self.refuse(notice);
            }
        }

        self.campaign.status = status;
        self.refresh_stats();
    }

    fn request(&mut self, request: Request) {
        // The change is shown at once. The campaign's next status confirms it.
        self.campaign.status.obey(&request);

        let work = move |env: &Env| steer::request(&env.workspace, &request);
        self.write(work, |_, ()| {});
    }

    /// The selected generator, if the pane of generators has the focus.
    fn focused_generator(&self) -> Option<GeneratorStatus> {
        if self.focus != Pane::Generators {
            return None;
        }
        self.campaign.selected_generator().cloned()
    }

    /// Pauses or resumes the generator that has the focus, or else the whole campaign. A campaign
    /// that has stopped is run again.
    pub(super) fn toggle_pause(&mut self) {
        if !self.campaign.is_running {
            if self.owns_campaign() {
                return self.refuse("the campaign is still starting");
            }
            return self.launch(Start::Searching);
        }

        let was_paused = self.campaign.status.paused;
        if !was_paused && let Some(generator) = self.focused_generator() {
            return self.toggle_generator(generator);
        }

        self.request(Request::Pause(!was_paused));
        if self.campaign.status.paused && !self.owns_campaign() {
            self.say("paused; it stays paused if you leave");
        }
    }

    fn toggle_generator(&mut self, generator: GeneratorStatus) {
        if let Some(what) = generator.state.lack() {
            return self.refuse(format!("{} needs {what}", generator.id));
        }

        let pause = generator.state == GeneratorState::Running;
        self.request(Request::PauseGenerator(generator.id, pause));
    }

    pub(super) fn change_weight(&mut self, change: i32) {
        let Some(generator) = self.focused_generator() else {
            return self.refuse("select a generator first, in the pane on the left");
        };
        if !self.campaign.is_running {
            return self.refuse("no campaign is running");
        }

        let weight = generator
            .weight
            .saturating_add_signed(change)
            .clamp(1, GeneratorStatus::HEAVIEST);
        self.say(format!("{} has the weight {weight}", generator.id));
        self.request(Request::Weight(generator.id, weight));
    }

    pub(super) fn open_generator(&mut self) {
        let Some(generator) = self.campaign.selected_generator() else {
            return self.refuse("no generator has started yet");
        };

        if generator.state == GeneratorState::NeedsModel {
            self.offer_ollama();
        } else {
            self.page(generator.id.to_string(), generator_page(generator));
        }
    }
}

fn generator_page(generator: &GeneratorStatus) -> Vec<String> {
    let tally = generator.tally;
    let mut lines = vec![format!(
        "{}, {} compiled, {}, {:.0} s of CPU time",
        counted(tally.programs, "program"),
        tally.compiled,
        counted(tally.findings, "finding"),
        tally.cpu
    )];
    if let Some(what) = generator.state.lack() {
        lines.push(format!("It needs {what}."));
    }

    lines.push(String::new());
    if generator.errors.is_empty() {
        lines.push("Latest errors: none".to_owned());
    } else {
        lines.push("Latest errors:".to_owned());
        lines.extend(generator.errors.iter().rev().cloned());
    }

    lines.push(String::new());
    lines.push("Latest programs:".to_owned());
    for program in generator.latest.iter().rev() {
        lines.extend(program.lines().map(String::from));
        lines.push("────".to_owned());
    }
    lines
}
