//! The arguments of each command.
//!
//! The doc comment of a field is its help. A struct has none, since clap could print that too.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand, value_parser};

use crate::campaign::Until;
use crate::cli::values::{folder, one_of, path, timeout};
use crate::commands::SortOrder;
use crate::config::duration;
use crate::domain::{Allowance, Amount, Gate, GeneratorStatus, Status};
use crate::report::filing::Format;

#[derive(Debug, Args)]
pub struct CheckArgs {
    pub file: PathBuf,
    /// Store the result in the workspace
    #[arg(long)]
    pub save: bool,
    /// Also check it for undefined behaviour, and run it to find wrong code
    #[arg(long)]
    pub validate: bool,
    /// For a dead-code comparison: the same program without the dead code
    #[arg(long, value_name = "FILE", value_parser = path())]
    pub parent: Option<PathBuf>,
    /// What the file needs to compile, such as -Iinclude -DX
    #[arg(last = true)]
    pub context: Vec<String>,
}

#[derive(Debug, Args)]
pub struct ListArgs {
    /// List their findings instead
    #[arg(long)]
    pub findings: bool,
    /// Only causes whose row has these words, as `/` in the explorer
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
    pub filter: Option<String>,
    #[arg(long, default_value_t, value_parser = one_of::<SortOrder>())]
    pub sort: SortOrder,
}

#[derive(Debug, Args)]
pub struct ShowArgs {
    pub id: String,
    /// Add the two builds' assembly
    #[arg(long)]
    pub assembly: bool,
    /// Add the bytes that each line of the source has in each build
    #[arg(long)]
    pub lines: bool,
    /// Add the size of the code after each pass, in both builds
    #[arg(long)]
    pub passes: bool,
    /// Add what one pass does in each build, such as instcombine or cunrolli
    #[arg(long, value_name = "NAME")]
    pub pass: Option<String>,
    /// Add the real functions that have the same fault
    #[arg(long)]
    pub witnesses: bool,
    /// Add its chain of mutations
    #[arg(long)]
    pub chain: bool,
    /// Add its size on every installed compiler and level
    #[arg(long)]
    pub matrix: bool,
    /// Add the exact commands, their output and the cause's history
    #[arg(long)]
    pub log: bool,
    /// Write the source there; - is standard output
    #[arg(short, value_name = "PATH", value_parser = path())]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct MarkArgs {
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
    #[arg(value_parser = one_of::<Status>())]
    pub status: Status,
    #[arg(long)]
    pub note: Option<String>,
}

#[derive(Debug, Args)]
pub struct RerunArgs {
    #[arg(required_unless_present = "all", conflicts_with = "all")]
    pub id: Option<String>,
    /// The best finding of every cause that is not marked fixed
    #[arg(long)]
    pub all: bool,
    /// Write the source there; - is standard output
    #[arg(short, value_name = "PATH", conflicts_with = "all", value_parser = path())]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct MutateArgs {
    #[arg(value_name = "FILE|ID", required_unless_present = "list")]
    pub target: Option<String>,
    /// List the mutations
    #[arg(long)]
    pub list: bool,
    /// Ask the model for a change, in your own words
    #[arg(long, value_name = "TEXT")]
    pub ask: Option<String>,
    /// Write the new source there; - is standard output
    #[arg(short, value_name = "PATH", value_parser = path())]
    pub output: Option<PathBuf>,
    /// What the file needs to compile, such as -Iinclude -DX
    #[arg(last = true)]
    pub context: Vec<String>,
}

