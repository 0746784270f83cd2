//! The templates in `prompts/`.

use std::collections::BTreeMap;

use anyhow::Result;
use minijinja::context;
use rand::RngExt;

use crate::domain::{Hint, Language, Seed};

/// A mutation that a model is asked for.
#[derive(Debug, Clone, PartialEq)]
pub struct Instruction {
    pub name: String,
    pub text: String,
}

impl Instruction {
    pub const PREFIX: &str = "llm-";

    /// One that the user typed.
    pub fn own(text: &str) -> Self {
        Self {
            name: format!("{}own", Self::PREFIX),
            text: text.to_owned(),
        }
    }

    pub fn asks_for_dead_code(&self) -> bool {
        self.name.starts_with("llm-dead")
    }
}

/// By name. One called `SUFFIX-NAME` stands in for `NAME` in that language.
#[derive(Clone, Default)]
pub struct Prompts(BTreeMap<String, String>);

impl Prompts {
    pub fn new(files: BTreeMap<String, Vec<u8>>) -> Self {
        let text = |bytes: Vec<u8>| {
            String::from_utf8_lossy(&bytes)
                .trim_start_matches('\u{feff}')
                .replace("\r\n", "\n")
        };
        Self(
            files
                .into_iter()
                .map(|(name, bytes)| (name, text(bytes)))
                .collect(),
        )
    }

    pub fn get(&self, language: Language, name: &str) -> Option<&str> {
        self.0
            .get(&format!("{}-{name}", language.suffix()))
            .or_else(|| self.0.get(name))
            .map(String::as_str)
    }

    /// Each line is `NAME: TEXT`.
    pub fn instructions(&self, language: Language) -> Vec<Instruction> {
        let lines = self
            .get(language, "mutations")
            .unwrap_or_default()
            .lines()
            .filter_map(|line| line.split_once(':'));
        lines
            .map(|(name, text)| Instruction {
                name: format!("{}{}", Instruction::PREFIX, name.trim()),
                text: text.trim().to_owned(),
            })
            .collect()
    }

    /// `None` if the language has no such template. The source and the instruction are values, and never templates.
    pub fn render(
        &self,
        language: Language,
        name: &str,
        source: &str,
        instruction: &str,
        seed: Seed,
    ) -> Result<Option<String>> {
        let (mut templates, rng) = (
            minijinja::Environment::new(),
            std::sync::Mutex::new(seed.rng()),
        );
        templates.set_undefined_behavior(minijinja::UndefinedBehavior::Strict);
        templates.add_function("one_of", move |choices: minijinja::value::Rest<String>| {
            let at = rng
                .lock()
                .map_or(0, |mut rng| rng.random_range(0..choices.len().max(1)));
            choices.get(at).cloned().unwrap_or_default()
        });
        let values = context! {
            language => language.to_string(), suffix => language.suffix(), source => source.trim_end(), instruction,
            rules => self.get(language, "rules").unwrap_or_default().trim(),
        };
        let rendered = self
            .get(language, name)
            .map(|template| templates.render_str(template, values))
            .transpose();
        rendered.hint(
            || format!("the prompt `{name}` is no template"),
            "correct or remove your copy in bloathound/prompts",
        )
    }
}
