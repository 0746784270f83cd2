use std::path::Path;
use std::sync::Arc;

use bloathound::domain::{Build, Language, Origin, Program, Seed};
use bloathound::generate::{self, Fate, Guide, Order, Setup, Steering, builtin, chains};
use bloathound::judge::screen::Screen;
use bloathound::language;
use bloathound::toolchain::Lab;
use bloathound::toolchain::coverage::Instrumented;
use bloathound::validate::Host;
use rand::seq::IndexedRandom;

use crate::support::home::{Home, ran};

pub fn rust_batches() {
    let programs: Vec<Program> = (0..200)
        .map(|seed| builtin::program_in(Language::Rust, Seed(seed)))
        .collect();
    let (comparison, [alone, together]) = (
        crate::search::pipeline("rustc -Copt-level=z", "rustc -Copt-level=3"),
        [(); 2].map(|()| Lab::default()),
    );
    let hits = |lab: &Lab, size: usize| {
        let hits = |some: &&[Program]| {
            let hits = Screen::new(some.iter().collect()).hits(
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
    let (home, lab, go) = (Home::new(), Lab::default(), Build::parse("go").unwrap());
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
        let added = lab.map(&[true, false], |&is_guiding| {
            let guide = Guide::new(Instrumented::build(&lab, &go, &Path::new(env!("CARGO_TARGET_TMPDIR")).join("bloathound"))?, is_guiding);
            seeds.iter().try_for_each(|seed| guide.observe(&lab, &Arc::new(seed.clone())).map(drop))?;
            let (start, host, steering) = (guide.coverage(), Host::new(&[], Language::Go), Steering::default());
            let chains = generate::create(&[chains::NAME.to_owned()], &Setup { seeds: seeds.clone(), steps: 6, ..Setup::default() })?.remove(0);
            let (mut done, mut compiled, mut risky) = (0, 0, 0);
            for seed in (0..).map(|index| Seed(run).nth(index)) {
                let order = Order { seeds: &[seed], language: Language::Go, steering: &steering, lab: &lab, host: &host, guide: Some(&guide) };
                for candidate in chains.generate(&order)?.candidates {
                    let fate = Fate { compiled: guide.observe(&lab, &candidate.program)?, findings: &[] };
                    chains.hear(&candidate, &fate);
                    (done, compiled, risky) = (done + 1, compiled + u64::from(fate.compiled), risky + u64::from(language::risk(&candidate.program).is_some()));
                }
                if done >= compiles {
                    break;
                }
            }
            let ([compiling, reading], end) = (guide.times(), guide.coverage());
            let share = reading.as_secs_f64() * 100.0 / compiling.as_secs_f64();
            println!("guided {is_guiding}: {} statements, then +{}; {end}; {compiled} of {done} compile, {risky} at risk; reading {share:.1}% of a compile", start.covered, end.covered - start.covered);
            Ok((end.covered - start.covered) as f64)
        });
        println!(
            "run {run}: {:.2}x",
            added.map(|added| added[0] / added[1]).unwrap()
        );
    }
}
