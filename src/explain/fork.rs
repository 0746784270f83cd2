//! Finds the pass at which two traces part for good.

use crate::domain::{Code, PassRun, Trace};

/// The first change after the last point at which two builds have the same code.
pub struct Fork<'t> {
    /// Which of the two traces makes that change.
    pub actor: usize,
    pub run: &'t PassRun,
}

/// When two programs count as the same.
#[derive(Clone, Copy)]
pub enum Likeness {
    /// They have as many instructions of each sort. Two releases seldom agree in more than that.
    Operations,
    Text,
}

impl Likeness {
    fn holds(self, first: &Code, second: &Code) -> bool {
        match self {
            Self::Operations => first.operations == second.operations,
            Self::Text => first.text == second.text,
        }
    }
}

/// Some code, and the passes that are given it.
struct Stretch<'t> {
    code: &'t Code,
    /// The runs that leave it as it is.
    idle: &'t [PassRun],
    /// The run that changes it. `None` at the end of the trace.
    change: Option<&'t PassRun>,
}

/// `None` if the builds never have the same code, or end with it.
///
/// Builds often part and meet again, as when one pass does what another would have done later. Only
/// the last parting can matter.
pub fn fork<'t>(traces: [&'t Trace; 2], likeness: Likeness) -> Option<Fork<'t>> {
    let [first, second] = traces.map(|trace| stretches(trace, likeness));
    let shared = first.iter().rev().find_map(|ours| {
        let is_alike = |theirs: &&Stretch| likeness.holds(ours.code, theirs.code);
        Some([ours, second.iter().rfind(is_alike)?])
    })?;

    // If the other build has run the same pass on this code and done nothing, that is the difference.
    let candidate = |actor: usize| {
        let run = shared[actor].change?;
        let mut others = shared[1 - actor].idle.iter();
        let was_declined = others.any(|idle| idle.pass.optimisation == run.pass.optimisation);

        Some((
            (!was_declined, shared[actor].idle.len()),
            Fork { actor, run },
        ))
    };
    let candidates = [0, 1].into_iter().filter_map(candidate);
    candidates
        .min_by_key(|(rank, _)| *rank)
        .map(|(_, fork)| fork)
}

fn stretches(trace: &Trace, likeness: Likeness) -> Vec<Stretch<'_>> {
    let mut stretches = Vec::new();
    let mut start = 0;

    for (place, run) in trace.runs.iter().enumerate() {
        if run.has_changed() && !likeness.holds(&run.before, &run.after) {
            stretches.push(Stretch {
                code: &run.before,
                idle: &trace.runs[start..place],
                change: Some(run),
            });
            start = place + 1;
        }
    }

    stretches.extend(trace.runs.last().map(|last| Stretch {
        code: &last.after,
        idle: &trace.runs[start..],
        change: None,
    }));
    stretches
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::trace;

    fn parting(first: &str, second: &str) -> Option<(usize, String)> {
        let traces = [trace(first), trace(second)];
        let fork = fork(traces.each_ref(), Likeness::Operations)?;
        Some((fork.actor, fork.run.pass.title.clone()))
    }

    #[test]
    fn a_parting_that_is_made_good_does_not_count() {
        let first = "start: a b c; dce: a b; fold: a b; unroll: a a a b";
        let second = "start: a b c; dce: a b c; fold: a b; unroll: a b; select: m";

        assert_eq!(parting(first, second), Some((0, "unroll".to_owned())));
        assert_eq!(parting(second, first), Some((1, "unroll".to_owned())));
    }

    #[test]
    fn builds_that_never_agree_or_end_alike_have_no_parting() {
        assert_eq!(parting("start: a; fold: b", "start: c; fold: d"), None);
        assert_eq!(parting("start: a; fold: b", "start: a; dce: b"), None);
    }
}
