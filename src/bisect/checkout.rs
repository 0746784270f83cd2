//! A work tree of our own, and the builds that were made in it. The user's checkout is only read.
//!
//! ```text
//! checkout/       the work tree, or a kept build that stands in its place
//! parked/         the work tree, while that is so
//! builds/HASH/    each kept build
//! logs/HASH       what its build printed; `HASH.failed` is there too if it failed
//! ```
//!
//! A build can have its own path written into it. So a kept one runs only where it was made.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::range::Range;
use super::{Recipe, kept};
use crate::config;
use crate::domain::{Build, Commit, Hint, Problem};
use crate::process::{Limits, Scratch};
use crate::toolchain::Lab;

const CHECKOUT: &str = "checkout";
const PARKED: &str = "parked";
const BUILDS: &str = "builds";
const LOGS: &str = "logs";

/// This file names the commit whose kept build is in the work tree's place.
const IN_PLACE: &str = "in-place";

/// This file is there from the start of a build to its end.
const BUILDING: &str = "building";

/// Building a compiler takes as long, and as much, as it takes.
/// Runs the user's command `$2` in the folder `$1`, into the log `$3`. A compiler cache is of use here.
const BUILD_SCRIPT: &str = r#"unset CCACHE_DISABLE; cd "$1" && exec sh -c "$2" >"$3" 2>&1"#;

/// What git prints. The inner error is its complaint.
pub(super) fn git(lab: &Lab, folder: &Path, arguments: &[&str]) -> Result<Result<String, String>> {
    let folder = std::path::absolute(folder)?;
    let git = Build::own_tool("git").with(&["-C", &folder.to_string_lossy()]);
    let finished = lab.run(&git, arguments, &Scratch::new()?, Limits::NONE)?;

    let printed = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    Ok(if finished.succeeded() {
        Ok(printed(&finished.stdout))
    } else {
        Err(printed(&finished.stderr))
    })
}

pub(super) struct Checkout<'a> {
    lab: &'a Lab,
    recipe: &'a Recipe,
    /// It is named for the repository, the build command and the compiler's path.
    folder: PathBuf,
    _lock: File,
}

impl<'a> Checkout<'a> {
    pub fn open(lab: &'a Lab, recipe: &'a Recipe, range: &Range) -> Result<Self> {
        let repo = recipe.repo.canonicalize()?;
        let identity = format!(
            "{}\0{}\0{}",
            repo.display(),
            recipe.build,
            recipe.compiler.display()
        );
        let name = blake3::hash(identity.as_bytes()).to_hex();
        let folder = config::cache_folder().join("bisect").join(&name[..16]);

        let lock = writing(&folder, || {
            fs::create_dir_all(folder.join(BUILDS))?;
            fs::create_dir_all(folder.join(LOGS))?;
            File::create(folder.join("lock"))
        })?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!(Problem::new(
                "another bisection is building this compiler",
                "wait for it; its builds will then serve this one too"
            )),
            locked => writing(&folder, || Ok(locked?))?,
        }

