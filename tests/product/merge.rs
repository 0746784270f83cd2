use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use bloathound::domain::{Closer, Culprit, Finding, Mark, Side, Status, Strength};
use bloathound::store::{KEPT_PER_CAUSE, Keep, Snapshot, Store};
use proptest::prelude::*;
use serde_json::json;

use crate::campaign::announced;
use crate::check::ANY;
use crate::scan::contents;
use crate::store::findings;
use crate::support::home::Home;

fn search(more: &str) -> String {
    format!("run --generator builtin --no-triage {ANY} {more}")
}

pub fn stored(home: &Home, options: &str) -> HashSet<String> {
    home.json(&format!("list --findings --filter all {options}"))
        .rows()
        .iter()
        .map(|row| row["id"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn shards_are_disjoint_and_merge_into_the_whole_in_any_order() {
    let home = Home::new();
    let [one, two] = [1, 2].map(|shard| {
        announced(
            &home
                .json(&search(&format!("--programs 10 --shard {shard}/2")))
                .rows(),
        )
    });
    assert!(one.len() > 5 && one.is_disjoint(&two));
    assert_eq!(
        announced(
            &home
                .json(&search("--programs 20 --seed 0 --dir whole"))
                .rows()
        ),
        &one | &two
    );

    let causes = |shard: u32| -> HashSet<String> {
        home.json(&format!("list --shard {shard}/2"))
            .rows()
            .iter()
            .map(|row| row["id"].as_str().unwrap().to_owned())
            .collect()
    };
    let shared = (&causes(1) & &causes(2)).into_iter().next().unwrap();
    home.run(&format!("mark {shared} wont-fix --note early --shard 2/2"));
    home.run(&format!("mark {shared} reported --note late --shard 1/2"));
    let before = contents(&home.path(".bloathound/shards"));
    assert_eq!(home.json("merge").last()["findings"], one.len() + two.len());
    home.run("merge --dir other .bloathound/shards/2 .bloathound/shards/1 .bloathound/shards/2 .bloathound other");
    assert_eq!(contents(&home.path(".bloathound/shards")), before);
    for line in ["list --filter all", "list --findings --filter all", "stats"] {
        assert_eq!(
            home.json(line).out,
            home.json(&format!("{line} --dir other")).out
        );
    }
    let (cause, log) = (
        home.json("list --filter reported").last(),
        home.run(&format!("show {shared} --log")).out,
    );
    assert_eq!(
        json!([
            cause["id"],
            cause["note"],
            home.json("stats").last()["programs"]
        ]),
        json!([shared, "late", 20])
    );
    assert!(log.contains("marked wont-fix: early"));
    home.assert_tidy();
}

#[test]
fn a_killed_shard_is_merged_as_far_as_it_got_and_a_damaged_one_is_named() {
    let home = Home::new();
    let mut child = home
        .command(&format!("--json {}", search("--dir killed")))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let events: Vec<_> = lines
        .by_ref()
        .take(15)
        .map(|line| serde_json::from_str(&line.unwrap()).unwrap())
        .collect();
    assert_eq!(home.run("merge killed --dir while-running").code, 0);
    child.kill().unwrap();
    child.wait().unwrap();

    home.run(&search("--programs 12 --dir sound"));
    let whole = std::fs::read(home.path("sound/workspace.sqlite")).unwrap();
    let mut flipped = whole.clone();
    let magic = (0..whole.len()).filter(|&at| whole[at..].starts_with(b"\x28\xb5\x2f\xfd"));
    magic.for_each(|at| flipped[at + 30] ^= 1);
    for (name, bytes) in [
        ("cut", &whole[..whole.len() / 2]),
        ("text", b"no database, whatever its name"),
        ("flipped", &flipped),
        ("empty", b""),
    ] {
        home.write(&format!("{name}/workspace.sqlite"), bytes);
    }
    let before = contents(&home.path("killed"));
    let merged = home.json("merge cut killed text absent flipped empty");
    assert_eq!(
        json!([merged.code, merged.last()["skipped"]]),
        json!([2, ["cut", "text", "absent", "flipped", "empty"]])
    );
    assert!(
        ["", "--dir while-running"]
            .iter()
            .all(|options| stored(&home, options).is_superset(&announced(&events)))
    );
    assert_eq!(contents(&home.path("killed")), before);
}

fn merge(into: &Store, inputs: &[&Path]) {
    inputs
        .iter()
        .for_each(|input| into.absorb(&Snapshot::of(input).unwrap()).unwrap());
    into.settle().unwrap();
}

fn blamed(mut finding: Finding, name: &str) -> Finding {
    let culprit = Culprit {
        name: name.into(),
        side: Side::Suspect,
        flags: vec![format!("-fno-{name}")],
    };
    finding.explanation = Some(
        Closer {
            culprit,
            strength: Strength::WinsBack,
            size: 1,
        }
        .into(),
    );
    finding
}

#[test]
fn a_later_snapshot_replaces_an_earlier_and_a_status_follows_its_finding() {
    let (finding, [shard, main]) = (findings(), [(); 2].map(|()| tempfile::tempdir().unwrap()));
    let [theirs, ours] = [&shard, &main].map(|dir| Store::create(dir.path()).unwrap());
    let put = |paddings: std::ops::Range<usize>| {
        theirs
            .write(|writer| {
                paddings
                    .into_iter()
                    .try_for_each(|at| writer.put_finding(&finding(at), Keep::IfRoom).map(drop))
            })
            .unwrap()
    };
    put(100..105 + KEPT_PER_CAUSE as usize);
    merge(&ours, &[shard.path()]);
    ours.write(|writer| {
        writer.mark(&Mark {
            cause: finding(100).cause(),
            status: Status::Confirmed,
            note: "mine".to_owned(),
        })
    })
    .unwrap();
    put(400..403);
    let explained = blamed(finding(100), "pass");
    theirs
        .write(|writer| writer.put_finding(&explained, Keep::Always))
        .unwrap();
    merge(&ours, &[shard.path(), shard.path()]);
    assert_eq!(
        (
            ours.finding_count().unwrap(),
            ours.finding(&explained.id()).unwrap()
        ),
        (KEPT_PER_CAUSE + 8, explained.clone())
    );
    assert_eq!(ours.cause(&explained.cause()).unwrap().note, "mine");
}

#[test]
fn random_workspaces_merge_the_same_in_any_order_and_twice() {
    let finding = findings();
    let config = ProptestConfig {
        cases: 40,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let step = (0..3_usize, 0..8_usize, 0..5_u8);
    proptest!(config, |(steps in prop::collection::vec(step, 1..30))| {
            let dirs = [(); 5].map(|()| tempfile::tempdir().unwrap());
            let stores = dirs.each_ref().map(|dir| Store::create(dir.path()).unwrap());
            for (shard, at, what) in steps {
                let explained = blamed(finding(100 + at), ["x", "y", "z"][at % 3]);
                stores[shard].write(|writer| {
                    writer.put_finding(&if what % 4 == 0 { finding(100 + at) } else { explained.clone() }, Keep::Always)?;
                    match what {
                        2 => writer.mark(&Mark { cause: explained.cause(), status: Status::Reported, note: format!("{shard} {at}") }),
                        4 => writer.mark(&Mark { cause: finding(100).cause(), status: Status::WontFix, note: format!("{shard}") }),
    // It reduces to a program that another culprit has reached before.
                        3 => {
                            let other = Finding { is_reduced: true, ..blamed(finding(at % 2), ["x", "y"][at % 2]) };
                            writer.put_finding(&other, Keep::Always)?;
                            writer.put_reduction(&explained, &Finding { explanation: explained.explanation.clone(), ..other }).map(drop)
                        }
                        _ => Ok(()),
                    }
                }).unwrap();
            }
            let [a, b, c, ..] = dirs.each_ref().map(|dir| dir.path());
            merge(&stores[3], &[a, b, c]);
            [c, a, b, c].into_iter().for_each(|input| merge(&stores[4], &[input]));
            let [one, other] = [3, 4].map(|at| {
                let causes = stores[at].causes().unwrap().into_iter();
                causes.map(|cause| (stores[at].findings_of(&cause.id).unwrap(), cause)).collect::<Vec<_>>()
            });
            prop_assert_eq!(one, other);
        });
}
