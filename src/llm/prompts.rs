//! Makes prompts from the templates in `prompts/`.

use std::collections::BTreeMap;

use anyhow::Result;
use minijinja::value::Rest;
use minijinja::{Environment, UndefinedBehavior, context};
use parking_lot::Mutex;
use rand::RngExt;

use crate::domain::{BYTE_ORDER_MARK, Hint, Language, Problem, Program, Seed};
use crate::language::{self, Slot};

/// The templates, by name.
///
/// A language can have its own version of one, named with its suffix: `rs-rules` stands in for `rules` in Rust.
#[derive(Clone, Default)]
pub struct Prompts(BTreeMap<String, String>);

impl Prompts {
    pub fn new(files: BTreeMap<String, Vec<u8>>) -> Self {
        let templates = files
            .into_iter()
            .map(|(name, bytes)| (name, plain_text(&bytes)));
        Self(templates.collect())
    }

    pub fn get(&self, language: Language, name: &str) -> Option<&str> {
        let of_language = self.0.get(&format!("{}-{name}", language.suffix()));
        let template = of_language.or_else(|| self.0.get(name))?;
        Some(template)
    }

    /// The prompt for one step of a chain.
    pub fn step(&self, parent: &Program, instruction: &Instruction, seed: Seed) -> Result<String> {
        // What the user asks for may be more than an addition.
        let slot = language::slot(parent).filter(|_| !Instruction::is_own(&instruction.name));
        let prompt = self.fill(
            "chain",
            parent,
            &instruction.text,
            slot.unwrap_or_default(),
            seed,
        )?;
        Ok(prompt.unwrap_or_default())
    }

    /// Fills in the template `name`. Returns `None` if the program's language has no such template.
    pub fn render(
        &self,
        name: &str,
        program: &Program,
        instruction: &str,
        seed: Seed,
    ) -> Result<Option<String>> {
        self.fill(name, program, instruction, Slot::default(), seed)
    }

    /// The source and `instruction` go in as values, so nothing in them is ever read as a template.
    fn fill(
        &self,
        name: &str,
        program: &Program,
        instruction: &str,
        slot: Slot,
        seed: Seed,
    ) -> Result<Option<String>> {
        let language = program.language();
        let Some(template) = self.get(language, name) else {
            return Ok(None);
        };

        let variables = Vec::from_iter(slot.variables.iter().map(|name| format!("`{name}`")));
        let values = context! {
            language => language.to_string(),
            suffix => language.suffix(),
            source => program.text().trim_end(),
            function => language::function_to_rewrite(program),
            instruction,
            rules => self.get(language, "rules").unwrap_or_default().trim(),
            marked => slot.marked.trim_end(),
            variables => variables.join(", "),
        };
        let prompt = environment(seed).render_str(template, values).hint(
            || format!("the prompt `{name}` is no template"),
            "correct or remove your copy in bloathound/prompts",
        )?;
        Ok(Some(prompt))
    }

    /// The instructions in the file `mutations`, each line of which is `NAME: TEXT`.
    pub fn instructions(&self, language: Language) -> Vec<Instruction> {
        let file = self.get(language, "mutations").unwrap_or_default();
        file.lines()
            .filter_map(|line| line.split_once(':'))
            .map(|(name, text)| Instruction::new(name.trim(), text.trim()))
            .collect()
    }
}

/// A mutation that a model is asked for.
#[derive(Debug, Clone, PartialEq)]
pub struct Instruction {
    pub name: String,
    pub text: String,
    /// Whether it asks for code that never runs. A prompt file says so by a name that starts with `dead`.
    pub adds_dead_code: bool,
}

impl Instruction {
    /// The name of every instruction starts with this, which sets it apart from the built-in mutations.
    pub const PREFIX: &str = "llm-";

    /// An instruction that the user typed.
    pub fn own(text: &str) -> Self {
        Self::new("own", text)
    }

    /// Whether this is the name of an instruction that the user typed.
    pub fn is_own(name: &str) -> bool {
        name == Self::own("").name
    }

    /// The error for a name that no instruction has.
    pub fn unknown() -> Problem {
        Problem::new(
            "there is no such mutation to ask a model for",
            "`bloathound mutate --list` names them",
        )
    }

    fn new(name: &str, text: &str) -> Self {
        Self {
            name: format!("{}{name}", Self::PREFIX),
            text: text.to_owned(),
            adds_dead_code: name.starts_with("dead"),
        }
    }
}

/// In this environment an unknown variable is an error, and `one_of("a", "b")` picks one of its arguments by `seed`.
fn environment(seed: Seed) -> Environment<'static> {
    // minijinja wants a function that any thread can call, so the generator is behind a lock.
    let rng = Mutex::new(seed.rng());
    let one_of = move |choices: Rest<String>| {
        let index = rng.lock().random_range(0..choices.len().max(1));
        choices.get(index).cloned().unwrap_or_default()
    };

    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_function("one_of", one_of);
    environment
}

/// Decodes a file, without the byte order mark and the line endings that an editor on Windows may have added.
fn plain_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_start_matches(BYTE_ORDER_MARK)
        .replace("\r\n", "\n")
}
