//! The uses of `opt` and `llc` that could show a fault, from one pass alone to the whole compiler.

use super::inputs::Inputs;
use super::recipe::Recipe;
use super::tools::Tools;
use crate::domain::{Build, File, Phase};
use crate::toolchain::Levels;
use crate::toolchain::family::Reproducer;

const FILE: &str = "reproducer/input.ll";

/// Some IR, and what to run on it.
#[derive(Clone)]
pub struct Rung {
    pub ir: String,
    /// Where in a compile the IR is from.
    pub what: String,
    pub recipe: Recipe,
    pub width: Width,
    /// The tools of the release that the IR is from.
    pub written_by: Option<Tools>,
}

/// How much of the compiler a rung runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    OnePass,
    FromThePassOn,
    OneHalf,
    Whole,
}

impl Rung {
    pub fn as_reproducer(&self) -> Reproducer {
        Reproducer {
            file: File::new(FILE, self.ir.as_bytes()),
            what: self.what.clone(),
            command: self.recipe.line(FILE),
            was_run: false,
            reduced_by: None,
        }
    }
}

/// The rungs on one release's IR, the narrowest first. `build` gives them their level and options.
pub fn of(build: &Build, inputs: &Inputs, written_by: Option<&Tools>) -> Vec<Rung> {
    let mut rungs = Vec::new();
    let mut add = |width, what: &str, ir: &Option<String>, passes: Option<&str>, ends_in_llc| {
        rungs.extend(ir.as_ref().map(|ir| Rung {
            ir: ir.clone(),
            what: what.to_owned(),
            recipe: recipe(build, ir, passes, ends_in_llc),
            width,
            written_by: written_by.cloned(),
        }));
    };

    let pipeline = format!("default<{}>", build.level());
    let pipeline = Some(pipeline.as_str());
    let from_front_end = "the IR that the front end writes";

    if let Some(pass) = inputs
        .pass
        .as_ref()
        .filter(|pass| pass.phase == Phase::MiddleEnd)
    {
        let what = format!("the IR just before {}", pass.title);
        add(
            Width::OnePass,
            &what,
            &inputs.before_pass,
            Some(&pass.id),
            false,
        );
        add(
            Width::FromThePassOn,
            &what,
            &inputs.before_pass,
            pipeline,
            false,
        );
        add(
            Width::OneHalf,
            from_front_end,
            &inputs.start,
            pipeline,
            false,
        );
    }
    add(
        Width::OneHalf,
        "the IR that the back end is given",
        &inputs.optimised,
        None,
        true,
    );
    add(Width::Whole, from_front_end, &inputs.start, pipeline, true);
    rungs
}

pub fn recipe(build: &Build, ir: &str, passes: Option<&str>, ends_in_llc: bool) -> Recipe {
    let mut llc_options = Vec::new();
    if ir.contains("\"PIC Level\"") {
        llc_options.push("-relocation-model=pic".to_owned());
    }

    // `llc` runs at -O2, and takes the levels for size from each function's attributes.
    let level = build.level();
    if ["O0", "O1", "O3"].contains(&level.as_str()) {
        llc_options.push(format!("-{level}"));
    }

    Recipe {
        passes: passes.map(String::from),
        ends_in_llc,
        options: llvm_options(build.argv()),
        llc_options,
    }
}

/// Those of a compiler's flags that it hands on to LLVM, as LLVM gets them.
pub fn llvm_options(flags: &[String]) -> Vec<String> {
    let of_clang = flags
        .windows(2)
        .filter(|pair| pair[0] == "-mllvm")
        .map(|pair| &*pair[1]);
    let of_rustc = flags
        .iter()
        .filter_map(|flag| flag.strip_prefix("-Cllvm-args="));

    // In a test, lit would read `%` as the start of a name of its own.
    let options = of_clang
        .chain(of_rustc)
        .filter(|option| !option.contains(['%', '\n']));
    options.map(String::from).collect()
}
