//! Shares the change in an image out among causes, libraries, what shrank, and a remainder.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::domain::{Build, CauseId, Comparison, Finding, Unit, is_numbered};
use crate::language;
use crate::report::diff::{Difference, Grouping, crate_of};
use crate::report::scan::{CausePart, Owed, Part, Split};
use crate::scan::reproducer::without_lto;
use crate::size::inventory::Inventory;
use crate::size::short_name;
use crate::toolchain::label;

/// What the scan of the units has shown. Each name is a short one, as the rows of a difference have.
#[derive(Default, Clone)]
pub(super) struct Evidence {
    /// What the project's own files define, each with one of those files.
    defined: HashMap<String, String>,
    /// For each comparison of the units, how much each function has grown in its own file.
    growth_in_files: Vec<(Comparison, HashMap<String, i64>)>,
    claims: Vec<Claim>,
    /// The comparison of each reproducer, and that of the images which it stands for.
    stand_ins: Vec<(Comparison, Comparison)>,
    /// If a unit has failed, a symbol that is not known may still be the project's.
    pub has_every_unit: bool,
    own_crates: Option<HashSet<String>>,
}

/// What one file defines, and how much each of those has grown.
pub(super) struct FileFacts(HashMap<String, i64>);

impl FileFacts {
    pub fn of(whole: &Finding) -> Self {
        // A function that each side has inlined may still be in the image.
        let functions = language::functions(&whole.program).into_iter();
        let mut growth: HashMap<String, i64> = functions.map(|name| (name, 0)).collect();

        for (side, sign) in whole.judgement.sides().into_iter().zip([1, -1]) {
            for piece in Inventory::of(&side.artifact.bytes)
                .unwrap_or_default()
                .pieces
            {
                if let Some(symbol) = &piece.symbol {
                    *growth.entry(short_name(symbol)).or_default() += sign * piece.bytes as i64;
                }
            }
        }
        Self(growth)
    }
}

/// A finding with a culprit, and the functions whose growth it explains.
#[derive(Clone)]
struct Claim {
    cause: CauseId,
    comparison: Comparison,
    is_of_whole_file: bool,
    functions: BTreeSet<String>,
    /// It explains no more than its own gap, though LTO may have moved much more into a function.
    gap: i64,
}

impl Evidence {
    pub fn new(own_crates: Option<HashSet<String>>) -> Self {
        Self {
            own_crates,
            ..Self::default()
        }
    }

    pub fn add_file(&mut self, unit: &Unit, comparison: &Comparison, facts: FileFacts) {
        let known = self
            .growth_in_files
            .iter()
            .position(|(other, _)| other.same_builds(comparison));
        let place = known.unwrap_or_else(|| {
            self.growth_in_files
                .push((comparison.clone(), HashMap::new()));
            self.growth_in_files.len() - 1
        });

        for (name, growth) in facts.0 {
            *self.growth_in_files[place]
                .1
                .entry(name.clone())
                .or_default() += growth;
            self.defined.insert(name, unit.file.clone());
        }
    }

    pub fn add_reproducer(&mut self, finding: &Finding, of_images: &Comparison) {
        self.stand_ins
            .push((finding.judgement.comparison.clone(), of_images.clone()));
    }

    pub fn add_finding(&mut self, finding: &Finding) {
        self.claims.extend(Claim::of(finding));
    }

    pub fn file_of(&self, name: &str) -> Option<&String> {
        self.defined.get(name)
    }

    /// `comparison` is that of the images.
    pub fn growth_in_file(&self, name: &str, comparison: &Comparison) -> i64 {
        let of_units = without_lto(comparison);
        let found = self
            .growth_in_files
            .iter()
            .find(|(other, _)| other.same_builds(&of_units));
        found
            .and_then(|(_, growth)| growth.get(name).copied())
            .unwrap_or(0)
    }

    /// The part of a reproducer's gap that its function's own file does not have.
    pub fn beyond_files(&self, reproducer: &Finding, comparison: &Comparison) -> i64 {
        let judgement = &reproducer.judgement;
        let functions = judgement.measure.functions();
        let in_files: i64 = functions
            .map(|name| self.growth_in_file(name, comparison).max(0))
            .sum();

        (judgement.gap().unwrap_or(0) - in_files).max(0)
    }

    pub fn split(
        &self,
        difference: &Difference,
        comparison: &Comparison,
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
            .filter(|claim| self.is_about(claim, comparison))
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

    fn is_about(&self, claim: &Claim, of_images: &Comparison) -> bool {
        let stand_in = self
            .stand_ins
            .iter()
            .find(|(own, _)| own.same_builds(&claim.comparison));

        match stand_in {
            Some((_, stood_for)) => stood_for.same_builds(of_images),
            None => claim.is_under(&without_lto(of_images)),
        }
    }

    fn is_of_library(&self, name: &str) -> bool {
        match &self.own_crates {
            Some(own) => crate_of(name).is_some_and(|name| !own.contains(name)),
            None => self.has_every_unit && !self.defined.contains_key(name) && !is_numbered(name),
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
