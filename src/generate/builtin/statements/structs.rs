//! Statements on structs and unions.

use crate::generate::builtin::BUFFER_LENGTH;
use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{Access, Expr, Type, U8, U16, UINT, UWIDE, Variable, member};
use crate::generate::builtin::writer::Writer;

const LOCAL_NAMES: &[&str] = &["rec", "cur", "next"];

/// What each field of a struct is set to.
enum FieldValues {
    /// `p->len = 0;`
    Zeros,
    /// `p->len = 3;`
    Constants,
    /// `p->len = 3;` for some fields, and `p->len = a;` for others.
    Mixed,
    /// `p->len = s->len;`
    CopiedFrom(String),
    /// `p->len = p->len + s->len;`
    CombinedWith(String),
}

impl Writer {
    /// `struct item rec = {1, a};`
    pub(super) fn local_struct(&mut self) {
        let ty = self.struct_type();
        let initialiser = self.local_initialiser(&ty);
        self.declare_local(LOCAL_NAMES, ty, initialiser);
    }

    /// `*p = s;`, sometimes by way of a local in which one field is changed.
    pub(super) fn copy_struct(&mut self) {
        let ty = self.struct_type();
        let mut source = match self.between(0..=3) {
            0 => self.new_struct_input(ty.clone()).name,
            1 => self.input_behind_pointer(&ty),
            _ => self.struct_value(&ty),
        };
        if self.chance(30) {
            source = self.changed_copy(&ty, &source);
        }

        let mut target = self.struct_target(&ty);
        if target == source {
            target = self.output_behind_pointer(&ty);
        }
        self.mark_read(&source);
        self.assign(target, source);
    }

    /// Writes `struct item rec = s; rec.len += a;`, and returns the name of the copy.
    fn changed_copy(&mut self, ty: &Type, original: &str) -> String {
        let copy = self.declare_local(LOCAL_NAMES, ty.clone(), original);
        let field = self.scalar_at(copy.clone(), ty);
        let value = self.expression(field.ty, 0);
        self.update(&field, value);
        copy
    }

    /// Sets most of a struct's scalar fields in turn, as [`FieldValues`] says.
    pub(super) fn set_fields(&mut self) {
        let ty = self.struct_type();
        let object = self.struct_target(&ty);
        let values = self.field_values(&ty);
        let operator = self.pick(&["+", "+", "-", "*"]);

        let mut has_set_any = false;
        for field in self.fields_of(&ty) {
            let Some(target) = field.scalar_of(&object) else {
                continue;
            };
            if has_set_any && self.chance(15) {
                continue;
            }

            let same_field_of =
                |other: &str| Expr::bounded(member(other, field.name), target.ty, target.range);
            let value = match &values {
                FieldValues::Zeros => Expr::number(0),
                FieldValues::Constants => self.constant_within(target.ty, target.range),
                FieldValues::Mixed if self.chance(40) => {
                    self.constant_within(target.ty, target.range)
                }
                FieldValues::Mixed => self.expression(target.ty, 0),
                FieldValues::CopiedFrom(other) => same_field_of(other),
                FieldValues::CombinedWith(other) => target.binary(operator, &same_field_of(other)),
            };
            self.assign(target, value);
            has_set_any = true;
        }

        // A struct may hold only arrays and structs, and the caller still needs a statement.
        if !has_set_any {
            self.assignment();
        }
    }

    fn field_values(&mut self, ty: &Type) -> FieldValues {
        match self.between(0..=4) {
            0 => FieldValues::Zeros,
            1 => FieldValues::Constants,
            2 => FieldValues::Mixed,
            3 => FieldValues::CopiedFrom(self.new_struct_source(ty)),
            _ => FieldValues::CombinedWith(self.new_struct_source(ty)),
        }
    }

    /// A struct to read, from a new parameter: `s` or `*s`.
    fn new_struct_source(&mut self, ty: &Type) -> String {
        if self.wants(Feature::ByValue, 70) {
            self.new_struct_input(ty.clone()).name
        } else {
            self.input_behind_pointer(ty)
        }
    }

    /// A struct to write: `rec`, `dst[i]` or `*p`.
    fn struct_target(&mut self, ty: &Type) -> String {
        let in_scope = self.structs_in_scope(ty, Access::Write);
        let target = self
            .try_pick(&in_scope)
            .unwrap_or_else(|| self.new_struct_target(ty));
        self.mark_unread(&target);
        target
    }

    fn new_struct_target(&mut self, ty: &Type) -> String {
        let prefers_element = self.between(0..=3) == 0;

        if self.wants(Feature::Globals, 60) {
            self.new_global(ty.clone()).name
        } else if prefers_element {
            let buffer = self.buffer(ty.clone(), Access::Write).name;
            let index = self.index_below(BUFFER_LENGTH);
            format!("{buffer}[{index}]")
        } else {
            self.output_behind_pointer(ty)
        }
    }

    /// `*s`, for a new parameter `const struct item *s`.
    fn input_behind_pointer(&mut self, ty: &Type) -> String {
        let pointer = self.new_struct_input(Type::pointer_to(ty.clone()));
        format!("*{}", pointer.name)
    }

    /// `*p`, for a new parameter `struct item *p`.
    fn output_behind_pointer(&mut self, ty: &Type) -> String {
        let pointer = self.new_struct_output(ty.clone());
        format!("*{}", pointer.name)
    }

    /// `union { unsigned all; unsigned char part[4]; } pun = {a}; pun.part[1] = b;`
    ///
    /// Either member may be read after the other was written: they are of one size, and every
    /// pattern of bits is a value of each.
    pub(super) fn type_pun(&mut self) {
        let (whole, part) = self.pick(&[
            (UINT, U8),
            (UINT, U16),
            (UWIDE, UINT),
            (UWIDE, U8),
            (UWIDE, U16),
            (U16, U8),
        ]);
        let part_count = whole.bits() / part.bits();
        let name = self.local_name(&["pun", "word"]);
        let value = self.integer_expression(0);
        self.line(format!(
            "union {{ {whole} all; {part} part[{part_count}]; }} {name} = {{{value}}};"
        ));

        let all = Variable::writable(member(&name, "all"), whole);
        let parts = Variable::writable(member(&name, "part"), Type::array_of(part, part_count));
        for _ in 0..self.between(0..=2) {
            let target = self.scalar_in(&parts);
            let value = self.integer_expression(0);
            self.assign(target, value);
        }

        self.add_local(parts.into_unread());
        self.add_local(all.into_unread());
    }
}
