//! Finds the compilers on this machine, and the comparisons worth making among them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::Result;

use super::family::{self, DRIVERS};
use super::{Lab, try_out};
use crate::domain::{Build, Comparison, Compiler, Kind, Language, Target};

#[derive(Debug, Clone, PartialEq)]
pub struct Installed {
    /// The name or the path that calls it.
    pub name: String,
    pub compiler: Compiler,
    pub levels: Vec<&'static str>,
    /// The flags that aim it at another target than its own.
    pub target_flags: &'static [&'static str],
}

impl Installed {
    /// The compiler with no level.
    pub fn build(&self) -> Build {
        Build::own_tool(&self.name).with(self.target_flags)
    }

    /// The compiler at one of its levels. An empty level is its default.
    pub fn at(&self, level: &str) -> Build {
        if level.is_empty() {
            self.build()
        } else {
            self.build().with(&[level])
        }
    }

    /// The compiler at each of its levels.
    pub fn builds(&self) -> impl Iterator<Item = Build> {
        self.levels.iter().map(|level| self.at(level))
    }

    fn size_levels(&self) -> Vec<&'static str> {
        let of_family = family::profile(self.compiler.family).size_levels;
        of_family
            .iter()
            .copied()
            .filter(|level| self.levels.contains(level))
            .collect()
    }

    /// The build that asks for the least code.
    pub fn smallest(&self) -> Build {
        self.at(self.size_levels().first().unwrap_or(&"-Os"))
    }
}

/// The compilers for `language`, each once. Native ones come first, and within a family and
/// target the newest comes first.
pub fn discover(lab: &Lab, language: Language) -> Result<Vec<Installed>> {
    let mut names: Vec<String> = Vec::new();
    for driver in DRIVERS {
        if driver
            .profile()
            .compilers
            .iter()
            .any(|(own, _)| *own == language)
        {
            names.extend(driver.find(language));
        }
    }
    let mut seen_names = HashSet::new();
    names.retain(|name| seen_names.insert(name.clone()));

    let examined = lab.map(&names, |name| examine(lab, name))?;
    let mut installed: Vec<Installed> = examined.into_iter().flatten().collect();

    let mut seen = HashSet::new();
    installed.retain(|one| {
        seen.insert((
            one.compiler.family,
            one.compiler.release(),
            one.compiler.machine(),
        ))
    });
    installed.sort_by_key(|Installed { compiler, .. }| {
        let place_of_family =
            family::profiles().position(|profile| profile.family == compiler.family);
        (
            !compiler.is_native(),
            compiler.machine(),
            place_of_family,
            Reverse(compiler.release()),
        )
    });
    Ok(installed)
}

/// `None` if the program is no compiler of a family that we know.
fn examine(lab: &Lab, name: &str) -> Result<Option<Installed>> {
    let build = Build::own_tool(name);
    let identified = lab.identify(&build);
    lab.control.check()?;

    let Some(compiler) = identified
        .ok()
        .filter(|compiler| compiler.family != family::OTHER)
    else {
        return Ok(None);
    };
    let levels = family::driver(compiler.family).levels(lab, &build)?;
    Ok(Some(Installed {
        name: name.to_owned(),
        compiler,
        levels,
        target_flags: &[],
    }))
}

/// Those of `installed` that can make code for `target`, aimed at it, in the same order.
pub fn aimed_at(
    lab: &Lab,
    installed: &[Installed],
    language: Language,
    target: Target,
) -> Result<Vec<Installed>> {
    let aim = |one: &Installed| {
        let Some(target_flags) =
            family::driver(one.compiler.family).target_flags(&one.compiler, target)
        else {
            return Ok(None);
        };
        let mut aimed = Installed {
            target_flags,
            ..one.clone()
        };

        // A compiler can have been built without a back end, or lack the target's library.
        let works = try_out(lab, &aimed.build(), language).is_ok();
        lab.control.check()?;
        if !works {
            return Ok(None);
        }

        // Each family spells the target in its own way, and would then meet no rival.
        aimed.compiler.target = Some(target.to_string());
        Ok(Some(aimed))
    };
    Ok(lab.map(installed, aim)?.into_iter().flatten().collect())
}

