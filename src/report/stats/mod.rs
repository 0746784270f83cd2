//! Compares the generators of a campaign.

mod measure;

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;

pub use measure::Measure;

use crate::domain::{
    CampaignStatus, CauseId, Counted, GeneratorId, GeneratorStatus, counted, grouped,
};
use measure::{MEASURES, percent};

/// This many standard deviations each way make an interval of 95%.
const Z: f64 = 1.96;

const SECONDS_AN_HOUR: f64 = 3600.0;

/// A remark sets these two generators against each other, where both have asked the same model.
const CHAINS: &str = "llm-chain";
const SINGLE_SHOTS: &str = "llm-single";

const STEERING_REMARK: &str = "Steering leaves hits of well-known causes unconfirmed, so densities \
    are too low. --no-steering counts all.";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stats {
    pub rows: Vec<Row>,
    /// How chains compare with single shots, and what else the reader should know.
    pub remarks: Vec<String>,
}

impl Stats {
    /// `causes` has each generator with each of its causes, and whether that cause is explained.
    /// `seeded` has it with each cause that another generator has found from one of its programs.
    pub fn of(
        campaign: &CampaignStatus,
        causes: &[(GeneratorId, CauseId, bool)],
        seeded: &[(GeneratorId, CauseId)],
    ) -> Self {
        let mut cause_counts = count_causes(causes);
        for (generator, _) in seeded {
            cause_counts.entry(generator).or_default().seeded += 1;
        }
        let counted = campaign.coverage.map(|coverage| coverage.counted);

        let mut rows = Vec::new();
        for generator in &campaign.generators {
            if generator.tally.programs > 0 {
                let counts = cause_counts.get(&generator.id).copied().unwrap_or_default();
                rows.push(Row::of(generator, counts, counted));
            }
        }

        let mut remarks: Vec<String> = rows
            .iter()
            .filter(|row| row.generator == CHAINS)
            .filter_map(|chains| against_single_shots(chains, &rows))
            .collect();
        if campaign.was_steered {
            remarks.push(STEERING_REMARK.to_owned());
        }
        if let Some(coverage) = campaign.coverage {
            remarks.push(format!("{coverage}."));

            let generators = campaign.generators.iter();
            remarks.extend(
                generators.filter_map(|generator| reached_alone(generator, coverage.counted)),
            );
        }
        Self { rows, remarks }
    }

    /// Those that some generator has a figure for.
    pub fn measures(&self) -> Vec<&'static Measure> {
        let has_figure =
            |measure: &&Measure| self.rows.iter().any(|row| (measure.value)(row).is_some());
        MEASURES.iter().filter(has_figure).collect()
    }

    /// A line for each generator and a column for each measure, and then the remarks.
    pub fn table(&self) -> String {
        let measures = self.measures();
        let mut headings = vec!["generator".to_owned()];
        headings.extend(measures.iter().map(|measure| measure.heading.to_owned()));

        let mut table = vec![headings];
        for row in &self.rows {
            let mut cells = vec![row.name()];
            cells.extend(measures.iter().map(|measure| measure.words(row)));
            table.push(cells);
        }

        let mut lines = aligned(&table);
        lines.extend_from_slice(&self.remarks);
        lines.join("\n")
    }

    pub fn csv(&self) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in &self.rows {
            writer.serialize(Row {
                generator: as_spreadsheet_text(&row.generator),
                model: row.model.as_deref().map(as_spreadsheet_text),
                ..row.clone()
            })?;
        }
        Ok(writer.into_inner()?)
    }
}

