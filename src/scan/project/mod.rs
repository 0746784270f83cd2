//! Builds a whole project with its own build system, in a copy, and reads the image that it links.

mod cargo;
mod copy;
mod wrapper;

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};

use super::{Units, flags};
use crate::domain::{Build, Hint, Problem};
use crate::process::{End, Finished, Limits, Scratch};
use crate::size::inventory::Inventory;
use crate::toolchain::{self, Lab, family};
pub use cargo::{CrateCall, is_manifest};
pub use wrapper::Tuning;
use wrapper::Wrapper;

/// The folder of the copy, within its temporary folder.
const COPY: &str = "project";

/// Where the user's command wants the compiler for C, and the one for C++.
const CC_SLOT: &str = "{cc}";
const CXX_SLOT: &str = "{cxx}";

/// Runs the command `$2` in the folder `$1`. The arguments after those set its variables.
const SCRIPT: &str = r#"cd "$1" && command=$2 && shift 2 && exec env "$@" sh -c "$command""#;

/// A project, and how the user builds it. The commands must be ones that the user has typed.
#[derive(Debug, Clone)]
pub struct Project {
    /// All of this is copied.
    root: PathBuf,
    /// Where the commands run, from the root.
    folder: PathBuf,
    system: BuildSystem,
    /// A folder that is not copied, as the workspace is not.
    left_out: PathBuf,
}

#[derive(Debug, Clone)]
enum BuildSystem {
    Command {
        make: String,
        image: PathBuf,
    },
    /// Cargo says what it has linked, so an image is named only to choose among several.
    Cargo {
        image: Option<PathBuf>,
    },
}

/// A copy of the project, after one build.
pub struct Built {
    scratch: Scratch,
    pub inventory: Inventory,
    /// The CPU time that the build took.
    pub cpu: Duration,
    /// The crates that are in the project, and not among its dependencies.
    pub own_crates: Option<HashSet<String>>,
    /// How each of those was compiled.
    pub crates: Vec<CrateCall>,
    /// The variables that the build had.
    settings: Vec<String>,
}

impl Project {
    pub fn with_command(folder: &Path, make: &str, image: &Path, workspace: &Path) -> Result<Self> {
        let what = || format!("can't read {}", folder.display());
        let root = folder.canonicalize().hint(what, "check the path")?;
        if !root.is_dir() {
            bail!(Problem::new(
                format!("{} is not a folder", folder.display()),
                "name the folder in which --make runs"
            ));
        }

        let project = Self {
            system: BuildSystem::Command {
                make: make.to_owned(),
                image: within(&root, image)?,
            },
            root,
            folder: PathBuf::new(),
            left_out: real_path(workspace)?,
        };
        project.refuse_own_path(make)?;
        Ok(project)
    }

    pub fn of_manifest(
        lab: &Lab,
        manifest: &Path,
        image: Option<&Path>,
        workspace: &Path,
    ) -> Result<Self> {
        let what = || format!("can't read {}", manifest.display());
        let manifest = manifest.canonicalize().hint(what, "check the path")?;
        let package = manifest.parent().unwrap_or(Path::new("/"));
        let root = cargo::root_of(lab, &manifest)?;

        let image = image.map(|image| within(package, image)).transpose()?;
        Ok(Self {
            folder: package
                .strip_prefix(&root)
                .unwrap_or(Path::new(""))
                .to_owned(),
            root,
            system: BuildSystem::Cargo { image },
            left_out: real_path(workspace)?,
        })
    }

