//! The store's rules, on made-up findings.

use rusqlite::Connection;
use tempfile::TempDir;

use super::*;
use crate::domain::samples::{comparison, dated, explained, finding};
use crate::domain::{Cause, Finding, Kind, Mark, Status};

const FORMAT_1: &[u8] = include_bytes!("../../tests/formats/1/workspace.sqlite");

fn empty() -> (TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(folder.path()).unwrap();
    (folder, store)
}

fn of_format_1() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(DATABASE), FORMAT_1).unwrap();
    folder
}

fn raw(folder: &TempDir) -> Connection {
    Connection::open(folder.path().join(DATABASE)).unwrap()
}

fn found(source: &str) -> Finding {
    finding(&comparison(Kind::Pipeline, "gcc -Os", "gcc -O2"), source)
}

fn put(store: &Store, finding: &Finding, keep: Keep) -> Filed {
    store
        .write(|writer| writer.put_finding(finding, keep))
        .unwrap()
}

fn only_cause(store: &Store) -> Cause {
    let [cause] = store.causes().unwrap().try_into().unwrap();
    cause
}

#[test]
fn a_finding_comes_back_as_it_went_in() {
    let (_folder, store) = empty();
    let finding = explained(found("int f;"), "sra");

    put(&store, &finding, Keep::Always);

    assert_eq!(store.finding(&finding.id()).unwrap(), finding);
}

#[test]
fn a_status_follows_a_finding_to_the_cause_of_its_culprit() {
    let (_folder, store) = empty();
    let unexplained = found("int f;");
    put(&store, &unexplained, Keep::Always);
    let mark = Mark {
        cause: unexplained.cause(),
        status: Status::Reported,
        note: "PR1".to_owned(),
    };
    store.write(|writer| writer.mark(&mark)).unwrap();

    let filed = put(&store, &explained(unexplained.clone(), "sra"), Keep::Always);

    let cause = only_cause(&store);
    assert!(filed.opened_cause && !filed.is_new);
    assert_eq!(
        (
            cause.key.reason.to_string().as_str(),
            cause.status,
            cause.note.as_str()
        ),
        ("sra", Status::Reported, "PR1")
    );
    assert_eq!(store.cause(&unexplained.cause()).unwrap().id, cause.id);
}

#[test]
fn a_full_cause_counts_a_worse_finding_and_keeps_a_better_one() {
    let (_folder, store) = empty();
    let long = |number: u64| found(&format!("int f{number:0>200};"));
    store
        .write(|writer| {
            (0..KEPT_PER_CAUSE)
                .try_for_each(|number| writer.put_finding(&long(number), Keep::IfRoom).map(drop))
        })
        .unwrap();

    assert!(!put(&store, &long(KEPT_PER_CAUSE), Keep::IfRoom).is_kept);
    assert!(put(&store, &found("int f;"), Keep::IfRoom).is_kept);
    assert_eq!(only_cause(&store).findings, KEPT_PER_CAUSE + 2);
}

#[test]
fn groups_and_ranks_are_worked_out_again_when_the_rules_change() {
    let (folder, store) = empty();
    let sra = explained(found("int f;"), "sra");
    let pre = explained(found("int g;"), "pre");
    put(&store, &sra, Keep::Always);
    put(&store, &pre, Keep::Always);
    let before = store.causes().unwrap();

    // Older rules, which put both findings in one cause, and ranked and labelled them otherwise.
    let older_rules = format!(
        "UPDATE findings SET cause = '{0}', own_cause = '{0}', merit = 0, builds = '', gap = NULL;
         UPDATE meta SET value = '0' WHERE key = 'rules'",
        sra.cause()
    );
    raw(&folder).execute_batch(&older_rules).unwrap();

    let reopened = Store::open(folder.path()).unwrap().unwrap();
    assert_eq!(reopened.causes().unwrap(), before);
}

#[test]
fn a_migrated_workspace_has_the_tables_of_a_new_one() {
    let columns = |folder: &TempDir| {
        let sql = "SELECT t.name || ' ' || c.name || ' ' || c.type || ' ' || c.\"notnull\"
            FROM sqlite_schema AS t, pragma_table_info(t.name) AS c ORDER BY t.name, c.cid";
        sql::rows(&raw(folder), sql, [], |row| row.get::<_, String>(0)).unwrap()
    };
    let old = of_format_1();
    let (new, _store) = empty();

    Store::open(old.path()).unwrap();

    assert_eq!(columns(&old), columns(&new));
}

