//! Rewrites of a program of Csmith's, each of which breaks a rule that Csmith keeps to. The program
//! still compiles, but may be undefined if the place of a rewrite runs.

mod variables;

use std::collections::BTreeSet;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, IteratorRandom};
use tree_sitter::Node;

use super::{Source, ancestors, children, descendants, function_name, types};
use crate::language::patch::Edit;
use variables::Variables;

/// Csmith's `main` only sums up the globals. The names of its other functions start with this.
const FUNCTION_PREFIX: &str = "func_";

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Weakening {
    /// `p = &g_2` becomes `p = (void*)0`.
    NullPointers,
    /// `g_7[2]` becomes `g_7[9]`, a little past the array's end.
    ArrayBounds,
    /// `g_7[2]` becomes `g_7[(g_3 & 15)]`.
    IndexExpressions,
    /// `int32_t l_5 = 1;` becomes `int32_t l_5;`.
    Initialisation,
    /// `p = &g_2` becomes `p = &p_4`, where that is a parameter of the same type.
    ArgumentAddresses,
    /// A new `goto` enters a block after its declarations.
    JumpsPastInitialisers,
    /// In `(*l_3 = 1) + 7`, the constant becomes a read of the variable that `l_3` points to.
    Effects,
}

/// One way to weaken one place.
#[derive(Debug, Clone)]
pub struct Rewrite {
    /// An offset in the statement that must run for the rewrite to change what the program does.
    pub place: usize,
    pub edits: Vec<Edit<String>>,
}

/// A parsed program, with what the weakenings need to know of its names.
pub struct Weakener<'s> {
    source: &'s Source<'s>,
    variables: Variables<'s>,
    functions: Vec<Node<'s>>,
}

impl<'s> Weakener<'s> {
    pub fn of(source: &'s Source<'s>) -> Self {
        let is_generated = |item: &Node| {
            let name = function_name(*item).map_or("", |name| source.text(name));
            item.kind() == "function_definition" && name.starts_with(FUNCTION_PREFIX)
        };

        Self {
            source,
            variables: Variables::of(source),
            functions: children(source.root())
                .into_iter()
                .filter(is_generated)
                .collect(),
        }
    }

    /// A rewrite for about `share` of the places that `weakening` applies to.
    pub fn draw(&self, weakening: Weakening, share: f64, rng: &mut ChaCha8Rng) -> Vec<Rewrite> {
        type Rewriter<'s> = fn(&Weakener<'s>, Node<'s>, &mut ChaCha8Rng) -> Option<Rewrite>;

        let (kind, rewrite): (&str, Rewriter<'s>) = match weakening {
            Weakening::NullPointers => ("pointer_expression", Self::null_pointer),
            Weakening::ArrayBounds => ("subscript_expression", Self::index_past_the_end),
            Weakening::IndexExpressions => ("subscript_expression", Self::unbounded_index),
            Weakening::Initialisation => ("init_declarator", Self::missing_initialiser),
            Weakening::ArgumentAddresses => ("pointer_expression", Self::address_of_argument),
            Weakening::JumpsPastInitialisers => ("compound_statement", Self::jump_into_block),
            Weakening::Effects => ("number_literal", Self::conflicting_read),
        };

        let nodes = self
            .functions
            .iter()
            .flat_map(|&function| descendants(function));
        let mut rewrites = Vec::new();
        for node in nodes.filter(|node| node.kind() == kind) {
            if rng.random_bool(share) {
                rewrites.extend(rewrite(self, node, rng));
            }
        }
        rewrites
    }

    fn null_pointer(&self, address: Node<'s>, _: &mut ChaCha8Rng) -> Option<Rewrite> {
        self.stored_address_of(address)?;
        Some(replacing(address, "(void*)0".to_owned()))
    }

    fn index_past_the_end(&self, subscript: Node<'s>, rng: &mut ChaCha8Rng) -> Option<Rewrite> {
        let index = subscript.child_by_field_name("index")?;
        let length = self.variables.length_indexed_by(subscript)?;

        Some(replacing(
            index,
            (length + rng.random_range(0..4)).to_string(),
        ))
    }

    fn unbounded_index(&self, subscript: Node<'s>, rng: &mut ChaCha8Rng) -> Option<Rewrite> {
        let index = subscript.child_by_field_name("index")?;
        let length = self.variables.length_indexed_by(subscript)?;
        let variable = self.variables.integers_at(subscript).choose(rng)?;

        let old = self.source.text(index);
        let forms = [
            variable.to_owned(),
            format!("({variable} + {old})"),
            format!("({old} - {variable})"),
            format!("({variable} % {})", length + rng.random_range(1..4)),
            format!("({variable} & {})", (length + 1).next_power_of_two() - 1),
        ];
        Some(replacing(index, forms.choose(rng)?.clone()))
    }

