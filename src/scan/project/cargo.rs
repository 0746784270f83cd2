//! Builds a crate with Cargo, and reads what that says it has made.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Deserialize;

use super::Wrapper;
use crate::domain::{Build, Problem, Unit};
use crate::language;
use crate::process::Scratch;
use crate::toolchain::{self, Lab, Levels};

const CARGO: &str = "cargo";
const MANIFEST: &str = "Cargo.toml";

/// The variable that names Cargo's compiler.
const COMPILER: &str = "RUSTC";

/// With these, Cargo prints each command that it runs. That changes nothing of the build.
const PRINTING_COMMANDS: [&str; 2] = ["CARGO_TERM_VERBOSE=true", "CARGO_TERM_COLOR=never"];

/// The options of Cargo's that shape a crate's code, and that load, run and write nothing.
const SHAPING: [&str; 10] = [
    "--edition=",
    "--cfg=",
    "--target=",
    "-Copt-level=",
    "-Cpanic=",
    "-Coverflow-checks=",
    "-Cdebug-assertions=",
    "-Ctarget-cpu=",
    "-Ctarget-feature=",
    "-Crelocation-model=",
];

pub fn is_manifest(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == MANIFEST)
}

/// The folder of the manifest's workspace, which has its lock file and its profiles.
pub fn root_of(lab: &Lab, manifest: &Path) -> Result<PathBuf> {
    let manifest = manifest.to_string_lossy();
    let arguments = [
        "locate-project",
        "--workspace",
        "--message-format=plain",
        "--manifest-path",
        &manifest,
    ];
    let finished = lab.run(
        &Build::own_tool(CARGO),
        &arguments,
        &Scratch::new()?,
        lab.limits,
    )?;

    let printed = String::from_utf8_lossy(&finished.stdout);
    match Path::new(printed.trim()).parent() {
        Some(root) if finished.succeeded() => Ok(root.to_owned()),
        _ => bail!(Problem::new(
            format!(
                "Cargo can't read {manifest}: {}",
                toolchain::first_error(&finished.text())
            ),
            "check the file"
        )),
    }
}

/// The command that builds the crate, and its variables. A build is either a command of Cargo's
/// own, or a compiler for Cargo's release profile.
pub fn command(build: &Build, wrapper: &Wrapper) -> Result<(String, Vec<String>)> {
    let mut settings = vec![format!(
        "CARGO_TARGET_DIR={}",
        wrapper.scratch.path().join("target").display()
    )];

    settings.extend(PRINTING_COMMANDS.map(String::from));

    let mut words = if build.name() == CARGO {
        build.words().to_vec()
    } else {
        // Build scripts run on this machine, so only Cargo may hear of another target.
        let (compiler, target) = without_target(build);
        settings.push(format!(
            "{COMPILER}={}",
            wrapper.write("compiler", &compiler)?
        ));
        [CARGO, "build", "--release"]
            .map(String::from)
            .into_iter()
            .chain(target)
            .collect()
    };

    words.push("--message-format=json-render-diagnostics".to_owned());
    Ok((Build::quote(&words), settings))
}

/// The build without its `--target`, and that option's words.
fn without_target(build: &Build) -> (Build, Vec<String>) {
    let mut words = build.words().to_vec();
    let Some(place) = words.iter().position(|word| word.starts_with("--target")) else {
        return (build.clone(), Vec::new());
    };

    let length = if words[place].contains('=') { 1 } else { 2 };
    let target = words
        .drain(place..words.len().min(place + length))
        .collect();
    (build.derive(words), target)
}

/// One of the project's own crates, as Cargo has had it compiled.
#[derive(Clone)]
pub struct CrateCall {
    pub name: String,
    /// Its root file.
    pub unit: Unit,
    /// A build that compiles it in the same way, but without its dependencies.
    pub build: Build,
}

impl CrateCall {
    /// Reads them from what Cargo has said on its standard error. `root` is where it runs their compiler.
    pub(super) fn read_all(said: &[u8], build: &Build, root: &Path) -> Vec<Self> {
        let of_line = |line: &str| {
            let command = line.trim().strip_prefix("Running `")?.strip_suffix('`')?;
            Self::of(&shlex::split(command)?, build, root)
        };
        String::from_utf8_lossy(said)
            .lines()
            .filter_map(of_line)
            .collect()
    }

