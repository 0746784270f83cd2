//! LLVM's `llc`, which is its back end alone.

use anyhow::Result;

use super::clang::Clang;
use super::{Driver, Fault, Form, Printed, Profile, Reproduction, llvm};
use crate::domain::{Build, Family, Finding, History, Language, Trace};
use crate::toolchain::Lab;

const NAME: &str = "llc";

const PROFILE: Profile = Profile {
    family: Family {
        name: NAME,
        release_numbers: 1,
    },
    compilers: &[(Language::LlvmIr, NAME)],
    // It has no level for size. At -O2 it heeds the attributes `optsize` and `minsize`.
    size_levels: &["-O2"],
    other_levels: &["-O1"],
    unnamed_level: "O2",
    object_flags: &["-filetype=obj"],
    trace_flags: llvm::TRACE_OPTIONS,
    banner_flags: &["--version"],
    tracker: Some(llvm::TRACKER),
    ..Profile::OTHER
};

pub struct Llc;

impl Driver for Llc {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn is_compiler_name(&self, name: &str) -> bool {
        llvm::is_tool_name(NAME, name)
    }

    fn claims(&self, build: &Build) -> bool {
        self.is_compiler_name(build.name())
    }

    fn find(&self, _language: Language) -> Vec<String> {
        llvm::find_tool(NAME)
    }

    /// `opt` has the same banner, but for the list of targets.
    fn version(&self, banner: &str) -> Option<String> {
        llvm::tool_version(banner).filter(|_| banner.contains("Registered Targets:"))
    }

    fn target(&self, _lab: &Lab, build: &Build, _banner: &str) -> Result<Option<String>> {
        Ok(llvm::tool_target(build))
    }

    fn language(&self, _build: &Build) -> Language {
        Language::LlvmIr
    }

    fn is_harmless_flag(&self, flag: &str) -> bool {
        llvm::is_harmless_option(flag)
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
}
