//! Collects a child's standard output and standard error on one thread, so that neither pipe fills and blocks it.

use std::fs::File;
use std::io::Read;
use std::mem;
use std::os::fd::OwnedFd;
use std::process::Child;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};

const BUFFER_SIZE: usize = 16 << 10;

/// clang writes its messages a few bytes at a time, and waking for each write would be half of our own CPU time.
/// So after this many short reads, each further one is followed by a pause in which the pipe fills.
const SHORT_READS_WITHOUT_PAUSE: u32 = 8;
const PAUSE_AFTER_SHORT_READ: Duration = Duration::from_millis(1);

pub(super) struct Streams {
    /// Standard output, and then standard error.
    streams: [Stream; 2],
    short_reads: u32,
}

struct Stream {
    /// This is `None` once the pipe has closed.
    pipe: Option<File>,
    bytes: Vec<u8>,
}

impl Streams {
    pub fn take_from(child: &mut Child) -> Self {
        let stdout = Stream::new(child.stdout.take());
        let stderr = Stream::new(child.stderr.take());
        Self {
            streams: [stdout, stderr],
            short_reads: 0,
        }
    }

    /// Waits up to `timeout` for a pipe to have output or to close, and reads once from each that does.
    /// Returns whether any did.
    pub fn read(&mut self, timeout: Duration) -> bool {
        let ready = self.wait_until_ready(timeout);
        for &index in &ready {
            let count = self.streams[index].read_once();
            if 0 < count && count < BUFFER_SIZE {
                self.note_short_read();
            }
        }
        !ready.is_empty()
    }

    pub fn has_open_pipe(&self) -> bool {
        self.streams.iter().any(|stream| stream.pipe.is_some())
    }

    pub fn bytes_read(&self) -> usize {
        self.streams.iter().map(|stream| stream.bytes.len()).sum()
    }

    pub fn take_stdout_and_stderr(&mut self) -> (Vec<u8>, Vec<u8>) {
        let [stdout, stderr] = &mut self.streams;
        (mem::take(&mut stdout.bytes), mem::take(&mut stderr.bytes))
    }

    /// Returns the indices of the streams that can be read without blocking.
    fn wait_until_ready(&self, timeout: Duration) -> Vec<usize> {
        let mut indices = Vec::new();
        let mut polled = Vec::new();
        for (index, stream) in self.streams.iter().enumerate() {
            if let Some(pipe) = &stream.pipe {
                indices.push(index);
                polled.push(PollFd::new(pipe, PollFlags::IN));
            }
        }

        let timeout = Timespec::try_from(timeout).unwrap_or_default();
        if polled.is_empty() || rustix::event::poll(&mut polled, Some(&timeout)).is_err() {
            return Vec::new();
        }

        std::iter::zip(indices, polled)
            .filter(|(_, pipe)| !pipe.revents().is_empty())
            .map(|(index, _)| index)
            .collect()
    }

    fn note_short_read(&mut self) {
        self.short_reads = self.short_reads.saturating_add(1);
        if self.short_reads > SHORT_READS_WITHOUT_PAUSE {
            std::thread::sleep(PAUSE_AFTER_SHORT_READ);
        }
    }
}

impl Stream {
    fn new(pipe: Option<impl Into<OwnedFd>>) -> Self {
        Self {
            pipe: pipe.map(|pipe| File::from(pipe.into())),
            bytes: Vec::new(),
        }
    }

    /// Returns how many bytes were read. The end of the output closes the pipe, and so does an error.
    fn read_once(&mut self) -> usize {
        let Some(pipe) = &mut self.pipe else {
            return 0;
        };

        let mut buffer = [0; BUFFER_SIZE];
        let count = pipe.read(&mut buffer).unwrap_or(0);
        self.bytes.extend_from_slice(&buffer[..count]);
        if count == 0 {
            self.pipe = None;
        }
        count
    }
}
