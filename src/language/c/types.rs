//! As much of C's types as can be told from one file without its headers.

use std::collections::HashMap;

use tree_sitter::Node;

use super::{Source, children, descendants, fields};

/// Deeper declarators are legal, and nobody writes them.
const DEEPEST: usize = 24;
/// The most parts in a named type. Typedefs of typedefs could double them with each line.
const LARGEST: usize = 64;

#[derive(Debug, Clone, PartialEq)]
pub enum Type {
    Void,
    Bool,
    Integer,
    Float,
    Enum,
    /// A GNU vector, with its elements' type.
    Vector(Box<Type>),
    Pointer(Box<Type>),
    Array(Box<Type>),
    /// A struct or a union, by its key in [`Types`].
    Record(String),
    Function(Box<Signature>),
    Unknown,
}

impl Type {
    fn parts(&self) -> usize {
        1 + match self {
            Self::Vector(inner) | Self::Pointer(inner) | Self::Array(inner) => inner.parts(),
            Self::Function(signature) => {
                signature.result.parts()
                    + signature
                        .parameters
                        .iter()
                        .map(|parameter| parameter.ty.parts())
                        .sum::<usize>()
            }
            _ => 0,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Signature {
    pub result: Type,
    pub parameters: Vec<Declared>,
    pub variadic: bool,
}

/// A variable, parameter, field or function.
#[derive(Debug, Clone, PartialEq)]
pub struct Declared {
    /// Empty for an unnamed parameter.
    pub name: String,
    pub ty: Type,
    /// The qualifiers of its innermost type: `const char *p` has `const`.
    pub is_const: bool,
    pub is_volatile: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub is_union: bool,
    pub fields: Vec<Declared>,
}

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
            match (node.kind(), node.child_by_field_name("body")) {
                ("type_definition", _) => {
                    let is_vector = source.text(node).contains("vector_size");
                    for mut declared in types.declared(node) {
                        if is_vector {
                            declared.ty = Type::Vector(Box::new(declared.ty));
                        }
                        if declared.ty.parts() > LARGEST {
                            declared.ty = Type::Unknown;
                        }
                        types.typedefs.insert(declared.name.clone(), declared);
                    }
                }
                (kind @ ("struct_specifier" | "union_specifier"), Some(body)) => {
                    let fields = children(body)
                        .into_iter()
                        .flat_map(|field| types.declared(field))
                        .collect();
                    types.records.insert(
                        types.record_key(node),
                        Record {
                            is_union: kind == "union_specifier",
                            fields,
                        },
                    );
                }
                _ => {}
            }
        }
        types
    }

    pub fn record(&self, key: &str) -> Option<&Record> {
        self.records.get(key)
    }

    /// What a declaration, definition, parameter or field declares, one for each declarator.
    pub fn declared(&self, declaration: Node) -> Vec<Declared> {
        self.declared_at(declaration, 0)
    }

    fn declared_at(&self, declaration: Node, depth: usize) -> Vec<Declared> {
        let Some(specifier) = declaration.child_by_field_name("type") else {
            return Vec::new();
        };
        let named = self.typedefs.get(self.source.text(specifier));
        let qualified = |words: &[&str]| {
            children(declaration).iter().any(|child| {
                child.kind() == "type_qualifier" && words.contains(&self.source.text(*child))
            })
        };
        let base = Declared {
            name: String::new(),
            ty: named.map_or_else(|| self.base(specifier), |named| named.ty.clone()),
            is_const: qualified(&["const", "constexpr"])
                || named.is_some_and(|named| named.is_const),
            is_volatile: qualified(&["volatile", "_Atomic"])
                || named.is_some_and(|named| named.is_volatile),
        };
        let declarators: Vec<Node> = fields(declaration, "declarator")
            .into_iter()
            .filter(|node| node.kind() != "gnu_asm_expression")
            .collect();
        if declarators.is_empty() && declaration.kind() == "parameter_declaration" {
            return vec![base];
        }
        let one = |declarator| Declared {
            name: declared_name(declarator)
                .map_or("", |name| self.source.text(name))
                .to_owned(),
            ty: self.derive(base.ty.clone(), declarator, depth),
            ..base.clone()
        };
        declarators.into_iter().map(one).collect()
    }

