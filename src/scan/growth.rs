//! Picks the functions of a unit that really grew.
//!
//! Code moves between functions when a compiler inlines, clones, outlines or folds them. A function that only took in
//! the bytes of another has not grown, so it is judged together with those that it exchanged code with.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::domain::{Measure, Measurement, NUMBERED, Sizes, Threshold, function_of, is_numbered};
use crate::size::{self, Calls};

/// A larger group is much of its file, and is left to the file's own finding.
const LARGEST_GROUP: usize = 12;
/// A function this small only jumps to another, as gcc makes one of two identical functions do.
const THUNK: u64 = 8;

/// A measure for each function, or group of them, that passes `threshold`. The suspect is the first of `sides`.
pub fn grown(sides: &[&Measurement], whole: &Measure, threshold: Threshold) -> Vec<Measure> {
    let objects: Vec<Object> = sides.iter().filter_map(|side| Object::of(side)).collect();
    let [suspect, references @ ..] = &objects[..] else {
        return Vec::new();
    };
    let moves = Moves::between(suspect, references);

    let passes = |measure: &Measure| {
        let least = references
            .iter()
            .filter_map(|reference| reference.sizes.judged(measure))
            .min();
        suspect
            .sizes
            .judged(measure)
            .zip(least)
            .is_some_and(|(ours, theirs)| threshold.is_met(ours, theirs))
    };
    let measure = |function: &str, others: &BTreeSet<&str>| {
        let others = others
            .iter()
            .filter(|&&other| other != function)
            .map(|&other| other.to_owned());
        whole.narrowed(function.to_owned(), others.collect())
    };
    // `None` for a function that can't be compared by its name.
    let growth = |function: &str| {
        let least = references
            .iter()
            .filter_map(|reference| reference.bytes_under_any_name(function))
            .min()?;
        (!is_numbered(function))
            .then_some(suspect.bytes_under_any_name(function)? as i64 - least as i64)
    };

    let mut measures = Vec::new();
    // The constructors of a class can be two functions of one name.
    let mut names = HashSet::new();
    for &function in suspect
        .functions
        .keys()
        .filter(|function| growth(function).is_some_and(|bytes| bytes > 0))
    {
        let ours = suspect.with_outlined_code(function);
        let is_more_than_outlining = references
            .iter()
            .filter(|reference| reference.bytes_under_any_name(function).is_some())
            .any(|reference| threshold.is_met(ours, reference.with_outlined_code(function)));

        let netted = measure(function, &moves.sources_of(function));
        if is_more_than_outlining && passes(&netted) && names.insert(size::demangle(function)) {
            measures.push(netted);
        }
    }

    // Several callers can each grow by less than the callee that they inlined, and by more in all.
    let judged: HashSet<String> = measures
        .iter()
        .flat_map(Measure::functions)
        .cloned()
        .collect();
    for group in moves.groups() {
        let is_open = group.len() <= LARGEST_GROUP
            && group.iter().all(|&function| !judged.contains(function));
        let leader = group
            .iter()
            .filter_map(|&function| Some((growth(function)?, function)))
            .max();
        let together = leader
            .filter(|_| is_open)
            .map(|(_, leader)| measure(leader, &group));
        measures.extend(together.filter(passes));
    }
    measures
}

/// One build's functions, each with its parts and clones.
struct Object<'a> {
    sizes: &'a Sizes,
    functions: BTreeMap<&'a str, u64>,
    /// The name of each symbol.
    names: HashSet<&'a str>,
    calls: Calls,
    /// By function, the bytes of the numbered code that it calls, counted at each call.
    outlined: BTreeMap<String, u64>,
}

impl<'a> Object<'a> {
    fn of(side: &'a Measurement) -> Option<Self> {
        let sizes = side.sizes.as_ref()?;
        let calls = size::calls(&side.artifact);

        let mut outlined: BTreeMap<String, u64> = BTreeMap::new();
        for (caller, callee) in calls.sites.iter().filter(|(_, callee)| is_numbered(callee)) {
            let bytes = outlined.entry(function_of(caller).to_owned()).or_default();
            *bytes = bytes.saturating_add(sizes.function(callee).unwrap_or(0));
        }
        Some(Self {
            sizes,
            functions: sizes.whole_functions(),
            names: sizes
                .functions
                .keys()
                .map(|symbol| symbol.name.as_str())
                .collect(),
            calls,
            outlined,
        })
    }

    fn has(&self, symbol: &str) -> bool {
        self.names.contains(symbol) || self.sizes.aliases.contains_key(symbol)
    }

