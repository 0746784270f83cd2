use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;

use super::Lab;
use super::family::{self, Toggle};
use crate::domain::{Build, Family, Parting, Program, locked};
use crate::process::Scratch;

impl Lab {
    /// All that could be a culprit when added to `build`. Its passes are in the order in which they first run.
    pub fn toggles(&self, build: &Build) -> Result<Arc<Vec<Toggle>>> {
        let probe = self.probe(build)?;
        let (family, plain) = (
            probe.compiler.family,
            build.bare().with(build.level_flag().as_slice()),
        );
        let Some(sample) = crate::language::sample(family::language(&probe.compiler, build)) else {
            return Ok(Arc::default());
        };
        probe.toggles.get_or(plain.clone(), || {
            let scratch = Scratch::holding(&sample)?;
            let ask = |arguments: &[&str]| {
                Ok(self
                    .run(
                        &super::compile::command(family, &plain.with(arguments), &sample),
                        &[],
                        &scratch,
                        self.limits,
                    )?
                    .text())
            };
            let (mut toggles, mut seen) = (family::toggles(&probe.compiler, &ask)?, HashSet::new());
            toggles.sort_by_key(|toggle| toggle.sort);
            toggles.retain(|toggle| seen.insert(toggle.flags.clone()));
            Ok(Arc::new(toggles))
        })
    }

    /// The toggle that has these flags, if the build's compiler lists it. Only then may a stored culprit reach a command line.
    pub fn toggle(&self, build: &Build, flags: &[String]) -> Result<Option<Toggle>> {
        Ok(self
            .toggles(build)?
            .iter()
            .find(|toggle| toggle.flags == flags)
            .cloned())
    }

    /// Notes a toggle under which the compiler fails or hangs. It would spoil each group that it is tried in.
    pub fn note_spoiler(&self, build: &Build, toggle: &Toggle) -> Result<()> {
        locked(&self.probe(build)?.spoilers).insert(toggle.flags.clone());
        Ok(())
    }

    pub fn spoilers(&self, build: &Build) -> Result<HashSet<Vec<String>>> {
        Ok(locked(&self.probe(build)?.spoilers).clone())
    }

    /// The IR before and after the pass where two builds of clang part, in the pass of `culprit` if they do so there.
    pub fn parting(
        &self,
        builds: [&Build; 2],
        program: &Program,
        culprit: Option<&str>,
    ) -> Result<Option<Parting>> {
        let (scratch, mut printed) = (Scratch::holding(program)?, Vec::new());
        for build in builds {
            if self.identify(build)?.family != Family::Clang {
                return Ok(None);
            }
            printed.push(
                self.run(
                    &super::compile::command(
                        Family::Clang,
                        &build.with(&family::PRINT_CHANGES),
                        program,
                    ),
                    &[],
                    &scratch,
                    self.limits,
                )?
                .text(),
            );
        }
        Ok(family::parting(builds, [&printed[0], &printed[1]], culprit))
    }
}
