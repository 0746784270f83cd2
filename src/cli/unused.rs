//! Finds the shared flags that were typed for a command that ignores them.
//!
//! They are no error: every command accepts them all, since scripts rely on that.

use clap::ArgMatches;
use clap::parser::ValueSource;

/// Stands for the command's name when there is none.
const NO_COMMAND: &str = "the explorer";

/// The commands that open the explorer.
const EXPLORER: &[&str] = &[NO_COMMAND, "open"];

/// The commands that use every setting of a campaign.
const CAMPAIGNS: &[&str] = &[NO_COMMAND, "open", "run", "submit", "doctor"];

/// Some shared flags, and the commands that use them.
struct Rule {
    /// The names of their fields in [`super::args::Options`].
    flags: &'static [&'static str],
    users: Users,
}

enum Users {
    /// The [`CAMPAIGNS`], and these other commands.
    CampaignsAnd(&'static [&'static str]),
    OnlyExplorer,
    AllButExplorer,
}

/// The warnings come in this order.
#[rustfmt::skip]
const RULES: &[Rule] = &[
    Rule {
        flags: &["suspect", "reference", "preset", "machines"],
        users: Users::CampaignsAnd(&[
            "campaign", "check", "rerun", "mutate", "explain", "history", "bisect", "reduce", "scan", "compare",
        ]),
    },
    Rule {
        flags: &["kind"],
        users: Users::CampaignsAnd(&[
            "campaign", "check", "rerun", "mutate", "explain", "history", "bisect", "reduce", "scan", "list", "compare",
        ]),
    },
    // `report` uses these because it first reduces a finding that has yet to be reduced.
    Rule {
        flags: &["min_bytes", "min_percent"],
        users: Users::CampaignsAnd(&[
            "campaign", "check", "rerun", "mutate", "explain", "history", "bisect", "reduce", "scan", "list", "report",
        ]),
    },
    Rule {
        flags: &["measure"],
        users: Users::CampaignsAnd(&["check", "mutate", "explain", "history", "bisect", "reduce", "scan", "show", "compare", "diff"]),
    },
    Rule {
        flags: &["language"],
        users: Users::CampaignsAnd(&[
            "campaign", "check", "mutate", "explain", "history", "bisect", "reduce", "list", "corpus", "compare",
        ]),
    },
    Rule {
        flags: &["generator"],
        users: Users::CampaignsAnd(&["list", "mutate", "compare"]),
    },
    Rule {
        flags: &["seeds", "no_steering", "guide"],
        users: Users::CampaignsAnd(&[]),
    },
    Rule {
        flags: &["seed"],
        users: Users::CampaignsAnd(&["mutate", "compare"]),
    },
    Rule {
        flags: &["mutation", "llm_url", "llm_model"],
        users: Users::CampaignsAnd(&["mutate"]),
    },
    Rule {
        flags: &["share"],
        users: Users::CampaignsAnd(&["mutate", "report", "compare"]),
    },
    Rule {
        flags: &["no_triage"],
        users: Users::CampaignsAnd(&["scan", "report", "compare"]),
    },
    Rule {
        flags: &["timeout", "jobs"],
        users: Users::CampaignsAnd(&[
            "check", "rerun", "mutate", "explain", "history", "bisect", "reduce", "scan", "show", "report", "compare", "witness",
        ]),
    },
    Rule {
        flags: &["theme"],
        users: Users::OnlyExplorer,
    },
    Rule {
        flags: &["dir", "shard"],
        users: Users::CampaignsAnd(&[
            "campaign", "check", "list", "show", "mark", "rerun", "mutate", "explain", "history", "bisect", "reduce",
            "report", "stats", "scan", "merge", "tasks", "corpus", "trust", "compare", "witness",
        ]),
    },
    Rule {
        flags: &["config"],
        users: Users::CampaignsAnd(&[
            "campaign", "check", "list", "show", "mark", "rerun", "mutate", "explain", "history", "bisect", "reduce",
            "report", "stats", "scan", "merge", "tasks", "corpus", "trust", "init", "compare", "diff", "witness", "suite",
        ]),
    },
    Rule {
        flags: &["json"],
        users: Users::AllButExplorer,
    },
];

/// A warning for each flag that was typed and has no effect.
pub fn warnings(matches: &ArgMatches) -> Vec<String> {
    let command = matches.subcommand_name().unwrap_or(NO_COMMAND);

    let mut warnings = Vec::new();
    for rule in RULES.iter().filter(|rule| !rule.users.include(command)) {
        for field in rule.flags {
            if matches.value_source(field) == Some(ValueSource::CommandLine) {
                // Some commands have an argument called `target`, so that flag has a field of another name.
                let flag = field.replace("machines", "target").replace('_', "-");
                warnings.push(format!(
                    "--{flag} does not apply to `{command}`, and is ignored"
                ));
            }
        }
    }
    warnings
}

/// Whether a shared flag, by the name of its field, has no effect on `command`.
pub fn ignores(command: &str, field: &str) -> bool {
    let mut rules = RULES.iter();
    rules.any(|rule| rule.flags.contains(&field) && !rule.users.include(command))
}

impl Users {
    fn include(&self, command: &str) -> bool {
        match self {
            Self::CampaignsAnd(others) => CAMPAIGNS.contains(&command) || others.contains(&command),
            Self::OnlyExplorer => EXPLORER.contains(&command),
            Self::AllButExplorer => !EXPLORER.contains(&command),
        }
    }
}
