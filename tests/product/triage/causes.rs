//! Findings are grouped into causes by their culprits, and a status follows them there.

use std::process::Stdio;

use serde_json::Value;

use super::case;
use crate::check::ANY;
use crate::support::home::{Home, eventually};
use crate::support::terminal::Terminal;

#[test]
#[ignore = "needs gcc 11 and 12"]
fn a_status_follows_its_finding_to_its_culprit_and_fixed_reopens() {
    let home = Home::new();
    let builds = "--suspect 'gcc-12 -Os' --reference 'gcc-11 -Os'";
    home.write("f.c", case("byval_zero.c"));
    let first = home.json(&format!("check f.c --save {builds}")).last();
    let old_cause = first["cause"].as_str().unwrap();
    home.run(&format!("mark {old_cause} confirmed --note mine"));

    // Explaining the finding moves it to the cause of its culprit.
    let mut terminal = Terminal::start(&home, &format!("open {old_cause} {ANY}"), (80, 24));
    terminal.see("submit");
    terminal.press("r").see("holds: 49");
    terminal.press("x").see("culprit: push-args");
    terminal.press("q").end();

    let cause = home.json("list").last();
    assert_eq!(cause["culprit"], "push-args");
    assert_eq!(cause["status"], "confirmed");
    assert_eq!(cause["note"], "mine");
    let shown = home.json(&format!("show {old_cause}")).last();
    assert_eq!(shown["cause"], cause["id"]);

    // A new finding with the same culprit reopens a cause that was marked as fixed.
    home.run(&format!("mark {old_cause} fixed"));
    home.write("g.c", [&case("byval_zero.c")[..], b"/* again */"].concat());
    let second = home.json(&format!("check g.c --save {builds}")).last();
    home.run(&format!("explain {}", second["id"].as_str().unwrap()));

    let causes = home.json("list").rows();
    assert_eq!(causes.len(), 1);
    assert_eq!(causes[0]["status"], "open");
}

#[test]
#[ignore = "needs gcc-12"]
fn a_campaign_groups_by_culprit_and_keeps_ignored_ones_quiet() {
    const RUN: &str = "run --programs 400 --seed 1 --generator builtin --no-steering \
        --suspect 'gcc-12 -Os' --reference 'gcc-12 -O2'";
    let home = Home::new();
    home.write("bloathound.toml", "ignore = ['slp-vectorize']\n");

    home.run(RUN);

    let causes = home.json("list").rows();
    let (ignored, others): (Vec<&Value>, Vec<&Value>) = causes
        .iter()
        .filter(|cause| cause["culprit"].is_string())
        .partition(|cause| cause["culprit"] == "slp-vectorize");
    assert_eq!(ignored[0]["status"], "wont-fix", "{causes:?}");
    assert!(ignored[0]["findings"].as_u64() > Some(1), "{causes:?}");
    assert!(!others.is_empty(), "{causes:?}");
    for cause in others {
        assert_eq!(cause["status"], "open", "{causes:?}");
    }
}

#[test]
fn a_dead_code_finding_is_triaged_after_a_restart() {
    let home = Home::new();
    let builds = "--kind dead-code --suspect 'cc -O0'";
    let search = format!("run --programs 24 --seed 1 --no-triage --mutation dead-flag {builds}");
    let restart = format!("run --mutation add-const --generator mutate {builds}");

    home.json(&search);
    for finding in home.json("list --findings").rows() {
        assert!(finding["evidence"].is_null());
    }
    let cause = home.json("list").last();
    let show_best = format!("show {}", cause["best"].as_str().unwrap());

    let mut campaign = home
        .command(&restart)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    eventually("it is explained", || {
        !home.json(&show_best).last()["evidence"].is_null()
    });
    campaign.kill().unwrap();
    campaign.wait().unwrap();
}
