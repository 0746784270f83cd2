//! Installing releases, and dating findings on them. These download from conda-forge.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use bloathound::date::{self, Dated, Sweep};
use bloathound::domain::{Build, Cause, Finding, Language, Stage};
use bloathound::store::Store;
use bloathound::toolchain::{self, Installed, Lab};
use bloathound::validate::Host;

use crate::hunt::Campaign;
use crate::reduce::first_report_of;
use crate::support::home::Home;

/// Times the way from an empty home folder to a report on a regression.
pub fn six_gccs() {
    let home = Home::new();
    let start = Instant::now();

    install(&home, "gcc@11..16");
    println!("six gccs are installed after {:.1?}", start.elapsed());

    let (time, title) = first_report_of(&home, "", start, |cause| cause["first_bad"].is_string());
    println!("a dated report after {time:.1?}: {title}");
}

/// Hunts for 15 minutes with no config, and then checks the date of each finding by itself.
pub fn dating() {
    let home = Home::new();
    install(&home, "gcc@11..16 clang@14..23");

    let campaign = Campaign {
        name: "dating",
        config: "",
        options: "--seed 3 --for 15m --language c --generator builtin --generator mutate",
        cpu_limit: f64::MAX,
    };
    let workspace = campaign.run(&home);

    print_share_of_dating(&workspace);
    print_purity(&home, &workspace);
}

fn install(home: &Home, specs: &str) {
    let installed = home.run(&format!("toolchain install {specs}"));
    assert_eq!(installed.code, 0, "{}", installed.err);
}

/// The C compilers that bloathound has installed in `home`, by their paths.
fn installed_in(home: &Home, lab: &Lab) -> Vec<Installed> {
    let is_for_c = |path: &PathBuf| !path.to_string_lossy().contains("++");
    let identified = |path: PathBuf| {
        let name = path.to_string_lossy().into_owned();
        Installed {
            compiler: lab.identify(&Build::own_tool(&name)).unwrap(),
            levels: Vec::new(),
            target_flags: &[],
            name,
        }
    };

    let links = home.path("data/bloathound/toolchains/exact").read_dir();
    let paths = links.unwrap().map(|link| link.unwrap().path());
    paths.filter(is_for_c).map(identified).collect()
}

fn print_share_of_dating(workspace: &Path) {
    let store = Store::open(workspace).unwrap().unwrap();
    let stages = store.live().unwrap().stages;
    let total: f64 = stages.values().sum();
    let dating = stages[&Stage::Date];

    let causes = store.causes().unwrap();
    let count = |holds: fn(&Cause) -> bool| causes.iter().filter(|cause| holds(cause)).count();
    println!(
        "dating took {dating:.0} of {total:.0} CPU seconds, {:.1}%; \
         {} of {} causes are dated, and {} are regressions",
        100.0 * dating / total,
        count(|cause| cause.history.is_some()),
        causes.len(),
        count(Cause::is_size_regression),
    );
}

/// Of all pairs of findings that share a row, how many have the same first bad release.
fn print_purity(home: &Home, workspace: &Path) {
    let store = Store::open(workspace).unwrap().unwrap();
    let lab = Lab::for_tests();
    let mut installed = toolchain::discover(&lab, Language::C).unwrap();
    installed.extend(installed_in(home, &lab));
    let host = Host::new(&installed, Language::C);
    let pairs_among = |count: usize| count * count.saturating_sub(1) / 2;

    let (mut findings, mut pairs, mut agreeing) = (0, 0, 0);
    for cause in store.causes().unwrap() {
        let rows = store.findings_of(&cause.id).unwrap();
        if rows.len() < 2 {
            continue;
        }

        let mut by_release: HashMap<Option<String>, usize> = HashMap::new();
        for row in &rows {
            let finding = store.finding(&row.id).unwrap();
            let release = first_bad_alone(&lab, &host, &store, finding).unwrap();
            *by_release.entry(release).or_default() += 1;
        }
        if by_release.len() > 1 {
            println!("  {} has {by_release:?}", cause.title());
        }

        findings += rows.len();
        pairs += pairs_among(rows.len());
        agreeing += by_release.into_values().map(pairs_among).sum::<usize>();
    }

    println!(
        "of {pairs} pairs among {findings} findings that share a row, \
         {agreeing} have one first bad release: {:.1}%",
        100.0 * agreeing as f64 / pairs as f64
    );
}

/// Forgets the finding's date, and compiles it alone on every major release.
fn first_bad_alone(
    lab: &Lab,
    host: &Host,
    store: &Store,
    mut finding: Finding,
) -> Result<Option<String>> {
    finding.history = None;
    let against = finding.judgement.against.as_ref();
    let parent = against.map(|id| store.program(id)).transpose()?;

    let dated = Dated {
        finding: &finding,
        parent: parent.as_deref(),
    };
    let history = date::date(lab, host, dated, Sweep::Alone)?;

    let family = finding.judgement.blamed().compiler.family;
    Ok(history.broken_in(family).map(str::to_owned))
}
