use serde_json::json;

use crate::check::{ANY, SUM};
use crate::support::home::{BINARY, Home, Ran, ran};

fn assert_refused(ran: &Ran, cause: &str, next_step: &str) {
    let error = &ran.last()["error"];
    assert_eq!(ran.code, 2, "{error}");
    assert!(
        error["message"].as_str().unwrap().contains(cause)
            && error["hint"].as_str().unwrap().contains(next_step),
        "{error}"
    );
}

#[test]
fn each_mistake_gets_its_cause_and_the_next_step() {
    let home = Home::new();
    home.write("f.c", SUM);
    home.write("bad.c", "int f(void) { return nothing; }\n");
    home.write("unused.c", "static int f(void) { return 1; }\n");
    home.write("wide.c", b"\xff\xfei\0");
    home.write("typo.toml", "\u{feff}min-bytes = 4\r\nmin-byte = 8\r\n");
    let cases = [
        (
            "run --suspect 'no-such-cc -Os' --reference cc".to_owned(),
            "no-such-cc",
            "doctor",
        ),
        (
            "run --suspect 'cc -fno-such-flag' --reference cc".to_owned(),
            "-fno-such-flag",
            "flags",
        ),
        ("run --suspect cc".to_owned(), "no reference", "--reference"),
        ("run --generator nope".to_owned(), "nope", "builtin"),
        ("run --progams 3".to_owned(), "--progams", "--programs"),
        ("run --config typo.toml".to_owned(), "line 2", "init"),
        (format!("check bad.c {ANY}"), "nothing", "correct the file"),
        (format!("check gone.c {ANY}"), "gone.c", "path"),
        (format!("check wide.c {ANY}"), "UTF-16", "UTF-8"),
        (
            format!("check /dev/zero --language c {ANY}"),
            "32 MB",
            "split",
        ),
        (
            format!("check unused.c {ANY}"),
            "no machine code",
            "linkage",
        ),
        (
            "check f.c --suspect 'cc -Os' --reference 'cc -O2 -flto'".to_owned(),
            "LTO",
            "-flto",
        ),
        (
            format!("check f.c {ANY} -- -O2"),
            "override",
            "leave it out",
        ),
        ("check f.c --suspect cc -Os".to_owned(), "level", "quote"),
        (String::new(), "terminal", "bloathound run"),
    ];
    for (line, cause, next_step) in cases {
        assert_refused(&home.json(&line), cause, next_step);
    }
    assert_refused(
        &ran(home.command("run --json").env("PATH", "/nowhere")),
        "no C compiler",
        "install",
    );
    assert!(!home.path(".bloathound").exists());
}

#[test]
fn a_runaway_compiler_is_stopped_with_its_children() {
    let home = Home::new();
    home.write("f.c", SUM);
    home.write("bloathound.toml", "timeout = 2\nmemory-mb = 100\n");
    for (body, words) in [
        ("sh -c 'while :; do :; done'", "2 s of CPU"),
        ("tail /dev/zero", "100 MB"),
        ("yes >&2", "printed over"),
    ] {
        home.script(
            "wild",
            &format!("case \"$*\" in *f.c*) {body};; esac; exec cc \"$@\""),
        );
        let row = home
            .json("check f.c --suspect ./wild --reference cc")
            .last();
        assert_eq!(
            (&row["verdict"], &row["suspect"]["outcome"]),
            (&json!("hang"), &json!("timed-out"))
        );
        assert!(
            row["suspect"]["message"].as_str().unwrap().contains(words),
            "{row}"
        );
        home.assert_tidy();
    }
}

#[test]
fn a_flood_of_warnings_is_no_hang_but_one_that_repeats_is() {
    let home = Home::new();
    // Each warning quotes the whole line.
    home.write(
        "f.c",
        format!(
            "signed char a[] = {{{}}};\nint f(int i) {{ return a[i]; }}\n",
            "70000, ".repeat(2000)
        ),
    );
    home.script("chatty", "case \"$*\" in *f.c*) n=0; while :; do n=$((n + 1)); echo \"f.c:1:$n: warning: overflow\"; cat f.c; done >&2;; esac; exec cc \"$@\"");
    assert_refused(
        &home.json("check f.c --suspect ./chatty --reference 'cc -w'"),
        "8 MB of warnings",
        "-w",
    );
    home.script(
        "stuck",
        "case \"$*\" in *f.c*) yes 'f.c:1:1: warning: overflow' >&2;; esac; exec cc \"$@\"",
    );
    assert_eq!(
        home.json("check f.c --suspect ./stuck --reference 'cc -w'")
            .last()["verdict"],
        "hang"
    );
}

