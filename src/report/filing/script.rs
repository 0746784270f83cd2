//! A shell script that reproduces a finding without bloathound, for `git bisect run`.
//!
//! Whatever the verdict, it exits 1 only for this fault, and 0 only where the program compiled and the fault is gone.
//! Anything else, such as a commit that does not build or that fails in another way, is 125.

use std::collections::BTreeSet;

use regex::Regex;

use super::Filing;
use crate::domain::{
    Build, Class, Judgement, Limit, Measurement, NUMBERED, Note, Program, Side, Stop, Verdict,
};
use crate::language::harness;
use crate::toolchain::family::{self, Script};
use crate::toolchain::{self, launcher};

const START: &str = include_str!("script/start.sh");
const SIZE_OF_FUNCTIONS: &str = include_str!("script/size_of_functions.sh");
const COMPARE_SIZES: &str = include_str!("script/compare_sizes.sh");
const CRASH: &str = include_str!("script/crash.sh");
const HANG: &str = include_str!("script/hang.sh");
const WRONG_CODE: &str = include_str!("script/wrong_code.sh");

/// A compiler that was built for bisecting, with its checks on, is slower than a release.
const PATIENCE: u64 = 3;

pub fn script(filing: &Filing) -> String {
    let finding = &filing.finding;
    let judgement = &finding.judgement;

    let references_folder = if filing.parent.is_some() {
        super::PARENT
    } else {
        super::SOURCES
    };

    let test = match judgement.verdict {
        Verdict::Crash => crash(judgement),
        Verdict::Hang => hang(filing),
        Verdict::WrongCode => wrong_code(filing),
        Verdict::Size | Verdict::None => size(judgement),
    };
    [
        START.to_owned(),
        settings(filing),
        format!(
            "magic={}\ncrash_words={}\n",
            of_any_family(|script| script.magic),
            of_any_family(|script| script.crash_words)
        ),
        compile(
            Side::Suspect,
            &judgement.suspect,
            super::SOURCES,
            &finding.program,
        ),
        compile(
            Side::Reference,
            &judgement.reference,
            references_folder,
            &finding.program,
        ),
        test,
    ]
    .join("\n")
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

fn settings(filing: &Filing) -> String {
    let judgement = &filing.finding.judgement;
    let [suspect, reference] = judgement
        .sides()
        .map(|side| launcher::compiler_of(&side.build));
    // One compiler on both sides is bisected as one.
    let reference = if suspect == reference {
        "$SUSPECT".to_owned()
    } else {
        quoted(reference)
    };

    let cpu = toolchain::limits_for(filing.limits, &filing.finding.program)
        .cpu
        .as_secs()
        .max(1);
    let seconds = if judgement.verdict == Verdict::Hang {
        cpu
    } else {
        PATIENCE * cpu
    };
    format!(
        "[ -n \"$SUSPECT\" ] || SUSPECT={}\n[ -n \"$REFERENCE\" ] || REFERENCE={reference}\n\
         [ -n \"$LIMIT\" ] || LIMIT={seconds}\nSUSPECT=$(absolute \"$SUSPECT\") REFERENCE=$(absolute \"$REFERENCE\")\n",
        quoted(suspect)
    )
}

/// A shell function that runs one side's exact command in a copy of its sources.
fn compile(side: Side, measurement: &Measurement, folder: &str, program: &Program) -> String {
    let line = Build::parse(&measurement.line).unwrap_or_else(|_| measurement.build.clone());
    let (settings, rest) = line.words().split_at(line.env().count());
    let (launcher, rest) = rest.split_at(launcher::compiler_place(&line) - settings.len());

    let compiler = format!("\"${}\"", side.to_string().to_uppercase());
    let parts = [
        Build::quote(settings),
        "limited \"$LIMIT\"".to_owned(),
        Build::quote(launcher),
        compiler,
    ];
    let driver = parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    // With no command before them, words such as `a=b` would be quoted as settings.
    let arguments =
        |words: &[String]| Build::quote(&[&["cc".to_owned()], words].concat())[3..].to_owned();

    let invoke = |words: &[String]| format!("{driver} {}", arguments(words));
    let command = family::driver(measurement.compiler.family).script_to_compile(
        program,
        rest.get(1..).unwrap_or_default(),
        &invoke,
    );
    format!(
        "{side}() (\n  cp -R \"$here/{folder}\" \"$work/{side}\" && cd \"$work/{side}\" || exit 125\n  {command}\n)\n"
    )
}

fn size(judgement: &Judgement) -> String {
    let measure = &judgement.measure;
    let (judged, size_of): (Vec<String>, _) = if measure.function.is_some() {
        // Numbered names are one lump.
        let pattern = |name: &String| {
            if NUMBERED.contains(&name.as_str()) {
                format!("{name}*")
            } else {
                name.clone()
            }
        };
        (
            measure.functions().map(pattern).collect(),
            SIZE_OF_FUNCTIONS,
        )
    } else {
        let size_of = family::profile(judgement.suspect.compiler.family)
            .script
            .size_of;
        (
            measure.classes.iter().map(ToString::to_string).collect(),
            size_of,
        )
    };

    let has_code = |side: &&Measurement| {
        side.sizes
            .as_ref()
            .is_some_and(|sizes| sizes.class(Class::Code) > 0)
    };
    let least_size =
        u8::from(measure.counts(Class::Code) && judgement.sides().iter().all(has_code));
    format!(
        "# The fault is there while half of the reported gap is.\nleast_gap={}\n\
         # An object with fewer bytes has lost its code.\nleast_size={least_size}\njudged={}\n\n{size_of}\n{COMPARE_SIZES}",
        super::least_gap(judgement),
        quoted(&judged.join(" "))
    )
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
    signal_hook::low_level::signal_name(signal)?.strip_prefix("SIG")
}

/// A pattern that matches what any family has in one of its fragments. A compiler can crash in the
/// back end of another family, and a wrapper can hide any of them.
fn of_any_family(fragment: fn(&Script) -> &'static [&'static str]) -> String {
    let all: BTreeSet<&str> = family::profiles()
        .flat_map(|profile| fragment(&profile.script))
        .copied()
        .collect();
    quoted(&Vec::from_iter(all).join("|"))
}

