//! A report that is ready to file: its text, a script that reproduces it, and links.

mod document;
mod links;
mod script;
mod text;

use std::sync::Arc;

pub use document::Format;
pub use text::{index, title};

use crate::domain::{Author, Compiler, File, Finding, Judgement, Program};
use crate::toolchain::family;

const SOURCES: &str = "src";
const PARENT: &str = "parent";
pub const SCRIPT: &str = "repro.sh";
/// Words that the script, and the index of reports, have had in every release.
pub const SCRIPT_SIGN: &str = "REFERENCE names the other side's.";
pub const INDEX_SIGN: &str = "# Open causes\n\n| cause | report | program |";

#[derive(Debug, Clone)]
pub struct Filing {
    pub finding: Finding,
    /// For `dead-code`, the program without it.
    pub parent: Option<Arc<Program>>,
    /// The installed versions of the blamed compiler, the oldest first.
    pub versions: Vec<Version>,
    /// For wrong code: the driver, unless it has a `main`, and the arguments of each run that was clean.
    pub driver: Option<String>,
    pub inputs: Vec<Vec<String>>,
    /// The author of the root of its chain.
    pub author: Author,
    /// Whether its source may go into a link.
    pub may_link: bool,
    /// Where its cause was seen in real code, the largest gap first, and whether in generated code too.
    pub real: Vec<Sighting>,
    pub is_generated: bool,
    /// What a compile may use before it is a hang.
    pub limits: crate::process::Limits,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Sighting {
    pub file: String,
    pub function: Option<String>,
    pub sizes: Option<(u64, u64)>,
}

impl From<Finding> for Sighting {
    fn from(finding: Finding) -> Self {
        // The user's folders are no business of a tracker's.
        Self {
            file: finding.program.main().name.clone(),
            function: super::function(&finding.judgement),
            sizes: finding.judgement.sizes(),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Version {
    pub compiler: Compiler,
    pub is_bad: bool,
    /// Its sizes, or what became of the compile.
    pub words: String,
}

/// A version has the fault while it has this much of the gap.
pub fn least_gap(judgement: &Judgement) -> u64 {
    judgement
        .gap()
        .unwrap_or(0)
        .unsigned_abs()
        .div_ceil(2)
        .max(1)
}

impl Filing {
    /// The one that the blamed compiler's tracker takes.
    pub fn format(&self) -> Format {
        match &family::profile(self.finding.key().family).tracker {
            Some(tracker) if !tracker.takes_markdown => Format::Plain,
            _ => Format::Markdown,
        }
    }

    pub fn text(&self, format: Format) -> String {
        text::report(self, format)
    }

    pub fn compiler_explorer(&self) -> Option<String> {
        links::compiler_explorer(self).filter(|_| self.may_link)
    }

    pub fn tracker(&self) -> Option<String> {
        links::tracker(&self.finding)
    }

    /// The report's folder.
    pub fn files(&self) -> Vec<File> {
        let links = [
            ("Compiler Explorer", self.compiler_explorer()),
            ("Look for duplicates", self.tracker()),
        ];
        let links: String = links
            .into_iter()
            .filter_map(|(label, address)| Some(format!("{label}: {}\n", address?)))
            .collect();
        let mut files = vec![
            File::new(SCRIPT, script::script(self)),
            File::new("report.md", self.text(Format::Markdown)),
            File::new("report.txt", self.text(Format::Plain)),
            File::new("links.txt", links),
        ];
        files.extend(self.driver.as_ref().map(|driver| {
            File::new(
                format!("driver.{}", self.finding.program.language().suffix()),
                driver.as_bytes(),
            )
        }));
        let programs = [(SOURCES, &self.finding.program)]
            .into_iter()
            .chain(self.parent.iter().map(|parent| (PARENT, parent)));
        for (folder, program) in programs {
            files.extend(program.files().map(|file| File {
                name: format!("{folder}/{}", file.name),
                ..file.clone()
            }));
        }
        files
    }
}
