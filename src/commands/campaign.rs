//! Starts a campaign.

use anyhow::{Result, bail};

use super::comparisons::{self, Precedence};
use super::{Env, Workspace, cluster, coverage, generators};
use crate::campaign::{Campaign, CoverageMeter, Plan, Policy, Until};
use crate::config::Settings;
use crate::domain::Problem;
use crate::process::{self, Cancelled, Scratch};
use crate::store::{self, Lock};
use crate::toolchain::managed;

pub enum Launch {
    Started(Campaign),
    /// Another process owns the campaign.
    Taken,
}

/// The state that a campaign starts in.
#[derive(Clone, Copy)]
pub enum Start {
    Searching,
    Paused,
    /// While tasks are at work this is likely a login node, which is no place for a campaign.
    PausedIfSubmitted,
}

impl Start {
    fn is_paused(self, workspace: &Workspace) -> Result<bool> {
        match self {
            Self::Searching => Ok(false),
            Self::Paused => Ok(true),
            Self::PausedIfSubmitted => {
                let submissions = cluster::submissions(workspace)?;
                Ok(submissions.iter().any(|job| !job.is_over))
            }
        }
    }
}

/// All that can be refused is refused before the workspace is made.
pub fn launch(env: &Env, until: Until, start: Start) -> Result<Launch> {
    let workspace = &env.workspace;
    if workspace.is_running() {
        return Ok(Launch::Taken);
    }
    if workspace.is_read_only() {
        let dir = workspace.dir().display();
        bail!(Problem::new(
            format!("the workspace {dir} can only be read, so no campaign can run in it"),
            "choose another folder with --dir"
        ));
    }

    let mut plan = plan(env, until)?;
    plan.starts_paused = start.is_paused(workspace)?;
    plan.check()?;

    let store = workspace.create()?;
    let Some(lock) = Lock::take(workspace.dir())? else {
        return Ok(Launch::Taken);
    };
    if env.settings.flags.name_comparisons() {
        let precedence = Precedence::UnderConfig;
        comparisons::choose(
            &env.settings,
            &env.lab,
            &store,
            &plan.comparisons,
            precedence,
        )?;
    }
    env.lab.trust.keep_typed();

    plan.notices
        .extend(machine_notices(workspace, &plan.policy));
    Ok(Launch::Started(Campaign::start(plan, store, lock)?))
}

fn plan(env: &Env, until: Until) -> Result<Plan> {
    let settings = &env.settings;
    let seen_change = managed::last_change();
    let generators = generators::create(env)?;
    let chosen = comparisons::for_campaign(env)?;
    let mut notices: Vec<String> = chosen.problems.iter().map(Problem::line).collect();

    let coverage = match coverage::meter(env, coverage::guide(env)?, &chosen.comparisons) {
        Ok(meter) => meter,
        Err(error) if error.is::<Cancelled>() => return Err(error),
        Err(error) => {
            notices.push(Problem::of(&error).line());
            None
        }
    };

    // A compiler may be replaced while a campaign runs, so the campaign keeps pins of its own.
    let lab = env.lab.unpinned();
    let for_generators = env.with_lab(lab.clone());
    let for_comparisons = env.with_lab(lab.clone());
    let for_hosts = env.with_lab(lab.clone());

    Ok(Plan {
        lab,
        measure: settings.measure(),
        policy: policy(settings, until, coverage.as_ref()),
        comparisons: chosen.comparisons,
        generators,
        more_generators: Box::new(move || generators::create(&for_generators)),
        rediscover: Box::new(move || comparisons::rediscovered(&for_comparisons)),
        seen_change,
        host: Box::new(move |language| for_hosts.machine.host(&for_hosts.lab, language)),
        suite: env.suite.clone(),
        coverage,
        seed: settings.flags.seed,
        starts_paused: false,
        intentions: env.workspace.intentions.clone(),
        ignore: settings.file.ignore.clone(),
        notices,
    })
}

fn policy(settings: &Settings, until: Until, meter: Option<&CoverageMeter>) -> Policy {
    Policy {
        workers: settings.jobs(),
        shard: settings.shard(),
        until,
        triage: settings.triage(),
        steering: settings.steering(),
        equal_budget: settings.file.equal_budget,
        follows_coverage: meter.is_some_and(|meter| meter.is_followed),
        is_guided: meter.is_some_and(CoverageMeter::measures_all),
    }
}

/// What this machine keeps the campaign from doing.
fn machine_notices(workspace: &Workspace, policy: &Policy) -> Vec<String> {
    let mut notices = Vec::new();

    if policy.triage && !process::has_sandbox() {
        let notice = "this kernel has no Landlock or seccomp, so only `builtin` programs are run; \
                      see `unsandboxed` in the config";
        notices.push(notice.to_owned());
    }
    if let Some(problem) = Scratch::bar_to_running()
        && policy.triage
    {
        notices.push(format!("no program is run: {}", problem.line()));
    }
    if store::is_on_network(workspace.dir()) {
        notices.push(format!(
            "{} is on a network file system, where locks don't hold: \
             use it from one machine at a time",
            workspace.dir().display()
        ));
    }
    notices
}
