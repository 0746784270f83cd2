//! Shares the change in an image out among causes, libraries, what shrank, and a remainder.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::commands::scan::Scanned;
use crate::domain::{Build, CauseId, Comparison, Finding, is_numbered};
use crate::language;
use crate::report::diff::{Difference, Grouping, crate_of};
use crate::report::scan::{CausePart, Owed, Part, Split};
use crate::size::inventory::Inventory;
use crate::size::short_name;
use crate::toolchain::label;

/// What the scan of the units has shown. Each name is a short one, as the rows of a difference have.
#[derive(Default)]
pub(super) struct Evidence {
    /// What the project's own files define.
    defined: HashSet<String>,
    claims: Vec<Claim>,
    /// If a unit has failed, a symbol that is not known may still be the project's.
    pub has_every_unit: bool,
    pub own_crates: Option<HashSet<String>>,
}

/// A finding with a culprit, and the functions whose growth it explains.
struct Claim {
    cause: CauseId,
    comparison: Comparison,
    is_of_whole_file: bool,
    functions: BTreeSet<String>,
    /// It explains no more than its own gap, though LTO may have moved much more into a function.
    gap: i64,
}

impl Evidence {
    pub fn add(&mut self, scanned: &Scanned) {
        let (Scanned::File(finding) | Scanned::Finding(finding)) = scanned;

        // A function that each side has inlined may still be in the image.
        self.defined.extend(language::functions(&finding.program));
        for side in finding.judgement.sides() {
            let pieces = Inventory::of(&side.artifact.bytes)
                .unwrap_or_default()
                .pieces;
            self.defined.extend(
                pieces
                    .iter()
                    .filter_map(|piece| piece.symbol.as_deref())
                    .map(short_name),
            );
        }

        self.claims.extend(Claim::of(finding));
    }

    /// `of_units` is the comparison as the units were judged under it.
    pub fn split(
        &self,
        difference: &Difference,
        comparison: &Comparison,
        of_units: &Comparison,
        causes: &[Owed],
    ) -> Split {
        let judged = difference.judged();
        let mut split = Split {
            comparison: label::comparison(comparison),
            growth: judged.growth(),
            is_found: comparison.threshold.is_met(judged.new, judged.old),
            ..Split::default()
        };

        let rows = difference.rows(Grouping::Symbol, &[]);
        let mut unclaimed: BTreeMap<&str, i64> = rows
            .iter()
            .map(|row| (row.name.as_str(), row.growth()))
            .collect();

        // A whole file's finding gets only what those of its functions leave.
        let mut claims: Vec<&Claim> = self
            .claims
            .iter()
            .filter(|claim| claim.is_under(of_units))
            .collect();
        claims.sort_by_key(|claim| (claim.is_of_whole_file, Reverse(claim.gap)));

        let mut by_cause: BTreeMap<&CauseId, Part> = BTreeMap::new();
        for claim in claims {
            claim.take(&mut unclaimed, by_cause.entry(&claim.cause).or_default());
        }
        for owed in causes {
            if let Some(part) = by_cause.remove(&owed.cause).filter(|part| part.bytes() > 0) {
                split.causes.push(CausePart {
                    cause: owed.cause.clone(),
                    title: owed.title.clone(),
                    part,
                });
            }
        }
        split
            .causes
            .sort_by_key(|cause| Reverse(cause.part.bytes()));

        let symbols = difference.symbol_rows();
        for (name, growth) in unclaimed {
            let part = if growth < 0 {
                &mut split.shrank
            } else if symbols.contains(name) && self.is_of_library(name) {
                &mut split.libraries
            } else {
                &mut split.remainder
            };
            part.add(name, growth);
        }
        split
    }

    fn is_of_library(&self, name: &str) -> bool {
        match &self.own_crates {
            Some(own) => crate_of(name).is_some_and(|name| !own.contains(name)),
            None => self.has_every_unit && !self.defined.contains(name) && !is_numbered(name),
        }
    }
}

impl Claim {
    fn of(finding: &Finding) -> Option<Self> {
        let judgement = &finding.judgement;
        finding.culprit()?;

        let sizes = judgement
            .sides()
            .into_iter()
            .filter_map(|side| side.sizes.as_ref());
        let symbols = sizes.flat_map(|sizes| sizes.covered(&judgement.measure).into_keys());
        Some(Self {
            cause: finding.cause(),
            comparison: judgement.comparison.clone(),
            is_of_whole_file: judgement.measure.function.is_none(),
            functions: symbols.map(|symbol| short_name(&symbol.name)).collect(),
            gap: judgement.gap()?,
        })
    }

    /// Its builds have their unit's flags between their compilers and their own flags.
    fn is_under(&self, comparison: &Comparison) -> bool {
        let is_fitted = |fitted: &Build, build: &Build| {
            let (driver, flags) = build.driver_and_flags();
            fitted.words().starts_with(driver) && fitted.words().ends_with(flags)
        };

        let has_reference = |fitted: &Build| {
            comparison
                .references
                .iter()
                .any(|build| is_fitted(fitted, build))
        };
        is_fitted(&self.comparison.suspect, &comparison.suspect)
            && self.comparison.references.iter().all(has_reference)
    }

    /// Moves its share from `unclaimed` to `part`. Code that has only moved among its functions is no part of that.
    fn take(&self, unclaimed: &mut BTreeMap<&str, i64>, part: &mut Part) {
        let growth_of = |name: &String| unclaimed.get(name.as_str()).copied().unwrap_or(0);
        let mut left = self
            .functions
            .iter()
            .map(growth_of)
            .sum::<i64>()
            .min(self.gap);

        let mut functions: Vec<&String> = self.functions.iter().collect();
        functions.sort_by_key(|name| Reverse(growth_of(name)));

        for name in functions {
            if let Some(growth) = unclaimed.get_mut(name.as_str()) {
                let taken = left.min(*growth).max(0);
                part.add(name, taken);
                *growth -= taken;
                left -= taken;
            }
        }
    }
}
