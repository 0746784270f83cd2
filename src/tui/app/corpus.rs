//! Writes training data into the workspace.

use std::path::Path;

use anyhow::Result;

use super::{App, Slot};
use crate::commands::{Env, corpus};
use crate::toolchain::with_home;

impl App {
    pub(super) fn ask_corpus(&mut self) {
        let title = "A folder of source, or none for the chains that ended in findings";
        self.prompt(title, String::new(), |app, folder| {
            let output = app.env.workspace.dir().join("corpus");
            let work = move |env: &Env| write_corpus(env, &folder, &output);
            app.spawn(Slot::Act, "sifting", work, |app, lines| {
                app.page("Corpus", lines)
            });
        });
    }
}

/// Writes the corpus, and gives the lines that say what was dropped and what was kept.
fn write_corpus(env: &Env, folder: &str, output: &Path) -> Result<Vec<String>> {
    let written = if folder.is_empty() {
        corpus::corpus_of_chains(env, output)?
    } else {
        corpus::corpus(env, &with_home(folder), output)?
    };

    let mut lines = Vec::new();
    for (filter, count) in &written.dropped {
        lines.push(format!("{count:>7}  dropped: {filter}"));
    }
    lines.push(written.words(output));
    Ok(lines)
}
