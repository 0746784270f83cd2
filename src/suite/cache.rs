//! Keeps what has been worked out of real code in the user's cache, for every workspace to use.
//!
//! Each question has one file. An answer counts only while its inputs are the same, so that of a
//! rebuilt compiler takes the place of the old one. The folder may be deleted at any time.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Raise this when any answer is worked out or written in another way.
const METHOD: u32 = 1;

pub(super) struct Cache {
    folder: PathBuf,
    /// A lock for each question that is being answered, so that two workers don't both do that.
    under_way: Mutex<HashMap<PathBuf, Arc<Mutex<()>>>>,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            under_way: Mutex::default(),
        }
    }

    /// Hands `work` the answer that is kept, if there is one for these inputs. `work` gives what the
    /// caller wants, and a new answer if there is one to keep. It must not start parallel work.
    pub fn with<Answer: Serialize + DeserializeOwned, T>(
        &self,
        question: impl Serialize,
        inputs: &str,
        work: impl FnOnce(Option<Answer>) -> Result<(T, Option<Answer>)>,
    ) -> Result<T> {
        let name = blake3::hash(&serde_json::to_vec(&(METHOD, question))?).to_hex();
        let path = self.folder.join(&name[..2]).join(&name[2..32]);

        let lock = Arc::clone(self.under_way.lock().entry(path.clone()).or_default());
        let _turn = lock.lock();

        let kept = read::<(String, Answer)>(&path).filter(|(known, _)| known == inputs);
        let result = work(kept.map(|(_, answer)| answer));

        // An answer that can't be written is only worked out again.
        if let Ok((_, Some(answer))) = &result
            && let Err(error) = write(&path, &(inputs, answer))
        {
            tracing::debug!("not kept: {error:#}");
        }
        self.under_way.lock().remove(&path);
        Ok(result?.0)
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let json = zstd::decode_all(fs::File::open(path).ok()?).ok()?;
    serde_json::from_slice(&json).ok()
}

/// The file is renamed into place, so that no other process reads half of it.
fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    let packed = zstd::bulk::compress(&serde_json::to_vec(value)?, 1)?;
    let partial = path.with_extension(format!("{:x}", rand::random::<u32>()));

    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let written = fs::write(&partial, packed).and_then(|()| fs::rename(&partial, path));
    if written.is_err() {
        fs::remove_file(partial)?;
    }
    Ok(written?)
}
