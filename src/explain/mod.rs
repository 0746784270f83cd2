//! Finds the culprit: the pass, flag or parameter whose toggling closes a gap.

mod finding_batch;
mod leads;
mod progress;
mod search;
mod trial;

use std::collections::HashSet;

use anyhow::Result;

pub use finding_batch::closes;
pub use progress::Progress;
pub use trial::{Trial, adds_half, wins_back};

use crate::domain::{
    Build, Culprit, CulpritName, Explanation, Finding, Kind, Parting, Side, Strength, Verdict,
};
use crate::toolchain::Lab;
use crate::toolchain::family::{self, Sort, Toggle};
use crate::toolchain::options::{self, Flag};
use crate::toolchain::toggles;
use finding_batch::FindingBatch;
use leads::Differences;
use search::Search;

/// How many other toggles that close the gap are kept as evidence.
const KEPT: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Only the known culprits.
    Known,
    /// It stops at the first round that gives strong evidence.
    Search,
    /// The same for a campaign, where the first known culprit that fits is enough, and no others are listed beside it.
    Quick,
    /// The known culprits and the usual ones, for a program whose larger form has had the whole search.
    Again,
    /// Every candidate, one at a time. It is the benchmark's baseline.
    InTurn,
}

/// How much time one answer is worth.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Care {
    /// The user waits for this one finding.
    Thorough,
    /// It is one of many, in a campaign or a scan. A compiler that has proved steady is not checked
    /// again, and only [`Effort::Search`] tries the flags that neither build has on.
    Routine,
}

/// `known` are tried first.
pub fn explain<'a>(
    trial: &'a Trial<'a>,
    known: &[Culprit],
    effort: Effort,
    care: Care,
) -> Result<Explanation> {
    let mut explained = Explanation::default();
    explain_each(
        std::slice::from_ref(trial),
        known,
        effort,
        care,
        &mut |_, explanation| {
            explained = explanation;
            Ok(())
        },
    )?;
    Ok(explained)
}

/// Hears of an explanation as soon as it is whole, with the number of its trial.
pub type Report<'r> = &'r mut dyn FnMut(usize, Explanation) -> Result<()>;

/// For findings of one comparison and one verdict. Those with the same builds cost far less together than one by one.
pub fn explain_each<'a>(
    trials: &'a [Trial<'a>],
    known: &[Culprit],
    effort: Effort,
    care: Care,
    report: Report,
) -> Result<()> {
    if trials
        .iter()
        .all(|trial| trial.finding.judgement.verdict == Verdict::Size)
    {
        // Where sizes vary by themselves, some toggle will seem to close the gap.
        let mut checked = |number: usize, explanation: Explanation| {
            let is_wanted = explanation.searched || explanation.culprit().is_some();
            let unsteady = if is_wanted && effort != Effort::Again {
                trials[number].unsteady_side(care)?
            } else {
                None
            };
            report(
                number,
                unsteady.map_or(explanation, Explanation::of_unsteady),
            )
        };
        return FindingBatch::of(trials)?
            .iter()
            .try_for_each(|pool| search(pool, known, effort, care, &mut checked));
    }
    trials.iter().enumerate().try_for_each(|(number, trial)| {
        let pass = trial
            .finding
            .judgement
            .failed()
            .and_then(|side| family::crashed_pass(&side.output));
        report(
            number,
            Explanation {
                searched: true,
                pass,
                ..Explanation::default()
            },
        )
    })
}

