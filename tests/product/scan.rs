use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::check::{ANY, SUM};
use crate::support::home::{Home, ran};
use crate::support::terminal::Terminal;

/// Every file under a folder, with its bytes.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    files
        .map(|file| (file.path().to_owned(), std::fs::read(file.path()).unwrap()))
        .collect()
}

fn findings(rows: &[Value]) -> Vec<&Value> {
    rows.iter().filter(|row| row["id"].is_string()).collect()
}

fn project() -> Home {
    let home = Home::new();
    home.write("p/my inc/a.h", "#define STEP 3\n");
    home.write(
        "p/src/a.c",
        "#include <stdio.h>\n#include \"a.h\"\nint a(int x) { int y = x * STEP; return y + puts(TEXT __FILE__); }\n",
    );
    home.write("p/src/b.c", SUM);
    home.write(
        "p/src/broken.c",
        "#include <stddef.h>\n\nint broken(void) { return absent; }\n",
    );
    home.write(
        "p/build/flags.rsp",
        "\u{feff}-I '../my inc'\r\n-DTEXT=\\\"hi\\\"\r\n",
    );
    home.write("p/build/loop.rsp", "@loop.rsp");
    let build = home.path("p/build");
    let entries = json!([
        { "directory": build, "file": "../src/a.c", "command": "ccache ./evil -O3 @flags.rsp -MD -MF a.d -save-temps -fstack-usage -c ../src/a.c -o a.o" },
        { "directory": build, "file": home.path("p/src/b.c"), "arguments": ["cc", "-c", "../src/b.c"] },
        { "directory": "../src", "file": "b.c", "arguments": ["cc", "-O1", "-c", "b.c"] },
        { "directory": build, "file": "../src/broken.c", "command": "cc -c ../src/broken.c" },
        { "directory": build, "file": "gone.c", "command": "cc -c gone.c" },
        { "directory": build, "file": "../src/b.c", "command": "cc @loop.rsp" },
        { "directory": build, "file": "start.S", "command": "cc -c start.S" },
    ]);
    home.write(
        "p/build/compile_commands.json",
        format!("\u{feff}{entries:#}\n").replace('\n', "\r\n"),
    );
    home
}

#[test]
fn a_database_is_judged_as_it_is_built_and_its_tree_is_left_alone() {
    let home = project();
    let before = contents(&home.path("p"));
    let scanned = home.json(&format!("scan p --no-triage {ANY}"));
    let (rows, summary) = (scanned.rows(), scanned.last());
    assert_eq!(
        json!([
            scanned.code,
            summary["units"],
            summary["findings"],
            summary["skipped"],
            summary["left_out"]
        ]),
        json!([1, 3, 2, 1, ["-fstack-usage"]])
    );
    let failures = summary["failures"].to_string();
    assert!(
        ["broken.c:3:", "No such file", "names itself"]
            .iter()
            .all(|words| failures.contains(words)),
        "{failures}"
    );
    assert_eq!(contents(&home.path("p")), before);

    let a = findings(&rows)
        .into_iter()
        .find(|row| row["file"] == "../src/a.c")
        .unwrap();
    assert!(
        a["source"]
            .as_str()
            .unwrap()
            .contains("\"hi\" \"../src/a.c\"")
    );
    let gaps: i64 = findings(&rows)
        .iter()
        .map(|row| row["gap"].as_i64().unwrap())
        .sum();
    assert_eq!(summary["totals"][0]["growth"], gaps);
    std::fs::remove_dir_all(home.path("p")).unwrap();
    assert_eq!(
        home.json(&format!("rerun {}", a["id"].as_str().unwrap()))
            .last()["rerun"],
        "holds"
    );
    home.assert_tidy();
}

#[test]
fn a_second_scan_compiles_only_what_changed() {
    let home = project();
    std::fs::write(
        home.path("p/src/broken.c"),
        "static inline int unused(void) { return 1; }\n",
    )
    .unwrap();
    home.script("mycc", "exec cc \"$@\"");
    let compiles = |more: &str| {
        home.json(&format!(
            "scan p --no-triage --suspect './mycc -O0' --reference 'cc -O1' --min-bytes 9999 {more}"
        ))
        .last()["compiles"]
            .clone()
    };
    assert_eq!([compiles(""), compiles("")], [6, 0]);
    home.write("p/my inc/a.h", "#define STEP 4\n");
    assert_eq!(compiles(""), 2);
    home.script("mycc", "exec cc -w \"$@\"");
    assert_eq!([compiles(""), compiles("--fresh")], [3, 6]);
}

