use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::check::{ANY, SUM};
use crate::support::home::{Home, eventually};
use crate::support::terminal::Terminal;
use crate::triage::case;

const BYVAL: &str = "--suspect 'gcc-12 -Os' --reference 'gcc-11 -Os'";
const PADDING: &str = "typedef unsigned long word;\n#define TWICE(x) ((x) * 2)\nstatic word scale(word value, int unused) { return TWICE(value); }\n\
    word total(const word *values, int n) { word sum = 0; for (int i = 0; i < n; i++) sum += scale(values[i], i); return sum; }\n";

fn padded(home: &Home) -> Vec<u8> {
    let source = [PADDING.as_bytes(), &case("byval_zero.c")].concat();
    home.write("f.c", &source);
    source
}

fn source(row: &Value) -> &str {
    row["source"].as_str().unwrap_or_else(|| panic!("{row}"))
}

/// A compiler that crashes on a word, and is `cc` otherwise.
pub fn fragile(home: &Home, word: &str) -> &'static str {
    let crash = "echo 'f.c:1:1: internal compiler error: in fold, at x.cc:12' >&2; exit 1";
    home.script(
        "fragile",
        &format!("if grep -qs -e '{word}' ./*.c; then {crash}; fi; exec cc \"$@\""),
    );
    "--suspect './fragile -Os' --reference 'cc -Os'"
}

#[test]
fn a_crash_keeps_its_title_and_the_original_is_not_touched() {
    let home = Home::new();
    let (builds, text) = (
        fragile(&home, "%"),
        format!("{PADDING}int rest(int a) {{ return (a + 4) % 3; }}\n"),
    );
    home.write("f.c", &text);
    let row = home.json(&format!("reduce f.c -o small.c {builds}")).last();
    assert_eq!(
        (&row["verdict"], &row["signature"], &row["reduced"]),
        (&json!("crash"), &json!("in fold"), &json!(true))
    );
    assert!(
        source(&row).contains('%') && row["tokens"]["after"].as_u64() < Some(16),
        "{row}"
    );
    assert_eq!(
        ["f.c", "small.c"].map(|name| std::fs::read_to_string(home.path(name)).unwrap()),
        [&text, source(&row)]
    );
    assert!(
        home.run(&format!("reduce f.c -o ./f.c {builds}"))
            .err
            .contains("never changed")
    );
    assert_eq!(home.json("list").last()["best"], row["id"]);
    home.assert_tidy();
}

#[test]
fn what_does_not_parse_is_cut_by_lines_and_tokens() {
    let home = Home::new();
    home.script(
        "broken",
        "grep -qs boom f.c && kill -SEGV $$; exec cc \"$@\"",
    );
    home.write("f.c", format!("{PADDING}int ) odd [ boom @ 1 {{\n{SUM}"));
    let row = home
        .json("reduce f.c --suspect './broken -Os' --reference 'cc -Os'")
        .last();
    assert_eq!(source(&row).trim(), "boom");
}

#[test]
fn a_start_that_fails_the_test_is_refused_with_the_reason() {
    let home = Home::new();
    home.write("f.c", SUM);
    let refused = home.run("reduce f.c --suspect 'cc -Os' --reference 'cc -Os'");
    assert!(
        refused.code == 2 && refused.err.contains("its verdict is none"),
        "{}",
        refused.err
    );
    assert!(
        home.run(&format!("reduce f.c --with true {ANY}"))
            .err
            .contains("`true` failed")
    );
    home.write("f.c", "int f(int a) { return a++ + a++; }");
    assert!(
        home.run(&format!("reduce f.c {ANY}"))
            .err
            .contains("undefined behaviour")
    );
}

