//! Expands the rules of a grammar into code, by random draws.

use std::collections::HashMap;
use std::sync::LazyLock;

use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, IteratorRandom};
use regex::{Captures, Regex};

use super::grammar::{Choice, Phrases};
use crate::domain::Seed;

/// Once a rule is being expanded this many times over, it takes its first choice, which ends it.
const MAX_RECURSION: usize = 2;

/// What each `%name` has been drawn as.
type Bindings = HashMap<String, String>;

/// Writes one program, or one addition to a program.
pub struct Writer<'a> {
    phrases: &'static Phrases,
    rng: ChaCha8Rng,
    allowed_tags: Vec<&'static str>,
    /// The source that the code goes into. New names must not appear in it.
    existing_source: &'a str,
    /// The expressions that `$var` can stand for, the latest last.
    values_in_scope: Vec<String>,
    /// The bindings of each `%Name`, which hold for the whole program.
    global_bindings: Bindings,
    /// What is to go at file scope.
    declarations: Vec<String>,
    /// The rules that are being expanded, the outermost first.
    rule_stack: Vec<String>,
    /// The number that ends the latest fresh name.
    name_counter: usize,
}

impl<'a> Writer<'a> {
    pub fn new(
        phrases: &'static Phrases,
        seed: Seed,
        allowed_tags: Vec<&'static str>,
        existing_source: &'a str,
    ) -> Self {
        Self {
            phrases,
            rng: seed.rng(),
            allowed_tags,
            existing_source,
            values_in_scope: Vec::new(),
            global_bindings: Bindings::new(),
            declarations: Vec::new(),
            rule_stack: Vec::new(),
            name_counter: 0,
        }
    }

    /// Lets `$var` stand for this expression.
    pub fn add_value(&mut self, value: impl Into<String>) {
        self.values_in_scope.push(value.into());
    }

    /// Makes `%Name` stand for `text`.
    pub fn define(&mut self, name: &str, text: impl Into<String>) {
        self.global_bindings.insert(name.to_owned(), text.into());
    }

    /// Turns the text of a choice into code. What it puts at file scope is kept for
    /// [`Self::declarations`].
    pub fn expand(&mut self, choice: &str) -> String {
        let outer_values = self.values_in_scope.len();
        let filled = self.fill_slots(choice, &mut Bindings::new());
        self.values_in_scope.truncate(outer_values);

        let filled = filled.replace("\\n", "\n");
        let mut parts = filled.split(" @@ ").map(String::from);
        let code = parts.next().unwrap_or_default();
        for declaration in parts {
            if !self.declarations.contains(&declaration) {
                self.declarations.push(declaration);
            }
        }
        code
    }

    /// What the code so far needs at file scope, each on lines of its own, with `#include`s first.
    pub fn declarations(&self) -> String {
        let (includes, others): (Vec<&String>, Vec<&String>) = self
            .declarations
            .iter()
            .partition(|text| text.starts_with("#include"));

        includes
            .into_iter()
            .chain(others)
            .flat_map(|text| [text, "\n"])
            .collect()
    }

    /// Replaces each `$name`, `%name` and `«text»`, from left to right.
    fn fill_slots(&mut self, text: &str, local_bindings: &mut Bindings) -> String {
        static SLOT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?<sigil>[$%])(?<name>[A-Za-z]+)|«(?<value>.*?)»")
                .expect("a fixed pattern")
        });

        let filled = SLOT.replace_all(text, |slot: &Captures| {
            if let Some(value) = slot.name("value") {
                let value = self.fill_slots(value.as_str(), local_bindings);
                self.add_value(value);
                String::new()
            } else if &slot["sigil"] == "$" {
                self.draw(&slot["name"])
            } else {
                self.draw_once(&slot["name"], local_bindings)
            }
        });
        filled.into_owned()
    }

    /// Fills `%name` or `%Name`, which keeps what it was first drawn as.
    fn draw_once(&mut self, name: &str, local_bindings: &mut Bindings) -> String {
        let is_global = name.starts_with(char::is_uppercase);
        let bound = if is_global {
            self.global_bindings.get(name)
        } else {
            local_bindings.get(name)
        };
        if let Some(text) = bound {
            return text.clone();
        }

        let text = self.draw(name);
        if is_global {
            self.define(name, text.clone());
        } else {
            local_bindings.insert(name.to_owned(), text.clone());
        }
        text
    }

    /// Fills `$name`.
    fn draw(&mut self, name: &str) -> String {
        if name == "var" {
            return self.draw_value();
        }
        let choices = self.phrases.rule(name);
        let Some(first_choice) = choices.first() else {
            return self.fresh_name(&name.to_lowercase());
        };

        let allowed: Vec<&Choice> = choices
            .iter()
            .filter(|choice| choice.is_allowed_by(&self.allowed_tags))
            .collect();
        let recursion = self.rule_stack.iter().filter(|rule| *rule == name).count();
        let choice = match allowed.choose(&mut self.rng) {
            Some(&drawn) if recursion < MAX_RECURSION => drawn,
            _ => first_choice,
        };

        self.rule_stack.push(name.to_owned());
        let code = self.expand(choice.text);
        self.rule_stack.pop();
        code
    }

    /// The latest value is twice as likely as the others, so that a loop tends to use its counter.
    fn draw_value(&mut self) -> String {
        let latest = self.values_in_scope.last();
        let candidates = self.values_in_scope.iter().chain(latest);
        candidates
            .choose(&mut self.rng)
            .cloned()
            .unwrap_or_default()
    }

    fn fresh_name(&mut self, stem: &str) -> String {
        loop {
            self.name_counter += 1;
            let name = format!("{stem}{}", self.name_counter);

            // Names such as `i8` and `u16` are types.
            let may_be_type = stem.len() == 1 && self.name_counter.is_multiple_of(8);
            if !may_be_type && !self.existing_source.contains(&name) {
                return name;
            }
        }
    }
}
