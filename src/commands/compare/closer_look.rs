//! What `compare` does with the programs that have changed: it runs them, and reduces examples.

use std::sync::Arc;

use anyhow::{Result, bail};
use parking_lot::Mutex;

use crate::commands::{Env, check, triage};
use crate::domain::{Build, Comparison, Finding, Kind, Problem, Program, Threshold, Unit, Verdict};
use crate::explain::Care;
use crate::guard::Unfit;
use crate::judge::Judge;
use crate::report::compare::{Example, Mover, Source};
use crate::toolchain::{Form, source};
use crate::triage::{Case, Learnt, Triage, TriageStage};
use crate::{language, validate};

/// Building a longer file under the sanitizers takes seconds, and it seldom links by itself.
const LONGEST_RUN: usize = 64 << 10;

/// So many movers are tried as an example, the shortest first.
const EXAMPLE_TRIES: usize = 3;

pub(super) fn judged(
    env: &Env,
    comparison: &Comparison,
    program: &Arc<Program>,
) -> Result<Finding> {
    let judgement = Judge::for_reading(&env.settings.measure()).judge(
        &env.lab,
        (&**program).into(),
        comparison,
    )?;
    Ok(Finding::new(Arc::clone(program), judgement))
}

/// Those of the programs on which the builds give different output, by their places.
pub(super) fn wrong_code(
    env: &Env,
    comparison: &Comparison,
    programs: &[&Arc<Program>],
) -> Result<Vec<(usize, Finding)>> {
    let Some(first) = programs.first() else {
        return Ok(Vec::new());
    };
    let host = env.machine.host(&env.lab, first.language())?;

    let all: Vec<&Program> = programs.iter().map(|program| &***program).collect();
    let has_batch = all.len() > 1;
    let disagreeing = if has_batch {
        validate::disagreeing(
            &env.lab,
            &host,
            [&comparison.suspect, &comparison.references[0]],
            &all,
        )?
    } else {
        Default::default()
    };

    let mut wrong = Vec::new();
    for (place, program) in programs.iter().enumerate() {
        let is_run_alone = !has_batch || !language::harness::Joint::could_take(program);
        if !is_run_alone && !disagreeing.contains(&place) {
            continue;
        }

        let mut finding = judged(env, comparison, program)?;
        if !is_run_alone || validate::differs(&env.lab, &host, &finding)? {
            triage::validate(env, std::slice::from_mut(&mut finding))?;
        }
        if finding.judgement.verdict == Verdict::WrongCode {
            wrong.push((place, finding));
        }
    }
    Ok(wrong)
}

/// A unit as a program of its own, with the comparison that has the unit's flags.
pub(super) fn whole_unit(
    env: &Env,
    comparison: &Comparison,
    unit: &Unit,
) -> Result<Option<(Arc<Program>, Comparison)>> {
    if !language::SCANNED.contains(&unit.language) {
        return Ok(None);
    }

    let fitted = unit.fit(comparison);
    let Ok(program) = source::preprocess(&env.lab, &fitted.references[0], unit, Form::Plain)?
    else {
        return Ok(None);
    };

    // Each is a trusted build, with flags that can't load, run or write anything.
    for words in fitted.builds().map(Build::words).chain([program.context()]) {
        env.lab.trust.note_typed(words);
    }
    Ok(Some((Arc::new(program), fitted)))
}

/// The unit as wrong code, if it is short enough to run, and running it shows that.
pub(super) fn wrong_unit(
    env: &Env,
    comparison: &Comparison,
    unit: &Unit,
) -> Result<Option<Finding>> {
    match whole_unit(env, comparison, unit)? {
        Some((program, fitted)) if program.source().len() <= LONGEST_RUN => {
            Ok(wrong_code(env, &fitted, &[&program])?
                .pop()
                .map(|(_, finding)| finding))
        }
        _ => Ok(None),
    }
}

