//! Starting a campaign.

use anyhow::Result;

use super::Env;
use crate::campaign::{Campaign, Plan, Policy, Until};
use crate::commands;
use crate::mutate::MutationChoice;

use crate::domain::{Language, Problem, Program};
use crate::generate;
use crate::store::{self, Lock};

pub enum Launch {
    Started(Campaign),
    /// Another process owns the campaign.
    Taken,
}

/// All that can be refused is refused before the workspace is made.
pub fn launch(env: &Env, until: Until, paused: bool) -> Result<Launch> {
    if store::is_running(env.workspace.dir()) {
        return Ok(Launch::Taken);
    }
    if env.workspace.is_read_only() {
        let message = format!(
            "the workspace {} can only be read, so no campaign can run in it",
            env.workspace.dir().display()
        );
        anyhow::bail!(Problem::new(message, "choose another folder with --dir"));
    }
    let settings = &env.settings;
    let own_pool = generators(env)?;
    let (comparisons, problems) = commands::comparisons::campaign_comparisons(env)?;
    let mut notices: Vec<String> = problems.iter().map(Problem::line).collect();
    let coverage = match commands::languages::coverage_meter(env, &comparisons) {
        Err(error) if !error.is::<crate::process::Cancelled>() => {
            notices.push(Problem::of(&error).line());
            None
        }
        meter => meter?,
    };

    // A campaign outlasts a compiler, and keeps pins of its own.
    let lasting = env.with_lab(env.lab.unpinned());
    let for_hosts = lasting.clone();
    let mut plan = Plan {
        lab: lasting.lab.clone(),
        measure: settings.measure(),
        policy: Policy {
            workers: settings.jobs(),
            shard: settings.shard(),
            until,
            triage: settings.triage(),
            steering: settings.steering(),
            equal_budget: settings.file.equal_budget,
        },
        comparisons,
        generators: own_pool,
        more_generators: Box::new(move || generators(&lasting)),
        host: Box::new(move |language| for_hosts.machine.host(&for_hosts.lab, language)),
        coverage,
        seed: settings.flags.seed,
        starts_paused: paused,
        ignore: settings.file.ignore.clone(),
        notices,
    };
    plan.check()?;
    let store = env.workspace.create()?;
    let Some(lock) = Lock::take(env.workspace.dir())? else {
        return Ok(Launch::Taken);
    };
    if settings.flags.suspect.is_some() {
        commands::comparisons::choose(env, &store, &plan.comparisons, false)?;
    }
    env.lab.trust.keep_typed();
    if plan.policy.triage && !crate::process::has_sandbox() {
        plan.notices.push("this kernel has no Landlock or seccomp, so only `builtin` programs are run; see `unsandboxed` in the config".to_owned());
    }
    if let Some(problem) = crate::process::Scratch::bar_to_running().filter(|_| plan.policy.triage)
    {
        plan.notices
            .push(format!("no program is run: {}", problem.line()));
    }
    if store::is_on_network(env.workspace.dir()) {
        plan.notices.push(format!(
                "{} is on a network file system, where locks don't hold: use it from one machine at a time",
                env.workspace.dir().display()
            ));
    }
    Ok(Launch::Started(Campaign::start(plan, store, lock)?))
}

/// The pool. It starts no child, and opens no connection.
pub fn generators(env: &Env) -> Result<generate::Generators> {
    let settings = &env.settings;
    let setup = generate::Setup {
        seeds: all_seeds(env)?,
        steps: settings.file.chain_steps.get(),
        mutation: settings
            .flags
            .mutation
            .as_deref()
            .map(MutationChoice::parse),
        follows_coverage: settings.follows_coverage(),
        varies_options: settings.file.vary_options,
        is_guarded: crate::process::has_sandbox() || env.lab.may_go_unconfined,
        commands: own_generators(env)?,
        models: commands::models::models(env)?,
        prompts: commands::models::prompts(),
    };
    generate::create(settings.generators(), &setup)
}

/// A language of the config's whose seeds can't be read has none, and `campaign_comparisons` says why.
fn all_seeds(env: &Env) -> Result<Vec<Program>> {
    let of = |language| match commands::languages::seeds(env, language) {
        Err(_) if !Language::is_built_in(language) => Ok(Vec::new()),
        seeds => seeds,
    };
    Ok(commands::languages::languages(&env.settings)
        .into_iter()
        .map(of)
        .collect::<Result<Vec<_>>>()?
        .concat())
}

fn own_generators(env: &Env) -> Result<Vec<generate::Entry>> {
    let mut entries: Vec<generate::Entry> = Vec::new();
    for entry in &env.settings.file.generator {
        let name = entry.name.clone();
        let is_taken = generate::is_built_in(&name)
            || name == crate::domain::Author::REAL_CODE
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
            .map_or(Ok(Language::default()), |name| env.settings.language(name))?;
        entries.push(generate::Entry {
            name,
            command: commands::comparisons::configured_build(env, &entry.command)?,
            language,
        });
    }
    env.lab
        .trust
        .check(entries.iter().map(|entry| entry.command.words()))?;
    Ok(entries)
}
