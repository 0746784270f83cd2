//! Makes one file of a crate, without what needs its dependencies, and exports one function of it.

use anyhow::Result;

use super::{Attempt, Reproducer, program_of};
use crate::domain::{Build, Comparison, Measure, Outcome, Unit};
use crate::language::one_file;
use crate::toolchain::Lab;

/// To drop an item breaks those that use it. So many rounds of that are followed.
const MOST_ROUNDS: usize = 40;

/// What is left of a crate has unused code, which the crate itself may forbid.
const NO_LINTS: &str = "--cap-lints=allow";
const ONE_LINE_ERRORS: &str = "--error-format=short";

/// `unit` is the crate's root, and the builds of `comparison` are those that Cargo has run on it. Tells
/// `found` of each function whose growth could be shown.
pub fn of_crate(
    lab: &Lab,
    unit: &Unit,
    comparison: &Comparison,
    measure: &Measure,
    functions: &[&String],
    found: &(dyn Fn(Reproducer) + Sync),
) -> Result<()> {
    let lenient = |build: &Build| build.with(&[NO_LINTS]);
    let comparison = Comparison {
        suspect: lenient(&comparison.suspect),
        references: comparison.references.iter().map(lenient).collect(),
        ..comparison.clone()
    };

    let Some(mut text) = one_file::with_modules(&unit.path()) else {
        return Ok(());
    };
    for build in comparison.builds() {
        text = what_compiles(lab, build, unit, text)?;
    }

    let mut editions = unit
        .flags
        .iter()
        .filter_map(|flag| flag.strip_prefix("--edition="));
    let has_unsafe_attributes = editions.any(|edition| edition >= "2024");

    lab.map(functions, |function| {
        let attempt = Attempt {
            unit,
            function,
            comparison: &comparison,
            measure,
        };

        let sources = one_file::exporting(&text, function, has_unsafe_attributes);
        if let Some(reproducer) = attempt.best_of(&lab.on_one_core(), sources)? {
            found(reproducer);
        }
        Ok(())
    })?;
    Ok(())
}

/// Drops each item that has an error, until none has. It gives nothing if that does not come to an end.
fn what_compiles(lab: &Lab, build: &Build, unit: &Unit, mut text: String) -> Result<String> {
    for _ in 0..MOST_ROUNDS {
        let program = program_of(unit, text.clone());
        let made = lab.compile(&build.with(&[ONE_LINE_ERRORS]), &program)?;
        if made.outcome == Outcome::Compiled {
            return Ok(text);
        }

        let line_of = |error: &str| {
            let (_, place) = error.split_once(&format!("{}:", program.main().name))?;
            place.split(':').next()?.parse().ok()
        };
        let lines: Vec<usize> = made.output.lines().filter_map(line_of).collect();

        let shorter = one_file::without_items_at(&text, &lines);
        if shorter == text {
            break;
        }
        text = shorter;
    }
    Ok(String::new())
}
