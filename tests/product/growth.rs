//! What counts as growth in real code, and what `scan` advises.

use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::check::{ANY, SUM};
use crate::support::home::{Home, eventually, ran};
use crate::triage::case;

/// A second function, so that the one under test is not the whole file.
const OTHER: &str = "int other(void) { return 1; }\n";

/// What a scan printed.
struct Scanned {
    findings: Vec<Value>,
    summary: Value,
}

impl Scanned {
    fn total_growth(&self) -> i64 {
        self.summary["totals"][0]["growth"].as_i64().unwrap()
    }

    fn only_finding(&self) -> &Value {
        assert_eq!(self.findings.len(), 1, "{:?}", self.findings);
        &self.findings[0]
    }
}

fn scan(home: &Home, arguments: &str) -> Scanned {
    let mut rows = home.json(&format!("scan {arguments}")).rows();
    let summary = rows.pop().unwrap();
    rows.retain(|row| row["id"].is_string());
    Scanned {
        findings: rows,
        summary,
    }
}

/// Checks that the script of a finding's report prints the finding's sizes.
fn assert_script_agrees(home: &Home, finding: &Value) {
    let id = finding["id"].as_str().unwrap();
    home.run(&format!("report {id} --no-triage -o {id}"));

    let script = ran(&mut Command::new(home.path(&format!("{id}/repro.sh"))));

    let sizes = format!(
        "suspect {} bytes, reference {} bytes\n",
        finding["suspect"]["size"], finding["reference"]["size"]
    );
    assert_eq!(script.code, 1);
    assert_eq!(script.out, sizes);
}

/// A static function that is small enough to be inlined, and writes to `port`.
fn inlinable(name: &str) -> String {
    format!(
        "extern volatile int port;\n\
         static void {name}(int v) {{ port = v; port = v * 3; port = v * 7; port = v ^ 99; }}\n"
    )
}

