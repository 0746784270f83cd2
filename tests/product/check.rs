//! The commands that work on one program: `check`, `rerun` and `mutate`.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use bloathound::domain::{Build, Language, Origin, Program};
use bloathound::size::{self, Instruction};
use bloathound::toolchain::Lab;
use regex::Regex;
use serde_json::{Value, json};

use crate::support::home::{Home, ran};

/// Builds that give a finding with any compiler, since they all make more code at -O0.
pub const ANY: &str = "--suspect 'cc -O0' --reference 'cc -Os'";

/// A small program that is a finding under `ANY`.
pub const SUM: &str = "int sum(int a, int b) {\n  int total = a + b;\n  return total;\n}\n";

/// A program with bytes of every class, a cold call and a loop.
const RICH: &str = "\
static const short table[5] = {1, 2, 3, 5, 8};
int counter = 3, zeroes[9];
void fail(const char *) __attribute__((cold));
int pick(unsigned i) { if (i > 4) fail(\"range\"); \
    while (counter--) zeroes[counter & 7] += i; return table[i]; }
int main(void) { return pick(counter); }
";

/// A row of `readelf -SW` for a section that is loaded, and so has the flag `A`.
const LOADED_SECTION: &str =
    r"\] (?<name>\S+) +\S+ +[0-9a-f]+ [0-9a-f]+ (?<size>[0-9a-f]+) [0-9a-f]+ +(?<flags>\S*A\S*) ";

/// Runs the command line of one side in a shell, and checks its figures against `readelf`.
fn assert_side_agrees_with_readelf(home: &Home, side: &Value) {
    let line = side["line"].as_str().unwrap();
    let readelf = ran(Command::new("sh")
        .args(["-c", &format!("{line} && readelf -SW out.o")])
        .current_dir(home.path("")));

    let mut sections = BTreeMap::<String, u64>::new();
    let mut code = 0;
    let loaded_section = Regex::new(LOADED_SECTION).unwrap();
    for section in loaded_section.captures_iter(&readelf.out) {
        let bytes = u64::from_str_radix(&section["size"], 16).unwrap();
        *sections.entry(section["name"].to_owned()).or_default() += bytes;
        if section["flags"].contains('X') {
            code += bytes;
        }
    }
    sections.retain(|_, bytes| *bytes > 0);

    assert_eq!(side["sections"], json!(sections), "{line}");
    assert_eq!(side["code"], json!(code), "{line}");
    let bytes_of = |class: &str| side[class].as_u64().unwrap();
    let total = bytes_of("code") + bytes_of("rodata") + bytes_of("data");
    assert_eq!(side["size"], total);
}

fn assert_agrees_with_readelf(home: &Home, row: &Value) {
    assert_side_agrees_with_readelf(home, &row["suspect"]);
    assert_side_agrees_with_readelf(home, &row["reference"]);
}

#[test]
fn sizes_agree_with_readelf_and_nothing_is_created() {
    let home = Home::new();
    home.write("my file.c", RICH);

    let checked = home.json(&format!("check 'my file.c' {ANY}"));

    let row = checked.last();
    assert_eq!(checked.code, 1);
    assert_eq!(row["verdict"], "size");
    assert_eq!(row["kind"], "pipeline");
    assert_eq!(row["id"], Value::Null);
    assert_eq!(row["suspect"]["data"], 4);
    assert_eq!(row["suspect"]["bss"], 36);
    assert_agrees_with_readelf(&home, &row);

    let swapped = home.json("check 'my file.c' --suspect 'cc -Os' --reference 'cc -O0'");
    assert_eq!(swapped.code, 0);

    // Commands that only read create nothing either.
    assert_eq!(home.run("list").code, 0);
    assert_eq!(home.run("doctor").code, 0);
    assert_eq!(home.run("show f1").code, 2);
    assert!(!home.path(".bloathound").exists());
    assert!(!home.path("data").exists());
    home.assert_tidy();
}

#[test]
#[ignore = "needs gcc 11 and 12, and clang 14, 19 and 22"]
fn known_cases_get_their_verdicts() {
    let home = Home::new();
    let after_heading = include_str!("../cases/cases.tsv").lines().skip(1);

    for line in after_heading.filter(|line| !line.contains("wrong-code")) {
        let fields: Vec<&str> = line.split('\t').collect();
        let [file, kind, suspect, reference, suspect_code, reference_code] = fields[..] else {
            panic!("{line}")
        };
        home.take_case(file);

        let check = format!("check {file} --suspect '{suspect}' --reference '{reference}'");
        let row = home.json(&check).last();

        let code_of = |side: &str| row[side]["code"].as_u64();
        assert_eq!(code_of("suspect"), suspect_code.parse().ok(), "{file}");
        assert_eq!(code_of("reference"), reference_code.parse().ok(), "{file}");
        if kind == "crash" {
            assert_eq!(row["verdict"], "crash", "{file}");
        } else {
            assert_eq!(row["kind"], kind, "{file}");
            assert_eq!(row["verdict"], "size", "{file}");
            assert_agrees_with_readelf(&home, &row);
        }
    }
}

const TARGETS: [&str; 7] = [
    "arm-none-eabi-gcc -mcpu=cortex-m4",
    "arm-none-eabi-gcc -marm",
    "arm-none-eabi-gcc -mbig-endian",
    "riscv64-unknown-elf-gcc",
    "clang-22 --target=riscv32",
    "clang-22 --target=aarch64-linux-gnu",
    "gcc-12",
];

/// The instructions of all the functions of `RICH`, under one build.
fn disassemble_rich(build: &str) -> Vec<Instruction> {
    let build = Build::parse(build).unwrap();
    let program = Program::single(Language::C, RICH, Origin::default());
    let compiled = Lab::for_tests().compile(&build, &program).unwrap();

    size::disassemble(&compiled.artifact, &Default::default())
        .into_iter()
        .flat_map(|function| function.instructions)
        .collect()
}

fn jumps_back(instruction: &Instruction) -> bool {
    instruction.target.is_some_and(|to| to < instruction.offset)
}

#[test]
#[ignore = "needs clang-22, and gcc for ARM and RISC-V"]
fn other_targets_are_measured_and_disassembled() {
    let home = Home::new();
    home.write("f.c", RICH);

    for target in TARGETS {
        let line = format!("check f.c --suspect '{target} -O0' --reference '{target} -Os'");
        let row = home.json(&line).last();
        assert_agrees_with_readelf(&home, &row);

        let code = disassemble_rich(&format!("{target} -O0"));
        let lengths = code.iter().map(|instruction| instruction.bytes.len());
        assert_eq!(row["suspect"]["code"], lengths.sum::<usize>(), "{target}");

        let listing: Vec<String> = code.iter().map(Instruction::text).collect();
        let names_callee = listing.iter().any(|text| text.ends_with("<fail>"));
        let has_loop = code.iter().any(jumps_back);
        let undecoded = listing.iter().filter(|text| text.starts_with(".byte"));
        assert!(names_callee, "{target}: {listing:#?}");
        assert!(has_loop, "{target} shows no loop: {listing:#?}");
        assert!(undecoded.count() < 8, "{target}: {listing:#?}");
    }
}

#[test]
fn sources_as_people_save_them_give_the_same_sizes() {
    let home = Home::new();
    let sections_of = |source: &[u8]| {
        home.write("f.c", source);
        home.json(&format!("check f.c {ANY}")).last()["suspect"]["sections"].clone()
    };
    let with_crlf = RICH.replace('\n', "\r\n").into_bytes();
    let with_byte_order_mark = [b"\xef\xbb\xbf", RICH.as_bytes()].concat();
    let in_latin1 = [b"/* caf\xe9 */\n", RICH.as_bytes()].concat();

    let plain = sections_of(RICH.as_bytes());

    assert!(plain.is_object());
    assert_eq!(sections_of(&with_crlf), plain);
    assert_eq!(sections_of(&with_byte_order_mark), plain);
    assert_eq!(sections_of(&in_latin1), plain);
}

#[test]
fn a_saved_finding_keeps_its_headers_and_context() {
    const SOURCE: &str = "#include \"../inc/a.h\"\nint f(int x) { int y = x * A; return y + B; }\n";
    let home = Home::new();
    home.write("src/f.c", SOURCE);
    home.write("inc/a.h", "#define A 3\n");

    let line = format!("check src/f.c --save {ANY} -- -DB=4");
    let saved = home.json(&line).last();
    assert_eq!(saved["files"], json!(["src/f.c", "inc/a.h"]));
    assert_eq!(saved["context"], json!(["-DB=4"]));

    fs::remove_dir_all(home.path("inc")).unwrap();
    let id_prefix = &saved["cause"].as_str().unwrap()[..5];
    let rerun = home.json(&format!("rerun {id_prefix}"));
    assert_eq!(rerun.code, 1);
    assert_eq!(rerun.last()["rerun"], "holds");
    assert_eq!(rerun.last()["id"], saved["id"]);
}

#[test]
fn headers_from_include_folders_are_kept_and_one_file_commands_use_the_workspaces_builds() {
    let home = Home::new();
    home.write("g.c", format!("#include <k.h>\n{SUM}"));
    home.write("inc/k.h", "#include \"l.h\"\n");
    home.write("inc/l.h", "");
    home.script("bin-cc", "exec cc \"$@\"");
    home.run("run --programs 0 --suspect '~/bin-cc -O0' --reference 'cc -Os'");

    let rows = home.json("check g.c --save -- -I inc").rows();
    assert_eq!(rows.len(), 1);
    assert_eq!(rows[0]["files"], json!(["g.c", "inc/k.h", "inc/l.h"]));

    fs::remove_dir_all(home.path("inc")).unwrap();
    assert_eq!(home.json("rerun --all").last()["rerun"], "holds");
}

#[test]
fn rerun_tells_changed_from_fixed() {
    let home = Home::new();
    home.write("f.c", SUM);
    home.script("mycc", "exec cc \"$@\" -O0");
    home.run("check f.c --save --suspect ./mycc --reference 'cc -Os'");

    for (flags, exit_code, result) in [
        ("-O0 -fstack-protector-all", 1, "changed"),
        ("-Os", 0, "fixed"),
    ] {
        home.script("mycc", &format!("exec cc \"$@\" {flags}"));

        let rerun = home.json("rerun --all");

        assert_eq!(rerun.code, exit_code);
        assert_eq!(rerun.last()["rerun"], result);
    }
}

#[test]
fn mutate_stores_a_chain_and_dead_code_is_judged_against_the_parent() {
    const ADD_DEAD_CODE: &str = "mutate f.c --mutation dead-flag --seed 1 --kind dead-code";
    let home = Home::new();
    home.write("f.c", SUM);

    let add_loop = format!("mutate f.c --mutation add-loop --seed 1 -o next.c {ANY}");
    let first = home.json(&add_loop).last();
    let written = fs::read_to_string(home.path("next.c")).unwrap();
    assert_eq!(first["source"], written);

    let first_program = first["program"].as_str().unwrap();
    let add_call = format!("mutate {first_program} --mutation add-call");
    let second = home.json(&add_call).last();
    assert_eq!(second["parent"], first["program"]);
    assert_eq!(second["mutation"], "add-call");

    let second_id = second["id"].as_str().unwrap();
    let shown = home.json(&format!("show {second_id} --chain")).last();
    assert_eq!(shown["chain"].as_array().unwrap().len(), 3);
    let root = first["parent"].as_str().unwrap();
    assert_eq!(home.json(&format!("show {root}")).last()["source"], SUM);

    let dead_code_at = |level: &str| {
        let line = format!("{ADD_DEAD_CODE} --suspect 'cc {level}'");
        home.json(&line).last()
    };
    assert_eq!(dead_code_at("-O0")["verdict"], "size");
    assert_eq!(dead_code_at("-O2")["verdict"], "none");
    assert_eq!(dead_code_at("-O0")["kind"], "dead-code");
}

#[test]
fn the_order_of_the_classes_makes_no_other_finding() {
    let home = Home::new();
    home.write("f.c", SUM);
    let id_with = |classes: &str| {
        let line = format!("check f.c --save --measure {classes} {ANY}");
        home.json(&line).last()["id"].clone()
    };

    assert_eq!(id_with("code,data"), id_with("data,code,data"));
}
