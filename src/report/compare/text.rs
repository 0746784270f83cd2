//! Words a comparison of two builds, so that it can be pasted into a pull request.

use super::{Example, Group, Mover, Source, Summary};
use crate::domain::{counted, grouped, signed};
use crate::report::document::{Document, Format, code, text};

const WIDEST_BAR: u64 = 30;

/// A longer name of a function is cut, as C++ and Rust have some that fill a screen.
const LONGEST_NAME: usize = 44;

/// So many crashes and the like are listed.
const LISTED_TROUBLES: usize = 20;

impl Summary {
    pub fn text(&self, format: Format) -> String {
        let mut page = Document::new(format, "Code size");

        self.add_lead(&mut page);
        self.add_troubles(&mut page);
        self.add_groups(&mut page);
        self.add_histogram(&mut page);

        add_movers(&mut page, "What grew most", &self.growers);
        add_movers(&mut page, "What shrank most", &self.shrinkers);
        for example in &self.examples {
            add_example(&mut page, example);
        }
        page.finish()
    }

    fn add_lead(&self, page: &mut Document) {
        let total = self.total();
        let mean = self
            .geometric_mean()
            .map(|mean| format!(" The geometric mean is {:+.3}%.", (mean - 1.0) * 100.0));

        page.paragraph(&[
            code(&self.suspect),
            text(" against "),
            code(&self.reference),
            text(":"),
        ]);
        page.paragraph(&[text(format!(
            "{}.{}",
            total.words(),
            mean.unwrap_or_default()
        ))]);

        if let Some(first) = &self.first_left_out {
            let count = grouped(total.left_out);
            page.paragraph(&[text(format!(
                "Left out, since a build does not compile them: {count}. The first is {first}"
            ))]);
        }
    }

    fn add_troubles(&self, page: &mut Document) {
        if !self.has_new_trouble() {
            let sentence = if self.were_run {
                "There is no new crash, and no wrong code in the programs that could be run."
            } else {
                "There is no new crash. Nothing was run to find wrong code."
            };
            page.paragraph(&[text(sentence)]);
        }
        if self.troubles.is_empty() {
            return;
        }

        page.heading("Crashes and wrong code");
        let mut troubles: Vec<_> = self.troubles.iter().collect();
        troubles.sort_by_key(|trouble| !trouble.is_new);

        page.list(troubles.iter().take(LISTED_TROUBLES).map(|trouble| {
            let age = if trouble.is_new { "new" } else { "mended" };
            let id = trouble
                .finding
                .as_ref()
                .map(|finding| format!(" ({})", finding.id().short()));
            vec![
                text(format!("{age}, in {}, ", trouble.group)),
                code(&trouble.name),
                text(format!(": {}{}", trouble.what, id.unwrap_or_default())),
            ]
        }));
        if troubles.len() > LISTED_TROUBLES {
            page.paragraph(&[text(format!(
                "There are {} more.",
                troubles.len() - LISTED_TROUBLES
            ))]);
        }
    }

    fn add_groups(&self, page: &mut Document) {
        let row = |group: &Group| {
            [
                text(&group.name),
                text(group.larger),
                text(group.smaller),
                text(group.unchanged),
                text(signed(group.growth())),
                text(percent(group.growth(), group.reference)),
            ]
        };

        page.heading("By project");
        page.table(
            ["project", "grew", "shrank", "same", "bytes", "change"],
            self.groups.iter().map(row),
        );
    }

    fn add_histogram(&self, page: &mut Document) {
        let bars = self.histogram.bars();
        let changed = self.histogram.smaller.iter().chain(&self.histogram.larger);
        let Some(&most) = changed.max().filter(|&&most| most > 0) else {
            return;
        };

        // What is unchanged would dwarf the other bars, and so is cut to the longest of them.
        let line = |(label, count): &(String, u64)| {
            let bar = "#".repeat((count * WIDEST_BAR).div_ceil(most).min(WIDEST_BAR) as usize);
            format!("{label:>19} {:>7} {bar}", grouped(*count))
                .trim_end()
                .to_owned()
        };
        page.heading("Functions and generated programs, by their change");
        page.listing("", &bars.iter().map(line).collect::<Vec<_>>().join("\n"));
    }
}

impl Group {
    /// Its figures in a line.
    pub fn words(&self) -> String {
        format!(
            "{} grew, {} shrank and {} stayed, for {} bytes of {} ({})",
            grouped(self.larger),
            grouped(self.smaller),
            grouped(self.unchanged),
            signed(self.growth()),
            grouped(self.reference),
            percent(self.growth(), self.reference)
        )
    }
}

impl Mover {
    pub fn readable_name(&self) -> String {
        let name = crate::size::demangle(&self.name);
        match name.char_indices().nth(LONGEST_NAME) {
            Some((end, _)) => format!("{}...", &name[..end]),
            None => name.to_string(),
        }
    }

    /// Its project and its file, or its generator.
    pub fn place(&self) -> String {
        match &self.source {
            Source::Program(_) => self.group.clone(),
            Source::Unit(unit) => format!("{}, {}", self.group, unit.file),
        }
    }
}

fn percent(growth: i64, of: u64) -> String {
    format!("{:+.2}%", growth as f64 * 100.0 / of.max(1) as f64)
}

fn add_movers(page: &mut Document, heading: &'static str, movers: &[Mover]) {
    if movers.is_empty() {
        return;
    }

    page.heading(heading);
    page.list(movers.iter().map(|mover| {
        vec![
            text(format!(
                "{} bytes, from {}: ",
                signed(mover.growth()),
                grouped(mover.reference)
            )),
            code(mover.readable_name()),
            text(format!(" ({})", mover.place())),
        ]
    }));
}

fn add_example(page: &mut Document, Example { has_grown, finding }: &Example) {
    let (larger, smaller) = finding.judgement.sizes().unwrap_or_default();
    let (heading, before, after) = if *has_grown {
        ("An example that grows", smaller, larger)
    } else {
        ("An example that shrinks", larger, smaller)
    };

    let mut sentence = format!(
        "From {} to {after}, in {}.",
        counted(before, "byte"),
        finding.id().short()
    );
    if let Some(pass) = finding
        .parting()
        .and_then(|parting| parting.identity.as_ref())
    {
        sentence += &format!(" The builds part at {}.", pass.title);
    }
    if let Some(function) = &finding.program.origin.cut_from {
        sentence += &format!(" It is reduced from {function}.");
    }

    page.heading(heading);
    page.paragraph(&[text(sentence)]);
    page.listing(finding.program.language().suffix(), &finding.program.text());
}
