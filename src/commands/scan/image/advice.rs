//! Looks for flags that make an image smaller. Each counts only after the project has been linked with it.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use anyhow::Result;

use crate::commands::Env;
use crate::commands::scan::turns;
use crate::commands::triage::known_culprits;
use crate::domain::{Build, Class, Culprit, Side};
use crate::process::Limits;
use crate::report::scan::{Advice, Owed, Step};
use crate::scan::{Built, Project, Tuning};
use crate::size::inventory::Piece;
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

/// The judged bytes of an image. The smaller image sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    image: u64,
    /// A function that is aligned to 64 bytes hides any smaller win before it, until several add up.
    without_padding: u64,
}

struct Progress {
    queue: VecDeque<Tuning>,
    /// Each with the size that the image has with it, and with all before it.
    taken: Vec<(Size, Tuning)>,
    tried: u64,
}

impl Size {
    fn clearly_beats(self, other: Self) -> bool {
        let least = LEAST_BYTES.max(other.image / LEAST_SHARE);
        let wins = |ours: u64, theirs: u64| ours + least <= theirs;

        wins(self.image, other.image)
            || (self.image <= other.image && wins(self.without_padding, other.without_padding))
    }
}

fn as_step((size, Tuning { flags, files }): (Size, Tuning)) -> Step {
    Step {
        flags,
        files,
        size: size.image,
    }
}

impl Search<'_> {
    /// `plain` is the suspect's image with no flag added. There is no advice for a compiler that lists no toggles.
    pub fn run(
        &self,
        plain: &Built,
        causes: &[Owed],
        of_files: &[Tuning],
    ) -> Result<Option<Advice>> {
        let queue = self.candidates(plain, causes, of_files)?;
        if queue.is_empty() {
            return Ok(None);
        }

        let start = self.size_of(plain);
        let mut progress = Progress {
            queue,
            taken: Vec::new(),
            tried: 0,
        };
        let limits = Limits {
            cpu: plain.cpu * MOST_SLOWDOWN + EXTRA_TIME,
            ..Limits::NONE
        };

        turns::within(self.env, self.time, |timed| {
            while !progress.queue.is_empty() {
                self.try_next(&timed.lab, limits, start, &mut progress)?;
            }
            Ok(())
        })?;

        // The last flags may have won only bytes that padding took up again.
        let mut steps: Vec<Step> = progress.taken.into_iter().map(as_step).collect();
        let least = steps.last().map_or(start.image, |step| step.size);
        let first_that_small = steps
            .iter()
            .position(|step| step.size == least && least < start.image);
        steps.truncate(first_that_small.map_or(0, |place| place + 1));

        Ok(Some(Advice {
            suspect: self.suspect.clone(),
            size: start.image,
            steps,
            tried: progress.tried,
            untried: progress.queue.len() as u64,
            is_tested: self.test.is_some(),
        }))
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
        start: Size,
        progress: &mut Progress,
    ) -> Result<()> {
        let size = progress.taken.last().map_or(start, |(size, _)| *size);
        let won_back = start.image - size.image;
        self.env.lab.control.report(format!(
            "{} links have won {won_back} bytes back",
            progress.tried
        ));

        let next: Vec<Tuning> = progress.queue.iter().take(lab.cores()).cloned().collect();
        let sizes = lab.map(&next, |candidate| {
            let taken = progress.taken.iter().map(|(_, tuning)| tuning);
            let tunings: Vec<Tuning> = taken.chain([candidate]).cloned().collect();
            self.smaller_size(lab, limits, &tunings, size)
        })?;

        progress.queue.drain(..next.len());
        progress.tried += next.len() as u64;

        let mut winners: Vec<(Size, Tuning)> = sizes
            .into_iter()
            .zip(next)
            .filter_map(|(size, tuning)| Some((size?, tuning)))
            .collect();
        winners.sort_by_key(|(size, _)| *size);
        let mut winners = winners.into_iter();
        progress.taken.extend(winners.next());

        // The others may win the same bytes, so they are tried again on top of it.
        for (_, tuning) in winners {
            progress.queue.push_front(tuning);
        }
        Ok(())
    }

    /// The size of the image with these tunings, if that is clearly below `to_beat` and the test passes.
    fn smaller_size(
        &self,
        lab: &Lab,
        limits: Limits,
        tunings: &[Tuning],
        to_beat: Size,
    ) -> Result<Option<Size>> {
        let Ok(built) = self.project.build(lab, self.suspect, tunings, limits)? else {
            return Ok(None);
        };

        let size = self.size_of(&built);
        if !size.clearly_beats(to_beat) {
            return Ok(None);
        }
        if let Some(test) = self.test
            && self.project.test(lab, &built, test)?.is_err()
        {
            return Ok(None);
        }
        Ok(Some(size))
    }

    fn size_of(&self, built: &Built) -> Size {
        let measure = self.env.settings.measure();
        let image = built.inventory.judged(&measure);

        let is_padding = |piece: &&Piece| {
            piece.class == Class::Code && piece.symbol.is_none() && measure.counts(piece.class)
        };
        let padding: u64 = built
            .inventory
            .pieces
            .iter()
            .filter(is_padding)
            .map(|piece| piece.bytes)
            .sum();

        Size {
            image,
            without_padding: image.saturating_sub(padding),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_win_that_padding_hides_counts_but_a_larger_image_never_does() {
        let size = |image, without_padding| Size {
            image,
            without_padding,
        };
        let before = size(1024, 1000);

        assert!(size(960, 960).clearly_beats(before));
        assert!(size(1024, 990).clearly_beats(before));
        assert!(!size(1024, 999).clearly_beats(before));
        assert!(!size(1025, 900).clearly_beats(before));
    }
}
