//! The commits between a good and a bad one, and which of them may still be the first bad one.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::Recipe;
use super::checkout::git;
use crate::domain::{Commit, Problem};
use crate::toolchain::Lab;

pub(super) struct Range {
    pub good: Commit,
    /// Whether that is only where the branch of the user's good commit forked.
    starts_at_fork: bool,
    /// Each comes after its parents, so the bad one is last.
    pub commits: Vec<Commit>,
    /// The places of each commit's parents, of those that are in the range.
    parents: Vec<Vec<usize>>,
}

impl Range {
    /// If the good commit is on a branch, as a release often is, the range starts where that forked.
    pub fn read(lab: &Lab, recipe: &Recipe) -> Result<Self> {
        let ask = |arguments: &[&str]| git(lab, &recipe.repo, arguments);
        let repo = recipe.repo.display();

        if let Err(why) = ask(&["rev-parse", "--git-dir"])? {
            bail!(Problem::new(
                format!("can't read the repository {repo}: {why}"),
                "name a checkout of the compiler with --repo"
            ));
        }
        let resolve = |revision: &str| {
            let commit = format!("{}^{{commit}}", revision.trim());
            match ask(&["rev-parse", "--verify", "--end-of-options", &commit])? {
                Ok(hash) => Ok::<_, anyhow::Error>(hash),
                Err(_) => bail!(Problem::new(
                    format!("{repo} has no commit `{revision}`"),
                    "give a hash, a tag or a branch"
                )),
            }
        };
        let good = resolve(&recipe.good)?;
        let bad = resolve(&recipe.bad)?;

        let fork = ask(&["merge-base", &good, &bad])?
            .ok()
            .filter(|fork| *fork != bad);
        let Some(fork) = fork else {
            bail!(Problem::new(
                format!("`{}` does not come after `{}`", recipe.bad, recipe.good),
                "--good is the older commit, and --bad the newer"
            ));
        };

        let list = |revisions: &[&str]| {
            let options = [
                "rev-list",
                "--topo-order",
                "--reverse",
                "--format=%x00%H %P%x00%s",
            ];
            ask(&[&options, revisions, &["--"]].concat())?.map_err(anyhow::Error::msg)
        };
        let starts_at_fork = fork != good;
        let good = entries(&list(&["--max-count=1", &fork])?)
            .next()
            .map(|(commit, _)| commit);
        let range = good.map(|good| {
            Ok::<_, anyhow::Error>(Self {
                starts_at_fork,
                ..Self::of(good, &list(&[&format!("{fork}..{bad}")])?)
            })
        });

        match range.transpose()? {
            Some(range) if !range.commits.is_empty() => Ok(range),
            _ => bail!("git lists no commit between the two"),
        }
    }

    /// What to add to words about the good commit, so that they are not taken for the user's.
    pub fn remark_on_good(&self) -> String {
        if !self.starts_at_fork {
            return String::new();
        }
        format!(
            "; the good commit is {}, where your branch forked",
            self.good
        )
    }

    fn of(good: Commit, listed: &str) -> Self {
        let mut places: HashMap<String, usize> = HashMap::new();
        let mut commits = Vec::new();
        let mut parents = Vec::new();

        for (commit, its_parents) in entries(listed) {
            let within = its_parents.iter().filter_map(|&hash| places.get(hash));
            parents.push(within.copied().collect());
            places.insert(commit.hash.clone(), commits.len());
            commits.push(commit);
        }
        Self {
            good,
            starts_at_fork: false,
            commits,
            parents,
        }
    }

    /// For each place, whether it is that of the commit at `place` or of an ancestor.
    fn ancestry(&self, place: usize) -> Vec<bool> {
        let mut is_ancestor = vec![false; self.commits.len()];
        is_ancestor[place] = true;

        for child in (0..=place).rev() {
            if is_ancestor[child] {
                for &parent in &self.parents[child] {
                    is_ancestor[parent] = true;
                }
            }
        }
        is_ancestor
    }
}

/// Each commit that git has listed, with the hashes of its parents.
fn entries(listed: &str) -> impl Iterator<Item = (Commit, Vec<&str>)> {
    listed.lines().filter_map(|line| {
        let (hashes, subject) = line.strip_prefix('\0')?.split_once('\0')?;
        let mut hashes = hashes.split_whitespace();

        let commit = Commit {
            hash: hashes.next()?.to_owned(),
            subject: subject.to_owned(),
        };
        Some((commit, hashes.collect()))
    })
}

/// For each place of a range, whether that commit may be the first bad one.
pub(super) struct Suspects(Vec<bool>);

impl Suspects {
    pub fn all_of(range: &Range) -> Self {
        Self(vec![true; range.commits.len()])
    }

    pub fn has(&self, place: usize) -> bool {
        self.0[place]
    }

    pub fn places(&self) -> Vec<usize> {
        (0..self.0.len()).filter(|&place| self.has(place)).collect()
    }

    /// The fault is among the ancestors of a bad commit, and not among those of a good one.
    pub fn narrow(&mut self, range: &Range, place: usize, is_bad: bool) {
        for (is_suspect, is_ancestor) in self.0.iter_mut().zip(range.ancestry(place)) {
            *is_suspect &= is_ancestor == is_bad;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_good_commit_clears_only_its_own_side_of_a_merge() {
        let listed = "commit a\n\0a g\0one\n\0b g\0on a branch\n\0c a\0two\n\0m c b\0merge";
        let good = Commit {
            hash: "g".to_owned(),
            subject: String::new(),
        };
        let range = Range::of(good, listed);
        let mut suspects = Suspects::all_of(&range);

        suspects.narrow(&range, 2, false);
        assert_eq!(suspects.places(), [1, 3]);

        suspects.narrow(&range, 1, true);
        assert_eq!(suspects.places(), [1]);
        assert_eq!(range.commits[1].subject, "on a branch");
    }
}
