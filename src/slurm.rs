//! Talks to Slurm: submits a job array, asks after it, cancels it, and reads what Slurm tells a task.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::domain::{Build, JobId, Problem, Submission};
use crate::process::{self, Control, End, Limits};

/// The hidden subcommand that a task runs.
pub const SUBCOMMAND: &str = "__task";

/// The limits for Slurm's own commands.
const LIMITS: Limits = Limits {
    cpu: Duration::from_secs(60),
    idle: Duration::from_secs(60),
    memory: 2 << 30,
    output: 64 << 20,
    // `sbatch` would hand a limit on the size of files on to the job, so there is none.
    file: u64::MAX,
};

/// The states of a task that has ended without failing. A task stays `preempted` only where it is not queued again.
const ENDED_STATES: [&str; 5] = ["completed", "cancelled", "timeout", "deadline", "preempted"];
const FAILED_STATES: [&str; 4] = ["failed", "out_of_memory", "node_fail", "boot_fail"];

/// The most lines of a failed command's output that are shown.
const LONGEST_COMPLAINT: usize = 10;
const SLURM_DOWN_HINT: &str = "check that Slurm is up";

/// Submits `script` as an array of `tasks` tasks, each with a log in the folder `logs`.
/// Returns the job and, if `sbatch` names one, its cluster.
pub fn submit(
    script: &Path,
    tasks: u32,
    logs: &Path,
    options: &[String],
    control: &Control,
) -> Result<(JobId, Option<String>)> {
    // In the name of a log, `%a` stands for the number of the task, and `%%` for a percent sign.
    let logs = logs.to_string_lossy().replace('%', "%%");
    let mut arguments = vec![
        "--parsable".to_owned(),
        "--job-name=bloathound".to_owned(),
        "--requeue".to_owned(),
        "--open-mode=append".to_owned(),
        format!("--array=1-{tasks}"),
        format!("--output={logs}/%a.log"),
    ];
    // The user's options come after ours, and so win.
    arguments.extend_from_slice(options);
    arguments.push(script.to_string_lossy().into_owned());

    let complaint = match run("sbatch", arguments, control)? {
        Answer::Printed(printed) => match parse_submitted_job(&printed) {
            Some(job) => return Ok(job),
            None => format!("it named no job: {printed}"),
        },
        Answer::Failed(complaint) => complaint,
    };
    bail!(Problem::new(
        format!("sbatch did not take the job: {complaint}"),
        "check the options for sbatch"
    ))
}

/// The script that each task runs. It prefers the temporary folder that the cluster gives to the job.
pub fn script(binary: &Path, folder: &Path) -> String {
    let command = Build::quote(&[
        binary.to_string_lossy().into_owned(),
        SUBCOMMAND.to_owned(),
        folder.to_string_lossy().into_owned(),
    ]);
    let lines = [
        "#!/bin/sh",
        r#"export TMPDIR="${SLURM_TMPDIR:-${TMPDIR:-/tmp}}""#,
        r#"[ -d "$TMPDIR" ] || TMPDIR=/tmp"#,
        &format!("exec {command}"),
    ];
    lines.join("\n") + "\n"
}

/// The state of each task, in lower case, by its number. Slurm forgets a task some minutes after it has ended.
pub fn states(job: &Submission, control: &Control) -> Result<BTreeMap<u32, String>> {
    let mut arguments = cluster_options(job);
    arguments.extend([
        "--noheader".to_owned(),
        "--array".to_owned(),
        "--states=all".to_owned(),
        "--format=%K %T".to_owned(),
        format!("--jobs={}", job.job),
    ]);

    match run("squeue", arguments, control)? {
        Answer::Printed(printed) => Ok(printed.lines().filter_map(parse_task_state).collect()),
        // Slurm has forgotten the whole job.
        Answer::Failed(complaint) if complaint.contains("Invalid job id") => Ok(BTreeMap::new()),
        Answer::Failed(complaint) => bail!(Problem::new(
            format!("squeue failed: {complaint}"),
            SLURM_DOWN_HINT
        )),
    }
}