    /// A command that names the project by its full path would work there, and not in the copy.
    pub fn refuse_own_path(&self, command: &str) -> Result<()> {
        let is_in_project = |path: &str| {
            let path = toolchain::with_home(path.trim_end_matches([';', '&', '|', ')']));
            path.is_absolute() && nearest_real_path(&path).starts_with(&self.root)
        };

        // A path can be a word, or follow `NAME=` or an option such as `-C`.
        let words = shlex::split(command).unwrap_or_default();
        let mut paths = words.iter().flat_map(|word| word.split('=')).map(|part| {
            match part.strip_prefix('-') {
                Some(option) => option.trim_start_matches(char::is_alphabetic),
                None => part,
            }
        });

        if paths.any(is_in_project) {
            let root = self.root.display();
            bail!(Problem::new(
                format!("`{command}` names {root}, which must not be changed"),
                "write paths from that folder, since the command runs in a copy of it"
            ));
        }
        Ok(())
    }

    /// The inner error says why there is no image.
    pub fn build(
        &self,
        lab: &Lab,
        build: &Build,
        tunings: &[Tuning],
        limits: Limits,
    ) -> Result<Result<Built, Problem>> {
        lab.trust.check([build.words()])?;

        // The wrappers' paths go into the user's command.
        let scratch = Scratch::with_plain_path()?;
        let copy = scratch.path().join(COPY);
        copy::copy(&self.root, &copy, &self.left_out, &lab.control)?;

        let folder = copy.join(&self.folder);
        let wrapper = Wrapper {
            scratch: &scratch,
            root: &copy,
            tunings,
        };
        let (command, settings) = match &self.system {
            BuildSystem::Command { make, image } => {
                clear_place(&folder.join(image), &copy)?;
                with_compilers(make, build, &wrapper)?
            }
            BuildSystem::Cargo { .. } => cargo::command(build, &wrapper)?,
        };

        let finished = run(lab, &scratch, &folder, &command, &settings, limits)?;
        if !finished.succeeded() {
            return Ok(Err(failure(
                &format!("the build with `{build}`"),
                &finished,
                limits,
                &copy,
            )));
        }

        let (image, own_crates) = match &self.system {
            BuildSystem::Command { image, .. } => {
                (made_by_wrapper(&scratch, build, &folder, image), None)
            }
            BuildSystem::Cargo { image } => {
                let made = cargo::Made::read(&finished.stdout, &copy);
                (made.image(image.as_deref()), Some(made.own_crates))
            }
        };
        let inventory = image.and_then(|image| read_image(&image, &folder, build));

        Ok(inventory.map(|inventory| Built {
            scratch,
            inventory,
            cpu: finished.cpu,
            crates: match own_crates {
                Some(_) => CrateCall::read_all(&finished.stderr, build, &copy),
                None => Vec::new(),
            },
            own_crates,
            settings,
        }))
    }

    /// Runs the user's test in a copy that is built. The inner error says how it failed.
    pub fn test(&self, lab: &Lab, built: &Built, command: &str) -> Result<Result<(), Problem>> {
        let copy = built.root();
        let command = fill_slots(command, &built.scratch);
        let finished = run(
            lab,
            &built.scratch,
            &copy.join(&self.folder),
            &command,
            &built.settings,
            Limits::NONE,
        )?;

        Ok(if finished.succeeded() {
            Ok(())
        } else {
            Err(failure("the test", &finished, Limits::NONE, &copy))
        })
    }
}

impl Built {
    pub fn root(&self) -> PathBuf {
        self.scratch.path().join(COPY)
    }

    /// The objects and archives that the project came with, and that the build did not make again.
    pub fn not_rebuilt(&self) -> Vec<PathBuf> {
        copy::not_rebuilt(&self.root())
    }

    /// The files that the build compiled, each with the project's own flags. They last as long as this does.
    pub fn units(&self) -> Units {
        Units::of_commands(wrapper::compiles(&self.scratch, &self.root()))
    }

    /// The project's own flags that decide what LTO and the linker make of the code.
    pub fn link_flags(&self) -> Vec<String> {
        let calls = wrapper::calls(&self.scratch);
        let words = calls.iter().flat_map(|call| &call.words);
        flags::for_linking(words)
    }
}

/// Where a path leads, as far as it exists.
fn nearest_real_path(path: &Path) -> PathBuf {
    path.ancestors()
        .find_map(|part| part.canonicalize().ok())
        .unwrap_or_default()
}

