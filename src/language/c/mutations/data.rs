//! Mutations that add data and computation on it: numbers, pointers, arrays and records. Each gives
//! the statements to insert.

use super::control::{CountedLoop, MAX_ROUNDS};
use super::step::Step;

const UNSIGNED_TYPES: [&str; 4] = [
    "unsigned char",
    "unsigned short",
    "unsigned",
    "unsigned long long",
];

/// A global array is longer than any loop over it, so the loop may read one element ahead.
const GLOBAL_ARRAY_LENGTH: u32 = 64;
/// In a new struct that has a field at this position, the field is an array.
const ARRAY_FIELD: u32 = 3;

pub fn arithmetic(step: &mut Step) -> String {
    let left = step.term();
    let operator = step.one_of(["+", "*", "|", "-"]);
    let right = step.term();
    step.accumulate(&format!("{left} {operator} {right}"))
}

/// The global is divided before each addition, so it never overflows.
pub fn float(step: &mut Step) -> String {
    let level = step.fresh_name("level");
    let ty = step.one_of(["float", "double"]);
    step.declare(format!("{ty} {level};"));

    let divisor = step.number(2..5);
    let value = step.value();
    format!("{level} = {level} / {divisor} + ({ty})({value} & 255u);")
}

pub fn pointer(step: &mut Step) -> String {
    let pair = step.fresh_name("spare");
    let pointer = step.fresh_name("ptr");
    let start = step.value();
    let condition = step.condition();
    let term = step.term();
    let use_first = step.accumulate(&format!("{pair}[0]"));
    lines!(
        "unsigned {pair}[2] = {{{start}, 1u}};",
        "unsigned *{pointer} = {condition} ? &{pair}[0] : &{pair}[1];",
        "*{pointer} += {term};",
        "{use_first}",
    )
}

pub fn array(step: &mut Step) -> String {
    let array = step.fresh_name("cells");
    let ty = step.one_of(UNSIGNED_TYPES);
    let length = step.one_of([2, 3, 4, 8, 16]);

    // The read comes after the loop, but is made first so that it can't use the loop's counter.
    let index = step.value();
    let read = step.accumulate(&format!("(unsigned){array}[{index} % {length}u]"));

    let CountedLoop { head, counter } = CountedLoop::start(step, length);
    let term = step.term();
    lines!(
        "{ty} {array}[{length}] = {{0}};",
        "{head}",
        "  {array}[{counter}] = {term};",
        "{read}",
    )
}

/// A loop that sums, shifts or fills a new global array.
pub fn global_array(step: &mut Step) -> String {
    let array = step.fresh_name("grid");
    let ty = step.one_of(UNSIGNED_TYPES);
    step.declare(format!("{ty} {array}[{GLOBAL_ARRAY_LENGTH}];"));

    let CountedLoop { head, counter } = CountedLoop::start(step, MAX_ROUNDS);
    let element = format!("{array}[{counter}]");
    let body = match step.number(0..3) {
        0 => step.accumulate(&format!("(unsigned){element}")),
        1 => format!("{element} = {array}[{counter} + 1u];"),
        _ => format!("{element} = {};", step.value()),
    };
    lines!("{head}", "  {body}")
}

pub fn table(step: &mut Step) -> String {
    let table = step.fresh_name("table");
    let length = step.one_of([2, 4, 5, 8]);
    let entries: Vec<String> = (0..length)
        .map(|_| step.number(0..99).to_string())
        .collect();
    let entries = entries.join(", ");
    let ty = step.one_of(UNSIGNED_TYPES);
    let index = step.value();

    step.declare(format!(
        "static const {ty} {table}[{length}] = {{{entries}}};"
    ));
    step.accumulate(&format!("(unsigned){table}[{index} % {length}u]"))
}

pub fn record(step: &mut Step) -> String {
    let ty = declare_struct(step);
    let initialiser = struct_initialiser(step);
    let local = step.fresh_name("rec");
    let global = step.fresh_name("saved");
    step.declare(format!("{ty} {global};"));

    let term = step.term();
    lines!(
        "{ty} {local} = {initialiser};",
        "{local}.m1 += {term};",
        "{global} = {local};",
    )
}

/// `submit1((struct item1){a, b});`, where the function is only declared.
pub fn record_argument(step: &mut Step) -> String {
    let ty = declare_struct(step);
    let initialiser = struct_initialiser(step);
    let function = step.fresh_name("submit");
    step.declare(format!("void {function}({ty});"));
    format!("{function}(({ty}){initialiser});")
}

/// Declares a struct with the fields `m0`, `m1` and maybe more, and gives its type.
fn declare_struct(step: &mut Step) -> String {
    let ty = format!("struct {}", step.fresh_name("item"));
    let field_count = step.number(2..7);

    let mut fields = String::new();
    for position in 0..field_count {
        let field_type = step.one_of(UNSIGNED_TYPES);
        let dimension = if position == ARRAY_FIELD { "[6]" } else { "" };
        fields += &format!(" {field_type} m{position}{dimension};");
    }
    step.declare(format!("{ty} {{{fields} }};"));
    ty
}

/// An initialiser for up to two fields, which every new struct has.
fn struct_initialiser(step: &mut Step) -> String {
    let value_count = step.number(0..3);
    if value_count == 0 {
        return "{0}".to_owned();
    }

    let values: Vec<String> = (0..value_count).map(|_| step.value()).collect();
    format!("{{{}}}", values.join(", "))
}

pub fn union(step: &mut Step) -> String {
    let word = step.fresh_name("word");
    let value = step.value();
    let term = step.term();
    let part_type = step.one_of(["unsigned char", "unsigned short"]);
    let use_whole = step.accumulate(&format!("{word}.all"));
    let index = step.number(0..2);
    lines!(
        "union {{ unsigned long all; {part_type} part[2]; }} {word} = {{{value}}};",
        "{word}.part[{index}] = {term};",
        "{use_whole}",
    )
}

/// Declares a global struct of bit-fields, and writes to each of them.
pub fn bit_fields(step: &mut Step) -> String {
    let flags = step.fresh_name("flags");
    let field_count = step.number(2..5);

    let mut fields = String::new();
    for position in 0..field_count {
        let width = step.number(1..10);
        fields += &format!(" unsigned m{position} : {width};");
    }
    step.declare(format!("struct {{{fields} }} {flags};"));

    let mut writes = Vec::new();
    for position in 0..field_count {
        let value = if step.one_in(2) {
            "1".to_owned()
        } else {
            step.value()
        };
        writes.push(format!("{flags}.m{position} = {value};"));
    }
    writes.join("\n")
}
