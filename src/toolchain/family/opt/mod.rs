//! LLVM's `opt`, which optimises IR. The `llc` beside it turns the result into an object.

use anyhow::Result;

use super::clang::Clang;
use super::{Driver, Fault, Form, Printed, Profile, Reproduction, llvm};
use crate::domain::{Build, Family, Finding, History, Language, Program, Trace};
use crate::process::Scratch;
use crate::toolchain::{Lab, OUTPUT, launcher};

const NAME: &str = "opt";

/// What `opt` writes, and `llc` reads.
const OPTIMISED: &str = "out.bc";

const PROFILE: Profile = Profile {
    family: Family {
        name: NAME,
        release_numbers: 1,
    },
    compilers: &[(Language::LlvmIr, NAME)],
    size_levels: &["-Oz", "-Os"],
    object_flags: &[],
    trace_flags: llvm::TRACE_OPTIONS,
    banner_flags: &["--version"],
    tracker: Some(llvm::TRACKER),
    ..Profile::OTHER
};

pub struct Opt;

impl Driver for Opt {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn is_compiler_name(&self, name: &str) -> bool {
        llvm::is_tool_name(NAME, name)
    }

    fn find(&self, _language: Language) -> Vec<String> {
        llvm::find_tool(NAME)
    }

    /// `llc` is asked first, and has taken the banner if it is its own.
    fn version(&self, banner: &str) -> Option<String> {
        llvm::tool_version(banner)
    }

    fn target(&self, _lab: &Lab, build: &Build, _banner: &str) -> Result<Option<String>> {
        Ok(llvm::tool_target(build))
    }

    fn language(&self, _build: &Build) -> Language {
        Language::LlvmIr
    }

    fn levels(&self, lab: &Lab, build: &Build) -> Result<Vec<&'static str>> {
        let mut levels = vec!["-O1", "-O2", "-O3"];

        let with_oz = ["-Oz", "-disable-output", "/dev/null"];
        if lab
            .run(build, &with_oz, &Scratch::new()?, lab.limits)?
            .succeeded()
        {
            levels.extend(PROFILE.size_levels);
        }
        Ok(levels)
    }

    fn is_harmless_flag(&self, flag: &str) -> bool {
        llvm::is_harmless_option(flag)
    }

    fn command(&self, build: &Build, program: &Program, source: &str) -> Build {
        let fill = |word: &String| {
            word.replace(Build::OBJECT, OPTIMISED)
                .replace(Build::SOURCE, source)
        };
        let filled = build.derive(build.words().iter().map(fill).collect());

        let mut command = filled.with_context(program.context());
        if !build.places(Build::SOURCE) {
            command = command.with(&[source]);
        }
        if !build.places(Build::OBJECT) {
            command = command.with(&["-o", OPTIMISED]);
        }
        command
    }

    fn finishing_command(&self, command: &Build) -> Option<Build> {
        let opt = launcher::compiler_of(command);
        let folder = opt.strip_suffix(launcher::file_name(opt))?;
        let llc = launcher::file_name(opt).replacen(NAME, "llc", 1);

        let is_for_both = |word: &&String| llvm::TRACE_OPTIONS.contains(&word.as_str());
        let shared: Vec<&String> = command.argv().iter().filter(is_for_both).collect();

        let llc = command.derive(vec![format!("{folder}{llc}")]).with(&shared);
        Some(llc.with(&["-filetype=obj", OPTIMISED, "-o", OUTPUT]))
    }

    fn crash_title(&self, output: &str) -> Option<String> {
        Clang.crash_title(output)
    }

    fn read_trace(&self, printed: &Printed) -> Trace {
        llvm::read_trace(printed)
    }

    fn form(&self, finding: &Finding, history: Option<&History>, is_generated: bool) -> Form {
        llvm::form(finding, history, is_generated)
    }

    fn reproduce(&self, lab: &Lab, fault: &Fault) -> Result<Reproduction> {
        llvm::reproduce(lab, fault)
    }

    /// The variable of each side names its `opt`, and `llc` has the same path but for its name.
    fn script_to_compile(
        &self,
        _program: &Program,
        arguments: &[String],
        invoke: &dyn Fn(&[String]) -> String,
    ) -> String {
        let to_llc = r#"sed 's|opt\([^/]*\)$|llc\1|'"#;
        let finishing = ["-filetype=obj", OPTIMISED, "-o", OUTPUT].map(String::from);

        format!(
            "{} || exit\n  SUSPECT=$(echo \"$SUSPECT\" | {to_llc}) REFERENCE=$(echo \"$REFERENCE\" | {to_llc})\n  {}",
            invoke(arguments),
            invoke(&finishing)
        )
    }
}
