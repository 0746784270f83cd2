//! CsmithEdge's study: the lines of a C compiler that each generator reaches in the same time.

use std::collections::{BTreeMap, HashSet};
use std::env;
use std::path::{Path, PathBuf};

use bloathound::domain::Build;
use bloathound::store::Store;
use bloathound::toolchain::Lab;
use bloathound::toolchain::coverage::{Guide, Instrumented, Unit};
use regex::Regex;

use crate::common::GCC;
use crate::support::home::Home;

/// The files of gcc's optimisers, on trees and on RTL. The front end, the back end's description,
/// the containers and the output are left out.
const OPTIMISERS: &str = r"(?x) ^(
      tree-(ssa|vect|vrp|if-conv|loop|sra|inline|switch|tailcall|predcom|data-ref|scalar|chrec|affine|complex|call-cdce|cfgcleanup|object-size|stdarg)
    | gimple-(ssa|match|fold|range|loop|if-to-switch|isel) | generic-match | match\.pd | fold-const | ipa- | value- | range-op | vr-values
    | loop- | cfgloop | cfgcleanup | combine | cse | gcse | cprop | dce | dse | fwprop | ifcvt | simplify-rtx | postreload
    | ree\. | compare-elim | regcprop | shrink-wrap | bb-reorder | ira | lra )";

/// One campaign of the study.
struct Arm {
    name: &'static str,
    flags: &'static str,
    /// Its time, over that of the others.
    time: f64,
}

const fn arm(name: &'static str, flags: &'static str) -> Arm {
    Arm {
        name,
        flags,
        time: 1.0,
    }
}

const ARMS: [Arm; 7] = [
    Arm {
        time: 1.5,
        ..arm("csmith-edge", "--generator csmith-edge --seed 2")
    },
    arm("csmith", "--generator csmith --seed 1"),
    arm("csmith-again", "--generator csmith --seed 2"),
    arm("yarpgen", "--generator yarpgen --seed 1"),
    arm("suite", "--generator suite --seed 1"),
    arm(
        "unguided",
        "--generator builtin,mutate --seed 1 --no-steering",
    ),
    arm("guided", "--generator builtin,mutate --seed 1"),
];

type Lines = HashSet<Unit>;

/// `GUIDE` is a gcc with coverage, and its level. `COVERAGE_SECONDS` is each campaign's time.
/// `COVERAGE_DIR` keeps the workspaces, and a campaign that has one there is not run again.
pub fn study() {
    let guide_line = env::var("GUIDE").expect("GUIDE should name a gcc with coverage");
    let seconds: f64 = env::var("COVERAGE_SECONDS").map_or(1800.0, |text| text.parse().unwrap());
    let home = Home::new();
    let folder = env::var("COVERAGE_DIR").map_or(home.path("arms"), PathBuf::from);
    if !folder.join("suite").exists() {
        assert_eq!(home.run("suite fetch").code, 0);
    }

    let lab = Lab::for_tests();
    let guide = Guide::new(&lab, &Build::parse(&guide_line).unwrap()).unwrap();
    let reached = lab.map(&ARMS, |arm| {
        let dir = folder.join(arm.name);
        if !dir.exists() {
            let time = seconds * arm.time;
            let search = format!(
                "run --dir {dir:?} --for {time}s --jobs 1 --no-triage --guide '{guide_line}' {GCC}"
            );
            let done = home.run(&format!("{search} {}", arm.flags));
            assert_eq!(done.code, 0, "{}", done.err);
        }
        Ok((arm.name, lines_in(&dir, &guide)))
    });
    let reached: BTreeMap<&str, Lines> = reached.unwrap().into_iter().collect();

    print_table(&folder, &guide, &reached);
    print_gains_over_csmith(&reached);
    print_cold_files(&guide, &reached);
}

fn lines_in(dir: &Path, guide: &Guide) -> Lines {
    let rows = Store::open(dir)
        .unwrap()
        .unwrap()
        .reached(guide.name())
        .unwrap();
    rows.into_iter()
        .flat_map(|(_, units)| units.into_values().flatten())
        .collect()
}

fn of_optimisers(guide: &Guide, lines: &Lines) -> Lines {
    let optimisers = Regex::new(OPTIMISERS).unwrap();
    lines
        .iter()
        .copied()
        .filter(|&line| optimisers.is_match(&guide.part_of(line)))
        .collect()
}

fn print_table(folder: &Path, guide: &Guide, reached: &BTreeMap<&str, Lines>) {
    let all_lines: Lines = (0..guide.total().unwrap() as Unit).collect();
    println!(
        "{} lines, {} of optimisers",
        all_lines.len(),
        of_optimisers(guide, &all_lines).len()
    );
    let of_csmith = of_optimisers(guide, &reached["csmith"]).len() as f64;

    for (name, lines) in reached {
        let total = Store::open(&folder.join(name))
            .unwrap()
            .unwrap()
            .live()
            .unwrap()
            .total();
        let in_optimisers = of_optimisers(guide, lines).len();

        // The two campaigns of `builtin` would only take lines from each other.
        let is_rival = |other: &str| {
            other != *name && ![other, name].iter().all(|one| one.ends_with("guided"))
        };
        let rivals: Vec<&Lines> = reached
            .iter()
            .filter(|(other, _)| is_rival(other))
            .map(|(_, lines)| lines)
            .collect();
        let alone = lines
            .iter()
            .filter(|line| rivals.iter().all(|rival| !rival.contains(line)));

        println!(
            "{name}: {} programs, {:.0} CPU s, {} lines, {} alone, {in_optimisers} of optimisers ({:.2}x Csmith's)",
            total.programs,
            total.cpu,
            lines.len(),
            alone.count(),
            in_optimisers as f64 / of_csmith
        );
    }
}

/// CsmithEdge has the second seed, so it weakens the very programs that it is set against.
fn print_gains_over_csmith(reached: &BTreeMap<&str, Lines>) {
    let by_edge = &reached["csmith-edge"] - &reached["csmith"];
    let by_seed = &reached["csmith-again"] - &reached["csmith"];

    println!(
        "beyond Csmith, another seed adds {} lines and CsmithEdge {}, of which that seed lacks {}",
        by_seed.len(),
        by_edge.len(),
        (&by_edge - &by_seed).len()
    );
}

/// Where `builtin` should be widened: the optimisers that others reach, and those that nobody does.
fn print_cold_files(guide: &Guide, reached: &BTreeMap<&str, Lines>) {
    let ours = &reached["guided"] | &reached["unguided"];
    let by_any: Lines = reached.values().flatten().copied().collect();
    let all_lines: Lines = (0..guide.total().unwrap() as Unit).collect();

    for (title, lines) in [
        ("only others reach", &by_any - &ours),
        ("nothing reaches", &all_lines - &by_any),
    ] {
        let mut by_file: BTreeMap<String, usize> = BTreeMap::new();
        for line in of_optimisers(guide, &lines) {
            *by_file.entry(guide.part_of(line)).or_default() += 1;
        }

        let mut files = Vec::from_iter(by_file);
        files.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let coldest: Vec<String> = files
            .iter()
            .take(40)
            .map(|(file, count)| format!("{file} {count}"))
            .collect();
        println!("{title}: {}", coldest.join(", "));
    }
}
