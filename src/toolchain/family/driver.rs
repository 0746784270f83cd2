//! What bloathound needs to know of a compiler family.
//!
//! The defaults suit a compiler that takes `-c FILE -o FILE` and writes ELF, so a driver overrides
//! only what its family does otherwise.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Toggle;
use crate::domain::{
    Artifact, Build, Compiler, CulpritName, Family, Format, Language, Parting, Product, Program,
};
use crate::process::{Finished, Scratch};
use crate::toolchain::coverage::Instrumented;
use crate::toolchain::{Lab, OUTPUT};

/// Compiles a sample program with more arguments, and gives what the compiler printed.
pub type Ask<'a> = dyn Fn(&[&str]) -> Result<String> + 'a;

pub trait Driver: Sync {
    /// The facts about the family that are plain data.
    fn profile(&self) -> &'static Profile;

    // Recognising a compiler.

    /// Whether a program of this file name is one of the family's compilers, and no wrapper.
    fn is_compiler_name(&self, _name: &str) -> bool {
        false
    }

    /// Whether the build's name shows it to be of this family. Only a family that does not answer
    /// `--version` as others do needs to claim its builds.
    fn claims(&self, _build: &Build) -> bool {
        false
    }

    /// The names or paths of the programs on this machine that may be its compilers for `language`.
    fn find(&self, _language: Language) -> Vec<String> {
        Vec::new()
    }

    /// The command that makes a claimed build print its banner.
    fn version_command(&self, build: &Build) -> Build {
        build.with(&["--version"])
    }

    /// The version, if `banner` is that of this family.
    fn version(&self, banner: &str) -> Option<String>;

    fn target(&self, _lab: &Lab, _build: &Build, banner: &str) -> Result<Option<String>> {
        Ok(target_in(banner))
    }

    /// The programs that the compiler starts, and that can be rebuilt while it stays the same.
    fn inner_programs(&self, _lab: &Lab, _build: &Build) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    /// Whether a flag of the build chooses those programs, so that another release would run them too.
    fn chooses_inner_programs(&self, _build: &Build) -> bool {
        false
    }

    /// The build with what its compiler needs to run where it was built, if it is not installed.
    fn in_build_tree(&self, build: &Build) -> Build {
        build.clone()
    }

    /// The folders outside its installation that it must read, even in the sandbox.
    fn extra_folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The language that a build is most likely meant for.
    fn language(&self, build: &Build) -> Language {
        crate::language::of_compiler_name(build.name())
    }

    // Flags.

