//! The one list of actions. The keys, the footer and the help all come from it.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail};
use crokey::KeyCombination;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::domain::Problem;

pub struct Entry {
    pub action: Action,
    /// The action's name in the config's `[keys]`.
    pub name: &'static str,
    /// The default keys, parted by spaces.
    keys: &'static str,
    pub about: &'static str,
    /// The heading that it has in the help.
    pub group: &'static str,
}

/// Declares `Action`, and `ACTIONS` in the same order, from groups of rows of: variant, name, keys, help.
macro_rules! actions {
    ($($group:literal { $($action:ident $name:literal $keys:literal $about:literal;)* })*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Action { $($($action,)*)* }

        pub const ACTIONS: &[Entry] = &[$($(
            Entry { action: Action::$action, name: $name, keys: $keys, about: $about, group: $group },
        )*)*];
    };
}

actions! {
    "Triage a finding" {
        Explain "explain" "x" "find the culprit, and validate it";
        Reduce "reduce" "R" "reduce it; Esc keeps the best so far";
        ReduceWith "reduce-with" "E" "reduce it with cvise, creduce or your own";
        History "history" "H" "date it, install releases, or bisect it";
        Witness "witness" "i" "look for real functions with its fault";
        Rerun "re-run" "r" "compile again: does it hold?";
        RerunAll "re-run-all" "ctrl-r" "re-run the best finding of every cause";
    }
    "Report it" {
        Report "report" "w" "write the report and its test";
        ReportAll "report-all" "W" "write a report of every open cause";
        Link "link" "L" "copy a Compiler Explorer link";
        Copy "copy" "y" "copy the report, or the pane in focus";
    }
    "Change it" {
        Flags "flags" "f" "edit both builds' flags, and see the sizes";
        Edit "edit" "e" "edit the source in $EDITOR, as a new step";
        Mutate "mutate" "m" "take one mutation step";
        ChooseMutation "choose" "M" "choose the mutation";
        Parent "parent" "p" "go back one step of the chain";
        Base "compare" "b" "compare other steps with this one";
        Diff "diff" "d" "show or hide the source diff";
    }
    "Keep the inbox" {
        Status "status" "s" "set the status of the ticked, or of this one";
        Undo "undo" "u" "undo the last status or step";
        Filter "filter" "/" "filter by words, -words, a status, or all";
        Sort "sort" "o" "sort the inbox";
        Tick "tick" "v" "tick this cause";
        TickAll "tick-all" "V" "tick all the causes shown, or none";
    }
    "Steer the campaign" {
        Pause "pause" "space" "pause or resume it, or one generator";
        Heavier "more-cpu" ">" "raise the selected generator's weight";
        Lighter "less-cpu" "<" "lower the selected generator's weight";
        Comparisons "comparisons" "c" "add, change or remove a comparison";
        Toolchains "toolchains" "t" "list, install or remove compilers";
        Newest "newest" "N" "install the newest gcc and clang, and hunt";
        Stats "stats" "S" "compare the generators";
        Scan "scan" "a" "scan a project, a folder or a file";
        Project "project" "B" "build a project: why did its image grow?";
        Suite "suite" "F" "list or fetch the real projects";
        Patch "patch" "P" "compare two builds: what did my patch do?";
        Images "images" "D" "say where two images differ in size";
        Cluster "cluster" "C" "submit to Slurm, cancel, or merge";
        Corpus "corpus" "T" "write training data";
    }
    "Get around" {
        Open "open" "enter" "open a cause, generator, pass or witness";
        Back "back" "esc" "cancel work, or go back";
        NextPane "pane" "tab" "next pane";
        PreviousPane "previous-pane" "backtab" "previous pane";
        NextTab "tab" "]" "next tab";
        PreviousTab "previous-tab" "[" "previous tab";
        Zoom "zoom" "+" "zoom the pane; the generators become plots";
        Help "help" "?" "this help";
        Suspend "suspend" "ctrl-z" "stop, until the shell's `fg`";
        Quit "quit" "q" "quit";
    }
    "Move" {
        Up "up" "k up" "up";
        Down "down" "j down" "down";
        Left "left" "h left" "left";
        Right "right" "l right" "right";
        PageUp "page-up" "pageup ctrl-u" "up a page";
        PageDown "page-down" "pagedown ctrl-d" "down a page";
        Top "top" "g home" "to the top";
        Bottom "bottom" "G end" "to the bottom";
    }
}

