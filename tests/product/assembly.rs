//! A listing is right, or is shown as bytes.

use bloathound::size;

use crate::support::home::Home;

const BITS: &str = "int g(int);\nint f(int a, int *b, unsigned char c) {\n  int sum = 0;\n  \
    while (a--) sum += g(b[a] | 1 << 20) & ~c;\n  return sum > c ? sum : c;\n}\n";
const RISCV: &str = "clang-22 --target=riscv32 -march=rv32imc_zba_zbb_zbs_zcb_zcmp";

fn listing(home: &Home, file: &str, compiler: &str) -> String {
    let saved = home
        .json(&format!(
            "check {file} --save --suspect '{compiler} -O0' --reference '{compiler} -Os'"
        ))
        .last();
    let shown = home
        .json(&format!(
            "show {} --assembly",
            saved["id"].as_str().unwrap()
        ))
        .last();
    shown["assembly"].as_str().unwrap().to_owned()
}

fn assert_has(listing: &str, wanted: &[&str]) {
    assert!(
        wanted.iter().all(|words| listing.contains(words)) && !listing.contains(".byte"),
        "{listing}"
    );
}

#[test]
#[ignore = "needs arm-none-eabi-gcc, avr-gcc, clang-22 and llvm-objdump"]
fn system_instructions_and_extensions_are_read() {
    let home = Home::new();
    home.take_case("primask.c");
    home.write("bits.c", BITS);

    let system = listing(&home, "primask.c", "arm-none-eabi-gcc -mcpu=cortex-m4");
    assert_has(&system, &["mrs r3, primask", "msr basepri, r0", "bkpt #0"]);
    assert_has(
        &listing(&home, "bits.c", RISCV),
        &[
            "cm.push",
            "sh2add",
            "bseti",
            "andn",
            "jalr ra ",
            "bnez s1, @10",
        ],
    );

    home.write("mcr.c", "void f(int a, int b) { __asm volatile(\"mcr p1, 0, %0, c1, c0, 0; mcrr p4, 1, %0, %1, c1\" :: \"r\"(a), \"r\"(b)); }\n");
    let coprocessor = listing(&home, "mcr.c", "arm-none-eabi-gcc -mcpu=cortex-m33");
    assert_eq!(
        coprocessor.matches(".byte").count() + coprocessor.matches(" mcr").count(),
        4,
        "{coprocessor}"
    );

    assert_has(
        &listing(&home, "bits.c", "avr-gcc -mmcu=atmega328p"),
        &["push r28", "call <g>", "rjmp @"],
    );
}

/// The mnemonics that our own decoder gives, with no `objdump`.
fn decoded(home: &Home, compile: &str) -> Vec<String> {
    home.shell(&format!("{compile} -c -o out.o"));
    let functions = size::disassemble(
        &bloathound::domain::Artifact::new(
            bloathound::domain::Format::Elf,
            std::fs::read(home.path("out.o")).unwrap(),
        ),
        &Default::default(),
    );
    functions
        .into_iter()
        .flat_map(|function| function.instructions)
        .map(|one| one.mnemonic)
        .collect()
}

#[test]
#[ignore = "needs clang-22"]
fn what_the_decoder_does_not_know_is_bytes() {
    let home = Home::new();
    let cases = [
        (
            RISCV,
            "cm.push {ra}, -16; c.zext.b a0; sh1add a0, a0, a1; bseti a0, a0, 3; cm.popret {ra}, 16; c.nop",
            5,
        ),
        (
            "clang-22 --target=riscv32 -march=rv32i_zfinx",
            "fadd.s a0, a1, a2; nop",
            1,
        ),
        (
            "clang-22 --target=thumbv8.1m.main-none-eabi -mcpu=cortex-m55 -mfloat-abi=hard",
            "vadd.i32 q0, q1, q2; csel r0, r1, r2, eq; dls lr, r0; nop",
            3,
        ),
    ];
    for (compiler, code, unknown) in cases {
        home.write("f.c", format!("__asm__(\"{code}\");\n"));
        let mnemonics = decoded(&home, &format!("{compiler} f.c"));
        assert_eq!(mnemonics[..unknown], vec![".byte"; unknown], "{code}");
        assert!(mnemonics[unknown].ends_with("nop"), "{mnemonics:?}");
    }

    // On x86 nothing tells where an unknown instruction ends.
    home.write("f.c", "__asm__(\"nop; addq %r16, %r17; ret\");\n");
    assert!(
        decoded(&home, "clang-22 --target=x86_64 f.c")[1..]
            .iter()
            .all(|mnemonic| mnemonic == ".byte")
    );
}
