//! Renders the templates that the script is made of.
//!
//! A value from a user or a compiler must go through one of these filters:
//!
//! | filter | takes | gives |
//! |---|---|---|
//! | `quote` | a string | one word |
//! | `quote_command` | a list | words, of which a leading `a=b` sets a variable |
//! | `quote_arguments` | a list | words that follow a command |

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, UndefinedBehavior, Value};

use crate::domain::Build;

/// Fills in a template. The result lacks the template's last line break.
///
/// The line break after a `{% tag %}` is dropped too, unless the tag ends in `+%}`.
pub fn render(template: &'static str, values: Value) -> String {
    environment()
        .and_then(|environment| environment.render_str(template, values))
        .expect("a fixed template")
}

fn environment() -> Result<Environment<'static>, Error> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);

    environment.add_filter("quote", quote);
    environment.add_filter("quote_command", quote_command);
    environment.add_filter("quote_arguments", quote_arguments);
    Ok(environment)
}

fn quote(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

fn quote_command(words: Vec<String>) -> String {
    Build::quote(&words)
}

fn quote_arguments(mut words: Vec<String>) -> String {
    // With no command before them, words such as `a=b` would be quoted as settings.
    words.insert(0, "cc".to_owned());
    let command = Build::quote(&words);

    command.strip_prefix("cc ").unwrap_or_default().to_owned()
}