    /// The optimisation levels that an installed compiler takes.
    fn levels(&self, _lab: &Lab, _build: &Build) -> Result<Vec<&'static str>> {
        Ok([self.profile().size_levels, self.profile().other_levels].concat())
    }

    /// The level that `word` of `build` sets, if it is spelt in a way of this family's own.
    fn level_in(&self, _build: &Build, _word: &str) -> Option<Level> {
        None
    }

    /// Whether a flag surely can't make the compiler load, run or write anything.
    fn is_harmless_flag(&self, flag: &str) -> bool {
        super::cc::is_harmless_flag(flag)
    }

    // Compiling.

    /// The whole command that compiles `source`, the program's main file, into [`OUTPUT`].
    fn command(&self, build: &Build, program: &Program, source: &str) -> Build {
        let fill = |word: &String| {
            word.replace(Build::OBJECT, OUTPUT)
                .replace(Build::IMAGE, OUTPUT)
                .replace(Build::SOURCE, source)
        };
        let filled = build.derive(build.words().iter().map(fill).collect());
        let mut command = filled.with_context(program.context());

        if !build.places(Build::SOURCE) {
            if build.product() == Product::Object {
                command = command.with(&missing_flags(self.profile().object_flags, build));
            }
            command = command.with(&[source]);
        }
        if !build.places(Build::OBJECT) && !build.places(Build::IMAGE) {
            command = command.with(&["-o", OUTPUT]);
        }
        command
    }

    /// Adds what the compiler needs to a folder that holds the program's files.
    fn prepare(
        &self,
        _lab: &Lab,
        _build: &Build,
        _program: &Program,
        _folder: &mut Scratch,
    ) -> Result<()> {
        Ok(())
    }

    /// What a compile that succeeded has made in `folder`.
    fn collect(&self, _build: &Build, finished: &Finished, folder: &Path) -> Collected {
        let written = std::fs::read(folder.join(OUTPUT)).ok();
        Collected {
            artifact: written.map(|bytes| Artifact::new(Format::Elf, bytes)),
            messages: finished.text(),
        }
    }

    /// The flags that keep the programs of a batch apart. `None` if it can't be given batches.
    fn batch_flags(&self, _build: &Build) -> Option<Vec<&'static str>> {
        None
    }

    // Crashes.

    /// A title for the crash that `output` reports, if it reports one.
    fn crash_title(&self, output: &str) -> Option<String>;

    /// The pass that a crashed compiler says it was in.
    fn crashed_pass(&self, _output: &str) -> Option<String> {
        None
    }

    // Culprits.

    /// All that could be a culprit, from what the compiler says of its own options.
    fn toggles(&self, _compiler: &Compiler, _ask: &Ask) -> Result<Vec<Toggle>> {
        Ok(Vec::new())
    }

    /// Whether a build that lists this toggle is thereby known not to do what it switches on.
    fn shows_it_is_off(&self, _toggle: &Toggle) -> bool {
        false
    }

    /// The pass where two builds part, from what each printed under [`Profile::trace_flags`].
    fn parting(
        &self,
        _builds: [&Build; 2],
        _traces: [&str; 2],
        _culprit: Option<&CulpritName>,
    ) -> Option<Parting> {
        None
    }

    /// Whether the pass of a [`Parting`] is the one that a culprit is named for.
    fn is_pass_of(&self, _pass: &str, _culprit: &CulpritName) -> bool {
        false
    }

    // Its other tools.

    /// The command that prints symbols readably, for a family whose names we can't demangle.
    fn demangler(&self, _build: &Build) -> Option<Build> {
        None
    }

    /// Fails, and says why, if the family can be built with coverage but this installation can't.
    fn check_coverage(&self, _lab: &Lab, _build: &Build) -> Result<()> {
        Ok(())
    }

    /// The compiler, built to say which of its own statements a program reaches. It is kept in
    /// the folder `cache`.
    fn with_coverage(
        &self,
        _lab: &Lab,
        _build: &Build,
        _cache: &Path,
    ) -> Result<Option<Box<dyn Instrumented>>> {
        Ok(None)
    }

    // Reports.

    /// Compiler Explorer's name for this compiler's toolchain, and any flag that it then needs.
    fn explorer_toolchain(&self, _compiler: &Compiler) -> Option<(&'static str, Option<String>)> {
        None
    }

    /// The shell lines of `repro.sh` that compile `program`. `invoke` gives the line that runs the
    /// compiler with some arguments.
    fn script_to_compile(
        &self,
        _program: &Program,
        arguments: &[String],
        invoke: &dyn Fn(&[String]) -> String,
    ) -> String {
        invoke(arguments)
    }
}

pub struct Profile {
    pub family: Family,
    /// Each language that it compiles, with the name of the program to install for that.
    pub compilers: &'static [(Language, &'static str)],
    /// Whether it takes the options of `cc`, such as `-E`, `-dM` and `-W...`.
    pub is_like_cc: bool,
    /// Whether one binary serves every target, by `--target`.
    pub has_every_target: bool,
    /// Whether its sanitizers see the source's own arithmetic, before any of it is folded.
    pub has_exact_sanitizers: bool,
    /// Variables that each run of a claimed build gets.
    pub environment: &'static [(&'static str, &'static str)],

    /// The levels that ask for small code. The one that its users choose comes first.
    pub size_levels: &'static [&'static str],
    /// The levels that a size level has to beat.
    pub other_levels: &'static [&'static str],
    /// What to call the level of a claimed build that names none.
    pub unnamed_level: &'static str,
    /// What goes before the source's name to ask for an object.
    pub object_flags: &'static [&'static str],
    /// The starts of the options that can change neither the compiler nor its target.
    pub tuning_options: &'static [&'static str],
    /// What stands before the name of an option, such as `-f`.
    pub option_prefixes: &'static [&'static str],
    /// The warnings of code that is undefined, or that no developer would want in a report.
    pub strict_warnings: &'static [&'static [&'static str]],
    /// The flags that make it print what each pass changes. It has none if it can't.
    pub trace_flags: &'static [&'static str],
    /// The name of its disassembler, and then the options for that.
    pub objdump: &'static [&'static str],

    /// The flags for a few other targets, on which a regression is tried too.
    pub other_targets: &'static [&'static str],

    /// How `toolchain install` gets it, if it can.
    pub package: Option<&'static Package>,
    pub tracker: Option<Tracker>,
    /// For `repro.sh`: patterns for `grep -E`, of which one matches what it prints when it crashes.
    pub crash_words: &'static [&'static str],
}

