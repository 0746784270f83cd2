//! Carries a candidate from a tool's test script to this process, and the answer back.
//!
//! A question is the length of a source, in eight little-endian bytes, and then the source. The
//! answer is one byte.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use anyhow::Result;

use crate::domain::Hint;
use crate::language::LARGEST_SOURCE;
use crate::process::{Control, Scratch};

const PASSES: u8 = b'y';
const FAILS: u8 = b'n';

/// Says whether a source passes. It should give up once its `Control` is cancelled.
type Test<'a> = &'a (dyn Fn(Vec<u8>, Control) -> bool + Sync);

/// The side of the socket that answers.
pub struct Server {
    listener: UnixListener,
    address: PathBuf,
    /// The socket is in this folder, which is removed when it is dropped.
    _folder: Scratch,
}

impl Server {
    pub fn bind() -> Result<Self> {
        let folder = Scratch::new()?;
        // The name is short because the path of a socket must be.
        let address = folder.path().join("s");
        let listener = UnixListener::bind(&address).hint(
            || "can't make a socket".to_owned(),
            "set TMPDIR to a shorter path",
        )?;

        Ok(Self {
            listener,
            address,
            _folder: folder,
        })
    }

    pub fn address(&self) -> &Path {
        &self.address
    }

    /// Answers each question on a thread of its own for as long as `work` runs, and then cancels
    /// the tests that are still running.
    pub fn answer_during<T>(&self, work: impl FnOnce() -> T, control: &Control, test: Test) -> T {
        let has_ended = AtomicBool::new(false);
        let tests = control.child();

        thread::scope(|scope| {
            scope.spawn(|| {
                for stream in self.listener.incoming().flatten() {
                    if has_ended.load(Ordering::SeqCst) {
                        break;
                    }
                    scope.spawn(|| answer(stream, &tests, test));
                }
            });

            let result = work();

            has_ended.store(true, Ordering::SeqCst);
            tests.cancel();
            // One more connection wakes the listener, so that it sees the end.
            drop(UnixStream::connect(&self.address));
            result
        })
    }
}

fn answer(stream: UnixStream, parent: &Control, test: Test) -> io::Result<()> {
    let control = parent.child();
    let source = read_question(&stream)?;

    thread::scope(|scope| {
        // A tool kills the scripts that it no longer needs, and then this read returns.
        scope.spawn(|| {
            let _ = (&stream).read(&mut [0]);
            control.cancel();
        });

        let passes = test(source, control.clone());
        let reply = if passes { PASSES } else { FAILS };
        let _ = (&stream).write_all(&[reply]);
        stream.shutdown(Shutdown::Both)
    })
}

fn read_question(mut stream: &UnixStream) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    stream.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length).min(LARGEST_SOURCE as u64);

    let mut source = Vec::new();
    stream.take(length).read_to_end(&mut source)?;
    Ok(source)
}

/// Asks whether `file` passes. This is the script's side of the socket.
pub fn ask(socket: &Path, file: &Path) -> io::Result<bool> {
    let source = std::fs::read(file)?;
    let mut question = (source.len() as u64).to_le_bytes().to_vec();
    question.extend(source);

    let mut stream = UnixStream::connect(socket)?;
    stream.write_all(&question)?;

    let mut reply = [0];
    stream.read_exact(&mut reply)?;
    Ok(reply == [PASSES])
}
