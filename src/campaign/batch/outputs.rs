//! Running a batch's programs to find wrong code, and finding out which relaxations a finding needs.

use std::sync::Arc;

use anyhow::Result;
use rand::seq::{IndexedRandom, IteratorRandom};

use crate::domain::{Comparison, Finding, Kind, Program, Seed, Verdict};
use crate::generate::Candidate;
use crate::judge::Judge;
use crate::language::harness::Joint;
use crate::toolchain::Lab;
use crate::validate::{self, Host};

/// One of the comparisons, with one of its references.
pub fn pair(comparisons: &[Comparison], seeds: &[Seed]) -> Option<Comparison> {
    let mut rng = seeds.first()?.rng();
    let comparison = comparisons
        .iter()
        .filter(|comparison| comparison.kind != Kind::DeadCode)
        .choose(&mut rng)?;
    Some(Comparison {
        references: vec![comparison.references.choose(&mut rng)?.clone()],
        ..comparison.clone()
    })
}

/// Sanitizers run only on the programs whose two builds differ.
pub fn wrong_code(
    lab: &Lab,
    host: &Host,
    pair: &Comparison,
    candidates: &[Candidate],
    judges: &mut [Judge],
) -> Result<Vec<(usize, Finding)>> {
    let programs: Vec<&Program> = candidates
        .iter()
        .map(|candidate| &*candidate.program)
        .collect();
    let together =
        validate::disagreeing(lab, host, [&pair.suspect, &pair.references[0]], &programs)?;
    let mut wrong = Vec::new();
    for (
        number,
        Candidate {
            program, objection, ..
        },
    ) in candidates.iter().enumerate()
    {
        let is_apart = number == 0 && !Joint::could_take(program);
        if objection.is_some() || !(is_apart || together.contains(&number)) {
            continue;
        }
        let mut finding = Finding::new(
            Arc::clone(program),
            judges[number].judge(lab, (&**program).into(), pair)?,
        );
        if !is_apart || validate::differs(lab, host, &finding)? {
            validate::validate(lab, host, std::slice::from_mut(&mut finding))?;
        }
        wrong
            .extend((finding.judgement.verdict == Verdict::WrongCode).then_some((number, finding)));
    }
    Ok(wrong)
}

/// Notes in the program's origin each relaxation without which the verdict is another.
pub fn with_relaxations(
    lab: &Lab,
    host: &Host,
    mut finding: Finding,
    candidate: &Candidate,
) -> Result<Finding> {
    let (comparison, verdict) = (
        finding.judgement.comparison.clone(),
        finding.judgement.verdict,
    );
    let measure = finding.judgement.measure.clone();
    for (name, without) in &candidate.relaxations {
        let holds_without = |program: &Arc<Program>| {
            let other = Finding::new(
                Arc::clone(program),
                Judge::new(&measure).judge(lab, (&**program).into(), &comparison)?,
            );
            if verdict == Verdict::WrongCode {
                validate::differs(lab, host, &other)
            } else {
                Ok(other.judgement.verdict == verdict)
            }
        };
        if without.as_ref().map(holds_without).transpose()? != Some(true) {
            Arc::make_mut(&mut finding.program)
                .origin
                .relaxations
                .push((*name).to_owned());
        }
    }
    Ok(finding)
}