impl Profile {
    /// The profile of a compiler that says nothing about itself. The others start from this.
    pub const OTHER: Self = Self {
        family: Family {
            name: "other",
            release_numbers: 1,
        },
        compilers: &[],
        is_like_cc: false,
        has_every_target: false,
        has_exact_sanitizers: false,
        environment: &[],
        size_levels: &["-Os"],
        other_levels: &["-O2", "-O1", "-O3"],
        unnamed_level: "O0",
        object_flags: &["-c"],
        tuning_options: &["-f", "-W", "-pedantic"],
        option_prefixes: &["-Wl,", "-f", "-m"],
        strict_warnings: &[],
        trace_flags: &[],
        objdump: &[],
        other_targets: &[],
        package: None,
        tracker: None,
        crash_words: &[],
    };
}

/// A family's packages on conda-forge. They all have the compiler's version.
pub struct Package {
    /// What stands before the `@` of a spec.
    pub name: &'static str,
    pub compiler: &'static str,
    /// The packages that come with it where they exist, the most needed first.
    pub extras: &'static [&'static str],
    /// The name of each compiler, and its file in `bin`. A leading `*` stands for any text.
    pub programs: &'static [(&'static str, &'static str)],
    /// The starts of the names of the builds that another project has patched. They have the
    /// release's version, but need not make its code.
    pub forks: &'static [&'static str],
    /// Mends a new installation, which is in the first folder and will be moved to the second.
    pub adjust: fn(&Path, &Path) -> std::io::Result<()>,
}

impl Package {
    /// In a package's name, this stands for the kind of machine, such as `linux-64`.
    pub const PLATFORM: &str = "{platform}";
}

/// Where the family's bugs are filed.
pub struct Tracker {
    /// The address of its search, and the field that takes the words.
    pub search: &'static str,
    pub field: &'static str,
    /// The words that make it search closed reports too.
    pub scope: &'static str,
    pub takes_markdown: bool,
}

impl Tracker {
    pub const fn on_github(issues: &'static str) -> Self {
        Self {
            search: issues,
            field: "q",
            scope: "is:issue",
            takes_markdown: true,
        }
    }
}

/// An optimisation level, as one word of a build sets it.
pub struct Level {
    /// The level as a single flag, such as `-Os`.
    pub flag: String,
    /// The same in short, such as `Os`.
    pub short: String,
    /// The word before it that belongs to it, as `-C` does to `opt-level=s`.
    pub follows: Option<&'static str>,
}

pub struct Collected {
    /// `None` if the compiler wrote nothing.
    pub artifact: Option<Artifact>,
    /// What it printed for people to read.
    pub messages: String,
}

pub(super) fn target_in(banner: &str) -> Option<String> {
    let target = banner
        .lines()
        .find_map(|line| line.strip_prefix("Target: "));
    target.map(String::from)
}

/// Those of `flags` that the build does not set itself. Its own `--edition=2024` beats ours.
fn missing_flags(flags: &[&'static str], build: &Build) -> Vec<&'static str> {
    let is_set = |flag: &str| {
        let name = flag.split_once('=').map(|(name, _)| name);
        name.is_some_and(|name| build.words().iter().any(|word| word.starts_with(name)))
    };
    flags.iter().copied().filter(|flag| !is_set(flag)).collect()
}
