//! Words the body of a report, a section at a time.

use super::{Filing, SCRIPT, Sighting, dead_code, evidence, summary, witnesses};
use crate::domain::{
    Author, Check, Compiler, Judgement, Measurement, Validation, Validity, signed,
};
use crate::report::document::{Document, Format, Word, code, text};
use crate::report::{self, ReleaseRow, RowKind, names};
use crate::size;

/// A listing of more lines is cut. The folder has the whole source, and the script makes the
/// objects.
const LONGEST_LISTING: usize = 300;

const RELEASE: &str = env!("CARGO_PKG_VERSION");

pub fn report(filing: &Filing, format: Format) -> String {
    let judgement = &filing.finding.judgement;
    let mut page = Document::new(format, &filing.title());

    witnesses::add_lead(&mut page, filing);
    summary::add(&mut page, filing);
    add_sources(&mut page, filing);
    add_builds(&mut page, filing);
    add_what_is_measured(&mut page, filing);
    add_notes(&mut page, filing);
    add_messages(&mut page, judgement);
    add_versions(&mut page, filing);
    add_commit(&mut page, filing);
    add_assembly(&mut page, filing);
    evidence::add_explanation(&mut page, filing);
    if let Some(reproduction) = &filing.reproduction {
        evidence::add_reproduction(&mut page, reproduction);
    }
    witnesses::add(&mut page, filing);
    add_sightings(&mut page, filing);
    add_checks(&mut page, filing);
    add_banner(&mut page, filing);

    page.finish()
}

fn add_sources(page: &mut Document, filing: &Filing) {
    let program = &filing.finding.program;
    let suffix = program.language().suffix();

    let source = if program.text().lines().count() > LONGEST_LISTING {
        report::excerpt(&filing.finding)
    } else {
        program.text().into_owned()
    };
    page.paragraph(&[code(&program.main().name), text(":")]);
    let marked = filing
        .parent
        .as_ref()
        .and_then(|parent| dead_code::marked(program, parent));
    page.listing(suffix, &cut(marked.as_ref().unwrap_or(&source)));

    if let Some(parent) = filing.parent.as_ref().filter(|_| marked.is_none()) {
        let sentence = "The reference is the same file without the code that never runs:";
        page.paragraph(&[text(sentence)]);
        page.listing(suffix, &cut(&parent.text()));
    }

    if !program.headers().is_empty() {
        let mut words = vec![text("These files go with it:")];
        for header in program.headers() {
            words.extend([text(" "), code(&header.name)]);
        }
        page.paragraph(&words);
    }
}

/// The builds that a report shows, each with its role.
fn sides(filing: &Filing) -> Vec<(&'static str, &Measurement)> {
    let judgement = &filing.finding.judgement;

    let mut sides = vec![("Suspect", &judgement.suspect)];
    sides.extend(filing.last_good.iter().map(|made| ("Last good", made)));
    sides.push(("Reference", &judgement.reference));
    sides
}

fn add_builds(page: &mut Document, filing: &Filing) {
    let judgement = &filing.finding.judgement;
    let row = |(role, side): (&str, &Measurement)| {
        let bytes = match side.size(&judgement.measure) {
            Some(bytes) => text(bytes),
            None => text(side.outcome),
        };
        [
            text(role.to_lowercase()),
            code(&side.line),
            text(family_and_version(&side.compiler)),
            text(side.compiler.target.as_deref().unwrap_or("?")),
            bytes,
        ]
    };

    let rows = sides(filing).into_iter().map(row);
    page.table(["", "command", "version", "target", "bytes"], rows);
}

fn family_and_version(compiler: &Compiler) -> String {
    format!("{} {}", compiler.family, compiler.version())
}

/// Says which functions or sections the sizes are of, and by what command a reader can check them.
fn add_what_is_measured(page: &mut Document, filing: &Filing) {
    let judgement = &filing.as_regression();
    let command = size::shell_measure(&judgement.suspect.artifact, &judgement.measure).command;

    if let Some(function) = report::function(judgement) {
        let mut words = vec![text("These are the bytes of "), code(function)];
        for other in &judgement.measure.together_with {
            words.extend([text(" and "), code(names::readable(judgement, other))]);
        }
        words.extend([text(" alone, by "), code(command), text(".")]);
        page.paragraph(&words);
        return;
    }

    let rows = report::size_rows(judgement);
    if rows.is_empty() {
        return;
    }

    let mut sections = Vec::new();
    for row in rows {
        if row.kind == RowKind::Section && row.judged {
            let suspect = row.suspect.unwrap_or(0);
            let reference = row.reference.unwrap_or(0);
            sections.push(format!("{} {suspect} against {reference}", row.name));
        }
    }

    let gap = signed(judgement.gap().unwrap_or(0));
    let other = match filing.last_good {
        Some(_) => "last good release",
        None => "reference",
    };
    page.paragraph(&[
        text(format!("The gap to the {other} is {gap} bytes, by ")),
        code(command),
        text(format!(": {}.", sections.join(", "))),
    ]);
}

fn add_notes(page: &mut Document, filing: &Filing) {
    for note in filing.finding.notes() {
        page.paragraph(&[text(format!("Note: {}.", note.replace('`', "'")))]);
    }

    if let Some(address) = filing.compiler_explorer() {
        let label = "Compiler Explorer, with the nearest releases".to_owned();
        page.paragraph(&[Word::Link { label, address }]);
    }
}

fn add_messages(page: &mut Document, judgement: &Judgement) {
    let Some(failed) = judgement.failed() else {
        return;
    };
    let messages = if failed.output.trim().is_empty() {
        failed.message.as_deref().unwrap_or_default()
    } else {
        &failed.output
    };

    page.heading("What the compiler prints");
    page.listing("", &cut(messages));
}

