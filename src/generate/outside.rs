//! What the generators that drive another program have in common.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::Result;

use super::{Candidate, Generator, Habits, Harvest, Order, Readiness};
use crate::domain::{Build, Language, Problem, Seed, locked};
use crate::language::LARGEST_SOURCE;
use crate::process::{Cancelled, End, Limits, Scratch};
use crate::toolchain::Lab;

/// So many failures in a row mean that it does not work.
const MOST_FAILURES: u32 = 12;
/// A batch takes no more programs once they have cost this much.
const BATCH_TIME: Duration = Duration::from_secs(1);

/// Writes one program. An error says why this seed gave none.
pub type Write = dyn Fn(&Order, Seed) -> Result<Candidate> + Send + Sync;

pub struct Outside {
    name: String,
    language: Language,
    habits: Habits,
    write: Box<Write>,
    /// How many there have been in a row, and the latest.
    failures: Mutex<(u32, String)>,
}

impl Outside {
    pub fn create(
        name: &str,
        language: Language,
        habits: Habits,
        write: Box<Write>,
    ) -> Arc<dyn Generator> {
        Arc::new(Self {
            name: name.to_owned(),
            language,
            habits,
            write,
            failures: Mutex::default(),
        })
    }

    fn failures(&self) -> MutexGuard<'_, (u32, String)> {
        locked(&self.failures)
    }
}

impl Generator for Outside {
    fn name(&self) -> &str {
        &self.name
    }

    fn writes(&self, language: Language) -> bool {
        language == self.language
    }

    fn habits(&self) -> Habits {
        self.habits
    }

    fn readiness(&self) -> Readiness {
        match &*self.failures() {
            (MOST_FAILURES.., latest) => Readiness::Failed(Problem::new(
                format!("{} keeps failing: {latest}", self.name),
                "run its command by hand",
            )),
            _ => Readiness::Ready,
        }
    }

    fn generate(&self, order: &Order) -> Result<Harvest> {
        let (mut harvest, started) = (Harvest::default(), std::time::Instant::now());
        for &seed in order
            .seeds
            .iter()
            .take_while(|_| started.elapsed() < BATCH_TIME && self.failures().0 < MOST_FAILURES)
        {
            match (self.write)(order, seed) {
                Ok(candidate) => {
                    self.failures().0 = 0;
                    harvest.candidates.push(candidate);
                }
                Err(error) if error.is::<Cancelled>() => return Err(error),
                Err(error) => {
                    let failures = &mut *self.failures();
                    *failures = (failures.0 + 1, error.to_string());
                    harvest.errors.push(error.to_string());
                }
            }
        }
        Ok(harvest)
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