    fn own_bytes(&self, function: &str) -> u64 {
        self.functions.get(function).copied().unwrap_or(0)
    }

    fn bytes_under_any_name(&self, function: &str) -> Option<u64> {
        let name = self
            .sizes
            .aliases
            .get(function)
            .map_or(function, |symbol| function_of(&symbol.name));
        self.functions.get(name).copied()
    }

    fn with_outlined_code(&self, function: &str) -> u64 {
        let outlined = self.outlined.get(function).copied().unwrap_or(0);
        self.bytes_under_any_name(function)
            .unwrap_or(0)
            .saturating_add(outlined)
    }
}

/// Between which functions code may have moved.
#[derive(Default)]
struct Moves<'a> {
    /// For each function, those that are smaller in the suspect, and whose bytes it may have taken.
    sources: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// In both directions, whichever grew.
    links: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

impl<'a> Moves<'a> {
    fn between(suspect: &'a Object, references: &'a [Object]) -> Self {
        let mut moves = Self::default();
        for reference in references {
            let mut note = |taker: &'a str, giver: &'a str| {
                let [taker, giver] = [taker, giver].map(function_of);
                if taker == giver {
                    return;
                }
                moves.links.entry(taker).or_default().insert(giver);
                moves.links.entry(giver).or_default().insert(taker);
                if !NUMBERED.contains(&giver)
                    && suspect.own_bytes(giver) < reference.own_bytes(giver)
                {
                    moves.sources.entry(taker).or_default().insert(giver);
                }
            };

            // A callee that vanished went into its callers, and one that appeared came out of them.
            for (caller, callee) in calls_to_missing(reference, suspect) {
                note(caller, callee);
            }
            for (caller, callee) in calls_to_missing(suspect, reference) {
                note(callee, caller);
            }
            for (one, other) in folded(suspect, reference).chain(folded(reference, suspect)) {
                note(one, other);
                note(other, one);
            }
        }
        moves
    }

    /// With the sources of its sources, since an inlined callee brings its own callees along.
    fn sources_of(&self, function: &'a str) -> BTreeSet<&'a str> {
        reachable(&self.sources, function)
    }

    fn groups(&self) -> Vec<BTreeSet<&'a str>> {
        let mut groups: Vec<BTreeSet<&str>> = Vec::new();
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

/// The callers and callees in `object` where `other` lacks the callee, or may mean something else by its name.
fn calls_to_missing<'a>(object: &'a Object, other: &Object) -> Vec<(&'a str, &'a str)> {
    let is_missing = |symbol: &str| is_numbered(symbol) || !other.has(symbol);
    let sites = object
        .calls
        .sites
        .iter()
        .map(|(caller, callee)| (caller.as_str(), callee.as_str()));
    let mut pairs: Vec<(&str, &str)> = sites.filter(|(_, callee)| is_missing(callee)).collect();

    // Where its calls could not be decoded, any function may be the caller.
    if object.calls.is_partial {
        let symbols = || {
            object
                .sizes
                .functions
                .keys()
                .map(|symbol| symbol.name.as_str())
        };
        let called: HashSet<&str> = pairs.iter().map(|(_, callee)| *callee).collect();
        let orphans = symbols().filter(|symbol| is_missing(symbol) && !called.contains(symbol));
        pairs.extend(orphans.flat_map(|callee| symbols().map(move |caller| (caller, callee))));
    }
    pairs
}

/// The functions that share their code in `object`, and not in `other`.
fn folded<'a>(object: &'a Object, other: &'a Object) -> impl Iterator<Item = (&'a str, &'a str)> {
    let aliases = object
        .sizes
        .aliases
        .iter()
        .filter(|(alias, name)| other.sizes.aliases.get(*alias) != Some(name));
    let is_thunk = |object: &Object, symbol: &str| object.own_bytes(function_of(symbol)) <= THUNK;
    let thunks = object
        .calls
        .sites
        .iter()
        .filter(move |(caller, _)| is_thunk(object, caller) && !is_thunk(other, caller));
    aliases
        .map(|(alias, symbol)| (alias, &symbol.name))
        .chain(thunks.map(|(caller, callee)| (caller, callee)))
        .map(|(one, other)| (one.as_str(), other.as_str()))
}

/// `start` is among them.
fn reachable<'a>(
    edges: &BTreeMap<&'a str, BTreeSet<&'a str>>,
    start: &'a str,
) -> BTreeSet<&'a str> {
    let mut reached = BTreeSet::new();
    let mut open = vec![start];
    while let Some(function) = open.pop() {
        if reached.insert(function) {
            open.extend(edges.get(function).into_iter().flatten());
        }
    }
    reached
}
