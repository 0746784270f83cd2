//! Shows in one file the growth of a function that no file of its project shows.
//!
//! In C that is growth that needs LTO or the linker. In a crate it is all growth, since Cargo compiles
//! no file alone. Each way only makes guesses, and a guess counts once it has been judged.

mod of_crate;
mod of_link;

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;

use crate::domain::{Author, Comparison, File, Finding, Measure, Origin, Program, Unit, Verdict};
use crate::judge::Judge;
use crate::size;
use crate::toolchain::Lab;
pub use of_crate::of_crate;
pub use of_link::{Link, of_link, without_lto};

pub struct Reproducer {
    /// The file that the function comes from.
    pub unit: Unit,
    pub finding: Finding,
}

/// A function of a unit, and the builds that should show its growth.
struct Attempt<'a> {
    unit: &'a Unit,
    function: &'a str,
    comparison: &'a Comparison,
    measure: &'a Measure,
}

impl Attempt<'_> {
    /// The first of those that show the most growth.
    fn best_of(
        &self,
        lab: &Lab,
        sources: impl IntoIterator<Item = String>,
    ) -> Result<Option<Reproducer>> {
        let mut findings = Vec::new();
        for source in sources {
            findings.extend(self.judge(lab, program_of(self.unit, source))?);
        }

        let best = findings
            .into_iter()
            .min_by_key(|finding| Reverse(finding.judgement.gap()));
        Ok(best.map(|finding| Reproducer {
            unit: self.unit.clone(),
            finding,
        }))
    }

    /// The function must grow, and the whole artifact by half of that. Otherwise code has only moved into it.
    fn judge(&self, lab: &Lab, program: Program) -> Result<Option<Finding>> {
        let mut judge = Judge::new(&self.measure.whole());
        let whole = judge.judge(lab, (&program).into(), self.comparison)?;
        let Some(whole_gap) = whole.gap() else {
            return Ok(None);
        };

        judge.set_measure(self.measure.narrowed(self.function.to_owned(), Vec::new()));
        let own = judge.judge(lab, (&program).into(), self.comparison)?;
        if own.verdict != Verdict::Size || Some(whole_gap * 2) < own.gap() {
            return Ok(None);
        }

        let can_report_a_function = size::shell(own.suspect.artifact.format).functions.is_some();
        let finding = Finding::new(
            Arc::new(program),
            if can_report_a_function { own } else { whole },
        );
        Ok(finding.is_found().then_some(finding))
    }
}

fn program_of(unit: &Unit, source: String) -> Program {
    let name = format!("joined.{}", unit.language.suffix());
    let origin = Origin {
        author: Author::RealCode,
        file: Some(unit.file.clone()),
        ..Origin::default()
    };
    Program::new(
        unit.language,
        File::new(name, source),
        Vec::new(),
        unit.context.clone(),
        origin,
    )
}
