//! Chooses types, defines structs, and spells both in declarations.

use super::Writer;
use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{
    DOUBLE, FLOAT, Field, I8, I16, INT, Scalar, StructDefinition, Type, U8, U16, UINT, UWIDE,
    ValueRange, WIDE,
};

const STRUCT_NAMES: &[&str] = &["item", "entry", "packet", "sample", "range", "header"];
const FIELD_NAMES: &[&str] = &["id", "len", "lo", "hi", "tag", "flags", "pos", "gain"];

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Natural,
    Packed,
}

impl Writer {
    pub fn scalar_type(&mut self) -> Scalar {
        if self.wants(Feature::Floats, 60) {
            self.float_type()
        } else {
            self.integer_type()
        }
    }

    pub fn float_type(&mut self) -> Scalar {
        self.pick(&[FLOAT, FLOAT, DOUBLE])
    }

    pub fn integer_type(&mut self) -> Scalar {
        if self.wants(Feature::Narrow, 65) {
            self.pick(&[U8, U8, I8, I16, U16])
        } else if self.wants(Feature::Wide, 60) {
            self.pick(&[UWIDE, UWIDE, WIDE])
        } else {
            self.pick(&[UINT, UINT, UINT, INT, INT, U8, I16, UWIDE])
        }
    }

    /// The newest struct. One is defined if there is none, and now and then a second.
    pub fn struct_type(&mut self) -> Type {
        let needs_new = match self.structs.len() {
            0 => true,
            1 => self.chance(12),
            _ => false,
        };

        if needs_new {
            // An extra struct comes first, so that the next one can hold it.
            if self.wants(Feature::Nested, 50) {
                self.define_struct();
            }
            self.define_struct();
        }
        Type::Struct(self.structs.len() - 1)
    }

    /// The fields of a struct type. Any other type has none.
    pub fn fields_of(&self, ty: &Type) -> Vec<Field> {
        match ty {
            Type::Struct(index) => self.structs[*index].fields.clone(),
            _ => Vec::new(),
        }
    }

    /// `short name[4]`, without a semicolon.
    pub fn declaration(&self, ty: &Type, name: &str) -> String {
        match ty {
            Type::Scalar(scalar, _) => format!("{scalar} {name}"),
            Type::Array(element, length) => self.declaration(element, &format!("{name}[{length}]")),
            Type::Buffer(pointee) | Type::Pointer(pointee) => {
                self.declaration(pointee, &format!("*{name}"))
            }
            Type::Struct(index) => format!("{} {name}", self.structs[*index].name),
            Type::Opaque(declaration) => declaration.clone(),
        }
    }

    /// `(struct item){1, 2}`, from an initialiser that has its braces.
    pub fn compound_literal(&self, ty: &Type, initialiser: &str) -> String {
        let type_name = self.declaration(ty, "");
        format!("({}){initialiser}", type_name.trim_end())
    }

    /// `struct item { int id; unsigned len : 3; short lo[4]; };`
    fn define_struct(&mut self) {
        // Where this is set, it is the type of every field.
        let mut uniform_type = self.chance(45).then(|| self.scalar_type());
        let layout = if self.wants(Feature::Packed, 80) {
            Layout::Packed
        } else {
            Layout::Natural
        };
        if self.wants(Feature::Tuples, 70) {
            uniform_type = Some(self.pick(&[FLOAT, FLOAT, DOUBLE, UINT, U16, U8]));
        }
        let name = format!("struct {}", self.global_name(STRUCT_NAMES));
        let field_count = self.pick(&[1, 2, 2, 3, 3, 4, 4, 5, 6, 8]);

        let mut fields = Vec::new();
        let mut members = String::new();
        for &name in &FIELD_NAMES[..field_count] {
            let scalar = uniform_type.unwrap_or_else(|| self.scalar_type());
            let (ty, declaration) = if self.wants(Feature::BitFields, 75) {
                self.bit_field(name)
            } else {
                self.plain_field(name, scalar, layout)
            };
            members += &format!(" {declaration};");
            fields.push(Field { name, ty });
        }

        let attribute = match layout {
            Layout::Natural => "",
            Layout::Packed => " __attribute__((packed))",
        };
        let definition = format!("{name} {{{members} }}{attribute};\n");
        self.source.types.push(definition);
        self.structs.push(StructDefinition { name, fields });
    }

    /// The type and the declaration of a bit-field: `unsigned len : 3`.
    fn bit_field(&mut self, name: &str) -> (Type, String) {
        let bits = self
            .pick(&[1, 1, 2, 3, 4, 5, 7, 8, 12, 16])
            .min(INT.bits() - 1);
        let (keyword, range) = if self.chance(15) {
            ("signed", ValueRange::signed(bits))
        } else {
            ("unsigned", ValueRange::unsigned(bits))
        };

        // A bit-field this narrow is promoted to `int`, whatever it is declared as.
        let ty = Type::Scalar(INT, range);
        (ty, format!("{keyword} {name} : {bits}"))
    }

    /// The type and the declaration of a field: a `scalar`, an array of them, or the first struct.
    fn plain_field(&mut self, name: &str, scalar: Scalar, layout: Layout) -> (Type, String) {
        let is_second_struct = self.structs.len() == 1;

        let ty = if layout == Layout::Packed {
            // Nothing within a packed struct may have its address taken, as indexing would.
            scalar.into()
        } else if is_second_struct && self.wants(Feature::Nested, 35) {
            Type::Struct(0)
        } else if self.wants(Feature::Nested, 35) || self.chance(8) {
            Type::array_of(scalar, self.pick(&[2, 3, 4, 6, 8, 12, 16]))
        } else {
            scalar.into()
        };

        let declaration = self.declaration(&ty, name);
        (ty, declaration)
    }
}
