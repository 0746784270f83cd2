//! `compare` shows both sides of a change, on the same programs.

use serde_json::Value;

use crate::support::home::Home;
use crate::support::terminal::Terminal;

/// Each file's size depends on a macro, so that a "patch" is one flag.
const GROWS: &str =
    "void g(int);\nvoid grows(void) { g(1);\n#ifdef PATCH\ng(2); g(3);\n#endif\n}\n";
const SHRINKS: &str = "void g(int);\nvoid shrinks(void) { g(1);\n#ifndef PATCH\ng(2);\n#endif\n}\n";
const STAYS: &str = "#include \"value.h\"\nint stays(int a) { return a + VALUE; }\n";

const BUILDS: &str = "--suspect './new -Os' --reference './old -Os'";

/// Two compilers that log each file that they compile.
fn with_two_builds() -> Home {
    let home = Home::new();
    home.write("src/grows.c", GROWS);
    home.write("src/shrinks.c", SHRINKS);
    home.write("src/stays.c", STAYS);
    home.write("src/value.h", "#define VALUE 1\n");

    write_compiler(&home, "old", "");
    write_compiler(&home, "new", "set -- -DPATCH \"$@\"");
    home
}

fn write_compiler(home: &Home, name: &str, change: &str) {
    let log = format!("case \"$*\" in *s.c*) echo {name} >>\"$HOME/log\";; esac");
    home.script(name, &format!("{log}\n{change}\nexec cc \"$@\""));
}

fn take_log(home: &Home) -> [usize; 2] {
    let log = home.read("log");
    home.write("log", "");
    ["new", "old"].map(|name| log.matches(name).count())
}

fn counts(summary: &Value) -> [u64; 3] {
    ["larger", "smaller", "unchanged"].map(|field| summary[field].as_u64().unwrap())
}

#[test]
fn each_file_counts_once_and_the_bytes_are_those_of_check() {
    let home = with_two_builds();
    let done = home.json(&format!("compare src {BUILDS}"));
    let summary = done.last();

    assert_eq!(done.code, 0);
    assert_eq!(summary["event"], "summary");
    assert_eq!(counts(&summary), [1, 1, 1]);

    let files = ["grows", "shrinks", "stays"]
        .map(|name| home.json(&format!("check src/{name}.c {BUILDS}")).last());
    let sum = |side: &str| {
        files
            .iter()
            .map(|file| file[side]["size"].as_i64().unwrap())
            .sum::<i64>()
    };
    assert_eq!(summary["suspect"], sum("suspect"));
    assert_eq!(summary["reference"], sum("reference"));
    assert_eq!(summary["growth"], sum("suspect") - sum("reference"));

    assert_eq!(summary["growers"][0]["name"], "grows");
    assert_eq!(summary["shrinkers"][0]["growth"], files[1]["gap"]);
}

#[test]
fn only_what_has_changed_is_compiled_again() {
    let home = with_two_builds();
    let compare = || {
        home.json(&format!("compare src --no-triage {BUILDS}"))
            .last()
    };

    compare();
    assert_eq!(take_log(&home), [3, 3]);
    assert_eq!(counts(&compare()), [1, 1, 1]);
    assert_eq!(take_log(&home), [0, 0]);

    write_compiler(&home, "new", "# The patch is taken back.");
    assert_eq!(counts(&compare()), [0, 0, 3]);
    assert_eq!(take_log(&home), [3, 0]);

    home.write("src/value.h", "#define VALUE 100000\n");
    compare();
    assert_eq!(take_log(&home), [1, 1]);

    home.json(&format!("compare src --fresh --no-triage {BUILDS}"));
    assert_eq!(take_log(&home), [3, 0]);
}

#[test]
fn what_is_left_out_is_named_and_nothing_at_all_is_an_error() {
    let home = with_two_builds();
    home.write("src/broken.c", "#include <no-such-header.h>\n");

    let partly = home.run(&format!("compare src --no-triage {BUILDS}"));
    assert!(
        partly.code == 0 && partly.out.contains("The first is broken.c"),
        "{}",
        partly.out
    );

    let nothing = home.run(&format!("compare src/broken.c {BUILDS}"));
    assert!(
        nothing.code == 2 && nothing.err.contains("no-such-header.h"),
        "{}",
        nothing.err
    );
}

