//! The summary of a scan as JSON.

use serde_json::{Value, json};

use super::Word;
use super::finding::culprit;
use crate::report::scan::{Net, Owed, Summary, Total};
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
