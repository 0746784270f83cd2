//! Runs programs under ASan and UBSan, many to a binary. The benchmark uses this too.

use std::process::Command;

use bloathound::domain::Program;
use bloathound::language::{batch, c::driver};

/// Runs each program on its intended inputs. An error names the first that is not clean.
pub fn run_clean(compiler: &str, programs: &[Program]) -> Result<(), String> {
    let dir = tempfile::tempdir().unwrap();
    let members: Vec<_> = programs
        .iter()
        .enumerate()
        .map(|(at, program)| {
            batch::member(program, at).unwrap_or_else(|| panic!("{}", program.text()))
        })
        .collect();
    let parts: Vec<_> = programs
        .iter()
        .enumerate()
        .map(|(at, program)| {
            driver::part(program.source(), at, |name| batch::renamed(name, at)).unwrap()
        })
        .collect();
    std::fs::write(dir.path().join("f.c"), batch::join(members.iter()).source()).unwrap();
    std::fs::write(
        dir.path().join("driver.c"),
        driver::join(&parts.iter().enumerate().collect::<Vec<_>>()),
    )
    .unwrap();
    let run = |line: &str| {
        let output = Command::new("sh")
            .args(["-c", line])
            .current_dir(&dir)
            .env("ASAN_OPTIONS", "detect_leaks=0")
            .output()
            .unwrap();
        (
            output.status.success(),
            String::from_utf8_lossy(&output.stdout).into_owned(),
            String::from_utf8_lossy(&output.stderr)
                .chars()
                .take(2000)
                .collect::<String>(),
        )
    };
    let checks = "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all";
    let (built, _, errors) = run(&format!(
        "{compiler} -w -c driver.c && {compiler} -w {checks} f.c driver.o -o f"
    ));
    if !built {
        return Err(errors);
    }
    let runs: Vec<String> = (0..programs.len())
        .flat_map(|at| (0..driver::MODEST_INPUTS).map(move |input| format!("{at}:{input}")))
        .collect();
    let (clean, printed, errors) = run(&format!("timeout 120 ./f {}", runs.join(" ")));
    let done = printed.lines().filter(|line| line.starts_with('@')).count();
    match programs.get(done / driver::MODEST_INPUTS) {
        None if clean => Ok(()),
        program => Err(format!(
            "{errors}\n{}",
            program.map(Program::text).unwrap_or_default()
        )),
    }
}
