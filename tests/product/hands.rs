//! What users really type, and what happens around a command while it runs.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::check::{ANY, SUM};
use crate::support::home::{BINARY, Home, Ran, eventually, ran};
use crate::support::terminal::Terminal;

/// A home with one stored finding, and its row.
fn with_finding() -> (Home, Value) {
    let home = Home::new();
    home.write("f.c", SUM);
    let row = home.json(&format!("check f.c --save {ANY}")).last();
    (home, row)
}

#[test]
fn a_workspace_that_is_deleted_under_a_run_is_an_error() {
    let home = Home::new();
    let mut command = home.command(&format!(
        "run --for 10m --generator builtin --no-triage {ANY}"
    ));
    let run = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("it has found something", || {
        !home.json("list").out.is_empty()
    });
    eventually("it is deleted", || {
        std::fs::remove_dir_all(home.path(".bloathound")).is_ok()
    });

    let output = run.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("was deleted"));
    assert!(!String::from_utf8_lossy(&output.stdout).contains("findings"));
}

#[test]
fn so_is_one_that_is_deleted_under_a_reduction() {
    let home = Home::new();
    home.write("f.c", format!("int unneeded(void) {{ return 1; }}\n{SUM}"));
    home.script(
        "remover",
        "sed -i 1d \"$2\" && \"$1\" && rm -r \"$HOME/.bloathound\"",
    );

    let reduced = home.run(&format!("reduce f.c --with ./remover {ANY}"));
    assert!(
        reduced.code == 2 && reduced.err.contains("was deleted"),
        "{}",
        reduced.err
    );
}

#[test]
fn files_of_the_users_own_are_not_overwritten() {
    let (home, row) = with_finding();
    let report = format!("report {} --no-triage", row["id"].as_str().unwrap());
    for (line, name) in [
        ("report --all", "index.md"),
        (&report, "repro.sh"),
        ("corpus --chains", "train.jsonl"),
    ] {
        home.write(&format!("{name}.d/{name}"), "mine");
        assert!(
            home.run(&format!("{line} -o {name}.d"))
                .err
                .contains("holds other files")
        );
        assert_eq!(
            std::fs::read_to_string(home.path(&format!("{name}.d/{name}"))).unwrap(),
            "mine"
        );

        // What it wrote itself, it writes again.
        assert_eq!(
            [(); 2].map(|()| home.run(&format!("{line} -o {name}.new")).code),
            [0, 0]
        );
    }
}

#[test]
fn a_closed_pipe_does_not_change_the_exit_status() {
    let (home, row) = with_finding();
    let rerun = format!("rerun {}", row["id"].as_str().unwrap());
    let cases = [
        (format!("check f.c {ANY}"), 1),
        (format!("--json scan f.c --no-triage {ANY}"), 1),
        (rerun, 1),
        ("list".into(), 0),
    ];
    for (line, status) in cases {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            home.command(&line).stdout(writer).status().unwrap().code(),
            Some(status),
            "{line}"
        );
    }
}

/// Runs bloathound after a shell command that mounts something, in a namespace of its own.
fn after_mounting(home: &Home, mount: &str, line: &str) -> Ran {
    let script = format!("{mount} && exec \"$0\" {line}");
    let arguments = ["--map-root-user", "--mount", "sh", "-c", &script, BINARY];
    ran(Command::new("unshare")
        .args(arguments)
        .current_dir(home.path(""))
        .envs(home.env()))
}

#[test]
#[ignore = "needs user namespaces"]
fn a_read_only_workspace_can_be_read() {
    let (home, row) = with_finding();
    let id = row["id"].as_str().unwrap();
    let mount = "mount --bind .bloathound .bloathound && mount -o remount,bind,ro .bloathound";

    let lines = [
        ("list", 0),
        (&format!("show {id} --log"), 0),
        ("stats", 0),
        (&format!("rerun {id}"), 1),
        ("report --all -o out", 0),
    ];
    for (line, status) in lines {
        let read = after_mounting(&home, mount, line);
        assert!(
            read.code == status && !read.out.is_empty(),
            "{line}: {}",
            read.err
        );
    }
    assert!(
        after_mounting(&home, mount, &format!("mark {id} fixed"))
            .err
            .contains("can only be read")
    );
    assert_eq!(
        after_mounting(&home, mount, "merge .bloathound --dir copy").code,
        0
    );
}

#[test]
#[ignore = "needs user namespaces"]
fn a_full_or_noexec_temporary_folder_is_named() {
    let (home, _) = with_finding();
    let check = format!("check f.c --validate {ANY}");
    assert!(
        after_mounting(&home, "mount -t tmpfs -o noexec none tmp", &check)
            .out
            .contains("is mounted noexec")
    );

    home.write("bad.c", "int = ;");
    let unlimited = after_mounting(
        &home,
        "mount -t tmpfs -o size=0 none tmp",
        &format!("check bad.c {ANY}"),
    );
    assert!(unlimited.err.contains("bad.c:1"), "{}", unlimited.err);

    for size in ["4k", "16k", "64k"] {
        let full = after_mounting(
            &home,
            &format!("mount -t tmpfs -o size={size} none tmp"),
            &check,
        );
        assert!(
            full.code == 2 && full.err.contains("TMPDIR"),
            "{size}: {}{}",
            full.out,
            full.err
        );
    }
}

