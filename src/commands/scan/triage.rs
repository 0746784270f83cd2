//! Explaining a scan's findings, reducing the best of each cause, and adding up what each cause is owed.

use std::collections::{BTreeMap, HashMap, HashSet};

use std::time::Duration;

use anyhow::Result;
use rayon::prelude::*;

use super::{Cache, Hit, Listener, Scanned};
use crate::commands::Hound;
use crate::domain::{CauseId, Culprit, Explanation, Finding, Measurement, Side};
use crate::explain::{self, Effort, Trial};
use crate::guard::{self, Unfit};
use crate::process::{self, Cancelled};
use crate::report::scan::{Owed, Summary};
use crate::scan::Role;
use crate::store::Keep;
use crate::toolchain::{Form, Lab};

const TIME: Duration = Duration::from_secs(300);
/// Each costs a compile of the whole file.
const VERIFIED: usize = 3;

impl Hound {
    /// It does what the time allows. `hits` has the largest gap first.
    pub(super) fn triage_hits(&self, cache: &Cache, hits: &[Hit], time: Option<Duration>) -> Result<()> {
        let timed = self.under(self.lab.control.child());
        let work = || timed.explain_hits(cache, hits, self).and_then(|()| timed.reduce_hits(cache, hits, self));
        let done = process::ticking(time.unwrap_or(TIME), || timed.lab.control.cancel(), work);
        done.or_else(|error| if error.is::<Cancelled>() { Ok(self.lab.control.check()?) } else { Err(error) })
    }

    fn explain_hits(&self, cache: &Cache, hits: &[Hit], watched: &Self) -> Result<()> {
        hits.iter().enumerate().par_bridge().try_for_each(|(done, hit)| {
            self.lab.control.check()?;
            let mut finding = cache.store().finding(&hit.id)?;
            if finding.explanation.is_some() {
                return Ok(());
            }
            watched.lab.control.report(format!("explaining {} of {} findings", done + 1, hits.len()));
            // Where its functions have most of a file's gap, a search would only find their culprit again.
            let alone = if finding.judgement.gap().is_some_and(|gap| hit.owed * 2 < gap) {
                finding.explanation = Some(Explanation::default());
                None
            } else {
                self.explain_hit(cache, hit, &mut finding)?
            };
            cache.store().write(|writer| {
                [&finding].into_iter().chain(&alone).try_for_each(|one| writer.put_finding(one, Keep::Always).map(drop))
            })
        })
    }

    /// The search runs on the function alone, which compiles far sooner. Gives that, if its culprit holds in the whole file.
    fn explain_hit(&self, cache: &Cache, hit: &Hit, finding: &mut Finding) -> Result<Option<Finding>> {
        self.ensure_trusted(finding.commands())?;
        let (host, serial) = (self.host(finding.program.language())?, self.lab.serial());
        let lab = serial.measuring(finding.judgement.measure.clone());
        let search = |finding: &Finding| {
            let lab = serial.measuring(finding.judgement.measure.clone());
            let known = self.known_culprits()?;
            explain::explain(&Trial::new(&lab, &host, finding, None), &known, Effort::Search)
        };
        let Some(mut alone) = guard::isolate(&lab, &host, finding)? else {
            finding.explanation = Some(search(finding)?);
            return Ok(None);
        };
        let (mut found, mut holding) = (search(&alone)?, None);
        let trial = Trial::new(&lab, &host, finding, None);
        for (at, closer) in found.closers.iter().enumerate().take(VERIFIED) {
            trial.remember(&closer.culprit, toggled(&lab, cache, hit, finding, &closer.culprit)?);
            holding = trial.weigh_known(closer)?.map(|own| (at, own));
            if holding.is_some() {
                break;
            }
        }
        let Some((at, closer)) = holding else {
            finding.explanation = Some(Explanation { searched: true, ..Explanation::default() });
            return Ok(None);
        };
        found.closers[..=at].rotate_right(1);
        (finding.explanation, alone.explanation) = (Some(closer.into()), Some(found));
        Ok(Some(alone))
    }

