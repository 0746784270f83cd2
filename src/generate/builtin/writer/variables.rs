//! Declares locals, parameters and globals, and keeps track of which are in scope and unread.

use std::fmt::Display;

use super::Writer;
use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{
    Access, Expr, INT, Scalar, Type, UINT, UWIDE, ValueRange, Variable, WIDE,
};
use crate::generate::builtin::{MAX_COUNT, MAX_SIGNED_INPUT};

const GLOBAL_NAMES: &[&str] = &[
    "state", "total", "level", "config", "cursor", "history", "status", "pending", "cache", "slots",
];

impl Writer {
    /// The variables that allow `access` here.
    pub fn variables_in_scope(&self, access: Access) -> Vec<Variable> {
        let may_use_globals = access == Access::Read || self.may_have_side_effects();
        let globals: &[Variable] = if may_use_globals { &self.globals } else { &[] };

        let locals = self.function.locals.iter();
        locals
            .chain(&self.function.parameters)
            .chain(globals)
            .filter(|variable| variable.allows(access))
            .filter(|variable| !matches!(variable.ty, Type::Opaque(_)))
            .cloned()
            .collect()
    }

    /// Writes `int x = value;` with the first free one of `names`, and returns that name.
    pub fn declare_local(
        &mut self,
        names: &[&str],
        ty: impl Into<Type>,
        value: impl Display,
    ) -> String {
        let ty = ty.into();
        let name = self.local_name(names);

        self.assign(self.declaration(&ty, &name), value);
        self.add_local(Variable::writable(&name, ty).into_unread());
        name
    }

    /// [`Writer::declare_local`] for a scalar that has no special purpose.
    pub fn declare_scalar(&mut self, ty: Scalar, value: impl Display) -> String {
        self.declare_local(&["x", "y", "z", "w"], ty, value)
    }

    /// Brings into scope a local whose declaration the caller has written.
    pub fn add_local(&mut self, variable: Variable) {
        self.function.locals.push(variable);
    }

    /// Notes a local that no other statement may use, so that its block still gets braces.
    pub fn add_hidden_local(&mut self, name: &str) {
        self.add_local(Variable::read_only(name, Type::Opaque(String::new())));
    }

    /// Notes that a local's value has been used. A name that is no local's is ignored.
    pub fn mark_read(&mut self, name: &str) {
        self.update_local(name, |local| local.is_unread = false);
    }

    /// Notes that a local's value has yet to be used. A name that is no local's is ignored.
    pub fn mark_unread(&mut self, name: &str) {
        self.update_local(name, |local| local.is_unread = true);
    }

    /// Keeps random statements from writing to a local.
    pub fn make_read_only(&mut self, name: &str) {
        self.update_local(name, |local| local.access = Access::Read);
    }

    fn update_local(&mut self, name: &str, update: impl Fn(&mut Variable)) {
        for local in &mut self.function.locals {
            if local.name == name {
                update(local);
            }
        }
    }

    /// Adds a parameter to this function, with the first free one of `names`.
    pub fn new_parameter(&mut self, names: &[&str], ty: Type, access: Access) -> Variable {
        let parameter = Variable::new(self.local_name(names), ty, access);
        self.function.parameters.push(parameter.clone());
        parameter
    }

    /// Adds a parameter that only the caller knows how to use, such as `void (*hook)(int)`.
    pub fn add_opaque_parameter(&mut self, name: &str, declaration: String, access: Access) {
        let parameter = Variable::new(name, Type::Opaque(declaration), access);
        self.function.parameters.push(parameter);
    }

    /// `int a`
    pub fn new_scalar_parameter(&mut self, ty: Scalar) -> Variable {
        let is_signed_input = self.is_in_entry_function() && matches!(ty, INT | WIDE);
        let range = if is_signed_input {
            ValueRange::new(-MAX_SIGNED_INPUT, MAX_SIGNED_INPUT)
        } else {
            ty.range()
        };

        let names = ["a", "b", "c", "d", "e"];
        self.new_parameter(&names, Type::Scalar(ty, range), Access::Read)
    }

    /// A parameter to read a struct from: `struct item s`, or `const struct item *s`.
    pub fn new_struct_input(&mut self, ty: Type) -> Variable {
        self.new_parameter(&["s", "t", "u"], ty, Access::Read)
    }

    /// A parameter to write a struct through: `struct item *p`.
    pub fn new_struct_output(&mut self, struct_type: Type) -> Variable {
        let pointer = Type::pointer_to(struct_type);
        self.new_parameter(&["p", "q", "r"], pointer, Access::Write)
    }

    /// The value of the parameter `n`, which is added if this function lacks it.
    pub fn count_parameter(&mut self) -> Expr {
        let ty = self.pick(&[INT, INT, UINT, UWIDE]);

        let parameters = &self.function.parameters;
        let existing = parameters.iter().find(|parameter| parameter.name == "n");
        let parameter = existing.cloned().unwrap_or_else(|| {
            let range = ValueRange::new(0, MAX_COUNT.into());
            self.new_parameter(&["n"], Type::Scalar(ty, range), Access::Read)
        });
        self.scalar_in(&parameter)
    }

    /// A parameter that points to many of `element`. It is added if this function has none.
    pub fn buffer(&mut self, element: impl Into<Type>, access: Access) -> Variable {
        self.buffer_except(element, access, None)
    }

    /// Like [`Writer::buffer`], but it never gives the parameter that is named `excluded`.
    pub fn buffer_except(
        &mut self,
        element: impl Into<Type>,
        access: Access,
        excluded: Option<&str>,
    ) -> Variable {
        let ty = Type::Buffer(Box::new(element.into()));

        let parameters = self.function.parameters.iter();
        let suitable: Vec<Variable> = parameters
            .filter(|parameter| parameter.ty == ty && parameter.allows(access))
            .filter(|parameter| Some(parameter.name.as_str()) != excluded)
            .cloned()
            .collect();
        if let Some(parameter) = self.try_pick(&suitable) {
            return parameter;
        }

        let names = match access {
            Access::Read => ["src", "in", "data"],
            Access::Write => ["dst", "out", "buf"],
        };
        self.new_parameter(&names, ty, access)
    }

    /// `int total;`, `extern int total;` or `static int total = 3;`
    pub fn new_global(&mut self, ty: impl Into<Type>) -> Variable {
        let variable = Variable::writable(self.global_name(GLOBAL_NAMES), ty);

        if self.wants(Feature::Statics, 70) {
            self.declare_static(&variable, 50);
        } else {
            let specifiers = self.pick(&["extern ", ""]);
            self.declare_global(specifiers, &variable, None);
        }
        variable
    }

    /// Declares a static variable, which has this chance of an initialiser.
    pub fn declare_static(&mut self, variable: &Variable, initialised_percent: u32) {
        let initialiser = self
            .chance(initialised_percent)
            .then(|| self.constant_initialiser(&variable.ty));
        self.declare_global("static ", variable, initialiser);
    }

    /// Declares a variable at file scope, where any later statement may use it.
    pub fn declare_global(
        &mut self,
        specifiers: &str,
        variable: &Variable,
        initialiser: Option<String>,
    ) {
        let declaration = self.declaration(&variable.ty, &variable.name);
        self.declare_at_file_scope(match initialiser {
            Some(initialiser) => format!("{specifiers}{declaration} = {initialiser};"),
            None => format!("{specifiers}{declaration};"),
        });
        self.globals.push(variable.clone());
    }

    /// Adds a line to the declarations above the functions.
    pub fn declare_at_file_scope(&mut self, line: String) {
        self.source.declarations.push(line + "\n");
    }
}
