//! The page of compilers: what is at hand, and installing and removing them.

use anyhow::Result;

use super::picker::Choice;
use super::{App, Slot};
use crate::commands::Env;
use crate::commands::toolchains::{self, AtHand, Spec, Toolchain};
use crate::domain::Language;
use crate::tui::action::Action;

enum Row {
    Newest,
    Install,
    Available,
    Installed(Toolchain),
    OnPath(String),
}

impl App {
    pub(super) fn list_toolchains(&mut self) {
        self.spawn(
            Slot::Menu,
            "looking for compilers",
            toolchains::at_hand,
            Self::show_toolchains,
        );
    }

    fn show_toolchains(&mut self, at_hand: Vec<AtHand>) {
        let mut choices = vec![
            Choice::new(Row::Newest, "install the newest").about("gcc and clang"),
            Choice::new(Row::Install, "install others").about("such as gcc@11..16"),
            Choice::new(Row::Available, "choose from conda-forge's list"),
        ];
        for one in at_hand {
            let release = format!("{} {}", one.compiler.family, one.compiler.version());
            let (row, source) = match one.toolchain {
                Some(toolchain) => (Row::Installed(toolchain), "installed"),
                None => (Row::OnPath(one.name.clone()), "on PATH"),
            };
            choices.push(Choice::new(row, release).about(format!("{}, {source}", one.name)));
        }

        self.pick("Toolchains", choices, |app, row| match row {
            Row::Newest => app.install_newest(),
            Row::Install => app.ask_specs(String::new()),
            Row::Available => app.list_available(),
            Row::Installed(toolchain) => app.ask_to_remove(toolchain),
            Row::OnPath(name) => {
                app.say(format!("bloathound did not install {name}, and leaves it"))
            }
        });
    }

    fn ask_specs(&mut self, typed: String) {
        let title = "Install, such as gcc@11..16 clang@latest rust@1.85";

        self.prompt(title, typed, |app, typed| {
            match toolchains::parse_specs(&typed) {
                Ok(specs) if specs.is_empty() => {}
                Ok(specs) => app.install(specs),
                Err(error) => {
                    app.fail(&error);
                    app.ask_specs(typed);
                }
            }
        });
    }

    fn list_available(&mut self) {
        self.spawn(
            Slot::Act,
            "asking:",
            toolchains::available,
            |app, available| {
                let newest_first = available.into_iter().rev();
                let choices =
                    newest_first.map(|toolchain| Choice::new(toolchain.spec(), toolchain));
                app.pick("Install", choices, |app, spec| app.install(vec![spec]));
            },
        );
    }

    pub(super) fn install_newest(&mut self) {
        self.install(toolchains::newest_for(Language::default()));
    }

    /// A running campaign notices each toolchain by itself, as it arrives.
    fn install(&mut self, specs: Vec<Spec>) {
        let work = move |env: &Env| {
            let mut names = Vec::new();
            toolchains::install(env, &specs, |arrival| {
                names.push(arrival.toolchain.to_string());
                Ok(())
            })?;
            Ok(format!("installed: {}", names.join(", ")))
        };
        self.change_toolchains("installing", work);
    }

    fn ask_to_remove(&mut self, toolchain: Toolchain) {
        let lines = vec![format!("{toolchain} would go. Its findings stay.")];
        let work = move |env: &Env| {
            toolchains::remove(env, &[toolchain.spec()])?;
            Ok(format!("{toolchain} is removed"))
        };
        self.confirm("Remove it?", lines, |app| {
            app.change_toolchains("removing", work)
        });
    }

    /// `work` gives what to tell the user.
    fn change_toolchains(
        &mut self,
        label: &'static str,
        work: impl FnOnce(&Env) -> Result<String> + Send + 'static,
    ) {
        if self.jobs.is_busy(Slot::Toolchains) {
            return self.refuse("compilers are being installed; wait for that, or cancel it");
        }

        self.spawn(Slot::Toolchains, label, work, |app, news| {
            app.say(news);
            app.forget_history();
        });
    }

    /// Tells a newcomer, in one line, that newer compilers are a key away.
    pub(super) fn mention_toolchains(&mut self) {
        let work = |env: &Env| Ok(!toolchains::has_any() && !env.settings.names_comparisons());

        self.spawn(Slot::Toolchains, super::jobs::NO_LABEL, work, |app, is_newcomer| {
            let newest = app.keymap.label(Action::Newest);
            let page = app.keymap.label(Action::Toolchains);
            if is_newcomer && app.notice.is_none() && !newest.is_empty() && !page.is_empty() {
                app.say(format!(
                    "{newest} installs the newest gcc and clang, and hunts there; {page} lists toolchains"
                ));
            }
        });
    }
}
