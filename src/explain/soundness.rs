//! Checks that a toggle which closes a gap has to do with that gap, and leaves the code right.

use anyhow::Result;

use super::Trial;
use crate::domain::{Closer, Culprit, Kind, Measurement, Side};
use crate::process::End;
use crate::size;
use crate::toolchain::{family, toggles};
use crate::validate::{Behaviour, Rig};

/// A toggled build is run on every second input, up to so many.
const MOST_INPUTS: usize = 4;

/// The inputs on which both of a finding's builds end well and agree, with what they do.
pub(super) struct Baseline<'a> {
    rig: Rig<'a>,
    inputs: Vec<Vec<String>>,
    behaviour: Vec<Behaviour>,
}

impl<'a> Trial<'a> {
    /// Whether a toggle that closes the gap may be named as its culprit.
    pub fn is_sound(&self, closer: &Closer) -> Result<bool> {
        Ok(self.is_about_the_gap(closer)? && self.is_right(&closer.culprit)?)
    }

    /// Whether a toggle that makes the suspect smaller has to do with the gap, and is not just a
    /// saving of its own. Such a saving would leave most of the gap if both sides had it.
    fn is_about_the_gap(&self, closer: &Closer) -> Result<bool> {
        let judgement = &self.finding.judgement;
        let kind = judgement.comparison.kind;
        let flags = &closer.culprit.flags;
        if closer.culprit.side == Side::Reference || kind == Kind::Cross {
            return Ok(true);
        }

        let toggled_reference = self.size(Side::Reference, flags)?;
        let switches_off = toggles::find(self.lab, &judgement.suspect.build, flags)?
            .is_some_and(|toggle| toggle.is_off);

        // Switching on what the older release lacks, or has off too, can't say what that release
        // did better.
        if kind == Kind::Version
            && !switches_off
            && (self.is_off_in_reference(flags)? || toggled_reference.is_none())
        {
            return Ok(false);
        }

        // An older release may lack the option.
        let Some(toggled_reference) = toggled_reference else {
            return Ok(true);
        };
        let (suspect, reference) = self.sizes();
        let gap_with_both_toggled = closer.size.saturating_sub(toggled_reference);
        Ok(gap_with_both_toggled * 2 <= suspect.saturating_sub(reference))
    }

    /// Whether the reference's compiler shows that it has off what these flags switch on.
    fn is_off_in_reference(&self, flags: &[String]) -> Result<bool> {
        let reference = &self.finding.judgement.reference;
        let driver = family::driver(reference.compiler.family);

        let listed = toggles::find(self.lab, &reference.build, flags)?;
        Ok(listed.is_some_and(|toggle| driver.shows_it_is_off(&toggle)))
    }

    /// Whether the toggled build exports what the plain one does and, where the program can be run,
    /// behaves the same.
    pub fn is_right(&self, culprit: &Culprit) -> Result<bool> {
        let judgement = &self.finding.judgement;
        let plain = judgement.side(culprit.side);
        let toggled = self.compile(culprit.side, &culprit.flags)?;
        if !size::exports(&toggled.artifact).is_superset(&size::exports(&plain.artifact)) {
            return Ok(false);
        }

        // The code of a build that is being compared needs no run.
        let has_its_code = |side: &Measurement| self.is_same_code(&toggled, side);
        if judgement.sides().into_iter().any(has_its_code) {
            return Ok(true);
        }

        let Some(baseline) = self.baseline()? else {
            return Ok(true);
        };
        let rig = &baseline.rig;
        let behaviour = rig.behaviour(self.lab, &toggled, &baseline.inputs)?;
        Ok(behaviour.as_ref() == Some(&baseline.behaviour))
    }

    /// `None` if the program can't be run.
    fn baseline(&self) -> Result<Option<&Baseline<'a>>> {
        if self.baseline.get().is_none() {
            let baseline = self.run_both_sides()?;
            self.baseline.get_or_init(|| baseline);
        }
        Ok(self.baseline.get().and_then(Option::as_ref))
    }

    fn run_both_sides(&self) -> Result<Option<Baseline<'a>>> {
        let program = &*self.finding.program;
        let judgement = &self.finding.judgement;
        let Ok(rig) = Rig::for_builds_of(self.lab, self.host, program, judgement)? else {
            return Ok(None);
        };

        let every_second = rig.inputs.iter().step_by(2);
        let inputs: Vec<Vec<String>> = every_second.take(MOST_INPUTS).cloned().collect();
        let [suspect, reference] = judgement
            .sides()
            .map(|side| rig.behaviour(self.lab, side, &inputs));
        let (Some(suspect), Some(reference)) = (suspect?, reference?) else {
            return Ok(None);
        };

        let mut baseline = Baseline {
            rig,
            inputs: Vec::new(),
            behaviour: Vec::new(),
        };
        let runs = suspect.into_iter().zip(reference);
        for (input, (suspect, reference)) in inputs.into_iter().zip(runs) {
            let ends_well = matches!(suspect, (End::Exited(_), _));
            if ends_well && suspect == reference {
                baseline.inputs.push(input);
                baseline.behaviour.push(suspect);
            }
        }
        Ok(Some(baseline))
    }
}
