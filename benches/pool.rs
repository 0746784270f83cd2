//! What the outside generators cost: CsmithEdge beside Csmith, and bloathound on top of each.

use std::time::Duration;

use anyhow::Result;
use bloathound::domain::{Build, Language, Program, Seed, Validity};
use bloathound::generate::csmith::edge::{self, Written};
use bloathound::generate::csmith::{Csmith, wrappers::Seen};
use bloathound::toolchain::Lab;
use bloathound::validate::{Behaviour, Host, Platform, Rig, Standard};

use crate::common::{GCC, cpu_seconds, host};
use crate::support::home::Home;

/// What a program does under each of two builds.
type Outputs = [Option<Vec<Behaviour>>; 2];

/// A program of CsmithEdge, and what it does.
struct Relaxed {
    written: Written,
    outputs: Outputs,
}

pub fn edge() {
    let lab = Lab::for_tests();
    let csmith = Csmith::find(true).unwrap();
    let host = host(&lab, Language::C);
    let seeds: Vec<Seed> = (0..100).map(Seed).collect();

    // Each generator has a lab of its own, which counts its CPU time.
    let plain_lab = lab.under(lab.control.child());
    let edge_lab = lab.under(lab.control.child());

    let plain = lab.map(&seeds, |&seed| {
        let program = csmith.write(&plain_lab, "csmith", seed, &[]).ok();
        Ok(program.map(|program| outputs(&plain_lab, &host, &program)))
    });
    let relaxed = lab.map(&seeds, |&seed| {
        let Ok(written) = edge::write(&csmith, &edge_lab, &host, seed) else {
            return Ok(None);
        };
        let outputs = outputs(&edge_lab, &host, &written.candidate.program);
        Ok(Some(Relaxed { written, outputs }))
    });
    let plain: Vec<Outputs> = plain.unwrap().into_iter().flatten().collect();
    let relaxed: Vec<Relaxed> = relaxed.unwrap().into_iter().flatten().collect();

    let plain_cpu = cpu_seconds(&plain_lab);
    let edge_cpu = cpu_seconds(&edge_lab);
    println!(
        "Csmith: {} programs in {plain_cpu:.1} CPU s; CsmithEdge: {} in {edge_cpu:.1}",
        plain.len(),
        relaxed.len()
    );
    println!(
        "{:.2}x for each seed, {:.2}x for each program kept",
        edge_cpu / plain_cpu,
        (edge_cpu / relaxed.len() as f64) / (plain_cpu / plain.len() as f64)
    );

    print_relaxed_sites(&relaxed);
    print_changed_checksums(&lab, &host, &relaxed);
}

/// Compiles a program twice, and runs both.
fn outputs(lab: &Lab, host: &Host, program: &Program) -> Outputs {
    let mut rig = Rig::new(lab, host, &Platform::Native, program)
        .unwrap()
        .unwrap();
    rig.patience = Duration::from_millis(200);

    ["gcc-12 -Os", "gcc-12 -O2"].map(|build| {
        let build = Build::parse(build).unwrap();
        let object = lab.compile(&build, program).unwrap();
        rig.behaviour(lab, &object, &rig.inputs).unwrap()
    })
}

fn print_relaxed_sites(programs: &[Relaxed]) {
    let count = |wanted: Seen| {
        let sites = programs.iter().flat_map(|program| &program.written.sites);
        sites.filter(|&&seen| seen == wanted).count()
    };

    let relaxed = count(Seen::Ran);
    let ran = relaxed + count(Seen::GuardFired);
    println!("{relaxed} of the {ran} sites that ran were relaxed");
}

fn print_changed_checksums(lab: &Lab, host: &Host, programs: &[Relaxed]) {
    let changes = lab.map(programs, |program| is_clean_but_changed(lab, host, program));
    let changed = changes.unwrap().iter().filter(|&&changed| changed).count();
    println!("clean programs whose checksum relaxing changed: {changed}");
}

/// Whether a program was clean with all its guards, and does something else without them.
fn is_clean_but_changed(lab: &Lab, host: &Host, relaxed: &Relaxed) -> Result<bool> {
    let (_, guarded) = relaxed.written.candidate.relaxations.last().unwrap();
    let guarded = guarded.as_ref().unwrap();
    if outputs(lab, host, guarded) == relaxed.outputs {
        return Ok(false);
    }

    let standard = Standard::of_source(lab, host, guarded)?;
    let validation = standard.validation();
    Ok(validation.is_some_and(|validation| validation.validity == Validity::Clean))
}

pub fn overhead() {
    for generator in ["csmith", "yarpgen"] {
        let line = format!("run --for 20s --seed 1 --no-triage --generator {generator} {GCC}");
        let summary = Home::new().json(&line).last();

        let own = summary["cpu"]["own"].as_f64().unwrap();
        let children = summary["cpu"]["children"].as_f64().unwrap();
        let share = own * 100.0 / children;
        println!(
            "{generator}: bloathound adds {share:.1}% over {} programs",
            summary["programs"]
        );
    }
}
