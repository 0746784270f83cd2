//! All that could block runs on other threads, and comes back as an update to the app.

use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;

use super::app::App;
use crate::commands::{Env, News, Watch};
use crate::process::Control;

/// How often the workspace is looked at for news.
const LOOK_EVERY: Duration = Duration::from_millis(100);

pub type Update = Box<dyn FnOnce(&mut App) + Send>;

pub struct Task {
    pub work: Box<dyn FnOnce() -> Update + Send>,
    lane: Lane,
}

/// Where a task runs.
pub enum Lane {
    /// Short writes share a thread, so that they run in the order in which they were asked for.
    InOrder,
    /// The task gets a thread of its own.
    Parallel,
}

impl Task {
    /// `work` runs on another thread, and `finish` then gives its result to the app.
    pub fn new<T: Send + 'static>(
        lane: Lane,
        work: impl FnOnce() -> T + Send + 'static,
        finish: impl FnOnce(&mut App, T) + Send + 'static,
    ) -> Self {
        let work = Box::new(move || -> Update {
            let result = work();
            Box::new(move |app| finish(app, result))
        });
        Self { work, lane }
    }

    fn run(self, updates: &UnboundedSender<Update>) {
        let update = (self.work)();
        // Nothing receives the update once the user has left.
        let _ = updates.send(update);
    }
}

pub struct Workers {
    updates: UnboundedSender<Update>,
    in_order: mpsc::Sender<Task>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub fn start(env: &Env, updates: UnboundedSender<Update>) -> Self {
        let (in_order, queue) = mpsc::channel();
        let threads = vec![
            spawn_writer(queue, updates.clone()),
            spawn_watcher(Watch::new(&env.workspace), updates.clone()),
        ];

        Self {
            updates,
            in_order,
            threads,
        }
    }

    pub fn run(&mut self, task: Task) {
        self.threads.retain(|thread| !thread.is_finished());

        match task.lane {
            Lane::InOrder => _ = self.in_order.send(task),
            Lane::Parallel => {
                let updates = self.updates.clone();
                self.threads.push(thread::spawn(move || task.run(&updates)));
            }
        }
    }

    /// Cancels all work, and waits until what the user wrote is stored. The receiver of the updates
    /// must be gone, since that is what ends the watcher.
    pub fn stop(self, control: &Control) {
        control.cancel();
        drop(self.in_order);
        for thread in self.threads {
            let _ = thread.join();
        }
    }
}

fn spawn_writer(queue: mpsc::Receiver<Task>, updates: UnboundedSender<Update>) -> JoinHandle<()> {
    thread::spawn(move || {
        for task in queue {
            task.run(&updates);
        }
    })
}

fn spawn_watcher(mut watch: Watch, updates: UnboundedSender<Update>) -> JoinHandle<()> {
    thread::spawn(move || {
        while !updates.is_closed() {
            for news in watch.look() {
                let _ = updates.send(update_for(news));
            }
            thread::sleep(LOOK_EVERY);
        }
    })
}

/// Turns what the watch has seen into an update.
pub fn update_for(news: News) -> Update {
    Box::new(|app| match news {
        News::Running(is_running) => app.receive_running(is_running),
        News::Jobs(jobs) => app.receive_jobs(jobs),
        News::Status(status) => app.receive_status(*status),
        News::Causes(causes) => app.receive_causes(causes),
        News::Failed(error) => app.fail(&error),
    })
}