#[test]
fn values_are_taken_as_people_type_them() {
    let (home, row) = with_finding();
    let id = row["id"].as_str().unwrap().to_uppercase();
    for status in ["wontfix", "WONT-FIX", "\"Won't fix\""] {
        assert_eq!(
            home.json(&format!("mark {id} {status}")).last()["status"],
            "wont-fix"
        );
    }
    assert_eq!(home.json("list --filter wontfix").rows().len(), 1);

    let printed = home.run(&format!("show {id} -o -"));
    assert!(printed.out == SUM && !home.path("-").exists());
    assert!(
        home.run(&format!("report {id} -o -"))
            .err
            .contains("a folder is written here")
    );

    home.run(&format!("check f.c --save --dir=~/ws {ANY}"));
    assert!(home.path("ws/workspace.sqlite").exists() && !home.path("~").exists());

    assert!(
        home.run("check f.c --suspect 'cc -os' --reference 'cc -O2'")
            .err
            .contains("write -Os")
    );
    assert_eq!(
        ["1B", "'9999 bytes'"].map(|least| home
            .run(&format!("check f.c --min-bytes {least} {ANY}"))
            .code),
        [1, 0]
    );

    let run = home.json(&format!(
        "run --for 0.02M --generator builtin,mutate --no-triage --dir run {ANY}"
    ));
    assert!(run.code == 0 && run.last()["seconds"].as_f64() > Some(1.0));

    home.write(
        "bloathound.toml",
        "min-percent = \"9999%\"\nmin-bytes = \"1 B\"\n",
    );
    assert_eq!(home.run(&format!("check f.c {ANY}")).code, 0);
}

#[test]
fn list_takes_the_shared_flags_as_filters_and_other_flags_get_a_warning() {
    let (home, own) = with_finding();
    home.run(&format!(
        "run --programs 4 --seed 1 --generator builtin --no-triage {ANY}"
    ));
    let listed = |flags: &str| home.json(&format!("list {flags}")).rows();
    let all = listed("--findings").len();

    let generated = listed("--findings --generator Builtin");
    assert!(generated.len() == all - 1 && generated.iter().all(|row| row["id"] != own["id"]));
    let largest = listed("--findings")
        .iter()
        .filter_map(|row| row["gap"].as_i64())
        .max()
        .unwrap();
    let gaps: Vec<Value> = listed(&format!("--findings --min-bytes {largest}"))
        .iter()
        .map(|row| row["gap"].clone())
        .collect();
    assert!(!gaps.is_empty() && gaps.iter().all(|gap| *gap == largest));

    let counts = [
        "--language c --findings",
        "--language rust",
        "--generator mutate",
        "--min-bytes 99999",
    ];
    assert_eq!(counts.map(|flags| listed(flags).len()), [all, 0, 0, 0]);

    assert!(
        home.run("list --generator nonsense")
            .err
            .contains("there is no generator `nonsense`")
    );
    let warned = home.run("list --no-triage --language c");
    assert_eq!(
        json!([warned.code, warned.err]),
        json!([
            0,
            "warning: --no-triage does not apply to `list`, and is ignored\n"
        ])
    );
}

#[test]
fn a_label_from_before_triage_reads_as_a_guess() {
    let (home, _) = with_finding();
    assert!(home.run("list").out.trim_end().ends_with('?'));
    assert!(
        !home.json("list").last()["title"]
            .as_str()
            .unwrap()
            .ends_with('?')
    );
}

#[test]
#[ignore = "needs clang-22"]
fn an_object_format_that_is_not_read_is_named() {
    let (home, _) = with_finding();
    for (target, format) in [
        ("wasm32", "WebAssembly"),
        ("arm64-apple-macos", "Mach-O"),
        ("x86_64-windows-gnu", "COFF"),
    ] {
        let clang = format!("clang-22 --target={target}");
        let refused = home.run(&format!(
            "check f.c --suspect '{clang} -O0' --reference '{clang} -Os'"
        ));
        assert!(refused.err.contains(format), "{}", refused.err);
    }
}

#[test]
fn rustcs_first_real_error_is_named() {
    let home = Home::new();
    home.write(
        "f.rs",
        "#[unsafe(no_mangle)]\npub fn f() -> i32 { absent }\n",
    );
    let refused =
        home.run("check f.rs --suspect 'rustc -Copt-level=0' --reference 'rustc -Copt-level=z'");
    assert!(
        refused.err.contains("cannot find value `absent`"),
        "{}",
        refused.err
    );
}

#[test]
fn after_a_report_the_explorer_marks_the_cause_that_it_shows() {
    let (home, first) = with_finding();
    home.write("h.c", format!("{SUM}static char unused[400] = {{1}};\n"));
    let second = home.json(&format!("check h.c --save {ANY}")).last();
    let short = |row: &Value| row["cause"].as_str().unwrap()[..8].to_owned();

    let mut terminal = Terminal::start(
        &home,
        &format!("open {} --no-triage {ANY}", short(&first)),
        (120, 40),
    );
    terminal
        .see("paused")
        .press("w")
        .see("wrote")
        .press("\x1b")
        .see("▶");
    terminal
        .press("s")
        .see(&format!("Status of 1 cause: {}", short(&first)))
        .press("rep\r\r")
        .see("unused[400]");
    terminal
        .press("s")
        .see(&format!("Status of 1 cause: {}", short(&second)));
    assert_eq!(terminal.press("\x1bq").end(), 0);
}
