//! How a program reaches hardware: the fixed addresses that it casts to pointers, and what it declares `volatile`.
//!
//! Such a program can't be run here, so no sanitizer sees a reduction turn `(UART *)0x40011000` into `(UART *)1`.

use std::collections::BTreeSet;

use tree_sitter::Node;

use super::{Source, children, fields, types};
use crate::domain::Program;
use crate::language::tokens;

/// Below this, an address is a null pointer with an offset.
const NULL_PAGE: u64 = 4096;
/// Deeper expressions are taken as not constant.
const DEEPEST: usize = 32;

#[derive(Debug, Clone, Default)]
pub struct Registers {
    /// Each address, with whether its cast says `volatile`.
    addresses: BTreeSet<(u64, bool)>,
    /// The names that are declared with `volatile`, and those that are declared without.
    volatile: BTreeSet<String>,
    plain: BTreeSet<String>,
}

impl Registers {
    /// What a macro hides is not seen.
    pub fn of(program: &Program) -> Self {
        let mut registers = Self::default();
        let Some(source) = Source::of(program).filter(|_| program.language().is_c_family()) else {
            return registers;
        };

        for node in source.nodes() {
            match node.kind() {
                "cast_expression" | "call_expression" => {
                    registers.addresses.extend(address(&source, node))
                }
                "declaration"
                | "field_declaration"
                | "type_definition"
                | "parameter_declaration" => {
                    let is_volatile = source.text(node).contains("volatile");
                    let names = fields(node, "declarator")
                        .into_iter()
                        .filter_map(types::declared_name);
                    let set = if is_volatile {
                        &mut registers.volatile
                    } else {
                        &mut registers.plain
                    };
                    set.extend(names.map(|name| source.text(name).to_owned()));
                }
                _ => {}
            }
        }
        registers
    }

    pub fn is_empty(&self) -> bool {
        self.addresses.is_empty()
    }

    /// Whether each address that `smaller` still uses is one of these, and all that was `volatile` and is left still is.
    pub fn are_kept_by(&self, smaller: &Program) -> bool {
        let kept = Self::of(smaller);
        let is_known = |&(address, is_volatile): &(u64, bool)| {
            self.addresses.contains(&(address, is_volatile))
                || self.addresses.contains(&(address, false))
        };
        let has_lost_volatile = kept
            .plain
            .iter()
            .any(|name| self.volatile.contains(name) && !self.plain.contains(name));
        kept.is_empty() || (kept.addresses.iter().all(is_known) && !has_lost_volatile)
    }
}

/// The constant that `node` casts to a pointer, if it does. `NULL` is no address.
fn address(source: &Source, node: Node) -> Option<(u64, bool)> {
    let (target, operand) = match node.kind() {
        "cast_expression" => (
            node.child_by_field_name("type")?,
            node.child_by_field_name("value")?,
        ),
        _ => {
            let function = node
                .child_by_field_name("function")
                .filter(|own| own.kind() == "template_function")?;
            source
                .text(function)
                .starts_with("reinterpret_cast")
                .then_some(())?;
            (
                function,
                *children(node.child_by_field_name("arguments")?).first()?,
            )
        }
    };

    let target = source.text(target);
    let address = constant(source, operand, 0).filter(|_| target.contains('*'))?;
    (address != 0 || !target.contains("void")).then(|| (address, target.contains("volatile")))
}

fn constant(source: &Source, node: Node, depth: usize) -> Option<u64> {
    let part = |name| constant(source, node.child_by_field_name(name)?, depth + 1);
    match node.kind() {
        _ if depth > DEEPEST => None,
        "number_literal" => number(source.text(node)),
        "parenthesized_expression" => constant(source, *children(node).first()?, depth + 1),
        "cast_expression" => part("value"),
        "binary_expression" => {
            let (left, right) = (part("left")?, part("right")?);
            match source.text(node.child_by_field_name("operator")?) {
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

fn number(literal: &str) -> Option<u64> {
    let digits = literal.to_lowercase().replace('\'', "");
    let digits = digits.trim_end_matches(['u', 'l']);
    digits.strip_prefix("0x").map_or_else(
        || digits.parse().ok(),
        |hex| u64::from_str_radix(hex, 16).ok(),
    )
}

/// Whether a run that faulted at `address` was most likely reaching for a register: the address fits a microcontroller,
/// and lies a little past a hexadecimal number of the source. Macros are searched too.
pub fn is_fixed_address(program: &Program, address: u64) -> bool {
    const LARGEST_OFFSET: u64 = 1 << 28;
    let is_base = |word: &[u8]| {
        let base = str::from_utf8(word)
            .ok()
            .filter(|word| word.to_lowercase().starts_with("0x"))
            .and_then(number);
        base.is_some_and(|base| {
            base >= NULL_PAGE && (base..base.saturating_add(LARGEST_OFFSET)).contains(&address)
        })
    };
    let has_base = |bytes: &[u8]| {
        tokens(bytes)
            .into_iter()
            .any(|token| is_base(&bytes[token]))
    };
    address <= u32::MAX.into() && program.files().any(|file| has_base(&file.bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Language, Origin};

    #[test]
    fn an_address_may_go_but_not_change() {
        let program = |source: &str| Program::single(Language::C, source, Origin::default());
        let start = "struct u { volatile int ready; };\n\
            int f(void) { return ((struct u *)(0x4000 + 0x100 * 2))->ready + *(volatile int *)0x8000u; }";
        let cases = [
            (
                "struct u { volatile int ready; }; int f(void) { return ((struct u *)0x4200)->ready; }",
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
        for (smaller, is_kept) in cases {
            assert_eq!(
                Registers::of(&program(start)).are_kept_by(&program(smaller)),
                is_kept,
                "{smaller}"
            );
        }
    }
}