/// One generator with one model. Its time is its CPU time and its model's, triage included.
///
/// The names of these fields are public: they are the keys of the JSON of `stats`, and the columns
/// of its CSV. To rename one breaks the scripts of users.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Row {
    pub generator: String,
    pub model: Option<String>,
    pub programs: u64,
    pub programs_per_hour: Option<f64>,
    pub compiled: u64,
    pub compile_rate: Option<f64>,
    pub findings: u64,
    /// The findings per compiled program. The next two fields are its interval of 95%.
    pub density: Option<f64>,
    pub density_low: Option<f64>,
    pub density_high: Option<f64>,
    pub seconds_to_first_finding: Option<f64>,
    pub causes: u64,
    pub explained_causes: u64,
    /// The causes that no other generator found.
    pub unique_causes: u64,
    pub variety: u64,
    pub cpu_seconds: f64,
    pub model_seconds: f64,
    pub tokens: u64,
    /// The causes that other generators found by going on from its programs.
    pub seeded_causes: u64,
    /// How much of the compiler its programs reach, and how much of that no other generator's do.
    pub covered: Option<u64>,
    pub covered_alone: Option<u64>,
    /// What those two count.
    pub coverage_unit: Option<&'static str>,
}

impl Row {
    fn of(generator: &GeneratorStatus, causes: CauseCounts, counted: Option<Counted>) -> Self {
        let coverage = generator.coverage.as_ref();
        let tally = generator.tally;
        let programs = tally.programs as f64;
        let compiled = tally.compiled as f64;
        let findings = tally.findings as f64;
        let (fewest_findings, most_findings) = poisson_interval(findings);

        Self {
            generator: generator.id.name.clone(),
            model: generator.id.model.clone(),
            programs: tally.programs,
            programs_per_hour: ratio(programs * SECONDS_AN_HOUR, tally.seconds()),
            compiled: tally.compiled,
            compile_rate: ratio(compiled, programs),
            findings: tally.findings,
            density: ratio(findings, compiled),
            density_low: ratio(fewest_findings, compiled),
            density_high: ratio(most_findings, compiled),
            seconds_to_first_finding: generator.first_finding,
            causes: causes.all,
            explained_causes: causes.explained,
            unique_causes: causes.unique,
            variety: generator.variety.count(),
            cpu_seconds: tally.cpu,
            model_seconds: tally.model_seconds,
            tokens: tally.tokens,
            seeded_causes: causes.seeded,
            covered: coverage.map(|coverage| coverage.covered),
            covered_alone: coverage.map(|coverage| coverage.alone),
            coverage_unit: coverage.and(counted).map(word_for),
        }
    }

    pub fn name(&self) -> String {
        let id = GeneratorId {
            name: self.generator.clone(),
            model: self.model.clone(),
        };
        id.to_string()
    }

    /// Whether the interval of this row's density lies wholly above that of `other`.
    fn is_denser_than(&self, other: &Self) -> bool {
        other.compiled > 0 && self.density_low > other.density_high
    }
}

/// How many causes one generator has found.
#[derive(Clone, Copy, Default)]
struct CauseCounts {
    all: u64,
    explained: u64,
    unique: u64,
    seeded: u64,
}

fn count_causes(causes: &[(GeneratorId, CauseId, bool)]) -> HashMap<&GeneratorId, CauseCounts> {
    let mut finders: HashMap<&CauseId, u32> = HashMap::new();
    for (_, cause, _) in causes {
        *finders.entry(cause).or_default() += 1;
    }

    let mut by_generator: HashMap<&GeneratorId, CauseCounts> = HashMap::new();
    for (generator, cause, is_explained) in causes {
        let counts = by_generator.entry(generator).or_default();
        counts.all += 1;
        counts.explained += u64::from(*is_explained);
        counts.unique += u64::from(finders[cause] == 1);
    }
    by_generator
}

fn word_for(counted: Counted) -> &'static str {
    match counted {
        Counted::Statements => "statements",
        Counted::Lines => "lines",
        Counted::Effects => "effects",
    }
}

