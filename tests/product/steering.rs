//! Steering a running campaign from the command line, and reading its log.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::home::{Home, eventually, ran};
use crate::support::mock::{Mock, error};

const BUILDS: &str = "--suspect 'cc -O0' --reference 'cc -Os'";

fn generator<'a>(campaign: &'a Value, name: &str) -> &'a Value {
    let mut rows = campaign["generators"].as_array().unwrap().iter();
    rows.find(|row| row["generator"] == name).unwrap()
}

fn suspects(campaign: &Value) -> Vec<&str> {
    let comparisons = campaign["comparisons"].as_array().unwrap().iter();
    comparisons
        .map(|one| one["suspect"].as_str().unwrap())
        .collect()
}

#[test]
fn all_that_the_explorer_can_ask_of_a_campaign_is_a_command() {
    let home = Home::new();
    let steer = |line: &str| {
        let steered = home.json(&format!("campaign {line}"));
        assert_eq!(steered.code, 0, "{line}: {}", steered.err);
        steered.last()
    };
    let refusal = |line: &str| {
        let refused = home.run(&format!("campaign {line}"));
        assert_eq!(refused.code, 2, "{line}");
        refused.err
    };
    let run =
        format!("run --for 5m --no-triage -j 1 --generator builtin,mutate,llm-chain {BUILDS}");
    let mut campaign = home
        .command(&run)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("it runs", || home.json("campaign").last()["workers"] == 1);

    assert_eq!(steer("pause")["paused"], true);
    assert_eq!(generator(&steer("weight MUTATE 7"), "mutate")["weight"], 7);
    assert_eq!(
        generator(&steer("pause builtin"), "builtin")["state"],
        "paused"
    );
    assert_eq!(
        generator(&steer("resume builtin"), "builtin")["state"],
        "running"
    );

    steer("add --suspect 'cc -O1' --reference 'cc -Os'");
    let three = steer("add --suspect 'cc -O2' --reference 'cc -Os' --min-bytes 20");
    let id = |at: usize| three["comparisons"][at]["id"].as_str().unwrap();
    assert_eq!(suspects(&three), ["cc -O2", "cc -O1", "cc -O0"]);
    assert_eq!(three["comparisons"][0]["min_bytes"], 20);
    assert_eq!(
        suspects(&steer(&format!("remove {}", &id(1)[..8]))),
        ["cc -O2", "cc -O0"]
    );
    assert_eq!(suspects(&steer(&format!("only {}", id(0)))), ["cc -O2"]);

    assert!(refusal(&format!("remove {}", id(0))).contains("at least one comparison"));
    assert!(refusal("remove v0000000").contains("no comparison"));
    assert!(refusal("add --suspect 'cc -fnonsense' --reference cc").contains("trivial program"));
    assert!(refusal("weight csmith 2").contains("no generator `csmith`"));
    assert!(refusal("pause llm-chain").contains("needs an endpoint"));
    assert!(refusal("weight mutate 10").contains("1..=9"));

    let resumed = steer("resume");
    assert_eq!(
        (&resumed["paused"], suspects(&resumed)),
        (&json!(false), vec!["cc -O2"])
    );

    campaign.kill().unwrap();
    campaign.wait().unwrap();
    assert!(refusal("pause").contains("no campaign is running"));
}

#[test]
fn the_log_has_each_command_decision_and_time() {
    let home = Home::new();
    let run = format!("run --programs 12 --no-triage --generator builtin {BUILDS}");

    assert_eq!(home.run(&run).code, 0);
    assert!(!home.path(".bloathound/bloathound.log").exists());

    let logged = ran(home.command(&run).env("BLOATHOUND_LOG", "DEBUG"));
    assert_eq!((logged.code, logged.err.as_str()), (0, ""));
    let log = std::fs::read_to_string(home.path(".bloathound/bloathound.log")).unwrap();
    for words in [
        "cc -O0 -c f.c -o out.o",
        "next is a batch generator=builtin",
        "stage=screen",
        "filed finding=f",
    ] {
        assert!(log.contains(words), "{words}\n{log}");
    }

    let mistyped = ran(home.command("list").env("BLOATHOUND_LOG", "loud"));
    assert!(
        mistyped.code == 2 && mistyped.err.contains("no level"),
        "{}",
        mistyped.err
    );
}

#[test]
fn no_key_goes_into_the_log() {
    const KEY: &str = "sk-very-secret";
    let home = Home::new();
    home.write("f.c", crate::check::SUM);
    let mock = Mock::new(|_, _| error("401 Unauthorized", &format!("bad key {KEY}")));
    let line = format!(
        "mutate f.c --ask 'use {KEY}' {} {BUILDS} -- -DKEY={KEY}",
        mock.flags()
    );

    let variables = [
        ("BLOATHOUND_LOG", "trace"),
        ("BLOATHOUND_LOG_FILE", "logs/all.log"),
        ("BLOATHOUND_LLM_KEY", KEY),
    ];
    assert_eq!(ran(home.command(&line).envs(variables)).code, 2);

    let log = std::fs::read_to_string(home.path("logs/all.log")).unwrap();
    assert!(log.contains("-DKEY=[key]") && log.contains("llm"), "{log}");
    assert!(!log.contains(KEY), "{log}");
}
