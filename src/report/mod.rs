//! A finding laid out for reading: rows of text that the explorer colours and the command line prints.

mod assembly;
mod excerpt;
pub mod filing;
pub mod plain;
pub mod scan;
mod sizes;
pub mod stats;

pub use assembly::{AssemblyRow, Cell, assembly};
pub use excerpt::{excerpt, lines_of_interest};
pub use sizes::{RowKind, SizeRow, size_rows};

use crate::domain::{Check, Closer, Finding, Measurement, Verdict, signed};

/// A symbol as its source spells it.
fn readable(judgement: &crate::domain::Judgement, symbol: &str) -> String {
    judgement
        .names
        .get(symbol)
        .cloned()
        .unwrap_or_else(|| crate::size::demangle(symbol))
}

/// The same for a function, which says in which file it is if another has its name.
fn readable_function(
    judgement: &crate::domain::Judgement,
    symbol: &crate::domain::Symbol,
) -> String {
    symbol.scoped(&readable(judgement, &symbol.name))
}

/// The one function that is judged, if it is not the whole object.
pub fn function(judgement: &crate::domain::Judgement) -> Option<String> {
    judgement
        .measure
        .function
        .as_deref()
        .map(|symbol| readable(judgement, symbol))
}

/// The same, with those that are judged together with it.
pub fn judged_functions(judgement: &crate::domain::Judgement) -> Option<String> {
    let first = function(judgement)?;
    Some(match &judgement.measure.together_with[..] {
        [] => first,
        [other] => format!("{first} and {}", readable(judgement, other)),
        others => format!("{first} and {} others", others.len()),
    })
}

fn in_function(judgement: &crate::domain::Judgement) -> String {
    judged_functions(judgement)
        .map(|name| format!(" in {name}"))
        .unwrap_or_default()
}

/// An instruction, with the symbol that it names made readable.
fn instruction_text(
    judgement: &crate::domain::Judgement,
    instruction: &crate::size::Instruction,
) -> String {
    let known = instruction
        .relocation
        .as_ref()
        .and_then(|symbol| Some((symbol, judgement.names.get(symbol)?)));
    known.map_or_else(
        || instruction.text(),
        |(symbol, name)| instruction.text().replace(symbol, name),
    )
}

/// `+25 B +114%`
pub fn gap_words(gap: Option<i64>, percent: Option<f64>) -> (String, String) {
    (
        gap.map(|gap| format!("{} B", signed(gap)))
            .unwrap_or_default(),
        percent
            .map(|percent| format!("{}%", signed(percent.round() as i64)))
            .unwrap_or_default(),
    )
}

/// The verdict in one line.
pub fn headline(finding: &Finding) -> String {
    let judgement = &finding.judgement;
    if let Some(side) = judgement.failed().or(judgement.rejection()) {
        let what = if finding.is_found() {
            judgement.verdict.to_string()
        } else {
            side.outcome.to_string()
        };
        return format!(
            "{what}: `{}`: {}",
            side.build,
            side.message.as_deref().unwrap_or_default()
        );
    }
    let ((gap, percent), (ours, theirs)) = (
        gap_words(judgement.gap(), judgement.percent()),
        judgement.sizes().unwrap_or_default(),
    );
    let [suspect, reference] = side_names(finding);
    match judgement.verdict {
        Verdict::WrongCode => {
            format!("wrong-code: `{suspect}` and `{reference}` give different output")
        }
        verdict => {
            format!(
                "{verdict} {}{}: `{suspect}` {ours}, `{reference}` {theirs}",
                format!("{gap} {percent}").trim_end(),
                in_function(judgement)
            )
        }
    }
}

/// What to call the suspect and the reference.
pub fn side_names(finding: &Finding) -> [String; 2] {
    let [suspect, reference] = finding.judgement.sides().map(|side| side.build.to_string());
    if finding.judgement.against.is_some() {
        [suspect, "its parent".to_owned()]
    } else {
        [suspect, reference]
    }
}

/// The exact commands, and what they printed.
pub fn transcript(finding: &Finding) -> Vec<String> {
    let one = |role: &str, side: &Measurement| {
        let compiler = &side.compiler;
        let head = format!(
            "# {role}: {} {} for {}, {}",
            compiler.family,
            compiler.version(),
            compiler.target.as_deref().unwrap_or("?"),
            side.outcome
        );
        [head, format!("$ {}", side.line)]
            .into_iter()
            .chain(side.output.lines().map(String::from))
            .collect::<Vec<_>>()
    };
    let reference = if finding.judgement.against.is_some() {
        "reference, on the parent"
    } else {
        "reference"
    };
    [
        one("suspect", &finding.judgement.suspect),
        one(reference, &finding.judgement.reference),
        making(&finding.program.origin),
    ]
    .concat()
}