/// The rounds of the search, the likeliest toggles first.
fn search(
    pool: &FindingBatch,
    known: &[Culprit],
    effort: Effort,
    care: Care,
    report: Report,
) -> Result<()> {
    let (lab, judgement) = (pool.lab(), &pool.first().finding.judgement);
    let mut finish = |search: &mut Search, evidence, searched| {
        search
            .finish(evidence, searched)?
            .into_iter()
            .try_for_each(|(number, explanation)| report(number, explanation))
    };
    // The reference of a cross comparison is another compiler, and that of dead code is the same build.
    let sides: &[Side] = if matches!(judgement.comparison.kind, Kind::Cross | Kind::DeadCode) {
        &[Side::Suspect]
    } else {
        &[Side::Suspect, Side::Reference]
    };
    let lists = lab.map(sides, |&side| {
        toggles::list(lab, &judgement.side(side).build)
    })?;
    let all: Vec<(Side, &Toggle)> = sides
        .iter()
        .zip(&lists)
        .flat_map(|(&side, list)| list.iter().map(move |toggle| (side, toggle)))
        .collect();
    let pick = |wanted: &dyn Fn(Side, &Toggle) -> bool| -> Vec<(Side, &Toggle)> {
        all.iter()
            .copied()
            .filter(|(side, toggle)| wanted(*side, toggle))
            .collect()
    };
    let mut search = Search::new(pool, if effort == Effort::Quick { 1 } else { KEPT });
    if effort == Effort::InTurn {
        search.singly(
            &search.open(),
            &pick(&|_, toggle| toggle.sort != Sort::Essential),
        )?;
        return finish(&mut search, None, true);
    }

    search.looks_past_openers = effort == Effort::Search;

    // What the user put on only one command line is what they are asking about.
    let differences = Differences::of(judgement);
    let is_one_compiler =
        sides.len() == 2 && judgement.suspect.compiler == judgement.reference.compiler;
    let copied = if is_one_compiler {
        differences.as_toggles(&all)
    } else {
        Vec::new()
    };
    let typed: Vec<_> = differences
        .among(&all)
        .into_iter()
        .chain(copied.iter().map(|(side, own)| (*side, own)))
        .collect();
    search.singly(&search.open(), &typed)?;
    finish(&mut search, Some(Strength::SameCode), true)?;

    if effort == Effort::Search && is_one_compiler {
        for number in search.open() {
            if let Some(parting) = parting(lab, pool.trial(number).finding, None)? {
                search.singly_if_exact(
                    number,
                    &leads::of_pass(judgement.suspect.compiler.family, &parting, &all),
                )?;
            }
        }
        finish(&mut search, Some(Strength::SameCode), true)?;
    }

    // A known culprit counts only if this compiler lists it, since a workspace can be a stranger's.
    let listed = |culprit: &Culprit| {
        pick(&|side, toggle| culprit.side == side && culprit.flags == toggle.flags)
    };
    for some in known.chunks(if effort == Effort::Quick {
        1
    } else {
        usize::MAX
    }) {
        let lacking = search.lacking(Strength::SameCode)?;
        search.singly(&lacking, &some.iter().flat_map(listed).collect::<Vec<_>>())?;
    }
    let usual = |side: Side| pick(&|own, toggle| own == side && toggle.sort.is_usual());
    if effort == Effort::Again {
        search.singly(&search.open(), &usual(Side::Suspect))?;
    }
    let enough = match effort {
        Effort::Known => return finish(&mut search, None, false),
        Effort::Again => Strength::Weak,
        _ => Strength::SameCode,
    };
    finish(&mut search, Some(enough), false)?;
    let flags: Vec<HashSet<&Vec<String>>> = lists
        .iter()
        .map(|list| list.iter().map(|toggle| &toggle.flags).collect())
        .collect();
    let differs = |toggle: &Toggle| {
        judgement.comparison.kind == Kind::Pipeline
            && toggle.sort == Sort::Flag
            && !flags.iter().all(|own| own.contains(&toggle.flags))
    };
    // What neither build does may close the gap, but did not open it.
    let is_off_in_both = |toggle: &Toggle| {
        sides.len() == 2
            && toggle.sort == Sort::Flag
            && !toggle.is_off
            && flags.iter().all(|own| own.contains(&toggle.flags))
    };
    for &side in sides {
        let lacking = search.lacking(Strength::WinsBack)?;
        search.singly(&lacking, &usual(side))?;
        let lacking = if side == Side::Suspect {
            search.lacking(Strength::WinsBack)?
        } else {
            lacking
        };
        search.in_groups(
            &lacking,
            side,
            pick(&|own, toggle| own == side && differs(toggle)),
        )?;
        finish(&mut search, Some(Strength::WinsBack), true)?;
    }
    for sorts in [
        &[Sort::Flag, Sort::Pass][..],
        &[Sort::Lowered, Sort::Raised, Sort::Broad],
    ] {
        for &side in sides {
            // To make the reference larger, something has to be switched off.
            let fits = |own, toggle: &Toggle| {
                own == side
                    && sorts.contains(&toggle.sort)
                    && !is_off_in_both(toggle)
                    && (side == Side::Suspect || toggle.is_off || toggle.sort == Sort::Flag)
            };
            let lacking = search.lacking(Strength::SameCode)?;
            search.in_groups(&lacking, side, pick(&fits))?;
        }
        search.looks_past_openers = false;
        finish(&mut search, Some(Strength::Weak), true)?;
    }
    let mut halves = usual(Side::Suspect);
    halves.retain(|(_, toggle)| !toggle.is_off);
    let pairs: Vec<Toggle> = halves
        .iter()
        .enumerate()
        .flat_map(|(at, (_, one))| {
            halves[..at]
                .iter()
                .filter(|(_, other)| other.name != one.name)
                .map(|(_, other)| pair(other, one))
        })
        .collect();
    search.singly(
        &search.open(),
        &pairs
            .iter()
            .map(|toggle| (Side::Suspect, toggle))
            .collect::<Vec<_>>(),
    )?;
    if effort == Effort::Search || care == Care::Thorough {
        let lacking = search.lacking(Strength::Weak)?;
        search.in_groups(
            &lacking,
            Side::Suspect,
            pick(&|side, toggle| side == Side::Suspect && is_off_in_both(toggle)),
        )?;
    }
    finish(&mut search, None, true)
}

