//! Which findings of a cause the store keeps.

use std::sync::Arc;

use bloathound::domain::{
    Build, Change, Comparison, Finding, Kind, Language, Measure, Origin, Program, Threshold,
};
use bloathound::judge::Judge;
use bloathound::store::{KEPT_PER_CAUSE, Keep, Store};
use bloathound::toolchain::Lab;

use crate::check::SUM;

/// Makes findings of one cause, each from the length of its comment. A longer one is worse.
pub fn findings() -> impl Fn(usize) -> Finding {
    let program = Program::single(Language::C, SUM, Origin::default());
    let comparison = Comparison {
        language: Language::C,
        kind: Kind::Pipeline,
        suspect: Build::parse("cc -O0").unwrap(),
        references: vec![Build::parse("cc -Os").unwrap()],
        threshold: Threshold::ANY_GROWTH,
    };
    let judgement = Judge::new(&Measure::default())
        .judge(&Lab::for_tests(), (&program).into(), &comparison)
        .unwrap();

    move |padding| {
        let source = format!("{SUM}/*{}*/", " ".repeat(padding));
        let padded = program.child(source, Change::Edit);
        Finding::new(Arc::new(padded), judgement.clone())
    }
}

/// Files findings in one transaction, as a campaign does.
pub fn put_if_room(store: &Store, findings: impl Iterator<Item = Finding>) {
    let written = store.write(|writer| {
        for finding in findings {
            writer.put_finding(&finding, Keep::IfRoom)?;
        }
        Ok(())
    });
    written.unwrap();
}

#[test]
fn past_its_limit_a_cause_counts_and_keeps_only_the_better() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::create(folder.path()).unwrap();
    let finding = findings();
    let put = |finding: &Finding, keep| {
        store
            .write(|writer| writer.put_finding(finding, keep))
            .unwrap()
    };
    put_if_room(&store, (100..100 + KEPT_PER_CAUSE as usize).map(&finding));
    let better = finding(50);
    let worse = finding(900);
    let worst = finding(901);

    assert!(!put(&worse, Keep::IfRoom).is_kept);
    assert!(put(&better, Keep::IfRoom).is_kept);
    assert!(put(&worst, Keep::Always).is_kept);
    assert!(!put(&better, Keep::IfRoom).is_new);

    let cause = store.causes().unwrap().remove(0);
    assert_eq!(cause.findings, 203);
    assert_eq!(store.findings_of(&cause.id).unwrap().len(), 202);
    assert_eq!(cause.best, better.id());
    assert_eq!(store.finding(&cause.best).unwrap(), better);

    let ambiguous = store.complete("f").unwrap_err();
    assert!(ambiguous.to_string().contains("more than one"));
}
