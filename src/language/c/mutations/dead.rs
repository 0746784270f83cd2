//! Mutations that add code which provably never runs. None defines anything that a compiler must keep.

use super::step::Step;
use crate::language::c::types::Type;

/// Since it never runs, it may write to anything.
fn body(step: &mut Step) -> String {
    let writable = step
        .variables
        .iter()
        .map(|variable| &variable.declared)
        .filter(|declared| declared.ty == Type::Integer && !declared.is_const);
    let names: Vec<String> = writable
        .map(|declared| declared.name.clone())
        .take(8)
        .collect();
    let (way, never) = (step.number(0..4), step.fresh("never"));
    match step.choose(&names) {
        Some(name) if way == 0 => format!("{name} = {};", step.term()),
        Some(name) if way == 1 => {
            step.declare(format!("int {never}(void);"));
            format!("while ({never}()) {name}++;")
        }
        _ => {
            step.declare(format!("void {never}(unsigned);"));
            format!("{never}({});", step.value())
        }
    }
}

fn under(step: &mut Step, head: String) -> Option<()> {
    let body = body(step);
    step.insert(format!("{head} {{\n  {body}\n}}"))
}

pub fn constant_condition(step: &mut Step) -> Option<()> {
    let test = step.test();
    let never = step.one_of([
        "0".to_owned(),
        "sizeof(int) < sizeof(char)".to_owned(),
        format!("({test}) && 0"),
    ]);
    under(step, format!("if ({never})"))
}

pub fn empty_loop(step: &mut Step) -> Option<()> {
    let (i, value) = (step.fresh("i"), step.value());
    let (start, end) = step.one_of([
        ("9u".to_owned(), "3u".to_owned()),
        (value.clone(), value.clone()),
        (format!("{value} | 16u"), "16u".to_owned()),
    ]);
    under(
        step,
        format!("for (unsigned {i} = {start}; {i} < {end}; {i}++)"),
    )
}

pub fn jumped_over(step: &mut Step) -> Option<()> {
    let (label, body) = (step.fresh("over"), body(step));
    step.insert(format!("goto {label};\n{body}\n{label}:;"))
}

pub fn impossible_bits(step: &mut Step) -> Option<()> {
    let (value, bit) = (step.value(), 1 << step.number(0..6));
    let never = step.one_of([
        format!("({value} | {bit}u) == 0u"),
        format!("({value} * {}u) & {bit}u", bit * 2),
        format!("({value} << 6) == {bit}u"),
    ]);
    under(step, format!("if ({never})"))
}

pub fn impossible_range(step: &mut Step) -> Option<()> {
    let (value, k) = (step.value(), step.number(3..60));
    let never = step.one_of([
        format!("{value} % {k}u >= {k}u"),
        format!("({value} & {k}u) > {k}u"),
        format!("({value} < {k}u ? {value} : {k}u) > {k}u"),
    ]);
    under(step, format!("if ({never})"))
}

pub fn contradiction(step: &mut Step) -> Option<()> {
    let (value, k) = (step.value(), step.number(3..60));
    let second = step.one_of([
        format!("{value} > {}u", k + 5),
        format!("{value} / {k}u != 0u"),
        format!("{value} + 1u == 0u"),
    ]);
    under(step, format!("if ({value} < {k}u && {second})"))
}

pub fn impossible_case(step: &mut Step) -> Option<()> {
    let (value, k, body) = (step.value(), step.number(2..9), body(step));
    step.insert(format!(
        "switch ({value} % {k}u) {{\ncase {k}:\ncase {}:\n  {body}\n}}",
        k + 2
    ))
}

pub fn unset_flag(step: &mut Step) -> Option<()> {
    let flag = step.fresh("unset");
    step.declare(format!("static int {flag};"));
    under(step, format!("if ({flag})"))
}

pub fn known_local(step: &mut Step) -> Option<()> {
    let (known, k, value) = (step.fresh("known"), step.number(1..9), step.value());
    let (start, never) = step.one_of([
        (format!("{known} = {k}"), format!("{known} != {k}")),
        (
            format!("{known}[2] = {{{k}, {k}}}"),
            format!("{known}[{value} & 1u] != {k}"),
        ),
        (
            format!("{known} = {k}, *{known}_at = &{known}"),
            format!("*{known}_at > {k}"),
        ),
    ]);
    under(step, format!("int {start};\nif ({never})"))
}
