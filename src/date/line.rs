//! The releases on which a finding can be tried with its own flags.

use anyhow::Result;

use super::{Sweep, sample};
use crate::domain::{
    Build, Family, Finding, History, Judgement, Kind, Measurement, version_numbers,
};
use crate::process::Cancelled;
use crate::toolchain::{self, Lab, Replaced, Untrusted, family, launcher};
use crate::validate::Host;

/// The releases at hand of the blamed compiler, for its target.
pub(super) struct Line {
    family: Family,
    own_version: String,
    /// The oldest comes first.
    members: Vec<Member>,
}

pub(super) struct Member {
    pub version: String,
    /// What a build calls its compiler.
    pub name: String,
    /// The blamed build, with this compiler.
    pub build: Build,
}

/// Why other releases can say nothing of a judgement, if they can't.
pub fn obstacle(judgement: &Judgement) -> Option<&'static str> {
    let blamed = judgement.blamed();
    let name = launcher::file_name(launcher::compiler_of(&blamed.build));
    let is_about_a_patch = judgement.comparison.kind == Kind::Version
        && judgement.suspect.compiler == judgement.reference.compiler;

    if is_about_a_patch {
        Some("it compares two builds of one version")
    } else if blamed.compiler.version.is_none() {
        Some("its compiler has no version")
    } else if !toolchain::is_compiler_name(name) {
        Some("its compiler is a wrapper, whose flags can't be given to another release")
    } else if family::driver(blamed.compiler.family).chooses_inner_programs(&blamed.build) {
        Some("its flags choose the compiler proper, which would be the same for every release")
    } else {
        None
    }
}

impl Line {
    pub fn of(lab: &Lab, host: &Host, judgement: &Judgement) -> Result<Self> {
        let blamed = judgement.blamed();
        let mut line = Self {
            family: blamed.compiler.family,
            own_version: blamed.compiler.version().to_owned(),
            members: Vec::new(),
        };
        if obstacle(judgement).is_some() {
            return Ok(line);
        }

        for installed in host
            .installed
            .iter()
            .filter(|one| one.compiler.family == line.family)
        {
            // Flags such as `--target` decide whether it makes code for the same machine.
            let build = with_release(judgement, &blamed.build, &installed.name);
            let compiler = match lab.identify(&build) {
                Ok(compiler) => compiler,
                Err(error) if must_stop(&error) => return Err(error),
                // It has been removed since it was found.
                Err(_) => continue,
            };

            if compiler.is_same_line(&blamed.compiler) && line.member(compiler.version()).is_none()
            {
                line.members.push(Member {
                    version: compiler.version().to_owned(),
                    name: installed.name.clone(),
                    build,
                });
            }
        }

        line.members
            .sort_by_key(|member| version_numbers(&member.version));
        Ok(line)
    }

    pub fn member(&self, version: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.version == version)
    }

    /// The releases that a sweep compiles the program with.
    pub fn wanted(&self, finding: &Finding, sweep: Sweep) -> Vec<&Member> {
        let known = sample::known(finding);
        let mut wanted = self.majors_beside(known.iter().map(|release| &release.version), sweep);

        // The releases that it has met may lack their references.
        if matches!(sweep, Sweep::Thorough | Sweep::Narrowed)
            && sample::has_one_compiler(&finding.judgement)
        {
            let without_reference = known.iter().filter(|release| release.reference.is_none());
            let others = without_reference.filter(|release| release.version != self.own_version);
            wanted.extend(others.filter_map(|release| self.member(&release.version)));
        }
        wanted
    }

    /// The releases that would add to what is known. A batch need not be repeated for its own sake.
    pub fn untried(&self, finding: &Finding, sweep: Sweep) -> Vec<&Member> {
        match &finding.history {
            Some(history) if matches!(sweep, Sweep::Screened | Sweep::Newer) => {
                self.majors_beside(history.versions(), sweep)
            }
            Some(history) => {
                self.majors_beside(history.releases.iter().map(|one| &one.version), sweep)
            }
            None => self.majors_beside([&self.own_version].into_iter(), sweep),
        }
    }

    /// The newest of each major release of which none is `known`. A later point release of the
    /// finding's own counts too, since it may have mended the fault.
    fn majors_beside<'v>(
        &self,
        known: impl Iterator<Item = &'v String>,
        sweep: Sweep,
    ) -> Vec<&Member> {
        let known: Vec<&String> = known.collect();
        let own = version_numbers(&self.own_version);
        let same_major = |a: &str, b: &str| self.family.major_of(a) == self.family.major_of(b);

        let is_wanted = |member: &&Member| {
            let version = &member.version;
            let is_newer = version_numbers(version) > own;
            let is_unknown = if same_major(version, &self.own_version) {
                is_newer && !known.contains(&version)
            } else {
                !known.iter().any(|one| same_major(one, version))
            };
            is_unknown && (is_newer || sweep != Sweep::Newer)
        };

        let majors = self
            .members
            .chunk_by(|a, b| same_major(&a.version, &b.version));
        let newest = majors.filter_map(<[Member]>::last);
        newest.filter(is_wanted).collect()
    }

    /// The blamed build on the last good release and on the first bad one, if both are at hand.
    pub fn step(&self, lab: &Lab, judgement: &Judgement, history: &History) -> Option<[Build; 2]> {
        let build_of = |version: &Option<String>| {
            let version = version.as_deref()?;
            let is_that_release = |side: &&Measurement| {
                side.compiler.family == self.family
                    && side.compiler.version() == version
                    && lab.is_installed(&side.build)
            };

            let own = judgement.sides().into_iter().find(is_that_release);
            let name = own.map(|side| launcher::compiler_of(&side.build));
            let name = name.or(self.member(version).map(|member| &*member.name))?;
            Some(launcher::with_compiler(&judgement.blamed().build, name))
        };
        Some([build_of(&history.last_good)?, build_of(&history.first_bad)?])
    }

    /// The releases between the last good and the first bad one that have not been tried.
    pub fn between(&self, history: &History) -> Vec<&Member> {
        let (Some(good), Some(bad)) = (&history.last_good, &history.first_bad) else {
            return Vec::new();
        };

        let is_between = |member: &&Member| {
            let numbers = version_numbers(&member.version);
            version_numbers(good) < numbers && numbers < version_numbers(bad)
        };
        let between = self.members.iter().filter(is_between);
        between
            .filter(|member| history.release(&member.version).is_none())
            .collect()
    }
}

/// Whether an error is about the work as a whole, and not about one release.
fn must_stop(error: &anyhow::Error) -> bool {
    error.is::<Cancelled>() || error.is::<Replaced>() || error.is::<Untrusted>()
}

/// One of a judgement's builds, with another compiler of the family that it blames.
pub(super) fn with_release(judgement: &Judgement, build: &Build, compiler: &str) -> Build {
    let driver = family::driver(judgement.blamed().compiler.family);
    driver.in_build_tree(&launcher::with_compiler(build, compiler))
}
