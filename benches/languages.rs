//! What batches save in Rust, and what following the compiler's coverage gains in Go.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::Result;
use bloathound::campaign::CoverageMeter;
use bloathound::domain::{Build, GeneratorId, Language, Origin, Program, ProgramId, Seed};
use bloathound::generate::{
    self, Assignment, Candidate, Feedback, Generator, Setup, Steering, builtin, chains,
};
use bloathound::language;
use bloathound::toolchain::{Lab, family};
use bloathound::validate::Host;
use rand::seq::IndexedRandom;

use crate::common::{cpu_seconds, pipeline, screen_hits};
use crate::support::home::{Home, ran};

pub fn rust_batches() {
    let programs: Vec<Program> = (0..200)
        .map(|seed| builtin::program_in(Language::Rust, Seed(seed)))
        .collect();

    let alone = screen_rust(&programs, 1);
    let together = screen_rust(&programs, 100);

    let is_shared = |id: &&ProgramId| together.hits.contains(id);
    println!(
        "200 programs: {:.1} CPU s alone, {:.1} in batches: {:.1}x; \
         the screen has {} of {} findings",
        alone.cpu_seconds,
        together.cpu_seconds,
        alone.cpu_seconds / together.cpu_seconds,
        alone.hits.iter().filter(is_shared).count(),
        alone.hits.len()
    );
}

/// The programs that the screen picked, and what that cost.
struct Screened {
    hits: Vec<ProgramId>,
    cpu_seconds: f64,
}

fn screen_rust(programs: &[Program], batch_size: usize) -> Screened {
    let lab = Lab::for_tests();
    let comparison = pipeline("rustc -Copt-level=z", "rustc -Copt-level=3");
    let batches: Vec<&[Program]> = programs.chunks(batch_size).collect();

    let hits_by_batch = lab.map(&batches, |batch| {
        let hits = screen_hits(&lab, batch, &comparison)?;
        let ids: Vec<ProgramId> = hits.iter().map(|&hit| batch[hit].id().clone()).collect();
        Ok(ids)
    });

    Screened {
        hits: hits_by_batch.unwrap().concat(),
        cpu_seconds: cpu_seconds(&lab),
    }
}

/// `GO_COMPILES` sets the length of each run.
pub fn go_coverage() {
    let compiles = env::var("GO_COMPILES").map_or(20_000, |count| count.parse().unwrap());
    let home = Home::new();
    let lab = Lab::for_tests();
    let seeds = go_seeds(&home, &lab);

    for number in 1..=3 {
        let runs = [true, false].map(|follows_coverage| GoRun {
            lab: &lab,
            seeds: &seeds,
            follows_coverage,
            stream: Seed(number),
            compiles,
        });
        let added = lab.map(&runs, GoRun::statements_added).unwrap();

        let guided = added[0] as f64;
        let unguided = added[1] as f64;
        println!("run {number}: {:.2}x", guided / unguided);
    }
}

/// Draws 100 seeds from the tests that come with Go.
fn go_seeds(home: &Home, lab: &Lab) -> Vec<Program> {
    let root = ran(Command::new("go").args(["env", "GOROOT"])).out;
    let line = format!("corpus '{}/test' --language go -o corpus", root.trim());
    print!("{}", home.run(&line).out);

    let entries = home.path("corpus/seeds").read_dir().unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();

    // Many of Go's tests are meant not to compile.
    let go = Build::parse("go").unwrap();
    let is_usable = |seed: &Program| {
        let compiles = lab.compile(&go, seed).unwrap().sizes.is_some();
        compiles && !language::functions(seed).is_empty()
    };

    paths
        .sample(&mut Seed(1).rng(), paths.len())
        .map(|path| Program::single(Language::Go, fs::read(path).unwrap(), Origin::default()))
        .filter(is_usable)
        .take(100)
        .collect()
}

/// One run of mutation chains against a Go compiler that records its coverage.
struct GoRun<'a> {
    lab: &'a Lab,
    seeds: &'a [Program],
    follows_coverage: bool,
    /// The source of the run's random choices.
    stream: Seed,
    /// How many mutated programs it tries.
    compiles: u64,
}

/// Counts of the mutated programs of a run.
#[derive(Default)]
struct Mutants {
    tried: u64,
    compiled: u64,
    risky: u64,
}

impl GoRun<'_> {
    /// How many statements of Go's compiler the mutated programs reach, beyond their seeds.
    fn statements_added(&self) -> Result<u64> {
        let meter = self.meter()?;
        for seed in self.seeds {
            let root = Candidate::new(
                chains::root(seed, &GeneratorId::new(chains::NAME)),
                Vec::new(),
            );
            meter.observe(self.lab, &Build::parse("go")?, &root, None)?;
        }
        let start = meter.coverage();

        let setup = Setup {
            seeds: self.seeds.to_vec(),
            steps: 6,
            ..Setup::default()
        };
        let chains = generate::create(&[chains::NAME.to_owned()], &setup)?.remove(0);
        meter.replay(|feedback| chains.hear(feedback));
        let mutants = self.mutate(chains.as_ref(), &meter)?;

        let end = meter.coverage();
        let added = end.covered - start.covered;
        let [compiling, reading] = meter.times();
        println!(
            "guided {}: {} statements, then +{added}; {end}; \
             {} of {} compile, {} at risk; reading {:.1}% of a compile",
            self.follows_coverage,
            start.covered,
            mutants.compiled,
            mutants.tried,
            mutants.risky,
            reading.as_secs_f64() * 100.0 / compiling.as_secs_f64()
        );
        Ok(added)
    }

    fn meter(&self) -> Result<CoverageMeter> {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bloathound");
        let compiler = family::driver(family::go::FAMILY)
            .with_coverage(self.lab, &Build::parse("go")?, &cache)?
            .expect("Go has coverage");
        Ok(CoverageMeter::new(compiler, self.follows_coverage))
    }

    /// Compiles what the generator writes, and tells it what came of each program.
    fn mutate(&self, chains: &dyn Generator, meter: &CoverageMeter) -> Result<Mutants> {
        let host = Host::new(&[], Language::Go);
        let mut mutants = Mutants::default();

        for index in 0.. {
            let assignment = Assignment {
                int_width: Default::default(),
                seeds: &[self.stream.nth(index)],
                language: Language::Go,
                steering: &Steering::new(false),
                lab: self.lab,
                host: &host,
            };
            for candidate in &chains.generate(&assignment)?.candidates {
                let covered = meter.observe(self.lab, &Build::parse("go")?, candidate, None)?;
                if let Some(feedback) =
                    covered.and_then(|gain| meter.feedback(&candidate.program, gain))
                {
                    chains.hear(&feedback);
                }
                chains.hear(&Feedback::Screened {
                    candidate,
                    compiled: covered.is_some(),
                    findings: &[],
                });

                mutants.tried += 1;
                mutants.compiled += u64::from(covered.is_some());
                mutants.risky += u64::from(language::risk(&candidate.program).is_some());
            }
            if mutants.tried >= self.compiles {
                break;
            }
        }
        Ok(mutants)
    }
}
