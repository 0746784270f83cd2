//! Compilers that stay loaded between the screens of a reduction.
//!
//! Loading clang takes longer than its work on twenty small programs, and a reduction asks the same
//! few builds again and again. What such a compiler makes is only ever an estimate, since it is not
//! started by the user's own command.

use std::fs;

use anyhow::Result;
use parking_lot::Mutex;

use super::compile::{self, OUTPUT, Ran};
use super::{Lab, family};
use crate::domain::{Build, Measurement, Outcome, Program};
use crate::process::{End, Finished, Resident, Scratch};

/// A compiler is started afresh after so many programs, since it does not free all that it uses.
const PROGRAMS_EACH: usize = 48;

/// No more compilers than this wait at one time.
const MOST_WAITING: usize = 12;

/// A longer source takes so long to compile that the start hardly counts.
const LONGEST_SOURCE: usize = 64 << 10;

/// The compilers that wait for a program. The one that has waited longest is first.
#[derive(Default)]
pub(super) struct Residents(Mutex<Vec<Loaded>>);

struct Loaded {
    /// The ordinary command that it stands in for.
    command: Build,
    process: Resident,
    folder: Scratch,
}

impl Lab {
    /// Like [`Lab::compile`], but a lab that remembers may ask a compiler that is loaded already.
    /// So no figure of the result may be stored or shown.
    pub fn compile_roughly(&self, build: &Build, program: &Program) -> Result<Measurement> {
        // A model's code is confined to a folder of its own.
        let can_be_piped = !program.has_headers()
            && program.origin.model.is_none()
            && program.source().len() <= LONGEST_SOURCE;

        if let Some(memory) = self.memory.as_ref().filter(|_| can_be_piped)
            && let Some(made) = memory.residents.compile(self, build, program)?
        {
            return Ok(made);
        }
        self.compile(build, program)
    }
}

impl Residents {
    /// `None` if the compiler can't stay loaded, or has crashed or hung.
    fn compile(&self, lab: &Lab, build: &Build, program: &Program) -> Result<Option<Measurement>> {
        let compiler = lab.identify(build)?;
        let command = compile::command(compiler.family, build, program);
        let loaded = match self.take(&command) {
            Some(waiting) => Some(waiting),
            None => Loaded::start(lab, build, command, program)?,
        };
        let Some(mut loaded) = loaded else {
            return Ok(None);
        };
        let Some(messages) = loaded.process.feed(program.source())? else {
            return Ok(None);
        };

        let object = loaded.folder.path().join(OUTPUT);
        let ran = Ran {
            build,
            command: &loaded.command,
            finished: &Finished {
                end: End::Exited(if object.exists() { 0 } else { 1 }),
                stdout: Vec::new(),
                stderr: messages,
                cpu: Default::default(),
            },
            folder: &loaded.folder,
            limits: lab.limits,
        };
        let made = ran.measurement(compiler, program)?;

        // After its first error, a compiler makes no more code.
        if made.outcome == Outcome::Compiled && loaded.process.is_ready() {
            fs::remove_file(object)?;
            self.put_back(loaded);
        }
        Ok(Some(made))
    }

    fn take(&self, command: &Build) -> Option<Loaded> {
        let mut waiting = self.0.lock();
        let place = waiting.iter().position(|one| one.command == *command)?;
        Some(waiting.remove(place))
    }

    fn put_back(&self, loaded: Loaded) {
        let mut waiting = self.0.lock();
        if waiting.len() == MOST_WAITING {
            waiting.remove(0);
        }
        waiting.push(loaded);
    }
}

impl Loaded {
    fn start(lab: &Lab, build: &Build, command: Build, program: &Program) -> Result<Option<Self>> {
        let driver = family::driver(lab.identify(build)?.family);
        let ask = |arguments: &[&str]| {
            let question = command.with(arguments);
            lab.probe(build)?.answers.get_or(question.clone(), || {
                let folder = Scratch::holding(program)?;
                Ok(lab.run(&question, &[], &folder, lab.limits)?.text())
            })
        };
        let Some(inner) = driver.command_for_many_files(&command, &ask)? else {
            return Ok(None);
        };

        let suffix = program.language().suffix();
        let inputs = Vec::from_iter((0..=PROGRAMS_EACH).map(|number| format!("{number}.{suffix}")));
        let folder = Scratch::new()?;
        let process = lab.start_resident(&lab.trust.approve(inner)?, &inputs, &folder)?;

        Ok(Some(Self {
            command,
            process,
            folder,
        }))
    }
}
