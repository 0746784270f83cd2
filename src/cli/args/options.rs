//! The flags that every command accepts. The doc comments here are their help.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, value_parser};

use crate::cli::values::{generator, one_of, path, timeout};
use crate::config::{Bytes, Flags, MOST_JOBS, Percent, Preset};
use crate::domain::{Class, Kind, Measure, Seed, Shard, Target};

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
    /// Compare the compilers at hand on this machine
    #[arg(long = "target", global = true, value_name = "NAME", value_delimiter = ',', value_parser = one_of::<Target>(), conflicts_with_all = ["suspect", "reference", "preset"])]
    machines: Vec<Target>,
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',', help = generator_help())]
    generator: Vec<String>,
    /// A gcc or clang that was built with --coverage, to guide a campaign
    #[arg(long, global = true, value_name = "CMD")]
    guide: Option<String>,
    /// c, c++, rust, swift, go, or one of the config's [default: by the file's suffix; in a
    /// campaign, all that have a compiler]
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
    #[arg(short, long, global = true, value_name = "N")]
    #[arg(value_parser = value_parser!(u16).range(1..=MOST_JOBS as i64))]
    jobs: Option<u16>,
    /// The least gap that counts [default: 8 in a campaign, 1 on a file]
    #[arg(long, global = true, value_name = "N")]
    min_bytes: Option<Bytes>,
    /// The same, as a share of the reference [default: 5 in a campaign, 0 on a file]
    #[arg(long, global = true, value_name = "N")]
    min_percent: Option<Percent>,
    /// The classes of section that are judged [default: code,rodata,data]
    #[arg(long, global = true, value_name = "CLASSES", value_delimiter = ',')]
    #[arg(value_parser = one_of::<Class>())]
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
    /// An OpenAI-compatible endpoint, such as http://localhost:11434/v1; its key comes from
    /// BLOATHOUND_LLM_KEY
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
        let generators = options.generator.iter().map(|name| generator(name));
        let has_measure = !options.measure.is_empty();

        Self {
            dir: options.dir,
            config: options.config,
            suspect: options.suspect,
            references: options.reference,
            kind: options.kind,
            targets: options.machines,
            generators: generators.collect(),
            guide: options.guide,
            language: options.language,
            seeds: options.seeds,
            seed: options.seed.map(Seed),
            shard: options.shard,
            jobs: options.jobs.map(usize::from),
            min_bytes: options.min_bytes,
            min_percent: options.min_percent,
            measure: has_measure.then(|| Measure::of(options.measure)),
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

fn generator_help() -> String {
    let built_in: Vec<&str> = crate::generate::built_in_names().collect();
    let names = built_in.join(", ");
    format!("A generator to run: {names}, or one of the config's [default: all]")
}
