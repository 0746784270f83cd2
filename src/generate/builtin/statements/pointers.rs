//! Statements that reach a value through a pointer, which a compiler's alias analysis must follow.

use super::checks::WATCHED_NAMES;
use crate::generate::builtin::feature::Feature;
use crate::generate::builtin::model::{Access, Expr, I16, INT, Scalar, Type, UINT, Variable};
use crate::generate::builtin::writer::Writer;

/// A local whose address is held for a while in a static pointer.
struct Escape {
    local: Expr,
    /// The constant that the local starts with.
    start: Expr,
    /// `*current`, which is either the local or a static variable.
    pointee: Expr,
}

impl Writer {
    /// `int *ptr = a < 3 ? &x : &y; *ptr += b;`
    pub(super) fn aliasing_store(&mut self) {
        let first = self.scalar_declaration();
        let ty = first.ty;
        let second = if self.may_have_side_effects() && self.chance(50) {
            self.new_global(ty).name
        } else {
            let value = self.expression(ty, 0);
            self.declare_scalar(ty, value)
        };

        let test = self.condition(0);
        let address = format!("{test} ? &{first} : &{second}");
        let pointer = self.declare_local(&["ptr", "ref"], Type::pointer_to(ty), address);

        let value = self.expression(ty, 0);
        self.update(&Expr::atom(format!("*{pointer}"), ty), value);
        self.mark_read(&pointer);
        self.mark_unread(&first.to_string());
    }

    /// A loop with no index: `for (int *it = dst; it < dst + n; it++) *it = a;`
    pub(super) fn pointer_loop(&mut self) {
        let ty = self.scalar_type();
        let count = self.trip_count();
        let array = self.output_array(ty);
        let cursor = self.local_name(&["it", "jt"]);
        let relation = self.pick(&["<", "!="]);

        let clauses =
            format!("{ty} *{cursor} = {array}; {cursor} {relation} {array} + {count}; {cursor}++");
        let element = Expr::atom(format!("*{cursor}"), ty);
        let variable = Variable::writable(cursor, Type::pointer_to(ty));

        self.for_loop(&clauses, variable, |writer| {
            let depth = writer.expression_depth();
            let value = writer.expression(ty, depth);
            if writer.chance(50) {
                writer.update(&element, value);
            } else {
                writer.assign(element, value);
            }
        });
    }

    /// `for (const struct node *np = head; np; np = np->next) x += np->key;`
    pub(super) fn list_traversal(&mut self) {
        self.provide_local();
        let key_type = self.integer_type();
        let node = format!("struct {}", self.global_name(&["node", "cell"]));
        let definition = format!("{node} {{ {node} *next; {key_type} key; }};\n");
        self.source.types.push(definition);

        let head = self.local_name(&["head", "chain"]);
        self.add_opaque_parameter(&head, format!("const {node} *{head}"), Access::Read);

        let cursor = self.local_name(&["np", "nq"]);
        let clauses =
            format!("const {node} *{cursor} = {head}; {cursor}; {cursor} = {cursor}->next");
        let key = Variable::read_only(format!("{cursor}->key"), key_type).into_unread();
        self.for_loop(&clauses, key, Self::loop_body);
    }

    /// Holds a local's address for a while in a static pointer, with checks before and after.
    ///
    /// `int live = 3; current = &live; emit(a); current = &spare; if (live != 3) fault();`
    pub(super) fn escaping_local(&mut self) {
        let ty = self.pick(&[INT, INT, UINT, I16]);
        let fallback = Variable::writable(self.global_name(&["spare", "backup"]), ty);
        self.declare_global("static ", &fallback, None);
        let pointer = self.static_pointer(ty, &fallback.name);

        let start = self.constant(ty);
        let local = self.declare_local(WATCHED_NAMES, ty, &start);
        let escape = Escape {
            local: Expr::atom(&local, ty),
            start,
            pointee: Expr::atom(format!("*{pointer}"), ty),
        };

        self.statements_around(&escape);
        self.line(format!("{pointer} = &{local};"));
        self.statements_around(&escape);
        self.line(format!("{pointer} = &{};", fallback.name));
        self.statements_around(&escape);

        if self.has(Feature::Calls) {
            self.mark_unread(&local);
        } else {
            self.mark_read(&local);
        }
    }

    /// Declares a static pointer to `pointee`, and names it: `current`, `current[1]` or `*link`.
    fn static_pointer(&mut self, ty: Scalar, pointee: &str) -> String {
        let name = self.global_name(&["current", "active"]);

        let is_in_array = self.between(0..=2) == 0;
        let pointer = if is_in_array {
            self.declare_at_file_scope(format!("static {ty} *{name}[4] = {{0, &{pointee}}};"));
            format!("{name}[1]")
        } else {
            self.declare_at_file_scope(format!("static {ty} *{name} = &{pointee};"));
            name
        };

        let is_reached_indirectly = self.chance(60);
        if !is_reached_indirectly {
            return pointer;
        }
        let link = self.global_name(&["link", "anchor"]);
        self.declare_at_file_scope(format!("static {ty} **{link} = &{pointer};"));
        format!("*{link}")
    }

    /// Writes up to two statements. None leaves the block, so the pointer is always put back.
    fn statements_around(&mut self, escape: &Escape) {
        for _ in 0..self.between(0..=2) {
            match self.between(0..=3) {
                0 => self.external_calls(),
                1 => self.fail_if(&escape.local.binary("!=", &escape.start)),
                2 => self.fail_if(&escape.pointee.binary(">", &escape.start)),
                _ => {
                    let value = self.expression(escape.pointee.ty, 0);
                    self.update(&escape.pointee, value);
                }
            }
        }
    }
}
