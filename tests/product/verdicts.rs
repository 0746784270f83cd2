//! Verdicts that would be false, and those that must be the same from every command.

use serde_json::{Value, json};

use crate::check::SUM;
use crate::support::home::Home;

#[test]
#[ignore = "needs gcc-12, sanitizer runtimes, Landlock, and an x86 CPU without XOP"]
fn an_instruction_that_this_cpu_lacks_is_no_wrong_code() {
    let home = Home::new();
    home.take_case("wide_mul.c");
    let row = home
        .json("check wide_mul.c --validate --suspect 'gcc-12 -Os -march=bdver2' --reference 'gcc-12 -O2 -march=bdver2'")
        .last();
    assert!(
        row["verdict"] != "wrong-code" && row["reason"].as_str().unwrap().contains("XOP"),
        "{row}"
    );

    // No flag shows this one.
    home.write(
        "own.c",
        "__attribute__((target(\"xop\"))) ".to_owned()
            + "void f(int *a) { for (int i = 0; i < 4; i++) a[i] = a[i] << 3 | (unsigned)a[i] >> 29; }\n",
    );
    let row = home
        .json("check own.c --validate --suspect 'gcc-12 -O3' --reference 'gcc-12 -O0'")
        .last();
    assert!(
        row["verdict"] != "wrong-code" && row["notes"].to_string().contains("this CPU lacks"),
        "{row}"
    );
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn builds_with_other_defaults_are_flagged_and_rank_low() {
    let home = Home::new();
    home.write("f.c", "float mean(float a, float b, float c, float d) { return (a * b + c * d) / (a + b + c + d); }\n");
    home.write("sum.c", SUM);
    home.script(
        "vendors-clang",
        "exec clang-19 -mfloat-abi=hard -mfpu=fpv4-sp-d16 \"$@\"",
    );
    let target = "--target=thumbv7em-none-eabi";

    let unfair = home
        .json(&format!("check f.c --save --suspect 'clang-22 {target} -Oz' --reference './vendors-clang {target} -Oz'"))
        .last();
    let notes = unfair["notes"].to_string();
    assert!(
        notes.contains("the FPU differs") && notes.contains("the ABI differs"),
        "{notes}"
    );

    let fair = home
        .json(&format!("check sum.c --save --suspect 'clang-22 {target} -O0' --reference 'clang-19 {target} -Oz'"))
        .last();
    assert_eq!(fair["notes"], json!([]));
    assert_eq!(home.json("list").last()["id"], unfair["cause"]);
}

#[test]
#[ignore = "needs clang 14, 19 and 22, and the path of clang 23 in TEST_CLANG_23"]
fn the_hunt_compares_clangs_that_aim_at_one_machine() {
    let hunt: toml::Table = include_str!("../../benches/hunt.toml").parse().unwrap();
    let newest = std::env::var("TEST_CLANG_23").unwrap();
    let build = |text: &toml::Value| {
        bloathound::domain::Build::parse(&text.as_str().unwrap().replace("clang-23", &newest))
            .unwrap()
    };

    let comparisons = hunt["comparison"].as_array().unwrap();
    let for_arm: Vec<_> = comparisons
        .iter()
        .filter(|one| one["suspect"].as_str().unwrap().contains("thumb"))
        .collect();
    assert!(!for_arm.is_empty());
    for comparison in for_arm {
        for reference in comparison["reference"].as_array().unwrap() {
            let warnings = bloathound::toolchain::macros::unfairness(
                &bloathound::toolchain::Lab::for_tests(),
                [&build(&comparison["suspect"]), &build(reference)],
            );
            assert_eq!(warnings.unwrap(), []);
        }
    }
}

#[test]
fn a_compiler_whose_sizes_do_not_repeat_gets_a_note_and_no_culprit() {
    let home = Home::new();
    home.write("f.c", SUM);
    let count = "echo >>\"$HOME/count\"; n=$(wc -l <\"$HOME/count\")";
    home.script(
        "moody",
        &format!("{count}; [ -f f.c ] && echo \"char pad[$((n % 7 * 50 + 9))] = {{1}};\" >>f.c; exec cc \"$@\""),
    );
    let builds = "--suspect './moody -Os' --reference 'cc -Os' -j 1";
    let id = home.json(&format!("check f.c --save {builds}")).last()["id"]
        .as_str()
        .unwrap()
        .to_owned();

    for line in [format!("explain f.c {builds}"), format!("explain {id}")] {
        let row = home.json(&line).last();
        assert!(
            row["culprit"].is_null() && row["notes"].to_string().contains("don't repeat"),
            "{row}"
        );
    }
    assert!(
        home.run(&format!("reduce f.c {builds}"))
            .err
            .contains("don't repeat")
    );
}

/// The verdict that each command gives `f.c`, as a file and as a stored finding that has not been run.
fn verdicts(home: &Home, builds: &str) -> Vec<Value> {
    let stored = |dir: &str| {
        home.json(&format!("check f.c --save --dir {dir} {builds}"))
            .last()["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let found = home
        .json(&format!("check f.c --validate --save {builds}"))
        .last()["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let lines = [
        format!("show {found}"),
        format!("rerun {found}"),
        format!("explain f.c {builds}"),
        format!("reduce f.c {builds}"),
        format!("explain {} --dir one", stored("one")),
        format!("reduce {} --dir two", stored("two")),
    ];
    lines
        .iter()
        .map(|line| home.json(line).last()["verdict"].clone())
        .collect()
}

#[test]
#[ignore = "needs gcc-12, sanitizer runtimes and Landlock"]
fn every_command_gives_a_file_the_same_verdict() {
    let home = Home::new();
    home.write("f.c", crate::triage::case("own_strlen.c"));
    assert_eq!(
        verdicts(&home, "--suspect 'gcc-12 -O2' --reference 'gcc-12 -O1'"),
        ["size"; 6]
    );

    home.write("f.c", SUM);
    // It changes only the copy that it is given, and not the file in the home folder.
    home.script(
        "wrong",
        "[ ! -d tmp ] && [ -f f.c ] && sed -i 's/ + / - /' f.c; exec gcc-12 \"$@\"",
    );
    assert_eq!(
        verdicts(&home, "--suspect './wrong -O0' --reference 'gcc-12 -Os'"),
        ["wrong-code"; 6]
    );

    for _ in 0..2 {
        let rows = home
            .json("scan f.c --dir real --suspect './wrong -O0' --reference 'gcc-12 -Os'")
            .rows();
        assert_eq!(
            json!([rows[0]["verdict"], rows[1]["causes"][0]["culprit"]]),
            json!(["wrong-code", null])
        );
    }
    assert!(
        home.json("list --dir real")
            .rows()
            .iter()
            .all(|cause| cause["verdict"] == "wrong-code")
    );
}

#[test]
#[ignore = "needs gcc-12, g++-12, sanitizer runtimes and Landlock"]
fn the_driver_compiles_under_the_programs_standard() {
    let home = Home::new();
    let source = "struct pair { int a[2]; float b; };\nint first(struct pair *p, int n) { return p->a[0] + n; }\n";
    home.write("f.c", source);
    home.write("f.cpp", source);
    home.take_case("c89_plain.c");

    let cases = [
        ("c89_plain.c", "-std=gnu89"),
        ("f.c", "-std=c89"),
        ("f.c", "-ansi -pedantic"),
        ("f.c", "-std=c2x"),
        ("f.cpp", "-std=c++98"),
        ("f.cpp", "-fno-exceptions"),
    ];
    for (file, context) in cases {
        let row = home
            .json(&format!("check {file} --validate --suspect 'gcc-12 -O0' --reference 'gcc-12 -Os' -- {context}"))
            .last();
        assert_eq!(row["validity"], "clean", "{context}: {}", row["reason"]);
    }
}
