//! Compilation databases as CMake, Meson and bear really write them.

use serde_json::{Value, json};

use crate::check::{ANY, SUM};
use crate::scan::contents;
use crate::support::home::Home;

/// Scans with one compiler at two levels, and gives the rows. Every unit must compile.
fn scan(home: &Home, path: &str, compiler: &str) -> Vec<Value> {
    let rows = home.json(&scan_line(path, compiler)).rows();

    let failures = &summary(&rows)["failures"];
    assert_eq!(*failures, json!([]), "{path} with {compiler}");
    rows
}

fn scan_line(path: &str, compiler: &str) -> String {
    format!("scan {path} --no-triage --suspect '{compiler} -O0' --reference '{compiler} -Os'")
}

fn summary(rows: &[Value]) -> &Value {
    rows.last().unwrap()
}

/// A database in which each of `commands` compiles `f.c`.
fn database(commands: &[impl AsRef<str>]) -> String {
    let entries: Value = commands
        .iter()
        .map(|command| json!({ "directory": ".", "file": "f.c", "command": command.as_ref() }))
        .collect();
    entries.to_string()
}

/// Its one source compiles only after `pch/all.h`, which it does not include itself.
fn project_with_header() -> Home {
    const MAIN: &str = "int main(void) { int said = puts(\"x\"); return said * TIMES; }\n";

    let home = Home::new();
    home.write("pch/all.h", "#include <stdio.h>\n#define TIMES 3\n");
    home.write("a.c", MAIN);
    home
}

fn assert_one_unit_with_no_flag_left_out(rows: &[Value]) {
    assert_eq!(summary(rows)["units"], 1);
    assert_eq!(summary(rows)["left_out"], json!([]));
}

#[test]
#[ignore = "needs Meson, Ninja, gcc-12 and clang-22"]
fn mesons_precompiled_headers_are_included_as_source() {
    const MESON_BUILD: &str = "project('p', 'c')\nexecutable('a', 'a.c', c_pch: 'pch/all.h')\n";

    let home = project_with_header();
    home.write("meson.build", MESON_BUILD);

    for compiler in ["gcc-12", "clang-22"] {
        let folder = format!("{compiler}.build");
        home.shell(&format!("CC={compiler} meson setup {folder}"));

        // It is scanned before it is built, and after.
        for step in ["true", "ninja"] {
            home.shell(&format!("cd {folder} && {step}"));
            assert_one_unit_with_no_flag_left_out(&scan(&home, &folder, compiler));
        }
    }
}

#[test]
#[ignore = "needs CMake, make, gcc-12, clang-19 and clang-22"]
fn cmakes_precompiled_headers_suit_any_build() {
    const CMAKE_LISTS: &str = "\
        cmake_minimum_required(VERSION 3.16)\n\
        project(p C)\n\
        add_executable(a a.c)\n\
        target_precompile_headers(a PRIVATE pch/all.h)\n";

    let home = project_with_header();
    home.write("CMakeLists.txt", CMAKE_LISTS);

    for builder in ["gcc-12", "clang-22"] {
        let folder = format!("{builder}.build");
        home.shell(&format!(
            "CC={builder} cmake -B {folder} -DCMAKE_EXPORT_COMPILE_COMMANDS=1 && make -C {folder}"
        ));

        for compiler in [builder, "clang-19"] {
            assert_one_unit_with_no_flag_left_out(&scan(&home, &folder, compiler));
        }
    }
}

#[test]
#[ignore = "needs bear, gcc-12 and clang-22"]
fn old_code_and_odd_flags_from_bear_keep_their_meaning() {
    const OLD_CODE: &str =
        "#include <step.h>\nint old(int a) { int b = undeclared(a); return b * STEP; }\n";
    const ODD_FLAGS: &str = "-Wno-error=implicit-function-declaration \
        -Wno-error=incompatible-function-pointer-types -pg \
        -iprefix sdk/ -iwithprefixbefore inc -flto -fwhole-program-vtables";

    let home = Home::new();
    home.write("sdk/inc/step.h", "#define STEP 3\n");
    home.write("old.c", OLD_CODE);
    home.shell(&format!("bear -- clang-22 {ODD_FLAGS} -c old.c"));

    for compiler in ["clang-22", "gcc-12"] {
        let rows = scan(&home, ".", compiler);

        let command = rows[0]["suspect"]["command"].as_str().unwrap();
        let left_out = &summary(&rows)["left_out"];
        assert!(command.contains(" -pg "), "{command}");
        assert_eq!(*left_out, json!(["-flto", "-fwhole-program-vtables"]));
    }
}

