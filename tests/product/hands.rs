//! What users really type, and what happens around a command while it runs.

use std::process::{Command, Stdio};
use std::{fs, io};

use serde_json::Value;

use crate::check::{ANY, SUM};
use crate::support::home::{BINARY, Home, Ran, eventually, ran};
use crate::support::terminal::Terminal;

/// A home with one stored finding, and that finding's row.
fn home_with_finding() -> (Home, Value) {
    let home = Home::new();
    home.write("f.c", SUM);
    let finding = home.json(&format!("check f.c --save {ANY}")).last();
    (home, finding)
}

fn assert_says(ran: &Ran, words: &str) {
    assert!(ran.err.contains(words), "{}", ran.err);
}

#[test]
fn a_workspace_that_is_deleted_under_a_run_is_an_error() {
    let home = Home::new();
    let line = format!("run --for 10m --generator builtin --no-triage {ANY}");
    let campaign = home
        .command(&line)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("it has found something", || {
        !home.json("list").out.is_empty()
    });

    eventually("it is deleted", || {
        fs::remove_dir_all(home.path(".bloathound")).is_ok()
    });

    let output = campaign.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("was deleted"));
    assert!(!String::from_utf8_lossy(&output.stdout).contains("findings"));
}

#[test]
fn so_is_one_that_is_deleted_under_a_reduction() {
    const DELETES_WORKSPACE: &str = "sed -i 1d \"$2\" && \"$1\" && rm -r \"$HOME/.bloathound\"";
    let home = Home::new();
    home.write("f.c", format!("int unneeded(void) {{ return 1; }}\n{SUM}"));
    home.script("remover", DELETES_WORKSPACE);

    let reduction = home.run(&format!("reduce f.c --with ./remover {ANY}"));

    assert_eq!(reduction.code, 2, "{}", reduction.err);
    assert_says(&reduction, "was deleted");
}

#[test]
fn files_of_the_users_own_are_not_overwritten() {
    let (home, finding) = home_with_finding();
    let report = format!("report {} --no-triage", finding["id"].as_str().unwrap());

    for (line, name) in [
        ("report --all", "index.md"),
        (&report, "repro.sh"),
        ("corpus --chains", "train.jsonl"),
    ] {
        let users_file = format!("{name}.d/{name}");
        home.write(&users_file, "mine");

        let refused = home.run(&format!("{line} -o {name}.d"));

        assert_says(&refused, "holds other files");
        assert_eq!(fs::read_to_string(home.path(&users_file)).unwrap(), "mine");

        // A command does overwrite a folder that it wrote itself.
        let into_new_folder = format!("{line} -o {name}.new");
        assert_eq!(home.run(&into_new_folder).code, 0);
        assert_eq!(home.run(&into_new_folder).code, 0);
    }
}

#[test]
fn a_closed_pipe_does_not_change_the_exit_status() {
    let (home, finding) = home_with_finding();
    let id = finding["id"].as_str().unwrap();

    for (line, exit_code) in [
        (format!("check f.c {ANY}"), 1),
        (format!("--json scan f.c --no-triage {ANY}"), 1),
        (format!("rerun {id}"), 1),
        ("list".to_owned(), 0),
    ] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);

        let status = home.command(&line).stdout(writer).status().unwrap();

        assert_eq!(status.code(), Some(exit_code), "{line}");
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
    const READ_ONLY: &str =
        "mount --bind .bloathound .bloathound && mount -o remount,bind,ro .bloathound";
    let (home, finding) = home_with_finding();
    let id = finding["id"].as_str().unwrap();

    for (line, exit_code) in [
        ("list", 0),
        (&format!("show {id} --log"), 0),
        ("stats", 0),
        (&format!("rerun {id}"), 1),
        ("report --all -o out", 0),
    ] {
        let read = after_mounting(&home, READ_ONLY, line);

        assert_eq!(read.code, exit_code, "{line}: {}", read.err);
        assert!(!read.out.is_empty(), "{line}: {}", read.err);
    }

    let marked = after_mounting(&home, READ_ONLY, &format!("mark {id} fixed"));
    assert_says(&marked, "can only be read");

    let copied = after_mounting(&home, READ_ONLY, "merge .bloathound --dir copy");
    assert_eq!(copied.code, 0);
}

#[test]
#[ignore = "needs user namespaces"]
fn a_full_or_noexec_temporary_folder_is_named() {
    let (home, _) = home_with_finding();
    let validate = format!("check f.c --validate {ANY}");
    let on_tmpfs = |options: &str, line: &str| {
        let mount = format!("mount -t tmpfs -o {options} none tmp");
        after_mounting(&home, &mount, line)
    };

    let noexec = on_tmpfs("noexec", &validate);
    assert!(noexec.out.contains("is mounted noexec"));

    // A size of 0 means no limit, so the error must be the program's own.
    home.write("bad.c", "int = ;");
    let unlimited = on_tmpfs("size=0", &format!("check bad.c {ANY}"));
    assert_says(&unlimited, "bad.c:1");

    for size in ["4k", "16k", "64k"] {
        let full = on_tmpfs(&format!("size={size}"), &validate);

        let printed = format!("{size}: {}{}", full.out, full.err);
        assert_eq!(full.code, 2, "{printed}");
        assert!(full.err.contains("TMPDIR"), "{printed}");
    }
}

