//! Works out the types that declarations give, from a table of the file's typedefs and records.

use std::collections::HashMap;

use tree_sitter::Node;

use super::declarators::{declared_name, layers, listed_parameters};
use super::{Declared, Record, Signature, Type};
use crate::language::c::{Source, children, fields};

/// A declarator with more layers has an unknown type. It is legal, but nobody writes one.
const MAX_LAYERS: usize = 24;
/// A typedef of more parts has an unknown type. Typedefs of typedefs could double them each line.
const MAX_TYPEDEF_PARTS: usize = 64;

/// The typedefs and records of a file.
pub struct Types<'s> {
    source: &'s Source<'s>,
    typedefs: HashMap<String, Declared>,
    records: HashMap<String, Record>,
}

impl<'s> Types<'s> {
    pub fn of(source: &'s Source<'s>) -> Self {
        let mut types = Self {
            source,
            typedefs: HashMap::new(),
            records: HashMap::new(),
        };

        for node in source.nodes() {
            match node.kind() {
                "type_definition" => types.add_typedefs(node),
                "struct_specifier" | "union_specifier" => types.add_record(node),
                _ => {}
            }
        }
        types
    }

    /// The record that [`Type::Record`] names, if the file defines it.
    pub fn record(&self, key: &str) -> Option<&Record> {
        self.records.get(key)
    }

    /// What a declaration, definition, parameter or field declares, one for each declarator.
    pub fn declared(&self, declaration: Node) -> Vec<Declared> {
        self.declared_within(0, declaration)
    }

