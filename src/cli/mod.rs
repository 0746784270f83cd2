//! The command-line front end. It parses and prints, and holds no logic.

mod args;
mod cluster;
mod corpus;
mod inbox;
mod json;
mod judging;
mod log;
mod man;
mod out;
mod reduce;
mod run;
mod scan;
mod steer;
mod text;
mod unused;
mod values;

use std::io::IsTerminal;
use std::process::ExitCode;

use std::time::Duration;

use anyhow::{Result, bail};
use clap::{CommandFactory, FromArgMatches};
use serde_json::json;

use crate::commands;
use crate::commands::{Env, Scan, Submit, TaskSpec};
use crate::config::{self, Flags};
use crate::domain::{Build, Problem};
use crate::{process, tui};
use args::{Cli, Command};
use out::Out;

/// As the value of `-o`.
const STANDARD_OUTPUT: &str = "-";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    /// `check`, `rerun` or `scan` found something.
    Found = 1,
    Error = 2,
    Interrupted = 130,
}

pub fn main() -> ExitCode {
    let is_loose_level = |error: &clap::Error| {
        error.kind() == clap::error::ErrorKind::UnknownArgument && error.to_string().contains("'-O")
    };
    let parsed = Cli::command()
        .try_get_matches()
        .and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches)));
    let (cli, matches) = match parsed {
        Ok(parsed) => parsed,
        Err(error) if is_loose_level(&error) => {
            let json = std::env::args_os().any(|word| word == "--json");
            Out {
                json,
                ..Out::default()
            }
            .problem(&Problem::new(
                "a compiler's level stands outside its build",
                "quote the whole build, as in --suspect 'gcc -Os'",
            ));
            return ExitCode::from(Exit::Error as u8);
        }
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            let text = error.render().to_string();
            let message = text
                .split("\n\n")
                .next()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            let hint = text
                .lines()
                .find_map(|line| line.trim().strip_prefix("tip: "))
                .unwrap_or("see `bloathound --help`");
            Out {
                json: true,
                ..Out::default()
            }
            .problem(&Problem::new(message, hint));
            return ExitCode::from(Exit::Error as u8);
        }
        Err(error) => error.exit(),
    };
    if matches!(cli.command, Some(Command::Janitor)) {
        process::janitor();
        return ExitCode::SUCCESS;
    }
    if let Some(Command::Ask { socket, file }) = &cli.command {
        return ExitCode::from(u8::from(
            !crate::reduce::external::ask(socket, file).unwrap_or(false),
        ));
    }
    exit_on_panic();
    let out = Out {
        json: cli.options.json,
        is_claimed: cli
            .command
            .as_ref()
            .and_then(Command::output_file)
            .is_some_and(|path| path.as_os_str() == STANDARD_OUTPUT),
        ends_with_reader: matches!(cli.command, Some(Command::Run(_) | Command::List { .. })),
    };
    unused::warnings(&matches)
        .iter()
        .for_each(|warning| out.warn(warning));
    let is_task = matches!(cli.command, Some(Command::Task { .. }));
    let result = dispatch(cli.command, cli.options.into(), out);
    process::clean_up();
    let closed_pipe = |error: &anyhow::Error| {
        error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
    };
    let exit = match result {
        // A task that has saved on Slurm's signal has not failed.
        Ok(exit) if is_task => exit,
        _ if process::interrupted() => Exit::Interrupted,
        Ok(exit) => exit,
        Err(error) if closed_pipe(&error) => Exit::Done,
        Err(error) => {
            out.problem(&Problem::of(&error));
            Exit::Error
        }
    };
    ExitCode::from(exit as u8)
}

/// A panic on any thread ends the process, with the terminal as it was and nothing left running.
fn exit_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        tui::restore_terminal();
        report(panic);
        process::clean_up();
        std::process::exit(Exit::Error as i32);
    }));
}

