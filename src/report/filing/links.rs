//! Addresses that are made here and never visited.

use base64::Engine;
use serde_json::json;

use super::Filing;
use crate::domain::{Build, Finding, Measurement, Program};
use crate::toolchain::Levels;
use crate::toolchain::{family, launcher};

/// Servers refuse a longer address.
const LONGEST: usize = 8000;

/// Both builds side by side in Compiler Explorer, as its `/clientstate/` takes them.
///
/// `None` for a compiler that it does not have, and for a program that is too long or has headers.
pub fn compiler_explorer(filing: &Filing) -> Option<String> {
    let (program, judgement) = (&filing.finding.program, &filing.finding.judgement);
    let compiler = |side: &Measurement| {
        let (id, target) = family::explorer_id(&side.compiler, program.language())?;
        let own = side.build.bare();
        let flags = own.words()[launcher::compiler_place(&own) + 1..]
            .iter()
            .chain(program.context())
            .cloned();
        let options: Vec<String> = target
            .into_iter()
            .chain(side.build.level_flag())
            .chain(flags)
            .collect();
        Some(
            json!({ "id": id, "options": Build::quote(&options), "filters": { "binaryObject": true } }),
        )
    };
    let session = |id: usize, program: &Program, compilers: Vec<serde_json::Value>| json!({ "id": id, "language": program.language().name(), "source": program.text(), "compilers": compilers });
    let (suspect, reference) = (
        compiler(&judgement.suspect)?,
        compiler(&judgement.reference)?,
    );
    let sessions = match &filing.parent {
        Some(parent) => vec![
            session(1, program, vec![suspect]),
            session(2, parent, vec![reference]),
        ],
        None => vec![session(1, program, vec![suspect, reference])],
    };
    let state = base64::engine::general_purpose::URL_SAFE
        .encode(json!({ "sessions": sessions }).to_string());
    (state.len() <= LONGEST && program.headers().is_empty())
        .then(|| format!("https://godbolt.org/clientstate/{state}"))
}

/// A search of the blamed compiler's tracker, to look for duplicates.
pub fn tracker(finding: &Finding) -> Option<String> {
    let key = finding.key();
    let words = match (finding.culprit(), finding.judgement.failed()) {
        (Some(culprit), _) => format!("{} size", culprit.name.parts().join(" ").replace('-', " ")),
        (None, Some(_)) => key.reason.to_string().trim_start_matches("in ").to_owned(),
        (None, None) => format!(
            "{} {}",
            key.verdict,
            finding.judgement.suspect.build.level()
        )
        .replace('-', " "),
    };
    let family::Tracker {
        search: address,
        field,
        scope,
        ..
    } = family::profile(key.family).tracker.as_ref()?;
    let query = form_urlencoded::Serializer::new(String::new())
        .append_pair(field, &format!("{scope} {words}"))
        .finish();
    Some(format!("{address}?{query}"))
}
