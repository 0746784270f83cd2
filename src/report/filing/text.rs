//! What a report says.

use super::document::{Document, Format, Word, code, text};
use super::{Filing, SCRIPT, Sighting};
use crate::domain::GeneratorId;
use crate::domain::{
    Author, Cause, Check, Closer, Finding, Kind, Measurement, Validity, Verdict, signed,
};
use crate::toolchain::Levels;
use crate::toolchain::family;
use crate::{report, size};

/// A longer listing is cut. The folder has the whole source, and the script makes the objects.
const LONGEST_LISTING: usize = 300;

pub fn title(finding: &Finding) -> String {
    let judgement = &finding.judgement;
    let [suspect, reference] = judgement.sides();
    let name = Measurement::name;
    let at = |side: &Measurement| {
        [name(side)]
            .into_iter()
            .chain(side.build.level_flag())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let (ours, theirs) = judgement.sizes().unwrap_or_default();
    let sizes = format!(
        "{ours} bytes against {theirs}{}",
        report::in_function(judgement)
    );
    let what = match (judgement.failed(), judgement.comparison.kind) {
        (Some(side), _) if judgement.verdict == Verdict::Crash => {
            format!("{} crashes: {}", at(side), judgement.signature)
        }
        (Some(side), _) => format!("{} does not finish: {}", at(side), judgement.signature),
        _ if judgement.verdict == Verdict::WrongCode => {
            format!(
                "{} and {} give different output",
                at(suspect),
                at(reference)
            )
        }
        (_, Kind::Version) if suspect.compiler.version == reference.compiler.version => {
            format!(
                "{}: '{}' gives more code than '{}' ({sizes})",
                name(suspect),
                suspect.build,
                reference.build
            )
        }
        (_, Kind::Version) => {
            let older = if name(suspect) == name(reference) {
                reference.compiler.version().to_owned()
            } else {
                name(reference)
            };
            format!(
                "{}: code size regression since {older} ({sizes})",
                at(suspect)
            )
        }
        (_, Kind::Pipeline) if suspect.build.level() == reference.build.level() => format!(
            "{}: `{}` gives more code than `{}` ({sizes})",
            name(suspect),
            suspect.build,
            reference.build
        )
        .replace('`', "'"),
        (_, Kind::Pipeline) => format!(
            "{} gives more code than {} ({sizes})",
            at(suspect),
            reference
                .build
                .level_flag()
                .unwrap_or_else(|| "no level".to_owned())
        ),
        (_, Kind::Cross) => format!(
            "{} gives more code than {} ({sizes})",
            at(suspect),
            at(reference)
        ),
        (_, Kind::DeadCode) => format!(
            "{}: dead code adds {} bytes",
            at(suspect),
            ours.saturating_sub(theirs)
        ),
    };
    let culprit = finding
        .culprit()
        .map(|culprit| format!(", {}", culprit.name))
        .unwrap_or_default();
    match judgement.failed().unwrap_or(suspect).compiler.arch() {
        "?" => what + &culprit,
        arch => format!("[{arch}] {what}{culprit}"),
    }
}

fn cut(listing: &str) -> String {
    let (shown, all) = (
        listing
            .lines()
            .take(LONGEST_LISTING)
            .collect::<Vec<_>>()
            .join("\n"),
        listing.lines().count(),
    );
    if all > LONGEST_LISTING {
        format!("{shown}\n... and {} more lines", all - LONGEST_LISTING)
    } else {
        shown
    }
}

pub fn report(filing: &Filing, format: Format) -> String {
    let (finding, mut page) = (
        &filing.finding,
        Document::new(format, &title(&filing.finding)),
    );
    let (program, judgement) = (&finding.program, &finding.judgement);
    let is_long = program.text().lines().count() > LONGEST_LISTING;
    let listing = if is_long {
        report::excerpt(finding)
    } else {
        program.text().into_owned()
    };
    page.paragraph(&[code(&program.main().name), text(":")]);
    page.listing(program.language().suffix(), &cut(&listing));
    if let Some(parent) = &filing.parent {
        page.paragraph(&[text(
            "The reference is the same file without the code that never runs:",
        )]);
        page.listing(program.language().suffix(), &cut(&parent.text()));
    }
    if !program.headers().is_empty() {
        let names = program
            .headers()
            .iter()
            .flat_map(|header| [text(" "), code(&header.name)]);
        page.paragraph(
            &[text("These files go with it:")]
                .into_iter()
                .chain(names)
                .collect::<Vec<_>>(),
        );
    }
    builds(&mut page, filing);
    evidence(&mut page, finding);
    if judgement.sizes().is_some() {
        page.heading("Assembly");
        for (role, side) in ["Suspect", "Reference"].into_iter().zip(judgement.sides()) {
            page.paragraph(&[text(format!("{role}, ")), code(&side.build), text(":")]);
            page.listing("asm", &cut(&assembly(judgement, side)));
        }
    }
    if !filing.real.is_empty() {
        page.heading("In real code");
        let both = if filing.is_generated {
            "The same cause was seen in both generated and real code."
        } else {
            "This cause was seen in real code."
        };
        page.paragraph(&[text(both)]);
        let row = |real: &Sighting| {
            let bytes = real
                .sizes
                .map(|(ours, theirs)| format!("{ours} against {theirs}"))
                .unwrap_or_default();
            vec![
                code(&real.file),
                code(real.function.as_deref().unwrap_or("all")),
                text(bytes),
            ]
        };
        let heading = ["file", "function", "bytes"].map(text).to_vec();
        page.table(
            &[heading]
                .into_iter()
                .chain(filing.real.iter().map(row))
                .collect::<Vec<_>>(),
        );
    }
    page.heading("Checks");
    let (validation, checks) = (
        &finding.validation,
        Check::join(&finding.validation.checks, ", "),
    );
    let reason = validation.reason.as_deref().unwrap_or("no check was run");
    page.paragraph(&[text(match validation.validity {
        Validity::Clean => format!("No undefined behaviour was seen. Checks run: {checks}."),
        Validity::Undefined => format!("The program has undefined behaviour: {reason}. Checks run: {checks}."),
        Validity::Unchecked if checks.is_empty() => format!("It was not checked for undefined behaviour: {reason}."),
        Validity::Unchecked => {
            format!("It could not be run to check for undefined behaviour: {reason}. Checks run: {checks}.")
        }
    })]);
    let found = match &filing.author {
        Author::RealCode => format!(
            "Found in real code by the scan of bloathound {}",
            env!("CARGO_PKG_VERSION")
        ),
        Author::Generator(GeneratorId {
            name: generator, ..
        }) => {
            format!(
                "Found by a fuzzer, bloathound {}, with its generator {generator}",
                env!("CARGO_PKG_VERSION")
            )
        }
        Author::User => format!(
            "Found in code that was given to the fuzzer bloathound {}",
            env!("CARGO_PKG_VERSION")
        ),
    };
    let reduced = if finding.is_reduced {
        ", and reduced automatically. "
    } else {
        ". It has not been reduced. "
    };
    page.paragraph(&[
        text(found),
        text(reduced),
        code(SCRIPT),
        text(" reproduces it, and suits "),
        code("git bisect run"),
        text("."),
    ]);
    page.finish()
}

fn builds(page: &mut Document, filing: &Filing) {
    let judgement = &filing.finding.judgement;
    let row = |role: &str, side: &Measurement| {
        let (compiler, size) = (&side.compiler, side.size(&judgement.measure));
        vec![
            text(role),
            code(&side.line),
            text(format!("{} {}", compiler.family, compiler.version())),
            text(compiler.target.as_deref().unwrap_or("?")),
            text(size.map_or_else(|| side.outcome.to_string(), |size| size.to_string())),
        ]
    };
    let heading = ["", "command", "version", "target", "bytes"]
        .map(text)
        .to_vec();
    page.table(&[
        heading,
        row("suspect", &judgement.suspect),
        row("reference", &judgement.reference),
    ]);
    let rows = report::size_rows(judgement);
    if let Some(function) = report::function(judgement) {
        let others = judgement
            .measure
            .together_with
            .iter()
            .map(|name| report::readable(judgement, name));
        let mut words = vec![text("These are the bytes of "), code(function)];
        words.extend(others.flat_map(|name| [text(" and "), code(name)]));
        words.extend([text(" alone, by "), code("readelf -sW"), text(".")]);
        page.paragraph(&words);
    } else if !rows.is_empty() {
        let bytes = |bytes: Option<u64>| bytes.unwrap_or(0);
        let sections = rows
            .iter()
            .filter(|row| row.kind == report::RowKind::Section && row.judged);
        let each: Vec<String> = sections
            .map(|row| {
                format!(
                    "{} {} against {}",
                    row.name,
                    bytes(row.suspect),
                    bytes(row.reference)
                )
            })
            .collect();
        let gap = signed(judgement.gap().unwrap_or(0));
        page.paragraph(&[
            text(format!("The gap is {gap} bytes, by ")),
            code(
                family::profile(judgement.suspect.compiler.family)
                    .script
                    .size_command,
            ),
            text(format!(": {}.", each.join(", "))),
        ]);
    }
    filing
        .finding
        .notes()
        .iter()
        .for_each(|note| page.paragraph(&[text(format!("Note: {}.", note.replace('`', "'")))]));
    if let Some(link) = filing.compiler_explorer() {
        page.paragraph(&[Word::Link(
            "Compiler Explorer, with the nearest releases".to_owned(),
            link,
        )]);
    }
    if let Some(failed) = judgement.failed() {
        page.heading("What the compiler prints");
        page.listing(
            "",
            &cut(if failed.output.trim().is_empty() {
                failed.message.as_deref().unwrap_or_default()
            } else {
                &failed.output
            }),
        );
    }
    if !filing.versions.is_empty() {
        page.heading("Versions");
        let row = |version: &super::Version| {
            let (compiler, state) = (
                &version.compiler,
                if version.is_bad { "bad" } else { "good" },
            );
            vec![
                text(format!("{} {}", compiler.family, compiler.version())),
                text(state),
                text(&version.words),
            ]
        };
        let heading = ["version", "state", "result"].map(text).to_vec();
        page.table(
            &[heading]
                .into_iter()
                .chain(filing.versions.iter().map(row))
                .collect::<Vec<_>>(),
        );
    }
}

fn evidence(page: &mut Document, finding: &Finding) {
    let Some(explanation) = &finding.explanation else {
        return;
    };
    let judgement = &finding.judgement;
    match (explanation.closers.first(), &explanation.pass) {
        (Some(best), _) => {
            page.heading("Culprit");
            page.paragraph(&[
                code(&best.culprit.name),
                text(format!(": {}.", best.strength.meaning())),
            ]);
            let row = |closer: &Closer| {
                let (culprit, plain) = (
                    &closer.culprit,
                    judgement.side(closer.culprit.side).size(&judgement.measure),
                );
                vec![
                    text(culprit.side),
                    code(culprit.flags.join(" ")),
                    text(plain.unwrap_or(0)),
                    text(closer.size),
                ]
            };
            let heading = ["added to the", "flags", "bytes without", "with"]
                .map(text)
                .to_vec();
            page.table(
                &[heading]
                    .into_iter()
                    .chain(explanation.closers.iter().map(row))
                    .collect::<Vec<_>>(),
            );
        }
        (None, Some(pass)) => {
            page.paragraph(&[text("The compiler names the pass "), code(pass), text(".")])
        }
        (None, None) if judgement.verdict == Verdict::Size => {
            page.heading("Culprit");
            page.paragraph(&[text(
                "No pass, flag or parameter was found that closes the gap.",
            )]);
        }
        (None, None) => {}
    }
    if let [heading, diff @ ..] = &report::parting(finding)[..] {
        page.paragraph(&[text(format!(
            "T{}:",
            heading.trim_start_matches("# t").replace('`', "'")
        ))]);
        page.listing("diff", &cut(&diff.join("\n")));
    }
}

fn assembly(judgement: &crate::domain::Judgement, side: &Measurement) -> String {
    let mut lines = Vec::new();
    for function in size::assembly(side, &judgement.measure) {
        lines.push(format!(
            "{}:",
            report::readable_function(judgement, &function.symbol)
        ));
        lines.extend(function.instructions.iter().map(|one| {
            format!(
                "{:>5x}:  {}",
                one.offset,
                report::instruction_text(judgement, one)
            )
        }));
    }
    lines.join("\n")
}

/// The causes, each with its report's title and folder.
pub fn index(reports: &[(Cause, String, String)]) -> String {
    let mut page = Document::new(Format::Markdown, "Open causes");
    let row = |(cause, title, folder): &(Cause, String, String)| {
        let state = format!(
            "{}{}",
            cause.validity,
            if cause.is_reduced { ", reduced" } else { "" }
        );
        let link = Word::Link(title.clone(), format!("{folder}/report.md"));
        vec![
            code(cause.id.short()),
            link,
            text(state),
            text(cause.findings),
            text(cause.status),
            text(&cause.note),
        ]
    };
    let heading = ["cause", "report", "program", "findings", "status", "note"]
        .map(text)
        .to_vec();
    page.table(
        &[heading]
            .into_iter()
            .chain(reports.iter().map(row))
            .collect::<Vec<_>>(),
    );
    page.finish()
}
