use std::process::Command;

use serde_json::{Value, json};

use crate::campaign::announced;
use crate::check::{ANY, SUM};
use crate::merge::stored;
use crate::support::home::{Home, eventually, ran};
use crate::support::terminal::Terminal;

#[test]
fn a_task_starts_from_the_known_causes_keeps_to_its_cpus_and_resumes() {
    let home = Home::new();
    home.write("f.c", SUM);
    let known = home.json(&format!("check f.c --save {ANY}")).last();
    home.run(&format!(
        "mark {} wont-fix",
        known["cause"].as_str().unwrap()
    ));
    home.script("sbatch", "printf '%s\\n' \"$@\" > asked; echo '7;cluster'");
    let path = format!(
        "{}:{}",
        home.path("").display(),
        std::env::var("PATH").unwrap()
    );
    let line = format!(
        "--json submit --shards 3 --programs 30 --generator builtin --no-triage {ANY} -- -p 'my queue'"
    );
    let job = ran(home.command(&line).env("PATH", &path)).last();
    let asked = std::fs::read_to_string(home.path("asked")).unwrap();
    assert!(job["job"] == 7 && asked.contains("--array=1-3\n") && asked.contains("-p\nmy queue\n"));

    home.write("bloathound.toml", "a later = mistake");
    let folder = job["folder"].as_str().unwrap();
    let task = || {
        ran(Command::new("sh")
            .arg(format!("{folder}/job.sh"))
            .envs(home.env())
            .envs([("SLURM_ARRAY_TASK_ID", "2"), ("SLURM_CPUS_PER_TASK", "1")]))
    };
    assert!(task().out.contains("30 programs") && task().out.starts_with("0 programs"));
    let progress: Value =
        serde_json::from_slice(&std::fs::read(format!("{folder}/shards/2/progress.json")).unwrap())
            .unwrap();
    assert_eq!(
        json!([
            progress["programs"],
            progress["workers"],
            progress["is_done"]
        ]),
        json!([30, 1, true])
    );
    std::fs::remove_file(home.path("bloathound.toml")).unwrap();
    home.run(&format!("merge '{folder}/shards/2' --dir alone"));
    assert_eq!(
        home.json("list --filter wont-fix --dir alone").last()["id"],
        known["cause"]
    );
    let tasks = |squeue: &str| {
        home.script("squeue", squeue);
        ran(home.command("tasks --wait").env("PATH", &path))
    };
    assert!(
        tasks("echo down >&2; exit 1")
            .err
            .contains("the snapshots are merged")
    );
    assert_eq!(home.json("stats").last()["programs"], 30);
    std::fs::write(format!("{folder}/logs/1.log"), "exec: not found\n").unwrap();
    let ended = tasks("echo '1 FAILED'");
    assert!(
        ended.code == 2 && ended.out.contains("exec: not found") && ended.out.contains("completed"),
        "{}",
        ended.out
    );
    home.assert_tidy();
}

