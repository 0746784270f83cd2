//! How many culprits a campaign finds, whether they are true, and how long it takes to find one.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use bloathound::domain::{Finding, Language};
use bloathound::explain::{self, Care, Effort, Trial};
use bloathound::toolchain::{Lab, label};
use rand::seq::IndexedRandom;
use serde_json::Value;

use crate::common::{clang_pipeline, gcc_pipeline, host, judge, programs};
use crate::support::home::Home;

/// The only programs that a campaign can see: five compilers, and what they need.
const TOOLS: [&str; 7] = [
    "gcc-11", "gcc-12", "clang-14", "clang-19", "clang-22", "as", "ld",
];

pub fn closers() {
    let home = Home::new();
    run_campaign(&home);
    let findings = explained_findings(&home);
    print_culprits(&findings);

    let drawn: Vec<&Value> = findings.sample(&mut rand::rng(), 100).collect();
    let closed = drawn
        .iter()
        .filter(|finding| culprit_closes_gap(&home, finding))
        .count();
    println!(
        "of {} findings drawn at random, the culprit closes {closed} when compiled alone",
        drawn.len()
    );
}

/// Runs a campaign for ten minutes, and prints its memory.
fn run_campaign(home: &Home) {
    let bin = home.path("bin");
    fs::create_dir(&bin).unwrap();
    for tool in TOOLS {
        symlink(which::which(tool).unwrap(), bin.join(tool)).unwrap();
    }

    let mut child = home
        .command("run --for 10m -j 2 --seed 1")
        .env("PATH", bin)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();

    // Each wait is a second short, so that the last look comes before the campaign ends.
    let mut resident = Vec::new();
    for _ in 0..10 {
        thread::sleep(Duration::from_secs(59));
        resident.push(resident_megabytes(child.id()));
    }
    println!("resident MB, minute by minute: {resident:?}");
    child.wait().unwrap();
}

fn resident_megabytes(pid: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kilobytes = resident.unwrap().split_whitespace().next().unwrap();
    kilobytes.parse::<u64>().unwrap() / 1024
}

/// The findings that have a culprit, except those of dead code.
fn explained_findings(home: &Home) -> Vec<Value> {
    let mut findings = home.json("list --findings").rows();
    findings.retain(|finding| finding["culprit"].is_object() && finding["kind"] != "dead-code");
    findings
}

fn print_culprits(findings: &[Value]) {
    let mut by_family = BTreeSet::new();
    let mut by_name = BTreeSet::new();
    for finding in findings {
        let family = &finding["suspect"]["family"];
        let name = &finding["culprit"]["name"];
        by_family.insert(format!("{family} {name}"));
        by_name.insert(name.to_string());
    }

    println!(
        "{} culprits by compiler family, {} by name alone, of {} explained findings",
        by_family.len(),
        by_name.len(),
        findings.len()
    );
    let culprits: Vec<String> = by_family.into_iter().collect();
    println!("{}", culprits.join(", ").replace('"', ""));
}

/// Whether `check` sees at most half a finding's gap, once the culprit's flags are added.
fn culprit_closes_gap(home: &Home, finding: &Value) -> bool {
    home.write("f.c", finding["source"].as_str().unwrap());
    let suspect = toggled_build(finding, "suspect");
    let reference = toggled_build(finding, "reference");

    let line = format!("check f.c --suspect '{suspect}' --reference '{reference}'");
    let new_gap = home.json(&line).last()["gap"].as_i64();
    new_gap.is_some_and(|gap| gap * 2 <= finding["gap"].as_i64().unwrap())
}

/// The build of one side of a finding, with the culprit's flags if they are for that side.
fn toggled_build(finding: &Value, side: &str) -> String {
    let culprit = &finding["culprit"];

    let mut words = Vec::new();
    words.extend(finding[side]["command"].as_str());
    if culprit["side"] == side {
        let flags = culprit["flags"].as_array().unwrap();
        words.extend(flags.iter().filter_map(Value::as_str));
    }
    words.join(" ")
}

/// Sets the time of the search for a culprit beside that of trying every candidate in turn.
pub fn explain() {
    let lab = Lab::for_tests();
    let host = host(&lab, Language::C);
    let time = |finding: &Finding, effort: Effort| {
        let start = Instant::now();
        let trial = Trial::new(&lab, &host, finding, None);
        explain::explain(&trial, &[], effort, Care::Thorough).unwrap();
        start.elapsed()
    };

    for comparison in [gcc_pipeline(), clang_pipeline()] {
        let findings: Vec<Finding> = programs(600)
            .iter()
            .map(|program| judge(&lab, program, &comparison))
            .filter(Finding::is_found)
            .take(9)
            .collect();

        let mut times: Vec<Duration> = findings
            .iter()
            .map(|finding| time(finding, Effort::Search))
            .collect();
        times.sort();
        let median = times[times.len() / 2];
        let in_turn = time(&findings[0], Effort::InTurn);

        println!(
            "{}: the median explain {median:.2?}, every candidate in turn {in_turn:.1?}: {:.3}",
            label::comparison(&comparison),
            median.as_secs_f64() / in_turn.as_secs_f64()
        );
    }
}
