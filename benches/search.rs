//! How fast the search finds, and how sound its programs and its screen are.

use std::time::Duration;

use anyhow::Result;
use bloathound::domain::{Build, File, Language, Measure, Origin, Program, Seed};
use bloathound::judge::screen::Screen;
use bloathound::language::{self, Mutation};
use bloathound::mutate;
use bloathound::process::{Limits, Scratch};
use bloathound::toolchain::{Lab, label};
use serde_json::Value;

use crate::common::{
    GCC, clang_pipeline, cpu_seconds, gcc_pipeline, is_larger, programs, screen_hits,
};
use crate::support::home::Home;
use crate::support::sanitize::run_clean;

/// Sets the findings a CPU second of our generators beside those of Csmith.
pub fn against_csmith() {
    let csmith_rate = measure_csmith_rate();

    for (name, generators) in [
        ("builtin", "--generator builtin"),
        (
            "builtin and mutate",
            "--generator builtin --generator mutate",
        ),
    ] {
        let summary = campaign(&format!("--programs 6000 {generators}"));
        let findings = summary["findings"].as_f64().unwrap();
        let causes = summary["causes"].as_f64().unwrap();
        let compilers_cpu = summary["cpu"]["children"].as_f64().unwrap();
        let total_cpu = compilers_cpu + summary["cpu"]["own"].as_f64().unwrap();

        let ratio = findings / total_cpu / csmith_rate;
        let compilers_share = compilers_cpu * 100.0 / total_cpu;
        println!(
            "{name}: {findings} findings of {causes} shapes in {total_cpu:.1} CPU s: {ratio:.0}x; \
             compilers had {compilers_share:.1}% of the CPU"
        );
    }
}

/// Prints what Csmith finds with each program compiled alone, and gives its findings a CPU second.
fn measure_csmith_rate() -> f64 {
    const LAST_SEED: u32 = 200;

    let lab = Lab::for_tests();
    let comparison = gcc_pipeline();
    let seeds: Vec<u32> = (1..=LAST_SEED).collect();

    let verdicts = lab.map(&seeds, |&seed| {
        is_larger(&lab, &csmith_program(&lab, seed)?, &comparison)
    });
    let findings = verdicts.unwrap().iter().filter(|&&found| found).count();
    let cpu = cpu_seconds(&lab);

    println!("Csmith, seeds 1 to {LAST_SEED}: {findings} findings in {cpu:.1} CPU s");
    findings as f64 / cpu
}

fn csmith_program(lab: &Lab, seed: u32) -> Result<Program> {
    let limits = Limits {
        cpu: Duration::from_secs(30),
        ..lab.limits
    };
    let csmith = Build::parse("csmith")?;
    let arguments = ["--seed", &seed.to_string()];
    let finished = lab.run(&csmith, &arguments, &Scratch::new()?, limits)?;

    let context = ["-w", "-I/usr/include/csmith"].map(String::from).to_vec();
    Ok(Program::new(
        Language::C,
        File::new("f.c", finished.stdout),
        Vec::new(),
        context,
        Origin::default(),
    ))
}

/// Runs a campaign with no triage, and gives its summary.
fn campaign(options: &str) -> Value {
    let line = format!("run --no-triage --seed 1 {GCC} {options}");
    Home::new().json(&line).last()
}

pub fn workers() {
    let seconds_with = |workers: u32| {
        let summary = campaign(&format!("--programs 5000 --generator builtin -j {workers}"));
        summary["seconds"].as_f64().unwrap()
    };

    let one = seconds_with(1);
    let two = seconds_with(2);
    println!("one worker {one:.1} s, two {two:.1} s: {:.2}x", one / two);
}

/// Counts how many of the findings that compiling alone gives the screen picks too.
pub fn screen() {
    let lab = Lab::for_tests();
    let programs = programs(1280);

    for comparison in [gcc_pipeline(), clang_pipeline()] {
        let mut found = 0;
        let mut picked = 0;
        for batch in programs.chunks(128) {
            let is_found_alone = lab
                .map(batch, |program| is_larger(&lab, program, &comparison))
                .unwrap();
            let hits = screen_hits(&lab, batch, &comparison).unwrap();

            found += is_found_alone.iter().filter(|&&found| found).count();
            picked += hits.iter().filter(|&&hit| is_found_alone[hit]).count();
        }

        let name = label::comparison(&comparison);
        println!("{name}: the screen has {picked} of {found} findings");
    }
}

pub fn builtin() {
    let programs = programs(10_000);
    for build in ["gcc-12 -O0", "clang-22 -O0"] {
        let compiling = count_compiling(build, &programs);
        println!("{build}: {compiling} of 10000 compile");
    }

    let mut clean = 0;
    for batch in programs[..1000].chunks(100) {
        match run_clean("clang-19", batch) {
            Ok(()) => clean += batch.len(),
            Err(error) => println!("{error}"),
        }
    }
    println!("{clean} of 1000 are in batches that run clean under ASan and UBSan");
}

pub fn mutations() {
    let parents = programs(200);
    let catalogue = language::mutations(Language::C);

    let (worst, name) = catalogue
        .iter()
        .map(|mutation| (percent_compiling(mutation, &parents), mutation.name))
        .min()
        .unwrap();

    println!(
        "{} mutations; the lowest share that compiles is {worst}% ({name})",
        catalogue.len()
    );
}

/// The share of a mutation's results that compile.
fn percent_compiling(mutation: &Mutation, parents: &[Program]) -> usize {
    let children: Vec<Program> = parents
        .iter()
        .zip(0..)
        .filter_map(|(parent, seed)| mutate::apply(parent, mutation, Seed(seed)))
        .collect();

    count_compiling("gcc-12 -O0", &children) * 100 / children.len()
}

fn count_compiling(build: &str, programs: &[Program]) -> usize {
    let lab = Lab::for_tests();
    let build = Build::parse(build).unwrap();
    let batches: Vec<&[Program]> = programs.chunks(250).collect();

    let counts = lab.map(&batches, |batch| {
        let all: Vec<usize> = (0..batch.len()).collect();
        let mut screen = Screen::new(batch.iter().collect(), &Measure::default());
        let estimates = screen.estimate(&lab, &build, &all)?;
        let sizes = estimates.iter().filter_map(|estimate| estimate.size());
        Ok(sizes.count())
    });
    counts.unwrap().into_iter().sum()
}
