//! The explorer in a real pseudo-terminal. It waits for text, and never sleeps.

use std::io::{Read, Write};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::home::{BINARY, Home};

/// The screen, and every byte that made it.
type Seen = (vt100::Parser, Vec<u8>);

pub struct Terminal {
    pub child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    shared: Arc<(Mutex<Seen>, Condvar)>,
    _master: Box<dyn MasterPty + Send>,
}

impl Terminal {
    pub fn start(home: &Home, line: &str, (cols, rows): (u16, u16)) -> Self {
        let pair = portable_pty::native_pty_system()
            .openpty(PtySize {
                rows,
                cols,
                ..PtySize::default()
            })
            .unwrap();
        let mut command = CommandBuilder::new(BINARY);
        command.args(shlex::split(line).unwrap());
        command.cwd(home.path(""));
        home.env()
            .into_iter()
            .for_each(|(name, value)| command.env(name, value));
        command.env("TERM", "xterm-256color");
        command.env("VISUAL", "./editor");
        command.env(
            "PATH",
            format!(
                "{}:{}",
                home.path("bin").display(),
                std::env::var("PATH").unwrap()
            ),
        );
        let child = pair.slave.spawn_command(command).unwrap();
        let shared = Arc::new((
            Mutex::new((
                vt100::Parser::new(rows.try_into().unwrap(), cols.try_into().unwrap(), 0),
                Vec::new(),
            )),
            Condvar::new(),
        ));
        let (mut output, reader) = (pair.master.try_clone_reader().unwrap(), Arc::clone(&shared));
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(count @ 1..) = output.read(&mut buffer) {
                let (parser, raw) = &mut *reader.0.lock().unwrap();
                parser.process(&buffer[..count]);
                raw.extend_from_slice(&buffer[..count]);
                reader.1.notify_all();
            }
        });
        Self {
            child,
            keyboard: pair.master.take_writer().unwrap(),
            shared,
            _master: pair.master,
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits until `holds` of the screen and of all the bytes so far, and gives the screen's text.
    pub fn until(&self, what: &str, holds: impl Fn(&vt100::Screen, &[u8]) -> bool) -> String {
        let (state, patience) = (self.shared.0.lock().unwrap(), Duration::from_secs(300));
        let (state, waited) = self
            .shared
            .1
            .wait_timeout_while(state, patience, |(parser, raw)| {
                !holds(parser.screen(), raw)
            })
            .unwrap();
        let text = state.0.screen().contents();
        drop(state);
        assert!(!waited.timed_out(), "never saw {what}:\n{text}");
        text
    }

    pub fn see(&mut self, text: &str) -> &mut Self {
        self.until(text, |screen, _| screen.contents().contains(text));
        self
    }

    /// The exit status, once the terminal is as it was.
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
