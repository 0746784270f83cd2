use std::sync::Arc;

use anyhow::Result;

use super::Lab;
use super::family::{self, Toggle};
use crate::domain::{Build, Family, Parting, Program};
use crate::process::Scratch;

/// It has a loop and a call, so that the passes for those are listed.
const SAMPLE: &[u8] = b"int g(int);\nstatic int h(int a) { return g(a); }\nint f(int n) { int s = 0; while (g(s) < n) s += h(n); return s; }\n";

impl Lab {
    /// All that could be a culprit when added to `build`.
    pub fn toggles(&self, build: &Build) -> Result<Arc<Vec<Toggle>>> {
        let probe = self.probe(build)?;
        if let Some(known) = probe.toggles().get(build.level()) {
            return Ok(Arc::clone(known));
        }
        let (scratch, plain) = (Scratch::new()?, build.bare().with(&[format!("-{}", build.level())]));
        scratch.write("t.c", SAMPLE)?;
        let ask = |arguments: &[&str]| {
            Ok(self.run(&plain.with(arguments), &["-x", "c", "-c", "t.c"], &scratch, self.limits)?.text())
        };
        let toggles = Arc::new(family::toggles(&probe.compiler, &ask)?);
        probe.toggles().insert(build.level().to_owned(), Arc::clone(&toggles));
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
                    &super::compile::command(&build.with(&family::PRINT_CHANGES), program),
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
