//! One program with its driver, ready to be linked with any build's object and run.

use std::collections::HashSet;
use std::fs;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;

use super::host::{self, Host, RUN_LIMITS, Sanitizer};
use crate::domain::{Artifact, Program};
use crate::language::harness::{self, Input};
use crate::process::{End, Finished, Scratch};
use crate::toolchain::Lab;

/// The file of the driver, compiled with no sanitizer.
pub(super) const DRIVER_OBJECT: &str = "driver.o";

/// A program that is ready to run. It is a temporary folder with the program's files and a compiled
/// driver that calls its functions, and the inputs for that driver.
pub struct Rig<'a> {
    host: &'a Host,
    program: &'a Program,
    scratch: Scratch,
    /// The path of the driver's source. A whole program has no driver.
    driver: Option<String>,
    /// The arguments of each run.
    pub inputs: Vec<Input>,
    /// The most CPU time for one run.
    pub patience: Duration,
    /// How many binaries have been named.
    binaries: AtomicUsize,
}

/// What can be seen of a run: how it ended, and what it printed.
pub type Behaviour = (End, Vec<u8>);

/// The statements that some input reaches, and the rest, by their places in the source.
#[derive(Default)]
pub struct Coverage {
    pub reached: Vec<Range<usize>>,
    pub unreached: Vec<Range<usize>>,
}

impl<'a> Rig<'a> {
    /// The inner error says why there is nothing to run.
    pub fn new(lab: &Lab, host: &'a Host, program: &'a Program) -> Result<Result<Self, String>> {
        // The context goes on the command line of each compile and link below.
        lab.trust.check([program.context()])?;

        let Some(harness) = harness::of(program) else {
            return Ok(Err(
                "it has no `main`, and outside `#if` no function that a driver can call".to_owned(),
            ));
        };
        let mut rig = Self {
            host,
            program,
            scratch: Scratch::holding(program)?,
            driver: None,
            inputs: harness.inputs,
            patience: RUN_LIMITS.cpu,
            binaries: AtomicUsize::new(0),
        };

        if let Some(source) = harness.driver {
            let driver = rig.write_beside_main("driver", source.as_bytes())?;
            let mut arguments: Vec<&str> = harness::driver_flags(program);
            arguments.extend(["-c", &driver, "-o", DRIVER_OBJECT]);

            if let Err(error) = host.make(lab, &rig.with_context(&arguments), &rig.scratch)? {
                return Ok(Err(format!("no driver could be written for it: {error}")));
            }
            rig.driver = Some(driver);
        }
        Ok(Ok(rig))
    }

    pub fn program(&self) -> &Program {
        self.program
    }

    pub fn driver_source(&self) -> Option<String> {
        let path = self.scratch.path().join(self.driver.as_ref()?);
        fs::read_to_string(path).ok()
    }

    /// What an object does on each of `inputs`, up to the first that hits a limit. `None` if it
    /// does not link.
    pub fn behaviour(
        &self,
        lab: &Lab,
        artifact: &Artifact,
        inputs: &[Input],
    ) -> Result<Option<Vec<Behaviour>>> {
        let binary = self.new_binary_name();
        let object = self
            .scratch
            .write(&format!("{binary}.o"), &artifact.bytes)?;
        let object = object.to_string_lossy();
        let arguments = self.link_arguments(&object, DRIVER_OBJECT, &binary);
        if self.host.make(lab, &arguments, &self.scratch)?.is_err() {
            return Ok(None);
        }

        let mut runs = Vec::new();
        for input in inputs {
            let finished = self.run(lab, &binary, input)?;

            // How much a run has printed when it is stopped is a matter of chance.
            if matches!(finished.end, End::Stopped(_)) {
                runs.push((finished.end, Vec::new()));
                break;
            }
            runs.push((finished.end, finished.stdout));
        }
        Ok(Some(runs))
    }

    /// Makes a binary of the program's source under a sanitizer, and gives its name. The inner
    /// error is the compiler's.
    pub fn sanitized(&self, lab: &Lab, sanitizer: &Sanitizer) -> Result<Result<String, String>> {
        // MSan must see the driver's writes. The other sanitizers are not to judge the driver.
        let driver = match &self.driver {
            Some(source) if sanitizer.is_msan() => source,
            _ => DRIVER_OBJECT,
        };

        let binary = self.new_binary_name();
        let main = format!("./{}", self.program.main().name);
        let arguments = self.with_context(&self.link_arguments(&main, driver, &binary));
        let made = host::make(lab, &sanitizer.build(), &arguments, &self.scratch)?;
        Ok(made.map(|()| binary))
    }

    /// Which statements `inputs` reach. `None` if that can't be told.
    pub fn coverage(&self, lab: &Lab, inputs: &[Input]) -> Result<Option<Coverage>> {
        let Some((source, statements)) = harness::with_probes(self.program) else {
            return Ok(None);
        };

        let binary = self.new_binary_name();
        let probed = self.write_beside_main("probed", &source)?;
        let arguments = self.with_context(&self.link_arguments(&probed, DRIVER_OBJECT, &binary));
        if self.host.make(lab, &arguments, &self.scratch)?.is_err() {
            return Ok(None);
        }

        let mut reached = HashSet::new();
        for input in inputs {
            let printed = self.run(lab, &binary, input)?.text();
            reached.extend(printed.lines().filter_map(harness::probe_in));
        }

        let mut coverage = Coverage::default();
        for (number, statement) in statements.into_iter().enumerate() {
            if reached.contains(&number) {
                coverage.reached.push(statement);
            } else {
                coverage.unreached.push(statement);
            }
        }
        Ok(Some(coverage))
    }

    pub fn run(&self, lab: &Lab, binary: &str, input: &[String]) -> Result<Finished> {
        self.host
            .run_within(lab, &self.scratch, binary, input, self.patience)
    }

    /// Writes a source such as `f.c.driver.c`, and gives its path for a command line. It lies
    /// beside the main file, so that the same headers are found.
    fn write_beside_main(&self, role: &str, source: &[u8]) -> Result<String> {
        let main = &self.program.main().name;
        let name = format!("{main}.{role}.{}", self.program.language().suffix());

        self.scratch.write(&name, source)?;
        Ok(format!("./{name}"))
    }

    fn new_binary_name(&self) -> String {
        format!("binary{}", self.binaries.fetch_add(1, Ordering::Relaxed))
    }

    /// `driver` is left out if the program is whole.
    fn link_arguments<'s>(&self, code: &'s str, driver: &'s str, binary: &'s str) -> Vec<&'s str> {
        let mut arguments = vec![code];
        if self.driver.is_some() {
            arguments.push(driver);
        }
        arguments.extend(harness::link_flags(self.program.language()));

        // `-s` drops the symbols. Copying those of a sanitizer's runtime is a third of the link.
        arguments.extend(["-no-pie", "-s", "-lm", "-o", binary]);
        arguments
    }

    fn with_context<'s>(&'s self, arguments: &[&'s str]) -> Vec<&'s str> {
        let context = self.program.context().iter().map(String::as_str);
        context.chain(arguments.iter().copied()).collect()
    }
}

pub(super) fn was_stopped((end, _): &Behaviour) -> bool {
    matches!(end, End::Stopped(_))
}

pub(super) fn died_of_illegal_instruction((end, _): &Behaviour) -> bool {
    *end == End::Signalled(libc::SIGILL)
}
