//! Lays a small program out: a statement to a line, two spaces to a level.

use tree_sitter::Node;

use super::Source;

/// A deeper tree is not laid out. Nothing that a person would read is nested so deeply.
const MAX_TREE_DEPTH: usize = 200;
const SPACES_PER_LEVEL: usize = 2;

/// Gives the source laid out afresh, unless it does not parse or is nested too deeply.
pub fn format(source: &Source) -> Option<Vec<u8>> {
    let root = source.root();
    if root.has_error() {
        return None;
    }

    let mut printer = Printer {
        source,
        text: Vec::new(),
        omits_next_space: true,
    };
    printer.print(root, root, 0, 0)?;
    printer.start_line(0);
    Some(printer.text)
}

struct Printer<'s> {
    source: &'s Source<'s>,
    text: Vec<u8>,
    /// Whether a line has just started, or the last token takes no space after it.
    omits_next_space: bool,
}

impl Printer<'_> {
    /// Prints `node` on a line that is indented by `level`. `depth` is its depth in the tree.
    fn print(&mut self, parent: Node, node: Node, level: usize, depth: usize) -> Option<()> {
        if is_printed_verbatim(node) {
            self.print_token(parent, node, level);
            return Some(());
        }
        if depth + 1 >= MAX_TREE_DEPTH {
            return None;
        }

        let mut previous_kind = "";
        for child in node.children(&mut node.walk()) {
            let new_level = new_line_level(node, previous_kind, child, level);
            if let Some(new_level) = new_level {
                self.start_line(new_level);
            }
            self.print(node, child, new_level.unwrap_or(level), depth + 1)?;
            previous_kind = child.kind();
        }
        Some(())
    }

    fn print_token(&mut self, parent: Node, token: Node, level: usize) {
        let text = self.source.bytes[token.byte_range()].trim_ascii_end();

        // `- -a` must not become `--a`.
        let would_merge =
            self.text.last() == text.first() && matches!(text.first(), Some(b'+' | b'-' | b'&'));
        let wants_space = !self.omits_next_space && !omits_space_before(parent, token);
        if wants_space || would_merge {
            self.text.push(b' ');
        }
        self.text.extend_from_slice(text);
        self.omits_next_space = omits_space_after(parent, token);

        if token.kind() == "comment" || token.kind().starts_with("preproc_") {
            self.start_line(level);
        }
    }

    /// Starts a line at `level`. If the current line is still empty, it is indented afresh.
    fn start_line(&mut self, level: usize) {
        self.text.truncate(self.text.trim_ascii_end().len());
        if !self.text.is_empty() {
            self.text.push(b'\n');
        }
        self.text
            .extend(std::iter::repeat_n(b' ', SPACES_PER_LEVEL * level));
        self.omits_next_space = true;
    }
}

/// Tokens are copied as they are, and so are literals and directives, whose blanks matter.
fn is_printed_verbatim(node: Node) -> bool {
    node.kind().starts_with("preproc_")
        || node.kind().ends_with("_literal")
        || node.child_count() == 0
}

/// The level of the line that `child` starts, if it starts one. `level` is that of `parent`.
fn new_line_level(parent: Node, previous_kind: &str, child: Node, level: usize) -> Option<usize> {
    let indented = level + 1;
    let is_statement = is_statement(child);

    match parent.kind() {
        "translation_unit" => child.is_named().then_some(0),
        "compound_statement" | "field_declaration_list" | "declaration_list" => {
            match child.kind() {
                "}" => (previous_kind != "{").then_some(level),
                "case_statement" | "access_specifier" => Some(level),
                _ => child.is_named().then_some(indented),
            }
        }
        "case_statement" => (is_statement || child.kind() == "declaration").then_some(indented),
        "labeled_statement" => is_statement.then_some(level),
        parent_kind => {
            // `} else` and `} while` share a line, as do `else if` and `if (a) {`.
            let after_body = (previous_kind != "compound_statement").then_some(level);
            match child.kind() {
                "else_clause" => after_body,
                "while" if parent_kind == "do_statement" => after_body,
                "if_statement" if parent_kind == "else_clause" => None,
                "compound_statement" => None,
                _ => is_statement.then_some(indented),
            }
        }
    }
}

/// The grammar of C++ does not name its range `for` like the other statements.
pub(super) fn is_statement(node: Node) -> bool {
    node.kind().ends_with("_statement") || node.kind() == "for_range_loop"
}

fn omits_space_before(parent: Node, token: Node) -> bool {
    let within = parent.kind();
    match token.kind() {
        ")" | "]" | "," | ";" => true,
        "." | "->" => within == "field_expression",
        "[" | "::" => !is_prefix(parent, token) || within == "subscript_argument_list",
        "(" => {
            within.ends_with("_list")
                || within.starts_with("attribute")
                || within == "sizeof_expression"
        }
        "++" | "--" => !is_prefix(parent, token),
        ":" => matches!(
            within,
            "case_statement" | "labeled_statement" | "field_declaration_list"
        ),
        "}" => within == "initializer_list",
        "<" | ">" => is_template_list(parent),
        _ => false,
    }
}

fn omits_space_after(parent: Node, token: Node) -> bool {
    let within = parent.kind();
    match token.kind() {
        "(" | "[" | "." | "->" | "::" | "!" | "~" => true,
        "*" | "&" | "-" | "+" | "++" | "--" => is_prefix(parent, token),
        ")" => matches!(within, "cast_expression" | "compound_literal_expression"),
        "{" => within == "initializer_list",
        "<" => is_template_list(parent),
        _ => false,
    }
}

/// Whether the token starts its parent, as in `-a`, and unlike in `a - b`.
fn is_prefix(parent: Node, token: Node) -> bool {
    token.start_byte() == parent.start_byte()
}

fn is_template_list(node: Node) -> bool {
    node.kind().starts_with("template_") && node.kind().ends_with("_list")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_laid_out() {
        let dense = "#include <stdint.h>\n\nstruct S{int a:3,*b;};int t[]={1,2};\
            int f(struct S*p,int n){for(int i=0;i<n;i++)\
            if(!p->b[i])n-= - -(char)n;else{g(sizeof(int),&n);}\
            switch(n){case 1:n++;}return n?1:2;}";
        let tidy = "\
#include <stdint.h>
struct S {
  int a : 3, *b;
};
int t[] = {1, 2};
int f(struct S *p, int n) {
  for (int i = 0; i < n; i++)
    if (!p->b[i])
      n -= - -(char)n;
    else {
      g(sizeof(int), &n);
    }
  switch (n) {
  case 1:
    n++;
  }
  return n ? 1 : 2;
}
";

        let formatted = format(&Source::parse(dense.as_bytes()).unwrap()).unwrap();
        assert_eq!(String::from_utf8(formatted).unwrap(), tidy);
    }
}
