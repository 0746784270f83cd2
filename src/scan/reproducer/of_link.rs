//! Joins a function of C with what it uses in other files, and links that alone.

use std::collections::HashSet;

use anyhow::Result;

use super::{Attempt, Reproducer};
use crate::domain::{Build, Comparison, Measure, Unit};
use crate::language::{self, Joiner};
use crate::toolchain::{Form, Lab, options, source};

/// So many bytes of preprocessed source are read, since each takes ten in memory.
const MOST_READ: usize = 16 << 20;

/// So many bytes of other definitions join a function.
const MOST_JOINED: usize = 32 << 10;

/// A link with no library and no startup code. The function is its entry, so LTO keeps it.
const LINK_FLAGS: [&str; 5] = [
    "-nostdlib",
    "-static",
    "-Wl,--unresolved-symbols=ignore-all",
    "-o",
    Build::IMAGE,
];

/// A project's image, under one comparison.
pub struct Link<'a> {
    pub comparison: &'a Comparison,
    pub measure: &'a Measure,
    /// Those with the functions that are asked for must come first.
    pub units: &'a [&'a Unit],
    /// The project's own flags for LTO and the linker.
    pub flags: &'a [String],
    /// The names that are in the suspect's image and in the reference's. Any other may have been inlined.
    pub in_both: &'a HashSet<String>,
}

/// Tells `found` of each function whose growth could be shown.
pub fn of_link(
    lab: &Lab,
    link: &Link,
    functions: &[String],
    found: &(dyn Fn(Reproducer) + Sync),
) -> Result<()> {
    let (units, sources) = preprocessed(lab, link)?;
    let mut words = link
        .comparison
        .builds()
        .flat_map(Build::words)
        .chain(link.flags);
    let joiner = Joiner::new(&sources, words.any(|word| options::is_lto(word)));

    lab.map(functions, |function| {
        let Some(unit) = joiner.file_of(function).map(|file| units[file]) else {
            return Ok(());
        };
        let attempt = Attempt {
            unit,
            function,
            comparison: &linking(link, unit, function),
            measure: link.measure,
        };

        let with_inlined = joiner.join(function, |name| !link.in_both.contains(name), MOST_JOINED);
        let with_all = joiner.join(function, |_| true, MOST_JOINED);
        let mut sources: Vec<String> = [with_inlined, with_all].into_iter().flatten().collect();
        sources.dedup();

        if let Some(reproducer) = attempt.best_of(&lab.on_one_core(), sources)? {
            found(reproducer);
        }
        Ok(())
    })?;
    Ok(())
}

/// The units in C, each with its text.
fn preprocessed<'a>(lab: &Lab, link: &Link<'a>) -> Result<(Vec<&'a Unit>, Vec<String>)> {
    let (mut units, mut sources) = (Vec::new(), Vec::new());
    let mut bytes = 0;

    for &unit in link.units {
        if !language::can_cut_functions(unit.language) || bytes > MOST_READ {
            continue;
        }

        let build = unit.fit_build(&link.comparison.suspect);
        if let Ok(program) = source::preprocess(lab, &build, unit, Form::Plain)? {
            bytes += program.source().len();
            units.push(unit);
            sources.push(language::without_directives(&program.text()));
        }
    }
    Ok((units, sources))
}

fn linking(link: &Link, unit: &Unit, function: &str) -> Comparison {
    let mut linked = unit.clone();
    linked.flags.extend(link.flags.iter().cloned());

    let entry = format!("-Wl,-e,{function}");
    let fit = |build: &Build| linked.fit_build(build).with(&[&entry]).with(&LINK_FLAGS);

    Comparison {
        suspect: fit(&link.comparison.suspect),
        references: link.comparison.references.iter().map(fit).collect(),
        language: unit.language,
        ..link.comparison.clone()
    }
}

/// A single file has no code until it is linked, unless it is compiled without LTO.
pub fn without_lto(comparison: &Comparison) -> Comparison {
    let strip = |build: &Build| {
        let mut words = build.words().to_vec();
        words.retain(|word| !options::is_lto(word));
        if words == build.words() {
            build.clone()
        } else {
            build.derive(words)
        }
    };

    Comparison {
        suspect: strip(&comparison.suspect),
        references: comparison.references.iter().map(strip).collect(),
        ..comparison.clone()
    }
}
