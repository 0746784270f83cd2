//! The values of whole arrays and structs. Each is wholly initialised where it is declared.

use crate::generate::builtin::BUFFER_LENGTH;
use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{Access, Expr, Scalar, Type};
use crate::generate::builtin::writer::Writer;

/// The longest array whose initialiser may list every element.
const MAX_LISTED_IN_FULL: u32 = 16;
/// The most elements that an initialiser lists otherwise. C fills the rest with zeros.
const MAX_LISTED_IN_PART: u32 = 4;

/// What an initialiser may be made of.
#[derive(Clone, Copy, PartialEq)]
enum Values {
    Constants,
    Expressions,
}

impl Writer {
    /// An initialiser of constants alone, as a static variable needs: `{3, 1, 8}`.
    pub fn constant_initialiser(&mut self, ty: &Type) -> String {
        self.initialiser(ty, Values::Constants)
    }

    /// An initialiser that has this chance of holding constants alone.
    pub fn mixed_initialiser(&mut self, ty: &Type, constant_percent: u32) -> String {
        let values = self.initialiser_values(constant_percent);
        self.initialiser(ty, values)
    }

    /// An initialiser for a local array or struct, which is often just `{0}`.
    pub fn local_initialiser(&mut self, ty: &Type) -> String {
        let values = self.initialiser_values(35);
        if self.chance(30) {
            "{0}".to_owned()
        } else {
            self.initialiser(ty, values)
        }
    }

    fn initialiser_values(&mut self, constant_percent: u32) -> Values {
        if self.chance(constant_percent) {
            Values::Constants
        } else {
            Values::Expressions
        }
    }

    fn initialiser(&mut self, ty: &Type, values: Values) -> String {
        match ty {
            Type::Scalar(scalar, range) => {
                let value = if values == Values::Constants || self.chance(30) {
                    self.constant_within(*scalar, *range)
                } else {
                    let depth = self.pick(&[0, 0, 1]);
                    self.expression(*scalar, depth)
                };
                value.to_string()
            }
            Type::Array(element, length) => self.array_initialiser(element, *length, values),
            Type::Struct(_) => self.struct_initialiser(ty, values),
            Type::Buffer(_) | Type::Pointer(_) | Type::Opaque(_) => braced(&[]),
        }
    }

    /// `{a, 3, b + 1}`
    fn array_initialiser(&mut self, element: &Type, length: u32, values: Values) -> String {
        let may_list_all = values == Values::Constants && length <= MAX_LISTED_IN_FULL;
        let listed = if may_list_all && self.chance(70) {
            length
        } else {
            self.between(1..=length.min(MAX_LISTED_IN_PART))
        };

        let elements: Vec<String> = (0..listed)
            .map(|_| self.initialiser(element, values))
            .collect();
        braced(&elements)
    }

    /// `{a, 3}` for all the fields, or `{.len = 3}` for some of them.
    fn struct_initialiser(&mut self, struct_type: &Type, values: Values) -> String {
        let mut fields = self.fields_of(struct_type);
        let is_designated = self.chance(40);
        if is_designated {
            fields.retain(|_| self.chance(55));
        }

        let mut members = Vec::new();
        for field in fields {
            let value = self.initialiser(&field.ty, values);
            if is_designated {
                members.push(format!(".{} = {value}", field.name));
            } else {
                members.push(value);
            }
        }
        braced(&members)
    }

    /// An expression for a whole struct: `rec`, `*p` or `(struct item){1, a}`.
    pub fn struct_value(&mut self, struct_type: &Type) -> String {
        if self.wants(Feature::Tuples, 70)
            && let Some(literal) = self.fieldwise_arithmetic(struct_type)
        {
            return literal;
        }

        let in_scope = self.structs_in_scope(struct_type, Access::Read);
        if let Some(path) = self.maybe_pick(&in_scope, 70) {
            self.mark_read(&path);
            return path;
        }

        let initialiser = self.local_initialiser(struct_type);
        self.compound_literal(struct_type, &initialiser)
    }

    /// The structs of this type that can be named here: `rec`, `*p` or `dst[i]`.
    pub fn structs_in_scope(&mut self, struct_type: &Type, access: Access) -> Vec<String> {
        let mut paths = Vec::new();
        for variable in self.variables_in_scope(access) {
            let name = variable.name;
            match &variable.ty {
                Type::Pointer(pointee) if **pointee == *struct_type => {
                    paths.push(format!("*{name}"));
                }
                Type::Buffer(element) if **element == *struct_type => {
                    let index = self.index_below(BUFFER_LENGTH);
                    paths.push(format!("{name}[{index}]"));
                }
                ty if ty == struct_type => paths.push(name),
                _ => {}
            }
        }
        paths
    }

    /// `(struct item){s.id + t.id, s.len + t.len}`, or `(struct item){s.len * 2, s.id * 2}`.
    ///
    /// It gives `None` for a struct that holds anything but scalars.
    fn fieldwise_arithmetic(&mut self, struct_type: &Type) -> Option<String> {
        let fields = self.fields_of(struct_type);
        let scalar_types: Vec<Scalar> = fields
            .iter()
            .map(|field| field.ty.as_scalar())
            .collect::<Option<_>>()?;

        let operator = self.pick(&["+", "+", "-", "*"]);
        let has_second_operand = self.chance(60);
        // Fields that are all of one type can change places.
        let is_uniform = scalar_types.iter().all(|&ty| ty == scalar_types[0]);
        let rotation = if is_uniform {
            self.pick(&[0, 0, 0, 1])
        } else {
            0
        };

        let operand_count = if has_second_operand { 2 } else { 1 };
        let operands = self.struct_parameters(struct_type, operand_count);

        let mut members = Vec::new();
        for (position, field) in fields.iter().enumerate() {
            let rotated = &fields[(position + rotation) % fields.len()];
            let left = rotated.scalar_of(&operands[0])?;
            let right = if has_second_operand {
                field.scalar_of(&operands[1])?
            } else {
                Expr::number(2)
            };
            members.push(left.binary(operator, &right).to_string());
        }
        Some(self.compound_literal(struct_type, &braced(&members)))
    }

    /// The names of at least `count` parameters that take this struct by value.
    fn struct_parameters(&mut self, struct_type: &Type, count: usize) -> Vec<String> {
        let parameters = self.function.parameters.iter();
        let mut names: Vec<String> = parameters
            .filter(|parameter| parameter.ty == *struct_type)
            .map(|parameter| parameter.name.clone())
            .collect();

        while names.len() < count {
            names.push(self.new_struct_input(struct_type.clone()).name);
        }
        names
    }
}

/// `{a, b}`. An empty list is `{0}`, since C did not allow `{}` before C23.
fn braced(items: &[String]) -> String {
    if items.is_empty() {
        "{0}".to_owned()
    } else {
        format!("{{{}}}", items.join(", "))
    }
}
