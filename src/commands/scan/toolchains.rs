//! Chooses the comparisons of each unit, by the compiler that its own project builds it with.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use anyhow::{Result, bail};

use crate::commands::{Env, Purpose, comparisons};
use crate::domain::{Build, Comparison, Kind, Language, Problem, Unit};
use crate::language;
use crate::toolchain::{Installed, family};

/// The comparisons of every unit in a scan.
pub(super) struct UnitComparisons(HashMap<Toolchain, Vec<Comparison>>);

impl UnitComparisons {
    /// Chooses each unit's comparisons, and settles which standard of its language they use.
    pub fn settle(env: &Env, units: &mut [Unit]) -> Result<Self> {
        let mut by_toolchain = HashMap::new();

        for unit in units {
            let comparisons = match by_toolchain.entry(Toolchain::of(unit)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let comparisons = comparisons_for(env, new.key())?;
                    comparisons::try_out(env, &comparisons)?;
                    new.insert(comparisons)
                }
            };
            language::settle_standard(unit, comparisons);
        }
        Ok(Self(by_toolchain))
    }

    /// For the units of a project, which every build has compiled.
    pub fn same_for_all(units: &mut [Unit], comparisons: &[Comparison]) -> Self {
        let mut by_toolchain = HashMap::new();

        for unit in units {
            let in_its_language = |comparison: &Comparison| Comparison {
                language: unit.language,
                ..comparison.clone()
            };
            by_toolchain.insert(
                Toolchain::of(unit),
                comparisons.iter().map(in_its_language).collect(),
            );
            language::settle_standard(unit, comparisons);
        }
        Self(by_toolchain)
    }

    pub fn of(&self, unit: &Unit) -> &[Comparison] {
        &self.0[&Toolchain::of(unit)]
    }
}

/// What decides a unit's comparisons.
#[derive(PartialEq, Eq, Hash)]
struct Toolchain {
    language: Language,
    compiler: Option<String>,
    names_target: bool,
}

impl Toolchain {
    fn of(unit: &Unit) -> Self {
        Self {
            language: unit.language,
            compiler: unit.compiler.clone(),
            names_target: unit.flags.iter().any(|flag| flag.starts_with("--target=")),
        }
    }

    /// Whether the compiler's name has a target in it, as `arm-none-eabi-gcc` does.
    fn is_named_as_cross_compiler(&self) -> bool {
        let name = self.compiler.as_deref().unwrap_or_default();
        name.matches('-').count() > 1
    }
}

/// The comparisons of a whole project. Only its own build can show whether they work.
pub(super) fn for_project(env: &Env, language: Language) -> Result<Vec<Comparison>> {
    let toolchain = Toolchain {
        language,
        compiler: None,
        names_target: false,
    };

    let comparisons = comparisons_for(env, &toolchain)?;
    if comparisons.is_empty() {
        bail!(comparisons::no_compiler(language));
    }
    Ok(comparisons)
}

/// The comparisons that the user has named, or else those of the newest installed compiler that is
/// like the unit's own.
fn comparisons_for(env: &Env, toolchain: &Toolchain) -> Result<Vec<Comparison>> {
    let mut comparisons = comparisons::for_language(env, toolchain.language, Purpose::Campaign)?;
    comparisons.retain(|comparison| comparison.kind != Kind::DeadCode);
    if comparisons.is_empty() {
        bail!(Problem::new(
            "real code has no parent, which a dead-code comparison needs",
            "name another with --suspect and --reference"
        ));
    }

    let are_named = !comparisons::named(env, Purpose::Campaign)?.is_empty();
    if are_named {
        return Ok(comparisons);
    }

    let newest = if env.settings.flags.targets.is_empty() {
        newest_like(env, toolchain)?
    } else {
        Some(comparisons[0].suspect.program().to_owned())
    };
    comparisons.retain(|comparison| newest.as_deref() == Some(comparison.suspect.program()));

    // Two families always differ, so they are compared only if `--kind` asks for it.
    if env.settings.flags.kind.is_none() {
        comparisons.retain(|comparison| comparison.kind != Kind::Cross);
    }
    Ok(comparisons)
}

/// The name of the newest installed compiler that can stand in for the toolchain's own.
fn newest_like(env: &Env, toolchain: &Toolchain) -> Result<Option<String>> {
    let identified = toolchain.compiler.as_ref().and_then(|name| {
        let build = Build::from_outside(name.clone(), vec![name.clone()]);
        env.lab.identify(&build).ok()
    });

    let can_stand_in = |installed: &Installed| {
        let candidate = &installed.compiler;
        if toolchain.names_target {
            family::profile(candidate.family).has_every_target
        } else if let Some(compiler) = &identified {
            compiler.is_same_line(candidate)
        } else {
            candidate.is_native() && !toolchain.is_named_as_cross_compiler()
        }
    };

    let installed = env.machine.installed(&env.lab, toolchain.language)?;
    let newest = installed.into_iter().find(can_stand_in);
    Ok(newest.map(|installed| installed.name))
}
