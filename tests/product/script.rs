//! `repro.sh` exits 1 only for its fault, 0 only where that is gone, and otherwise 125.

use std::process::Command;

use crate::check::{ANY, SUM};
use crate::support::home::{Home, ran};

/// Writes the report of `f.c` under these flags.
fn report(home: &Home, flags: &str) {
    let id = home.json(&format!("check f.c --save {flags}")).last()["id"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(
        home.run(&format!("report {id} -o report --no-triage --timeout 1"))
            .code,
        0
    );
}

/// The script's status for a suspect that is this shell script.
fn status_with(home: &Home, compiler: &str) -> i32 {
    home.script("other", compiler);
    ran(Command::new(home.path("report/repro.sh")).env("SUSPECT", home.path("other"))).code
}

/// What a commit can be that neither has the fault nor is free of it.
fn assert_broken_compilers_are_skipped(home: &Home) {
    let other_crash = "echo 'f.c:1:1: internal compiler error: in expand, at y.cc:3' >&2; echo '0x12 fold(tree)' >&2; exit 1";
    for broken in [
        "exit 1",
        "exit 0",
        "echo text >out.o",
        "echo 'error: no' >&2; exit 4",
        other_crash,
        "kill -SEGV $$",
    ] {
        assert_eq!(status_with(home, broken), 125, "{broken}");
    }
}

fn home_with_source() -> Home {
    let home = Home::new();
    home.write("f.c", SUM);
    home
}

#[test]
fn of_a_size() {
    let home = home_with_source();
    home.script("mycc", "exec cc \"$@\"");
    report(&home, "--suspect './mycc -O0' --reference 'cc -Os'");

    assert_broken_compilers_are_skipped(&home);
    for broken in ["exec cc -c -x c /dev/null -o out.o", "exec sleep 600"] {
        assert_eq!(status_with(&home, broken), 125, "{broken}");
    }
    assert_eq!(
        ["exec cc \"$@\"", "exec cc \"$@\" -Os"].map(|compiler| status_with(&home, compiler)),
        [1, 0]
    );
}

#[test]
fn of_a_crash() {
    let home = home_with_source();
    report(&home, crate::reduce::fragile(&home, "total"));

    assert_broken_compilers_are_skipped(&home);
    let moved = "echo 'f.c:2:9: internal compiler error: in fold, at z.cc:99' >&2; exit 1";
    assert_eq!(
        [moved, "exec cc \"$@\"", "exec sleep 600"].map(|compiler| status_with(&home, compiler)),
        [1, 0, 125]
    );
}

#[test]
fn of_a_hang() {
    let home = home_with_source();
    let endless = "if grep -qs total f.c; then while :; do :; done; fi; exec cc \"$@\"";
    home.script("endless", endless);
    report(
        &home,
        "--suspect './endless -Os' --reference 'cc -Os' --timeout 1",
    );

    assert_broken_compilers_are_skipped(&home);
    assert_eq!(
        [endless, "exec sleep 600"].map(|compiler| status_with(&home, compiler)),
        [1, 1]
    );
    home.script("mended", "exec cc \"$@\"");
    assert_eq!(
        ran(Command::new(home.path("report/repro.sh"))
            .env("SUSPECT", home.path("mended"))
            .env("LIMIT", "60"))
        .code,
        0
    );
}

#[test]
#[ignore = "needs sanitizer runtimes and Landlock"]
fn of_wrong_code_that_never_ends() {
    let home = home_with_source();
    let miscompiling = "[ -f f.c ] && sed -i 's/return total/for (;;);&/' f.c; exec cc \"$@\"";
    home.script("wrong", miscompiling);
    report(
        &home,
        "--validate --suspect './wrong -O0' --reference 'cc -O0'",
    );

    assert_broken_compilers_are_skipped(&home);
    assert_eq!(
        [miscompiling, "exec cc \"$@\""].map(|compiler| status_with(&home, compiler)),
        [1, 0]
    );
}

#[test]
#[ignore = "needs git and ccache"]
fn git_bisect_finds_the_commit_behind_a_launcher() {
    let home = home_with_source();
    report(
        &home,
        &ANY.replace("'cc -O0'", "'ccache cc -O0'")
            .replace("'cc -Os'", "'ccache gcc -Os'"),
    );

    // Each version has the same size and date, which is all that ccache knows a compiler by.
    let versions = [
        "exec cc \"$@\" -Os",
        "exit 1; \"$@\" -Os",
        "exec cc \"$@\" -Os",
        "exec cc \"$@\" -Os",
        "exec cc \"$@\" -O0",
        "exec cc \"$@\" -O0",
    ];
    home.shell(
        "git init -q compiler && cd compiler && git config user.name test && git config user.email test@example.org",
    );
    for (number, version) in versions.iter().enumerate() {
        home.script("compiler/cc.sh", version);
        home.shell(&format!(
            "cd compiler && git add cc.sh && git commit -q --allow-empty -m 'version {number}'"
        ));
    }

    let build_and_test = "touch -d 2020-01-01 cc.sh; SUSPECT=./cc.sh ../report/repro.sh";
    home.shell(&format!(
        "cd compiler && git bisect start HEAD HEAD~5 && git bisect run sh -c '{build_and_test}'"
    ));
    assert_eq!(
        home.shell("cd compiler && git log -1 --format=%s refs/bisect/bad")
            .out,
        "version 4\n"
    );
}

#[test]
fn the_listing_of_a_source_in_latin_1_compiles_to_the_same() {
    let home = Home::new();
    home.write("f.c", crate::triage::case("latin1_crlf.c"));
    report(&home, ANY);

    let text = std::fs::read_to_string(home.path("report/report.md")).unwrap();
    home.write(
        "listed/f.c",
        text.split("```")
            .nth(1)
            .unwrap()
            .strip_prefix("c\n")
            .unwrap(),
    );
    home.shell("cc -Os -c f.c && cd listed && cc -Os -c f.c && cmp f.o ../f.o");
}
