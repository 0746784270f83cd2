//! Mutations that add code which runs.

use super::step::Step;

const WIDTHS: [&str; 4] = [
    "unsigned char",
    "unsigned short",
    "unsigned",
    "unsigned long long",
];

/// The head of a loop, whose counter the code made after it can read.
fn loop_head(step: &mut Step, most: u32) -> String {
    let rounds = match step.number(0..3) {
        0 => format!("{} % {}u", step.value(), most + 1),
        _ => format!("{}u", step.one_of([2, 3, 4, 4, 8, 16, 50]).min(most)),
    };
    let i = step.fresh("i");
    step.counters.push(i.clone());
    format!("for (unsigned {i} = 0, {i}_end = {rounds}; {i} < {i}_end; {i}++)")
}

pub fn counted_loop(step: &mut Step) -> Option<()> {
    let text = format!("{}\n  {}", loop_head(step, 50), step.effect());
    step.insert(text)
}

pub fn nested_loops(step: &mut Step) -> Option<()> {
    let text = format!(
        "{}\n  {}\n    {}",
        loop_head(step, 4),
        loop_head(step, 8),
        step.effect()
    );
    step.insert(text)
}

pub fn while_loop(step: &mut Step) -> Option<()> {
    let (rest, start) = (step.fresh("rest"), step.term());
    let advance = step.one_of([
        ">>= 1".to_owned(),
        "/= 10u".to_owned(),
        format!("&= {rest} - 1u"),
    ]);
    step.counters.push(rest.clone());
    let effect = step.effect();
    step.insert(format!(
        "unsigned {rest} = {start};\nwhile ({rest}) {{\n  {effect}\n  {rest} {advance};\n}}"
    ))
}

pub fn do_while(step: &mut Step) -> Option<()> {
    let (left, rounds) = (step.fresh("left"), step.number(2..10));
    step.counters.push(left.clone());
    let effect = step.effect();
    step.insert(format!(
        "unsigned {left} = {rounds}u;\ndo {{\n  {effect}\n}} while (--{left});"
    ))
}

pub fn conditional(step: &mut Step) -> Option<()> {
    let text = format!("if ({}) {{\n  {}\n}}", step.test(), step.effect());
    step.insert(text)
}

pub fn ladder(step: &mut Step) -> Option<()> {
    let (value, first) = (step.value(), step.number(0..9));
    let arms: Vec<String> = (0..step.number(2..5))
        .map(|arm| {
            format!(
                "if ({value} == {}u) {{\n  {}\n}}",
                first + arm,
                step.effect()
            )
        })
        .collect();
    step.insert(arms.join(" else "))
}

pub fn nested_conditionals(step: &mut Step) -> Option<()> {
    let text = format!(
        "if ({}) {{\n  if ({}) {{\n    {}\n  }} else {{\n    {}\n  }}\n}}",
        step.test(),
        step.test(),
        step.effect(),
        step.effect()
    );
    step.insert(text)
}

pub fn switch(step: &mut Step) -> Option<()> {
    let (value, stride, plain) = (
        step.value(),
        step.one_of([1, 1, 3, 16]),
        step.number(0..2) == 0,
    );
    let case = |case| {
        let action = if plain {
            format!("{} = {}u;", step.sink(), step.number(0..99))
        } else {
            step.effect()
        };
        format!("case {}: {action} break;\n", case * stride)
    };
    let cases: String = (0..3 + stride % 4).map(case).collect();
    step.insert(format!("switch ({value}) {{\n{cases}}}"))
}

pub fn jump(step: &mut Step) -> Option<()> {
    let label = step.fresh("skip");
    let text = format!(
        "if ({})\n  goto {label};\n{}\n{label}:\n{}",
        step.test(),
        step.effect(),
        step.effect()
    );
    step.insert(text)
}

pub fn call(step: &mut Step) -> Option<()> {
    let (name, count) = (step.fresh("report"), step.number(1..4) as usize);
    step.declare(format!(
        "void {name}({});",
        vec!["unsigned"; count].join(", ")
    ));
    let arguments: Vec<String> = (0..count).map(|_| step.term()).collect();
    step.insert(format!("{name}({});", arguments.join(", ")))
}

pub fn helper(step: &mut Step) -> Option<()> {
    let (name, k) = (step.fresh("blend"), step.number(2..12));
    let result = step.one_of([
        format!("u * {k}u + v"),
        format!("u > v ? u - v : v / {k}u"),
        format!("(u << {k} | u >> {}) ^ v", 32 - k),
    ]);
    step.declare(format!(
        "static unsigned {name}(unsigned u, unsigned v) {{ return {result}; }}"
    ));
    let calls = format!(
        "{name}({}, {k}u) + {name}({}u, {})",
        step.value(),
        step.number(0..9),
        step.value()
    );
    let text = step.keep(&calls);
    step.insert(text)
}

pub fn arithmetic(step: &mut Step) -> Option<()> {
    let value = format!(
        "{} {} {}",
        step.term(),
        step.one_of(["+", "*", "|", "-"]),
        step.term()
    );
    let text = step.keep(&value);
    step.insert(text)
}

