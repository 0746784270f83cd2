//! What the generators that drive another program have in common.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;

use super::{Assignment, Candidate, Generator, GeneratorTraits, Output, Readiness};
use crate::domain::{Build, Problem, Seed};
use crate::language::LARGEST_SOURCE;
use crate::process::{Cancelled, End, Limits, Scratch};
use crate::toolchain::Lab;

/// So many failures in a row mean that it does not work.
const MOST_FAILURES: u32 = 12;
/// A batch takes no more programs once they have cost this much.
const BATCH_TIME: Duration = Duration::from_secs(1);

/// Writes one program. An error says why this seed gave none.
pub type Write = dyn Fn(&Assignment, Seed) -> Result<Candidate> + Send + Sync;

pub struct Outside {
    traits: GeneratorTraits,
    write: Box<Write>,
    failures: Mutex<Failures>,
}

#[derive(Default)]
struct Failures {
    in_a_row: u32,
    latest: String,
}

impl Outside {
    pub fn create(traits: GeneratorTraits, write: Box<Write>) -> Arc<dyn Generator> {
        Arc::new(Self {
            traits,
            write,
            failures: Mutex::default(),
        })
    }

    fn keeps_failing(&self) -> bool {
        self.failures.lock().in_a_row >= MOST_FAILURES
    }
}

impl Generator for Outside {
    fn traits(&self) -> &GeneratorTraits {
        &self.traits
    }

    fn readiness(&self) -> Readiness {
        if !self.keeps_failing() {
            return Readiness::Ready;
        }

        let message = format!(
            "{} keeps failing: {}",
            self.traits.id,
            self.failures.lock().latest
        );
        Readiness::Failed(Problem::new(message, "run its command by hand"))
    }

    fn generate(&self, assignment: &Assignment) -> Result<Output> {
        let started = Instant::now();
        let mut output = Output::default();

        for &seed in assignment.seeds {
            if started.elapsed() >= BATCH_TIME || self.keeps_failing() {
                break;
            }

            match (self.write)(assignment, seed) {
                Ok(candidate) => {
                    self.failures.lock().in_a_row = 0;
                    output.candidates.push(candidate);
                }
                Err(error) if error.is::<Cancelled>() => return Err(error),
                Err(error) => {
                    let mut failures = self.failures.lock();
                    failures.in_a_row += 1;
                    failures.latest = error.to_string();
                    output.errors.push(error.to_string());
                }
            }
        }
        Ok(output)
    }
}

/// What a generator's command prints. It runs in `scratch`, within a compile's limits.
pub fn run(lab: &Lab, command: &Build, scratch: &Scratch) -> Result<Vec<u8>> {
    let limits = Limits {
        output: LARGEST_SOURCE,
        ..lab.limits
    };
    let finished = lab.run(command, &[], scratch, limits)?;
    let errors = String::from_utf8_lossy(&finished.stderr);
    let last: String = errors
        .lines()
        .rfind(|line| !line.trim().is_empty())
        .unwrap_or_default()
        .chars()
        .take(200)
        .collect();
    match finished.end {
        End::Exited(0) => Ok(finished.stdout),
        End::Exited(code) => anyhow::bail!("`{command}` exited with {code}: {last}"),
        End::Signalled(signal) => anyhow::bail!("`{command}` died of signal {signal}"),
        End::Stopped(limit) => anyhow::bail!("`{command}` {}", limits.describe(limit)),
    }
}
