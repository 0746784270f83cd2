//! The state of a program being written. Parameters, globals and types are made when first wanted,
//! so a program has nothing in it that it does not use.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::feature::{self, Feature};
use super::places::{Record, Shape, Var};
use super::value::Scalar;
use crate::domain::Seed;

const ENTRY_NAMES: &[&str] = &[
    "update", "process", "step", "encode", "decode", "apply", "convert", "scan", "prepare",
    "filter", "adjust", "build", "handle", "merge",
];

pub fn write(seed: Seed) -> String {
    let mut rng = seed.rng();
    let features = feature::draw(&mut rng);
    let mut writer = Writer {
        rng,
        features,
        ..Writer::blank()
    };
    // A helper with two callers is no longer inlined as a matter of course.
    for round in 0..2 {
        if round == 0 || (!writer.helpers.is_empty() && writer.chance(35)) {
            let name = writer.name(ENTRY_NAMES);
            let statements = writer.pick(&[1, 1, 1, 1, 1, 1, 1, 2, 2, 3]);
            let statements = statements
                - u32::from(
                    writer.wants(Feature::Tuples, 60) || writer.wants(Feature::Identities, 30),
                );
            writer.function(&name, Role::Entry, statements);
        }
    }
    let parts = [writer.types.concat(), writer.declarations.concat()]
        .into_iter()
        .filter(|part| !part.is_empty());
    parts.chain(writer.functions).collect::<Vec<_>>().join("\n")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Role {
    #[default]
    Entry,
    /// A static function with no side effects, so that the order of calls within an expression can't matter.
    Pure,
    /// A static function that is only called as a statement.
    Procedure,
}

/// A function that can be called.
#[derive(Debug, Clone)]
pub struct Callee {
    pub name: String,
    pub role: Role,
    pub parameters: Vec<Var>,
    pub result: Option<Shape>,
}

/// The function being written.
#[derive(Default)]
pub struct Frame {
    pub role: Role,
    pub parameters: Vec<Var>,
    pub locals: Vec<Var>,
    pub result: Option<Shape>,
    pub names: HashSet<String>,
    pub body: String,
    pub depth: usize,
    /// For each loop around this place, whether `continue` still moves it on.
    pub loops: Vec<bool>,
}

pub struct Writer {
    rng: ChaCha8Rng,
    features: Vec<Feature>,
    names: HashSet<String>,
    pub types: Vec<String>,
    pub declarations: Vec<String>,
    pub functions: Vec<String>,
    pub records: Vec<Record>,
    pub globals: Vec<Var>,
    pub helpers: Vec<Callee>,
    pub outside: Vec<Callee>,
    /// The outside function that a failed check calls.
    pub alarm: Option<String>,
    pub frame: Frame,
}

impl Writer {
    fn blank() -> Self {
        Self {
            rng: Seed(0).rng(),
            features: Vec::new(),
            names: HashSet::new(),
            types: Vec::new(),
            declarations: Vec::new(),
            functions: Vec::new(),
            records: Vec::new(),
            globals: Vec::new(),
            helpers: Vec::new(),
            outside: Vec::new(),
            alarm: None,
            frame: Frame::default(),
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// Whether to use a feature here: it must be on, and then has this chance.
    pub fn wants(&mut self, feature: Feature, percent: u32) -> bool {
        self.has(feature) && self.chance(percent)
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.between(0..=99) < percent
    }

    pub fn between(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.rng.random_range(range)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.between(0..=choices.len() as u32 - 1) as usize].clone()
    }

    pub fn pick_any<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        (!choices.is_empty()).then(|| self.pick(choices))
    }

    /// One of the entries whose feature is on.
    pub fn pick_enabled<T: Copy>(&mut self, table: &[(Feature, T)]) -> Option<T> {
        let enabled: Vec<T> = table
            .iter()
            .filter(|(feature, _)| self.has(*feature))
            .map(|&(_, entry)| entry)
            .collect();
        self.pick_any(&enabled)
    }

    /// A name for file scope. Its pools are apart from those of [`Writer::local_name`].
    pub fn name(&mut self, pool: &[&str]) -> String {
        let first = self.between(0..=pool.len() as u32 - 1) as usize;
        fresh(&mut self.names, pool, first)
    }

    /// The first of `pool` that this function has not used.
    pub fn local_name(&mut self, pool: &[&str]) -> String {
        fresh(&mut self.frame.names, pool, 0)
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.frame.body += &format!("{}{}\n", "  ".repeat(self.frame.depth + 1), text.as_ref());
    }

    /// `head {`, what `body` writes, and `}`. The braces are left out around one plain statement.
    pub fn block(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Self)) {
        let (inner, declares) = self.captured(body);
        let plain = inner.lines().count() == 1 && !declares;
        self.line(format!(
            "{}{}",
            head.as_ref(),
            if plain { "" } else { " {" }
        ));
        self.frame.body += &inner;
        if !plain {
            self.line("}");
        }
    }

    /// What `body` writes, one level in and in a scope of its own, and whether it declared anything.
    pub fn captured(&mut self, body: impl FnOnce(&mut Self)) -> (String, bool) {
        let (outer, known) = (
            std::mem::take(&mut self.frame.body),
            self.frame.locals.len(),
        );
        self.frame.depth += 1;
        body(self);
        let declares = self.frame.locals.len() > known;
        self.close_scope(known);
        self.frame.depth -= 1;
        (std::mem::replace(&mut self.frame.body, outer), declares)
    }

    /// Writes a whole function, apart from the one that is under way.
    pub fn function(&mut self, name: &str, role: Role, statements: u32) -> Callee {
        let result = self.result_for(role, statements);
        self.function_of(name, role, result, |writer| writer.statements(statements))
    }

    pub fn function_of(
        &mut self,
        name: &str,
        role: Role,
        result: Option<Shape>,
        body: impl FnOnce(&mut Self),
    ) -> Callee {
        let outer = std::mem::replace(
            &mut self.frame,
            Frame {
                role,
                result,
                ..Frame::default()
            },
        );
        body(self);
        self.finish_function();
        let frame = std::mem::replace(&mut self.frame, outer);
        let callee = Callee {
            name: name.to_owned(),
            role,
            parameters: frame.parameters,
            result: frame.result,
        };
        let prefix = match role {
            Role::Entry => "",
            _ => self.pick(&[
                "static ",
                "static ",
                "static ",
                "static ",
                "static inline ",
                "",
                "__attribute__((noinline)) static ",
            ]),
        };
        self.functions.push(format!(
            "{prefix}{} {{\n{}}}\n",
            self.prototype(&callee),
            frame.body
        ));
        callee
    }

    pub fn prototype(&self, callee: &Callee) -> String {
        let parameters: Vec<String> = callee
            .parameters
            .iter()
            .map(|parameter| self.declare_parameter(parameter, callee.role))
            .collect();
        let head = format!(
            "{}({})",
            callee.name,
            if parameters.is_empty() {
                "void".to_owned()
            } else {
                parameters.join(", ")
            }
        );
        callee.result.as_ref().map_or_else(
            || format!("void {head}"),
            |result| self.declare(result, &head),
        )
    }

    fn result_for(&mut self, role: Role, statements: u32) -> Option<Shape> {
        if role != Role::Procedure
            && (self.wants(Feature::ByValue, 40) || self.has(Feature::Tuples))
        {
            Some(self.record_shape())
        } else if role == Role::Pure
            || (role == Role::Entry && (statements == 0 || self.chance(50)))
        {
            Some(Shape::from(self.scalar()))
        } else {
            None
        }
    }

    pub fn scalar(&mut self) -> Scalar {
        match self.wants(Feature::Floats, 60) {
            true => self.pick(&[Scalar::Float, Scalar::Float, Scalar::Double]),
            false => self.integer(),
        }
    }

    pub fn integer(&mut self) -> Scalar {
        use super::value::{I8, I16, I64, INT, U8, U16, U32, U64};
        if self.wants(Feature::Narrow, 65) {
            self.pick(&[U8, U8, I8, I16, U16])
        } else if self.wants(Feature::Wide, 60) {
            self.pick(&[U64, U64, I64])
        } else {
            self.pick(&[U32, U32, U32, INT, INT, U8, I16, U64])
        }
    }
}

fn fresh(used: &mut HashSet<String>, pool: &[&str], first: usize) -> String {
    let plain = pool
        .iter()
        .cycle()
        .skip(first)
        .take(pool.len())
        .map(|&name| name.to_owned());
    let numbered = (2..).map(|number| format!("{}{number}", pool[first]));
    plain
        .chain(numbered)
        .find(|name| used.insert(name.clone()))
        .unwrap_or_default()
}
