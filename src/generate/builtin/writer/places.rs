//! Chooses a scalar to read or to write: a variable, an element or a field, such as `p->lo[i]`.

use super::Writer;
use crate::generate::builtin::BUFFER_LENGTH;
use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{Access, Expr, Scalar, Type, ValueRange, Variable, member};

/// How many variables are tried for a scalar of the right kind before a new input is made.
const REUSE_ATTEMPTS: u32 = 4;
/// A variable that may be larger than this is not taken for a loop's counter.
const MAX_COUNTER: i128 = 200;
/// An index that is computed from any other variable is brought below this.
const COMPUTED_INDEX_LIMIT: u32 = 64;
/// A constant index is below this.
const CONSTANT_INDEX_LIMIT: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum NumberKind {
    Integer,
    Float,
}

impl NumberKind {
    fn of(value: &Expr) -> Self {
        if value.ty.is_float() {
            Self::Float
        } else {
            Self::Integer
        }
    }
}

impl Writer {
    pub fn read_integer(&mut self) -> Expr {
        self.read(NumberKind::Integer)
    }

    pub fn read_float(&mut self) -> Expr {
        self.read(NumberKind::Float)
    }

    fn read(&mut self, kind: NumberKind) -> Expr {
        if let Some(value) = self.read_existing(kind) {
            return value;
        }

        let ty = match kind {
            NumberKind::Integer => self.integer_type(),
            NumberKind::Float => self.float_type(),
        };
        let input = self.new_input(ty);
        let value = self.scalar_in(&input);
        if NumberKind::of(&value) == kind {
            return value;
        }

        // The input was a struct, and the field that came up is of the other kind.
        let parameter = self.new_scalar_parameter(ty);
        self.scalar_in(&parameter)
    }

    /// Tries to read a variable that is in scope, with a leaning to those that are unread.
    fn read_existing(&mut self, kind: NumberKind) -> Option<Expr> {
        let variables = self.variables_in_scope(Access::Read);
        let unread: Vec<Variable> = variables
            .iter()
            .filter(|variable| variable.is_unread)
            .cloned()
            .collect();

        // The more variables there are, the less need there is for another.
        let reuse_percent = match variables.len() {
            0 => 0,
            1 => 55,
            2 => 75,
            3 => 88,
            4 => 95,
            _ => 99,
        };

        for _ in 0..REUSE_ATTEMPTS {
            let prefers_unread = self.chance(50) && !unread.is_empty();
            let candidates = if prefers_unread { &unread } else { &variables };
            let variable = self.maybe_pick(candidates, reuse_percent)?;

            let value = self.scalar_in(&variable);
            if NumberKind::of(&value) == kind {
                self.mark_read(&variable.name);
                return Some(value);
            }
        }
        None
    }

    /// A new variable to read. It holds a `ty`, unless it is a struct.
    fn new_input(&mut self, ty: Scalar) -> Variable {
        if self.is_in_entry_function() && self.wants(Feature::Closed, 90) {
            self.new_static_input(ty)
        } else if self.wants(Feature::Structs, 50) {
            let struct_type = self.struct_type();
            if self.wants(Feature::ByValue, 70) {
                self.new_struct_input(struct_type)
            } else {
                self.new_struct_input(Type::pointer_to(struct_type))
            }
        } else if self.wants(Feature::Globals, 50) || self.wants(Feature::Statics, 40) {
            self.new_global(ty)
        } else if self.wants(Feature::Pointers, 50) || (self.is_in_loop() && self.chance(50)) {
            self.buffer(ty, Access::Read)
        } else {
            self.new_scalar_parameter(ty)
        }
    }

    /// An input of a closed program, whose first value the compiler can see: `static int mode = 3;`
    fn new_static_input(&mut self, scalar: Scalar) -> Variable {
        let ty = if self.wants(Feature::Structs, 40) {
            self.struct_type()
        } else {
            scalar.into()
        };
        let name = self.global_name(&["seed", "gain_in", "mode", "quota", "phase"]);

        let variable = Variable::writable(name, ty);
        self.declare_static(&variable, 75);
        variable
    }

