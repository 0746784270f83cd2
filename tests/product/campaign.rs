//! `run`: which compilers a campaign compares, what it finds, and that it loses nothing.

use std::collections::HashSet;
use std::env;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use bloathound::domain::{Build, Comparison, Kind, Seed, Verdict};
use bloathound::generate::builtin;
use bloathound::judge::Judge;
use bloathound::judge::screen::Screen;
use bloathound::toolchain::Lab;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::builtin::programs;
use crate::check::ANY;
use crate::support::home::{Home, ran};

/// The ids of the findings that a campaign announced in its output.
pub fn announced(rows: &[Value]) -> HashSet<String> {
    rows.iter()
        .filter(|row| row["event"] == "finding")
        .map(|row| row["id"].as_str().unwrap().to_owned())
        .collect()
}

fn assert_same_when_compiled_alone(home: &Home, finding: &Value) {
    home.write("f.c", finding["source"].as_str().unwrap());
    let alone = home.json(&format!("check f.c {ANY}")).last();
    assert_eq!(alone["suspect"], finding["suspect"]);
    assert_eq!(alone["reference"], finding["reference"]);
}

#[test]
fn a_campaign_is_repeatable_resumes_and_stores_what_a_compile_alone_gives() {
    const RUN: &str = "run --programs 20 --seed 5 --generator builtin --no-triage";
    let home = Home::new();

    let first = home.json(&format!("{RUN} {ANY}"));
    let ids = announced(&first.rows());
    let summary = first.last();
    assert_eq!(first.code, 0);
    assert_eq!(summary["programs"], 20);
    assert_eq!(summary["compiled"], 20);
    assert_eq!(summary["findings"], ids.len());
    assert!(ids.len() > 10);

    let repeated = home.json(&format!("{RUN} {ANY} --dir other -j 1"));
    assert_eq!(announced(&repeated.rows()), ids);

    // With no builds named, a campaign goes on with those of the workspace.
    let later_ids = announced(&home.json(RUN).rows());
    assert!(later_ids.len() > 10);
    assert!(later_ids.is_disjoint(&ids));

    let causes = home.json("list").rows();
    let findings = home.json("list --findings").rows();
    let counts = causes
        .iter()
        .map(|cause| cause["findings"].as_u64().unwrap());
    assert_eq!(counts.sum::<u64>(), findings.len() as u64);
    for finding in &findings[..3] {
        assert_same_when_compiled_alone(&home, finding);
    }

    let best = causes[0]["best"].as_str().unwrap();
    home.run(&format!("mark {best} wont-fix --note \"it's; --known\""));
    let marked = home.json("list --filter wont-fix").last();
    assert_eq!(marked["id"], causes[0]["id"]);
    assert_eq!(marked["note"], "it's; --known");
    home.assert_tidy();
}

#[test]
fn the_mutate_generator_finds_dead_code_that_leaves_a_trace() {
    const RUN: &str = "run --programs 24 --seed 1 --no-triage --kind dead-code \
        --suspect 'cc -O0' --mutation dead-flag";
    let home = Home::new();

    home.json(RUN);

    let finding = home.json("list --findings").last();
    assert_eq!(finding["kind"], "dead-code");
    assert_eq!(finding["generator"], "mutate");
    assert_eq!(finding["mutation"], "dead-flag");
    let id = finding["id"].as_str().unwrap();
    assert_eq!(home.json(&format!("rerun {id}")).last()["rerun"], "holds");
}

#[test]
fn a_batch_that_crashes_or_hangs_is_split_to_find_the_program() {
    const RUN: &str = "run --programs 36 --seed 3 --generator builtin --no-triage \
        --suspect './fragile -Os' --reference 'cc -Os'";
    const CRASH: &str = "echo 'f.c:1:1: internal compiler error: in fold, at x.cc:12' >&2; exit 1";
    let with_switch = (0..36)
        .map(|index| builtin::program(Seed(3).nth(index)))
        .filter(|program| program.text().contains("switch"))
        .count();
    assert!(with_switch > 0);

    for (failure, verdict) in [(CRASH, "crash"), ("yes", "hang")] {
        let home = Home::new();
        let compiler = format!("if grep -qs switch f.c; then {failure}; fi; exec cc \"$@\"");
        home.script("fragile", &compiler);

        let summary = home.json(RUN).last();

        let findings = home.json("list --findings").rows();
        for finding in &findings {
            assert_eq!(finding["verdict"], verdict);
            assert!(finding["source"].as_str().unwrap().contains("switch"));
        }
        assert_eq!(findings.len(), with_switch);
        assert_eq!(summary["compiled"], 36 - with_switch);
        assert_eq!(summary["causes"], 1);
    }
}