/// Such as `Of the lines, only builtin reaches 45: 30 in expr.cc, 9 in cse.cc.`
fn reached_alone(generator: &GeneratorStatus, counted: Counted) -> Option<String> {
    let coverage = generator
        .coverage
        .as_ref()
        .filter(|coverage| coverage.alone > 0)?;

    let mut parts = Vec::from_iter(&coverage.alone_in);
    parts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let parts: Vec<String> = parts
        .iter()
        .map(|(part, count)| format!("{} in {part}", grouped(**count)))
        .collect();

    Some(format!(
        "Of the {}, only {} reaches {}: {}.",
        word_for(counted),
        generator.id,
        grouped(coverage.alone),
        parts.join(", ")
    ))
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// The score interval of a Poisson count. Findings are such a count, and not a share of the
/// programs, since one program can be several findings.
fn poisson_interval(count: f64) -> (f64, f64) {
    let centre = count + Z * Z / 2.0;
    let margin = Z * (count + Z * Z / 4.0).sqrt();

    ((centre - margin).max(0.0), centre + margin)
}

fn against_single_shots(chains: &Row, rows: &[Row]) -> Option<String> {
    let model = chains.model.as_deref()?;
    let single_shots = rows
        .iter()
        .find(|row| row.generator == SINGLE_SHOTS && row.model == chains.model)?;

    let differ = chains.is_denser_than(single_shots) || single_shots.is_denser_than(chains);
    let conclusion = if differ {
        "their densities differ"
    } else {
        "their densities can't be told apart yet"
    };
    Some(format!(
        "{model}: chains {}; single shots {}; {conclusion}.",
        yield_in_words(chains),
        yield_in_words(single_shots)
    ))
}

fn yield_in_words(row: &Row) -> String {
    format!(
        "{} in {} tokens, {} compile",
        counted(row.findings, "finding"),
        grouped(row.tokens),
        percent(row.compile_rate.unwrap_or(0.0))
    )
}

/// Aligns the first cell of each row to the left, and the others to the right.
fn aligned(table: &[Vec<String>]) -> Vec<String> {
    let width_of = |column: usize| {
        let lengths = table.iter().map(|cells| cells[column].chars().count());
        lengths.max().unwrap_or(0)
    };

    let mut lines = Vec::new();
    for cells in table {
        let mut line = format!("{:width$}", cells[0], width = width_of(0));
        for (column, figure) in cells.iter().enumerate().skip(1) {
            line += &format!("  {figure:>width$}", width = width_of(column));
        }
        lines.push(line);
    }
    lines
}

/// A spreadsheet would run a name that starts like a formula, unless an apostrophe comes first.
fn as_spreadsheet_text(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{name}")
    } else {
        name.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Tally;

    fn generator(name: &str, findings: u64) -> GeneratorStatus {
        GeneratorStatus {
            id: GeneratorId::asking(name, "=a/b,c"),
            tally: Tally {
                programs: 200,
                compiled: 100,
                findings,
                cpu: 60.0,
                model_seconds: 120.0,
                ..Tally::default()
            },
            ..GeneratorStatus::default()
        }
    }

    #[test]
    fn rates_intervals_and_shared_causes() {
        let chains = generator("llm-chain", 20);
        let single_shots = generator("llm-single", 0);
        let explained = CauseId::from("c1".to_owned());
        let shared = CauseId::from("c2".to_owned());
        let causes = [
            (chains.id.clone(), explained, true),
            (chains.id.clone(), shared.clone(), false),
            (single_shots.id.clone(), shared, false),
        ];
        let campaign = CampaignStatus {
            generators: vec![chains, single_shots],
            ..CampaignStatus::default()
        };

        let stats = Stats::of(&campaign, &causes, &[]);

        let row = &stats.rows[0];
        assert_eq!(row.programs_per_hour, Some(4000.0));
        assert_eq!(row.compile_rate, Some(0.5));
        assert_eq!(row.causes, 2);
        assert_eq!(row.explained_causes, 1);
        assert_eq!(row.unique_causes, 1);

        let table = stats.table();
        assert!(table.contains("20.0% (12.9-30.9)"), "{table}");
        assert!(stats.remarks[0].ends_with("their densities differ."));

        let csv = String::from_utf8(stats.csv().unwrap()).unwrap();
        assert!(csv.contains("\nllm-chain,\"'=a/b,c\",200,"));
    }
}