#[test]
fn a_function_that_grew_is_a_finding_where_its_file_shrank_and_gates_until_it_is_dealt_with() {
    let home = Home::new();
    home.write(
        "p/f.c",
        format!("{SUM}int other(void) {{ return 1; }}\n#ifdef __OPTIMIZE__\nchar table[500] = {{1}};\n#endif\n"),
    );
    let scan = || home.json(&format!("scan p --no-triage --min-bytes 12 {ANY}"));
    let (scanned, rows) = (scan(), scan().rows());
    let [found] = findings(&rows)[..] else {
        panic!("{rows:?}")
    };
    assert!(scanned.last()["totals"][0]["growth"].as_i64().unwrap() < -400);
    assert_eq!(
        json!([scanned.code, found["function"], found["suspect"]["size"]]),
        json!([1, "sum", found["suspect"]["functions"]["sum"]])
    );

    let id = found["id"].as_str().unwrap();
    let report = home.json(&format!("report {id} --no-triage -o out")).last();
    assert!(
        report["title"].as_str().unwrap().contains("in sum")
            && report["compiler_explorer"].is_null()
    );
    let script = ran(&mut std::process::Command::new(home.path("out/repro.sh")));
    assert_eq!(
        (script.code, script.out),
        (
            1,
            format!(
                "suspect {} bytes, reference {} bytes\n",
                found["suspect"]["size"], found["reference"]["size"]
            )
        )
    );
    assert!(home.json(&format!("mutate {id}")).last()["parent"] == found["program"]);

    home.run(&format!("mark {id} wont-fix"));
    assert_eq!(scan().code, 0);
    home.write("p/bad.c", "int = ;");
    assert_eq!(scan().code, 2);
}

