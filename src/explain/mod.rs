//! Finds the culprit: the pass, flag or parameter whose toggling closes a gap.

mod trial;

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

pub use trial::{Trial, adds_half, wins_back};

use crate::domain::{Alternative, Culprit, Explanation, Finding, Kind, Parting, Side, Strength, Verdict};
use crate::toolchain::Lab;
use crate::toolchain::family::{self, Sort, Toggle};

/// How many toggles one compile tries at first.
const GROUP: usize = 48;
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

/// `known` are tried first. `hidden` names a culprit to look past.
pub fn explain<'a>(
    trial: &'a Trial<'a>,
    known: &[Culprit],
    hidden: Option<&str>,
    effort: Effort,
) -> Result<Explanation> {
    let judgement = &trial.finding.judgement;
    if judgement.verdict != Verdict::Size {
        return Ok(Explanation {
            searched: true,
            pass: judgement.failed().and_then(|side| family::crashed_pass(&side.output)),
            ..Explanation::default()
        });
    }
    // The reference of a cross comparison is another compiler, and that of dead code is the same build.
    let sides: &[Side] = if matches!(judgement.comparison.kind, Kind::Cross | Kind::DeadCode) {
        &[Side::Suspect]
    } else {
        &[Side::Suspect, Side::Reference]
    };
    let lists = trial.lab.map(sides, |&side| trial.lab.toggles(&judgement.side(side).build))?;
    let all: Vec<(Side, &Toggle)> = sides
        .iter()
        .zip(&lists)
        .flat_map(|(&side, list)| list.iter().map(move |toggle| (side, toggle)))
        .filter(|(_, toggle)| Some(toggle.name.as_str()) != hidden)
        .collect();
    let pick = |wanted: &dyn Fn(Side, &Toggle) -> bool| -> Vec<(Side, &Toggle)> {
        all.iter().copied().filter(|(side, toggle)| wanted(*side, toggle)).collect()
    };
    let mut search = Search { trial, found: BTreeMap::new(), kept: if effort == Effort::Quick { 1 } else { KEPT } };

    if effort == Effort::InTurn {
        search.singly(&all)?;
        return search.finish(true);
    }
    // A known culprit counts only if this compiler lists it, since a workspace can be a stranger's.
    let listed = |culprit: &Culprit| pick(&|side, toggle| culprit.side == side && culprit.flags == toggle.flags);
    for some in known.chunks(if effort == Effort::Quick { 1 } else { usize::MAX }) {
        if !search.has(Strength::SameCode)? {
            search.singly(&some.iter().flat_map(listed).collect::<Vec<_>>())?;
        }
    }
    if effort == Effort::Again {
        search.singly(&pick(&|side, toggle| toggle.sort.is_usual() && side == Side::Suspect))?;
    }
    if effort == Effort::Known
        || search.has(if effort == Effort::Again { Strength::Weak } else { Strength::SameCode })?
    {
        return search.finish(false);
    }
    let flags: Vec<HashSet<&Vec<String>>> =
        lists.iter().map(|list| list.iter().map(|toggle| &toggle.flags).collect()).collect();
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
    search.singly(&pick(&|side, toggle| toggle.sort.is_usual() && side == Side::Suspect))?;
    for &side in sides {
        if !search.has(Strength::WinsBack)? {
            search.singly(&pick(&|own, toggle| own == side && toggle.sort.is_usual()))?;
            search.in_groups(side, pick(&|own, toggle| own == side && differs(toggle)))?;
        }
    }
    for sorts in [&[Sort::Flag, Sort::Pass][..], &[Sort::Lowered, Sort::Raised, Sort::Broad]] {
        for &side in sides {
            if !search.has(Strength::SameCode)? {
                // To make the reference larger, something has to be switched off.
                search.in_groups(
                    side,
                    pick(&|own, toggle| {
                        own == side
                            && sorts.contains(&toggle.sort)
                            && !is_off_in_both(toggle)
                            && (side == Side::Suspect || toggle.is_off || toggle.sort == Sort::Flag)
                    }),
                )?;
            }
        }
        if search.has(Strength::Weak)? {
            return search.finish(true);
        }
    }
    let usual = pick(&|side, toggle| side == Side::Suspect && toggle.sort.is_usual() && !toggle.is_off);
    let pairs: Vec<Toggle> = usual
        .iter()
        .enumerate()
        .flat_map(|(at, (_, one))| {
            usual[..at].iter().filter(|(_, other)| other.name != one.name).map(|(_, other)| pair(other, one))
        })
        .collect();
    search.singly(&pairs.iter().map(|toggle| (Side::Suspect, toggle)).collect::<Vec<_>>())?;
    if (effort == Effort::Search || trial.lab.is_by_hand()) && !search.has(Strength::Weak)? {
        search.in_groups(Side::Suspect, pick(&|side, toggle| side == Side::Suspect && is_off_in_both(toggle)))?;
    }
    search.finish(true)
}

