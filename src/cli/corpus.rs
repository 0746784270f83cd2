//! `corpus`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use strum::VariantArray;

use super::{Exit, Out, with_progress};
use crate::commands::Hound;
use crate::corpus::Filter;

pub fn corpus(hound: &Hound, folder: Option<&Path>, output: &Path, out: Out) -> Result<Exit> {
    let corpus = with_progress(hound, "sifting", || {
        folder.map_or_else(
            || hound.corpus_of_chains(output),
            |folder| hound.corpus(folder, output),
        )
    })?;
    let filters = Filter::VARIANTS.iter().filter(|_| folder.is_some());
    let dropped: BTreeMap<Filter, u64> = filters
        .map(|filter| (*filter, corpus.dropped.get(filter).copied().unwrap_or(0)))
        .collect();
    let object = serde_json::json!({ "folder": output.to_string_lossy(), "seeds": corpus.seeds, "examples": corpus.examples, "dropped": dropped });
    let lines: String = dropped
        .iter()
        .map(|(filter, count)| format!("{count:>7}  dropped: {filter}\n"))
        .collect();
    out.either(&object, || format!("{lines}{}", corpus.words(output)))?;
    Ok(Exit::Done)
}
