//! Writes code from a language's `phrases.txt`.
//!
//! A line that starts with `NAME:` opens a rule. Its choices are the words after that, and the indented lines below.
//! One that starts with `[TAG]` is drawn only where that tag is allowed. Within a choice:
//!
//! | text | stands for |
//! |---|---|
//! | `$name` | a new draw from that rule; `$var` is a value in scope |
//! | `%name` | one draw for the whole choice, or a fresh identifier if there is no such rule |
//! | `%Name` | the same for the whole program |
//! | `«text»` | nothing, but `text` is a value in scope for the rest of the choice |
//! | ` @@ ` | the end of the code; what follows goes at file scope |
//! | `\n` | a line break; lines are indented by their braces |
//!
//! All arithmetic is unsigned and wraps, and all indexes are masked, so nothing that is written is undefined.
//! A rule that leads back to itself ends by its first choice.

use std::collections::HashMap;
use std::sync::LazyLock;

use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, IteratorRandom};
use regex::Regex;

use crate::domain::{Language, Seed};

/// How often a rule may be within itself.
const DEEPEST: usize = 2;
const FEATURES_EACH: usize = 4;

pub struct Phrases(HashMap<&'static str, Vec<Choice>>);

#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub tag: Option<&'static str>,
    pub text: &'static str,
}

impl Phrases {
    pub(super) fn parse(text: &'static str) -> Self {
        let (mut rules, mut name): (HashMap<_, Vec<Choice>>, _) = (HashMap::new(), "");
        for line in text
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            if let Some((head, words)) = line.split_once(':').filter(|_| !line.starts_with(' ')) {
                name = head;
                rules.entry(name).or_default().extend(
                    words
                        .split_whitespace()
                        .map(|text| Choice { tag: None, text }),
                );
                continue;
            }
            let tagged = line
                .trim()
                .strip_prefix('[')
                .and_then(|rest| rest.split_once("] "))
                .filter(|(tag, _)| tag.chars().all(|c| c.is_ascii_lowercase() || c == '-'));
            rules.entry(name).or_default().push(Choice {
                tag: tagged.map(|(tag, _)| tag),
                text: tagged.map_or(line.trim(), |(_, text)| text),
            });
        }
        Self(rules)
    }

    pub(super) fn rule(&self, name: &str) -> &[Choice] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    fn features(&self, rng: &mut ChaCha8Rng) -> Vec<&'static str> {
        let tags = self.rule("about").iter().filter_map(|choice| choice.tag);
        tags.filter(|tag| !tag.starts_with("dead-"))
            .sample(rng, FEATURES_EACH)
    }
}

fn phrases(language: Language) -> Option<&'static Phrases> {
    Some(super::dialect(language)?.phrases?)
}

pub fn exist(language: Language) -> bool {
    phrases(language).is_some()
}

/// The features that [`program`] draws from this seed.
pub fn features(language: Language, seed: Seed) -> Vec<&'static str> {
    phrases(language)
        .map(|phrases| phrases.features(&mut seed.rng()))
        .unwrap_or_default()
}

/// One exported function, with what it needs. It is empty for a language with no phrases.
pub fn program(language: Language, seed: Seed) -> String {
    let Some(phrases) = phrases(language) else {
        return String::new();
    };
    let mut pen = Pen::new(phrases, seed.nth(0), features(language, seed), "");
    pen.values = ["a", "b", "r"].map(String::from).to_vec();
    pen.fixed
        .extend([("R", "r"), ("S", "s")].map(|(name, text)| (name.to_owned(), text.to_owned())));
    let body = pen.expand("$body");
    let words: Vec<&str> = super::tokens(body.as_bytes())
        .into_iter()
        .filter_map(|token| body.get(token))
        .collect();
    let used = phrases
        .rule("parameter")
        .iter()
        .filter(|choice| choice.tag.is_none_or(|name| words.contains(&name)));
    let parameters = used
        .map(|choice| pen.expand(choice.text))
        .collect::<Vec<_>>()
        .join(", ");
    pen.fixed.extend([
        ("Body".to_owned(), body),
        ("Parameters".to_owned(), parameters),
    ]);
    let (head, function) = (pen.expand("$head"), pen.expand("$function"));
    pen.indented(&format!("{head}\n{}{function}", pen.declarations()), "")
        .trim_start()
        .to_owned()
        + "\n"
}

/// One piece of writing.
pub(super) struct Pen<'a> {
    phrases: &'static Phrases,
    rng: ChaCha8Rng,
    pub tags: Vec<&'static str>,
    /// The source that it goes into, whose names are taken.
    around: &'a str,
    pub values: Vec<String>,
    pub fixed: HashMap<String, String>,
    declarations: Vec<String>,
    open: Vec<String>,
    names: usize,
}

