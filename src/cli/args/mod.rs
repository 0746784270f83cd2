//! The grammar of the command line. The doc comments of the commands are their help.

mod options;
mod subcommands;

use std::path::{Path, PathBuf};

use clap::{Parser, Subcommand};

pub use options::Options;
pub use subcommands::{
    BisectArgs, CheckArgs, CompareArgs, CorpusArgs, DiffArgs, ExplainArgs, HistoryArgs, ListArgs,
    MarkArgs, MutateArgs, ReduceArgs, ReportArgs, RerunArgs, ScanArgs, ShowArgs, Steer, SubmitArgs,
    SuiteAction, TargetArgs, TasksArgs, ToolchainAction, UntilArgs, WitnessArgs,
};

use super::values::path;
use crate::reduce::external;
use crate::slurm;

/// The hidden command of the process that cleans up after this one is killed.
pub const JANITOR: &str = "__janitor";

/// Finds programs that a compiler turns into more code than it should.
///
/// With no command, it opens the explorer, which starts or resumes the workspace's campaign, or
/// attaches to a running one.
#[derive(Debug, Parser)]
#[command(
    name = "bloathound",
    version,
    after_help = "Exit status: 0 done; 1 `check`, `rerun`, `scan`, `compare` or `diff` found something; \
                  2 an error; 130 interrupted."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Open the explorer on one program, with the campaign paused
    Open(TargetArgs),
    /// Run a campaign with no screen, until a limit or Ctrl-C
    Run(UntilArgs),
    /// Show the running campaign, or steer it
    Campaign {
        #[command(subcommand)]
        action: Option<Steer>,
    },
    /// Judge one file
    Check(CheckArgs),
    /// List the causes
    List(ListArgs),
    /// Show a finding, or the best one of a cause
    Show(ShowArgs),
    /// Set the status of causes
    Mark(MarkArgs),
    /// Compile a finding again, and say whether it holds, changed or is fixed
    Rerun(RerunArgs),
    /// Take one step of a chain, and judge and store it
    Mutate(MutateArgs),
    /// Find the pass, flag or parameter that closes the gap
    Explain(ExplainArgs),
    /// Find the release that broke it, and any that mended it
    History(HistoryArgs),
    /// Find the commit that broke it, in your own checkout of the compiler
    Bisect(BisectArgs),
    /// Make a finding as small as it gets, and store each step
    Reduce(ReduceArgs),
    /// Look for real functions that have the same fault
    Witness(WitnessArgs),
    /// Write a folder with a report that is ready to file, reducing the finding first
    Report(ReportArgs),
    /// Compare the generators
    Stats {
        /// Print CSV
        #[arg(long)]
        csv: bool,
    },
    /// Judge real code, and say what each cause costs it
    Scan(ScanArgs),
    /// Show what a change to a compiler has done: what grew, what shrank, and what broke
    Compare(CompareArgs),
    /// Say where two images, objects or archives differ in size
    Diff(DiffArgs),
    /// List or fetch the real projects in which witnesses are sought
    Suite {
        #[command(subcommand)]
        action: Option<SuiteAction>,
    },
    /// Join other workspaces into this one
    Merge {
        /// [default: this workspace's own shards and tasks]
        #[arg(value_name = "DIR", value_parser = path())]
        inputs: Vec<PathBuf>,
    },
    /// Run a campaign on Slurm, as a job array with a task for each shard
    Submit(SubmitArgs),
    /// List the tasks on Slurm, and merge their new snapshots
    Tasks(TasksArgs),
    /// Turn a folder of source into seeds and training data
    Corpus(CorpusArgs),
    /// List, install or remove compilers
    Toolchain {
        #[command(subcommand)]
        action: Option<ToolchainAction>,
    },
    /// Say what is installed and what is missing
    Doctor,
    /// Write a commented bloathound.toml
    Init {
        /// Print it instead
        #[arg(long)]
        print: bool,
    },
    /// Accept the commands in the config and the workspace
    Trust,
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,

    // The rest are hidden, since only bloathound itself runs them.
    #[command(name = slurm::SUBCOMMAND, hide = true)]
    Task { folder: PathBuf },
    #[command(name = JANITOR, hide = true)]
    Janitor,
    #[command(name = external::SUBCOMMAND, hide = true)]
    Ask { socket: PathBuf, file: PathBuf },
}

impl Command {
    /// The file that `-o` names. It is `None` for the commands whose `-o` names a folder.
    pub fn output_file(&self) -> Option<&Path> {
        match self {
            Self::Show(args) => args.output.as_deref(),
            Self::Rerun(args) => args.output.as_deref(),
            Self::Mutate(args) => args.output.as_deref(),
            Self::Explain(args) => args.output.as_deref(),
            Self::Reduce(args) => args.output.as_deref(),
            _ => None,
        }
    }
}
