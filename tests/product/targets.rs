//! Other targets go through the funnel: wasm and Mach-O are measured, and code for other CPUs is run.

use serde_json::{Value, json};

use crate::support::home::{Home, ran};
use crate::support::terminal::Terminal;

const SOURCE: &str = "int step(int);\nconst int table[4] = {1, 2, 3, 5};\nint counter = 1;\n\
    int f(int a, int b) {\n  int total = a + b;\n  counter += table[b & 3];\n  return step(total) * 3;\n}\n";

const RUNNABLE: &str = "struct Block { int words[40]; } last;\n\
    long long f(int a, unsigned b, struct Block *block) {\n  last = *block;\n  \
    return (long long)a * 1000003 / (b % 7 + 1) + (int)(a * 0.5);\n}\n";

const CORTEX_M4: &str = "clang-22 --target=thumbv7em-none-eabi -mcpu=cortex-m4 -mfloat-abi=soft";

fn home_with(source: &str) -> Home {
    let home = Home::new();
    home.write("f.c", source);
    home
}

fn levels_of(compiler: &str) -> String {
    format!("--suspect '{compiler} -O0' --reference '{compiler} -Os'")
}

/// Writes the report of a finding, and gives what its script prints. The script must find the fault.
fn reproduced(home: &Home, id: &str) -> String {
    let report = home.json(&format!("report {id} --no-triage -o out"));
    assert_eq!(report.code, 0, "{}", report.err);

    home.shell("sh $(find out -name repro.sh); test $? = 1").out
}

#[test]
#[ignore = "needs clang-22"]
fn wasm_and_mach_o_are_measured_listed_reduced_and_reproduced() {
    for (target, instruction) in [
        ("wasm32", "local.get"),
        ("arm64-apple-macos", "stp"),
        ("x86_64-apple-macos", "push"),
        ("i386-apple-macos", "push"),
    ] {
        let home = home_with(SOURCE);
        let builds = levels_of(&format!("clang-22 --target={target}"));

        let found = home.json(&format!("check f.c --save {builds}"));
        let listing = home.run(&format!("show {} --assembly", found.id())).out;
        assert!(listing.contains(instruction), "{target}: {listing}");

        let reduced = home.json(&format!("reduce {}", found.id())).last();
        let sizes = ["suspect", "reference"].map(|side| &reduced[side]["size"]);
        let printed = reproduced(&home, reduced["id"].as_str().unwrap());
        assert_eq!(
            printed.trim(),
            format!("suspect {} bytes, reference {} bytes", sizes[0], sizes[1]),
            "{target}"
        );
    }
}

#[test]
#[ignore = "needs clang-22, llvm-22 and wabt"]
fn the_sizes_of_wasm_and_mach_o_are_those_of_their_own_tools() {
    const SUM_OF_WASM: &str =
        r"wasm-objdump -h f.o | sed -nE 's/^ *(Code|Data) .*size=(0x[0-9a-f]+).*/\2/p'";
    const SUM_OF_MACH_O: &str =
        r"llvm-objdump-22 -h f.o | sed -nE 's/^ *[0-9]+ __(text|const|data) +([0-9a-f]+).*/0x\2/p'";

    for (target, sections) in [
        ("wasm32", SUM_OF_WASM),
        ("arm64-apple-macos", SUM_OF_MACH_O),
    ] {
        let home = home_with(SOURCE);
        let clang = format!("clang-22 --target={target}");
        let sum = home.shell(&format!("{clang} -O0 -c f.c; for bytes in $({sections}); do sum=$((sum + bytes)); done; echo $sum"));

        let found = home.json(&format!("check f.c --save {}", levels_of(&clang)));
        assert_eq!(
            found.last()["suspect"]["size"].to_string(),
            sum.out.trim(),
            "{target}"
        );

        let listing = home.run(&format!("show {} --assembly", found.id())).out;
        assert!(listing.contains("<step>"), "{listing}");
    }
}

fn validated(home: &Home, builds: &str) -> Value {
    home.json(&format!("check f.c --validate --save {builds}"))
        .last()
}

#[test]
#[ignore = "needs qemu-user, clang-22 and cross gccs"]
fn code_for_arm_and_risc_v_is_run() {
    for compiler in [
        CORTEX_M4,
        "clang-22 --target=thumbv6m-none-eabi",
        "arm-none-eabi-gcc",
        "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard",
        "clang-22 --target=aarch64-linux-gnu",
        "clang-22 --target=riscv32-none-elf -march=rv32imc",
        "riscv64-unknown-elf-gcc",
    ] {
        let found = validated(&home_with(RUNNABLE), &levels_of(compiler));

        assert_eq!(
            [&found["verdict"], &found["validity"]],
            ["size", "clean"],
            "{compiler}: {found}"
        );
        assert!(found.to_string().contains("outputs"), "{compiler}: {found}");
    }
}

