//! Campaigns as Slurm job arrays. Scripts stand in for Slurm in all tests but one.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::campaign::announced;
use crate::check::{ANY, SUM};
use crate::merge::stored;
use crate::support::home::{Home, Ran, eventually, ran};
use crate::support::terminal::Terminal;

/// Runs bloathound with the scripts in the home folder in place of Slurm's commands.
fn run_with_scripts(home: &Home, line: &str) -> Ran {
    ran(home.command(line).env("PATH", home.search_path("")))
}

/// Runs the second task of the job in `folder` with one CPU, as Slurm would.
fn run_second_task(home: &Home, folder: &str) -> Ran {
    ran(Command::new("sh")
        .arg(format!("{folder}/job.sh"))
        .envs(home.env())
        .env("SLURM_ARRAY_TASK_ID", "2")
        .env("SLURM_CPUS_PER_TASK", "1"))
}

#[test]
fn a_task_starts_from_the_known_causes_keeps_to_its_cpus_and_resumes() {
    let home = Home::new();
    home.write("f.c", SUM);
    let known = home.json(&format!("check f.c --save {ANY}")).last();
    let known_cause = known["cause"].as_str().unwrap();
    home.run(&format!("mark {known_cause} wont-fix"));
    home.script("sbatch", "printf '%s\\n' \"$@\" > asked; echo '7;cluster'");

    let submit = format!(
        "--json submit --shards 3 --programs 30 --generator builtin --no-triage {ANY} \
         -- -p 'my queue'"
    );
    let job = run_with_scripts(&home, &submit).last();
    let folder = job["folder"].as_str().unwrap();
    let asked = home.read("asked");
    assert_eq!(job["job"], 7);
    assert!(asked.contains("--array=1-3\n"), "{asked}");
    assert!(asked.contains("-p\nmy queue\n"), "{asked}");

    // The task ignores later changes to the settings, and has nothing to do when it is run again.
    home.write("bloathound.toml", "a later = mistake");
    assert!(run_second_task(&home, folder).out.contains("30 programs"));
    assert!(run_second_task(&home, folder).out.starts_with("0 programs"));
    let progress = fs::read(format!("{folder}/shards/2/progress.json")).unwrap();
    let progress: Value = serde_json::from_slice(&progress).unwrap();
    assert_eq!(progress["programs"], 30);
    assert_eq!(progress["workers"], 1);
    assert_eq!(progress["is_done"], true);
    fs::remove_file(home.path("bloathound.toml")).unwrap();

    // Its shard alone knows the cause that was marked before the job began.
    home.run(&format!("merge '{folder}/shards/2' --dir alone"));
    let marked = home.json("list --filter wont-fix --dir alone");
    assert_eq!(marked.id(), known_cause);

    assert_waiting_copes_with_failures(&home, folder);
    home.assert_tidy();
}

/// `tasks --wait` merges even while Slurm is down, and shows the log of a task that has failed.
fn assert_waiting_copes_with_failures(home: &Home, folder: &str) {
    home.script("squeue", "echo down >&2; exit 1");
    let without_slurm = run_with_scripts(home, "tasks --wait");
    assert!(without_slurm.err.contains("the snapshots are merged"));
    assert_eq!(home.json("stats").last()["programs"], 30);

    fs::write(format!("{folder}/logs/1.log"), "exec: not found\n").unwrap();
    home.script("squeue", "echo '1 FAILED'");
    let ended = run_with_scripts(home, "tasks --wait");
    assert_eq!(ended.code, 2, "{}", ended.out);
    assert!(ended.out.contains("exec: not found"), "{}", ended.out);
    assert!(ended.out.contains("completed"), "{}", ended.out);
}

/// Runs a command of the real Slurm, which must succeed.
fn slurm(line: &str) {
    let done = ran(Command::new("sh").args(["-c", line]));
    assert_eq!(done.code, 0, "{line}");
}

fn task(home: &Home, index: usize) -> Value {
    home.json("tasks").rows().remove(index)
}

fn programs_of(task: &Value) -> u64 {
    task["programs"].as_u64().unwrap()
}

