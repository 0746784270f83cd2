//! The source that it takes to run a program: a driver that calls it, and inputs for that.
//!
//! C, C++ and Rust are run. `validate` does the running, and knows nothing of them.

use std::ops::Range;

use super::c::{self, coverage, driver};
use super::syntax::Source;
use super::{batch, cpp, rust};
use crate::domain::{Language, Program, source_text};

pub use super::c::registers::{Registers, is_fixed_address};

/// The arguments of one run.
pub type Input = Vec<String>;

/// A driver in C++ holds a copy of the program, so the linker must take the first of two definitions.
pub const FIRST_DEFINITION: &str = "-Wl,--allow-multiple-definition";

/// The simplest program that can be linked and run.
pub const EMPTY_MAIN: &[u8] = b"int main(void) { return 0; }\n";

pub struct Harness {
    /// The source of the driver. A whole program, with its own `main`, needs none.
    pub driver: Option<String>,
    pub inputs: Vec<Input>,
}

pub fn can_run(language: Language) -> bool {
    super::is_like_c(language) || language == Language::Rust
}

/// Whether an object needs the library of the very compiler that made it. That compiler then
/// compiles the driver too, and links the two.
pub fn is_linked_by_its_compiler(language: Language) -> bool {
    language == Language::Rust
}

/// `None` if the program has no `main`, and no function that a driver could call.
pub fn of(program: &Program) -> Option<Harness> {
    if program.language() == Language::Rust {
        return of_rust(program);
    }

    let is_c = program.language() == Language::C;
    let part = if is_c {
        driver::part(program.source(), 0, str::to_owned)?
    } else {
        cpp::driver(program)?
    };
    if !part.has_main && !part.can_run {
        return None;
    }

    let own_driver = program.own_driver();
    let takes_no_input = part.has_main || own_driver.is_some();
    let inputs = if takes_no_input {
        vec![Input::new()]
    } else {
        (0..driver::INPUTS)
            .map(|number| vec![run_name(0, number)])
            .collect()
    };

    let is_whole = part.has_main && !part.supplies;
    let driver = (!is_whole).then(|| match own_driver {
        Some(file) => source_text(&file.bytes).into_owned(),
        None if is_c => driver::join(&[(0, &part)]),
        None => part.text,
    });
    Some(Harness { driver, inputs })
}

fn of_rust(program: &Program) -> Option<Harness> {
    let part = rust::driver::part(program, str::to_owned)?;
    let input = |number| vec![rust::driver::run_name(0, number)];

    Some(Harness {
        driver: Some(rust::driver::join(&[(0, part)])),
        inputs: (0..rust::driver::INPUTS).map(input).collect(),
    })
}

/// The argument that makes a driver call one of its programs on one input.
fn run_name(program: usize, input: impl std::fmt::Display) -> String {
    format!("{program}:{input}")
}

/// Whether an input has only small values, of the sort that any function should take.
pub fn is_modest(input: &Input) -> bool {
    (0..driver::MODEST_INPUTS).any(|number| *input == [run_name(0, number)])
}

/// The flags that a driver needs after the program's context. It uses GNU's extensions and, in
/// C++, the templates of C++11.
pub fn driver_flags(program: &Program) -> Vec<&'static str> {
    let context = program.context();
    let is_old_standard =
        |word: &String| word == "-ansi" || word.ends_with("++98") || word.ends_with("++03");

    let mut flags = Vec::new();
    if program.language() == Language::Cpp && context.iter().any(is_old_standard) {
        flags.push("-std=gnu++11");
    }
    if context.iter().any(|word| word == "-pedantic-errors") {
        flags.push("-Wno-pedantic");
    }
    flags
}

/// The flags that linking a program with its driver needs.
pub fn link_flags(language: Language) -> &'static [&'static str] {
    if language == Language::Cpp {
        &[FIRST_DEFINITION]
    } else {
        &[]
    }
}

/// Whether a program can run with no more than a small stand-in for the C library.
pub fn needs_only_c_library(language: Language) -> bool {
    language == Language::C
}

/// MSan takes what the C++ library writes as uninitialised, since that is not instrumented.
pub fn suits_msan(language: Language) -> bool {
    language == Language::C
}