#[derive(Debug, Args)]
pub struct ExplainArgs {
    #[command(flatten)]
    pub target: TargetArgs,
    /// Write the evidence there; - is standard output
    #[arg(short, value_name = "PATH", value_parser = path())]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct ReduceArgs {
    #[command(flatten)]
    pub target: TargetArgs,
    /// cvise, creduce, or a command of your own that takes {test} and {file} [default: builtin]
    #[arg(long, value_name = "CMD")]
    pub with: Option<String>,
    /// Write the result there; - is standard output
    #[arg(short, value_name = "PATH", value_parser = path())]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct ReportArgs {
    #[arg(required_unless_present = "all", conflicts_with = "all")]
    pub id: Option<String>,
    /// Each open cause as it stands, reduced or not, with an index
    #[arg(long)]
    pub all: bool,
    /// Print the text, as markdown or plain, and not only where it is
    #[arg(long, value_name = "NAME", value_parser = one_of::<Format>(), conflicts_with = "all")]
    pub format: Option<Format>,
    /// The folder [default: under reports/ in the workspace]
    #[arg(short, value_name = "PATH", value_parser = folder())]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct ScanArgs {
    /// A compile_commands.json, a folder, files of C or C++, or a Cargo.toml
    #[arg(required_unless_present = "suite", value_name = "PATH", value_parser = path())]
    pub paths: Vec<PathBuf>,
    /// Scan the projects of the suite
    #[arg(long)]
    pub suite: bool,
    /// Build a copy of the folder with this command, and each build as {cc}, $CC and $CXX
    #[arg(long, value_name = "CMD", conflicts_with_all = ["suite", "flags"])]
    pub make: Option<String>,
    /// The image that it links, from that folder
    #[arg(long, value_name = "PATH", value_parser = path())]
    pub image: Option<PathBuf>,
    /// Advise only flags with which this command succeeds after the build
    #[arg(long, value_name = "CMD")]
    pub test: Option<String>,
    /// Compile even what has not changed
    #[arg(long)]
    pub fresh: bool,
    /// How long triage may take; the next scan goes on from there [default: 5m]
    #[arg(long = "for", value_name = "TIME", value_parser = duration)]
    pub time: Option<Duration>,
    #[command(flatten)]
    pub gate: GateArgs,
    /// markdown, for a pull request, or plain
    #[arg(long, value_name = "NAME", default_value = "plain", value_parser = one_of::<Format>())]
    pub format: Format,
    /// Flags for every unit, such as -Iinclude -DX
    #[arg(last = true)]
    pub flags: Vec<String>,
}

#[derive(Debug, Args)]
pub struct SubmitArgs {
    /// How many tasks
    #[arg(long, value_name = "N")]
    pub shards: u32,
    #[command(flatten)]
    pub until: UntilArgs,
    /// The time between a task's snapshots [default: 1m]
    #[arg(long, value_name = "TIME", value_parser = timeout)]
    pub every: Option<Duration>,
    /// A folder that every node sees [default: jobs/ in the workspace]
    #[arg(long, value_name = "DIR", value_parser = path())]
    pub job_dir: Option<PathBuf>,
    /// For sbatch, such as --partition=short --cpus-per-task=8
    #[arg(last = true)]
    pub options: Vec<String>,
}

#[derive(Debug, Args)]
pub struct TasksArgs {
    /// Go on until every task has ended
    #[arg(long)]
    pub wait: bool,
    /// Cancel them first; each saves what it has
    #[arg(long)]
    pub cancel: bool,
}

#[derive(Debug, Args)]
pub struct CorpusArgs {
    #[arg(value_name = "DIR", value_parser = path())]
    #[arg(required_unless_present = "chains", conflicts_with = "chains")]
    pub folder: Option<PathBuf>,
    /// Take the workspace's chains that ended in findings instead
    #[arg(long)]
    pub chains: bool,
    /// The folder to write
    #[arg(short, value_name = "PATH", default_value = "corpus", value_parser = folder())]
    pub output: PathBuf,
}

#[derive(Debug, Subcommand)]
pub enum Steer {
    /// Pause the campaign, or one of its generators
    Pause {
        #[arg(value_name = "GENERATOR")]
        name: Option<String>,
    },
    /// Resume the campaign, or one of its generators
    Resume {
        #[arg(value_name = "GENERATOR")]
        name: Option<String>,
    },
    /// Set a generator's share of the CPU
    Weight {
        #[arg(value_name = "GENERATOR")]
        name: String,
        /// From 1 to 9
        #[arg(value_parser = value_parser!(u32).range(1..=i64::from(GeneratorStatus::HEAVIEST)))]
        weight: u32,
    },
    /// Add the comparison that --suspect and --reference name
    Add,
    /// Remove a comparison
    Remove { id: String },
    /// Remove every comparison but this one
    Only { id: String },
}

#[derive(Debug, Args)]
pub struct UntilArgs {
    /// Stop after this long, such as 90s or 10m
    #[arg(long = "for", value_name = "TIME", value_parser = duration)]
    time: Option<Duration>,
    /// Stop after this many programs
    #[arg(long, value_name = "N")]
    programs: Option<u64>,
}

impl From<UntilArgs> for Until {
    fn from(UntilArgs { time, programs }: UntilArgs) -> Self {
        Self { time, programs }
    }
}

#[derive(Debug, Args)]
pub struct TargetArgs {
    #[arg(value_name = "FILE|ID")]
    pub target: String,
    /// What the file needs to compile, such as -Iinclude -DX
    #[arg(last = true)]
    pub context: Vec<String>,
}

#[derive(Debug, Args)]
pub struct HistoryArgs {
    #[arg(value_name = "FILE|ID", required_unless_present = "all")]
    pub target: Option<String>,
    /// Date every cause
    #[arg(long, conflicts_with_all = ["target", "narrow", "install"])]
    pub all: bool,
    /// Try the point releases between the last good release and the first bad one too
    #[arg(long)]
    pub narrow: bool,
    /// Download the releases that are missing between the two
    #[arg(long)]
    pub install: bool,
    /// For a dead-code comparison: the same program without the dead code
    #[arg(long, value_name = "FILE", value_parser = path())]
    pub parent: Option<PathBuf>,
    /// What the file needs to compile, such as -Iinclude -DX
    #[arg(last = true)]
    pub context: Vec<String>,
}

