//! The man page: one page, with a part for each command, made from the same text as `--help`.

use anyhow::Result;
use clap::CommandFactory;
use clap_mangen::Man;

use super::args::Cli;

const END: &str = include_str!("man.roff");

pub fn page() -> Result<Vec<u8>> {
    let (top, mut page) = (Cli::command().disable_help_subcommand(true), Vec::new());
    let man = Man::new(top.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    page.extend(b".SH COMMANDS\n");
    for command in top
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
    {
        let (man, mut part) = (
            Man::new(command.clone().disable_help_flag(true)),
            Vec::new(),
        );
        // clap's own line, which has the `--` that the page's would lack.
        let usage = command
            .clone()
            .bin_name(format!("bloathound {}", command.get_name()))
            .render_usage()
            .to_string();
        let usage = usage.trim_start_matches("Usage: ").replace('-', "\\-");
        page.extend(format!(".SS {}\n.B {usage}\n.PP\n", command.get_name()).bytes());
        man.render_description_section(&mut part)?;
        man.render_options_section(&mut part)?;
        page.extend(
            part.split_inclusive(|&byte| byte == b'\n')
                .filter(|line| !line.starts_with(b".SH"))
                .flatten(),
        );
    }
    man.render_options_section(&mut page)?;
    page.extend(END.bytes());
    Ok(page)
}
