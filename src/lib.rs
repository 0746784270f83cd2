//! The parts of the `bloathound` binary. They are public for its tests and benchmarks, and are no API.
#![doc(hidden)]

pub mod bisect;
pub mod campaign;
pub mod cli;
pub mod commands;
pub mod conda;
pub mod config;
pub mod corpus;
pub mod date;
pub mod domain;
pub mod explain;
pub mod generate;
pub mod guard;
pub mod http;
pub mod judge;
pub mod language;
pub mod llm;
pub mod mutate;
pub mod process;
pub mod reduce;
pub mod registry;
pub mod report;
pub mod scan;
pub mod size;
pub mod slurm;
pub mod store;
pub mod suite;
pub mod toolchain;
pub mod triage;
pub mod tui;
pub mod validate;
pub mod witness;
