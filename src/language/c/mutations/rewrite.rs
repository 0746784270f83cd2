//! Mutations that wrap a condition, a statement or a result of the program in new code.

use tree_sitter::Node;

use super::step::Step;
use crate::language::c::types::Type;
use crate::language::c::{children, descendants};

/// Marks where the old statement goes in new code. The old text is filled in last, so that its
/// own lines are not indented again.
const OLD_STATEMENT: &str = "\0";

/// Adds a test with a side effect. The old condition is still evaluated once, and still decides.
pub fn complicate_condition(step: &mut Step) -> Option<()> {
    let statement = choose_node(step, has_condition)?;
    let condition = statement.child_by_field_name("condition")?;
    let old = step.source.text(condition);

    let test = step.condition();
    let accumulator = step.accumulator();
    let new = step.one_of([
        format!("(({test}) ? ({accumulator}++, !!({old})) : !!({old}))"),
        format!("(({old}) && (!({test}) || ({accumulator} ^= 1u, 1)))"),
    ]);
    step.replace(condition.byte_range(), new);
    Some(())
}

pub fn nest_in_loop(step: &mut Step) -> Option<()> {
    let statement = choose_node(step, can_be_nested)?;

    let counter = step.fresh_name("i");
    let rounds = step.number(2..5);
    let chosen_round = step.number(0..rounds);
    let effect = step.effect();
    let wrapper = lines!(
        "for (unsigned {counter} = 0; {counter} < {rounds}u; {counter}++) {{",
        "  if ({counter} == {chosen_round}u) {{",
        "    {OLD_STATEMENT}",
        "  }}",
        "  {effect}",
        "}}",
    );
    wrap(step, statement, &wrapper);
    Some(())
}

pub fn nest_in_branches(step: &mut Step) -> Option<()> {
    let statement = choose_node(step, can_be_nested)?;

    let condition = step.condition();
    let effect = step.effect();
    let wrapper = lines!(
        "if ({condition}) {{",
        "  {effect}",
        "  {OLD_STATEMENT}",
        "}} else {{",
        "  {OLD_STATEMENT}",
        "}}",
    );
    wrap(step, statement, &wrapper);
    Some(())
}

/// `return a;` becomes `{ unsigned extra1 = ...; return (int)(a) ^ extra1; }`. That changes the
/// result, so it is done only to a function that the rest of the file does not use.
pub fn mix_into_result(step: &mut Step) -> Option<()> {
    if !returns_integer(step) || step.is_function_used()? {
        return None;
    }
    let statement = choose_node(step, |node| node.kind() == "return_statement")?;
    let result = *children(statement).first()?;
    let result_type = step.site.function.child_by_field_name("type")?;

    let old = step.source.text(result);
    let ty = step.source.text(result_type);
    let margin = step.margin_of(result);
    let extra = step.fresh_name("extra");
    let term = step.term();

    // The new value is read first, in case the old result changes it.
    let block = lines!(
        "{{",
        "{margin}  unsigned {extra} = {term};",
        "{margin}  return ({ty})({old}) ^ {extra};",
        "{margin}}}",
    );
    step.replace(statement.byte_range(), block);
    Some(())
}

/// Chooses a node of the step's function that `fits`, and makes new code use its scope.
fn choose_node<'t>(step: &mut Step<'t>, fits: fn(&Node) -> bool) -> Option<Node<'t>> {
    let candidates: Vec<Node> = descendants(step.site.function).filter(fits).collect();
    let node = step.choose(&candidates)?;

    // A node that is not UTF-8 has no text to copy.
    if step.source.text(node).is_empty() {
        return None;
    }
    step.use_scope_at(node);
    Some(node)
}

fn has_condition(node: &Node) -> bool {
    let is_conditional = matches!(
        node.kind(),
        "if_statement" | "while_statement" | "for_statement"
    );
    is_conditional && node.child_by_field_name("condition").is_some()
}

/// Whether the node is a statement of a block that neither jumps nor declares. An expression
/// could do either only in a block of its own, as in `({ break; })`.
fn can_be_nested(node: &Node) -> bool {
    let is_block = |node: Node| node.kind() == "compound_statement";
    let is_expression = node.kind() == "expression_statement" && node.named_child_count() > 0;
    is_expression && !descendants(*node).any(is_block) && node.parent().is_some_and(is_block)
}

/// Replaces `statement` with `wrapper`, which holds it at each [`OLD_STATEMENT`].
fn wrap(step: &mut Step, statement: Node, wrapper: &str) {
    let margin = step.margin_of(statement);
    let indented = wrapper.replace('\n', &format!("\n{margin}"));
    let wrapped = indented.replace(OLD_STATEMENT, step.source.text(statement));
    step.replace(statement.byte_range(), wrapped);
}

fn returns_integer(step: &Step) -> bool {
    let declared = step.types.declared(step.site.function);
    match declared.first().map(|function| &function.ty) {
        Some(Type::Function(signature)) => signature.result == Type::Integer,
        _ => false,
    }
}
