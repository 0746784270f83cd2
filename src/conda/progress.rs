//! Says how far an installation has come.

use parking_lot::Mutex;
use rattler::install::{Reporter, Transaction};
use rattler_conda_types::{PrefixRecord, RepoDataRecord};

use crate::process::Control;

pub(super) struct Progress {
    name: String,
    packages: usize,
    control: Control,
    done: Mutex<Done>,
}

#[derive(Default)]
struct Done {
    /// How many bytes each download has brought.
    downloads: Vec<u64>,
    packages: usize,
}

impl Progress {
    pub fn new(name: &str, packages: usize, control: &Control) -> Self {
        Self {
            name: name.to_owned(),
            packages,
            control: control.clone(),
            done: Mutex::default(),
        }
    }

    fn update(&self, change: impl FnOnce(&mut Done)) {
        let mut done = self.done.lock();
        change(&mut done);

        let megabytes = done.downloads.iter().sum::<u64>() >> 20;
        self.control.report(format!(
            "{}, {} of {} packages, {megabytes} MB",
            self.name, done.packages, self.packages
        ));
    }
}

#[rustfmt::skip]
impl Reporter for Progress {
    fn on_download_start(&self, _: usize) -> usize {
        let downloads = &mut self.done.lock().downloads;
        downloads.push(0);
        downloads.len() - 1
    }

    fn on_download_progress(&self, download: usize, bytes: u64, _: Option<u64>) {
        self.update(|done| done.downloads[download] = bytes);
    }

    fn on_link_complete(&self, _: usize) {
        self.update(|done| done.packages += 1);
    }

    // The trait has no defaults, and the rest is of no interest.
    fn on_transaction_start(&self, _: &Transaction<PrefixRecord, RepoDataRecord>) {}
    fn on_transaction_operation_start(&self, _: usize) {}
    fn on_populate_cache_start(&self, _: usize, _: &RepoDataRecord) -> usize { 0 }
    fn on_validate_start(&self, _: usize) -> usize { 0 }
    fn on_validate_complete(&self, _: usize) {}
    fn on_download_completed(&self, _: usize) {}
    fn on_populate_cache_complete(&self, _: usize) {}
    fn on_unlink_start(&self, _: usize, _: &PrefixRecord) -> usize { 0 }
    fn on_unlink_complete(&self, _: usize) {}
    fn on_link_start(&self, _: usize, _: &RepoDataRecord) -> usize { 0 }
    fn on_transaction_operation_complete(&self, _: usize) {}
    fn on_transaction_complete(&self) {}
    fn on_post_link_start(&self, _: &str, _: &str) -> usize { 0 }
    fn on_post_link_complete(&self, _: usize, _: bool) {}
    fn on_pre_unlink_start(&self, _: &str, _: &str) -> usize { 0 }
    fn on_pre_unlink_complete(&self, _: usize, _: bool) {}
}
