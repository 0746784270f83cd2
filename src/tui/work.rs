//! All that could block runs on other threads, and comes back as an update to the app.

use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;

use super::app::App;
use crate::commands::{Env, News, Watch};
use crate::process::Control;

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
    pub fn start(env: &Env, updates: UnboundedSender<Update>) -> Self {
        let (in_order, queue) = mpsc::channel::<Task>();
        let (writer, watcher, mut watch) =
            (updates.clone(), updates.clone(), Watch::new(&env.workspace));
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
                        .map(update_for)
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

/// Turns what the watch has seen into an update.
pub fn update_for(news: News) -> Update {
    Box::new(|app| match news {
        News::Running(is_running) => app.receive_running(is_running),
        News::Jobs(jobs) => app.receive_jobs(jobs),
        News::Status(status) => app.receive_live(*status),
        News::Causes(causes) => app.receive_causes(causes),
        News::Failed(error) => app.fail(&error),
    })
}
