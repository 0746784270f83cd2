//! The scheduler's rules. Each test plays the workers' part, with made-up costs and a made-up clock.

use super::*;
use crate::campaign::plan::Until;
use crate::campaign::task::Report;
use crate::domain::samples::{comparison, compiler, culprit, explained, finding};
use crate::domain::{
    Check, Comparison, Finding, Kind, Request, Shard, Stage, Validation, Validity,
};
use crate::generate::Candidate;
use crate::store::Filed;

const POLICY: Policy = Policy {
    workers: 1,
    shard: Shard::WHOLE,
    until: Until {
        programs: None,
        time: None,
    },
    triage: true,
    steering: true,
    equal_budget: false,
    is_guided: false,
    follows_coverage: false,
};

struct Bench {
    scheduler: Scheduler,
    offers: Vec<Offer>,
    now: Duration,
}

fn pipeline() -> Comparison {
    comparison(Kind::Pipeline, "gcc -Os", "gcc -O2")
}

fn generator(name: &str, weight: u32) -> GeneratorTraits {
    GeneratorTraits {
        weight,
        ..GeneratorTraits::new(GeneratorId::new(name), [Language::C])
    }
}

/// A source of about `length` bytes, which `number` makes different from others.
fn source(number: usize, length: usize) -> String {
    format!(
        "int f{number}(int a) {{ return a; }} /*{}*/",
        " ".repeat(length)
    )
}

fn clean(finding: Finding) -> Finding {
    let validation = Validation {
        validity: Validity::Clean,
        checks: vec![Check::Asan],
        reason: None,
    };
    Finding {
        validation,
        ..finding
    }
}

impl Bench {
    fn new(policy: Policy, generators: &[GeneratorTraits]) -> Self {
        let ids: Vec<_> = generators.iter().map(|traits| traits.id.clone()).collect();
        let mut scheduler = Scheduler::new(
            policy,
            Seed(1),
            CampaignStatus::default(),
            BTreeMap::new(),
            &ids,
        );
        for traits in generators {
            scheduler.enrol(traits, &Readiness::Ready);
        }
        scheduler.set_comparisons(vec![ActiveComparison::new(
            pipeline(),
            Some(compiler("12.2.0")),
        )]);

        let offer = |id| Offer {
            id,
            readiness: Readiness::Ready,
            languages_in_hand: Vec::new(),
        };
        Self {
            scheduler,
            offers: ids.into_iter().map(offer).collect(),
            now: Duration::ZERO,
        }
    }

    fn of_builtin() -> Self {
        Self::new(POLICY, &[generator("builtin", 1)])
    }

    fn next(&mut self) -> Decision {
        self.scheduler.next(self.now, &self.offers)
    }

    fn spend(&mut self, stage: Stage, generators: Vec<GeneratorId>, children_cpu: f64) {
        self.scheduler.record(Report::Spent {
            stage,
            generators,
            own_cpu: 0.0,
            children_cpu,
        });
    }

    /// The next task, which must be a batch. Each of its comparisons then costs `cpu` seconds.
    fn run_batch(&mut self, cpu: f64) -> BatchTask {
        let Decision::Batch(task) = self.next() else {
            panic!("no batch is next")
        };

        for briefing in &task.briefings {
            self.spend(Stage::Screen, vec![task.generator.clone()], cpu);
            self.scheduler.record(Report::Charged {
                comparison: briefing.comparison.id(),
                cpu,
            });
        }
        task
    }

    /// How many of the next `count` batches go to the generator `name`.
    fn turns_of(&mut self, name: &str, count: usize) -> usize {
        (0..count)
            .filter(|_| self.run_batch(1.0).generator.name == name)
            .count()
    }

    fn triage(&mut self) -> Option<(TriageStage, Vec<Finding>)> {
        match self.next() {
            Decision::Triage(task) => Some((
                task.stage,
                task.findings
                    .into_iter()
                    .map(|found| found.finding)
                    .collect(),
            )),
            _ => None,
        }
    }

    /// Tells it of a finding that was stored as the best of a new cause.
    fn store(&mut self, finding: Finding) {
        self.store_as(finding, false);
    }

    fn found(&self, finding: Finding) -> Found {
        let candidate = Candidate::new((*finding.program).clone(), vec!["loop"]);
        Found::new(finding, candidate, None, self.scheduler.pins())
    }

