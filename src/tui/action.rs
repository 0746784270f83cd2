//! The one list of actions. The keys, the footer and the help all come from it.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail};
use crokey::KeyCombination;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::domain::Problem;

pub struct Entry {
    pub action: Action,
    /// Its name in the config's `[keys]`.
    pub name: &'static str,
    keys: &'static str,
    pub about: &'static str,
}

macro_rules! actions {
    ($($action:ident $name:literal $keys:literal $about:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Action { $($action),* }

        pub const ACTIONS: &[Entry] = &[$(Entry { action: Action::$action, name: $name, keys: $keys, about: $about }),*];
    };
}

actions! {
    Mutate "mutate" "m" "take one mutation step";
    ChooseMutation "choose" "M" "choose the mutation";
    Rerun "re-run" "r" "compile again: does it hold?";
    RerunAll "re-run-all" "ctrl-r" "re-run the best finding of every cause";
    Explain "explain" "x" "find the culprit, and check for undefined behaviour";
    Reduce "reduce" "R" "reduce it, live; Esc stops and keeps the best so far";
    ReduceWith "reduce-with" "E" "reduce it with cvise, creduce or a command of yours";
    Report "report" "w" "write the report, reducing first";
    ReportAll "report-all" "W" "write a report of every open cause, with an index";
    Link "link" "L" "copy a Compiler Explorer link";
    Edit "edit" "e" "edit in $EDITOR, as a new step";
    Status "status" "s" "set the status of the ticked causes, or of this one";
    Undo "undo" "u" "undo the last status, or go back from the last step";
    Copy "copy" "y" "copy the report, or the source or tab that has the focus";
    Filter "filter" "/" "filter the inbox: words, -words, a status, or all";
    Sort "sort" "o" "sort the inbox";
    Tick "tick" "v" "tick this cause";
    TickAll "tick-all" "V" "tick all the causes shown, or none";
    Parent "parent" "p" "go back one step of the chain";
    Base "compare" "b" "compare other steps with this one";
    Diff "diff" "d" "show or hide the source diff";
    Comparisons "comparisons" "c" "add, change or remove a comparison";
    Stats "stats" "S" "compare the generators";
    Scan "scan" "a" "scan real code: a compile_commands.json, a folder or a file";
    Cluster "cluster" "C" "the tasks on Slurm; submit, cancel, or merge workspaces";
    Corpus "corpus" "T" "write training data, from a folder of source or from the chains";
    Pause "pause" "space" "pause or resume the campaign, or the selected generator";
    Heavier "more-cpu" ">" "raise the selected generator's weight";
    Lighter "less-cpu" "<" "lower the selected generator's weight";
    Open "open" "enter" "open a cause's findings, or a generator";
    Back "back" "esc" "cancel work, or go back";
    NextPane "pane" "tab" "next pane";
    PreviousPane "previous-pane" "backtab" "previous pane";
    NextTab "tab" "]" "next tab";
    PreviousTab "previous-tab" "[" "previous tab";
    Zoom "zoom" "+" "zoom the pane; the generators zoom into plots";
    Up "up" "k up" "up";
    Down "down" "j down" "down";
    Left "left" "h left" "left";
    Right "right" "l right" "right";
    PageUp "page-up" "pageup ctrl-u" "up a page";
    PageDown "page-down" "pagedown ctrl-d" "down a page";
    Top "top" "g home" "to the top";
    Bottom "bottom" "G end" "to the bottom";
    Help "help" "?" "this help";
    Suspend "suspend" "ctrl-z" "stop, until the shell's `fg`";
    Quit "quit" "q" "quit";
}

type Key = (KeyCode, KeyModifiers);

pub struct Keymap {
    actions: HashMap<Key, Action>,
    labels: HashMap<Action, Vec<String>>,
}

impl Keymap {
    /// `custom` replaces the keys of the actions that it names.
    pub fn new(custom: &BTreeMap<&str, &[String]>) -> Result<Self> {
        if let Some(unknown) = custom
            .keys()
            .find(|&&name| ACTIONS.iter().all(|entry| entry.name != name))
        {
            let names: Vec<&str> = ACTIONS.iter().map(|entry| entry.name).collect();
            bail!(Problem::new(
                format!("[keys] names no action `{unknown}`"),
                format!("choose from {}", names.join(", "))
            ));
        }
        let mut keymap = Self {
            actions: HashMap::new(),
            labels: HashMap::new(),
        };
        for entry in ACTIONS {
            let labels: Vec<String> = custom.get(entry.name).map_or_else(
                || entry.keys.split(' ').map(String::from).collect(),
                |keys| keys.to_vec(),
            );
            for label in &labels {
                if let Some(other) = keymap
                    .actions
                    .insert(parse(label)?, entry.action)
                    .filter(|&other| other != entry.action)
                {
                    bail!(Problem::new(
                        format!(
                            "[keys]: `{label}` is bound to both `{}` and `{}`",
                            other.entry().name,
                            entry.name
                        ),
                        "give one of them another key"
                    ));
                }
            }
            keymap.labels.insert(entry.action, labels);
        }
        Ok(keymap)
    }

    pub fn action(&self, key: KeyEvent) -> Option<Action> {
        self.actions.get(&plain(key)).copied()
    }

    pub fn labels(&self, action: Action) -> &[String] {
        &self.labels[&action]
    }

    pub fn label(&self, action: Action) -> &str {
        self.labels(action).first().map_or("", String::as_str)
    }
}

impl Action {
    pub fn entry(self) -> &'static Entry {
        &ACTIONS[self as usize]
    }
}

fn parse(label: &str) -> Result<Key> {
    let mut letters = label.chars();
    if let (Some(only), None) = (letters.next(), letters.next()) {
        return Ok((KeyCode::Char(only), KeyModifiers::NONE));
    }
    let key: KeyCombination = label.parse().map_err(|_| {
        Problem::new(
            format!("[keys]: `{label}` is no key"),
            "write keys like q, Q, ctrl-q, space or f5",
        )
    })?;
    Ok(plain(key.normalized().into()))
}

/// Terminals disagree on whether a capital, a symbol or a back tab comes with Shift.
fn plain(key: KeyEvent) -> Key {
    let implied = matches!(key.code, KeyCode::Char(_) | KeyCode::BackTab);
    (
        key.code,
        if implied {
            key.modifiers - KeyModifiers::SHIFT
        } else {
            key.modifiers
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keymap(action: &str, key: &str) -> Result<Keymap> {
        Keymap::new(&BTreeMap::from([(action, &[key.to_owned()][..])]))
    }

    #[test]
    fn a_key_can_be_moved() {
        let keymap = keymap("quit", "shift-q").unwrap();
        assert_eq!(
            keymap.action(KeyEvent::new(KeyCode::Char('Q'), KeyModifiers::SHIFT)),
            Some(Action::Quit)
        );
        assert_eq!(keymap.action(KeyCode::Char('q').into()), None);
    }

    #[test]
    fn clashes_and_mistakes_are_refused() {
        for (action, key, words) in [
            ("quit", "m", "both `mutate` and `quit`"),
            ("qiut", "x", "no action"),
            ("quit", "hyper-zz", "no key"),
        ] {
            assert!(
                keymap(action, key)
                    .err()
                    .unwrap()
                    .to_string()
                    .contains(words)
            );
        }
    }
}
