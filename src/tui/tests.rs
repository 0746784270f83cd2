//! The whole app on a test backend, over a workspace of made-up findings. Tasks run at once, on this thread.

use std::sync::Arc;

use crossterm::event::{Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use proptest::prelude::*;
use ratatui::Terminal;
use ratatui::backend::TestBackend;

use super::action::Keymap;
use super::app::{App, Effect};
use super::theme::Theme;
use super::view;
use super::work::update_for;
use crate::commands;
use crate::commands::Env;
use crate::config::Flags;
use crate::domain::*;
use crate::domain::{Artifact, Change, Format, GeneratorId};
use crate::size;
use crate::store::Key;

/// `tests/objects/README.md` says how these were made.
const OBJECTS: [&[u8]; 2] = [
    include_bytes!("../../tests/objects/gcc-12.o"),
    include_bytes!("../../tests/objects/gcc-11.o"),
];

fn finding(program: Program, signature: &str) -> Finding {
    let [suspect, reference] = [0, 1].map(|side| Measurement {
        build: Build::parse(&format!("gcc-{} -Os", 12 - side)).unwrap(),
        compiler: Compiler {
            family: crate::domain::samples::GCC,
            version: Some(format!("{}.2.0", 12 - side)),
            target: None,
        },
        line: format!("gcc-{} -Os -c f.c -o out.o", 12 - side),
        outcome: Outcome::Compiled,
        message: None,
        hint: None,
        output: "f.c:1: \x1b[31mwarning\x1b[0m:\tred\n".to_owned(),
        sizes: size::measure(&Artifact::new(Format::Elf, OBJECTS[side])).ok(),
        artifact: Artifact::new(Format::Elf, OBJECTS[side]),
        stop: None,
        objdump: Default::default(),
    });
    let comparison = Comparison {
        kind: Kind::Version,
        suspect: suspect.build.clone(),
        references: vec![reference.build.clone()],
        threshold: Threshold::ANY_GROWTH,
        language: Language::C,
    };
    let judgement = Judgement {
        comparison,
        measure: Measure::default(),
        verdict: Verdict::Size,
        suspect,
        reference,
        against: None,
        signature: signature.to_owned(),
        notes: Vec::new(),
        names: Default::default(),
    };
    Finding::new(Arc::new(program), judgement)
}

struct Rig {
    app: App,

    dir: tempfile::TempDir,
}

impl Rig {
    fn new() -> Self {
        let dir = tempfile::tempdir_in("/tmp").unwrap();
        let env = Env::new(Flags {
            dir: Some(dir.path().into()),
            config: Some("/dev/null".into()),
            ..Flags::default()
        })
        .unwrap();
        let root = Program::single(
            Language::C,
            include_str!("../../tests/cases/byval_zero.c"),
            Origin::default(),
        );
        let child = root.child(
            format!(
                "{}/* \x1b[2J\t漢字 {} */\n",
                root.text(),
                "long ".repeat(900)
            ),
            Change::Edit,
        );
        commands::check::save(
            &env,
            &[],
            &[finding(root, "more stack use"), finding(child, "loop kept")],
        )
        .unwrap();
        let tally = Tally {
            programs: 41_230,
            compiled: 41_229,
            findings: 3012,
            causes: 2,
            cpu: 90.0,
            ..Tally::default()
        };
        let builtin = GeneratorStatus {
            id: GeneratorId::new("builtin"),
            weight: 4,
            tally,
            rates: vec![20.0, 90.0, 160.0],
            ..GeneratorStatus::default()
        };
        let lacking = GeneratorStatus {
            id: GeneratorId::new("mutate"),
            state: GeneratorState::Needs("a seed".to_owned()),
            ..GeneratorStatus::default()
        };
        let timeline = (0..5)
            .map(|at| Sample {
                seconds: at as f64 * 63.0,
                findings: at * 753,
                causes: at.min(2),
                covered: 0,
            })
            .collect();
        let stages = [(Stage::Screen, 70.0), (Stage::Confirm, 20.0)].into();
        let live = CampaignStatus {
            workers: 2,
            seconds: 252.0,
            generators: vec![builtin, lacking],
            timeline,
            stages,
            children_cpu: 87.0,
            ..CampaignStatus::default()
        };
        crate::store::Store::create(env.workspace.dir())
            .unwrap()
            .write(|writer| writer.set(Key::STATUS, &live))
            .unwrap();
        let app = App::new(
            env.clone(),
            Theme::named("dark").unwrap(),
            Keymap::new(&Default::default()).unwrap(),
        );
        let mut rig = Self { app, dir };
        rig.settle();
        rig
    }

    fn settle(&mut self) {
        commands::Watch::new(&self.app.env.workspace)
            .look()
            .into_iter()
            .map(update_for)
            .for_each(|update| update(&mut self.app));
        while let Some(effect) = self.app.effects.pop_front() {
            if let Effect::Run(task) = effect {
                (task.work)()(&mut self.app);
            }
        }
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let special = [
                ('\r', KeyCode::Enter),
                ('\t', KeyCode::Tab),
                ('\x1b', KeyCode::Esc),
            ]
            .into_iter()
            .find(|(own, _)| *own == key);
            self.app.handle(&Event::Key(
                special.map_or(KeyCode::Char(key), |(_, code)| code).into(),
            ));
            self.settle();
        }
        self
    }

    fn screen(&mut self, width: u16, height: u16) -> String {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal
            .draw(|frame| view::draw(frame, &mut self.app))
            .unwrap();
        // The header names the workspace, whose path differs from run to run.
        let lines = terminal
            .backend()
            .to_string()
            .replace(&*self.dir.path().to_string_lossy(), "WORKSPACE");
        lines
            .lines()
            .map(|line| {
                line.split('"')
                    .nth(1)
                    .unwrap_or_default()
                    .trim_end()
                    .to_owned()
                    + "\n"
            })
            .collect()
    }
}

