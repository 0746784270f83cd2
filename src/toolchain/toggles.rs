use std::sync::Arc;

use anyhow::Result;

use super::Lab;
use super::family::{self, Toggle};
use crate::domain::{Build, Family, Parting, Program};
use crate::process::Scratch;

impl Lab {
    /// All that could be a culprit when added to `build`.
    pub fn toggles(&self, build: &Build) -> Result<Arc<Vec<Toggle>>> {
        let probe = self.probe(build)?;
        if let Some(known) = probe.toggles().get(&build.level()) {
            return Ok(Arc::clone(known));
        }
        let (family, plain) = (probe.compiler.family, build.bare().with(build.level_flag().as_slice()));
        let Some(sample) = crate::language::sample(family::language(&probe.compiler, build)) else {
            return Ok(Arc::default());
        };
        let scratch = Scratch::holding(&sample)?;
        let ask = |arguments: &[&str]| {
            Ok(self
                .run(&super::compile::command(family, &plain.with(arguments), &sample), &[], &scratch, self.limits)?
                .text())
        };
        let toggles = Arc::new(family::toggles(&probe.compiler, &ask)?);
        probe.toggles().insert(build.level(), Arc::clone(&toggles));
        Ok(toggles)
    }

    /// The IR before and after the pass where two builds of clang part.
    pub fn parting(&self, builds: [&Build; 2], program: &Program) -> Result<Option<Parting>> {
        let (scratch, mut printed) = (Scratch::holding(program)?, Vec::new());
        for build in builds {
            if self.identify(build)?.family != Family::Clang {
                return Ok(None);
            }
            printed.push(
                self.run(
                    &super::compile::command(Family::Clang, &build.with(&family::PRINT_CHANGES), program),
                    &[],
                    &scratch,
                    self.limits,
                )?
                .text(),
            );
        }
        Ok(family::parting(builds, [&printed[0], &printed[1]]))
    }
}
