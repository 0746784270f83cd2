//! As much of C's types as can be told from one file without its headers.

mod declarators;
mod table;

pub use declarators::{declared_name, has_storage, own_parameters, parameter_nodes};
pub use table::Types;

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
    /// A type that a header defines, or one that is too large to follow.
    Unknown,
}

impl Type {
    /// How many types this one is made of, with itself: `int **` has three.
    fn part_count(&self) -> usize {
        match self {
            Self::Vector(inner) | Self::Pointer(inner) | Self::Array(inner) => {
                1 + inner.part_count()
            }
            Self::Function(signature) => {
                let parameters = signature.parameters.iter();
                let in_parameters: usize = parameters.map(|each| each.ty.part_count()).sum();
                1 + signature.result.part_count() + in_parameters
            }
            _ => 1,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Signature {
    pub result: Type,
    pub parameters: Vec<Declared>,
    pub is_variadic: bool,
}

/// A variable, parameter, field or function.
#[derive(Debug, Clone, PartialEq)]
pub struct Declared {
    /// The name is empty for an unnamed parameter.
    pub name: String,
    pub ty: Type,
    /// The qualifiers are those of the innermost type, so `const char *p` counts as `const`.
    pub is_const: bool,
    pub is_volatile: bool,
}

/// A struct or a union.
#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub is_union: bool,
    pub fields: Vec<Declared>,
}
