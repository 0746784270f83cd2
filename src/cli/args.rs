//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};

use super::values::{folder, generator, one_of, path, timeout};
use crate::commands::SortOrder;
use crate::config::{Bytes, Flags, MOST_JOBS, Percent, Preset, duration};
use crate::domain::{Class, GeneratorStatus, Kind, Measure, Seed, Shard, Status};
use crate::reduce::external;
use crate::report::filing::Format;

pub const JANITOR: &str = "__janitor";

/// Finds programs that a compiler turns into more code than it should.
///
/// With no command, it opens the explorer, which starts or resumes the workspace's campaign, or attaches to a running one.
#[derive(Debug, Parser)]
#[command(
    name = "bloathound",
    version,
    after_help = "Exit status: 0 done; 1 `check`, `rerun` or `scan` found something; 2 an error; 130 interrupted."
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
    Check {
        file: PathBuf,
        /// Store the result in the workspace
        #[arg(long)]
        save: bool,
        /// Also check it for undefined behaviour, and run it to find wrong code
        #[arg(long)]
        validate: bool,
        /// For a dead-code comparison: the same program without the dead code
        #[arg(long, value_name = "FILE", value_parser = path())]
        parent: Option<PathBuf>,
        /// What the file needs to compile, such as -Iinclude -DX
        #[arg(last = true)]
        context: Vec<String>,
    },
    /// List the causes
    List {
        /// List their findings instead
        #[arg(long)]
        findings: bool,
        /// Only causes whose row has these words, as `/` in the explorer
        #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
        filter: Option<String>,
        #[arg(long, default_value_t, value_parser = one_of::<SortOrder>())]
        sort: SortOrder,
    },
    /// Show a finding, or the best one of a cause
    Show {
        id: String,
        /// Add the two builds' assembly
        #[arg(long)]
        assembly: bool,
        /// Add its chain of mutations
        #[arg(long)]
        chain: bool,
        /// Add its size on every installed compiler and level
        #[arg(long)]
        matrix: bool,
        /// Add the exact commands, their output and the cause's history
        #[arg(long)]
        log: bool,
        /// Write the source there; - is standard output
        #[arg(short, value_name = "PATH", value_parser = path())]
        output: Option<PathBuf>,
    },
    /// Set the status of causes
    Mark {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        #[arg(value_parser = one_of::<Status>())]
        status: Status,
        #[arg(long)]
        note: Option<String>,
    },
    /// Compile a finding again, and say whether it holds, changed or is fixed
    Rerun {
        #[arg(required_unless_present = "all", conflicts_with = "all")]
        id: Option<String>,
        /// The best finding of every cause that is not marked fixed
        #[arg(long)]
        all: bool,
        /// Write the source there; - is standard output
        #[arg(short, value_name = "PATH", conflicts_with = "all", value_parser = path())]
        output: Option<PathBuf>,
    },
    /// Take one step of a chain, and judge and store it
    Mutate {
        #[arg(value_name = "FILE|ID", required_unless_present = "list")]
        target: Option<String>,
        /// List the mutations
        #[arg(long)]
        list: bool,
        /// Ask the model for a change, in your own words
        #[arg(long, value_name = "TEXT")]
        ask: Option<String>,
        /// Write the new source there; - is standard output
        #[arg(short, value_name = "PATH", value_parser = path())]
        output: Option<PathBuf>,
        /// What the file needs to compile, such as -Iinclude -DX
        #[arg(last = true)]
        context: Vec<String>,
    },
    /// Find the pass, flag or parameter that closes the gap
    Explain {
        #[command(flatten)]
        target: TargetArgs,
        /// Write the evidence there; - is standard output
        #[arg(short, value_name = "PATH", value_parser = path())]
        output: Option<PathBuf>,
    },
    /// Make a finding as small as it gets, and store each step
    Reduce {
        #[command(flatten)]
        target: TargetArgs,
        /// cvise, creduce, or a command of your own that takes {test} and {file} [default: builtin]
        #[arg(long, value_name = "CMD")]
        with: Option<String>,
        /// Write the result there; - is standard output
        #[arg(short, value_name = "PATH", value_parser = path())]
        output: Option<PathBuf>,
    },
    /// Write a folder with a report that is ready to file, reducing the finding first
    Report {
        #[arg(required_unless_present = "all", conflicts_with = "all")]
        id: Option<String>,
        /// Each open cause as it stands, reduced or not, with an index
        #[arg(long)]
        all: bool,
        /// Print the text, as markdown or plain, and not only where it is
        #[arg(long, value_name = "NAME", value_parser = one_of::<Format>(), conflicts_with = "all")]
        format: Option<Format>,
        /// The folder [default: under reports/ in the workspace]
        #[arg(short, value_name = "PATH", value_parser = folder())]
        output: Option<PathBuf>,
    },
    /// Compare the generators
    Stats {
        /// Print CSV
        #[arg(long)]
        csv: bool,
    },
    /// Judge real code, and say what each cause costs it
    Scan {
        /// A compile_commands.json, a folder, or files of C or C++
        #[arg(required = true, value_name = "PATH", value_parser = path())]
        paths: Vec<PathBuf>,
        /// Compile even what has not changed
        #[arg(long)]
        fresh: bool,
        /// How long triage may take; the next scan goes on from there [default: 5m]
        #[arg(long = "for", value_name = "TIME", value_parser = duration)]
        time: Option<Duration>,
        /// Flags for every unit, such as -Iinclude -DX
        #[arg(last = true)]
        flags: Vec<String>,
    },
    /// Join other workspaces into this one
    Merge {
        /// [default: this workspace's own shards and tasks]
        #[arg(value_name = "DIR", value_parser = path())]
        inputs: Vec<PathBuf>,
    },
    /// Run a campaign on Slurm, as a job array with a task for each shard
    Submit {
        /// How many tasks
        #[arg(long, value_name = "N")]
        shards: u32,
        #[command(flatten)]
        until: UntilArgs,
        /// The time between a task's snapshots [default: 1m]
        #[arg(long, value_name = "TIME", value_parser = timeout)]
        every: Option<Duration>,
        /// A folder that every node sees [default: jobs/ in the workspace]
        #[arg(long, value_name = "DIR", value_parser = path())]
        job_dir: Option<PathBuf>,
        /// For sbatch, such as --partition=short --cpus-per-task=8
        #[arg(last = true)]
        options: Vec<String>,
    },
    /// List the tasks on Slurm, and merge their new snapshots
    Tasks {
        /// Go on until every task has ended
        #[arg(long)]
        wait: bool,
        /// Cancel them first; each saves what it has
        #[arg(long)]
        cancel: bool,
    },
    /// Turn a folder of source into seeds and training data
    Corpus {
        #[arg(value_name = "DIR", required_unless_present = "chains", conflicts_with = "chains", value_parser = path())]
        folder: Option<PathBuf>,
        /// Take the workspace's chains that ended in findings instead
        #[arg(long)]
        chains: bool,
        /// The folder to write
        #[arg(short, value_name = "PATH", default_value = "corpus", value_parser = folder())]
        output: PathBuf,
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
    #[command(name = crate::slurm::SUBCOMMAND, hide = true)]
    Task { folder: PathBuf },
    #[command(name = JANITOR, hide = true)]
    Janitor,
    #[command(name = external::SUBCOMMAND, hide = true)]
    Ask { socket: PathBuf, file: PathBuf },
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
        #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(GeneratorStatus::HEAVIEST)))]
        weight: u32,
    },
    /// Add the comparison that --suspect and --reference name
    Add,
    /// Remove a comparison
    Remove { id: String },
    /// Remove every comparison but this one
    Only { id: String },
}

