//! How quickly the explorer answers a key, and what a step of a chain costs.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};
use std::{fs, slice, thread};

use bloathound::commands::{Env, How, Target, chain, check};
use bloathound::config::Flags;
use bloathound::domain::{Finding, Seed, Threshold};
use bloathound::store::{Keep, Store};
use bloathound::toolchain::Lab;

use crate::common::{GCC, judge, pipeline, program, variant};
use crate::support::home::Home;
use crate::support::terminal::Terminal;

const COLUMNS: u16 = 160;
const WINDOW: (u16, u16) = (COLUMNS, 48);

/// The row of the inbox's lower border, which shows the number of the selected cause.
const INBOX_BORDER_ROW: usize = 18;

/// The row of the source's lower border, which shows the number of the cursor's line.
const SOURCE_BORDER_ROW: usize = 45;

const CAUSES: usize = 500;
const FINDINGS_PER_CAUSE: usize = 200;

pub fn responsiveness() {
    let home = Home::new();
    fill_workspace(&home);

    let mut terminal = time_start(&home);
    terminal.see("running");
    let in_inbox = latency(&mut terminal, |screen| position(screen, INBOX_BORDER_ROW));
    println!("a key in the inbox, with a campaign running: {in_inbox}");

    terminal.press(" ").see("paused");
    measure_idle_cpu(&terminal);
    terminal.press("q").end();

    for lines in [100, 5000] {
        time_keys_in_source(&home, lines);
    }
}

fn sample_finding() -> Finding {
    let comparison = pipeline("gcc-12 -O0", "gcc-12 -Os").with_threshold(Threshold::ANY_GROWTH);
    judge(&Lab::for_tests(), &program(0), &comparison)
}

fn fill_workspace(home: &Home) {
    let original = sample_finding();
    let store = Store::create(&home.path(".bloathound")).unwrap();

    for cause in 0..CAUSES {
        let written = store.write(|writer| {
            for number in 0..FINDINGS_PER_CAUSE {
                let finding = variant(&original, &format!("{cause} {number}"), cause);
                writer.put_finding(&finding, Keep::Always)?;
            }
            Ok(())
        });
        written.unwrap();
    }
}

/// Starts the explorer, and prints how long it takes to show the inbox.
fn time_start(home: &Home) -> Terminal {
    let start = Instant::now();
    let mut terminal = Terminal::start(home, GCC, WINDOW);

    terminal.see("Inbox");
    let first_frame = start.elapsed();
    terminal.see("shape");
    let inbox = start.elapsed();

    println!(
        "100,000 findings: the first frame after {first_frame:.0?}, the inbox after {inbox:.0?}"
    );
    terminal
}

fn measure_idle_cpu(terminal: &Terminal) {
    const SECONDS: u64 = 20;
    let pid = terminal.child.process_id().unwrap();

    // The work that was under way gets time to end.
    thread::sleep(Duration::from_secs(3));
    let before = cpu_ticks(pid);
    thread::sleep(Duration::from_secs(SECONDS));

    // A tick is a hundredth of a second, so ticks a second are percent of a core.
    let percent = (cpu_ticks(pid) - before) as f64 / SECONDS as f64;
    println!("paused and idle: {percent:.2}% of a core");
}

/// The user time and the system time of a process, without those of its children.
fn cpu_ticks(pid: u32) -> u64 {
    const USER_AND_SYSTEM: [usize; 2] = [13, 14];

    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let fields: Vec<&str> = stat.split(' ').collect();
    USER_AND_SYSTEM
        .iter()
        .map(|&index| fields[index].parse::<u64>().unwrap())
        .sum()
}

fn time_keys_in_source(home: &Home, lines: usize) {
    let declarations: String = (0..lines)
        .map(|line| format!("extern int name{line}(int first, const char *second); /* {line} */\n"))
        .collect();
    home.write("long.c", declarations + "int f(int a) { return a; }\n");

    let mut terminal = Terminal::start(home, &format!("open long.c {GCC}"), WINDOW);
    terminal.see("name1(").see("paused");
    terminal.press(" ").see("running").press("\t");

    let in_source = latency(&mut terminal, |screen| position(screen, SOURCE_BORDER_ROW));
    println!("a key in a source of {lines} lines: {in_source}");
    terminal.press("q").end();
}

/// Moves down and up with 1,000 keys, and words the median and the 99th percentile of their times.
fn latency(terminal: &mut Terminal, watched: impl Fn(&vt100::Screen) -> String) -> String {
    let down_and_up = [["j"; 20], ["k"; 20]].concat();

    let mut times = Vec::new();
    for key in down_and_up.repeat(25) {
        times.push(time_key(terminal, key, &watched));
        thread::sleep(Duration::from_millis(10));
    }
    times.sort();

    let median = times[times.len() / 2];
    let slow = times[times.len() * 99 / 100];
    format!("median {median:.1?}, 99th percentile {slow:.1?}")
}

/// The time from a key to the first change in the part of the screen that `watched` picks.
fn time_key(
    terminal: &mut Terminal,
    key: &str,
    watched: &impl Fn(&vt100::Screen) -> String,
) -> Duration {
    let before = RefCell::new(String::new());
    terminal.until("the screen", |screen, _| {
        before.replace(watched(screen));
        true
    });

    // The clock is read before the screen is, so that reading the screen is not counted.
    let start = Instant::now();
    let last_look = Cell::new(start);
    terminal.press(key).until("a change", |screen, _| {
        last_look.set(Instant::now());
        watched(screen) != *before.borrow()
    });
    last_look.get() - start
}

/// A pane's border up to the slash of a position such as `3/500`.
fn position(screen: &vt100::Screen, border_row: usize) -> String {
    let border = row(screen, border_row);
    border.split('/').next().unwrap_or_default().to_owned()
}

fn row(screen: &vt100::Screen, number: usize) -> String {
    screen.rows(0, COLUMNS).nth(number).unwrap_or_default()
}

/// Sets the time of a mutation step beside that of the compiles in it.
pub fn step() {
    const STEPS: u32 = 100;

    let home = Home::new();
    let flags = Flags {
        dir: Some(home.path("workspace")),
        ..Flags::default()
    };
    let env = Env::new(flags).unwrap();
    let finding = sample_finding();
    check::save(&env, &[], slice::from_ref(&finding)).unwrap();

    // The explorer holds the workspace open, so this does too.
    let _open_store = Store::create(env.workspace.dir()).unwrap();
    let target = Target::Finding(Box::new(finding));

    let mut stepping = Duration::ZERO;
    let mut compiling = Duration::ZERO;
    for seed in 0..STEPS {
        let start = Instant::now();
        let step = chain::mutate(&env, &target, How::Builtin(None), Some(Seed(seed.into())))
            .unwrap()
            .remove(0);
        stepping += start.elapsed();

        let start = Instant::now();
        compile_both_sides(&env.lab, &step);
        compiling += start.elapsed();
    }

    println!(
        "a mutation step, stored: {:.1?}; its compiles alone: {:.1?}; {:.2}x",
        stepping / STEPS,
        compiling / STEPS,
        stepping.as_secs_f64() / compiling.as_secs_f64()
    );
}

fn compile_both_sides(lab: &Lab, finding: &Finding) {
    let sides = finding.judgement.sides();
    lab.map(&sides, |side| lab.compile(&side.build, &finding.program))
        .unwrap();
}
