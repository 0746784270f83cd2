//! Long campaigns on the newest compilers. `HUNT_DIR` keeps their workspaces.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use bloathound::domain::{Cause, Kind, Role, Seed, Validity};
use bloathound::generate::builtin;
use bloathound::store::Store;
use rustix::param::{clock_ticks_per_second, page_size};
use serde_json::Value;
use walkdir::WalkDir;

use crate::evidence::with_suite;
use crate::support::home::{Home, interrupt};
use crate::support::kills::survive;
use crate::support::mock::{self, Mock};

/// The CPU seconds of one hour on two cores.
const LONG_RUN: f64 = 7200.0;

/// The CPU seconds of the shorter run that Csmith is compared on. A longer run counts its causes
/// each time that it has used this many more.
const SHORT_RUN: f64 = 900.0;

pub const LOOK_EVERY: Duration = Duration::from_secs(2);
const PRINT_EVERY: Duration = Duration::from_secs(300);

pub const COMPARISONS: &str = include_str!("hunt.toml");

/// A generator of the user's own, and the settings that name it.
const OWN_SCRIPT: &str = "echo \"unsigned f(unsigned a) { \
    for (int i = 0; i < $1 % 9; i++) a = a * ${1#?}u % 97; return a; }\"";
const OWN_CONFIG: &str = "[[generator]]\nname = 'own'\ncommand = './own {seed}'\n";

/// `HUNT_CPU` gives it another number of CPU seconds.
pub fn hunt() {
    let asked = env::var("HUNT_CPU").ok();
    let campaign = Campaign {
        name: "hunt",
        config: COMPARISONS,
        options: "--seed 2 --generator builtin --generator mutate",
        cpu_limit: asked.map_or(LONG_RUN, |seconds| seconds.parse().unwrap()),
    };
    campaign.run(&Home::new());
}

/// Its figures are to be set beside the first count of [`hunt`].
pub fn csmith() {
    let campaign = Campaign {
        name: "csmith",
        config: COMPARISONS,
        options: "--seed 2 --generator csmith",
        cpu_limit: SHORT_RUN,
    };
    campaign.run(&Home::new());
}

/// Runs for an hour, with every generator, and with the suite so that every stage has work.
pub fn soak() {
    let home = with_suite();
    let model = unreliable_model();
    home.script("own", OWN_SCRIPT);

    let campaign = Campaign {
        name: "soak",
        config: &format!("{COMPARISONS}\n{OWN_CONFIG}"),
        options: &format!("--seed 1 --for 1h {}", model.flags()),
        cpu_limit: f64::MAX,
    };
    campaign.run(&home);
}

pub fn kills() {
    let tally = survive(200);
    println!(
        "{} kills in search, {} in reduction and {} in merge lost none of {} findings",
        tally.in_search, tally.in_reduction, tally.in_merge, tally.announced
    );
}

/// A slow model that writes programs, nonsense and errors.
fn unreliable_model() -> Mock {
    Mock::new(|_, number| {
        thread::sleep(Duration::from_secs(20));

        let program = builtin::program(Seed(1 << 40).nth(number as u64));
        let source = program.text();
        match number % 8 {
            0 => mock::error("429 Too Many Requests", "slow down"),
            1 => mock::broken(&source),
            2 => mock::streamed(&source[..source.len() / 2]),
            _ => mock::streamed(&format!("```c\n{source}```\n")),
        }
    })
}

/// A campaign on two cores, whose progress is printed.
pub struct Campaign<'a> {
    /// The name of its workspace.
    pub name: &'a str,
    pub config: &'a str,
    pub options: &'a str,
    /// It is stopped after so many CPU seconds, so that a busy machine changes little.
    pub cpu_limit: f64,
}

impl Campaign<'_> {
    /// Gives its workspace.
    pub fn run(&self, home: &Home) -> PathBuf {
        let workspace = self.workspace(home);
        home.write("hunt.toml", self.config);
        let line = format!(
            "run --json --config hunt.toml --dir '{}' -j 2 {}",
            workspace.display(),
            self.options
        );

        let events = fs::File::create(home.path("events")).unwrap();
        let child = home.command(&line).stdout(events).spawn().unwrap();
        self.watch(child, home, &workspace);

        home.assert_tidy();
        print_summary(home, &workspace);
        workspace
    }

    fn workspace(&self, home: &Home) -> PathBuf {
        match env::var_os("HUNT_DIR") {
            Some(folder) => Path::new(&folder).join(self.name),
            None => home.path(self.name),
        }
    }

    /// Prints the campaign's progress until it ends, or has used its CPU time.
    fn watch(&self, mut child: Child, home: &Home, workspace: &Path) {
        let start = Instant::now();
        let mut peaks = Peaks::default();
        let mut next_print = PRINT_EVERY;
        let mut next_count = SHORT_RUN;
        println!(
            "minute, CPU seconds; the most resident KB, open files and temporary KB; \
             workspace KB, programs, causes"
        );

        while child.try_wait().unwrap().is_none() {
            thread::sleep(LOOK_EVERY);
            let Some(usage) = Usage::of(child.id(), home) else {
                continue;
            };
            let cpu = usage.cpu_seconds;
            peaks.raise_to(&usage);

            if start.elapsed() > next_print {
                next_print += PRINT_EVERY;
                print_progress(start, cpu, &peaks, workspace);
                peaks = Peaks::default();
            }

            if cpu >= self.cpu_limit {
                interrupt(&child);
                child.wait().unwrap();
            } else if cpu >= next_count {
                next_count += SHORT_RUN;
                print!("after {cpu:.0} CPU seconds: ");
                print_causes(workspace);
            }
        }
    }
}

