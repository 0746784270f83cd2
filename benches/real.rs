use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use bloathound::domain::{Build, Finding, Seed, Verdict};
use bloathound::generate::builtin;
use bloathound::judge::Judge;
use bloathound::scan::Units;
use bloathound::store::{Keep, Store};
use bloathound::toolchain::Lab;
use serde_json::json;

use crate::search::pipeline;
use crate::support::home::{BINARY, Home, ran};

/// CPU seconds with those of its children, seconds, and the most memory of any one process in MB. It needs GNU time.
fn timed(home: &Home, directory: &std::path::Path, words: &[String]) -> [f64; 3] {
    let said = ran(Command::new("time")
        .args(["-f", "%U %S %e %M"])
        .args(words)
        .current_dir(directory)
        .envs(home.env()))
    .err;
    let figures: Vec<f64> = said
        .lines()
        .last()
        .unwrap()
        .split(' ')
        .map(|word| word.parse().unwrap())
        .collect();
    [figures[0] + figures[1], figures[2], figures[3] / 1024.0]
}

fn own(home: &Home, line: &str) -> [f64; 3] {
    timed(
        home,
        &home.path(""),
        &[vec![BINARY.to_owned()], shlex::split(line).unwrap()].concat(),
    )
}

/// `SCAN` names the databases, as `PATH` does folders.
pub fn scan() {
    for database in
        std::env::split_paths(&std::env::var_os("SCAN").expect("SCAN names no database"))
    {
        for builds in [["gcc-12 -Os", "gcc-11 -Os"], ["gcc-12 -Os", "gcc-12 -O2"]] {
            let (home, mut plain) = (Home::new(), 0.0);
            for unit in Units::find(std::slice::from_ref(&database), &[])
                .unwrap()
                .units
            {
                let rest = [
                    "-w",
                    "-c",
                    &unit.file,
                    "-o",
                    home.path("out.o").to_str().unwrap(),
                ]
                .map(String::from);
                let command = |build| {
                    Build::parse(build)
                        .unwrap()
                        .with(&unit.flags)
                        .with(&unit.context)
                        .with(&unit.includes)
                        .with(&rest)
                };
                plain += builds
                    .iter()
                    .map(|build| timed(&home, &unit.directory, command(build).words())[0])
                    .sum::<f64>();
            }
            let line = format!(
                "scan '{}' --no-triage -j 1 --suspect '{}' --reference '{}'",
                database.display(),
                builds[0],
                builds[1]
            );
            let [first, second] = [(); 2].map(|()| own(&home, &line)[0] / plain);
            println!(
                "{}, {builds:?}: {plain:.1} CPU s of compiles; a scan {first:.2}x, a second scan {second:.2}x",
                database.display()
            );
        }
    }
}

pub fn large_database() {
    let home = Home::new();
    let flags: String = (0..40)
        .map(|at| format!(" -DA_SETTING_OF_THE_PROJECT_{at}=1"))
        .collect();
    let entry = |at: u64| {
        home.write(
            &format!("p/f{at}.c"),
            format!("int f{at}(int a) {{ int b = a * {at}; return b + 1; }}\n"),
        );
        json!({ "directory": ".", "file": format!("f{at}.c"), "command": format!("cc{flags} -c f{at}.c") })
    };
    home.write(
        "p/compile_commands.json",
        json!((0..10_000).map(entry).collect::<Vec<_>>()).to_string(),
    );
    let [_, seconds, memory] = own(
        &home,
        "scan p --no-triage --suspect 'gcc-12 -O0' --reference 'gcc-12 -Os'",
    );
    println!(
        "10,000 entries: {seconds:.0} s, {memory:.0} MB, {} findings",
        Store::create(&home.path(".bloathound"))
            .unwrap()
            .finding_count()
            .unwrap()
    );
}

/// Each finding is a real one of `builtin`, made different by a comment.
pub fn merge() {
    let (home, lab, comparison) = (
        Home::new(),
        Lab::for_tests(),
        pipeline("gcc-12 -O0", "gcc-12 -Os"),
    );
    let judged = |program| {
        Finding::new(
            Arc::clone(&program),
            Judge::new(&Default::default())
                .judge(&lab, (&*program).into(), &comparison)
                .unwrap(),
        )
    };
    let models: Vec<Finding> = (0..)
        .map(|seed| judged(Arc::new(builtin::program(Seed(seed)))))
        .filter(|one| one.judgement.verdict == Verdict::Size)
        .take(100)
        .collect();
    let shard = |number: &usize| {
        let dir = home.path(&format!("s{number}"));
        Store::create(&dir)?.write(|writer| {
            models
                .iter()
                .cycle()
                .take(1000)
                .enumerate()
                .try_for_each(|(at, model)| {
                    let program = model.program.child(
                        format!("{}/* {number} {at} */", model.program.text()),
                        bloathound::domain::Change::Edit,
                    );
                    let mut finding = Finding {
                        program: Arc::new(program),
                        ..model.clone()
                    };
                    finding.judgement.signature = format!("shape {}", at % 100);
                    writer.put_finding(&finding, Keep::Always).map(drop)
                })
        })?;
        Ok(PathBuf::from(dir.file_name().unwrap())
            .display()
            .to_string())
    };
    let shards = lab.map(&(0..1000).collect::<Vec<_>>(), shard).unwrap();
    for count in [100, 1000] {
        let [cpu, seconds, memory] = own(
            &home,
            &format!("merge --dir m{count} {}", shards[..count].join(" ")),
        );
        let (dir, name) = (home.path(&format!("m{count}")), "workspace.sqlite");
        let (findings, bytes) = (
            Store::create(&dir).unwrap().finding_count().unwrap(),
            dir.join(name).metadata().unwrap().len(),
        );
        println!(
            "{count} shards, {findings} findings: {seconds:.0} s, {cpu:.0} CPU s, {memory:.0} MB; {} MB on disk",
            bytes >> 20
        );
    }
}
