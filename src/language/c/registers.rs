//! How a program reaches hardware: the fixed addresses that it casts to pointers, and what it
//! declares `volatile`.
//!
//! Such a program can't be run here, so no sanitizer sees a reduction turn `(UART *)0x40011000`
//! into `(UART *)1`.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::{Source, children, fields, types};
use crate::domain::Program;
use crate::language::tokens;

/// Below this, an address is a null pointer with an offset.
const NULL_PAGE: u64 = 4096;
/// How far a register may lie past the base address that the source gives.
const MAX_REGISTER_OFFSET: u64 = 1 << 28;
/// Deeper expressions are taken as not constant.
const MAX_EXPRESSION_DEPTH: usize = 32;

/// A program's uses of hardware. What a macro hides is not seen.
#[derive(Debug, Clone, Default)]
pub struct Registers {
    addresses: BTreeSet<Address>,
    /// The names that are declared with `volatile`.
    volatile_names: BTreeSet<String>,
    /// The names that are declared without it. A name that is declared twice may be in both sets.
    plain_names: BTreeSet<String>,
}

/// A constant that is cast to a pointer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Address {
    value: u64,
    /// Whether the cast says `volatile`.
    is_volatile: bool,
}

impl Registers {
    pub fn of(program: &Program) -> Self {
        let mut registers = Self::default();
        if !crate::language::is_like_c(program.language()) {
            return registers;
        }
        let Some(source) = Source::of(program) else {
            return registers;
        };

        for node in source.nodes() {
            match node.kind() {
                "cast_expression" | "call_expression" => {
                    registers.addresses.extend(cast_address(&source, node));
                }
                "declaration"
                | "field_declaration"
                | "type_definition"
                | "parameter_declaration" => registers.add_names(&source, node),
                _ => {}
            }
        }
        registers
    }

    /// Whether the program uses no fixed address.
    pub fn is_empty(&self) -> bool {
        self.addresses.is_empty()
    }

    /// Whether `smaller` uses no new address, and all that was `volatile` and is left still is.
    /// A program that has lost all its addresses is free to change.
    pub fn are_kept_by(&self, smaller: &Program) -> bool {
        let kept = Self::of(smaller);
        if kept.is_empty() {
            return true;
        }

        let keeps_addresses = kept.addresses.iter().all(|&address| self.allows(address));
        let has_lost_volatile = kept
            .plain_names
            .iter()
            .any(|name| self.volatile_names.contains(name) && !self.plain_names.contains(name));
        keeps_addresses && !has_lost_volatile
    }

    /// A cast may gain `volatile`, but not lose it.
    fn allows(&self, address: Address) -> bool {
        let without_volatile = Address {
            is_volatile: false,
            ..address
        };
        self.addresses.contains(&address) || self.addresses.contains(&without_volatile)
    }

    fn add_names(&mut self, source: &Source, declaration: Node) {
        let names = fields(declaration, "declarator")
            .into_iter()
            .filter_map(types::declared_name)
            .map(|name| source.text(name).to_owned());

        if source.text(declaration).contains("volatile") {
            self.volatile_names.extend(names);
        } else {
            self.plain_names.extend(names);
        }
    }
}

/// Whether a run that faulted at `address` was most likely reaching for a register: the address
/// fits a microcontroller, and lies a little past a hexadecimal number of the source. Macros are
/// searched too.
pub fn is_fixed_address(program: &Program, address: u64) -> bool {
    let fits_microcontroller = address <= u32::MAX.into();
    let is_base = |base: u64| {
        let reach = base..base.saturating_add(MAX_REGISTER_OFFSET);
        base >= NULL_PAGE && reach.contains(&address)
    };

    fits_microcontroller
        && program
            .files()
            .any(|file| hexadecimal_numbers(&file.bytes).any(is_base))
}

fn hexadecimal_numbers(source: &[u8]) -> impl Iterator<Item = u64> {
    tokens(source)
        .into_iter()
        .filter_map(|token| str::from_utf8(&source[token]).ok())
        .filter(|word| word.starts_with("0x") || word.starts_with("0X"))
        .filter_map(parse_integer)
}