    fn base(&self, specifier: Node) -> Type {
        let text = self.source.text(specifier);
        match specifier.kind() {
            "struct_specifier" | "union_specifier" => Type::Record(self.record_key(specifier)),
            "enum_specifier" => Type::Enum,
            _ if text == "void" => Type::Void,
            _ if text == "_Bool" || text == "bool" => Type::Bool,
            "primitive_type" | "sized_type_specifier"
                if text.contains("float") || text.contains("double") =>
            {
                Type::Float
            }
            "primitive_type" if text == "nullptr_t" || text == "max_align_t" => Type::Unknown,
            "primitive_type" | "sized_type_specifier" => Type::Integer,
            _ => Type::Unknown,
        }
    }

    fn record_key(&self, specifier: Node) -> String {
        specifier.child_by_field_name("name").map_or_else(
            || format!("@{}", specifier.start_byte()),
            |name| self.source.text(name).to_owned(),
        )
    }

    /// A declarator reads from the outside in: each layer wraps the type so far.
    fn derive(&self, mut ty: Type, declarator: Node, depth: usize) -> Type {
        for (layer, node) in
            std::iter::successors(Some(declarator), |&node| inner(node)).enumerate()
        {
            if depth + layer > DEEPEST {
                return Type::Unknown;
            }
            ty = match node.kind().trim_start_matches("abstract_") {
                "pointer_declarator" => Type::Pointer(Box::new(ty)),
                "array_declarator" => Type::Array(Box::new(ty)),
                "function_declarator" => {
                    let listed = node
                        .child_by_field_name("parameters")
                        .map(children)
                        .unwrap_or_default();
                    let each = listed
                        .iter()
                        .flat_map(|&parameter| self.declared_at(parameter, depth + layer + 1));
                    let parameters = each
                        .filter(|parameter| parameter.ty != Type::Void)
                        .map(decay)
                        .collect();
                    Type::Function(Box::new(Signature {
                        result: ty,
                        parameters,
                        variadic: listed
                            .iter()
                            .any(|node| node.kind() == "variadic_parameter"),
                    }))
                }
                _ => ty,
            };
        }
        ty
    }
}

fn decay(parameter: Declared) -> Declared {
    let ty = match parameter.ty {
        Type::Array(element) => Type::Pointer(element),
        function @ Type::Function(_) => Type::Pointer(Box::new(function)),
        other => other,
    };
    Declared { ty, ..parameter }
}

fn inner(declarator: Node<'_>) -> Option<Node<'_>> {
    match declarator.kind() {
        "parenthesized_declarator"
        | "abstract_parenthesized_declarator"
        | "attributed_declarator"
        | "reference_declarator" => declarator.named_child(0),
        _ => declarator.child_by_field_name("declarator"),
    }
}

pub fn declared_name(declarator: Node<'_>) -> Option<Node<'_>> {
    let innermost = std::iter::successors(Some(declarator), |&node| inner(node)).last()?;
    matches!(
        innermost.kind(),
        "identifier" | "type_identifier" | "field_identifier" | "primitive_type"
    )
    .then_some(innermost)
}

/// The parameter declarations of the function that `declaration` declares or defines.
pub fn parameter_nodes(declarator: Node<'_>) -> Vec<Node<'_>> {
    let layers = std::iter::successors(Some(declarator), |&node| inner(node));
    let own = layers
        .filter(|node| node.kind() == "function_declarator")
        .last();
    own.and_then(|node| node.child_by_field_name("parameters"))
        .map(children)
        .unwrap_or_default()
}

/// The list of parameters, if the declarator names a function, and not a pointer to one.
pub fn own_parameters(declarator: Node<'_>) -> Option<Node<'_>> {
    let layers: Vec<Node> = std::iter::successors(Some(declarator), |&node| inner(node)).collect();
    layers
        .iter()
        .nth_back(1)
        .filter(|node| node.kind() == "function_declarator")?
        .child_by_field_name("parameters")
}

pub fn has_storage(source: &Source, declaration: Node, class: &str) -> bool {
    children(declaration)
        .iter()
        .any(|&child| child.kind() == "storage_class_specifier" && source.text(child) == class)
}

/// Whether `name` is used anywhere below `top`, but for `except`.
pub fn mentions(source: &Source, top: Node, name: &str, except: Option<Node>) -> bool {
    descendants(top).any(|node| {
        node.kind() == "identifier" && Some(node) != except && source.text(node) == name
    })
}
