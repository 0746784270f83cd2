//! Runs the test of a report under the real `lit` or `runtest`.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use super::home::ran;

/// Debian's folder with `lit` and `FileCheck`.
const LLVM_TOOLS: &str = "/usr/lib/llvm-22/bin";

const LIT_CONFIG: &str = "\
import os, lit.formats
config.name = 'report'
config.test_format = lit.formats.ShTest()
config.suffixes = ['.ll']
config.environment['PATH'] = os.environ['PATH']
";

const DEJA_GNU_DRIVER: &str = r#"
load_lib gcc-dg.exp
dg-init
dg-runtest [glob $srcdir/$subdir/*.c] "" ""
dg-finish
"#;

/// Whether the test of a report fails as its JSON says, and passes in each way that it lists.
pub fn holds_both_ways(report: &Value) -> bool {
    let test = &report["test"];
    let path = Path::new(report["folder"].as_str().unwrap()).join(test["file"].as_str().unwrap());
    let text = fs::read_to_string(path).unwrap();

    let passes = |run: &Value| {
        let flags = run["flags"].as_array().unwrap().iter();
        let flags: Vec<&str> = flags.filter_map(Value::as_str).collect();
        let tool = run["tool"].as_str().unwrap();

        match test["runner"].as_str().unwrap() {
            "lit" => passes_under_lit(&text, tool, &flags.join(" ")),
            _ => passes_under_runtest(&text, tool, &flags.join(" ")),
        }
    };
    !passes(&test["fails"]) && test["passes"].as_array().unwrap().iter().all(passes)
}

fn passes_under_lit(test: &str, tools: &str, flags: &str) -> bool {
    let (run_line, rest) = test.split_once('\n').unwrap();
    let run_line = run_line
        .replace(" opt ", &format!(" opt {flags} "))
        .replace(" llc ", &format!(" llc {flags} "));

    let suite = tempfile::tempdir().unwrap();
    fs::write(suite.path().join("lit.cfg.py"), LIT_CONFIG).unwrap();
    fs::write(suite.path().join("test.ll"), format!("{run_line}\n{rest}")).unwrap();

    let search_path = format!("{tools}:{LLVM_TOOLS}:{}", env::var("PATH").unwrap());
    let mut lit = Command::new(format!("{LLVM_TOOLS}/lit"));
    let printed = ran(lit.arg(suite.path()).env("PATH", search_path)).out;

    assert!(
        printed.contains("PASS: ") || printed.contains("FAIL: "),
        "{printed}"
    );
    printed.contains("PASS: ")
}

fn passes_under_runtest(test: &str, compiler: &str, flags: &str) -> bool {
    let library =
        env::var("TEST_GCC_SUITE").expect("TEST_GCC_SUITE names GCC's folder `testsuite`");
    let (before, after) = test.split_once("\" } */").unwrap();

    // DejaGnu finds its library only in a folder of this name.
    let folder = tempfile::tempdir().unwrap();
    let suite = folder.path().join("testsuite");
    fs::create_dir_all(suite.join("gcc.dg")).unwrap();
    for part in ["lib", "config"] {
        std::os::unix::fs::symlink(Path::new(&library).join(part), suite.join(part)).unwrap();
    }
    fs::write(suite.join("gcc.dg/dg.exp"), DEJA_GNU_DRIVER).unwrap();
    fs::write(
        suite.join("gcc.dg/test.c"),
        format!("{before} {flags}\" }} */{after}"),
    )
    .unwrap();

    let mut runtest = Command::new("runtest");
    runtest
        .current_dir(&folder)
        .args(["--all", "--tool", "gcc", "--srcdir"])
        .arg(&suite);
    let printed = ran(runtest.arg(format!("GCC_UNDER_TEST={compiler}"))).out;

    // A test that does not compile, or that the runner can't read, shows nothing.
    assert!(
        printed.contains("PASS: gcc.dg/test.c (test for excess errors)")
            || printed.contains("internal compiler error"),
        "{printed}"
    );
    assert!(!printed.contains("ERROR: "), "{printed}");
    !printed.contains("FAIL: ")
}
