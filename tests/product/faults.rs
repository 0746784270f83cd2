//! Mistakes, runaway compilers and damaged workspaces get an error that says what to do next.

use std::fs;
use std::process::Command;

use rusqlite::Connection;

use crate::campaign::announced;
use crate::check::{ANY, SUM};
use crate::support::home::{BINARY, Home, Ran, ran};

/// Checks that a command failed, with `cause` in its message and `next_step` in its hint.
fn assert_refused(ran: &Ran, cause: &str, next_step: &str) {
    let error = &ran.last()["error"];
    assert_eq!(ran.code, 2, "{error}");

    let message = error["message"].as_str().unwrap();
    let hint = error["hint"].as_str().unwrap();
    assert!(message.contains(cause), "{error}");
    assert!(hint.contains(next_step), "{error}");
}

/// Each is a command line, words of its error, and words of its hint. `{ANY}` stands for `ANY`.
const MISTAKES: [(&str, &str, &str); 15] = [
    (
        "run --suspect 'no-such-cc -Os' --reference cc",
        "no-such-cc",
        "doctor",
    ),
    (
        "run --suspect 'cc -fno-such-flag' --reference cc",
        "-fno-such-flag",
        "flags",
    ),
    ("run --suspect cc", "no reference", "--reference"),
    ("run --generator nope", "nope", "builtin"),
    ("run --progams 3", "--progams", "--programs"),
    ("run --config typo.toml", "line 2", "init"),
    ("check bad.c {ANY}", "nothing", "correct the file"),
    ("check gone.c {ANY}", "gone.c", "path"),
    ("check wide.c {ANY}", "UTF-16", "UTF-8"),
    ("check /dev/zero --language c {ANY}", "32 MB", "split"),
    ("check unused.c {ANY}", "no machine code", "linkage"),
    (
        "check f.c --suspect 'cc -Os' --reference 'cc -O2 -flto'",
        "LTO",
        "-flto",
    ),
    ("check f.c {ANY} -- -O2", "override", "leave it out"),
    ("check f.c --suspect cc -Os", "level", "quote"),
    ("", "terminal", "bloathound run"),
];

#[test]
fn each_mistake_gets_its_cause_and_the_next_step() {
    let home = Home::new();
    home.write("f.c", SUM);
    home.write("bad.c", "int f(void) { return nothing; }\n");
    home.write("unused.c", "static int f(void) { return 1; }\n");
    home.write("wide.c", b"\xff\xfei\0");
    home.write("typo.toml", "\u{feff}min-bytes = 4\r\nmin-byte = 8\r\n");

    for (line, cause, next_step) in MISTAKES {
        let line = line.replace("{ANY}", ANY);
        assert_refused(&home.json(&line), cause, next_step);
    }

    let without_compilers = ran(home.command("run --json").env("PATH", "/nowhere"));
    assert_refused(&without_compilers, "no C compiler", "install");

    assert!(!home.path(".bloathound").exists());
}

/// The script of a compiler that runs `misbehaviour` when it is given `f.c`, and is `cc` otherwise.
fn compiler_that(misbehaviour: &str) -> String {
    format!("case \"$*\" in *f.c*) {misbehaviour};; esac; exec cc \"$@\"")
}

#[test]
fn a_runaway_compiler_is_stopped_with_its_children() {
    let home = Home::new();
    home.write("f.c", SUM);
    home.write("bloathound.toml", "timeout = 2\nmemory-mb = 100\n");

    for (misbehaviour, words) in [
        ("sh -c 'while :; do :; done'", "2 s of CPU"),
        ("tail /dev/zero", "100 MB"),
        ("yes >&2", "printed over"),
    ] {
        home.script("wild", &compiler_that(misbehaviour));

        let checked = home.json("check f.c --suspect ./wild --reference cc");

        let row = checked.last();
        let message = row["suspect"]["message"].as_str().unwrap();
        assert_eq!(row["verdict"], "hang");
        assert_eq!(row["suspect"]["outcome"], "timed-out");
        assert!(message.contains(words), "{row}");
        home.assert_tidy();
    }
}

#[test]
fn a_flood_of_warnings_is_no_hang_but_one_that_repeats_is() {
    // Each of these warnings has a new column, and quotes the whole long line.
    const FLOODS: &str = "n=0; while :; do n=$((n + 1)); \
        echo \"f.c:1:$n: warning: overflow\"; cat f.c; done >&2";
    const REPEATS: &str = "yes 'f.c:1:1: warning: overflow' >&2";
    let home = Home::new();
    let too_large = "70000, ".repeat(2000);
    let source = format!("signed char a[] = {{{too_large}}};\nint f(int i) {{ return a[i]; }}\n");
    home.write("f.c", source);

    home.script("chatty", &compiler_that(FLOODS));
    let flooded = home.json("check f.c --suspect ./chatty --reference 'cc -w'");
    assert_refused(&flooded, "8 MB of warnings", "-w");

    home.script("stuck", &compiler_that(REPEATS));
    let repeated = home.json("check f.c --suspect ./stuck --reference 'cc -w'");
    assert_eq!(repeated.last()["verdict"], "hang");
}