    fn missing_initialiser(&self, initialised: Node<'s>, _: &mut ChaCha8Rng) -> Option<Rewrite> {
        let declarator = initialised.child_by_field_name("declarator")?;

        Some(Rewrite {
            place: place_of(initialised),
            edits: vec![(declarator.end_byte()..initialised.end_byte(), String::new())],
        })
    }

    fn address_of_argument(&self, address: Node<'s>, rng: &mut ChaCha8Rng) -> Option<Rewrite> {
        let object = self.stored_address_of(address)?;
        let wanted = self.variables.type_of(object)?;
        let function = ancestors(address).find(|node| node.kind() == "function_definition")?;

        let parameters = types::parameter_nodes(function.child_by_field_name("declarator")?);
        let names = parameters.into_iter().filter_map(|parameter| {
            types::declared_name(parameter.child_by_field_name("declarator")?)
        });
        let alike = names.filter(|&name| self.variables.type_of(name) == Some(wanted));

        Some(replacing(
            object,
            self.source.text(alike.choose(rng)?).to_owned(),
        ))
    }

    fn jump_into_block(&self, block: Node<'s>, rng: &mut ChaCha8Rng) -> Option<Rewrite> {
        let target = first_statement(block)?;
        let has_initialiser =
            |item: &Node| descendants(*item).any(|node| node.kind() == "init_declarator");
        children(block)
            .iter()
            .take_while(|item| **item != target)
            .find(|item| has_initialiser(item))?;

        let is_in_block = |node: &Node| {
            node.parent()
                .is_some_and(|parent| parent.kind() == "compound_statement")
        };
        let outer = ancestors(block).find(is_in_block)?;
        let variable = self.variables.integers_at(outer).choose(rng)?;

        let label = format!("past_{}", block.start_byte());
        let jump = format!(
            "if ({variable} == {}) goto {label}; ",
            rng.random_range(2..100)
        );
        Some(Rewrite {
            place: place_of(outer),
            edits: vec![before(outer, jump), before(target, format!("{label}: "))],
        })
    }

    fn conflicting_read(&self, constant: Node<'s>, rng: &mut ChaCha8Rng) -> Option<Rewrite> {
        let is_whole = |node: &Node| {
            node.parent().is_some_and(|parent| {
                matches!(
                    parent.kind(),
                    "expression_statement" | "if_statement" | "return_statement"
                )
            })
        };
        // An index must stay in bounds, and the 0 of `(void*)0` must stay a constant.
        let is_needed_as_it_is =
            |node: Node| matches!(node.kind(), "subscript_expression" | "cast_expression");

        let whole = ancestors(constant).find(is_whole)?;
        let mut between = ancestors(constant).take_while(|node| *node != whole);
        if !whole.kind().ends_with("expression") || between.any(is_needed_as_it_is) {
            return None;
        }

        let written = self.written_unseen_in(whole);
        let readable = self
            .variables
            .integers_at(whole)
            .filter(|name| written.contains(name));
        Some(replacing(constant, readable.choose(rng)?.to_owned()))
    }

