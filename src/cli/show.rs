//! `show`: one finding, with whichever further parts its flags ask for.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::args::ShowArgs;
use super::{Exit, Out, files, json, text};
use crate::commands::inbox::{self, Background};
use crate::commands::{Env, chain, check, inspect};
use crate::domain::{Finding, Problem};
use crate::report::{self, PassRow, plain};

/// What `show` prints, built up in both of its forms at once.
struct Page {
    paragraphs: Vec<String>,
    object: Value,
}

pub fn show(env: &Env, args: &ShowArgs, out: Out) -> Result<Exit> {
    let finding = inbox::judged(env, &args.id)?;
    let background = inbox::background(&env.workspace, &finding)?;
    let is_stored = inbox::finding(&env.workspace, &args.id).is_ok();
    files::write_source(&finding.program, args.output.as_deref(), out)?;

    let mut page = Page {
        paragraphs: Vec::new(),
        object: json::finding(&finding, is_stored),
    };
    page.object["program"] = finding.program.id().as_str().into();

    if is_stored && let Some(cause) = &background.cause {
        let table = format!("{}\n{}", text::CAUSE_HEADING, text::cause(cause));
        page.paragraphs.push(table);
    }
    page.paragraphs.push(text::detail(&finding, is_stored));
    // With `-o -`, the whole source has been printed already.
    if !out.is_claimed {
        let excerpt = report::excerpt(&finding);
        page.paragraphs.push(excerpt.trim_end().to_owned());
    }

    if args.assembly {
        page.add_assembly(&finding);
    }
    if args.lines {
        page.add_lines(env, &finding)?;
    }
    if args.passes || args.pass.is_some() {
        page.add_passes(env, &finding, args)?;
    }
    if args.witnesses {
        page.paragraphs
            .push(report::witnesses::lines(&finding).join("\n"));
    }
    if args.chain {
        page.add_chain(env, &finding)?;
    }
    if args.matrix {
        page.add_matrix(env, &finding)?;
    }
    if args.log {
        page.add_log(background);
    }

    out.either(&page.object, || page.paragraphs.join("\n\n"))?;
    Ok(Exit::Done)
}

impl Page {
    fn add_assembly(&mut self, finding: &Finding) {
        let assembly = plain::assembly(finding);

        self.paragraphs.push(assembly.clone());
        self.object["assembly"] = assembly.into();
    }

    fn add_lines(&mut self, env: &Env, finding: &Finding) -> Result<()> {
        let assembly = inspect::assembly_with_lines(env, finding)?;
        let row = |(line, [reference, suspect]): (usize, [u64; 2])| json!({ "line": line, "reference": reference, "suspect": suspect });

        self.paragraphs.push(plain::lines(finding, &assembly));
        self.object["lines"] = report::bytes_by_line(&assembly)
            .into_iter()
            .map(row)
            .collect();
        Ok(())
    }

    fn add_passes(&mut self, env: &Env, finding: &Finding, args: &ShowArgs) -> Result<()> {
        let rows = inspect::passes(env, finding)?;
        let as_json = |row: &PassRow| {
            let [reference, suspect] = row.sizes();
            json!({ "pass": row.heading(), "reference": reference, "suspect": suspect, "parting": row.is_parting })
        };

        if args.passes {
            self.paragraphs.push(plain::passes(&rows));
            self.object["passes"] = rows.iter().map(as_json).collect();
        }
        let Some(name) = &args.pass else {
            return Ok(());
        };

        let names = report::side_names(finding);
        let diff = |row: &PassRow| format!("{}\n{}", row.heading(), row.diff(&names).join("\n"));
        let diffs: Vec<String> = rows
            .iter()
            .filter(|row| row.is_called(name))
            .map(diff)
            .collect();
        if diffs.is_empty() {
            bail!(Problem::new(
                format!("no pass `{name}` changes this program"),
                "--passes lists those that do"
            ));
        }

        self.paragraphs.extend_from_slice(&diffs);
        self.object["pass"] = diffs.into();
        Ok(())
    }

    fn add_chain(&mut self, env: &Env, finding: &Finding) -> Result<()> {
        let chain = chain::chain(&env.workspace, finding)?;

        self.paragraphs.push(text::chain(&chain));
        self.object["chain"] = chain.steps.iter().map(json::chain_step).collect();
        Ok(())
    }

    fn add_matrix(&mut self, env: &Env, finding: &Finding) -> Result<()> {
        let matrix = check::matrix(env, &finding.program)?;
        let measure = &finding.judgement.measure;
        let cells = matrix.rows.iter().flat_map(|(_, cells)| cells);

        self.paragraphs.push(text::matrix(&matrix, measure));
        self.object["matrix"] = cells.map(|cell| json::side(cell, measure)).collect();
        Ok(())
    }

    fn add_log(&mut self, background: Background) {
        // The details have shown people where the builds part.
        self.paragraphs.push(background.log.join("\n"));
        self.object["log"] = [background.log, background.parting].concat().into();
    }
}
