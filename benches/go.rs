//! Gu's method on Go's compiler: what following its coverage gains, and what fine-tuning a model does.

use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::Result;
use bloathound::campaign::CoverageMeter;
use bloathound::config::assets;
use bloathound::domain::{Build, GeneratorId, Language, Origin, Program, Seed};
use bloathound::generate::{
    self, Assignment, Candidate, Feedback, Generator, Setup, Steering, chains,
};
use bloathound::language::{self, Flaws};
use bloathound::llm::{Base, Model, Prompts};
use bloathound::toolchain::{Lab, family};
use bloathound::validate::Host;
use rand::seq::IndexedRandom;

use crate::models;
use crate::support::home::{Home, ran};

/// A model on a CPU takes seconds to read a longer seed.
const LONGEST_FOR_A_MODEL: usize = 700;

fn number_from(variable: &str, default: u64) -> u64 {
    env::var(variable).map_or(default, |text| text.parse().unwrap())
}

/// `GO_COMPILES` sets the length of each run, and `GO_RUNS` their number.
pub fn coverage() {
    let lab = Lab::for_tests();
    let seeds = seeds(&lab, usize::MAX);

    for number in 1..=number_from("GO_RUNS", 3) {
        let runs = [true, false].map(|follows_coverage| Run {
            lab: &lab,
            seeds: &seeds,
            model: None,
            follows_coverage,
            stream: Seed(number),
            programs: number_from("GO_COMPILES", 20_000),
        });
        let added = lab.map(&runs, Run::statements_added).unwrap();

        let guided = added[0] as f64;
        let unguided = added[1] as f64;
        println!("run {number}: {:.2}x", guided / unguided);
    }
}

/// Each of `LLM_MODELS` completes 200 programs from the queue. Name a model, and then the same
/// model after fine-tuning.
pub fn completions() {
    let lab = Lab::for_tests();
    let seeds = seeds(&lab, LONGEST_FOR_A_MODEL);

    for name in models::names() {
        print!("{name}, ");
        let run = Run {
            lab: &lab,
            seeds: &seeds,
            model: Some(model_named(name)),
            follows_coverage: true,
            stream: Seed(1),
            programs: 200,
        };
        run.statements_added().unwrap();
    }
}

fn model_named(name: String) -> Model {
    Model {
        name,
        url: Base::parse(&models::url()).unwrap(),
        key: None,
        key_variable: String::new(),
        reply_tokens: 96,
        temperature: 0.8,
        needs_grammar: false,
        patience: Duration::from_secs(120),
        in_flight: 4,
        tokens: u64::MAX,
        refused_fields: Default::default(),
    }
}

/// Draws 100 seeds from the tests that come with Go.
fn seeds(lab: &Lab, longest: usize) -> Vec<Program> {
    let home = Home::new();
    let root = ran(Command::new("go").args(["env", "GOROOT"])).out;
    let line = format!("corpus '{}/test' --language go -o corpus", root.trim());
    print!("{}", home.run(&line).out);

    let entries = home.path("corpus/seeds").read_dir().unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();

    // Many of Go's tests are meant not to compile.
    let go = Build::parse("go").unwrap();
    let is_usable = |seed: &Program| {
        let compiles = || lab.compile(&go, seed).unwrap().sizes.is_some();
        seed.source().len() <= longest && !language::functions(seed).is_empty() && compiles()
    };

    paths
        .sample(&mut Seed(1).rng(), paths.len())
        .map(|path| Program::single(Language::Go, fs::read(path).unwrap(), Origin::default()))
        .filter(is_usable)
        .take(100)
        .collect()
}

/// One generator's run against a Go compiler that records its coverage.
struct Run<'a> {
    lab: &'a Lab,
    seeds: &'a [Program],
    /// With one the generator is `llm-complete`, and with none `mutate`.
    model: Option<Model>,
    follows_coverage: bool,
    /// The source of the run's random choices.
    stream: Seed,
    programs: u64,
}

/// Counts of the programs of a run.
#[derive(Default)]
struct Written {
    all: u64,
    with_syntax_error: u64,
    compiled: u64,
    risky: u64,
}

impl Run<'_> {
    /// How many statements of Go's compiler the programs reach, beyond their seeds.
    fn statements_added(&self) -> Result<u64> {
        let go = Build::parse("go")?;
        let meter = self.meter(&go)?;
        for seed in self.seeds {
            let root = chains::root(seed, &GeneratorId::new(chains::NAME));
            meter.observe(self.lab, &go, &Candidate::new(root, Vec::new()), None)?;
        }
        let start = meter.coverage();

        let setup = Setup {
            seeds: self.seeds.to_vec(),
            steps: 6,
            is_guarded: true,
            models: Vec::from_iter(self.model.clone()),
            prompts: Prompts::new(assets::prompts()),
            ..Setup::default()
        };
        let name = if self.model.is_some() {
            "llm-complete"
        } else {
            chains::NAME
        };
        let generator = generate::create(&[name.to_owned()], &setup)?.remove(0);
        meter.replay(|feedback| generator.hear(feedback));
        let written = self.write(generator.as_ref(), &go, &meter)?;

        let end = meter.coverage();
        let added = end.covered - start.covered;
        let [compiling, reading] = meter.times();
        println!(
            "guided {}: {} statements, then +{added}; {end}; of {} programs, {} have a syntax error, \
             {} compile, and {} are at risk; reading {:.1}% of a compile",
            self.follows_coverage,
            start.covered,
            written.all,
            written.with_syntax_error,
            written.compiled,
            written.risky,
            reading.as_secs_f64() * 100.0 / compiling.as_secs_f64()
        );
        Ok(added)
    }

    fn meter(&self, go: &Build) -> Result<CoverageMeter> {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bloathound");
        let compiler = family::driver(family::go::FAMILY)
            .with_coverage(self.lab, go, &cache)?
            .expect("Go has coverage");
        Ok(CoverageMeter::new(compiler, self.follows_coverage))
    }

    /// Compiles what the generator writes, and tells it what came of each program.
    fn write(
        &self,
        generator: &dyn Generator,
        go: &Build,
        meter: &CoverageMeter,
    ) -> Result<Written> {
        let host = Host::new(&[], Language::Go);
        let mut written = Written::default();

        for index in 0.. {
            let assignment = Assignment {
                int_width: Default::default(),
                seeds: &[self.stream.nth(index)],
                language: Language::Go,
                steering: &Steering::new(false),
                lab: self.lab,
                host: &host,
            };
            let output = generator.generate(&assignment)?;
            if output.candidates.is_empty() && self.model.is_some() {
                thread::sleep(Duration::from_millis(20));
            }

            for candidate in &output.candidates {
                let program = &candidate.program;
                let gain = meter.observe(self.lab, go, candidate, None)?;
                if let Some(feedback) = gain.and_then(|gain| meter.feedback(program, gain)) {
                    generator.hear(&feedback);
                }
                generator.hear(&Feedback::Screened {
                    candidate,
                    compiled: gain.is_some(),
                    findings: &[],
                });

                written.all += 1;
                written.with_syntax_error += u64::from(!Flaws::of(program).parses);
                written.compiled += u64::from(gain.is_some());
                written.risky += u64::from(language::risk(program).is_some());
            }
            if written.all >= self.programs {
                break;
            }
        }
        Ok(written)
    }
}
