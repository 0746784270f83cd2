//! The two promises. Each folder in `tests/formats` was written by a release, and is never changed.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::home::{Home, ran};

/// Words for people, which may be put better.
const PROSE: [&str; 7] = [
    "title", "assembly", "log", "message", "hint", "notes", "text",
];

fn releases() -> Vec<PathBuf> {
    let all = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/formats")
        .read_dir()
        .unwrap();
    let folders: Vec<PathBuf> = all
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert!(!folders.is_empty());
    folders
}

fn lines(file: PathBuf) -> Vec<Value> {
    std::fs::read_to_string(file)
        .unwrap()
        .lines()
        .map(|line| line.parse().unwrap())
        .collect()
}

/// The path of the first thing in `then` that `now` lacks. Without `exact`, only names and types count.
fn lost(then: &Value, now: &Value, exact: bool) -> Option<String> {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => then.iter().find_map(|(key, value)| {
            // These are keyed by what the compiler emits.
            if !exact && ["sections", "functions"].contains(&key.as_str()) {
                return (!now.contains_key(key)).then(|| format!(".{key}"));
            }
            let within = |now| lost(value, now, exact && !PROSE.contains(&key.as_str()));
            now.get(key)
                .map_or(Some(String::new()), within)
                .map(|path| format!(".{key}{path}"))
        }),
        (Value::Array(then), Value::Array(now)) if exact => {
            then.iter().find_map(|one| missing(one, now, exact))
        }
        (Value::Array(then), Value::Array(now)) => lost(then.first()?, now.first()?, exact),
        (Value::Null, _) => None,
        (_, Value::Null) if !exact => None,
        _ if exact => (then != now).then(|| format!(" was {then}, and is {now}")),
        _ => (std::mem::discriminant(then) != std::mem::discriminant(now))
            .then(|| format!(" was like {then}, and is {now}")),
    }
}

/// How the nearest of `now` falls short of `then`, unless one of them is as good.
fn missing(then: &Value, now: &[Value], exact: bool) -> Option<String> {
    let each: Option<Vec<String>> = now.iter().map(|one| lost(then, one, exact)).collect();
    each.map(|paths| {
        paths
            .into_iter()
            .next()
            .unwrap_or_else(|| " is gone".to_owned())
    })
}

/// Each line of `script` has a command, its exit status and what it printed. `ID` stands for the first finding to be printed.
fn replay(home: &Home, script: &[Value], exact: bool) {
    let (path, mut id) = (
        format!(
            "{}:{}",
            home.path("").display(),
            std::env::var("PATH").unwrap()
        ),
        None,
    );
    for step in script {
        let line = step["command"]
            .as_str()
            .unwrap()
            .replace("ID", id.as_deref().unwrap_or_default());
        let now = ran(home.command(&format!("--json {line}")).env("PATH", &path));
        assert_eq!(now.code, step["status"], "{line}: {}", now.err);
        let rows = now.rows();
        for row in step["printed"].as_array().unwrap() {
            assert_eq!(missing(row, &rows, exact), None, "{line}");
        }
        id = id.or_else(|| Some(rows.first()?["id"].as_str()?.to_owned()));
    }
}

#[test]
fn a_released_workspace_opens_whole() {
    for release in releases() {
        let home = Home::new();
        home.write(
            ".bloathound/workspace.sqlite",
            std::fs::read(release.join("workspace.sqlite")).unwrap(),
        );
        replay(&home, &lines(release.join("workspace.jsonl")), true);
        assert_eq!(
            home.json("run --programs 12 --no-triage --suspect 'cc -O0' --reference 'cc -Os'")
                .code,
            0
        );
    }
}

#[test]
fn a_script_for_a_release_still_works() {
    for release in releases() {
        let home = Home::new();
        home.write("f.c", crate::check::SUM);
        home.write("bad.c", "int f(void) { return nothing; }\n");
        home.write(
            "all.toml",
            std::fs::read(release.join("config.toml")).unwrap(),
        );
        home.write(
            "bloathound.toml",
            "[[generator]]\nname = 'mine'\ncommand = './mine {seed}'\n",
        );
        home.script("sbatch", "echo 7");
        home.script("squeue", "echo '1 PENDING'");
        replay(&home, &lines(release.join("commands.jsonl")), false);
        for line in std::fs::read_to_string(release.join("flags.txt"))
            .unwrap()
            .lines()
        {
            let (command, flags) = line.split_once(':').unwrap();
            let help = home.run(&format!("{command} --help")).out;
            let words: Vec<&str> = help
                .split(|c: char| c.is_whitespace() || c == ',')
                .collect();
            assert!(
                flags.split_whitespace().all(|flag| words.contains(&flag)),
                "{line}\n{help}"
            );
        }
    }
}
