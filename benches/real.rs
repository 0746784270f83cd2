//! What `scan` and `merge` cost at the sizes of real projects and real clusters.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use bloathound::domain::{Build, Finding, Seed, Unit, Verdict};
use bloathound::generate::builtin;
use bloathound::scan::Units;
use bloathound::store::{Keep, Store};
use bloathound::toolchain::Lab;
use serde_json::{Value, json};

use crate::common::{judge, pipeline, variant};
use crate::support::home::{BINARY, Home, ran};

const SHARDS: usize = 1000;
const FINDINGS_PER_SHARD: usize = 1000;
const CAUSES: usize = 100;

/// `SCAN` names the databases, as `PATH` does folders.
pub fn scan() {
    let databases = env::var_os("SCAN").expect("SCAN names no database");

    for database in env::split_paths(&databases) {
        for builds in [["gcc-12 -Os", "gcc-11 -Os"], ["gcc-12 -Os", "gcc-12 -O2"]] {
            scan_beside_compiles(&database, builds);
        }
    }
}

/// Prints the cost of two scans, as multiples of that of compiling each unit with both builds.
fn scan_beside_compiles(database: &Path, builds: [&str; 2]) {
    let home = Home::new();

    let mut compiles = 0.0;
    for unit in Units::find(&[database.to_owned()], &[]).unwrap().units {
        for build in builds {
            compiles += compile_cost(&home, &unit, build).cpu_seconds;
        }
    }

    let database = database.display();
    let [suspect, reference] = builds;
    let line = format!(
        "scan '{database}' --no-triage -j 1 --suspect '{suspect}' --reference '{reference}'"
    );
    let first = bloathound_cost(&home, &line).cpu_seconds / compiles;
    let second = bloathound_cost(&home, &line).cpu_seconds / compiles;

    println!(
        "{database}, {builds:?}: {compiles:.1} CPU s of compiles; \
         a scan {first:.2}x, a second scan {second:.2}x"
    );
}

fn compile_cost(home: &Home, unit: &Unit, build: &str) -> Cost {
    let object = home.path("out.o");
    let rest = ["-w", "-c", &unit.file, "-o", object.to_str().unwrap()];
    let command = Build::parse(build)
        .unwrap()
        .with(&unit.flags)
        .with(&unit.context)
        .with(&unit.includes)
        .with(&rest);

    Cost::of(home, &unit.directory, command.words())
}

pub fn large_database() {
    const SCAN: &str = "scan p --no-triage --suspect 'gcc-12 -O0' --reference 'gcc-12 -Os'";

    let home = Home::new();
    let flags: String = (0..40)
        .map(|number| format!(" -DA_SETTING_OF_THE_PROJECT_{number}=1"))
        .collect();

    let mut entries = Vec::new();
    for number in 0..10_000 {
        let file = format!("f{number}.c");
        let source = format!("int f{number}(int a) {{ int b = a * {number}; return b + 1; }}\n");
        home.write(&format!("p/{file}"), source);

        let command = format!("cc{flags} -c {file}");
        entries.push(json!({ "directory": ".", "file": file, "command": command }));
    }
    home.write("p/compile_commands.json", Value::from(entries).to_string());

    let cost = bloathound_cost(&home, SCAN);

    println!(
        "10,000 entries: {:.0} s, {:.0} MB, {} findings",
        cost.seconds,
        cost.megabytes,
        finding_count(&home.path(".bloathound"))
    );
}

/// Each finding is a real one of `builtin`, made different by a comment.
pub fn merge() {
    let home = Home::new();
    let lab = Lab::for_tests();
    let comparison = pipeline("gcc-12 -O0", "gcc-12 -Os");
    let originals: Vec<Finding> = (0..)
        .map(|seed| judge(&lab, &builtin::program(Seed(seed)), &comparison))
        .filter(|finding| finding.judgement.verdict == Verdict::Size)
        .take(CAUSES)
        .collect();

    let numbers: Vec<usize> = (0..SHARDS).collect();
    let shards = lab
        .map(&numbers, |&number| write_shard(&home, number, &originals))
        .unwrap();

    for count in [100, SHARDS] {
        let line = format!("merge --dir m{count} {}", shards[..count].join(" "));
        let cost = bloathound_cost(&home, &line);

        let merged = home.path(&format!("m{count}"));
        let findings = finding_count(&merged);
        let bytes = merged.join("workspace.sqlite").metadata().unwrap().len();
        println!(
            "{count} shards, {findings} findings: {:.0} s, {:.0} CPU s, {:.0} MB; {} MB on disk",
            cost.seconds,
            cost.cpu_seconds,
            cost.megabytes,
            bytes >> 20
        );
    }
}

/// Writes a workspace with a cause for each of `originals`, and gives its folder's name.
fn write_shard(home: &Home, number: usize, originals: &[Finding]) -> Result<String> {
    let name = format!("s{number}");

    Store::create(&home.path(&name))?.write(|writer| {
        for index in 0..FINDINGS_PER_SHARD {
            let cause = index % originals.len();
            let finding = variant(&originals[cause], &format!("{number} {index}"), cause);
            writer.put_finding(&finding, Keep::Always)?;
        }
        Ok(())
    })?;
    Ok(name)
}

fn finding_count(workspace: &Path) -> u64 {
    Store::create(workspace).unwrap().finding_count().unwrap()
}

fn bloathound_cost(home: &Home, line: &str) -> Cost {
    let mut words = vec![BINARY.to_owned()];
    words.extend(shlex::split(line).unwrap());
    Cost::of(home, &home.path(""), &words)
}

/// What a command and its children have used.
struct Cost {
    cpu_seconds: f64,
    seconds: f64,
    /// The most memory of any one process.
    megabytes: f64,
}

impl Cost {
    /// Runs a command under GNU time.
    fn of(home: &Home, directory: &Path, words: &[String]) -> Self {
        let timed = ran(Command::new("time")
            .args(["-f", "%U %S %e %M"])
            .args(words)
            .current_dir(directory)
            .envs(home.env()));

        let line = timed.err.lines().last().unwrap();
        let figures: Vec<f64> = line.split(' ').map(|word| word.parse().unwrap()).collect();
        let [user, system, seconds, kilobytes] = figures[..] else {
            panic!("{line}")
        };

        Self {
            cpu_seconds: user + system,
            seconds,
            megabytes: kilobytes / 1024.0,
        }
    }
}
