//! What makes a toggle a culprit. Each answer comes from compiling the program alone.

use std::collections::HashMap;
use std::sync::OnceLock;

use anyhow::Result;
use parking_lot::Mutex;

use super::{Care, Progress};
use crate::domain::{
    Build, Closer, Culprit, CulpritName, Finding, Kind, Measure, Measurement, Outcome, Program,
    Side, Strength, counted,
};
use crate::process::End;
use crate::size;
use crate::toolchain::Lab;
use crate::toolchain::family::{self, Sort, Toggle};
use crate::toolchain::toggles;
use crate::validate::{self, Behaviour, Host, Rig};

/// On a gap of 2 bytes, an unrelated flag can save one.
pub(super) const LEAST_WIN: u64 = 2;

const PATIENCE: std::time::Duration = std::time::Duration::from_millis(500);

pub fn wins_back(suspect: u64, reference: u64, toggled: u64) -> bool {
    let won = suspect.saturating_sub(toggled);
    won >= LEAST_WIN && won * 2 >= suspect.saturating_sub(reference)
}

pub fn adds_half(suspect: u64, reference: u64, toggled: u64) -> bool {
    let added = toggled.saturating_sub(reference);
    added >= LEAST_WIN && added * 2 >= suspect.saturating_sub(reference)
}

pub struct Trial<'a> {
    pub lab: &'a Lab,
    pub finding: &'a Finding,
    /// The name of a culprit to look past.
    pub hidden: Option<&'a CulpritName>,
    host: &'a Host,
    /// What the reference compiles.
    other: &'a Program,
    compiled: Mutex<HashMap<(Side, Vec<String>), Measurement>>,
    /// What an earlier search of this finding has seen.
    progress: Option<&'a Progress>,
    baseline: OnceLock<Option<Baseline<'a>>>,
}

/// The inputs on which both builds end well and agree, with what they do.
struct Baseline<'a> {
    rig: Rig<'a>,
    inputs: Vec<Vec<String>>,
    behaviour: Vec<Behaviour>,
}

impl<'a> Trial<'a> {
    pub fn new(
        lab: &'a Lab,
        host: &'a Host,
        finding: &'a Finding,
        parent: Option<&'a Program>,
    ) -> Self {
        Self {
            lab,
            host,
            finding,
            hidden: None,
            other: parent
                .filter(|_| finding.judgement.comparison.kind == Kind::DeadCode)
                .unwrap_or(&finding.program),
            compiled: Mutex::default(),
            progress: None,
            baseline: OnceLock::new(),
        }
    }

    pub fn looking_past(self, hidden: Option<&'a CulpritName>) -> Self {
        Self { hidden, ..self }
    }

    pub fn resuming(self, progress: &'a Progress) -> Self {
        Self {
            progress: Some(progress),
            ..self
        }
    }

    /// Takes the build with a culprit toggled as compiled, so that it is not compiled again.
    pub fn remember(&self, culprit: &Culprit, toggled: Measurement) {
        self.compiled
            .lock()
            .insert((culprit.side, culprit.flags.clone()), toggled);
    }

    /// The evidence for a culprit that is known from another program, if it is no weaker here.
    pub fn weigh_known(&self, known: &Closer) -> Result<Option<Closer>> {
        let culprit = known.culprit.clone();
        let toggle = Toggle {
            name: culprit.name,
            flags: culprit.flags,
            is_off: known.strength == Strength::Weak,
            sort: Sort::Flag,
        };
        self.weigh(culprit.side, &toggle)
    }

    /// The side that gives another size when it compiles its program again, if one does.
    pub fn unsteady_side(&self, care: Care) -> Result<Option<Side>> {
        let times = match care {
            Care::Thorough => 4,
            Care::Routine => 2,
        };

        for (side, program) in [
            (Side::Suspect, &*self.finding.program),
            (Side::Reference, self.other),
        ] {
            let measured = self.finding.judgement.side(side);
            for _ in 0..times {
                // Most findings cost only a few compiles to explain, and this would double that.
                if care == Care::Routine && toggles::has_proved_steady(self.lab, &measured.build)? {
                    break;
                }
                if !toggles::size_repeats(self.lab, measured, program, self.measure())? {
                    return Ok(Some(side));
                }
            }
        }
        Ok(None)
    }

