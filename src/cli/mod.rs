//! The command-line front end. It parses and prints, and holds no logic.

mod args;
mod bisect;
mod check;
mod cluster;
mod compare;
mod corpus;
mod diff;
mod exit;
mod explore;
mod files;
mod help;
mod history;
mod inbox;
mod json;
mod log;
mod man;
mod mutate;
mod out;
mod parse;
mod progress;
mod reduce;
mod report;
mod rerun;
mod run;
mod scan;
mod setup;
mod show;
mod start;
mod steer;
mod suite;
mod text;
mod toolchain;
mod unused;
mod values;

use std::process::ExitCode;

use anyhow::Result;

use crate::config::Flags;
use crate::process;
use crate::reduce::external;
use crate::toolchain::managed;
use args::Command;
use exit::Exit;
use out::Out;

pub fn main() -> ExitCode {
    let Some((cli, matches)) = parse::command_line() else {
        return Exit::Error.into();
    };
    let command = cli.command.as_ref();
    if let Some(code) = command.and_then(run_as_helper) {
        return code;
    }
    exit::on_panic();
    if let Some(path) = managed::search_path() {
        process::set_search_path(&path);
    }

    let out = Out::for_command(command, cli.options.json);
    for warning in unused::warnings(&matches) {
        out.warn(&warning);
    }

    let is_task = matches!(command, Some(Command::Task { .. }));
    let result = dispatch(cli.command, &cli.options.into(), out);
    process::clean_up();

    match result {
        // A task that has saved on Slurm's signal has not failed, though it was interrupted.
        Ok(exit) if is_task => exit.into(),
        result => exit::conclude(result, out).into(),
    }
}

/// Runs a command that only serves another bloathound process, and so needs no settings and prints
/// nothing. `None` for any other command.
fn run_as_helper(command: &Command) -> Option<ExitCode> {
    match command {
        Command::Janitor => {
            process::janitor();
            Some(ExitCode::SUCCESS)
        }
        Command::Ask { socket, file } => match external::ask(socket, file) {
            Ok(true) => Some(ExitCode::SUCCESS),
            Ok(false) | Err(_) => Some(ExitCode::FAILURE),
        },
        _ => None,
    }
}

fn dispatch(command: Option<Command>, flags: &Flags, out: Out) -> Result<Exit> {
    let Some(command) = command else {
        return explore::explore(flags, None);
    };

    // Not every command calls this: `init` and `man` must work where the config is broken.
    let env = || start::for_command(flags.clone());
    match command {
        Command::Open(target) => explore::explore(flags, Some(target)),
        Command::Run(until) => run::run(&env()?, until.into(), out),
        Command::Campaign { action } => steer::campaign(&env()?, action, out),
        Command::Check(args) => check::check(&env()?, &args, out),
        Command::List(args) => inbox::list(&env()?, &args, out),
        Command::Show(args) => show::show(&env()?, &args, out),
        Command::Mark(args) => inbox::mark(&env()?, &args, out),
        Command::Rerun(args) => rerun::rerun(&env()?, &args, out),
        Command::Mutate(args) => mutate::mutate(&env()?, &args, out),
        Command::Explain(args) => check::explain(&env()?, &args, out),
        Command::History(args) => history::history(&env()?, &args, out),
        Command::Bisect(args) => bisect::bisect(&env()?, args, out),
        Command::Reduce(args) => reduce::reduce(&env()?, &args, out),
        Command::Report(args) => report::report(&env()?, &args, out),
        Command::Stats { csv } => inbox::stats(&env()?, csv, out),
        Command::Scan(args) => scan::scan(&env()?, args, out),
        Command::Compare(args) => compare::compare(&env()?, args, out),
        Command::Diff(args) => diff::diff(&env()?, args, out),
        Command::Suite { action } => suite::suite(&env()?, action, out),
        Command::Witness(args) => suite::witness(&env()?, &args, out),
        Command::Merge { inputs } => cluster::merge(&env()?, &inputs, out),
        Command::Submit(args) => cluster::submit(&env()?, args, out),
        Command::Tasks(args) => cluster::tasks(&env()?, &args, out),
        Command::Task { folder } => cluster::task(&folder, out),
        Command::Corpus(args) => corpus::corpus(&env()?, &args, out),
        Command::Toolchain { action } => toolchain::toolchain(&env()?, action, out),
        Command::Doctor => setup::doctor(&env()?, out),
        Command::Init { print: true } => setup::print_sample(out),
        Command::Init { print: false } => setup::init(flags, out),
        Command::Trust => setup::trust(&env()?, out),
        Command::Completions { shell } => setup::completions(shell, out),
        Command::Man => man::man(out),
        // `run_as_helper` has run these.
        Command::Janitor | Command::Ask { .. } => Ok(Exit::Done),
    }
}
