//! Calls and their arguments, and the helper functions that are written in order to be called.

use std::fmt::Display;

use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{Expr, Type, UINT, Variable};
use crate::generate::builtin::writer::{Role, Signature, Writer};

const PURE_NAMES: &[&str] = &["mix", "scale", "weigh", "pick", "fold"];
const PROCEDURE_NAMES: &[&str] = &["store", "reset", "advance", "flush_out"];

impl Writer {
    /// `mix(a, 3)`, with an argument that suits each parameter.
    pub fn call(&mut self, callee: &Signature) -> String {
        let arguments: Vec<String> = callee
            .parameters
            .iter()
            .map(|parameter| self.argument_for(parameter))
            .collect();
        format!("{}({})", callee.name, arguments.join(", "))
    }

    fn argument_for(&mut self, parameter: &Variable) -> String {
        match &parameter.ty {
            Type::Scalar(..) if parameter.name == "n" => self.trip_count().to_string(),
            Type::Scalar(ty, range) => {
                let value = if self.chance(40) || self.wants(Feature::Closed, 70) {
                    self.constant_within(*ty, *range)
                } else {
                    self.expression(*ty, 0)
                };
                value.to_string()
            }
            Type::Struct(_) => self.struct_value(&parameter.ty),
            Type::Buffer(element) => self.buffer((**element).clone(), parameter.access).name,
            Type::Array(..) | Type::Pointer(_) | Type::Opaque(_) => self.forwarded(parameter),
        }
    }

    /// A parameter of this function to pass on as the callee's `wanted`. It is added if need be.
    fn forwarded(&mut self, wanted: &Variable) -> String {
        let is_suitable = |own: &&Variable| own.ty == wanted.ty && own.allows(wanted.access);
        if let Some(own) = self.function.parameters.iter().find(is_suitable) {
            return own.name.clone();
        }

        let name = self.local_name(&[&wanted.name]);
        let mut ty = wanted.ty.clone();
        // An opaque type holds the parameter's name, which may have had to change.
        if let Type::Opaque(declaration) = &mut ty {
            *declaration = declaration.replace(&format!("*{}", wanted.name), &format!("*{name}"));
        }

        let parameter = Variable::new(&name, ty, wanted.access);
        self.function.parameters.push(parameter);
        name
    }

    /// The helper with this role, which is written now if there is none yet.
    ///
    /// It is `None` within a helper. Helpers do not call helpers, which bounds the running time.
    pub fn helper(&mut self, role: Role) -> Option<Signature> {
        if !self.is_in_entry_function() {
            return None;
        }

        let existing: Vec<Signature> = self
            .helpers
            .iter()
            .filter(|helper| helper.role == role)
            .cloned()
            .collect();
        let helper = self
            .try_pick(&existing)
            .unwrap_or_else(|| self.new_helper(role));
        Some(helper)
    }

    fn new_helper(&mut self, role: Role) -> Signature {
        let (names, statement_count) = if role == Role::Pure {
            (PURE_NAMES, self.pick(&[0, 0, 1, 1]))
        } else {
            (PROCEDURE_NAMES, self.pick(&[1, 1, 2]))
        };
        let name = self.global_name(names);

        let helper = self.random_function(&name, role, statement_count);
        self.helpers.push(helper.clone());
        helper
    }

    /// `mix(a)`, or `mix(a) + mix(3)`.
    pub(super) fn helper_calls(&mut self, depth: u32) -> Expr {
        let Some(result) = self.helper(Role::Pure).and_then(|helper| helper.result) else {
            return self.integer_expression(depth);
        };

        let first = self.helper_call(&result);
        if self.chance(50) {
            let operator = self.pick(&["+", "^", "-"]);
            first.binary(operator, &self.helper_call(&result))
        } else {
            first
        }
    }

    /// An integer from one call of the pure helper: `mix(a)`, `mix(a).len` or `mix(a) > 1`.
    fn helper_call(&mut self, result: &Type) -> Expr {
        let helper = self.helper(Role::Pure);
        let call = helper.map(|helper| self.call(&helper)).unwrap_or_default();
        self.scalar_at(call, result).into_integer(1)
    }

    /// Defines a recursive function, and calls it: `series(8)`.
    pub(super) fn recursive_call(&mut self, _depth: u32) -> Expr {
        let name = self.global_name(&["series", "descend", "unwind_sum"]);
        let base_case = self.between(0..=3);
        let operator = self.pick(&["+", "*", "^"]);
        let smaller = self.pick(&["n - 1", "n - 1", "n / 2"]);
        let is_tail_recursive = self.chance(40);

        let call = if is_tail_recursive {
            let result = format!("n == 0 ? acc : {name}({smaller}, acc {operator} n)");
            self.define_unsigned_function(&name, "unsigned n, unsigned acc", result);
            format!("{name}({}, 1)", self.trip_count())
        } else {
            let result = format!("n == 0 ? {base_case} : n {operator} {name}({smaller})");
            self.define_unsigned_function(&name, "unsigned n", result);
            format!("{name}({})", self.trip_count())
        };
        Expr::atom(call, UINT)
    }

    /// `static unsigned name(parameters) { return result; }`
    pub fn define_unsigned_function(&mut self, name: &str, parameters: &str, result: impl Display) {
        self.source.functions.push(format!(
            "static unsigned {name}({parameters}) {{\n  return {result};\n}}\n"
        ));
    }
}
