//! Watches a workspace for changes, whichever process makes them.

use std::time::Instant;

use anyhow::Result;

use super::Workspace;
use crate::domain::{CampaignStatus, Cause, JobId};
use crate::store::{Key, Store};

/// After reading the inbox, the watch rests for so many times as long as that took.
const REST: u32 = 30;

pub enum News {
    /// Whether any process owns the campaign.
    Running(bool),
    /// The jobs on Slurm that are not over.
    Jobs(Vec<JobId>),
    Status(Box<CampaignStatus>),
    Causes(Vec<Cause>),
    /// The workspace can't be read. The same error is told only once.
    Failed(anyhow::Error),
}

pub struct Watch {
    workspace: Workspace,
    store: Option<Store>,
    /// What was last seen of each thing.
    is_running: bool,
    stamp: Option<i64>,
    revision: Option<u64>,
    error: String,
    inbox_due: Instant,
}

impl Watch {
    pub fn new(workspace: &Workspace) -> Self {
        Self {
            workspace: workspace.clone(),
            store: None,
            is_running: false,
            stamp: None,
            revision: None,
            error: String::new(),
            inbox_due: Instant::now(),
        }
    }

    /// What has changed since the last look.
    pub fn look(&mut self) -> Vec<News> {
        let mut news = Vec::new();

        let is_running = self.workspace.is_running();
        if is_running != self.is_running {
            self.is_running = is_running;
            news.push(News::Running(is_running));
        }

        if let Err(error) = self.read(&mut news)
            && self.error != error.to_string()
        {
            self.error = error.to_string();
            news.push(News::Failed(error));
        }
        news
    }

    fn read(&mut self, news: &mut Vec<News>) -> Result<()> {
        if self.store.is_none() {
            self.store = self.workspace.open()?;
        }
        let Some(store) = &self.store else {
            return Ok(());
        };

        let stamp = Some(store.stamp()?);
        if stamp != self.stamp {
            self.stamp = stamp;
            let jobs = store.get(Key::JOBS)?.unwrap_or_default();
            let at_work = jobs.iter().filter(|job| !job.is_over).map(|job| job.job);
            news.push(News::Jobs(at_work.collect()));
            news.push(News::Status(Box::new(store.live()?)));
        }

        let revision = store.get(Key::REVISION)?;
        let started = Instant::now();
        if revision != self.revision && started >= self.inbox_due {
            news.push(News::Causes(store.causes()?));
            self.revision = revision;
            self.inbox_due = started + started.elapsed() * REST;
        }
        Ok(())
    }
}
