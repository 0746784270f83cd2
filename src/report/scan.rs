//! What a scan found, in all.

use std::collections::BTreeSet;

use crate::domain::{
    Build, Cause, CauseId, Culprit, Finding, Side, Status, counted, grouped, signed,
};
use crate::scan::Failure;
use crate::toolchain::label;

#[derive(Debug, Clone, Default)]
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
    pub largest: Vec<String>,
    /// How the builds of those differ in their defaults.
    pub unfairness: BTreeSet<String>,
    pub failures: Vec<Failure>,
    /// Units that are in the totals, but have no findings because no one preprocessed text suits every build.
    pub unconfirmed: BTreeSet<String>,
    pub skipped: u64,
    pub left_out: BTreeSet<String>,
}

/// The sum of the units that every build of a comparison took.
#[derive(Debug, Clone, Default)]
pub struct Total {
    pub comparison: String,
    pub units: u64,
    pub suspect: u64,
    pub reference: u64,
    pub growth: i64,
}

#[derive(Debug, Clone)]
pub struct Owed {
    pub cause: CauseId,
    pub title: String,
    /// The title as people read it, where a guess is marked as one.
    pub label: String,
    pub status: Status,
    pub findings: u64,
    /// The sum of their gaps.
    pub bytes: i64,
    pub culprit: Option<Culprit>,
    /// With a culprit's flags on the suspect: what the functions of these findings lose, and what their whole files do.
    pub won_back: Option<i64>,
    pub won_in_files: Option<i64>,
    /// What those flags do to the whole project. `None` if triage had no time to compile it with them.
    pub net: Option<Net>,
}

/// The change in all units when flags are added to a suspect.
#[derive(Debug, Clone)]
pub struct Net {
    pub suspect: String,
    pub units: u64,
    /// Below zero if they get smaller.
    pub growth: i64,
    /// Units that fail with the flags, and so are not counted.
    pub broken: u64,
    /// Whether the flags only steer the optimiser. One that was copied from the reference, such as `-ffast-math`, may not.
    pub keeps_meaning: bool,
    pub worth_adopting: bool,
}

impl Net {
    /// From the growth of each unit, which is `None` if it fails.
    pub fn of(
        suspect: &Build,
        changes: impl Iterator<Item = Option<i64>>,
        keeps_meaning: bool,
    ) -> Self {
        let mut net = Self {
            suspect: suspect.to_string(),
            units: 0,
            growth: 0,
            broken: 0,
            keeps_meaning,
            worth_adopting: false,
        };
        for change in changes {
            net.units += u64::from(change.is_some());
            net.broken += u64::from(change.is_none());
            net.growth += change.unwrap_or(0);
        }
        Self {
            worth_adopting: net.growth < 0 && net.broken == 0 && keeps_meaning,
            ..net
        }
    }
}