fn dispatch(command: Option<Command>, flags: Flags, out: Out) -> Result<Exit> {
    match command {
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "bloathound", &mut script);
            out.bytes(&script)?;
            return Ok(Exit::Done);
        }
        Some(Command::Man) => return out.bytes(&man::page()?).map(|()| Exit::Done),
        Some(Command::Init { print: true }) => {
            return out.text(config::SAMPLE.trim_end()).map(|()| Exit::Done);
        }
        Some(Command::Init { print: false }) => {
            let path = crate::commands::setup::init(&flags)?.display().to_string();
            return out
                .either(&json!({ "config": path }), || format!("wrote {path}"))
                .map(|()| Exit::Done);
        }
        _ => {}
    }
    let order = match &command {
        Some(Command::Task { folder }) => Some(TaskSpec::read(folder)?),
        _ => None,
    };
    let env = Env::new(order.as_ref().map_or(Ok(flags), TaskSpec::enter)?)?;
    log::start(&env.workspace)?;
    process::watch_signals()?;
    // Without a janitor, only `kill -9` can leave anything behind.
    let _ = process::start_janitor(args::JANITOR);
    rayon::ThreadPoolBuilder::new()
        .num_threads(env.settings.jobs().min(64))
        .build_global()?;
    // A command is one piece of work. In the explorer, each key starts another.
    let lasts = matches!(command, None | Some(Command::Open(_)));
    let env = if lasts {
        env
    } else {
        env.under(env.lab.control.clone())
    };
    match command {
        None => explore(env, None),
        Some(Command::Open(open)) => explore(env, Some(open)),
        Some(Command::Run(until)) => run::run(&env, until.into(), out),
        Some(Command::Scan {
            paths,
            fresh,
            time,
            flags,
        }) => scan::scan(
            &env,
            &Scan {
                paths,
                flags,
                is_fresh: fresh,
                time,
            },
            out,
        ),
        Some(Command::Campaign { action }) => steer::campaign(&env, action, out),
        Some(Command::Merge { inputs }) => cluster::merge(&env, &inputs, out),
        Some(Command::Submit {
            shards,
            until,
            every,
            job_dir,
            options,
        }) => cluster::submit(
            &env,
            &Submit {
                shards,
                until: until.into(),
                every: every.unwrap_or(Submit::EVERY),
                job_dir,
                options,
            },
            out,
        ),
        Some(Command::Tasks { wait, cancel }) => cluster::tasks(&env, wait, cancel, out),
        Some(Command::Task { folder }) => order.map_or(Ok(Exit::Error), |order| {
            commands::task::task(&env, &folder, &order, |env, until| {
                run::run(env, until, out)
            })
        }),
        Some(Command::Check {
            file,
            save,
            validate,
            parent,
            context,
        }) => judging::check(
            &env,
            &file,
            parent.as_deref(),
            &context,
            save,
            validate,
            out,
        ),
        Some(Command::List {
            findings,
            filter,
            sort,
        }) => inbox::list(&env, findings, filter.as_deref(), sort, out),
        Some(Command::Show {
            id,
            assembly,
            chain,
            matrix,
            log,
            output,
        }) => inbox::show(
            &env,
            &id,
            inbox::Extras {
                assembly,
                chain,
                matrix,
                log,
            },
            output.as_deref(),
            out,
        ),
        Some(Command::Mark { ids, status, note }) => {
            inbox::mark(&env, &ids, status, note.as_deref(), out)
        }
        Some(Command::Rerun { id, output, .. }) => {
            judging::rerun(&env, id.as_deref(), output.as_deref(), out)
        }
        Some(Command::Mutate {
            target: Some(target),
            list: false,
            ask,
            output,
            context,
        }) => judging::mutate(
            &env,
            &commands::check::target(&env, &target, &context)?,
            ask.as_deref(),
            output.as_deref(),
            out,
        ),
        Some(Command::Mutate { .. }) => judging::list_mutations(&env, out),
        Some(Command::Explain { target, output }) => judging::explain(
            &env,
            &commands::check::target(&env, &target.target, &target.context)?,
            output.as_deref(),
            out,
        ),
        Some(Command::Reduce {
            target,
            with,
            output,
        }) => reduce::reduce(&env, &target, with.as_deref(), output.as_deref(), out),
        Some(Command::Report {
            id: Some(id),
            format,
            output,
            ..
        }) => reduce::report(&env, &id, format, output.as_deref(), out),
        Some(Command::Report { output, .. }) => reduce::report_all(&env, output.as_deref(), out),
        Some(Command::Stats { csv }) => inbox::stats(&env, csv, out),
        Some(Command::Corpus { folder, output, .. }) => {
            corpus::corpus(&env, folder.as_deref(), &output, out)
        }
        Some(Command::Doctor) => {
            commands::setup::doctor(&env)?.iter().try_for_each(|line| {
                out.either(line, || {
                    format!("{:<8}{:<12}{}", line.health, line.topic, line.text)
                })
            })?;
            Ok(Exit::Done)
        }
        Some(Command::Trust) => trust(&env, out),
        Some(
            Command::Completions { .. }
            | Command::Man
            | Command::Init { .. }
            | Command::Janitor
            | Command::Ask { .. },
        ) => Ok(Exit::Done),
    }
}

/// Shows, on a terminal, how far `work` has come.
fn with_progress<T>(env: &Env, label: &str, work: impl FnOnce() -> T) -> T {
    let spinner = indicatif::ProgressBar::new_spinner();
    let show = || spinner.set_message(format!("{label}: {}", env.lab.control.progress()));
    let result = process::ticking(Duration::from_millis(100), show, work);
    spinner.finish_and_clear();
    result
}

fn explore(env: Env, open: Option<args::TargetArgs>) -> Result<Exit> {
    if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
        bail!(Problem::new(
            "the explorer needs a terminal",
            "use `bloathound run` for a campaign with no screen, and `check` for one file"
        ));
    }
    let target = open
        .map(|open| commands::check::target(&env, &open.target, &open.context))
        .transpose()?;
    Ok(
        if tui::run(
            Env {
                is_exploring: true,
                ..env
            },
            target,
        )? == tui::Left::Interrupted
        {
            Exit::Interrupted
        } else {
            Exit::Done
        },
    )
}

fn trust(env: &Env, out: Out) -> Result<Exit> {
    let commands = crate::commands::trust::untrusted(env)?;
    env.lab.trust.accept(&commands)?;
    for command in commands.iter().map(|words| Build::quote(words)) {
        out.either(&json!({ "accepted": command }), || {
            format!("accepted: {command}")
        })?;
    }
    if commands.is_empty() {
        out.note("there is nothing left to accept");
    }
    Ok(Exit::Done)
}
