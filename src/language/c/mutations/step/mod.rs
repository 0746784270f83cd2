//! One mutation under way: a place in the source, its random draws, and the edits made so far.

mod snippets;

use std::collections::HashSet;
use std::ops::Range;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use tree_sitter::Node;

use crate::domain::Seed;
use crate::language::c::scope::{self, Site, Variable};
use crate::language::c::types::Types;
use crate::language::c::{Source, descendants, function_name};
use crate::language::patch::Edit;
use crate::language::text::Indentation;
pub use snippets::ACCUMULATOR_STEM;

pub struct Step<'t> {
    pub source: &'t Source<'t>,
    pub types: &'t Types<'t>,
    pub site: Site<'t>,
    /// The variables in scope, the innermost first.
    pub variables: Vec<Variable>,
    /// The counters of the loops that this step is adding.
    loop_counters: Vec<String>,
    /// The global that this step's code writes to, once it has needed one.
    accumulator: Option<String>,
    /// The global that this step declared to read from, if it found no variable.
    outside_input: Option<String>,
    taken_names: HashSet<String>,
    edits: Vec<Edit<String>>,
    rng: ChaCha8Rng,
}

impl<'t> Step<'t> {
    /// Starts a step at a random site in one of `functions`.
    pub fn new(
        source: &'t Source<'t>,
        types: &'t Types<'t>,
        functions: &[Node<'t>],
        seed: Seed,
    ) -> Option<Self> {
        let mut rng = seed.rng();
        let function = choose(&mut rng, functions)?;
        let site = choose(&mut rng, &scope::sites(function))?;

        Some(Self {
            source,
            types,
            site,
            variables: scope::variables(source, types, function, site.next),
            loop_counters: Vec::new(),
            accumulator: None,
            outside_input: None,
            taken_names: numbered_words(source.bytes),
            edits: Vec::new(),
            rng,
        })
    }

    /// Makes new code use the variables that are in scope at `place`, in the same function.
    pub fn use_scope_at(&mut self, place: Node) {
        self.variables = scope::variables(self.source, self.types, self.site.function, place);
    }

    /// Whether anything else in the file names the function, and so may depend on its type or its
    /// result. That goes for `main` too. Gives `None` if the function's name can't be found.
    pub fn is_function_used(&self) -> Option<bool> {
        let name = function_name(self.site.function)?;
        let is_main = self.source.text(name) == "main";
        Some(is_main || self.uses_of(name, self.source.root()).next().is_some())
    }

    /// The other identifiers within `scope` that are spelt like `name`.
    pub fn uses_of(&self, name: Node<'t>, scope: Node<'t>) -> impl Iterator<Item = Node<'t>> {
        let spelling = self.source.text(name);
        descendants(scope).filter(move |&node| {
            node.kind() == "identifier" && node != name && self.source.text(node) == spelling
        })
    }

    /// A random one of `choices`, unless there are none.
    pub fn choose<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        choose(&mut self.rng, choices)
    }

    pub fn one_of<T: Clone, const N: usize>(&mut self, choices: [T; N]) -> T {
        let position = self.number(0..N as u32);
        choices[position as usize].clone()
    }

    pub fn number(&mut self, range: Range<u32>) -> u32 {
        self.rng.random_range(range)
    }

    /// True once in `times`, on average.
    pub fn one_in(&mut self, times: u32) -> bool {
        self.number(0..times) == 0
    }

    /// A name such as `stem1` that neither the source nor this step has used.
    pub fn fresh_name(&mut self, stem: &str) -> String {
        (1..)
            .map(|number| format!("{stem}{number}"))
            .find(|name| self.taken_names.insert(name.clone()))
            .unwrap_or_default()
    }

    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.edits.push((range, text.into()));
    }

    /// Adds a line at file scope, before the function.
    pub fn declare(&mut self, declaration: impl AsRef<str>) {
        let offset = self.site.function.start_byte();
        self.replace(offset..offset, format!("{}\n", declaration.as_ref()));
    }

    /// Adds statements at the site, indented like their neighbours.
    pub fn insert(&mut self, statements: &str) {
        let offset = self.site.next.start_byte();
        let line = Indentation::at(self.source.bytes, offset);
        let is_at_closing_brace = !self.site.next.is_named();

        // Only a statement that starts its line shows how deep the block's statements are.
        let is_margin_right = line.starts_line && !is_at_closing_brace;
        let extra_margin = if is_margin_right { "" } else { "  " };
        let new_line = format!("\n{}{extra_margin}", line.margin);

        let before = if line.starts_line {
            extra_margin
        } else {
            &new_line
        };
        let indented = statements.replace('\n', &new_line);
        let after = if is_at_closing_brace {
            &format!("\n{}", line.margin)
        } else {
            &new_line
        };
        self.replace(offset..offset, format!("{before}{indented}{after}"));
    }

    /// The spaces and tabs that start the line of `node`.
    pub fn margin_of(&self, node: Node) -> String {
        Indentation::at(self.source.bytes, node.start_byte()).margin
    }

    /// Gives the source with the edits made. New lines end as the old ones do.
    pub fn finish(mut self) -> Vec<u8> {
        let old = self.source.bytes;
        let has_crlf = old.windows(2).any(|pair| pair == b"\r\n");
        let line_end = if has_crlf { "\r\n" } else { "\n" };

        self.edits.sort_by_key(|(range, _)| range.start);
        let mut new = Vec::new();
        let mut copied_to = 0;
        for (range, text) in self.edits {
            let text = text.replace("\r\n", "\n").replace('\n', line_end);
            new.extend_from_slice(&old[copied_to..range.start.max(copied_to)]);
            new.extend_from_slice(text.as_bytes());
            copied_to = copied_to.max(range.end);
        }
        new.extend_from_slice(&old[copied_to..]);
        new
    }
}

fn choose<T: Clone>(rng: &mut ChaCha8Rng, choices: &[T]) -> Option<T> {
    // A range to draw from must not be empty.
    let count = choices.len().max(1) as u32;
    let position = rng.random_range(0..count);
    choices.get(position as usize).cloned()
}

/// The words that end in a digit, which are the only ones that a fresh name could clash with.
fn numbered_words(source: &[u8]) -> HashSet<String> {
    source
        .split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')
        .filter(|word| word.last().is_some_and(u8::is_ascii_digit))
        .map(|word| String::from_utf8_lossy(word).into_owned())
        .collect()
}
