//! `run`: a campaign with a progress bar, or with an event a line.

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::progress::with_progress;
use super::{Exit, Out, json};
use crate::campaign::{Campaign, Event, Summary, Until};
use crate::commands::{Deleted, Env, Launch, Start, campaign};
use crate::domain::{Problem, counted};
use crate::process;

/// The progress bar is full at this position.
const BAR_LENGTH: u64 = 1000;

/// A rate is taken over at least so many seconds, so that the first one shown is not absurd.
const LEAST_SECONDS: f64 = 0.1;

pub fn run(env: &Env, until: Until, out: Out) -> Result<Exit> {
    let campaign = launch(env, until)?;
    let printer = Printer::new(until, out)?;

    // The events end with the campaign, unless printing fails first and must stop it.
    let printed = printer.print_events(&campaign);
    campaign.control.cancel();
    let (summary, result) = campaign.finish();
    printer.bar.finish_and_clear();
    printed?;

    // A campaign that failed has a summary too. If its workspace is gone, that would only mislead.
    let was_deleted = result.as_ref().is_err_and(|error| error.is::<Deleted>());
    if !was_deleted {
        out.either(&summary_event(&summary), || {
            let counts = describe(&summary);
            format!("{counts}; `bloathound` or `bloathound list` shows them")
        })?;
    }

    result?;
    Ok(Exit::Done)
}

fn launch(env: &Env, until: Until) -> Result<Campaign> {
    let start = || campaign::launch(env, until, Start::Searching);

    match with_progress(env, "starting", start)? {
        Launch::Started(campaign) => Ok(campaign),
        Launch::Taken => {
            let dir = env.workspace.dir().display();
            bail!(Problem::new(
                format!("another process is running the campaign in {dir}"),
                "`bloathound` attaches to it; --dir starts another"
            ))
        }
    }
}

/// Prints a campaign's events above its progress bar.
struct Printer {
    bar: ProgressBar,
    until: Until,
    out: Out,
}

impl Printer {
    fn new(until: Until, out: Out) -> Result<Self> {
        let has_limit = until.programs.is_some() || until.time.is_some();
        let template = if has_limit {
            "{elapsed_precise} {bar:20} {wide_msg}"
        } else {
            "{elapsed_precise} {spinner} {wide_msg}"
        };

        let bar = ProgressBar::new(BAR_LENGTH).with_style(ProgressStyle::with_template(template)?);
        Ok(Self { bar, until, out })
    }

    fn print_events(&self, campaign: &Campaign) -> Result<()> {
        for event in &campaign.events {
            self.print_event(event)?;
        }
        Ok(())
    }

    fn print_event(&self, event: Event) -> Result<()> {
        let out = self.out;

        match event {
            Event::Finding { id, cause } if out.json => {
                let object = json!({
                    "event": "finding",
                    "id": id.as_str(),
                    "cause": cause.as_str(),
                });
                self.bar.suspend(|| out.object(&object))?;
            }
            Event::Reduced { id, cause, start } if out.json => {
                let object = json!({
                    "event": "reduced",
                    "id": id.as_str(),
                    "cause": cause.as_str(),
                    "start": start.as_str(),
                });
                self.bar.suspend(|| out.object(&object))?;
            }
            // As text, only new causes get a line.
            Event::Finding { .. } | Event::Reduced { .. } => {}
            Event::Cause { id, title, label } => {
                let object = json!({ "event": "cause", "id": id.as_str(), "title": title });
                let line = || format!("{}  {label}", id.short());
                self.bar.suspend(|| out.either(&object, line))?;
            }
            Event::Notice(notice) => self.bar.suspend(|| out.note(&format!("note: {notice}"))),
            Event::Progress(summary) => self.show_progress(&summary),
        }
        Ok(())
    }

    /// The bar follows whichever limit is nearer.
    fn show_progress(&self, summary: &Summary) {
        let by_count = match self.until.programs {
            Some(limit) => summary.tally.programs as f64 / limit as f64,
            None => 0.0,
        };
        let by_time = match self.until.time {
            Some(limit) => summary.elapsed.as_secs_f64() / limit.as_secs_f64(),
            None => 0.0,
        };

        let position = by_count.max(by_time) * BAR_LENGTH as f64;
        self.bar.set_position(position as u64);
        self.bar.set_message(describe(summary));
    }
}

fn summary_event(summary: &Summary) -> Value {
    json!({
        "event": "summary",
        "programs": summary.tally.programs,
        "compiled": summary.tally.compiled,
        "findings": summary.tally.findings,
        "causes": summary.causes,
        "seconds": summary.elapsed.as_secs_f64(),
        "cpu": {
            "children": summary.children_cpu.as_secs_f64(),
            "own": process::own_cpu().as_secs_f64(),
        },
        "coverage": summary.coverage.map(json::coverage),
    })
}

/// `1,200 programs (40/s, 3 not compiled), 12 findings, 2 causes`
fn describe(summary: &Summary) -> String {
    let tally = summary.tally;
    let rate = tally.programs as f64 / summary.elapsed.as_secs_f64().max(LEAST_SECONDS);
    let not_compiled = match tally.programs - tally.compiled {
        0 => String::new(),
        count => format!(", {count} not compiled"),
    };

    format!(
        "{} ({rate:.0}/s{not_compiled}), {}, {}",
        counted(tally.programs, "program"),
        counted(tally.findings, "finding"),
        counted(summary.causes, "cause")
    )
}
