//! Where two builds of clang part, from the changes that each pass makes.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::domain::{Build, CulpritName, Parting};

/// A pass that changed the code.
struct Change {
    pass: String,
    /// How many passes ran before it.
    place: usize,
    before: String,
    after: String,
    /// Whether it is the step from IR to machine code, of which a diff says nothing.
    is_selection: bool,
}

impl Change {
    fn under(self, build: &Build) -> Parting {
        Parting {
            pass: self.pass,
            build: build.text().to_owned(),
            before: self.before,
            after: self.after,
        }
    }

    fn moved(&self) -> Option<usize> {
        (!self.is_selection).then(|| {
            self.before
                .lines()
                .count()
                .abs_diff(self.after.lines().count())
        })
    }
}

/// Code without the numbers of its attributes and metadata, which differ between builds that do the same.
fn essence(code: &str) -> Cow<'_, str> {
    static NOISE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r" #\d+|,? ![\w.]+ !\d+").expect("a fixed pattern"));
    NOISE.replace_all(code, "")
}

fn changes(printed: &str) -> Vec<Change> {
    let (mut changes, mut before, mut was_machine, mut unseen) =
        (Vec::new(), String::new(), false, None);
    for (place, (head, body)) in printed
        .split("*** IR ")
        .skip(1)
        .filter_map(|part| part.split_once(" ***"))
        .enumerate()
    {
        // A pass that deletes its loop gets no dump, so its work shows in the next one.
        if let Some(pass) = head
            .strip_prefix("Pass ")
            .and_then(|rest| rest.strip_suffix(" invalidated"))
        {
            unseen = unseen.or(Some(pass).filter(|pass| !pass.starts_with("PassManager")));
        }
        let is_code = |line: &&str| {
            ["  ", "define ", "}", "@"]
                .iter()
                .any(|start| line.starts_with(start))
                || line.contains("; preds")
        };
        let after = body.lines().filter(is_code).collect::<Vec<_>>().join("\n");
        if after.is_empty() {
            continue;
        }
        let (pass, is_machine) = (
            unseen.take().or(head.strip_prefix("Dump After ")),
            body.contains("# Machine code for"),
        );
        let is_selection = is_machine && !std::mem::replace(&mut was_machine, true);
        if let Some(pass) = pass.filter(|_| essence(&before) != essence(&after)) {
            changes.push(Change {
                pass: pass.to_owned(),
                place,
                before,
                after: after.clone(),
                is_selection,
            });
        }
        before = after;
    }
    changes
}

/// Whether a dump's heading, such as `LoopFullUnrollPass on f`, is of the pass that a culprit is named for.
pub fn is_pass_of(heading: &str, culprit: &CulpritName) -> bool {
    let pass = heading
        .split(" on ")
        .next()
        .unwrap_or(heading)
        .to_lowercase();
    culprit.parts().iter().any(|name| {
        name.to_lowercase()
            .split('-')
            .all(|word| pass.contains(word))
    })
}

/// The first change, in what two builds print under `-print-changed`, that only one of them makes. Two levels part
/// in many harmless ways, so a change by the pass of `culprit` goes before all others.
pub fn parting(
    builds: [&Build; 2],
    printed: [&str; 2],
    culprit: Option<&CulpritName>,
) -> Option<Parting> {
    let in_culprit =
        culprit.and_then(|culprit| parting_in_pass(builds, printed.map(changes), culprit));
    in_culprit.or_else(|| first_parting(builds, printed.map(changes)))
}

/// The first time that the pass changes more lines in one build than it does in the other.
fn parting_in_pass(
    builds: [&Build; 2],
    changes: [Vec<Change>; 2],
    culprit: &CulpritName,
) -> Option<Parting> {
    let [mut ours, mut theirs] = changes.map(|all| {
        all.into_iter()
            .filter(|change| is_pass_of(&change.pass, culprit))
    });
    loop {
        let pair = [(builds[0], ours.next()), (builds[1], theirs.next())];
        let moved = |(_, change): &(&Build, Option<Change>)| change.as_ref().map(Change::moved);
        if moved(&pair[0]) != moved(&pair[1]) {
            let (build, change) = pair.into_iter().max_by_key(moved)?;
            return Some(change?.under(build));
        }
        pair[0].1.as_ref()?;
    }
}

