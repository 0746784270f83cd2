//! Whether `builtin` finds, by itself, each kind of fault in `tests/cases`.

use std::path::Path;
use std::sync::Arc;

use bloathound::domain::{Build, Comparison, Finding, Kind, Program, Seed, Threshold, Verdict};
use bloathound::explain::{self, Effort, Trial};
use bloathound::generate::builtin;
use bloathound::judge::{Judge, screen::Screen};
use bloathound::toolchain::{self, Lab};
use bloathound::validate::{self, Host};

const BATCH: u64 = 200;
const MOST: u64 = 10_000;

fn judged(
    lab: &Lab,
    host: &Host,
    program: &Program,
    comparison: &Comparison,
    runs: bool,
) -> Finding {
    let mut finding = Finding::new(
        Arc::new(program.clone()),
        Judge::new(&Default::default())
            .judge(lab, program.into(), comparison)
            .unwrap(),
    );
    if runs {
        validate::validate(lab, host, std::slice::from_mut(&mut finding)).unwrap();
    }
    finding
}

/// A finding is of a case's kind if it has the case's builds, verdict and culprit. With no culprit, it needs the
/// same title, or the same shape and half the case's growth in percent.
fn is_like(lab: &Lab, host: &Host, case: &Finding, finding: &Finding) -> bool {
    let (theirs, ours) = (&case.judgement, &finding.judgement);
    let trial = Trial::new(lab, host, finding, None);
    ours.verdict == theirs.verdict
        && match case.closer() {
            Some(known) => trial
                .weigh_known(known)
                .unwrap()
                .is_some_and(|closer| trial.is_sound(&closer).unwrap()),
            None => {
                ours.signature == theirs.signature
                    && (ours.verdict != Verdict::Size
                        || ours.percent() >= theirs.percent().map(|percent| percent / 2.0))
            }
        }
}

pub fn kinds() {
    let (lab, cases) = (
        Lab::for_tests(),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases"),
    );
    let only = std::env::var("CASES").unwrap_or_default();
    let listed = std::fs::read_to_string(cases.join("cases.tsv")).unwrap();
    for line in listed
        .lines()
        .skip(1)
        .chain(["rs_zip_fold.rs\tpipeline\trustc -Copt-level=z\trustc -Copt-level=3"])
    {
        let [file, kind, suspect, reference, ..] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        if !only.is_empty() && !only.contains(file) {
            continue;
        }
        let program = bloathound::language::load(&cases.join(file), None, Vec::new()).unwrap();
        let (language, runs) = (program.language(), kind == "wrong-code");
        let host = Host::new(&toolchain::discover(&lab, language).unwrap(), language);
        let [suspect, reference] = [suspect, reference].map(|text| Build::parse(text).unwrap());
        let mut comparison = Comparison::new(
            kind.parse().unwrap_or(Kind::Cross),
            suspect,
            vec![reference],
        );
        let mut case = judged(
            &lab,
            &host,
            &program,
            &comparison.with_threshold(Threshold::ANY_GROWTH),
            runs,
        );
        case.explanation = Some(
            explain::explain(
                &Trial::new(&lab, &host, &case, None),
                &[],
                Effort::Search,
                bloathound::explain::Care::Thorough,
            )
            .unwrap(),
        );
        if case.judgement.verdict != Verdict::Size {
            comparison.threshold.bytes = u64::MAX;
        }
        let found = (0..MOST / BATCH).find_map(|batch| {
            let programs: Vec<Program> = (0..BATCH)
                .map(|at| builtin::program_in(language, Seed(5).nth(batch * BATCH + at)))
                .collect();
            let (all, pairs): (Vec<&Program>, Vec<_>) =
                programs.iter().zip((0..).map(|at| (at, at))).unzip();
            let hits = match runs {
                true => validate::disagreeing(
                    &lab,
                    &host,
                    [&comparison.suspect, &comparison.references[0]],
                    &all,
                )
                .unwrap()
                .into_iter()
                .collect(),
                false => Screen::new(all, &Default::default())
                    .hits(&lab, &comparison, &pairs)
                    .unwrap(),
            };
            let mut findings = hits.into_iter().map(|at| {
                (
                    batch * BATCH + at as u64,
                    judged(&lab, &host, &programs[at], &comparison, runs),
                )
            });
            findings.find(|(_, finding)| is_like(&lab, &host, &case, finding))
        });
        match found {
            Some((number, finding)) => {
                println!(
                    "{file} ({}): program {}\n{}",
                    case.key().reason,
                    number + 1,
                    finding.program.text()
                )
            }
            None => println!("{file} ({}): not in {MOST} programs", case.key().reason),
        }
    }
}
