//! The rules of a `phrases.txt`. The parent module describes the form of that file.

use std::collections::HashMap;

/// One language's rules.
pub struct Phrases {
    rules: HashMap<&'static str, Vec<Choice>>,
}

/// One of the texts that a rule can stand for.
#[derive(Clone, Copy)]
pub struct Choice {
    tag: Option<&'static str>,
    pub text: &'static str,
}

/// A tag that the rule `about` lists, with what it says of it.
pub struct Feature {
    pub tag: &'static str,
    pub about: &'static str,
}

impl Phrases {
    pub(in crate::language) fn parse(text: &'static str) -> Self {
        let mut rules: HashMap<&str, Vec<Choice>> = HashMap::new();
        let mut open_rule = "";

        for line in text.lines() {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }

            if !line.starts_with(' ')
                && let Some((name, words)) = line.split_once(':')
            {
                open_rule = name;
                let choices = words.split_whitespace().map(Choice::untagged);
                rules.entry(open_rule).or_default().extend(choices);
            } else {
                let choice = Choice::parse(line.trim());
                rules.entry(open_rule).or_default().push(choice);
            }
        }
        Self { rules }
    }

    /// The rule's choices. There are none if there is no such rule.
    pub(super) fn rule(&self, name: &str) -> &[Choice] {
        self.rules.get(name).map_or(&[], Vec::as_slice)
    }

    pub(in crate::language) fn features(&self) -> impl Iterator<Item = Feature> {
        self.rule("about").iter().filter_map(|choice| {
            Some(Feature {
                tag: choice.tag?,
                about: choice.text,
            })
        })
    }

    /// Indents `code` by its braces, and puts `margin` before each line but the first.
    pub(in crate::language) fn indent(&self, code: &str, margin: &str) -> String {
        let unit = self.indent_unit();
        let mut lines = Vec::new();
        let mut depth: usize = 0;

        for line in code.lines() {
            if line.starts_with('}') {
                depth = depth.saturating_sub(1);
            }
            lines.push(unit.repeat(depth) + line);
            if line.ends_with('{') {
                depth += 1;
            }
        }
        lines.join(&format!("\n{margin}"))
    }

    fn indent_unit(&self) -> &'static str {
        match self.rule("indent").first().map(|choice| choice.text) {
            Some("tab") => "\t",
            Some("four") => "    ",
            _ => "  ",
        }
    }
}

impl Choice {
    /// Reads `[tag] text`, or text alone. Code may start with a bracket too, so a tag has only
    /// small letters and hyphens.
    fn parse(line: &'static str) -> Self {
        let is_tag = |word: &str| {
            word.chars()
                .all(|letter| letter.is_ascii_lowercase() || letter == '-')
        };

        let bracketed = line
            .strip_prefix('[')
            .and_then(|rest| rest.split_once("] "));
        match bracketed {
            Some((tag, text)) if is_tag(tag) => Self {
                tag: Some(tag),
                text,
            },
            _ => Self::untagged(line),
        }
    }

    fn untagged(text: &'static str) -> Self {
        Self { tag: None, text }
    }

    pub fn is_allowed_by(&self, tags: &[&str]) -> bool {
        self.tag.is_none_or(|tag| tags.contains(&tag))
    }
}

impl Feature {
    pub fn is_dead_code(&self) -> bool {
        self.tag.starts_with("dead-")
    }
}