    pub fn measure(&self) -> &'a Measure {
        &self.finding.judgement.measure
    }

    pub fn compiles(&self) -> usize {
        self.compiled.lock().len()
    }

    /// Some toggles make a compiler loop. With no headers to read, a compile that takes long is one of those.
    pub(super) fn impatient<'p>(&self, programs: impl IntoIterator<Item = &'p Program>) -> Lab {
        let (mut lab, mut patience) = (self.lab.clone(), PATIENCE);
        for program in programs {
            if program.source().windows(7).any(|word| word == b"include") {
                return lab;
            }
            patience += PATIENCE / 10;
        }
        lab.limits.cpu = lab.limits.cpu.min(patience);
        lab
    }

    fn compile(&self, side: Side, flags: &[String]) -> Result<Measurement> {
        let (key, compiled) = ((side, flags.to_vec()), || self.compiled.lock());
        if let Some(known) = compiled().get(&key) {
            return Ok(known.clone());
        }

        let (program, build) = self.toggled(side, flags);
        let measurement = self.impatient([program]).compile(&build, program)?;
        if let Some(progress) = self.progress {
            progress.note(program, &build, measurement.size(self.measure()));
        }
        compiled().insert(key, measurement.clone());
        self.lab.control.report(format!(
            "{} tried",
            counted(self.compiles() as u64, "build")
        ));
        Ok(measurement)
    }

    fn toggled(&self, side: Side, flags: &[String]) -> (&Program, Build) {
        let program = if side == Side::Suspect {
            &self.finding.program
        } else {
            self.other
        };
        (program, self.finding.judgement.side(side).build.with(flags))
    }

    fn known_size(&self, side: Side, flags: &[String]) -> Option<Option<u64>> {
        let progress = self.progress?;
        let (program, build) = self.toggled(side, flags);
        progress.size(program, &build)
    }

    /// `None` if the compiler fails.
    pub(super) fn size(&self, side: Side, flags: &[String]) -> Result<Option<u64>> {
        match self.known_size(side, flags) {
            Some(size) => Ok(size),
            None => Ok(self.compile(side, flags)?.size(self.measure())),
        }
    }

    pub(super) fn is_refused(&self, side: Side, flags: &[String]) -> Result<bool> {
        Ok(self.compile(side, flags)?.outcome == Outcome::Rejected)
    }

    pub(super) fn has_failed(&self, side: Side, flags: &[String]) -> bool {
        self.compiled
            .lock()
            .get(&(side, flags.to_vec()))
            .is_some_and(|tried| tried.sizes.is_none())
            || self.known_size(side, flags) == Some(None)
    }

    /// Whether these flags leave a side's code and size as they are.
    pub fn is_inert(&self, side: Side, flags: &[String]) -> Result<bool> {
        Ok(self.is_same(
            &self.compile(side, flags)?,
            self.finding.judgement.side(side),
        ))
    }

    fn is_same(&self, one: &Measurement, other: &Measurement) -> bool {
        one.size(self.measure()) == other.size(self.measure())
            && size::judged_code(one, self.measure()) == size::judged_code(other, self.measure())
    }

    /// The evidence for a toggle on one side, by size and code alone.
    pub fn weigh(&self, side: Side, toggle: &Toggle) -> Result<Option<Closer>> {
        let judgement = &self.finding.judgement;
        let could_close =
            |size: u64| super::closes(side, judgement.sizes().unwrap_or_default(), size);
        if self
            .known_size(side, &toggle.flags)
            .is_some_and(|size| !size.is_some_and(could_close))
        {
            return Ok(None);
        }

        let toggled = self.compile(side, &toggle.flags)?;
        let (Some((suspect, reference)), Some(size)) =
            (judgement.sizes(), toggled.size(self.measure()))
        else {
            return Ok(None);
        };
        let strength = match side {
            Side::Suspect if wins_back(suspect, reference, size) => Strength::WinsBack,
            Side::Reference if self.is_same(&toggled, &judgement.suspect) => Strength::SameCode,
            Side::Reference
                if toggle.is_off
                    && adds_half(suspect, reference, size)
                    && self.is_inert(Side::Suspect, &toggle.flags)? =>
            {
                Strength::Weak
            }
            _ => return Ok(None),
        };
        Ok(Some(Closer {
            culprit: Culprit {
                name: toggle.name.clone(),
                side,
                flags: toggle.flags.clone(),
            },
            strength,
            size,
        }))
    }

    pub fn is_sound(&self, closer: &Closer) -> Result<bool> {
        Ok(self.is_telling(closer)? && self.is_right(&closer.culprit)?)
    }

    /// Whether a toggle that makes the suspect smaller has to do with the gap, and is not just a saving of its own.
    fn is_telling(&self, closer: &Closer) -> Result<bool> {
        let (judgement, Culprit { side, flags, .. }) = (&self.finding.judgement, &closer.culprit);
        let kind = judgement.comparison.kind;
        if *side == Side::Reference || kind == Kind::Cross {
            return Ok(true);
        }
        let (suspect, reference) = judgement.sizes().unwrap_or_default();
        let toggled = self.size(Side::Reference, flags)?;
        let is_off = toggles::find(self.lab, &judgement.suspect.build, flags)?
            .is_some_and(|toggle| toggle.is_off);
        // Switching on what the older release lacks, or has off too, can't say what that did better.
        if kind == Kind::Version && !is_off {
            let listed = toggles::find(self.lab, &judgement.reference.build, flags)?;
            let was_off = listed.is_some_and(|toggle| {
                family::driver(judgement.reference.compiler.family).shows_it_is_off(&toggle)
            });
            if was_off || toggled.is_none() {
                return Ok(false);
            }
        }
        // An older release may lack the option.
        Ok(toggled.is_none_or(|toggled| {
            closer.size.saturating_sub(toggled) * 2 <= suspect.saturating_sub(reference)
        }))
    }

    /// Whether a toggle gives the suspect the reference's very code.
    pub fn is_exact(&self, culprit: &Culprit) -> Result<bool> {
        Ok(self.is_same(
            &self.compile(culprit.side, &culprit.flags)?,
            &self.finding.judgement.reference,
        ))
    }

    /// Whether the toggled build exports what the plain one does and, where the program can be run, behaves the same.
    pub fn is_right(&self, culprit: &Culprit) -> Result<bool> {
        let (plain, toggled) = (
            self.finding.judgement.side(culprit.side),
            self.compile(culprit.side, &culprit.flags)?,
        );
        if !size::exports(&toggled.artifact).is_superset(&size::exports(&plain.artifact)) {
            return Ok(false);
        }
        // The code of a build that is being compared needs no run.
        if self
            .finding
            .judgement
            .sides()
            .iter()
            .any(|side| self.is_same(&toggled, side))
        {
            return Ok(true);
        }
        if self.baseline.get().is_none() {
            let _ = self.baseline.set(self.run_both()?);
        }
        let Some(Some(baseline)) = self.baseline.get() else {
            return Ok(true);
        };
        Ok(baseline
            .rig
            .behaviour(self.lab, &toggled.artifact, &baseline.inputs)?
            .as_ref()
            == Some(&baseline.behaviour))
    }

    fn run_both(&self) -> Result<Option<Baseline<'a>>> {
        let (program, judgement) = (&*self.finding.program, &self.finding.judgement);
        if validate::obstacle(self.lab, self.host, program, judgement)?.is_some() {
            return Ok(None);
        }
        let Ok(rig) = Rig::new(self.lab, self.host, program)? else {
            return Ok(None);
        };
        let tried: Vec<Vec<String>> = rig.inputs.iter().step_by(2).take(4).cloned().collect();
        let [ours, theirs] = judgement
            .sides()
            .map(|side| rig.behaviour(self.lab, &side.artifact, &tried));
        let (Some(ours), Some(theirs)) = (ours?, theirs?) else {
            return Ok(None);
        };
        let agreed = tried
            .iter()
            .cloned()
            .zip(ours.into_iter().zip(theirs))
            .filter(|(_, (ours, theirs))| ours == theirs && matches!(ours.0, End::Exited(_)));
        let (inputs, behaviour) = agreed.map(|(input, (ours, _))| (input, ours)).unzip();
        Ok(Some(Baseline {
            rig,
            inputs,
            behaviour,
        }))
    }
}
