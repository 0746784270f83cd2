//! `corpus`: seeds and training data, from a folder of source or from the workspace's chains.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;
use strum::VariantArray;

use super::args::CorpusArgs;
use super::progress::with_progress;
use super::{Exit, Out};
use crate::commands::{Env, corpus};
use crate::corpus::Filter;

pub fn corpus(env: &Env, args: &CorpusArgs, out: Out) -> Result<Exit> {
    let output = &args.output;
    let corpus = with_progress(env, "sifting", || match &args.folder {
        Some(folder) => corpus::corpus(env, folder, output),
        None => corpus::corpus_of_chains(env, output),
    })?;

    // Only a folder goes through the filters. Each of them is listed, even if it dropped nothing.
    let mut dropped: BTreeMap<Filter, u64> = BTreeMap::new();
    if args.folder.is_some() {
        for filter in Filter::VARIANTS {
            dropped.insert(*filter, corpus.dropped.get(filter).copied().unwrap_or(0));
        }
    }

    let object = json!({
        "folder": output.to_string_lossy(),
        "seeds": corpus.seeds,
        "examples": corpus.examples,
        "dropped": dropped,
    });
    out.either(&object, || {
        let mut text = String::new();
        for (filter, count) in &dropped {
            text += &format!("{count:>7}  dropped: {filter}\n");
        }
        text + &corpus.words(output)
    })?;
    Ok(Exit::Done)
}