/// Whether the program defines a function whose name the C library has reserved.
pub fn defines_library_function(program: &Program) -> bool {
    let is_reserved = |name: &String| !name.starts_with("__") && c::is_library_function(name);
    super::functions(program).iter().any(is_reserved)
}

/// The program's source, made to print which statements it reaches, and the place of each of those.
pub fn with_probes(program: &Program) -> Option<(Vec<u8>, Vec<Range<usize>>)> {
    let source = Source::of(program).filter(|_| super::is_like_c(program.language()))?;
    Some(coverage::instrument(&source))
}

/// The number of the statement that a line of that program's output says it has reached.
pub fn probe_in(line: &str) -> Option<usize> {
    line.strip_prefix(coverage::MARK)?.parse().ok()
}

/// Many programs in one file, with one driver for them all.
pub struct Joint {
    pub program: Program,
    pub driver: String,
    /// The argument of each run, after the number of the program that it calls.
    pub runs: Vec<(usize, String)>,
}

impl Joint {
    /// Whether a program is of the sort that can be run together with others.
    pub fn could_take(program: &Program) -> bool {
        matches!(program.language(), Language::C | Language::Rust)
            && program.own_driver().is_none()
            && batch::member(program, 0).is_some()
    }

    /// Joins those of the numbered programs that can be run together. `None` if none can.
    pub fn of<'a>(programs: impl Iterator<Item = (usize, &'a Program)> + Clone) -> Option<Self> {
        let written_in = |language| {
            programs
                .clone()
                .filter(move |(_, program)| program.language() == language)
        };

        Self::of_c(written_in(Language::C)).or_else(|| Self::of_rust(written_in(Language::Rust)))
    }

    fn of_rust<'a>(programs: impl Iterator<Item = (usize, &'a Program)>) -> Option<Self> {
        let mut members = Vec::new();
        let mut parts = Vec::new();
        let mut runs = Vec::new();
        for (number, program) in programs.filter(|(_, program)| super::risk(program).is_none()) {
            let part = rust::driver::part(program, |name| batch::renamed(name, number));

            if let Some((part, member)) = part.zip(batch::member(program, number)) {
                members.push(member);
                parts.push((number, part));
                runs.extend(
                    (0..rust::driver::INPUTS)
                        .map(|input| (number, rust::driver::run_name(number, input))),
                );
            }
        }

        (!members.is_empty()).then(|| Self {
            program: batch::join(members.iter()),
            driver: rust::driver::join(&parts),
            runs,
        })
    }

    fn of_c<'a>(programs: impl Iterator<Item = (usize, &'a Program)>) -> Option<Self> {
        let mut members = Vec::new();
        let mut parts = Vec::new();
        for (number, program) in programs {
            let part = driver::part(program.source(), number, |name| {
                batch::renamed(name, number)
            });
            if let Some(part) = part.filter(|part| part.can_run)
                && program.own_driver().is_none()
                && let Some(member) = batch::member(program, number)
            {
                members.push(member);
                parts.push((number, part));
            }
        }
        if members.is_empty() {
            return None;
        }

        let mut runs = Vec::new();
        for &(number, _) in &parts {
            runs.extend((2..driver::MODEST_INPUTS).map(|input| (number, run_name(number, input))));
        }

        let borrowed: Vec<_> = parts.iter().map(|(number, part)| (*number, part)).collect();
        Some(Self {
            program: batch::join(members.iter()),
            driver: driver::join(&borrowed),
            runs,
        })
    }

    /// The arguments that give a member in C the `inputs` that it would have alone.
    pub fn runs_of(number: usize, inputs: &[Input]) -> Vec<String> {
        let is_wanted = |input: &usize| inputs.contains(&vec![run_name(0, input)]);
        let wanted = (0..driver::INPUTS).filter(is_wanted);
        wanted.map(|input| run_name(number, input)).collect()
    }

    /// What each run gave, from all that the driver printed.
    pub fn results(printed: &str) -> Vec<String> {
        printed
            .lines()
            .filter(|line| line.starts_with('@'))
            .map(String::from)
            .collect()
    }
}
