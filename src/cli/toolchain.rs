//! `toolchain`: lists, installs and removes compilers.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::args::ToolchainAction;
use super::progress::{Spinner, with_progress};
use super::{Exit, Out};
use crate::commands::Env;
use crate::commands::toolchains::{self, Arrival, AtHand, Spec, Toolchain};
use crate::domain::Problem;

pub fn toolchain(env: &Env, action: Option<ToolchainAction>, out: Out) -> Result<Exit> {
    match action {
        None | Some(ToolchainAction::List { available: false }) => list(env, out)?,
        Some(ToolchainAction::List { available: true }) => list_available(env, out)?,
        Some(ToolchainAction::Install { specs }) => install(env, &parse(&specs)?, out)?,
        Some(ToolchainAction::Remove { specs }) => remove(env, &parse(&specs)?, out)?,
    }
    Ok(Exit::Done)
}

fn parse(words: &[String]) -> Result<Vec<Spec>> {
    let specs = toolchains::parse_specs(&words.join(" "))?;
    if specs.is_empty() {
        bail!(Problem::new(
            "no release is named",
            "name one, such as gcc@13"
        ));
    }
    Ok(specs)
}

fn list(env: &Env, out: Out) -> Result<()> {
    for one in toolchains::at_hand(env)? {
        out.either(&at_hand_json(&one), || at_hand_row(&one))?;
    }
    if !out.json && !toolchains::has_any() {
        out.note("`bloathound toolchain install gcc@latest clang@latest` gets the newest");
    }
    Ok(())
}

fn at_hand_json(one: &AtHand) -> Value {
    json!({
        "name": one.name,
        "family": one.compiler.family.name,
        "version": one.compiler.version,
        "target": one.compiler.target,
        "path": one.path.as_ref().map(|path| path.to_string_lossy()),
        "managed": one.toolchain.is_some(),
    })
}

fn at_hand_row(one: &AtHand) -> String {
    let compiler = &one.compiler;
    let release = format!("{} {}", compiler.family, compiler.version());
    let source = if one.toolchain.is_some() {
        "installed"
    } else {
        "on PATH"
    };
    format!("{release:<21} {source:<10} {}", one.name)
}

fn list_available(env: &Env, out: Out) -> Result<()> {
    let available = with_progress(env, "asking", || toolchains::available(env))?;

    for of_family in available.chunk_by(|a, b| a.family == b.family) {
        if out.json {
            for toolchain in of_family {
                out.object(&toolchain_json(toolchain))?;
            }
        } else {
            let versions: Vec<&str> = of_family.iter().map(|one| &*one.version).collect();
            out.text(&format!("{}: {}", of_family[0].family, versions.join(" ")))?;
        }
    }
    Ok(())
}

fn install(env: &Env, specs: &[Spec], out: Out) -> Result<()> {
    let spinner = Spinner::new("installing");
    let print = |Arrival {
                     toolchain,
                     was_there,
                 }| {
        let mut object = toolchain_json(&toolchain);
        object["new"] = (!was_there).into();
        let state = if was_there {
            "was there already"
        } else {
            "is installed"
        };

        spinner.aside(|| out.either(&object, || format!("{toolchain} {state}")))
    };

    spinner.during(env, || toolchains::install(env, specs, print))
}

fn remove(env: &Env, specs: &[Spec], out: Out) -> Result<()> {
    for toolchain in with_progress(env, "removing", || toolchains::remove(env, specs))? {
        out.either(&toolchain_json(&toolchain), || {
            format!("{toolchain} is removed")
        })?;
    }
    Ok(())
}

fn toolchain_json(toolchain: &Toolchain) -> Value {
    json!({
        "name": toolchain.name(),
        "family": toolchain.family.name,
        "version": toolchain.version,
    })
}
