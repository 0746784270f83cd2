//! Indexes the functions and the calls of what one build made.

use std::collections::{BTreeMap, HashSet};

use crate::domain::{Measurement, Sizes, function_of, is_numbered};
use crate::size::{self, Calls};

pub struct Object<'a> {
    pub sizes: &'a Sizes,
    /// The bytes of each function, with its parts and clones.
    pub functions: BTreeMap<&'a str, u64>,
    pub calls: Calls,
    /// The name of each symbol.
    names: HashSet<&'a str>,
    /// By function, the bytes of the numbered code that it calls, counted at each call.
    outlined: BTreeMap<String, u64>,
}

impl<'a> Object<'a> {
    /// This is `None` if the build did not compile, or if a report could not measure single functions.
    pub fn of(side: &'a Measurement) -> Option<Self> {
        let sizes = side.sizes.as_ref()?;
        size::shell(side.artifact.format).functions.as_ref()?;

        let calls = size::calls(&side.artifact);
        let names = sizes.functions.keys().map(|symbol| symbol.name.as_str());

        let mut outlined: BTreeMap<String, u64> = BTreeMap::new();
        for (caller, callee) in &calls.sites {
            if is_numbered(callee) {
                let bytes = outlined.entry(function_of(caller).to_owned()).or_default();
                *bytes = bytes.saturating_add(sizes.function(callee).unwrap_or(0));
            }
        }

        Some(Self {
            sizes,
            functions: sizes.whole_functions(),
            calls,
            names: names.collect(),
            outlined,
        })
    }

    pub fn has(&self, symbol: &str) -> bool {
        self.names.contains(symbol) || self.sizes.aliases.contains_key(symbol)
    }

    /// The bytes of `function`, which are none if it is only another name for some code.
    pub fn own_bytes(&self, function: &str) -> u64 {
        self.functions.get(function).copied().unwrap_or(0)
    }

    /// The bytes of `function`, or of the code that it is another name for.
    pub fn bytes_under_any_name(&self, function: &str) -> Option<u64> {
        let name = match self.sizes.aliases.get(function) {
            Some(symbol) => function_of(&symbol.name),
            None => function,
        };
        self.functions.get(name).copied()
    }

    /// The bytes that `function` would have if nothing had been outlined from it.
    pub fn with_outlined_code(&self, function: &str) -> u64 {
        let remaining = self.bytes_under_any_name(function).unwrap_or(0);
        let outlined = self.outlined.get(function).copied().unwrap_or(0);
        remaining.saturating_add(outlined)
    }
}