#[test]
fn a_migration_that_fails_half_way_changes_nothing() {
    let folder = of_format_1();
    let origins = || {
        sql::rows(&raw(&folder), "SELECT origin FROM programs", [], |row| {
            row.get::<_, String>(0)
        })
        .unwrap()
    };
    let before = origins();
    let trap = "CREATE TRIGGER trap BEFORE UPDATE ON causes BEGIN SELECT raise(ABORT, 'no'); END";
    raw(&folder).execute_batch(trap).unwrap();

    assert!(Store::open(folder.path()).is_err());
    assert_eq!(
        (migrate::format(&raw(&folder)).unwrap(), origins()),
        (1, before)
    );

    raw(&folder).execute_batch("DROP TRIGGER trap").unwrap();
    assert!(
        !Store::open(folder.path())
            .unwrap()
            .unwrap()
            .causes()
            .unwrap()
            .is_empty()
    );
}

#[test]
fn a_workspace_in_which_an_older_release_is_running_is_read_and_left_alone() {
    let folder = of_format_1();
    let _older_campaign = Lock::take(folder.path()).unwrap().unwrap();

    let store = Store::open(folder.path()).unwrap().unwrap();

    let best = store.causes().unwrap()[0].best.clone();
    assert_eq!(store.finding(&best).unwrap().id(), best);
    assert!(store.write(|_| Ok(())).is_err());
    assert_eq!(migrate::format(&raw(&folder)).unwrap(), 1);
}

#[test]
fn one_damaged_finding_does_not_stop_a_migration() {
    let folder = of_format_1();
    let damage =
        "UPDATE findings SET judgement = '{\"suspect\": 1, \"notes\": [2]}' WHERE rowid = 1;
        UPDATE findings SET explanation = 'no JSON' WHERE rowid = 2";
    raw(&folder).execute_batch(damage).unwrap();

    assert!(
        !Store::open(folder.path())
            .unwrap()
            .unwrap()
            .causes()
            .unwrap()
            .is_empty()
    );
}

#[test]
fn a_row_is_a_culprit_and_a_first_bad_release_whatever_the_comparison() {
    let (_folder, store) = empty();
    let of_versions = comparison(Kind::Version, "gcc-12 -Os", "gcc-10 -Os");
    let since_12 = [("10.1.0", 40), ("11.1.0", 40)];
    let since_11 = [("10.1.0", 40), ("11.1.0", 60)];

    for finding in [
        dated(found("int a;"), &since_12),
        dated(finding(&of_versions, "int b;"), &since_12),
        dated(finding(&of_versions, "int c;"), &since_11),
    ] {
        put(&store, &explained(finding, "sra"), Keep::Always);
    }

    let mut rows: Vec<_> = (store.causes().unwrap().iter())
        .map(|cause| (cause.title(), cause.findings))
        .collect();
    rows.sort();
    assert_eq!(
        rows,
        [
            ("gcc 11 regression: sra".to_owned(), 1),
            ("gcc 12 regression: sra".to_owned(), 2)
        ]
    );
}

#[test]
fn old_gaps_of_one_shape_stay_apart_until_they_have_a_culprit() {
    let of_levels = dated(found("int a;"), &[("11.1.0", 60)]);
    let across = comparison(Kind::Cross, "gcc-12 -Os", "clang -Os");
    let of_families = dated(finding(&across, "int b;"), &[("11.1.0", 60)]);

    assert_ne!(of_levels.cause(), of_families.cause());
    assert_eq!(
        explained(of_levels, "sra").cause(),
        explained(of_families, "sra").cause()
    );
}

#[test]
fn a_status_a_note_and_an_old_id_follow_a_finding_that_is_dated() {
    for status in [Status::Reported, Status::Fixed] {
        let (_folder, store) = empty();
        let undated = Finding {
            is_reduced: true,
            ..explained(found("int f;"), "sra")
        };
        put(&store, &undated, Keep::Always);
        let mark = Mark {
            cause: undated.cause(),
            status,
            note: "PR1".to_owned(),
        };
        store.write(|writer| writer.mark(&mark)).unwrap();

        let dated = dated(undated.clone(), &[("11.3.0", 40)]);
        put(&store, &dated, Keep::Always);
        // A copy that has waited in a queue takes nothing away.
        put(&store, &undated, Keep::Always);

        let cause = store.cause(&undated.cause()).unwrap();
        assert_eq!(cause.id, dated.cause());
        assert_eq!(
            (cause.status, &*cause.note, cause.is_new),
            (status, "PR1", false)
        );
        assert_eq!(store.finding(&dated.id()).unwrap(), dated);
    }
}
