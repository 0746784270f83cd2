//! How fast the reducer is, beside C-Vise and as its input grows.

use std::fmt;
use std::ops::Range;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use bloathound::language::tokens;
use bloathound::toolchain::Lab;
use serde_json::{Deserializer, Value};

use crate::common::{GCC, gcc_pipeline, is_larger, program};
use crate::support::home::{Home, eventually, interrupt, ran};

/// C-Vise is stopped once it has had this many times the built-in reducer's time.
const PATIENCE_WITH_SMALL: u32 = 20;
const PATIENCE_WITH_LARGE: u32 = 7;

/// The bytes of a small input.
const SMALL: Range<usize> = 800..5000;

const SMALL_CSMITH: &str =
    "--concise --max-funcs 1 --max-block-depth 2 --max-block-size 3 --max-expr-complexity 4";
const CSMITH_OPTIONS: &str =
    "--suspect 'gcc-12 -Os' --reference 'gcc-11 -Os' --min-bytes 8 -- -I/usr/include/csmith";
const UNALIGNED_GCC: &str = "--suspect 'gcc-12 -Os' --reference 'gcc-12 -O2 -fno-align-functions'";

/// Reduces five real functions and five small programs of Csmith. It downloads the suite.
pub fn small() {
    let home = Home::new();
    home.run("suite fetch");

    for source in real_findings(&home).take(5) {
        home.write("f.c", source);
        beside_cvise(&home, GCC, PATIENCE_WITH_SMALL);
    }

    for source in csmith_findings(&home, SMALL_CSMITH, SMALL).take(5) {
        home.write("f.c", source);
        beside_cvise(&home, CSMITH_OPTIONS, PATIENCE_WITH_SMALL);
    }
}

/// Reduces the first three programs of Csmith 2.3.0 that have 100 KB or more, and are findings.
pub fn large() {
    let home = Home::new();

    for source in csmith_findings(&home, "", 100_000..usize::MAX).take(3) {
        home.write("f.c", source);
        beside_cvise(&home, CSMITH_OPTIONS, PATIENCE_WITH_LARGE);
    }
}

/// The small functions of the suite that are findings, in the order of their ids.
fn real_findings(home: &Home) -> impl Iterator<Item = String> {
    home.run(&format!(
        "run --generator suite --seed 1 --programs 1500 --no-triage {GCC}"
    ));

    let mut findings = home.json("list --findings").rows();
    findings.sort_by_key(|finding| finding["id"].to_string());
    findings
        .into_iter()
        .map(|finding| finding["source"].as_str().unwrap().to_owned())
        .filter(|source| SMALL.contains(&source.len()))
}

/// The programs that Csmith writes with `options`, have so many `bytes`, and are findings.
fn csmith_findings(
    home: &Home,
    options: &str,
    bytes: Range<usize>,
) -> impl Iterator<Item = String> {
    let program = move |seed: u32| {
        ran(Command::new("csmith")
            .args(["--seed", &seed.to_string()])
            .args(options.split_whitespace())
            .current_dir(home.path("")))
        .out
    };
    let is_finding = |source: &String| {
        home.write("f.c", source);
        home.run(&format!("check f.c {CSMITH_OPTIONS}")).code == 1
    };

    (1..)
        .map(program)
        .filter(move |source| bytes.contains(&source.len()))
        .filter(is_finding)
}

/// Reduces each finding among 200 of YARPGen's programs. It needs `gcc-16` too.
pub fn yarpgen() {
    let home = Home::new();
    home.run(
        "run --generator yarpgen --seed 2 --programs 200 --no-triage \
        --suspect 'gcc-16 -Os' --reference 'gcc-12 -Os'",
    );

    for finding in home.json("list --findings").rows() {
        let start = Instant::now();
        let best = home.json(&format!("reduce {}", finding["id"])).last();
        let time = start.elapsed();

        let before = best["tokens"]["before"].clone();
        let reduction = Reduction {
            time,
            was_stopped: false,
            best,
        };
        println!("{before} tokens: {reduction}");
    }
}

