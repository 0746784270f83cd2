//! `check`, `rerun` and `mutate`.

use std::path::Path;

use anyhow::Result;

use super::json::Word;
use super::{Exit, Out, json, text};
use crate::commands;
use crate::commands::{Env, How, Rerun, Target, refuse_if_rejected};
use crate::domain::{Finding, Hint, Problem, Program};
use crate::llm::Instruction;
use crate::toolchain::label;
use crate::{language, process};

pub fn check(
    env: &Env,
    file: &Path,
    parent: Option<&Path>,
    context: &[String],
    save: bool,
    validate: bool,
    out: Out,
) -> Result<Exit> {
    let parent = parent
        .map(|parent| commands::check::load(env, parent, context))
        .transpose()?;
    let mut judged = commands::check::check(
        env,
        &commands::check::load(env, file, context)?,
        parent.as_deref(),
    )?;
    if validate {
        commands::triage::validate(env, &mut judged)?;
    }
    let saved = save
        && judged
            .iter()
            .any(|finding| finding.judgement.rejection().is_none());
    if saved {
        commands::check::save(env, parent.as_deref().as_slice(), &judged)?;
    }
    print(&judged, saved, out)
}

/// Prints a program's judgements, and gives the exit status that they call for.
pub fn print(judged: &[Finding], stored: bool, out: Out) -> Result<Exit> {
    let refusal = judged
        .iter()
        .map(|finding| refuse_if_rejected(finding).err())
        .collect::<Option<Vec<Problem>>>()
        .and_then(|all| all.into_iter().next());
    for finding in judged.iter().filter(|_| out.json || refusal.is_none()) {
        let mut object = json::finding(finding, stored);
        if let Err(problem) = refuse_if_rejected(finding) {
            object["error"] = json::problem(&problem);
        }
        out.either(&object, || {
            if finding.is_found() || judged.len() == 1 {
                text::detail(finding, stored)
            } else {
                text::line(finding, stored)
            }
        })?;
    }
    Ok(match refusal {
        Some(problem) => {
            out.complain(&problem);
            Exit::Error
        }
        None if judged.iter().any(Finding::is_found) => Exit::Found,
        None => Exit::Done,
    })
}

/// Its headers go beside it, where no file has their name yet.
pub fn write_source(program: &Program, path: Option<&Path>, out: Out) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    if out.is_claimed {
        return out.file(program.source());
    }
    let (what, hint) = (
        || format!("can't write {}", path.display()),
        "check the path, and for free space",
    );
    std::fs::write(path, program.source()).hint(what, hint)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    for header in program
        .headers()
        .iter()
        .filter(|header| !folder.join(&header.name).exists())
    {
        process::write_within(
            &std::path::absolute(folder.join("."))?,
            &header.name,
            &header.bytes,
        )
        .hint(what, hint)?;
    }
    Ok(())
}

/// With no id, the whole inbox.
pub fn rerun(env: &Env, id: Option<&str>, output: Option<&Path>, out: Out) -> Result<Exit> {
    let (mut found, mut failed) = (false, false);
    let mut print = |rerun: Result<Rerun>| {
        let refusal = rerun.as_ref().map_or_else(
            |error| Some(Problem::of(error)),
            |rerun| refuse_if_rejected(&rerun.now).err(),
        );
        if let Ok(rerun) = rerun {
            let mut object = json::finding(&rerun.now, true);
            let ids = json::finding(&rerun.before, true);
            (object["id"], object["cause"], object["rerun"]) = (
                ids["id"].clone(),
                ids["cause"].clone(),
                rerun.recheck.word().into(),
            );
            out.either(&object, || {
                format!(
                    "{}  {}  {}",
                    rerun.before.id().short(),
                    label::builds(&rerun.before.judgement),
                    rerun.words()
                )
            })?;
            found |= rerun.now.is_found();
        }
        refusal.iter().for_each(|problem| out.problem(problem));
        failed |= refusal.is_some();
        Ok(())
    };
    match id {
        Some(id) => {
            let finding = commands::inbox::finding(&env.workspace, id)?;
            write_source(&finding.program, output, out)?;
            print(Ok(commands::check::rerun(env, &finding)?))?;
        }
        None => commands::check::rerun_all(env, &mut print)?,
    }
    Ok(if failed {
        Exit::Error
    } else if found {
        Exit::Found
    } else {
        Exit::Done
    })
}

pub fn mutate(
    env: &Env,
    target: &Target,
    ask: Option<&str>,
    output: Option<&Path>,
    out: Out,
) -> Result<Exit> {
    let (parent, flags) = (target.program(), &env.settings.flags);
    let instruction = ask.map_or_else(
        || commands::chain::flagged_instruction(env, parent.language()),
        |text| Ok(Some(Instruction::own(text))),
    )?;
    let on_text = |reply: &str| {
        env.lab
            .control
            .report(format!("{} bytes of reply", reply.len()))
    };
    let how = instruction.map_or(How::Builtin(flags.mutation.as_deref()), |instruction| {
        How::Model(instruction, &on_text)
    });
    let judged = super::with_progress(env, "mutating", || {
        commands::chain::mutate(env, target, how, flags.seed)
    })?;
    if let Some(Finding { program, .. }) = judged.first() {
        write_source(program, output, out)?;
        if !out.json {
            out.text(&format!(
                "{}\n{}",
                program.origin.mutation().unwrap_or_default(),
                text::source_diff(parent, program)
            ))?;
        }
    }
    print(&judged, true, out).map(|exit| {
        if exit == Exit::Found {
            Exit::Done
        } else {
            exit
        }
    })
}

pub fn explain(env: &Env, target: &Target, output: Option<&Path>, out: Out) -> Result<Exit> {
    let explained =
        super::with_progress(env, "explaining", || commands::triage::explain(env, target))?;
    let stored = matches!(target, Target::Finding(_)) && env.settings.flags.suspect.is_none();
    // The evidence is what it prints anyway.
    let out = Out {
        is_claimed: false,
        ..out
    };
    if let Some(path) = output.filter(|path| path.as_os_str() != super::STANDARD_OUTPUT) {
        let evidence: String = explained
            .iter()
            .filter(|finding| finding.is_found())
            .map(|finding| text::detail(finding, stored) + "\n")
            .collect();
        std::fs::write(path, evidence).hint(
            || format!("can't write {}", path.display()),
            "check the path, and for free space",
        )?;
    }
    print(&explained, stored, out).map(|exit| {
        if exit == Exit::Found {
            Exit::Done
        } else {
            exit
        }
    })
}

pub fn list_mutations(env: &Env, out: Out) -> Result<Exit> {
    let language = env.settings.only_language.unwrap_or_default();
    let built_in = language::mutations(language)
        .iter()
        .map(|one| (one.name, one.about, one.adds_dead_code));
    let instructions = commands::models::prompts().instructions(language);
    for (name, about, dead) in built_in.chain(
        instructions
            .iter()
            .map(|one| (&*one.name, &*one.text, one.adds_dead_code)),
    ) {
        out.either(
            &serde_json::json!({ "name": name, "about": about, "dead": dead }),
            || format!("{name:<22}{about}"),
        )?;
    }
    Ok(Exit::Done)
}
