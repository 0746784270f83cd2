//! How to tell a bad build of a compiler from a good one, for one finding.

use crate::domain::{Judgement, Kind, Outcome, Release, Verdict, is_fair_part};

#[derive(Debug, PartialEq)]
pub(super) enum Symptom {
    /// It is there while half of the growth is.
    Growth {
        kind: Kind,
        good: i64,
        bad: i64,
    },
    /// The compiler crashes, or it hangs.
    Failure(Outcome),
    WrongCode,
}

impl Symptom {
    /// What the two ends show. The error says how they fail to differ.
    pub fn between(judgement: &Judgement, good: &Release, bad: &Release) -> Result<Self, String> {
        let kind = judgement.comparison.kind;
        let symptom = match (judgement.verdict, bad.outcome) {
            (_, Outcome::Rejected) => return Err("the bad commit rejects it".to_owned()),
            (Verdict::WrongCode, _) => Self::WrongCode,
            (Verdict::Crash | Verdict::Hang, _) => Self::Failure(judgement.blamed().outcome),
            (Verdict::None, Outcome::Crashed | Outcome::TimedOut) => Self::Failure(bad.outcome),
            (Verdict::Size | Verdict::None, _) => {
                let Some((good, bad)) = good.cost(kind).zip(bad.cost(kind)) else {
                    return Err("one of the two ends gives it no size".to_owned());
                };
                let gap = judgement
                    .gap()
                    .filter(|_| judgement.verdict == Verdict::Size);
                if bad <= good || !is_fair_part(bad - good, gap.unwrap_or(0)) {
                    return Err(format!(
                        "the good commit gives {good} bytes, and the bad one {bad}"
                    ));
                }
                Self::Growth { kind, good, bad }
            }
        };

        match (symptom.shows_in(good), symptom.shows_in(bad)) {
            (Some(false), Some(true)) => Ok(symptom),
            (Some(true), _) => Err("the good commit has the fault too".to_owned()),
            (_, Some(false)) => Err("the bad commit does not have the fault".to_owned()),
            _ => Err("one of the two ends fails on it in another way".to_owned()),
        }
    }

    /// `None` if the sample says nothing, as where the compiler fails in another way.
    pub fn shows_in(&self, sample: &Release) -> Option<bool> {
        match *self {
            Self::Growth { kind, good, bad } => Some((sample.cost(kind)? - good) * 2 >= bad - good),
            Self::Failure(_) if sample.outcome == Outcome::Compiled => Some(false),
            Self::Failure(outcome) => (sample.outcome == outcome).then_some(true),
            Self::WrongCode => sample.is_bad,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples;

    #[test]
    fn a_commit_is_bad_with_half_of_the_growth_between_the_ends() {
        // The finding's own gap is 20 bytes.
        let comparison = samples::comparison(Kind::Pipeline, "gcc -Os", "gcc -O2");
        let judgement = samples::finding(&comparison, "").judgement;
        let of = |bytes| samples::release("1", bytes);
        let crashed = Release {
            outcome: Outcome::Crashed,
            size: None,
            ..of(0)
        };

        let symptom = Symptom::between(&judgement, &of(40), &of(60)).unwrap();
        let states = [of(49), of(50), crashed].map(|sample| symptom.shows_in(&sample));

        assert_eq!(states, [Some(false), Some(true), None]);
        assert!(Symptom::between(&judgement, &of(58), &of(60)).is_err());
        assert!(Symptom::between(&judgement, &of(60), &of(40)).is_err());
    }
}
