//! The bytes of each line, the passes, and other flags, on the command line and in the explorer.

use serde_json::Value;

use crate::support::home::Home;
use crate::support::terminal::Terminal;

/// Line 3 calls, and only line 7 multiplies.
const SOURCE: &str = "\
void g(int);
void f(int a) {
  g(a);
  g(0);
}
int h(int a, int b) {
  return a * b;
}
";

const LEVELS: &str = "--suspect 'cc -O0' --reference 'cc -Os'";

fn shown(home: &Home, builds: &str, flags: &str) -> Value {
    home.write("f.c", SOURCE);
    let id = home.json(&format!("check --save f.c {builds}")).id();
    home.json(&format!("show {id} {flags}")).last()
}

/// The lines must add up to each side's functions. gcc may give a result's last instruction to the closing brace.
fn assert_lines_add_up(builds: &str) {
    let row = shown(&Home::new(), builds, "--lines");
    let lines = row["lines"].as_array().unwrap();

    for side in ["suspect", "reference"] {
        let of_lines: u64 = lines.iter().map(|line| line[side].as_u64().unwrap()).sum();
        let functions = row[side]["functions"].as_object().unwrap().values();
        assert_eq!(
            of_lines,
            functions.filter_map(Value::as_u64).sum::<u64>(),
            "{builds}: {row}"
        );

        let has_code = |number: u64| {
            lines
                .iter()
                .any(|line| line["line"] == number && line[side] != 0)
        };
        assert!(
            has_code(3) && (has_code(7) || has_code(8)) && !has_code(1),
            "{builds}: {row}"
        );
    }
}

#[test]
fn each_byte_of_code_has_its_line() {
    assert_lines_add_up(LEVELS);
    assert_lines_add_up("--suspect 'cc -O0 -ffunction-sections' --reference 'cc -Os'");
}

#[test]
#[ignore = "needs clang-22, arm-none-eabi-gcc and riscv64-unknown-elf-gcc"]
fn so_it_has_for_other_targets() {
    for compiler in [
        "clang-22",
        "arm-none-eabi-gcc -mthumb -mcpu=cortex-m4",
        "riscv64-unknown-elf-gcc",
    ] {
        assert_lines_add_up(&format!(
            "--suspect '{compiler} -O0' --reference '{compiler} -Os'"
        ));
    }
}

#[test]
fn a_line_table_of_other_code_is_refused() {
    let home = Home::new();
    home.script(
        "shifty",
        r#"case "$*" in *-gdwarf*) exec cc "$@" -O1 ;; *) exec cc "$@" ;; esac"#,
    );
    home.write("f.c", SOURCE);

    let id = home
        .json("check --save f.c --suspect './shifty -O0' --reference 'cc -Os'")
        .id();
    let ran = home.run(&format!("show {id} --lines"));
    assert!(
        ran.code == 2 && ran.err.contains("gives other code"),
        "{}",
        ran.err
    );
}

#[test]
#[ignore = "needs gcc-12 and clang-22"]
fn the_passes_are_listed_with_the_parting_and_any_one_is_shown() {
    for (compiler, pass) in [("gcc-12", "expand"), ("clang-22", "isel")] {
        let home = Home::new();
        let builds = format!("--suspect '{compiler} -O0' --reference '{compiler} -Os'");
        let row = shown(&home, &builds, &format!("--passes --pass {pass}"));

        let passes = row["passes"].as_array().unwrap();
        assert_eq!(
            passes.iter().filter(|pass| pass["parting"] == true).count(),
            1,
            "{row}"
        );
        assert!(row["pass"][0].as_str().unwrap().contains("\n+"), "{row}");
    }
}

#[test]
fn the_explorer_links_lines_lists_passes_and_tries_flags() {
    let home = Home::new();
    home.write("f.c", SOURCE);
    let mut terminal = Terminal::start(&home, &format!("open f.c {LEVELS}"), (80, 24));
    terminal.see("culprit").see(".text");

    // Line 7 is selected with the assembly beside it.
    terminal.press("]\tjjjjjj").see("return a * b");
    terminal.until("a lit multiplication", |screen, _| {
        screen
            .contents()
            .lines()
            .any(|line| line.contains('▸') && line.contains("mul"))
    });

    terminal
        .press("\x1b")
        .see("Inbox")
        .press("[[[")
        .see("[Passes]")
        .see("instructions after");

    // The same level on both sides leaves no gap, and another is kept as a finding.
    terminal
        .press("f")
        .see("Flags of the suspect")
        .press("\x7fs")
        .see("gap 0 B");
    terminal.press("\x7f0 -fno-such-flag").see("rejected");
    terminal.press(&"\x7f".repeat("no-such-flag".len()));
    terminal.press("stack-protector-all").see("gap +");
    terminal.press("\r").see("`cc -O0 -fstack-protector-all`");
    assert_eq!(home.json("list --findings").rows().len(), 2);
}

#[test]
fn opening_a_file_shows_every_comparison_with_a_gap() {
    let home = Home::new();
    home.write("f.c", SOURCE);
    let comparison = |suspect, reference| {
        format!("[[comparison]]\nsuspect = 'cc {suspect}'\nreference = 'cc {reference}'\n")
    };
    let config = [
        comparison("-O0", "-Os"),
        comparison("-O0", "-O1"),
        comparison("-Os", "-O0"),
    ];
    home.write("bloathound.toml", config.concat());

    Terminal::start(&home, "open f.c", (80, 24)).see(".text");
    assert_eq!(home.json("list --findings").rows().len(), 2);
}

#[test]
fn opening_a_finding_pauses_a_campaign_that_has_triage_to_pick_up() {
    let home = Home::new();
    let builds = "--suspect 'cc -O3' --reference 'cc -Os' --min-bytes 8 --min-percent 5";
    home.write(
        "f.c",
        "volatile int v; void f(void) { for (int i = 0; i < 9; i++) v = i; }\n",
    );

    let id = home.json(&format!("check --save f.c {builds}")).id();
    assert!(home.json(&format!("explain {id}")).last()["culprit"].is_object());

    let mut terminal = Terminal::start(&home, &format!("open {id} {builds}"), (120, 30));
    terminal
        .see("paused")
        .see("builtin")
        .press(" ")
        .see("running");
}
