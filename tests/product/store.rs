use std::sync::Arc;

use bloathound::domain::{Build, Comparison, Finding, Kind, Language, Origin, Program, Threshold};
use bloathound::judge::Judge;
use bloathound::store::{KEPT_PER_CAUSE, Keep, Store};
use bloathound::toolchain::Lab;

use crate::check::SUM;

/// Findings of one cause. A longer comment makes a worse one.
pub fn findings() -> impl Fn(usize) -> Finding {
    let program = Program::single(Language::C, SUM, Origin::default());
    let [suspect, reference] = ["cc -O0", "cc -Os"].map(|text| Build::parse(text).unwrap());
    let comparison = Comparison {
        language: Language::C,
        kind: Kind::Pipeline,
        suspect,
        references: vec![reference],
        threshold: Threshold::ANY_GROWTH,
    };
    let judgement = Judge::new(&Default::default())
        .judge(&Lab::for_tests(), (&program).into(), &comparison)
        .unwrap();
    move |padding| {
        Finding::new(
            Arc::new(program.child(
                format!("{SUM}/*{}*/", " ".repeat(padding)),
                bloathound::domain::Change::Edit,
            )),
            judgement.clone(),
        )
    }
}

#[test]
fn past_its_limit_a_cause_counts_and_keeps_only_the_better() {
    let (dir, finding) = (tempfile::tempdir().unwrap(), findings());
    let store = Store::create(dir.path()).unwrap();
    let put = |padding, keep| {
        store
            .write(|writer| writer.put_finding(&finding(padding), keep))
            .unwrap()
    };
    store
        .write(|writer| {
            (0..KEPT_PER_CAUSE as usize).try_for_each(|at| {
                writer
                    .put_finding(&finding(100 + at), Keep::IfRoom)
                    .map(drop)
            })
        })
        .unwrap();
    assert_eq!(
        [
            put(900, Keep::IfRoom).is_kept,
            put(50, Keep::IfRoom).is_kept,
            put(901, Keep::Always).is_kept,
            put(50, Keep::IfRoom).is_new
        ],
        [false, true, true, false]
    );
    let cause = store.causes().unwrap().remove(0);
    assert_eq!(
        (
            cause.findings,
            store.findings_of(&cause.id).unwrap().len(),
            &cause.best
        ),
        (203, 202, &finding(50).id())
    );
    assert_eq!(store.finding(&cause.best).unwrap(), finding(50));
    assert!(
        store
            .complete("f")
            .unwrap_err()
            .to_string()
            .contains("more than one")
    );
}