        let checkout = Self {
            lab,
            recipe,
            folder,
            _lock: lock,
        };
        checkout.bring_back_work_tree()?;
        checkout.clone_repo(&repo, range)?;
        Ok(checkout)
    }

    /// The clone borrows the repository's objects, so it costs only the files of one commit.
    fn clone_repo(&self, repo: &Path, range: &Range) -> Result<()> {
        let common = git(self.lab, repo, &["rev-parse", "--git-common-dir"])?;
        let source = repo.join(common.map_err(anyhow::Error::msg)?);
        let source = source.to_string_lossy();

        if !self.path(CHECKOUT).exists() {
            self.lab.control.report("making a work tree");
            let partial = Scratch::within(&self.folder)?;
            self.git(
                partial.path(),
                &[
                    "clone",
                    "--shared",
                    "--no-checkout",
                    "--",
                    &source,
                    CHECKOUT,
                ],
            )?;
            self.writing(|| fs::rename(partial.path().join(CHECKOUT), self.path(CHECKOUT)))?;
        }

        // A shallow repository lends nothing, so its commits must be fetched.
        let bad = range.commits.last().map_or("", |commit| &commit.hash);
        self.git(
            &self.path(CHECKOUT),
            &["fetch", "--update-shallow", "--", &source, bad],
        )
    }

    pub fn is_kept(&self, commit: &Commit) -> bool {
        self.kept(&commit.hash).exists() || self.commit_in_place().as_ref() == Some(&commit.hash)
    }

    pub fn has_failed(&self, commit: &Commit) -> bool {
        self.log(commit).with_extension("failed").exists()
    }

    /// Builds a commit and keeps the result. Says whether it built.
    pub fn build(&self, commit: &Commit) -> Result<bool> {
        self.bring_back_work_tree()?;
        self.lab.control.report(format!("building {commit}"));
        let work_tree = self.path(CHECKOUT);

        // git may have been killed in the middle of the last checkout. Nothing else writes here.
        let _ = fs::remove_file(work_tree.join(".git/index.lock"));
        let was_cut_short = self.path(BUILDING).exists();
        self.writing(|| fs::write(self.path(BUILDING), ""))?;
        self.git(
            &work_tree,
            &["checkout", "--force", "--detach", &commit.hash],
        )?;

        let mut has_built = self.run_build(commit)?;
        if !has_built && was_cut_short {
            // A build that was killed can leave half of a file, which seems to be up to date.
            self.git(&work_tree, &["clean", "-ffdx"])?;
            has_built = self.run_build(commit)?;
        }
        self.writing(|| fs::remove_file(self.path(BUILDING)))?;

        if has_built {
            self.lab.control.report(format!("keeping {commit}"));
            let partial = Scratch::within(&self.folder)?;
            let copy = partial.path().join(CHECKOUT);
            let earlier = kept::latest(&self.path(BUILDS));
            self.writing(|| kept::copy(&work_tree, &copy, earlier.as_deref(), &self.lab.control))?;
            self.lab.control.check()?;
            self.writing(|| fs::rename(&copy, self.kept(&commit.hash)))?;
        } else {
            self.writing(|| fs::write(self.log(commit).with_extension("failed"), ""))?;
        }
        Ok(has_built)
    }

    fn run_build(&self, commit: &Commit) -> Result<bool> {
        let work_tree = self.path(CHECKOUT);
        let log = self.log(commit);
        let arguments = [
            "-c",
            BUILD_SCRIPT,
            "sh",
            &work_tree.to_string_lossy(),
            &self.recipe.build,
            &log.to_string_lossy(),
        ];

        // The folder is beside the work tree, so that a full disk there is noticed as such.
        let scratch = Scratch::within(&self.folder)?;
        let finished = self
            .lab
            .run(&Build::own_tool("sh"), &arguments, &scratch, Limits::NONE)?;
        Ok(finished.succeeded() && which::which(self.compiler()).is_ok())
    }

    /// The error for a commit that must build, and does not.
    pub fn failure(&self, commit: &Commit) -> Problem {
        let log = self.log(commit);
        let printed = String::from_utf8_lossy(&fs::read(&log).unwrap_or_default()).into_owned();
        let mut message = format!(
            "the build of {commit} fails, or makes no program {}",
            self.recipe.compiler.display()
        );
        if let Some(last_line) = printed.trim_end().lines().last() {
            message += &format!(": {last_line}");
        }

        Problem::new(message, format!("its whole output is in {}", log.display()))
    }

    /// Puts a kept build where it was made, and gives the path of its compiler.
    pub fn put_in_place(&self, commit: &Commit) -> Result<String> {
        self.bring_back_work_tree()?;
        self.lab.control.report(format!("trying {commit}"));

        self.writing(|| {
            fs::write(self.path(IN_PLACE), &commit.hash)?;
            fs::rename(self.path(CHECKOUT), self.path(PARKED))?;
            fs::rename(self.kept(&commit.hash), self.path(CHECKOUT))
        })?;
        Ok(self.compiler().to_string_lossy().into_owned())
    }

    /// Undoes [`Self::put_in_place`], wherever a `kill -9` may have cut that short.
    fn bring_back_work_tree(&self) -> Result<()> {
        self.writing(|| {
            if let Some(hash) = self.commit_in_place() {
                fs::rename(self.path(CHECKOUT), self.kept(&hash))?;
            }
            if self.path(PARKED).exists() {
                fs::rename(self.path(PARKED), self.path(CHECKOUT))?;
            }
            Ok(())
        })
    }

    fn commit_in_place(&self) -> Option<String> {
        let has_both = self.path(PARKED).exists() && self.path(CHECKOUT).exists();
        fs::read_to_string(self.path(IN_PLACE))
            .ok()
            .filter(|_| has_both)
    }

    fn git(&self, folder: &Path, arguments: &[&str]) -> Result<()> {
        let what = || format!("`git {}` fails in {}", arguments[0], folder.display());
        let hint = "check for free space; removing that folder makes it start afresh";
        git(self.lab, folder, arguments)?.map(drop).hint(what, hint)
    }

    fn writing<T>(&self, change: impl FnOnce() -> io::Result<T>) -> Result<T> {
        writing(&self.folder, change)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    fn compiler(&self) -> PathBuf {
        self.path(CHECKOUT).join(&self.recipe.compiler)
    }

    fn kept(&self, hash: &str) -> PathBuf {
        self.path(BUILDS).join(hash)
    }

    fn log(&self, commit: &Commit) -> PathBuf {
        self.path(LOGS).join(&commit.hash)
    }
}

impl Drop for Checkout<'_> {
    fn drop(&mut self) {
        // If this fails, the next bisection does it.
        let _ = self.bring_back_work_tree();
    }
}

fn writing<T>(folder: &Path, change: impl FnOnce() -> io::Result<T>) -> Result<T> {
    change().hint(
        || format!("can't write to {}", folder.display()),
        "free some space there, or set XDG_CACHE_HOME to another folder",
    )
}
