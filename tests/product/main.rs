//! The product, tested from outside. They are one binary, so that they link once.

mod builtin;
mod campaign;
mod check;
mod cluster;
mod explorer;
mod faults;
mod formats;
mod generators;
mod languages;
mod layers;
mod limits;
mod merge;
mod mishaps;
mod models;
mod mutations;
mod properties;
mod reduce;
mod report;
mod scan;
mod store;
mod support;
mod triage;
