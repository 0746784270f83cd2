use std::process::Stdio;
use std::time::{Duration, Instant};

use bloathound::domain::{Seed, Verdict};
use bloathound::generate::builtin;
use bloathound::judge::Judge;
use bloathound::language::tokens;
use bloathound::toolchain::Lab;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::search::{GCC, pipeline};
use crate::support::home::{Home, eventually, ran};

/// C-Vise is stopped once it has had this many times the built-in reducer's time.
const PATIENCE: [u32; 2] = [20, 7];

/// The time, and the best step, of a reduction of `f.c` in a workspace of its own.
fn reduce(home: &Home, options: &str, most: Duration) -> (Duration, Value) {
    let (dir, start) = (format!("--dir w{}", rand::random::<u32>()), Instant::now());
    let mut child = home
        .command(&format!("--json {dir} reduce f.c {options}"))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    while child.try_wait().unwrap().is_none() && start.elapsed() < most {
        std::thread::sleep(Duration::from_millis(20));
    }
    let time = start.elapsed();
    if time >= most {
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    }
    let printed = child.wait_with_output().unwrap().stdout;
    (
        time,
        serde_json::Deserializer::from_slice(&printed)
            .into_iter()
            .next()
            .unwrap()
            .unwrap(),
    )
}

fn beside_cvise(home: &Home, options: &str, patience: u32) {
    let ours = reduce(home, options, Duration::MAX);
    let words = |(time, row): &(Duration, Value)| {
        let end = if row["reduced"] == true {
            ""
        } else {
            ", stopped"
        };
        format!(
            "{time:.1?}{end}, {} tokens, {} {}",
            row["tokens"]["after"], row["culprit"]["name"], row["validity"]
        )
    };
    println!(
        "{} bytes: built in {}",
        home.path("f.c").metadata().unwrap().len(),
        words(&ours)
    );
    let theirs = reduce(home, &format!("--with cvise {options}"), ours.0 * patience);
    println!(
        "  C-Vise {}: {:.1}x",
        words(&theirs),
        theirs.0.as_secs_f64() / ours.0.as_secs_f64()
    );
}

fn findings_of_1_kb() -> impl Iterator<Item = String> {
    let (lab, comparison) = (Lab::for_tests(), pipeline("gcc-12 -Os", "gcc-12 -O2"));
    (0..)
        .map(|index| builtin::program(Seed(77).nth(index)))
        .filter(|program| (800..1300).contains(&program.source().len()))
        .filter(move |program| {
            Judge::new(&Default::default())
                .judge(&lab, program.into(), &comparison)
                .unwrap()
                .verdict
                == Verdict::Size
        })
        .map(|program| program.text().into_owned())
}

pub fn small() {
    let home = Home::new();
    for source in findings_of_1_kb().take(10) {
        home.write("f.c", source);
        beside_cvise(&home, GCC, PATIENCE[0]);
    }
}

/// The first seeds of Csmith 2.3.0 that give 100 KB or more, and a finding.
pub fn large() {
    let (home, options) = (
        Home::new(),
        "--suspect 'gcc-12 -Os' --reference 'gcc-11 -Os' --min-bytes 8 -- -I/usr/include/csmith",
    );
    let is_finding = |seed: &u32| {
        let source = ran(std::process::Command::new("csmith")
            .args(["--seed", &seed.to_string()])
            .current_dir(home.path("")))
        .out;
        home.write("f.c", &source);
        source.len() >= 100_000 && home.run(&format!("check f.c {options}")).code == 1
    };
    (1..)
        .filter(is_finding)
        .take(3)
        .for_each(|_| beside_cvise(&home, options, PATIENCE[1]));
}

/// One finding, among more and more functions that have no part in it.
pub fn scaling() {
    let (home, finding) = (Home::new(), findings_of_1_kb().next().unwrap());
    for count in [30, 300, 3000] {
        let other = |at| {
            format!(
                "extern int in{at}, out{at};\nvoid other{at}(void) {{ out{at} = in{at} ^ {at}; }}\n"
            )
        };
        let source = finding.clone() + &(0..count).map(other).collect::<String>();
        home.write("f.c", &source);
        let (time, row) = reduce(
            &home,
            "--suspect 'gcc-12 -Os' --reference 'gcc-12 -O2 -fno-align-functions'",
            Duration::MAX,
        );
        println!(
            "{} tokens to {} in {time:.1?}",
            tokens(source.as_bytes()).len(),
            row["tokens"]["after"]
        );
    }
}

/// With no flags, as a newcomer would.
pub fn first_report() {
    let (home, start) = (Home::new(), Instant::now());
    let mut campaign = home
        .command("run --for 2m")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let ready = || {
        home.json("list --filter 'reduced clean'")
            .rows()
            .into_iter()
            .find(|cause| cause["culprit"].is_string())
    };
    eventually("a cause is reduced", || {
        std::thread::sleep(Duration::from_millis(250));
        ready().is_some()
    });
    let title = home
        .json(&format!(
            "report {}",
            ready().unwrap()["id"].as_str().unwrap()
        ))
        .last()["title"]
        .clone();
    println!(
        "from an empty folder to a report, explained, clean and reduced: {:.1?}, {title}",
        start.elapsed()
    );
    kill_process(Pid::from_child(&campaign), Signal::INT).unwrap();
    campaign.wait().unwrap();
}
