use std::process::Command;

use bloathound::domain::{Build, Language, Origin, Program};
use bloathound::size;
use bloathound::toolchain::Lab;
use serde_json::{Value, json};

use crate::support::home::{Home, ran};

/// Any compiler makes more code at -O0, so this needs no particular one.
pub const ANY: &str = "--suspect 'cc -O0' --reference 'cc -Os'";
pub const SUM: &str = "int sum(int a, int b) {\n  int total = a + b;\n  return total;\n}\n";
const RICH: &str = "static const short table[5] = {1, 2, 3, 5, 8};\nint counter = 3, zeroes[9];\nvoid fail(const char *) __attribute__((cold));\n\
    int pick(unsigned i) { if (i > 4) fail(\"range\"); while (counter--) zeroes[counter & 7] += i; return table[i]; }\nint main(void) { return pick(counter); }\n";

/// Compiles by hand, and checks every figure of `side` against `readelf`.
fn assert_agrees_with_readelf(home: &Home, side: &Value) {
    let line = side["line"].as_str().unwrap();
    let listing = ran(Command::new("sh")
        .args(["-c", &format!("{line} && readelf -SW out.o")])
        .current_dir(home.path("")))
    .out;
    let row = regex::Regex::new(
        r"\] (\S+) +(\S+) +[0-9a-f]+ [0-9a-f]+ ([0-9a-f]+) [0-9a-f]+ +(\S*A\S*) ",
    )
    .unwrap();
    let (mut sections, mut code) = (std::collections::BTreeMap::<String, u64>::new(), 0);
    for found in row.captures_iter(&listing) {
        let bytes = u64::from_str_radix(&found[3], 16).unwrap();
        code += if found[4].contains('X') { bytes } else { 0 };
        *sections.entry(found[1].to_owned()).or_default() += bytes;
    }
    sections.retain(|_, bytes| *bytes > 0);
    assert_eq!(
        (&side["sections"], &side["code"]),
        (&json!(sections), &json!(code)),
        "{line}"
    );
    assert_eq!(
        side["size"],
        ["code", "rodata", "data"]
            .iter()
            .map(|class| side[class].as_u64().unwrap())
            .sum::<u64>()
    );
}

#[test]
fn sizes_agree_with_readelf_and_nothing_is_created() {
    let home = Home::new();
    home.write("my file.c", RICH);
    let checked = home.json(&format!("check 'my file.c' {ANY}"));
    let row = checked.last();
    assert_eq!(
        (checked.code, &row["verdict"], &row["kind"], &row["id"]),
        (1, &json!("size"), &json!("pipeline"), &Value::Null)
    );
    assert_eq!(
        (&row["suspect"]["data"], &row["suspect"]["bss"]),
        (&json!(4), &json!(36))
    );
    ["suspect", "reference"]
        .iter()
        .for_each(|side| assert_agrees_with_readelf(&home, &row[side]));
    assert_eq!(
        home.json("check 'my file.c' --suspect 'cc -Os' --reference 'cc -O0'")
            .code,
        0
    );
    assert_eq!(
        [
            home.run("list").code,
            home.run("doctor").code,
            home.run("show f1").code
        ],
        [0, 0, 2]
    );
    assert!(!home.path(".bloathound").exists() && !home.path("data").exists());
    home.assert_tidy();
}

