//! Lays out `--help`: the commands by the job that they serve, and for each only its own flags.

use std::fmt::Write;

use clap::{Command, CommandFactory};

use super::args::Cli;
use super::unused;

/// Each command is in one group.
const GROUPS: &[(&str, &[&str])] = &[
    (
        "Hunt for regressions",
        &[
            "run", "campaign", "list", "show", "open", "check", "explain", "history", "reduce",
            "witness", "report", "mark", "mutate", "stats",
        ],
    ),
    ("Judge a patch", &["compare", "rerun", "bisect"]),
    ("Explain an image", &["diff", "scan"]),
    ("Hunt on many machines", &["submit", "tasks", "merge"]),
    (
        "Set up",
        &[
            "doctor",
            "toolchain",
            "suite",
            "init",
            "trust",
            "corpus",
            "completions",
            "man",
        ],
    ),
];

/// The grammar of the command line, with the layout of its help.
pub fn grammar() -> Command {
    let mut root = Cli::command();
    // Only this hands the shared flags down to the commands.
    root.build();

    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}} [COMMAND]\n\n{}{{all-args}}{{after-help}}",
        list_of_commands(&root)
    );
    root.help_template(template).mut_subcommands(|command| {
        let name = command.get_name().to_owned();
        with_own_flags(command, &name).hide(true)
    })
}

fn list_of_commands(root: &Command) -> String {
    let heading = root.get_styles().get_header();
    let literal = root.get_styles().get_literal();

    let mut list = String::new();
    for (job, names) in GROUPS {
        let _ = writeln!(list, "{heading}{job}:{heading:#}");

        for command in names.iter().filter_map(|name| root.find_subcommand(name)) {
            let name = command.get_name();
            let about = command.get_about().cloned().unwrap_or_default();
            let _ = writeln!(list, "  {literal}{name:<11}{literal:#}  {about}");
        }
        list.push('\n');
    }
    list
}

/// It still accepts the flags that it hides. So do its own commands, such as `suite fetch`.
fn with_own_flags(command: Command, name: &str) -> Command {
    command
        .mut_args(|flag| {
            let is_ignored = flag.is_global_set() && unused::ignores(name, flag.get_id().as_str());
            if is_ignored { flag.hide(true) } else { flag }
        })
        .mut_subcommands(|inner| with_own_flags(inner, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn help(line: &str) -> String {
        let asked = grammar().try_get_matches_from(line.split(' '));
        asked.unwrap_err().to_string()
    }

    #[test]
    fn each_command_is_listed_once() {
        let help = help("bloathound --help");

        for command in Cli::command().get_subcommands() {
            let row = format!("\n  {} ", command.get_name());
            let expected = usize::from(!command.is_hide_set());
            assert_eq!(help.matches(&row).count(), expected, "{row} in {help}");
        }
        assert!(
            help.contains("Usage: bloathound [OPTIONS] [COMMAND]"),
            "{help}"
        );
        assert!(help.contains("Explain an image:\n  diff "), "{help}");
        assert!(help.contains("--llm-url"));
    }

    #[test]
    fn a_command_shows_only_the_flags_that_it_uses() {
        let cases = [
            ("diff --help", "--measure", "--suspect"),
            ("help list", "--kind", "--llm-url"),
            ("run -h", "--llm-url", "--theme"),
            ("suite fetch --help", "--json", "--seed"),
        ];
        for (line, shown, hidden) in cases {
            let help = help(&format!("bloathound {line}"));
            assert!(help.contains(shown) && !help.contains(hidden), "{help}");
        }
    }
}
