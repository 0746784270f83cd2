//! Fresh identifiers.
//!
//! A caller offers a few names that suit the thing to be named. No name is offered both at file
//! scope and within a function, so a local never hides a global.

use std::collections::HashSet;

use super::Writer;

impl Writer {
    /// A random one of `names` that is still free at file scope.
    pub fn global_name(&mut self, names: &[&str]) -> String {
        let start = self.pick_index(names.len());
        take_free_name(&mut self.global_names, names, start)
    }

    /// The first of `names` that this function has not used.
    pub fn local_name(&mut self, names: &[&str]) -> String {
        take_free_name(&mut self.function.names, names, 0)
    }
}

/// Takes the first free name from `start` on, wrapping round. When all are taken, it numbers the
/// name at `start`: `x2`, `x3` and so on.
fn take_free_name(taken: &mut HashSet<String>, names: &[&str], start: usize) -> String {
    let (before, from_start) = names.split_at(start);
    for &name in from_start.iter().chain(before) {
        if taken.insert(name.to_owned()) {
            return name.to_owned();
        }
    }

    let mut number = 2;
    loop {
        let name = format!("{}{number}", names[start]);
        if taken.insert(name.clone()) {
            return name;
        }
        number += 1;
    }
}
