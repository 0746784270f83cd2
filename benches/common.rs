//! The programs, comparisons and small steps that several benchmarks share.

use std::sync::Arc;

use anyhow::Result;
use bloathound::domain::{
    Build, Change, Comparison, Finding, Kind, Language, Measure, Program, Seed, Verdict,
};
use bloathound::generate::builtin;
use bloathound::judge::{Judge, screen::Screen};
use bloathound::toolchain::{self, Lab};
use bloathound::validate::Host;

/// The flags of the comparison that most benchmarks make.
pub const GCC: &str = "--suspect 'gcc-12 -Os' --reference 'gcc-12 -O2'";

/// The same comparison as [`GCC`].
pub fn gcc_pipeline() -> Comparison {
    pipeline("gcc-12 -Os", "gcc-12 -O2")
}

pub fn clang_pipeline() -> Comparison {
    pipeline("clang-22 -Oz", "clang-22 -O2")
}

pub fn pipeline(suspect: &str, reference: &str) -> Comparison {
    let suspect = Build::parse(suspect).unwrap();
    let reference = Build::parse(reference).unwrap();
    Comparison::new(Kind::Pipeline, suspect, vec![reference])
}

/// One of a fixed series of programs from `builtin`.
pub fn program(index: u64) -> Program {
    builtin::program(Seed(77).nth(index))
}

/// The first `count` programs of that series.
pub fn programs(count: u64) -> Vec<Program> {
    (0..count).map(program).collect()
}

/// What runs programs here, with every compiler of `language` that is installed.
pub fn host(lab: &Lab, language: Language) -> Host {
    Host::new(&toolchain::discover(lab, language).unwrap(), language)
}

/// The CPU time of all the children that `lab` has run.
pub fn cpu_seconds(lab: &Lab) -> f64 {
    lab.control.cpu().as_secs_f64()
}

/// Compiles a program alone, and gives the result whatever its verdict.
pub fn judge(lab: &Lab, program: &Program, comparison: &Comparison) -> Finding {
    let judgement = Judge::new(&Measure::default())
        .judge(lab, program.into(), comparison)
        .unwrap();
    Finding::new(Arc::new(program.clone()), judgement)
}

/// Whether a program that is compiled alone gets the verdict `size`.
pub fn is_larger(lab: &Lab, program: &Program, comparison: &Comparison) -> Result<bool> {
    let judgement = Judge::new(&Measure::default()).judge(lab, program.into(), comparison)?;
    Ok(judgement.verdict == Verdict::Size)
}

/// Compiles programs as one batch, and gives the indices of those that the screen picks.
pub fn screen_hits(lab: &Lab, batch: &[Program], comparison: &Comparison) -> Result<Vec<usize>> {
    // The suspect and the reference compile the same program.
    let pairs: Vec<_> = (0..batch.len()).map(|index| (index, index)).collect();
    Screen::new(batch.iter().collect(), &Measure::default()).hits(lab, comparison, &pairs)
}

/// A copy of a finding that differs by a comment. Copies with the same `shape` share a cause.
pub fn variant(original: &Finding, comment: &str, shape: usize) -> Finding {
    let source = format!("{}/* {comment} */", original.program.text());
    let mut finding = Finding {
        program: Arc::new(original.program.child(source, Change::Edit)),
        ..original.clone()
    };
    finding.judgement.signature = format!("shape {shape}");
    finding
}

/// Watches a child until it ends, and gives the most memory that it had resident.
pub fn peak_megabytes(child: u32) -> u64 {
    let so_far = || {
        let status = std::fs::read_to_string(format!("/proc/{child}/status")).ok()?;
        let line = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))?;
        line.trim_end_matches("kB").trim().parse::<u64>().ok()
    };

    let mut kilobytes = 0;
    while let Some(latest) = so_far() {
        kilobytes = latest;
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    kilobytes / 1024
}