impl<'a> Pen<'a> {
    pub fn new(
        phrases: &'static Phrases,
        seed: Seed,
        tags: Vec<&'static str>,
        around: &'a str,
    ) -> Self {
        let (values, fixed, declarations, open) = Default::default();
        Self {
            phrases,
            rng: seed.rng(),
            tags,
            around,
            values,
            fixed,
            declarations,
            open,
            names: 0,
        }
    }

    pub fn expand(&mut self, choice: &str) -> String {
        let in_scope = self.values.len();
        let whole = self.fill(choice, &mut HashMap::new()).replace("\\n", "\n");
        self.values.truncate(in_scope);
        let mut parts = whole.split(" @@ ").map(String::from);
        let code = parts.next().unwrap_or_default();
        parts.for_each(|part| {
            self.declarations
                .extend((!self.declarations.contains(&part)).then_some(part))
        });
        code
    }

    fn fill(&mut self, text: &str, own: &mut HashMap<String, String>) -> String {
        static SLOT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"([$%])([A-Za-z]+)|«(.*?)»").expect("a fixed pattern"));
        let filled = SLOT.replace_all(text, |slot: &regex::Captures| {
            match (
                slot.get(1).map(|sign| sign.as_str()),
                slot.get(2).map_or("", |name| name.as_str()),
            ) {
                (Some("$"), name) => self.draw(name),
                (Some(_), name) => {
                    let is_shared = name.starts_with(char::is_uppercase);
                    let known = if is_shared {
                        self.fixed.get(name)
                    } else {
                        own.get(name)
                    }
                    .cloned();
                    let text = known.unwrap_or_else(|| self.draw(name));
                    if is_shared {
                        &mut self.fixed
                    } else {
                        &mut *own
                    }
                    .insert(name.to_owned(), text.clone());
                    text
                }
                (None, _) => {
                    let value = self.fill(&slot[3], own);
                    self.values.push(value);
                    String::new()
                }
            }
        });
        filled.into_owned()
    }

    fn draw(&mut self, name: &str) -> String {
        let rule = self.phrases.rule(name);
        if name == "var" {
            // The latest is the likeliest, so that a loop uses its counter.
            return self
                .values
                .iter()
                .chain(self.values.last())
                .choose(&mut self.rng)
                .cloned()
                .unwrap_or_default();
        }
        if rule.is_empty() {
            return self.fresh(&name.to_lowercase());
        }
        let allowed: Vec<&Choice> = rule
            .iter()
            .filter(|choice| choice.tag.is_none_or(|tag| self.tags.contains(&tag)))
            .collect();
        let is_deep = self.open.iter().filter(|open| *open == name).count() >= DEEPEST;
        let choice = allowed
            .choose(&mut self.rng)
            .copied()
            .filter(|_| !is_deep)
            .unwrap_or(&rule[0]);
        self.open.push(name.to_owned());
        let text = self.expand(choice.text);
        self.open.pop();
        text
    }

    fn fresh(&mut self, stem: &str) -> String {
        loop {
            self.names += 1;
            // `i8` and `u16` are types.
            let name = format!("{stem}{}", self.names);
            let is_type = stem.len() == 1 && self.names.is_multiple_of(8);
            if !is_type && !self.around.contains(&name) {
                return name;
            }
        }
    }

    /// What goes at file scope, each on lines of its own.
    pub fn declarations(&self) -> String {
        let (includes, rest): (Vec<&String>, Vec<&String>) = self
            .declarations
            .iter()
            .partition(|text| text.starts_with("#include"));
        includes
            .into_iter()
            .chain(rest)
            .flat_map(|text| [text, "\n"])
            .collect()
    }

    /// `margin` goes before each line but the first.
    pub fn indented(&self, code: &str, margin: &str) -> String {
        let unit = match self
            .phrases
            .rule("indent")
            .first()
            .map(|choice| choice.text)
        {
            Some("tab") => "\t",
            Some("four") => "    ",
            _ => "  ",
        };
        let mut depth: usize = 0;
        let line = |line: &str| {
            depth = depth.saturating_sub(usize::from(line.starts_with('}')));
            let text = format!("{}{line}", unit.repeat(depth));
            depth += usize::from(line.ends_with('{'));
            text
        };
        code.lines()
            .map(line)
            .collect::<Vec<_>>()
            .join(&format!("\n{margin}"))
    }
}
