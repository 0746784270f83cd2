//! Workspaces merge into the same whole, in any order and however often.

use std::collections::HashSet;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use bloathound::domain::{
    Cause, Closer, Culprit, Finding, FindingRow, Mark, Side, Status, Strength,
};
use bloathound::store::{KEPT_PER_CAUSE, Keep, Snapshot, Store};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::campaign::announced;
use crate::check::ANY;
use crate::scan::contents;
use crate::store::{findings, put_if_room};
use crate::support::home::Home;

/// The bytes that each compressed value in a workspace starts with.
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

/// The ids of all the findings in a workspace.
pub fn stored(home: &Home, options: &str) -> HashSet<String> {
    listed_ids(home, &format!("--findings --filter all {options}"))
}

fn listed_ids(home: &Home, options: &str) -> HashSet<String> {
    let rows = home.json(&format!("list {options}")).rows();
    rows.iter()
        .map(|row| row["id"].as_str().unwrap().to_owned())
        .collect()
}

fn search_line(options: &str) -> String {
    format!("run --generator builtin --no-triage {ANY} {options}")
}

#[test]
fn shards_are_disjoint_and_merge_into_the_whole_in_any_order() {
    const MERGE_IN_ANOTHER_ORDER: &str = "merge --dir other \
        .bloathound/shards/2 .bloathound/shards/1 .bloathound/shards/2 .bloathound other";

    let home = Home::new();
    let search = |options| announced(&home.json(&search_line(options)).rows());
    let first = search("--programs 10 --shard 1/2");
    let second = search("--programs 10 --shard 2/2");
    assert!(first.len() > 5);
    assert!(first.is_disjoint(&second));
    let whole = search("--programs 20 --seed 0 --dir whole");
    assert_eq!(whole, &first | &second);

    // The shards give one cause different marks.
    let in_both = &listed_ids(&home, "--shard 1/2") & &listed_ids(&home, "--shard 2/2");
    let shared = in_both.into_iter().next().unwrap();
    home.run(&format!("mark {shared} wont-fix --note early --shard 2/2"));
    home.run(&format!("mark {shared} reported --note late --shard 1/2"));

    // Merging changes no shard, and its order makes no difference.
    let before = contents(&home.path(".bloathound/shards"));
    let merged = home.json("merge").last();
    assert_eq!(merged["findings"], first.len() + second.len());
    home.run(MERGE_IN_ANOTHER_ORDER);
    assert_eq!(contents(&home.path(".bloathound/shards")), before);
    for line in ["list --filter all", "list --findings --filter all", "stats"] {
        let in_main = home.json(line).out;
        let in_other = home.json(&format!("{line} --dir other")).out;
        assert_eq!(in_main, in_other);
    }

    // The later mark wins, and the log keeps the earlier.
    let reported = home.json("list --filter reported").last();
    let log = home.run(&format!("show {shared} --log")).out;
    assert_eq!(reported["id"], shared);
    assert_eq!(reported["note"], "late");
    assert_eq!(home.json("stats").last()["programs"], 20);
    assert!(log.contains("marked wont-fix: early"));
    home.assert_tidy();
}

#[test]
fn a_killed_shard_is_merged_as_far_as_it_got_and_a_damaged_one_is_named() {
    let home = Home::new();
    let mut command = home.command(&format!("--json {}", search_line("--dir killed")));
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    let events: Vec<Value> = output
        .by_ref()
        .take(15)
        .map(|line| serde_json::from_str(&line.unwrap()).unwrap())
        .collect();
    assert_eq!(home.run("merge killed --dir while-running").code, 0);
    child.kill().unwrap();
    child.wait().unwrap();
    write_damaged_workspaces(&home);
    let before = contents(&home.path("killed"));

    let merged = home.json("merge cut killed text absent flipped empty");

    let damaged = json!(["cut", "text", "absent", "flipped", "empty"]);
    assert_eq!(merged.code, 2);
    assert_eq!(merged.last()["skipped"], damaged);
    for options in ["", "--dir while-running"] {
        assert!(stored(&home, options).is_superset(&announced(&events)));
    }
    assert_eq!(contents(&home.path("killed")), before);
}

/// Writes the workspaces `cut`, `text`, `flipped` and `empty`.
fn write_damaged_workspaces(home: &Home) {
    home.run(&search_line("--programs 12 --dir sound"));
    let sound = fs::read(home.path("sound/workspace.sqlite")).unwrap();

    // One bit is flipped within each compressed value.
    let mut flipped = sound.clone();
    for (offset, bytes) in sound.windows(ZSTD_MAGIC.len()).enumerate() {
        if bytes == ZSTD_MAGIC {
            flipped[offset + 30] ^= 1;
        }
    }

    home.write("cut/workspace.sqlite", &sound[..sound.len() / 2]);
    home.write("text/workspace.sqlite", "no database, whatever its name");
    home.write("flipped/workspace.sqlite", flipped);
    home.write("empty/workspace.sqlite", "");
}

/// A store in a temporary folder.
struct Workspace {
    store: Store,
    folder: TempDir,
}

