//! Lays a small program out: a statement to a line, two spaces to a level.

use tree_sitter::Node;

use super::Source;

/// Nothing that a person would read is nested deeper.
const DEEPEST: usize = 200;

/// `None` for a source that does not parse.
pub fn format(source: &Source) -> Option<Vec<u8>> {
    let mut page = Page {
        source,
        out: Vec::new(),
        tight: true,
    };
    let root = Some(source.root()).filter(|root| !root.has_error())?;
    page.write(root, root, 0, 0)?;
    page.line(0);
    Some(page.out)
}

struct Page<'s> {
    source: &'s Source<'s>,
    out: Vec<u8>,
    /// Whether the last token takes no space after it.
    tight: bool,
}

impl Page<'_> {
    fn line(&mut self, level: usize) {
        self.out.truncate(self.out.trim_ascii_end().len());
        self.out.extend((!self.out.is_empty()).then_some(b'\n'));
        self.out.extend(std::iter::repeat_n(b' ', 2 * level));
        self.tight = true;
    }

    fn write(&mut self, parent: Node, node: Node, level: usize, depth: usize) -> Option<()> {
        let is_atom = node.kind().starts_with("preproc_")
            || node.kind().ends_with("_literal")
            || node.child_count() == 0;
        if is_atom {
            self.token(parent, node, level);
            return Some(());
        }
        let mut previous: Option<Node> = None;
        for child in node.children(&mut node.walk()) {
            let own = new_line(node, previous, child, level);
            own.into_iter().for_each(|own| self.line(own));
            self.write(
                node,
                child,
                own.unwrap_or(level),
                Some(depth + 1).filter(|&depth| depth < DEEPEST)?,
            )?;
            previous = Some(child);
        }
        Some(())
    }

    fn token(&mut self, parent: Node, node: Node, level: usize) {
        let (text, outer) = (
            self.source.bytes[node.byte_range()].trim_ascii_end(),
            parent.kind(),
        );
        let is_first = node.start_byte() == parent.start_byte();
        let is_angle = outer.starts_with("template_") && outer.ends_with("_list");
        let clings = match node.kind() {
            ")" | "]" | "," | ";" => true,
            "." | "->" => outer == "field_expression",
            "[" | "::" => !is_first || outer == "subscript_argument_list",
            "(" => {
                outer.ends_with("_list")
                    || outer.starts_with("attribute")
                    || outer == "sizeof_expression"
            }
            "++" | "--" => !is_first,
            ":" => [
                "case_statement",
                "labeled_statement",
                "field_declaration_list",
            ]
            .contains(&outer),
            "}" => outer == "initializer_list",
            "<" | ">" => is_angle,
            _ => false,
        };
        // `- -a` must not become `--a`.
        let would_join = self.out.last() == text.first()
            && text.first().is_some_and(|byte| b"+-&".contains(byte));
        if would_join || !(self.tight || clings) {
            self.out.push(b' ');
        }
        self.out.extend_from_slice(text);
        self.tight = match node.kind() {
            "(" | "[" | "." | "->" | "::" | "!" | "~" => true,
            "*" | "&" | "-" | "+" | "++" | "--" => is_first,
            ")" => outer == "cast_expression" || outer == "compound_literal_expression",
            "{" => outer == "initializer_list",
            "<" => is_angle,
            _ => false,
        };
        if node.kind() == "comment" || node.kind().starts_with("preproc_") {
            self.line(level);
        }
    }
}

/// The level of the line that `child` starts, if it starts one.
fn new_line(node: Node, previous: Option<Node>, child: Node, level: usize) -> Option<usize> {
    let after = previous.map_or("", |previous| previous.kind());
    let is_statement = child.kind().ends_with("_statement") || child.kind() == "for_range_loop";
    match (node.kind(), child.kind()) {
        ("translation_unit", _) => child.is_named().then_some(0),
        ("compound_statement" | "field_declaration_list" | "declaration_list", kind) => {
            match kind {
                "}" => (after != "{").then_some(level),
                "case_statement" | "access_specifier" => Some(level),
                _ => child.is_named().then_some(level + 1),
            }
        }
        ("case_statement", kind) => (is_statement || kind == "declaration").then_some(level + 1),
        ("labeled_statement", _) => is_statement.then_some(level),
        (_, "compound_statement") | ("else_clause", "if_statement") => None,
        (_, "else_clause") | ("do_statement", "while") => {
            (after != "compound_statement").then_some(level)
        }
        _ => is_statement.then_some(level + 1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_laid_out() {
        let dense = "#include <stdint.h>\n\nstruct S{int a:3,*b;};int t[]={1,2};int f(struct S*p,int n){for(int i=0;i<n;i++)\
            if(!p->b[i])n-= - -(char)n;else{g(sizeof(int),&n);}switch(n){case 1:n++;}return n?1:2;}";
        let tidy = "#include <stdint.h>\nstruct S {\n  int a : 3, *b;\n};\nint t[] = {1, 2};\nint f(struct S *p, int n) {\n  \
            for (int i = 0; i < n; i++)\n    if (!p->b[i])\n      n -= - -(char)n;\n    else {\n      g(sizeof(int), &n);\n    }\n  \
            switch (n) {\n  case 1:\n    n++;\n  }\n  return n ? 1 : 2;\n}\n";
        assert_eq!(
            String::from_utf8(format(&Source::parse(dense.as_bytes()).unwrap()).unwrap()).unwrap(),
            tidy
        );
    }
}
