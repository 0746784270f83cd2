//! The product, tested from outside. They are one binary, so that they link once.

mod builtin;
mod campaign;
mod check;
mod cluster;
mod explorer;
mod faults;
mod generators;
mod languages;
mod layers;
mod merge;
mod models;
mod mutations;
mod reduce;
mod report;
mod scan;
mod store;
mod support;
mod triage;
