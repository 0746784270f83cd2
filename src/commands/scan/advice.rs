//! What each cause is owed, and what its flag would do to the whole project.
//!
//! A flag that shrinks the functions of its own findings often makes others larger. So it is advised only after every
//! unit has been compiled with it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;

use super::turns::Turns;
use super::{Cache, Hit, Listener, Scanned};
use crate::commands::Env;
use crate::domain::{Build, CauseId, Culprit, Side, Unit};
use crate::explain;
use crate::language;
use crate::report::scan::{Net, Owed, Summary};
use crate::scan::Scanner;

/// A unit as a comparison's suspect compiles it.
pub(super) struct Baseline<'a> {
    pub unit: &'a Unit,
    /// Without the unit's own flags.
    pub suspect: Build,
    pub size: u64,
}

/// Flags, and the suspect that they are added to.
type Remedy = (Build, Vec<String>);

/// By remedy, how many bytes each unit grows by with it. `None` for a unit that no longer compiles.
#[derive(Default)]
pub(super) struct Effects<'a>(HashMap<Remedy, Vec<(&'a Unit, Option<i64>)>>);

/// Compiles every unit with each culprit that is new to `effects`, that of the largest gap first.
pub(super) fn measure_remedies<'a>(
    env: &Env,
    turns: &Turns,
    hits: &[Hit],
    baselines: &[Baseline<'a>],
    effects: &mut Effects<'a>,
) -> Result<()> {
    for hit in hits {
        let finding = turns.cache.store().finding(&hit.id)?;
        let Some(Culprit {
            side: Side::Suspect,
            flags,
            ..
        }) = finding.culprit()
        else {
            continue;
        };
        let remedy = (hit.suspect.clone(), flags.clone());
        if effects.0.contains_key(&remedy) || !explain::has_known_flags(&env.lab, &finding)? {
            continue;
        }

        env.lab
            .control
            .report(format!("compiling every unit with {}", flags.join(" ")));
        let project = built_like(env, &hit.suspect, baselines)?;
        let measure = |timed: &Env| {
            let changes = timed.lab.map(&project, |one| {
                Ok((one.unit, change(timed, turns.cache, one, flags)?))
            })?;
            effects.0.insert(remedy, changes);
            Ok(())
        };
        if !turns.within(Duration::MAX, measure)? {
            break;
        }
    }
    Ok(())
}

/// One baseline for each unit that has this suspect, or its driver for the other language.
fn built_like<'b, 'a>(
    env: &Env,
    suspect: &Build,
    baselines: &'b [Baseline<'a>],
) -> Result<Vec<&'b Baseline<'a>>> {
    let compiler = env.lab.identify(suspect)?;
    let mut seen = HashSet::new();
    let mut alike = Vec::new();
    for one in baselines
        .iter()
        .filter(|one| one.suspect.argv()[1..] == suspect.argv()[1..])
    {
        let is_counterpart = language::of_compiler_name(one.suspect.name())
            != language::of_compiler_name(suspect.name())
            && env.lab.identify(&one.suspect)? == compiler;
        if (one.suspect == *suspect || is_counterpart) && seen.insert(one.unit) {
            alike.push(one);
        }
    }
    Ok(alike)
}

fn change(env: &Env, cache: &Cache, baseline: &Baseline, flags: &[String]) -> Result<Option<i64>> {
    let lab = env.lab.on_one_core();
    let unit = baseline.unit;
    let compile =
        |build: &Build, program: &_, role| cache.compile(&lab, unit, build, program, role);
    let size = Scanner::new(&lab, unit, &env.settings.measure(), &compile)
        .size_with(&unit.fit_build(&baseline.suspect).with(flags))?;
    Ok(size.map(|size| size as i64 - baseline.size as i64))
}

pub(super) fn add_up(
    env: &Env,
    cache: &Cache,
    hits: &[Hit],
    effects: &Effects,
    summary: &mut Summary,
    listener: Listener,
) -> Result<()> {
    // One culprit can have several settings, and each wins back its own.
    let mut debts: BTreeMap<(CauseId, Vec<String>), Owed> = BTreeMap::new();
    // By cause and file, whether its first finding was of the whole, whose win includes those of its functions.
    let mut weighed = HashMap::new();
    for hit in hits {
        env.lab.control.check()?;
        let mut finding = hit.finding(&cache.store())?;
        std::sync::Arc::make_mut(&mut finding.program).origin.file = Some(hit.unit.file.clone());
        listener(Scanned::Finding(&finding))?;
        summary.count(&finding);
        summary.pending += u64::from(env.settings.triage() && finding.explanation.is_none());

        let cause = cache.store().cause(&finding.cause())?;
        let flags = finding
            .culprit()
            .map(|culprit| culprit.flags.clone())
            .unwrap_or_default();
        let key = (cause.id.clone(), flags.clone());
        let owed = debts
            .entry(key.clone())
            .or_insert_with(|| Owed::of(&cause, finding.culprit().cloned()));
        owed.findings += 1;
        owed.bytes += hit.owed;

        let judgement = &finding.judgement;
        let file = (key, hit.unit, &hit.suspect);
        let earlier_was_whole = weighed.get(&file).copied();
        weighed
            .entry(file)
            .or_insert(judgement.measure.function.is_none());

        let Some(closer) = finding
            .closer()
            .filter(|closer| closer.culprit.side == Side::Suspect)
        else {
            continue;
        };
        if earlier_was_whole != Some(true) {
            *owed.won_back.get_or_insert(0) +=
                judgement.sizes().unwrap_or_default().0 as i64 - closer.size as i64;
        }

        let Some(changes) = effects.0.get(&(hit.suspect.clone(), flags)) else {
            continue;
        };
        // The suspects of one cause can differ in their level. The figure is that of the largest gap's.
        if owed.net.is_none() {
            let keeps_meaning = explain::is_listed(
                &env.lab,
                &hit.unit.fit_build(&hit.suspect),
                &closer.culprit.flags,
            )?;
            owed.net = Some(Net::of(
                &hit.suspect,
                changes.iter().map(|(_, change)| *change),
                keeps_meaning,
            ));
        }
        if earlier_was_whole.is_none()
            && let Some((_, Some(change))) = changes.iter().find(|(unit, _)| *unit == hit.unit)
        {
            *owed.won_in_files.get_or_insert(0) -= change;
        }
    }

    summary.causes = debts.into_values().collect();
    summary
        .causes
        .sort_by_key(|owed| std::cmp::Reverse(owed.bytes));
    Ok(())
}
