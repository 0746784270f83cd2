//! `repro.sh` exits 1 only for its fault, 0 only where that is gone, and otherwise 125.

use std::process::Command;

use crate::check::{ANY, SUM};
use crate::reduce::fragile;
use crate::support::home::{Home, ran};
use crate::triage::case;

/// The exit statuses that `git bisect run` reads as bad, good and skip.
pub const FAULT_IS_THERE: i32 = 1;
pub const FAULT_IS_GONE: i32 = 0;
pub const UNTESTABLE: i32 = 125;

/// Shell scripts that stand in for a compiler.
const PLAIN: &str = "exec cc \"$@\"";
const ALWAYS_SMALL: &str = "exec cc \"$@\" -Os";
const ALWAYS_LARGE: &str = "exec cc \"$@\" -O0";
const SLEEPING: &str = "exec sleep 600";
const EMPTY_OBJECT: &str = "exec cc -c -x c /dev/null -o out.o";

/// What a commit can be that neither has the fault nor is free of it.
const BROKEN_COMPILERS: &[&str] = &[
    "exit 1",
    "exit 0",
    "echo text >out.o",
    "echo 'error: no' >&2; exit 4",
    "echo 'f.c:1:1: internal compiler error: in expand, at y.cc:3' >&2; \
     echo '0x12 fold(tree)' >&2; exit 1",
    "kill -SEGV $$",
];

fn home_with_source() -> Home {
    let home = Home::new();
    home.write("f.c", SUM);
    home
}

/// Writes the report of `f.c` under these flags.
fn report(home: &Home, flags: &str) {
    let id = home.json(&format!("check f.c --save {flags}")).id();
    let reported = home.run(&format!("report {id} -o report --no-triage --timeout 1"));
    assert_eq!(reported.code, 0);
}

/// Prepares `repro.sh`, with a script in the home folder as its suspect.
fn repro(home: &Home, suspect: &str) -> Command {
    let mut command = Command::new(home.path("report/repro.sh"));
    command.env("SUSPECT", home.path(suspect));
    command
}

/// The status of `repro.sh` for a suspect that is this shell script.
fn status_with(home: &Home, compiler: &str) -> i32 {
    home.script("other", compiler);
    ran(&mut repro(home, "other")).code
}

fn assert_broken_compilers_are_skipped(home: &Home) {
    for broken in BROKEN_COMPILERS {
        assert_eq!(status_with(home, broken), UNTESTABLE, "{broken}");
    }
}

#[test]
fn of_a_size() {
    let home = home_with_source();
    home.script("mycc", PLAIN);

    report(&home, "--suspect './mycc -O0' --reference 'cc -Os'");

    assert_broken_compilers_are_skipped(&home);
    assert_eq!(status_with(&home, EMPTY_OBJECT), UNTESTABLE);
    assert_eq!(status_with(&home, SLEEPING), UNTESTABLE);
    assert_eq!(status_with(&home, PLAIN), FAULT_IS_THERE);
    assert_eq!(status_with(&home, ALWAYS_SMALL), FAULT_IS_GONE);
}

#[test]
fn of_a_crash() {
    /// The same crash, from another line of the compiler.
    const MOVED: &str = "echo 'f.c:2:9: internal compiler error: in fold, at z.cc:99' >&2; exit 1";

    let home = home_with_source();

    report(&home, fragile(&home, "total"));

    assert_broken_compilers_are_skipped(&home);
    assert_eq!(status_with(&home, MOVED), FAULT_IS_THERE);
    assert_eq!(status_with(&home, PLAIN), FAULT_IS_GONE);
    assert_eq!(status_with(&home, SLEEPING), UNTESTABLE);
}

#[test]
fn of_a_hang() {
    const ENDLESS: &str = "if grep -qs total f.c; then while :; do :; done; fi; exec cc \"$@\"";
    const FLAGS: &str = "--suspect './endless -Os' --reference 'cc -Os' --timeout 1";

    let home = home_with_source();
    home.script("endless", ENDLESS);

    report(&home, FLAGS);

    assert_broken_compilers_are_skipped(&home);
    assert_eq!(status_with(&home, ENDLESS), FAULT_IS_THERE);
    assert_eq!(status_with(&home, SLEEPING), FAULT_IS_THERE);

    // The limit is raised, so that a busy machine does not make a sound compiler seem to hang.
    home.script("mended", PLAIN);
    let mended = ran(repro(&home, "mended").env("LIMIT", "60"));
    assert_eq!(mended.code, FAULT_IS_GONE);
}

#[test]
#[ignore = "needs sanitizer runtimes and Landlock"]
fn of_wrong_code_that_never_ends() {
    const MISCOMPILING: &str =
        "[ -f f.c ] && sed -i 's/return total/for (;;);&/' f.c; exec cc \"$@\"";
    const FLAGS: &str = "--validate --suspect './wrong -O0' --reference 'cc -O0'";

    let home = home_with_source();
    home.script("wrong", MISCOMPILING);

    report(&home, FLAGS);

    assert_broken_compilers_are_skipped(&home);
    assert_eq!(status_with(&home, MISCOMPILING), FAULT_IS_THERE);
    assert_eq!(status_with(&home, PLAIN), FAULT_IS_GONE);
}

/// Makes a repository `compiler`, with a commit for each of these versions of `cc.sh`.
fn commit_versions(home: &Home, versions: &[&str]) {
    home.shell(
        "git init -q compiler && cd compiler && \
         git config user.name test && git config user.email test@example.org",
    );

    for (number, version) in versions.iter().enumerate() {
        home.script("compiler/cc.sh", version);
        home.shell(&format!(
            "cd compiler && git add cc.sh && git commit -q --allow-empty -m 'version {number}'"
        ));
    }
}

#[test]
#[ignore = "needs git and ccache"]
fn git_bisect_finds_the_commit_behind_a_launcher() {
    // Each version has the same size and date, which is all that ccache knows a compiler by.
    const VERSIONS: &[&str] = &[
        ALWAYS_SMALL,
        "exit 1; \"$@\" -Os",
        ALWAYS_SMALL,
        ALWAYS_SMALL,
        ALWAYS_LARGE,
        ALWAYS_LARGE,
    ];
    const BUILD_AND_TEST: &str = "touch -d 2020-01-01 cc.sh; SUSPECT=./cc.sh ../report/repro.sh";

    let home = home_with_source();
    let behind_ccache = ANY
        .replace("'cc -O0'", "'ccache cc -O0'")
        .replace("'cc -Os'", "'ccache gcc -Os'");
    report(&home, &behind_ccache);
    commit_versions(&home, VERSIONS);

    home.shell(&format!(
        "cd compiler && git bisect start HEAD HEAD~5 && git bisect run sh -c '{BUILD_AND_TEST}'"
    ));

    let first_bad = home.shell("cd compiler && git log -1 --format=%s refs/bisect/bad");
    assert_eq!(first_bad.out, "version 4\n");
}

#[test]
fn the_listing_of_a_source_in_latin_1_compiles_to_the_same() {
    let home = Home::new();
    home.write("f.c", case("latin1_crlf.c"));

    report(&home, ANY);

    let text = home.read("report/report.md");
    let first_block = text.split("```").nth(1).unwrap();
    home.write("listed/f.c", first_block.strip_prefix("c\n").unwrap());
    home.shell("cc -Os -c f.c && cd listed && cc -Os -c f.c && cmp f.o ../f.o");
}
