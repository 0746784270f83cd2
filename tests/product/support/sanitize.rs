//! Runs programs under ASan and UBSan, many to a binary. The benchmark uses this too.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use bloathound::domain::Program;
use bloathound::language::{batch, c::driver};

const SANITIZERS: &str =
    "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all";

/// How many characters of a compiler's or a sanitizer's messages an error quotes.
const QUOTED_CHARACTERS: usize = 2000;

/// Runs each program on its intended inputs. An error names the first that is not clean.
pub fn run_clean(compiler: &str, programs: &[Program]) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    write_sources(folder.path(), programs);

    let build =
        format!("{compiler} -w -c driver.c && {compiler} -w {SANITIZERS} f.c driver.o -o f");
    let built = shell(folder.path(), &build);
    if !built.status.success() {
        return Err(messages(&built));
    }

    let mut line = "timeout 120 ./f".to_owned();
    for number in 0..programs.len() {
        for input in 0..driver::MODEST_INPUTS {
            line += &format!(" {number}:{input}");
        }
    }
    let run = shell(folder.path(), &line);

    // The driver prints a line that starts with `@` for each input that it gets through.
    let printed = String::from_utf8_lossy(&run.stdout);
    let finished_inputs = printed.lines().filter(|line| line.starts_with('@')).count();
    let unfinished = programs.get(finished_inputs / driver::MODEST_INPUTS);
    if run.status.success() && unfinished.is_none() {
        return Ok(());
    }

    let source = unfinished.map(Program::text).unwrap_or_default();
    Err(format!("{}\n{source}", messages(&run)))
}

/// Runs a program on a simulated AVR, with UBSan's checks as traps. `None` if it needs what an AVR lacks.
pub fn is_clean_on_avr(program: &Program) -> Option<bool> {
    const COMPILER: &str = "avr-gcc -mmcu=atmega1284p -std=gnu11 -w";
    const TRAPS: &str = "-fsanitize=shift,signed-integer-overflow,integer-divide-by-zero,bounds,unreachable \
        -fsanitize-undefined-trap-on-error";

    let folder = tempfile::tempdir().unwrap();
    write_sources(folder.path(), std::slice::from_ref(program));
    fs::write(folder.path().join("board.c"), include_str!("avr_board.c")).unwrap();

    let inputs = driver::MODEST_INPUTS;
    let build = format!(
        "{COMPILER} {TRAPS} -c f.c && {COMPILER} -DINPUTS={inputs} board.c f.o -Wl,--wrap=_exit -o f.elf"
    );
    if !shell(folder.path(), &build).status.success() {
        return None;
    }

    let printed = messages(&shell(
        folder.path(),
        "timeout 60 simavr -m atmega1284p f.elf >&2",
    ));
    (!printed.contains("FULL")).then(|| printed.contains("CLEAN"))
}

/// Writes all the programs into `f.c`, and what calls them into `driver.c`.
fn write_sources(folder: &Path, programs: &[Program]) {
    let mut members = Vec::new();
    let mut parts = Vec::new();
    for (number, program) in programs.iter().enumerate() {
        let member = batch::member(program, number);
        members.push(member.unwrap_or_else(|| panic!("{}", program.text())));

        let linked_name = |name: &str| batch::renamed(name, number);
        parts.push(driver::part(program.source(), number, linked_name).unwrap());
    }

    let numbered_parts: Vec<_> = parts.iter().enumerate().collect();
    fs::write(folder.join("f.c"), batch::join(members.iter()).source()).unwrap();
    fs::write(folder.join("driver.c"), driver::join(&numbered_parts)).unwrap();
}

fn shell(folder: &Path, line: &str) -> Output {
    Command::new("sh")
        .args(["-c", line])
        .current_dir(folder)
        .env("ASAN_OPTIONS", "detect_leaks=0")
        .output()
        .unwrap()
}

fn messages(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    text.chars().take(QUOTED_CHARACTERS).collect()
}
