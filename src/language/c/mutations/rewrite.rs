//! Mutations that change code which is there, and keep what it does.

use tree_sitter::Node;

use super::step::{OWN, Step};
use crate::language::c::types::{self, Type};
use crate::language::c::{children, descendants, fields};

fn pick_node<'t>(step: &mut Step<'t>, fits: impl Fn(&Node) -> bool) -> Option<Node<'t>> {
    let nodes: Vec<Node> = descendants(step.site.function).filter(fits).collect();
    let node = step
        .choose(&nodes)
        .filter(|&node| !step.source.text(node).is_empty())?;
    step.move_to(node);
    Some(node)
}

pub fn complicate_condition(step: &mut Step) -> Option<()> {
    let statement = pick_node(step, |node| {
        ["if_statement", "while_statement", "for_statement"].contains(&node.kind())
            && node.child_by_field_name("condition").is_some()
    })?;
    let condition = statement.child_by_field_name("condition")?;
    let (old, test, sink) = (step.source.text(condition), step.test(), step.sink());
    // The old condition is still evaluated once, and still decides.
    let new = step.one_of([
        format!("(({test}) ? ({sink}++, !!({old})) : !!({old}))"),
        format!("(({old}) && (!({test}) || ({sink} ^= 1u, 1)))"),
    ]);
    step.replace(condition.byte_range(), new);
    Some(())
}

/// Puts `wrap(statement)` in place of a statement that neither jumps nor declares.
fn nest(step: &mut Step, wrap: impl FnOnce(&mut Step, &str) -> String) -> Option<()> {
    let is_plain = |node: &Node| {
        node.kind() == "expression_statement"
            && node.named_child_count() > 0
            && descendants(*node).all(|inner| inner.kind() != "compound_statement")
    };
    let statement = pick_node(step, |node| {
        is_plain(node)
            && node
                .parent()
                .is_some_and(|parent| parent.kind() == "compound_statement")
    })?;
    let (indent, _) = step.indent(statement.start_byte());
    let wrapped = wrap(step, "\0")
        .replace('\n', &format!("\n{indent}"))
        .replace('\0', step.source.text(statement));
    step.replace(statement.byte_range(), wrapped);
    Some(())
}

pub fn nest_in_loop(step: &mut Step) -> Option<()> {
    nest(step, |step, statement| {
        let (i, rounds) = (step.fresh("i"), step.number(2..5));
        let (when, effect) = (step.number(0..rounds), step.effect());
        format!(
            "for (unsigned {i} = 0; {i} < {rounds}u; {i}++) {{\n  if ({i} == {when}u) {{\n    {statement}\n  }}\n  {effect}\n}}"
        )
    })
}

pub fn nest_in_branches(step: &mut Step) -> Option<()> {
    nest(step, |step, statement| {
        format!(
            "if ({}) {{\n  {}\n  {statement}\n}} else {{\n  {statement}\n}}",
            step.test(),
            step.effect()
        )
    })
}

/// Whether anything else in the file names the function, and so may depend on its type or its result.
fn is_named_elsewhere(step: &Step) -> Option<bool> {
    let name = types::declared_name(step.site.function.child_by_field_name("declarator")?)?;
    let text = step.source.text(name);
    Some(text == "main" || types::mentions(step.source, step.source.root(), text, Some(name)))
}

pub fn mix_into_result(step: &mut Step) -> Option<()> {
    let returns_integer = matches!(&step.types.declared(step.site.function).first()?.ty, Type::Function(signature) if signature.result == Type::Integer);
    (returns_integer && !is_named_elsewhere(step)?).then_some(())?;
    let result = *children(pick_node(step, |node| node.kind() == "return_statement")?).first()?;
    let declared = step
        .source
        .text(step.site.function.child_by_field_name("type")?);
    // The value is read first, in case the old result changes it.
    let (extra, term, indent) = (
        step.fresh("extra"),
        step.term(),
        step.indent(result.start_byte()).0,
    );
    let old = step.source.text(result);
    step.replace(
        result.parent()?.byte_range(),
        format!(
            "{{\n{indent}  unsigned {extra} = {term};\n{indent}  return ({declared})({old}) ^ {extra};\n{indent}}}"
        ),
    );
    Some(())
}

