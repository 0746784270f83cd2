//! Compiles the inputs of `compare` with both builds, and keeps every core busy while it does.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;

use anyhow::Result;

use super::inputs::Input;
use crate::domain::{Build, Compiler, Program, Unit};
use crate::suite::{Made, Project, Suite};
use crate::toolchain::Lab;

/// Each build, with the suite as its sizes are asked of it. The suspect comes first.
pub(super) type Sides<'a> = [(&'a Suite, &'a Build); 2];

/// A file of more bytes starts first, or the other cores would wait for it at the end.
const LARGE_FILE: u64 = 1 << 20;

/// One thing to compile.
#[derive(Clone, Copy)]
enum Item<'a> {
    Program(&'a Program),
    Unit(&'a Project, &'a Unit),
}

/// Hands `take` each input in turn, with what both sides have made of each of its programs or units.
pub(super) fn of_each(
    lab: &Lab,
    inputs: &[Input],
    sides: Sides,
    mut take: impl FnMut(&Input, Vec<[Made; 2]>) -> Result<()>,
) -> Result<()> {
    // Nothing of a fetched project is run, so `take` needs no core for it, and the next need not wait.
    let is_fetched = |input: &Input| matches!(input, Input::Project(project) if !project.is_own);

    for together in inputs.chunk_by(|one, next| is_fetched(one) && is_fetched(next)) {
        side_by_side(lab, together, sides, &mut take)?;
    }
    Ok(())
}

fn side_by_side(
    lab: &Lab,
    inputs: &[Input],
    sides: Sides,
    take: &mut impl FnMut(&Input, Vec<[Made; 2]>) -> Result<()>,
) -> Result<()> {
    let compiler = lab.identify(sides[0].1)?;
    let by_input: Vec<Vec<Item>> = inputs
        .iter()
        .map(|input| items_of(input, &compiler))
        .collect();
    let items = by_input.concat();

    // A job is the number of an item, and that of a side.
    let mut jobs: Vec<(usize, usize)> = (0..items.len())
        .flat_map(|item| [(item, 0), (item, 1)])
        .collect();
    jobs.sort_by_cached_key(|&(item, _)| !items[item].is_large());
    let next_job = AtomicUsize::new(0);

    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for _ in 0..lab.cores() {
            let sender = sender.clone();
            let (jobs, items, next_job) = (&jobs, &items, &next_job);

            scope.spawn(move || {
                while let Some(&(item, side)) = jobs.get(next_job.fetch_add(1, Relaxed))
                    && sender
                        .send(((item, side), items[item].compile(lab, sides[side])))
                        .is_ok()
                {}
            });
        }
        drop(sender);

        let mut early = HashMap::new();
        let mut wait_for = |job| -> Result<Made> {
            loop {
                if let Some(made) = early.remove(&job) {
                    return made;
                }
                early.extend([receiver.recv()?]);
            }
        };

        let mut numbers = 0..;
        for (input, own) in inputs.iter().zip(&by_input) {
            lab.control.report(input.name());

            let pair = |item| Ok([wait_for((item, 0))?, wait_for((item, 1))?]);
            take(
                input,
                numbers
                    .by_ref()
                    .take(own.len())
                    .map(pair)
                    .collect::<Result<_>>()?,
            )?;
        }
        Ok(())
    })
}

fn items_of<'a>(input: &'a Input, compiler: &Compiler) -> Vec<Item<'a>> {
    match input {
        Input::Programs { programs, .. } => {
            programs.iter().map(|(_, one)| Item::Program(one)).collect()
        }
        Input::Project(project) => {
            let units = project.units_for(compiler).into_iter();
            units.map(|unit| Item::Unit(project, unit)).collect()
        }
    }
}

impl Item<'_> {
    fn is_large(self) -> bool {
        match self {
            Self::Program(_) => false,
            Self::Unit(_, unit) => unit
                .path()
                .metadata()
                .is_ok_and(|file| file.len() > LARGE_FILE),
        }
    }

    fn compile(self, lab: &Lab, (suite, build): (&Suite, &Build)) -> Result<Made> {
        match self {
            Self::Program(program) => suite.sizes_of_program(lab, build, program),
            Self::Unit(project, unit) => suite.sizes(lab, build, project, unit),
        }
    }
}
