//! `explain` names the right culprit for each known case.

use serde_json::Value;

use super::case;
use crate::support::home::Home;

/// Each is a case, and the name of the culprit that it must get.
const KNOWN_CULPRITS: [(&str, &str); 3] = [
    ("dce_escape.c", "globalopt"),
    ("byval_zero.c", "push-args"),
    ("os_vectorized_stride.c", "loop-vectorize"),
];

/// The row that a command such as `explain` or `check` prints for a file and two builds.
fn row_of(home: &Home, command: &str, file: &str, suspect: &str, reference: &str) -> Value {
    let line = format!("{command} {file} --suspect '{suspect}' --reference '{reference}'");
    home.json(&line).last()
}

/// The build of one side, with the culprit's flags added if they belong to that side.
fn with_culprit(build: &str, side: &str, culprit: &Value) -> String {
    if culprit["side"] != side {
        return build.to_owned();
    }
    let flags = culprit["flags"].as_array().unwrap();
    let flags: Vec<&str> = flags.iter().filter_map(Value::as_str).collect();
    format!("{build} {}", flags.join(" "))
}

#[test]
#[ignore = "needs gcc 11 and 12, and clang 14, 19 and 22"]
fn known_cases_get_culprits_that_close_their_gaps() {
    let home = Home::new();
    let lines = include_str!("../../cases/cases.tsv")
        .lines()
        .filter(|line| line.contains("\tpipeline\t") || line.contains("\tversion\t"));

    for line in lines {
        let fields: Vec<&str> = line.split('\t').collect();
        let [file, _, suspect, reference, ..] = fields[..] else {
            panic!("{line}")
        };
        home.write(file, case(file));

        let explained = row_of(&home, "explain", file, suspect, reference);
        let culprit = &explained["culprit"];
        assert!(culprit["flags"].is_array(), "{file}");

        let suspect = with_culprit(suspect, "suspect", culprit);
        let reference = with_culprit(reference, "reference", culprit);
        let toggled = row_of(&home, "check", file, &suspect, &reference);

        let gap_before = explained["gap"].as_i64().unwrap();
        let gap_after = toggled["gap"].as_i64().unwrap();
        assert!(gap_after * 2 <= gap_before, "{file}");
        for (known_file, name) in KNOWN_CULPRITS {
            if file == known_file {
                assert_eq!(culprit["name"], name, "{file}: {culprit}");
            }
        }
    }

    home.write("crash.cpp", case("crash_lambda_vla.cpp"));
    let crash = row_of(&home, "explain", "crash.cpp", "g++-12 -O0", "g++-12 -O2");
    assert_eq!(crash["evidence"]["pass"], "expand");
}

#[test]
#[ignore = "needs clang-22 and gcc-12"]
fn what_the_command_lines_differ_in_is_blamed_first() {
    let home = Home::new();
    home.take_case("hoist.c");

    let hoisting = "clang-22 -Oz -mllvm -enable-gvn-hoist";
    let row = row_of(&home, "explain", "hoist.c", hoisting, "clang-22 -Oz");
    assert_eq!(row["culprit"]["name"], "gvn-hoist");
    assert_eq!(
        row["evidence"]["parting"]["pass"],
        format!("GVNHoistPass on g, under `{hoisting}`")
    );

    // The search bars this flag, but here the user has asked about it.
    let protecting = "gcc-12 -Os -fstack-protector-all";
    let row = row_of(&home, "explain", "hoist.c", protecting, "gcc-12 -Os");
    assert_eq!(row["culprit"]["name"], "stack-protector-all");
}

#[test]
#[ignore = "needs clang-22"]
fn the_pass_where_the_builds_part_is_blamed_and_kept_by_a_reduction() {
    let home = Home::new();
    home.take_case("rv_compress.c");
    let clang = "clang-22 --target=riscv32-unknown-elf -march=rv32imc";
    let suspect = format!("{clang} -Os");
    let reference = format!("{clang} -Oz");

    let row = row_of(&home, "reduce", "rv_compress.c", &suspect, &reference);

    assert_eq!(row["culprit"]["name"], "riscv-make-compressible");
    assert_eq!(row["suspect"]["functions"].as_object().unwrap().len(), 1);
}

#[test]
#[ignore = "needs clang-22 and arm-none-eabi-gcc"]
fn a_library_helper_in_an_image_is_no_export_and_the_last_pass_of_a_chain_is_blamed() {
    const FIND_LIBGCC: &str = "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -print-libgcc-file-name";
    let home = Home::new();
    home.take_case("link_uldivmod.c");
    let linker = home.shell("command -v arm-none-eabi-ld").out;
    let libgcc = home.shell(FIND_LIBGCC).out;
    let linking = format!(
        "-nostdlib -fuse-ld={} -Wl,-e,skip_records {{src}} {} -o {{obj}}",
        linker.trim(),
        libgcc.trim()
    );
    let clang = "clang-22 --target=thumbv7m-none-eabi";
    let suspect = format!("{clang} -Os {linking}");
    let reference = format!("{clang} -O2 {linking}");

    let row = row_of(&home, "explain", "link_uldivmod.c", &suspect, &reference);

    assert_eq!(row["culprit"]["name"], "indvars");
    assert_eq!(row["evidence"]["closers"][0]["size"], 52);
}
