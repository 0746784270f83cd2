//! What counts as growth in real code, and what `scan` advises.

use serde_json::{Value, json};

use crate::check::SUM;
use crate::support::home::{Home, ran};

const M4: &str = "arm-none-eabi-gcc -mcpu=cortex-m4";

/// Its findings and its summary.
fn scan(home: &Home, line: &str) -> (Vec<Value>, Value) {
    let mut rows = home.json(&format!("scan {line}")).rows();
    let summary = rows.pop().unwrap();
    rows.retain(|row| row["id"].is_string());
    (rows, summary)
}

fn assert_script_agrees(home: &Home, finding: &Value) {
    let id = finding["id"].as_str().unwrap();
    home.run(&format!("report {id} --no-triage -o {id}"));
    let script = ran(&mut std::process::Command::new(
        home.path(&format!("{id}/repro.sh")),
    ));
    let sizes = format!(
        "suspect {} bytes, reference {} bytes\n",
        finding["suspect"]["size"], finding["reference"]["size"]
    );
    assert_eq!((script.code, script.out), (1, sizes));
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn code_with_several_names_is_one_function() {
    let home = Home::new();
    home.write(
        "f.c",
        [
            crate::triage::case("vectors.c"),
            b"int other(void) { return 1; }\n".to_vec(),
        ]
        .concat(),
    );

    let (findings, _) = scan(
        &home,
        &format!("f.c --no-triage --suspect '{M4} -O3' --reference '{M4} -Os'"),
    );
    let [finding] = &findings[..] else {
        panic!("{findings:?}")
    };
    assert_eq!(
        json!([finding["function"], finding["gap"]]),
        json!(["default_handler", 40])
    );
    assert_eq!(finding["suspect"]["aliases"]["uart_irq"], "default_handler");
    assert_script_agrees(&home, finding);
}

#[test]
fn common_variables_are_bss() {
    let home = Home::new();
    home.write(
        "f.c",
        "int pool[100];\nint first(void) { return pool[0]; }\n",
    );

    let same =
        home.json("check f.c --measure data,bss --suspect 'cc -Os -fno-common' --reference 'cc -Os -fcommon'").last();
    assert_eq!(
        json!([
            same["verdict"],
            same["suspect"]["size"],
            same["reference"]["size"]
        ]),
        json!(["none", 400, 400])
    );

    let builds = "--suspect 'cc -O0 -fcommon' --reference 'cc -Os -fcommon'";
    assert_script_agrees(
        &home,
        &home
            .json(&format!("check f.c --save --measure code,bss {builds}"))
            .last(),
    );
}

#[test]
#[ignore = "needs gcc-12"]
fn a_callee_is_netted_against_its_callers() {
    let home = Home::new();
    let helper = "extern volatile int port;\nstatic void helper(int v) { port = v; port = v * 3; port = v * 7; port = v ^ 99; }\n";
    let builds = "--suspect 'gcc-12 -O2' --reference 'gcc-12 -O2 -fno-inline' --no-triage";

    home.write(
        "once.c",
        format!("{helper}void a(int v) {{ helper(v); port = 0; }}\n{SUM}"),
    );
    assert_eq!(scan(&home, &format!("once.c {builds}")).0, [] as [Value; 0]);

    // Four copies cost more than the one that went.
    let callers: String = (0..4)
        .map(|at| format!("void f{at}(int v) {{ helper(v + {at}); port = 0; }}\n"))
        .collect();
    home.write("often.c", format!("{helper}{callers}{SUM}"));
    let (findings, _) = scan(&home, &format!("often.c {builds}"));
    let finding = findings
        .iter()
        .find(|row| row["function"].is_string())
        .unwrap();
    assert!(
        finding["together_with"]
            .as_array()
            .unwrap()
            .contains(&json!("helper")),
        "{finding}"
    );
    assert_script_agrees(&home, finding);
}

#[test]
#[ignore = "needs gcc-12"]
fn folded_functions_have_not_grown() {
    let home = Home::new();
    let body = "(int *p) { int s = 0; for (int i = 0; i < 9; i++) s += p[i] * i; return s; }";
    let twins = format!(
        "#define KEPT static __attribute__((noinline))\nKEPT int a{body}\nKEPT int b{body}\n"
    );
    home.write(
        "f.c",
        format!("{twins}int both(int *p) {{ return a(p) + b(p + 1); }}\n"),
    );

    let (findings, _) = scan(
        &home,
        "f.c --no-triage --suspect 'gcc-12 -O2' --reference 'gcc-12 -Os -fno-ipa-icf' --min-bytes 1",
    );
    assert!(
        findings
            .iter()
            .all(|row| row["function"] != "a" && row["function"] != "b"),
        "{findings:?}"
    );
}

#[test]
#[ignore = "needs clang-22"]
fn outlined_code_is_judged_with_its_callers() {
    let home = Home::new();
    let caller = |at: usize| {
        format!(
            "void f{at}(volatile int *p) {{ p[1] = 11; p[2] = 22; p[3] = 33; p[4] = 44; p[5] = 55; p[{at}] = 1; }}\n"
        )
    };
    home.write("f.c", (6..12).map(caller).collect::<String>());
    let clang = "clang-22 --target=aarch64 -Oz";

    let (findings, summary) = scan(
        &home,
        &format!("f.c --no-triage --suspect '{clang}' --reference '{clang} -mno-outline'"),
    );
    assert!(findings.is_empty() && summary["totals"][0]["growth"].as_i64() < Some(0));

    let (findings, summary) = scan(
        &home,
        &format!("f.c --no-triage --suspect '{clang} -mno-outline' --reference '{clang}'"),
    );
    let [finding] = &findings[..] else {
        panic!("{findings:?}")
    };
    assert_eq!(finding["gap"], summary["totals"][0]["growth"]);
    assert_script_agrees(&home, finding);
}

#[test]
fn a_unit_whose_builds_share_no_text_stays_in_the_totals() {
    let home = Home::new();
    // Each side's preprocessing is an error to the other.
    home.write(
        "f.c",
        format!("_Static_assert(sizeof(enum {{ A }}) == WIDTH, \"\");\n{SUM}"),
    );

    let builds = "--suspect 'cc -O0 -DWIDTH=4' --reference 'cc -Os -fshort-enums -DWIDTH=1'";
    let (findings, summary) = scan(&home, &format!("f.c --no-triage {builds}"));
    assert!(findings.is_empty() && summary["totals"][0]["growth"].as_i64() > Some(0));
    assert_eq!(
        json!([
            summary["totals"][0]["units"],
            summary["failures"],
            summary["unconfirmed"]
        ]),
        json!([1, [], ["f.c"]])
    );
}

#[test]
#[ignore = "needs gcc-12"]
fn a_flag_that_makes_the_project_larger_is_not_worth_adopting() {
    let home = Home::new();
    let small = "extern volatile int port;\nstatic void put(int v) { port = v; port = v * 3; port = v * 7; port = v ^ 99; }\n";
    let callers: String = (0..4)
        .map(|at| format!("void f{at}(int v) {{ put(v + {at}); port = 0; }}\n"))
        .collect();
    home.write("p/grows.c", format!("{small}{callers}"));
    // Without inlining this one is far larger, and it is the same for both builds.
    let chain: String = (1..60)
        .map(|at| {
            format!(
                "static int g{at}(int v) {{ return g{}(v) + {at}; }}\n",
                at - 1
            )
        })
        .collect();
    home.write(
        "p/needs.c",
        format!("static int g0(int v) {{ return v; }}\n{chain}int g(int v) {{ return g59(v); }}\n"),
    );

    let line = "p --suspect 'gcc-12 -O2' --reference 'gcc-12 -O2 -fno-inline'";
    let owed = scan(&home, line).1["causes"][0].clone();
    let flags = owed["culprit"]["flags"][0].as_str().unwrap();
    let (_, rebuilt) = scan(
        &home,
        &format!("p --no-triage --suspect 'gcc-12 -O2 {flags}' --reference 'gcc-12 -O2'"),
    );

    assert!(
        owed["won_back"].as_i64() > Some(0) && owed["net"]["growth"].as_i64() > Some(0),
        "{owed}"
    );
    assert_eq!(
        json!([owed["net"]["growth"], owed["net"]["units"]]),
        json!([rebuilt["totals"][0]["growth"], 2])
    );
    assert!(
        home.run(&format!("scan {line}"))
            .out
            .contains("B over all 2 units, so it is not worth adopting")
    );
}

#[test]
fn slow_findings_do_not_keep_the_others_waiting() {
    let home = Home::new();
    for name in ["slow_a", "slow_b", "quick"] {
        // The slow ones have both the largest gap and the smallest function.
        let body = match name {
            "slow_a" => "int b = a; ".to_owned() + &"b += a * 3; ".repeat(30),
            "slow_b" => "int b = a;".to_owned(),
            _ => "int b = a; b += a * 3; b += a * 3;".to_owned(),
        };
        home.write(
            &format!("p/{name}.c"),
            format!("int {name}(int a) {{ {body} return b; }}\n"),
        );
    }
    home.script("mycc", "[ -e \"$HOME/is-slow\" ] && grep -qs slow ./*.c && case \"$*\" in *-E*) ;; *) sleep 600 ;; esac; exec cc \"$@\"");
    let line = "p -j 1 --timeout 10m --suspect './mycc -O0' --reference 'cc -Os' --min-bytes 4";
    assert_eq!(scan(&home, &format!("{line} --no-triage")).0.len(), 3);

    home.write("is-slow", "");
    crate::support::home::eventually("the quick one is explained", || {
        let (findings, _) = scan(&home, &format!("{line} --for 30s"));
        findings
            .iter()
            .any(|row| row["file"] == "quick.c" && !row["evidence"].is_null())
    });
}

#[test]
fn show_leads_with_the_function() {
    let home = Home::new();
    home.write(
        "f.c",
        format!("#include <stdio.h>\n#include <stdlib.h>\n{SUM}int other(void) {{ return 1; }}\n"),
    );
    let (findings, _) = scan(
        &home,
        &format!("f.c --no-triage --min-bytes 12 {}", crate::check::ANY),
    );

    let shown = home
        .run(&format!("show {}", findings[0]["id"].as_str().unwrap()))
        .out;
    assert!(shown.contains(SUM) && shown.lines().count() < 30, "{shown}");
}

#[test]
fn a_search_that_is_cut_short_goes_on_in_the_next_scan() {
    let home = Home::new();
    home.write("f.c", SUM);
    // It notes each try, and hangs at the tenth of a scan.
    let tried = "echo \"$*\" >>\"$HOME/tries\"; [ $(wc -l <\"$HOME/tries\") -lt 10 ] || { touch \"$HOME/stuck\"; exec sleep 600; }";
    home.script("mycc", &format!("if grep -qs total f.c; then case \"$*\" in *-E*) ;; *' -f'* | *-mllvm*) {tried} ;; esac; fi; exec cc \"$@\""));

    let tries = || {
        let line =
            "scan f.c -j 1 --for 10m --timeout 10m --suspect './mycc -O0' --reference 'cc -Os'";
        let mut scan = home
            .command(line)
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        crate::support::home::eventually("it is stuck", || home.path("stuck").exists());
        rustix::process::kill_process(
            rustix::process::Pid::from_child(&scan),
            rustix::process::Signal::INT,
        )
        .unwrap();
        scan.wait().unwrap();
        home.shell("head -n 9 tries && rm tries stuck").out
    };
    let first = tries();
    assert!(
        tries()
            .lines()
            .all(|line| !first.lines().any(|earlier| earlier == line))
    );
}

#[test]
#[ignore = "needs clang-22"]
fn an_inlined_lambda_is_netted_too() {
    let home = Home::new();
    let lambda = "[x](int y) { for (int i = 0; i < y; i++) { put(x + i); put(x * i); put(x - i); } return x; }";
    let call = "void put(int);\ntemplate <class F> static int call(F f) { return f(3); }\n";
    home.write(
        "f.cpp",
        format!(
            "{call}int user(int x) {{ return call({lambda}); }}\nint other(int x) {{ return x; }}\n"
        ),
    );

    let (findings, summary) = scan(
        &home,
        "f.cpp --no-triage --suspect 'clang++-22 -Os' --reference 'clang++-22 -Os -fno-inline'",
    );
    assert!(
        findings.is_empty() && summary["totals"][0]["growth"].as_i64() < Some(0),
        "{summary}"
    );
}

#[test]
#[ignore = "needs gcc-12"]
fn a_flag_that_changes_the_meaning_is_not_advised() {
    let home = Home::new();
    home.write(
        "f.c",
        "double f(double x) { return (x + 1.5 - 1.5) * 3 / 3 + 0.0; }\n",
    );

    let owed = scan(
        &home,
        "f.c --suspect 'gcc-12 -Os' --reference 'gcc-12 -Os -ffast-math'",
    )
    .1["causes"][0]
        .clone();
    assert_eq!(
        json!([owed["culprit"]["flags"], owed["net"]["worth_adopting"]]),
        json!([["-ffast-math"], false])
    );
}