/// A plain integer variable of the function, declared on its own, whose address is never taken.
struct Plain<'t> {
    declaration: Node<'t>,
    ty: Node<'t>,
    uses: Vec<Node<'t>>,
    is_written: bool,
}

fn plain_variable<'t>(step: &mut Step<'t>, with_parameters: bool) -> Option<Plain<'t>> {
    let (source, function) = (step.source, step.site.function);
    let parameters = if with_parameters {
        types::parameter_nodes(function.child_by_field_name("declarator")?)
    } else {
        Vec::new()
    };
    let locals = descendants(function).filter(|node| {
        node.kind() == "declaration"
            && fields(*node, "declarator")
                .iter()
                .all(|one| one.kind() == "init_declarator")
    });
    let is_plain = |node: &Node| {
        matches!(&step.types.declared(*node)[..], [one] if one.ty == Type::Integer && !one.is_volatile && !one.is_const)
            && children(*node).len() == 2
    };
    let declarations: Vec<Node> = locals.chain(parameters).filter(is_plain).collect();
    let declaration = step.choose(&declarations)?;
    let name = types::declared_name(declaration.child_by_field_name("declarator")?)?;
    let uses: Vec<Node> = descendants(function)
        .filter(|&node| {
            node != name && node.kind() == "identifier" && source.text(node) == source.text(name)
        })
        .collect();
    let mut is_written = false;
    for &one in &uses {
        let outer = crate::language::c::ancestors(one)
            .find(|node| node.kind() != "parenthesized_expression")?;
        let is_left = |field| {
            outer
                .child_by_field_name(field)
                .is_some_and(|left| left.byte_range().contains(&one.start_byte()))
        };
        match outer.kind() {
            "update_expression" => is_written = true,
            "assignment_expression" => is_written |= is_left("left"),
            // Its address, a name that shadows it, or a macro that may do anything with it.
            "pointer_expression"
            | "gnu_asm_output_operand"
            | "declaration"
            | "array_declarator"
            | "pointer_declarator" => return None,
            "init_declarator" if is_left("declarator") => return None,
            "argument_list" if source.bytes.contains(&b'#') => return None,
            _ => {}
        }
    }
    Some(Plain {
        declaration,
        ty: declaration.child_by_field_name("type")?,
        uses,
        is_written,
    })
}

fn qualify(step: &mut Step, variable: &Plain, qualifier: &str) -> Option<()> {
    let at = variable.ty.start_byte();
    step.replace(at..at, format!("{qualifier} "));
    Some(())
}

pub fn add_volatile(step: &mut Step) -> Option<()> {
    let variable = plain_variable(step, true)?;
    qualify(step, &variable, "volatile")
}

pub fn add_const(step: &mut Step) -> Option<()> {
    let variable = plain_variable(step, true).filter(|variable| !variable.is_written)?;
    qualify(step, &variable, "const")
}

pub fn change_type(step: &mut Step) -> Option<()> {
    let source = step.source;
    let is_own = |node: &Node| {
        node.kind() == "declaration"
            && node
                .child_by_field_name("declarator")
                .is_some_and(|name| source.text(name).starts_with(OWN))
    };
    let own: Vec<Node> = children(source.root())
        .into_iter()
        .filter(is_own)
        .filter_map(|node| node.child_by_field_name("type"))
        .collect();
    if let Some(ty) = step.choose(&own).filter(|_| step.number(0..2) == 0) {
        let new = Some(step.one_of(["unsigned char", "unsigned short", "unsigned long long"]))
            .filter(|&new| new != source.text(ty))?;
        step.replace(ty.byte_range(), new);
        return Some(());
    }
    // Each use is cast back, so the arithmetic keeps its types. A local widens; a parameter can take fewer values.
    let variable = plain_variable(step, !is_named_elsewhere(step)?)
        .filter(|variable| !variable.is_written && !variable.uses.is_empty())?;
    let old = source.text(variable.ty);
    let is_local = variable.declaration.kind() == "declaration";
    let new = if is_local {
        "long long"
    } else {
        step.one_of(["unsigned char", "short", "unsigned short", "long long"])
    };
    (new != old && !old.contains("128")).then_some(())?;
    step.replace(variable.ty.byte_range(), new);
    variable
        .uses
        .iter()
        .for_each(|one| step.replace(one.byte_range(), format!("(({old}){})", source.text(*one))));
    Some(())
}
