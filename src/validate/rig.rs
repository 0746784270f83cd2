//! One program with its driver, ready to be linked with any build's object and run.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;

use super::host::{self, Host, Sanitizer};
use crate::domain::{Artifact, Check, Program};
use crate::language::harness::{self, Harness};
use crate::process::{End, Finished, Scratch};
use crate::toolchain::Lab;

pub struct Rig<'a> {
    host: &'a Host,
    program: &'a Program,
    scratch: Scratch,
    /// It lies beside the main file, so that the same headers are found. A whole program has none.
    driver: Option<String>,
    /// The arguments of each run.
    pub inputs: Vec<Vec<String>>,
    /// The most CPU time for one run.
    pub patience: Duration,
    linked: AtomicUsize,
}

/// The statements that some input reaches, and the rest.
#[derive(Default)]
pub struct Coverage {
    pub reached: Vec<Range<usize>>,
    pub unreached: Vec<Range<usize>>,
}

/// What can be seen of a run.
pub type Behaviour = (End, Vec<u8>);

impl<'a> Rig<'a> {
    /// The inner error says why there is nothing to run.
    pub fn new(lab: &Lab, host: &'a Host, program: &'a Program) -> Result<Result<Self, String>> {
        // The context goes on the command line of each compile and link below.
        lab.trust.check([program.context()])?;

        let Some(Harness {
            driver: source,
            inputs,
        }) = harness::of(program)
        else {
            return Ok(Err(
                "it has no `main`, and outside `#if` no function that a driver can call".to_owned(),
            ));
        };
        let driver = source.as_ref().map(|_| {
            format!(
                "./{}.driver.{}",
                program.main().name,
                program.language().suffix()
            )
        });
        let rig = Self {
            host,
            program,
            scratch: Scratch::holding(program)?,
            driver,
            inputs,
            patience: host::RUN.cpu,
            linked: AtomicUsize::new(0),
        };
        let Some((name, source)) = rig.driver.as_ref().zip(source) else {
            return Ok(Ok(rig));
        };
        rig.scratch.write(&name[2..], source.as_bytes())?;
        let arguments = [
            &harness::driver_flags(program)[..],
            &["-c", name, "-o", "driver.o"],
        ]
        .concat();
        let made = host.make(lab, &rig.with_context(&arguments), &rig.scratch)?;
        Ok(made
            .map_err(|error| format!("no driver could be written for it: {error}"))
            .map(|()| rig))
    }

    pub fn program(&self) -> &Program {
        self.program
    }

    pub fn driver_source(&self) -> Option<String> {
        let bytes = std::fs::read(self.scratch.path().join(self.driver.as_ref()?)).ok()?;
        String::from_utf8(bytes).ok()
    }

    fn with_context<'s>(&'s self, arguments: &[&'s str]) -> Vec<&'s str> {
        self.program
            .context()
            .iter()
            .map(String::as_str)
            .chain(arguments.iter().copied())
            .collect()
    }

    fn name(&self) -> String {
        format!("binary{}", self.linked.fetch_add(1, Ordering::Relaxed))
    }

    /// A binary of the program's source under a sanitizer.
    pub fn sanitized(&self, lab: &Lab, sanitizer: &Sanitizer) -> Result<Result<String, String>> {
        let (binary, main) = (self.name(), format!("./{}", self.program.main().name));
        // MSan must see the driver's writes. The others are not to judge the driver.
        let driver = self
            .driver
            .as_deref()
            .filter(|_| sanitizer.checks == [Check::Msan])
            .unwrap_or("driver.o");
        let arguments = self.linking(&main, driver, &binary);
        Ok(host::make(
            lab,
            &sanitizer.compiler.with(sanitizer.flags),
            &self.with_context(&arguments),
            &self.scratch,
        )?
        .map(|()| binary))
    }

    /// `None` if it can't be told.
    pub fn coverage(&self, lab: &Lab, inputs: &[Vec<String>]) -> Result<Option<Coverage>> {
        let Some((text, probed)) = harness::with_probes(self.program) else {
            return Ok(None);
        };
        let (binary, name) = (
            self.name(),
            format!(
                "./{}.probed.{}",
                self.program.main().name,
                self.program.language().suffix()
            ),
        );
        self.scratch.write(&name[2..], &text)?;
        if self
            .host
            .make(
                lab,
                &self.with_context(&self.linking(&name, "driver.o", &binary)),
                &self.scratch,
            )?
            .is_err()
        {
            return Ok(None);
        }
        let mut reached: HashSet<usize> = HashSet::new();
        for input in inputs {
            let printed = self.run(lab, &binary, input)?.text();
            reached.extend(printed.lines().filter_map(harness::probe_in));
        }
        let mut coverage = Coverage::default();
        for (at, range) in probed.into_iter().enumerate() {
            if reached.contains(&at) {
                &mut coverage.reached
            } else {
                &mut coverage.unreached
            }
            .push(range);
        }
        Ok(Some(coverage))
    }

    fn linking<'s>(&self, program: &'s str, driver: &'s str, binary: &'s str) -> Vec<&'s str> {
        [program]
            .into_iter()
            .chain(self.driver.as_ref().map(|_| driver))
            .chain(harness::link_flags(self.program.language()).iter().copied())
            // Copying the symbols of a sanitizer's runtime is a third of the link.
            .chain(["-no-pie", "-s", "-lm", "-o", binary])
            .collect()
    }

    pub fn run(&self, lab: &Lab, binary: &str, input: &[String]) -> Result<Finished> {
        self.host
            .run_within(lab, &self.scratch, binary, input, self.patience)
    }

    /// What an object does on each of `inputs`, up to the first that hits a limit. `None` if it does not link.
    pub fn behaviour(
        &self,
        lab: &Lab,
        artifact: &Artifact,
        inputs: &[Vec<String>],
    ) -> Result<Option<Vec<Behaviour>>> {
        let binary = self.name();
        let object = self
            .scratch
            .write(&format!("{binary}.o"), &artifact.bytes)?
            .to_string_lossy()
            .into_owned();
        let arguments = self.linking(&object, "driver.o", &binary);
        if self.host.make(lab, &arguments, &self.scratch)?.is_err() {
            return Ok(None);
        }
        let mut seen: Vec<Behaviour> = Vec::new();
        for input in inputs {
            let finished = self.run(lab, &binary, input)?;
            let stopped = matches!(finished.end, End::Stopped(_));
            seen.push((
                finished.end,
                if stopped { Vec::new() } else { finished.stdout },
            ));
            if stopped {
                break;
            }
        }
        Ok(Some(seen))
    }
}
