//! The variables of a program of Csmith's. It gives each a name of its own, so no name hides another.

use std::collections::BTreeMap;
use std::ops::Range;

use tree_sitter::Node;

use crate::language::c::{Source, ancestors, fields, types};

/// How the names of its globals, locals and parameters start.
const PREFIXES: [&str; 3] = ["g_", "l_", "p_"];

pub struct Variables<'s> {
    source: &'s Source<'s>,
    by_name: BTreeMap<&'s str, Variable<'s>>,
}

struct Variable<'s> {
    /// The type with no blanks, such as `constint32_t*`. For an array it is that of the elements.
    spelling: String,
    lengths: Vec<u32>,
    /// The part of the source that can name it.
    scope: Range<usize>,
    initialiser: &'s str,
}

impl<'s> Variables<'s> {
    pub fn of(source: &'s Source<'s>) -> Self {
        let is_declaration =
            |node: &Node| matches!(node.kind(), "declaration" | "parameter_declaration");

        // A parameter comes in a prototype too. The function's definition is later, and takes its place.
        let mut by_name = BTreeMap::new();
        for declaration in source.nodes().filter(is_declaration) {
            if let [declarator] = fields(declaration, "declarator")[..] {
                by_name.extend(Variable::declared(source, declaration, declarator));
            }
        }
        Self { source, by_name }
    }

    /// The integer variables that can be read at `place`.
    pub fn integers_at(&self, place: Node) -> impl Iterator<Item = &'s str> {
        let offset = place.start_byte();
        let is_integer =
            |variable: &Variable| variable.lengths.is_empty() && variable.spelling.ends_with("_t");

        self.by_name
            .iter()
            .filter(move |(_, variable)| is_integer(variable) && variable.scope.contains(&offset))
            .map(|(name, _)| *name)
    }

    /// The type of a variable, or of an element of an array. Two that are spelt alike are the same.
    pub fn type_of(&self, object: Node) -> Option<&str> {
        let (variable, subscripts) = self.indexed(object)?;
        (subscripts == variable.lengths.len()).then_some(&variable.spelling)
    }

    /// The length of the dimension that the last index of `subscript` runs over.
    pub fn length_indexed_by(&self, subscript: Node) -> Option<u32> {
        let (variable, subscripts) = self.indexed(subscript)?;
        variable.lengths.get(subscripts.checked_sub(1)?).copied()
    }

    /// What a pointer is initialised to point to.
    pub fn first_target_of(&self, pointer: Node) -> Option<&'s str> {
        let variable = self.by_name.get(self.source.text(pointer))?;
        variable.initialiser.strip_prefix('&')
    }

    /// The variable of an expression such as `g_7[1][i]`, and the number of its subscripts.
    fn indexed(&self, mut object: Node) -> Option<(&Variable<'s>, usize)> {
        let mut subscripts = 0;
        while object.kind() == "subscript_expression" {
            object = object.child_by_field_name("argument")?;
            subscripts += 1;
        }
        Some((self.by_name.get(self.source.text(object))?, subscripts))
    }
}

impl<'s> Variable<'s> {
    fn declared(
        source: &'s Source<'s>,
        declaration: Node,
        declarator: Node,
    ) -> Option<(&'s str, Self)> {
        let name_node = types::declared_name(declarator)?;
        let name = source.text(name_node);
        if !PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            return None;
        }

        let before_name = source
            .text(declaration)
            .get(..name_node.start_byte() - declaration.start_byte())?;
        let words = before_name
            .split_whitespace()
            .filter(|word| *word != "static");

        let dimensions =
            ancestors(name_node).take_while(|layer| layer.kind() == "array_declarator");
        let lengths = dimensions.map(|layer| source.field_text(layer, "size").parse().ok());

        let owner = ancestors(declaration).find(|node| {
            matches!(
                node.kind(),
                "compound_statement" | "function_definition" | "translation_unit"
            )
        })?;

        let variable = Self {
            spelling: words.collect(),
            lengths: lengths.collect::<Option<_>>()?,
            scope: declaration.end_byte()..owner.end_byte(),
            initialiser: source.field_text(declarator, "value"),
        };
        Some((name, variable))
    }
}
