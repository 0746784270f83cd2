//! How clean one program is, as a standard that smaller forms of it must meet.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::{Host, Rig, SANITIZER_WORDS, Until, sanitize};
use crate::domain::{Compiler, Program, Validation, Validity};
use crate::language::harness;
use crate::toolchain::Lab;

#[derive(Debug, Clone)]
pub struct Standard {
    validation: Validation,
    /// The inputs that must run clean. A program with a `main` has just one, which is empty.
    clean: Vec<Vec<String>>,
    /// A run that takes longer has gained a loop that the start did not have.
    patience: Duration,
    /// Of a start that is clean on only some inputs, how many statements those never reach. A candidate with
    /// more may be clean only because what is undefined in it does not run.
    unreached: Option<usize>,
    /// Of a start that is clean on no input, the sorts of fault that it has here. Code for a microcontroller has one
    /// when it reads a register at its address. A candidate may keep these, and gain no other.
    faults: BTreeSet<String>,
}

/// A sanitizer's complaint without its place, names and numbers. A fault near the null pointer is a sort of its own.
fn sort_of_fault(complaint: &str) -> String {
    const NULL_PAGE: u64 = 4096;
    let words = SANITIZER_WORDS
        .iter()
        .find_map(|start| complaint.split_once(start))
        .map_or(complaint, |(_, words)| words);
    if let Some(address) = super::faulting_address(words) {
        return if address < NULL_PAGE {
            "SEGV near null"
        } else {
            "SEGV"
        }
        .to_owned();
    }
    words
        .split(|letter: char| letter.is_ascii_digit() || "':(".contains(letter))
        .next()
        .unwrap_or_default()
        .to_owned()
}

fn modest(inputs: &[Vec<String>]) -> Vec<Vec<String>> {
    let modest: Vec<Vec<String>> = inputs
        .iter()
        .filter(|input| harness::is_modest(input))
        .cloned()
        .collect();
    if modest.is_empty() {
        inputs.to_vec()
    } else {
        modest
    }
}

impl Standard {
    pub fn of(lab: &Lab, host: &Host, program: &Program) -> Result<Self> {
        let rig = match host.obstacle_to_source(program) {
            Some(reason) => Err(reason),
            None => Rig::new(lab, host, program)?,
        };
        let (mut validation, mut clean, mut slowest, mut unreached) =
            (Validation::default(), Vec::new(), Duration::ZERO, None);
        let mut faults = BTreeSet::new();
        match rig {
            Ok(rig) => {
                let runs = sanitize(lab, host, &rig, Until::End)?;
                if runs.clean.is_empty() {
                    faults = runs
                        .complaints
                        .iter()
                        .map(|complaint| sort_of_fault(complaint))
                        .collect();
                }
                (validation, clean, slowest) = (runs.validation, modest(&runs.clean), runs.slowest);
                if !clean.is_empty() && clean != modest(&rig.inputs) {
                    unreached = rig
                        .coverage(lab, &clean)?
                        .map(|coverage| coverage.unreached.len());
                }
            }
            Err(reason) => validation.reason = Some(reason),
        }
        Ok(Self {
            validation,
            clean,
            patience: (slowest * 4).max(Duration::from_millis(150)),
            unreached,
            faults,
        })
    }

    pub fn is_clean(&self) -> bool {
        self.validation.validity == Validity::Clean
    }

    /// What was seen of the start, if it says anything of code from `compiler`.
    pub fn validation_for(&self, host: &Host, compiler: &Compiler) -> Option<&Validation> {
        host.runs_code_of(compiler).then_some(&self.validation)
    }

    /// The inputs on which a candidate must run clean.
    pub fn inputs(&self, rig: &Rig) -> Vec<Vec<String>> {
        let same: Vec<Vec<String>> = self
            .clean
            .iter()
            .filter(|input| rig.inputs.contains(input))
            .cloned()
            .collect();
        if same.is_empty() {
            modest(&rig.inputs)
        } else {
            same
        }
    }

    /// The candidate's validation, or `None` if it is less clean than the start.
    pub fn check(
        &self,
        lab: &Lab,
        host: &Host,
        candidate: &Program,
        compiler: &Compiler,
    ) -> Result<Option<Validation>> {
        let was = self.validation.validity;
        if host.obstacle_to_source(candidate).is_some() {
            return Ok(Some(Validation::default()));
        }
        let Ok(mut rig) = Rig::new(lab, host, candidate)? else {
            return Ok((was != Validity::Clean).then(Validation::default));
        };
        (rig.inputs, rig.patience) = (self.inputs(&rig), self.patience);
        if let Some(most) = self.unreached
            && rig
                .coverage(lab, &rig.inputs)?
                .is_none_or(|coverage| coverage.unreached.len() > most)
        {
            return Ok(None);
        }
        let runs = sanitize(
            lab,
            host,
            &rig,
            if was == Validity::Clean {
                Until::Fault
            } else {
                Until::End
            },
        )?;
        let meets = match was {
            Validity::Clean => {
                runs.clean == rig.inputs && runs.validation.checks == self.validation.checks
            }
            _ if !runs.clean.is_empty() => true,
            Validity::Undefined => runs
                .complaints
                .iter()
                .all(|words| self.faults.contains(&sort_of_fault(words))),
            Validity::Unchecked => {
                runs.validation.validity != Validity::Undefined
                    && !self.loses_an_address(&runs.complaints)
            }
        };
        Ok(meets.then(|| {
            if host.runs_code_of(compiler) {
                runs.validation
            } else {
                Validation::default()
            }
        }))
    }

    /// Whether the start went wrong only at a fixed address, and the candidate goes wrong in another way. Real code
    /// that fails on made-up inputs is held to no more than this, since each cut uncovers its next such failure.
    fn loses_an_address(&self, complaints: &[String]) -> bool {
        let is_at_address = |fault: &String| fault == "SEGV";
        !self.faults.is_empty()
            && self.faults.iter().all(is_at_address)
            && !complaints
                .iter()
                .all(|words| is_at_address(&sort_of_fault(words)))
    }
}
