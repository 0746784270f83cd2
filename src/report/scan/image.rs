//! What a scan says of linked images: where their growth comes from, and which flags win bytes back.

use std::path::PathBuf;

use crate::domain::{Build, CauseId, counted, grouped, signed};
use crate::report::diff::Row;

/// So many symbols are named for a part.
const NAMED_SYMBOLS: usize = 4;

/// The change in an image under one comparison. Its parts add up to its growth.
#[derive(Debug, Clone, Default)]
pub struct Split {
    pub comparison: String,
    pub growth: i64,
    /// Whether the growth reaches the comparison's threshold.
    pub is_found: bool,
    /// The most bytes come first.
    pub causes: Vec<CausePart>,
    /// The code and data that the project did not compile itself.
    pub libraries: Part,
    /// What has grown for no reason that is known.
    pub remainder: Part,
    pub shrank: Part,
}

#[derive(Debug, Clone)]
pub struct CausePart {
    pub cause: CauseId,
    pub title: String,
    pub part: Part,
}

#[derive(Debug, Clone, Default)]
pub struct Part {
    /// Each symbol with its share of the growth.
    pub symbols: Vec<(String, i64)>,
}

/// Flags that were seen to make an image smaller.
#[derive(Debug, Clone)]
pub struct Advice {
    pub suspect: Build,
    /// The size of the image with none of them.
    pub size: u64,
    /// Each was linked together with all those before it.
    pub steps: Vec<Step>,
    pub tried: u64,
    /// How many there was no time for.
    pub untried: u64,
    /// Whether the user's test has passed after each step.
    pub is_tested: bool,
}

#[derive(Debug, Clone)]
pub struct Step {
    pub flags: Vec<String>,
    /// If there are none, the flags are for the whole project.
    pub files: Vec<PathBuf>,
    pub size: u64,
}

impl Part {
    pub fn add(&mut self, name: &str, bytes: i64) {
        if bytes != 0 {
            self.symbols.push((name.to_owned(), bytes));
        }
    }

    pub fn bytes(&self) -> i64 {
        self.symbols.iter().map(|(_, bytes)| bytes).sum()
    }

    /// The symbols that have changed most.
    pub fn largest(&self, count: usize) -> Vec<&(String, i64)> {
        let mut symbols: Vec<_> = self.symbols.iter().collect();
        symbols.sort_by_key(|(_, bytes)| std::cmp::Reverse(bytes.abs()));
        symbols.truncate(count);
        symbols
    }

    fn lines(&self, label: &str) -> Vec<String> {
        if self.symbols.is_empty() {
            return Vec::new();
        }

        let named = |(name, bytes): &(String, i64)| {
            let row = Row {
                name: name.clone(),
                ..Row::default()
            };
            format!("{} {}", row.name_within(40), signed(*bytes))
        };
        let mut names: Vec<String> = self.largest(NAMED_SYMBOLS).into_iter().map(named).collect();
        if self.symbols.len() > NAMED_SYMBOLS {
            names.push(format!("{} more", self.symbols.len() - NAMED_SYMBOLS));
        }

        vec![
            format!("{:>10}  {label}", signed(self.bytes())),
            format!("{:>10}    {}", "", names.join(", ")),
        ]
    }
}

impl Split {
    pub(super) fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!(
            "the image's {} B, with {}:",
            signed(self.growth),
            self.comparison
        )];

        for cause in &self.causes {
            lines.extend(
                cause
                    .part
                    .lines(&format!("{} {}", cause.cause.short(), cause.title)),
            );
        }
        lines.extend(self.libraries.lines("libraries"));
        lines.extend(
            self.remainder
                .lines("the remainder, for which no cause is known"),
        );
        lines.extend(self.shrank.lines("what shrank"));
        lines
    }
}

impl Advice {
    pub fn won_back(&self) -> u64 {
        self.steps.last().map_or(0, |step| self.size - step.size)
    }

    pub(super) fn lines(&self) -> Vec<String> {
        let mut effort = format!("{} tried", counted(self.tried, "link"));
        if self.untried > 0 {
            effort += &format!("; a longer --for would try {} more", grouped(self.untried));
        }
        if self.steps.is_empty() {
            return vec![format!(
                "no flag made the image of `{}` smaller ({effort})",
                self.suspect
            )];
        }

        let percent = self.won_back() as f64 * 100.0 / self.size.max(1) as f64;
        let checks = if self.is_tested {
            "linked and tested"
        } else {
            "linked, but not tested"
        };
        let mut lines = vec![format!(
            "these flags get {} B ({percent:.2}%) back for `{}`, {checks} ({effort}):",
            grouped(self.won_back()),
            self.suspect
        )];

        let mut before = self.size;
        for step in &self.steps {
            let mut line = format!(
                "{:>10}  {}",
                signed(step.size as i64 - before as i64),
                Build::quote(&step.flags)
            );
            if !step.files.is_empty() {
                let files: Vec<_> = step
                    .files
                    .iter()
                    .map(|file| file.to_string_lossy())
                    .collect();
                line += &format!(", only for {}", files.join(" "));
            }

            lines.push(line);
            before = step.size;
        }
        lines
    }
}
