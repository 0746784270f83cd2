//! The campaign, as the explorer sees and steers it. It makes no difference which process owns it.

use std::time::Instant;

use super::{App, Dialog, Pane, Scroll, Slot};
use crate::campaign::Until;
use crate::commands;
use crate::commands::{Env, Launch};
use crate::domain::{CampaignStatus, GeneratorState, GeneratorStatus, Request, counted};

#[derive(Default)]
pub struct Pool {
    pub live: CampaignStatus,
    /// Whether any process owns the campaign.
    pub is_running: bool,
    pub scroll: Scroll,
}

impl App {
    pub fn owns_campaign(&self) -> bool {
        self.jobs.is_busy(Slot::Campaign)
    }

    /// While tasks are at work this is likely a login node, which is no place for a campaign.
    pub(super) fn launch_at_start(&mut self) {
        self.launch_paused_if(|env| {
            Ok(commands::cluster::submissions(&env.workspace)?
                .iter()
                .any(|job| !job.is_over))
        });
    }

    pub(super) fn launch(&mut self, paused: bool) {
        self.launch_paused_if(move |_| Ok(paused));
    }

    /// Runs the campaign for as long as the explorer is open, unless another process has it.
    fn launch_paused_if(
        &mut self,
        is_paused: impl Fn(&Env) -> anyhow::Result<bool> + Copy + Send + 'static,
    ) {
        let work = move |env: &Env| match commands::campaign::launch(
            env,
            Until::default(),
            is_paused(env)?,
        )? {
            Launch::Started(campaign) => campaign.finish().1,
            Launch::Taken => Ok(()),
        };
        self.attempt(Slot::Campaign, "", work, move |app, ended| match ended {
            Ok(()) if app.env.settings.flags.suspect.is_some() => {
                app.refuse("attached to a running campaign, which keeps its own comparisons and not those of --suspect")
            }
            Ok(()) => app.say("attached to a campaign that another process runs; leaving does not stop it"),
            Err(error) => app.fail_to_start(&error, move |app| app.launch_paused_if(is_paused)),
        });
    }

    pub fn receive_running(&mut self, is_running: bool) {
        self.pool.is_running = is_running;
        if !is_running
            && !self.owns_campaign()
            && self.notice.as_ref().is_none_or(|notice| !notice.is_error)
        {
            self.say(format!(
                "the campaign has stopped; {} runs it here",
                self.keymap.label(crate::tui::action::Action::Pause)
            ));
        }
    }

    pub fn receive_live(&mut self, live: CampaignStatus) {
        if let Some(notice) = live
            .notices
            .last()
            .filter(|&notice| self.pool.is_running && self.pool.live.notices.last() != Some(notice))
        {
            self.refuse(notice);
        }
        self.pool.live = live;
        if matches!(&self.dialog, Some(Dialog::Stats { read_at, .. }) if read_at.elapsed().as_secs() >= 2)
            && !self.jobs.is_busy(Slot::Stats)
        {
            self.spawn(
                Slot::Stats,
                "",
                |env| commands::stats::stats(&env.workspace),
                |app, now| {
                    if let Some(Dialog::Stats { stats, read_at, .. }) = &mut app.dialog {
                        (*stats, *read_at) = (now, Instant::now());
                    }
                },
            );
        }
    }

    pub(super) fn open_stats(&mut self) {
        self.spawn(
            Slot::Stats,
            "reading",
            |env| commands::stats::stats(&env.workspace),
            |app, stats| match stats.rows.is_empty() {
                true => app.refuse("no generator has written a program yet"),
                false => {
                    app.dialog = Some(Dialog::Stats {
                        stats,
                        read_at: Instant::now(),
                        scroll: Scroll::default(),
                    })
                }
            },
        );
    }

    pub fn selected_generator(&self) -> Option<&GeneratorStatus> {
        self.pool.live.generators.get(self.pool.scroll.cursor)
    }

    fn request(&mut self, request: Request) {
        // Shown at once. The campaign's next word confirms it.
        self.pool.live.obey(&request);
        self.write(
            move |env| crate::commands::steer::request(&env.workspace, &request),
            |_, ()| {},
        );
    }

    pub(super) fn pause(&mut self) {
        let generator = self
            .selected_generator()
            .filter(|_| self.focus == Pane::Pool && !self.pool.live.paused);
        match generator.map(|generator| (generator.id.clone(), generator.state.clone())) {
            _ if !self.pool.is_running && self.owns_campaign() => {
                self.refuse("the campaign is still starting")
            }
            _ if !self.pool.is_running => self.launch(false),
            Some((ref name, ref state)) if let Some(what) = state.lack() => {
                self.refuse(format!("{name} needs {what}"))
            }
            Some((name, state)) => self.request(Request::PauseGenerator(
                name,
                state == GeneratorState::Running,
            )),
            None => {
                self.request(Request::Pause(!self.pool.live.paused));
                if self.pool.live.paused && !self.owns_campaign() {
                    self.say("paused; it stays paused if you leave");
                }
            }
        }
    }

    pub(super) fn reweigh(&mut self, by: i32) {
        let Some(generator) = self
            .selected_generator()
            .filter(|_| self.focus == Pane::Pool)
            .cloned()
        else {
            return self.refuse("select a generator first, in the pane on the left");
        };
        if !self.pool.is_running {
            return self.refuse("no campaign is running");
        }
        let weight = generator
            .weight
            .saturating_add_signed(by)
            .clamp(1, GeneratorStatus::HEAVIEST);
        self.say(format!("{} has the weight {weight}", generator.id));
        self.request(Request::Weight(generator.id, weight));
    }

    pub(super) fn open_generator(&mut self) {
        let Some(generator) = self.selected_generator().cloned() else {
            return self.refuse("no generator has started yet");
        };
        if generator.state == GeneratorState::NeedsModel {
            return self.offer_ollama();
        }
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
        lines.extend([
            String::new(),
            format!(
                "Latest errors:{}",
                if generator.errors.is_empty() {
                    " none"
                } else {
                    ""
                }
            ),
        ]);
        lines.extend(generator.errors.iter().rev().cloned());
        lines.extend([String::new(), "Latest programs:".to_owned()]);
        lines.extend(
            generator
                .latest
                .iter()
                .rev()
                .flat_map(|program| program.lines().chain(["────"]))
                .map(String::from),
        );
        self.page(generator.id.to_string(), lines);
    }
}
