//! `kill -9` at random moments of search, reduction and merge. The benchmark uses this too.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use bloathound::domain::Seed;
use bloathound::store::Store;
use rand::{Rng, RngExt};
use serde_json::Value;

use super::home::Home;

const SEARCH: &str = "run --seed 1 --generator builtin --generator mutate \
    --suspect 'cc -O0' --reference 'cc -Os'";
const MERGE: &str = "merge .bloathound --dir merged";

/// The workspace of a command that has no `--dir`.
const MAIN_WORKSPACE: &str = ".bloathound";

/// The workspace that [`MERGE`] writes.
const MERGED_WORKSPACE: &str = "merged";

/// How many kills hit a process at work in each stage, and how many findings were announced.
#[derive(Default)]
pub struct Tally {
    pub in_search: u32,
    pub in_reduction: u32,
    pub in_merge: u32,
    pub announced: usize,
}

/// Goes on until `kills` kills have hit a process at work, and fails if a finding is lost.
pub fn survive(kills: u32) -> Tally {
    let mut rng = Seed(9).rng();
    let mut victim = Victim::new();
    let mut tally = Tally::default();

    while tally.in_search + tally.in_reduction + tally.in_merge < kills {
        let fewest = tally.in_search.min(tally.in_reduction).min(tally.in_merge);

        if tally.in_search == fewest && tally.in_search % 2 == 0 {
            let workspace = format!("new-{}", tally.in_search);
            let killed = victim.kill_new_search(&workspace, &mut rng);
            tally.in_search += u32::from(killed.was_at_work);
            tally.announced += killed.announced.len();
        } else if tally.in_search == fewest {
            tally.in_search += u32::from(victim.kill_search(&mut rng).was_at_work);
        } else if tally.in_reduction == fewest {
            tally.in_reduction += u32::from(victim.kill_reduction(&mut rng).was_at_work);
        } else {
            tally.in_merge += u32::from(victim.kill_merge(&mut rng).was_at_work);
        }
    }

    tally.announced += victim.announced.len();
    tally
}

/// A user whose commands are killed, and what their workspaces must still hold.
struct Victim {
    home: Home,
    /// The ids of the findings that were announced in the main workspace.
    announced: BTreeSet<String>,
    /// The ids that the last complete merge brought into the merged workspace.
    merged: BTreeSet<String>,
    /// The times of a short search and of a merge. The waits before a kill are scaled to them.
    search_time: Duration,
    merge_time: Duration,
}

/// What a command had done when it was killed.
struct Killed {
    announced: BTreeSet<String>,
    was_at_work: bool,
}

impl Victim {
    fn new() -> Self {
        let home = Home::new();
        let start = Instant::now();
        let searched = home.json(&format!("{SEARCH} --programs 24 --no-triage"));

        Self {
            home,
            announced: finding_ids(&searched.rows()),
            merged: BTreeSet::new(),
            search_time: start.elapsed().min(Duration::from_secs(1)),
            merge_time: Duration::from_millis(100),
        }
    }

    /// Kills a search just after it announces a finding, which is when that could be lost. The
    /// search has a new workspace, because it announces the most there.
    fn kill_new_search(&self, workspace: &str, rng: &mut impl Rng) -> Killed {
        let wait = Duration::from_millis(rng.random_range(0..20));
        let findings = rng.random_range(1..8);
        let line = format!("{SEARCH} --no-triage --dir {workspace}");

        let killed = self.kill_after(&line, findings, wait);
        self.assert_holds(workspace, &killed.announced);
        killed
    }

    fn kill_search(&mut self, rng: &mut impl Rng) -> Killed {
        self.kill_within(SEARCH, self.search_time * 2, rng)
    }

    fn kill_reduction(&mut self, rng: &mut impl Rng) -> Killed {
        let index = rng.random_range(0..self.announced.len());
        let line = format!("reduce {}", self.announced.iter().nth(index).unwrap());
        self.kill_within(&line, self.search_time * 4, rng)
    }

    fn kill_merge(&mut self, rng: &mut impl Rng) -> Killed {
        let killed = self.kill_within(MERGE, self.merge_time, rng);

        // What an earlier merge brought is still there.
        if !self.merged.is_empty() {
            self.assert_holds(MERGED_WORKSPACE, &self.merged);
        }

        // The next merge mends the rest.
        let start = Instant::now();
        assert_eq!(self.home.json(MERGE).code, 0);
        self.merge_time = start.elapsed();
        self.merged = self.announced.clone();
        self.assert_holds(MERGED_WORKSPACE, &self.merged);

        let count = |workspace| self.open(workspace).finding_count().unwrap();
        assert!(count(MERGED_WORKSPACE) >= count(MAIN_WORKSPACE));
        killed
    }

    /// Kills a command at a random moment, and checks the main workspace.
    fn kill_within(&mut self, line: &str, longest: Duration, rng: &mut impl Rng) -> Killed {
        let killed = self.kill_after(line, 0, longest.mul_f64(rng.random()));

        self.announced.extend(killed.announced.iter().cloned());
        self.assert_holds(MAIN_WORKSPACE, &self.announced);
        killed
    }

    /// Runs a command, and kills it `wait` after it has announced so many `findings`.
    fn kill_after(&self, line: &str, findings: usize, wait: Duration) -> Killed {
        let mut command = self.home.command(&format!("--json {line}"));
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .map(|line| line.unwrap().parse::<Value>().unwrap());

        let mut rows: Vec<Value> = Vec::new();
        while rows.iter().filter(|row| row["event"] == "finding").count() < findings {
            rows.push(output.next().unwrap());
        }

        // A thread goes on reading, so that a full pipe never holds the child up.
        let status = std::thread::scope(|scope| {
            scope.spawn(|| rows.extend(output));
            std::thread::sleep(wait);
            child.kill().unwrap();
            child.wait().unwrap()
        });

        self.home.assert_tidy();
        let has_error = rows.iter().any(|row| !row["error"].is_null());
        assert!(!has_error, "{line}: {rows:?}");

        Killed {
            announced: finding_ids(&rows),
            was_at_work: status.code().is_none(),
        }
    }

    fn assert_holds(&self, workspace: &str, ids: &BTreeSet<String>) {
        let store = self.open(workspace);

        // Taking a snapshot checks the whole database for damage.
        store.snapshot().unwrap();
        for id in ids {
            store.finding(&id.clone().into()).unwrap();
        }
    }

    fn open(&self, workspace: &str) -> Store {
        Store::open(&self.home.path(workspace)).unwrap().unwrap()
    }
}

fn finding_ids(rows: &[Value]) -> BTreeSet<String> {
    rows.iter()
        .filter(|row| row["event"] != "cause")
        .filter_map(|row| row["id"].as_str().map(String::from))
        .collect()
}