/// For clang, the IR before and after the pass where the builds part.
pub fn parting(lab: &Lab, finding: &Finding, culprit: Option<&Culprit>) -> Result<Option<Parting>> {
    let judgement = &finding.judgement;
    let [ours, theirs] = match culprit {
        // The builds to set side by side are those that it alone parts.
        Some(Culprit { side, flags, .. }) => {
            [judgement.side(*side).build.clone(), judgement.side(*side).build.with(flags)]
        }
        None if judgement.verdict == Verdict::Size && judgement.comparison.kind == Kind::Pipeline => {
            judgement.sides().map(|side| side.build.clone())
        }
        None => return Ok(None),
    };
    lab.parting([&ours, &theirs], &finding.program)
}

fn pair(one: &Toggle, other: &Toggle) -> Toggle {
    let mut names = [one.name.as_str(), other.name.as_str()];
    names.sort_unstable();
    Toggle { name: names.join("+"), flags: [&one.flags[..], &other.flags].concat(), is_off: false, sort: Sort::Broad }
}

/// The fixed rule for picking among the toggles that close a gap. The least comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Precedence {
    strength: Strength,
    is_inexact: bool,
    sort: Sort,
    gap_left: u64,
    name: String,
    flags: Vec<String>,
}

struct Search<'a> {
    trial: &'a Trial<'a>,
    found: BTreeMap<Precedence, Alternative>,
    kept: usize,
}

impl Search<'_> {
    fn singly(&mut self, toggles: &[(Side, &Toggle)]) -> Result<()> {
        let trial = self.trial;
        let (suspect, reference) = trial.finding.judgement.sizes().unwrap_or_default();
        let weighed = trial
            .lab
            .map(toggles, |(side, toggle)| Ok(trial.weigh(*side, toggle)?.map(|closer| (toggle.sort, closer))))?;
        for (sort, closer) in weighed.into_iter().flatten() {
            let left = if closer.culprit.side == Side::Suspect {
                closer.size.saturating_sub(reference)
            } else {
                closer.size.abs_diff(suspect)
            };
            let Culprit { name, flags, .. } = closer.culprit.clone();
            let is_inexact = !trial.is_exact(&closer.culprit)?;
            self.found.insert(
                Precedence { strength: closer.strength, is_inexact, sort, gap_left: left, name, flags },
                closer,
            );
        }
        Ok(())
    }

    /// Most toggles do nothing to a small program, so a group that shows no promise is dropped whole, and the rest are split.
    fn in_groups(&mut self, side: Side, mut toggles: Vec<(Side, &Toggle)>) -> Result<()> {
        let (trial, mut singles) = (self.trial, Vec::new());
        let build = &trial.finding.judgement.side(side).build;
        let spoilers = trial.lab.spoilers(build)?;
        toggles.retain(|(_, toggle)| !spoilers.contains(&toggle.flags));
        toggles.sort_by_key(|(_, toggle)| toggle.sort);
        let mut groups: Vec<&[(Side, &Toggle)]> =
            toggles.chunk_by(|a, b| a.1.sort == b.1.sort).flat_map(|same| same.chunks(GROUP)).collect();
        while !groups.is_empty() {
            singles.extend(groups.extract_if(.., |group| group.len() <= 2).flatten().copied());
            let flags = |group: &[(Side, &Toggle)]| {
                group.iter().flat_map(|(_, toggle)| toggle.flags.clone()).collect::<Vec<_>>()
            };
            let promising = trial.lab.map(&groups, |group| trial.is_promising(side, &flags(group)))?;
            groups = groups
                .into_iter()
                .zip(promising)
                .filter(|(_, promising)| *promising)
                .flat_map(|(group, _)| group.chunks(group.len().div_ceil(3)))
                .collect();
        }
        self.singly(&singles)?;
        for (_, toggle) in singles {
            if trial.fails(side, &toggle.flags)? {
                trial.lab.note_spoiler(build, toggle)?;
            }
        }
        Ok(())
    }

    /// Whether there is a culprit with at least this evidence. Toggles that are not sound are dropped on the way.
    fn has(&mut self, strength: Strength) -> Result<bool> {
        while let Some(best) = self.found.first_entry().filter(|best| best.get().strength <= strength) {
            if self.trial.is_sound(best.get())? {
                return Ok(true);
            }
            best.remove();
        }
        Ok(false)
    }

    fn finish(mut self, searched: bool) -> Result<Explanation> {
        self.has(Strength::Weak)?;
        let mut closers = Vec::new();
        for closer in self.found.into_values().take(self.kept) {
            if self.trial.is_sound(&closer)? {
                closers.push(closer);
            }
        }
        Ok(Explanation { closers, searched, ..Explanation::default() })
    }
}
