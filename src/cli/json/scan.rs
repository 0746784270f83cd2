//! The summary of a scan as JSON.

use serde_json::{Value, json};

use super::Word;
use super::finding::culprit;
use crate::report::scan::{Advice, CausePart, Net, Owed, Part, Split, Step, Summary, Total};
use crate::scan::Failure;

pub fn scan_summary(summary: &Summary) -> Value {
    json!({
        "event": "summary",
        "units": summary.units,
        "compiles": summary.compiles,
        "reused": summary.reused,
        "findings": summary.findings,
        "pending": summary.pending,
        "totals": summary.totals.iter().map(total).collect::<Value>(),
        "causes": summary.causes.iter().map(owed).collect::<Value>(),
        "splits": summary.splits.iter().map(split).collect::<Value>(),
        "advice": summary.advice.iter().map(advice).collect::<Value>(),
        "not_rebuilt": summary.not_rebuilt,
        "reproducers_cut_short": summary.lacks_reproducers,
        "failures": summary.failures.iter().map(failure).collect::<Value>(),
        "unconfirmed": summary.unconfirmed,
        "skipped": summary.skipped,
        "left_out": summary.left_out,
    })
}

fn total(total: &Total) -> Value {
    json!({
        "comparison": total.comparison,
        "units": total.units,
        "suspect": total.suspect,
        "reference": total.reference,
        "growth": total.growth,
    })
}

fn split(split: &Split) -> Value {
    let cause = |cause: &CausePart| {
        let mut object = part(&cause.part);
        object["cause"] = cause.cause.as_str().into();
        object["title"] = cause.title.as_str().into();
        object
    };

    json!({
        "comparison": split.comparison,
        "growth": split.growth,
        "causes": split.causes.iter().map(cause).collect::<Value>(),
        "libraries": part(&split.libraries),
        "remainder": part(&split.remainder),
        "shrank": part(&split.shrank),
    })
}

fn part(part: &Part) -> Value {
    let symbol = |(name, growth): &(String, i64)| json!({"name": name, "growth": growth});

    json!({
        "bytes": part.bytes(),
        "symbols": part.largest(usize::MAX).into_iter().map(symbol).collect::<Value>(),
    })
}

fn advice(advice: &Advice) -> Value {
    let step = |step: &Step| {
        let files: Vec<_> = step
            .files
            .iter()
            .map(|file| file.to_string_lossy())
            .collect();
        json!({"flags": step.flags, "files": files, "size": step.size})
    };

    json!({
        "suspect": advice.suspect.text(),
        "size": advice.size,
        "won_back": advice.won_back(),
        "steps": advice.steps.iter().map(step).collect::<Value>(),
        "tried": advice.tried,
        "untried": advice.untried,
        "tested": advice.is_tested,
    })
}

fn owed(owed: &Owed) -> Value {
    json!({
        "cause": owed.cause.as_str(),
        "title": owed.title,
        "status": owed.status.word(),
        "findings": owed.findings,
        "bytes": owed.bytes,
        "culprit": owed.culprit.as_ref().map(culprit),
        "won_back": owed.won_back,
        "won_in_files": owed.won_in_files,
        "net": owed.net.as_ref().map(net),
    })
}

fn net(net: &Net) -> Value {
    json!({
        "suspect": net.suspect,
        "units": net.units,
        "growth": net.growth,
        "broken": net.broken,
        "keeps_meaning": net.keeps_meaning,
        "worth_adopting": net.worth_adopting,
    })
}

fn failure(failure: &Failure) -> Value {
    json!({ "file": failure.file, "reason": failure.reason })
}