    fn reduce_hits(&self, cache: &Cache, hits: &[Hit], watched: &Self) -> Result<()> {
        let (mut causes, mut seen) = (Vec::new(), HashSet::new());
        for hit in hits {
            let store = cache.store();
            let cause = store.cause(&store.finding(&hit.id)?.cause())?;
            if cause.key.is_known() && cause.status.is_active() && !cause.is_reduced && seen.insert(cause.id.clone()) {
                causes.push(cause.best);
            }
        }
        for (done, best) in causes.iter().enumerate() {
            watched.lab.control.report(format!("reducing cause {} of {}", done + 1, causes.len()));
            let best = cache.store().finding(best)?;
            match self.reduce(&best, None, &|_| {}) {
                Err(error) if !error.is::<Unfit>() && !error.is::<crate::commands::Untrusted>() => return Err(error),
                _ => self.lab.control.check()?,
            }
        }
        Ok(())
    }

    pub(super) fn add_up(&self, cache: &Cache, hits: &[Hit], summary: &mut Summary, listener: Listener) -> Result<()> {
        // One culprit can have several settings, and each wins back its own.
        let mut debts: BTreeMap<(CauseId, Vec<String>), Owed> = BTreeMap::new();
        // By cause and file, whether its first finding was of the whole, whose win includes those of its functions.
        let mut weighed = HashMap::new();
        for hit in hits {
            self.lab.control.check()?;
            let mut finding = cache.store().finding(&hit.id)?;
            std::sync::Arc::make_mut(&mut finding.program).origin.file = Some(hit.unit.file.clone());
            listener(Scanned::Finding(&finding))?;
            let (judgement, cause) = (&finding.judgement, cache.store().cause(&finding.cause())?);
            summary.count(&finding);
            summary.pending += u64::from(self.settings.triage() && finding.explanation.is_none());
            let key = (cause.id.clone(), finding.culprit().map(|culprit| culprit.flags.clone()).unwrap_or_default());
            let file = (key.clone(), hit.unit, judgement.suspect.line.clone());
            let earlier = weighed.get(&file).copied();
            weighed.entry(file).or_insert(judgement.measure.function.is_none());
            let (title, status, culprit) = (cause.title(), cause.status, finding.culprit().cloned());
            let owed = debts.entry(key).or_insert(Owed {
                cause: cause.id,
                title,
                status,
                findings: 0,
                bytes: 0,
                culprit,
                won_back: None,
                won_in_files: None,
            });
            owed.findings += 1;
            owed.bytes += hit.owed;
            let Some(closer) =
                finding.closer().filter(|closer| closer.culprit.side == Side::Suspect && earlier != Some(true))
            else {
                continue;
            };
            *owed.won_back.get_or_insert(0) += judgement.sizes().unwrap_or_default().0 as i64 - closer.size as i64;
            if earlier.is_none()
                && self.settings.triage()
                && self.ensure_trusted(finding.commands()).is_ok()
                && self.lab.toggle(&judgement.suspect.build, &closer.culprit.flags)?.is_some()
            {
                let sides = [judgement.suspect.clone(), toggled(&self.lab, cache, hit, &finding, &closer.culprit)?];
                if let [Some(before), Some(after)] = sides.map(|side| side.size(&self.lab.measure)) {
                    *owed.won_in_files.get_or_insert(0) += before as i64 - after as i64;
                }
            }
        }
        summary.causes = debts.into_values().collect();
        summary.causes.sort_by_key(|owed| std::cmp::Reverse(owed.bytes));
        Ok(())
    }
}

/// The whole file with a culprit toggled. Its other functions need the same.
fn toggled(lab: &Lab, cache: &Cache, hit: &Hit, finding: &Finding, culprit: &Culprit) -> Result<Measurement> {
    let build = finding.judgement.side(culprit.side).build.with(&culprit.flags);
    cache.compile(lab, hit.unit, &build, &finding.program, Role::Shared(Form::Plain))
}
