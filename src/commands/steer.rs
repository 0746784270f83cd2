//! Steering a running campaign, whichever process owns it.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::comparisons::{self, Precedence};
use super::{Env, Workspace};
use crate::domain::{Build, CampaignStatus, Comparison, GeneratorId, Problem, Request};
use crate::process::Control;
use crate::toolchain::label;

/// A campaign looks for requests ten times a second, so this is only reached by one that is stuck.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(30);

/// One change to the list of a campaign's comparisons.
#[derive(Clone)]
pub enum Edit {
    /// Puts `new` at the top, in the place of any with the same builds and of `replaces`.
    Add {
        new: Box<Comparison>,
        replaces: Option<Box<Comparison>>,
    },
    Remove(Comparison),
    KeepOnly(Comparison),
    /// Puts these in the place of all.
    Replace(Vec<Comparison>),
}

/// What the campaign last said of itself. Fails if none is running.
pub fn status(workspace: &Workspace) -> Result<CampaignStatus> {
    let store = workspace.store()?;
    if !workspace.is_running() {
        bail!(Problem::new(
            format!("no campaign is running in {}", workspace.dir().display()),
            "`bloathound run` starts one"
        ));
    }
    store.live()
}

/// Leaves a request for the process that owns the campaign.
pub fn request(workspace: &Workspace, request: &Request) -> Result<()> {
    workspace.store()?.write(|writer| writer.request(request))
}

/// Waits until the campaign shows that it has obeyed these requests, and gives its status then.
pub fn wait_for(
    workspace: &Workspace,
    requests: &[Request],
    control: &Control,
) -> Result<CampaignStatus> {
    let deadline = Instant::now() + PATIENCE;

    loop {
        let status = status(workspace)?;
        if requests.iter().all(|request| status.shows(request)) {
            return Ok(status);
        }
        if Instant::now() >= deadline {
            bail!(Problem::new(
                "the campaign has not answered",
                "the request stands; `bloathound campaign` shows whether it was taken"
            ));
        }
        control.sleep(POLL)?;
    }
}

/// The generators that the user means by `typed`. Fails if there is none, or one that can't run.
pub fn generators_called(status: &CampaignStatus, typed: &str) -> Result<Vec<GeneratorId>> {
    let mut ids = Vec::new();
    for row in status
        .generators
        .iter()
        .filter(|row| row.id.is_called(typed))
    {
        if let Some(what) = row.state.lack() {
            bail!(Problem::new(
                format!("{} needs {what}", row.id),
                "`bloathound doctor` says what is missing"
            ));
        }
        ids.push(row.id.clone());
    }

    if ids.is_empty() {
        let names: Vec<String> = status
            .generators
            .iter()
            .map(|row| row.id.to_string())
            .collect();
        bail!(Problem::new(
            format!("the campaign has no generator `{typed}`"),
            format!("choose from {}", names.join(", "))
        ));
    }
    Ok(ids)
}

/// The comparison whose id starts with `typed`.
pub fn comparison_called(status: &CampaignStatus, typed: &str) -> Result<Comparison> {
    let typed = typed.trim().to_lowercase();
    let mut matching = status.comparisons.clone();
    matching.retain(|comparison| comparison.id().as_str().starts_with(&typed));

    match &matching[..] {
        [one] if !typed.is_empty() => Ok(one.clone()),
        [one, other, ..] => bail!(Problem::new(
            format!(
                "`{typed}` fits both {} and {}",
                label::comparison(one),
                label::comparison(other)
            ),
            "give more of the id"
        )),
        _ => bail!(Problem::new(
            format!("the campaign has no comparison `{typed}`"),
            "`bloathound campaign` lists their ids"
        )),
    }
}

/// Changes what the campaign compares, now and when it resumes. Gives the new list.
pub fn edit_comparisons(
    env: &Env,
    mut all: Vec<Comparison>,
    edit: Edit,
) -> Result<Vec<Comparison>> {
    match edit {
        Edit::Add { new, replaces } => {
            all.retain(|other| Some(other) != replaces.as_deref() && !other.same_builds(&new));
            all.insert(0, *new);
        }
        Edit::Remove(unwanted) => all.retain(|other| *other != unwanted),
        Edit::KeepOnly(wanted) => all.retain(|other| *other == wanted),
        Edit::Replace(new) => all = new,
    }
    if all.is_empty() {
        bail!(Problem::new(
            "a campaign needs at least one comparison",
            "add another first"
        ));
    }

    // The campaign can't stop to ask the user, and would drop a comparison that is not trusted.
    env.lab
        .trust
        .check(all.iter().flat_map(Comparison::builds).map(Build::words))?;
    comparisons::try_out(env, &all)?;

    let store = env.workspace.create()?;
    comparisons::choose(
        &env.settings,
        &env.lab,
        &store,
        &all,
        Precedence::OverConfig,
    )?;
    request(&env.workspace, &Request::Comparisons(all.clone()))?;
    Ok(all)
}
