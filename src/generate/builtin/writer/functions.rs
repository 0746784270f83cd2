//! Function definitions: their signatures, and what they return.

use std::collections::HashSet;
use std::mem;

use super::Writer;
use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{Access, Expr, Scalar, Type, Variable};

const ENTRY_NAMES: &[&str] = &[
    "update", "process", "step", "encode", "decode", "apply", "convert", "scan", "prepare",
    "filter", "adjust", "build", "handle", "merge",
];

const HELPER_SPECIFIERS: &[&str] = &[
    "static ",
    "static ",
    "static ",
    "static ",
    "static inline ",
    "",
    "__attribute__((noinline)) static ",
];

/// The function whose body is being written.
#[derive(Default)]
pub struct Function {
    pub role: Role,
    pub parameters: Vec<Variable>,
    /// The return type, which is `None` for `void`.
    pub result: Option<Type>,
    /// The locals that are in scope, the outermost first.
    pub locals: Vec<Variable>,
    /// The names that its parameters, locals and labels have taken.
    pub names: HashSet<String>,
    pub body: String,
    /// How many blocks are open within the body.
    pub depth: usize,
    /// The loops that are open, the outermost first.
    pub loops: Vec<Continue>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Role {
    /// A function that is called from outside the program, with its intended inputs.
    #[default]
    Entry,
    /// A helper with no side effects, so that the order of calls in an expression cannot matter.
    Pure,
    /// A function that is only called as a statement.
    Procedure,
}

/// Whether a loop may hold a `continue`. One that skipped the loop's step might never end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Continue {
    Allowed,
    Forbidden,
}

/// What a caller needs to know of a function.
#[derive(Debug, Clone)]
pub struct Signature {
    pub name: String,
    pub role: Role,
    pub parameters: Vec<Variable>,
    pub result: Option<Type>,
}

impl Writer {
    pub(super) fn entry_function(&mut self) {
        let name = self.global_name(ENTRY_NAMES);
        let mut statement_count = self.pick(&[1, 1, 1, 1, 1, 1, 1, 2, 2, 3]);

        // These two features can do all their work in the `return`.
        if self.wants(Feature::Tuples, 60) || self.wants(Feature::Identities, 30) {
            statement_count -= 1;
        }

        self.random_function(&name, Role::Entry, statement_count);
    }

    /// Defines a function of random statements.
    pub fn random_function(&mut self, name: &str, role: Role, statement_count: u32) -> Signature {
        let result = self.return_type(role, statement_count);
        self.define_function(name, role, result, |writer| {
            writer.statements(statement_count);
        })
    }

    /// Defines a function from what `body` writes. The function that is under way waits meanwhile.
    pub fn define_function(
        &mut self,
        name: &str,
        role: Role,
        result: Option<Type>,
        body: impl FnOnce(&mut Self),
    ) -> Signature {
        let empty = Function {
            role,
            result,
            ..Function::default()
        };
        let waiting = mem::replace(&mut self.function, empty);
        body(self);
        self.finish_body();
        let finished = mem::replace(&mut self.function, waiting);

        let signature = Signature {
            name: name.to_owned(),
            role,
            parameters: finished.parameters,
            result: finished.result,
        };
        let specifiers = match role {
            Role::Entry => "",
            Role::Pure | Role::Procedure => self.pick(HELPER_SPECIFIERS),
        };
        let prototype = self.prototype(&signature);
        let definition = format!("{specifiers}{prototype} {{\n{}}}\n", finished.body);
        self.source.functions.push(definition);

        signature
    }

    pub fn is_in_entry_function(&self) -> bool {
        self.function.role == Role::Entry
    }

    pub fn may_have_side_effects(&self) -> bool {
        self.function.role != Role::Pure
    }

    pub fn is_in_loop(&self) -> bool {
        !self.function.loops.is_empty()
    }

    /// `int scan(const short *src, int n)`
    pub fn prototype(&self, signature: &Signature) -> String {
        let parameters: Vec<String> = signature
            .parameters
            .iter()
            .map(|parameter| self.parameter_declaration(parameter, signature.role))
            .collect();

        let declarator = if parameters.is_empty() {
            format!("{}(void)", signature.name)
        } else {
            format!("{}({})", signature.name, parameters.join(", "))
        };
        match &signature.result {
            Some(result) => self.declaration(result, &declarator),
            None => format!("void {declarator}"),
        }
    }

    /// `const short *restrict src`, or only the type for a parameter that has no name.
    fn parameter_declaration(&self, parameter: &Variable, role: Role) -> String {
        let is_pointer = matches!(parameter.ty, Type::Buffer(_) | Type::Pointer(_));
        let is_const = is_pointer && parameter.access == Access::Read;
        // Only an entry function is promised that its pointers do not overlap.
        let is_restrict = is_pointer && role == Role::Entry && self.has(Feature::Restrict);

        let constness = if is_const { "const " } else { "" };
        let restrict = if is_restrict { "restrict " } else { "" };
        let declaration = self.declaration(&parameter.ty, &format!("{restrict}{}", parameter.name));
        format!("{constness}{}", declaration.trim_end())
    }

    fn return_type(&mut self, role: Role, statement_count: u32) -> Option<Type> {
        if role == Role::Procedure {
            return None;
        }
        if self.wants(Feature::ByValue, 40) || self.has(Feature::Tuples) {
            return Some(self.struct_type());
        }

        let would_do_nothing = role == Role::Pure || statement_count == 0;
        if would_do_nothing || self.chance(50) {
            Some(self.scalar_type().into())
        } else {
            None
        }
    }

    /// The text of a `return` from the middle of the function.
    pub fn return_statement(&mut self) -> String {
        let value = match self.function.result.clone() {
            None => return "return;".to_owned(),
            Some(Type::Scalar(ty, range)) if self.chance(60) => {
                self.constant_within(ty, range).to_string()
            }
            Some(Type::Scalar(ty, _)) => self.expression(ty, 1).to_string(),
            Some(struct_type) => self.struct_value(&struct_type),
        };
        format!("return {value};")
    }

    /// Puts the unread locals to use, and writes the last `return`.
    fn finish_body(&mut self) {
        match self.function.result.clone() {
            None => self.close_scope(0),
            Some(Type::Scalar(ty, _)) => {
                let value = self.scalar_result(ty);
                self.line(format!("return {value};"));
            }
            Some(struct_type) => {
                let value = self.struct_value(&struct_type);
                self.close_scope(0);
                self.line(format!("return {value};"));
            }
        }
    }

    /// The sum of the unread locals, or a new expression if there are none.
    fn scalar_result(&mut self, ty: Scalar) -> Expr {
        let locals = self.function.locals.clone();
        let mut terms = Vec::new();
        for variable in locals.iter().filter(|variable| variable.is_unread) {
            let term = self.scalar_in(variable);
            terms.push(if ty.is_float() {
                term
            } else {
                term.into_integer(0)
            });
        }
        if let Some(sum) = terms.into_iter().reduce(|sum, term| sum.binary("+", &term)) {
            return sum;
        }

        // A function that is only a `return` gets a larger expression.
        let extra_depth = u32::from(self.function.body.is_empty());
        let depth = self.expression_depth() + extra_depth;
        self.expression(ty, depth)
    }
}
