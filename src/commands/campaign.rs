//! Starting a campaign, and steering one that this or another process owns.

use anyhow::Result;

use super::Hound;
use crate::campaign::{Campaign, Plan, Pool, Until};

use crate::domain::{Build, Comparison, Language, Problem, Program, Request};
use crate::generate;
use crate::store::{self, Lock, Store};

pub enum Launch {
    Started(Campaign),
    /// Another process owns the campaign.
    Taken,
}

impl Hound {
    /// All that can be refused is refused before the workspace is made.
    pub fn launch(&self, until: Until, paused: bool) -> Result<Launch> {
        if store::is_running(self.dir()) {
            return Ok(Launch::Taken);
        }
        if self.is_read_only() {
            let message = format!(
                "the workspace {} can only be read, so no campaign can run in it",
                self.dir().display()
            );
            anyhow::bail!(Problem::new(message, "choose another folder with --dir"));
        }
        let (settings, generators) = (&self.settings, self.generators()?);
        let (comparisons, problems) = self.campaign_comparisons()?;
        let mut notices: Vec<String> = problems.iter().map(Problem::line).collect();
        let guide = match self.guide(&comparisons) {
            Err(error) if !error.is::<crate::process::Cancelled>() => {
                notices.push(Problem::of(&error).line());
                None
            }
            guide => guide?,
        };
        // A campaign outlasts a compiler, and keeps pins of its own.
        let [hound, for_hosts, for_more] = [(); 3].map(|()| Self {
            lab: self.lab.unpinned(),
            ..self.clone()
        });
        let mut plan = Plan {
            lab: hound.lab.clone(),
            comparisons,
            generators,
            more_generators: Box::new(move || for_more.generators()),
            is_equal: settings.file.equal_budget,
            workers: settings.jobs(),
            seed: settings.flags.seed,
            shard: settings.shard(),
            until,
            paused,
            triage: settings.triage(),
            steering: settings.steering(),
            host: Box::new(move |language| for_hosts.host(language)),
            ignore: settings.file.ignore.clone(),
            notices,
            guide,
            is_trusted: Box::new(move |comparison| {
                hound
                    .ensure_trusted(comparison.builds().map(Build::words))
                    .is_ok()
            }),
        };
        plan.check()?;
        let store = Store::create(self.dir())?;
        let Some(lock) = Lock::take(self.dir())? else {
            return Ok(Launch::Taken);
        };
        if settings.flags.suspect.is_some() {
            self.choose(&store, &plan.comparisons, false)?;
        }
        self.keep_typed();
        if plan.triage && !crate::process::has_sandbox() {
            plan.notices.push("this kernel has no Landlock or seccomp, so only `builtin` programs are run; see `unsandboxed` in the config".to_owned());
        }
        if let Some(problem) = crate::process::Scratch::bar_to_running().filter(|_| plan.triage) {
            plan.notices
                .push(format!("no program is run: {}", problem.line()));
        }
        if store::is_on_network(self.dir()) {
            plan.notices.push(format!(
                "{} is on a network file system, where locks don't hold: use it from one machine at a time",
                self.dir().display()
            ));
        }
        Ok(Launch::Started(Campaign::start(plan, store, lock)?))
    }

    /// The pool. It starts no child, and opens no connection.
    pub fn generators(&self) -> Result<Pool> {
        let settings = &self.settings;
        let setup = generate::Setup {
            seeds: self.all_seeds()?,
            steps: settings.file.chain_steps.get(),
            mutation: settings.flags.mutation.clone(),
            varies_options: settings.file.vary_options,
            is_guarded: crate::process::has_sandbox() || self.lab.may_go_unconfined,
            commands: self.own_generators()?,
            models: self.models()?,
            prompts: self.prompts(),
        };
        generate::create(settings.generators(), &setup)
    }

    /// A language of the config's whose seeds can't be read has none, and `campaign_comparisons` says why.
    fn all_seeds(&self) -> Result<Vec<Program>> {
        let of = |language| match self.seeds(language) {
            Err(_) if matches!(language, Language::Custom(_)) => Ok(Vec::new()),
            seeds => seeds,
        };
        Ok(self
            .languages()
            .into_iter()
            .map(of)
            .collect::<Result<Vec<_>>>()?
            .concat())
    }

    fn own_generators(&self) -> Result<Vec<generate::Entry>> {
        let mut entries: Vec<generate::Entry> = Vec::new();
        for entry in &self.settings.file.generator {
            let name = entry.name.clone();
            let is_taken = generate::NAMES.contains(&name.as_str())
                || name == crate::domain::Origin::SCAN
                || entries.iter().any(|other| other.name == name);
            if is_taken
                || name.is_empty()
                || name.contains('/')
                || name.starts_with(crate::llm::Instruction::PREFIX)
            {
                anyhow::bail!(Problem::new(
                    format!("a [[generator]] can't be named `{name}`"),
                    "give it a name of its own, with no `/` and no `llm-`"
                ));
            }
            let language = entry
                .language
                .as_deref()
                .map_or(Ok(Language::C), |name| self.settings.language(name))?;
            entries.push(generate::Entry {
                name,
                command: self.configured_build(&entry.command)?,
                language,
            });
        }
        self.ensure_trusted(entries.iter().map(|entry| entry.command.words()))?;
        Ok(entries)
    }

    /// Leaves a request for whichever process owns the campaign.
    pub fn request(&self, request: &Request) -> Result<()> {
        self.store()?.write(|writer| writer.request(request))
    }

    /// Changes what the campaign compares, now and when it resumes.
    pub fn set_comparisons(&self, comparisons: Vec<Comparison>) -> Result<()> {
        self.ensure_trusted(
            comparisons
                .iter()
                .flat_map(Comparison::builds)
                .map(Build::words),
        )?;
        self.try_out(&comparisons)?;
        self.choose(&Store::create(self.dir())?, &comparisons, true)?;
        self.request(&Request::Comparisons(comparisons))
    }
}
