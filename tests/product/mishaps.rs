//! What can happen to a campaign that runs for days.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use bloathound::domain::{Build, Language, Origin, Program};
use bloathound::toolchain::{Lab, Pins, Replaced};
use serde_json::Value;

use crate::check::SUM;
use crate::support::home::{BINARY, Home, eventually, interrupt, ran};
use crate::support::kills;

#[test]
fn kills_at_random_moments_lose_nothing_that_was_announced() {
    let tally = kills::survive(9);

    assert_eq!(tally.in_search, 3);
    assert_eq!(tally.in_reduction, 3);
    assert_eq!(tally.in_merge, 3);
    assert!(tally.announced > 10);
}

/// A release of the compiler `./xcc`, which is `cc` with some flags, and claims to be a gcc.
struct Release {
    version: &'static str,
    flags: &'static str,
}

const OLD: Release = Release {
    version: "1.0.0",
    flags: "-O0",
};
const OLD_REBUILT: Release = Release {
    version: "1.0.0",
    flags: "-Os",
};
const NEW: Release = Release {
    version: "2.0.0",
    flags: "-O0 -fstack-protector-all",
};

impl Release {
    /// Puts it in place at one stroke, as a package manager does.
    fn install(&self, home: &Home) {
        let Self { version, flags } = self;
        let banner = format!("echo 'xcc (x) {version}'; echo Free Software Foundation");
        let script =
            format!("case \"$*\" in *--version*) {banner}; exit;; esac; exec cc \"$@\" {flags}");

        home.script("next", &script);
        fs::rename(home.path("next"), home.path("xcc")).unwrap();
    }

    /// The stored findings that have this release as their suspect.
    fn findings(&self, home: &Home) -> Vec<Value> {
        let mut findings = home.json("list --findings").rows();
        findings.retain(|finding| finding["suspect"]["version"] == self.version);
        findings
    }

    /// Its findings must have the sizes that this release gives, and not those of another.
    fn assert_findings_are_its_own(&self, home: &Home) {
        let Self { version, flags } = self;
        let check = format!("check f.c --suspect 'cc {flags}' --reference 'cc -Os'");

        for finding in self.findings(home).iter().take(15) {
            home.write("f.c", finding["source"].as_str().unwrap());
            let alone = home.json(&check).last();

            assert_eq!(
                alone["suspect"]["sections"], finding["suspect"]["sections"],
                "{version}"
            );
        }
    }
}

/// A campaign that runs in the background.
struct Campaign(Child);

impl Campaign {
    fn start(home: &Home, options: &str) -> Self {
        let mut command = home.command(&format!("run --seed 1 --generator builtin {options}"));
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        Self(command.spawn().unwrap())
    }

    fn wait_for_note(&mut self, words: &str) {
        let mut notes = BufReader::new(self.0.stderr.as_mut().unwrap()).lines();
        let was_noted = notes.any(|note| note.unwrap().contains(words));
        assert!(was_noted, "it ended with no word of `{words}`");
    }

    fn stop(mut self) {
        interrupt(&self.0);
        assert_eq!(self.0.wait().unwrap().code(), Some(130));
    }
}

#[test]
fn a_replaced_compiler_is_noticed_and_its_figures_are_kept_apart() {
    let home = Home::new();
    OLD.install(&home);
    let mut campaign = Campaign::start(&home, "--no-triage --suspect ./xcc --reference 'cc -Os'");
    eventually("it has findings", || !OLD.findings(&home).is_empty());

    NEW.install(&home);
    campaign.wait_for_note("it was gcc 1.0.0, and is gcc 2.0.0");
    eventually("it goes on", || !NEW.findings(&home).is_empty());
    campaign.stop();

    OLD.assert_findings_are_its_own(&home);
    NEW.assert_findings_are_its_own(&home);
    let new_findings = NEW.findings(&home);
    for old in OLD.findings(&home) {
        assert!(new_findings.iter().all(|new| new["cause"] != old["cause"]));
    }
}

#[test]
fn work_that_began_with_one_build_of_a_compiler_never_goes_on_with_another() {
    let home = Home::new();
    let program = Program::single(Language::C, SUM, Origin::default());
    let build = Build::own_tool(home.path("xcc").to_string_lossy());
    let lab = Lab::for_tests().pinned(Pins::default());
    OLD.install(&home);
    lab.compile(&build, &program).unwrap();

    OLD_REBUILT.install(&home);
    let with_a_flag = build.with(&["-fno-inline"]);
    let error = lab.compile(&with_a_flag, &program).unwrap_err();

    let message = error.to_string();
    assert!(error.is::<Replaced>(), "{message}");
    assert!(message.contains("another build of gcc 1.0.0"), "{message}");

    // Work that begins now may use the new build.
    let new_work = lab.pinned(Pins::default());
    assert!(new_work.compile(&build, &program).is_ok());
}

#[test]
fn a_removed_compiler_takes_only_its_own_comparisons() {
    let home = Home::new();
    let finding_count = || home.json("list --findings").rows().len();
    let comparison = |suspect| {
        format!("[[comparison]]\nsuspect = '{suspect}'\nreference = 'cc -Os'\nkind = 'pipeline'\n")
    };
    OLD.install(&home);
    home.write("two.toml", comparison("./xcc") + &comparison("cc -O0"));
    let mut campaign = Campaign::start(&home, "--no-triage --config two.toml");
    eventually("it has findings", || finding_count() > 0);

    fs::remove_file(home.path("xcc")).unwrap();
    campaign.wait_for_note("dropped ./xcc against");
    let before = finding_count();
    eventually("it goes on", || finding_count() > before);
    campaign.stop();

    // The compiler's absence was not taken for a fault of the compiler.
    for cause in home.json("list").rows() {
        assert_eq!(cause["verdict"], "size");
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn it_works_in_a_container_whose_session_began_outside() {
    let home = Home::new();
    home.write("f.c", SUM);
    home.script("slow", "sleep 0.5; exec cc \"$@\"");

    let checked = ran(Command::new("unshare")
        .args(["--map-root-user", "--pid", "--fork"])
        .args([BINARY, "check", "f.c"])
        .args(["--suspect", "./slow", "--reference", "cc -Os"])
        .current_dir(home.path(""))
        .envs(home.env()));

    assert_eq!(checked.code, 1, "{}", checked.err);
}

#[test]
fn a_parent_that_ignores_its_children_hides_no_exit_status() {
    let home = Home::new();
    home.write("mine.c", SUM);
    home.script(
        "fails",
        "cc \"$@\" || exit; case \"$*\" in *mine.c*) exit 1;; esac",
    );

    let checked = ran(Command::new("env")
        .args(["--ignore-signal=CHLD", BINARY, "check", "mine.c", "--json"])
        .args(["--suspect", "./fails", "--reference", "cc -Os"])
        .current_dir(home.path(""))
        .envs(home.env()));

    assert_eq!(checked.last()["suspect"]["outcome"], "rejected");
}