#[test]
fn panes() {
    let views = [
        ("sections", ""),
        ("assembly", "]"),
        ("chain", "j]]"),
        ("log", "["),
        ("findings", "\r"),
        ("monitor", "\t\t\t+"),
        ("help", "?"),
        ("status", "Vs"),
        ("filter", "/loop"),
        ("stats", "S"),
    ];
    for (name, keys) in views {
        insta::assert_snapshot!(name, Rig::new().press(keys).screen(80, 24));
    }
    insta::assert_snapshot!("wide", Rig::new().press("j]").screen(160, 30));
}

#[test]
fn a_new_arrival_never_moves_the_selection() {
    let mut rig = Rig::new();
    let selected = |rig: &mut Rig| {
        (
            rig.app.inbox.selected().unwrap().id.clone(),
            rig.app.detail.as_ref().unwrap().name.clone(),
        )
    };
    let before = selected(rig.press("j"));
    commands::check::save(
        &rig.app.env,
        &[],
        &[finding(
            Program::single(Language::C, "int x;", Origin::default()),
            "more data",
        )],
    )
    .unwrap();
    rig.settle();
    assert_eq!(
        (selected(&mut rig), rig.app.inbox.scroll.cursor),
        (before, 2)
    );
    assert!(rig.screen(80, 24).contains("Inbox: open, 1 new"));
}

#[test]
fn many_rows_are_marked_and_unmarked_at_once() {
    let mut rig = Rig::new();
    assert!(
        rig.press("vvsdup\r\r")
            .press("k")
            .screen(80, 24)
            .contains("No cause matches")
    );
    assert_eq!(rig.press("uk").app.inbox.shown.len(), 2);
}

#[test]
fn a_click_selects() {
    let mut rig = Rig::new();
    rig.screen(80, 24);
    rig.app.handle(&Event::Mouse(MouseEvent {
        kind: MouseEventKind::Down(MouseButton::Left),
        column: 40,
        row: 3,
        modifiers: KeyModifiers::NONE,
    }));
    rig.settle();
    assert!(rig.screen(80, 24).contains("␛[2J"));
}