#[derive(Debug, Args)]
pub struct BisectArgs {
    #[arg(value_name = "FILE|ID", required_unless_present = "all")]
    pub targets: Vec<String>,
    /// The best finding of every open cause
    #[arg(long, conflicts_with = "targets")]
    pub all: bool,
    /// Your checkout of the compiler, which is only read
    #[arg(long, value_name = "DIR", value_parser = path())]
    pub repo: PathBuf,
    /// A commit from before the fault
    #[arg(long, value_name = "REV")]
    pub good: String,
    /// A commit that has it
    #[arg(long, value_name = "REV")]
    pub bad: String,
    /// The shell command that builds the compiler, run at the top of a work tree of bloathound's own
    #[arg(long, value_name = "CMD")]
    pub build: String,
    /// The compiler that this makes, by its path within the work tree
    #[arg(long, value_name = "PATH", value_parser = path())]
    pub compiler: PathBuf,
    /// What the files need to compile, such as -Iinclude -DX
    #[arg(last = true)]
    pub context: Vec<String>,
}

#[derive(Debug, Subcommand)]
pub enum ToolchainAction {
    /// List the compilers that are at hand
    List {
        /// Ask conda-forge what can be installed instead
        #[arg(long)]
        available: bool,
    },
    /// Download compilers from conda-forge, into your own data folder
    Install {
        /// Such as gcc@13, clang@17..23, rust@1.85 or gcc@latest
        #[arg(required = true, value_name = "SPEC")]
        specs: Vec<String>,
    },
    /// Remove compilers that bloathound has installed
    Remove {
        /// Such as gcc@13 or clang@17..23
        #[arg(required = true, value_name = "SPEC")]
        specs: Vec<String>,
    },
}

#[derive(Debug, Args)]
pub struct WitnessArgs {
    #[arg(required_unless_present = "all", conflicts_with = "all")]
    pub id: Option<String>,
    /// Each open cause that is reduced, and whose deciding pass is known
    #[arg(long)]
    pub all: bool,
    /// Also measure what the culprit's toggle does to the whole suite
    #[arg(long, conflicts_with = "all")]
    pub net: bool,
}

#[derive(Debug, Args)]
pub struct CompareArgs {
    /// A compile_commands.json, a folder, or files [default: generated programs, and the suite]
    #[arg(value_name = "PATH", value_parser = path())]
    pub paths: Vec<PathBuf>,
    /// How many programs each generator writes [default: 300]
    #[arg(long, value_name = "N", conflicts_with = "paths", value_parser = value_parser!(u64).range(..=100_000))]
    pub programs: Option<u64>,
    /// Compile with the suspect again, even if it seems unchanged
    #[arg(long)]
    pub fresh: bool,
    /// markdown, for a pull request, or plain
    #[arg(long, value_name = "NAME", default_value = "plain", value_parser = one_of::<Format>())]
    pub format: Format,
    /// Flags for every file, such as -Iinclude -DX
    #[arg(last = true, requires = "paths")]
    pub flags: Vec<String>,
}

#[derive(Debug, Subcommand)]
pub enum SuiteAction {
    /// List the projects, and say which are at hand
    List,
    /// Download projects from crates.io, into your own cache folder
    Fetch {
        /// Such as lua or zlib [default: all]
        #[arg(value_name = "NAME")]
        names: Vec<String>,
    },
}

#[derive(Debug, Args)]
pub struct DiffArgs {
    #[arg(value_parser = path())]
    pub old: PathBuf,
    #[arg(value_parser = path())]
    pub new: PathBuf,
    #[command(flatten)]
    pub gate: GateArgs,
    /// markdown, for a pull request, or plain
    #[arg(long, value_name = "NAME", default_value = "plain", value_parser = one_of::<Format>())]
    pub format: Format,
}

#[derive(Debug, Clone, Copy, Args)]
pub struct GateArgs {
    /// Exit 1 only if the judged bytes grow by more than this, such as 512 or 1%
    #[arg(long, value_name = "SIZE")]
    pub max_growth: Option<Allowance>,
    /// Exit 1 only if there are more judged bytes than this, such as 64K
    #[arg(long, value_name = "SIZE")]
    pub budget: Option<Amount>,
}

impl From<GateArgs> for Gate {
    fn from(GateArgs { max_growth, budget }: GateArgs) -> Self {
        Self { max_growth, budget }
    }
}