/// The wanted ones among the names of the files in the folders of `PATH`.
pub(super) fn names_on_path(is_wanted: impl Fn(&str) -> bool) -> BTreeSet<String> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    let entries = folders.flat_map(std::fs::read_dir).flatten().flatten();

    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| is_wanted(name)).collect()
}

/// For a compiler that has one name whatever its release. The first on `PATH` goes by that name,
/// and the others by their paths. Each of `roots` is a folder with an installation in each entry.
pub(super) fn releases_named(name: &str, roots: &[PathBuf]) -> Vec<String> {
    let mut on_path = which::which_all(name)
        .into_iter()
        .flatten()
        .filter(|path| path.is_absolute());
    if on_path.next().is_none() {
        return Vec::new();
    }

    let installations = roots
        .iter()
        .flat_map(|root| root.read_dir())
        .flatten()
        .flatten();
    let elsewhere = installations
        .map(|entry| entry.path().join("bin").join(name))
        .filter(|path| path.is_file());

    let paths = on_path
        .chain(elsewhere)
        .map(|path| path.to_string_lossy().into_owned());
    std::iter::once(name.to_owned()).chain(paths).collect()
}

/// Which releases of each family and target are looked at for faults.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suspects {
    /// Nobody will mend an old release, so those serve only as references.
    Newest,
    All,
}

/// A newest release is set against the one before it, and against at most so many older ones.
const OLD_REFERENCES: usize = 3;

/// `installed` must be in the order that [`discover`] gives.
pub fn default_comparisons(
    installed: &[Installed],
    language: Language,
    suspects: Suspects,
) -> Vec<Comparison> {
    let mut comparisons = Vec::new();
    let mut newest_by_target: BTreeMap<String, Vec<&Installed>> = BTreeMap::new();

    for line in installed.chunk_by(|a, b| a.compiler.is_same_line(&b.compiler)) {
        let mut releases: Vec<&Installed> = line.iter().collect();
        let mut suspect_count = releases.len();
        if suspects == Suspects::Newest {
            releases = as_references(releases);
            suspect_count = 1;
        }

        for (age, release) in releases.iter().enumerate().take(suspect_count) {
            comparisons.extend(between_levels(release));
            comparisons.extend(
                releases
                    .get(age + 1)
                    .and_then(|before| against_release(release, before)),
            );
        }

        let newest = releases[0];
        comparisons.extend(against_old_releases(
            newest,
            releases.get(2..).unwrap_or_default(),
        ));
        comparisons.push(Comparison::new(
            Kind::DeadCode,
            newest.smallest(),
            vec![newest.smallest()],
        ));
        newest_by_target
            .entry(newest.compiler.machine())
            .or_default()
            .push(newest);
    }

    for rivals in newest_by_target.values() {
        comparisons.extend(between_families(rivals));
    }
    comparisons
        .into_iter()
        .map(|comparison| Comparison {
            language,
            ..comparison
        })
        .collect()
}

/// The newest release, and a few others that are spread over the years. Each costs a compile of
/// every batch, and dating a finding tries the rest anyway.
fn as_references(mut releases: Vec<&Installed>) -> Vec<&Installed> {
    // Point releases differ little, but are better than no reference.
    let mut majors = releases.clone();
    majors.dedup_by_key(|release| release.compiler.major());
    if majors.len() > 1 {
        releases = majors;
    }

    let old = releases.split_off(releases.len().min(2));
    let stride = old.len().div_ceil(OLD_REFERENCES).max(1);
    releases.extend(old.into_iter().rev().step_by(stride).rev());
    releases
}

/// Each size level against every level that cares less for size.
fn between_levels(release: &Installed) -> Vec<Comparison> {
    let size_levels = release.size_levels();
    let other_levels = family::profile(release.compiler.family).other_levels;

    let comparison = |(at, level): (usize, &&str)| {
        let to_beat = size_levels[at + 1..].iter().chain(other_levels);
        let references = to_beat.map(|level| release.at(level)).collect();
        Comparison::new(Kind::Pipeline, release.at(level), references)
    };
    size_levels.iter().enumerate().map(comparison).collect()
}

/// A release against the one before, at the first size level that both have.
fn against_release(release: &Installed, before: &Installed) -> Option<Comparison> {
    let level = release
        .size_levels()
        .into_iter()
        .find(|level| before.levels.contains(level))?;
    Some(Comparison::new(
        Kind::Version,
        release.at(level),
        vec![before.at(level)],
    ))
}

