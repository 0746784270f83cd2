//! The product, tested from outside. They are one binary, so that they link once.

mod builtin;
mod mutations;
mod support;
