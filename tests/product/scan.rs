//! `scan` judges a real project as it is built, and leaves its tree alone.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::check::{ANY, SUM};
use crate::support::home::{Home, ran};
use crate::support::terminal::Terminal;

/// Every file under a folder, with its bytes.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(|file| (file.path().to_owned(), fs::read(file.path()).unwrap()))
        .collect()
}

fn findings_in(rows: &[Value]) -> Vec<&Value> {
    rows.iter().filter(|row| row["id"].is_string()).collect()
}

fn first_row(home: &Home, line: &str) -> Value {
    home.json(line).rows().remove(0)
}

fn sum_of<'a>(rows: impl IntoIterator<Item = &'a Value>, field: &str) -> i64 {
    let numbers = rows.into_iter().map(|row| row[field].as_i64().unwrap());
    numbers.sum()
}

fn assert_holds(home: &Home, finding: &Value) {
    let id = finding["id"].as_str().unwrap();
    assert_eq!(home.json(&format!("rerun {id}")).last()["rerun"], "holds");
}

/// Writes a compilation database with one entry.
fn write_database(home: &Home, name: &str, file: &str, command: &str) {
    let entries = json!([{ "directory": ".", "file": file, "command": command }]);
    home.write(name, entries.to_string());
}

/// A home with a project in `p`, whose compilation database has every kind of awkward entry.
fn awkward_project() -> Home {
    const NEEDS_ITS_FLAGS: &str = "#include <stdio.h>\n#include \"a.h\"\n\
        int a(int x) { int y = x * STEP; return y + puts(TEXT __FILE__); }\n";
    const BROKEN: &str = "#include <stddef.h>\n\nint broken(void) { return absent; }\n";
    const RESPONSE_FILE: &str = "\u{feff}-I '../my inc'\r\n-DTEXT=\\\"hi\\\"\r\n";
    const WRITES_FILES: &str = "ccache ./evil -O3 @flags.rsp -MD -MF a.d -save-temps \
        -fstack-usage -c ../src/a.c -o a.o";

    let home = Home::new();
    home.write("p/my inc/a.h", "#define STEP 3\n");
    home.write("p/src/a.c", NEEDS_ITS_FLAGS);
    home.write("p/src/b.c", SUM);
    home.write("p/src/broken.c", BROKEN);
    home.write("p/build/flags.rsp", RESPONSE_FILE);
    home.write("p/build/loop.rsp", "@loop.rsp");

    let build = home.path("p/build");
    let absolute = home.path("p/src/b.c");
    let entries = json!([
        { "directory": build, "file": "../src/a.c", "command": WRITES_FILES },
        { "directory": build, "file": absolute, "arguments": ["cc", "-c", "../src/b.c"] },
        { "directory": "../src", "file": "b.c", "arguments": ["cc", "-O1", "-c", "b.c"] },
        { "directory": build, "file": "../src/broken.c", "command": "cc -c ../src/broken.c" },
        { "directory": build, "file": "gone.c", "command": "cc -c gone.c" },
        { "directory": build, "file": "../src/b.c", "command": "cc @loop.rsp" },
        { "directory": build, "file": "start.S", "command": "cc -c start.S" },
    ]);
    let as_saved_on_windows = format!("\u{feff}{entries:#}\n").replace('\n', "\r\n");
    home.write("p/build/compile_commands.json", as_saved_on_windows);
    home
}

#[test]
fn a_database_is_judged_as_it_is_built_and_its_tree_is_left_alone() {
    let home = awkward_project();
    let before = contents(&home.path("p"));

    let scanned = home.json(&format!("scan p --no-triage {ANY}"));

    let summary = scanned.last();
    assert_eq!(scanned.code, 1);
    assert_eq!(summary["units"], 3);
    assert_eq!(summary["findings"], 2);
    assert_eq!(summary["skipped"], 1);
    assert_eq!(summary["left_out"], json!(["-fstack-usage"]));
    let failures = summary["failures"].to_string();
    for words in ["broken.c:3:", "No such file", "names itself"] {
        assert!(failures.contains(words), "{failures}");
    }
    assert_eq!(contents(&home.path("p")), before);

    let rows = scanned.rows();
    let findings = findings_in(&rows);
    let in_a = findings.iter().find(|row| row["file"] == "../src/a.c");
    let in_a = *in_a.unwrap();
    let preprocessed = in_a["source"].as_str().unwrap();
    assert!(preprocessed.contains("\"hi\" \"../src/a.c\""));
    assert_eq!(summary["totals"][0]["growth"], sum_of(findings, "gap"));

    // A stored finding does not need its project.
    fs::remove_dir_all(home.path("p")).unwrap();
    assert_holds(&home, in_a);
    home.assert_tidy();
}