/// This finds what was lost some releases ago, and is still lost.
fn against_old_releases(newest: &Installed, old: &[&Installed]) -> Option<Comparison> {
    let level = *newest.size_levels().first()?;
    let with_level = old.iter().filter(|release| release.levels.contains(&level));
    let references: Vec<Build> = with_level.map(|release| release.at(level)).collect();

    (!references.is_empty()).then(|| Comparison::new(Kind::Version, newest.at(level), references))
}

fn between_families(rivals: &[&Installed]) -> Vec<Comparison> {
    let mut comparisons = Vec::new();
    for suspect in rivals {
        for reference in rivals.iter().filter(|other| other.name != suspect.name) {
            comparisons.push(Comparison::new(
                Kind::Cross,
                suspect.smallest(),
                vec![reference.smallest()],
            ));
        }
    }
    comparisons
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Family;
    use crate::toolchain::family::{clang, gcc, is_compiler_name};
    use crate::toolchain::label;

    #[test]
    fn driver_names() {
        for name in [
            "gcc",
            "cc",
            "gcc-12",
            "clang++-22",
            "arm-none-eabi-gcc-12.2.1",
            "x86_64-conda-linux-gnu-gcc",
            "avr-gcc",
        ] {
            assert!(is_compiler_name(name), "{name}");
        }
        for name in [
            "c99-gcc",
            "gcc-ar-12",
            "clang-format-15",
            "clang-cl-22",
            "git-clang-format",
            "afl-clang",
            "c++filt",
            "./gcc",
        ] {
            assert!(!is_compiler_name(name), "{name}");
        }
    }

    fn one(name: &str, family: Family, version: &str, target: &str) -> Installed {
        Installed {
            name: name.to_owned(),
            compiler: Compiler {
                family,
                version: Some(version.to_owned()),
                target: Some(target.to_owned()),
            },
            levels: vec!["-O1", "-O2", "-O3", "-Os", "-Oz"],
            target_flags: &[],
        }
    }

    fn lines(installed: &[Installed], suspects: Suspects) -> Vec<String> {
        default_comparisons(installed, Language::C, suspects)
            .iter()
            .map(|one| format!("{} {}", one.kind, label::comparison(one)))
            .collect()
    }

    #[test]
    fn a_campaign_suspects_only_the_newest_release() {
        let gcc = |version: &str| one(&format!("gcc-{version}"), gcc::FAMILY, version, "avr");
        let installed = ["16.2", "16.1", "15", "14", "13", "12", "11", "10", "9"].map(gcc);

        assert_eq!(
            lines(&installed, Suspects::Newest),
            [
                "pipeline gcc-16.2 -Os against -O2, -O1, -O3",
                "version gcc-16.2 -Os against gcc-15 -Os",
                "version gcc-16.2 -Os against gcc-13 -Os, gcc-11 -Os, gcc-9 -Os",
                "dead-code gcc-16.2 -Os against the parent",
            ]
        );
    }

    #[test]
    fn comparisons_stay_within_a_target() {
        let installed = [
            one("gcc-12", gcc::FAMILY, "12.2.0", "x86_64-linux-gnu"),
            one("gcc-11", gcc::FAMILY, "11.3.0", "x86_64-linux-gnu"),
            one("clang-22", clang::FAMILY, "22.1.0", "x86_64-pc-linux-gnu"),
            one("avr-gcc", gcc::FAMILY, "5.4.0", "avr"),
        ];
        let expected = [
            "pipeline gcc-12 -Os against -O2, -O1, -O3",
            "version gcc-12 -Os against gcc-11 -Os",
            "pipeline gcc-11 -Os against -O2, -O1, -O3",
            "dead-code gcc-12 -Os against the parent",
            "pipeline clang-22 -Oz against -Os, -O2, -O1, -O3",
            "pipeline clang-22 -Os against -O2, -O1, -O3",
            "dead-code clang-22 -Oz against the parent",
            "pipeline avr-gcc -Os against -O2, -O1, -O3",
            "dead-code avr-gcc -Os against the parent",
            "cross gcc-12 -Os against clang-22 -Oz",
            "cross clang-22 -Oz against gcc-12 -Os",
        ];
        assert_eq!(lines(&installed, Suspects::All), expected);
    }
}
