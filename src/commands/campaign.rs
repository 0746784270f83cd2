//! Starting a campaign, and steering one that this or another process owns.

use anyhow::Result;

use super::{Hound, Purpose};
use crate::campaign::{Campaign, Plan, Until};
use crate::config::assets;
use crate::domain::{Build, Comparison, Language, Request};
use crate::generate;
use crate::store::{self, Lock, Store};

pub enum Launch {
    Started(Campaign),
    /// Another process owns the campaign.
    Taken,
}

impl Hound {
    pub fn language(&self) -> Language {
        self.settings.flags.language.unwrap_or(Language::C)
    }

    /// All that can be refused is refused before the workspace is made.
    pub fn launch(&self, until: Until, paused: bool) -> Result<Launch> {
        if store::is_running(self.dir()) {
            return Ok(Launch::Taken);
        }
        let (settings, language) = (&self.settings, self.language());
        let chains = generate::chains::Setup {
            seeds: assets::seeds(language),
            steps: settings.file.chain_steps.get(),
            mutation: settings.flags.mutation.clone(),
        };
        let setup = generate::Setup { language, chains };
        let mut names: Vec<&str> = Vec::new();
        settings
            .generators()
            .iter()
            .for_each(|name| names.extend((!names.contains(&name.as_str())).then_some(name.as_str())));
        let names = if names.is_empty() { generate::NAMES.to_vec() } else { names };
        let generators = names.iter().map(|name| generate::create(name, &setup)).collect::<Result<_>>()?;
        let comparisons = self.comparisons(language, Purpose::Campaign)?;
        self.try_out(&comparisons, language)?;

        let hound = self.clone();
        let mut plan = Plan {
            lab: self.lab.clone(),
            comparisons,
            generators,
            workers: settings.jobs(),
            seed: settings.flags.seed,
            until,
            paused,
            triage: settings.triage(),
            steering: settings.steering(),
            host: self.host(language)?,
            ignore: settings.file.ignore.clone(),
            notices: Vec::new(),
            is_trusted: Box::new(move |comparison| hound.ensure_trusted(comparison.builds().map(Build::words)).is_ok()),
        };
        plan.check()?;
        let store = Store::create(self.dir())?;
        let Some(lock) = Lock::take(self.dir())? else { return Ok(Launch::Taken) };
        if settings.flags.suspect.is_some() {
            self.choose(&store, &plan.comparisons, false)?;
        }
        self.keep_typed();
        if plan.triage && !crate::process::has_sandbox() {
            plan.notices.push("this kernel has no Landlock or seccomp, so only `builtin` programs are run; see `unsandboxed` in the config".to_owned());
        }
        if store::is_on_network(self.dir()) {
            plan.notices.push(format!(
                "{} is on a network file system, where locks don't hold: use it from one machine at a time",
                self.dir().display()
            ));
        }
        Ok(Launch::Started(Campaign::start(plan, store, lock)?))
    }

    /// Leaves a request for whichever process owns the campaign.
    pub fn request(&self, request: &Request) -> Result<()> {
        self.store()?.write(|writer| writer.request(request))
    }

    /// Changes what the campaign compares, now and when it resumes.
    pub fn set_comparisons(&self, comparisons: Vec<Comparison>) -> Result<()> {
        self.ensure_trusted(comparisons.iter().flat_map(Comparison::builds).map(Build::words))?;
        self.try_out(&comparisons, self.language())?;
        self.choose(&Store::create(self.dir())?, &comparisons, true)?;
        self.request(&Request::Comparisons(comparisons))
    }
}