fn crash(judgement: &Judgement) -> String {
    let failing = failing_side(judgement);
    let tests: Vec<String> = match signal_name(judgement.side(failing)) {
        Some(signal) => vec![format!(
            "[ $status -gt 128 ] && [ \"$(kill -l $status)\" = {} ]",
            quoted(signal)
        )],
        None => {
            let patterns = title_patterns(&judgement.signature, &judgement.side(failing).output);
            let has = |pattern: &String| format!("grep -Eq {} \"$work/log\"", quoted(pattern));
            ["has_crashed".to_owned()]
                .into_iter()
                .chain(patterns.iter().map(has))
                .collect()
        }
    };
    format!(
        "failing={failing}\nis_this_crash() {{\n  {}\n}}\n\n{CRASH}",
        tests.join(" &&\n    ")
    )
}

/// A pattern for each run of a title's words that the compiler printed on one line. A title also has words that it did
/// not print, such as the `N` that stands for any number.
fn title_patterns(title: &str, output: &str) -> Vec<String> {
    let pattern = |words: &[&str]| {
        words
            .iter()
            .map(|word| format!(r"\b{word}\b"))
            .collect::<Vec<_>>()
            .join(".*")
    };
    let was_printed =
        |words: &[&str]| Regex::new(&pattern(words)).is_ok_and(|regex| regex.is_match(output));

    let words = title.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let mut runs: Vec<Vec<&str>> = Vec::new();
    for word in words.filter(|&word| !word.is_empty() && word != "N" && was_printed(&[word])) {
        match runs
            .last_mut()
            .filter(|run| was_printed(&[&run[..], &[word]].concat()))
        {
            Some(run) => run.push(word),
            None => runs.push(vec![word]),
        }
    }
    runs.iter().map(|run| pattern(run)).collect()
}

fn hang(filing: &Filing) -> String {
    let judgement = &filing.finding.judgement;
    let limits = filing.limits;
    let (limit, symptom) = match judgement.blamed().limit_passed() {
        // In KB of address space, of which a compiler takes more than it uses.
        Some(Limit::Memory) => (
            format!("ulimit -v {}", 2 * (limits.memory >> 10)),
            "grep -Eiq 'out of memory|memory exhausted|cannot allocate|bad_alloc|memory allocation' \"$work/log\"",
        ),
        // In blocks of 512 bytes.
        Some(Limit::Output) => (
            format!("ulimit -f {}", limits.output / 512),
            "[ $status = 153 ] || grep -q 'File size limit' \"$work/log\"",
        ),
        _ => ("true".to_owned(), "false"),
    };
    let failing = failing_side(judgement);
    format!(
        "failing={failing}\nset_other_limit() {{ {limit}; }}\npassed_other_limit() {{ {symptom}; }}\n\n{HANG}"
    )
}

fn wrong_code(filing: &Filing) -> String {
    let driver = match filing.driver {
        Some(_) => format!(
            " {} \"$here\"/driver.* {}",
            harness::driver_flags(&filing.finding.program).join(" "),
            harness::FIRST_DEFINITION
        ),
        None => String::new(),
    };
    let inputs: Vec<String> = filing
        .inputs
        .iter()
        .map(|input| quoted(&input.concat()))
        .collect();
    // Unless it was the fault, an illegal instruction means that this CPU is not the one that the code is for.
    let was_illegal = filing.finding.judgement.notes.iter().any(|note| {
        matches!(
            note,
            Note::Behaviour {
                is_illegal: true,
                ..
            }
        )
    });
    format!(
        "link() {{ limited \"$LIMIT\" \"$REFERENCE\" -w -I. {} out.o{driver} -no-pie -lm -o program; }}\n\
         set -- {}\nmay_be_illegal={was_illegal}\n\n{WRONG_CODE}",
        Build::quote(filing.finding.program.context()),
        inputs.join(" ")
    )
}
