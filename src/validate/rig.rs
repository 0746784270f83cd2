//! One program with its driver, ready to be linked with any build's object and run.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::host::{self, Host, RUN_LIMITS, Sanitizer};
use super::platform::{Platform, native_link};
use crate::domain::{Build, Judgement, Measurement, Program};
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
    made: Arc<Made>,
    /// The arguments of each run.
    pub inputs: Vec<Input>,
    /// The most CPU time for one run.
    pub patience: Duration,
}

/// What has been compiled and linked for one program. Its later rigs share that.
pub(super) struct Made {
    scratch: Scratch,
    /// The path of the driver's source. A whole program has no driver.
    driver: Option<String>,
    /// How many binaries have been named.
    binaries: AtomicUsize,
    /// The binary that each sanitizer's build has made, or its error.
    sanitized: Mutex<HashMap<Build, Result<String, String>>>,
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

        // A model's code gets a folder of its own, where its compiles are confined.
        let is_foreign = program.origin.model.is_some();
        let key = (program.id().clone(), platform.clone(), is_foreign);
        let made = match host.recent_rigs.get(&key) {
            Some(earlier) => earlier,
            None => match Made::new(lab, host, platform, program, harness.driver)? {
                Ok(made) => {
                    let made = Arc::new(made);
                    host.recent_rigs.insert(key, Arc::clone(&made));
                    made
                }
                Err(error) => {
                    return Ok(Err(format!("no driver could be written for it: {error}")));
                }
            },
        };

        Ok(Ok(Self {
            host,
            platform: platform.clone(),
            program,
            made,
            inputs: harness.inputs,
            patience: RUN_LIMITS.cpu,
        }))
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
        let path = self.made.scratch.path().join(self.made.driver.as_ref()?);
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
            .made
            .scratch
            .write(&format!("{binary}.o"), &made.artifact.bytes)?;
        let object = object.to_string_lossy();

        let linked = match &self.made.driver {
            Some(driver) if harness::is_linked_by_its_compiler(self.program.language()) => {
                host::link_as_made(lab, made, [driver, &object, &binary], &self.made.scratch)?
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
        let build = sanitizer.build();
        if let Some(earlier) = self.made.sanitized.lock().get(&build) {
            return Ok(earlier.clone());
        }

        let driver = match &self.made.driver {
            Some(source) if sanitizer.compiles_the_driver() => source,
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

        let made = host::make(lab, &build, &arguments, &self.made.scratch)?.map(|()| binary);
        self.made.sanitized.lock().insert(build, made.clone());
        Ok(made)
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
            &self.made.scratch,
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
        let probed = write_beside_main(&self.made.scratch, self.program, &binary, &source)?;
        let arguments = self.with_context(&self.link_arguments(&probed, DRIVER_OBJECT, &binary));
        if self
            .host
            .make(lab, &arguments, &self.made.scratch)?
            .is_err()
        {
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
        self.host.run(
            lab,
            platform,
            &self.made.scratch,
            binary,
            input,
            self.patience,
        )
    }

    /// Links an object for the platform with the driver.
    fn link(&self, lab: &Lab, object: &str, binary: &str) -> Result<Result<(), String>> {
        let objects = self.with_driver(object, driver_object(&self.platform));
        self.platform
            .link(lab, self.host, &objects, binary, &self.made.scratch)
    }

    fn new_binary_name(&self) -> String {
        format!(
            "binary{}",
            self.made.binaries.fetch_add(1, Ordering::Relaxed)
        )
    }

    fn link_arguments<'s>(&self, code: &'s str, driver: &'s str, binary: &'s str) -> Vec<&'s str> {
        native_link(self.host, &self.with_driver(code, driver), binary)
    }

    /// `driver` is left out if the program is whole.
    fn with_driver<'s>(&self, code: &'s str, driver: &'s str) -> Vec<&'s str> {
        match self.made.driver {
            Some(_) => vec![code, driver],
            None => vec![code],
        }
    }

    fn with_context<'s>(&'s self, arguments: &[&'s str]) -> Vec<&'s str> {
        with_context(self.program, arguments)
    }
}

impl Made {
    /// Writes the program's files, and compiles its driver. The inner error is the compiler's.
    fn new(
        lab: &Lab,
        host: &Host,
        platform: &Platform,
        program: &Program,
        driver_source: Option<String>,
    ) -> Result<Result<Self, String>> {
        let scratch = Scratch::holding(program)?;
        let driver = driver_source
            .map(|source| write_beside_main(&scratch, program, "driver", source.as_bytes()))
            .transpose()?;

        if let Some(driver) = &driver
            && !harness::is_linked_by_its_compiler(program.language())
        {
            let mut platforms = vec![&Platform::Native, platform];
            platforms.dedup();

            for platform in platforms {
                let mut arguments = harness::driver_flags(program);
                arguments.extend(["-c", driver, "-o", driver_object(platform)]);

                let arguments = with_context(program, &arguments);
                if let Err(error) = platform.compile(lab, host, &arguments, &scratch)? {
                    return Ok(Err(error));
                }
            }
        }

        Ok(Ok(Self {
            scratch,
            driver,
            binaries: AtomicUsize::new(0),
            sanitized: Mutex::default(),
        }))
    }
}

fn driver_object(platform: &Platform) -> &'static str {
    match platform {
        Platform::Native => DRIVER_OBJECT,
        Platform::Emulated(_) => GUEST_DRIVER_OBJECT,
    }
}

/// Writes a source such as `f.c.driver.c`, and gives its path for a command line. It lies beside the
/// main file, so that the same headers are found.
fn write_beside_main(
    scratch: &Scratch,
    program: &Program,
    role: &str,
    source: &[u8],
) -> Result<String> {
    let main = &program.main().name;
    let name = format!("{main}.{role}.{}", program.language().suffix());

    scratch.write(&name, source)?;
    Ok(format!("./{name}"))
}

fn with_context<'s>(program: &'s Program, arguments: &[&'s str]) -> Vec<&'s str> {
    let context = program.context().iter().map(String::as_str);
    context.chain(arguments.iter().copied()).collect()
}

pub(super) fn was_stopped((end, _): &Behaviour) -> bool {
    matches!(end, End::Stopped(_))
}

pub(super) fn died_of_illegal_instruction((end, _): &Behaviour) -> bool {
    *end == End::Signalled(libc::SIGILL)
}
