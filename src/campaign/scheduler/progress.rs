//! The running totals and the plots that a campaign shows of itself.

use std::collections::HashMap;

use crate::campaign::plan::Policy;
use crate::domain::{
    CampaignStatus, Coverage, GeneratorId, GeneratorState, GeneratorStatus, Sample, Stage, Tally,
    Variety,
};

const KEPT_RATES: usize = 120;
const KEPT_SAMPLES: usize = 240;

/// So many of the latest programs, errors and notices are kept, each cut to so many letters.
const KEPT_TEXTS: usize = 5;
const LONGEST_TEXT: usize = 2000;

pub struct Progress {
    /// The totals of every run, as they are stored.
    pub status: CampaignStatus,
    pub this_run: Tally,
    /// The programs screened since the last sample. Parts of a batch are counted as they pass.
    pace: HashMap<GeneratorId, f64>,
    unsent_notices: Vec<String>,
}

impl Progress {
    /// The rows of `generators` come first. Those that are left out of this run keep their totals.
    pub fn resume(mut status: CampaignStatus, policy: Policy, generators: &[GeneratorId]) -> Self {
        status.generators.retain(|row| row.tally.programs > 0);
        for row in &mut status.generators {
            row.state = GeneratorState::Idle;
            row.rates.clear();
        }
        status.was_steered |= policy.steering;
        status.workers = policy.workers;
        status.notices.clear();

        let mut progress = Self {
            status,
            this_run: Tally::default(),
            pace: HashMap::new(),
            unsent_notices: Vec::new(),
        };
        for id in generators {
            progress.row(id);
        }
        let place = |row: &GeneratorStatus| {
            generators
                .iter()
                .position(|id| *id == row.id)
                .unwrap_or(usize::MAX)
        };
        progress.status.generators.sort_by_key(place);
        progress
    }

    /// A generator's row, which is added if it has none.
    pub fn row(&mut self, id: &GeneratorId) -> &mut GeneratorStatus {
        let rows = &mut self.status.generators;
        match rows.iter().position(|row| row.id == *id) {
            Some(at) => &mut rows[at],
            None => rows.push_mut(GeneratorStatus::idle(id.clone())),
        }
    }

    /// Like [`Self::row`], but a generator that has just been given a model takes over the row
    /// that said it needs one.
    pub fn row_for_newcomer(&mut self, id: &GeneratorId) -> &mut GeneratorStatus {
        if self.status.generator(id).is_none() {
            let stands_in = |row: &&mut GeneratorStatus| {
                row.state == GeneratorState::NeedsModel && row.id.name == id.name
            };
            if let Some(stand_in) = self.status.generators.iter_mut().find(stands_in) {
                stand_in.id = id.clone();
            }
        }

        self.pace.entry(id.clone()).or_default();
        self.row(id)
    }

    pub fn count(&mut self, generator: &GeneratorId, tally: Tally) {
        self.this_run += tally;

        let row = self.row(generator);
        row.tally += tally;
        if tally.findings > 0 {
            row.first_finding.get_or_insert(row.tally.seconds());
        }
    }

    /// Replaces an earlier count of one batch's programs.
    pub fn recount(&mut self, generator: &GeneratorId, before: Tally, now: Tally) {
        let correct = |total: &mut Tally| {
            total.programs = total.programs + now.programs - before.programs;
            total.compiled = total.compiled + now.compiled - before.compiled;
        };

        correct(&mut self.this_run);
        correct(&mut self.row(generator).tally);
    }

    pub fn spend(&mut self, stage: Stage, cpu: f64, children_cpu: f64) {
        *self.status.stages.entry(stage).or_default() += cpu;
        self.status.children_cpu += children_cpu;
    }

    pub fn note_pace(&mut self, generator: GeneratorId, programs: f64) {
        *self.pace.entry(generator).or_default() += programs;
    }

    pub fn note_programs(
        &mut self,
        generator: &GeneratorId,
        variety: &Variety,
        latest: Option<String>,
    ) {
        let row = self.row(generator);
        row.variety.join(variety);
        if let Some(text) = latest {
            push_latest(&mut row.latest, cut(&text), KEPT_TEXTS);
        }
    }

    pub fn note_error(&mut self, generator: &GeneratorId, text: &str) {
        push_latest(&mut self.row(generator).errors, cut(text), KEPT_TEXTS);
    }

    /// Tells the user something, unless they have just been told it.
    pub fn notice(&mut self, text: String) {
        if !self.status.notices.contains(&text) {
            tracing::info!("{text}");
            push_latest(&mut self.status.notices, text.clone(), KEPT_TEXTS);
            self.unsent_notices.push(text);
        }
    }

    /// An explorer shows a pause by itself, so only `run` is told.
    pub fn announce_pause(&mut self, paused: bool) {
        let text = if paused {
            "paused; `bloathound campaign resume`, or Space in the explorer, resumes it"
        } else {
            "resumed"
        };
        self.unsent_notices.push(text.to_owned());
    }

    pub fn take_unsent(&mut self) -> Vec<String> {
        std::mem::take(&mut self.unsent_notices)
    }

    /// Moves the campaign's own time on by `seconds`, and adds a point to each plot.
    pub fn sample(&mut self, seconds: f64, causes: u64, coverage: Option<Coverage>) {
        let status = &mut self.status;
        status.seconds += seconds;
        status.coverage = coverage.or(status.coverage);

        for row in &mut status.generators {
            if let Some(pace) = self.pace.get_mut(&row.id) {
                let rate = std::mem::take(pace) / seconds;
                push_latest(&mut row.rates, (rate * 10.0).round() / 10.0, KEPT_RATES);
            }
        }

        let present = Sample {
            seconds: status.seconds,
            findings: status.total().findings,
            causes,
            covered: status.coverage.map_or(0, |coverage| coverage.covered),
        };
        extend_timeline(&mut status.timeline, present);
    }
}

/// The last point is always the present. The others thin out as the campaign ages.
fn extend_timeline(timeline: &mut Vec<Sample>, present: Sample) {
    let spacing = present.seconds / KEPT_SAMPLES as f64;
    if let [.., before, last] = timeline[..]
        && last.seconds - before.seconds < spacing
    {
        timeline.pop();
    }

    timeline.push(present);
    if timeline.len() > 2 * KEPT_SAMPLES {
        *timeline = timeline.iter().copied().step_by(2).collect();
    }
}

fn push_latest<T>(latest: &mut Vec<T>, item: T, kept: usize) {
    latest.push(item);
    latest.drain(..latest.len().saturating_sub(kept));
}

fn cut(text: &str) -> String {
    text.chars().take(LONGEST_TEXT).collect()
}
