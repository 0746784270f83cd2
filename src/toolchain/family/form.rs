//! The head of a report, as a family's tracker wants it.

use crate::domain::Finding;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Form {
    /// What goes in brackets at the start of the title.
    pub tag: Option<String>,
    /// Whether the tag says which releases have regressed, so that the title need not.
    pub tag_has_date: bool,
    /// The name and the value of each of the tracker's fields.
    pub fields: Vec<(&'static str, String)>,
}

impl Form {
    pub(super) fn by_architecture(finding: &Finding) -> Self {
        let compiler = &finding.judgement.blamed().compiler;

        Self {
            tag: compiler.target.as_ref().map(|_| compiler.arch().to_owned()),
            ..Self::default()
        }
    }

    /// Adds a field that lists some words, unless there are none.
    pub(super) fn add(&mut self, name: &'static str, words: &[impl AsRef<str>]) {
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        if !words.is_empty() {
            self.fields.push((name, words.join(", ")));
        }
    }
}
