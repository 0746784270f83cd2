//! Sums up what a scan found, and words that.

mod image;

use std::collections::BTreeSet;

use super::document::{Document, Format, code, gate_verdict, text};
use crate::domain::{
    Build, Cause, CauseId, Culprit, Finding, Gate, Side, Status, Verdict, counted, grouped, signed,
};
use crate::scan::Failure;
use crate::toolchain::label;
pub use image::{Advice, CausePart, Part, Split, Step};

/// This many findings get a line of their own.
const LISTED_FINDINGS: u64 = 15;

/// So many of the files that were not rebuilt are named.
const NAMED_FILES: usize = 5;

/// The advice on a cause is indented by this much.
const ADVICE_INDENT: usize = 12;

#[derive(Debug, Clone, Default)]
pub struct Summary {
    pub units: u64,
    /// The compiles that this scan made.
    pub compiles: u64,
    /// The compiles that an earlier scan had made.
    pub reused: u64,
    pub findings: u64,
    /// The findings that triage had no time for.
    pub pending: u64,
    /// Of the units or, where a project was built, of its images.
    pub totals: Vec<Total>,
    pub splits: Vec<Split>,
    pub advice: Vec<Advice>,
    /// The objects and archives that a project's build has used, if at all, as it found them.
    pub not_rebuilt: Vec<String>,
    /// Whether the search for reproducers of an image ran out of time.
    pub lacks_reproducers: bool,
    /// The cause that is owed the most bytes comes first.
    pub causes: Vec<Owed>,
    /// A line for each of the largest findings.
    pub largest: Vec<String>,
    /// How the builds of the largest findings differ in their defaults.
    pub unfairness: BTreeSet<String>,
    pub failures: Vec<Failure>,
    /// The units that are in the totals, but have no findings, because no one preprocessed text
    /// suits every build.
    pub unconfirmed: BTreeSet<String>,
    /// How many files are in other languages.
    pub skipped: u64,
    /// The flags that were left out, though they may change the code.
    pub left_out: BTreeSet<String>,
}

impl Summary {
    /// Counts a finding. The caller must give the largest first, since only the first are listed.
    pub fn count(&mut self, finding: &Finding) {
        self.findings += 1;
        if self.findings > LISTED_FINDINGS {
            return;
        }

        self.largest.push(finding_line(finding));
        for note in &finding.judgement.notes {
            if note.is_unfair() {
                self.unfairness.insert(note.to_string());
            }
        }
    }

    /// Whether anything grew that the user has not dealt with.
    pub fn has_growth(&self) -> bool {
        let has_image_grown = self.splits.iter().any(|split| split.is_found);
        has_image_grown || self.causes.iter().any(|owed| !owed.status.is_quiet())
    }

    /// Whether there is a crash, a hang or wrong code that the user has not dealt with.
    pub fn has_fault(&self) -> bool {
        self.causes
            .iter()
            .any(|owed| !owed.status.is_quiet() && owed.verdict != Verdict::Size)
    }

    /// A sentence on each limit that the totals of a comparison have passed.
    pub fn breaches(&self, gate: &Gate) -> Vec<String> {
        let of_total = |total: &Total| {
            let breaches = gate.breaches(total.reference, total.suspect).into_iter();
            breaches
                .map(|breach| format!("{breach}, with {}", total.comparison))
                .collect::<Vec<_>>()
        };
        self.totals.iter().flat_map(of_total).collect()
    }

