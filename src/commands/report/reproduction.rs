//! Asks the blamed compiler's driver for a reproducer and a regression test.

use anyhow::Result;

use crate::commands::Env;
use crate::domain::{Finding, Kind, Problem, Side, Verdict};
use crate::process::Cancelled;
use crate::report::filing::Filing;
use crate::toolchain::family::{self, Fault, Reproduction};
use crate::validate::Host;
use crate::{date, explain};

/// No suite would take a test with more bytes of source.
const LONGEST_SOURCE: usize = 16 << 10;

/// So many toggles are tried on a test.
const MOST_TOGGLES: usize = 2;

/// Whatever goes wrong here costs the report only its test.
pub fn reproduction(
    env: &Env,
    host: &Host,
    filing: &Filing,
    may_reduce: bool,
) -> Result<Reproduction> {
    let finding = &filing.finding;
    if !matches!(finding.judgement.verdict, Verdict::Size | Verdict::Crash) {
        return Ok(Reproduction::without_test(
            "only a gap in size or a crash gets one",
        ));
    }
    if finding.program.source().len() > LONGEST_SOURCE {
        return Ok(Reproduction::without_test(
            "the program is too long for one",
        ));
    }

    env.lab.control.report("making a test");
    let driver = family::driver(finding.key().family);
    match fault(env, host, filing, may_reduce).and_then(|fault| driver.reproduce(&env.lab, &fault))
    {
        Err(error) if !error.is::<Cancelled>() => {
            Ok(Reproduction::without_test(Problem::of(&error).message))
        }
        made => made,
    }
}

fn fault<'a>(env: &Env, host: &Host, filing: &'a Filing, may_reduce: bool) -> Result<Fault<'a>> {
    let finding = &filing.finding;
    let judgement = &finding.judgement;

    let [mut bad, mut good] = match &filing.history {
        Some(history) => date::other_releases(&env.lab, host, judgement, history)?,
        None => Default::default(),
    };
    bad.insert(0, judgement.blamed().build.clone());
    if judgement.comparison.kind == Kind::Version && judgement.blamed() == &judgement.suspect {
        good.push(judgement.reference.build.clone());
    }

    Ok(Fault {
        finding,
        reference_program: filing.parent.as_ref().unwrap_or(&finding.program),
        bad,
        good,
        toggles: toggles(env, finding)?,
        may_reduce,
    })
}

/// The flags that close the gap on the suspect. A workspace can be a stranger's, so they are checked.
fn toggles(env: &Env, finding: &Finding) -> Result<Vec<Vec<String>>> {
    let closers = finding
        .explanation
        .iter()
        .flat_map(|explanation| &explanation.closers);
    let culprits = closers.map(|closer| &closer.culprit);

    let mut toggles = Vec::new();
    for culprit in culprits
        .filter(|culprit| culprit.side == Side::Suspect)
        .take(MOST_TOGGLES)
    {
        if explain::are_known_flags(&env.lab, &finding.judgement, culprit)? {
            toggles.push(culprit.flags.clone());
        }
    }
    Ok(toggles)
}
