//! `corpus`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use strum::VariantArray;

use super::{Exit, Out, with_progress};
use crate::commands;
use crate::commands::Env;
use crate::corpus::Filter;

pub fn corpus(env: &Env, folder: Option<&Path>, output: &Path, out: Out) -> Result<Exit> {
    let corpus = with_progress(env, "sifting", || {
        folder.map_or_else(
            || commands::corpus::corpus_of_chains(env, output),
            |folder| commands::corpus::corpus(env, folder, output),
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
