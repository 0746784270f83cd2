//! The uses of `opt` and `llc` that could show a fault, from one pass alone to the whole compiler.

use super::inputs::Inputs;
use super::recipe::Recipe;
use super::tools::Tools;
use crate::domain::{Build, File, Phase};
use crate::toolchain::family::Reproducer;
use crate::toolchain::{Levels, launcher, options};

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

    let named_passes = build
        .argv()
        .iter()
        .find_map(|word| word.trim_start_matches('-').strip_prefix("passes="));
    let default = format!("default<{}>", build.level());
    let pipeline = Some(
        named_passes
            .filter(|passes| is_plain(passes))
            .unwrap_or(&default),
    );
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
    if !is_tool("llc", build) {
        add(Width::Whole, from_front_end, &inputs.start, pipeline, true);
    }
    rungs
}

pub fn recipe(build: &Build, ir: &str, passes: Option<&str>, ends_in_llc: bool) -> Recipe {
    let mut llc_options = Vec::new();
    if ir.contains("\"PIC Level\"") {
        llc_options.push("-relocation-model=pic".to_owned());
    }

    // `llc` runs at -O2, and takes the levels for size from each function's attributes.
    let level = build.level();
    if ["O0", "O1", "O3"].contains(&level.as_str()) && !is_tool("opt", build) {
        llc_options.push(format!("-{level}"));
    }

    Recipe {
        passes: passes.map(String::from),
        ends_in_llc,
        options: llvm_options(build, build.bare().argv()),
        llc_options,
    }
}

/// Those of a compiler's `flags` that LLVM itself gets, as it gets them.
pub fn llvm_options(compiler: &Build, flags: &[String]) -> Vec<String> {
    let mut options = Vec::new();

    for flag in options::parse(flags) {
        let own = Some(flag.word.as_str())
            .filter(|word| word.starts_with('-') && !word.contains("passes="));
        let option = if is_tool("opt", compiler) || is_tool("llc", compiler) {
            own
        } else {
            flag.value_of("-mllvm").or(flag.value_of("-Cllvm-args"))
        };
        options.extend(option.filter(|option| is_plain(option)).map(String::from));
    }
    options
}

fn is_tool(tool: &str, build: &Build) -> bool {
    super::is_tool_name(tool, launcher::file_name(launcher::compiler_of(build)))
}

/// In a test, lit would read `%` as the start of a name of its own.
fn is_plain(option: &str) -> bool {
    !option.contains(['%', '\n'])
}
