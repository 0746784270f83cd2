//! Draws the README's picture of the explorer, from a real hunt.

use std::fmt::Write;
use std::sync::Mutex;
use std::time::Duration;
use std::{env, fs, thread};

use vt100::{Color, Screen};

use crate::hunt::COMPARISONS;
use crate::support::home::Home;
use crate::support::terminal::Terminal;

const PICTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/explorer.svg");

/// Columns and rows.
const WINDOW: (u16, u16) = (112, 30);

/// The size of one character, in pixels.
const WIDTH: f64 = 8.4;
const HEIGHT: f64 = 17.0;

const BACKGROUND: &str = "#16181d";
const FOREGROUND: &str = "#d8dee9";

/// A terminal's first sixteen colours are its own choice.
const PALETTE: [&str; 16] = [
    "#282c34", "#e06c75", "#98c379", "#e5c07b", "#61afef", "#c678dd", "#56b6c2", "#abb2bf",
    "#6b7385", "#ff7b86", "#b1e18b", "#efcf8f", "#7cc4ff", "#de8ff5", "#6ad4e0", "#ffffff",
];

/// It hunts for `HUNT_SECONDS` on `hunt.toml`. `HUNT_FROM` is a workspace to go on from.
pub fn draw() {
    let home = Home::new();
    home.write("hunt.toml", COMPARISONS);
    if let Ok(workspace) = env::var("HUNT_FROM") {
        home.shell(&format!("cp -r '{workspace}' .bloathound"));
    }

    let line = "--config hunt.toml --theme dark --generator builtin,mutate";
    let mut terminal = Terminal::start(&home, line, WINDOW);
    let seconds = env::var("HUNT_SECONDS").map_or(900, |text| text.parse().unwrap());
    thread::sleep(Duration::from_secs(seconds));

    // The first row is the best cause.
    terminal.press("g").see("reduced");
    thread::sleep(Duration::from_secs(1));

    let picture = Mutex::new(String::new());
    let text = terminal.until("any screen", |screen, _| {
        *picture.lock().unwrap() = svg(screen);
        true
    });
    fs::write(PICTURE, picture.into_inner().unwrap()).unwrap();
    println!("{text}");

    terminal.press("q").end();
}

#[derive(PartialEq)]
struct Style {
    ink: String,
    paper: String,
    is_bold: bool,
}

/// Cells of one row that follow each other, and look alike.
struct Run {
    column: u16,
    length: u16,
    text: String,
    style: Style,
}

fn svg(screen: &Screen) -> String {
    let (columns, rows) = WINDOW;
    let width = f64::from(columns + 2) * WIDTH;
    let height = f64::from(rows + 1) * HEIGHT;

    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width:.0} {height:.0}' font-size='14' \
         font-family='DejaVu Sans Mono, Menlo, Consolas, monospace' xml:space='preserve'>\n\
         <rect width='100%' height='100%' rx='8' fill='{BACKGROUND}'/>\n"
    );
    for row in 0..rows {
        for run in runs(screen, row) {
            draw_run(&mut svg, row, &run);
        }
    }
    svg + "</svg>\n"
}

fn runs(screen: &Screen, row: u16) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();

    for column in 0..WINDOW.0 {
        let cell = screen.cell(row, column).unwrap();
        let text = if cell.has_contents() {
            cell.contents()
        } else {
            " "
        };
        let mut style = Style {
            ink: colour(cell.fgcolor(), FOREGROUND),
            paper: colour(cell.bgcolor(), BACKGROUND),
            is_bold: cell.bold(),
        };
        if cell.inverse() {
            std::mem::swap(&mut style.ink, &mut style.paper);
        }

        match runs.last_mut() {
            Some(run) if run.style == style => {
                run.length += 1;
                run.text.push_str(text);
            }
            _ => runs.push(Run {
                column,
                length: 1,
                text: text.to_owned(),
                style,
            }),
        }
    }
    runs
}

/// `textLength` keeps the columns in line, whichever font the reader has.
fn draw_run(svg: &mut String, row: u16, run: &Run) {
    let Style {
        ink,
        paper,
        is_bold,
    } = &run.style;
    let x = f64::from(run.column + 1) * WIDTH;
    let top = (f64::from(row) + 0.5) * HEIGHT;
    let width = f64::from(run.length) * WIDTH;

    if paper != BACKGROUND {
        let place = format!("x='{x:.1}' y='{top}' width='{width:.1}' height='{HEIGHT}'");
        writeln!(svg, "<rect {place} fill='{paper}'/>").unwrap();
    }

    if !run.text.trim().is_empty() {
        let baseline = top + 13.0;
        let place = format!("x='{x:.1}' y='{baseline}' textLength='{width:.1}'");
        let weight = if *is_bold { " font-weight='bold'" } else { "" };
        let text = run
            .text
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        writeln!(svg, "<text {place} fill='{ink}'{weight}>{text}</text>").unwrap();
    }
}

/// After the first sixteen, a terminal's colours are a cube of 6 by 6 by 6, and then 24 greys.
fn colour(color: Color, default: &str) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };

    let [red, green, blue] = match color {
        Color::Default => return default.to_owned(),
        Color::Idx(index @ 0..16) => return PALETTE[usize::from(index)].to_owned(),
        Color::Idx(index @ 16..232) => [36, 6, 1].map(|unit| level((index - 16) / unit % 6)),
        Color::Idx(grey) => [8 + 10 * (grey - 232); 3],
        Color::Rgb(red, green, blue) => [red, green, blue],
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}
