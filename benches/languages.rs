use std::path::Path;
use std::sync::Arc;

use bloathound::campaign::CoverageMeter;
use bloathound::domain::{Build, Language, Origin, Program, Seed};
use bloathound::generate::{self, Assignment, Feedback, Setup, Steering, builtin, chains};
use bloathound::judge::screen::Screen;
use bloathound::language;
use bloathound::toolchain::Lab;
use bloathound::toolchain::family;
use bloathound::validate::Host;
use rand::seq::IndexedRandom;

use crate::support::home::{Home, ran};

pub fn rust_batches() {
    let programs: Vec<Program> = (0..200)
        .map(|seed| builtin::program_in(Language::Rust, Seed(seed)))
        .collect();
    let (comparison, [alone, together]) = (
        crate::search::pipeline("rustc -Copt-level=z", "rustc -Copt-level=3"),
        [(); 2].map(|()| Lab::for_tests()),
    );
    let hits = |lab: &Lab, size: usize| {
        let hits = |some: &&[Program]| {
            let hits = Screen::new(some.iter().collect(), &Default::default()).hits(
                lab,
                &comparison,
                &(0..some.len()).map(|at| (at, at)).collect::<Vec<_>>(),
            )?;
            Ok(hits
                .into_iter()
                .map(|at| some[at].id().clone())
                .collect::<Vec<_>>())
        };
        lab.map(&programs.chunks(size).collect::<Vec<_>>(), hits)
            .unwrap()
            .concat()
    };
    let (found, screened) = (hits(&alone, 1), hits(&together, 100));
    let [alone, together] = [alone, together].map(|lab| lab.control.cpu().as_secs_f64());
    let shared = found.iter().filter(|id| screened.contains(id)).count();
    println!(
        "200 programs: {alone:.1} CPU s alone, {together:.1} in batches: {:.1}x; the screen has {shared} of {} findings",
        alone / together,
        found.len()
    );
}

/// `GO_COMPILES` sets the length of each run.
pub fn go_coverage() {
    let compiles: u64 = std::env::var("GO_COMPILES").map_or(20_000, |count| count.parse().unwrap());
    let (home, lab, go) = (Home::new(), Lab::for_tests(), Build::parse("go").unwrap());
    let root = ran(std::process::Command::new("go").args(["env", "GOROOT"])).out;
    print!(
        "{}",
        home.run(&format!(
            "corpus '{}/test' --language go -o corpus",
            root.trim()
        ))
        .out
    );
    let mut paths: Vec<_> = home
        .path("corpus/seeds")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    let drawn = paths.sample(&mut Seed(1).rng(), paths.len()).map(|path| {
        Program::single(
            Language::Go,
            std::fs::read(path).unwrap(),
            Origin::default(),
        )
    });
    // Many of Go's tests are meant not to compile.
    let seeds: Vec<Program> = drawn
        .filter(|seed| {
            lab.compile(&go, seed).unwrap().sizes.is_some() && !language::functions(seed).is_empty()
        })
        .take(100)
        .collect();
    for run in 1..=3 {
        let added = lab
            .map(&[true, false], |&follows_coverage| {
                statements_added(&lab, &seeds, follows_coverage, Seed(run), compiles)
            })
            .unwrap();
        println!("run {run}: {:.2}x", added[0] as f64 / added[1] as f64);
    }
}

/// How many statements of Go's compiler `compiles` mutated programs reach, beyond their seeds.
fn statements_added(
    lab: &Lab,
    seeds: &[Program],
    follows_coverage: bool,
    stream: Seed,
    compiles: u64,
) -> anyhow::Result<u64> {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bloathound");
    let compiler =
        family::driver(family::go::FAMILY).with_coverage(lab, &Build::parse("go")?, &cache)?;
    let meter = CoverageMeter::new(compiler.expect("Go has coverage"), follows_coverage);
    for seed in seeds {
        meter.observe(lab, &Arc::new(seed.clone()))?;
    }
    let start = meter.coverage();

    let setup = Setup {
        seeds: seeds.to_vec(),
        steps: 6,
        follows_coverage,
        ..Setup::default()
    };
    let chains = generate::create(&[chains::NAME.to_owned()], &setup)?.remove(0);
    meter.replay(|feedback| chains.hear(feedback));

    let host = Host::new(&[], Language::Go);
    let mut done = 0;
    let mut compiled = 0;
    let mut risky = 0;
    for seed in (0..).map(|index| stream.nth(index)) {
        let assignment = Assignment {
            seeds: &[seed],
            language: Language::Go,
            steering: &Steering::new(false),
            lab,
            host: &host,
        };
        for candidate in &chains.generate(&assignment)?.candidates {
            let covered = meter.observe(lab, &candidate.program)?;
            covered.iter().for_each(|feedback| chains.hear(feedback));
            chains.hear(&Feedback::Screened {
                candidate,
                compiled: covered.is_some(),
                findings: &[],
            });

            done += 1;
            compiled += u64::from(covered.is_some());
            risky += u64::from(language::risk(&candidate.program).is_some());
        }
        if done >= compiles {
            break;
        }
    }

    let end = meter.coverage();
    let added = end.covered - start.covered;
    let [compiling, reading] = meter.times();
    println!(
        "guided {follows_coverage}: {} statements, then +{added}; {end}; \
         {compiled} of {done} compile, {risky} at risk; reading {:.1}% of a compile",
        start.covered,
        reading.as_secs_f64() * 100.0 / compiling.as_secs_f64()
    );
    Ok(added)
}
