//! Runs a batch's programs, to find wrong code and to tell which relaxations a finding needs.

use std::slice;
use std::sync::Arc;

use anyhow::Result;
use rand::seq::{IndexedRandom, IteratorRandom};

use crate::domain::{Comparison, Finding, Judgement, Kind, Program, Seed, Verdict};
use crate::generate::Candidate;
use crate::judge::{Judge, Subject};
use crate::language::harness::Joint;
use crate::toolchain::Lab;
use crate::validate::{self, Host};

/// The candidates that are wrong code under the two builds of `pair`, with their numbers.
/// Sanitizers run only on the programs whose two builds differ.
pub fn wrong_code(
    lab: &Lab,
    host: &Host,
    pair: &Comparison,
    candidates: &[Candidate],
    judges: &mut [Judge],
) -> Result<Vec<(usize, Finding)>> {
    // Nothing is known of the inputs that real code is meant for.
    let generated = candidates
        .iter()
        .enumerate()
        .filter(|(_, one)| !one.program.origin.is_real());
    let programs: Vec<&Program> = generated.clone().map(|(_, one)| &*one.program).collect();

    let builds = [&pair.suspect, &pair.references[0]];
    let disagreeing = validate::disagreeing(lab, host, builds, &programs)?;

    let mut wrong = Vec::new();
    for (place, (number, candidate)) in generated.enumerate() {
        // Of the programs that can't share a binary, only the first of a batch is run.
        let is_run_alone = place == 0 && !Joint::could_take(&candidate.program);
        let is_worth_judging = is_run_alone || disagreeing.contains(&place);
        if candidate.objection.is_some() || !is_worth_judging {
            continue;
        }

        let mut finding = judge_alone(lab, &mut judges[number], &candidate.program, pair)?;
        if !is_run_alone || validate::differs(lab, host, &finding)? {
            validate::validate(lab, host, slice::from_mut(&mut finding))?;
        }
        if finding.judgement.verdict == Verdict::WrongCode {
            wrong.push((number, finding));
        }
    }
    Ok(wrong)
}

/// One of the comparisons, with one of its references. The batch's first seed picks both.
pub fn pair(comparisons: &[Comparison], seeds: &[Seed]) -> Option<Comparison> {
    let mut rng = seeds.first()?.rng();
    let comparison = comparisons
        .iter()
        .filter(|comparison| comparison.kind != Kind::DeadCode)
        .choose(&mut rng)?;
    let reference = comparison.references.choose(&mut rng)?;

    Some(Comparison {
        references: vec![reference.clone()],
        ..comparison.clone()
    })
}

/// Notes in the program's origin each relaxation without which the verdict is another. One that
/// can't be undone counts as needed.
pub fn with_relaxations(
    lab: &Lab,
    host: &Host,
    mut finding: Finding,
    candidate: &Candidate,
) -> Result<Finding> {
    for (name, without_it) in &candidate.relaxations {
        let is_needed = match without_it {
            Some(program) => !has_same_verdict(lab, host, program, &finding.judgement)?,
            None => true,
        };

        if is_needed {
            let origin = &mut Arc::make_mut(&mut finding.program).origin;
            origin.relaxations.push((*name).to_owned());
        }
    }
    Ok(finding)
}

/// Whether `program` gets the verdict of `judgement` too.
fn has_same_verdict(
    lab: &Lab,
    host: &Host,
    program: &Arc<Program>,
    judgement: &Judgement,
) -> Result<bool> {
    let mut judge = Judge::new(&judgement.measure);
    let finding = judge_alone(lab, &mut judge, program, &judgement.comparison)?;

    if judgement.verdict == Verdict::WrongCode {
        validate::differs(lab, host, &finding)
    } else {
        Ok(finding.judgement.verdict == judgement.verdict)
    }
}

fn judge_alone(
    lab: &Lab,
    judge: &mut Judge,
    program: &Arc<Program>,
    comparison: &Comparison,
) -> Result<Finding> {
    let judgement = judge.judge(lab, Subject::from(program.as_ref()), comparison)?;
    Ok(Finding::new(Arc::clone(program), judgement))
}
