//! Slurm: submitting a job array, asking after it, and what it tells a task.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::domain::{Build, JobId, Problem, Submission};
use crate::process::{self, Control, Limits};

/// The hidden subcommand that a task runs.
pub const SUBCOMMAND: &str = "__task";
/// Slurm hands the limit on files on to the job, so there is none.
const LIMITS: Limits = Limits {
    cpu: Duration::from_secs(60),
    idle: Duration::from_secs(60),
    memory: 2 << 30,
    output: 64 << 20,
    file: u64::MAX,
};
/// A task stays `preempted` only where it is not queued again.
const ENDED: [&str; 5] = ["completed", "cancelled", "timeout", "deadline", "preempted"];
const FAILED: [&str; 4] = ["failed", "out_of_memory", "node_fail", "boot_fail"];

/// What each task runs.
pub fn script(binary: &Path, folder: &Path) -> String {
    let words =
        [binary, Path::new(SUBCOMMAND), folder].map(|word| word.to_string_lossy().into_owned());
    format!(
        "#!/bin/sh\nexport TMPDIR=\"${{SLURM_TMPDIR:-${{TMPDIR:-/tmp}}}}\"\n[ -d \"$TMPDIR\" ] || TMPDIR=/tmp\nexec {}\n",
        Build::quote(&words)
    )
}

/// What it printed, or its complaint.
fn run(argv: Vec<String>, control: &Control) -> Result<Result<String, String>> {
    if which::which(&argv[0]).is_err() {
        bail!(Problem::new(
            format!("can't find `{}`", argv[0]),
            "use a machine that can submit to Slurm; --shard and `merge` work with any other scheduler"
        ));
    }
    // The job inherits these.
    let (here, temporary) = (std::env::current_dir()?, std::env::temp_dir());
    let temporary = temporary.to_string_lossy();
    let finished = process::run(
        &process::Command {
            argv,
            env: vec![("TMPDIR", &temporary)],
            dir: &here,
            limits: LIMITS,
        },
        control,
    )?;
    Ok(match finished.end {
        process::End::Exited(0) => Ok(String::from_utf8_lossy(&finished.stdout).into_owned()),
        process::End::Stopped(limit) => Err(format!("it {}", LIMITS.describe(limit))),
        _ => Err(finished
            .text()
            .lines()
            .take(10)
            .collect::<Vec<_>>()
            .join("; ")),
    })
}

/// Gives the job and, where `sbatch` names one, its cluster. The user's `options` come last, and so win.
pub fn submit(
    script: &Path,
    tasks: u32,
    logs: &Path,
    options: &[String],
    control: &Control,
) -> Result<(JobId, Option<String>)> {
    let (array, output) = (
        format!("--array=1-{tasks}"),
        format!(
            "--output={}/%a.log",
            logs.to_string_lossy().replace('%', "%%")
        ),
    );
    let own = [
        "sbatch",
        "--parsable",
        "--job-name=bloathound",
        "--requeue",
        "--open-mode=append",
        &array,
        &output,
    ];
    let argv = [
        &own.map(String::from),
        options,
        &[script.to_string_lossy().into_owned()],
    ]
    .concat();
    let job = |printed: String| {
        let mut parts = printed
            .lines()
            .last()
            .unwrap_or_default()
            .split(';')
            .map(str::trim);
        let number = parts
            .next()
            .and_then(|number| number.parse().ok())
            .ok_or(format!("it named no job: {printed}"))?;
        Ok((
            JobId(number),
            parts
                .next()
                .filter(|cluster| !cluster.is_empty())
                .map(String::from),
        ))
    };
    let refused = |words| {
        Problem::new(
            format!("sbatch did not take the job: {words}"),
            "check the options for sbatch",
        )
    };
    Ok(run(argv, control)?.and_then(job).map_err(refused)?)
}

/// Each cluster numbers its own jobs, so without its name another job could be asked after, or cancelled.
fn about(job: &Submission, command: &[&str]) -> Vec<String> {
    let mut argv: Vec<String> = command.iter().map(|&word| word.to_owned()).collect();
    argv.splice(
        1..1,
        job.cluster
            .iter()
            .map(|cluster| format!("--clusters={cluster}")),
    );
    argv
}

/// In lower case, by task. Slurm forgets a task some minutes after it has ended.
pub fn states(job: &Submission, control: &Control) -> Result<BTreeMap<u32, String>> {
    let argv = [
        "squeue",
        "--noheader",
        "--array",
        "--states=all",
        "--format=%K %T",
        &format!("--jobs={}", job.job),
    ];
    let state = |line: &str| {
        line.trim()
            .split_once(' ')
            .and_then(|(task, state)| Some((task.parse().ok()?, state.to_lowercase())))
    };
    match run(about(job, &argv), control)? {
        Ok(printed) => Ok(printed.lines().filter_map(state).collect()),
        Err(words) if words.contains("Invalid job id") => Ok(BTreeMap::new()),
        Err(words) => bail!(Problem::new(
            format!("squeue failed: {words}"),
            "check that Slurm is up"
        )),
    }
}

pub fn has_ended(state: &str) -> bool {
    ENDED.contains(&state) || has_failed(state)
}

pub fn has_failed(state: &str) -> bool {
    FAILED.contains(&state)
}

/// Each task gets a signal first, and saves.
pub fn cancel(job: &Submission, control: &Control) -> Result<()> {
    let cancelled = run(about(job, &["scancel", &job.job.to_string()]), control)?;
    Ok(cancelled.map(drop).map_err(|words| {
        Problem::new(format!("scancel failed: {words}"), "check that Slurm is up")
    })?)
}

fn number(variable: &str) -> Option<u32> {
    std::env::var(variable).ok()?.parse().ok()
}

/// Within a task.
pub fn own_task() -> Option<u32> {
    number("SLURM_ARRAY_TASK_ID")
}

/// Not every cluster holds a task to the CPUs that it was given.
pub fn own_cpus() -> Option<usize> {
    number("SLURM_CPUS_PER_TASK")
        .or_else(|| number("SLURM_CPUS_ON_NODE"))
        .map(|cpus| cpus as usize)
}
