//! The explorer's three uses, end to end.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::check::{ANY, SUM};
use crate::support::home::{Home, eventually, interrupt};
use crate::support::terminal::Terminal;

const SMALL: (u16, u16) = (80, 24);
const LARGE: (u16, u16) = (160, 48);

const ESCAPE: &str = "\x1b";
const CTRL_C: &str = "\x03";
const CTRL_Z: &str = "\x1a";
const SHIFT_TAB: &str = "\x1b[Z";

/// The codes with which a program sets the clipboard, and switches to the alternate screen.
const SET_CLIPBOARD: &[u8] = b"\x1b]52;c;";
const TAKE_SCREEN: &[u8] = b"\x1b[?1049h";

/// The exit status after Ctrl-C or a hang-up.
const INTERRUPTED: u32 = 130;

fn occurrences(code: &[u8], output: &[u8]) -> usize {
    let windows = output.windows(code.len());
    windows.filter(|&window| window == code).count()
}

#[test]
fn triage() {
    let home = Home::new();
    let mut terminal = Terminal::start(&home, &format!("{ANY} --no-triage"), SMALL);
    terminal.see(".text").see("▶").press(" ").see("paused");

    // Run the finding again, look through its tabs, and copy from the last.
    terminal.press("r").see("holds: ");
    terminal.press("]").see("[Assembly]").see("push");
    terminal.press("]]").see("[History]").see("O0      O1");
    terminal.press("]").see("$ cc -O0 -c f.c");
    terminal.press("y");
    terminal.until("OSC 52", |_, output| occurrences(SET_CLIPBOARD, output) > 0);

    // Mark the cause, and undo that.
    terminal.press("swont\rknown; 'issue'\r");
    terminal.see("marked 1 cause wont-fix");
    let marked = home.json("list --filter wont-fix").last();
    assert_eq!(marked["note"], "known; 'issue'");
    terminal.press("u").see("restored");
    assert!(home.json("list --filter wont-fix").rows().is_empty());

    // The restored cause must be back in the list first, since an empty inbox already shows the
    // words that the filter is to give.
    terminal.see("▶");
    terminal.press("/zzz");
    terminal.see("Inbox: zzz").see("No cause matches");
    terminal.press(ESCAPE).see("Inbox: open");

    terminal.press("\r").see("chars");
    terminal.press("?").see("Help").press("?q");
    assert_eq!(terminal.end(), 0);
    home.assert_tidy();
}

#[test]
fn stepping_through_a_chain() {
    const EDITOR: &str = "echo 'int edited(int x) { return x * 3; }' >> \"$1\"";

    let home = Home::new();
    home.write("f.c", SUM);
    home.script("editor", EDITOR);
    let mut terminal = Terminal::start(&home, &format!("open f.c {ANY}"), LARGE);
    terminal.see("int total = a + b;").see("paused");

    // Take a step, and then another from its parent.
    terminal.press("Madd-switch\r");
    terminal.see("add-switch: gap").see("+  switch (");
    terminal.press("]]").see("Gap along the path");
    terminal.press("pMadd-call\r");
    terminal.see("├● add-switch").see("╰● add-call");

    // No shell controls this job, so after Ctrl-Z it goes on at once.
    terminal.press(CTRL_Z);
    terminal.until("the screen taken again", |_, output| {
        occurrences(TAKE_SCREEN, output) == 2
    });
    terminal.see("╰● add-call");

    terminal.press("be");
    terminal.see("edit: gap").see("+int edited").see("from ◆");
    terminal.press(CTRL_C);
    assert_eq!(terminal.end(), INTERRUPTED);

    let findings = home.json("list --findings").rows();
    let mutations: Vec<&str> = findings
        .iter()
        .filter_map(|finding| finding["mutation"].as_str())
        .collect();
    for name in ["add-switch", "add-call", "edit"] {
        assert!(mutations.contains(&name), "{mutations:?}");
    }
    assert_eq!(home.read("f.c"), SUM);
}

#[test]
fn watching_a_campaign_that_another_process_runs() {
    let home = Home::new();
    let mut command = home.command(&format!("run --for 5m --no-triage {ANY}"));
    let mut campaign = command.stdout(Stdio::null()).spawn().unwrap();
    eventually("the campaign has begun", || {
        !home.json("list").rows().is_empty()
    });
    let mut terminal = Terminal::start(&home, "", LARGE);
    terminal.see("attached 0:").see("● mutate");

    // Pause one generator, give the other more weight, and look at that one's details.
    terminal.press(&format!("{SHIFT_TAB}j ")).see("◐ mutate");
    terminal.press("k>").see("builtin has the weight 9");
    terminal.press("\r").see("Latest programs");
    terminal.press("\r+").see("Causes").see("screen");

    // Add a comparison.
    terminal.press("c\rcc -O1\rcc -Os\r");
    terminal.see("now makes 2 comparisons");
    eventually("the new comparison finds something", || {
        home.json("list --findings").out.contains("\"cc -O1\"")
    });

    // The campaign outlives the explorer.
    terminal.press("q");
    assert_eq!(terminal.end(), 0);
    assert!(campaign.try_wait().unwrap().is_none());

    interrupt(&campaign);
    campaign.wait().unwrap();
}

#[test]
fn it_asks_before_running_a_configs_commands_and_tidies_up_when_hung_up() {
    const CONFIG: &str = "[[comparison]]\nsuspect = './mine -O0'\nreference = ['cc -Os']\n";

    let home = Home::new();
    home.script("mine", "exec cc \"$@\"");
    home.write("bloathound.toml", CONFIG);

    let mut terminal = Terminal::start(&home, "", SMALL);
    terminal.see("Run these commands?").see("mine");
    terminal.press("y").see(".text");

    let explorer = Pid::from_raw(terminal.child.process_id().unwrap() as i32).unwrap();
    kill_process(explorer, Signal::HUP).unwrap();

    assert_eq!(terminal.end(), INTERRUPTED);
    home.assert_tidy();
}