/// What its generator was told, and what a model replied.
fn making(origin: &crate::domain::Origin) -> Vec<String> {
    let mut text = if origin.options.is_empty() {
        String::new()
    } else {
        format!("# generated with {}\n", origin.options.join(" "))
    };
    if let Some((model, exchange)) = origin.model.as_ref().zip(origin.exchange.as_ref()) {
        text += &format!(
            "# the prompt to {model}, of {} tokens\n{}\n",
            exchange.prompt_tokens,
            exchange.prompt.trim_end()
        );
        text += &format!(
            "# its reply, of {} tokens, in {:.1} s\n{}",
            exchange.reply_tokens, exchange.seconds, exchange.reply
        );
    }
    text.lines().map(String::from).collect()
}

/// What else there is to know of a finding, a line each.
pub fn remarks(finding: &Finding) -> Vec<String> {
    let (judgement, validation) = (&finding.judgement, &finding.validation);
    let mut lines = Vec::new();
    if let Some(explanation) = &finding.explanation {
        let words = |closer: &Closer| {
            let (culprit, before) = (
                &closer.culprit,
                judgement
                    .side(closer.culprit.side)
                    .size(&judgement.measure)
                    .unwrap_or(0),
            );
            format!(
                "{} ({} on the {}: {before} → {} B)",
                culprit.name,
                culprit.flags.join(" "),
                culprit.side,
                closer.size
            )
        };
        match (explanation.closers.split_first(), &explanation.pass) {
            (Some((best, others)), _) => {
                lines.push(format!(
                    "culprit: {}; {}",
                    words(best),
                    best.strength.meaning()
                ));
                lines.extend(others.iter().map(|other| format!("also: {}", words(other))));
            }
            (None, Some(pass)) => lines.push(format!("the compiler names the pass {pass}")),
            (None, None) => lines.extend(
                (judgement.verdict == Verdict::Size).then(|| "no culprit found".to_owned()),
            ),
        }
    }
    if *validation != Default::default() {
        let reason = validation
            .reason
            .as_ref()
            .map(|reason| format!(": {reason}"))
            .unwrap_or_default();
        lines.push(format!(
            "{} ({}){reason}",
            validation.validity,
            if validation.checks.is_empty() {
                "no checks".to_owned()
            } else {
                Check::join(&validation.checks, ", ")
            }
        ));
    }
    let together: Vec<String> = judgement
        .measure
        .together_with
        .iter()
        .map(|name| readable(judgement, name))
        .collect();
    if let Some(function) = function(judgement).filter(|_| !together.is_empty()) {
        lines.push(format!(
            "{function} is judged together with {}, since code has moved between them",
            together.join(", ")
        ));
    }
    let needed = &finding.program.origin.relaxations;
    lines.extend(
        (!needed.is_empty()).then(|| format!("it needs these relaxations: {}", needed.join(", "))),
    );
    [lines, finding.notes()].concat()
}

/// The IR before and after the pass where the builds part, as a diff.
pub fn parting(finding: &Finding) -> Vec<String> {
    let Some(parting) = finding
        .explanation
        .as_ref()
        .and_then(|explanation| explanation.parting.as_ref())
    else {
        return Vec::new();
    };
    let diff = similar::TextDiff::from_lines(&parting.before, &parting.after)
        .unified_diff()
        .missing_newline_hint(false)
        .to_string();
    std::iter::once(format!("# the builds part at {}", parting.place()))
        .chain(diff.lines().map(String::from))
        .collect()
}

/// What made a program from its parent, as a chain lists it.
pub fn step_name(program: &crate::domain::Program) -> String {
    program
        .origin
        .change
        .as_ref()
        .map_or_else(|| "start".to_owned(), ToString::to_string)
}

/// Where a program came from, in a few words.
pub fn provenance(finding: &Finding) -> String {
    let origin = &finding.program.origin;
    let parts = [
        origin.file.clone().or_else(|| origin.author.label()),
        if finding.is_reduced {
            Some("reduced".to_owned())
        } else {
            origin.change.as_ref().map(ToString::to_string)
        },
    ];
    let words: Vec<String> = parts.into_iter().flatten().collect();
    if words.is_empty() {
        finding.program.main().name.clone()
    } else {
        words.join(", ")
    }
}
