//! Mutations that add code which provably never runs. Each gives the statements to insert.
//!
//! None defines anything that a compiler must keep.

use super::step::Step;

pub fn constant_condition(step: &mut Step) -> String {
    let condition = step.condition();
    let never = step.one_of([
        "0".to_owned(),
        "sizeof(int) < sizeof(char)".to_owned(),
        format!("({condition}) && 0"),
    ]);
    dead_if(step, &never)
}

/// The counter starts at or past its end.
pub fn empty_loop(step: &mut Step) -> String {
    let counter = step.fresh_name("i");
    let value = step.value();
    let at_least_16 = format!("{value} | 16u");
    let (start, end) = step.one_of([
        ("9u", "3u"),
        (value.as_str(), value.as_str()),
        (at_least_16.as_str(), "16u"),
    ]);

    let statement = dead_statement(step);
    lines!(
        "for (unsigned {counter} = {start}; {counter} < {end}; {counter}++) {{",
        "  {statement}",
        "}}",
    )
}

pub fn jumped_over(step: &mut Step) -> String {
    let label = step.fresh_name("over");
    let statement = dead_statement(step);
    lines!("goto {label};", "{statement}", "{label}:;")
}

pub fn impossible_bits(step: &mut Step) -> String {
    /// The tested bit is one of so many lowest bits, which a shift by as many clears.
    const LOW_BITS: u32 = 6;

    let value = step.value();
    let bit = 1 << step.number(0..LOW_BITS);
    let never = step.one_of([
        format!("({value} | {bit}u) == 0u"),
        format!("({value} * {}u) & {bit}u", bit * 2),
        format!("({value} << {LOW_BITS}) == {bit}u"),
    ]);
    dead_if(step, &never)
}

pub fn impossible_range(step: &mut Step) -> String {
    let value = step.value();
    let limit = step.number(3..60);
    let never = step.one_of([
        format!("{value} % {limit}u >= {limit}u"),
        format!("({value} & {limit}u) > {limit}u"),
        format!("({value} < {limit}u ? {value} : {limit}u) > {limit}u"),
    ]);
    dead_if(step, &never)
}

pub fn contradiction(step: &mut Step) -> String {
    let value = step.value();
    let limit = step.number(3..60);
    let is_large = step.one_of([
        format!("{value} > {}u", limit + 5),
        format!("{value} / {limit}u != 0u"),
        format!("{value} + 1u == 0u"),
    ]);
    dead_if(step, &format!("{value} < {limit}u && {is_large}"))
}

pub fn impossible_case(step: &mut Step) -> String {
    let value = step.value();
    let modulus = step.number(2..9);
    let larger = modulus + 2;
    let statement = dead_statement(step);
    lines!(
        "switch ({value} % {modulus}u) {{",
        "case {modulus}:",
        "case {larger}:",
        "  {statement}",
        "}}",
    )
}

pub fn unset_flag(step: &mut Step) -> String {
    let flag = step.fresh_name("unset");
    step.declare(format!("static int {flag};"));
    dead_if(step, &flag)
}

/// The local is read directly, from an array, or through a pointer.
pub fn known_local(step: &mut Step) -> String {
    let local = step.fresh_name("known");
    let constant = step.number(1..9);
    let value = step.value();
    let (declaration, never) = step.one_of([
        (
            format!("int {local} = {constant};"),
            format!("{local} != {constant}"),
        ),
        (
            format!("int {local}[2] = {{{constant}, {constant}}};"),
            format!("{local}[{value} & 1u] != {constant}"),
        ),
        (
            format!("int {local} = {constant}, *{local}_at = &{local};"),
            format!("*{local}_at > {constant}"),
        ),
    ]);

    let test = dead_if(step, &never);
    lines!("{declaration}", "{test}")
}

/// An `if` around a dead statement. `never` must be a condition that can't hold.
fn dead_if(step: &mut Step, never: &str) -> String {
    let statement = dead_statement(step);
    lines!("if ({never}) {{", "  {statement}", "}}")
}

#[derive(Clone, Copy)]
enum Form {
    Assignment,
    Loop,
    Call,
}

/// A statement with a side effect. Since it never runs, it may write to any variable.
fn dead_statement(step: &mut Step) -> String {
    let form = step.one_of([Form::Assignment, Form::Loop, Form::Call, Form::Call]);
    let function = step.fresh_name("never");
    let variables = step.writable_integers();

    match (form, step.choose(&variables)) {
        (Form::Assignment, Some(variable)) => format!("{variable} = {};", step.term()),
        (Form::Loop, Some(variable)) => {
            step.declare(format!("int {function}(void);"));
            format!("while ({function}()) {variable}++;")
        }
        (Form::Call, _) | (_, None) => {
            step.declare(format!("void {function}(unsigned);"));
            format!("{function}({});", step.value())
        }
    }
}
