//! `diff` on large images, and the flags that `scan` finds for a real one.

use std::fmt::Write;
use std::process::Stdio;
use std::time::Instant;

use crate::common::peak_megabytes;
use crate::support::home::Home;

const IMAGE_BYTES: usize = 100_000_000;

/// Two images of 100 MB, with few symbols and with ten times as many.
pub fn diff() {
    for symbols in [50_000, 500_000] {
        let home = Home::new();
        for (name, extra_bytes) in [("old", 0), ("new", 1)] {
            home.write("image.s", assembly(symbols, extra_bytes));
            home.shell(&format!("cc -nostdlib -static image.s -o {name}"));
        }

        let start = Instant::now();
        let mut child = home
            .command("--json diff old new")
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let megabytes = peak_megabytes(child.id());
        assert!(child.wait().unwrap().success());
        let ours = start.elapsed().as_secs_f64();

        let start = Instant::now();
        home.shell("nm -SC old >/dev/null && nm -SC new >/dev/null");
        let of_nm = start.elapsed().as_secs_f64();

        println!(
            "{symbols} symbols: {ours:.2} s in {megabytes} MB, which is {:.2}x `nm -SC` twice",
            ours / of_nm
        );
    }
}

/// Functions with names of C++, of which every third has the extra bytes.
fn assembly(symbols: usize, extra_bytes: usize) -> String {
    let mut text = ".text\n.globl _start\n_start:\n".to_owned();

    for number in 0..symbols {
        let name = format!("_ZN7project9part{:05}12method{number:06}Ei", number % 977);
        let bytes = IMAGE_BYTES / symbols + if number % 3 == 0 { extra_bytes } else { 0 };
        writeln!(
            text,
            ".type {name},@function\n{name}: .zero {bytes}\n.size {name},{bytes}"
        )
        .unwrap();
    }
    text
}

/// Every public function of littlefs is kept, and all else is left to `--gc-sections`.
const MAKEFILE: &str = "\
CFLAGS = -DLFS_NO_DEBUG -DLFS_NO_WARN -DLFS_NO_ERROR -DLFS_NO_ASSERT -DLFS_NO_MALLOC \\
  -ffunction-sections -isystem /usr/include/newlib
app.elf: lfs.o lfs_util.o
\tarm-none-eabi-gcc -mcpu=cortex-m4 -mthumb --specs=nano.specs -nostartfiles -e lfs_mount \\
  -Wl,--gc-sections,--no-warn-mismatch $$(nm -gj --defined-only lfs.o | sed 's/^/-u/') $^ -o $@
";

pub fn littlefs() {
    const FLAGS: &str =
        "--target=thumbv7em-none-eabi -mcpu=cortex-m4 -mfloat-abi=soft -munaligned-access -Oz";

    let home = Home::new();
    assert_eq!(home.run("suite fetch littlefs").code, 0);
    home.write("project/Makefile", MAKEFILE);
    home.shell("cp .cache/bloathound/suite/littlefs*/littlefs/lfs*.[ch] project");

    let builds = format!("--suspect 'clang-23 {FLAGS}' --reference 'clang-17 {FLAGS}'");
    let scanned = home.run(&format!(
        "scan project --make make --image app.elf --for 10m {builds}"
    ));
    println!("{}{}", scanned.out, scanned.err);
}
