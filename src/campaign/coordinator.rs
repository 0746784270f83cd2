//! The scheduler's link to the world. It holds the campaign's one lock, reads the clock, and asks
//! the generators and the compilers what the scheduler needs to know of them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use parking_lot::{Mutex, MutexGuard, RwLock};

use super::plan::Plan;
use super::scheduler::{ActiveComparison, Decision, Offer, Scheduler};
use crate::domain::{Comparison, GeneratorId, Problem, Request};
use crate::generate::{Feedback, Generator, Generators};
use crate::process::Cancelled;
use crate::toolchain::{Pins, Replaced, label};

pub struct Coordinator {
    pub plan: Plan,
    started: Instant,
    scheduler: Mutex<Scheduler>,
    generators: RwLock<BTreeMap<GeneratorId, Arc<dyn Generator>>>,
}

impl Coordinator {
    pub fn new(plan: Plan, scheduler: Scheduler) -> Self {
        let coordinator = Self {
            plan,
            started: Instant::now(),
            scheduler: Mutex::new(scheduler),
            generators: RwLock::default(),
        };
        let plan = &coordinator.plan;

        coordinator.enrol(&plan.generators);
        coordinator.set_comparisons(plan.comparisons.clone());
        coordinator.look_at_suite();
        coordinator.scheduler().progress.status.paused = plan.starts_paused;
        for notice in &plan.notices {
            coordinator.scheduler().progress.notice(notice.clone());
        }
        coordinator
    }

    /// The time since this run began.
    pub fn now(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn scheduler(&self) -> MutexGuard<'_, Scheduler> {
        self.scheduler.lock()
    }

    pub fn next(&self) -> Decision {
        let offer = |generator: &Arc<dyn Generator>| Offer {
            id: generator.traits().id.clone(),
            readiness: generator.readiness(),
            languages_in_hand: generator.languages_in_hand(),
        };
        let offers: Vec<Offer> = self.generators.read().values().map(offer).collect();

        self.scheduler().next(self.now(), &offers)
    }

    pub fn generator(&self, id: &GeneratorId) -> Result<Arc<dyn Generator>> {
        let generator = self.generators.read().get(id).cloned();
        generator.with_context(|| format!("the campaign has no generator {id}"))
    }

    pub fn tell_generators(&self, feedback: &Feedback) {
        for generator in self.generators.read().values() {
            generator.hear(feedback);
        }
    }

    /// Takes up the projects that have been fetched since the last look.
    pub fn look_at_suite(&self) {
        let names = self.plan.suite.names();
        let had_none = self
            .scheduler()
            .set_projects(names.clone())
            .is_some_and(|before| before.is_empty());

        if had_none && !names.is_empty() {
            self.obey(&Request::Enrol);
        }
    }

    pub fn obey(&self, request: &Request) {
        tracing::debug!(?request, "obeying");

        match request {
            Request::Comparisons(comparisons) => {
                // A request comes through the store, where a stranger could have left it.
                let is_trusted = |comparison: &&Comparison| {
                    let words = comparison.builds().flat_map(|build| build.outside_words());
                    self.plan.lab.trust.check(words).is_ok()
                };
                self.set_comparisons(comparisons.iter().filter(is_trusted).cloned().collect());
            }
            Request::Enrol => match (self.plan.more_generators)() {
                Ok(generators) => self.enrol(&generators),
                Err(error) => self.scheduler().progress.notice(Problem::of(&error).line()),
            },
            Request::Pause(paused) => {
                self.plan.lab.control.pause(*paused);
                self.scheduler().progress.announce_pause(*paused);
            }
            Request::PauseGenerator(..) | Request::Weight(..) => {}
        }
        self.scheduler().obey(request);
    }

    /// Goes on after work under `comparisons` has failed, if the campaign can.
    ///
    /// Work that a replaced compiler had begun is dropped. A compiler that has gone takes its own
    /// comparisons with it. Any other error ends the campaign.
    pub fn recover(
        &self,
        pins: &Pins,
        comparisons: &[Comparison],
        error: anyhow::Error,
    ) -> Result<()> {
        if let Some(replaced) = error.downcast_ref::<Replaced>() {
            if self.scheduler().note_replacement(pins, replaced) {
                let comparisons = self.scheduler().progress.status.comparisons.clone();
                self.set_comparisons(comparisons);
            }
            return Ok(());
        }

        let is_gone = |comparison: &&Comparison| {
            !comparison
                .builds()
                .all(|build| self.plan.lab.is_installed(build))
        };
        let gone: Vec<&Comparison> = comparisons.iter().filter(is_gone).collect();
        if error.is::<Cancelled>() || gone.is_empty() {
            return Err(error);
        }

        let mut scheduler = self.scheduler();
        if !scheduler.drop_comparisons(&gone) {
            return Err(error);
        }
        for comparison in gone {
            scheduler.progress.notice(format!(
                "dropped {}: {error}",
                label::comparison(comparison)
            ));
        }
        Ok(())
    }

    /// Takes on each generator that is not at work already.
    fn enrol(&self, generators: &Generators) {
        // No worker may be offered a generator's row before the generator is there.
        let mut enrolled = self.generators.write();

        for generator in generators {
            if !self
                .scheduler()
                .enrol(generator.traits(), &generator.readiness())
            {
                continue;
            }
            if let Some(meter) = &self.plan.coverage {
                meter.replay(|feedback| generator.hear(feedback));
            }
            enrolled.insert(generator.traits().id.clone(), Arc::clone(generator));
        }
    }

    /// Identifying the compilers also pins them.
    fn set_comparisons(&self, comparisons: Vec<Comparison>) {
        let pins = self.scheduler().pins();
        let lab = self.plan.lab.pinned(pins);

        let identify = |comparison: Comparison| {
            // A compiler that can't be asked fails its first batch, which is dealt with then.
            for reference in &comparison.references {
                _ = lab.identify(reference);
            }
            let suspect = lab.identify(&comparison.suspect).ok();
            ActiveComparison::new(comparison, suspect)
        };
        let active = comparisons.into_iter().map(identify).collect();
        self.scheduler().set_comparisons(active);
    }
}