/// Reduces one finding, among more and more functions that have no part in it.
pub fn scaling() {
    let home = Home::new();
    let finding = findings_of_1_kb().next().unwrap();

    for count in [30, 300, 3000] {
        let bystanders: String = (0..count).map(bystander).collect();
        let source = format!("{finding}{bystanders}");
        home.write("f.c", &source);

        let reduction = Reduction::run(&home, UNALIGNED_GCC, Duration::MAX);

        println!(
            "{} tokens to {} in {:.1?}",
            tokens(source.as_bytes()).len(),
            reduction.best["tokens"]["after"],
            reduction.time
        );
    }
}

fn bystander(number: u32) -> String {
    format!(
        "extern int in{number}, out{number};\n\
         void other{number}(void) {{ out{number} = in{number} ^ {number}; }}\n"
    )
}

/// Times the way to a first report with no flags but a seed, as a newcomer would go it.
pub fn first_report() {
    for seed in 1..=7 {
        let options = format!("--seed {seed}");
        let (time, title) = first_report_of(&Home::new(), &options, Instant::now(), |_| true);

        println!(
            "from an empty folder to a report, explained, clean and reduced: {time:.1?}, {title}"
        );
    }
}

/// Hunts until a cause that `is_wanted` is explained, clean and reduced, and reports it. Gives the
/// time from `start` until then, and the report's title.
pub fn first_report_of(
    home: &Home,
    options: &str,
    start: Instant,
    is_wanted: impl Fn(&Value) -> bool,
) -> (Duration, Value) {
    let mut command = home.command(&format!("run --for 2m {options}"));
    let mut campaign = command.stdout(Stdio::null()).spawn().unwrap();

    let mut found = None;
    eventually("a cause is reduced", || {
        thread::sleep(Duration::from_millis(250));

        let mut causes = home
            .json("list --filter 'reduced clean'")
            .rows()
            .into_iter();
        found = causes.find(|cause| cause["culprit"].is_string() && is_wanted(cause));
        found.is_some()
    });
    let cause = found.unwrap();
    let id = cause["id"].as_str().unwrap();
    let report = home.json(&format!("report {id}")).last();
    let time = start.elapsed();

    interrupt(&campaign);
    campaign.wait().unwrap();
    (time, report["title"].clone())
}

fn findings_of_1_kb() -> impl Iterator<Item = String> {
    let lab = Lab::for_tests();
    let comparison = gcc_pipeline();

    (0..)
        .map(program)
        .filter(|program| (800..1300).contains(&program.source().len()))
        .filter(move |program| is_larger(&lab, program, &comparison).unwrap())
        .map(|program| program.text().into_owned())
}

/// Reduces `f.c` with the built-in reducer, and then with C-Vise.
fn beside_cvise(home: &Home, options: &str, patience: u32) {
    let built_in = Reduction::run(home, options, Duration::MAX);
    let bytes = home.path("f.c").metadata().unwrap().len();
    println!("{bytes} bytes: built in {built_in}");

    let time_limit = built_in.time * patience;
    let cvise = Reduction::run(home, &format!("--with cvise {options}"), time_limit);
    let ratio = cvise.time.as_secs_f64() / built_in.time.as_secs_f64();
    println!("  C-Vise {cvise}: {ratio:.1}x");
}

/// A reduction that has ended, or was stopped.
struct Reduction {
    time: Duration,
    was_stopped: bool,
    /// The row of its best step.
    best: Value,
}

impl Reduction {
    /// Reduces `f.c` in a workspace of its own.
    fn run(home: &Home, options: &str, time_limit: Duration) -> Self {
        let workspace = format!("w{}", rand::random::<u32>());
        let start = Instant::now();
        let mut command = home.command(&format!("--json --dir {workspace} reduce f.c {options}"));
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();

        while child.try_wait().unwrap().is_none() && start.elapsed() < time_limit {
            thread::sleep(Duration::from_millis(20));
        }
        let time = start.elapsed();
        let was_stopped = time >= time_limit;
        if was_stopped {
            interrupt(&child);
        }

        let printed = child.wait_with_output().unwrap().stdout;
        let mut rows = Deserializer::from_slice(&printed).into_iter();
        let best = rows.next().unwrap().unwrap();
        Self {
            time,
            was_stopped,
            best,
        }
    }
}

impl fmt::Display for Reduction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { time, best, .. } = self;

        write!(out, "{time:.1?}")?;
        if self.was_stopped {
            write!(out, ", stopped")?;
        }
        write!(
            out,
            ", {} tokens, {} {}",
            best["tokens"]["after"], best["culprit"]["name"], best["validity"]
        )
    }
}