    /// Each declarator of a declaration, with what it declares.
    pub fn declarators<'t>(
        &self,
        declaration: Node<'t>,
    ) -> impl Iterator<Item = (Node<'t>, Declared)> + use<'t> {
        declarator_nodes(declaration)
            .into_iter()
            .zip(self.declared(declaration))
    }

    fn add_typedefs(&mut self, definition: Node) {
        let is_vector = self.source.text(definition).contains("vector_size");
        for mut typedef in self.declared(definition) {
            if is_vector {
                typedef.ty = Type::Vector(Box::new(typedef.ty));
            }
            if typedef.ty.part_count() > MAX_TYPEDEF_PARTS {
                typedef.ty = Type::Unknown;
            }
            self.typedefs.insert(typedef.name.clone(), typedef);
        }
    }

    fn add_record(&mut self, specifier: Node) {
        let Some(body) = specifier.child_by_field_name("body") else {
            return;
        };

        let record = Record {
            is_union: specifier.kind() == "union_specifier",
            fields: children(body)
                .into_iter()
                .flat_map(|field| self.declared(field))
                .collect(),
        };
        self.records.insert(self.record_key(specifier), record);
    }

    /// A record is known by its tag, or by its offset if it has none.
    fn record_key(&self, specifier: Node) -> String {
        match specifier.child_by_field_name("name") {
            Some(tag) => self.source.text(tag).to_owned(),
            None => format!("@{}", specifier.start_byte()),
        }
    }

    /// `outer_layers` counts the layers of the declarators that have this one as a parameter.
    fn declared_within(&self, outer_layers: usize, declaration: Node) -> Vec<Declared> {
        let Some(base) = self.base(declaration) else {
            return Vec::new();
        };

        let declarators = declarator_nodes(declaration);
        if declarators.is_empty() && declaration.kind() == "parameter_declaration" {
            return vec![base];
        }

        let declare = |declarator| {
            let name = declared_name(declarator).map_or("", |name| self.source.text(name));
            Declared {
                name: name.to_owned(),
                ty: self.apply_layers(base.ty.clone(), declarator, outer_layers),
                is_const: base.is_const,
                is_volatile: base.is_volatile,
            }
        };
        declarators.into_iter().map(declare).collect()
    }

    /// What a declaration's declarators share: the `const int` of `const int a, *b;`.
    fn base(&self, declaration: Node) -> Option<Declared> {
        let specifier = declaration.child_by_field_name("type")?;
        let mut base = match self.typedefs.get(self.source.text(specifier)) {
            Some(typedef) => Declared {
                name: String::new(),
                ty: typedef.ty.clone(),
                ..*typedef
            },
            None => Declared {
                name: String::new(),
                ty: self.specified_type(specifier),
                is_const: false,
                is_volatile: false,
            },
        };

        for child in children(declaration) {
            if child.kind() == "type_qualifier" {
                match self.source.text(child) {
                    "const" | "constexpr" => base.is_const = true,
                    "volatile" | "_Atomic" => base.is_volatile = true,
                    _ => {}
                }
            }
        }
        Some(base)
    }

    /// The type of a specifier that is none of the file's typedefs.
    fn specified_type(&self, specifier: Node) -> Type {
        let is_built_in = match specifier.kind() {
            "struct_specifier" | "union_specifier" => {
                return Type::Record(self.record_key(specifier));
            }
            "enum_specifier" => return Type::Enum,
            kind => matches!(kind, "primitive_type" | "sized_type_specifier"),
        };

        match self.source.text(specifier) {
            "void" => Type::Void,
            "_Bool" | "bool" => Type::Bool,
            "nullptr_t" | "max_align_t" => Type::Unknown,
            _ if !is_built_in => Type::Unknown,
            text if text.contains("float") || text.contains("double") => Type::Float,
            _ => Type::Integer,
        }
    }

    /// A declarator reads from the outside in, and each layer wraps the type so far: `*a[2]` makes
    /// a pointer of `ty`, and then an array of that.
    fn apply_layers(&self, mut ty: Type, declarator: Node, outer_layers: usize) -> Type {
        for (depth, layer) in (outer_layers..).zip(layers(declarator)) {
            if depth > MAX_LAYERS {
                return Type::Unknown;
            }
            ty = match layer.kind().trim_start_matches("abstract_") {
                "pointer_declarator" => Type::Pointer(Box::new(ty)),
                "array_declarator" => Type::Array(Box::new(ty)),
                "function_declarator" => Type::Function(Box::new(self.signature(ty, layer, depth))),
                _ => ty,
            };
        }
        ty
    }

    fn signature(&self, result: Type, function_layer: Node, depth: usize) -> Signature {
        let listed = listed_parameters(function_layer);
        let parameters = listed
            .iter()
            .flat_map(|&parameter| self.declared_within(depth + 1, parameter))
            .filter(|parameter| parameter.ty != Type::Void)
            .map(decay)
            .collect();
        let is_variadic = listed
            .iter()
            .any(|node| node.kind() == "variadic_parameter");

        Signature {
            result,
            parameters,
            is_variadic,
        }
    }
}

/// A parameter that is declared as an array or a function is a pointer.
fn decay(parameter: Declared) -> Declared {
    let ty = match parameter.ty {
        Type::Array(element) => Type::Pointer(element),
        function @ Type::Function(_) => Type::Pointer(Box::new(function)),
        other => other,
    };
    Declared { ty, ..parameter }
}

/// The grammar counts the label of `int a asm("b")` among the declarators, though it declares nothing.
fn declarator_nodes(declaration: Node<'_>) -> Vec<Node<'_>> {
    let mut declarators = fields(declaration, "declarator");
    declarators.retain(|node| node.kind() != "gnu_asm_expression");
    declarators
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_asm_label_is_no_declarator() {
        let source = Source::parse(br#"int a asm("first"), b;"#).unwrap();
        let declaration = children(source.root())[0];

        let pairs: Vec<(&str, String)> = Types::of(&source)
            .declarators(declaration)
            .map(|(node, declared)| (source.text(node), declared.name))
            .collect();

        assert_eq!(pairs, [("a", "a".to_owned()), ("b", "b".to_owned())]);
    }
}
