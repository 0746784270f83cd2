//! Lists gcc's possible culprits, from what it prints of its own flags, parameters and passes.

mod tables;

use anyhow::Result;
use regex::Captures;
use tables::{BARRED, BROAD, NAMES, PASSES, TUNING, USUAL};

use crate::toolchain::family::Ask;
use crate::toolchain::family::toggle::{Sort, Toggle, is_listed, pattern};

/// A parameter is raised by this factor, and then by this step, so that even 0 goes up.
const RAISE_FACTOR: u64 = 8;
const RAISE_STEP: u64 = 16;

/// Lowering this parameter is the usual way to switch complete unrolling off.
const USUAL_PARAMETER: &str = "max-completely-peel-times";

pub fn toggles(ask: &Ask) -> Result<Vec<Toggle>> {
    let help = ask(&["-Q", "--help=optimizers", "--help=target", "--help=params"])?;
    let passes = ask(&["-fdump-passes"])?;

    let mut toggles = flag_toggles(&help);
    toggles.extend(parameter_toggles(&help));
    toggles.extend(pass_toggles(&passes));
    Ok(toggles)
}

/// Flips each flag that is listed in a line such as `  -ftree-sra  [enabled]`.
fn flag_toggles(help: &str) -> Vec<Toggle> {
    let flag_line = pattern(r"(?m)^  (-[fm])([\w-]+)\s+\[(enabled|disabled)\]");

    let mut toggles = Vec::new();
    for line in flag_line.captures_iter(help) {
        let (_, [prefix, listed, state]) = line.extract();

        // Some flags are listed in their negative form.
        let is_negative = listed.starts_with("no-");
        let flag = listed.strip_prefix("no-").unwrap_or(listed);
        let is_on = (state == "enabled") != is_negative;

        let is_worth_toggling = match prefix {
            "-m" => is_listed(flag, TUNING),
            _ => !BARRED.is_match(flag),
        };
        if !is_worth_toggling {
            continue;
        }

        let negation = if is_on { "no-" } else { "" };
        let flipped = format!("{prefix}{negation}{flag}");
        let switches_off = is_on;
        toggles.push(Toggle::new(
            culprit_name(flag),
            &flipped,
            switches_off,
            sort_of_flag(flag),
        ));
    }
    toggles
}

fn sort_of_flag(flag: &str) -> Sort {
    if USUAL.contains(&flag) {
        Sort::Usual
    } else if BROAD.contains(&flag) {
        Sort::Broad
    } else {
        Sort::Flag
    }
}

/// Lowers and raises each parameter that is listed in a line such as `  --param=max-x=<0,99>  8`.
fn parameter_toggles(help: &str) -> Vec<Toggle> {
    let parameter_line = pattern(
        r"(?m)^  --param=(?<name>[\w-]+)=(?:<(?<least>\d+),(?<most>\d+)>)?\s+(?<value>\d+)$",
    );

    let mut toggles = Vec::new();
    for line in parameter_line.captures_iter(help) {
        let parameter = Parameter::read(&line);
        if !BARRED.is_match(parameter.name) {
            toggles.extend(parameter.lowered());
            toggles.extend(parameter.raised());
        }
    }
    toggles
}

struct Parameter<'a> {
    name: &'a str,
    value: u64,
    least: u64,
    most: u64,
}

impl<'a> Parameter<'a> {
    fn read(line: &'a Captures) -> Self {
        let number = |group: &str| line.name(group)?.as_str().parse::<u64>().ok();

        Self {
            name: &line["name"],
            value: number("value").unwrap_or(0),
            least: number("least").unwrap_or(0),
            most: number("most").unwrap_or(i32::MAX as u64),
        }
    }

    fn lowered(&self) -> Option<Toggle> {
        // With a maximum at its least, the optimisation that it limits has nothing to work on.
        let switches_off = self.name.contains("max-");
        let sort = if self.name == USUAL_PARAMETER {
            Sort::Usual
        } else {
            Sort::Lowered
        };

        let flag = self.flag_to_change(self.least)?;
        Some(Toggle::new(
            culprit_name(self.name),
            &flag,
            switches_off,
            sort,
        ))
    }

    fn raised(&self) -> Option<Toggle> {
        let raised = self
            .value
            .saturating_mul(RAISE_FACTOR)
            .saturating_add(RAISE_STEP);

        let flag = self.flag_to_change(raised.min(self.most))?;
        Some(Toggle::new(
            culprit_name(self.name),
            &flag,
            false,
            Sort::Raised,
        ))
    }

    /// The flag that sets it to `value`, unless it has that value already.
    fn flag_to_change(&self, value: u64) -> Option<String> {
        (value != self.value).then(|| format!("--param={}={value}", self.name))
    }
}

/// Disables each run of an optimising pass that is listed in a line such as `  tree-fre3  :  ON`.
fn pass_toggles(passes: &str) -> Vec<Toggle> {
    let pass_line = pattern(r"(?m)^\s+(\S+)\s+:  ON");

    let mut toggles = Vec::new();
    for line in pass_line.captures_iter(passes) {
        let run = &line[1];
        let pass = run.trim_end_matches(char::is_numeric);
        // The digit of a name such as `rtl-jump2` is no number of a run.
        if !is_listed(run, PASSES) && !is_listed(pass, PASSES) {
            continue;
        }

        // A pass's name starts with the form of code that it works on: `tree-` or `rtl-`.
        let (_form, short_name) = pass.split_once('-').unwrap_or_default();
        let flag = format!("-fdisable-{run}");
        toggles.push(Toggle::new(
            culprit_name(short_name),
            &flag,
            true,
            Sort::Pass,
        ));
    }
    toggles
}

/// The name that an option, or a pass, shares with the others of its optimisation.
pub fn culprit_name(option: &str) -> &str {
    NAMES.of(option).trim_start_matches("tree-")
}
