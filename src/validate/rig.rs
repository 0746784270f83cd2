//! One program with its driver, ready to be linked with any build's object and run.

use std::collections::HashSet;
use std::fs;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;

use super::host::{self, Host, RUN_LIMITS, Sanitizer};
use super::platform::{Platform, native_link};
use crate::domain::{Judgement, Measurement, Program};
use crate::language::harness::{self, Input};
use crate::process::{End, Finished, Scratch};
use crate::toolchain::{Lab, Levels, family};

/// The file of the driver, compiled with no sanitizer.
pub(super) const DRIVER_OBJECT: &str = "driver.o";

/// The same for an emulated platform.
const GUEST_DRIVER_OBJECT: &str = "guest-driver.o";

/// These need no runtime, so they work on any target.
const TRAPPING_CHECKS: [&str; 2] = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"];

/// A program that is ready to run. It is a temporary folder with the program's files and a compiled
/// driver that calls its functions, and the inputs for that driver.
pub struct Rig<'a> {
    host: &'a Host,
    /// Where the builds' objects run. The sanitizers and the probes run on this machine itself.
    pub platform: Platform,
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

impl Coverage {
    /// `statements` are those that have probes, and `printed` is the output of the runs.
    pub fn of(statements: Vec<Range<usize>>, printed: &str) -> Self {
        let reached: HashSet<usize> = printed.lines().filter_map(harness::probe_in).collect();

        let mut coverage = Self::default();
        for (number, statement) in statements.into_iter().enumerate() {
            if reached.contains(&number) {
                coverage.reached.push(statement);
            } else {
                coverage.unreached.push(statement);
            }
        }
        coverage
    }
}

impl<'a> Rig<'a> {
    /// The inner error says why there is nothing to run.
    pub fn new(
        lab: &Lab,
        host: &'a Host,
        platform: &Platform,
        program: &'a Program,
    ) -> Result<Result<Self, String>> {
        // The context goes on the command line of each compile and link below.
        lab.trust.check([program.context()])?;

        let Some(harness) = harness::of(program) else {
            return Ok(Err(
                "it has no `main`, and outside `#if` no function that a driver can call".to_owned(),
            ));
        };
        let mut rig = Self {
            host,
            platform: platform.clone(),
            program,
            scratch: Scratch::holding(program)?,
            driver: None,
            inputs: harness.inputs,
            patience: RUN_LIMITS.cpu,
            binaries: AtomicUsize::new(0),
        };

        if let Some(source) = harness.driver {
            let driver = rig.write_beside_main("driver", source.as_bytes())?;
            let mut objects = vec![
                (&Platform::Native, DRIVER_OBJECT),
                (platform, rig.driver_object()),
            ];
            objects.dedup();
            if harness::is_linked_by_its_compiler(program.language()) {
                objects.clear();
            }

            for (platform, object) in objects {
                let mut arguments: Vec<&str> = harness::driver_flags(program);
                arguments.extend(["-c", &driver, "-o", object]);

                if let Err(error) =
                    platform.compile(lab, host, &rig.with_context(&arguments), &rig.scratch)?
                {
                    return Ok(Err(format!("no driver could be written for it: {error}")));
                }
            }
            rig.driver = Some(driver);
        }
        Ok(Ok(rig))
    }

    /// A rig on the platform of a judgement's builds. The inner error says why their code can't be run.
    pub fn for_builds_of(
        lab: &Lab,
        host: &'a Host,
        program: &'a Program,
        judgement: &Judgement,
    ) -> Result<Result<Self, String>> {
        match Platform::of(lab, host, program, judgement)? {
            Ok(platform) => Self::new(lab, host, &platform, program),
            Err(reason) => Ok(Err(reason)),
        }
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
        made: &Measurement,
        inputs: &[Input],
    ) -> Result<Option<Vec<Behaviour>>> {
        let binary = self.new_binary_name();
        let object = self
            .scratch
            .write(&format!("{binary}.o"), &made.artifact.bytes)?;
        let object = object.to_string_lossy();

        let linked = match &self.driver {
            Some(driver) if harness::is_linked_by_its_compiler(self.program.language()) => {
                host::link_as_made(lab, made, [driver, &object, &binary], &self.scratch)?
            }
            _ => self.link(lab, &object, &binary)?,
        };
        if linked.is_err() {
            return Ok(None);
        }

        let mut runs = Vec::new();
        for input in inputs {
            let finished = self.run(lab, &self.platform, &binary, input)?;

            // How much a run has printed when it is stopped is a matter of chance.
            if matches!(finished.end, End::Stopped(_)) {
                runs.push((finished.end, Vec::new()));
                break;
            }
            runs.push((finished.end, finished.stdout));
        }
        Ok(Some(runs))
    }

