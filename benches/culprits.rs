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

/// `RELEASE_BINARY` names the program of the older release. `HUNT_CPU` gives it another time, and
/// `HUNT_SEEDS` is a list such as `1,2,3`.
pub fn against_release() {
    let release = env::var("RELEASE_BINARY").expect("RELEASE_BINARY names the older program");

    for seed in seeds() {
        let options = format!("--seed {seed}");
        let then = hunt(&release, &options, baseline_cpu(), usize::MAX);
        let now = hunt(BINARY, &options, 2.0 * baseline_cpu(), then.culprits);

        println!("seed {seed}: the release has {then}; this tree has {now}");
    }
}

pub fn steering() {
    for seed in seeds() {
        let [with, without] = ["", "--no-steering"].map(|flag| {
            hunt(
                BINARY,
                &format!("--seed {seed} {flag}"),
                baseline_cpu(),
                usize::MAX,
            )
        });
        println!("seed {seed}: with steering {with}; without it {without}");
    }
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

/// Hunts until it has used `most_cpu` seconds, or has `enough` culprits.
fn hunt(binary: &str, options: &str, most_cpu: f64, enough: usize) -> Count {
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

    let mut next_count = 0.0;
    let last_count = loop {
        next_count = most_cpu.min(next_count + baseline_cpu() * COUNT_EVERY);
        let used = wait_until_used(&mut campaign, next_count);

        let count = count(used, rows("list --json"), &rows("list --json --findings"));
        if used >= most_cpu || count.culprits >= enough {
            break count;
        }
    };

    interrupt(&campaign);
    campaign.wait().unwrap();
    last_count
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
