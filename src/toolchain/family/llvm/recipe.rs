//! A way to run `opt`, `llc` or both on some IR, and what comes of that.

use anyhow::Result;

use super::tools::Tools;
use crate::domain::{Build, Format, Measure};
use crate::process::Scratch;
use crate::size;
use crate::toolchain::Lab;
use crate::toolchain::family::TestRun;

const INPUT: &str = "input.ll";
const OPTIMISED: &str = "optimised.ll";

#[derive(Debug, Clone)]
pub struct Recipe {
    /// What `opt` runs, if it has a part.
    pub passes: Option<String>,
    /// Whether the output is `llc`'s assembly, and not `opt`'s IR.
    pub ends_in_llc: bool,
    /// The build's own options for LLVM.
    pub options: Vec<String>,
    /// What makes `llc` compile as the build does.
    pub llc_options: Vec<String>,
}

/// One release's tools, with a toggle or without.
#[derive(Debug, Clone)]
pub struct Setup {
    pub tools: Tools,
    pub flags: Vec<String>,
}

/// What a recipe has made.
pub struct Output {
    pub text: String,
    pub bytes: u64,
}

/// Why it has made nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Failure {
    Crashed,
    Refused,
}

/// What runs recipes, and measures their results.
pub struct Bench<'a> {
    pub lab: &'a Lab,
    pub folder: &'a Scratch,
    pub measure: Measure,
    pub format: Format,
    /// IR is always measured by this release's `llc`, so that only the middle end differs.
    pub bad_tools: &'a Tools,
}

impl Setup {
    pub fn as_test_run(&self, bytes: Option<u64>) -> TestRun {
        TestRun {
            release: format!("LLVM {}", self.tools.version),
            tool: self.tools.folder.to_string_lossy().into_owned(),
            flags: self.flags.clone(),
            bytes,
        }
    }
}

impl Recipe {
    /// The command as people write it, with `file` as its input.
    pub fn line(&self, file: &str) -> String {
        let llc = [&["llc".to_owned()], &*self.llc_options, &self.options].concat();
        let llc = Build::quote(&llc);
        let Some(passes) = &self.passes else {
            return format!("{llc} < {file}");
        };

        let passes = Build::quote(std::slice::from_ref(passes));
        let options = Build::quote(&self.options);
        let opt = format!("opt -passes={passes} {options}");
        let opt = format!("{} -S < {file}", opt.trim_end());
        if self.ends_in_llc {
            format!("{opt} | {llc}")
        } else {
            opt
        }
    }

    /// `opt` with its options, if it has a part.
    pub fn opt(&self, setup: &Setup) -> Option<Build> {
        let passes = format!("-passes={}", self.passes.as_ref()?);
        let opt = setup.tools.get("opt").with(&[&passes, "-S"]);
        Some(opt.with(&self.options).with(&setup.flags))
    }

    /// `llc` with its options. Where it only measures, it is the same for every setup.
    pub fn llc(&self, setup: &Setup, bad_tools: &Tools) -> Build {
        if !self.ends_in_llc {
            return bad_tools.get("llc").with(&self.llc_options);
        }
        let llc = setup.tools.get("llc").with(&self.llc_options);
        llc.with(&self.options).with(&setup.flags)
    }
}

impl Bench<'_> {
    pub fn run(&self, recipe: &Recipe, setup: &Setup, ir: &str) -> Result<Result<Output, Failure>> {
        self.folder.write(INPUT, ir.as_bytes())?;

        let mut text = ir.as_bytes().to_vec();
        if let Some(opt) = recipe.opt(setup) {
            match self.output_of(&opt, &[INPUT])? {
                Ok(optimised) => text = optimised,
                Err(failure) => return Ok(Err(failure)),
            }
        }
        self.folder.write(OPTIMISED, &text)?;

        let llc = recipe.llc(setup, self.bad_tools);
        let object = match self.output_of(&llc, &[OPTIMISED, "-filetype=obj"])? {
            Ok(object) => size::artifact(object),
            Err(failure) => return Ok(Err(failure)),
        };
        if recipe.ends_in_llc {
            text = self.output_of(&llc, &[OPTIMISED])?.unwrap_or_default();
        }

        let sizes = size::measure(&object).ok();
        let bytes = sizes.and_then(|sizes| sizes.judged(&self.measure));
        Ok(bytes.ok_or(Failure::Refused).map(|bytes| Output {
            text: String::from_utf8_lossy(&text).into_owned(),
            bytes,
        }))
    }

    pub fn output_of(&self, tool: &Build, arguments: &[&str]) -> Result<Result<Vec<u8>, Failure>> {
        let arguments = [arguments, &["-o", "-"]].concat();
        let finished = self
            .lab
            .run(tool, &arguments, self.folder, self.lab.limits)?;

        Ok(if finished.succeeded() {
            Ok(finished.stdout)
        } else if finished.text().contains("Stack dump") {
            Err(Failure::Crashed)
        } else {
            Err(Failure::Refused)
        })
    }
}
