//! Lists causes and findings, as far as a filter and the shared flags let them through.
//!
//! Those flags are `--kind`, `--min-bytes`, `--min-percent`, `--generator` and `--language`.

use anyhow::Result;

use super::{Env, Filter, SortOrder};
use crate::config::{Flags, Settings};
use crate::domain::{Author, Cause, Finding, FindingRow};
use crate::generate;
use crate::store::Store;

pub struct Listing<'a> {
    env: &'a Env,
    store: Store,
    /// The causes that the filter lets through, in order.
    filtered: Vec<Cause>,
}

impl<'a> Listing<'a> {
    /// `None` if there is no workspace.
    pub fn read(env: &'a Env, filter: &Filter, order: SortOrder) -> Result<Option<Self>> {
        let Some(store) = env.workspace.open()? else {
            return Ok(None);
        };

        let mut filtered = store.causes()?;
        filtered.retain(|cause| filter.matches(cause));
        filtered.sort_by(|a, b| order.score(b).total_cmp(&order.score(a)));
        Ok(Some(Self {
            env,
            store,
            filtered,
        }))
    }

    /// A cause's gap is the one that its row shows. Any of its findings may have the generator
    /// and the language.
    pub fn causes(&self) -> Result<Vec<&Cause>> {
        let flags = &self.env.settings.flags;

        let mut listed = Vec::new();
        for cause in &self.filtered {
            if has_gap(flags, cause, cause.gap, cause.percent) && self.any_has_origin(cause)? {
                listed.push(cause);
            }
        }
        Ok(listed)
    }

    /// Findings are read one at a time, since all of them may not fit in memory.
    pub fn each_finding(
        &self,
        mut visit: impl FnMut(&Cause, &Finding) -> Result<()>,
    ) -> Result<()> {
        let flags = &self.env.settings.flags;

        for cause in &self.filtered {
            for row in self.store.findings_of(&cause.id)? {
                self.env.lab.control.check()?;
                if has_gap(flags, cause, row.gap, row.percent) && self.has_origin(&row)? {
                    visit(cause, &self.store.finding(&row.id)?)?;
                }
            }
        }
        Ok(())
    }

    /// The names after `--generator` that are neither built in, nor in the config, nor in the
    /// workspace.
    pub fn unknown_generators(&self) -> Result<Vec<String>> {
        let settings = &self.env.settings;
        let mut unknown = settings.flags.generators.clone();
        unknown.retain(|name| !is_declared(settings, name));

        if !unknown.is_empty() {
            let stored = self.store.causes_by_generator()?;
            unknown.retain(|name| !stored.iter().any(|(id, ..)| id.is_called(name)));
        }
        Ok(unknown)
    }

    fn any_has_origin(&self, cause: &Cause) -> Result<bool> {
        let flags = &self.env.settings.flags;
        if flags.generators.is_empty() && flags.language.is_none() {
            return Ok(true);
        }

        for row in self.store.findings_of(&cause.id)? {
            if self.has_origin(&row)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn has_origin(&self, row: &FindingRow) -> Result<bool> {
        let settings = &self.env.settings;
        let generators = &settings.flags.generators;
        if !generators.is_empty() && !generators.iter().any(|name| row.author.is_called(name)) {
            return Ok(false);
        }

        match settings.only_language {
            Some(language) => Ok(self.store.finding(&row.id)?.program.language() == language),
            None => Ok(true),
        }
    }
}

fn is_declared(settings: &Settings, generator: &str) -> bool {
    let is_configured = settings
        .file
        .generator
        .iter()
        .any(|entry| entry.name == generator);
    is_configured || generate::is_built_in(generator) || Author::RealCode.is_called(generator)
}

/// Whether the cause is of the kind that is asked for, and the gap is large enough.
fn has_gap(flags: &Flags, cause: &Cause, gap: Option<i64>, percent: Option<f64>) -> bool {
    let bytes = gap.and_then(|gap| u64::try_from(gap).ok());
    // Against a reference of no bytes, any gap is more than every share.
    let percent = percent.or(bytes.map(|_| f64::MAX));

    flags.kind.is_none_or(|kind| kind == cause.kind)
        && flags
            .min_bytes
            .is_none_or(|least| bytes.is_some_and(|bytes| bytes >= least.0))
        && flags
            .min_percent
            .is_none_or(|least| percent.is_some_and(|percent| percent >= least.into()))
}
