//! `diff` accounts for every byte of two artifacts, and can be a gate.

use std::collections::HashMap;

use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::support::home::Home;
use crate::support::terminal::Terminal;

const MAIN: &str = "int work(int);\nint main(int count) { return work(count); }\n";
const OLD: &str = "int gone[25] = {1};\nint work(int a) { return gone[a]; }\n";
const NEW: &str = "const char table[4000] = {1};\nchar buffer[300];\nint work(int a) { buffer[a] = table[a]; return buffer[1]; }\n";

/// Builds `old` and `new` with a command in which `$1` is either word.
fn built(command: &str) -> Home {
    let home = Home::new();
    home.write("main.c", MAIN);
    home.write("old.c", OLD);
    home.write("new.c", NEW);

    home.shell(&format!("build() {{ {command}; }}; build old && build new"));
    home
}

/// Checks that each list adds up.
fn diff(home: &Home, flags: &str) -> Value {
    let found = home.json(&format!("diff old new {flags}")).last();

    for list in ["sections", "symbols", "sources"] {
        for side in ["old", "new"] {
            let sum: u64 = found[list]
                .as_array()
                .unwrap()
                .iter()
                .map(|row| row[side].as_u64().unwrap())
                .sum();
            assert_eq!(sum, found[side], "{list}: {found}");
        }
    }
    found
}

fn row(found: &Value, list: &str, name: &str) -> [u64; 2] {
    let mut rows = found[list].as_array().unwrap().iter();
    let row = rows
        .find(|row| row["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {}", found[list]));
    ["old", "new"].map(|side| row[side].as_u64().unwrap())
}

fn assert_the_arrays_show(found: &Value) {
    assert_eq!(row(found, "symbols", "table"), [0, 4000]);
    assert_eq!(row(found, "symbols", "gone"), [100, 0]);
}

#[test]
fn an_image_agrees_with_size_and_names_its_sources() {
    let home = built("cc -Os -g -w main.c $1.c -o $1");
    let found = diff(&home, "");

    assert_the_arrays_show(&found);
    assert!(row(&found, "sources", "new.c")[1] > 4000);

    for side in ["old", "new"] {
        let printed = home.shell(&format!("size {side} | tail -1")).out;
        let columns: Vec<u64> = printed
            .split_whitespace()
            .map_while(|word| word.parse().ok())
            .collect();

        assert_eq!(found["flash"][side], columns[0] + columns[1]);
        assert_eq!(found["ram"][side], columns[1] + columns[2]);
    }
    assert_eq!(
        row(&diff(&home, "--measure bss"), "symbols", "buffer"),
        [0, 300]
    );

    home.shell("strip old new");
    assert_eq!(diff(&home, "")["sections"], found["sections"]);
}

/// The size of each section in a table, where the pattern's groups are its name and its size in hex.
fn sections_in(table: &str, pattern: &str) -> HashMap<String, u64> {
    let pattern = Regex::new(pattern).unwrap();
    let section = |found: Captures| {
        (
            found[1].to_owned(),
            u64::from_str_radix(&found[2], 16).unwrap(),
        )
    };
    pattern.captures_iter(table).map(section).collect()
}

fn check_against_map_and_readelf(link: &str) {
    let home = built(&format!("{link} -Os -w main.c $1.c -Wl,-Map=$1.map -o $1"));
    let found = diff(&home, "--measure code,rodata,data,bss");

    for side in ["old", "new"] {
        let map = home.shell(&format!("cat {side}.map")).out;
        let of_map = sections_in(&map, r"(?m)^(\.\S+)\s+0x[0-9a-f]+ +0x([0-9a-f]+)");
        let headers = home.shell(&format!("readelf -SW {side}")).out;
        let loaded = sections_in(
            &headers,
            r"\] (\S+) +\S+ +[0-9a-f]+ [0-9a-f]+ ([0-9a-f]+) [0-9a-f]+ +W?A",
        );

        let rows = found["sections"].as_array().unwrap();
        assert!(rows.len() > 2);
        for row in rows {
            let name = row["name"].as_str().unwrap();
            for table in [&of_map, &loaded] {
                assert_eq!(
                    row[side],
                    table.get(name).copied().unwrap_or(0),
                    "{link}: {name}"
                );
            }
        }

        let zeroed: u64 = [".bss", ".sbss", ".tbss"]
            .iter()
            .filter_map(|name| loaded.get(*name))
            .sum();
        assert_eq!(
            found["flash"][side],
            loaded.values().sum::<u64>() - zeroed,
            "{link}"
        );
    }
}

#[test]
fn each_section_agrees_with_the_linkers_map_and_with_readelf() {
    check_against_map_and_readelf("cc");
    check_against_map_and_readelf("cc -flto -ffunction-sections -Wl,--gc-sections");
}

#[test]
#[ignore = "needs gcc for ARM, with newlib, and for RISC-V"]
fn the_sections_of_firmware_agree_with_them_too() {
    check_against_map_and_readelf(
        "arm-none-eabi-gcc -mcpu=cortex-m4 --specs=nano.specs --specs=nosys.specs",
    );
    check_against_map_and_readelf(
        "riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32 -nostdlib -e main",
    );
}