#[test]
fn an_interrupted_reduction_keeps_its_best_step() {
    let home = Home::new();
    let builds = fragile(&home, "%");
    home.write(
        "f.c",
        format!("{PADDING}int rest(int a) {{ return a % 3; }}\n"),
    );
    home.script(
        "slow",
        "echo 'int rest(int a) { return a % 3; }' > \"$2\"; \"$1\"; sleep 600",
    );
    let mut child = home
        .command(&format!("reduce f.c --with ./slow {builds}"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    eventually("a step is stored", || {
        home.json("list --findings").rows().len() == 2
    });
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let best = home
        .json(&format!(
            "show {}",
            home.json("list").last()["id"].as_str().unwrap()
        ))
        .last();
    assert_eq!(
        (source(&best), &best["reduced"]),
        ("int rest(int a) { return a % 3; }\n", &json!(false))
    );
    home.assert_tidy();
}

#[test]
#[ignore = "needs gcc 11 and 12, sanitizer runtimes and Landlock"]
fn the_culprit_and_the_validity_stay() {
    let home = Home::new();
    padded(&home);
    let row = home.json(&format!("reduce f.c {BYVAL}")).last();
    assert_eq!(
        [&row["culprit"]["name"], &row["validity"], &row["verdict"]],
        ["push-args", "clean", "size"]
    );
    assert!(
        row["gap"].as_i64() >= Some(8) && row["tokens"]["after"].as_u64() < Some(45),
        "{row}"
    );
}

#[test]
#[ignore = "needs gcc-12, sanitizer runtimes and Landlock"]
fn the_test_refuses_endless_loops_and_uninitialised_reads() {
    let home = Home::new();
    let builds = fragile(&home, "%");
    home.write("f.c", "int f(int a) { int b = 3; return a % b; }\n");
    let verdicts = home.path("verdicts");
    let candidates = [
        "int f(int a) { int b; return b % 3; }",
        "int f(int a) { for (;;) a %= 3; }",
        "int f(int a) { return a % 0; }",
        "int f(int a) { return a; }",
        "int f(int a) { return a % 3; }",
    ];
    let tries =
        candidates.map(|text| format!("echo '{text}' > \"$2\"; \"$1\"; echo $? >> {verdicts:?}"));
    home.script("tries", &tries.join("\n"));
    home.run(&format!("reduce f.c --with ./tries {builds}"));
    assert_eq!(
        std::fs::read_to_string(verdicts).unwrap(),
        "1\n1\n1\n1\n0\n"
    );
}

#[test]
#[ignore = "needs cvise and creduce"]
fn cvise_and_creduce_run_under_the_same_test() {
    for tool in ["cvise", "creduce"] {
        let home = Home::new();
        let builds = fragile(&home, "%");
        home.write("f.c", "int other;\nint f(void) { return 7 % 3; }\n");
        let row = home
            .json(&format!("reduce f.c --with {tool} {builds}"))
            .last();
        assert_eq!(
            (&row["signature"], &row["reduced"]),
            (&json!("in fold"), &json!(true)),
            "{row}"
        );
        assert!(
            source(&row).contains('%') && !source(&row).contains("other"),
            "{row}"
        );
        home.assert_tidy();
    }
}

#[test]
#[ignore = "needs gcc-12, sanitizer runtimes and Landlock"]
fn a_campaign_reduces_by_itself() {
    let home = Home::new();
    let line = "run --for 10m --seed 1 --generator builtin --suspect 'gcc-12 -Os' --reference 'gcc-12 -O2'";
    let mut child = home.command(line).stdout(Stdio::null()).spawn().unwrap();
    let reduced = || {
        home.json("list --filter reduced")
            .rows()
            .into_iter()
            .find(|cause| cause["culprit"].is_string())
    };
    eventually("a cause is reduced", || reduced().is_some());
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    child.wait().unwrap();
    assert_eq!(reduced().unwrap()["validity"], "clean");
}

#[test]
#[ignore = "needs gcc 11 and 12, sanitizer runtimes and Landlock"]
fn the_explorer_shows_a_reduction_and_writes_its_report() {
    let home = Home::new();
    padded(&home);
    let mut terminal = Terminal::start(&home, &format!("open f.c {BYVAL}"), (160, 48));
    terminal
        .see("TWICE")
        .see("paused")
        .press("R")
        .see("reduced from")
        .see("Source bytes");
    terminal
        .press("w")
        .see("code size regression since gcc 11")
        .press("\x1b")
        .see("wrote ")
        .press("q");
    assert_eq!(terminal.end(), 0);
    let folder = std::fs::read_dir(home.path(".bloathound/reports"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    assert!(
        std::fs::read_to_string(folder.join("report.txt"))
            .unwrap()
            .contains("-mno-push-args")
    );
}

#[test]
fn an_outside_reducer_is_told_why_its_result_is_thrown_away_and_may_name_its_file() {
    let home = Home::new();
    home.write("f.c", format!("int unneeded(void) {{ return 1; }}\n{SUM}"));

    home.script("spoiler", "echo 'int x;' >\"$2\"");
    let spoilt = home.run(&format!("reduce f.c --with ./spoiler {ANY}"));
    assert!(
        spoilt.code == 2
            && spoilt
                .err
                .contains("thrown away, because it no longer has the fault"),
        "{}",
        spoilt.err
    );

    // As `llvm-reduce` does, it tests a copy, and leaves its result in another file.
    home.script(
        "copier",
        "sed 1d \"$2\" >copy && \"$1\" copy && echo 'int x;' >bad && ! \"$1\" bad",
    );
    let row = home
        .json(&format!("reduce f.c --with ./copier {ANY}"))
        .last();
    assert_eq!((source(&row), &row["reduced"]), (SUM, &json!(false)));
}

#[test]
fn reducing_a_reduced_finding_removes_nothing_much() {
    let home = Home::new();
    home.json(&format!(
        "run --programs 3 --seed 2 --generator builtin --no-triage {ANY}"
    ));
    let first = home
        .json(&format!(
            "reduce {}",
            home.json("list").last()["best"].as_str().unwrap()
        ))
        .last();
    let again = home
        .json(&format!("reduce {}", first["id"].as_str().unwrap()))
        .last();

    let [before, after] = ["before", "after"].map(|name| again["tokens"][name].as_u64().unwrap());
    assert!(
        first["reduced"] == true && after + (before / 10).max(2) >= before,
        "{before} to {after}"
    );
}

#[test]
#[ignore = "needs arm-none-eabi-gcc, clang-22, g++-12, sanitizer runtimes and Landlock"]
fn with_no_culprit_a_reduction_keeps_its_shape_and_adds_no_undefined_behaviour() {
    let home = Home::new();
    home.take_case("static_ctor.cpp");
    let builds = "--suspect 'arm-none-eabi-gcc -mcpu=cortex-m4 -Os' --reference 'clang++-22 --target=thumbv7em-none-eabi -Os'";
    let row = home
        .json(&format!("reduce static_ctor.cpp {builds}"))
        .last();
    assert!(
        source(&row).contains("0x4000") && row["reference"]["size"] != 0,
        "{}",
        source(&row)
    );

    home.take_case("stack_temps.cpp");
    let row = home
        .json("reduce stack_temps.cpp --suspect 'clang++-22 -Os' --reference 'g++-12 -Os'")
        .last();
    let calls = source(&row)
        .lines()
        .filter(|line| line.starts_with("  ") && line.ends_with("(b);"))
        .count();
    assert_eq!(calls, 3, "{}", source(&row));
}

#[test]
#[ignore = "needs gcc-12, sanitizer runtimes and Landlock"]
fn a_registers_address_is_not_undefined_and_stays_as_it_is() {
    let home = Home::new();
    for address in ["0x40011000u", "0xE000E100u"] {
        let registers = format!(
            "struct uart {{ volatile int status, data; }};\n#define UART ((struct uart *){address})\n"
        );
        home.write(
            "f.c",
            registers + "void send(void) { for (int i = 0; i < 9; i++) UART->data = i; }\n",
        );
        let builds = "--suspect 'gcc-12 -O3' --reference 'gcc-12 -Os'";
        assert_eq!(
            home.json(&format!("check f.c --validate {builds}")).last()["validity"],
            "unchecked"
        );

        let row = home.json(&format!("reduce f.c {builds}")).last();
        assert!(
            source(&row).contains(&address[..10]) && source(&row).contains("volatile"),
            "{}",
            source(&row)
        );
    }
}
