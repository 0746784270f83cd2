//! Integer expressions of one operation, with operands for which that operation is defined.

use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{
    Access, Expr, I8, I16, INT, Scalar, Type, U8, U16, UINT, UWIDE, ValueRange, Variable, WIDE,
    has_narrow_int,
};
use crate::generate::builtin::writer::Writer;

impl Writer {
    /// `a / 10`, or `a % ((unsigned short)b + 1)`, whose divisor is never zero.
    pub(super) fn division(&mut self, depth: u32) -> Expr {
        let dividend = self.integer_expression(depth);
        let divisor = if self.chance(80) {
            Expr::number(self.pick(&[2, 3, 4, 5, 7, 8, 10, 16, 60, 100, 255, 1000]))
        } else {
            self.read_integer()
                .cast(Scalar::half_of_int())
                .with_number("+", 1)
        };
        dividend.binary(self.pick(&["/", "%"]), &divisor)
    }

    /// `a << (b & 31)`, or `(a >> 4) & 15`.
    pub(super) fn shift(&mut self, depth: u32) -> Expr {
        let value = self.integer_expression(depth);
        let amount = if self.chance(75) {
            Expr::number(self.between(1..=value.ty.bits() - 1))
        } else {
            let width = value.ty.promoted().bits();
            self.read_integer().reduced_below(width)
        };
        let shifted = value.binary(self.pick(&["<<", ">>", ">>"]), &amount);

        if self.chance(35) {
            let mask = (1 << self.between(1..=8)) - 1;
            shifted.with_number("&", mask)
        } else {
            shifted
        }
    }

    /// `a < 3 ? b : 7`
    pub(super) fn ternary(&mut self, depth: u32) -> Expr {
        let test = self.condition(depth);
        let if_true = if self.chance(35) {
            self.integer_constant()
        } else {
            self.integer_expression(depth)
        };
        let if_false = self.right_operand(&if_true, depth);
        test.select(&if_true, &if_false)
    }

    /// `(short)a`, or a conversion from a float.
    pub(super) fn conversion(&mut self, depth: u32) -> Expr {
        if self.wants(Feature::Floats, 50) {
            return self.float_to_int();
        }

        let value = self.integer_expression(depth);
        value.cast(self.pick(&[U8, I8, I16, U16, UINT, INT, UWIDE, WIDE]))
    }

    /// `a > 0 && a < 255 ? (int)a : 0`, since the cast is undefined for a float that does not fit.
    fn float_to_int(&mut self) -> Expr {
        let bounds = ValueRange::new(0, 255);
        let value = self.read_float();

        let above_min = value.with_number(">", bounds.min);
        let below_max = value.with_number("<", bounds.max);
        let fits = above_min.binary("&&", &below_max);

        let converted = Expr::bounded(format!("(int){}", value.as_operand()), INT, bounds);
        fits.select(&converted, &Expr::number(0))
    }

    /// `__builtin_popcount(a)`, or another builtin that works on bits.
    pub(super) fn bit_builtin(&mut self, depth: u32) -> Expr {
        let argument = self.integer_expression(depth).cast(UINT);
        let name = self.pick(&[
            "popcount", "parity", "ffs", "clz", "ctz", "bswap32", "bswap16",
        ]);
        let call = format!("__builtin_{name}({argument})");

        match name {
            "bswap32" if has_narrow_int() => Expr::atom(call, UWIDE),
            "bswap32" => Expr::atom(call, UINT),
            "bswap16" => Expr::atom(call, U16),
            // These two are undefined for zero, hence `a ? __builtin_clz(a) : 32`.
            "clz" | "ctz" => {
                let zero_count = Expr::bounded(call, INT, ValueRange::new(0, 31));
                argument.select(&zero_count, &Expr::number(32))
            }
            _ => Expr::bounded(call, INT, ValueRange::new(0, 32)),
        }
    }

    /// `table[a & 3]`
    pub(super) fn table_lookup(&mut self, _depth: u32) -> Expr {
        // Tables are the only globals that cannot be written.
        let tables: Vec<Variable> = self
            .globals
            .iter()
            .filter(|global| global.access == Access::Read)
            .cloned()
            .collect();

        let table = self.try_pick(&tables).unwrap_or_else(|| self.new_table());
        self.scalar_in(&table)
    }

    /// `static const short table[4] = {3, 1, 8, 2};`
    fn new_table(&mut self) -> Variable {
        let element = self.integer_type();
        let length = self.pick(&[2, 3, 4, 4, 6, 8, 16]);
        let name = self.global_name(&["table", "weights", "lut", "limits"]);
        let table = Variable::read_only(name, Type::array_of(element, length));

        let values = self.constant_initialiser(&table.ty);
        self.declare_global("static const ", &table, Some(values));
        table
    }
}