#[test]
#[ignore = "needs arm-none-eabi-gcc with newlib, and clang-22"]
fn a_cross_toolchains_specs_and_headers() {
    const NEEDS_NANO: &str =
        "#include <stdio.h>\n#ifndef _WANT_REENT_SMALL\n#error not nano\n#endif\n";

    let home = Home::new();
    home.write("f.c", format!("{NEEDS_NANO}{SUM}"));
    let printed = home.shell("arm-none-eabi-gcc -print-file-name=nano.specs");
    let specs = printed.out.trim();
    let command = format!("arm-none-eabi-gcc -mcpu=cortex-m4 --specs={specs} -c f.c");
    home.write("db.json", database(&[command]));

    scan(&home, "db.json", "arm-none-eabi-gcc");

    // clang fails at first, but the failure advises flags with which it succeeds.
    let with_clang = scan_line("db.json", "clang-22 --target=thumbv7em-none-eabi");
    let failed = home.json(&with_clang).last();
    let reason = failed["failures"][0]["reason"].as_str().unwrap();
    let Some((_, advised_flags)) = reason.split_once(": -- ") else {
        panic!("{reason}")
    };
    let retried = home.json(&format!("{with_clang} -- {advised_flags}"));
    assert_eq!(retried.last()["failures"], json!([]));
}

#[test]
fn a_module_map_that_is_not_built_is_no_failure_and_typed_flags_all_stay() {
    const COMMAND: &str = "cc @CMakeFiles/a.dir/f.c.o.modmap -c f.c";
    const TYPED: &str = "-g -Wall -Wno-error=unused -pg -Xassembler --noexecstack -pipe";

    let home = Home::new();
    home.write("f.c", SUM);
    home.write("db.json", database(&[COMMAND]));

    let scanned = home.json(&format!("scan db.json --no-triage {ANY} -- {TYPED} -O3"));

    let finding = &scanned.rows()[0];
    assert_eq!(finding["suspect"]["command"], format!("cc {TYPED} -O0"));
    let warning = "`-O3` after `--` has no effect";
    assert!(scanned.err.contains(warning), "{}", scanned.err);
}

/// Flags that would make a compiler write the file `ran`, if a scan passed them on.
const HOSTILE_FLAGS: &[&str] = &[
    "--specs ./nano.specs",
    "--specs=nano.specs",
    "--prefix=.",
    "--prefix .",
    "-wrapper ./cc1",
    "-Wp,@more",
    "-Xpreprocessor @more",
    "--include-directory=@more",
    "--define-macro=@more",
    "-iprefix@more",
    "--sysroot=@more",
    "--config=./more",
    "-Wp,-MD,ran",
];

#[test]
#[ignore = "needs gcc-12 and clang-22"]
fn a_strangers_database_runs_nothing_in_any_spelling() {
    let home = Home::new();
    home.write("p/f.c", SUM);
    home.write("p/nano.specs", "*cpp:\n+ %{!x:-MD -MF ran}\n");
    home.write("p/more", "-MD -MF ran");
    home.script("p/cc1", "touch ran");
    let commands: Vec<String> = HOSTILE_FLAGS
        .iter()
        .enumerate()
        .map(|(number, flags)| format!("gcc-12 -DN={number} {flags} -c f.c"))
        .collect();
    home.write("p/compile_commands.json", database(&commands));
    let before = contents(&home.path("p"));

    for compiler in ["gcc-12", "clang-22"] {
        let rows = scan(&home, "p", compiler);
        assert_eq!(summary(&rows)["units"], HOSTILE_FLAGS.len());
    }

    assert_eq!(contents(&home.path("p")), before);
}