    /// The inputs on which the program ends when `side`'s compiler does not optimise it. On another,
    /// one correct build may run out of time where the other has worked a loop out.
    pub(super) fn ending_inputs(&self, lab: &Lab, side: &Measurement) -> Result<Vec<Input>> {
        let flags = family::profile(side.compiler.family).unoptimised_flags;
        let unoptimised = lab.compile(&side.build.bare().with(flags), self.program)?;
        let runs = self
            .behaviour(lab, &unoptimised, &self.inputs)?
            .unwrap_or_default();

        let ending = self
            .inputs
            .iter()
            .zip(runs)
            .filter(|(_, (end, _))| matches!(end, End::Exited(_)));
        Ok(ending.map(|(input, _)| input.clone()).collect())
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
        let mut arguments = self.with_context(&self.link_arguments(&main, driver, &binary));
        if self
            .platform
            .emulator()
            .is_some_and(|emulator| emulator.has_unsigned_char)
        {
            arguments.push("-funsigned-char");
        }

        let made = host::make(lab, &sanitizer.build(), &arguments, &self.scratch)?;
        Ok(made.map(|()| binary))
    }

    /// Makes a binary for the platform that traps at what is undefined there, and gives its name.
    /// The inner error is the compiler's.
    pub(super) fn trapping(&self, lab: &Lab) -> Result<Result<String, String>> {
        let binary = self.new_binary_name();
        let object = format!("{binary}.o");
        let main = format!("./{}", self.program.main().name);

        let arguments = [&TRAPPING_CHECKS[..], &["-c", &main, "-o", &object]].concat();
        let compiled = self.platform.compile(
            lab,
            self.host,
            &self.with_context(&arguments),
            &self.scratch,
        )?;
        if let Err(error) = compiled {
            return Ok(Err(error));
        }
        Ok(self.link(lab, &object, &binary)?.map(|()| binary))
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

        let mut printed = String::new();
        for input in inputs {
            printed += &self.run(lab, &Platform::Native, &binary, input)?.text();
        }
        Ok(Some(Coverage::of(statements, &printed)))
    }

    pub(super) fn run(
        &self,
        lab: &Lab,
        platform: &Platform,
        binary: &str,
        input: &[String],
    ) -> Result<Finished> {
        self.host
            .run(lab, platform, &self.scratch, binary, input, self.patience)
    }

    /// Links an object for the platform with the driver.
    fn link(&self, lab: &Lab, object: &str, binary: &str) -> Result<Result<(), String>> {
        let objects = self.with_driver(object, self.driver_object());
        self.platform
            .link(lab, self.host, &objects, binary, &self.scratch)
    }

    fn driver_object(&self) -> &'static str {
        match self.platform {
            Platform::Native => DRIVER_OBJECT,
            Platform::Emulated(_) => GUEST_DRIVER_OBJECT,
        }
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

    fn link_arguments<'s>(&self, code: &'s str, driver: &'s str, binary: &'s str) -> Vec<&'s str> {
        native_link(self.host, &self.with_driver(code, driver), binary)
    }

    /// `driver` is left out if the program is whole.
    fn with_driver<'s>(&self, code: &'s str, driver: &'s str) -> Vec<&'s str> {
        match self.driver {
            Some(_) => vec![code, driver],
            None => vec![code],
        }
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
