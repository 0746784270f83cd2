//! All that could block runs on other threads, and comes back as an update to the app.

use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::mpsc::UnboundedSender;

use super::app::App;
use crate::commands::Hound;
use crate::process::Control;
use crate::store::{self, Key, Store};

const LOOK_EVERY: Duration = Duration::from_millis(100);

pub type Update = Box<dyn FnOnce(&mut App) + Send>;

pub struct Task {
    pub work: Box<dyn FnOnce() -> Update + Send>,
    /// Short writes run in the order in which they were asked for.
    pub in_order: bool,
}

pub struct Workers {
    updates: UnboundedSender<Update>,
    in_order: mpsc::Sender<Task>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub fn start(hound: &Hound, updates: UnboundedSender<Update>) -> Self {
        let (in_order, queue) = mpsc::channel::<Task>();
        let (writer, watcher, mut watch) = (updates.clone(), updates.clone(), Watch::new(hound));
        let threads = vec![
            std::thread::spawn(move || {
                queue
                    .iter()
                    .for_each(|task| drop(writer.send((task.work)())))
            }),
            std::thread::spawn(move || {
                while !watcher.is_closed() {
                    watch
                        .look()
                        .into_iter()
                        .for_each(|update| drop(watcher.send(update)));
                    std::thread::sleep(LOOK_EVERY);
                }
            }),
        ];
        Self {
            updates,
            in_order,
            threads,
        }
    }

    pub fn run(&mut self, task: Task) {
        self.threads.retain(|thread| !thread.is_finished());
        if task.in_order {
            let _ = self.in_order.send(task);
        } else {
            let updates = self.updates.clone();
            self.threads.push(std::thread::spawn(move || {
                drop(updates.send((task.work)()))
            }));
        }
    }

    /// Cancels all work, and waits until what the user wrote is stored. The updates' receiver must be gone.
    pub fn stop(self, control: &Control) {
        control.cancel();
        drop(self.in_order);
        self.threads
            .into_iter()
            .for_each(|thread| drop(thread.join()));
    }
}

/// Reads the workspace for changes, whichever process makes them.
pub struct Watch {
    hound: Hound,
    store: Option<Store>,
    stamp: Option<i64>,
    revision: Option<u64>,
    /// Reading a large inbox earns a longer rest.
    inbox_due: Instant,
    running: bool,
    complaint: String,
}

impl Watch {
    pub fn new(hound: &Hound) -> Self {
        Self {
            hound: hound.clone(),
            store: None,
            stamp: None,
            revision: None,
            inbox_due: Instant::now(),
            running: false,
            complaint: String::new(),
        }
    }

    pub fn look(&mut self) -> Vec<Update> {
        let mut updates: Vec<Update> = Vec::new();
        let running = store::is_running(self.hound.dir());
        if std::mem::replace(&mut self.running, running) != running {
            updates.push(Box::new(move |app| app.receive_running(running)));
        }
        if let Err(error) = self.read(&mut updates)
            && self.complaint != error.to_string()
        {
            self.complaint = error.to_string();
            updates.push(Box::new(move |app| app.fail(&error)));
        }
        updates
    }

    fn read(&mut self, updates: &mut Vec<Update>) -> Result<()> {
        if self.store.is_none() {
            self.store = Store::open(self.hound.dir())?;
        }
        let Some(store) = &self.store else {
            return Ok(());
        };
        let stamp = Some(store.stamp()?);
        if std::mem::replace(&mut self.stamp, stamp) != stamp {
            let (live, jobs) = (store.live()?, store.get(Key::JOBS)?.unwrap_or_default());
            let running = jobs
                .iter()
                .filter(|job| !job.is_over)
                .map(|job| job.job)
                .collect();
            updates.push(Box::new(move |app| app.receive_jobs(running)));
            updates.push(Box::new(move |app| app.receive_live(live)));
        }
        let (revision, started) = (store.get(Key::REVISION)?, Instant::now());
        if revision != self.revision && started >= self.inbox_due {
            let causes = store.causes()?;
            (self.revision, self.inbox_due) = (revision, started + started.elapsed() * 30);
            updates.push(Box::new(move |app| app.receive_causes(causes)));
        }
        Ok(())
    }
}