#[test]
fn no_signal_loses_a_finding_or_leaves_anything_behind() {
    let home = Home::new();
    let line = format!("run --json --no-triage {ANY}");
    let mut all_announced = HashSet::new();

    for (signal, lines_before_signal, exit_code) in [
        (Signal::KILL, 1, None),
        (Signal::KILL, 9, None),
        (Signal::INT, 3, Some(130)),
        (Signal::HUP, 2, Some(130)),
        (Signal::KILL, 30, None),
    ] {
        let mut campaign = home.command(&line).stdout(Stdio::piped()).spawn().unwrap();
        let mut events = BufReader::new(campaign.stdout.take().unwrap())
            .lines()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let mut rows: Vec<Value> = events.by_ref().take(lines_before_signal).collect();
        let second_campaign = home.json(&format!("run {ANY}"));
        assert!(second_campaign.out.contains("another process"));

        kill_process(Pid::from_child(&campaign), signal).unwrap();
        rows.extend(events);

        assert_eq!(campaign.wait().unwrap().code(), exit_code);
        home.assert_tidy();
        all_announced.extend(announced(&rows));
        let stored = home.json("list --findings").out;
        assert!(!all_announced.is_empty());
        assert!(all_announced.iter().all(|id| stored.contains(id)));
    }
}

#[test]
#[ignore = "needs gcc-12 and clang-22"]
fn the_screen_finds_what_compiling_alone_finds() {
    let lab = Lab::for_tests();
    let programs = programs(0..300);
    // Both sides of a comparison compile the same program.
    let pairs: Vec<_> = (0..programs.len()).map(|number| (number, number)).collect();

    for (suspect, reference) in [
        ("gcc-12 -Os", "gcc-12 -O2"),
        ("clang-22 -Oz", "clang-22 -O2"),
    ] {
        let suspect = Build::parse(suspect).unwrap();
        let reference = Build::parse(reference).unwrap();
        let comparison = Comparison::new(Kind::Pipeline, suspect, vec![reference]);
        let grows_alone = lab.map(&programs, |program| {
            let mut judge = Judge::new(&Default::default());
            let judgement = judge.judge(&lab, program.into(), &comparison)?;
            Ok(judgement.verdict == Verdict::Size)
        });
        let grows_alone = grows_alone.unwrap();

        let mut screen = Screen::new(programs.iter().collect(), &Default::default());
        let hits = screen.hits(&lab, &comparison, &pairs).unwrap();

        let found = grows_alone.iter().filter(|&&grows| grows).count();
        let screened = hits.iter().filter(|&&number| grows_alone[number]).count();
        let hit_count = hits.len();
        let counts = format!("{comparison:?}: {screened} of {found}, in {hit_count} hits");
        assert!(found >= 10, "{counts}");
        assert!(screened * 100 >= found * 95, "{counts}");
        assert!(hit_count < 2 * found, "{counts}");
    }
}

#[test]
#[ignore = "needs gcc 11 and 12, and clang 14, 19 and 22"]
fn with_no_config_the_installed_compilers_are_compared() {
    let report = Home::new().run("doctor").out;

    for words in [
        "version: gcc-12 -Os against gcc-11 -Os",
        "version: clang-22 -Oz against clang-19 -Oz",
        "version: clang-22 -Oz against clang-14 -Oz",
        "cross: clang-22 -Oz against gcc-12 -Os, from 32 B",
    ] {
        assert!(report.contains(words), "{words}\n{report}");
    }
    assert!(!report.contains("x86_64-linux-gnu-gcc"));
    // An old release serves only as a reference.
    assert!(!report.contains(": clang-19 -Oz against"), "{report}");
    let describes_gcc_11 = |line: &str| line.contains("gcc-11:") && line.ends_with("-Os");
    assert!(report.lines().any(describes_gcc_11));
}

/// Writes `x-y-gcc` into a folder named for the version that it claims. It is `cc` otherwise.
fn install_fake_gcc(home: &Home, version: &str) {
    let real = which::which("cc").unwrap();
    let banner = format!("echo 'gcc (x) {version}.1.0'; echo Free Software Foundation");
    let script = format!(
        "case \"$*\" in *--version*) {banner}; exit;; esac; exec {} \"$@\"",
        real.display()
    );
    home.write(&format!("{version}/.keep"), "");
    home.script(&format!("{version}/x-y-gcc"), &script);
}

#[test]
fn a_compiler_that_another_of_its_name_hides_is_found_by_its_path() {
    let home = Home::new();
    install_fake_gcc(&home, "88");
    install_fake_gcc(&home, "99");
    let path = format!(
        "{}:{}:{}",
        home.path("99").display(),
        home.path("88").display(),
        env::var("PATH").unwrap()
    );

    let report = ran(home.command("doctor --language c").env("PATH", path)).out;

    let compares_both =
        |line: &str| line.contains("version: x-y-gcc -Os against") && line.contains("88/x-y-gcc");
    assert!(report.lines().any(compares_both), "{report}");
}
