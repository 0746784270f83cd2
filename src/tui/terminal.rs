//! Takes the terminal over, and gives it back as it was.

use std::io::{self, BufWriter, Stdout};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;

/// The output is buffered, so that a frame reaches the terminal in few writes.
const BUFFER_BYTES: usize = 64 * 1024;

static TAKEN: AtomicBool = AtomicBool::new(false);

/// ratatui's own `drop` prints, which panics once the terminal has been closed.
pub type Screen = ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>;

pub fn take(mouse: bool) -> io::Result<Screen> {
    TAKEN.store(true, Ordering::SeqCst);
    crossterm::terminal::enable_raw_mode()?;
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        Clear(ClearType::All),
        EnableBracketedPaste
    )?;
    if mouse {
        execute!(io::stdout(), EnableMouseCapture)?;
    }

    let output = BufWriter::with_capacity(BUFFER_BYTES, io::stdout());
    let terminal = ratatui::Terminal::new(CrosstermBackend::new(output))?;
    Ok(ManuallyDrop::new(terminal))
}

/// Gives the terminal back, if it is taken.
pub fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        // A terminal that has gone needs no restoring.
        let _ = execute!(
            io::stdout(),
            DisableMouseCapture,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = crossterm::terminal::disable_raw_mode();
    }
}

/// Copies text to the clipboard by OSC 52, which works over SSH.
pub fn copy(text: &str) -> io::Result<()> {
    execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
}