/// The constant that `node` casts to a pointer, if it does. `NULL` is no address.
fn cast_address(source: &Source, node: Node) -> Option<Address> {
    let (target, operand) = cast_parts(source, node)?;
    let target = source.text(target);
    if !target.contains('*') {
        return None;
    }

    let value = evaluate(source, operand, 0)?;
    let is_null = value == 0 && target.contains("void");
    (!is_null).then(|| Address {
        value,
        is_volatile: target.contains("volatile"),
    })
}

/// The part of `(T)a` or `reinterpret_cast<T>(a)` that holds the type, and the operand.
fn cast_parts<'t>(source: &Source, node: Node<'t>) -> Option<(Node<'t>, Node<'t>)> {
    if node.kind() == "cast_expression" {
        let target = node.child_by_field_name("type")?;
        let operand = node.child_by_field_name("value")?;
        return Some((target, operand));
    }

    // The grammar of C++ reads its casts as calls of templates.
    let callee = node.child_by_field_name("function")?;
    let is_cast =
        callee.kind() == "template_function" && source.text(callee).starts_with("reinterpret_cast");
    if !is_cast {
        return None;
    }
    let arguments = children(node.child_by_field_name("arguments")?);
    Some((callee, *arguments.first()?))
}

/// The value of a constant expression such as `0x4000 + 0x100 * 2`.
fn evaluate(source: &Source, node: Node, depth: usize) -> Option<u64> {
    if depth > MAX_EXPRESSION_DEPTH {
        return None;
    }

    let operand = |field| evaluate(source, node.child_by_field_name(field)?, depth + 1);
    match node.kind() {
        "number_literal" => parse_integer(source.text(node)),
        "parenthesized_expression" => evaluate(source, *children(node).first()?, depth + 1),
        "cast_expression" => operand("value"),
        "binary_expression" => {
            let left = operand("left")?;
            let right = operand("right")?;
            match source.field_text(node, "operator") {
                "+" => left.checked_add(right),
                "-" => left.checked_sub(right),
                "*" => left.checked_mul(right),
                "<<" => left.checked_shl(right.try_into().ok()?),
                "|" => Some(left | right),
                "&" => Some(left & right),
                _ => None,
            }
        }
        _ => None,
    }
}

/// Reads an integer literal in any base, such as `4096`, `010` or `0x4000'0000UL`.
fn parse_integer(literal: &str) -> Option<u64> {
    let literal = literal.to_lowercase().replace('\'', "");
    let digits = literal.trim_end_matches(['u', 'l']);

    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (rest, 16),
        Some(("0b", rest)) => (rest, 2),
        _ if digits.starts_with('0') => (digits, 8),
        _ => (digits, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Language, Origin};

    #[test]
    fn an_address_may_be_in_any_base() {
        let literals = ["64", "0x40UL", "0100", "0B100'0000u"];

        assert_eq!(literals.map(parse_integer), [Some(64); 4]);
        assert_eq!(parse_integer("0"), Some(0));
    }

    #[test]
    fn an_address_may_go_but_not_change() {
        let program = |source: &str| Program::single(Language::C, source, Origin::default());
        let start = "struct u { volatile int ready; };\n\
            int f(void) { return ((struct u *)(0x4000 + 0x100 * 2))->ready \
            + *(volatile int *)0x8000u; }";
        let cases = [
            (
                "struct u { volatile int ready; }; \
                int f(void) { return ((struct u *)0x4200)->ready; }",
                true,
            ),
            ("int ready; int f(void) { return ready; }", true),
            (
                "struct u { volatile int ready; }; int f(void) { return ((struct u *)1)->ready; }",
                false,
            ),
            (
                "struct u { int ready; }; int f(void) { return ((struct u *)0x4200)->ready; }",
                false,
            ),
            ("int f(void) { return *(int *)0x8000; }", false),
        ];

        let registers = Registers::of(&program(start));
        for (smaller, is_kept) in cases {
            let smaller = program(smaller);
            assert_eq!(
                registers.are_kept_by(&smaller),
                is_kept,
                "{}",
                smaller.text()
            );
        }
    }
}
