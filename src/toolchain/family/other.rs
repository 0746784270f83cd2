//! A compiler that takes `-c FILE -o FILE`, and says nothing that we know about itself.

use super::{Driver, Level, Profile, clang, gcc};
use crate::domain::Build;

pub struct Other;

impl Driver for Other {
    fn profile(&self) -> &'static Profile {
        &Profile::OTHER
    }

    fn version(&self, _banner: &str) -> Option<String> {
        None
    }

    /// Nearly every compiler spells its levels `-O...`.
    fn level_in(&self, _build: &Build, word: &str) -> Option<Level> {
        word.starts_with("-O").then(|| Level {
            flag: word.to_owned(),
            short: word[1..].to_owned(),
            follows: None,
        })
    }

    /// It is most often a wrapper round one of these two.
    fn crash_title(&self, output: &str) -> Option<String> {
        gcc::Gcc
            .crash_title(output)
            .or_else(|| clang::Clang.crash_title(output))
    }
}
