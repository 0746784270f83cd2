//! The records of a program's language and origin.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Stored, object};
use crate::domain::{
    Author, Change, Custom, Exchange, GeneratorId, Language, Origin, ProgramId, RealFunction, Seed,
};

/// What stands in the place of a generator for real code. No generator may have this name.
const REAL_CODE: &str = "scan";

object!(Origin {
    "generator" => author: Author,
    "seeded_by" => seeded_by: Option<GeneratorId>,
    "seed" => seed: Option<Seed>,
    "parent" => parent: Option<ProgramId>,
    "change" => change: Option<Change>,
    "file" => file: Option<String>,
    "cut_from" => cut_from: Option<Arc<RealFunction>>,
    "options" => options: Vec<String>,
    "relaxations" => relaxations: Vec<String>,
    "model" => model: Option<String>,
    "exchange" => exchange: Option<Arc<Exchange>>,
});

object!(Exchange {
    "prompt" => prompt: String,
    "reply" => reply: String,
    "prompt_tokens" => prompt_tokens: u64,
    "reply_tokens" => reply_tokens: u64,
    "seconds" => seconds: f64,
    "adds_dead_code" => adds_dead_code: bool,
});

object!(Custom {
    "name" => name: String,
    "suffix" => suffix: String,
    "syntax" => syntax: String,
});

impl Stored for Author {
    type Record = Option<String>;

    fn to_record(&self) -> Option<String> {
        match self {
            Self::User => None,
            Self::RealCode => Some(REAL_CODE.to_owned()),
            Self::Generator(id) => Some(id.to_record()),
        }
    }

    fn from_record(record: Option<String>) -> Self {
        match record {
            None => Self::User,
            Some(name) if name == REAL_CODE => Self::RealCode,
            Some(name) => Self::Generator(GeneratorId::from_record(name)),
        }
    }
}

/// The name of a generator can't have a `/`, though that of a model can.
impl Stored for GeneratorId {
    type Record = String;

    fn to_record(&self) -> String {
        match &self.model {
            Some(model) => format!("{}/{model}", self.name),
            None => self.name.clone(),
        }
    }

    fn from_record(record: String) -> Self {
        match record.split_once('/') {
            Some((name, model)) => Self::asking(name, model),
            None => Self::new(&record),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeRecord {
    Mutation(String),
    Edit,
    Reduction(String),
}

impl Stored for Change {
    type Record = ChangeRecord;

    fn to_record(&self) -> ChangeRecord {
        match self {
            Self::Mutation(name) => ChangeRecord::Mutation(name.clone()),
            Self::Edit => ChangeRecord::Edit,
            Self::Reduction(pass) => ChangeRecord::Reduction(pass.clone()),
        }
    }

    fn from_record(record: ChangeRecord) -> Self {
        match record {
            ChangeRecord::Mutation(name) => Self::Mutation(name),
            ChangeRecord::Edit => Self::Edit,
            ChangeRecord::Reduction(pass) => Self::Reduction(pass),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum LanguageRecord {
    BuiltIn(String),
    Custom(<Custom as Stored>::Record),
}

impl Stored for Language {
    type Record = LanguageRecord;

    fn to_record(&self) -> LanguageRecord {
        match self {
            Self::Custom(custom) => LanguageRecord::Custom(custom.to_record()),
            built_in => LanguageRecord::BuiltIn(built_in.name().to_owned()),
        }
    }

    fn from_record(record: LanguageRecord) -> Self {
        match record {
            LanguageRecord::Custom(custom) => Self::custom(Custom::from_record(custom)),
            LanguageRecord::BuiltIn(name) => language_named(name),
        }
    }
}

/// A language that only a later release has built in is shown like one from a config.
fn language_named(name: String) -> Language {
    let built_in = Language::BUILT_IN
        .into_iter()
        .find(|known| known.name() == name);

    built_in.unwrap_or_else(|| {
        Language::custom(Custom {
            suffix: "txt".to_owned(),
            syntax: name.clone(),
            name,
        })
    })
}

impl Stored for Seed {
    type Record = u64;

    fn to_record(&self) -> u64 {
        self.0
    }

    fn from_record(record: u64) -> Self {
        Self(record)
    }
}

impl Stored for ProgramId {
    type Record = String;

    fn to_record(&self) -> String {
        self.as_str().to_owned()
    }

    fn from_record(record: String) -> Self {
        record.into()
    }
}
