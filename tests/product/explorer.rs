//! The explorer's three uses, end to end.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::check::{ANY, SUM};
use crate::support::home::{Home, eventually};
use crate::support::terminal::Terminal;

const SMALL: (u16, u16) = (80, 24);

#[test]
fn triage() {
    let home = Home::new();
    let mut terminal = Terminal::start(&home, &format!("{ANY} --no-triage"), SMALL);
    terminal.see(".text").see("▶").press(" ").see("paused");
    terminal.press("r").see("holds: ");
    terminal
        .press("]")
        .see("[Assembly]")
        .see("push")
        .press("]]")
        .see("[Matrix]")
        .see("▲ larger")
        .press("]")
        .see("$ cc -O0 -c f.c");
    terminal.press("y").until("OSC 52", |_, raw| {
        raw.windows(7).any(|bytes| bytes == b"\x1b]52;c;")
    });
    terminal
        .press("swont\rknown; 'issue'\r")
        .see("marked 1 cause wont-fix");
    assert_eq!(
        home.json("list --filter wont-fix").last()["note"],
        "known; 'issue'"
    );
    terminal.press("u").see("restored");
    assert!(home.json("list --filter wont-fix").rows().is_empty());
    // Until the restored cause is back in the list, an empty inbox shows the words that the filter is to give.
    terminal
        .see("▶")
        .press("/zzz")
        .see("Inbox: zzz")
        .see("No cause matches");
    terminal
        .press("\x1b")
        .see("Inbox: open")
        .press("\r")
        .see("chars");
    terminal.press("?").see("Help").press("?q");
    assert_eq!(terminal.end(), 0);
    home.assert_tidy();
}

#[test]
fn stepping_through_a_chain() {
    let home = Home::new();
    home.write("f.c", SUM);
    home.script(
        "editor",
        "echo 'int edited(int x) { return x * 3; }' >> \"$1\"",
    );
    let mut terminal = Terminal::start(&home, &format!("open f.c {ANY}"), (160, 48));
    terminal.see("int total = a + b;").see("paused");
    terminal
        .press("Madd-switch\r")
        .see("add-switch: gap")
        .see("+  switch (");
    terminal
        .press("]]")
        .see("Gap along the path")
        .press("pMadd-call\r")
        .see("├● add-switch")
        .see("╰● add-call");
    // No shell controls this job, so it goes on at once.
    terminal
        .press("\x1a")
        .until("the screen taken again", |_, raw| {
            raw.windows(8).filter(|code| code == b"\x1b[?1049h").count() == 2
        });
    terminal.see("╰● add-call");
    terminal
        .press("be")
        .see("edit: gap")
        .see("+int edited")
        .see("from ◆");
    terminal.press("\x03");
    assert_eq!(terminal.end(), 130);
    let mutations: Vec<String> = home
        .json("list --findings")
        .rows()
        .iter()
        .filter_map(|row| row["mutation"].as_str().map(String::from))
        .collect();
    assert!(
        ["add-switch", "add-call", "edit"]
            .iter()
            .all(|name| mutations.iter().any(|one| one == name)),
        "{mutations:?}"
    );
    assert_eq!(std::fs::read_to_string(home.path("f.c")).unwrap(), SUM);
}

#[test]
fn watching_a_campaign_that_another_process_runs() {
    let home = Home::new();
    let mut owner = home
        .command(&format!("run --for 5m --no-triage {ANY}"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    eventually("the campaign has begun", || {
        !home.json("list").rows().is_empty()
    });
    let mut terminal = Terminal::start(&home, "", (160, 48));
    terminal
        .see("attached 0:")
        .see("● mutate")
        .press("\x1b[Zj ")
        .see("◐ mutate")
        .press("k>")
        .see("builtin has the weight 9");
    terminal
        .press("\r")
        .see("Latest programs")
        .press("\r+")
        .see("Causes")
        .see("screen");
    terminal
        .press("c\rcc -O1\rcc -Os\r")
        .see("now makes 2 comparisons");
    eventually("the new comparison finds something", || {
        home.json("list --findings").out.contains("\"cc -O1\"")
    });
    terminal.press("q");
    assert_eq!(terminal.end(), 0);
    assert!(owner.try_wait().unwrap().is_none());
    kill_process(Pid::from_child(&owner), Signal::INT).unwrap();
    owner.wait().unwrap();
}

#[test]
fn it_asks_before_running_a_configs_commands_and_tidies_up_when_hung_up() {
    let home = Home::new();
    home.script("mine", "exec cc \"$@\"");
    home.write(
        "bloathound.toml",
        "[[comparison]]\nsuspect = './mine -O0'\nreference = ['cc -Os']\n",
    );
    let mut terminal = Terminal::start(&home, "", SMALL);
    terminal
        .see("Run these commands?")
        .see("mine")
        .press("y")
        .see(".text");
    kill_process(
        Pid::from_raw(terminal.child.process_id().unwrap() as i32).unwrap(),
        Signal::HUP,
    )
    .unwrap();
    assert_eq!(terminal.end(), 130);
    home.assert_tidy();
}