#[test]
fn a_second_scan_compiles_only_what_changed() {
    const SCAN: &str =
        "scan p --no-triage --suspect './mycc -O0' --reference 'cc -O1' --min-bytes 9999";
    let home = awkward_project();
    let mended = "static inline int unused(void) { return 1; }\n";
    home.write("p/src/broken.c", mended);
    home.script("mycc", "exec cc \"$@\"");
    let compiles = |flags: &str| home.json(&format!("{SCAN} {flags}")).last()["compiles"].clone();

    assert_eq!(compiles(""), 6);
    assert_eq!(compiles(""), 0);

    home.write("p/my inc/a.h", "#define STEP 4\n");
    assert_eq!(compiles(""), 2);

    home.script("mycc", "exec cc -w \"$@\"");
    assert_eq!(compiles(""), 3);
    assert_eq!(compiles("--fresh"), 6);
}

#[test]
fn a_function_that_grew_is_a_finding_where_its_file_shrank_and_gates_until_it_is_dealt_with() {
    const TABLE_IF_OPTIMIZED: &str =
        "int other(void) { return 1; }\n#ifdef __OPTIMIZE__\nchar table[500] = {1};\n#endif\n";
    let home = Home::new();
    home.write("p/f.c", format!("{SUM}{TABLE_IF_OPTIMIZED}"));
    let scan = || home.json(&format!("scan p --no-triage --min-bytes 12 {ANY}"));

    let first_scan = scan();
    let rows = scan().rows();

    let [finding] = findings_in(&rows)[..] else {
        panic!("{rows:?}")
    };
    let suspect = &finding["suspect"];
    assert_eq!(first_scan.code, 1);
    assert!(first_scan.last()["totals"][0]["growth"].as_i64().unwrap() < -400);
    assert_eq!(finding["function"], "sum");
    assert_eq!(suspect["size"], suspect["functions"]["sum"]);

    let id = finding["id"].as_str().unwrap();
    let report = home.json(&format!("report {id} --no-triage -o out")).last();
    assert!(report["title"].as_str().unwrap().contains("in sum"));
    assert!(report["compiler_explorer"].is_null());

    let script = ran(&mut Command::new(home.path("out/repro.sh")));
    let sizes = format!(
        "suspect {} bytes, reference {} bytes\n",
        suspect["size"], finding["reference"]["size"]
    );
    assert_eq!(script.code, 1);
    assert_eq!(script.out, sizes);

    let step = home.json(&format!("mutate {id}")).last();
    assert_eq!(step["parent"], finding["program"]);

    home.run(&format!("mark {id} wont-fix"));
    assert_eq!(scan().code, 0);

    home.write("p/bad.c", "int = ;");
    assert_eq!(scan().code, 2);
}

#[test]
#[ignore = "needs gcc-12"]
fn every_byte_is_owed_once_and_by_the_compiler_as_it_is_now() {
    const SCAN: &str =
        "scan p --no-triage --min-bytes 1 --suspect './mycc -O0' --reference 'gcc-12 -Os'";
    let home = Home::new();
    let source =
        format!("{SUM}int other(void) {{ return 1; }}\nstatic char unused[400] = {{1}};\n");
    home.write("p/x/f.c", &source);
    home.write("p/y/f.c", &source);
    let bytes_owed_by = |compiler: &str| {
        home.script("mycc", compiler);
        let summary = home.json(SCAN).last();
        let owed = sum_of(summary["causes"].as_array().unwrap(), "bytes");
        assert_eq!(summary["totals"][0]["growth"], owed);
        owed
    };

    let plain = bytes_owed_by("exec gcc-12 \"$@\"");
    let protected = bytes_owed_by("exec gcc-12 -fstack-protector-all \"$@\"");

    assert!(plain < protected);
}

