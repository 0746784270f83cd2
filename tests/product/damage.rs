//! Gives damaged copies of real files to the readers of artifacts, and of what compilers print.
//! None may panic. `DAMAGED_COPIES` sets how many copies of each file they get.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;
use std::{env, fs};

use bloathound::domain::{Build, Measure, Seed};
use bloathound::process::{End, Finished, Scratch};
use bloathound::size::{self, inventory};
use bloathound::toolchain::Lab;
use bloathound::toolchain::coverage::gcov;
use bloathound::toolchain::family::{self, Printed};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::support::home::Home;

const SOURCE: &str = "
static const char *const names[] = {\"one\", \"two\", \"three\"};
int total, start = 3;
__attribute__((noinline)) static int twice(int a) { return 2 * a + start; }
const char *name(int a) { return names[a % 3]; }
int main(int count, char **words) {
  for (int i = 0; i < 4; i++)
    total += twice(count + i);
  return *name(total);
}
";

/// Lengths and offsets go wrong at such values.
const EDGES: [&[u8]; 6] = [
    &[0; 8],
    &[0xff; 8],
    &[0xff; 4],
    &[0xff, 0xff, 0xff, 0x7f],
    &[0x80],
    &[1],
];

/// Parts of what compilers print, and a letter of several bytes.
const WORDS: [&str; 12] = [
    "\n",
    " ",
    "(",
    ")",
    ":",
    "é",
    "***",
    ";; Function ",
    "@",
    "\"",
    "<bb ",
    "99999999999999999999",
];

fn damaged(whole: &[u8], junk: &[&[u8]], keeps_length: bool, seed: Seed) -> Vec<u8> {
    let mut rng = seed.rng();
    let mut bytes = whole.to_vec();

    for _ in 0..rng.random_range(1..12) {
        let any_byte = [rng.random()];
        let new = if rng.random() {
            junk.choose(&mut rng).unwrap()
        } else {
            &any_byte[..]
        };
        let removed = if keeps_length {
            new.len()
        } else {
            rng.random_range(0..40)
        };

        let start = rng.random_range(0..bytes.len());
        let end = bytes.len().min(start + removed);
        bytes.splice(start..end, new.iter().copied());
    }
    if rng.random_ratio(1, 10) {
        bytes.truncate(rng.random_range(0..bytes.len()));
    }
    bytes
}

/// `read` says whether it has made anything of a copy. It must of some, or the test shows nothing.
fn survives(what: &str, read: impl Fn(Seed) -> bool) {
    let copies = env::var("DAMAGED_COPIES").map_or(150, |count| count.parse().unwrap());

    let outcomes: Vec<_> = (0..copies)
        .map(|number| catch_unwind(AssertUnwindSafe(|| read(Seed(number)))).ok())
        .collect();

    let first_panic = outcomes.iter().position(Option::is_none);
    assert_eq!(first_panic, None, "a copy of {what} causes a panic");
    assert!(outcomes.contains(&Some(true)), "no copy of {what} is read");
}

/// `command` must make the file `made` of `f.c`.
fn check_artifact(command: &str) {
    let home = Home::new();
    home.write("f.c", SOURCE);
    home.shell(command);
    let whole = fs::read(home.path("made")).unwrap();
    let measure = Measure::default();

    survives(command, |seed| {
        let bytes = damaged(&whole, &EDGES, true, seed);
        let artifact = size::artifact(&bytes[..]);

        let _ = size::measure(&artifact);
        size::code(&artifact);
        size::disassemble(&artifact, &measure);
        size::lines(&artifact, "f.c");
        size::exports(&artifact);
        size::calls(&artifact);
        size::attribute(&artifact, 2, &measure, |name| Some(name.len() % 2));
        inventory::listings(&bytes, &size::symbols(&artifact));

        inventory::Inventory::of(&bytes).is_ok_and(|inventory| inventory.judged(&measure) > 0)
    });
}

fn check_passes(compiler: &str) {
    let build = Build::parse(compiler).unwrap();
    let driver = family::driver(Lab::for_tests().identify(&build).unwrap().family);
    let flags = [driver.profile().trace_flags, driver.profile().remark_flags].concat();

    let home = Home::new();
    home.write("in/f.c", SOURCE);
    let flags = shlex::try_join(flags).unwrap();
    let stderr = home
        .shell(&format!("cd in && {compiler} -O2 {flags} -c f.c -o out.o"))
        .err;

    // Every eighth dump is enough to meet each form.
    let mut paths: Vec<_> = home
        .path("in")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let words = WORDS.map(str::as_bytes);

    survives(compiler, |seed| {
        let damage = |whole: &[u8]| damaged(&[whole, &[b'\n'; 512]].concat(), &words, false, seed);
        let folder = Scratch::new().unwrap();
        for path in paths.iter().skip(seed.0 as usize % 8).step_by(8) {
            let name = path.file_name().unwrap().to_str().unwrap();
            folder
                .write(name, &damage(&fs::read(path).unwrap()))
                .unwrap();
        }

        let finished = Finished {
            end: End::Exited(0),
            stdout: Vec::new(),
            stderr: damage(stderr.as_bytes()),
            cpu: Duration::ZERO,
        };
        let printed = Printed { finished, folder };

        driver.read_remarks(&printed);
        driver.read_effects(&printed);
        !driver.read_trace(&printed).runs.is_empty()
    });
}

#[test]
fn objects_images_and_archives_of_this_machine() {
    check_artifact("cc -Os -g -ffunction-sections -c f.c -o made");
    check_artifact("cc -Os -g -nostdlib -static -e main -Wl,-n f.c -o made");
    check_artifact("cc -Os -c f.c && ar rc made f.o");
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn artifacts_of_other_targets() {
    for target in [
        "wasm32",
        "arm64-apple-macos",
        "x86_64-apple-macos",
        "thumbv7em-none-eabi",
        "riscv32",
    ] {
        check_artifact(&format!("clang-22 --target={target} -Os -g -c f.c -o made"));
    }
    check_artifact(
        "clang-22 --target=wasm32 -Os -c f.c && wasm-ld-22 --no-entry --export-all f.o -o made",
    );
}

#[test]
#[ignore = "needs gcc-12 and clang-22"]
fn dumps_traces_and_remarks() {
    check_passes("gcc-12");
    check_passes("clang-22");
}

#[test]
#[ignore = "needs gcc-12"]
fn notes_and_counters_of_coverage() {
    let home = Home::new();
    home.write("f.c", SOURCE);
    home.shell("gcc-12 --coverage -c f.c && gcc-12 --coverage f.o && ./a.out; test -e f.gcda");
    let [notes, counters] = ["f.gcno", "f.gcda"].map(|name| fs::read(home.path(name)).unwrap());

    let reaches_a_line = |notes: &[u8], counters: &[u8]| {
        let mut lines = gcov::Lines::default();
        let object = gcov::Object::read(notes, &mut lines);

        let mut is_reached = vec![false; lines.count()];
        object.and_then(|object| object.mark_reached(counters, &mut is_reached));
        is_reached.contains(&true)
    };

    survives("the notes", |seed| {
        reaches_a_line(&damaged(&notes, &EDGES, true, seed), &counters)
    });
    survives("the counters", |seed| {
        reaches_a_line(&notes, &damaged(&counters, &EDGES, true, seed))
    });
}
