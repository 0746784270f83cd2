//! How clean one program is, as a standard that smaller forms of it must meet.

use std::time::Duration;

use anyhow::Result;

use super::{Host, Rig, Until, sanitize};
use crate::domain::{Compiler, Program, Validation, Validity};
use crate::language::c::driver;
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
}

fn modest(inputs: &[Vec<String>]) -> Vec<Vec<String>> {
    let is_modest = |input: &&Vec<String>| (0..driver::MODEST_INPUTS).any(|number| **input == [format!("0:{number}")]);
    let modest: Vec<Vec<String>> = inputs.iter().filter(is_modest).cloned().collect();
    if modest.is_empty() { inputs.to_vec() } else { modest }
}

impl Standard {
    pub fn of(lab: &Lab, host: &Host, program: &Program) -> Result<Self> {
        let rig = match host.obstacle_to_source(program) {
            Some(reason) => Err(reason),
            None => Rig::new(lab, host, program)?,
        };
        let (mut validation, mut clean, mut slowest, mut unreached) =
            (Validation::default(), Vec::new(), Duration::ZERO, None);
        match rig {
            Ok(rig) => {
                let runs = sanitize(lab, host, &rig, Until::End)?;
                (validation, clean, slowest) = (runs.validation, modest(&runs.clean), runs.slowest);
                if !clean.is_empty() && clean != modest(&rig.inputs) {
                    unreached = rig.coverage(lab, &clean)?.map(|coverage| coverage.unreached.len());
                }
            }
            Err(reason) => validation.reason = Some(reason),
        }
        Ok(Self { validation, clean, patience: (slowest * 4).max(Duration::from_millis(150)), unreached })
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
        let same: Vec<Vec<String>> = self.clean.iter().filter(|input| rig.inputs.contains(input)).cloned().collect();
        if same.is_empty() { modest(&rig.inputs) } else { same }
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
        if was == Validity::Undefined || host.obstacle_to_source(candidate).is_some() {
            return Ok(Some(Validation::default()));
        }
        let Ok(mut rig) = Rig::new(lab, host, candidate)? else {
            return Ok((was == Validity::Unchecked).then(Validation::default));
        };
        (rig.inputs, rig.patience) = (self.inputs(&rig), self.patience);
        if let Some(most) = self.unreached
            && rig.coverage(lab, &rig.inputs)?.is_none_or(|coverage| coverage.unreached.len() > most)
        {
            return Ok(None);
        }
        let runs = sanitize(lab, host, &rig, if was == Validity::Clean { Until::Fault } else { Until::End })?;
        let meets = match was {
            Validity::Clean => runs.clean == rig.inputs && runs.validation.checks == self.validation.checks,
            _ => runs.validation.validity != Validity::Undefined,
        };
        Ok(meets.then(|| if host.runs_code_of(compiler) { runs.validation } else { Validation::default() }))
    }
}