fn first_parting(builds: [&Build; 2], [mut ours, mut theirs]: [Vec<Change>; 2]) -> Option<Parting> {
    // Where the front ends differ already, so does every text, and only the numbers of lines can be compared.
    let start = |changes: &[Change]| {
        changes
            .first()
            .map(|first| essence(&first.before).into_owned())
    };
    let is_exact = start(&ours) == start(&theirs);
    for changes in [&mut ours, &mut theirs] {
        changes.retain(|change| is_exact || change.moved() != Some(0));
    }
    let state = |changes: &[Change], at: usize| {
        changes.get(at).map(|change| {
            (
                change.after.lines().count(),
                is_exact.then(|| essence(&change.after).into_owned()),
            )
        })
    };
    let at =
        (0..ours.len().max(theirs.len())).find(|&at| state(&ours, at) != state(&theirs, at))?;
    // Of two passes, the earlier matters. Of one, the build in which it did more.
    let is_one_pass =
        ours.get(at).map(|change| &change.pass) == theirs.get(at).map(|change| &change.pass);
    let moved = |(build, changes): (_, Vec<Change>)| {
        changes
            .into_iter()
            .nth(at)
            .and_then(|change| Some((change.moved()?, build, change)))
    };
    let (_, build, change) = [(builds[1], theirs), (builds[0], ours)]
        .into_iter()
        .filter_map(moved)
        .max_by_key(|(moved, _, change)| {
            (
                std::cmp::Reverse(if is_one_pass { 0 } else { change.place }),
                *moved,
            )
        })?;
    Some(change.under(build))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_that_keeps_the_number_of_lines_counts_but_new_metadata_does_not() {
        let dump = |pass: &str, code: &str| format!("*** IR Dump {pass} ***\n{code}");
        let (start, tagged) = (
            dump("At Start", "  a #1\n  b\n"),
            dump("After Tag on f", "  a #2, !tbaa !7\n  b\n"),
        );
        let (swapped, later) = (
            dump("After Swap on f", "  b\n  a\n"),
            dump("After Later on f", "  a\n"),
        );
        let idle = dump("After Swap on f omitted because no change", "");
        let [plain, toggled] = ["cc", "cc -x"].map(|text| Build::parse(text).unwrap());
        let pass = |ours: &[&str], theirs: &[&str]| {
            parting([&plain, &toggled], [&ours.concat(), &theirs.concat()], None)
                .unwrap()
                .place()
        };
        assert_eq!(
            pass(&[&start, &swapped], &[&start, &tagged, &idle, &later]),
            "Swap on f, under `cc`"
        );
        let other = dump("At Start", "  c\n  b\n");
        assert_eq!(
            pass(&[&start, &swapped], &[&other, &idle, &later]),
            "Later on f, under `cc -x`"
        );
    }

    #[test]
    fn a_pass_that_deletes_its_loop_is_named_and_instruction_selection_is_not() {
        let start = "*** IR Dump At Start ***\n  a\n  b\n  c\n*** IR Dump After LICMPass on f omitted because no change ***\n";
        let machine = "*** IR Dump After isel on f ***\n# Machine code for f\n  1\n  2\n  3\n  4\n  5\n  6\n  7\n";
        let unrolled = "*** IR Pass LoopFullUnrollPass invalidated ***\n*** IR Pass PassManager<Loop> invalidated ***\n*** IR Dump After GVNPass on f ***\n  a\n";
        let [plain, toggled] = ["cc", "cc -x"].map(|text| Build::parse(text).unwrap());
        let found = parting(
            [&plain, &toggled],
            [
                &format!("{start}{machine}"),
                &format!("{start}{unrolled}{machine}"),
            ],
            None,
        )
        .unwrap();
        assert_eq!(
            [found.place(), found.before, found.after],
            ["LoopFullUnrollPass, under `cc -x`", "  a\n  b\n  c", "  a"]
        );
        assert_eq!(
            parting(
                [&plain, &toggled],
                [
                    &format!("{start}{machine}"),
                    &format!("{start}{machine}  8\n")
                ],
                None
            ),
            None
        );

        let (folded, idle) = (
            "*** IR Dump After CFG on f ***\n  a\n  b\n",
            "*** IR Dump After CFG on f omitted because no change ***\n",
        );
        let sroa = |code| format!("*** IR Dump After SROA on f ***\n{code}");
        let printed = [
            format!("{start}{folded}{}", sroa("  b\n")),
            format!("{start}{idle}{}", sroa("  c\n")),
        ];
        assert_eq!(
            parting([&plain, &toggled], [&printed[0], &printed[1]], None)
                .unwrap()
                .place(),
            "CFG on f, under `cc`"
        );
    }
}