/// What a campaign uses at one moment.
struct Usage {
    /// This includes the time of its children.
    cpu_seconds: f64,
    resident_kb: u64,
    open_files: u64,
    temporary_kb: u64,
}

impl Usage {
    fn of(pid: u32, home: &Home) -> Option<Self> {
        const RESIDENT_PAGES: usize = 21;

        let fields = stat_fields(pid)?;
        let open_files = fs::read_dir(format!("/proc/{pid}/fd")).map_or(0, Iterator::count);

        Some(Self {
            cpu_seconds: cpu_seconds(pid)?,
            resident_kb: fields[RESIDENT_PAGES] * page_size() as u64 / 1024,
            open_files: open_files as u64,
            temporary_kb: kilobytes_in(&home.path("tmp")),
        })
    }
}

/// The CPU time of a process, and of its children that have ended.
pub fn cpu_seconds(pid: u32) -> Option<f64> {
    const CPU_TIMES: Range<usize> = 11..15;

    let ticks: u64 = stat_fields(pid)?[CPU_TIMES].iter().sum();
    Some(ticks as f64 / clock_ticks_per_second() as f64)
}

/// The numbers that the kernel has on a process, from the one after its command's name.
fn stat_fields(pid: u32) -> Option<Vec<u64>> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let (_, after_name) = stat.rsplit_once(") ")?;

    let number = |field: &str| field.parse().unwrap_or(0);
    Some(after_name.split(' ').map(number).collect())
}

/// The most that a campaign has used since the last line of progress.
#[derive(Default)]
struct Peaks {
    resident_kb: u64,
    open_files: u64,
    temporary_kb: u64,
}

impl Peaks {
    fn raise_to(&mut self, usage: &Usage) {
        self.resident_kb = self.resident_kb.max(usage.resident_kb);
        self.open_files = self.open_files.max(usage.open_files);
        self.temporary_kb = self.temporary_kb.max(usage.temporary_kb);
    }
}

fn kilobytes_in(folder: &Path) -> u64 {
    let entries = WalkDir::new(folder).into_iter().flatten();
    let bytes: u64 = entries
        .filter_map(|entry| entry.metadata().ok())
        .map(|file| file.len())
        .sum();
    bytes / 1024
}

fn print_progress(start: Instant, cpu: f64, peaks: &Peaks, workspace: &Path) {
    let store = Store::open(workspace).unwrap().unwrap();
    let programs = store.live().unwrap().total().programs;
    let causes = store.cause_count().unwrap();
    let minute = start.elapsed().as_secs() / 60;

    println!(
        "{minute}, {cpu:.0}; [{}, {}, {}]; {}, {programs}, {causes}",
        peaks.resident_kb,
        peaks.open_files,
        peaks.temporary_kb,
        kilobytes_in(workspace)
    );
}

fn print_summary(home: &Home, workspace: &Path) {
    let events = home.read("events");
    let summary: Value = events.lines().last().unwrap().parse().unwrap();
    let children = summary["cpu"]["children"].as_f64().unwrap();
    let own = summary["cpu"]["own"].as_f64().unwrap();
    let share = 100.0 * children / (children + own);

    println!("no child and no temporary file is left\n{summary}");
    println!("the children's share of the CPU: {share:.1}%");
    print_causes(workspace);

    let stats = home.run(&format!("stats --dir '{}'", workspace.display()));
    print!("{}", stats.out);
}

/// Prints how many causes have a culprit, and how many of those are reduced and clean.
fn print_causes(workspace: &Path) {
    let mut causes = Store::open(workspace).unwrap().unwrap().causes().unwrap();
    let total = causes.len();
    causes.retain(|cause| cause.key.reason.culprit().is_some());
    let explained = causes.len();
    causes.retain(|cause| cause.is_reduced);
    let reduced = causes.len();
    causes.retain(|cause| cause.validity == Validity::Clean);
    let clean = causes.len();

    let is_fault = |cause: &&Cause| {
        cause.history.is_some() && cause.role == Some(Role::Cause) && cause.intended.is_none()
    };
    let faults = causes.iter().filter(is_fault).count();

    // Causes of one compiler family, kind and culprit count once, whatever their targets and
    // versions.
    let culprit = |cause: &Cause| (cause.key.family.name, cause.key.reason.to_string());
    let identity = |cause: &Cause| (culprit(cause), cause.kind.to_string());
    let is_version = |cause: &&Cause| cause.kind == Kind::Version;
    let different: BTreeSet<_> = causes.iter().map(identity).collect();
    let of_versions: BTreeSet<_> = causes.iter().filter(is_version).map(identity).collect();
    let culprits: BTreeSet<_> = causes.iter().map(culprit).collect();

    println!(
        "{total} causes, {explained} with a culprit, {reduced} of those reduced, \
         {clean} of those clean: {} different, {} of them `version`, with {} culprits; \
         {faults} are dated, a `cause` and not intended",
        different.len(),
        of_versions.len(),
        culprits.len()
    );
}