#[test]
fn values_are_taken_as_people_type_them() {
    let (home, finding) = home_with_finding();

    // Ids and statuses may have any case, and statuses any punctuation.
    let id = finding["id"].as_str().unwrap().to_uppercase();
    for status in ["wontfix", "WONT-FIX", "\"Won't fix\""] {
        let marked = home.json(&format!("mark {id} {status}")).last();
        assert_eq!(marked["status"], "wont-fix");
    }
    assert_eq!(home.json("list --filter wontfix").rows().len(), 1);

    // A dash means standard output, and a tilde means the home folder.
    assert_eq!(home.run(&format!("show {id} -o -")).out, SUM);
    assert!(!home.path("-").exists());
    let report = home.run(&format!("report {id} -o -"));
    assert_says(&report, "a folder is written here");
    home.run(&format!("check f.c --save --dir=~/ws {ANY}"));
    assert!(home.path("ws/workspace.sqlite").exists());
    assert!(!home.path("~").exists());

    let lower_case_level = home.run("check f.c --suspect 'cc -os' --reference 'cc -O2'");
    assert_says(&lower_case_level, "write -Os");

    // Numbers may have units, on the command line and in the config.
    for (min_bytes, exit_code) in [("1B", 1), ("'9999 bytes'", 0)] {
        let checked = home.run(&format!("check f.c --min-bytes {min_bytes} {ANY}"));
        assert_eq!(checked.code, exit_code);
    }

    let line = format!("run --for 0.02M --generator builtin,mutate --no-triage --dir run {ANY}");
    let run = home.json(&line);
    assert_eq!(run.code, 0);
    assert!(run.last()["seconds"].as_f64() > Some(1.0));

    let config = "min-percent = \"9999%\"\nmin-bytes = \"1 B\"\n";
    home.write("bloathound.toml", config);
    assert_eq!(home.run(&format!("check f.c {ANY}")).code, 0);
}

#[test]
fn list_takes_the_shared_flags_as_filters_and_other_flags_get_a_warning() {
    let (home, saved) = home_with_finding();
    let search = format!("run --programs 4 --seed 1 --generator builtin --no-triage {ANY}");
    home.run(&search);
    let list = |flags: &str| home.json(&format!("list {flags}")).rows();
    let all = list("--findings");

    let generated = list("--findings --generator Builtin");
    assert_eq!(generated.len(), all.len() - 1);
    assert!(generated.iter().all(|row| row["id"] != saved["id"]));

    let gaps = all.iter().filter_map(|row| row["gap"].as_i64());
    let largest_gap = gaps.max().unwrap();
    let largest = list(&format!("--findings --min-bytes {largest_gap}"));
    assert!(!largest.is_empty());
    assert!(largest.iter().all(|row| row["gap"] == largest_gap));

    assert_eq!(list("--language c --findings").len(), all.len());
    assert_eq!(list("--language rust").len(), 0);
    assert_eq!(list("--generator mutate").len(), 0);
    assert_eq!(list("--min-bytes 99999").len(), 0);

    let refused = home.run("list --generator nonsense");
    assert_says(&refused, "there is no generator `nonsense`");

    let warned = home.run("list --no-triage --language c");
    let warning = "warning: --no-triage does not apply to `list`, and is ignored\n";
    assert_eq!(warned.code, 0);
    assert_eq!(warned.err, warning);
}

#[test]
fn a_label_from_before_triage_reads_as_a_guess() {
    let (home, _) = home_with_finding();

    let table = home.run("list").out;
    let cause = home.json("list").last();

    assert!(table.trim_end().ends_with('?'));
    assert!(!cause["title"].as_str().unwrap().ends_with('?'));
}

#[test]
#[ignore = "needs clang-22"]
fn an_object_format_that_is_not_read_is_named() {
    let (home, _) = home_with_finding();

    for (target, format) in [("x86_64-windows-gnu", "COFF"), ("powerpc-ibm-aix", "XCOFF")] {
        let clang = format!("clang-22 --target={target}");
        let line = format!("check f.c --suspect '{clang} -O0' --reference '{clang} -Os'");

        assert_says(&home.run(&line), format);
    }
}

#[test]
fn rustcs_first_real_error_is_named() {
    const SOURCE: &str = "#[unsafe(no_mangle)]\npub fn f() -> i32 { absent }\n";
    let home = Home::new();
    home.write("f.rs", SOURCE);
    let line = "check f.rs --suspect 'rustc -Copt-level=0' --reference 'rustc -Copt-level=z'";

    let refused = home.run(line);

    assert_says(&refused, "cannot find value `absent`");
}

#[test]
fn after_a_report_the_explorer_marks_the_cause_that_it_shows() {
    let (home, first) = home_with_finding();
    home.write("h.c", format!("{SUM}static char unused[400] = {{1}};\n"));
    let second = home.json(&format!("check h.c --save {ANY}")).last();
    let first_cause = &first["cause"].as_str().unwrap()[..8];
    let second_cause = &second["cause"].as_str().unwrap()[..8];
    let status_prompt = |cause: &str| format!("Status of 1 cause: {cause}");
    let line = format!("open {first_cause} --no-triage {ANY}");
    let mut terminal = Terminal::start(&home, &line, (120, 40));

    terminal.see("paused");
    terminal.press("w").see("wrote");
    terminal.press("\x1b").see("▶");
    terminal.press("s").see(&status_prompt(first_cause));

    // Marking the first cause as reported brings up the second.
    terminal.press("rep\r\r").see("unused[400]");
    terminal.press("s").see(&status_prompt(second_cause));

    assert_eq!(terminal.press("\x1bq").end(), 0);
}
