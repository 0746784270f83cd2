//! The explorer in a real pseudo-terminal. It waits for text, and never sleeps.

use std::io::{Read, Write};
use std::sync::{Arc, Condvar, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::home::{BINARY, Home, PATIENCE};

pub struct Terminal {
    pub child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    monitor: Arc<Monitor>,
    /// Dropping this would close the terminal.
    _master: Box<dyn MasterPty + Send>,
}

impl Terminal {
    /// Starts bloathound with the arguments in `line`, in a window of this size.
    pub fn start(home: &Home, line: &str, (cols, rows): (u16, u16)) -> Self {
        let size = PtySize {
            rows,
            cols,
            ..PtySize::default()
        };
        let pty = portable_pty::native_pty_system().openpty(size).unwrap();
        let child = pty.slave.spawn_command(command(home, line)).unwrap();

        let monitor = Arc::new(Monitor::new(size));
        let output = pty.master.try_clone_reader().unwrap();
        std::thread::spawn({
            let monitor = Arc::clone(&monitor);
            move || monitor.follow(output)
        });

        Self {
            child,
            keyboard: pty.master.take_writer().unwrap(),
            monitor,
            _master: pty.master,
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits until the screen shows `text`.
    pub fn see(&mut self, text: &str) -> &mut Self {
        self.until(text, |screen, _| screen.contents().contains(text));
        self
    }

    /// Waits until `holds` is true of the screen and all the bytes so far. It gives the screen's
    /// text.
    pub fn until(&self, what: &str, holds: impl Fn(&vt100::Screen, &[u8]) -> bool) -> String {
        let must_wait = |seen: &mut Seen| !holds(seen.parser.screen(), &seen.bytes);
        let seen = self.monitor.seen.lock().unwrap();
        let (seen, waited) = self
            .monitor
            .changed
            .wait_timeout_while(seen, PATIENCE, must_wait)
            .unwrap();

        // The lock is let go first, so that a failure does not poison it.
        let text = seen.parser.screen().contents();
        drop(seen);
        assert!(!waited.timed_out(), "never saw {what}:\n{text}");
        text
    }

    /// Waits until the terminal is as it was at the start, and gives the exit status.
    pub fn end(&mut self) -> u32 {
        self.until("the plain screen", |screen, _| {
            !screen.alternate_screen() && !screen.hide_cursor()
        });
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
        }
    }
}

/// A test can stand in for the editor with a script `editor`, and for other tools with `bin/NAME`.
fn command(home: &Home, line: &str) -> CommandBuilder {
    let mut command = CommandBuilder::new(BINARY);
    command.args(shlex::split(line).unwrap());
    command.cwd(home.path(""));

    for (name, value) in home.env() {
        command.env(name, value);
    }
    command.env("TERM", "xterm-256color");
    command.env("VISUAL", "./editor");
    command.env("PATH", home.search_path("bin"));
    command
}

/// What the terminal shows. One thread updates it, and the test waits on it.
struct Monitor {
    seen: Mutex<Seen>,
    changed: Condvar,
}

/// The screen, and every byte that made it.
struct Seen {
    parser: vt100::Parser,
    bytes: Vec<u8>,
}

impl Monitor {
    fn new(size: PtySize) -> Self {
        let rows = size.rows.try_into().unwrap();
        let columns = size.cols.try_into().unwrap();
        let seen = Seen {
            parser: vt100::Parser::new(rows, columns, 0),
            bytes: Vec::new(),
        };

        Self {
            seen: Mutex::new(seen),
            changed: Condvar::new(),
        }
    }

    /// Puts `output` on the screen until it ends.
    fn follow(&self, mut output: impl Read) {
        let mut buffer = [0; 1 << 16];
        while let Ok(count @ 1..) = output.read(&mut buffer) {
            let mut seen = self.seen.lock().unwrap();
            seen.parser.process(&buffer[..count]);
            seen.bytes.extend_from_slice(&buffer[..count]);
            self.changed.notify_all();
        }
    }
}
