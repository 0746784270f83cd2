//! What a program declares at file scope, and which of that it exports and imports.

use std::collections::BTreeSet;

use tree_sitter::Node;

use crate::language::c::types::{Declared, Signature, Type, Types, has_storage};
use crate::language::c::{Source, children, is_library_function};

/// The functions and variables that a program shares with other files.
pub struct Interface<'a> {
    /// The names that are defined, and nowhere declared `static`.
    pub exported_names: BTreeSet<&'a str>,
    /// The first definition of each of those, in the order of the source.
    pub exports: Vec<&'a Item<'a>>,
    /// Every declaration of a name that neither the program nor the C library defines.
    pub imports: Vec<&'a Item<'a>>,
}

impl<'a> Interface<'a> {
    pub fn of(items: &'a [Item<'a>]) -> Self {
        let names_where = |test: fn(&&Item) -> bool| -> BTreeSet<&str> {
            items.iter().filter(test).map(Item::name).collect()
        };
        let defined = names_where(|item| item.is_definition);
        let internal = names_where(|item| item.is_internal);

        let mut interface = Self {
            exported_names: BTreeSet::new(),
            exports: Vec::new(),
            imports: Vec::new(),
        };
        for item in items {
            let name = item.name();
            let is_export = item.is_definition && !internal.contains(name);
            if is_export && interface.exported_names.insert(name) {
                interface.exports.push(item);
            }
            if !defined.contains(name) && !is_library_function(name) {
                interface.imports.push(item);
            }
        }
        interface
    }

    pub fn exports_function(&self) -> bool {
        self.exports.iter().any(|item| item.signature().is_some())
    }
}

/// One declaration of one name at file scope: `int a, f(void);` holds two items.
pub struct Item<'t> {
    pub declaration: Node<'t>,
    pub declarator: Node<'t>,
    pub declared: Declared,
    is_definition: bool,
    /// Whether the item gives the linker no symbol, being `static`, or `inline` without `extern`.
    is_internal: bool,
}

impl<'t> Item<'t> {
    pub fn all(source: &'t Source, types: &Types) -> Vec<Self> {
        let mut items = Vec::new();
        for declaration in children(source.root()) {
            if !matches!(declaration.kind(), "declaration" | "function_definition") {
                continue;
            }
            for (declarator, declared) in types.declarators(declaration) {
                if !declared.name.is_empty() {
                    items.push(Self::new(source, declaration, declarator, declared));
                }
            }
        }
        items
    }

    fn new(
        source: &Source,
        declaration: Node<'t>,
        declarator: Node<'t>,
        declared: Declared,
    ) -> Self {
        let is_extern = has_storage(source, declaration, "extern");
        let is_static = has_storage(source, declaration, "static");
        let is_inline = has_storage(source, declaration, "inline");
        let is_definition = match declared.ty {
            Type::Function(_) => declaration.kind() == "function_definition",
            _ => !is_extern || declarator.kind() == "init_declarator",
        };

        Self {
            declaration,
            declarator,
            declared,
            is_definition,
            is_internal: is_static || (is_inline && !is_extern),
        }
    }

    pub fn name(&self) -> &str {
        &self.declared.name
    }

    /// The item's signature, if it is a function.
    pub fn signature(&self) -> Option<&Signature> {
        match &self.declared.ty {
            Type::Function(signature) => Some(signature),
            _ => None,
        }
    }
}