#[test]
fn odd_entries_and_typed_flags_are_honoured() {
    let home = Home::new();
    home.write("a.inc", "int restrict;\nint f(void) { return restrict; }\n");
    let entries = json!([
        { "directory": ".", "file": "a.inc", "command": "cc --std=c89 -Wa,-x -x c -c a.inc" },
        { "file": "a.inc", "command": ["cc"] },
        7,
    ]);
    home.write("db.json", entries.to_string());
    let line = format!("scan db.json --no-triage {ANY} -- -ftabstop=4 -O3");

    let scanned = home.json(&line);

    let finding = &scanned.rows()[0];
    let summary = scanned.last();
    assert_eq!(finding["suspect"]["command"], "cc -std=c89 -ftabstop=4 -O0");
    assert_eq!(summary["failures"][0]["file"], "entry 2");
    assert_eq!(summary["failures"][1]["file"], "entry 3");
    assert_eq!(summary["left_out"], json!(["-Wa,-x"]));
}

#[test]
#[ignore = "needs g++-12"]
fn a_builds_own_standard_wins() {
    const USES_STANDARD: &str = "#include <vector>\n\
        long f(const std::vector<int> &all) { return __cplusplus + all.size(); }\n";
    let home = Home::new();
    home.write("a.cpp", USES_STANDARD);
    write_database(&home, "db.json", "a.cpp", "g++ -std=c++11 -c a.cpp");

    for (flag, expanded) in [("", "201103L + all"), ("-std=c++17", "201703L + all")] {
        let builds = format!("--suspect 'g++-12 -O0 {flag}' --reference 'g++-12 -Os {flag}'");

        let finding = first_row(&home, &format!("scan db.json --no-triage {builds}"));

        assert!(finding["source"].as_str().unwrap().contains(expanded));
    }
}

#[test]
fn what_can_not_be_scanned_is_refused_with_its_cause() {
    const FROM_WINDOWS: &str = r#"[{"directory": "C:\\p", "file": "a.c", "command": "cl /c a.c"}]"#;
    let home = Home::new();
    home.write("utf16.json", b"\xff\xfe[\0]\0");
    home.write("cut.json", "[{\"file\": ");
    home.write("empty.json", "[]");
    home.write("windows.json", FROM_WINDOWS);

    for (path, words) in [
        ("utf16.json", "UTF-16"),
        ("cut.json", "line 1"),
        ("empty.json", "no C or C++"),
        ("absent", "No such file"),
        ("windows.json", "Windows"),
    ] {
        let refused = home.run(&format!("scan {path} {ANY}"));

        assert_eq!(refused.code, 2, "{path}");
        let printed = refused.err + &refused.out;
        assert!(printed.contains(words), "{path}");
    }
}

#[test]
fn the_explorer_scans() {
    let home = awkward_project();
    let line = format!("open p/src/b.c --no-triage {ANY}");
    let mut terminal = Terminal::start(&home, &line, (100, 30));

    terminal.see("paused");
    terminal.press("ap\r").see("bytes owed");
    terminal.see("failed: gone.c");
    terminal.press("\x1b").see("[real]");

    assert_eq!(terminal.press("q").end(), 0);
}

#[test]
fn keys_work_while_a_scan_waits_for_its_compiler() {
    const HANGS_IN_SCAN: &str = "case \"$*\" in *-P*) exec sleep 600 ;; esac; exec cc \"$@\"";
    const OPEN: &str =
        "open p/src/b.c -j 1 --timeout 5m --no-triage --suspect './mycc -O0' --reference 'cc -Os'";
    let home = awkward_project();
    home.script("mycc", HANGS_IN_SCAN);
    let mut terminal = Terminal::start(&home, OPEN, (100, 30));

    terminal.see("paused");
    terminal.press("ap\r").see("scanning");
    terminal.press("r").see("holds: ");
    terminal.press("\x1b").see("cancelled");

    assert_eq!(terminal.press("q").end(), 0);
    home.assert_tidy();
}

