//! Small files that would cost much, and large ones.

use bloathound::domain::{Language, Origin, Program, Seed};
use bloathound::language::c::driver;
use bloathound::mutate;

use crate::check::{ANY, SUM};
use crate::support::home::Home;

#[test]
fn types_that_double_with_each_line_are_no_trouble() {
    let typedefs: String = (0..60)
        .map(|depth| format!("typedef void (*t{})(t{depth}, t{depth});\n", depth + 1))
        .collect();
    let source = format!("typedef int t0;\n{typedefs}{SUM}");
    let program = Program::single(Language::C, source, Origin::default());
    assert!(mutate::step(&program, Some("add-if"), Seed(1), |_| 1.0).is_ok());

    let structs: String = (0..60)
        .map(|depth| format!("struct s{} {{ struct s{depth} a, b; }};\n", depth + 1))
        .collect();
    let source = format!("struct s0 {{ float x; }};\n{structs}void f(struct s60 *p) {{}}\n");
    assert!(driver::part(source.as_bytes(), 0, str::to_owned).is_none());
}

#[test]
fn what_is_past_a_limit_is_refused_with_the_limit() {
    let home = Home::new();
    home.write("huge.c", format!("char all[70 << 20] = {{1}};\n{SUM}"));
    home.write("seeds/long.c", SUM.repeat(2000));

    for (line, limit) in [
        ("check huge.c", "64 MB"),
        ("run --programs 1 --seeds seeds", "80000 bytes"),
    ] {
        let refused = home.run(&format!("{line} {ANY}"));

        assert_eq!(refused.code, 2, "{line}: {}", refused.err);
        assert!(refused.err.contains(limit), "{line}: {}", refused.err);
    }
}

#[test]
fn a_very_long_command_is_reported_whole() {
    let home = Home::new();
    home.write("f.c", SUM);
    let long_flag = format!("-DX={}", "7".repeat(70_000));
    let saved = home.json(&format!("check f.c --save {ANY} -- {long_flag}"));

    let report = home.run(&format!("report {} --no-triage --format plain", saved.id()));

    assert_eq!(report.code, 0, "{}", report.err);
    assert!(report.out.contains(&long_flag), "{}", report.err);
}

#[test]
fn a_warning_after_many_others_still_counts() {
    const UNDEFINED: &str = "int f(int a) { return a++ + a++; }\n";

    let home = Home::new();
    let noise: String = (0..400)
        .map(|number| format!("  int unused{number};\n"))
        .collect();
    let source = format!("void noisy(void) {{\n{noise}}}\n{UNDEFINED}");
    home.write("f.c", source);

    let checked = home.json(&format!("check f.c --validate {ANY}")).last();

    assert_eq!(checked["validity"], "undefined");
}