/// Removes an image that is left from before, which must never pass for this build's.
fn clear_place(image: &Path, copy: &Path) -> Result<()> {
    let folder = nearest_real_path(image.parent().unwrap_or(copy));
    if !folder.starts_with(nearest_real_path(copy)) {
        bail!(Problem::new(
            format!(
                "a link leads the image out of the project, to {}, which must not be changed",
                folder.display()
            ),
            "have the command write it to a folder of the project's own"
        ));
    }

    let _ = fs::remove_file(image);
    Ok(())
}

/// A path with no link in it, for a folder that may not have been made yet.
fn real_path(folder: &Path) -> Result<PathBuf> {
    Ok(folder
        .canonicalize()
        .or_else(|_| std::path::absolute(folder))?)
}

/// A path from `folder`, which must not lead out of it.
fn within(folder: &Path, image: &Path) -> Result<PathBuf> {
    let relative = image.strip_prefix(folder).unwrap_or(image);
    let stays_within = relative
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));

    if !stays_within {
        bail!(Problem::new(
            format!(
                "the image {} is not within {}",
                image.display(),
                folder.display()
            ),
            "give its path from that folder"
        ));
    }
    Ok(relative.to_owned())
}

/// The user's command and its variables, with a wrapper of `build` for each compiler.
fn with_compilers(make: &str, build: &Build, wrapper: &Wrapper) -> Result<(String, Vec<String>)> {
    let cc = wrapper.write(wrapper::CC, build)?;
    let cxx = wrapper.write(wrapper::CXX, &family::with_cpp_driver(build))?;

    Ok((
        fill_slots(make, wrapper.scratch),
        vec![format!("CC={cc}"), format!("CXX={cxx}")],
    ))
}

fn fill_slots(command: &str, scratch: &Scratch) -> String {
    command
        .replace(CC_SLOT, &wrapper::path(scratch, wrapper::CC))
        .replace(CXX_SLOT, &wrapper::path(scratch, wrapper::CXX))
}

fn run(
    lab: &Lab,
    scratch: &Scratch,
    folder: &Path,
    command: &str,
    settings: &[String],
    limits: Limits,
) -> Result<Finished> {
    let folder = folder.to_string_lossy();
    let shell = Build::own_tool("sh").with(&["-c", SCRIPT, "sh", &folder, command]);

    lab.run(&shell.with(settings), &[], scratch, limits)
}

fn failure(what: &str, finished: &Finished, limits: Limits, copy: &Path) -> Problem {
    let reason = match finished.end {
        End::Stopped(limit) => format!("it {}", limits.describe(limit)),
        _ => toolchain::first_error(&finished.text()).replace(&format!("{}/", copy.display()), ""),
    };

    Problem::new(
        format!("{what} fails: {reason}"),
        "check that it works in a fresh copy of the folder, with nothing outside that",
    )
}

/// The image's path, if it was our wrapper that compiled it.
fn made_by_wrapper(
    scratch: &Scratch,
    build: &Build,
    folder: &Path,
    image: &Path,
) -> Result<PathBuf, Problem> {
    if wrapper::compiles(scratch, &scratch.path().join(COPY)).is_empty() {
        return Err(Problem::new(
            format!(
                "the image was not rebuilt with `{build}`, which was given no source to compile"
            ),
            "pass the compiler on, as in --make 'make -B CC={cc}'",
        ));
    }
    Ok(folder.join(image))
}

fn read_image(image: &Path, folder: &Path, build: &Build) -> Result<Inventory, Problem> {
    let name = image.strip_prefix(folder).unwrap_or(image).display();
    let hint = "name the linked image with --image, by its path from the project's folder";

    let bytes = fs::read(image).map_err(|_| {
        Problem::new(
            format!("the build with `{build}` made no file {name}"),
            hint,
        )
    })?;
    Inventory::of(&bytes).map_err(|why| Problem::new(format!("can't measure {name}: {why}"), hint))
}
