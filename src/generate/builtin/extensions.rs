//! The less common parts of C, and GNU's additions, where compilers are less well trodden.

use super::places::{Shape, Var};
use super::value::{Expr, I16, INT, Span, U8, U32};
use super::writer::Writer;

const ORDERS: &[&str] = &["RELAXED", "RELAXED", "SEQ_CST"];

impl Writer {
    /// A local with an unusual declaration. A volatile one is read once, since two reads in one expression are unordered.
    pub fn qualified(&mut self) {
        let (ty, name) = (
            self.pick(&[INT, U32, U32, U8, I16]),
            self.local_name(&["own", "kept"]),
        );
        let value = self.whole(1);
        let qualifier = self.pick(&[
            "volatile ",
            "volatile ",
            "register ",
            "const ",
            "_Alignas(32) ",
            "_Alignas(16) ",
            "_Atomic ",
            "",
        ]);
        match self.chance(15) {
            true => self.line(format!(
                "{qualifier}__auto_type {name} = ({ty}){};",
                value.tight()
            )),
            false => self.line(format!("{qualifier}{ty} {name} = {value};")),
        }
        if qualifier != "const " && self.chance(60) {
            let (operator, by) = (self.pick(&["|", "&", "^"]), self.whole(0));
            self.line(format!("{name} {operator}= {by};"));
        }
        match qualifier {
            "volatile " => drop(self.local(&["x", "y", "z", "w"], ty.into(), name)),
            _ => self.frame.locals.push(Var {
                unread: true,
                ..Var::new(name, ty.into(), false)
            }),
        }
    }

    pub fn atomics(&mut self) {
        let (ty, name) = (
            self.pick(&[U32, U32, U8]),
            self.name(&["refs", "lock_word", "events"]),
        );
        let storage = self.pick(&["extern ", "static ", ""]);
        self.declarations.push(format!("{storage}{ty} {name};\n"));
        for _ in 0..self.between(1..=2) {
            let order = format!("__ATOMIC_{}", self.pick(ORDERS));
            let value = if self.chance(60) {
                self.constant_for(ty, ty.span())
            } else {
                self.whole(0)
            };
            let operation = self.pick(&[
                "fetch_add",
                "sub_fetch",
                "fetch_or",
                "fetch_and",
                "xor_fetch",
                "exchange_n",
            ]);
            let call = Expr::any(
                format!("__atomic_{operation}(&{name}, {value}, {order})"),
                ty,
            );
            match self.between(0..=3) {
                0 => self.line(format!("{call};")),
                1 => drop(self.local(&["was", "prior"], ty.into(), call)),
                2 => {
                    let test = call.binary(self.pick(&["&", "==", "!="]), value);
                    self.local(&["was", "prior"], U32.into(), test);
                }
                _ => self.line(format!("__atomic_store_n(&{name}, {value}, {order});")),
            }
        }
    }

    /// An array that is sized when the program runs, on the stack or on the heap.
    pub fn dynamic_array(&mut self) {
        self.prepare_variable();
        let (ty, name, on_heap) = (
            self.scalar(),
            self.local_name(&["work", "room"]),
            self.chance(50),
        );
        let length = if on_heap && self.chance(60) {
            Expr::number(self.pick(&[1, 2, 4, 16]))
        } else {
            self.count().binary("+", Expr::number(1))
        };
        if on_heap {
            self.line(format!(
                "{ty} *{name} = __builtin_malloc({} * sizeof *{name});",
                length.tight()
            ));
            let leave = self.return_statement();
            self.block(format!("if (!{name})"), |writer| writer.line(leave));
        } else {
            // A block of its own, since no jump may enter the array's scope.
            self.line("{");
            self.frame.depth += 1;
            self.line(format!("{ty} {name}[{length}];"));
        }
        let known = self.frame.locals.len();
        match self.chance(40) {
            true => self.line(format!(
                "__builtin_memset({name}, 0, {} * sizeof *{name});",
                length.tight()
            )),
            false => self.fill_whole(&name, ty, &length),
        }
        self.frame.locals.push(Var {
            unread: true,
            ..Var::new(
                &name,
                Shape::Array(Box::new(ty.into()), length.span.0 as u32),
                true,
            )
        });
        self.close_scope(known);
        self.frame
            .locals
            .push(Var::new(&name, Shape::Opaque(String::new()), false));
        if on_heap {
            self.line(format!("__builtin_free({name});"));
        } else {
            self.frame.depth -= 1;
            self.line("}");
        }
    }

