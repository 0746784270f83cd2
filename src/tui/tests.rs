//! The whole app on a test backend, over a workspace of made-up findings. Tasks run at once, on
//! this thread.

use std::collections::BTreeMap;
use std::sync::Arc;

use crossterm::event::{Event, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratatui::Terminal;
use ratatui::backend::TestBackend;

use super::action::Keymap;
use super::app::{App, Effect};
use super::theme::Theme;
use super::view;
use super::work::update_for;
use crate::commands::{Env, Watch, check};
use crate::config::Flags;
use crate::domain::*;
use crate::size;
use crate::store::{Key, Store};

/// `tests/objects/README.md` says how these were made.
const GCC_12_OBJECT: &[u8] = include_bytes!("../../tests/objects/gcc-12.o");
const GCC_11_OBJECT: &[u8] = include_bytes!("../../tests/objects/gcc-11.o");

fn measurement(gcc_version: u32, object: &'static [u8]) -> Measurement {
    let artifact = Artifact::new(Format::Elf, object);
    Measurement {
        build: Build::parse(&format!("gcc-{gcc_version} -Os")).unwrap(),
        compiler: Compiler {
            family: samples::GCC,
            version: Some(format!("{gcc_version}.2.0")),
            target: None,
        },
        line: format!("gcc-{gcc_version} -Os -c f.c -o out.o"),
        outcome: Outcome::Compiled,
        message: None,
        hint: None,
        output: "f.c:1: \x1b[31mwarning\x1b[0m:\tred\n".to_owned(),
        sizes: size::measure(&artifact).ok(),
        artifact,
        stop: None,
        objdump: Default::default(),
    }
}

fn program(source: &str) -> Program {
    Program::single(Language::C, source, Origin::default())
}

fn finding(program: Program, signature: &str) -> Finding {
    let suspect = measurement(12, GCC_12_OBJECT);
    let reference = measurement(11, GCC_11_OBJECT);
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

/// Two findings, of which the second is a child of the first with awkward text in it.
fn first_findings() -> [Finding; 2] {
    let root = program(include_str!("../../tests/cases/byval_zero.c"));
    let long = "long ".repeat(900);
    let awkward = format!("{}/* \x1b[2J\t漢字 {long} */\n", root.text());
    let child = root.child(awkward, Change::Edit);

    [finding(root, "more stack use"), finding(child, "loop kept")]
}

fn campaign_status() -> CampaignStatus {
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
        .map(|step| Sample {
            seconds: step as f64 * 63.0,
            findings: step * 753,
            causes: step.min(2),
            covered: 0,
        })
        .collect();

    CampaignStatus {
        workers: 2,
        seconds: 252.0,
        generators: vec![builtin, lacking],
        timeline,
        stages: [(Stage::Screen, 70.0), (Stage::Confirm, 20.0)].into(),
        children_cpu: 87.0,
        ..CampaignStatus::default()
    }
}

struct Rig {
    app: App,
    dir: tempfile::TempDir,
}

impl Rig {
    fn new() -> Self {
        let dir = tempfile::tempdir_in("/tmp").unwrap();
        let flags = Flags {
            dir: Some(dir.path().into()),
            config: Some("/dev/null".into()),
            ..Flags::default()
        };
        let env = Env::new(flags).unwrap();

        check::save(&env, &[], &first_findings()).unwrap();
        Store::create(env.workspace.dir())
            .unwrap()
            .write(|writer| writer.set(Key::STATUS, &campaign_status()))
            .unwrap();

        let theme = Theme::named("dark").unwrap();
        let keymap = Keymap::new(&BTreeMap::new()).unwrap();
        let app = App::new(env, theme, keymap);
        let mut rig = Self { app, dir };
        rig.settle();
        rig
    }

    fn save(&mut self, findings: &[Finding]) {
        check::save(&self.app.env, &[], findings).unwrap();
        self.settle();
    }

    /// Reads the workspace, and runs tasks until there are none left.
    fn settle(&mut self) {
        for news in Watch::new(&self.app.env.workspace).look() {
            update_for(news)(&mut self.app);
        }

        while let Some(effect) = self.app.effects.pop_front() {
            if let Effect::Run(task) = effect {
                let update = (task.work)();
                update(&mut self.app);
            }
        }
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let code = match key {
                '\r' => KeyCode::Enter,
                '\t' => KeyCode::Tab,
                '\x1b' => KeyCode::Esc,
                _ => KeyCode::Char(key),
            };
            self.app.handle(&Event::Key(code.into()));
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
        let workspace = self.dir.path().to_string_lossy();
        let dump = terminal
            .backend()
            .to_string()
            .replace(&*workspace, "WORKSPACE");

        let mut screen = String::new();
        for line in dump.lines() {
            // The backend puts each row in quotes.
            let row = line.split('"').nth(1).unwrap_or_default();
            screen += row.trim_end();
            screen.push('\n');
        }
        screen
    }
}

#[test]
fn panes() {
    let views = [
        ("sections", ""),
        ("assembly", "]"),
        ("chain", "j]]"),
        ("log", "[["),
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
    rig.save(&[finding(program("int x;"), "more data")]);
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
        row: 4,
        modifiers: KeyModifiers::NONE,
    }));
    rig.settle();
    assert!(rig.screen(80, 24).contains("␛[2J"));
}