impl Workspace {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::create(folder.path()).unwrap();
        Self { store, folder }
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn merge(&self, inputs: &[&Self]) {
        for input in inputs {
            let snapshot = Snapshot::of(input.path()).unwrap();
            self.store.absorb(&snapshot).unwrap();
        }
        self.store.settle().unwrap();
    }

    /// Each cause, with its findings.
    fn inbox(&self) -> Vec<(Vec<FindingRow>, Cause)> {
        let causes = self.store.causes().unwrap();
        causes
            .into_iter()
            .map(|cause| (self.store.findings_of(&cause.id).unwrap(), cause))
            .collect()
    }
}

/// Gives a finding a culprit, and with that another cause.
fn blamed(mut finding: Finding, name: &str) -> Finding {
    let culprit = Culprit {
        name: name.into(),
        side: Side::Suspect,
        flags: vec![format!("-fno-{name}")],
    };
    let closer = Closer {
        culprit,
        strength: Strength::WinsBack,
        size: 1,
    };
    finding.explanation = Some(closer.into());
    finding
}

#[test]
fn a_later_snapshot_replaces_an_earlier_and_a_status_follows_its_finding() {
    let finding = findings();
    let shard = Workspace::new();
    let main = Workspace::new();

    // The shard finds five more than a cause keeps. It is merged, and the cause is marked.
    let paddings = 100..105 + KEPT_PER_CAUSE as usize;
    put_if_room(&shard.store, paddings.map(&finding));
    main.merge(&[&shard]);
    let mark = Mark {
        cause: finding(100).cause(),
        status: Status::Confirmed,
        note: "mine".to_owned(),
    };
    main.store.write(|writer| writer.mark(&mark)).unwrap();

    // The shard finds three more, explains one of the first, and is merged twice over.
    put_if_room(&shard.store, (400..403).map(&finding));
    let explained = blamed(finding(100), "pass");
    shard
        .store
        .write(|writer| writer.put_finding(&explained, Keep::Always))
        .unwrap();
    main.merge(&[&shard, &shard]);

    assert_eq!(main.store.finding_count().unwrap(), KEPT_PER_CAUSE + 8);
    assert_eq!(main.store.finding(&explained.id()).unwrap(), explained);
    assert_eq!(main.store.cause(&explained.cause()).unwrap().note, "mine");
}

/// One thing that happens in one of three shards.
#[derive(Debug)]
struct Step {
    shard: usize,
    /// Which of a few findings it is about.
    number: usize,
    action: Action,
}

#[derive(Debug, Clone, Copy)]
enum Action {
    Find,
    Explain,
    ExplainAndReport,
    /// The finding reduces to a program that another culprit has reached before.
    ExplainAndReduce,
    /// The cause of the unexplained findings is marked `wont-fix`.
    FindAndDismiss,
}

fn any_step() -> impl Strategy<Value = Step> {
    const ACTIONS: [Action; 5] = [
        Action::Find,
        Action::Explain,
        Action::ExplainAndReport,
        Action::ExplainAndReduce,
        Action::FindAndDismiss,
    ];

    (0..3_usize, 0..8_usize, 0..ACTIONS.len() as u8).prop_map(|(shard, number, action)| Step {
        shard,
        number,
        action: ACTIONS[usize::from(action)],
    })
}

impl Step {
    fn apply(&self, store: &Store, finding: &impl Fn(usize) -> Finding) -> anyhow::Result<()> {
        let Self { shard, number, .. } = *self;
        let unexplained = finding(100 + number);
        let explained = blamed(unexplained.clone(), ["x", "y", "z"][number % 3]);

        store.write(|writer| {
            let found = match self.action {
                Action::Find | Action::FindAndDismiss => &unexplained,
                _ => &explained,
            };
            writer.put_finding(found, Keep::Always)?;

            match self.action {
                Action::Find | Action::Explain => Ok(()),
                Action::ExplainAndReport => writer.mark(&Mark {
                    cause: explained.cause(),
                    status: Status::Reported,
                    note: format!("{shard} {number}"),
                }),
                Action::FindAndDismiss => writer.mark(&Mark {
                    cause: finding(100).cause(),
                    status: Status::WontFix,
                    note: format!("{shard}"),
                }),
                Action::ExplainAndReduce => {
                    let mut reduced = blamed(finding(number % 2), ["x", "y"][number % 2]);
                    reduced.is_reduced = true;
                    writer.put_finding(&reduced, Keep::Always)?;

                    reduced.explanation = explained.explanation.clone();
                    writer.put_reduction(&explained, &reduced).map(drop)
                }
            }
        })
    }
}

#[test]
fn random_workspaces_merge_the_same_in_any_order_and_twice() {
    let finding = findings();
    let config = ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };

    proptest!(config, |(steps in prop::collection::vec(any_step(), 1..30))| {
        let shards = [Workspace::new(), Workspace::new(), Workspace::new()];
        for step in steps {
            step.apply(&shards[step.shard].store, &finding).unwrap();
        }
        let [first, second, third] = &shards;

        let all_at_once = Workspace::new();
        all_at_once.merge(&[first, second, third]);
        let one_by_one = Workspace::new();
        for shard in [third, first, second, third] {
            one_by_one.merge(&[shard]);
        }

        prop_assert_eq!(all_at_once.inbox(), one_by_one.inbox());
    });
}