#[test]
#[ignore = "needs gcc 11 and 12, and clang 14, 19 and 22"]
fn known_cases_get_their_verdicts() {
    let home = Home::new();
    for line in include_str!("../cases/cases.tsv")
        .lines()
        .skip(1)
        .filter(|line| !line.contains("wrong-code"))
    {
        let [file, kind, suspect, reference, ours, theirs] =
            line.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{line}")
        };
        home.write(
            file,
            std::fs::read(format!("{}/tests/cases/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap(),
        );
        let row = home
            .json(&format!(
                "check {file} --suspect '{suspect}' --reference '{reference}'"
            ))
            .last();
        assert_eq!(
            (
                row["suspect"]["code"].as_u64(),
                row["reference"]["code"].as_u64()
            ),
            (ours.parse().ok(), theirs.parse().ok()),
            "{file}"
        );
        assert_eq!(
            row[if kind == "crash" { "verdict" } else { "kind" }],
            kind,
            "{file}"
        );
        if kind != "crash" {
            assert_eq!(row["verdict"], "size", "{file}");
            ["suspect", "reference"]
                .iter()
                .for_each(|side| assert_agrees_with_readelf(&home, &row[side]));
        }
    }
}

#[test]
#[ignore = "needs clang-22, and gcc for ARM and RISC-V"]
fn other_targets_are_measured_and_disassembled() {
    let home = Home::new();
    home.write("f.c", RICH);
    let targets = [
        "arm-none-eabi-gcc -mcpu=cortex-m4",
        "arm-none-eabi-gcc -marm",
        "arm-none-eabi-gcc -mbig-endian",
        "riscv64-unknown-elf-gcc",
        "clang-22 --target=riscv32",
        "clang-22 --target=aarch64-linux-gnu",
        "gcc-12",
    ];
    for target in targets {
        let row = home
            .json(&format!(
                "check f.c --suspect '{target} -O0' --reference '{target} -Os'"
            ))
            .last();
        ["suspect", "reference"]
            .iter()
            .for_each(|side| assert_agrees_with_readelf(&home, &row[side]));
        let object = Lab::for_tests()
            .compile(
                &Build::parse(&format!("{target} -O0")).unwrap(),
                &Program::single(Language::C, RICH, Origin::default()),
            )
            .unwrap()
            .artifact;
        let functions = size::disassemble(&object, &Default::default());
        let code: Vec<_> = functions
            .iter()
            .flat_map(|function| &function.instructions)
            .collect();
        let listing: Vec<String> = code.iter().map(|instruction| instruction.text()).collect();
        assert_eq!(
            row["suspect"]["code"],
            code.iter()
                .map(|instruction| instruction.bytes.len())
                .sum::<usize>(),
            "{target}"
        );
        assert!(
            listing.iter().any(|text| text.ends_with("<fail>")),
            "{target}: {listing:#?}"
        );
        assert!(
            code.iter()
                .any(|instruction| instruction.target.is_some_and(|to| to < instruction.offset)),
            "{target} shows no loop: {listing:#?}"
        );
        assert!(
            listing
                .iter()
                .filter(|text| text.starts_with(".byte"))
                .count()
                < 8,
            "{target}: {listing:#?}"
        );
    }
}

#[test]
fn sources_as_people_save_them_give_the_same_sizes() {
    let home = Home::new();
    let sizes = |bytes: &[u8]| {
        home.write("f.c", bytes);
        home.json(&format!("check f.c {ANY}")).last()["suspect"]["sections"].clone()
    };
    let clean = sizes(RICH.as_bytes());
    assert!(clean.is_object());
    for variant in [
        RICH.replace('\n', "\r\n").into_bytes(),
        [b"\xef\xbb\xbf", RICH.as_bytes()].concat(),
        [b"/* caf\xe9 */\n", RICH.as_bytes()].concat(),
    ] {
        assert_eq!(sizes(&variant), clean);
    }
}

#[test]
fn a_saved_finding_keeps_its_headers_and_context() {
    let home = Home::new();
    home.write(
        "src/f.c",
        "#include \"../inc/a.h\"\nint f(int x) { int y = x * A; return y + B; }\n",
    );
    home.write("inc/a.h", "#define A 3\n");
    let row = home
        .json(&format!("check src/f.c --save {ANY} -- -DB=4"))
        .last();
    assert_eq!(
        (&row["files"], &row["context"]),
        (&json!(["src/f.c", "inc/a.h"]), &json!(["-DB=4"]))
    );
    std::fs::remove_dir_all(home.path("inc")).unwrap();
    let again = home.json(&format!("rerun {}", &row["cause"].as_str().unwrap()[..5]));
    assert_eq!(
        (again.code, &again.last()["rerun"], &again.last()["id"]),
        (1, &json!("holds"), &row["id"])
    );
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
    assert_eq!(
        (rows.len(), &rows[0]["files"]),
        (1, &json!(["g.c", "inc/k.h", "inc/l.h"]))
    );
    std::fs::remove_dir_all(home.path("inc")).unwrap();
    assert_eq!(home.json("rerun --all").last()["rerun"], "holds");
}

#[test]
fn rerun_tells_changed_from_fixed() {
    let home = Home::new();
    home.write("f.c", SUM);
    home.script("mycc", "exec cc \"$@\" -O0");
    home.run("check f.c --save --suspect ./mycc --reference 'cc -Os'");
    for (flags, code, recheck) in [
        ("-O0 -fstack-protector-all", 1, "changed"),
        ("-Os", 0, "fixed"),
    ] {
        home.script("mycc", &format!("exec cc \"$@\" {flags}"));
        let again = home.json("rerun --all");
        assert_eq!(
            (again.code, &again.last()["rerun"]),
            (code, &json!(recheck))
        );
    }
}

#[test]
fn mutate_stores_a_chain_and_dead_code_is_judged_against_the_parent() {
    let home = Home::new();
    home.write("f.c", SUM);
    let first = home
        .json(&format!(
            "mutate f.c --mutation add-loop --seed 1 -o next.c {ANY}"
        ))
        .last();
    assert_eq!(
        first["source"],
        std::fs::read_to_string(home.path("next.c")).unwrap()
    );
    let second = home
        .json(&format!(
            "mutate {} --mutation add-call",
            first["program"].as_str().unwrap()
        ))
        .last();
    assert_eq!(
        (&second["parent"], &second["mutation"]),
        (&first["program"], &json!("add-call"))
    );
    assert_eq!(
        home.json(&format!("show {} --chain", second["id"].as_str().unwrap()))
            .last()["chain"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
    assert_eq!(
        home.json(&format!("show {}", first["parent"].as_str().unwrap()))
            .last()["source"],
        SUM
    );

    let dead = |level| {
        home.json(&format!(
            "mutate f.c --mutation dead-flag --seed 1 --kind dead-code --suspect 'cc -{level}'"
        ))
        .last()
    };
    assert_eq!(
        [
            &dead("O0")["verdict"],
            &dead("O2")["verdict"],
            &dead("O0")["kind"]
        ],
        ["size", "none", "dead-code"]
    );
}

#[test]
fn the_order_of_the_classes_makes_no_other_finding() {
    let home = Home::new();
    home.write("f.c", SUM);
    let id = |classes| {
        home.json(&format!("check f.c --save --measure {classes} {ANY}"))
            .last()["id"]
            .clone()
    };
    assert_eq!(id("code,data"), id("data,code,data"));
}
