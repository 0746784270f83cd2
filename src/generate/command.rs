//! The user's own command, which prints a program.

use std::sync::Arc;

use super::outside::{self, Outside};
use super::{Candidate, Generator, Habits, Order};
use crate::domain::{Build, Language, Origin, Program, Seed};
use crate::process::Scratch;

#[derive(Debug, Clone)]
pub struct Entry {
    pub name: String,
    /// With a place for `{seed}`.
    pub command: Build,
    pub language: Language,
}

pub fn create(entry: &Entry) -> Arc<dyn Generator> {
    let own = entry.clone();
    let write = move |order: &Order, seed: Seed| {
        // Most generators take 32 bits, and some take 0 to mean any.
        let seed = Seed(seed.0 % i32::MAX as u64 + 1);
        let words = own
            .command
            .words()
            .iter()
            .map(|word| word.replace("{seed}", &seed.0.to_string()));
        let source = outside::run(
            order.lab,
            &Build::from_words(words.collect()),
            &Scratch::new()?,
        )?;
        anyhow::ensure!(
            !source.trim_ascii().is_empty(),
            "`{}` printed nothing",
            own.command
        );
        Ok(Candidate::new(
            Program::single(own.language, source, Origin::by(&own.name, seed)),
            Vec::new(),
        ))
    };
    Outside::create(
        &entry.name,
        entry.language,
        Habits {
            weight: 4,
            ..Habits::default()
        },
        Box::new(write),
    )
}