fn add_versions(page: &mut Document, filing: &Filing) {
    let Some(history) = &filing.history else {
        return;
    };
    let judgement = &filing.finding.judgement;
    let rows = report::release_rows(judgement, history);
    let cells = |row: &ReleaseRow| [text(&row.name), text(row.state()), text(&row.result)];

    page.heading("Versions");
    page.table(["version", "state", "result"], rows.iter().map(cells));

    if history.is_informative() {
        let remarks = report::history_remarks(judgement, history).join("; ");
        page.paragraph(&[text(format!("History: {}.", remarks.replace('`', "'")))]);
    }
}

fn add_commit(page: &mut Document, filing: &Filing) {
    let (commit, lead) = match (&filing.finding.commit, &filing.commit_of_cause) {
        (Some(own), _) => (own, "The first bad commit is "),
        (None, Some(other)) => (
            other,
            "For another program with this cause, the first bad commit is ",
        ),
        (None, None) => return,
    };

    page.heading("Commit");
    page.paragraph(&[
        text(lead),
        code(&commit.hash),
        text(": "),
        code(&commit.subject),
        text("."),
    ]);
}

fn add_assembly(page: &mut Document, filing: &Filing) {
    let judgement = &filing.finding.judgement;
    if judgement.sizes().is_none() {
        return;
    }

    page.heading("Assembly");

    let mut previous = None;
    for (role, side) in sides(filing) {
        let listing = assembly(judgement, side);
        let introduction = |end| [text(format!("{role}, ")), code(&side.build), text(end)];

        if previous.as_ref() == Some(&listing) {
            page.paragraph(&introduction(", gives the same code."));
        } else {
            page.paragraph(&introduction(":"));
            page.listing("asm", &cut(&listing));
        }
        previous = Some(listing);
    }
}

fn assembly(judgement: &Judgement, side: &Measurement) -> String {
    let mut lines = Vec::new();
    for function in size::assembly(side, &judgement.measure) {
        let name = names::readable_function(judgement, &function.symbol);
        lines.push(format!("{name}:"));

        for instruction in &function.instructions {
            let text = names::instruction_text(judgement, instruction);
            lines.push(format!("{:>5x}:  {text}", instruction.offset));
        }
    }
    lines.join("\n")
}

fn add_sightings(page: &mut Document, filing: &Filing) {
    if filing.real.is_empty() {
        return;
    }
    let sentence = if filing.is_generated {
        "The same cause was seen in both generated and real code."
    } else {
        "This cause was seen in real code."
    };
    let row = |sighting: &Sighting| {
        let bytes = match sighting.sizes {
            Some((suspect, reference)) => format!("{suspect} against {reference}"),
            None => String::new(),
        };
        let function = sighting.function.as_deref().unwrap_or("all");
        [code(&sighting.file), code(function), text(bytes)]
    };

    page.heading("In real code");
    page.paragraph(&[text(sentence)]);
    page.table(["file", "function", "bytes"], filing.real.iter().map(row));
}

fn add_checks(page: &mut Document, filing: &Filing) {
    let whether_reduced = if filing.finding.is_reduced {
        ", and reduced automatically. "
    } else {
        ". It has not been reduced. "
    };

    page.heading("Checks");
    page.paragraph(&[text(how_it_was_checked(&filing.finding.validation))]);
    page.paragraph(&[
        text(match &filing.finding.program.origin.cut_from {
            Some(function) => format!("bloathound {RELEASE} made the program from {function}"),
            None => how_it_was_found(&filing.author),
        }),
        text(whether_reduced),
        code(SCRIPT),
        text(" reproduces it, and suits "),
        code("git bisect run"),
        text("."),
    ]);
}

fn add_banner(page: &mut Document, filing: &Filing) {
    if let Some((command, answer)) = &filing.banner {
        page.heading("Compiler");
        page.listing("", &format!("$ {command}\n{answer}"));
    }
}

fn how_it_was_checked(validation: &Validation) -> String {
    let checks = Check::join(&validation.checks, ", ");
    let reason = validation.reason.as_deref().unwrap_or("no check was run");

    match validation.validity {
        Validity::Clean => format!(
            "It ran with no undefined behaviour on at least one input. Checks run: {checks}."
        ),
        Validity::Undefined => {
            format!("The program has undefined behaviour: {reason}. Checks run: {checks}.")
        }
        Validity::Unchecked if checks.is_empty() => {
            format!("It was not checked for undefined behaviour: {reason}.")
        }
        Validity::Unchecked => format!(
            "It could not be run to check for undefined behaviour: {reason}. \
             So whether it has any is not known. Checks tried: {checks}."
        ),
    }
}

fn how_it_was_found(author: &Author) -> String {
    match author {
        Author::RealCode => format!("Found in real code by the scan of bloathound {RELEASE}"),
        Author::Generator(generator) => format!(
            "Found by a fuzzer, bloathound {RELEASE}, with its generator {}",
            generator.name
        ),
        Author::User => format!("Found in code that was given to the fuzzer bloathound {RELEASE}"),
    }
}

/// The start of a listing, and how many lines are left out.
pub(super) fn cut(listing: &str) -> String {
    let mut lines = listing.lines();
    let shown: Vec<&str> = lines.by_ref().take(LONGEST_LISTING).collect();
    let shown = shown.join("\n");

    match lines.count() {
        0 => shown,
        more => format!("{shown}\n... and {more} more lines"),
    }
}