    /// A scalar to write.
    pub fn target(&mut self) -> Expr {
        let variables = self.variables_in_scope(Access::Write);
        let reuses = !self.may_have_side_effects() || self.chance(80);

        match self.try_pick(&variables) {
            Some(variable) if reuses => {
                self.mark_unread(&variable.name);
                self.scalar_in(&variable)
            }
            _ => {
                let ty = self.scalar_type();
                self.new_output(ty)
            }
        }
    }

    /// A scalar to write that outlives the function. A pure function has to make do with a local.
    pub fn new_output(&mut self, ty: Scalar) -> Expr {
        let variable = if !self.may_have_side_effects() {
            let name = self.declare_local(&["tmp", "aux"], ty, 0);
            Variable::writable(name, ty)
        } else if self.wants(Feature::Structs, 60) {
            let struct_type = self.struct_type();
            self.new_struct_output(struct_type)
        } else if self.wants(Feature::Globals, 70) || self.wants(Feature::Statics, 50) {
            let length = self.pick(&[4, 8, 16, 64]);
            if self.chance(35) {
                self.new_global(Type::array_of(ty, length))
            } else {
                self.new_global(ty)
            }
        } else {
            self.buffer(ty, Access::Write)
        };
        self.scalar_in(&variable)
    }

    /// One of the scalars within a variable.
    pub fn scalar_in(&mut self, variable: &Variable) -> Expr {
        self.scalar_at(variable.name.clone(), &variable.ty)
    }

    /// Adds indices and fields to `path`, which has the type `ty`, until it names a scalar.
    pub fn scalar_at(&mut self, path: String, ty: &Type) -> Expr {
        match ty {
            Type::Scalar(scalar, range) => Expr::bounded(path, *scalar, *range),
            Type::Array(element, length) => {
                let index = self.index_below(*length);
                self.scalar_at(format!("{path}[{index}]"), element)
            }
            Type::Buffer(element) => {
                let index = self.index_below(BUFFER_LENGTH);
                self.scalar_at(format!("{path}[{index}]"), element)
            }
            Type::Pointer(pointee) => self.scalar_at(format!("*{path}"), pointee),
            Type::Struct(_) => {
                let field = self.pick(&self.fields_of(ty));
                self.scalar_at(member(&path, field.name), &field.ty)
            }
            Type::Opaque(_) => Expr::number(0),
        }
    }

    /// An index below `length`: most often a loop's counter, and otherwise `a & 7` or a constant.
    pub fn index_below(&mut self, length: u32) -> Expr {
        let bounds = ValueRange::below(length);
        let is_counter =
            |value: &Expr| value.range.is_within(bounds) && value.range.max <= MAX_COUNTER;
        let (counters, others): (Vec<Expr>, Vec<Expr>) =
            self.integer_variables().partition(is_counter);

        if let Some(counter) = self.maybe_pick(&counters, 88) {
            let (operator, number) = self.pick(&[("+", 1), ("*", 2), ("+", 4), ("/", 2), ("*", 3)]);
            let derived = counter.with_number(operator, number);
            let uses_derived = self.chance(20) && derived.range.is_within(bounds);
            return if uses_derived { derived } else { counter };
        }

        match self.maybe_pick(&others, 30) {
            Some(value) if length > 1 => value.reduced_below(length.min(COMPUTED_INDEX_LIMIT)),
            _ => {
                let last = length.min(CONSTANT_INDEX_LIMIT) - 1;
                Expr::number(self.between(0..=last))
            }
        }
    }

    /// The variables in scope that are plain integers.
    fn integer_variables(&self) -> impl Iterator<Item = Expr> {
        let variables = self.variables_in_scope(Access::Read);
        variables
            .into_iter()
            .filter_map(|variable| match variable.ty {
                Type::Scalar(ty, range) if !ty.is_float() => {
                    Some(Expr::bounded(variable.name, ty, range))
                }
                _ => None,
            })
    }
}
