//! Looks for flags that make an image smaller. Each counts only after the project has been linked with it.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use anyhow::Result;

use crate::commands::Env;
use crate::commands::scan::turns;
use crate::commands::triage::known_culprits;
use crate::domain::{Build, Culprit, Side};
use crate::process::Limits;
use crate::report::scan::{Advice, Owed, Step};
use crate::scan::{Built, Project, Tuning};
use crate::toolchain::{Lab, family, toggles};

/// A flag is worth naming if it wins so many bytes, and one in so many of the image's.
const LEAST_BYTES: u64 = 4;
const LEAST_SHARE: u64 = 2000;

/// A flag can make a compiler hang. So a build may take only so many times the first one's CPU
/// time, and a little more.
const MOST_SLOWDOWN: u32 = 4;
const EXTRA_TIME: Duration = Duration::from_secs(10);

pub(super) struct Search<'a> {
    pub env: &'a Env,
    pub project: &'a Project,
    pub suspect: &'a Build,
    pub test: Option<&'a str>,
    pub time: Duration,
}

impl Search<'_> {
    /// `plain` is the suspect's image with no flag added. There is no advice for a compiler that lists no toggles.
    pub fn run(
        &self,
        plain: &Built,
        causes: &[Owed],
        of_files: &[Tuning],
    ) -> Result<Option<Advice>> {
        let mut queue = self.candidates(plain, causes, of_files)?;
        if queue.is_empty() {
            return Ok(None);
        }

        let mut advice = Advice {
            suspect: self.suspect.clone(),
            size: self.size_of(plain),
            steps: Vec::new(),
            tried: 0,
            untried: 0,
            is_tested: self.test.is_some(),
        };
        let limits = Limits {
            cpu: plain.cpu * MOST_SLOWDOWN + EXTRA_TIME,
            ..Limits::NONE
        };

        turns::within(self.env, self.time, |timed| {
            while !queue.is_empty() {
                self.try_next(&timed.lab, limits, &mut queue, &mut advice)?;
            }
            Ok(())
        })?;

        advice.untried = queue.len() as u64;
        Ok(Some(advice))
    }

    /// The culprits of this scan come first, then the toggles that have paid on the suite, then the
    /// workspace's other culprits, and then the rest.
    fn candidates(
        &self,
        plain: &Built,
        causes: &[Owed],
        of_files: &[Tuning],
    ) -> Result<VecDeque<Tuning>> {
        let lab = &self.env.lab;
        let listed = toggles::list(lab, &self.suspect.with(&plain.link_flags()))?;
        let paying = family::profile(lab.identify(self.suspect)?.family).paying_toggles;

        let of_suspect =
            |culprit: Culprit| (culprit.side == Side::Suspect).then_some(culprit.flags);
        let mut flags: Vec<Vec<String>> = causes
            .iter()
            .filter_map(|owed| of_suspect(owed.culprit.clone()?))
            .collect();
        flags.extend(paying.lines().filter_map(shlex::split));
        flags.extend(
            known_culprits(&self.env.workspace)?
                .into_iter()
                .filter_map(of_suspect),
        );
        flags.extend(listed.iter().map(|toggle| toggle.flags.clone()));

        // Under LTO, a listed toggle can have more flags than it has for one file.
        let as_listed = |tuning: Tuning| {
            let mut advisable = listed.iter().filter(|toggle| toggle.is_advisable());
            let toggle = advisable.find(|toggle| toggle.is_same_as(&tuning.flags))?;
            Some(Tuning {
                flags: toggle.flags.clone(),
                ..tuning
            })
        };
        let for_project = flags.into_iter().map(|flags| Tuning {
            flags,
            files: Vec::new(),
        });

        let mut seen = HashSet::new();
        let all = of_files
            .iter()
            .cloned()
            .chain(for_project)
            .filter_map(as_listed);
        Ok(all.filter(|tuning| seen.insert(tuning.clone())).collect())
    }

    /// Tries a candidate on each core, on top of the steps so far, and takes the best.
    fn try_next(
        &self,
        lab: &Lab,
        limits: Limits,
        queue: &mut VecDeque<Tuning>,
        advice: &mut Advice,
    ) -> Result<()> {
        let size = advice.size - advice.won_back();
        self.env.lab.control.report(format!(
            "{} links have won {} bytes back",
            advice.tried,
            advice.won_back()
        ));

        let taken: Vec<Tuning> = advice
            .steps
            .iter()
            .map(|step| Tuning {
                flags: step.flags.clone(),
                files: step.files.clone(),
            })
            .collect();
        let next: Vec<Tuning> = queue.iter().take(lab.cores()).cloned().collect();
        let sizes = lab.map(&next, |candidate| {
            let tunings = [&taken[..], std::slice::from_ref(candidate)].concat();
            self.smaller_size(lab, limits, &tunings, size)
        })?;

        queue.drain(..next.len());
        advice.tried += next.len() as u64;

        let mut winners: Vec<(u64, Tuning)> = sizes
            .into_iter()
            .zip(next)
            .filter_map(|(size, tuning)| Some((size?, tuning)))
            .collect();
        winners.sort_by_key(|(size, _)| *size);
        let mut winners = winners.into_iter();

        if let Some((size, Tuning { flags, files })) = winners.next() {
            advice.steps.push(Step { flags, files, size });
        }
        // The others may win the same bytes, so they are tried again on top of it.
        for (_, tuning) in winners {
            queue.push_front(tuning);
        }
        Ok(())
    }

    /// The size of the image with these tunings, if that is clearly below `to_beat` and the test passes.
    fn smaller_size(
        &self,
        lab: &Lab,
        limits: Limits,
        tunings: &[Tuning],
        to_beat: u64,
    ) -> Result<Option<u64>> {
        let Ok(built) = self.project.build(lab, self.suspect, tunings, limits)? else {
            return Ok(None);
        };

        let size = self.size_of(&built);
        if size + LEAST_BYTES.max(to_beat / LEAST_SHARE) > to_beat {
            return Ok(None);
        }
        if let Some(test) = self.test
            && self.project.test(lab, &built, test)?.is_err()
        {
            return Ok(None);
        }
        Ok(Some(size))
    }

    fn size_of(&self, built: &Built) -> u64 {
        built.inventory.judged(&self.env.settings.measure())
    }
}