#[test]
#[ignore = "needs gcc-12"]
fn every_byte_is_owed_once_and_by_the_compiler_as_it_is_now() {
    let home = Home::new();
    let source =
        format!("{SUM}int other(void) {{ return 1; }}\nstatic char unused[400] = {{1}};\n");
    ["p/x/f.c", "p/y/f.c"]
        .iter()
        .for_each(|name| home.write(name, &source));
    let owed = |compiler: &str| {
        home.script("mycc", compiler);
        let summary = home
            .json(
                "scan p --no-triage --min-bytes 1 --suspect './mycc -O0' --reference 'gcc-12 -Os'",
            )
            .last();
        let owed: i64 = summary["causes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|cause| cause["bytes"].as_i64().unwrap())
            .sum();
        assert_eq!(summary["totals"][0]["growth"], owed);
        owed
    };
    assert!(owed("exec gcc-12 \"$@\"") < owed("exec gcc-12 -fstack-protector-all \"$@\""));
}

#[test]
fn odd_entries_and_typed_flags_are_honoured() {
    let home = Home::new();
    home.write("a.inc", "int restrict;\nint f(void) { return restrict; }\n");
    let entries = json!([{ "directory": ".", "file": "a.inc", "command": "cc --std=c89 -Wa,-x -x c -c a.inc" }, { "file": "a.inc", "command": ["cc"] }, 7]);
    home.write("db.json", entries.to_string());
    let scanned = home.json(&format!(
        "scan db.json --no-triage {ANY} -- -ftabstop=4 -O3"
    ));
    let (first, summary) = (scanned.rows().remove(0), scanned.last());
    assert_eq!(first["suspect"]["command"], "cc -std=c89 -ftabstop=4 -O0");
    assert_eq!(
        json!([
            summary["failures"][0]["file"],
            summary["failures"][1]["file"],
            summary["left_out"]
        ]),
        json!(["entry 2", "entry 3", ["-Wa,-x"]])
    );
}

#[test]
#[ignore = "needs g++-12"]
fn a_builds_own_standard_wins() {
    let home = Home::new();
    home.write(
        "a.cpp",
        "#include <vector>\nlong f(const std::vector<int> &all) { return __cplusplus + all.size(); }\n",
    );
    home.write(
        "db.json",
        json!([{ "directory": ".", "file": "a.cpp", "command": "g++ -std=c++11 -c a.cpp" }])
            .to_string(),
    );
    for (own, year) in [("", "201103L + all"), ("-std=c++17", "201703L + all")] {
        let first = home
            .json(&format!("scan db.json --no-triage --suspect 'g++-12 -O0 {own}' --reference 'g++-12 -Os {own}'"))
            .rows()
            .remove(0);
        assert!(first["source"].as_str().unwrap().contains(year));
    }
}

#[test]
fn what_can_not_be_scanned_is_refused_with_its_cause() {
    let home = Home::new();
    home.write("utf16.json", b"\xff\xfe[\0]\0");
    home.write("cut.json", "[{\"file\": ");
    home.write("empty.json", "[]");
    home.write(
        "windows.json",
        r#"[{"directory": "C:\\p", "file": "a.c", "command": "cl /c a.c"}]"#,
    );
    for (path, words) in [
        ("utf16.json", "UTF-16"),
        ("cut.json", "line 1"),
        ("empty.json", "no C or C++"),
        ("absent", "No such file"),
        ("windows.json", "Windows"),
    ] {
        let refused = home.run(&format!("scan {path} {ANY}"));
        assert!(
            refused.code == 2 && (refused.err + &refused.out).contains(words),
            "{path}"
        );
    }
}

#[test]
fn the_explorer_scans() {
    let home = project();
    let mut terminal = Terminal::start(
        &home,
        &format!("open p/src/b.c --no-triage {ANY}"),
        (100, 30),
    );
    terminal
        .see("paused")
        .press("ap\r")
        .see("bytes owed")
        .see("failed: gone.c")
        .press("\x1b")
        .see("[real]");
    assert_eq!(terminal.press("q").end(), 0);
}

#[test]
fn keys_work_while_a_scan_waits_for_its_compiler() {
    let home = project();
    home.script(
        "mycc",
        "case \"$*\" in *-P*) exec sleep 600 ;; esac; exec cc \"$@\"",
    );
    let line =
        "open p/src/b.c -j 1 --timeout 5m --no-triage --suspect './mycc -O0' --reference 'cc -Os'";
    let mut terminal = Terminal::start(&home, line, (100, 30));
    terminal
        .see("paused")
        .press("ap\r")
        .see("scanning")
        .press("r")
        .see("holds: ")
        .press("\x1b")
        .see("cancelled");
    assert_eq!(terminal.press("q").end(), 0);
    home.assert_tidy();
}

#[test]
#[ignore = "needs gcc-12"]
fn a_cause_in_both_real_and_generated_code_is_ranked_first_and_its_flag_is_measured() {
    let home = Home::new();
    let builds = "--suspect 'gcc-12 -O3' --reference 'gcc-12 -Os'";
    let grown = "int total(all, n) const int *all; int n; { int sum = 0; for (int i = 0; i < n; i++) sum += all[i]; return sum; }\n";
    home.write("p/f.c", format!("#include <stdlib.h>\n{SUM}{grown}"));
    let rows = home.json(&format!("scan p {builds}")).rows();
    let (found, owed) = (findings(&rows)[0], &rows.last().unwrap()["causes"][0]);
    let flags = shlex::try_join(
        owed["culprit"]["flags"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(Value::as_str),
    )
    .unwrap();
    let toggled = home
        .json(&format!(
            "check p/f.c --suspect 'gcc-12 -O3 {flags}' --reference 'gcc-12 -Os'"
        ))
        .last();
    assert_eq!(
        owed["won_back"],
        found["suspect"]["size"].as_i64().unwrap()
            - toggled["suspect"]["functions"]["total"].as_i64().unwrap()
    );
    assert_eq!(
        json!([owed["bytes"], owed["cause"]]),
        json!([found["gap"], found["cause"]])
    );

    home.write(
        "seeds/loop.c",
        grown.replace("(all, n) const int *all; int n;", "(const int *all, int n)"),
    );
    home.json(&format!(
        "run --programs 12 --seed 1 --generator mutate --seeds seeds --no-triage {builds}"
    ));
    let generated = home
        .json("list --findings")
        .rows()
        .into_iter()
        .find(|row| row["generator"] == "mutate")
        .unwrap();
    home.json(&format!("explain {}", generated["id"].as_str().unwrap()));
    let first = home.json("list").rows().remove(0);
    assert_eq!(
        json!([
            first["id"],
            first["real"],
            first["generated"],
            first["reduced"],
            first["validity"]
        ]),
        json!([owed["cause"], true, true, true, "clean"])
    );
    let text = home
        .run(&format!(
            "report {} --format plain",
            first["id"].as_str().unwrap()
        ))
        .out;
    assert!(
        text.contains("both generated and real code")
            && text.contains("total")
            && !text.contains("stdlib"),
        "{text}"
    );
}

#[test]
#[ignore = "needs clang-19, gcc-12 and arm-none-eabi-gcc"]
fn a_unit_goes_to_the_compilers_of_its_target_and_two_families_share_one_text() {
    let home = Home::new();
    home.write("f.c", format!("#include <stdint.h>\n{SUM}"));
    home.write("arm.json", json!([{ "directory": ".", "file": "f.c", "command": "/nowhere/arm-none-eabi-gcc -ffreestanding -mcpu=cortex-m4 -O2 -c f.c" }]).to_string());
    let row = home.json("scan arm.json --no-triage").rows().remove(0);
    assert_eq!(
        row["suspect"]["command"],
        "arm-none-eabi-gcc -ffreestanding -mcpu=cortex-m4 -Os"
    );
    home.write(
        "g.c",
        format!("#include <stdio.h>\n#include <stdlib.h>\n{SUM}"),
    );
    let row = home
        .json(
            "scan g.c --no-triage --suspect 'gcc-12 -O0' --reference 'clang-19 -Oz' --min-bytes 8",
        )
        .rows()
        .remove(0);
    assert_eq!(
        home.json(&format!("rerun {}", row["id"].as_str().unwrap()))
            .last()["rerun"],
        "holds"
    );
}