fn four_callers_of(callee: &str) -> String {
    (0..4)
        .map(|index| format!("void f{index}(int v) {{ {callee}(v + {index}); port = 0; }}\n"))
        .collect()
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn code_with_several_names_is_one_function() {
    let home = Home::new();
    home.write("f.c", [&case("vectors.c")[..], OTHER.as_bytes()].concat());
    let gcc = "arm-none-eabi-gcc -mcpu=cortex-m4";
    let line = format!("f.c --no-triage --suspect '{gcc} -O3' --reference '{gcc} -Os'");

    let scanned = scan(&home, &line);

    let finding = scanned.only_finding();
    assert_eq!(finding["function"], "default_handler");
    assert_eq!(finding["gap"], 40);
    assert_eq!(finding["suspect"]["aliases"]["uart_irq"], "default_handler");
    assert_script_agrees(&home, finding);
}

#[test]
fn common_variables_are_bss() {
    const SOURCE: &str = "int pool[100];\nint first(void) { return pool[0]; }\n";
    let home = Home::new();
    home.write("f.c", SOURCE);

    let one_common = "--suspect 'cc -Os -fno-common' --reference 'cc -Os -fcommon'";
    let line = format!("check f.c --measure data,bss {one_common}");
    let same = home.json(&line).last();
    assert_eq!(same["verdict"], "none");
    assert_eq!(same["suspect"]["size"], 400);
    assert_eq!(same["reference"]["size"], 400);

    let both_common = "--suspect 'cc -O0 -fcommon' --reference 'cc -Os -fcommon'";
    let line = format!("check f.c --save --measure code,bss {both_common}");
    let finding = home.json(&line).last();
    assert_script_agrees(&home, &finding);
}

#[test]
#[ignore = "needs gcc-12"]
fn a_callee_is_netted_against_its_callers() {
    let home = Home::new();
    let helper = inlinable("helper");
    let builds = "--suspect 'gcc-12 -O2' --reference 'gcc-12 -O2 -fno-inline' --no-triage";

    // One inlined copy costs no more than the function that it replaces.
    let caller = "void a(int v) { helper(v); port = 0; }\n";
    home.write("once.c", format!("{helper}{caller}{SUM}"));
    let once = scan(&home, &format!("once.c {builds}"));
    assert!(once.findings.is_empty(), "{:?}", once.findings);

    // Four copies do cost more.
    let callers = four_callers_of("helper");
    home.write("often.c", format!("{helper}{callers}{SUM}"));
    let often = scan(&home, &format!("often.c {builds}"));
    let mut findings = often.findings.iter();
    let finding = findings.find(|row| row["function"].is_string()).unwrap();
    let together_with = finding["together_with"].as_array().unwrap();
    assert!(together_with.contains(&json!("helper")), "{finding}");
    assert_script_agrees(&home, finding);
}

#[test]
#[ignore = "needs gcc-12"]
fn folded_functions_have_not_grown() {
    const TWINS: &str = "\
#define KEPT static __attribute__((noinline))
KEPT int a(int *p) { int s = 0; for (int i = 0; i < 9; i++) s += p[i] * i; return s; }
KEPT int b(int *p) { int s = 0; for (int i = 0; i < 9; i++) s += p[i] * i; return s; }
int both(int *p) { return a(p) + b(p + 1); }
";
    let home = Home::new();
    home.write("f.c", TWINS);
    let builds = "--suspect 'gcc-12 -O2' --reference 'gcc-12 -Os -fno-ipa-icf'";

    let scanned = scan(&home, &format!("f.c --no-triage {builds} --min-bytes 1"));

    for finding in &scanned.findings {
        assert_ne!(finding["function"], "a", "{finding}");
        assert_ne!(finding["function"], "b", "{finding}");
    }
}

#[test]
#[ignore = "needs clang-22"]
fn outlined_code_is_judged_with_its_callers() {
    const SHARED: &str = "p[1] = 11; p[2] = 22; p[3] = 33; p[4] = 44; p[5] = 55;";
    let home = Home::new();
    let callers: String = (6..12)
        .map(|index| format!("void f{index}(volatile int *p) {{ {SHARED} p[{index}] = 1; }}\n"))
        .collect();
    home.write("f.c", callers);
    let clang = "clang-22 --target=aarch64 -Oz";

    let line = format!("f.c --no-triage --suspect '{clang}' --reference '{clang} -mno-outline'");
    let outlined = scan(&home, &line);
    assert!(outlined.findings.is_empty());
    assert!(outlined.total_growth() < 0);

    let line = format!("f.c --no-triage --suspect '{clang} -mno-outline' --reference '{clang}'");
    let not_outlined = scan(&home, &line);
    let finding = not_outlined.only_finding();
    assert_eq!(finding["gap"], not_outlined.total_growth());
    assert_script_agrees(&home, finding);
}

#[test]
fn a_unit_whose_builds_share_no_text_stays_in_the_totals() {
    // The text that each build preprocesses this into is an error to the other build.
    const ASSERTION: &str = "_Static_assert(sizeof(enum { A }) == WIDTH, \"\");\n";
    let home = Home::new();
    home.write("f.c", format!("{ASSERTION}{SUM}"));
    let builds = "--suspect 'cc -O0 -DWIDTH=4' --reference 'cc -Os -fshort-enums -DWIDTH=1'";

    let scanned = scan(&home, &format!("f.c --no-triage {builds}"));

    assert!(scanned.findings.is_empty());
    assert!(scanned.total_growth() > 0);
    assert_eq!(scanned.summary["totals"][0]["units"], 1);
    assert_eq!(scanned.summary["failures"], json!([]));
    assert_eq!(scanned.summary["unconfirmed"], json!(["f.c"]));
}

/// Sixty functions that each call the one before. They are far larger without inlining.
fn chain_of_calls() -> String {
    let mut source = "static int g0(int v) { return v; }\n".to_owned();
    for index in 1..60 {
        let previous = index - 1;
        source += &format!("static int g{index}(int v) {{ return g{previous}(v) + {index}; }}\n");
    }
    source + "int g(int v) { return g59(v); }\n"
}

#[test]
#[ignore = "needs gcc-12"]
fn a_flag_that_makes_the_project_larger_is_not_worth_adopting() {
    let home = Home::new();
    home.write("p/grows.c", inlinable("put") + &four_callers_of("put"));
    home.write("p/needs.c", chain_of_calls());
    let line = "p --suspect 'gcc-12 -O2' --reference 'gcc-12 -O2 -fno-inline'";

    let scanned = scan(&home, line);
    let owed = &scanned.summary["causes"][0];
    let flag = owed["culprit"]["flags"][0].as_str().unwrap();
    let with_flag = format!("p --no-triage --suspect 'gcc-12 -O2 {flag}' --reference 'gcc-12 -O2'");
    let rebuilt = scan(&home, &with_flag);

    assert!(owed["won_back"].as_i64() > Some(0), "{owed}");
    assert!(owed["net"]["growth"].as_i64() > Some(0), "{owed}");
    assert_eq!(owed["net"]["growth"], rebuilt.total_growth());
    assert_eq!(owed["net"]["units"], 2);
    let advice = home.run(&format!("scan {line}")).out;
    assert!(advice.contains("B over all 2 units, so it is not worth adopting"));
}

#[test]
fn slow_findings_do_not_keep_the_others_waiting() {
    // Once the file `is-slow` exists, this compiler hangs on a source with the word `slow`.
    const COMPILER: &str = "[ -e \"$HOME/is-slow\" ] && grep -qs slow ./*.c \
        && case \"$*\" in *-E*) ;; *) sleep 600 ;; esac; exec cc \"$@\"";
    let home = Home::new();
    // The slow ones have both the largest gap and the smallest function.
    let longest = format!("int b = a; {}", "b += a * 3; ".repeat(30));
    for (name, body) in [
        ("slow_a", longest.as_str()),
        ("slow_b", "int b = a;"),
        ("quick", "int b = a; b += a * 3; b += a * 3;"),
    ] {
        let source = format!("int {name}(int a) {{ {body} return b; }}\n");
        home.write(&format!("p/{name}.c"), source);
    }
    home.script("mycc", COMPILER);
    let line = "p -j 1 --timeout 10m --suspect './mycc -O0' --reference 'cc -Os' --min-bytes 4";

    let untriaged = scan(&home, &format!("{line} --no-triage"));
    assert_eq!(untriaged.findings.len(), 3);

    home.write("is-slow", "");
    eventually("the quick one is explained", || {
        scan(&home, &format!("{line} --for 30s"))
            .findings
            .iter()
            .any(|row| row["file"] == "quick.c" && !row["evidence"].is_null())
    });
}

#[test]
fn show_leads_with_the_function() {
    let home = Home::new();
    let source = format!("#include <stdio.h>\n#include <stdlib.h>\n{SUM}{OTHER}");
    home.write("f.c", source);
    let scanned = scan(&home, &format!("f.c --no-triage --min-bytes 12 {ANY}"));
    let id = scanned.findings[0]["id"].as_str().unwrap();

    let shown = home.run(&format!("show {id}")).out;

    assert!(shown.contains(SUM), "{shown}");
    assert!(shown.lines().count() < 30, "{shown}");
}

/// A compiler that notes each toggle that is tried, and hangs at the tenth of a scan.
const HANGS_AT_TENTH_TRY: &str = "if grep -qs total f.c; then \
    case \"$*\" in *-E*) ;; *' -f'* | *-mllvm*) \
    echo \"$*\" >>\"$HOME/tries\"; \
    [ $(wc -l <\"$HOME/tries\") -lt 10 ] || { touch \"$HOME/stuck\"; exec sleep 600; } ;; \
    esac; fi; exec cc \"$@\"";

/// Interrupts a scan once its compiler hangs, and gives the nine command lines tried before that.
fn tries_of_interrupted_scan(home: &Home) -> String {
    let line = "scan f.c -j 1 --for 10m --timeout 10m --suspect './mycc -O0' --reference 'cc -Os'";
    let mut scan = home.command(line).stdout(Stdio::null()).spawn().unwrap();

    eventually("it is stuck", || home.path("stuck").exists());
    kill_process(Pid::from_child(&scan), Signal::INT).unwrap();
    scan.wait().unwrap();

    home.shell("head -n 9 tries && rm tries stuck").out
}

#[test]
fn a_search_that_is_cut_short_goes_on_in_the_next_scan() {
    let home = Home::new();
    home.write("f.c", SUM);
    home.script("mycc", HANGS_AT_TENTH_TRY);

    let first = tries_of_interrupted_scan(&home);
    let second = tries_of_interrupted_scan(&home);

    for line in second.lines() {
        let is_repeated = first.lines().any(|earlier| earlier == line);
        assert!(!is_repeated, "{line}");
    }
}

#[test]
#[ignore = "needs clang-22"]
fn an_inlined_lambda_is_netted_too() {
    const SOURCE: &str = "\
void put(int);
template <class F> static int call(F f) { return f(3); }
int user(int x) { return call([x](int y) { \
    for (int i = 0; i < y; i++) { put(x + i); put(x * i); put(x - i); } return x; }); }
int other(int x) { return x; }
";
    let home = Home::new();
    home.write("f.cpp", SOURCE);
    let builds = "--suspect 'clang++-22 -Os' --reference 'clang++-22 -Os -fno-inline'";

    let scanned = scan(&home, &format!("f.cpp --no-triage {builds}"));

    assert!(scanned.findings.is_empty(), "{}", scanned.summary);
    assert!(scanned.total_growth() < 0, "{}", scanned.summary);
}

#[test]
#[ignore = "needs gcc-12"]
fn a_flag_that_changes_the_meaning_is_not_advised() {
    const SOURCE: &str = "double f(double x) { return (x + 1.5 - 1.5) * 3 / 3 + 0.0; }\n";
    let home = Home::new();
    home.write("f.c", SOURCE);
    let line = "f.c --suspect 'gcc-12 -Os' --reference 'gcc-12 -Os -ffast-math'";

    let scanned = scan(&home, line);

    let owed = &scanned.summary["causes"][0];
    assert_eq!(owed["culprit"]["flags"], json!(["-ffast-math"]));
    assert_eq!(owed["net"]["worth_adopting"], false);
}
