//! What can happen to a campaign that runs for days.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use bloathound::domain::{Build, Language, Origin, Program};
use bloathound::toolchain::{Lab, Pins, Replaced};
use rustix::process::{Pid, Signal, kill_process};

use crate::check::SUM;
use crate::support::home::{BINARY, Home, eventually, ran};
use crate::support::kills;

#[test]
fn kills_at_random_moments_lose_nothing_that_was_announced() {
    let (hits, announced) = kills::survive(9);
    assert!(hits == [3; 3] && announced > 10);
}

/// Puts a release of `./xcc` in place at one stroke, as a package manager does.
fn install(home: &Home, version: &str, flags: &str) {
    let banner = format!("echo 'xcc (x) {version}'; echo Free Software Foundation");
    home.script(
        "next",
        &format!("case \"$*\" in *--version*) {banner}; exit;; esac; exec cc \"$@\" {flags}"),
    );
    std::fs::rename(home.path("next"), home.path("xcc")).unwrap();
}

fn start(home: &Home, options: &str) -> Child {
    let line = format!("run --seed 1 --generator builtin {options}");
    home.command(&line)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn wait_for_note(child: &mut Child, words: &str) {
    let mut notes = BufReader::new(child.stderr.as_mut().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(
        notes.any(|note| note.contains(words)),
        "it ended with no word of `{words}`"
    );
}

fn interrupt(mut child: Child) {
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

const RELEASES: [(&str, &str); 2] = [("1.0.0", "-O0"), ("2.0.0", "-O0 -fstack-protector-all")];

#[test]
fn a_replaced_compiler_is_noticed_and_its_figures_are_kept_apart() {
    let home = Home::new();
    let of = |version: &str| {
        let mut findings = home.json("list --findings").rows();
        findings.retain(|finding| finding["suspect"]["version"] == version);
        findings
    };
    install(&home, RELEASES[0].0, RELEASES[0].1);
    let mut child = start(&home, "--no-triage --suspect ./xcc --reference 'cc -Os'");
    eventually("it has findings", || !of("1.0.0").is_empty());
    install(&home, RELEASES[1].0, RELEASES[1].1);
    wait_for_note(&mut child, "it was gcc 1.0.0, and is gcc 2.0.0");
    eventually("it goes on", || !of("2.0.0").is_empty());
    interrupt(child);
    for (version, flags) in RELEASES {
        for finding in of(version).iter().take(15) {
            home.write("f.c", finding["source"].as_str().unwrap());
            let alone = home
                .json(&format!(
                    "check f.c --suspect 'cc {flags}' --reference 'cc -Os'"
                ))
                .last();
            assert_eq!(
                alone["suspect"]["sections"], finding["suspect"]["sections"],
                "{version}"
            );
        }
    }
    let causes = |version| {
        of(version)
            .into_iter()
            .map(|finding| finding["cause"].clone())
            .collect::<Vec<_>>()
    };
    let later = causes("2.0.0");
    assert!(causes("1.0.0").iter().all(|cause| !later.contains(cause)));
}

#[test]
fn work_that_began_with_one_build_of_a_compiler_never_goes_on_with_another() {
    let (home, program) = (
        Home::new(),
        Program::single(Language::C, SUM, Origin::default()),
    );
    let build = Build::own_tool(home.path("xcc").to_string_lossy());
    let lab = Lab::for_tests().pinned(Pins::default());
    install(&home, "1.0.0", "-O0");
    lab.compile(&build, &program).unwrap();
    install(&home, "1.0.0", "-Os");
    let error = lab
        .compile(&build.with(&["-fno-inline"]), &program)
        .unwrap_err();
    assert!(
        error.is::<Replaced>() && error.to_string().contains("another build of gcc 1.0.0"),
        "{error}"
    );
    assert!(
        lab.pinned(Pins::default())
            .compile(&build, &program)
            .is_ok()
    );
}

#[test]
fn a_removed_compiler_takes_only_its_own_comparisons() {
    let home = Home::new();
    install(&home, "1.0.0", "-O0");
    let comparison = |suspect| {
        format!("[[comparison]]\nsuspect = '{suspect}'\nreference = 'cc -Os'\nkind = 'pipeline'\n")
    };
    home.write("two.toml", comparison("./xcc") + &comparison("cc -O0"));
    let (mut child, count) = (start(&home, "--no-triage --config two.toml"), || {
        home.json("list --findings").rows().len()
    });
    eventually("it has findings", || count() > 0);
    std::fs::remove_file(home.path("xcc")).unwrap();
    wait_for_note(&mut child, "dropped ./xcc against");
    let before = count();
    eventually("it goes on", || count() > before);
    interrupt(child);
    assert!(
        home.json("list")
            .rows()
            .iter()
            .all(|cause| cause["verdict"] == "size")
    );
}

#[test]
#[ignore = "needs user namespaces"]
fn it_works_in_a_container_whose_session_began_outside() {
    let home = Home::new();
    home.write("f.c", SUM);
    home.script("slow", "sleep 0.5; exec cc \"$@\"");
    let line = [
        "--map-root-user",
        "--pid",
        "--fork",
        BINARY,
        "check",
        "f.c",
        "--suspect",
        "./slow",
        "--reference",
        "cc -Os",
    ];
    let checked = ran(Command::new("unshare")
        .args(line)
        .current_dir(home.path(""))
        .envs(home.env()));
    assert_eq!(checked.code, 1, "{}", checked.err);
}