    /// The variables that an expression may write through a pointer or in a call. A conflict with a
    /// write by name would be no use: compilers warn of that, and so the program counts as undefined.
    fn written_unseen_in(&self, expression: Node<'s>) -> BTreeSet<&'s str> {
        let mut written = BTreeSet::new();

        for node in descendants(expression) {
            if let Some(pointer) = written_by(node).and_then(|target| self.operand_of("*", target))
            {
                written.extend(self.variables.first_target_of(pointer));
            }
            if let Some(callee) = self.function_called_by(node) {
                let targets = descendants(callee).filter_map(written_by);
                written.extend(targets.map(|target| self.source.text(target)));
            }
        }

        for target in descendants(expression).filter_map(written_by) {
            written.remove(self.source.text(target));
        }
        written
    }

    fn function_called_by(&self, node: Node<'s>) -> Option<Node<'s>> {
        let called = self.source.text(node.child_by_field_name("function")?);
        let is_called = |function: &Node| {
            function_name(*function).is_some_and(|name| self.source.text(name) == called)
        };
        self.functions.iter().copied().find(is_called)
    }

    /// The `x` of `&x`, if that address is stored or passed on, and not followed or compared at once.
    fn stored_address_of(&self, address: Node<'s>) -> Option<Node<'s>> {
        let is_stored = matches!(
            address.parent()?.kind(),
            "init_declarator" | "initializer_list" | "assignment_expression" | "argument_list"
        );
        self.operand_of("&", address).filter(|_| is_stored)
    }

    fn operand_of(&self, operator: &str, node: Node<'s>) -> Option<Node<'s>> {
        let is_it = node.kind() == "pointer_expression"
            && self.source.field_text(node, "operator") == operator;
        node.child_by_field_name("argument").filter(|_| is_it)
    }
}

/// What an assignment or an increment writes to.
fn written_by(node: Node<'_>) -> Option<Node<'_>> {
    let target = match node.kind() {
        "assignment_expression" => node.child_by_field_name("left")?,
        "update_expression" => node.child_by_field_name("argument")?,
        _ => return None,
    };

    match target.kind() {
        "parenthesized_expression" => target.named_child(0),
        _ => Some(target),
    }
}

fn replacing(node: Node, text: String) -> Rewrite {
    Rewrite {
        place: place_of(node),
        edits: vec![(node.byte_range(), text)],
    }
}

fn before(node: Node, text: String) -> Edit<String> {
    (node.start_byte()..node.start_byte(), text)
}

fn first_statement(block: Node<'_>) -> Option<Node<'_>> {
    children(block)
        .into_iter()
        .find(|item| item.kind() != "declaration")
}

/// A declaration runs only if the first statement of its block does, and a label only if its statement does.
fn place_of(node: Node) -> usize {
    let declaration = ancestors(node).find(|outer| outer.kind() == "declaration");
    let mut statement = declaration
        .and_then(|declaration| first_statement(declaration.parent()?))
        .unwrap_or(node);

    while statement.kind() == "labeled_statement"
        && let Some(&labelled) = children(statement).last()
    {
        statement = labelled;
    }
    statement.start_byte()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Seed;
    use crate::language::patch::edited;

    const PROGRAM: &str = "static int32_t g_1 = 5;
static int16_t g_2[2][3];
static int32_t func_3(int32_t p_4, int16_t * p_5)
{
    if (p_4)
    {
        int32_t *l_6 = &g_1;
        g_2[1][0] = ((*l_6) = p_4) + 7L;
    }
    return g_1;
}
int main(void) { int unused = 1; return g_2[0][0]; }
";

    /// The program with every place weakened.
    fn weakened(weakening: Weakening) -> String {
        let source = Source::parse(PROGRAM.as_bytes()).unwrap();
        let rewrites = Weakener::of(&source).draw(weakening, 1.0, &mut Seed(1).rng());

        let edits = rewrites.into_iter().flat_map(|rewrite| rewrite.edits);
        let text = String::from_utf8(edited(source.bytes, edits)).unwrap();
        assert!(
            text.ends_with("{ int unused = 1; return g_2[0][0]; }\n"),
            "{text}"
        );
        text
    }

    #[test]
    fn each_weakening_breaks_its_own_rule() {
        for (weakening, pattern) in [
            (Weakening::NullPointers, r"\*l_6 = \(void\*\)0;"),
            (Weakening::ArrayBounds, r"g_2\[[2-5]\]\[[3-6]\] ="),
            (
                Weakening::IndexExpressions,
                r"g_2\[[^]]*(g_1|p_4)[^]]*\]\[[^]]*(g_1|p_4)[^]]*\] =",
            ),
            (Weakening::Initialisation, r"\*l_6;"),
            (Weakening::ArgumentAddresses, r"\*l_6 = &p_4;"),
            (
                Weakening::JumpsPastInitialisers,
                r"(?s)goto (past_\d+); if \(p_4\).*&g_1;\s+past_\d+: g_2",
            ),
            (
                Weakening::Effects,
                r"g_2\[1\]\[0\] = \(\(\*l_6\) = p_4\) \+ g_1;",
            ),
        ] {
            let text = weakened(weakening);
            let is_as_expected = regex::Regex::new(pattern).unwrap().is_match(&text);
            assert!(is_as_expected, "{weakening:?}:\n{text}");
        }
    }

    #[test]
    fn a_declaration_runs_with_the_first_statement_of_its_block() {
        let source = Source::parse(PROGRAM.as_bytes()).unwrap();

        let rewrites =
            Weakener::of(&source).draw(Weakening::Initialisation, 1.0, &mut Seed(1).rng());

        assert!(PROGRAM[rewrites[0].place..].starts_with("g_2[1][0] ="));
    }
}
