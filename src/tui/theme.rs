use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, bail};
use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;
use terminal_colorsaurus::{QueryOptions, ThemeMode};

use crate::config::assets;
use crate::domain::{Hint, Problem};

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Theme {
    pub ui: Ui,
    /// By scope selector.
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
        [self.shrank, self.dim, self.grew][(bytes.signum() + 1) as usize]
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
        let (mut style, mut behind) = (Style::new(), false);
        for word in text.split_whitespace() {
            match (
                Modifier::from_name(&word.to_uppercase()),
                word.parse::<Color>(),
            ) {
                _ if word == "on" => behind = true,
                (Some(modifier), _) => style = style.add_modifier(modifier),
                (_, Ok(colour)) => {
                    style = if behind {
                        style.bg(colour)
                    } else {
                        style.fg(colour)
                    }
                }
                _ => return Err(format!("`{word}` is no colour or effect")),
            }
        }
        Ok(Self(style))
    }
}

impl Theme {
    /// `auto` asks the terminal for its background, and so must come before the terminal is taken over.
    pub fn load(name: &str) -> Result<Self> {
        let name = match name {
            // Under NO_COLOR, crossterm's colour commands also undo bold and reverse.
            _ if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) => {
                "colourless"
            }
            "auto" => background(),
            name => name,
        };
        Self::named(name)
    }

    pub fn named(name: &str) -> Result<Self> {
        let themes = assets::themes();
        let Some(bytes) = themes.get(name) else {
            bail!(Problem::new(
                format!("there is no theme `{name}`"),
                format!(
                    "choose from auto, {}",
                    themes.into_keys().collect::<Vec<_>>().join(", ")
                )
            ));
        };
        toml::from_slice(bytes).hint(
            || format!("can't read the theme `{name}`"),
            "correct it, or choose another with --theme",
        )
    }
}

fn background() -> &'static str {
    let mut options = QueryOptions::default();
    options.timeout = Duration::from_millis(150);
    if matches!(
        terminal_colorsaurus::theme_mode(options),
        Ok(ThemeMode::Light)
    ) {
        "light"
    } else {
        "dark"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_selection_can_be_seen_on_any_background() {
        for name in ["dark", "light", "high-contrast", "colourless"] {
            let selection = Theme::named(name).unwrap().ui.selection.0;
            assert!(
                (selection.fg.is_some() && selection.bg.is_some())
                    || selection.add_modifier.contains(Modifier::REVERSED),
                "{name}"
            );
        }
    }
}
