//! The JSON that scripts depend on. Fields may be added, and never renamed or removed.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::domain::{Cause, Class, Finding, Measure, Measurement};

/// Ids are null for what is not stored.
pub fn finding(finding: &Finding, stored: bool) -> Value {
    let (program, judgement) = (&finding.program, &finding.judgement);
    let found = stored && finding.is_found();
    json!({
        "id": found.then(|| finding.id()),
        "program": stored.then(|| program.id()),
        "cause": found.then(|| finding.cause()),
        "verdict": judgement.verdict,
        "kind": judgement.comparison.kind,
        "language": program.language().to_string(),
        "source": program.text(),
        "files": program.files().map(|file| &file.name).collect::<Vec<_>>(),
        "context": program.context(),
        "generator": program.origin.generator,
        "seed": program.origin.seed,
        "parent": program.origin.parent,
        "mutation": program.origin.mutation,
        "options": program.origin.options,
        "relaxations": program.origin.relaxations,
        "model": program.origin.model,
        "exchange": program.origin.exchange,
        "validity": finding.validation.validity,
        "checks": finding.validation.checks,
        "reason": finding.validation.reason,
        "reduced": finding.is_reduced,
        "gap": judgement.gap(),
        "measure": judgement.measure.classes,
        "function": judgement.measure.function,
        "together_with": judgement.measure.together_with,
        "file": program.origin.file,
        "signature": finding.is_found().then_some(&judgement.signature),
        "notes": finding.notes(),
        "suspect": side(&judgement.suspect, &judgement.measure),
        "reference": side(&judgement.reference, &judgement.measure),
        "culprit": finding.culprit(),
        "evidence": finding.explanation,
    })
}

pub fn side(side: &Measurement, measure: &Measure) -> Value {
    let sizes = side.sizes.as_ref();
    let class = |class| sizes.map(|sizes| sizes.class(class));
    json!({
        "command": side.build.text(),
        "line": side.line,
        "family": side.compiler.family,
        "version": side.compiler.version,
        "target": side.compiler.target,
        "outcome": side.outcome,
        "message": side.message,
        "size": side.size(measure),
        "code": class(Class::Code),
        "rodata": class(Class::Rodata),
        "data": class(Class::Data),
        "bss": class(Class::Bss),
        "unwind": class(Class::Unwind),
        "other": class(Class::Other),
        "sections": sizes.map(|sizes| sizes.sections.iter().map(|(name, section)| (name, section.bytes)).collect::<BTreeMap<_, _>>()),
        "functions": sizes.map(|sizes| &sizes.functions),
        "aliases": sizes.map(|sizes| &sizes.aliases),
    })
}

pub fn cause(cause: &Cause) -> Value {
    json!({
        "id": cause.id,
        "title": cause.title(),
        "status": cause.status,
        "findings": cause.findings,
        "best": cause.best,
        "verdict": cause.key.verdict,
        "kind": cause.key.kind,
        "culprit": cause.key.reason.culprit(),
        "gap": cause.gap,
        "validity": cause.validity,
        "reduced": cause.is_reduced,
        "note": (!cause.note.is_empty()).then_some(&cause.note),
        "new": cause.is_new,
        "rerun": cause.recheck,
        "real": cause.is_real,
        "generated": cause.is_generated,
    })
}
