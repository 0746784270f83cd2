//! Writes the C that fills a value with an input, and the C that hashes a value.
//!
//! A place is a C expression that names an object, such as `(*input).items[i]`.

use super::writer::Writer;
use crate::language::c::types::{Record, Type};

/// How far pointers within inputs lead to more inputs before they are null.
const MAX_POINTER_DEPTH: usize = 3;
/// A place whose expression has grown longer than this is left out.
const MAX_PLACE_BYTES: usize = 400;

/// How much of a union a walk visits.
#[derive(Clone, Copy)]
enum Unions {
    FirstMember,
    Skip,
}

/// Writes the code for one scalar or pointer, given its place and its type.
type Visitor<'v> = &'v dyn Fn(&mut Writer, &str, &Type);

impl Writer<'_> {
    /// Mixes the value at `place` into the hash. Padding, unions and addresses may differ between
    /// correct builds, so they are left out.
    pub fn hash(&mut self, place: &str, ty: &Type) {
        self.walk(place, ty, Unions::Skip, &|writer, place, ty| match ty {
            Type::Integer | Type::Bool | Type::Enum => writer.line(format!("bh_mix({place});")),
            Type::Float => writer.line(format!("bh_mix_float({place});")),
            _ => {}
        });
    }

    /// Makes a valid input of new memory. That holds random bytes, which suit only integers.
    pub fn initialise(&mut self, place: &str, ty: &Type) {
        self.initialise_behind(0, place, ty);
    }

    /// `depth` counts the pointers that lead to `place`.
    fn initialise_behind(&mut self, depth: usize, place: &str, ty: &Type) {
        let initialise_scalar = |writer: &mut Writer, place: &str, ty: &Type| match ty {
            Type::Float => writer.line(format!("bh_float((void *)&{place}, sizeof {place});")),
            Type::Bool | Type::Enum => {
                writer.line(format!("bh_flag((void *)&{place}, sizeof {place});"));
            }
            Type::Pointer(pointee) => writer.initialise_pointer(depth, place, pointee),
            _ => {}
        };
        self.walk(place, ty, Unions::FirstMember, &initialise_scalar);
    }

    /// Points `place` at a new array of inputs. Only the outermost arrays are long.
    fn initialise_pointer(&mut self, depth: usize, place: &str, pointee: &Type) {
        let count = if depth == 0 { "BH_ELEMENTS" } else { "4" };
        let is_too_deep = depth >= MAX_POINTER_DEPTH;
        let has_known_size = match pointee {
            Type::Void | Type::Unknown => false,
            Type::Record(key) => self.types.record(key).is_some(),
            _ => true,
        };

        let target = if matches!(pointee, Type::Function(_)) {
            "(void *)bh_callback".to_owned()
        } else if is_too_deep {
            "0".to_owned()
        } else if has_known_size {
            format!("bh_new({count} * sizeof *{place})")
        } else {
            "bh_new(64 * BH_ELEMENTS)".to_owned()
        };
        self.line(format!("bh_point((void *)&{place}, {target});"));

        if has_known_size && !is_too_deep {
            self.for_each_element(place, count, |writer, element| {
                writer.initialise_behind(depth + 1, element, pointee);
            });
        }
    }

    /// Calls `visit` for each scalar and pointer within `place`, inside any loops that it needs.
    fn walk(&mut self, place: &str, ty: &Type, unions: Unions, visit: Visitor) {
        self.count_place();
        if place.len() > MAX_PLACE_BYTES || self.has_given_up() {
            return;
        }

        match ty {
            Type::Array(element_type) | Type::Vector(element_type) => {
                let count = format!("sizeof {place} / sizeof {place}[0]");
                let array = match ty {
                    // An element of a vector has no address, so the vector is cast to an array.
                    Type::Vector(_) => format!("((__typeof__({place}[0]) *)&{place})"),
                    _ => place.to_owned(),
                };
                self.for_each_element(&array, &count, |writer, element| {
                    writer.walk(element, element_type, unions, visit);
                });
            }
            Type::Record(key) => {
                if let Some(record) = self.types.record(key) {
                    self.walk_fields(place, record, unions, visit);
                }
            }
            _ => visit(self, place, ty),
        }
    }

    fn walk_fields(&mut self, place: &str, record: &Record, unions: Unions, visit: Visitor) {
        let fields_to_visit = match unions {
            Unions::FirstMember if record.is_union => 1,
            Unions::Skip if record.is_union => 0,
            _ => record.fields.len(),
        };

        for field in record.fields.iter().take(fields_to_visit) {
            if !field.name.is_empty() {
                let field_place = format!("{place}.{}", field.name);
                self.walk(&field_place, &field.ty, unions, visit);
            }
        }
    }
}
