//! Sorts a batch's hits by the known culprits, many to a compiler process.

use anyhow::Result;

use crate::domain::{Build, Comparison, Culprit, Side};
use crate::explain;
use crate::judge::screen::Screen;
use crate::toolchain::Lab;
use crate::toolchain::toggles;

struct Hit<'a> {
    number: usize,
    /// The number of the program that its reference compiles.
    other: usize,
    reference: &'a Build,
    sizes: (u64, u64),
}

/// Gives each hit the first of `known` that seems to close its gap. `screened` is the comparison as the screen made it.
pub fn classify<'k>(
    lab: &Lab,
    screen: &mut Screen,
    (comparison, screened): (&Comparison, &Comparison),
    pairs: &[(usize, usize)],
    known: &'k [Culprit],
) -> Result<Vec<(usize, Option<&'k Culprit>)>> {
    let (mut classified, mut open) = (Vec::new(), Vec::new());
    for (&(number, other), sizes) in pairs.iter().zip(screen.sizes(lab, screened, pairs)?) {
        match sizes {
            Some((ours, theirs, at)) => open.push(Hit {
                number,
                other,
                reference: &screened.references[at],
                sizes: (ours, theirs),
            }),
            None => classified.push((number, None)),
        }
    }
    for culprit in known {
        let builds = match culprit.side {
            Side::Suspect => vec![(&comparison.suspect, &screened.suspect)],
            Side::Reference => comparison
                .references
                .iter()
                .zip(&screened.references)
                .collect(),
        };
        for (plain, build) in builds {
            let is_its = |hit: &Hit| culprit.side == Side::Suspect || hit.reference == build;
            let program = |hit: &Hit| {
                if culprit.side == Side::Suspect {
                    hit.number
                } else {
                    hit.other
                }
            };
            let numbers: Vec<usize> = open.iter().filter(|hit| is_its(hit)).map(program).collect();
            if numbers.is_empty() || toggles::find(lab, plain, &culprit.flags)?.is_none() {
                continue;
            }
            let mut sizes = screen
                .estimate(lab, &build.with(&culprit.flags), &numbers)?
                .into_iter()
                .map(|estimate| estimate.size());
            let closed = open.extract_if(.., |hit| {
                is_its(hit)
                    && sizes
                        .next()
                        .flatten()
                        .is_some_and(|size| explain::closes(culprit.side, hit.sizes, size))
            });
            classified.extend(closed.map(|hit| (hit.number, Some(culprit))));
        }
    }
    Ok(classified
        .into_iter()
        .chain(open.into_iter().map(|hit| (hit.number, None)))
        .collect())
}

/// `comparison`, with a culprit toggled on its side.
pub fn with_toggle(comparison: &Comparison, culprit: &Culprit) -> Comparison {
    let mut toggled = comparison.clone();
    let builds = match culprit.side {
        Side::Suspect => std::slice::from_mut(&mut toggled.suspect),
        Side::Reference => &mut toggled.references,
    };

    for build in builds {
        *build = build.with(&culprit.flags);
    }
    toggled
}
