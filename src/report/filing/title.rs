//! Words the title of a report.

use crate::domain::{Finding, History, Judgement, Kind, Measurement, Verdict};
use crate::report::names;
use crate::toolchain::Levels;

/// The architecture, the date, the fault and the culprit, as far as each is known.
pub fn title(finding: &Finding, history: Option<&History>) -> String {
    let judgement = &finding.judgement;

    let mut title = fault(judgement);
    if let Some(culprit) = finding.culprit() {
        title += &format!(", {}", culprit.name);
    }

    let compiler = &judgement.blamed().compiler;
    if let Some(history) = history {
        let date = [
            history.regression(compiler.family),
            history.fix(compiler.family),
        ];
        let date: Vec<String> = date.into_iter().flatten().collect();
        if !date.is_empty() {
            title = format!("{}: {title}", date.join(", "));
        }
    }

    if compiler.target.is_none() {
        return title;
    }
    format!("[{}] {title}", compiler.arch())
}

fn fault(judgement: &Judgement) -> String {
    if let Some(failed) = judgement.failed() {
        let failed = name_and_level(failed);
        return if judgement.verdict == Verdict::Crash {
            format!("{failed} crashes: {}", judgement.signature)
        } else {
            format!("{failed} does not finish: {}", judgement.signature)
        };
    }

    let suspect = name_and_level(&judgement.suspect);
    let reference = name_and_level(&judgement.reference);
    if judgement.verdict == Verdict::WrongCode {
        return format!("{suspect} and {reference} give different output");
    }

    let (suspect_bytes, reference_bytes) = judgement.sizes().unwrap_or_default();
    let place = names::in_function(judgement);
    let sizes = format!("{suspect_bytes} bytes against {reference_bytes}{place}");

    match judgement.comparison.kind {
        Kind::Version => growth_between_versions(judgement, &sizes),
        Kind::Pipeline => growth_between_pipelines(judgement, &sizes),
        Kind::Cross => format!("{suspect} gives more code than {reference} ({sizes})"),
        Kind::DeadCode => {
            let added = suspect_bytes.saturating_sub(reference_bytes);
            format!("{suspect}: dead code adds {added} bytes")
        }
    }
}

fn growth_between_versions(judgement: &Judgement, sizes: &str) -> String {
    let [suspect, reference] = judgement.sides();
    if suspect.compiler.version == reference.compiler.version {
        return growth_between_commands(judgement, sizes);
    }

    let older = if suspect.name() == reference.name() {
        reference.compiler.version().to_owned()
    } else {
        reference.name()
    };
    let newer = name_and_level(suspect);
    format!("{newer} gives more code than {older} ({sizes})")
}

fn growth_between_pipelines(judgement: &Judgement, sizes: &str) -> String {
    let [suspect, reference] = judgement.sides();
    if suspect.build.level() == reference.build.level() {
        return growth_between_commands(judgement, sizes).replace('`', "'");
    }

    let larger = name_and_level(suspect);
    let level = reference.build.level_flag();
    let level = level.as_deref().unwrap_or("no level");
    format!("{larger} gives more code than {level} ({sizes})")
}

/// Where no version or level tells the builds apart, their whole commands must.
fn growth_between_commands(judgement: &Judgement, sizes: &str) -> String {
    format!(
        "{}: '{}' gives more code than '{}' ({sizes})",
        judgement.suspect.name(),
        judgement.suspect.build,
        judgement.reference.build
    )
}

fn name_and_level(side: &Measurement) -> String {
    match side.build.level_flag() {
        Some(level) => format!("{} {level}", side.name()),
        None => side.name(),
    }
}