    fn store_as(&mut self, finding: Finding, is_intended: bool) {
        let found = self.found(finding);
        let filed = Filed {
            is_new: true,
            is_kept: true,
            is_best: true,
            opened_cause: true,
            ..Filed::default()
        };
        self.scheduler
            .learn_from(&found, filed, is_intended, self.now);
    }
}

#[test]
fn generators_share_the_cpu_by_their_weights() {
    let mut bench = Bench::new(POLICY, &[generator("heavy", 3), generator("light", 1)]);
    assert_eq!(bench.turns_of("heavy", 40), 30);

    bench
        .scheduler
        .obey(&Request::Weight(GeneratorId::new("light"), 9));
    assert_eq!(bench.turns_of("heavy", 40), 10);

    bench
        .scheduler
        .obey(&Request::PauseGenerator(GeneratorId::new("light"), true));
    assert_eq!(bench.turns_of("heavy", 5), 5);
}

#[test]
fn a_generator_of_large_programs_starts_late_and_writes_one_at_a_time() {
    let large = GeneratorTraits {
        is_large: true,
        ..generator("csmith", 1)
    };
    let mut bench = Bench::new(POLICY, &[large, generator("builtin", 1)]);

    assert_eq!(bench.turns_of("csmith", 3), 0);
    let task = bench.run_batch(1.0);
    assert_eq!(
        (task.generator.name.as_str(), task.seeds.len()),
        ("csmith", 1)
    );
}

#[test]
fn batches_grow_never_repeat_a_seed_and_end_at_the_limit() {
    let until = Until {
        programs: Some(600),
        time: None,
    };
    let mut bench = Bench::new(Policy { until, ..POLICY }, &[generator("builtin", 1)]);

    let batches: Vec<Vec<Seed>> = (0..7).map(|_| bench.run_batch(1.0).seeds).collect();

    assert_eq!(
        batches.iter().map(Vec::len).collect::<Vec<_>>(),
        [12, 24, 48, 96, 192, 200, 28]
    );
    assert_eq!(
        batches.concat(),
        (0..600).map(|index| Seed(1).nth(index)).collect::<Vec<_>>()
    );
    assert!(matches!(bench.next(), Decision::Done));
}

#[test]
fn a_regression_in_the_newest_release_gets_the_most_turns() {
    let mut bench = Bench::of_builtin();
    let comparisons = [
        (
            comparison(Kind::Version, "gcc-12 -Os", "gcc-11 -Os"),
            "12.2.0",
        ),
        (
            comparison(Kind::Pipeline, "gcc-12 -Os", "gcc-12 -O2"),
            "12.2.0",
        ),
        (comparison(Kind::Cross, "gcc-12 -Os", "clang -Oz"), "12.2.0"),
        (
            comparison(Kind::Pipeline, "gcc-11 -Os", "gcc-11 -O2"),
            "11.3.0",
        ),
    ];
    let active = comparisons.iter().map(|(comparison, version)| {
        ActiveComparison::new(comparison.clone(), Some(compiler(version)))
    });
    bench.scheduler.set_comparisons(active.collect());

    let made: Vec<Comparison> = (0..100)
        .flat_map(|_| bench.run_batch(10.0).comparisons())
        .collect();

    let turns = comparisons.map(|(wanted, _)| made.iter().filter(|made| **made == wanted).count());
    assert!(turns.is_sorted_by(|more, fewer| more > fewer), "{turns:?}");
}

#[test]
fn steering_gives_more_turns_to_the_generator_that_finds_causes() {
    let turns_of_the_lucky = |steering| {
        let generators = [generator("builtin", 1), generator("dull", 1)];
        let mut bench = Bench::new(Policy { steering, ..POLICY }, &generators);
        bench.turns_of("builtin", 20);
        for number in 0..20 {
            let lucky = explained(
                finding(&pipeline(), &source(number, 0)),
                &format!("pass{number}"),
            );
            bench.store(Finding {
                is_reduced: true,
                ..lucky
            });
        }
        bench.turns_of("builtin", 40)
    };

    assert_eq!(turns_of_the_lucky(false), 20);
    assert!(turns_of_the_lucky(true) > 30);
}