#[test]
fn a_configured_project_gives_an_example_only_if_it_is_shared() {
    let home = Home::new();
    home.write("own.c", "int f(int x) { return x / 1234567; }\n");
    home.write(
        "bloathound.toml",
        "[[project]]\nname = 'own'\npath = 'own.c'\n[[project]]\nname = 'unbuilt'\npath = 'gone'\n",
    );

    let line = "compare --generator suite --suspect 'cc -O0' --reference 'cc -Os'";
    assert_eq!(home.json(line).last()["examples"], Value::Array(Vec::new()));
    assert!(home.json(&format!("{line} --share")).last()["examples"][0].is_object());
}

#[test]
fn one_seed_gives_one_answer_and_a_win_is_no_finding() {
    let line = "compare --programs 20 --suspect 'cc -O1' --reference 'cc -O2'";
    let home = Home::new();
    let summary = home.json(line).last();

    assert_eq!(counts(&summary).iter().sum::<u64>(), 20);
    assert_eq!(summary, Home::new().json(line).last());
    assert_ne!(
        summary["suspect"],
        home.json(&format!("{line} --seed 5 --no-triage")).last()["suspect"]
    );

    let examples = summary["examples"].as_array().unwrap();
    let signs: Vec<i64> = examples
        .iter()
        .map(|one| one["growth"].as_i64().unwrap().signum())
        .collect();
    assert_eq!(signs, [1, -1]);

    let findings = home.json("list --findings").rows();
    assert_eq!(findings.len(), 1);
    assert_eq!(findings[0]["id"], examples[0]["id"]);
}

#[test]
fn a_new_crash_and_new_wrong_code_are_named() {
    let home = with_two_builds();
    home.write("src/sums.c", "int f(int a) { return (a & 0xff) + ONE; }\n");

    let crash = "case \"$*\" in *-E*) ;; *grows.c*) echo 'internal compiler error: in *fold*' >&2; exit 4;; esac";
    write_compiler(&home, "new", crash);
    let crashed = home.run(&format!(
        "compare src/grows.c src/stays.c --format markdown {BUILDS}"
    ));

    assert_eq!(crashed.code, 1);
    assert!(
        crashed.out.contains("`src/grows.c`: the suspect crashes"),
        "{}",
        crashed.out
    );
    assert!(crashed.out.contains(r"in \*fold\*"), "{}", crashed.out);
    assert!(
        crashed.out.contains("| the given code | 0 | 0 | 1 | 0 |"),
        "{}",
        crashed.out
    );

    // This compiler turns each `+` of the file into a `-`.
    write_compiler(
        &home,
        "new",
        r#"for word; do case $word in *sums.c) sed s/+/-/ "$word" >"$TMPDIR/m.c"; word=$TMPDIR/m.c;; esac; set -- "$@" "$word"; shift; done"#,
    );
    let wrong = home.json(&format!("compare src/sums.c {BUILDS} -- -DONE=1"));

    assert_eq!(wrong.code, 1, "{}", wrong.out);
    assert_eq!(
        wrong.last()["troubles"][0]["what"],
        "the builds give different output"
    );
}

#[test]
fn it_needs_exactly_two_builds() {
    let home = Home::new();

    for builds in [
        "",
        "--suspect 'cc -Os' --reference 'cc -O1' --reference 'cc -O2'",
    ] {
        let refused = home.run(&format!("compare {builds}"));
        assert!(refused.code == 2 && refused.err.contains("one suspect and one reference"));
    }
}

#[test]
fn the_explorer_compares_and_opens_what_has_changed() {
    let home = Home::new();
    home.write("f.c", "void g(int);\nvoid twice(int a) { g(a); g(a); }\n");

    let mut terminal = Terminal::start(
        &home,
        "open f.c --suspect 'cc -O0' --reference 'cc -Os'",
        (100, 30),
    );
    terminal
        .see(".text")
        .press("P")
        .see("The build with your change");
    terminal
        .press("\r")
        .see("The build without it")
        .press("\rf.c\r");
    terminal.see("1 grew, 0 shrank and 0 stayed").press("\x1b");

    terminal.until("no dialog", |screen, _| {
        !screen.contents().contains("What the change")
    });
    terminal
        .press("P")
        .see("Two builds compared")
        .see("B twice");
    terminal
        .press("twice\r")
        .see("scan")
        .press("r")
        .see("holds");
}
