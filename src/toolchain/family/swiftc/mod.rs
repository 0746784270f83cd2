//! The Swift compiler.

mod toggles;

use anyhow::Result;

use super::clang::Clang;
use super::{Ask, Driver, Profile, Toggle, Tracker, capture};
use crate::domain::{Build, Compiler, Family, Language};
use crate::toolchain::discover;

const NAME: &str = "swiftc";

const PROFILE: Profile = Profile {
    family: Family {
        name: "swiftc",
        release_numbers: 2,
    },
    compilers: &[(Language::Swift, NAME)],
    size_levels: &["-Osize"],
    other_levels: &["-O"],
    object_flags: &["-parse-as-library", "-module-name", "m", "-c"],
    tuning_options: &["-Xllvm"],
    option_prefixes: &["-Xllvm "],
    tracker: Some(Tracker::on_github(
        "https://github.com/swiftlang/swift/issues",
    )),
    ..Profile::OTHER
};

pub struct Swiftc;

impl Driver for Swiftc {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn is_compiler_name(&self, name: &str) -> bool {
        name == NAME
    }

    fn find(&self, _language: Language) -> Vec<String> {
        discover::releases_named(NAME, &[])
    }

    fn version(&self, banner: &str) -> Option<String> {
        capture!(r"Swift version (\d+\.\d+(?:\.\d+)?)", banner).map(String::from)
    }

    fn language(&self, _build: &Build) -> Language {
        Language::Swift
    }

    fn crash_title(&self, output: &str) -> Option<String> {
        match capture!(r#"While running pass #\d+ \w+ "(\w+)""#, output) {
            Some(pass) => Some(format!("in pass {pass}")),
            None => Clang.crash_title(output),
        }
    }

    fn toggles(&self, compiler: &Compiler, ask: &Ask) -> Result<Vec<Toggle>> {
        toggles::toggles(compiler, ask)
    }

    /// `swift` lies beside `swiftc`.
    fn demangler(&self, build: &Build) -> Option<Build> {
        let folder = build.program().strip_suffix(build.name())?;
        let name = build.name().replacen(NAME, "swift", 1);

        let swift = build.derive(vec![format!("{folder}{name}")]);
        Some(swift.with(&["demangle", "--simplified", "--compact"]))
    }
}
