//! Works out between which functions code may have moved from one build to another.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::object::Object;
use crate::domain::{NUMBERED, function_of, is_numbered};

/// A function of no more bytes only jumps to another, as gcc makes one of two identical ones do.
const LARGEST_THUNK: u64 = 8;

/// Each function, with the functions that it has an edge to.
type Graph<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

#[derive(Default)]
pub struct Moves<'a> {
    /// For each function, those that are smaller in the suspect, and whose bytes it may have taken.
    sources: Graph<'a>,
    /// For each function, those that it may have exchanged code with, whichever of them grew.
    links: Graph<'a>,
}

impl<'a> Moves<'a> {
    pub fn between(suspect: &'a Object, references: &'a [Object]) -> Self {
        let mut moves = Self::default();
        for reference in references {
            moves.add_between(suspect, reference);
        }
        moves
    }

    fn add_between(&mut self, suspect: &'a Object, reference: &'a Object) {
        let mut add = |taker: &'a str, giver: &'a str| {
            let taker = function_of(taker);
            let giver = function_of(giver);
            if taker == giver {
                return;
            }

            self.links.entry(taker).or_default().insert(giver);
            self.links.entry(giver).or_default().insert(taker);

            let has_shrunk = suspect.own_bytes(giver) < reference.own_bytes(giver);
            if has_shrunk && !NUMBERED.contains(&giver) {
                self.sources.entry(taker).or_default().insert(giver);
            }
        };

        // A callee that vanished went into its callers.
        for (caller, callee) in calls_to_missing(reference, suspect) {
            add(caller, callee);
        }
        // A callee that appeared came out of its callers.
        for (caller, callee) in calls_to_missing(suspect, reference) {
            add(callee, caller);
        }
        // Where two functions were folded, either may have got the code.
        for (first, second) in [folded(suspect, reference), folded(reference, suspect)].concat() {
            add(first, second);
            add(second, first);
        }
    }

    /// `function` with its sources, and with theirs, since an inlined callee brings its own callees
    /// along.
    pub fn sources_of(&self, function: &'a str) -> BTreeSet<&'a str> {
        reachable(&self.sources, function)
    }

    /// The sets of functions that are linked, directly or through others.
    pub fn groups(&self) -> Vec<BTreeSet<&'a str>> {
        let mut groups = Vec::new();
        let mut seen: HashSet<&str> = HashSet::new();
        for &function in self.links.keys() {
            if !seen.contains(function) {
                let group = reachable(&self.links, function);
                seen.extend(&group);
                groups.push(group);
            }
        }
        groups
    }
}

/// The callers and callees in `object` where `other` lacks the callee, or may mean something else
/// by its name.
fn calls_to_missing<'a>(object: &'a Object, other: &Object) -> Vec<(&'a str, &'a str)> {
    let is_missing = |symbol: &str| is_numbered(symbol) || !other.has(symbol);

    let mut calls = Vec::new();
    for (caller, callee) in &object.calls.sites {
        if is_missing(callee) {
            calls.push((caller.as_str(), callee.as_str()));
        }
    }
    if !object.calls.is_partial {
        return calls;
    }

    // Where the calls could not be decoded, any function may be the caller.
    let has_known_caller: HashSet<&str> = calls.iter().map(|&(_, callee)| callee).collect();
    let symbols = object.sizes.functions.keys();
    let names: Vec<&str> = symbols.map(|symbol| symbol.name.as_str()).collect();
    for &callee in &names {
        if is_missing(callee) && !has_known_caller.contains(callee) {
            calls.extend(names.iter().map(|&caller| (caller, callee)));
        }
    }
    calls
}

/// The pairs of functions that share their code in `object`, and not in `other`.
fn folded<'a>(object: &'a Object, other: &Object) -> Vec<(&'a str, &'a str)> {
    let mut pairs = Vec::new();
    for (alias, symbol) in &object.sizes.aliases {
        if other.sizes.aliases.get(alias) != Some(symbol) {
            pairs.push((alias.as_str(), symbol.name.as_str()));
        }
    }
    for (caller, callee) in &object.calls.sites {
        if is_thunk(object, caller) && !is_thunk(other, caller) {
            pairs.push((caller.as_str(), callee.as_str()));
        }
    }
    pairs
}

fn is_thunk(object: &Object, symbol: &str) -> bool {
    object.own_bytes(function_of(symbol)) <= LARGEST_THUNK
}

/// The functions that `start` leads to, with `start` among them.
fn reachable<'a>(graph: &Graph<'a>, start: &'a str) -> BTreeSet<&'a str> {
    let mut reached = BTreeSet::new();
    let mut to_visit = vec![start];
    while let Some(function) = to_visit.pop() {
        if reached.insert(function)
            && let Some(neighbours) = graph.get(function)
        {
            to_visit.extend(neighbours);
        }
    }
    reached
}
