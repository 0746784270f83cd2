use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The bytes of one object file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sizes {
    /// The sections that are loaded and not empty, by name.
    pub sections: BTreeMap<String, Section>,
    /// By symbol.
    pub functions: BTreeMap<String, u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub class: Class,
    pub bytes: u64,
}

impl Sizes {
    pub fn class(&self, class: Class) -> u64 {
        self.total(|other| other == class)
    }

    pub fn judged(&self, measure: &Measure) -> u64 {
        self.total(|class| measure.counts(class))
    }

    fn total(&self, counts: impl Fn(Class) -> bool) -> u64 {
        let counted = self.sections.values().filter(|section| counts(section.class));
        counted.fold(0, |sum, section| sum.saturating_add(section.bytes))
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Class {
    Code,
    Rodata,
    Data,
    Bss,
    Unwind,
    Other,
}

/// The classes that add up to the judged size.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Measure(pub Vec<Class>);

impl Measure {
    pub fn counts(&self, class: Class) -> bool {
        self.0.contains(&class)
    }
}

impl Default for Measure {
    fn default() -> Self {
        Self(vec![Class::Code, Class::Rodata, Class::Data])
    }
}
