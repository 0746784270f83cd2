//! One mutation under way: a place in the source, and the edits made so far.

use std::collections::HashSet;
use std::ops::Range;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use tree_sitter::Node;

use crate::domain::Seed;
use crate::language::c::Source;
use crate::language::c::scope::{self, Site, Variable};
use crate::language::c::types::{Type, Types};

/// Variables with this stem were made by a mutation, and hold nothing that the old code depends on.
pub const OWN: &str = "acc_m";

pub struct Step<'t> {
    pub source: &'t Source<'t>,
    pub types: &'t Types<'t>,
    pub site: Site<'t>,
    pub variables: Vec<Variable>,
    /// Counters of the loops being added.
    pub counters: Vec<String>,
    rng: ChaCha8Rng,
    taken: HashSet<String>,
    sink: Option<String>,
    input: Option<String>,
    edits: Vec<(Range<usize>, String)>,
}

impl<'t> Step<'t> {
    pub fn new(
        source: &'t Source<'t>,
        types: &'t Types<'t>,
        functions: &[Node<'t>],
        seed: Seed,
    ) -> Option<Self> {
        let mut rng = seed.rng();
        let function = pick(&mut rng, functions)?;
        let site = pick(&mut rng, &scope::sites(function))?;
        let words = source
            .bytes
            .split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')
            .filter(|word| word.last().is_some_and(u8::is_ascii_digit));
        let taken = words
            .map(|word| String::from_utf8_lossy(word).into_owned())
            .collect();
        let variables = scope::variables(source, types, function, site.next);
        Some(Self {
            source,
            types,
            site,
            variables,
            counters: Vec::new(),
            rng,
            taken,
            sink: None,
            input: None,
            edits: Vec::new(),
        })
    }

    /// Makes names mean what they mean at `place`, in the same function.
    pub fn move_to(&mut self, place: Node) {
        self.variables = scope::variables(self.source, self.types, self.site.function, place);
    }

    pub fn choose<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        pick(&mut self.rng, choices)
    }

    pub fn one_of<T: Clone, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.number(0..N as u32) as usize].clone()
    }

    pub fn number(&mut self, range: Range<u32>) -> u32 {
        self.rng.random_range(range)
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        (1..)
            .map(|number| format!("{stem}{number}"))
            .find(|name| self.taken.insert(name.clone()))
            .unwrap_or_default()
    }

    /// An `unsigned` expression that reads one variable.
    pub fn value(&mut self) -> String {
        if let Some(counter) = self
            .choose(&self.counters.clone())
            .filter(|_| self.number(0..2) == 0)
        {
            return counter;
        }
        let readable = self
            .variables
            .iter()
            .filter(|variable| variable.is_set && !variable.declared.is_volatile);
        let read = |Variable { declared, .. }: &Variable| match declared.ty {
            Type::Integer | Type::Bool | Type::Enum => Some(format!("(unsigned){}", declared.name)),
            Type::Float => Some(format!("({} > 0 ? 1u : 2u)", declared.name)),
            _ => None,
        };
        let values: Vec<String> = readable.filter_map(read).take(8).collect();
        self.choose(&values)
            .or_else(|| self.input.clone())
            .unwrap_or_else(|| {
                let name = self.fresh("input");
                self.declare(format!("extern unsigned {name};"));
                self.input.insert(name).clone()
            })
    }

    /// An `unsigned` expression with an operator, in brackets.
    pub fn term(&mut self) -> String {
        let (a, b, k) = (self.value(), self.value(), self.number(2..14));
        match self.number(0..8) {
            0 => format!("({a} * {k}u)"),
            1 => format!("({a} >> {k})"),
            2 => format!("({a} / {k}u)"),
            3 => format!("({a} & {}u)", (1 << k) - 1),
            4 => format!("({a} < {k}u ? {b} : {k}u)"),
            5 if a != b => format!("({a} ^ {b})"),
            _ => format!("({a} + {k}u)"),
        }
    }

    pub fn test(&mut self) -> String {
        let (value, k) = (self.value(), self.number(1..40));
        format!("{value} {} {k}u", self.one_of(["<", ">", "==", "!=", "&"]))
    }

    /// A global of the mutations' own, to which new code can write.
    pub fn sink(&mut self) -> String {
        let own = self
            .variables
            .iter()
            .map(|variable| &variable.declared)
            .filter(|declared| declared.name.starts_with(OWN) && !declared.is_const);
        let own: Vec<String> = own.map(|declared| declared.name.clone()).collect();
        let known = self
            .sink
            .clone()
            .or_else(|| self.choose(&own).filter(|_| self.number(0..5) > 0));
        let name = known.unwrap_or_else(|| {
            let name = self.fresh(OWN);
            self.declare(format!("unsigned {name};"));
            name
        });
        self.sink.insert(name).clone()
    }

    /// A statement that folds `value` into the sink.
    pub fn keep(&mut self, value: &str) -> String {
        format!(
            "{} {}= {value};",
            self.sink(),
            self.one_of(["+", "+", "^", "|", "-"])
        )
    }

    /// A statement with an effect.
    pub fn effect(&mut self) -> String {
        let term = self.term();
        self.keep(&term)
    }

    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.edits.push((range, text.into()));
    }

    /// Adds a line before the function.
    pub fn declare(&mut self, text: impl AsRef<str>) {
        let at = self.site.function.start_byte();
        self.replace(at..at, format!("{}\n", text.as_ref()));
    }

    /// Adds statements at the site, indented like their neighbours.
    pub fn insert(&mut self, text: impl AsRef<str>) -> Option<()> {
        let at = self.site.next.start_byte();
        let (own, starts_line) = self.indent(at);
        let closing = !self.site.next.is_named();
        let inner = if closing || !starts_line {
            format!("{own}  ")
        } else {
            own.clone()
        };
        let lead = if !starts_line {
            format!("\n{inner}")
        } else {
            inner[own.len()..].to_owned()
        };
        let lines = text.as_ref().replace('\n', &format!("\n{inner}"));
        self.replace(
            at..at,
            format!("{lead}{lines}\n{}", if closing { own } else { inner }),
        );
        Some(())
    }

    /// The blanks that start the line of `at`, and whether nothing else comes before it.
    pub fn indent(&self, at: usize) -> (String, bool) {
        let line = self.source.bytes[..at]
            .rsplit(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        let blanks: String = line
            .iter()
            .take_while(|byte| b" \t".contains(byte))
            .map(|&byte| char::from(byte))
            .collect();
        let starts_line = blanks.len() == line.len();
        (blanks, starts_line)
    }

    pub fn finish(mut self) -> Vec<u8> {
        let bytes = self.source.bytes;
        let line_end = if bytes.windows(2).any(|pair| pair == b"\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        self.edits.sort_by_key(|(range, _)| range.start);
        let (mut out, mut copied) = (Vec::new(), 0);
        for (range, text) in self.edits {
            out.extend_from_slice(&bytes[copied..range.start.max(copied)]);
            out.extend_from_slice(
                text.replace("\r\n", "\n")
                    .replace('\n', line_end)
                    .as_bytes(),
            );
            copied = copied.max(range.end);
        }
        out.extend_from_slice(&bytes[copied..]);
        out
    }
}

fn pick<T: Clone>(rng: &mut ChaCha8Rng, choices: &[T]) -> Option<T> {
    choices
        .get(rng.random_range(0..choices.len().max(1) as u32) as usize)
        .cloned()
}
