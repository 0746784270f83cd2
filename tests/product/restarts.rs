//! A command that is killed at a random moment leaves nothing behind, and gives its usual answer when
//! it is run again. `KILLS_EACH` sets how often each is killed.

use std::process::Stdio;
use std::time::Instant;
use std::{env, thread};

use bloathound::domain::Seed;
use bloathound::store::Store;
use rand::RngExt;
use serde_json::{Value, json};

use crate::support::home::{Home, Ran};
use crate::{bisect, formats, history, images, toolchains};

/// `prepare` makes a new user, with whatever must live as long. `answer` is what they have got from `line`.
fn check<Kept>(
    prepare: impl Fn() -> (Home, Kept),
    line: &str,
    answer: impl Fn(&Home, &Ran) -> Value,
) {
    let wanted: u32 = env::var("KILLS_EACH").map_or(2, |count| count.parse().unwrap());

    let (home, _kept) = prepare();
    let start = Instant::now();
    let undisturbed = home.json(line);
    let mut longest_wait = start.elapsed();
    let usual = answer(&home, &undisturbed);
    assert!(undisturbed.code < 2, "{}", undisturbed.err);

    let mut rng = Seed(20).rng();
    let mut kills = 0;
    while kills < wanted {
        let (home, _kept) = prepare();
        let mut command = home.command(line);
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();

        let wait = longest_wait.mul_f64(rng.random());
        thread::sleep(wait);
        child.kill().unwrap();
        if child.wait().unwrap().code().is_some() {
            // It had ended, so the first run was a slow one.
            longest_wait = wait;
            continue;
        }
        kills += 1;
        home.assert_tidy();

        let again = home.json(line);
        assert_eq!(
            again.code, undisturbed.code,
            "after {wait:?}: {}",
            again.err
        );
        assert_eq!(answer(&home, &again), usual, "after {wait:?}");

        // Taking a snapshot checks the whole database for damage.
        if let Some(store) = Store::open(&home.path(".bloathound")).unwrap() {
            store.snapshot().unwrap();
        }
    }
}

/// The values of some fields in each of `rows`.
fn columns(rows: &[Value], fields: &[&str]) -> Value {
    assert!(!rows.is_empty());

    let values = |row: &Value| Value::from_iter(fields.iter().map(|field| row[field].clone()));
    rows.iter().map(values).collect()
}

#[test]
fn installing() {
    let line = "toolchain install gcc@91..94";
    check(toolchains::with_mirror, line, |home, _| {
        let sizes = ["91", "92", "93", "94"].map(|version| history::size_on(home, version));
        assert!(sizes.iter().all(Value::is_u64), "{sizes:?}");
        json!([toolchains::installed(home), sizes])
    });
}

#[test]
fn migrating() {
    let prepare = || (formats::home_with(&formats::rarities()), ());
    check(prepare, "list --findings", |_, listed| {
        columns(&listed.rows(), &["id", "cause", "gap", "source"])
    });
}

#[test]
fn dating() {
    let prepare = || {
        let (home, channel) = toolchains::with_mirror();
        home.run("toolchain install gcc@91..94");
        home.run("check f.c --save --suspect 'gcc-94 -Os' --reference 'gcc-91 -Os'");
        home.run("check f.c --save --suspect 'gcc-93 -Os' --reference 'gcc-92 -Os'");
        (home, channel)
    };
    check(prepare, "history --all", |home, _| {
        columns(
            &home.json("list").rows(),
            &["title", "findings", "first_bad"],
        )
    });
}

#[test]
#[ignore = "needs git"]
fn bisecting() {
    let prepare = || (bisect::with_history(&bisect::TWO_FAULTS), ());
    let line = format!("bisect b.c {}", bisect::RECIPE);

    check(prepare, &line, |home, bisected| {
        let checkout = home.shell("cd repo && git status -s && git worktree list | wc -l");
        json!([bisected.last()["commit"]["subject"], checkout.out])
    });
}

#[test]
fn building_an_image() {
    let line = format!(
        "scan 'my project' {} {} --no-triage",
        images::MAKE,
        images::BUILDS
    );

    check(
        || (images::project(), ()),
        &line,
        |home, scanned| {
            let tree = home.shell("find 'my project' -type f -printf '%p %s\\n' | sort");
            json!([
                scanned.last()["totals"][0]["growth"].as_i64().unwrap(),
                tree.out
            ])
        },
    );
}