#[test]
fn every_third_batch_looks_past_a_dominant_culprit() {
    let mut bench = Bench::of_builtin();
    for name in ["rare", "common"] {
        bench
            .scheduler
            .recall_culprit(compiler("12").family, &culprit(name));
    }
    for _ in 0..12 {
        bench.scheduler.record(Report::Skipped {
            comparison: pipeline().id(),
            culprit: culprit("common"),
        });
    }

    let [first, _, third] = [(); 3].map(|()| bench.run_batch(1.0).briefings.remove(0));

    assert_eq!(
        (first.hidden, &first.known[..]),
        (None, &[culprit("common"), culprit("rare")][..])
    );
    assert_eq!(
        (third.hidden, &third.known[..]),
        (Some(culprit("common")), &[culprit("rare")][..])
    );
}

#[test]
fn the_first_finding_is_explained_at_once_and_later_ones_wait_for_each_other() {
    let mut bench = Bench::of_builtin();
    bench.store(finding(&pipeline(), &source(0, 0)));
    assert_eq!(bench.triage().unwrap().1.len(), 1);

    bench.now = Duration::from_secs(60);
    for number in 1..=3 {
        bench.store(finding(&pipeline(), &source(number, 0)));
    }
    assert!(bench.triage().is_none());

    bench.now = Duration::from_secs(120);
    let (stage, together) = bench.triage().unwrap();
    assert_eq!((stage, together.len()), (TriageStage::Explain, 3));
}

#[test]
fn findings_with_one_suspect_are_explained_together_whatever_their_references() {
    let mut bench = Bench::of_builtin();
    let comparisons = [
        pipeline(),
        comparison(Kind::Version, "gcc -Os", "gcc-11 -Os"),
        comparison(Kind::Pipeline, "gcc -Oz", "gcc -O2"),
        comparison(Kind::Cross, "gcc -Os", "clang -Oz"),
    ];
    for (number, comparison) in comparisons.iter().enumerate() {
        bench.store(finding(comparison, &source(number, 0)));
    }

    let mut groups: Vec<usize> = (0..3).map(|_| bench.triage().unwrap().1.len()).collect();

    groups.sort_unstable();
    assert_eq!(groups, [1, 1, 2]);
}

#[test]
fn triage_stops_at_its_share_unless_no_generator_has_work() {
    let mut bench = Bench::of_builtin();
    bench.spend(Stage::Screen, Vec::new(), 1.0);
    bench.spend(Stage::Explain, Vec::new(), 2.1);
    bench.store(finding(&pipeline(), &source(0, 0)));
    assert!(bench.triage().is_none());

    bench.offers[0].readiness = Readiness::Waiting;
    assert_eq!(bench.triage().unwrap().0, TriageStage::Explain);
    assert!(matches!(bench.next(), Decision::Wait));
}

#[test]
fn past_a_quarter_of_the_time_only_causes_with_a_culprit_are_reduced() {
    let mut bench = Bench::of_builtin();
    let searched_in_vain = Finding {
        explanation: Some(Default::default()),
        ..finding(&pipeline(), &source(0, 0))
    };
    let with_culprit = clean(explained(finding(&pipeline(), &source(1, 300)), "sra"));
    bench.store(clean(searched_in_vain));
    bench.store(with_culprit.clone());
    bench.spend(Stage::Screen, Vec::new(), 10.0);
    bench.spend(Stage::Reduce, Vec::new(), 5.0);

    assert_eq!(
        bench.triage(),
        Some((TriageStage::Reduce, vec![with_culprit]))
    );
    assert!(bench.triage().is_none());

    bench.spend(Stage::Screen, Vec::new(), 10.0);
    assert_eq!(bench.triage().unwrap().0, TriageStage::Reduce);
}

#[test]
fn a_cause_is_reduced_once_and_a_long_finding_is_cut_before_it_is_explained() {
    let mut bench = Bench::of_builtin();
    let of_sra = |number| clean(explained(finding(&pipeline(), &source(number, 0)), "sra"));
    let long = finding(&pipeline(), &source(2, 7000));

    bench.store(long.clone());
    bench.store(of_sra(0));
    assert_eq!(bench.triage(), Some((TriageStage::Reduce, vec![of_sra(0)])));

    bench.store(of_sra(1));
    assert_eq!(bench.triage(), Some((TriageStage::Reduce, vec![long])));
    assert!(bench.triage().is_none());
}

