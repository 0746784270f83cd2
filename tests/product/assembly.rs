//! A listing is right, or is shown as bytes.

use std::fs;

use bloathound::domain::{Artifact, Format};
use bloathound::size;

use crate::support::home::Home;

const RISCV: &str = "clang-22 --target=riscv32 -march=rv32imc_zba_zbb_zbs_zcb_zcmp";

/// It gives the bit extensions of RISC-V something to do.
const BITS: &str = "\
int g(int);
int f(int a, int *b, unsigned char c) {
  int sum = 0;
  while (a--) sum += g(b[a] | 1 << 20) & ~c;
  return sum > c ? sum : c;
}
";

const COPROCESSOR: &str = "void f(int a, int b) { \
    __asm volatile(\"mcr p1, 0, %0, c1, c0, 0; mcrr p4, 1, %0, %1, c1\" :: \"r\"(a), \"r\"(b)); \
    }\n";

/// The assembly that `show` prints for a file.
fn listing(home: &Home, file: &str, compiler: &str) -> String {
    let builds = format!("--suspect '{compiler} -O0' --reference '{compiler} -Os'");
    let id = home.json(&format!("check {file} --save {builds}")).id();

    let shown = home.json(&format!("show {id} --assembly")).last();
    shown["assembly"].as_str().unwrap().to_owned()
}

fn assert_fully_decoded(listing: &str, instructions: &[&str]) {
    for instruction in instructions {
        assert!(listing.contains(instruction), "{instruction}\n{listing}");
    }
    assert!(!listing.contains(".byte"), "{listing}");
}

#[test]
#[ignore = "needs arm-none-eabi-gcc, avr-gcc, clang-22 and llvm-objdump"]
fn system_instructions_and_extensions_are_read() {
    let home = Home::new();
    home.take_case("primask.c");
    home.write("bits.c", BITS);

    let system = listing(&home, "primask.c", "arm-none-eabi-gcc -mcpu=cortex-m4");
    assert_fully_decoded(&system, &["mrs r3, primask", "msr basepri, r0", "bkpt #0"]);

    let riscv = listing(&home, "bits.c", RISCV);
    assert_fully_decoded(&riscv, &["cm.push", "sh2add", "bseti", "andn"]);
    assert_fully_decoded(&riscv, &["jalr ra ", "bnez s1, @10"]);

    // In each of the two builds, each of the two instructions is either read or shown as bytes.
    home.write("mcr.c", COPROCESSOR);
    let coprocessor = listing(&home, "mcr.c", "arm-none-eabi-gcc -mcpu=cortex-m33");
    let as_bytes = coprocessor.matches(".byte").count();
    let read = coprocessor.matches(" mcr").count();
    assert_eq!(as_bytes + read, 4, "{coprocessor}");

    let avr = listing(&home, "bits.c", "avr-gcc -mmcu=atmega328p");
    assert_fully_decoded(&avr, &["push r28", "call <g>", "rjmp @"]);
}

/// Assembles `code`, and gives the mnemonics that our own decoder sees, with no `objdump`.
fn decoded(home: &Home, compiler: &str, code: &str) -> Vec<String> {
    home.write("f.c", format!("__asm__(\"{code}\");\n"));
    home.shell(&format!("{compiler} f.c -c -o out.o"));
    let object = Artifact::new(Format::Elf, fs::read(home.path("out.o")).unwrap());

    size::disassemble(&object, &Default::default())
        .into_iter()
        .flat_map(|function| function.instructions)
        .map(|instruction| instruction.mnemonic)
        .collect()
}

#[test]
#[ignore = "needs clang-22"]
fn what_the_decoder_does_not_know_is_bytes() {
    let home = Home::new();
    // Each case has a compiler, some code, and how many unknown instructions come before its `nop`.
    let cases = [
        (
            RISCV,
            "cm.push {ra}, -16; c.zext.b a0; sh1add a0, a0, a1; bseti a0, a0, 3; \
             cm.popret {ra}, 16; c.nop",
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
        let mnemonics = decoded(&home, compiler, code);

        assert_eq!(mnemonics[..unknown], vec![".byte"; unknown], "{code}");
        assert!(mnemonics[unknown].ends_with("nop"), "{mnemonics:?}");
    }

    // On x86 nothing tells where an unknown instruction ends, so all that follows is bytes too.
    let code = "nop; addq %r16, %r17; ret";
    let mnemonics = decoded(&home, "clang-22 --target=x86_64", code);
    assert!(mnemonics[1..].iter().all(|mnemonic| mnemonic == ".byte"));
}
