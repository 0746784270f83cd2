//! `diff` on large images, and what `scan` says of real ones.

use std::fmt::Write;
use std::process::Stdio;
use std::time::Instant;

use serde_json::Value;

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

        let [over_plain, over_demangling] = ["-S", "-SC"].map(|flags| {
            let start = Instant::now();
            home.shell(&format!(
                "nm {flags} old >/dev/null && nm {flags} new >/dev/null"
            ));
            ours / start.elapsed().as_secs_f64()
        });

        println!(
            "{symbols} symbols: {ours:.2} s in {megabytes} MB, which is {over_plain:.2}x `nm -S` twice, and {over_demangling:.2}x `nm -SC`"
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

const CORTEX_M4: &str = "--target=thumbv7em-none-eabi -mcpu=cortex-m4 -mfloat-abi=soft -munaligned-access -fomit-frame-pointer";

/// Every public function is kept, and all else is left to `--gc-sections`.
fn makefile(flags: &str, is_cortex_m4: bool) -> String {
    let (headers, link) = if is_cortex_m4 {
        (
            "-isystem /usr/include/newlib",
            "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb --specs=nano.specs --specs=nosys.specs -Wl,--no-warn-mismatch",
        )
    } else {
        ("", "cc -no-pie")
    };

    format!(
        "CFLAGS = {flags} {headers} -ffunction-sections -fdata-sections\n\
         app.elf: $(patsubst %.c,%.o,$(wildcard *.c))\n\
         \t{link} -nostartfiles -e0 -Wl,--gc-sections $$(nm -gj --defined-only $^ | grep -v '[:.]' | sed '/^$$/d; s/^/-u/') $^ -lm -o $@\n"
    )
}

/// A project of the suite as a folder with a Makefile.
struct Library {
    name: &'static str,
    files: &'static str,
    flags: &'static str,
}

const LITTLEFS: Library = Library {
    name: "littlefs",
    files: "littlefs*/littlefs/lfs*.[ch]",
    flags: "-DLFS_NO_DEBUG -DLFS_NO_WARN -DLFS_NO_ERROR -DLFS_NO_ASSERT -DLFS_NO_MALLOC",
};
const ZLIB: Library = Library {
    name: "zlib",
    files: "libz-sys*/src/zlib/*.[ch]",
    flags: "-DHAVE_UNISTD_H",
};
const LUA: Library = Library {
    name: "lua",
    files: "lua-src*/lua-5.4.7/*.[ch]",
    flags: "",
};

impl Library {
    fn home(&self, is_cortex_m4: bool) -> Home {
        let home = Home::new();
        assert_eq!(home.run(&format!("suite fetch {}", self.name)).code, 0);

        home.write("project/Makefile", makefile(self.flags, is_cortex_m4));
        home.shell(&format!(
            "cp .cache/bloathound/suite/{} project",
            self.files
        ));
        home
    }
}

fn scan_line(time: &str, compilers: [&str; 2], flags: &str) -> String {
    let [new, old] = compilers;
    format!(
        "scan project --make make --image app.elf --for {time} --suspect '{new} {flags}' --reference '{old} {flags}'"
    )
}

pub fn littlefs() {
    let line = scan_line("10m", ["clang-23", "clang-17"], &format!("{CORTEX_M4} -Oz"));
    let scanned = LITTLEFS.home(true).run(&line);
    println!("{}{}", scanned.out, scanned.err);
}

/// Each project is upgraded once on x86-64 with gcc, and once on a Cortex-M4 with clang.
pub fn upgrades() {
    let (mut all_named, mut all_gross) = (0, 0);

    for (library, time) in [(LITTLEFS, "2m"), (ZLIB, "3m"), (LUA, "8m")] {
        for (is_cortex_m4, compilers, flags) in [
            (false, ["gcc-16", "gcc-12"], "-Os".to_owned()),
            (true, ["clang-23", "clang-17"], format!("{CORTEX_M4} -Oz")),
        ] {
            let summary = library
                .home(is_cortex_m4)
                .json(&scan_line(time, compilers, &flags))
                .last();
            let split = &summary["splits"][0];
            let bytes = |part: &Value| part["bytes"].as_i64().unwrap();

            let of_causes: i64 = split["causes"].as_array().unwrap().iter().map(bytes).sum();
            let named = of_causes + bytes(&split["libraries"]);
            let gross = named + bytes(&split["remainder"]);
            println!(
                "{} with {}: {named} of {gross} bytes are named; {} findings wait; the advice wins {}",
                library.name, compilers[0], summary["pending"], summary["advice"][0]["won_back"]
            );
            println!("    the remainder: {}", largest(&split["remainder"]));

            all_named += named;
            all_gross += gross;
        }
    }
    println!(
        "{all_named} of {all_gross} bytes: {}%",
        all_named * 100 / all_gross
    );
}

fn largest(part: &Value) -> String {
    let symbols = part["symbols"].as_array().unwrap();
    let named = symbols
        .iter()
        .take(4)
        .map(|symbol| format!("{} +{}", symbol["name"], symbol["growth"]));
    format!(
        "{} symbols, {}",
        symbols.len(),
        named.collect::<Vec<_>>().join(", ")
    )
}
