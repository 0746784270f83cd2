//! What a scan found, in all.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::domain::{CauseId, Culprit, Finding, Side, Status, counted, grouped, signed};
use crate::scan::Failure;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Summary {
    pub units: u64,
    /// Compiles that were made, and that an earlier scan had made.
    pub compiles: u64,
    pub reused: u64,
    pub findings: u64,
    /// Findings that triage had no time for.
    pub pending: u64,
    pub totals: Vec<Total>,
    /// The one that is owed the most first.
    pub causes: Vec<Owed>,
    /// A line for each of the largest findings.
    #[serde(skip)]
    pub largest: Vec<String>,
    pub failures: Vec<Failure>,
    pub skipped: u64,
    pub left_out: BTreeSet<String>,
}

/// The sum of the units that every build of a comparison took.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Total {
    pub comparison: String,
    pub units: u64,
    pub suspect: u64,
    pub reference: u64,
    pub growth: i64,
}

#[derive(Debug, Clone, Serialize)]
pub struct Owed {
    pub cause: CauseId,
    pub title: String,
    pub status: Status,
    pub findings: u64,
    /// The sum of their gaps.
    pub bytes: i64,
    pub culprit: Option<Culprit>,
    /// With a culprit's flags on the suspect: what the functions of these findings lose, and what their whole files do.
    pub won_back: Option<i64>,
    pub won_in_files: Option<i64>,
}

impl Summary {
    /// Counts a finding. The largest come first.
    pub fn count(&mut self, finding: &Finding) {
        const LISTED: u64 = 15;
        self.findings += 1;
        if self.findings <= LISTED {
            let (judgement, file) = (&finding.judgement, finding.program.origin.file.as_deref().unwrap_or_default());
            let (gap, percent) = super::gap_words(judgement.gap(), judgement.percent());
            let what = super::function(judgement).map(|name| format!("{name} in ")).unwrap_or_default();
            self.largest.push(format!(
                "{} {gap:>9} {percent:>6}  {what}{file} ({}: {})",
                finding.id().short(),
                finding.builds_label(),
                finding.key().reason
            ));
        }
    }

    /// Whether anything grew that the user has not dealt with.
    pub fn has_growth(&self) -> bool {
        self.causes.iter().any(|owed| !owed.status.is_quiet())
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = self.largest.clone();
        let more = self.findings - lines.len() as u64;
        lines.extend((more > 0).then(|| format!("and {} more", grouped(more))));
        lines.extend((self.findings > 0).then(String::new));
        lines.extend(self.totals.iter().map(Total::line));
        if !self.causes.is_empty() {
            lines.extend([String::new(), "cause     findings  bytes owed".to_owned()]);
            lines.extend(self.causes.iter().flat_map(Owed::lines));
        }
        lines.push(String::new());
        lines.extend(self.failures.iter().map(|Failure { file, reason }| format!("failed: {file}: {reason}")));
        let left_out: Vec<&str> = self.left_out.iter().take(20).map(String::as_str).collect();
        let notes = [
            (!left_out.is_empty(), format!("these flags were left out: {}", left_out.join(" "))),
            (self.skipped > 0, format!("skipped {} in other languages", counted(self.skipped, "file"))),
            (
                self.pending > 0,
                format!("triage had no time for {}; another scan goes on", counted(self.pending, "finding")),
            ),
        ];
        lines.extend(notes.into_iter().filter_map(|(holds, note)| holds.then_some(note)));
        let [units, findings, failures, compiles] = [
            (self.units, "unit"),
            (self.findings, "finding"),
            (self.failures.len() as u64, "failure"),
            (self.compiles, "compile"),
        ]
        .map(|(count, noun)| counted(count, noun));
        lines.push(format!("{units}, {findings}, {failures}; {compiles}, and {} reused", grouped(self.reused)));
        lines
    }
}

impl Total {
    fn line(&self) -> String {
        let (gap, share) = (signed(self.growth), self.growth as f64 * 100.0 / self.reference.max(1) as f64);
        let [ours, theirs] = [self.suspect, self.reference].map(grouped);
        format!(
            "{}: {gap} B ({share:+.2}%), {ours} against {theirs} in {}",
            self.comparison,
            counted(self.units, "unit")
        )
    }
}

impl Owed {
    fn lines(&self) -> Vec<String> {
        let status = if self.status == Status::Open { String::new() } else { format!(" [{}]", self.status) };
        let head = format!("{}  {:>8}  {:>10}  {}{status}", self.cause.short(), self.findings, self.bytes, self.title);
        let remedy =
            self.culprit.as_ref().map(|culprit| match (culprit.flags.join(" "), culprit.side, self.won_back) {
                (flags, Side::Reference, _) => format!("no flag wins it back; the reference loses it with {flags}"),
                (flags, _, Some(won)) => {
                    let files =
                        self.won_in_files.map(|won| format!("; their whole files change by {} B", signed(-won)));
                    format!("{flags} wins back {won} B{}", files.unwrap_or_default())
                }
                (flags, ..) => flags,
            });
        [head].into_iter().chain(remedy.map(|remedy| format!("{:12}{remedy}", ""))).collect()
    }
}