impl Command {
    /// The file that `-o` names, where that is no folder.
    pub fn output_file(&self) -> Option<&PathBuf> {
        match self {
            Self::Show { output, .. }
            | Self::Rerun { output, .. }
            | Self::Mutate { output, .. }
            | Self::Explain { output, .. }
            | Self::Reduce { output, .. } => output.as_ref(),
            _ => None,
        }
    }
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

impl From<UntilArgs> for crate::campaign::Until {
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
#[command(next_help_heading = "Settings")]
pub struct Options {
    /// The workspace [default: .bloathound]
    #[arg(long, global = true, value_parser = path())]
    dir: Option<PathBuf>,
    /// The config; naming it accepts its commands [default: bloathound.toml]
    #[arg(long, global = true, value_name = "FILE", value_parser = path())]
    config: Option<PathBuf>,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub json: bool,
    /// The build that may be too large, such as 'gcc-12 -Os'
    #[arg(long, global = true, value_name = "CMD")]
    suspect: Option<String>,
    /// A build to compare it with; the smallest counts
    #[arg(long, global = true, value_name = "CMD")]
    reference: Vec<String>,
    /// The kind of that comparison; with no --suspect, the only kind to make
    #[arg(long, global = true, value_name = "NAME", value_parser = one_of::<Kind>())]
    kind: Option<Kind>,
    /// A generator to run: builtin, mutate, csmith, csmith-edge, yarpgen, llm-chain, llm-single, llm-complete, or one of the config's [default: all]
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',')]
    generator: Vec<String>,
    /// c, c++, rust, swift, go, or one of the config's [default: by the file's suffix; in a campaign, all that have a compiler]
    #[arg(long, global = true, value_name = "NAME")]
    language: Option<String>,
    /// A folder of programs to start chains from, in place of the built-in ones
    #[arg(long, global = true, value_name = "DIR", value_parser = path())]
    seeds: Vec<PathBuf>,
    /// The same seed gives the same programs
    #[arg(long, global = true, value_name = "N")]
    seed: Option<u64>,
    /// Only slice K of N of a campaign or a scan, in a workspace of its own
    #[arg(long, global = true, value_name = "K/N")]
    shard: Option<Shard>,
    /// Workers [default: one for each core]
    #[arg(short, long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MOST_JOBS as i64))]
    jobs: Option<u16>,
    /// The least gap that counts [default: 8 in a campaign, 1 on a file]
    #[arg(long, global = true, value_name = "N")]
    min_bytes: Option<Bytes>,
    /// The same, as a share of the reference [default: 5 in a campaign, 0 on a file]
    #[arg(long, global = true, value_name = "N")]
    min_percent: Option<Percent>,
    /// The classes of section that are judged [default: code,rodata,data]
    #[arg(long, global = true, value_name = "CLASSES", value_delimiter = ',', value_parser = one_of::<Class>())]
    measure: Vec<Class>,
    /// Seconds of CPU time after which a compile is a hang [default: 10]
    #[arg(long, global = true, value_name = "TIME", value_parser = timeout)]
    timeout: Option<Duration>,
    /// The only mutation to use
    #[arg(long, global = true, value_name = "NAME")]
    mutation: Option<String>,
    /// auto, dark, light, high-contrast or colourless
    #[arg(long, global = true, value_name = "NAME")]
    theme: Option<String>,
    /// Only search: don't validate, explain or reduce findings
    #[arg(long, global = true)]
    no_triage: bool,
    /// Don't lean toward what brings new causes
    #[arg(long, global = true)]
    no_steering: bool,
    /// Settings for a known experiment
    #[arg(long, global = true, value_name = "NAME", value_parser = one_of::<Preset>())]
    preset: Option<Preset>,
    /// An OpenAI-compatible endpoint, such as http://localhost:11434/v1; its key comes from BLOATHOUND_LLM_KEY
    #[arg(long, global = true, value_name = "URL")]
    llm_url: Option<String>,
    /// The model to ask there
    #[arg(long, global = true, value_name = "NAME")]
    llm_model: Option<String>,
    /// Let your own source go to a model, or into a link
    #[arg(long, global = true)]
    share: bool,
}

impl From<Options> for Flags {
    fn from(options: Options) -> Self {
        Self {
            dir: options.dir,
            config: options.config,
            suspect: options.suspect,
            references: options.reference,
            kind: options.kind,
            generators: options
                .generator
                .iter()
                .map(|name| generator(name))
                .collect(),
            language: options.language,
            seeds: options.seeds,
            seed: options.seed.map(Seed),
            shard: options.shard,
            jobs: options.jobs.map(usize::from),
            min_bytes: options.min_bytes,
            min_percent: options.min_percent,
            measure: (!options.measure.is_empty()).then_some(Measure::of(options.measure)),
            timeout: options.timeout,
            mutation: options.mutation,
            theme: options.theme,
            no_triage: options.no_triage,
            no_steering: options.no_steering,
            preset: options.preset,
            llm_url: options.llm_url,
            llm_model: options.llm_model,
            share: options.share,
            config_copy: None,
        }
    }
}
