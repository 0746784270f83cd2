//! Parses the command line, and words the mistakes for which clap's own message won't do.

use std::env;

use clap::error::ErrorKind;
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use super::args::Cli;
use super::{Out, help};
use crate::domain::Problem;

/// The parsed command line, with the matches that say which flags were typed.
///
/// `None` if it has a mistake, which is then printed. For `--help` and for most mistakes, clap
/// prints and ends the process itself.
pub fn command_line() -> Option<(Cli, ArgMatches)> {
    let error = match try_parse() {
        Ok(parsed) => return Some(parsed),
        Err(error) => error,
    };

    // Laying out the help takes time that no other command line should have to pay for.
    if error.kind() == ErrorKind::DisplayHelp {
        help::grammar().get_matches();
    }

    // The flags could not be parsed, so this one is looked for by hand.
    let json = env::args_os().any(|word| word == "--json");

    let problem = if is_unquoted_level(&error) {
        Problem::new(
            "a compiler's level stands outside its build",
            "quote the whole build, as in --suspect 'gcc -Os'",
        )
    } else if json && error.use_stderr() {
        as_problem(&error)
    } else {
        error.exit()
    };

    Out::for_command(None, json).problem(&problem);
    None
}

fn try_parse() -> Result<(Cli, ArgMatches), clap::Error> {
    let matches = Cli::command().try_get_matches()?;
    let cli = Cli::from_arg_matches(&matches)?;
    Ok((cli, matches))
}

/// Whether the user typed something like `--suspect gcc -Os`.
fn is_unquoted_level(error: &clap::Error) -> bool {
    error.kind() == ErrorKind::UnknownArgument && error.to_string().contains("'-O")
}

/// clap's first paragraph becomes the message, and its tip the hint.
fn as_problem(error: &clap::Error) -> Problem {
    let text = error.render().to_string();

    let first_paragraph = text.split("\n\n").next().unwrap_or_default();
    let tip = text
        .lines()
        .find_map(|line| line.trim().strip_prefix("tip: "));

    Problem::new(
        first_paragraph.trim_start_matches("error: "),
        tip.unwrap_or("see `bloathound --help`"),
    )
}
