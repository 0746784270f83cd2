//! How soon a hunt has many different culprits, each with a clean, reduced finding for x86-64.
//!
//! It asks only the command line, so that it can measure an older release too.

use std::collections::BTreeSet;
use std::process::{Child, Command, Stdio};
use std::{env, thread};

use serde_json::Value;

use crate::hunt::{COMPARISONS, LOOK_EVERY, cpu_seconds};
use crate::support::home::{BINARY, Home, interrupt, ran};

/// The CPU seconds of the hunt that the others are set against.
const BASELINE_CPU: f64 = 1800.0;

/// The culprits are counted each time that a hunt has used this share of those.
const COUNT_EVERY: f64 = 1.0 / 30.0;

/// The goal is to match that hunt in this share of its time.
const SHORT_SHARE: f64 = 1.0 / 3.0;

/// Sets this tree against an older release, and against itself without steering.
///
/// `RELEASE_BINARY` names the program of the older release. `HUNT_CPU` gives it another time, and
/// `HUNT_SEEDS` is a list such as `1,2,3`.
pub fn against_release() {
    let release = env::var("RELEASE_BINARY").expect("RELEASE_BINARY names the older program");
    let baseline = baseline_cpu();
    let short = baseline * SHORT_SHARE;

    for seed in seeds() {
        let options = format!("--seed {seed}");
        let then = hunt(&release, &options, |count| count.cpu_seconds >= baseline);
        let goal = first_after(&then, baseline);

        let has_matched = |count: &Count| count.culprits >= goal.culprits;
        let now = hunt(BINARY, &options, |count| {
            let most = if has_matched(count) { 1.0 } else { 2.0 } * baseline;
            count.cpu_seconds >= most
        });
        let unsteered = hunt(BINARY, &format!("{options} --no-steering"), |count| {
            count.cpu_seconds >= short
        });

        println!("seed {seed}");
        for seconds in [short, baseline] {
            println!("  the release: {}", first_after(&then, seconds));
            println!("  this tree: {}", first_after(&now, seconds));
        }
        match now.iter().find(|count| has_matched(count)) {
            Some(count) => println!("  it matches the release with {count}"),
            None => println!("  it is still behind with {}", now.last().unwrap()),
        }
        println!("  without steering: {}", first_after(&unsteered, short));
    }
}

fn first_after(counts: &[Count], seconds: f64) -> &Count {
    let is_late_enough = |count: &&Count| count.cpu_seconds >= seconds;
    counts.iter().find(is_late_enough).unwrap()
}

fn baseline_cpu() -> f64 {
    env::var("HUNT_CPU").map_or(BASELINE_CPU, |seconds| seconds.parse().unwrap())
}

fn seeds() -> Vec<u64> {
    let list = env::var("HUNT_SEEDS").unwrap_or("1,2,3".to_owned());
    list.split(',').map(|seed| seed.parse().unwrap()).collect()
}

/// What a hunt has after some time.
struct Count {
    cpu_seconds: f64,
    culprits: usize,
    /// The causes on any target that are dated, clean and reduced, have a culprit in the role
    /// `cause`, and are not intended.
    faults: usize,
}

impl std::fmt::Display for Count {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self {
            cpu_seconds,
            culprits,
            faults,
        } = self;
        write!(
            out,
            "{culprits} culprits and {faults} faults after {cpu_seconds:.0} CPU seconds"
        )
    }
}

/// Hunts until a count `is_the_last`, and gives them all.
fn hunt(binary: &str, options: &str, is_the_last: impl Fn(&Count) -> bool) -> Vec<Count> {
    let home = Home::new();
    home.write("hunt.toml", COMPARISONS);
    let command = |line: &str| {
        let mut command = Command::new(binary);
        command
            .args(line.split_whitespace())
            .current_dir(home.path(""))
            .envs(home.env());
        command
    };
    let rows = |line: &str| ran(&mut command(line)).rows();

    let line =
        format!("run --config hunt.toml -j 2 --generator builtin --generator mutate {options}");
    let mut campaign = command(&line).stdout(Stdio::null()).spawn().unwrap();

    let mut counts = Vec::new();
    while !counts.last().is_some_and(&is_the_last) {
        let next = (counts.len() + 1) as f64 * baseline_cpu() * COUNT_EVERY;
        let used = wait_until_used(&mut campaign, next);

        let causes = rows("list --json");
        counts.push(count(used, causes, &rows("list --json --findings")));
    }

    interrupt(&campaign);
    campaign.wait().unwrap();
    counts
}

/// Waits until a campaign has used so many CPU seconds, and gives how many it has.
fn wait_until_used(campaign: &mut Child, seconds: f64) -> f64 {
    loop {
        assert!(campaign.try_wait().unwrap().is_none(), "the hunt has ended");
        thread::sleep(LOOK_EVERY);

        let used = cpu_seconds(campaign.id()).unwrap();
        if used >= seconds {
            return used;
        }
    }
}

fn count(cpu_seconds: f64, mut causes: Vec<Value>, findings: &[Value]) -> Count {
    causes.retain(|cause| {
        cause["culprit"].is_string() && cause["reduced"] == true && cause["validity"] == "clean"
    });

    let culprit_on_x86 = |cause: &Value| {
        let best = findings
            .iter()
            .find(|finding| finding["id"] == cause["best"])?;
        let suspect = &best["suspect"];
        let is_x86 = suspect["target"].as_str()?.starts_with("x86_64");
        is_x86.then(|| format!("{} {}", suspect["family"], cause["culprit"]))
    };
    let culprits: BTreeSet<String> = causes.iter().filter_map(culprit_on_x86).collect();

    let is_fault = |cause: &&Value| {
        cause["dated"] == true && cause["role"] == "cause" && cause["intended"].is_null()
    };
    Count {
        cpu_seconds,
        culprits: culprits.len(),
        faults: causes.iter().filter(is_fault).count(),
    }
}