#[test]
fn the_first_reduction_is_a_quick_one_and_then_a_regression_leads() {
    let mut bench = Bench::of_builtin();
    let of = |name: &str, length| clean(explained(finding(&pipeline(), &source(0, length)), name));
    let regression = crate::domain::samples::dated(of("pre", 200), &[("11.3.0", 40)]);

    for finding in [regression.clone(), of("sra", 250), of("dse", 300)] {
        bench.store(finding);
    }
    assert_eq!(
        bench.triage(),
        Some((TriageStage::Reduce, vec![of("sra", 250)]))
    );

    bench.store(Finding {
        is_reduced: true,
        ..of("sra", 50)
    });
    assert_eq!(
        bench.triage(),
        Some((TriageStage::Reduce, vec![regression]))
    );
}

#[test]
fn a_cause_that_is_due_to_be_reduced_is_validated_whatever_explaining_has_cost() {
    let mut bench = Bench::of_builtin();
    let of_sra = explained(finding(&pipeline(), &source(0, 0)), "sra");
    bench.spend(Stage::Screen, Vec::new(), 1.0);
    bench.spend(Stage::Explain, Vec::new(), 10.0);
    bench.store(of_sra.clone());

    assert_eq!(bench.triage(), Some((TriageStage::Validate, vec![of_sra])));
}

#[test]
fn only_a_young_campaign_explains_before_it_reduces_what_has_no_culprit() {
    let first_stage_after = |seconds| {
        let mut bench = Bench::of_builtin();
        bench.spend(Stage::Screen, Vec::new(), seconds);
        bench.store(clean(Finding {
            explanation: Some(Default::default()),
            ..finding(&pipeline(), &source(0, 0))
        }));
        bench.store(finding(&pipeline(), &source(1, 0)));

        bench.triage().unwrap().0
    };

    assert_eq!(first_stage_after(5.0), TriageStage::Explain);
    assert_eq!(first_stage_after(100.0), TriageStage::Reduce);
}

#[test]
fn a_young_campaign_explains_before_it_reduces_a_long_finding_with_a_culprit() {
    let first_stage_with = |length| {
        let mut bench = Bench::of_builtin();
        let of_sra = explained(finding(&pipeline(), &source(0, length)), "sra");
        bench.spend(Stage::Screen, Vec::new(), 5.0);
        bench.store(clean(of_sra));
        bench.store(finding(&pipeline(), &source(1, 0)));

        bench.triage().unwrap().0
    };

    assert_eq!(first_stage_with(300), TriageStage::Reduce);
    assert_eq!(first_stage_with(600), TriageStage::Explain);
}

#[test]
fn workers_wait_for_a_culprit_to_be_stored_only_until_the_first_result() {
    let mut bench = Bench::of_builtin();
    let of = |name: &str| explained(finding(&pipeline(), &source(0, 0)), name);

    bench.scheduler.look_out_for(&bench.found(of("sra")));
    assert!(matches!(bench.next(), Decision::Wait));

    bench.store(of("sra"));
    assert_eq!(bench.triage().unwrap().0, TriageStage::Validate);

    bench.store(Finding {
        is_reduced: true,
        ..of("sra")
    });
    bench.scheduler.look_out_for(&bench.found(of("dse")));
    assert!(matches!(bench.next(), Decision::Batch(_)));
}

#[test]
fn each_culprit_is_reduced_once_before_any_is_twice_and_may_take_more_time() {
    let mut bench = Bench::of_builtin();
    let of = |name: &str, length| clean(explained(finding(&pipeline(), &source(0, length)), name));
    let regression = crate::domain::samples::dated(of("sra", 100), &[("11.3.0", 40)]);
    bench.store(Finding {
        is_reduced: true,
        ..of("sra", 0)
    });
    for finding in [regression.clone(), of("dse", 400), of("pre", 3000)] {
        bench.store(finding);
    }
    bench.spend(Stage::Screen, Vec::new(), 10.0);
    bench.spend(Stage::Reduce, Vec::new(), 15.0);

    assert_eq!(
        bench.triage(),
        Some((TriageStage::Reduce, vec![of("dse", 400)]))
    );
    assert!(bench.triage().is_none());

    bench.spend(Stage::Screen, Vec::new(), 20.0);
    assert_eq!(
        bench.triage(),
        Some((TriageStage::Reduce, vec![regression]))
    );
}