#[test]
#[ignore = "needs Slurm"]
fn a_job_array_survives_a_cancelled_task_and_a_requeued_one() {
    let home = Home::new();
    let job = home
        .json(&format!(
            "submit --shards 2 --for 10m --every 1s --seed 4 --generator builtin --no-triage {ANY} -- --time=20"
        ))
        .last();
    let slurm = |line: String| {
        assert_eq!(
            ran(Command::new("sh").args(["-c", &line])).code,
            0,
            "{line}"
        )
    };
    let task = |at: usize| home.json("tasks").rows().remove(at);
    let programs = |at: usize| task(at)["programs"].as_u64().unwrap();
    eventually("both have published", || programs(0) > 0 && programs(1) > 0);

    let mut terminal = Terminal::start(&home, "--no-triage", (100, 30));
    terminal
        .see("paused")
        .see("2/2 tasks running")
        .press("C\r")
        .see(&format!("{}_2", job["job"]));
    slurm(format!("scancel {}_1", job["job"]));
    terminal.see("cancelled").see("1/2 tasks running");
    assert_eq!(terminal.press("\x1bq").end(), 0);

    slurm(format!("scontrol requeue {}_2", job["job"]));
    eventually("it is queued", || task(1)["state"] == "pending");
    let saved = programs(1);
    // Slurm refuses to start a job again within the second in which it was stopped.
    slurm(format!(
        "scontrol update jobid={}_2 starttime=now+5",
        job["job"]
    ));
    eventually("it has gone on", || {
        assert!(programs(1) >= saved);
        programs(1) > saved
    });

    let tasks = home.json("tasks --cancel --wait").rows();
    let total: u64 = tasks
        .iter()
        .map(|task| task["programs"].as_u64().unwrap())
        .sum();
    assert_eq!(
        json!([
            tasks[0]["state"],
            tasks[0]["workers"],
            home.json("stats").rows()[0]["programs"]
        ]),
        json!(["cancelled", 1, total])
    );
    let same = home.json(&format!(
        "run --programs 12 --seed 4 --shard 1/2 --dir same --generator builtin --no-triage {ANY}"
    ));
    assert!(stored(&home, "").is_superset(&announced(&same.rows())));
    assert!(
        home.run("submit --shards 1 -- --partition=absent")
            .err
            .contains("invalid partition")
    );
}

#[test]
fn the_explorer_submits_cancels_and_merges() {
    let home = Home::new();
    home.write("f.c", SUM);
    home.run(&format!("check f.c --save --dir other {ANY}"));
    home.write("bin/.keep", "");
    home.script("bin/sbatch", "printf '%s\\n' \"$@\" > asked; echo 7");
    home.script(
        "bin/squeue",
        "[ -e cancelled ] && echo '1 CANCELLED' || echo '1 PENDING'",
    );
    home.script("bin/scancel", "echo \"$@\" > cancelled");
    let mut terminal = Terminal::start(
        &home,
        "--no-triage --suspect 'cc -Os' --reference 'cc -Os'",
        (120, 30),
    );
    terminal
        .see("running")
        .press(" ")
        .see("paused")
        .press("Cj\r")
        .see("Shards")
        .press("\x151 5s -- -p short\r")
        .see("1/1 task pending");
    let asked = std::fs::read_to_string(home.path("asked")).unwrap();
    assert!(
        asked.contains("-p\nshort\n") && !asked.contains("\n--\n"),
        "{asked}"
    );
    terminal
        .press("Cjj\r")
        .see("job 7")
        .press("y")
        .see("each task saves");
    assert!(
        std::fs::read_to_string(home.path("cancelled"))
            .unwrap()
            .contains('7')
    );
    terminal
        .press("Cjjj\r")
        .see("Workspaces to merge")
        .press("~/other\r")
        .see("O0>Os");
    assert_eq!(terminal.press("q").end(), 0);
}

#[test]
fn a_job_is_asked_after_on_its_own_cluster_and_a_preempted_task_has_ended() {
    let home = Home::new();
    let path = format!(
        "{}:{}",
        home.path("").display(),
        std::env::var("PATH").unwrap()
    );
    let run = |line: &str| ran(home.command(line).env("PATH", &path));
    home.script("sbatch", "echo '4242;gpu'");
    home.script("scancel", "echo \"$*\" >cancelled");
    home.script(
        "squeue",
        "[ \"$1\" = --clusters=gpu ] || exit 1; echo 'CLUSTER: gpu'; cat state",
    );
    run(&format!("submit --shards 1 --programs 1 {ANY}"));

    home.write("state", "1 RUNNING\n");
    assert!(run("tasks --cancel").out.contains("running"));
    assert_eq!(
        std::fs::read_to_string(home.path("cancelled")).unwrap(),
        "--clusters=gpu 4242\n"
    );

    home.write("state", "1 PREEMPTED\n");
    let waited = run("tasks --wait");
    assert!(
        waited.code == 0 && waited.out.contains("preempted"),
        "{}",
        waited.out
    );
}