impl Rig {
    /// Adds causes, and one step that is no finding, as the child of the first.
    fn with_more_causes(mut self) -> Self {
        let root = finding(program("int a;"), "more data");
        let mut step = finding(root.program.child("int a, b;", Change::Edit), "");
        step.judgement.verdict = Verdict::None;

        self.save(&[
            root,
            step,
            finding(program("int c;"), "inlined"),
            finding(program("int long_name;"), "inlined"),
        ]);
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
        let inbox = &self.app.inbox;
        let lists_findings = inbox.opened.is_some();

        if is_marked
            && !lists_findings
            && let Some(selected) = inbox.selected()
        {
            assert_eq!(
                shown.as_ref().map(Finding::cause).as_ref(),
                Some(&selected.id)
            );
        }
        if self.app.dialog.is_some() {
            return;
        }

        let shown_cause = shown
            .filter(Finding::is_found)
            .map(|finding| finding.cause());
        let has_row = inbox
            .shown_causes()
            .any(|cause| Some(&cause.id) == shown_cause.as_ref());
        assert!(is_marked || lists_findings || !has_row);

        let is_hollow = !is_marked && (lists_findings || !inbox.shown.is_empty());
        if !self.app.zoomed {
            assert_eq!(self.screen(200, 50).contains('▷'), is_hollow);
        }

        if let Some(cause) = shown_cause
            && self.app.inbox.ticked.is_empty()
        {
            let title = format!("Status of 1 cause: {}", cause.short());
            assert!(self.press("s").screen(200, 50).contains(&title));
            self.press("\x1b");
        }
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

/// A pattern for the keys of one thing that a user does to the selection.
const SELECTION_KEYS: &str =
    "j|k|g|G|u|v|\r|\x1b|\t\t[jkhl]\x1b|swont\r\r|sconf\r\r|/(all|loop|data|zz)\r|ogap\r";

/// The keys that compile are left out. `[` is too, since the History tab compiles.
const ANY_KEY: &str = "[jkhlgGvVsSuydbo/?+<>漢\t\r\x1b]";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    /// Moving in the Chain tab leaves the selected row as a mutation or a reduction does, with no
    /// compile.
    #[test]
    fn the_selection_and_the_panes_never_disagree(
        steps in proptest::collection::vec(SELECTION_KEYS, 25),
    ) {
        let mut rig = Rig::new().with_more_causes();
        rig.press("]]");
        for keys in steps {
            rig.press(&keys).settle();
            rig.assert_agreement();
        }
    }

    #[test]
    fn any_keys_at_any_size(
        steps in proptest::collection::vec((ANY_KEY, 1..130u16, 0..40u16), 30),
        tab in 0..3usize,
    ) {
        let mut rig = Rig::new();
        rig.press(&"]".repeat(tab));
        for (key, width, height) in steps {
            prop_assert!(!rig.press(&key).screen(width, height).contains('\x1b'));
        }
    }
}