/// For clang, the IR before and after the pass where the builds part. It is always the IR of one of those two.
pub fn parting(lab: &Lab, finding: &Finding, culprit: Option<&Culprit>) -> Result<Option<Parting>> {
    let judgement = &finding.judgement;
    if judgement.verdict != Verdict::Size {
        return Ok(None);
    }
    if judgement.against.is_none() && judgement.suspect.compiler == judgement.reference.compiler {
        let builds = judgement.sides().map(|side| &side.build);
        return toggles::parting(
            lab,
            builds,
            &finding.program,
            culprit.map(|culprit| &culprit.name),
        );
    }

    // The IR of two releases differs from the start. The culprit then tells which pass to show, in its own side.
    let Some(Culprit { side, flags, .. }) = culprit else {
        return Ok(None);
    };
    let own = &judgement.side(*side).build;
    let parting = toggles::parting(lab, [own, &own.with(flags)], &finding.program, None)?;
    Ok(parting.filter(|parting| parting.build == own.text()))
}

/// Whether each word of a finding's culprit is one that its compiler lists, or that its builds have. A workspace can be
/// a stranger's, so no other may reach a command line.
pub fn has_known_flags(lab: &Lab, finding: &Finding) -> Result<bool> {
    let Some(culprit) = finding.culprit() else {
        return Ok(true);
    };
    let judgement = &finding.judgement;
    let typed: Vec<Flag> = judgement
        .sides()
        .into_iter()
        .flat_map(|side| options::parse(side.build.argv()))
        .collect();
    let is_typed = options::parse(&culprit.flags)
        .iter()
        .all(|flag| flag.word.starts_with('-') && typed.contains(flag));
    Ok(is_typed || is_listed(lab, &judgement.side(culprit.side).build, &culprit.flags)?)
}

/// Whether `flags` are all among the toggles of `build`'s compiler, none of which changes the ABI or what a program means.
pub fn is_listed(lab: &Lab, build: &Build, flags: &[String]) -> Result<bool> {
    let listed: Vec<Flag> = toggles::list(lab, build)?
        .iter()
        .flat_map(|toggle| options::parse(&toggle.flags))
        .collect();
    Ok(options::parse(flags)
        .iter()
        .all(|flag| listed.contains(flag)))
}

/// Two toggles of single optimisations, as one.
fn pair(one: &Toggle, other: &Toggle) -> Toggle {
    Toggle {
        name: CulpritName::pair(&one.name.parts()[0], &other.name.parts()[0]),
        flags: [&one.flags[..], &other.flags].concat(),
        is_off: false,
        sort: Sort::Broad,
    }
}
