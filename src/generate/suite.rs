//! The `suite` generator: functions of real projects, each cut out with what it needs.

use std::sync::Arc;

use anyhow::Result;
use rand::seq::{IndexedRandom, SliceRandom};

use super::{Assignment, Candidate, Generator, GeneratorTraits, Output, Setup, Unavailable};
use crate::domain::{Author, GeneratorId, Language, Program};
use crate::language;
use crate::process::Cancelled;
use crate::suite::Suite;
use crate::toolchain::Replaced;

pub const NAME: &str = Author::SUITE;

/// A longer function takes too long to explain and to reduce.
const LONGEST: usize = 5000;

/// A batch opens so many files at most.
const MOST_UNITS: usize = 60;

struct RealFunctions {
    traits: GeneratorTraits,
    suite: Arc<Suite>,
}

pub fn create(setup: &Setup) -> Arc<dyn Generator> {
    let Some(suite) = setup
        .suite
        .clone()
        .filter(|suite| !suite.names().is_empty())
    else {
        return Unavailable::needing(NAME, "`suite fetch`");
    };

    let languages = Language::BUILT_IN
        .into_iter()
        .filter(|&one| language::can_cut_functions(one));
    let traits = GeneratorTraits {
        offers_real_code: true,
        ..GeneratorTraits::new(GeneratorId::new(NAME), languages)
    };
    Arc::new(RealFunctions { traits, suite })
}

impl Generator for RealFunctions {
    fn traits(&self) -> &GeneratorTraits {
        &self.traits
    }

    /// A batch's first seed picks the order of the projects, of their files and of the functions.
    fn generate(&self, assignment: &Assignment) -> Result<Output> {
        let mut output = Output::default();
        let mut compilers = assignment.host.installed.iter();
        let native = compilers
            .find(|one| one.compiler.is_native())
            .and_then(|one| one.builds().next());
        let (Some(build), Some(seed)) = (native, assignment.seeds.first()) else {
            output
                .errors
                .push("no compiler for this machine was found to preprocess the suite".to_owned());
            return Ok(output);
        };

        let mut rng = seed.rng();
        let mut projects = self.suite.projects();
        projects.shuffle(&mut rng);

        let mut cuts: Vec<Program> = Vec::new();
        for project in &projects {
            for unit in project.units.sample(&mut rng, MOST_UNITS) {
                if cuts.len() >= assignment.seeds.len() {
                    break;
                }

                match self.suite.cuts(assignment.lab, &build, project, unit) {
                    Ok(all) => {
                        cuts.extend(all.into_iter().filter(|cut| cut.source().len() <= LONGEST))
                    }
                    Err(error) if error.is::<Cancelled>() || error.is::<Replaced>() => {
                        return Err(error);
                    }
                    // Its folder may have been removed.
                    Err(error) => output.errors.push(format!("{}: {error:#}", project.name)),
                }
            }
        }

        cuts.shuffle(&mut rng);
        cuts.truncate(assignment.seeds.len());
        output.candidates = cuts
            .into_iter()
            .map(|cut| Candidate::new(cut, Vec::new()))
            .collect();
        Ok(output)
    }
}
