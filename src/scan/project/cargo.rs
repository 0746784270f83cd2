//! Builds a crate with Cargo, and reads what that says it has made.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Deserialize;

use super::Wrapper;
use crate::domain::{Build, Problem};
use crate::process::Scratch;
use crate::toolchain::{self, Lab};

const CARGO: &str = "cargo";
const MANIFEST: &str = "Cargo.toml";

/// The variable that names Cargo's compiler.
const COMPILER: &str = "RUSTC";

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
