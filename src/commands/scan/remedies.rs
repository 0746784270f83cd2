//! Measures what a culprit's flags would do to the whole project.
//!
//! A flag that shrinks the functions of its own findings often makes others larger. So it is
//! advised only after every unit has been compiled with it.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;

use super::cache::Cache;
use super::judging::{Baseline, Hit};
use super::turns::Turns;
use crate::config::Settings;
use crate::domain::{Build, Side, Unit};
use crate::scan::Scanner;
use crate::toolchain::Lab;
use crate::{explain, language};

/// Flags, and the suspect that they are added to.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Remedy {
    pub suspect: Build,
    pub flags: Vec<String>,
}

/// What a remedy does to one unit.
pub(super) struct Effect<'a> {
    pub unit: &'a Unit,
    /// How many bytes the unit grows by. `None` if it no longer compiles.
    pub growth: Option<i64>,
}

pub(super) type Effects<'a> = HashMap<Remedy, Vec<Effect<'a>>>;

/// Compiles every unit with each culprit that is new to `effects`, that of the largest gap first.
pub(super) fn measure<'a>(
    turns: &Turns,
    hits: &[Hit],
    baselines: &[Baseline<'a>],
    effects: &mut Effects<'a>,
) -> Result<()> {
    let lab = &turns.env.lab;

    for hit in hits {
        let finding = turns.cache.store().finding(&hit.id)?;
        let Some(culprit) = finding.culprit() else {
            continue;
        };
        let flags = &culprit.flags;
        let remedy = Remedy {
            suspect: hit.suspect.clone(),
            flags: flags.clone(),
        };
        let is_new_remedy = culprit.side == Side::Suspect && !effects.contains_key(&remedy);
        if !is_new_remedy || !explain::has_known_flags(lab, &finding)? {
            continue;
        }

        // No unit is built like the reproducer of an image.
        let project = built_like(lab, &hit.suspect, baselines)?;
        if project.is_empty() {
            continue;
        }

        lab.control
            .report(format!("compiling every unit with {}", flags.join(" ")));
        let has_ended = turns.within(Duration::MAX, |timed| {
            let on_each_unit = timed.lab.map(&project, |baseline| {
                effect_on(&timed.settings, &timed.lab, turns.cache, baseline, flags)
            })?;
            effects.insert(remedy, on_each_unit);
            Ok(())
        })?;
        if !has_ended {
            break;
        }
    }
    Ok(())
}

/// One baseline for each unit that is built with `suspect`, or with its driver for the other
/// language, as `g++` is to `gcc`.
fn built_like<'b, 'a>(
    lab: &Lab,
    suspect: &Build,
    baselines: &'b [Baseline<'a>],
) -> Result<Vec<&'b Baseline<'a>>> {
    let compiler = lab.identify(suspect)?;
    let language = language::of_compiler_name(suspect.name());
    let mut seen = HashSet::new();
    let mut alike = Vec::new();

    for baseline in baselines {
        let other = &baseline.suspect;
        let has_same_flags = other.argv()[1..] == suspect.argv()[1..];
        if !has_same_flags {
            continue;
        }

        let is_counterpart = language::of_compiler_name(other.name()) != language
            && lab.identify(other)? == compiler;
        if (other == suspect || is_counterpart) && seen.insert(baseline.unit) {
            alike.push(baseline);
        }
    }
    Ok(alike)
}

fn effect_on<'a>(
    settings: &Settings,
    lab: &Lab,
    cache: &Cache,
    baseline: &Baseline<'a>,
    flags: &[String],
) -> Result<Effect<'a>> {
    let lab = lab.on_one_core();
    let unit = baseline.unit;
    let compile =
        |build: &Build, program: &_, role| cache.compile(&lab, unit, build, program, role);

    let remedied = unit.fit_build(&baseline.suspect).with(flags);
    let size = Scanner::new(&lab, unit, &settings.measure(), &compile).size_with(&remedied)?;
    Ok(Effect {
        unit,
        growth: size.map(|size| size as i64 - baseline.size as i64),
    })
}
