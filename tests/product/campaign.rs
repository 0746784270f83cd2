use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use bloathound::domain::{Build, Comparison, Kind, Verdict};
use bloathound::judge::Judge;
use bloathound::judge::screen::Screen;
use bloathound::toolchain::Lab;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::builtin::programs;
use crate::check::ANY;
use crate::support::home::Home;

pub fn announced(rows: &[Value]) -> HashSet<String> {
    rows.iter()
        .filter(|row| row["event"] == "finding")
        .map(|row| row["id"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_campaign_is_repeatable_resumes_and_stores_what_a_compile_alone_gives() {
    let (home, line) = (
        Home::new(),
        format!("run --programs 20 --seed 5 --generator builtin --no-triage {ANY}"),
    );
    let first = home.json(&line);
    let (ids, summary) = (announced(&first.rows()), first.last());
    assert_eq!(
        (
            first.code,
            &summary["programs"],
            &summary["compiled"],
            &summary["findings"]
        ),
        (0, &json!(20), &json!(20), &json!(ids.len()))
    );
    assert!(ids.len() > 10);
    assert_eq!(
        announced(&home.json(&format!("{line} --dir other -j 1")).rows()),
        ids
    );
    // With no builds named, it goes on with the workspace's.
    let later = announced(
        &home
            .json("run --programs 20 --seed 5 --generator builtin --no-triage")
            .rows(),
    );
    assert!(later.len() > 10 && later.is_disjoint(&ids));

    let (causes, findings) = (
        home.json("list").rows(),
        home.json("list --findings").rows(),
    );
    assert_eq!(
        causes
            .iter()
            .map(|cause| cause["findings"].as_u64().unwrap())
            .sum::<u64>(),
        findings.len() as u64
    );
    for finding in &findings[..3] {
        home.write("f.c", finding["source"].as_str().unwrap());
        let alone = home.json(&format!("check f.c {ANY}")).last();
        assert_eq!(
            (&alone["suspect"], &alone["reference"]),
            (&finding["suspect"], &finding["reference"])
        );
    }
    home.run(&format!(
        "mark {} wont-fix --note \"it's; --known\"",
        causes[0]["best"].as_str().unwrap()
    ));
    let marked = home.json("list --filter wont-fix").last();
    assert_eq!(
        (&marked["id"], &marked["note"]),
        (&causes[0]["id"], &json!("it's; --known"))
    );
    home.assert_tidy();
}

#[test]
fn the_mutate_generator_finds_dead_code_that_leaves_a_trace() {
    let home = Home::new();
    home.json("run --programs 24 --seed 1 --no-triage --kind dead-code --suspect 'cc -O0' --mutation dead-flag");
    let finding = home.json("list --findings").last();
    assert_eq!(
        [
            &finding["kind"],
            &finding["generator"],
            &finding["mutation"]
        ],
        ["dead-code", "mutate", "dead-flag"]
    );
    assert_eq!(
        home.json(&format!("rerun {}", finding["id"].as_str().unwrap()))
            .last()["rerun"],
        "holds"
    );
}

#[test]
fn a_batch_that_crashes_or_hangs_is_split_to_find_the_program() {
    let has_switch = |source: &str| source.contains("switch");
    let expected = (0..36)
        .filter(|&index| {
            has_switch(
                &bloathound::generate::builtin::program(bloathound::domain::Seed(3).nth(index))
                    .text(),
            )
        })
        .count();
    assert!(expected > 0);
    for (action, verdict) in [
        (
            "echo 'f.c:1:1: internal compiler error: in fold, at x.cc:12' >&2; exit 1",
            "crash",
        ),
        ("yes", "hang"),
    ] {
        let home = Home::new();
        home.script(
            "fragile",
            &format!("if grep -qs switch f.c; then {action}; fi; exec cc \"$@\""),
        );
        let summary = home.json("run --programs 36 --seed 3 --generator builtin --no-triage --suspect './fragile -Os' --reference 'cc -Os'").last();
        let findings = home.json("list --findings").rows();
        assert!(findings.iter().all(|finding| finding["verdict"] == verdict
            && has_switch(finding["source"].as_str().unwrap())));
        assert_eq!(
            (findings.len(), &summary["compiled"], &summary["causes"]),
            (expected, &json!(36 - expected), &json!(1))
        );
    }
}

#[test]
fn no_signal_loses_a_finding_or_leaves_anything_behind() {
    let home = Home::new();
    let mut all = HashSet::new();
    for (signal, lines, code) in [
        (Signal::KILL, 1, None),
        (Signal::KILL, 9, None),
        (Signal::INT, 3, Some(130)),
        (Signal::HUP, 2, Some(130)),
        (Signal::KILL, 30, None),
    ] {
        let mut child = home
            .command(&format!("run --json --no-triage {ANY}"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut events = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let mut rows: Vec<Value> = events.by_ref().take(lines).collect();
        assert!(
            home.json(&format!("run {ANY}"))
                .out
                .contains("another process")
        );
        kill_process(Pid::from_child(&child), signal).unwrap();
        rows.extend(events);
        assert_eq!(child.wait().unwrap().code(), code);
        home.assert_tidy();
        all.extend(announced(&rows));
        let stored = home.json("list --findings").out;
        assert!(!all.is_empty() && all.iter().all(|id| stored.contains(id)));
    }
}

#[test]
#[ignore = "needs gcc-12 and clang-22"]
fn the_screen_finds_what_compiling_alone_finds() {
    let (lab, programs) = (Lab::for_tests(), programs(0..300));
    for (suspect, reference) in [
        ("gcc-12 -Os", "gcc-12 -O2"),
        ("clang-22 -Oz", "clang-22 -O2"),
    ] {
        let (suspect, references) = (
            Build::parse(suspect).unwrap(),
            vec![Build::parse(reference).unwrap()],
        );
        let comparison = Comparison::new(Kind::Pipeline, suspect, references);
        let alone = lab
            .map(&programs, |program| {
                Ok(Judge::new(&Default::default())
                    .judge(&lab, program.into(), &comparison)?
                    .verdict
                    == Verdict::Size)
            })
            .unwrap();
        let pairs: Vec<_> = (0..programs.len()).map(|at| (at, at)).collect();
        let hits = Screen::new(programs.iter().collect(), &Default::default())
            .hits(&lab, &comparison, &pairs)
            .unwrap();
        let (found, screened) = (
            alone.iter().filter(|&&found| found).count(),
            hits.iter().filter(|&&at| alone[at]).count(),
        );
        assert!(
            found >= 10 && screened * 100 >= found * 95 && hits.len() < 2 * found,
            "{comparison:?}: {screened} of {found}, in {} hits",
            hits.len()
        );
    }
}

#[test]
#[ignore = "needs gcc 11 and 12, and clang 14, 19 and 22"]
fn with_no_config_the_installed_compilers_are_compared() {
    let report = Home::new().run("doctor").out;
    for words in [
        "version: gcc-12 -Os against gcc-11 -Os",
        "version: clang-19 -Oz against clang-14 -Oz",
        "version: clang-22 -Oz against clang-14 -Oz",
        "cross: clang-22 -Oz against gcc-12 -Os, from 32 B",
    ] {
        assert!(report.contains(words), "{words}\n{report}");
    }
    assert!(
        !report.contains("x86_64-linux-gnu-gcc")
            && report
                .lines()
                .any(|line| line.contains("gcc-11:") && line.ends_with("-Os"))
    );
}

#[test]
fn a_compiler_that_another_of_its_name_hides_is_found_by_its_path() {
    let home = Home::new();
    let real = which::which("cc").unwrap();
    for version in ["88", "99"] {
        home.write(&format!("{version}/.keep"), "");
        let banner = format!("echo 'gcc (x) {version}.1.0'; echo Free Software Foundation");
        home.script(
            &format!("{version}/x-y-gcc"),
            &format!(
                "case \"$*\" in *--version*) {banner}; exit;; esac; exec {} \"$@\"",
                real.display()
            ),
        );
    }
    let path = format!(
        "{}:{}:{}",
        home.path("99").display(),
        home.path("88").display(),
        std::env::var("PATH").unwrap()
    );
    let report =
        crate::support::home::ran(home.command("doctor --language c").env("PATH", path)).out;
    assert!(
        report.lines().any(
            |line| line.contains("version: x-y-gcc -Os against") && line.contains("88/x-y-gcc")
        ),
        "{report}"
    );
}
