//! The words by which a config names kinds of comparison and classes of section.
//!
//! They are spelt out here so that the domain's types need not know of serde, and can be renamed
//! without breaking a config.

use serde::{Deserialize, Serialize};

use crate::domain::{Class, Kind};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct KindName(#[serde(with = "KindWords")] pub Kind);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ClassName(#[serde(with = "ClassWords")] pub Class);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Kind", rename_all = "kebab-case")]
enum KindWords {
    Version,
    Pipeline,
    DeadCode,
    Cross,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Class", rename_all = "kebab-case")]
enum ClassWords {
    Code,
    Rodata,
    Data,
    Bss,
    Unwind,
    Other,
}