pub fn has_ended(state: &str) -> bool {
    ENDED_STATES.contains(&state) || has_failed(state)
}

pub fn has_failed(state: &str) -> bool {
    FAILED_STATES.contains(&state)
}

/// Cancels a job. Each of its tasks gets a signal first, and saves its work.
pub fn cancel(job: &Submission, control: &Control) -> Result<()> {
    let mut arguments = cluster_options(job);
    arguments.push(job.job.to_string());

    match run("scancel", arguments, control)? {
        Answer::Printed(_) => Ok(()),
        Answer::Failed(complaint) => bail!(Problem::new(
            format!("scancel failed: {complaint}"),
            SLURM_DOWN_HINT
        )),
    }
}

/// The number of the task that this process is, if it is one.
pub fn own_task() -> Option<u32> {
    number_in_variable("SLURM_ARRAY_TASK_ID")
}

/// How many CPUs this task was given. It must keep to them itself, since not every cluster holds it to them.
pub fn own_cpus() -> Option<usize> {
    let per_task = number_in_variable("SLURM_CPUS_PER_TASK");
    let cpus = per_task.or_else(|| number_in_variable("SLURM_CPUS_ON_NODE"))?;
    Some(cpus as usize)
}

/// What came of one of Slurm's commands.
enum Answer {
    /// It succeeded, with this standard output.
    Printed(String),
    /// It failed, for this reason.
    Failed(String),
}

fn run(program: &str, arguments: Vec<String>, control: &Control) -> Result<Answer> {
    if which::which(program).is_err() {
        bail!(Problem::new(
            format!("can't find `{program}`"),
            "use a machine that can submit to Slurm; --shard and `merge` work with any other scheduler"
        ));
    }
    let mut argv = vec![program.to_owned()];
    argv.extend(arguments);

    // A job inherits the working folder and the `TMPDIR` of `sbatch`, so both must be the user's own.
    let working_folder = std::env::current_dir()?;
    let temporary_folder = std::env::temp_dir().to_string_lossy().into_owned();
    let command = process::Command {
        argv,
        env: vec![("TMPDIR", &temporary_folder)],
        dir: &working_folder,
        limits: LIMITS,
    };

    let finished = process::run(&command, control)?;
    Ok(match finished.end {
        End::Exited(0) => Answer::Printed(String::from_utf8_lossy(&finished.stdout).into_owned()),
        End::Stopped(limit) => Answer::Failed(format!("it {}", LIMITS.describe(limit))),
        End::Exited(_) | End::Signalled(_) => {
            let output = finished.text();
            let lines: Vec<&str> = output.lines().take(LONGEST_COMPLAINT).collect();
            Answer::Failed(lines.join("; "))
        }
    })
}

/// The options that name the job's cluster, if it has one. Each cluster numbers its own jobs, so without them another
/// job could be asked after, or cancelled.
fn cluster_options(job: &Submission) -> Vec<String> {
    match &job.cluster {
        Some(cluster) => vec![format!("--clusters={cluster}")],
        None => Vec::new(),
    }
}

/// Reads the output of `sbatch --parsable`, whose last line is `JOB` or `JOB;CLUSTER`.
fn parse_submitted_job(printed: &str) -> Option<(JobId, Option<String>)> {
    let mut fields = printed.lines().last()?.split(';').map(str::trim);
    let job = JobId(fields.next()?.parse().ok()?);
    let cluster = fields.next().filter(|cluster| !cluster.is_empty());
    Some((job, cluster.map(String::from)))
}

/// Reads a line of `squeue`, such as `3 RUNNING`.
fn parse_task_state(line: &str) -> Option<(u32, String)> {
    let (task, state) = line.trim().split_once(' ')?;
    Some((task.parse().ok()?, state.to_lowercase()))
}

fn number_in_variable(name: &str) -> Option<u32> {
    std::env::var(name).ok()?.parse().ok()
}