pub fn float(step: &mut Step) -> Option<()> {
    let (name, ty) = (step.fresh("level"), step.one_of(["float", "double"]));
    step.declare(format!("{ty} {name};"));
    let text = format!(
        "{name} = {name} / {} + ({ty})({} & 255u);",
        step.number(2..5),
        step.value()
    );
    step.insert(text)
}

pub fn pointer(step: &mut Step) -> Option<()> {
    let (spare, pointer) = (step.fresh("spare"), step.fresh("ptr"));
    let (start, test, term, keep) = (
        step.value(),
        step.test(),
        step.term(),
        step.keep(&format!("{spare}[0]")),
    );
    step.insert(format!("unsigned {spare}[2] = {{{start}, 1u}};\nunsigned *{pointer} = {test} ? &{spare}[0] : &{spare}[1];\n*{pointer} += {term};\n{keep}"))
}

pub fn array(step: &mut Step) -> Option<()> {
    let (name, ty, length) = (
        step.fresh("cells"),
        step.one_of(WIDTHS),
        step.one_of([2, 3, 4, 8, 16]),
    );
    let read = format!("{name}[{} % {length}u]", step.value());
    let (keep, head) = (
        step.keep(&format!("(unsigned){read}")),
        loop_head(step, length),
    );
    let text = format!(
        "{ty} {name}[{length}] = {{0}};\n{head}\n  {name}[{}] = {};\n{keep}",
        step.counters[0].clone(),
        step.term()
    );
    step.insert(text)
}

pub fn global_array(step: &mut Step) -> Option<()> {
    let (name, ty) = (step.fresh("grid"), step.one_of(WIDTHS));
    step.declare(format!("{ty} {name}[64];"));
    let (head, i) = (loop_head(step, 50), step.counters[0].clone());
    let body = match step.number(0..3) {
        0 => step.keep(&format!("(unsigned){name}[{i}]")),
        1 => format!("{name}[{i}] = {name}[{i} + 1u];"),
        _ => format!("{name}[{i}] = {};", step.value()),
    };
    step.insert(format!("{head}\n  {body}"))
}

pub fn table(step: &mut Step) -> Option<()> {
    let (name, length) = (step.fresh("table"), step.one_of([2, 4, 5, 8]));
    let values: Vec<String> = (0..length)
        .map(|_| step.number(0..99).to_string())
        .collect();
    let (ty, index) = (step.one_of(WIDTHS), step.value());
    step.declare(format!(
        "static const {ty} {name}[{length}] = {{{}}};",
        values.join(", ")
    ));
    let text = step.keep(&format!("(unsigned){name}[{index} % {length}u]"));
    step.insert(text)
}

/// Declares a struct, and gives its type with an initialiser for it.
fn new_record(step: &mut Step) -> (String, String) {
    let (ty, count) = (format!("struct {}", step.fresh("item")), step.number(2..7));
    let fields: String = (0..count)
        .map(|at| {
            format!(
                " {} m{at}{};",
                step.one_of(WIDTHS),
                if at == 3 { "[6]" } else { "" }
            )
        })
        .collect();
    step.declare(format!("{ty} {{{fields} }};"));
    let values: Vec<String> = (0..step.number(0..3)).map(|_| step.value()).collect();
    (
        ty,
        format!(
            "{{{}}}",
            if values.is_empty() {
                "0".to_owned()
            } else {
                values.join(", ")
            }
        ),
    )
}

pub fn record(step: &mut Step) -> Option<()> {
    let ((ty, start), local, saved) = (new_record(step), step.fresh("rec"), step.fresh("saved"));
    step.declare(format!("{ty} {saved};"));
    let term = step.term();
    step.insert(format!(
        "{ty} {local} = {start};\n{local}.m1 += {term};\n{saved} = {local};"
    ))
}

pub fn record_argument(step: &mut Step) -> Option<()> {
    let ((ty, start), name) = (new_record(step), step.fresh("submit"));
    step.declare(format!("void {name}({ty});"));
    step.insert(format!("{name}(({ty}){start});"))
}

pub fn union(step: &mut Step) -> Option<()> {
    let (name, value, term) = (step.fresh("word"), step.value(), step.term());
    let (part, keep) = (
        step.one_of(["unsigned char", "unsigned short"]),
        step.keep(&format!("{name}.all")),
    );
    let index = step.number(0..2);
    step.insert(format!(
        "union {{ unsigned long all; {part} part[2]; }} {name} = {{{value}}};\n{name}.part[{index}] = {term};\n{keep}"
    ))
}

pub fn bit_fields(step: &mut Step) -> Option<()> {
    let (name, count) = (step.fresh("flags"), step.number(2..5));
    let fields: String = (0..count)
        .map(|at| format!(" unsigned m{at} : {};", step.number(1..10)))
        .collect();
    step.declare(format!("struct {{{fields} }} {name};"));
    let writes: Vec<String> = (0..count)
        .map(|at| {
            format!(
                "{name}.m{at} = {};",
                if step.number(0..2) == 0 {
                    "1".to_owned()
                } else {
                    step.value()
                }
            )
        })
        .collect();
    step.insert(writes.join("\n"))
}
