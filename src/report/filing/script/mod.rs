//! Writes a shell script that reproduces a finding without bloathound, for `git bisect run`.
//!
//! Whatever the verdict, the script exits 1 only for this fault, and 0 only where the program
//! compiled and the fault is gone. Anything else, such as a commit that does not build or that
//! fails in another way, is 125.
//!
//! The shell code is in the templates beside this file. The functions here choose their values.

mod template;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use minijinja::context;
use regex::Regex;
use signal_hook::low_level;
use strum::VariantArray;

use super::{Filing, PARENT, SOURCES, least_gap};
use crate::domain::{
    Build, Class, Format, Judgement, Limit, Measure, Measurement, NUMBERED, Note, Side, Stop,
    Verdict,
};
use crate::language::harness;
use crate::size;
use crate::toolchain::{self, family, launcher};
use crate::validate::Emulator;
use template::render;

const START: &str = include_str!("start.sh.j2");
const COMPILE: &str = include_str!("compile.sh.j2");
const INVOKE: &str = include_str!("invoke.sh.j2");
const SIZE: &str = include_str!("size.sh.j2");
const CRASH: &str = include_str!("crash.sh.j2");
const HANG: &str = include_str!("hang.sh.j2");
const WRONG_CODE: &str = include_str!("wrong_code.sh.j2");

/// A compile gets this many times its limit, because a compiler that was built for bisecting, with
/// its checks on, is slower than a release.
const PATIENCE: u64 = 3;

/// `ulimit -f` counts in blocks of this many bytes.
const BLOCK: usize = 512;

pub fn script(filing: &Filing) -> String {
    let judgement = &filing.finding.judgement;
    let test = match judgement.verdict {
        Verdict::Crash => crash_test(judgement),
        Verdict::Hang => hang_test(filing),
        Verdict::WrongCode => wrong_code_test(filing),
        Verdict::Size | Verdict::None => size_test(judgement),
    };

    let parts = [
        start(filing),
        compile_function(filing, Side::Suspect),
        compile_function(filing, Side::Reference),
        test,
    ];
    parts.join("\n\n") + "\n"
}

/// The instructions, the helper functions and the settings.
fn start(filing: &Filing) -> String {
    let judgement = &filing.finding.judgement;
    let limits = toolchain::limits_for(filing.limits, &filing.finding.program);
    let mut seconds = limits.cpu.as_secs().max(1);
    if judgement.verdict != Verdict::Hang {
        seconds *= PATIENCE;
    }

    // A compile that failed has left no artifact to tell the format by. A compiler can crash in the
    // back end of another family, and a wrapper can hide any of them. So all patterns are used.
    let magic = Format::VARIANTS
        .iter()
        .flat_map(|&format| size::shell(format).magic);
    let crash_words = family::profiles().flat_map(|profile| profile.crash_words);

    let values = context! {
        suspect => launcher::compiler_of(&judgement.suspect.build),
        reference => launcher::compiler_of(&judgement.reference.build),
        seconds,
        magic => distinct(magic),
        crash_words => distinct(crash_words),
    };
    render(START, values)
}

fn distinct(patterns: impl Iterator<Item = &'static &'static str>) -> Vec<&'static str> {
    let sorted: BTreeSet<&str> = patterns.copied().collect();
    Vec::from_iter(sorted)
}

/// A shell function that runs one side's exact command in a copy of its sources.
fn compile_function(filing: &Filing, side: Side) -> String {
    let measurement = filing.finding.judgement.side(side);
    let line = Build::parse(&measurement.line).unwrap_or_else(|_| measurement.build.clone());

    let arguments = arguments_of(&line);
    let invoke = |arguments: &[String]| invocation(side, &line, arguments);

    let driver = family::driver(measurement.compiler.family);
    let commands = driver.script_to_compile(&filing.finding.program, arguments, &invoke);

    let compiles_parent = side == Side::Reference && filing.parent.is_some();
    let values = context! {
        side => side.to_string(),
        folder => if compiles_parent { PARENT } else { SOURCES },
        commands,
    };
    render(COMPILE, values)
}

/// The words after the compiler's name.
fn arguments_of(line: &Build) -> &[String] {
    let after_compiler = launcher::compiler_place(line) + 1;
    line.words().get(after_compiler..).unwrap_or_default()
}

/// The line that runs one side's compiler as `line` does, but with these arguments.
fn invocation(side: Side, line: &Build, arguments: &[String]) -> String {
    // For example, `A=1 ccache gcc -Os` has a setting, a launcher, the compiler and an argument.
    let before_compiler = &line.words()[..launcher::compiler_place(line)];
    let (settings, launcher) = before_compiler.split_at(line.env().count());

    let values = context! {
        side => side.to_string(),
        settings => settings.to_vec(),
        launcher => launcher.to_vec(),
        arguments => arguments.to_vec(),
    };
    render(INVOKE, values)
}