impl Rig {
    /// Adds causes, and one step that is no finding, as the child of the first.
    fn with_more_causes(mut self) -> Self {
        let program = |source: &str| Program::single(Language::C, source, Origin::default());
        let root = finding(program("int a;"), "more data");
        let mut step = finding(root.program.child("int a, b;", Change::Edit), "");
        step.judgement.verdict = Verdict::None;
        let others = [
            finding(program("int c;"), "inlined"),
            finding(program("int long_name;"), "inlined"),
        ];

        commands::check::save(&self.app.env, &[], &[&[root, step][..], &others].concat()).unwrap();
        self.settle();
        self
    }

    /// What the screen says must be what the next `s` marks: the cause of the finding in the panes.
    fn assert_agreement(&mut self) {
        let shown = self
            .app
            .detail
            .as_ref()
            .map(|detail| detail.finding.clone());
        let is_marked = self.app.shows_selection();
        if let Some(selected) = self
            .app
            .inbox
            .selected()
            .filter(|_| is_marked && self.app.inbox.opened.is_none())
        {
            assert_eq!(
                shown.as_ref().map(Finding::cause).as_ref(),
                Some(&selected.id)
            );
        }
        if self.app.dialog.is_some() {
            return;
        }

        let has_row =
            |finding: &Finding| {
                self.app.inbox.shown.iter().any(|&at| {
                    finding.is_found() && self.app.inbox.causes[at].id == finding.cause()
                })
            };
        assert!(
            is_marked || self.app.inbox.opened.is_some() || !shown.as_ref().is_some_and(has_row)
        );
        if !self.app.zoomed {
            let inbox = self.screen(200, 50);
            assert_eq!(
                inbox.contains('▷'),
                !is_marked && !self.app.inbox.shown.is_empty() || self.is_hollow_in_findings()
            );
        }

        if let Some(finding) =
            shown.filter(|finding| finding.is_found() && self.app.inbox.ticked.is_empty())
        {
            assert!(
                self.press("s")
                    .screen(200, 50)
                    .contains(&format!("Status of 1 cause: {}", finding.cause().short()))
            );
            self.press("\x1b");
        }
    }

    fn is_hollow_in_findings(&self) -> bool {
        self.app.inbox.opened.is_some() && !self.app.shows_selection()
    }
}

#[test]
fn marking_a_cause_after_a_step_moves_the_panes_with_the_selection() {
    let mut rig = Rig::new();
    rig.press("]]\t\tjk\x1bswont\r\r");
    rig.settle();
    assert_eq!(rig.app.inbox.shown.len(), 1);
    assert!(rig.app.shows_selection());
    rig.assert_agreement();
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// Moving in the Chain tab leaves the selected row as a mutation or a reduction does, with no compile.
    #[test]
    fn the_selection_and_the_panes_never_disagree(
        steps in proptest::collection::vec("j|k|g|G|u|v|\r|\x1b|\t\t[jkhl]\x1b|swont\r\r|sconf\r\r|/(all|loop|data|zz)\r|ogap\r", 25),
    ) {
        let mut rig = Rig::new().with_more_causes();
        rig.press("]]");
        for keys in steps {
            rig.press(&keys).settle();
            rig.assert_agreement();
        }
    }

    /// The keys that compile are left out. `[` is too, since the Matrix tab compiles.
    #[test]
    fn any_keys_at_any_size(steps in proptest::collection::vec(("[jkhlgGvVsSuydbo/?+<>漢\t\r\x1b]", 1..130u16, 0..40u16), 30), tab in 0..3usize) {
        let mut rig = Rig::new();
        rig.press(&"]".repeat(tab));
        for (key, width, height) in steps {
            prop_assert!(!rig.press(&key).screen(width, height).contains('\x1b'));
        }
    }
}
