//! Mutations that change how a variable is declared.

use tree_sitter::Node;

use super::step::{ACCUMULATOR_STEM, Step};
use crate::language::c::types::{self, Type};
use crate::language::c::{Source, ancestors, children, descendants, fields};
use crate::language::syntax::children_of_kind;

pub fn add_volatile(step: &mut Step) -> Option<()> {
    let variable = PlainVariable::choose(step, Among::LocalsAndParameters)?;
    variable.add_qualifier(step, "volatile");
    Some(())
}

pub fn add_const(step: &mut Step) -> Option<()> {
    let variable = PlainVariable::choose(step, Among::LocalsAndParameters)?;
    if variable.is_written {
        return None;
    }
    variable.add_qualifier(step, "const");
    Some(())
}

/// Gives another width to an accumulator, or to one of the function's own variables.
pub fn change_type(step: &mut Step) -> Option<()> {
    let accumulators = accumulator_specifiers(step.source);
    if let Some(specifier) = step.choose(&accumulators)
        && step.one_in(2)
    {
        change_accumulator_type(step, specifier)
    } else {
        change_variable_type(step)
    }
}

/// The type specifier of each accumulator that earlier mutations declared.
fn accumulator_specifiers<'t>(source: &'t Source) -> Vec<Node<'t>> {
    let is_accumulator = |declaration: &Node| {
        let declarator = source.field_text(*declaration, "declarator");
        declarator.starts_with(ACCUMULATOR_STEM)
    };

    children_of_kind(source.root(), "declaration")
        .into_iter()
        .filter(is_accumulator)
        .filter_map(|declaration| declaration.child_by_field_name("type"))
        .collect()
}

fn change_accumulator_type(step: &mut Step, specifier: Node) -> Option<()> {
    let new_type = step.one_of(["unsigned char", "unsigned short", "unsigned long long"]);
    if new_type == step.source.text(specifier) {
        return None;
    }
    step.replace(specifier.byte_range(), new_type);
    Some(())
}

/// `int a = 1; f(a);` becomes `long long a = 1; f(((int)a));`. Each use is cast back, so the
/// arithmetic keeps its types.
fn change_variable_type(step: &mut Step) -> Option<()> {
    let among = if step.is_function_used()? {
        Among::Locals
    } else {
        Among::LocalsAndParameters
    };
    let variable = PlainVariable::choose(step, among)?;
    if variable.is_written || variable.uses.is_empty() {
        return None;
    }

    // A local must keep its value, so it only widens. A parameter may take fewer values.
    let new_type = if variable.is_local {
        "long long"
    } else {
        step.one_of(["unsigned char", "short", "unsigned short", "long long"])
    };
    let old_type = step.source.text(variable.specifier);
    let is_wider_than_long_long = old_type.contains("128");
    if new_type == old_type || is_wider_than_long_long {
        return None;
    }

    step.replace(variable.specifier.byte_range(), new_type);
    for used in variable.uses {
        let name = step.source.text(used);
        step.replace(used.byte_range(), format!("(({old_type}){name})"));
    }
    Some(())
}

/// Which of a function's variables a mutation may choose.
#[derive(Clone, Copy, PartialEq)]
enum Among {
    Locals,
    LocalsAndParameters,
}

/// An integer variable of the function that is declared on its own, has a value and no qualifier,
/// and whose address is never taken.
struct PlainVariable<'t> {
    /// Its type, as written.
    specifier: Node<'t>,
    uses: Vec<Node<'t>>,
    is_local: bool,
    is_written: bool,
}

impl<'t> PlainVariable<'t> {
    /// Chooses one of the function's integers, and gives `None` if that turns out not to be plain.
    fn choose(step: &mut Step<'t>, among: Among) -> Option<Self> {
        let function = step.site.function;
        let mut candidates: Vec<Node> = descendants(function)
            .filter(|&node| is_initialised_declaration(node))
            .collect();
        if among == Among::LocalsAndParameters {
            let declarator = function.child_by_field_name("declarator")?;
            candidates.extend(types::parameter_nodes(declarator));
        }
        candidates.retain(|&candidate| declares_one_plain_integer(step, candidate));

        let declaration = step.choose(&candidates)?;
        let name = types::declared_name(declaration.child_by_field_name("declarator")?)?;
        let uses: Vec<Node> = step.uses_of(name, function).collect();

        let mut is_written = false;
        for &used in &uses {
            match access(step.source, used) {
                Access::Read => {}
                Access::Write => is_written = true,
                Access::Unknown => return None,
            }
        }

        Some(Self {
            specifier: declaration.child_by_field_name("type")?,
            uses,
            is_local: declaration.kind() == "declaration",
            is_written,
        })
    }

    fn add_qualifier(&self, step: &mut Step, qualifier: &str) {
        let offset = self.specifier.start_byte();
        step.replace(offset..offset, format!("{qualifier} "));
    }
}

fn is_initialised_declaration(node: Node) -> bool {
    node.kind() == "declaration"
        && fields(node, "declarator")
            .iter()
            .all(|declarator| declarator.kind() == "init_declarator")
}

fn declares_one_plain_integer(step: &Step, declaration: Node) -> bool {
    let [declared] = &step.types.declared(declaration)[..] else {
        return false;
    };

    let is_qualified = declared.is_volatile || declared.is_const;
    let has_only_type_and_declarator = children(declaration).len() == 2;
    declared.ty == Type::Integer && !is_qualified && has_only_type_and_declarator
}

/// What one mention of a variable's name does with it.
enum Access {
    Read,
    Write,
    /// The mention takes its address, shadows it, or hands it to what may be a macro.
    Unknown,
}

fn access(source: &Source, name: Node) -> Access {
    let Some(user) = ancestors(name).find(|node| node.kind() != "parenthesized_expression") else {
        return Access::Unknown;
    };
    let is_within = |field| {
        user.child_by_field_name(field)
            .is_some_and(|part| part.byte_range().contains(&name.start_byte()))
    };
    let may_have_macros = || source.bytes.contains(&b'#');

    match user.kind() {
        "update_expression" => Access::Write,
        "assignment_expression" if is_within("left") => Access::Write,
        "pointer_expression" | "gnu_asm_output_operand" => Access::Unknown,
        "declaration" | "array_declarator" | "pointer_declarator" => Access::Unknown,
        "init_declarator" if is_within("declarator") => Access::Unknown,
        "argument_list" if may_have_macros() => Access::Unknown,
        _ => Access::Read,
    }
}
