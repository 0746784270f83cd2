//! The functions of a project, each as a small program of its own.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;

use super::{Project, Suite};
use crate::domain::Measure;
use crate::domain::{Author, Build, GeneratorId, Origin, Program, RealFunction, Unit};
use crate::judge::screen::Screen;
use crate::language;
use crate::toolchain::{Form, Lab, source};

/// A longer program could not go into a batch.
const LONGEST_CUT: usize = 16 << 10;

/// So many cuts go into one compile.
const BATCH: usize = 100;

impl Suite {
    /// The functions of one unit, with the types that they have on the build's target.
    pub fn cuts(
        &self,
        lab: &Lab,
        build: &Build,
        project: &Project,
        unit: &Unit,
    ) -> Result<Vec<Program>> {
        if !language::can_cut_functions(unit.language) {
            return Ok(Vec::new());
        }

        let compiler = lab.identify(build)?;
        let unit = self.for_target(&compiler, project, unit);
        let cut_all = || -> Result<Option<Vec<(String, String)>>> {
            let preprocessed = source::preprocess(lab, &unit.fit_build(build), &unit, Form::Plain)?;
            Ok(preprocessed
                .ok()
                .map(|program| language::cut_functions(&program, LONGEST_CUT)))
        };

        let cuts = if project.is_own {
            cut_all()?
        } else {
            let question = (
                "cuts",
                build.words(),
                unit.path().to_string_lossy().into_owned(),
                &unit.includes,
            );
            self.cache
                .with(question, &lab.fingerprint(build)?, |kept| match kept {
                    Some(kept) => Ok((Some(kept), None)),
                    None => cut_all().map(|cuts| (cuts.clone(), cuts)),
                })?
        };

        let as_program = |(name, text): (String, String)| {
            Program::single(unit.language, text, origin(project, &unit, name))
        };
        Ok(cuts.into_iter().flatten().map(as_program).collect())
    }

    /// The cut of one function, if its project is at hand and still has it.
    pub fn cut_of(
        &self,
        lab: &Lab,
        build: &Build,
        function: &RealFunction,
    ) -> Result<Option<Program>> {
        let Some(project) = self.project(&function.project)? else {
            return Ok(None);
        };
        match project.units.iter().find(|unit| unit.file == function.file) {
            Some(unit) => self.cut_named(lab, build, &project, unit, &function.name),
            None => Ok(None),
        }
    }

    pub fn cut_named(
        &self,
        lab: &Lab,
        build: &Build,
        project: &Project,
        unit: &Unit,
        name: &str,
    ) -> Result<Option<Program>> {
        let is_wanted = |cut: &Program| {
            cut.origin
                .cut_from
                .as_ref()
                .is_some_and(|own| own.name == name)
        };
        Ok(self
            .cuts(lab, build, project, unit)?
            .into_iter()
            .find(is_wanted))
    }

    /// The size that a batch gives each of a project's cuts, or `None` where it does not compile.
    pub fn estimates(
        &self,
        lab: &Lab,
        build: &Build,
        measure: &Measure,
        project: &Project,
        cuts: &[&Program],
    ) -> Result<Vec<Option<u64>>> {
        let classes: Vec<String> = measure.classes.iter().map(ToString::to_string).collect();
        let question = ("estimates", build.words(), classes, &project.name);
        let key = |cut: &Program| cut.id().as_str().to_owned();

        self.cache.with(
            question,
            &lab.fingerprint(build)?,
            |kept: Option<HashMap<String, Option<u64>>>| {
                let mut known = kept.unwrap_or_default();
                let mut asked = HashSet::new();
                let mut missing = cuts.to_vec();
                missing.retain(|cut| !known.contains_key(&key(cut)) && asked.insert(cut.id()));

                for batch in missing.chunks(BATCH) {
                    let numbers: Vec<usize> = (0..batch.len()).collect();
                    let mut screen = Screen::new(batch.to_vec(), measure).only_guessing();
                    let estimates = screen.estimate(&lab.on_one_core(), build, &numbers)?;

                    known.extend(
                        batch
                            .iter()
                            .zip(estimates)
                            .map(|(cut, estimate)| (key(cut), estimate.size())),
                    );
                }

                let sizes = cuts.iter().map(|cut| known[&key(cut)]).collect();
                Ok((sizes, (!missing.is_empty()).then_some(known)))
            },
        )
    }
}

/// The user's own code counts as scanned code does, so that it goes to no model and into no link unasked.
fn origin(project: &Project, unit: &Unit, name: String) -> Origin {
    let function = project.function(unit, Some(name));
    let author = if project.is_own {
        Author::RealCode
    } else {
        GeneratorId::new(Author::SUITE).into()
    };

    Origin {
        author,
        cut_from: Some(Arc::new(function)),
        ..Origin::default()
    }
}
