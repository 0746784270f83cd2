//! The records of a finding's witnesses.

use super::{Stored, object};
use crate::domain::{NetEffect, RealFunction, Testimony, Toll, Witness};

object!(Testimony {
    "since" => since: Option<String>,
    "searched" => searched: Vec<String>,
    "witnesses" => witnesses: Vec<Witness>,
    "obstacle" => obstacle: Option<String>,
    "net" => net: Option<NetEffect>,
});

object!(Witness {
    "function" => function: RealFunction,
    "gap" => gap: u64,
});

object!(RealFunction {
    "project" => project: String,
    "licence" => licence: Option<String>,
    "is_own" => is_own: bool,
    "file" => file: String,
    "name" => name: String,
});

object!(NetEffect {
    "projects" => projects: u64,
    "plain" => plain: u64,
    "toggled" => toggled: u64,
    "smaller" => smaller: u64,
    "larger" => larger: u64,
});

object!(Toll {
    "bytes" => bytes: u64,
    "functions" => functions: u64,
    "projects" => projects: u64,
});
