use bloathound::domain::{Build, Language, Program, Seed, Validity};
use bloathound::generate::csmith::{Csmith, edge, wrappers::Seen};
use bloathound::toolchain::{self, Lab};
use bloathound::validate::{Behaviour, Host, Rig, Standard};

use crate::search::GCC;
use crate::support::home::Home;

/// Compiles a program twice, and runs both.
fn outputs(lab: &Lab, host: &Host, program: &Program) -> [Option<Vec<Behaviour>>; 2] {
    let mut rig = Rig::new(lab, host, program).unwrap().unwrap();
    rig.patience = std::time::Duration::from_millis(200);
    ["gcc-12 -Os", "gcc-12 -O2"].map(|build| {
        let object = lab
            .compile(&Build::parse(build).unwrap(), program)
            .unwrap()
            .artifact;
        rig.behaviour(lab, &object, &rig.inputs).unwrap()
    })
}

pub fn edge() {
    let (lab, csmith) = (Lab::for_tests(), Csmith::find(true).unwrap());
    let host = Host::new(
        &toolchain::discover(&lab, Language::C).unwrap(),
        Language::C,
    );
    let (seeds, [plain, relaxed]) = (
        (0..100).map(Seed).collect::<Vec<_>>(),
        [(); 2].map(|()| lab.under(lab.control.child())),
    );
    let tested = lab.map(&seeds, |&seed| {
        Ok(csmith
            .write(&plain, "csmith", seed, &[])
            .ok()
            .map(|program| outputs(&plain, &host, &program)))
    });
    let written = lab.map(&seeds, |&seed| {
        Ok(edge::write(&csmith, &relaxed, &host, seed)
            .ok()
            .map(|written| {
                (
                    outputs(&relaxed, &host, &written.candidate.program),
                    written,
                )
            }))
    });
    let (tested, written): (usize, Vec<_>) = (
        tested.unwrap().iter().flatten().count(),
        written.unwrap().into_iter().flatten().collect(),
    );
    let [plain, relaxed] = [plain, relaxed].map(|lab| lab.control.cpu().as_secs_f64());
    println!(
        "Csmith: {tested} programs in {plain:.1} CPU s; CsmithEdge: {} in {relaxed:.1}",
        written.len()
    );
    println!(
        "{:.2}x for each seed, {:.2}x for each program kept",
        relaxed / plain,
        relaxed / written.len() as f64 / (plain / tested as f64)
    );
    let count = |seen| {
        written
            .iter()
            .flat_map(|(_, one)| &one.sites)
            .filter(|&&own| own == seen)
            .count()
    };
    println!(
        "{} of the {} sites that ran were relaxed",
        count(Seen::Ran),
        count(Seen::Ran) + count(Seen::GuardFired)
    );
    let kept = lab.map(&written, |(after, written)| {
        let guarded = written
            .candidate
            .relaxations
            .last()
            .and_then(|(_, program)| program.clone())
            .unwrap();
        let compiler = lab.identify(&Build::parse("gcc-12")?)?;
        let is_clean = || {
            anyhow::Ok(
                Standard::of(&lab, &host, &guarded)?
                    .validation_for(&host, &compiler)
                    .is_some_and(|one| one.validity == Validity::Clean),
            )
        };
        Ok(outputs(&lab, &host, &guarded) != *after && is_clean()?)
    });
    println!(
        "clean programs whose checksum relaxing changed: {}",
        kept.unwrap().iter().filter(|&&changed| changed).count()
    );
}

pub fn overhead() {
    for generator in ["csmith", "yarpgen"] {
        let summary = Home::new()
            .json(&format!(
                "run --for 20s --seed 1 --no-triage --generator {generator} {GCC}"
            ))
            .last();
        let share = summary["cpu"]["own"]
            .as_f64()
            .zip(summary["cpu"]["children"].as_f64())
            .map(|(own, children)| own * 100.0 / children);
        println!(
            "{generator}: bloathound adds {share:.1?}% over {} programs",
            summary["programs"]
        );
    }
}
