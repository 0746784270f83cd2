//! Long campaigns on the newest compilers. `HUNT_DIR` keeps their workspaces.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use std::time::{Duration, Instant};

use bloathound::domain::Seed;
use bloathound::generate::builtin;
use bloathound::store::Store;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::home::Home;
use crate::support::mock::{self, Mock};

/// One hour on two cores, and the shorter run that Csmith is compared on.
const HOUR: f64 = 7200.0;
const SHORT: f64 = 900.0;
const LOOK_EVERY: Duration = Duration::from_secs(2);
const PRINT_EVERY: Duration = Duration::from_secs(300);

fn workspace(home: &Home, name: &str) -> PathBuf {
    std::env::var_os("HUNT_DIR").map_or_else(|| home.path(name), |dir| Path::new(&dir).join(name))
}

/// Prints the causes that have a culprit, and how many of those are clean and reduced. Causes of one
/// compiler family, kind and culprit count once, whatever their targets and versions.
fn count(dir: &Path) {
    let causes = Store::open(dir).unwrap().unwrap().causes().unwrap();
    let explained: Vec<_> = causes
        .iter()
        .filter(|cause| cause.key.reason.culprit().is_some())
        .collect();
    let reduced: Vec<_> = explained.iter().filter(|cause| cause.is_reduced).collect();
    let done: Vec<_> = reduced
        .iter()
        .filter(|cause| cause.validity.to_string() == "clean")
        .collect();
    let different: BTreeSet<_> = done
        .iter()
        .map(|cause| {
            (
                cause.key.family.name,
                cause.key.kind.to_string(),
                cause.key.reason.to_string(),
            )
        })
        .collect();
    let names: BTreeSet<_> = different
        .iter()
        .map(|(family, _, name)| (family, name))
        .collect();
    println!(
        "{} causes, {} with a culprit, {} of those reduced, {} of those clean: {} different, {} of them `version`, with {} culprits",
        causes.len(),
        explained.len(),
        reduced.len(),
        done.len(),
        different.len(),
        different
            .iter()
            .filter(|(_, kind, _)| kind == "version")
            .count(),
        names.len()
    );
}

/// A slow model that writes programs, nonsense and errors.
fn model() -> Mock {
    Mock::new(|_, number| {
        std::thread::sleep(Duration::from_secs(20));
        let program = builtin::program(Seed(1 << 40).nth(number as u64))
            .text()
            .into_owned();
        match number % 8 {
            0 => mock::error("429 Too Many Requests", "slow down"),
            1 => mock::broken(&program),
            2 => mock::streamed(&program[..program.len() / 2]),
            _ => mock::streamed(&format!("```c\n{program}```\n")),
        }
    })
}

fn bytes_in(folder: &Path) -> u64 {
    walkdir::WalkDir::new(folder)
        .into_iter()
        .flatten()
        .flat_map(|entry| entry.metadata())
        .map(|file| file.len())
        .sum()
}

/// Its resident KB, and the CPU seconds of it and its children.
fn usage(pid: u32) -> Option<(u64, f64)> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let fields: Vec<u64> = stat
        .rsplit_once(") ")?
        .1
        .split(' ')
        .map(|field| field.parse().unwrap_or(0))
        .collect();
    let ticks: u64 = fields[11..15].iter().sum();
    Some((
        fields[21] * rustix::param::page_size() as u64 / 1024,
        ticks as f64 / rustix::param::clock_ticks_per_second() as f64,
    ))
}

/// Runs a campaign on the comparisons of `hunt.toml`. It is stopped by CPU time, so that a busy machine changes little.
fn watch(home: &Home, name: &str, config: &str, options: &str, most_cpu: f64) {
    let dir = workspace(home, name);
    home.write(
        "hunt.toml",
        format!("{}\n{config}", include_str!("hunt.toml")),
    );
    let line = format!(
        "run --json --config hunt.toml --dir '{}' -j 2 {options}",
        dir.display()
    );
    let events = std::fs::File::create(home.path("events")).unwrap();
    let mut child = home.command(&line).stdout(events).spawn().unwrap();

    let (start, mut most, mut printed, mut counted) = (Instant::now(), [0; 3], 0, 0.0);
    println!(
        "minute, CPU seconds; the most resident KB, open files and temporary KB; workspace KB, programs, causes"
    );
    while child.try_wait().unwrap().is_none() {
        std::thread::sleep(LOOK_EVERY);
        let Some((resident, cpu)) = usage(child.id()) else {
            continue;
        };
        let files =
            std::fs::read_dir(format!("/proc/{}/fd", child.id())).map_or(0, Iterator::count) as u64;
        most = [
            most[0].max(resident),
            most[1].max(files),
            most[2].max(bytes_in(&home.path("tmp")) >> 10),
        ];
        if start.elapsed() > PRINT_EVERY * (printed + 1) {
            printed += 1;
            let store = Store::open(&dir).unwrap().unwrap();
            let (programs, causes) = (
                store.live().unwrap().total().programs,
                store.cause_count().unwrap(),
            );
            println!(
                "{}, {cpu:.0}; {:?}; {}, {programs}, {causes}",
                start.elapsed().as_secs() / 60,
                std::mem::take(&mut most),
                bytes_in(&dir) >> 10
            );
        }
        if cpu >= most_cpu {
            kill_process(Pid::from_child(&child), Signal::INT).unwrap();
            child.wait().unwrap();
        } else if cpu >= counted + SHORT {
            counted += SHORT;
            print!("after {cpu:.0} CPU seconds: ");
            count(&dir);
        }
    }
    home.assert_tidy();
    let summary: Value = std::fs::read_to_string(home.path("events"))
        .unwrap()
        .lines()
        .last()
        .unwrap()
        .parse()
        .unwrap();
    let [children, own] = ["children", "own"].map(|whose| summary["cpu"][whose].as_f64().unwrap());
    println!("no child and no temporary file is left\n{summary}");
    println!(
        "the children's share of the CPU: {:.1}%",
        100.0 * children / (children + own)
    );
    count(&dir);
    print!(
        "{}",
        home.run(&format!("stats --dir '{}'", dir.display())).out
    );
}

pub fn hunt() {
    watch(
        &Home::new(),
        "hunt",
        "",
        "--seed 2 --generator builtin --generator mutate",
        HOUR,
    );
}

/// To set beside the first count of [`hunt`].
pub fn csmith() {
    watch(
        &Home::new(),
        "csmith",
        "",
        "--seed 2 --generator csmith",
        SHORT,
    );
}

/// Two hours, with every generator.
pub fn soak() {
    let (home, model) = (Home::new(), model());
    home.script(
        "own",
        "echo \"unsigned f(unsigned a) { for (int i = 0; i < $1 % 9; i++) a = a * ${1#?}u % 97; return a; }\"",
    );
    let own = "[[generator]]\nname = 'own'\ncommand = './own {seed}'\n";
    watch(
        &home,
        "soak",
        own,
        &format!("--seed 1 --for 2h {}", model.flags()),
        f64::MAX,
    );
}

pub fn kills() {
    let ([search, reduction, merge], announced) = crate::support::kills::survive(200);
    println!(
        "{search} kills in search, {reduction} in reduction and {merge} in merge lost none of {announced} findings"
    );
}
