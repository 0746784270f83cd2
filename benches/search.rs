use std::time::Duration;

use bloathound::domain::{Build, Comparison, File, Kind, Language, Origin, Program, Seed, Verdict};
use bloathound::generate::builtin;
use bloathound::judge::Judge;
use bloathound::judge::screen::Screen;
use bloathound::process::{self, Scratch};
use bloathound::toolchain::Lab;
use bloathound::{language, mutate};
use serde_json::Value;

use crate::support::home::Home;
use crate::support::sanitize::run_clean;

pub const GCC: &str = "--suspect 'gcc-12 -Os' --reference 'gcc-12 -O2'";

pub fn pipeline(suspect: &str, reference: &str) -> Comparison {
    let [suspect, reference] = [suspect, reference].map(|text| Build::parse(text).unwrap());
    Comparison::new(Kind::Pipeline, suspect, vec![reference])
}

pub fn programs(count: u64) -> Vec<Program> {
    (0..count)
        .map(|index| builtin::program(Seed(77).nth(index)))
        .collect()
}

fn is_found(lab: &Lab, program: &Program, comparison: &Comparison) -> anyhow::Result<bool> {
    Ok(Judge::new(&Default::default())
        .judge(lab, program.into(), comparison)?
        .verdict
        == Verdict::Size)
}

fn campaign(options: &str) -> impl Fn(&str) -> f64 + use<> {
    let summary: Value = Home::new()
        .json(&format!("run --no-triage --seed 1 {GCC} {options}"))
        .last();
    move |pointer| summary.pointer(pointer).and_then(Value::as_f64).unwrap()
}

pub fn against_csmith() {
    let (lab, comparison, seeds) = (
        Lab::for_tests(),
        pipeline("gcc-12 -Os", "gcc-12 -O2"),
        (1..=200).collect::<Vec<u32>>(),
    );
    let hits = lab.map(&seeds, |seed| {
        let limits = process::Limits {
            cpu: Duration::from_secs(30),
            ..lab.limits
        };
        let source = lab
            .run(
                &Build::parse("csmith")?,
                &["--seed", &seed.to_string()],
                &Scratch::new()?,
                limits,
            )?
            .stdout;
        let context = ["-w", "-I/usr/include/csmith"].map(String::from).to_vec();
        is_found(
            &lab,
            &Program::new(
                Language::C,
                File::new("f.c", source),
                Vec::new(),
                context,
                Origin::default(),
            ),
            &comparison,
        )
    });
    let (hits, cpu) = (
        hits.unwrap().iter().filter(|&&hit| hit).count(),
        lab.control.cpu().as_secs_f64(),
    );
    println!(
        "Csmith, seeds 1 to {}: {hits} findings in {cpu:.1} CPU s",
        seeds.len()
    );
    for (name, options) in [
        ("builtin", "--generator builtin"),
        (
            "builtin and mutate",
            "--generator builtin --generator mutate",
        ),
    ] {
        let ours = campaign(&format!("--programs 6000 {options}"));
        let total = ours("/cpu/children") + ours("/cpu/own");
        let ratio = ours("/findings") / total / (hits as f64 / cpu);
        println!(
            "{name}: {} findings of {} shapes in {total:.1} CPU s: {ratio:.0}x; compilers had {:.1}% of the CPU",
            ours("/findings"),
            ours("/causes"),
            ours("/cpu/children") * 100.0 / total
        );
    }
}

pub fn workers() {
    let [one, two] = [1, 2].map(|jobs| {
        campaign(&format!("--programs 5000 --generator builtin -j {jobs}"))("/seconds")
    });
    println!("one worker {one:.1} s, two {two:.1} s: {:.2}x", one / two);
}

pub fn screen() {
    let (lab, programs) = (Lab::for_tests(), programs(1280));
    for comparison in [
        pipeline("gcc-12 -Os", "gcc-12 -O2"),
        pipeline("clang-22 -Oz", "clang-22 -O2"),
    ] {
        let (mut found, mut screened) = (0, 0);
        for batch in programs.chunks(128) {
            let alone = lab
                .map(batch, |program| is_found(&lab, program, &comparison))
                .unwrap();
            let hits = Screen::new(batch.iter().collect(), &Default::default())
                .hits(
                    &lab,
                    &comparison,
                    &(0..batch.len()).map(|at| (at, at)).collect::<Vec<_>>(),
                )
                .unwrap();
            found += alone.iter().filter(|&&found| found).count();
            screened += hits.iter().filter(|&&at| alone[at]).count();
        }
        println!(
            "{}: the screen has {screened} of {found} findings",
            bloathound::toolchain::label::comparison(&comparison)
        );
    }
}

fn compiled(build: &str, programs: &[Program]) -> usize {
    let (lab, build) = (Lab::for_tests(), Build::parse(build).unwrap());
    let count = |batch: &&[Program]| {
        Ok(Screen::new(batch.iter().collect(), &Default::default())
            .estimate(&lab, &build, &(0..batch.len()).collect::<Vec<_>>())?
            .iter()
            .filter_map(|estimate| estimate.size())
            .count())
    };
    lab.map(&programs.chunks(250).collect::<Vec<_>>(), count)
        .unwrap()
        .into_iter()
        .sum()
}

pub fn builtin() {
    let programs = programs(10_000);
    ["gcc-12 -O0", "clang-22 -O0"]
        .iter()
        .for_each(|build| println!("{build}: {} of 10000 compile", compiled(build, &programs)));
    let clean = programs[..1000]
        .chunks(100)
        .filter(|batch| {
            run_clean("clang-19", batch)
                .inspect_err(|error| println!("{error}"))
                .is_ok()
        })
        .count();
    println!(
        "{} of 1000 are in batches that run clean under ASan and UBSan",
        clean * 100
    );
}

pub fn mutations() {
    let (starts, catalogue) = (programs(200), language::mutations(Language::C));
    let share = |mutation| {
        let children: Vec<Program> = starts
            .iter()
            .zip(0..)
            .filter_map(|(start, seed)| mutate::apply(start, mutation, Seed(seed)))
            .collect();
        (
            compiled("gcc-12 -O0", &children) * 100 / children.len(),
            mutation.name,
        )
    };
    let (worst, name) = catalogue.iter().map(share).min().unwrap();
    println!(
        "{} mutations; the lowest share that compiles is {worst}% ({name})",
        catalogue.len()
    );
}