/// The line with which a side's own compiler links its object, if that is how it is linked.
fn own_link(filing: &Filing, side: Side) -> Option<String> {
    let made = filing.finding.judgement.side(side);
    let driver = format!("driver.{}", filing.finding.program.language().suffix());

    let command = family::driver(made.compiler.family).link_command(
        &made.build,
        &driver,
        "./out.o",
        "program",
    )?;
    Some(invocation(side, &command, arguments_of(&command)))
}

fn size_test(judgement: &Judgement) -> String {
    let measure = &judgement.measure;
    let size_of = size::shell_measure(&judgement.suspect.artifact, measure).size_of;
    let both_have_code = has_code(&judgement.suspect) && has_code(&judgement.reference);

    let values = context! {
        least_gap => least_gap(judgement),
        must_have_code => measure.counts(Class::Code) && both_have_code,
        judged => judged(measure),
        size_of,
    };
    render(SIZE, values)
}

fn has_code(side: &Measurement) -> bool {
    let sizes = side.sizes.as_ref();
    sizes.is_some_and(|sizes| sizes.class(Class::Code) > 0)
}

/// What `size_of` must add up: classes of sections, or else functions as shell patterns.
fn judged(measure: &Measure) -> Vec<String> {
    if measure.function.is_none() {
        return measure.classes.iter().map(ToString::to_string).collect();
    }

    // The functions whose names differ only in a number count as one.
    let pattern = |name: &String| {
        if NUMBERED.contains(&name.as_str()) {
            format!("{name}*")
        } else {
            name.clone()
        }
    };
    measure.functions().map(pattern).collect()
}

fn crash_test(judgement: &Judgement) -> String {
    let failing = failing_side(judgement);
    let crashed = judgement.side(failing);

    let values = context! {
        failing => failing.to_string(),
        signal => signal_name(crashed),
        title_patterns => title_patterns(&judgement.signature, &crashed.output),
    };
    render(CRASH, values)
}

fn failing_side(judgement: &Judgement) -> Side {
    if judgement.failed() == Some(&judgement.suspect) {
        Side::Suspect
    } else {
        Side::Reference
    }
}

/// The signal that ended a compiler which printed no title, as `kill -l` names it.
fn signal_name(side: &Measurement) -> Option<&'static str> {
    let Stop::Signal(signal) = side.stop? else {
        return None;
    };
    low_level::signal_name(signal)?.strip_prefix("SIG")
}

/// A pattern for each run of a title's words that the compiler printed on one line.
///
/// A title also has words that it did not print, such as the `N` that stands for any number.
fn title_patterns(title: &str, output: &str) -> Vec<String> {
    let was_printed = |pattern: &str| Regex::new(pattern).is_ok_and(|regex| regex.is_match(output));
    let is_separator = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';

    let mut patterns: Vec<String> = Vec::new();
    for word in title.split(is_separator) {
        let alone = format!(r"\b{word}\b");
        if word.is_empty() || word == "N" || !was_printed(&alone) {
            continue;
        }

        if let Some(run) = patterns.last_mut() {
            let longer_run = format!("{run}.*{alone}");
            if was_printed(&longer_run) {
                *run = longer_run;
                continue;
            }
        }
        patterns.push(alone);
    }
    patterns
}

fn hang_test(filing: &Filing) -> String {
    let judgement = &filing.finding.judgement;
    let passed = judgement.blamed().limit_passed();

    // `ulimit -v` counts address space, of which a compiler takes more than it uses.
    let memory_kb = 2 * (filing.limits.memory >> 10);
    let output_blocks = filing.limits.output / BLOCK;

    let values = context! {
        failing => failing_side(judgement).to_string(),
        memory_kb => (passed == Some(Limit::Memory)).then_some(memory_kb),
        output_blocks => (passed == Some(Limit::Output)).then_some(output_blocks),
    };
    render(HANG, values)
}

fn wrong_code_test(filing: &Filing) -> String {
    let program = &filing.finding.program;
    let notes = &filing.finding.judgement.notes;
    let inputs: Vec<String> = filing.inputs.iter().map(|input| input.concat()).collect();

    // Unless it was the fault, an illegal instruction means that the code is for another CPU.
    let may_be_illegal = notes
        .iter()
        .any(|note| matches!(note, Note::Behaviour { is_illegal, .. } if *is_illegal));

    let emulator = filing.emulator.as_ref().map(|emulator| {
        let after_compiler = launcher::compiler_place(&emulator.compiler) + 1;
        context! {
            qemu => emulator.qemu.to_vec(),
            target_flags => emulator.compiler.words()[after_compiler..].to_vec(),
            linker => emulator.linker.words().to_vec(),
            runtime => Emulator::RUNTIME_FILE,
            runtime_flags => Emulator::RUNTIME_FLAGS.to_vec(),
            link_flags => Emulator::LINK_FLAGS.to_vec(),
        }
    });

    let values = context! {
        emulator,
        suspect_link => own_link(filing, Side::Suspect),
        reference_link => own_link(filing, Side::Reference),
        flags => program.context().to_vec(),
        has_driver => filing.driver.is_some(),
        driver_flags => harness::driver_flags(program),
        first_definition => harness::FIRST_DEFINITION,
        inputs,
        may_be_illegal,
    };
    render(WRONG_CODE, values)
}