    /// `None` for a command that compiles nothing of the image, or a crate from outside `root`.
    fn of(command: &[String], build: &Build, root: &Path) -> Option<Self> {
        let options = joined_options(command);
        let value = |name: &str| options.iter().find_map(|option| option.strip_prefix(name));

        let name = value("--crate-name=")?;
        let file = options
            .iter()
            .find(|word| !word.starts_with('-') && word.ends_with(".rs"))?;
        let runs_while_building =
            name.starts_with("build_script_") || value("--crate-type=") == Some("proc-macro");
        if runs_while_building || !root.join(file).starts_with(root) {
            return None;
        }

        let own = if build.name() == CARGO {
            // A launcher such as `sccache` can stand before the compiler.
            let compiler = command
                .iter()
                .take_while(|word| !word.starts_with('-'))
                .last()?;
            build.derive(vec![compiler.clone()])
        } else {
            without_target(build).0
        };
        let is_kept = |option: &&String| {
            let is_overruled = option.starts_with("-Copt-level=") && own.level_flag().is_some();
            SHAPING.iter().any(|start| option.starts_with(start))
                && !option.contains('/')
                && !is_overruled
        };
        let unit = Unit {
            directory: root.to_owned(),
            file: file.clone(),
            language: language::OF_CRATES,
            flags: options.iter().filter(is_kept).cloned().collect(),
            ..Unit::default()
        };

        Some(Self {
            name: name.to_owned(),
            build: unit.fit_build(&own),
            unit,
        })
    }
}

/// Each option as one word: `--cfg=x` for `--cfg x`, and `-Cpanic=abort` for `-C panic=abort`.
fn joined_options(words: &[String]) -> Vec<String> {
    let mut joined = Vec::new();
    let mut words = words.iter();

    while let Some(word) = words.next() {
        let glue = match word.as_str() {
            "-C" => "",
            "--cfg" | "--target" | "--edition" | "--crate-name" | "--crate-type" => "=",
            _ => {
                joined.push(word.clone());
                continue;
            }
        };
        joined.extend(words.next().map(|value| format!("{word}{glue}{value}")));
    }
    joined
}

/// What Cargo has made of the project's own crates.
pub struct Made {
    images: Vec<PathBuf>,
    pub own_crates: HashSet<String>,
}

/// Cargo prints one of these for each crate that it has compiled.
#[derive(Deserialize)]
struct Message {
    manifest_path: PathBuf,
    target: Crate,
    filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Crate {
    name: String,
    kind: Vec<String>,
}

impl Made {
    pub fn read(printed: &[u8], root: &Path) -> Self {
        let mut made = Self {
            images: Vec::new(),
            own_crates: HashSet::new(),
        };

        let lines = printed.split(|&byte| byte == b'\n');
        for message in lines.filter_map(|line| serde_json::from_slice::<Message>(line).ok()) {
            if !message.manifest_path.starts_with(root) {
                continue;
            }

            made.own_crates
                .insert(message.target.name.replace('-', "_"));
            let is_linked = message
                .target
                .kind
                .iter()
                .any(|kind| ["bin", "example", "cdylib"].contains(&kind.as_str()));
            let is_image = |file: &PathBuf| {
                file.extension()
                    .is_none_or(|suffix| suffix != "rlib" && suffix != "a")
            };
            if is_linked {
                made.images
                    .extend(message.filenames.into_iter().find(is_image));
            }
        }
        made
    }

    /// Profiles put an image in different folders, so the user may name it by its last parts.
    pub fn image(&self, named: Option<&Path>) -> Result<PathBuf, Problem> {
        let mut chosen = self.images.clone();
        chosen.retain(|image| named.is_none_or(|named| image.ends_with(named)));
        if let [image] = &chosen[..] {
            return Ok(image.clone());
        }

        let names: Vec<_> = self
            .images
            .iter()
            .filter_map(|image| image.file_name()?.to_str())
            .collect();
        Err(if names.is_empty() {
            Problem::new(
                "the crate links no image",
                "scan one with a binary, or with the crate type `cdylib`",
            )
        } else {
            Problem::new(
                "it is not clear which image of the crate is meant",
                format!("choose with --image: {}", names.join(", ")),
            )
        })
    }
}
