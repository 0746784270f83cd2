//! Finds the commit of a compiler that brought a fault.
//!
//! A build is dear and a compile is cheap. So each build is kept, and every finding is tried on it.

mod checkout;
mod kept;
mod range;
mod symptom;

use std::collections::HashSet;
use std::path::{Component, PathBuf};

use anyhow::{Result, bail};

use crate::date::{self, Dated};
use crate::domain::{Commit, Compiler, Problem, Release};
use crate::toolchain::{Lab, family, launcher};
use crate::validate::Host;
use checkout::Checkout;
use range::{Range, Suspects};
use symptom::Symptom;

/// What the user has typed of their compiler. None of it may come from a config or a workspace.
#[derive(Debug, Clone, Default)]
pub struct Recipe {
    pub repo: PathBuf,
    pub good: String,
    pub bad: String,
    /// A shell command, which runs at the top of the checkout.
    pub build: String,
    /// The compiler's path within the checkout.
    pub compiler: PathBuf,
}

/// A finding to bisect.
pub struct Subject<'a> {
    pub dated: Dated<'a>,
    pub host: &'a Host,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    FirstBad(Commit),
    /// It is one of these, the oldest first. All but the last don't build, or say nothing of it.
    OneOf(Vec<Commit>),
    /// The bad commit is no worse than the good one, as the words say.
    NotInRange(String),
}

/// Gives an answer for each subject.
pub fn bisect(lab: &Lab, recipe: &Recipe, subjects: &[Subject]) -> Result<Vec<Answer>> {
    let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !recipe.compiler.components().all(is_plain) {
        bail!(Problem::new(
            format!(
                "the compiler {} is not within the checkout",
                recipe.compiler.display()
            ),
            "give its path from the top of the repository, such as build/bin/clang"
        ));
    }

    // One path leads to another compiler at each step.
    let lab = lab.unpinned();
    let range = Range::read(&lab, recipe)?;
    let mut bisection = Bisection {
        checkout: Checkout::open(&lab, recipe, &range)?,
        lab: &lab,
        subjects,
        searches: Vec::new(),
        tried: HashSet::new(),
        range,
    };

    bisection.try_both_ends()?;
    while let Some(place) = bisection.next() {
        bisection.try_commit(place)?;
    }
    Ok(bisection.answers())
}

struct Bisection<'a> {
    lab: &'a Lab,
    range: Range,
    checkout: Checkout<'a>,
    subjects: &'a [Subject<'a>],
    /// For each subject its search, or why it has none.
    searches: Vec<Result<Search, String>>,
    /// The places in the range that have been built, or have failed to.
    tried: HashSet<usize>,
}

struct Search {
    symptom: Symptom,
    suspects: Suspects,
}

impl Bisection<'_> {
    /// The two ends say what each fault looks like with this way of building the compiler.
    fn try_both_ends(&mut self) -> Result<()> {
        let bad_place = self.range.commits.len() - 1;
        self.tried.insert(bad_place);

        let bad_compiler = self.end_in_place(&self.range.commits[bad_place])?;
        let on_bad = self.lab.map(self.subjects, |subject| {
            Ok(match self.mismatch(subject, &bad_compiler)? {
                Some(why) => Err(why),
                None => Ok(self.sample(subject, &bad_compiler)?),
            })
        })?;
        let good_compiler = self.end_in_place(&self.range.good)?;

        for (subject, bad) in self.subjects.iter().zip(on_bad) {
            let symptom = match bad {
                Ok(bad) => {
                    let good = self.sample(subject, &good_compiler)?;
                    Symptom::between(&subject.dated.finding.judgement, &good, &bad)
                        .map_err(|why| why + &self.range.remark_on_good())
                }
                Err(why) => Err(why),
            };
            self.searches.push(symptom.map(|symptom| Search {
                symptom,
                suspects: Suspects::all_of(&self.range),
            }));
        }
        Ok(())
    }

    /// Gives the path of the compiler of a commit that must build.
    fn end_in_place(&self, commit: &Commit) -> Result<String> {
        if !self.checkout.is_kept(commit) && !self.checkout.build(commit)? {
            bail!(self.checkout.failure(commit));
        }
        self.checkout.put_in_place(commit)
    }

    /// Says so if the checkout is of another compiler than the finding blames. A file that is no
    /// finding blames none.
    fn mismatch(&self, subject: &Subject, compiler: &str) -> Result<Option<String>> {
        let finding = subject.dated.finding;
        let blamed = finding.judgement.blamed();
        let built = self
            .lab
            .identify(&launcher::with_compiler(&blamed.build, compiler))?;

        let is_known = finding.is_found() && built.family != family::OTHER;
        let name = |compiler: &Compiler| format!("{} for {}", compiler.family, compiler.machine());
        Ok(
            (is_known && !built.is_same_line(&blamed.compiler)).then(|| {
                format!(
                    "it is about {}, and the checkout builds {}",
                    name(&blamed.compiler),
                    name(&built)
                )
            }),
        )
    }

    fn sample(&self, subject: &Subject, compiler: &str) -> Result<Release> {
        date::try_compiler(self.lab, subject.host, subject.dated, compiler)
    }

    /// A commit that is built already goes first, since it costs nothing. Otherwise it is the one
    /// in the middle of the widest search.
    fn next(&self) -> Option<usize> {
        let untried = |search: &Search| {
            let mut places = search.suspects.places();
            places.retain(|place| !self.tried.contains(place));
            places
        };
        let searches: Vec<Vec<usize>> = self.searches.iter().flatten().map(untried).collect();

        let is_known = |place: &&usize| {
            let commit = &self.range.commits[**place];
            self.checkout.is_kept(commit) || self.checkout.has_failed(commit)
        };
        if let Some(&known) = searches.iter().flatten().find(is_known) {
            return Some(known);
        }

        let widest = searches.iter().max_by_key(|places| places.len())?;
        widest.get(widest.len() / 2).copied()
    }

    fn try_commit(&mut self, place: usize) -> Result<()> {
        self.tried.insert(place);
        let commit = &self.range.commits[place];

        let is_built = self.checkout.is_kept(commit)
            || (!self.checkout.has_failed(commit) && self.checkout.build(commit)?);
        if !is_built {
            return Ok(());
        }
        let compiler = self.checkout.put_in_place(commit)?;

        let is_open = |number: &usize| {
            let search = self.searches[*number].as_ref();
            search.is_ok_and(|search| search.suspects.has(place))
        };
        let open: Vec<usize> = (0..self.subjects.len()).filter(is_open).collect();
        let samples = self.lab.map(&open, |&number| {
            self.sample(&self.subjects[number], &compiler)
        })?;

        for (number, sample) in open.into_iter().zip(samples) {
            if let Ok(search) = &mut self.searches[number]
                && let Some(is_bad) = search.symptom.shows_in(&sample)
            {
                search.suspects.narrow(&self.range, place, is_bad);
            }
        }
        Ok(())
    }

    fn answers(&self) -> Vec<Answer> {
        let commit = |&place: &usize| self.range.commits[place].clone();
        let answer = |search: &Result<Search, String>| match search {
            Err(why) => Answer::NotInRange(why.clone()),
            Ok(search) => match &search.suspects.places()[..] {
                [only] => Answer::FirstBad(commit(only)),
                several => Answer::OneOf(several.iter().map(commit).collect()),
            },
        };
        self.searches.iter().map(answer).collect()
    }
}