#[test]
fn a_fault_that_is_reduced_for_one_target_can_wait_on_another() {
    let of_sra = |number, target: &str, size_in_11| {
        let mut found = clean(explained(finding(&pipeline(), &source(number, 0)), "sra"));
        found.judgement.suspect.compiler.target = Some(target.to_owned());
        crate::domain::samples::dated(found, &[("11.3.0", size_in_11)])
    };
    let mut bench = Bench::of_builtin();
    bench.store(Finding {
        is_reduced: true,
        ..of_sra(0, "arm-none-eabi", 40)
    });
    bench.spend(Stage::Screen, Vec::new(), 10.0);
    bench.spend(Stage::Reduce, Vec::new(), 15.0);

    bench.store(of_sra(1, "avr", 40));
    assert!(bench.triage().is_none());

    bench.store(of_sra(2, "avr", 60));
    assert_eq!(bench.triage().unwrap().1, [of_sra(2, "avr", 60)]);
}

#[test]
fn reducing_gets_more_time_as_more_causes_wait_for_it() {
    let reduces_with = |waiting| {
        let mut bench = Bench::of_builtin();
        for number in 0..waiting {
            let name = format!("pass{number}");
            let undated = clean(explained(finding(&pipeline(), &source(number, 0)), &name));
            bench.store(Finding {
                is_reduced: true,
                ..undated.clone()
            });
            bench.store(crate::domain::samples::dated(undated, &[("11.3.0", 40)]));
        }
        bench.spend(Stage::Screen, Vec::new(), 10.0);
        bench.spend(Stage::Reduce, Vec::new(), 10.0);
        bench.triage().is_some()
    };

    assert_eq!([30, 70].map(reduces_with), [false, true]);
}

#[test]
fn a_finding_that_beats_the_reduced_one_of_its_cause_is_reduced_too() {
    let mut bench = Bench::of_builtin();
    let of_sra = |number| clean(explained(finding(&pipeline(), &source(number, 0)), "sra"));
    bench.store(Finding {
        is_reduced: true,
        ..of_sra(0)
    });

    bench.store(of_sra(1));
    assert_eq!(bench.triage(), Some((TriageStage::Reduce, vec![of_sra(1)])));
}

#[test]
fn a_long_finding_is_reduced_once_the_campaign_can_afford_it() {
    let mut bench = Bench::of_builtin();
    let long = clean(explained(finding(&pipeline(), &source(0, 900)), "pre"));
    bench.store(long.clone());

    bench.spend(Stage::Screen, Vec::new(), 100.0);
    bench.spend(Stage::Reduce, Vec::new(), 50.0);
    assert!(bench.triage().is_none());

    bench.spend(Stage::Screen, Vec::new(), 1000.0);
    bench.spend(Stage::Reduce, Vec::new(), 500.0);
    assert_eq!(bench.triage(), Some((TriageStage::Reduce, vec![long])));
}

#[test]
fn what_is_intended_gets_no_triage() {
    let mut bench = Bench::of_builtin();
    let unvectorised = clean(explained(
        finding(&pipeline(), &source(0, 0)),
        "slp-vectorize",
    ));

    bench.store_as(unvectorised, true);
    assert!(bench.triage().is_none());
}

#[test]
fn a_failure_ends_the_campaign_only_with_its_last_generator() {
    let mut bench = Bench::new(POLICY, &[generator("first", 1), generator("second", 1)]);
    let failed = |message| Readiness::Failed(Problem::new(message, "mend it"));

    bench.offers[0].readiness = failed("one broke");
    assert_eq!(bench.turns_of("second", 2), 2);
    assert!(bench.scheduler.fatal_failure().is_none());
    assert_eq!(bench.scheduler.take_notices(), ["one broke; mend it"]);

    bench.offers[1].readiness = failed("both broke");
    assert!(matches!(bench.next(), Decision::Done));
    assert_eq!(
        bench.scheduler.fatal_failure().unwrap().message,
        "both broke"
    );
    assert_eq!(bench.scheduler.take_notices(), [""; 0]);
}

#[test]
fn a_generator_that_is_given_a_model_takes_over_the_row_that_asked_for_one() {
    let mut bench = Bench::of_builtin();
    bench
        .scheduler
        .enrol(&generator("llm-chain", 1), &Readiness::NeedsModel);
    let with_model = GeneratorTraits::new(GeneratorId::asking("llm-chain", "m"), [Language::C]);

    assert!(bench.scheduler.enrol(&with_model, &Readiness::Ready));
    assert!(
        !bench
            .scheduler
            .enrol(&generator("builtin", 1), &Readiness::Ready)
    );

    let rows: Vec<String> = bench
        .scheduler
        .progress
        .status
        .generators
        .iter()
        .map(|row| row.id.to_string())
        .collect();
    assert_eq!(rows, ["builtin", "llm-chain/m"]);
}