    /// Unlike [`Writer::repeat`], it never skips an element.
    fn fill_whole(&mut self, array: &str, ty: super::value::Scalar, length: &Expr) {
        let (i, value) = (self.local_name(&["i", "j", "k"]), self.value(ty, 0));
        let value = value.binary("+", Expr::atom(&i, INT, Span(0, length.span.1)));
        self.block(
            format!("for (int {i} = 0; {i} < {length}; {i}++)"),
            |writer| writer.line(format!("{array}[{i}] = {value};")),
        );
    }

    /// The string functions that compilers know, on a local buffer with room for two words.
    pub fn library(&mut self) {
        let words = ["", "a", "ok", "yes", "ready", "timeout", "bad request"];
        let (name, first, room) = (
            self.local_name(&["line", "path"]),
            self.pick(&words),
            self.pick(&[24, 32, 64]),
        );
        self.line(format!("char {name}[{room}];"));
        self.frame
            .locals
            .push(Var::new(&name, Shape::Opaque(String::new()), false));
        let start = match self.chance(30) {
            true => format!(
                "{} ? \"{first}\" : \"{}\"",
                self.condition(0),
                self.pick(&words)
            ),
            false => format!("\"{first}\""),
        };
        self.line(format!("__builtin_strcpy({name}, {start});"));
        if self.chance(50) {
            let second = self.pick(&words);
            self.line(format!("__builtin_strcat({name}, \"{second}\");"));
        }
        let word = self.pick(&words);
        let asked = match self.between(0..=4) {
            0 => format!("__builtin_strcmp({name}, \"{word}\") == 0"),
            1 => format!(
                "__builtin_strncmp({name}, \"{word}\", {}) != 0",
                self.between(1..=4)
            ),
            2 => format!("__builtin_strchr({name}, 'a') != 0"),
            3 => return self.hand_over_text(&name),
            _ => format!("__builtin_strlen({name})"),
        };
        self.local(&["size", "width"], U32.into(), asked);
    }

    /// A call through a constant table of static functions.
    pub fn dispatch(&mut self) {
        let (table, count) = (self.name(&["handlers", "ops"]), self.pick(&[2, 2, 3, 4]));
        let mut names = Vec::new();
        for _ in 0..count {
            let (name, body) = (
                self.name(&["op_a", "op_b", "op_c", "op_d"]),
                self.step().of(Expr::any("v", U32)),
            );
            self.functions.push(format!(
                "static unsigned {name}(unsigned v) {{\n  return {body};\n}}\n"
            ));
            names.push(name);
        }
        let fixed = self.pick(&["const ", "const ", ""]);
        self.functions.push(format!(
            "static unsigned (*{fixed}{table}[])(unsigned) = {{{}}};\n",
            names.join(", ")
        ));
        let start = self.whole(0);
        let value = self.local(&["val", "flow"], U32.into(), start);
        let call = |writer: &mut Self| {
            let index = writer.index(count);
            writer.line(format!("{value} = {table}[{index}]({value});"));
        };
        if self.chance(60) {
            self.repeat(&Expr::number(count.into()), |writer, _| call(writer))
        } else {
            call(self)
        }
        self.set_unread(&value, true);
    }

    /// A flag that one test sets and a later one reads.
    pub fn flag(&mut self) {
        self.prepare_variable();
        let (name, test) = (self.local_name(&["ok", "dirty"]), self.condition(1));
        self.line(format!("_Bool {name} = {test};"));
        self.frame
            .locals
            .push(Var::new(&name, Shape::Scalar(INT, Span(0, 1)), false));
        for _ in 0..self.between(1..=2) {
            if self.chance(40) {
                let (operator, test) = (self.pick(&["|", "&", "^"]), self.condition(0));
                self.line(format!("{name} {operator}= {test};"));
            }
            let not = self.pick(&["", "", "!"]);
            self.block(format!("if ({not}{name})"), Self::body);
        }
    }

    /// A walk along a linked list.
    pub fn list(&mut self) {
        self.prepare_variable();
        let (ty, node) = (self.integer(), self.name(&["node", "cell"]));
        self.types.push(format!(
            "struct {node} {{ struct {node} *next; {ty} key; }};\n"
        ));
        let (head, at) = (
            self.local_name(&["head", "chain"]),
            self.local_name(&["np", "nq"]),
        );
        self.frame.parameters.push(Var::new(
            &head,
            Shape::Opaque(format!("const struct {node} *{head}")),
            false,
        ));
        let known = self.frame.locals.len();
        self.frame.locals.push(Var {
            unread: true,
            ..Var::new(format!("{at}->key"), ty.into(), false)
        });
        self.frame.loops.push(true);
        self.block(
            format!("for (const struct {node} *{at} = {head}; {at}; {at} = {at}->next)"),
            Self::loop_body,
        );
        self.frame.loops.pop();
        self.frame.locals.truncate(known);
    }
}
