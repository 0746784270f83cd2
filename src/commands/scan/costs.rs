//! Adds up how many bytes each cause costs the project, and how many its flags would win back.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::Result;

use super::cache::Cache;
use super::judging::{Hit, is_of_whole_file};
use super::remedies::{Effects, Remedy};
use super::{Listener, Scanned};
use crate::commands::Env;
use crate::domain::{Build, Cause, CauseId, Era, Finding, Side, Unit};
use crate::explain;
use crate::report::scan::{Net, Owed, Summary};
use crate::toolchain::Lab;

/// Tells `listener` of each finding, and enters it in the summary.
pub(super) fn add_up(
    env: &Env,
    cache: &Cache,
    hits: &[Hit],
    effects: &Effects,
    summary: &mut Summary,
    listener: Listener,
) -> Result<()> {
    let mut costs = Costs::default();

    for hit in hits {
        env.lab.control.check()?;
        let mut finding = hit.finding(&cache.store())?;
        // Units can share a finding, so it is shown with the file of this one.
        Arc::make_mut(&mut finding.program).origin.file = Some(hit.unit.file.clone());
        listener(Scanned::Finding(&finding))?;

        summary.count(&finding);
        if env.settings.triage() && finding.explanation.is_none() {
            summary.pending += 1;
        }

        let cause = cache.store().cause(&finding.cause())?;
        costs.add(&env.lab, hit, &finding, &cause, effects)?;
    }

    summary.causes = costs.rows.into_values().collect();
    summary.causes.sort_by_key(|owed| Reverse(owed.bytes));
    Ok(())
}

/// One row of the summary. A culprit can have several settings, and each wins back its own bytes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct RowKey {
    cause: CauseId,
    /// Several comparisons can meet one dated cause, and their bytes must not be added up.
    comparison: Option<Era>,
    flags: Vec<String>,
}

/// What a finding is about. The bytes that a whole file wins include those of its functions.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    WholeFile,
    Function,
}

#[derive(Default)]
struct Costs<'a> {
    rows: BTreeMap<RowKey, Owed>,
    /// The scope of the first finding that a row has in each unit, under each suspect.
    first_scopes: HashMap<(RowKey, &'a Unit, &'a Build), Scope>,
}

impl<'a> Costs<'a> {
    fn add(
        &mut self,
        lab: &Lab,
        hit: &'a Hit,
        finding: &Finding,
        cause: &Cause,
        effects: &Effects,
    ) -> Result<()> {
        let culprit = finding.culprit();
        let key = RowKey {
            cause: cause.id.clone(),
            comparison: finding.history.as_ref().map(|_| finding.undated_era()),
            flags: culprit
                .map(|culprit| culprit.flags.clone())
                .unwrap_or_default(),
        };
        let earlier_scope = self.note_scope(&key, hit, finding);

        let row = self.rows.entry(key);
        let owed = row.or_insert_with(|| Owed::of(cause, culprit.cloned()));
        owed.findings += 1;
        owed.bytes += hit.owed;
        add_wins(lab, owed, hit, finding, earlier_scope, effects)
    }

    /// Gives the scope of the row's first finding in the hit's unit, unless this is that finding.
    fn note_scope(&mut self, key: &RowKey, hit: &'a Hit, finding: &Finding) -> Option<Scope> {
        let place = (key.clone(), hit.unit, &hit.suspect);
        if let Some(&earlier) = self.first_scopes.get(&place) {
            return Some(earlier);
        }

        let scope = if is_of_whole_file(finding) {
            Scope::WholeFile
        } else {
            Scope::Function
        };
        self.first_scopes.insert(place, scope);
        None
    }
}

/// Adds to a row what its flags win on one finding, and in that finding's unit.
fn add_wins(
    lab: &Lab,
    owed: &mut Owed,
    hit: &Hit,
    finding: &Finding,
    earlier_scope: Option<Scope>,
    effects: &Effects,
) -> Result<()> {
    let closer = match finding.closer() {
        Some(closer) if closer.culprit.side == Side::Suspect => closer,
        _ => return Ok(()),
    };
    if earlier_scope != Some(Scope::WholeFile) {
        let (suspect_size, _) = finding.judgement.sizes().unwrap_or_default();
        *owed.won_back.get_or_insert(0) += suspect_size as i64 - closer.size as i64;
    }

    let remedy = Remedy {
        suspect: hit.suspect.clone(),
        flags: closer.culprit.flags.clone(),
    };
    let Some(effects) = effects.get(&remedy) else {
        return Ok(());
    };

    // The suspects of one cause can differ in their level. The figure is for that of the largest
    // gap, which comes first.
    if owed.net.is_none() {
        let build = hit.unit.fit_build(&hit.suspect);
        let keeps_meaning = explain::is_listed(lab, &build, &remedy.flags)?;
        let growths = effects.iter().map(|effect| effect.growth);
        owed.net = Some(Net::of(&hit.suspect, growths, keeps_meaning));
    }

    let is_first_in_unit = earlier_scope.is_none();
    if is_first_in_unit
        && let Some(effect) = effects.iter().find(|effect| effect.unit == hit.unit)
        && let Some(growth) = effect.growth
    {
        *owed.won_in_files.get_or_insert(0) -= growth;
    }
    Ok(())
}
