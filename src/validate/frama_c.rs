//! Asks Frama-C whether a whole program is defined. It follows the source, and so sees what the
//! sanitizers don't, such as a dangling pointer that is only compared.

use std::time::Duration;

use anyhow::Result;

use super::Rig;
use crate::domain::Build;
use crate::language::harness;
use crate::process::{Limits, Scratch};
use crate::toolchain::Lab;

pub const PROGRAM: &str = "frama-c";

/// With these, its analysis follows the one run that a program with no input has.
const OPTIONS: [&str; 11] = [
    "-machdep=gcc_x86_64",
    // It takes a volatile variable to hold any value.
    "-cpp-extra-args=-Dvolatile=,-I.",
    "-unspecified-access",
    "-eva",
    "-eva-slevel=100000",
    "-eva-plevel=256",
    "-eva-no-results",
    "-eva-no-show-progress",
    "-eva-msg-key=-initial-state,-final-states",
    "-eva-warn-undefined-pointer-comparison=none",
    "-eva-stop-at-nth-alarm=1",
];

/// Frama-C takes `main` to have any arguments, so it starts here and not there.
const ENTRY: &str = "bloathound_entry";

const MOST_TIME: Duration = Duration::from_secs(30);

const ALARM: &str = "[eva:alarm]";
const FINISHED: &str = "[eva] done for function bloathound_entry";

#[derive(Debug, PartialEq)]
pub enum Analysis {
    Clean,
    /// It has found the undefined behaviour that the text names.
    Alarm(String),
}

pub fn is_installed() -> bool {
    which::which(PROGRAM).is_ok()
}

/// `None` if Frama-C is not installed, can't take the program, or runs out of time.
pub(super) fn analyse(lab: &Lab, rig: &Rig) -> Result<Option<Analysis>> {
    let program = rig.program();
    let is_whole = harness::needs_only_c_library(program.language())
        && program.context().is_empty()
        && rig.driver_source().is_none();
    let suits_its_model = rig.platform.emulator().is_none() && cfg!(target_arch = "x86_64");
    if !(is_whole && suits_its_model && is_installed()) {
        return Ok(None);
    }

    let arguments = if program.text().contains("argv") {
        "1, arguments"
    } else {
        ""
    };
    let name = &program.main().name;
    let entry = format!(
        "#include \"{name}\"\nint {ENTRY}(void) {{ char *arguments[] = {{\"f\", 0}}; return main({arguments}); }}\n"
    );
    let scratch = Scratch::holding(program)?;
    let file = format!("{ENTRY}.c");
    scratch.write(&file, entry.as_bytes())?;

    // It finds files by that variable, and not by where it runs.
    let words = vec![
        format!("PWD={}", scratch.path().display()),
        PROGRAM.to_owned(),
    ];
    let command = Build::own_tool(PROGRAM)
        .derive(words)
        .with(&OPTIONS)
        .with(&["-main", ENTRY]);
    let limits = Limits {
        cpu: MOST_TIME,
        ..lab.limits
    };
    let finished = lab.run(&command, &[&file], &scratch, limits)?;
    Ok(read(&finished.text()))
}

/// An alarm has its place on one line, and its words on that or the next.
fn read(printed: &str) -> Option<Analysis> {
    let Some((_, alarm)) = printed.split_once(ALARM) else {
        return printed.contains(FINISHED).then_some(Analysis::Clean);
    };

    let (place, rest) = alarm.split_once(" Warning:")?;
    let words = rest.trim_start().split(['.', '\n']).next()?;
    Some(Analysis::Alarm(format!(
        "Frama-C: {} {words}",
        place.trim()
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_analysis_that_ends_with_no_alarm_is_clean() {
        let alarm = "[eva:alarm] f.c:4: Warning: \n  accessing left-value that contains escaping addresses.\n  assert";
        let words = "Frama-C: f.c:4: accessing left-value that contains escaping addresses";

        assert_eq!(read(alarm), Some(Analysis::Alarm(words.to_owned())));
        assert_eq!(read(FINISHED), Some(Analysis::Clean));
        assert_eq!(read("[kernel] User Error: syntax error"), None);
    }
}
