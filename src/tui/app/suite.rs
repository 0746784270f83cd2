//! The page of real projects, and the witnesses that are found in them.

use super::picker::Choice;
use super::{App, Scroll, Slot, Tab, Undo};
use crate::commands::suite::{self, Listed, State};
use crate::commands::witnesses::{self, Net};
use crate::commands::{Env, Scan, Untrusted};
use crate::domain::{Problem, counted};
use crate::report;
use crate::tui::action::Action;

const BUSY: &str = "the suite is being fetched or searched; wait for that, or cancel it";

enum Row {
    FetchAll,
    SeekForAll,
    Scan,
    Project(Listed),
}

impl App {
    pub(super) fn list_suite(&mut self) {
        self.spawn(
            Slot::Menu,
            "reading",
            |env| Ok(suite::list(env)),
            Self::show_suite,
        );
    }

    fn show_suite(&mut self, projects: Vec<Listed>) {
        let mut choices = vec![
            Choice::new(Row::FetchAll, "fetch all").about("from crates.io, into your cache"),
            Choice::new(Row::SeekForAll, "seek witnesses").about("for every reduced cause"),
            Choice::new(Row::Scan, "scan them").about("as any other real code"),
        ];
        for project in projects {
            let (name, about) = (
                project.name.clone(),
                format!("{}, {}", project.kind, project.state),
            );
            choices.push(Choice::new(Row::Project(project), name).about(about));
        }

        self.pick("The suite", choices, |app, row| match row {
            Row::FetchAll => app.fetch(Vec::new()),
            Row::SeekForAll => app.seek_witnesses_for_all(),
            Row::Scan => app.start_scan(Scan {
                has_suite: true,
                ..Scan::default()
            }),
            Row::Project(Listed {
                short_name: Some(name),
                state: State::NotFetched,
                ..
            }) => app.fetch(vec![name.to_owned()]),
            Row::Project(project) => app.say(format!("{}: {}", project.name, project.state)),
        });
    }

    /// A running campaign notices the projects by itself.
    fn fetch(&mut self, names: Vec<String>) {
        if self.jobs.is_busy(Slot::Suite) {
            return self.refuse(BUSY);
        }

        let work = move |env: &Env| {
            let mut projects = Vec::new();
            suite::fetch(env, &names, |project| {
                projects.push(project);
                Ok(())
            })?;
            Ok(projects)
        };
        self.spawn(Slot::Suite, "fetching", work, |app, projects| {
            let has_failed = |project: &&Listed| matches!(project.state, State::Failed(_));
            let failures: Vec<&Listed> = projects.iter().filter(has_failed).collect();

            match failures.first() {
                Some(first) => app.refuse(format!(
                    "{} not fetched; {} {}",
                    failures.len(),
                    first.name,
                    first.state
                )),
                None => app.say(format!(
                    "fetched {}",
                    counted(projects.len() as u64, "project")
                )),
            }
        });
    }

    pub(super) fn seek_witnesses(&mut self) {
        let Some(finding) = self.require_finding() else {
            return;
        };
        if self.jobs.is_busy(Slot::Suite) {
            return self.refuse(BUSY);
        }
        self.open_tab(Tab::Witnesses);

        let work = move |env: &Env| witnesses::seek(env, &finding, Net::Measured);
        self.spawn(Slot::Suite, "searching", work, |app, finding| {
            app.say(format!(
                "{}: {}",
                finding.id().short(),
                report::witnesses::headline(&finding)
            ));
            app.refresh_detail();
        });
    }

    fn seek_witnesses_for_all(&mut self) {
        if self.jobs.is_busy(Slot::Suite) {
            return self.refuse(BUSY);
        }

        let work = |env: &Env| {
            let (mut witnessed, mut failure) = (0, None);

            witnesses::seek_for_all(env, |sought| {
                match sought {
                    Ok(finding) => witnessed += u64::from(finding.toll().is_some()),
                    Err(error) if error.is::<Untrusted>() => return Err(error),
                    Err(error) => failure = Some(Problem::of(&error).message),
                }
                Ok(())
            })?;
            Ok((witnessed, failure))
        };
        self.spawn(
            Slot::Suite,
            "searching",
            work,
            |app, (witnessed, failure)| {
                let found = format!("{} with witnesses", counted(witnessed, "cause"));
                match failure {
                    Some(failure) => {
                        app.refuse(format!("{found}; not all could be searched: {failure}"))
                    }
                    None => app.say(format!("{found}; the filter `witnessed` shows them")),
                }
                app.refresh_detail();
            },
        );
    }

    /// Selects the row that `target` picks from the list as it is, and from the number of its rows.
    pub(super) fn select_witness(&mut self, target: impl FnOnce(&Scroll, usize) -> usize) {
        if let Some(detail) = &mut self.detail {
            let count = detail
                .finding
                .testimony()
                .map_or(0, |one| one.witnesses.len());
            detail.tab_scroll.cursor = target(&detail.tab_scroll, count);
        }
    }

    pub(super) fn open_witness(&mut self) {
        let Some(detail) = &self.detail else { return };
        let testimony = detail.finding.testimony();
        let Some(witness) = testimony
            .and_then(|one| one.witnesses.get(detail.tab_scroll.cursor))
            .cloned()
        else {
            return;
        };

        let finding = detail.finding.clone();
        let before = Box::new(finding.clone());
        let work = move |env: &Env| witnesses::open(env, &finding, &witness);

        self.spawn(Slot::Act, "cutting it out", work, |app, opened| {
            app.undo.push(Undo::Step(before));
            app.tab = Tab::Assembly;
            app.show(opened);
            app.say(format!(
                "this is the witness; {} goes back",
                app.keymap.label(Action::Undo)
            ));
        });
    }
}
