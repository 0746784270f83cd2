//! `list`, `mark` and `stats`: the commands on the inbox as a whole.

use anyhow::Result;

use super::args::{ListArgs, MarkArgs};
use super::{Exit, Out, json, text};
use crate::commands::{Env, Filter, Listing, inbox, stats};

pub fn list(env: &Env, args: &ListArgs, out: Out) -> Result<Exit> {
    let filter = Filter::parse(args.filter.as_deref().unwrap_or("all"));
    let Some(listing) = Listing::read(env, &filter, args.sort)? else {
        out.note(&format!(
            "there is no workspace in {} yet; `bloathound run` makes one",
            env.workspace.dir().display()
        ));
        return Ok(Exit::Done);
    };

    for name in listing.unknown_generators()? {
        out.warn(&format!(
            "there is no generator `{name}`; `bloathound stats` lists them"
        ));
    }

    if args.findings {
        list_findings(&listing, out)?;
    } else {
        list_causes(&listing, out)?;
    }
    Ok(Exit::Done)
}

fn list_findings(listing: &Listing, out: Out) -> Result<()> {
    let is_stored = true;

    listing.each_finding(|cause, finding| {
        let row = || format!("{}  {}", cause.id.short(), text::line(finding, is_stored));
        out.either(&json::finding(finding, is_stored), row)
    })
}

fn list_causes(listing: &Listing, out: Out) -> Result<()> {
    if !out.json {
        out.text(text::CAUSE_HEADING)?;
    }
    for cause in listing.causes()? {
        out.either(&json::cause(cause), || text::cause(cause))?;
    }
    Ok(())
}

pub fn mark(env: &Env, args: &MarkArgs, out: Out) -> Result<Exit> {
    let workspace = &env.workspace;

    // All the ids are looked up first, so that nothing is marked if one of them is wrong.
    let mut ids = Vec::new();
    for typed in &args.ids {
        ids.push(inbox::cause(workspace, typed)?.id);
    }
    inbox::mark(workspace, &ids, args.status, args.note.as_deref())?;

    for id in &ids {
        let cause = inbox::cause(workspace, id.as_str())?;
        out.either(&json::cause(&cause), || text::cause(&cause))?;
    }
    Ok(Exit::Done)
}

pub fn stats(env: &Env, as_csv: bool, out: Out) -> Result<Exit> {
    let stats = stats::stats(&env.workspace)?;

    if as_csv {
        out.bytes(&stats.csv()?)?;
    } else if out.json {
        for row in &stats.rows {
            out.object(row)?;
        }
    } else {
        out.text(&stats.table())?;
    }
    Ok(Exit::Done)
}
