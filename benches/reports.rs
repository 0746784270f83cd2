//! How near the top of a hunt's inbox is to a fix. `HUNT_DIR` keeps the workspace and the reports.

use serde_json::Value;

use crate::hunt::{COMPARISONS, Campaign};
use crate::support::home::Home;
use crate::support::runners;

/// So many causes are looked at.
const TOP: usize = 30;

pub fn reports() {
    let home = Home::new();
    let campaign = Campaign {
        name: "reports",
        config: COMPARISONS,
        options: "--seed 4 --for 15m --generator builtin --generator mutate",
        cpu_limit: f64::MAX,
    };
    let workspace = campaign.run(&home);
    let flags = format!("--config hunt.toml --dir '{}'", workspace.display());

    let mut with_cause = 0;
    let mut with_test = 0;
    for cause in home
        .json(&format!("list {flags} --filter open"))
        .rows()
        .iter()
        .take(TOP)
    {
        let id = cause["id"].as_str().unwrap();
        let report = home.json(&format!("report {flags} {id}")).last();
        let finding = home
            .json(&format!("show {flags} {}", report["id"].as_str().unwrap()))
            .last();

        let role = finding["culprit"]["role"].as_str().unwrap_or("none");
        let test = state_of_test(&report);
        println!("{} {role}, {test}: {}", &id[..8], report["title"]);

        with_cause += usize::from(role == "cause");
        with_test += usize::from(role == "cause" && test == HOLDS);
    }
    println!(
        "of the top {TOP} causes, {with_cause} have a culprit whose role is `cause`, and {with_test} of those a test that holds"
    );
}

const HOLDS: &str = "test holds";

fn state_of_test(report: &Value) -> &'static str {
    if report["test"].is_null() {
        return "no test";
    }

    // Another level is no fix, so a test that needs one to pass does not count.
    let first_flag = report["test"]["passes"][0]["flags"][0].as_str();
    if first_flag.is_some_and(|flag| flag.starts_with("-O")) {
        "test passes only at another level"
    } else if runners::holds_both_ways(report) {
        HOLDS
    } else {
        "test does not hold"
    }
}