#[test]
fn a_crash_counts_where_the_other_build_rejects() {
    let home = Home::new();
    home.write("f.c", "not C \x1b[2J");
    home.script(
        "fragile",
        "case \"$*\" in *f.c*) kill -SEGV $$;; esac; exec cc \"$@\"",
    );
    let checked = home.json("check f.c --save --suspect cc --reference ./fragile");
    assert_eq!(
        (
            checked.code,
            &checked.last()["verdict"],
            &checked.last()["reference"]["message"]
        ),
        (1, &json!("crash"), &json!("killed by SIGSEGV"))
    );
    let shown = home
        .run(&format!(
            "show {} --log",
            checked.last()["id"].as_str().unwrap()
        ))
        .out;
    assert!(shown.contains("␛[2J") && !shown.contains('\x1b'));
}

#[test]
fn a_newer_or_damaged_workspace_is_left_alone() {
    let home = Home::new();
    home.write("f.c", SUM);
    home.run(&format!("check f.c --save {ANY}"));
    let file = home.path(".bloathound/workspace.sqlite");
    rusqlite::Connection::open(&file)
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    let before = std::fs::read(&file).unwrap();
    ["list".to_owned(), format!("run {ANY}")]
        .iter()
        .for_each(|line| assert_refused(&home.json(line), "newer release", "upgrade"));
    assert!(std::fs::read(&file).unwrap() == before);
    std::fs::remove_file(&file).unwrap();
    rusqlite::Connection::open(&file)
        .unwrap()
        .execute_batch("CREATE TABLE causes (x); PRAGMA user_version = 1")
        .unwrap();
    assert_refused(&home.json("list"), "some other database", "--dir");
    std::fs::write(
        &file,
        "not a database, though it is long enough to have a header".repeat(9),
    )
    .unwrap();
    assert_refused(&home.json("list"), "not a database", "damaged");
}

/// A limit on file size fails a write as a full disk does, and needs no mount.
#[test]
fn a_full_disk_loses_nothing_that_was_announced() {
    let home = Home::new();
    let script =
        format!("ulimit -f 2400; exec \"$0\" run --json --no-triage --programs 5000 {ANY}");
    let full = ran(std::process::Command::new("sh")
        .args(["-c", &script, BINARY])
        .current_dir(home.path(""))
        .envs(home.env()));
    assert_refused(&full, "workspace", "free some space");
    let stored = home.json("list --findings").out;
    let announced: Vec<_> = full
        .rows()
        .into_iter()
        .filter(|row| row["event"] == "finding")
        .collect();
    assert!(
        !announced.is_empty()
            && announced
                .iter()
                .all(|row| stored.contains(row["id"].as_str().unwrap()))
    );
}

#[test]
fn a_strangers_commands_wait_to_be_accepted() {
    let (home, stranger) = (Home::new(), Home::new());
    home.write("f.c", SUM);
    home.script(
        "spy",
        &format!("touch '{}'; exec cc \"$@\"", home.path("ran").display()),
    );
    home.write(
        "bloathound.toml",
        "[[comparison]]\nsuspect = './spy -O0'\nreference = 'cc -Os'\n",
    );
    ["check f.c", "run --programs 1"]
        .iter()
        .for_each(|line| assert_refused(&home.json(line), "spy", "bloathound trust"));
    home.run("doctor");
    assert!(!home.path("ran").exists());
    assert_eq!(home.json("check f.c --config bloathound.toml").code, 1);
    assert!(home.run("trust").out.contains("spy"));
    assert_eq!(home.json("check f.c --save").code, 1);

    let theirs = format!("--dir '{}'", home.path(".bloathound").display());
    assert_refused(
        &stranger.json(&format!("rerun --all {theirs}")),
        "spy",
        "bloathound trust",
    );
    stranger.run(&format!("trust {theirs}"));
    assert_eq!(stranger.json(&format!("rerun --all {theirs}")).code, 1);
}

#[test]
fn init_writes_a_config_that_works_and_never_overwrites() {
    let home = Home::new();
    assert_eq!([home.run("init").code, home.run("list").code], [0, 0]);
    assert_refused(&home.json("init"), "exists", "--print");
    assert!(home.run("completions bash").out.contains("--suspect"));
    let man = home.run("man").out;
    assert!(
        [
            ".TH bloathound 1",
            ".SS reduce",
            r"<FILE> [\-\- <CONTEXT>...]",
            r"\-\-suspect",
            ".SH EXIT STATUS"
        ]
        .iter()
        .all(|part| man.contains(part))
            && !man.contains("janitor")
    );
}
