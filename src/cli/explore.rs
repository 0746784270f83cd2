//! `open`, and `bloathound` with no command: both hand over to the explorer.

use std::io::{self, IsTerminal};

use anyhow::{Result, bail};

use super::args::TargetArgs;
use super::{Exit, start};
use crate::commands::check;
use crate::config::Flags;
use crate::domain::Problem;
use crate::tui::{self, Left};

pub fn explore(flags: &Flags, open: Option<TargetArgs>) -> Result<Exit> {
    let mut env = start::for_explorer(flags.clone())?;

    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        bail!(Problem::new(
            "the explorer needs a terminal",
            "use `bloathound run` for a campaign with no screen, and `check` for one file"
        ));
    }

    let target = match open {
        Some(args) => Some(check::target(&env, &args.target, &args.context)?),
        None => None,
    };

    env.is_exploring = true;
    if tui::run(env, target)? == Left::Interrupted {
        Ok(Exit::Interrupted)
    } else {
        Ok(Exit::Done)
    }
}
