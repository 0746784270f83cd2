use std::sync::Arc;
use std::time::{Duration, Instant};

use bloathound::commands::{Env, How, Target, chain, check};
use bloathound::config::Flags;
use bloathound::domain::{Finding, Seed, Threshold};
use bloathound::judge::Judge;
use bloathound::store::{Keep, Store};
use bloathound::toolchain::Lab;

use crate::search::{GCC, pipeline, programs};
use crate::support::home::Home;
use crate::support::terminal::Terminal;

const WINDOW: (u16, u16) = (160, 48);

fn finding() -> Finding {
    let program = Arc::new(programs(1).remove(0));
    let comparison = pipeline("gcc-12 -O0", "gcc-12 -Os").with_threshold(Threshold::ANY_GROWTH);
    Finding::new(
        Arc::clone(&program),
        Judge::new(&Default::default())
            .judge(&Lab::for_tests(), (&*program).into(), &comparison)
            .unwrap(),
    )
}

/// The median and the 99th percentile, from a key to the first change on the screen that `part` picks.
fn latency(terminal: &mut Terminal, part: impl Fn(&vt100::Screen) -> String) -> String {
    let mut times: Vec<Duration> = Vec::new();
    for key in std::iter::repeat_n(["j"; 20].into_iter().chain(["k"; 20]), 25).flatten() {
        let before = std::cell::RefCell::new(String::new());
        terminal.until("the screen", |screen, _| {
            before.replace(part(screen));
            true
        });
        let start = Instant::now();
        let seen = std::cell::Cell::new(start);
        terminal.press(key).until("a change", |screen, _| {
            seen.set(Instant::now());
            part(screen) != *before.borrow()
        });
        times.push(seen.get() - start);
        std::thread::sleep(Duration::from_millis(10));
    }
    times.sort();
    format!(
        "median {:.1?}, 99th percentile {:.1?}",
        times[times.len() / 2],
        times[times.len() * 99 / 100]
    )
}

fn row(screen: &vt100::Screen, number: usize) -> String {
    screen.rows(0, WINDOW.0).nth(number).unwrap_or_default()
}

pub fn responsiveness() {
    let (home, model) = (Home::new(), finding());
    let store = Store::create(&home.path(".bloathound")).unwrap();
    for cause in 0..500 {
        let copy = |number| {
            let mut finding = Finding {
                program: Arc::new(model.program.child(
                    format!("{}/* {cause} {number} */", model.program.text()),
                    bloathound::domain::Change::Edit,
                )),
                ..model.clone()
            };
            finding.judgement.signature = format!("shape {cause}");
            finding
        };
        store
            .write(|writer| {
                (0..200).try_for_each(|number| {
                    writer.put_finding(&copy(number), Keep::Always).map(drop)
                })
            })
            .unwrap();
    }
    drop(store);
    let start = Instant::now();
    let mut terminal = Terminal::start(&home, GCC, WINDOW);
    terminal.see("Inbox");
    let first = start.elapsed();
    terminal.see("shape");
    println!(
        "100,000 findings: the first frame after {first:.0?}, the inbox after {:.0?}",
        start.elapsed()
    );
    terminal.see("running");
    // The inbox's lower border shows the selected row's number.
    let position = |screen: &vt100::Screen| {
        row(screen, 18)
            .split('/')
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    println!(
        "a key in the inbox, with a campaign running: {}",
        latency(&mut terminal, position)
    );

    terminal.press(" ").see("paused");
    let stat = format!("/proc/{}/stat", terminal.child.process_id().unwrap());
    let ticks = || {
        std::fs::read_to_string(&stat)
            .unwrap()
            .split(' ')
            .skip(13)
            .take(2)
            .map(|field| field.parse::<u64>().unwrap())
            .sum::<u64>()
    };
    std::thread::sleep(Duration::from_secs(3));
    let before = ticks();
    std::thread::sleep(Duration::from_secs(20));
    println!(
        "paused and idle: {:.2}% of a core",
        (ticks() - before) as f64 / 20.0
    );
    terminal.press("q").end();

    for lines in [100, 5000] {
        let body: String = (0..lines)
            .map(|line| {
                format!("extern int name{line}(int first, const char *second); /* {line} */\n")
            })
            .collect();
        home.write("long.c", body + "int f(int a) { return a; }\n");
        let mut terminal = Terminal::start(&home, &format!("open long.c {GCC}"), WINDOW);
        terminal
            .see("name1(")
            .see("paused")
            .press(" ")
            .see("running")
            .press("\t");
        println!(
            "scrolling {lines} lines: {}",
            latency(&mut terminal, |screen| row(screen, 20))
        );
        terminal.press("q").end();
    }
}

pub fn step() {
    let home = Home::new();
    let env = Env::new(Flags {
        dir: Some(home.path("workspace")),
        ..Flags::default()
    })
    .unwrap();
    let start = finding();
    check::save(&env, &[], std::slice::from_ref(&start)).unwrap();
    // The explorer holds the workspace open, as this does.
    let (_open, target) = (
        Store::create(env.workspace.dir()).unwrap(),
        Target::Finding(Box::new(start)),
    );
    let (mut steps, mut compiles) = (Duration::ZERO, Duration::ZERO);
    for seed in 0..100 {
        let started = Instant::now();
        let step = chain::mutate(&env, &target, How::Builtin(None), Some(Seed(seed)))
            .unwrap()
            .remove(0);
        steps += started.elapsed();
        let started = Instant::now();
        env.lab
            .map(&step.judgement.sides(), |side| {
                env.lab.compile(&side.build, &step.program)
            })
            .unwrap();
        compiles += started.elapsed();
    }
    println!(
        "a mutation step, stored: {:.1?}; its compiles alone: {:.1?}; {:.2}x",
        steps / 100,
        compiles / 100,
        steps.as_secs_f64() / compiles.as_secs_f64()
    );
}
