//! Variables and their types: scalars, arrays, pointers and structs.

use super::{Expr, Scalar, ValueRange};

#[derive(Debug, Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// For a pointer, this is the access to what it points to.
    pub access: Access,
    /// Whether it was written after it was last read. A local that is still unread at the end of
    /// its scope is put to use there, so that the compiler cannot drop the work on it.
    pub is_unread: bool,
}

impl Variable {
    pub fn new(name: impl Into<String>, ty: impl Into<Type>, access: Access) -> Self {
        Self {
            name: name.into(),
            ty: ty.into(),
            access,
            is_unread: false,
        }
    }

    pub fn read_only(name: impl Into<String>, ty: impl Into<Type>) -> Self {
        Self::new(name, ty, Access::Read)
    }

    pub fn writable(name: impl Into<String>, ty: impl Into<Type>) -> Self {
        Self::new(name, ty, Access::Write)
    }

    /// The same variable, holding a value that nothing has read yet.
    pub fn into_unread(self) -> Self {
        Self {
            is_unread: true,
            ..self
        }
    }

    pub fn allows(&self, access: Access) -> bool {
        access == Access::Read || self.access == Access::Write
    }
}

/// What may be done to a variable. Whatever may be written may also be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Type {
    /// A number, with the range that its value is always in.
    Scalar(Scalar, ValueRange),
    /// An array, with its length.
    Array(Box<Type>, u32),
    /// A parameter that points to [`BUFFER_LENGTH`](super::super::BUFFER_LENGTH) elements.
    Buffer(Box<Type>),
    /// A pointer to one object.
    Pointer(Box<Type>),
    /// A struct, by its index among the program's struct definitions.
    Struct(usize),
    /// A type that only the statement which made it knows how to use. It holds the whole
    /// declaration, such as `void (*hook)(int)`.
    Opaque(String),
}

impl Type {
    pub fn array_of(element: impl Into<Self>, length: u32) -> Self {
        Self::Array(Box::new(element.into()), length)
    }

    pub fn pointer_to(pointee: impl Into<Self>) -> Self {
        Self::Pointer(Box::new(pointee.into()))
    }

    pub fn as_scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(ty, _) => Some(*ty),
            _ => None,
        }
    }
}

impl From<Scalar> for Type {
    fn from(ty: Scalar) -> Self {
        Self::Scalar(ty, ty.range())
    }
}

#[derive(Debug, Clone)]
pub struct StructDefinition {
    /// The name has its keyword: `struct point`.
    pub name: String,
    pub fields: Vec<Field>,
}

#[derive(Debug, Clone)]
pub struct Field {
    pub name: &'static str,
    pub ty: Type,
}

impl Field {
    /// This field of `object`, such as `s.len`, if the field is a scalar.
    pub fn scalar_of(&self, object: &str) -> Option<Expr> {
        match self.ty {
            Type::Scalar(ty, range) => Some(Expr::bounded(member(object, self.name), ty, range)),
            _ => None,
        }
    }
}

/// Names a member of a struct: `s.len` for `s`, and `p->len` for `*p`.
pub fn member(object: &str, field: &str) -> String {
    match object.strip_prefix('*') {
        Some(pointer) => format!("{pointer}->{field}"),
        None => format!("{object}.{field}"),
    }
}
