//! The explorer's colours, as a theme file spells them.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::env;
use std::time::Duration;

use anyhow::{Result, bail};
use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;
use terminal_colorsaurus::{QueryOptions, ThemeMode};

use crate::config::assets;
use crate::domain::{Hint, Problem};

/// The terminal has this long to say what its background is.
const QUERY_TIMEOUT: Duration = Duration::from_millis(150);

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Theme {
    pub ui: Ui,
    /// The inks for source text, by scope selector.
    #[serde(default)]
    pub syntax: BTreeMap<String, Ink>,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ui {
    pub dim: Ink,
    pub border: Ink,
    pub accent: Ink,
    pub selection: Ink,
    pub grew: Ink,
    pub shrank: Ink,
    pub warning: Ink,
    pub new: Ink,
}

impl Ui {
    pub fn growth(&self, bytes: i64) -> Ink {
        match bytes.cmp(&0) {
            Ordering::Less => self.shrank,
            Ordering::Equal => self.dim,
            Ordering::Greater => self.grew,
        }
    }
}

/// A style as a theme spells it, such as `bold 231 on 24`.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Ink(pub Style);

impl From<Ink> for Style {
    fn from(ink: Ink) -> Self {
        ink.0
    }
}

impl TryFrom<String> for Ink {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut style = Style::new();
        let mut is_background = false;

        for word in text.split_whitespace() {
            if word == "on" {
                is_background = true;
            } else if let Some(modifier) = Modifier::from_name(&word.to_uppercase()) {
                style = style.add_modifier(modifier);
            } else if let Ok(colour) = word.parse::<Color>() {
                style = if is_background {
                    style.bg(colour)
                } else {
                    style.fg(colour)
                };
            } else {
                return Err(format!("`{word}` is no colour or effect"));
            }
        }
        Ok(Self(style))
    }
}

impl Theme {
    /// The name `auto` asks the terminal for its background, so this must come before the terminal
    /// is taken over.
    pub fn load(name: &str) -> Result<Self> {
        // Under NO_COLOR, crossterm's colour commands also undo bold and reverse.
        if env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
            Self::named("colourless")
        } else if name == "auto" {
            Self::named(name_for_background())
        } else {
            Self::named(name)
        }
    }

    pub fn named(name: &str) -> Result<Self> {
        let themes = assets::themes();
        let Some(bytes) = themes.get(name) else {
            let names: Vec<_> = themes.into_keys().collect();
            bail!(Problem::new(
                format!("there is no theme `{name}`"),
                format!("choose from auto, {}", names.join(", "))
            ));
        };

        toml::from_slice(bytes).hint(
            || format!("can't read the theme `{name}`"),
            "correct it, or choose another with --theme",
        )
    }
}

/// The theme that suits the terminal's background. A terminal that doesn't answer counts as dark.
fn name_for_background() -> &'static str {
    let mut options = QueryOptions::default();
    options.timeout = QUERY_TIMEOUT;

    match terminal_colorsaurus::theme_mode(options) {
        Ok(ThemeMode::Light) => "light",
        _ => "dark",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_selection_can_be_seen_on_any_background() {
        for name in ["dark", "light", "high-contrast", "colourless"] {
            let selection = Theme::named(name).unwrap().ui.selection.0;
            let has_both_colours = selection.fg.is_some() && selection.bg.is_some();
            let is_reversed = selection.add_modifier.contains(Modifier::REVERSED);
            assert!(has_both_colours || is_reversed, "{name}");
        }
    }
}
