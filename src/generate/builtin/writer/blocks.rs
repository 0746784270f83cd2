//! Lays out a function's body: its lines, indentation, braces and scopes.

use std::fmt::Display;
use std::mem;

use super::{Continue, Writer};
use crate::generate::builtin::model::Variable;

const INDENT: &str = "  ";

/// The lines of an inner scope, which have yet to be added to the function.
pub struct Scope {
    pub text: String,
    /// Whether the lines declare a variable, and so need braces.
    pub has_declarations: bool,
}

impl Writer {
    /// Adds a line at the present indentation.
    pub fn line(&mut self, text: impl AsRef<str>) {
        self.append(&INDENT.repeat(self.function.depth + 1));
        self.append(text.as_ref());
        self.append("\n");
    }

    /// Adds lines that are already indented, such as those of a [`Scope`].
    pub fn append(&mut self, lines: &str) {
        self.function.body += lines;
    }

    /// `head { … }`. The braces are left out around one plain statement.
    pub fn block(&mut self, head: impl AsRef<str>, body: impl FnOnce(&mut Self)) {
        let head = head.as_ref();
        let scope = self.capture_scope(body);

        let is_one_statement = scope.text.lines().count() == 1 && !scope.has_declarations;
        if is_one_statement {
            self.line(head);
            self.append(&scope.text);
        } else {
            self.line(format!("{head} {{"));
            self.append(&scope.text);
            self.line("}");
        }
    }

    /// `if (test) statement`
    pub fn line_if(&mut self, test: impl Display, statement: impl AsRef<str>) {
        self.block(format!("if ({test})"), |writer| writer.line(statement));
    }

    /// `target = value;`
    pub fn assign(&mut self, target: impl Display, value: impl Display) {
        self.line(format!("{target} = {value};"));
    }

    /// Adds what `body` writes, one level in and in a scope of its own, without braces.
    pub fn indented(&mut self, body: impl FnOnce(&mut Self)) {
        let scope = self.capture_scope(body);
        self.append(&scope.text);
    }

    /// Like [`Writer::indented`], but it returns the lines for the caller to add.
    pub fn capture_scope(&mut self, body: impl FnOnce(&mut Self)) -> Scope {
        let outer_text = mem::take(&mut self.function.body);
        let scope_start = self.scope_start();
        self.function.depth += 1;

        body(self);
        let has_declarations = self.function.locals.len() > scope_start;
        self.close_scope(scope_start);

        self.function.depth -= 1;
        Scope {
            text: mem::replace(&mut self.function.body, outer_text),
            has_declarations,
        }
    }

    /// Marks the start of a scope, for [`Writer::close_scope`].
    pub fn scope_start(&self) -> usize {
        self.function.locals.len()
    }

    /// Ends the scope of the locals declared since `scope_start`, and puts the unread ones to use.
    pub fn close_scope(&mut self, scope_start: usize) {
        let ending = self.function.locals.split_off(scope_start);
        for variable in ending.iter().filter(|variable| variable.is_unread) {
            self.keep_alive(variable);
        }

        // To use them, a pure function may have had to declare another local.
        self.function.locals.truncate(scope_start);
    }

    /// Runs `write_loop`, and lets the statements that it writes know that they are in a loop.
    pub fn in_loop(&mut self, continuing: Continue, write_loop: impl FnOnce(&mut Self)) {
        self.function.loops.push(continuing);
        write_loop(self);
        self.function.loops.pop();
    }

    /// Lets the statements that `body` writes use `variable`, and none after them.
    pub fn with_local(&mut self, variable: Variable, body: impl FnOnce(&mut Self)) {
        let scope_start = self.scope_start();
        self.add_local(variable);
        body(self);
        self.function.locals.truncate(scope_start);
    }

    /// `for (clauses) { … }`, whose body may use `variable`.
    pub fn for_loop(&mut self, clauses: &str, variable: Variable, body: impl FnOnce(&mut Self)) {
        let head = format!("for ({clauses})");
        self.with_local(variable, |writer| {
            writer.in_loop(Continue::Allowed, |writer| writer.block(head, body));
        });
    }
}