impl Summary {
    /// Counts a finding. The largest come first.
    pub fn count(&mut self, finding: &Finding) {
        const LISTED: u64 = 15;
        self.findings += 1;
        if self.findings <= LISTED {
            let (judgement, file) = (
                &finding.judgement,
                finding.program.origin.file.as_deref().unwrap_or_default(),
            );
            self.unfairness.extend(
                judgement
                    .notes
                    .iter()
                    .filter(|note| note.is_unfair())
                    .map(ToString::to_string),
            );
            let (gap, percent) = super::gap_words(judgement.gap(), judgement.percent());
            let what = super::judged_functions(judgement)
                .map(|name| format!("{name} in "))
                .unwrap_or_default();
            self.largest.push(format!(
                "{} {gap:>9} {percent:>6}  {what}{file} ({}: {})",
                finding.id().short(),
                label::builds(&finding.judgement),
                finding.key().label()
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
        lines.extend(self.unfairness.iter().cloned());
        if !self.causes.is_empty() {
            lines.extend([String::new(), "cause     findings  bytes owed".to_owned()]);
            lines.extend(self.causes.iter().flat_map(Owed::lines));
        }
        lines.push(String::new());
        lines.extend(
            self.failures
                .iter()
                .map(|Failure { file, reason }| format!("failed: {file}: {reason}")),
        );
        lines.extend(self.unconfirmed.iter().map(|file| {
            format!("unconfirmed: {file}: it is in the totals, but the builds can't compile one text of it, so it has no findings")
        }));
        let left_out: Vec<&str> = self.left_out.iter().map(String::as_str).collect();
        let notes = [
            (
                !left_out.is_empty(),
                format!("these flags were left out: {}", left_out.join(" ")),
            ),
            (
                self.skipped > 0,
                format!(
                    "skipped {} in other languages",
                    counted(self.skipped, "file")
                ),
            ),
            (
                self.pending > 0,
                format!(
                    "triage had no time for {}; another scan goes on",
                    counted(self.pending, "finding")
                ),
            ),
        ];
        lines.extend(
            notes
                .into_iter()
                .filter_map(|(holds, note)| holds.then_some(note)),
        );
        let [units, findings, failures, compiles] = [
            (self.units, "unit"),
            (self.findings, "finding"),
            (self.failures.len() as u64, "failure"),
            (self.compiles, "compile"),
        ]
        .map(|(count, noun)| counted(count, noun));
        lines.push(format!(
            "{units}, {findings}, {failures}; {compiles}, and {} reused",
            grouped(self.reused)
        ));
        lines
    }
}

impl Total {
    fn line(&self) -> String {
        let (gap, share) = (
            signed(self.growth),
            self.growth as f64 * 100.0 / self.reference.max(1) as f64,
        );
        let [ours, theirs] = [self.suspect, self.reference].map(grouped);
        format!(
            "{}: {gap} B ({share:+.2}%), {ours} against {theirs} in {}",
            self.comparison,
            counted(self.units, "unit")
        )
    }
}

impl Owed {
    /// With no findings yet.
    pub fn of(cause: &Cause, culprit: Option<Culprit>) -> Self {
        Self {
            cause: cause.id.clone(),
            title: cause.title(),
            label: cause.label(),
            status: cause.status,
            findings: 0,
            bytes: 0,
            culprit,
            won_back: None,
            won_in_files: None,
            net: None,
        }
    }

    fn lines(&self) -> Vec<String> {
        let status = if self.status == Status::Open {
            String::new()
        } else {
            format!(" [{}]", self.status)
        };
        let head = format!(
            "{}  {:>8}  {:>10}  {}{status}",
            self.cause.short(),
            self.findings,
            self.bytes,
            self.label
        );
        [head]
            .into_iter()
            .chain(self.advice().map(|advice| format!("{:12}{advice}", "")))
            .collect()
    }

    fn advice(&self) -> Option<String> {
        let culprit = self.culprit.as_ref()?;
        let flags = culprit.flags.join(" ");
        if culprit.side == Side::Reference {
            return Some(format!(
                "no flag wins it back; the reference loses it with {flags}"
            ));
        }

        let own = format!(
            "{} B in these findings",
            signed(-self.won_back.unwrap_or(0))
        );
        let Some(net) = &self.net else {
            return Some(format!(
                "{flags}: not yet tried on all units, so it may do harm; {own}"
            ));
        };
        let change = format!(
            "{} B over all {}",
            signed(net.growth),
            counted(net.units, "unit")
        );
        Some(if net.worth_adopting {
            format!("{flags}: {change}, so it is worth adopting; {own}")
        } else if net.growth < 0 && net.broken == 0 {
            format!("{flags}: {change}, but it may change the ABI or what the code means; {own}")
        } else if net.broken > 0 {
            format!(
                "{flags}: it breaks {}, so it is not worth adopting; {own}",
                counted(net.broken, "unit")
            )
        } else {
            format!("{flags}: {change}, so it is not worth adopting; {own}")
        })
    }
}
