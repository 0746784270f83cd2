//! Writes code from a language's `phrases.txt`, which is a grammar of statements.
//!
//! A line that starts with `NAME:` opens a rule. Its choices are the words after that, and the
//! indented lines below. A choice that starts with `[TAG]` is drawn only where that tag is allowed.
//! Within a choice:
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
//! All arithmetic is unsigned and wraps, and all indexes are masked, so nothing that is written is
//! undefined. A rule that leads back to itself ends by its first choice.

mod grammar;
mod writer;

use rand::seq::IteratorRandom;

use super::tokens;
use crate::domain::{Language, Seed};
pub use grammar::Phrases;
pub(super) use writer::Writer;

const FEATURES_PER_PROGRAM: usize = 4;

/// Whether the language has a `phrases.txt`.
pub fn exist(language: Language) -> bool {
    phrases(language).is_some()
}

/// Writes one exported function, with what it needs. It is empty for a language with no phrases.
pub fn program(language: Language, seed: Seed) -> String {
    let Some(phrases) = phrases(language) else {
        return String::new();
    };

    // Every grammar's function has the integer parameters `a` and `b`, computes its result in
    // `r`, and may take a sequence `s`.
    let mut writer = Writer::new(phrases, seed.nth(0), features(language, seed), "");
    for name in ["a", "b", "r"] {
        writer.add_value(name);
    }
    writer.define("R", "r");
    writer.define("S", "s");

    let body = writer.expand("$body");
    let parameters = parameters_for(&body, phrases, &mut writer);
    writer.define("Body", body);
    writer.define("Parameters", parameters);

    let head = writer.expand("$head");
    let function = writer.expand("$function");
    let declarations = writer.declarations();
    let file = phrases.indent(&format!("{head}\n{declarations}{function}"), "");
    format!("{}\n", file.trim_start())
}

/// The features that [`program`] draws from this seed.
pub fn features(language: Language, seed: Seed) -> Vec<&'static str> {
    let Some(phrases) = phrases(language) else {
        return Vec::new();
    };

    phrases
        .features()
        .filter(|feature| !feature.is_dead_code())
        .map(|feature| feature.tag)
        .sample(&mut seed.rng(), FEATURES_PER_PROGRAM)
}

/// Writes the parameter list. A parameter tagged with its name is left out unless `body` uses it.
fn parameters_for(body: &str, phrases: &Phrases, writer: &mut Writer) -> String {
    let words: Vec<&str> = tokens(body.as_bytes())
        .into_iter()
        .filter_map(|token| body.get(token))
        .collect();

    let parameters: Vec<String> = phrases
        .rule("parameter")
        .iter()
        .filter(|parameter| parameter.is_allowed_by(&words))
        .map(|parameter| writer.expand(parameter.text))
        .collect();
    parameters.join(", ")
}

fn phrases(language: Language) -> Option<&'static Phrases> {
    Some(super::dialect(language)?.phrases?)
}