#[test]
fn an_object_has_the_size_that_check_gives_and_an_archive_names_its_members() {
    let home = built("cc -Os -c $1.c -o $1");
    let checked = home
        .json("check new.c --suspect 'cc -Os' --reference 'cc -O2'")
        .last();
    assert_eq!(diff(&home, "")["new"], checked["suspect"]["size"]);

    let home = built("cc -Os -w -c main.c && cc -Os -c $1.c -o work.o && ar rc $1 main.o work.o");
    let found = diff(&home, "");
    assert_the_arrays_show(&found);
    assert_eq!(
        row(&found, "sources", "work.o")[1],
        checked["suspect"]["size"]
    );
}

#[test]
#[ignore = "needs clang-22, lld-22 and wabt"]
fn wasm_and_mach_o_are_read_too() {
    for target in ["wasm32", "arm64-apple-macos", "x86_64-apple-macos"] {
        let found = diff(
            &built(&format!("clang-22 --target={target} -Os -c $1.c -o $1")),
            "",
        );

        assert_the_arrays_show(&found);
        assert!(
            row(&found, "symbols", "work")
                .iter()
                .all(|&bytes| bytes > 0)
        );
    }

    let home = built(
        "clang-22 --target=wasm32 -Os -c $1.c && wasm-ld-22 --no-entry --export=work -s $1.o -o $1",
    );
    let flash = diff(&home, "")["flash"]["new"].as_u64().unwrap();
    let listed = home.shell("wasm-objdump -h new").out;
    let sections = sections_in(&listed, r"(?m)^ *(\w+) start=.*size=0x([0-9a-f]+)");
    assert_eq!(flash, sections.values().sum::<u64>());
}

#[test]
#[ignore = "needs g++-12"]
fn the_instances_of_a_template_share_a_row() {
    let home = Home::new();
    let template = "template <class T> T twice(T a) { return a + a; }\ntemplate int twice(int);\n";
    home.write("old.cpp", template);
    home.write(
        "new.cpp",
        format!("{template}template double twice(double);\n"),
    );
    home.shell("g++-12 -Os -c old.cpp -o old && g++-12 -Os -c new.cpp -o new");

    let found = diff(&home, "");
    assert_eq!(
        found["symbols"],
        json!([{"name": "twice<>", "old": found["old"], "new": found["new"]}])
    );
}

#[test]
fn growth_equal_to_the_limit_passes_the_gate() {
    let home = built("cc -Os -c $1.c -o $1");
    let found = diff(&home, "");
    let [growth, new] = ["growth", "new"].map(|field| found[field].as_u64().unwrap());
    let code = |flags: String| home.run(&format!("diff old new {flags}")).code;

    assert_eq!(code(String::new()), 0);
    assert_eq!(
        [growth, growth - 1].map(|limit| code(format!("--max-growth {limit}"))),
        [0, 1]
    );
    assert_eq!(
        [new, new - 1].map(|limit| code(format!("--budget {limit}"))),
        [0, 1]
    );
    assert_eq!(code("--budget lots".to_owned()), 2);

    let text = home
        .run("diff old new --max-growth 1% --format markdown")
        .out;
    assert!(
        text.contains("It is over its limits")
            && text.contains("| `table` | 0 | 4,000 | +4000 new |"),
        "{text}"
    );
}

#[test]
fn a_gate_decides_what_a_scan_exits_with() {
    let home = Home::new();
    home.write(
        "f.c",
        "const char table[40000] = {1};\nint f(int a) { return a * 3 + table[a]; }\n",
    );
    let code = |suspect: &str, flags: &str| {
        home.run(&format!(
            "scan f.c --no-triage --suspect 'cc {suspect}' --reference 'cc -Os' {flags}"
        ))
        .code
    };

    assert_eq!([code("-Os", ""), code("-Os", "--budget 32K")], [0, 1]);
    assert_eq!(
        [
            code("-O0", ""),
            code("-O0", "--max-growth 1%"),
            code("-O0", "--max-growth 4")
        ],
        [1, 0, 1]
    );
}

#[test]
fn a_file_that_is_cut_short_or_foreign_gets_one_clear_message() {
    let home = built("cc -Os -w main.c $1.c -o $1");
    home.shell("head -c 5000 new >short; : >empty; cc -flto -c new.c -o lto; ar rc mixed main.c");

    for (file, words) in [
        ("short", "cut short"),
        ("empty", "it is empty"),
        ("new.c", "no image, object or archive"),
        ("lto", "LTO bitcode"),
        ("mixed", "member main.c"),
        ("tmp", "not a plain file"),
        ("missing", "can't read"),
    ] {
        let refused = home.run(&format!("diff old {file}"));
        assert!(
            refused.code == 2 && refused.err.contains(words),
            "{file}: {}",
            refused.err
        );
    }
    assert!(!home.path(".bloathound").exists());
}

#[test]
fn the_explorer_opens_the_tree_down_to_both_listings() {
    let home = built("cc -Os -w main.c $1.c -o $1");
    let mut terminal = Terminal::start(
        &home,
        "open new.c --suspect 'cc -O0' --reference 'cc -Os'",
        (80, 24),
    );

    terminal
        .see(".text")
        .press("Dold\rnew\r")
        .see("new against old")
        .see("▾ by section");
    terminal
        .press("by symbol\r")
        .see("▾ by symbol")
        .see("table")
        .see("█");
    terminal
        .press("work\r")
        .see("work:")
        .see("ret")
        .press("q")
        .see("▾ by symbol");
}
