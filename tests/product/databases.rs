//! Compilation databases as CMake, Meson and bear really write them.

use serde_json::{Value, json};

use crate::check::SUM;
use crate::support::home::Home;

/// Scans with one compiler at two levels, and gives the rows. Every unit must compile.
fn scan(home: &Home, path: &str, compiler: &str) -> Vec<Value> {
    let builds = format!("--suspect '{compiler} -O0' --reference '{compiler} -Os'");
    let rows = home
        .json(&format!("scan {path} --no-triage {builds}"))
        .rows();
    assert_eq!(
        rows.last().unwrap()["failures"],
        json!([]),
        "{path} with {compiler}"
    );
    rows
}

fn project_with_header() -> Home {
    let home = Home::new();
    home.write("pch/all.h", "#include <stdio.h>\n#define TIMES 3\n");
    home.write(
        "a.c",
        "int main(void) { int said = puts(\"x\"); return said * TIMES; }\n",
    );
    home
}

#[test]
#[ignore = "needs Meson, Ninja, gcc-12 and clang-22"]
fn mesons_precompiled_headers_are_included_as_source() {
    let home = project_with_header();
    home.write(
        "meson.build",
        "project('p', 'c')\nexecutable('a', 'a.c', c_pch: 'pch/all.h')\n",
    );
    for compiler in ["gcc-12", "clang-22"] {
        home.shell(&format!("CC={compiler} meson setup {compiler}.build"));
        for step in ["true", "ninja"] {
            home.shell(&format!("cd {compiler}.build && {step}"));
            let summary = scan(&home, &format!("{compiler}.build"), compiler)
                .pop()
                .unwrap();
            assert_eq!(
                json!([summary["units"], summary["left_out"]]),
                json!([1, []])
            );
        }
    }
}

#[test]
#[ignore = "needs CMake, make, gcc-12, clang-19 and clang-22"]
fn cmakes_precompiled_headers_suit_any_build() {
    let home = project_with_header();
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_executable(a a.c)\ntarget_precompile_headers(a PRIVATE pch/all.h)\n";
    home.write("CMakeLists.txt", lists);
    for compiler in ["gcc-12", "clang-22"] {
        home.shell(&format!(
            "CC={compiler} cmake -B {compiler}.build -DCMAKE_EXPORT_COMPILE_COMMANDS=1 && make -C {compiler}.build"
        ));
        for scanning in [compiler, "clang-19"] {
            let summary = scan(&home, &format!("{compiler}.build"), scanning)
                .pop()
                .unwrap();
            assert_eq!(
                json!([summary["units"], summary["left_out"]]),
                json!([1, []])
            );
        }
    }
}

#[test]
#[ignore = "needs bear, gcc-12 and clang-22"]
fn old_code_and_odd_flags_from_bear_keep_their_meaning() {
    let home = Home::new();
    home.write("sdk/inc/step.h", "#define STEP 3\n");
    home.write(
        "old.c",
        "#include <step.h>\nint old(int a) { int b = undeclared(a); return b * STEP; }\n",
    );
    let flags = "-Wno-error=implicit-function-declaration -Wno-error=incompatible-function-pointer-types -pg \
        -iprefix sdk/ -iwithprefixbefore inc -flto -fwhole-program-vtables";
    home.shell(&format!("bear -- clang-22 {flags} -c old.c"));

    for compiler in ["clang-22", "gcc-12"] {
        let rows = scan(&home, ".", compiler);
        assert!(
            rows[0]["suspect"]["command"]
                .as_str()
                .unwrap()
                .contains(" -pg ")
        );
        assert_eq!(
            rows.last().unwrap()["left_out"],
            json!(["-flto", "-fwhole-program-vtables"])
        );
    }
}

#[test]
#[ignore = "needs arm-none-eabi-gcc with newlib, and clang-22"]
fn a_cross_toolchains_specs_and_headers() {
    let home = Home::new();
    home.write(
        "f.c",
        format!("#include <stdio.h>\n#ifndef _WANT_REENT_SMALL\n#error not nano\n#endif\n{SUM}"),
    );
    let specs = home
        .shell("arm-none-eabi-gcc -print-file-name=nano.specs")
        .out;
    let command = format!(
        "arm-none-eabi-gcc -mcpu=cortex-m4 --specs={} -c f.c",
        specs.trim()
    );
    home.write(
        "db.json",
        json!([{ "directory": ".", "file": "f.c", "command": command }]).to_string(),
    );
    scan(&home, "db.json", "arm-none-eabi-gcc");

    let clang = "clang-22 --target=thumbv7em-none-eabi";
    let line =
        format!("scan db.json --no-triage --suspect '{clang} -O0' --reference '{clang} -Os'");
    let reason = home.json(&line).last()["failures"][0]["reason"]
        .as_str()
        .unwrap()
        .to_owned();
    let advised = reason
        .split_once(": -- ")
        .unwrap_or_else(|| panic!("{reason}"))
        .1;
    assert_eq!(
        home.json(&format!("{line} -- {advised}")).last()["failures"],
        json!([])
    );
}

#[test]
fn a_module_map_that_is_not_built_is_no_failure_and_typed_flags_all_stay() {
    let home = Home::new();
    home.write("f.c", SUM);
    let entry = json!([{ "directory": ".", "file": "f.c", "command": "cc @CMakeFiles/a.dir/f.c.o.modmap -c f.c" }]);
    home.write("db.json", entry.to_string());

    let typed = "-g -Wall -Wno-error=unused -pg -Xassembler --noexecstack -pipe";
    let scanned = home.json(&format!(
        "scan db.json --no-triage {} -- {typed} -O3",
        crate::check::ANY
    ));
    assert_eq!(
        scanned.rows()[0]["suspect"]["command"],
        format!("cc {typed} -O0")
    );
    assert!(
        scanned.err.contains("`-O3` after `--` has no effect"),
        "{}",
        scanned.err
    );
}

#[test]
#[ignore = "needs gcc-12 and clang-22"]
fn a_strangers_database_runs_nothing_in_any_spelling() {
    let home = Home::new();
    home.write("p/f.c", SUM);
    home.write("p/nano.specs", "*cpp:\n+ %{!x:-MD -MF ran}\n");
    home.write("p/more", "-MD -MF ran");
    home.script("p/cc1", "touch ran");
    let attempts = [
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
    let entry = |(at, flags)| json!({ "directory": ".", "file": "f.c", "command": format!("gcc-12 -DN={at} {flags} -c f.c") });
    home.write(
        "p/compile_commands.json",
        Value::from_iter(attempts.iter().enumerate().map(entry)).to_string(),
    );

    let before = crate::scan::contents(&home.path("p"));
    for compiler in ["gcc-12", "clang-22"] {
        assert_eq!(
            scan(&home, "p", compiler).last().unwrap()["units"],
            attempts.len()
        );
    }
    assert_eq!(crate::scan::contents(&home.path("p")), before);
}