#[test]
fn a_crash_counts_where_the_other_build_rejects() {
    let home = Home::new();
    home.write("f.c", "not C \x1b[2J");
    home.script("fragile", &compiler_that("kill -SEGV $$"));

    let checked = home.json("check f.c --save --suspect cc --reference ./fragile");

    let row = checked.last();
    assert_eq!(checked.code, 1);
    assert_eq!(row["verdict"], "crash");
    assert_eq!(row["reference"]["message"], "killed by SIGSEGV");

    // The source's escape sequence is shown as text, and does not reach the terminal.
    let id = row["id"].as_str().unwrap();
    let shown = home.run(&format!("show {id} --log")).out;
    assert!(shown.contains("␛[2J"));
    assert!(!shown.contains('\x1b'));
}

#[test]
fn a_newer_or_damaged_workspace_is_left_alone() {
    let home = Home::new();
    home.write("f.c", SUM);
    home.run(&format!("check f.c --save {ANY}"));
    let file = home.path(".bloathound/workspace.sqlite");

    Connection::open(&file)
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    let before = fs::read(&file).unwrap();
    for line in ["list", &format!("run {ANY}")] {
        assert_refused(&home.json(line), "newer release", "upgrade");
    }
    assert!(fs::read(&file).unwrap() == before);

    fs::remove_file(&file).unwrap();
    Connection::open(&file)
        .unwrap()
        .execute_batch("CREATE TABLE causes (x); PRAGMA user_version = 1")
        .unwrap();
    assert_refused(&home.json("list"), "some other database", "--dir");

    let garbage = "not a database, though it is long enough to have a header".repeat(9);
    fs::write(&file, garbage).unwrap();
    assert_refused(&home.json("list"), "not a database", "damaged");
}

#[test]
fn a_full_disk_loses_nothing_that_was_announced() {
    let home = Home::new();
    // A limit on file size fails a write as a full disk does, and needs no mount.
    let script =
        format!("ulimit -f 2400; exec \"$0\" run --json --no-triage --programs 5000 {ANY}");

    let run = ran(Command::new("sh")
        .args(["-c", &script, BINARY])
        .current_dir(home.path(""))
        .envs(home.env()));

    assert_refused(&run, "workspace", "free some space");
    let stored = home.json("list --findings").out;
    let ids = announced(&run.rows());
    assert!(!ids.is_empty());
    assert!(ids.iter().all(|id| stored.contains(id)));
}

#[test]
fn a_strangers_commands_wait_to_be_accepted() {
    const CONFIG: &str = "[[comparison]]\nsuspect = './spy -O0'\nreference = 'cc -Os'\n";
    let home = Home::new();
    let trace = home.path("ran");
    let spy = format!("touch '{}'; exec cc \"$@\"", trace.display());
    home.write("f.c", SUM);
    home.script("spy", &spy);
    home.write("bloathound.toml", CONFIG);

    // A config that merely lies in the folder runs nothing.
    for line in ["check f.c", "run --programs 1"] {
        assert_refused(&home.json(line), "spy", "bloathound trust");
    }
    home.run("doctor");
    assert!(!trace.exists());

    // The user accepts it by naming it, or with `trust`.
    assert_eq!(home.json("check f.c --config bloathound.toml").code, 1);
    assert!(home.run("trust").out.contains("spy"));
    assert_eq!(home.json("check f.c --save").code, 1);

    // Another user must accept the commands that the workspace has stored.
    let stranger = Home::new();
    let workspace = format!("--dir '{}'", home.path(".bloathound").display());
    let rerun = format!("rerun --all {workspace}");
    assert_refused(&stranger.json(&rerun), "spy", "bloathound trust");
    stranger.run(&format!("trust {workspace}"));
    assert_eq!(stranger.json(&rerun).code, 1);
}

#[test]
fn init_writes_a_config_that_works_and_never_overwrites() {
    let home = Home::new();

    assert_eq!(home.run("init").code, 0);
    assert_eq!(home.run("list").code, 0);
    assert_refused(&home.json("init"), "exists", "--print");

    assert!(home.run("completions bash").out.contains("--suspect"));

    let manual = home.run("man").out;
    for part in [
        ".TH bloathound 1",
        ".SS reduce",
        r"<FILE> [\-\- <CONTEXT>...]",
        r"\-\-suspect",
        ".SH EXIT STATUS",
    ] {
        assert!(manual.contains(part), "{part}");
    }
    assert!(!manual.contains("janitor"));
}