    pub fn text(&self, format: Format, gate: &Gate) -> String {
        let details = self.lines().join("\n");
        let breaches = self.breaches(gate);

        if format == Format::Plain {
            return if gate.is_set() {
                format!("{details}\n{}", gate_verdict(&breaches))
            } else {
                details
            };
        }

        let row = |total: &Total| {
            [
                code(&total.comparison),
                text(grouped(total.reference)),
                text(grouped(total.suspect)),
                text(signed(total.growth)),
            ]
        };
        let mut page = Document::new(format, "Code size");
        page.add_gate(gate, &breaches);
        page.table(
            ["comparison", "reference", "suspect", "growth"],
            self.totals.iter().map(row),
        );
        page.listing("", &details);
        page.finish().trim_end().to_owned()
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = self.largest.clone();
        let unlisted = self.findings - self.largest.len() as u64;
        if unlisted > 0 {
            lines.push(format!("and {} more", grouped(unlisted)));
        }
        if self.findings > 0 {
            lines.push(String::new());
        }

        lines.extend(self.totals.iter().map(Total::line));
        lines.extend(self.unfairness.iter().cloned());

        if !self.causes.is_empty() {
            lines.push(String::new());
            lines.push("cause     findings  bytes owed".to_owned());
            lines.extend(self.causes.iter().flat_map(Owed::lines));
        }

        let splits = self.splits.iter().map(Split::lines);
        for paragraph in splits.chain(self.advice.iter().map(Advice::lines)) {
            lines.push(String::new());
            lines.extend(paragraph);
        }

        lines.push(String::new());
        lines.extend(self.omissions());
        lines.push(self.counts());
        lines
    }

    /// A line for each thing that the scan did not or could not do.
    fn omissions(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for Failure { file, reason } in &self.failures {
            lines.push(format!("failed: {file}: {reason}"));
        }
        for file in &self.unconfirmed {
            lines.push(format!(
                "unconfirmed: {file}: it is in the totals, but the builds can't compile one text \
                 of it, so it has no findings"
            ));
        }

        if !self.not_rebuilt.is_empty() {
            let (named, others) = self
                .not_rebuilt
                .split_at(self.not_rebuilt.len().min(NAMED_FILES));
            let more = if others.is_empty() {
                String::new()
            } else {
                format!(" and {} more", others.len())
            };
            lines.push(format!("not rebuilt: {}{more}; if they are the project's own, add `make -B` or `make clean`", named.join(", ")));
        }
        if !self.left_out.is_empty() {
            let flags: Vec<&str> = self.left_out.iter().map(String::as_str).collect();
            lines.push(format!("these flags were left out: {}", flags.join(" ")));
        }
        if self.skipped > 0 {
            let files = counted(self.skipped, "file");
            lines.push(format!("skipped {files} in other languages"));
        }
        if self.lacks_reproducers {
            lines.push(
                "the search for reproducers ran out of time; a longer --for may name more causes"
                    .to_owned(),
            );
        }
        if self.pending > 0 {
            let findings = counted(self.pending, "finding");
            lines.push(format!(
                "triage had no time for {findings}; another scan goes on"
            ));
        }
        lines
    }

    fn counts(&self) -> String {
        format!(
            "{}, {}, {}; {}, and {} reused",
            counted(self.units, "unit"),
            counted(self.findings, "finding"),
            counted(self.failures.len() as u64, "failure"),
            counted(self.compiles, "compile"),
            grouped(self.reused)
        )
    }
}