/// A mover as a finding, whose suspect is the build that makes it larger. A real function is cut out
/// if it keeps its change that way, and is otherwise judged within its file.
pub(super) fn as_finding(env: &Env, comparison: &Comparison, mover: &Mover) -> Result<Finding> {
    let comparison = &towards_larger(comparison, mover);
    let unit = match &mover.source {
        Source::Program(program) => return judged(env, comparison, program),
        Source::Unit(unit) => unit,
    };

    let Some((whole, fitted)) = whole_unit(env, comparison, unit)? else {
        bail!(Problem::new(
            format!("{} can't be taken out of its project", unit.file),
            "choose a function in C or C++, or a generated program"
        ));
    };

    if let Some(cut) = cut_of(env, comparison, mover, unit, &whole)? {
        let finding = judged(env, &fitted, &Arc::new(cut))?;
        if finding.judgement.verdict == Verdict::Size {
            return Ok(finding);
        }
    }

    let measure = env
        .settings
        .measure()
        .narrowed(mover.name.clone(), Vec::new());
    let judgement = Judge::for_reading(&measure).judge(&env.lab, (&*whole).into(), &fitted)?;
    Ok(Finding::new(whole, judgement))
}

/// A function of the suite keeps its project's name and licence.
fn cut_of(
    env: &Env,
    comparison: &Comparison,
    mover: &Mover,
    unit: &Unit,
    whole: &Program,
) -> Result<Option<Program>> {
    if let Some(project) = env.suite.project(&mover.group)? {
        return env
            .suite
            .cut_named(&env.lab, &comparison.suspect, &project, unit, &mover.name);
    }

    let mut cuts = language::cut_functions(whole, LONGEST_RUN).into_iter();
    Ok(cuts
        .find(|(name, _)| *name == mover.name)
        .map(|(_, source)| whole.with_source(source)))
}

fn towards_larger(comparison: &Comparison, mover: &Mover) -> Comparison {
    if mover.growth() > 0 {
        return comparison.clone();
    }

    Comparison {
        suspect: comparison.references[0].clone(),
        references: vec![comparison.suspect.clone()],
        ..comparison.clone()
    }
}

/// Stores a mover. Only one that has grown is a fault, and gets a place in the inbox.
pub(super) fn save(env: &Env, finding: &Finding, has_grown: bool) -> Result<()> {
    if has_grown {
        check::save(env, &[], std::slice::from_ref(finding))
    } else {
        check::save_as_step(env, finding)
    }
}

/// Reduces one of `movers`, which have all grown or all shrunk.
pub(super) fn example(
    env: &Env,
    comparison: &Comparison,
    movers: &[&Mover],
) -> Result<Option<Example>> {
    for mover in movers.iter().take(EXAMPLE_TRIES) {
        let start = match as_finding(env, comparison, mover) {
            Err(error) if error.is::<Problem>() => continue,
            start => start?,
        };

        // A whole file would take minutes.
        let is_short =
            start.program.source().len() <= LONGEST_RUN && start.judgement.verdict == Verdict::Size;
        if is_short && let Some(finding) = reduced(env, &start)? {
            let has_grown = mover.growth() > 0;
            save(env, &finding, has_grown)?;
            return Ok(Some(Example { has_grown, finding }));
        }
    }
    Ok(None)
}

/// `None` if it is unfit to be reduced.
fn reduced(env: &Env, start: &Finding) -> Result<Option<Finding>> {
    let triage = Triage {
        lab: &env.lab,
        host: &*env.machine.host(&env.lab, start.program.language())?,
        suite: &env.suite,
        known: &[],
        care: Care::Thorough,
        tool: None,
    };

    // A gap of a byte or two would make a poor example, if the start has more.
    let gap = start.judgement.gap().unwrap_or(0).unsigned_abs();
    let bytes = gap.min(Threshold::for_campaign(Kind::Version).bytes);
    let case = Case {
        threshold: Threshold {
            bytes,
            percent: 0.0,
        },
        ..Case::new(start, None)
    };

    let result = Mutex::new(None);
    let ended = triage.run(TriageStage::Reduce, &[case], &|_, learnt| {
        if let Learnt::Reduced { result: step, .. } = learnt {
            *result.lock() = Some(step.finding.clone());
        }
        Ok(())
    });

    match ended {
        Err(error) if error.is::<Unfit>() => Ok(None),
        ended => ended.map(|()| result.into_inner().map(without_parent)),
    }
}

/// The steps before an example are not stored.
fn without_parent(mut finding: Finding) -> Finding {
    Arc::make_mut(&mut finding.program).origin.parent = None;
    finding
}
