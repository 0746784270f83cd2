use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bloathound::domain::{Finding, Language};
use bloathound::explain::{self, Effort, Trial};
use bloathound::judge::Judge;
use bloathound::toolchain::{self, Lab};
use bloathound::validate::Host;
use rand::seq::IndexedRandom;
use serde_json::Value;

use crate::search::{pipeline, programs};
use crate::support::home::Home;

/// A campaign that can see only the five compilers.
fn hunt(options: &str) -> (Home, Vec<Value>) {
    let home = Home::new();
    std::fs::create_dir(home.path("bin")).unwrap();
    for tool in [
        "gcc-11", "gcc-12", "clang-14", "clang-19", "clang-22", "as", "ld",
    ] {
        std::os::unix::fs::symlink(which::which(tool).unwrap(), home.path("bin").join(tool))
            .unwrap();
    }
    let mut command = home.command(&format!("run --for 10m -j 2 --seed 1 {options}"));
    let mut child = command
        .env("PATH", home.path("bin"))
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let resident = |_| {
        std::thread::sleep(Duration::from_secs(59));
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        status
            .lines()
            .find_map(|line| {
                line.strip_prefix("VmRSS:")?
                    .split_whitespace()
                    .next()?
                    .parse::<u64>()
                    .ok()
            })
            .unwrap()
            / 1024
    };
    println!(
        "resident MB, minute by minute: {:?}",
        (0..10).map(resident).collect::<Vec<_>>()
    );
    child.wait().unwrap();
    let mut findings = home.json("list --findings").rows();
    findings.retain(|finding| finding["culprit"].is_object() && finding["kind"] != "dead-code");
    let names: BTreeSet<String> = findings
        .iter()
        .map(|finding| {
            format!(
                "{} {}",
                finding["suspect"]["family"], finding["culprit"]["name"]
            )
        })
        .collect();
    let plain: BTreeSet<String> = findings
        .iter()
        .map(|finding| finding["culprit"]["name"].to_string())
        .collect();
    println!(
        "{} culprits by compiler family, {} by name alone, of {} explained findings",
        names.len(),
        plain.len(),
        findings.len()
    );
    println!(
        "{}",
        names
            .into_iter()
            .collect::<Vec<_>>()
            .join(", ")
            .replace('"', "")
    );
    (home, findings)
}

pub fn steered() {
    let (home, findings) = hunt("");
    let closes = |finding: &&Value| {
        home.write("f.c", finding["source"].as_str().unwrap());
        let build = |side: &str| {
            let flags = finding["culprit"]["flags"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(Value::as_str)
                .filter(|_| finding["culprit"]["side"] == side);
            finding[side]["command"]
                .as_str()
                .into_iter()
                .chain(flags)
                .collect::<Vec<_>>()
                .join(" ")
        };
        let again = home
            .json(&format!(
                "check f.c --suspect '{}' --reference '{}'",
                build("suspect"),
                build("reference")
            ))
            .last();
        again["gap"]
            .as_i64()
            .is_some_and(|gap| gap * 2 <= finding["gap"].as_i64().unwrap())
    };
    let drawn: Vec<&Value> = findings.sample(&mut rand::rng(), 100).collect();
    println!(
        "of {} findings drawn at random, the culprit closes {} when compiled alone",
        drawn.len(),
        drawn.iter().copied().filter(closes).count()
    );
}

pub fn unsteered() {
    hunt("--no-steering");
}

pub fn explain() {
    let lab = Lab::for_tests();
    let host = Host::new(
        &toolchain::discover(&lab, Language::C).unwrap(),
        Language::C,
    );
    for comparison in [
        pipeline("gcc-12 -Os", "gcc-12 -O2"),
        pipeline("clang-22 -Oz", "clang-22 -O2"),
    ] {
        let judged = programs(600).into_iter().map(|program| {
            Finding::new(
                Arc::new(program.clone()),
                Judge::new(&Default::default())
                    .judge(&lab, (&program).into(), &comparison)
                    .unwrap(),
            )
        });
        let findings: Vec<Finding> = judged.filter(Finding::is_found).take(9).collect();
        let time = |finding: &Finding, effort| {
            let start = Instant::now();
            explain::explain(
                &Trial::new(&lab, &host, finding, None),
                &[],
                effort,
                bloathound::explain::Care::Thorough,
            )
            .unwrap();
            start.elapsed()
        };
        let mut times: Vec<Duration> = findings
            .iter()
            .map(|finding| time(finding, Effort::Search))
            .collect();
        times.sort();
        let (median, in_turn) = (times[times.len() / 2], time(&findings[0], Effort::InTurn));
        println!(
            "{}: the median explain {median:.2?}, every candidate in turn {in_turn:.1?}: {:.3}",
            bloathound::toolchain::label::comparison(&comparison),
            median.as_secs_f64() / in_turn.as_secs_f64()
        );
    }
}
