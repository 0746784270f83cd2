//! Mutations that add control flow: loops, branches and calls. Each gives the statements to insert.

use super::step::Step;

/// The most rounds that a loop on its own runs.
pub const MAX_ROUNDS: u32 = 50;

/// The head of a `for` loop that counts up from 0.
pub struct CountedLoop {
    pub head: String,
    pub counter: String,
}

impl CountedLoop {
    /// The code that the step makes after this may read the counter.
    pub fn start(step: &mut Step, max_rounds: u32) -> Self {
        let rounds = if step.one_in(3) {
            format!("{} % {}u", step.value(), max_rounds + 1)
        } else {
            let constant = step.one_of([2, 3, 4, 4, 8, 16, MAX_ROUNDS]);
            format!("{}u", constant.min(max_rounds))
        };
        let counter = step.fresh_name("i");
        step.enter_loop(&counter);

        let end = format!("{counter}_end");
        let head = format!(
            "for (unsigned {counter} = 0, {end} = {rounds}; {counter} < {end}; {counter}++)"
        );
        Self { head, counter }
    }
}

pub fn counted_loop(step: &mut Step) -> String {
    let head = CountedLoop::start(step, MAX_ROUNDS).head;
    let effect = step.effect();
    lines!("{head}", "  {effect}")
}

pub fn nested_loops(step: &mut Step) -> String {
    let outer = CountedLoop::start(step, 4).head;
    let inner = CountedLoop::start(step, 8).head;
    let effect = step.effect();
    lines!("{outer}", "  {inner}", "    {effect}")
}

/// Each way of shrinking the value brings it to 0, so the loop ends.
pub fn while_loop(step: &mut Step) -> String {
    let rest = step.fresh_name("rest");
    let start = step.term();
    let shrink = step.one_of([
        format!("{rest} >>= 1"),
        format!("{rest} /= 10u"),
        format!("{rest} &= {rest} - 1u"),
    ]);

    step.enter_loop(&rest);
    let effect = step.effect();
    lines!(
        "unsigned {rest} = {start};",
        "while ({rest}) {{",
        "  {effect}",
        "  {shrink};",
        "}}",
    )
}

pub fn do_while(step: &mut Step) -> String {
    let left = step.fresh_name("left");
    let rounds = step.number(2..10);

    step.enter_loop(&left);
    let effect = step.effect();
    lines!(
        "unsigned {left} = {rounds}u;",
        "do {{",
        "  {effect}",
        "}} while (--{left});",
    )
}

pub fn conditional(step: &mut Step) -> String {
    let condition = step.condition();
    let effect = step.effect();
    lines!("if ({condition}) {{", "  {effect}", "}}")
}

/// `if (a == 3u) { ... } else if (a == 4u) { ... }`
pub fn ladder(step: &mut Step) -> String {
    let value = step.value();
    let first = step.number(0..9);
    let arm_count = step.number(2..5);

    let mut arms = Vec::new();
    for constant in first..first + arm_count {
        let effect = step.effect();
        arms.push(lines!("if ({value} == {constant}u) {{", "  {effect}", "}}"));
    }
    arms.join(" else ")
}

pub fn nested_conditionals(step: &mut Step) -> String {
    let outer = step.condition();
    let inner = step.condition();
    let if_true = step.effect();
    let if_false = step.effect();
    lines!(
        "if ({outer}) {{",
        "  if ({inner}) {{",
        "    {if_true}",
        "  }} else {{",
        "    {if_false}",
        "  }}",
        "}}",
    )
}

/// The cases are dense or sparse. If they only store constants, a compiler may make a table.
pub fn switch(step: &mut Step) -> String {
    let value = step.value();
    let stride = step.one_of([1, 1, 3, 16]);
    let stores_constants = step.one_in(2);
    let case_count = 3 + stride % 4;

    let mut cases = String::new();
    for position in 0..case_count {
        let action = if stores_constants {
            let accumulator = step.accumulator();
            let constant = step.number(0..99);
            format!("{accumulator} = {constant}u;")
        } else {
            step.effect()
        };
        cases += &format!("case {}: {action} break;\n", position * stride);
    }
    format!("switch ({value}) {{\n{cases}}}")
}

pub fn jump(step: &mut Step) -> String {
    let label = step.fresh_name("skip");
    let condition = step.condition();
    let skipped = step.effect();
    let landing = step.effect();
    lines!(
        "if ({condition})",
        "  goto {label};",
        "{skipped}",
        "{label}:",
        "{landing}",
    )
}

/// `report1(a, b);`, where the function is only declared.
pub fn call(step: &mut Step) -> String {
    let function = step.fresh_name("report");
    let parameter_count = step.number(1..4) as usize;
    let parameters = vec!["unsigned"; parameter_count].join(", ");
    step.declare(format!("void {function}({parameters});"));

    let arguments: Vec<String> = (0..parameter_count).map(|_| step.term()).collect();
    format!("{function}({});", arguments.join(", "))
}

/// `acc_m1 += blend1(a, 3u) + blend1(5u, b);`, where the function is small and `static`.
pub fn helper(step: &mut Step) -> String {
    let function = step.fresh_name("blend");
    let constant = step.number(2..12);
    let result = step.one_of([
        format!("u * {constant}u + v"),
        format!("u > v ? u - v : v / {constant}u"),
        format!("(u << {constant} | u >> {}) ^ v", 32 - constant),
    ]);
    step.declare(format!(
        "static unsigned {function}(unsigned u, unsigned v) {{ return {result}; }}"
    ));

    let first_call = format!("{function}({}, {constant}u)", step.value());
    let other_constant = step.number(0..9);
    let second_call = format!("{function}({other_constant}u, {})", step.value());
    step.accumulate(&format!("{first_call} + {second_call}"))
}