#[test]
#[ignore = "needs Slurm"]
fn a_job_array_survives_a_cancelled_task_and_a_requeued_one() {
    let home = Home::new();
    let search = format!("--generator builtin --no-triage {ANY}");
    let submit = format!("submit --shards 2 --for 10m --every 1s --seed 4 {search} -- --time=20");
    let job = home.json(&submit).last()["job"].to_string();
    eventually("both have published", || {
        programs_of(&task(&home, 0)) > 0 && programs_of(&task(&home, 1)) > 0
    });

    cancel_first_task_while_watching(&home, &job);
    requeue_second_task(&home, &job);

    let tasks = home.json("tasks --cancel --wait").rows();
    let total: u64 = tasks.iter().map(programs_of).sum();
    assert_eq!(tasks[0]["state"], "cancelled");
    assert_eq!(tasks[0]["workers"], 1);
    assert_eq!(home.json("stats").rows()[0]["programs"], total);

    // The cancelled task found all that the start of its shard finds here.
    let first_shard = format!("run --programs 12 --seed 4 --shard 1/2 --dir same {search}");
    let found_here = announced(&home.json(&first_shard).rows());
    assert!(stored(&home, "").is_superset(&found_here));

    let refused = home.run("submit --shards 1 -- --partition=absent");
    assert!(refused.err.contains("invalid partition"));
}

fn cancel_first_task_while_watching(home: &Home, job: &str) {
    let mut terminal = Terminal::start(home, "--no-triage", (100, 30));
    terminal.see("paused").see("2/2 tasks running");
    terminal.press("C\r").see(&format!("{job}_2"));

    slurm(&format!("scancel {job}_1"));

    terminal.see("cancelled").see("1/2 tasks running");
    assert_eq!(terminal.press("\x1bq").end(), 0);
}

/// The task must go on from where it was.
fn requeue_second_task(home: &Home, job: &str) {
    let programs = || programs_of(&task(home, 1));

    slurm(&format!("scontrol requeue {job}_2"));
    eventually("it is queued", || task(home, 1)["state"] == "pending");
    let saved = programs();

    // Slurm refuses to start a job again within the second in which it was stopped.
    slurm(&format!("scontrol update jobid={job}_2 starttime=now+5"));
    eventually("it has gone on", || {
        assert!(programs() >= saved);
        programs() > saved
    });
}

#[test]
fn the_explorer_submits_cancels_and_merges() {
    const SQUEUE: &str = "[ -e cancelled ] && echo '1 CANCELLED' || echo '1 PENDING'";
    const FINDS_NOTHING: &str = "--no-triage --suspect 'cc -Os' --reference 'cc -Os'";

    let home = Home::new();
    home.write("f.c", SUM);
    home.run(&format!("check f.c --save --dir other {ANY}"));
    home.write("bin/.keep", "");
    home.script("bin/sbatch", "printf '%s\\n' \"$@\" > asked; echo 7");
    home.script("bin/squeue", SQUEUE);
    home.script("bin/scancel", "echo \"$@\" > cancelled");
    let mut terminal = Terminal::start(&home, FINDS_NOTHING, (120, 30));
    terminal.see("running").press(" ").see("paused");

    // Submit a job. Ctrl-U first clears what the prompt offers.
    terminal.press("Cj\r").see("Shards");
    terminal.press("\x151 5s -- -p short\r");
    terminal.see("1/1 task pending");
    let asked = home.read("asked");
    assert!(asked.contains("-p\nshort\n"), "{asked}");
    assert!(!asked.contains("\n--\n"), "{asked}");

    // Cancel it.
    terminal.press("Cjj\r").see("job 7");
    terminal.press("y").see("each task saves");
    assert!(home.read("cancelled").contains('7'));

    // Merge the other workspace.
    terminal.press("Cjjj\r").see("Workspaces to merge");
    terminal.press("~/other\r").see("O0>Os");
    assert_eq!(terminal.press("q").end(), 0);
}

#[test]
fn a_job_is_asked_after_on_its_own_cluster_and_a_preempted_task_has_ended() {
    const SQUEUE: &str = "[ \"$1\" = --clusters=gpu ] || exit 1; echo 'CLUSTER: gpu'; cat state";

    let home = Home::new();
    home.script("sbatch", "echo '4242;gpu'");
    home.script("scancel", "echo \"$*\" >cancelled");
    home.script("squeue", SQUEUE);
    run_with_scripts(&home, &format!("submit --shards 1 --programs 1 {ANY}"));

    home.write("state", "1 RUNNING\n");
    let cancelled = run_with_scripts(&home, "tasks --cancel");
    assert!(cancelled.out.contains("running"));
    assert_eq!(home.read("cancelled"), "--clusters=gpu 4242\n");

    home.write("state", "1 PREEMPTED\n");
    let waited = run_with_scripts(&home, "tasks --wait");
    assert_eq!(waited.code, 0, "{}", waited.out);
    assert!(waited.out.contains("preempted"), "{}", waited.out);
}
