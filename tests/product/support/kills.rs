//! `kill -9` at random moments of search, reduction and merge. The benchmark uses this too.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use bloathound::domain::Seed;
use bloathound::store::Store;
use rand::RngExt;
use serde_json::Value;

use super::home::Home;

const BUILDS: &str = "--suspect 'cc -O0' --reference 'cc -Os'";

/// Gives the lines that it printed, and whether it was still at work. The wait starts once it has announced so many `findings`.
fn kill_after(home: &Home, line: &str, findings: usize, wait: Duration) -> (Vec<Value>, bool) {
    let mut child = home
        .command(&format!("--json {line}"))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(|line| line.unwrap().parse::<Value>().unwrap());
    let mut rows: Vec<Value> = Vec::new();
    while rows.iter().filter(|row| row["event"] == "finding").count() < findings {
        rows.push(output.next().unwrap());
    }
    let was_at_work = std::thread::scope(|scope| {
        scope.spawn(|| rows.extend(output));
        std::thread::sleep(wait);
        child.kill().unwrap();
        child.wait().unwrap().code().is_none()
    });
    home.assert_tidy();
    assert!(
        rows.iter().all(|row| row["error"].is_null()),
        "{line}: {rows:?}"
    );
    (rows, was_at_work)
}

fn assert_holds(home: &Home, dir: &str, ids: &BTreeSet<String>) {
    let store = Store::open(&home.path(dir)).unwrap().unwrap();
    // A snapshot is checked for damage throughout.
    store.snapshot().unwrap();
    ids.iter()
        .for_each(|id| drop(store.finding(&id.clone().into()).unwrap()));
}

/// Goes on until so many kills have hit a process at work. Gives their counts in search, reduction and merge, and how many findings were announced.
pub fn survive(kills: u32) -> ([u32; 3], usize) {
    let (home, mut rng, mut hits, mut elsewhere) = (Home::new(), Seed(9).rng(), [0; 3], 0);
    let found = |rows: Vec<Value>| {
        rows.into_iter()
            .filter(|row| row["event"] != "cause")
            .filter_map(|row| row["id"].as_str().map(String::from))
    };
    let search = format!("run --seed 1 --generator builtin --generator mutate {BUILDS}");
    let started = Instant::now();
    let mut announced: BTreeSet<String> = found(
        home.json(&format!("{search} --programs 24 --no-triage"))
            .rows(),
    )
    .collect();
    let (searching, mut merging, mut merged) = (
        started.elapsed().min(Duration::from_secs(1)),
        Duration::from_millis(100),
        BTreeSet::new(),
    );
    while hits.iter().sum::<u32>() < kills {
        let stage = (0..3).min_by_key(|&stage| hits[stage]).unwrap();
        // Just after its announcement is when a finding could be lost, and a new workspace announces the most.
        if stage == 0 && hits[0] % 2 == 0 {
            let (dir, wait) = (
                format!("new-{}", hits[0]),
                Duration::from_millis(rng.random_range(0..20)),
            );
            let (rows, was_at_work) = kill_after(
                &home,
                &format!("{search} --no-triage --dir {dir}"),
                rng.random_range(1..8),
                wait,
            );
            let ids = found(rows).collect();
            assert_holds(&home, &dir, &ids);
            hits[0] += u32::from(was_at_work);
            elsewhere += ids.len();
            continue;
        }
        let (line, longest) = match stage {
            0 => (search.clone(), searching * 2),
            1 => (
                format!(
                    "reduce {}",
                    announced
                        .iter()
                        .nth(rng.random_range(0..announced.len()))
                        .unwrap()
                ),
                searching * 4,
            ),
            _ => ("merge .bloathound --dir merged".to_owned(), merging),
        };
        let (rows, was_at_work) = kill_after(&home, &line, 0, longest.mul_f64(rng.random()));
        hits[stage] += u32::from(was_at_work);
        announced.extend(found(rows));
        assert_holds(&home, ".bloathound", &announced);
        if stage == 2 {
            // What an earlier merge had is still there, and the next one mends the rest.
            if !merged.is_empty() {
                assert_holds(&home, "merged", &merged);
            }
            let started = Instant::now();
            assert_eq!(home.json(&line).code, 0);
            (merging, merged) = (started.elapsed(), announced.clone());
            assert_holds(&home, "merged", &merged);
            let counts = |dir| {
                Store::open(&home.path(dir))
                    .unwrap()
                    .unwrap()
                    .finding_count()
                    .unwrap()
            };
            assert!(counts("merged") >= counts(".bloathound"));
        }
    }
    (hits, announced.len() + elsewhere)
}
