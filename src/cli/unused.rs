//! Every command accepts the shared flags, since scripts rely on that. This finds those that a command ignores.

use clap::ArgMatches;
use clap::parser::ValueSource;

/// The name that stands for no subcommand.
const EXPLORER: &str = "the explorer";

/// These use all that a campaign does.
const CAMPAIGNS: [&str; 5] = [EXPLORER, "open", "run", "submit", "doctor"];

/// Shared flags, by their fields in [`super::args::Options`], with the other commands that use them.
const USERS: [(&str, &str); 13] = [
    (
        "suspect reference preset",
        "campaign check rerun mutate explain reduce scan",
    ),
    (
        "kind min_bytes min_percent",
        "campaign check rerun mutate explain reduce scan list",
    ),
    ("measure", "check mutate explain reduce scan show"),
    (
        "language",
        "campaign check mutate explain reduce list corpus",
    ),
    ("generator", "list mutate"),
    ("seeds no_steering", ""),
    ("seed mutation llm_url llm_model", "mutate"),
    ("share", "mutate report"),
    ("no_triage", "scan report"),
    (
        "timeout jobs",
        "check rerun mutate explain reduce scan show report",
    ),
    ("theme", ""),
    (
        "dir shard",
        "campaign check list show mark rerun mutate explain reduce report stats scan merge tasks corpus trust",
    ),
    (
        "config",
        "campaign check list show mark rerun mutate explain reduce report stats scan merge tasks corpus trust init",
    ),
];

/// A warning for each flag that was typed and has no effect.
pub fn warnings(matches: &ArgMatches) -> Vec<String> {
    let command = matches.subcommand_name().unwrap_or(EXPLORER);
    let is_explorer = [EXPLORER, "open"].contains(&command);
    let is_used = |flag: &str, users: &str| match flag {
        "theme" => is_explorer,
        // A report that has yet to be reduced is reduced to these.
        "min_bytes" | "min_percent" if command == "report" => true,
        _ => CAMPAIGNS.contains(&command) || users.split(' ').any(|user| user == command),
    };

    let flags = USERS
        .iter()
        .flat_map(|(flags, users)| flags.split(' ').map(move |flag| (flag, users)));
    let ignored = flags
        .filter(|(flag, users)| !is_used(flag, users))
        .map(|(flag, _)| flag);
    ignored
        .chain(is_explorer.then_some("json"))
        .filter(|flag| matches.value_source(flag) == Some(ValueSource::CommandLine))
        .map(|flag| {
            format!(
                "--{} does not apply to `{command}`, and is ignored",
                flag.replace('_', "-")
            )
        })
        .collect()
}
