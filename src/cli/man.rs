//! `man`: one page, with a part for each command, made from the same text as `--help`.

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::args::Cli;
use super::{Exit, Out};

/// The sections that `--help` has no text for.
const LAST_SECTIONS: &str = include_str!("man.roff");

pub fn man(out: Out) -> Result<Exit> {
    out.bytes(&page()?)?;
    Ok(Exit::Done)
}

fn page() -> Result<Vec<u8>> {
    let root = Cli::command().disable_help_subcommand(true);
    let man = Man::new(root.clone());

    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;

    page.extend(b".SH COMMANDS\n");
    for command in root.get_subcommands() {
        if !command.is_hide_set() {
            page.extend(subsection(command)?);
        }
    }

    man.render_options_section(&mut page)?;
    page.extend(LAST_SECTIONS.bytes());
    Ok(page)
}

/// One command's name, usage, description and options.
fn subsection(command: &Command) -> Result<Vec<u8>> {
    let name = command.get_name();
    let mut subsection = format!(".SS {name}\n.B {}\n.PP\n", usage(command)).into_bytes();

    let man = Man::new(command.clone().disable_help_flag(true));
    let mut sections = Vec::new();
    man.render_description_section(&mut sections)?;
    man.render_options_section(&mut sections)?;

    // Their headings are left out, since each would end the section COMMANDS.
    for line in sections.split_inclusive(|&byte| byte == b'\n') {
        if !line.starts_with(b".SH") {
            subsection.extend(line);
        }
    }
    Ok(subsection)
}

/// clap's own usage line, in roff. That of `clap_mangen` would lack the `--` before the last words.
fn usage(command: &Command) -> String {
    let full_name = format!("bloathound {}", command.get_name());
    let usage = command.clone().bin_name(full_name).render_usage();

    usage
        .to_string()
        .trim_start_matches("Usage: ")
        .replace('-', "\\-")
}
