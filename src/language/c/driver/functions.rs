//! Writes the driver's definitions: one for each name that the program imports, and a caller for
//! each function that it exports.
//!
//! Types are spelt with `__typeof__` where they can be, since the driver knows only their outline.

use tree_sitter::Node;

use super::COUNTS;
use super::items::Item;
use super::writer::Writer;
use crate::language::c::Source;
use crate::language::c::types::{Declared, Signature, Type, parameter_nodes};

impl Writer<'_> {
    /// Defines a variable that the program only declares.
    pub fn supply_variable(&mut self, item: &Item) {
        let name = item.name();
        let lacks_length = self.source.text(item.declarator).ends_with("[]");
        if lacks_length {
            self.line(format!("__typeof__({name}[0]) {name}[BH_ELEMENTS];"));
        } else {
            self.line(format!("__typeof__({name}) {name};"));
        }
    }

    /// Defines a function that the program only declares. It hashes its arguments, and returns a
    /// new input.
    pub fn supply_function(&mut self, item: &Item, signature: &Signature) {
        let name = item.name();
        let parameters = Parameter::all(self.source, item, signature);
        let parameter_list = parameter_list(&parameters, signature);

        // The result has the type of a call, whose arguments are never evaluated.
        let arguments = comma_separated(&parameters, Parameter::unevaluated_argument);
        let result_type = format!("__typeof__({name}({arguments}))");

        // The offset of its declaration tells the function from the others in the hash.
        let offset = item.declarator.start_byte();
        self.line(format!(
            "{result_type} {name}({parameter_list}) {{ bh_mix({offset});"
        ));
        for parameter in &parameters {
            self.hash(&parameter.name, &parameter.declared.ty);
        }

        let declaration = self.source.text(item.declaration);
        if declaration.to_lowercase().contains("noreturn") {
            self.line("bh_leave();");
        } else if signature.result != Type::Void {
            self.line(format!(
                "{result_type} *bh_result = bh_new(sizeof *bh_result);"
            ));
            self.initialise("(*bh_result)", &signature.result);
            self.line("return *bh_result;");
        }
        self.line("}");
    }

    /// Defines a function that calls `symbol` on new inputs, and hashes what comes of that. Gives
    /// the expression that calls this caller.
    ///
    /// The caller has the same parameters as the function, only to make inputs of their types.
    pub fn define_caller(&mut self, item: &Item, signature: &Signature, symbol: &str) -> String {
        let parameters = Parameter::all(self.source, item, signature);
        let parameter_list = parameter_list(&parameters, signature);
        let caller = self.fresh_name();
        self.line(format!("static void {caller}({parameter_list}) {{"));

        let inputs: Vec<String> = parameters
            .iter()
            .map(|parameter| self.declare_input(parameter))
            .collect();
        let call = format!("{symbol}({})", inputs.join(", "));
        if signature.result == Type::Void {
            self.line(format!("{call};"));
        } else {
            self.line(format!("__typeof__({call}) bh_result = {call};"));
            self.hash("bh_result", &signature.result);
        }

        // The function may have written through any pointer that is not to `const`.
        for (input, parameter) in inputs.iter().zip(&signature.parameters) {
            if let Type::Pointer(pointee) = &parameter.ty
                && !parameter.is_const
            {
                self.for_each_element(input, "BH_ELEMENTS", |writer, element| {
                    writer.hash(element, pointee);
                });
            }
        }
        self.line("}");

        let arguments = comma_separated(&parameters, Parameter::zero_argument);
        format!("{caller}({arguments})")
    }

    /// Declares an input for the parameter, and gives the expression that reads it.
    fn declare_input(&mut self, parameter: &Parameter) -> String {
        let name = &parameter.name;
        let ty = format!("__typeof__({name})");
        let pointer = self.fresh_name();
        let input = format!("(*{pointer})");

        if parameter.declared.ty == Type::Integer {
            let is_signed = format!("({ty})-1 < 0 && sizeof {name} >= sizeof(int)");
            let is_count = u8::from(COUNTS.contains(&name.as_str()));
            let value = format!("{pointer}_value");
            self.line(format!(
                "{ty} {value} = bh_integer({is_signed}, {is_count}), *{pointer} = &{value};"
            ));
        } else {
            self.line(format!("{ty} *{pointer} = bh_new(sizeof {name});"));
            self.initialise(&input, &parameter.declared.ty);
        }
        input
    }
}

/// A parameter of one of the program's functions, as a definition in the driver needs it.
struct Parameter<'a> {
    node: Node<'a>,
    declared: &'a Declared,
    /// Its own name, or one that is made up if the prototype gives none.
    name: String,
    /// Its declaration under that name.
    declaration: String,
    /// The specifier of its type, such as `struct point`.
    specifier: &'a str,
}

impl<'a> Parameter<'a> {
    fn all(source: &'a Source, item: &Item<'a>, signature: &'a Signature) -> Vec<Self> {
        let nodes = parameter_nodes(item.declarator);
        nodes
            .into_iter()
            .zip(&signature.parameters)
            .enumerate()
            .map(|(position, (node, declared))| Self::new(source, position, node, declared))
            .collect()
    }

    fn new(source: &'a Source, position: usize, node: Node<'a>, declared: &'a Declared) -> Self {
        let mut name = declared.name.clone();
        let mut declaration = source.text(node).to_owned();
        if name.is_empty() {
            name = format!("bh_a{position}");
            declaration = format!("__typeof__({declaration}) {name}");
        }

        Self {
            node,
            declared,
            name,
            declaration,
            specifier: source.field_text(node, "type"),
        }
    }

    /// An argument of the right type, for a call that is never evaluated.
    fn unevaluated_argument(&self) -> String {
        match self.declared.ty {
            Type::Record(_) | Type::Vector(_) => format!("*({} *)0", self.specifier),
            _ => "0".to_owned(),
        }
    }

    /// An argument of the right type, for a call that runs.
    fn zero_argument(&self) -> String {
        let may_be_aggregate = matches!(
            self.declared.ty,
            Type::Record(_) | Type::Vector(_) | Type::Unknown
        );
        let is_passed_by_value = self
            .node
            .child_by_field_name("declarator")
            .is_none_or(|declarator| declarator.kind() == "identifier");

        if may_be_aggregate && is_passed_by_value {
            format!("({}){{0}}", self.specifier)
        } else {
            "0".to_owned()
        }
    }
}

/// What goes between the brackets of a definition.
fn parameter_list(parameters: &[Parameter], signature: &Signature) -> String {
    let mut declarations: Vec<&str> = parameters
        .iter()
        .map(|parameter| parameter.declaration.as_str())
        .collect();
    if signature.is_variadic {
        declarations.push("...");
    }
    declarations.join(", ")
}

fn comma_separated<T>(items: &[T], spell: impl Fn(&T) -> String) -> String {
    items.iter().map(spell).collect::<Vec<_>>().join(", ")
}