/// Release 0.1.0 had none of these, so a config may have given their keys to other actions.
const LATER_ACTIONS: [Action; 9] = [
    Action::Project,
    Action::Images,
    Action::Witness,
    Action::Suite,
    Action::Patch,
    Action::Flags,
    Action::History,
    Action::Toolchains,
    Action::Newest,
];

type Key = (KeyCode, KeyModifiers);

pub struct Keymap {
    actions: HashMap<Key, Action>,
    labels: HashMap<Action, Vec<String>>,
}

impl Keymap {
    /// `custom` replaces the keys of the actions that it names.
    pub fn new(custom: &BTreeMap<&str, &[String]>) -> Result<Self> {
        for name in custom.keys() {
            check_name(name)?;
        }

        let mut keymap = Self {
            actions: HashMap::new(),
            labels: HashMap::new(),
        };
        let mut users_keys = Vec::new();
        for label in custom.values().copied().flatten() {
            users_keys.push(parse(label)?);
        }

        for entry in ACTIONS {
            let gives_way = |label: &str| {
                LATER_ACTIONS.contains(&entry.action)
                    && parse(label).is_ok_and(|key| users_keys.contains(&key))
            };
            let defaults = entry.keys.split(' ').filter(|label| !gives_way(label));
            let labels = match custom.get(entry.name) {
                Some(keys) => keys.to_vec(),
                None => defaults.map(String::from).collect(),
            };
            for label in &labels {
                keymap.bind(label, entry)?;
            }
            keymap.labels.insert(entry.action, labels);
        }
        Ok(keymap)
    }

    fn bind(&mut self, label: &str, entry: &Entry) -> Result<()> {
        if let Some(other) = self.actions.insert(parse(label)?, entry.action)
            && other != entry.action
        {
            let first = other.entry().name;
            let second = entry.name;
            bail!(Problem::new(
                format!("[keys]: `{label}` is bound to both `{first}` and `{second}`"),
                "give one of them another key"
            ));
        }
        Ok(())
    }

    pub fn action(&self, key: KeyEvent) -> Option<Action> {
        self.actions.get(&without_implied_shift(key)).copied()
    }

    pub fn labels(&self, action: Action) -> &[String] {
        &self.labels[&action]
    }

    /// The action's first key, or nothing if it has none.
    pub fn label(&self, action: Action) -> &str {
        self.labels(action).first().map_or("", String::as_str)
    }
}

impl Action {
    pub fn entry(self) -> &'static Entry {
        &ACTIONS[self as usize]
    }
}

fn check_name(name: &str) -> Result<()> {
    let names: Vec<&str> = ACTIONS.iter().map(|entry| entry.name).collect();
    if !names.contains(&name) {
        bail!(Problem::new(
            format!("[keys] names no action `{name}`"),
            format!("choose from {}", names.join(", "))
        ));
    }
    Ok(())
}

fn parse(label: &str) -> Result<Key> {
    if let Ok(character) = label.parse::<char>() {
        return Ok((KeyCode::Char(character), KeyModifiers::NONE));
    }

    let key: KeyCombination = label.parse().map_err(|_| {
        Problem::new(
            format!("[keys]: `{label}` is no key"),
            "write keys like q, Q, ctrl-q, space or f5",
        )
    })?;
    Ok(without_implied_shift(key.normalized().into()))
}

/// Terminals disagree on whether a capital, a symbol or a back tab comes with Shift.
fn without_implied_shift(key: KeyEvent) -> Key {
    let mut modifiers = key.modifiers;
    if matches!(key.code, KeyCode::Char(_) | KeyCode::BackTab) {
        modifiers.remove(KeyModifiers::SHIFT);
    }
    (key.code, modifiers)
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
    fn a_users_key_beats_the_default_of_a_later_action() {
        let keymap = keymap("tick", "t").unwrap();

        assert_eq!(keymap.action(KeyCode::Char('t').into()), Some(Action::Tick));
        assert_eq!(keymap.label(Action::Toolchains), "");
    }

    #[test]
    fn clashes_and_mistakes_are_refused() {
        for (action, key, words) in [
            ("quit", "m", "both `mutate` and `quit`"),
            ("qiut", "x", "no action"),
            ("quit", "hyper-zz", "no key"),
        ] {
            let error = keymap(action, key).err().unwrap();
            assert!(error.to_string().contains(words));
        }
    }
}
