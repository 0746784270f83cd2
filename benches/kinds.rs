//! Whether `builtin` finds, by itself, each kind of fault in `tests/cases`.

use std::path::Path;
use std::{env, fs, slice};

use bloathound::domain::{Build, Comparison, Finding, Kind, Program, Seed, Threshold, Verdict};
use bloathound::explain::{self, Care, Effort, Trial};
use bloathound::generate::builtin;
use bloathound::language;
use bloathound::toolchain::Lab;
use bloathound::validate::{self, Host};

use crate::common::{host, judge, screen_hits};

const BATCH_SIZE: u64 = 200;
const MOST_PROGRAMS: u64 = 10_000;

/// One more case, in the form of a line of `cases.tsv`.
const RUST_CASE: &str = "rs_zip_fold.rs\tpipeline\trustc -Copt-level=z\trustc -Copt-level=3";

/// `CASES` names the files to try, if not all are wanted.
pub fn kinds() {
    let lab = Lab::for_tests();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let wanted = env::var("CASES").unwrap_or_default();
    let table = fs::read_to_string(folder.join("cases.tsv")).unwrap();

    for line in table.lines().skip(1).chain([RUST_CASE]) {
        let columns: Vec<&str> = line.split('\t').collect();
        let [file, kind, suspect, reference, ..] = columns[..] else {
            panic!("{line}")
        };
        if !wanted.is_empty() && !wanted.contains(file) {
            continue;
        }

        let program = language::load(&folder.join(file), None, Vec::new()).unwrap();
        let comparison = Comparison::new(
            kind.parse().unwrap_or(Kind::Cross),
            Build::parse(suspect).unwrap(),
            vec![Build::parse(reference).unwrap()],
        );
        let search = Search {
            lab: &lab,
            host: host(&lab, program.language()),
            runs_programs: kind == "wrong-code",
        };
        let case = search.explain(&program, &comparison);

        let reason = case.key().reason;
        match search.first_like(&case, comparison) {
            Some((index, finding)) => {
                let source = finding.program.text();
                println!("{file} ({reason}): program {}\n{source}", index + 1);
            }
            None => println!("{file} ({reason}): not in {MOST_PROGRAMS} programs"),
        }
    }
}

/// The search for one kind of fault.
struct Search<'a> {
    lab: &'a Lab,
    host: Host,
    /// Wrong code shows only when a program is run.
    runs_programs: bool,
}

impl Search<'_> {
    /// Judges the program of a case, however little it grows, and looks for its culprit.
    fn explain(&self, program: &Program, comparison: &Comparison) -> Finding {
        let mut case = self.judge(program, &comparison.with_threshold(Threshold::ANY_GROWTH));

        let trial = Trial::new(self.lab, &self.host, &case, None);
        let explanation = explain::explain(&trial, &[], Effort::Search, Care::Thorough).unwrap();
        case.explanation = Some(explanation);
        case
    }

    /// The first of `builtin`'s findings that is of the case's kind, with its program's index.
    fn first_like(&self, case: &Finding, mut comparison: Comparison) -> Option<(u64, Finding)> {
        // Growth is of no interest if the case has another fault, such as a crash.
        if case.judgement.verdict != Verdict::Size {
            comparison.threshold.bytes = u64::MAX;
        }

        let language = case.program.language();
        for batch in 0..MOST_PROGRAMS / BATCH_SIZE {
            let first = batch * BATCH_SIZE;
            let programs: Vec<Program> = (first..first + BATCH_SIZE)
                .map(|index| builtin::program_in(language, Seed(5).nth(index)))
                .collect();

            for hit in self.hits(&programs, &comparison) {
                let finding = self.judge(&programs[hit], &comparison);
                if self.is_like(case, &finding) {
                    return Some((first + hit as u64, finding));
                }
            }
        }
        None
    }

    /// The indices of the programs that are worth judging alone.
    fn hits(&self, programs: &[Program], comparison: &Comparison) -> Vec<usize> {
        if !self.runs_programs {
            return screen_hits(self.lab, programs, comparison).unwrap();
        }

        let builds = [&comparison.suspect, &comparison.references[0]];
        let programs: Vec<&Program> = programs.iter().collect();
        let disagreeing = validate::disagreeing(self.lab, &self.host, builds, &programs).unwrap();
        disagreeing.into_iter().collect()
    }

    fn judge(&self, program: &Program, comparison: &Comparison) -> Finding {
        let mut finding = judge(self.lab, program, comparison);
        if self.runs_programs {
            validate::validate(self.lab, &self.host, slice::from_mut(&mut finding)).unwrap();
        }
        finding
    }

    /// A finding is of a case's kind if it has the case's builds, verdict and culprit. With no
    /// culprit, it needs the same title, or the same shape and half the case's growth in percent.
    fn is_like(&self, case: &Finding, finding: &Finding) -> bool {
        let wanted = &case.judgement;
        let found = &finding.judgement;
        if found.verdict != wanted.verdict {
            return false;
        }

        if let Some(known) = case.closer() {
            let trial = Trial::new(self.lab, &self.host, finding, None);
            let closer = trial.weigh_known(known).unwrap();
            return closer.is_some_and(|closer| trial.is_sound(&closer).unwrap());
        }

        let least_growth = wanted.percent().map(|percent| percent / 2.0);
        let grows_enough = found.verdict != Verdict::Size || found.percent() >= least_growth;
        found.signature == wanted.signature && grows_enough
    }
}
