//! What the tests and the benchmarks share.

pub mod channel;
pub mod home;
pub mod kills;
pub mod mock;
pub mod runners;
pub mod sanitize;
pub mod terminal;