const O3_AGAINST_OS: &str = "--suspect 'gcc-12 -O3' --reference 'gcc-12 -Os'";

/// The size of the function `total` in `p/f.c`, when the culprit's flags are added to -O3.
fn size_with_culprit(home: &Home, culprit: &Value) -> i64 {
    let flags = culprit["flags"].as_array().unwrap();
    let flags = shlex::try_join(flags.iter().flat_map(Value::as_str)).unwrap();
    let line = format!("check p/f.c --suspect 'gcc-12 -O3 {flags}' --reference 'gcc-12 -Os'");
    let row = home.json(&line).last();
    row["suspect"]["functions"]["total"].as_i64().unwrap()
}

/// Mutates a seed in a short campaign, and explains one of the findings.
fn explain_a_mutant_of(home: &Home, seed: &str) {
    home.write("seeds/loop.c", seed);
    home.json(&format!(
        "run --programs 12 --seed 1 --generator mutate --seeds seeds --no-triage {O3_AGAINST_OS}"
    ));

    let mut findings = home.json("list --findings").rows().into_iter();
    let mutant = findings.find(|row| row["generator"] == "mutate").unwrap();
    home.json(&format!("explain {}", mutant["id"].as_str().unwrap()));
}

#[test]
#[ignore = "needs gcc-12"]
fn a_cause_in_both_real_and_generated_code_is_ranked_first_and_its_flag_is_measured() {
    const TOTAL: &str = "int total(all, n) const int *all; int n; \
        { int sum = 0; for (int i = 0; i < n; i++) sum += all[i]; return sum; }\n";
    let home = Home::new();
    home.write("p/f.c", format!("#include <stdlib.h>\n{SUM}{TOTAL}"));

    let rows = home.json(&format!("scan p {O3_AGAINST_OS}")).rows();

    let finding = findings_in(&rows)[0];
    let owed = &rows.last().unwrap()["causes"][0];
    let size = finding["suspect"]["size"].as_i64().unwrap();
    let toggled_size = size_with_culprit(&home, &owed["culprit"]);
    assert_eq!(owed["won_back"], size - toggled_size);
    assert_eq!(owed["bytes"], finding["gap"]);
    assert_eq!(owed["cause"], finding["cause"]);

    let seed = TOTAL.replace("(all, n) const int *all; int n;", "(const int *all, int n)");
    explain_a_mutant_of(&home, &seed);

    let top_cause = first_row(&home, "list");
    assert_eq!(top_cause["id"], owed["cause"]);
    assert_eq!(top_cause["real"], true);
    assert_eq!(top_cause["generated"], true);
    assert_eq!(top_cause["reduced"], true);
    assert_eq!(top_cause["validity"], "clean");

    let id = top_cause["id"].as_str().unwrap();
    let report = home.run(&format!("report {id} --format plain")).out;
    assert!(report.contains("both generated and real code"), "{report}");
    assert!(report.contains("total"), "{report}");
    assert!(!report.contains("stdlib"), "{report}");
}

#[test]
#[ignore = "needs clang-19, gcc-12 and arm-none-eabi-gcc"]
fn a_unit_goes_to_the_compilers_of_its_target_and_two_families_share_one_text() {
    const ARM_COMMAND: &str =
        "/nowhere/arm-none-eabi-gcc -ffreestanding -mcpu=cortex-m4 -O2 -c f.c";
    const SCAN_ACROSS_FAMILIES: &str =
        "scan g.c --no-triage --suspect 'gcc-12 -O0' --reference 'clang-19 -Oz' --min-bytes 8";
    let home = Home::new();

    home.write("f.c", format!("#include <stdint.h>\n{SUM}"));
    write_database(&home, "arm.json", "f.c", ARM_COMMAND);
    let on_arm = first_row(&home, "scan arm.json --no-triage");
    assert_eq!(
        on_arm["suspect"]["command"],
        "arm-none-eabi-gcc -ffreestanding -mcpu=cortex-m4 -Os"
    );

    let with_libc = format!("#include <stdio.h>\n#include <stdlib.h>\n{SUM}");
    home.write("g.c", with_libc);
    let across_families = first_row(&home, SCAN_ACROSS_FAMILIES);
    assert_holds(&home, &across_families);
}