#[test]
#[ignore = "needs qemu-user, clang-22 and cross gccs"]
fn the_stand_in_for_the_c_library_makes_no_fault_of_its_own() {
    for (body, validity) in [
        (r#"printf("%d\n", ready);"#, "clean"),
        (
            r#"char word[4] = "abcd"; printf("%.4s %.*s\n", word, 2, word);"#,
            "clean",
        ),
        ("return 133;", "clean"),
        (r#"printf("%Lf %d\n", 1.5L, ready);"#, "unchecked"),
    ] {
        let source = format!(
            "int printf(const char *, ...);\nstatic int ready;\n\
             __attribute__((constructor)) static void prepare(void) {{ ready = 7; }}\n\
             int main(void) {{ {body} return 0; }}\n"
        );
        let found = validated(&home_with(&source), &levels_of(CORTEX_M4));

        assert_eq!(
            [&found["verdict"], &found["validity"]],
            ["size", validity],
            "{body}: {found}"
        );
    }
}

#[test]
#[ignore = "needs qemu-user, clang-22 and cross gccs"]
fn what_is_undefined_only_at_the_targets_widths_is_not_clean() {
    let narrow_long = "long f(unsigned a) { long wide = a % 9 + 70000; return wide * wide; }\n";
    let unsigned_char = "int table[200];\nint f(unsigned a) { char index = a % 9 + 240; return table[index + 100]; }\n";

    for source in [narrow_long, unsigned_char] {
        let home = home_with(source);

        assert_eq!(
            validated(&home, &levels_of("clang-22"))["validity"],
            "clean"
        );
        assert_eq!(
            validated(&home, &levels_of(CORTEX_M4))["validity"],
            "undefined",
            "{source}"
        );
    }
}

#[test]
#[ignore = "needs qemu-user, clang-22 and cross gccs"]
fn wrong_code_for_another_cpu_is_found_and_reproduced() {
    let home = home_with("enum { SCALE = 3 };\nunsigned f(unsigned a) { return a * SCALE + 1; }\n");
    // It stands for a compiler that goes wrong when it optimises.
    home.script(
        "faulty",
        r#"case "$*" in *-Os*f.c*) sed -i 's/+ 1/+ 2/' f.c ;; esac; exec clang-22 "$@""#,
    );
    let faulty = CORTEX_M4.replace("clang-22", "./faulty");

    let found = validated(
        &home,
        &format!("--suspect '{faulty} -O0' --reference '{faulty} -Os'"),
    );
    assert_eq!(found["verdict"], "wrong-code", "{found}");

    assert!(reproduced(&home, found["id"].as_str().unwrap()).contains("@0:"));
}

#[test]
#[ignore = "needs qemu-user, clang-22 and cross gccs"]
fn code_that_cannot_be_emulated_says_why() {
    let differing_enums =
        format!("--suspect '{CORTEX_M4} -O0' --reference '{CORTEX_M4} -Os -fshort-enums'");

    for (builds, reason) in [
        (levels_of("clang-22 --target=wasm32"), "only ELF for ARM"),
        (differing_enums, "differ in their ABI"),
    ] {
        let found = validated(&home_with(RUNNABLE), &builds);

        assert_eq!(found["validity"], "unchecked");
        assert!(found.to_string().contains(reason), "{found}");
    }
}

#[test]
#[ignore = "needs clang-22 and cross gccs"]
fn a_named_target_makes_fair_comparisons() {
    let home = home_with(SOURCE);

    for (target, kinds) in [
        ("cortex-m0", 3),
        ("cortex-m4", 3),
        ("rv32imc", 3),
        ("aarch64", 3),
        ("wasm32", 2),
    ] {
        let checked = home.json(&format!("check f.c --target {target}"));

        let mut seen: Vec<String> = checked
            .rows()
            .iter()
            .map(|row| row["kind"].to_string())
            .collect();
        seen.sort();
        seen.dedup();
        assert_eq!(seen.len(), kinds, "{target}: {seen:?} {}", checked.err);

        for row in checked.rows() {
            assert_eq!(row["notes"], json!([]), "{target}: {row}");
            assert!(!row["suspect"].to_string().contains("x86_64"), "{row}");
        }
    }
}

#[test]
fn a_target_with_no_compiler_is_named() {
    let home = home_with(SOURCE);
    home.shell("mkdir bin && ln -s $(command -v cc) bin/cc");

    let refused = ran(home
        .command("check f.c --target wasm32")
        .env("PATH", home.path("bin")));
    assert!(
        refused.err.contains("no C compiler for wasm32"),
        "{}",
        refused.err
    );
}

#[test]
#[ignore = "needs clang-22"]
fn the_explorer_hunts_on_a_named_target() {
    let home = home_with(SOURCE);
    let mut terminal = Terminal::start(
        &home,
        &format!("open f.c --language c {}", levels_of("cc")),
        (160, 48),
    );

    terminal.see("paused").press("canother\r").see("rv32imc");
    terminal.press("wasm\r").see("the campaign now makes");
    terminal.press("c").see("--target=wasm32");
}
