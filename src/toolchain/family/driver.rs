//! What bloathound needs to know of a compiler family.
//!
//! The defaults suit a compiler that takes `-c FILE -o FILE` and writes an object, so a driver overrides
//! only what its family does otherwise.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::profile::Profile;
use super::{Fault, Form, Printed, Remark, Reproduction, Toggle};
use crate::domain::{
    Artifact, Build, Compiler, Finding, History, Language, Product, Program, Target, Trace,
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

    /// The flags that aim a compiler at a target. `None` if it can't make code for that.
    fn target_flags(
        &self,
        _compiler: &Compiler,
        _target: Target,
    ) -> Option<&'static [&'static str]> {
        None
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

    /// The command that makes an artifact of what `command` has written, where that is only IR.
    fn finishing_command(&self, _command: &Build) -> Option<Build> {
        None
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
            artifact: written.map(crate::size::artifact),
            messages: finished.text(),
        }
    }

    /// The flags that keep the programs of a batch apart. `None` if it can't be given batches.
    fn batch_flags(&self, _build: &Build) -> Option<Vec<&'static str>> {
        None
    }

    /// A command that does the work of `command` on each file that is named after it, in one process.
    /// It must not open a file before it has written the last one's [`OUTPUT`].
    fn command_for_many_files(&self, _command: &Build, _ask: &Ask) -> Result<Option<Build>> {
        Ok(None)
    }

    /// For a language whose objects are linked by their own compiler: the command that compiles the
    /// source `driver`, and links it with an `object` of `build`'s into `binary`.
    fn link_command(
        &self,
        _build: &Build,
        _driver: &str,
        _object: &str,
        _binary: &str,
    ) -> Option<Build> {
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

    /// What must go with a toggle's flags, for it to reach the passes that LTO runs in the linker.
    fn flags_for_linker(&self, _toggle: &Toggle) -> Vec<String> {
        Vec::new()
    }

    /// Whether a build that lists this toggle is thereby known not to do what it switches on.
    fn shows_it_is_off(&self, _toggle: &Toggle) -> bool {
        false
    }

    /// What each pass did, from a compile with [`Profile::trace_flags`].
    fn read_trace(&self, _printed: &Printed) -> Trace {
        Trace::default()
    }

    /// What the passes said in a compile with [`Profile::remark_flags`], the most telling first.
    fn read_remarks(&self, _printed: &Printed) -> Vec<Remark> {
        Vec::new()
    }

    /// The sorts of thing that the passes said in a compile with [`Profile::effect_flags`]. The texts
    /// lack the program's names and numbers.
    fn read_effects(&self, _printed: &Printed) -> Vec<Remark> {
        Vec::new()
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

    /// How the family's tracker wants a report to be headed.
    fn form(&self, finding: &Finding, _history: Option<&History>, _is_generated: bool) -> Form {
        Form::by_architecture(finding)
    }

    /// What a maintainer needs to work on a fault: the compiler's own form of the code, and a test.
    fn reproduce(&self, _lab: &Lab, _fault: &Fault) -> Result<Reproduction> {
        Ok(Reproduction::without_test(
            "bloathound knows no form of test for this compiler",
        ))
    }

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
