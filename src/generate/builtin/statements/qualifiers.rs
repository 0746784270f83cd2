//! Volatile, atomic and otherwise qualified variables, on which compilers are less well tested.

use crate::generate::builtin::model::{Expr, I16, INT, Scalar, U8, U16, UINT, Variable};
use crate::generate::builtin::writer::Writer;

const VOLATILE: &str = "volatile ";
const CONST: &str = "const ";
const QUALIFIERS: &[&str] = &[
    VOLATILE,
    VOLATILE,
    "register ",
    CONST,
    "_Alignas(32) ",
    "_Alignas(16) ",
    "_Atomic ",
    "",
];

const MEMORY_ORDERS: &[&str] = &["__ATOMIC_RELAXED", "__ATOMIC_RELAXED", "__ATOMIC_SEQ_CST"];
const ATOMIC_UPDATES: &[&str] = &[
    "fetch_add",
    "sub_fetch",
    "fetch_or",
    "fetch_and",
    "xor_fetch",
    "exchange_n",
];

impl Writer {
    /// `volatile int own = a + 1; own |= b;`
    pub(super) fn qualified_local(&mut self) {
        let ty = self.pick(&[INT, UINT, UINT, U8, I16]);
        let name = self.local_name(&["own", "kept"]);
        let value = self.integer_expression(1);
        let qualifier = self.pick(QUALIFIERS);

        if self.chance(15) {
            let value = value.as_operand();
            self.line(format!("{qualifier}__auto_type {name} = ({ty}){value};"));
        } else {
            self.line(format!("{qualifier}{ty} {name} = {value};"));
        }

        if qualifier != CONST && self.chance(60) {
            let operator = self.pick(&["|", "&", "^"]);
            let operand = self.integer_expression(0);
            self.line(format!("{name} {operator}= {operand};"));
        }

        if qualifier == VOLATILE {
            // Two reads of a volatile in one expression are unordered, so the rest reads a copy.
            self.declare_scalar(ty, name);
        } else {
            self.add_local(Variable::read_only(name, ty).into_unread());
        }
    }

    /// Reads and writes a device's register: `port |= 4; unsigned got = port;`
    ///
    /// Each statement names it once, since two uses in one statement would be unordered.
    pub(super) fn volatile_accesses(&mut self) {
        let ty = self.pick(&[UINT, UINT, U8, U16]);
        let register = self.global_name(&["port", "ctrl", "fifo"]);
        self.declare_at_file_scope(format!("extern volatile {ty} {register};"));

        for _ in 0..self.between(1..=3) {
            let value = self.constant_or_integer(ty, 50);
            match self.between(0..=4) {
                0 => {
                    self.declare_local(&["got", "seen"], ty, &register);
                }
                1 => self.line(format!("{register} |= {value};")),
                2 => self.line(format!("{register} &= ~{};", value.as_operand())),
                _ => self.assign(&register, value),
            }
        }
    }

    /// `unsigned was = __atomic_fetch_add(&refs, 1, __ATOMIC_RELAXED);`
    pub(super) fn atomic_operations(&mut self) {
        let ty = self.pick(&[UINT, UINT, U8]);
        let name = self.global_name(&["refs", "lock_word", "events"]);
        let storage = self.pick(&["extern ", "static ", ""]);
        self.declare_at_file_scope(format!("{storage}{ty} {name};"));

        for _ in 0..self.between(1..=2) {
            self.atomic_operation(&name, ty);
        }
    }

    fn atomic_operation(&mut self, variable: &str, ty: Scalar) {
        const RESULT_NAMES: &[&str] = &["was", "prior"];

        let order = self.pick(MEMORY_ORDERS);
        let value = self.constant_or_integer(ty, 60);
        let update = self.pick(ATOMIC_UPDATES);
        let arguments = format!("&{variable}, {value}, {order}");
        let call = Expr::atom(format!("__atomic_{update}({arguments})"), ty);

        match self.between(0..=3) {
            // The result is dropped.
            0 => self.line(format!("{call};")),
            // The result is kept.
            1 => {
                self.declare_local(RESULT_NAMES, ty, call);
            }
            // The result is only tested.
            2 => {
                let test = call.binary(self.pick(&["&", "==", "!="]), &value);
                self.declare_local(RESULT_NAMES, UINT, test);
            }
            _ => self.line(format!("__atomic_store_n({arguments});")),
        }
    }
}