fn finding_line(finding: &Finding) -> String {
    let judgement = &finding.judgement;
    let (gap, percent) = super::gap_words(judgement.gap(), judgement.percent());

    let file = finding.program.origin.file.as_deref().unwrap_or_default();
    let place = match super::judged_functions(judgement) {
        Some(functions) => format!("{functions} in {file}"),
        None => file.to_owned(),
    };
    format!(
        "{} {gap:>9} {percent:>6}  {place} ({}: {})",
        finding.id().short(),
        label::builds(judgement),
        finding.key().label()
    )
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

impl Total {
    fn line(&self) -> String {
        let percent = self.growth as f64 * 100.0 / self.reference.max(1) as f64;

        // The files of a crate are not scanned.
        let place = match self.units {
            0 if self.suspect > 0 => "the image".to_owned(),
            units => counted(units, "unit"),
        };

        format!(
            "{}: {} B ({percent:+.2}%), {} against {} in {place}",
            self.comparison,
            signed(self.growth),
            grouped(self.suspect),
            grouped(self.reference)
        )
    }
}

/// The growth that is owed to one cause.
#[derive(Debug, Clone)]
pub struct Owed {
    pub cause: CauseId,
    pub title: String,
    /// The title as people read it, where a guess is marked as one.
    pub label: String,
    pub status: Status,
    pub verdict: Verdict,
    pub findings: u64,
    /// The sum of the gaps of these findings.
    pub bytes: i64,
    pub culprit: Option<Culprit>,
    /// The bytes that the functions of these findings lose with the culprit's flags on the suspect.
    pub won_back: Option<i64>,
    /// The bytes that their whole files lose with those flags.
    pub won_in_files: Option<i64>,
    /// What those flags do to the whole project. It is `None` if triage had no time to compile the
    /// project with them.
    pub net: Option<Net>,
}

impl Owed {
    /// A cause for which no findings have been counted yet.
    pub fn of(cause: &Cause, culprit: Option<Culprit>) -> Self {
        Self {
            cause: cause.id.clone(),
            title: cause.title(),
            label: cause.label(),
            status: cause.status,
            verdict: cause.key.verdict,
            findings: 0,
            bytes: 0,
            culprit,
            won_back: None,
            won_in_files: None,
            net: None,
        }
    }

    fn lines(&self) -> Vec<String> {
        let mut row = format!(
            "{}  {:>8}  {:>10}  {}",
            self.cause.short(),
            self.findings,
            self.bytes,
            self.label
        );
        if self.status != Status::Open {
            row += &format!(" [{}]", self.status);
        }

        let mut lines = vec![row];
        if let Some(culprit) = &self.culprit {
            lines.push(" ".repeat(ADVICE_INDENT) + &self.advice(culprit));
        }
        lines
    }

    fn advice(&self, culprit: &Culprit) -> String {
        let flags = culprit.flags.join(" ");
        if culprit.side == Side::Reference {
            return format!("no flag wins it back; the reference loses it with {flags}");
        }

        let on_project = match &self.net {
            Some(net) => net.advice(),
            None => "not yet tried on all units, so it may do harm".to_owned(),
        };
        let on_findings = signed(-self.won_back.unwrap_or(0));
        format!("{flags}: {on_project}; {on_findings} B in these findings")
    }
}

/// The change in all units when flags are added to a suspect.
#[derive(Debug, Clone)]
pub struct Net {
    pub suspect: String,
    pub units: u64,
    /// The growth is below zero if the units get smaller.
    pub growth: i64,
    /// The units that fail with the flags, and so are not counted.
    pub broken: u64,
    /// Whether the flags only steer the optimiser. One that was copied from the reference, such as
    /// `-ffast-math`, may do more.
    pub keeps_meaning: bool,
    pub worth_adopting: bool,
}

impl Net {
    /// Adds up `changes`, which has the growth of each unit, or `None` for a unit that fails.
    pub fn of(
        suspect: &Build,
        changes: impl Iterator<Item = Option<i64>>,
        keeps_meaning: bool,
    ) -> Self {
        let mut units = 0;
        let mut growth = 0;
        let mut broken = 0;
        for change in changes {
            match change {
                Some(bytes) => {
                    units += 1;
                    growth += bytes;
                }
                None => broken += 1,
            }
        }

        Self {
            suspect: suspect.to_string(),
            units,
            growth,
            broken,
            keeps_meaning,
            worth_adopting: growth < 0 && broken == 0 && keeps_meaning,
        }
    }

    fn advice(&self) -> String {
        let units = counted(self.units, "unit");
        let change = format!("{} B over all {units}", signed(self.growth));

        if self.worth_adopting {
            format!("{change}, so it is worth adopting")
        } else if self.broken > 0 {
            let broken = counted(self.broken, "unit");
            format!("it breaks {broken}, so it is not worth adopting")
        } else if self.growth < 0 {
            format!("{change}, but it may change the ABI or what the code means")
        } else {
            format!("{change}, so it is not worth adopting")
        }
    }
}
